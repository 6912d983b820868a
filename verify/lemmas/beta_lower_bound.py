"""The lower bound of Appendix B, in the form that Theorems 9.1 and 9.2 share."""

from verify.lemmas.beta_expectations import *
from verify.lemmas.logarithms import logarithm_gains

epsilon = real("epsilon", r"\varepsilon")
# What the Bayes predictor loses at example t against the posterior mean after m examples.
gap = define(
    "gap[#1, #2]", [m, t], E((y[t] - bayes) ** 2) - E((y[t] - posterior(m)(x[t])) ** 2), r"\Delta_{#1, #2}"
)
inverse_counts = function(m, sum_of(t, 1, m, E(1 / (S[t - 1] + 2 * alpha))))  # as in (B.5)
harmonic = function(m, 4 * variance * sum_of(t, 1, m, n / (t - 1 + 2 * alpha * n)))
C = n * ln(1 + 2 * alpha * n)


@lemma([*LAWS, m >= 0, m <= N], variance * inverse_counts(m) <= sum_of(t, 1, m, gap(m)(t)))
def total_gap(p: Proof) -> Facts:
    """Hindsight gains at least a multiple of the inverse counts over the Bayes predictor."""
    hindsight = sum_of(t, 1, m, (y[t] - posterior(m)(x[t])) ** 2)
    gains = E.pointwise(p, E(hindsight) <= E(discounted_loss(m)), why="ridge regression's identity")
    sums = E.of_sum(p, hindsight), E.of_sum(p, discounted_loss(m))
    first, second = (each.right.args[1] for each in sums)
    gaps, lost, allowed = (sum_of(t, 1, k, each(t)) for each in (gap(m), first, second))

    @p.induction(k, 0, m, gaps + lost - allowed == variance * inverse_counts(k))
    def termwise(_: Fact) -> list[Fact]:
        error = p.use(bayes_error, t=k, h=function(q, 1 / (q + 2 * alpha + 1)))
        split = E.pointwise(p, second(k) == substitute(E((y[t] - bayes) ** 2), {t: k}) - error.left)(list)
        simpler = E.pointwise(p, error.right == variance * E(1 / (S[k - 1] + 2 * alpha)))
        return [error, split, simpler(lambda: p.use(counts_are_ordered, m=k - 1, j=1))]

    return [gains(lambda: p.use(hindsight_gains)), *sums, termwise(m)]


@inductive_lemma(
    [*LAWS, m >= 0, m <= N], E(S[m]) == m / n, t, 0, m, lambda p: E.pointwise(p, E(S[0]) == 0)(list)
)
def mean_count(p: Proof, _: Fact) -> Facts:
    """An axis comes up m/n times in m examples, on average."""
    uniform = p.use(instance_is_uniform, j=1, G2=function(u, function(v, 1)))
    return [uniform, E.pointwise(p, E(S[t]) == E(S[t - 1]) + uniform.left)(list)]


@inductive_lemma([*LAWS, m >= 0, m <= N], harmonic(m) <= 4 * variance * inverse_counts(m), k, 0, m)
def jensen(p: Proof, _: Fact) -> Fact:
    """Jensen's inequality for the counts."""
    z, tangent = S[k - 1] + 2 * alpha, n / (k - 1 + 2 * alpha * n)
    below = E.pointwise(p, 2 * tangent - tangent**2 * (E(S[k - 1]) + 2 * alpha) <= E(1 / z))
    convex = below(lambda: p.square(1 - tangent * z) * p.sign(1 / z, p.use(counts_are_ordered, m=k - 1, j=1)))
    return variance * p.have(tangent <= E(1 / z), convex, tangent**2 * p.use(mean_count, m=k - 1))


@lemma(
    [epsilon > 0, alpha >= n / (2 * epsilon), m >= 1], [alpha > 0, (n - epsilon) * ln(m) - C <= harmonic(m)]
)
def harmonic_is_logarithmic(p: Proof) -> Facts:
    """For a strong prior, the harmonic sum is at least (n − ε) ln m − C."""
    p.note(p.have(alpha > 0))
    start, kappa = 2 * alpha * n, 4 * variance * n
    holds = n * (ln(k + start) - ln(start)) <= sum_of(t, 1, k, n / (t - 1 + start))
    integral = p.induct(k, 0, m, holds, lambda: n * p.use(logarithm_gains, low=k + start, high=k - 1 + start))
    near = p.have(kappa >= n - epsilon, p.have(n <= epsilon * (2 * alpha + 1)) * (1 / (4 * alpha + 2)))
    ends = [kappa * p.have(ln(low) <= ln(low + more)) for low, more in ((m, start), (start, 1))]
    below = p.have(kappa <= n, p.sign(n / (4 * alpha + 2)))
    return [4 * variance * integral, *ends, near * ln(m), below * ln(1 + start)]


guess = symbol("guess", (INT, g.sort))
_outcome = factor[s] * (sigma * y[example[s]] + nu)
_comparator = factor[s] * (sigma * posterior(m)(x[example[s]]) + nu)
_excess = (_outcome - guess[s](x)(y)) ** 2 - (_outcome - _comparator) ** 2


@lemma(
    [*LAWS, T >= 0, examples_exist, for_all(s, 1, T, known(guess[s], example[s], example[s] - 1))],
    sigma**2 * sum_of(s, 1, T, factor[s] ** 2 * gap(m)(example[s])) <= E(sum_of(s, 1, T, _excess)),
    title="From trials to the examples that they show",
)
def reduction(p: Proof) -> Facts:
    """Trial s shows a multiple of some example, and the prediction is made before its outcome is revealed."""
    holds = sigma**2 * sum_of(s, 1, k, factor[s] ** 2 * gap(m)(example[s])) <= sum_of(s, 1, k, E(_excess))

    def termwise() -> Facts:
        shifted = E.of(guess[k](x)(y) - factor[k] * nu)
        best = p.use(bayes_is_best, p.at(k), t=example[k], sigma=factor[k] * sigma, g=shifted)
        fit = E((y[example[k]] - posterior(m)(x[example[k]])) ** 2)
        split = substitute(E(_excess), {s: k}) == best.right - (factor[k] * sigma) ** 2 * fit
        return [best, E.pointwise(p, split)(list)]

    return [p.induct(k, 0, T, holds, termwise), E.of_sum(p, sum_of(s, 1, T, _excess))]


def relative_loss_on(instances: Term, outcomes: Term, predictions: Term) -> Term:
    """(1.2), for any stream."""
    best = substitute(best_loss[T], {a: 0, x: instances, y: outcomes})
    return sum_of(t, 1, T, (outcomes[t] - predictions[t]) ** 2) - best


def difference_of_sums(p: Proof, first: Term, second: Term) -> Fact:
    """Σ (first − second) = Σ first − Σ second, over the T trials."""
    holds = sum_of(s, 1, k, first[s] - second[s]) == sum_of(s, 1, k, first[s]) - sum_of(s, 1, k, second[s])
    return p.induct(k, 0, T, holds)


def beaten_by_weights(
    p: Proof, outcomes: Term, predictions: Term, fitted: Term, shown: Term, times: Term, *facts: Fact
) -> Facts:
    """The loss beyond that of a function `fitted` of the examples `shown` is at most the relative loss."""
    errors = (
        function(s, (outcomes[s] - each) ** 2) for each in (predictions[s], times[s] * fitted(x[shown[s]]))
    )
    linear = p.use(any_function_is_linear, facts, H=fitted, y2=outcomes, example=shown, factor=times)
    return [difference_of_sums(p, *errors), linear]


_told = function(s, sigma * y[s] + nu)
_same, _one = function(s, s), function(s, 1)
_relative_loss = relative_loss_on(x, _told, function(t, L[t](x)(_told)))


@lemma([*LAWS, is_a_learner, T >= 0, T <= N], sigma**2 * variance * inverse_counts(T) <= E(_relative_loss))
def bound_for_regression(p: Proof) -> Facts:
    """Any learner's expected relative loss on the outcomes σy + ν, from below."""
    learns = p.given(is_a_learner)(x, _told, x2, substitute(_told, {y: y2}), s)
    unseen = p.for_all(s, 1, T)(lambda: p.for_any(x, y, x2, y2, given=agree(s, s - 1))(learns.since))
    guesses, fitted = function(t, E.of(L[t](x)(_told))), function(u, sigma * posterior(T)(u) + nu)
    reduced = p.use(reduction, m=T, guess=guesses, because=unseen, example=_same, factor=_one)
    compared = E.pointwise(p, reduced.right <= E(_relative_loss))(
        lambda: beaten_by_weights(p, _told, function(s, L[s](x)(_told)), fitted, _same, _one)
    )
    return [reduced, compared, sigma**2 * p.use(total_gap, m=T)]
