"""Expectations under the strategy of Appendix B: what any learner loses, and what hindsight gains."""

from verify.lemmas.beta_posterior import *

trial = [*LAWS, t >= 1, t <= N]
variance = alpha / (4 * alpha + 2)  # (B.3)
instance, sigma, nu = vector("instance"), real("sigma"), real("nu")
G = symbol("G", (VECTOR, (VECTOR, (VECTOR, (REAL, REAL)))))
G2 = symbol("G2", (VECTOR, (VECTOR, REAL)), r"\tilde{G}")
h, h2 = symbol("h", (REAL, REAL)), symbol("h2", (REAL, REAL), r"\tilde{h}")


_foreseen = G(b[t - 1])(count[t - 1])(x[t])(g_value)


@lemma([*trial, known(g, t, t - 1)], E(_foreseen * (y[t] - bayes)) == 0)
def outcome_is_fair(p: Proof) -> Fact:
    """The Bayes error is uncorrelated with any function of the past."""
    same = p.for_any(x, y, x2, y2, given=agree(t, t - 1))(lambda: p.use(counts_agree, m=t, t=t - 1))
    return p.use(posterior_mean, g=E.of(_foreseen), because=same)


_past = G2(b[t - 1])(count[t - 1])


@lemma([*trial, *coordinate], E(_past * hit) == E(_past) / n)
def instance_is_uniform(p: Proof) -> Fact:
    """The next axis is uniform, whatever the counts."""
    same = p.for_any(x, y, x2, y2, given=agree(t - 1, t - 1))(lambda: p.use(counts_agree, m=t - 1, t=t - 1))
    return p.given(instance_law)(E.of(_past), t).since(same)(j)


def _of_counts(body: Term) -> Term:
    """A term in u and v, the counts of ones and of all examples, as a function."""
    return function(u, function(v, body))


def _fair(p: Proof, body: Term) -> Fact:
    """A term in u, v and `instance` is uncorrelated with the Bayes predictor's error."""
    return p.use(outcome_is_fair, G=_of_counts(function(instance, function(q, body))), g=E.of(0))


def _now(body: Term) -> Term:
    return substitute(body, {u: b[t - 1], v: count[t - 1], instance: x[t]})


def _expected_move(f: Term) -> Term:
    one, seen = u @ unit(j), v @ unit(j)
    mean = (one + alpha) / (seen + 2 * alpha)
    return mean * f(one + 1)(seen + 1) + (1 - mean) * f(one)(seen + 1) - f(one)(seen)


@lemma([*trial, *coordinate], E(at_counts(F, t)) == E(at_counts(F, t - 1)) + E(_now(_expected_move(F))) / n)
def counts_form_an_urn(p: Proof) -> Facts:
    """The counts of an axis move like an urn."""
    move, after = _expected_move(F), function(q, at_counts(F, t - 1, q, 1))
    swing = instance @ unit(j) * (F(u @ unit(j) + 1)(v @ unit(j) + 1) - F(u @ unit(j))(v @ unit(j) + 1))
    parts = E(at_counts(F, t - 1)) + E(_now(move) * hit) + E(_now(swing) * (y[t] - bayes))

    @E.pointwise(p, E(at_counts(F, t)) == parts)
    def split() -> list[Fact]:
        linear = p.have(after(y[t]) == after(0) + y[t] * (after(1) - after(0)))
        return [p.use(counts_move), hit * linear, (after(1) - after(0)) * p.use(hits, H=posterior(t - 1))[1]]

    return [split, _fair(p, swing), p.use(instance_is_uniform, G2=_of_counts(move))]


def _spread(one: Term, seen: Term) -> Term:
    """The posterior mean of θ_j(1 − θ_j), or with sigma = 0 a constant."""
    return sigma * (one + alpha) * (seen - one + alpha) / (seen + 2 * alpha) / (seen + 2 * alpha + 1) + nu


def _weighted(weight: Term) -> Term:
    return function(q, function(q2, _spread(q, q2) * weight(q2)))


def _as_for_S(weight: Term, last: Term) -> Term:
    return E(at_counts(_weighted(weight), last)) == (sigma * variance + nu) * E(weight(S[last]))


@lemma([*LAWS, *coordinate, m >= 0, m <= N], _as_for_S(h, m))
def spread_is_a_martingale(p: Proof) -> Fact:
    """The posterior mean of θ(1 − θ) averages to the prior's, at any count."""

    def step(before: Fact) -> Fact:
        averaged = function(q, h2(q) + (h2(q + 1) - h2(q)) / n)
        urn = p.use(counts_form_an_urn, F=_weighted(h2))
        binomial = p.use(counts_form_an_urn, F=function(q, function(q2, h2(q2))), j=1)
        same = urn.right == E(at_counts(_weighted(averaged), t - 1))
        left = E.pointwise(p, same)(lambda: p.note(p.use(counts_are_ordered, m=t - 1)))
        right = E.pointwise(p, binomial.right == E(averaged(S[t - 1])))(list)
        scaled = (sigma * variance + nu) * p.have(binomial.left == right.right, binomial, right)
        return p.have(_as_for_S(h2, t), urn, left, before(averaged), scaled)

    weighted, (no_ones, none) = _weighted(h2), (p.have(each[0] @ unit(j) == 0) for each in (b, count))
    start = [no_ones.map(lambda z: weighted(z)(none.left)), none.map(weighted(0)), p.have(S[0] == 0).map(h2)]
    at_first = p.for_any(h2)(lambda: E.pointwise(p, _as_for_S(h2, m - m))(lambda: start))
    so_far = p.induction(t, 0, m, for_any(h2, _as_for_S(h2, t)), base=at_first)
    return so_far(lambda before: p.for_any(h2)(lambda: step(before)))(m)(h)


@lemma(trial, E(_spread(ones[t], K[t]) * h(K[t])) == (sigma * variance + nu) * E(h(S[t - 1])))
def spread_at_a_trial(p: Proof) -> Facts:
    """The expected spread on the instance's axis, in terms of the first axis's count."""
    at_unit = function(instance, _weighted(h)(u @ instance)(v @ instance))
    total = sum_of(j, 1, n, hit * _now(at_unit(unit(j))))
    split = E.pointwise(p, E(_now(at_unit(instance))) == E(total))(lambda: p.use(sifts, H=_now(at_unit)))
    each = (sigma * variance + nu) * E(h(S[t - 1])) / n

    @p.induction(k, 0, n, sum_of(j, 1, k, E(hit * _now(at_unit(unit(j))))) == k * each)
    def coordinates(_: Fact) -> list[Fact]:
        uniform = p.use(instance_is_uniform, j=k, G2=_of_counts(at_unit(unit(k))))
        return [uniform, (1 / n) * p.use(spread_is_a_martingale, j=k, m=t - 1)]

    return [split, E.of_sum(p, total), coordinates(n)]


_error = (y[t] - bayes) ** 2 * h(K[t])


@lemma(trial, E(_error) == variance * E((1 + 1 / (S[t - 1] + 2 * alpha)) * h(S[t - 1])))
def bayes_error(p: Proof) -> Facts:
    """The expected squared error of the Bayes predictor."""
    spread = p.use(spread_at_a_trial, sigma=1, nu=0, h=function(q, (1 + 1 / (q + 2 * alpha)) * h(q)))
    slope = (1 - 2 * (u @ instance + alpha) / (v @ instance + 2 * alpha)) * h(v @ instance)
    split = E.pointwise(p, E(_error) == spread.left + E(_now(slope) * (y[t] - bayes)))
    return [split(lambda: p.use(counts_of_an_instance, m=t - 1)), spread, _fair(p, slope)]


@lemma([*trial, known(g, t, t - 1)], sigma**2 * E((y[t] - bayes) ** 2) <= E((sigma * y[t] - g_value) ** 2))
def bayes_is_best(p: Proof) -> list[Fact]:
    """No prediction from the past beats the Bayes predictor on average."""
    away = sigma * (u @ instance + alpha) / (v @ instance + 2 * alpha) - q
    fair = p.use(outcome_is_fair, G=_of_counts(function(instance, function(q, away))))
    goal = sigma**2 * E((y[t] - bayes) ** 2) + 2 * sigma * fair.left <= E((sigma * y[t] - g_value) ** 2)
    return [E.pointwise(p, goal)(lambda: p.square(sigma * bayes - g_value)), sigma * fair]
