"""Section 9: lower bounds."""

from fractions import Fraction

from verify.vocabulary.fw import *

import tdcore
from verify.claims.fw import known_distribution
from verify.claims.fw.appendix_b import EXAMPLES, SLACK, THE_STRATEGY
from verify.lemmas.blocks import *
from verify.proof.acceptance import closed

constant = real("C")
_SYMBOLS = SLACK | {Y: "a bound on the outcomes"}
_fixed = known_distribution.E
_in_range = for_any([x, y, t], absolute(L[t](x)(y)) <= Y)
_loses = (n - epsilon) * Y**2 * ln(T) - constant <= _fixed(relative_loss_on(x, y, function(t, L[t](x)(y))))
_is_hard = for_any([T, L], implies((T >= 1) & is_a_learner & _in_range, _loses))
_chosen = [constant, _fixed.symbol, known_distribution.mean]
_serves = all_of(*known_distribution.LAWS, _is_hard)
_as_printed = exists(_chosen[0], exists(_chosen[1], exists(_chosen[2], _serves)))


def _no_one_distribution(p: Proof) -> Fact:
    half, mean = Fraction(1, 2), known_distribution.mean
    serves = substitute(_serves, {epsilon: half, Y: 1})

    @p.for_any(*_chosen, given=serves)
    def fails() -> Fact:
        learner, large = function(t, _fixed.of(mean(x[t]))), 2 * (absolute(constant) + 5)
        horizon = floor(exp(large)) + 1
        p.note([p.rule("exponential", p=large), p.rule("floor", p=exp(large))])
        bounded = p.for_any(x, y, t)(lambda: p.given(serves.args[3])(x[t]))
        loses = p.given(serves.args[-1])(horizon, learner).since(bounded)
        good = p.use(known_distribution.conditional_mean_is_good, Y=1, T=horizon)
        return p.have(term(0) < 0, loses, good, why="ln T outgrows any constant")

    printed = closed(thm_9_1.statement)
    return p.assuming(printed)(lambda: p.have(term(0) < 0, p.given(printed)(1, half).since(), fails))


thm_9_1 = Claim(
    "fw.thm-9.1",
    "The lower bound for regression",
    given=[epsilon > 0, Y > 0],
    then=_as_printed,
    disproof=_no_one_distribution,
    dimension=1,
    reading="A distribution is its expectation E over i.i.d. examples, with m(x) the conditional mean of "
    "y. Only facts that hold for every distribution are asked of the two, and only learners that predict "
    "within [−Y, Y] count. Both make the statement weaker, so its refutation covers the printed one.",
    erratum=Erratum(
        "error",
        what="The statement chooses the distribution before the learner, which its proof does not. A learner "
        "made for that distribution predicts the conditional mean of y, and its expected relative loss stays "
        "bounded.",
        repair="Draw the distribution from a prior, as the proof does.",
        survives="Appendix B proves the repaired form. So for each learner and T some distribution forces "
        "the bound, and (9.1) cannot be improved substantially. Theorem 9.2 stands as printed.",
    ),
    examples=[{"epsilon": "1/2", "Y": 1}],
    idea="Against one fixed distribution, a learner may predict the conditional mean of y. The best weights "
    "in hindsight then gain only by fitting the noise, which is worth a bounded amount on average.",
    symbols=_SYMBOLS,
)

tuned = [epsilon > 0, alpha >= n / (2 * epsilon)]
_signed = define("V[#1]", t, (2 * y[t] - 1) * Y, r"\tilde{y}_{#1}")


def _regression(p: Proof) -> list[Fact]:
    logarithmic = p.use(harmonic_is_logarithmic, m=T)
    p.note(logarithmic[0])
    bound = p.use(bound_for_regression, sigma=2 * Y, nu=-Y)
    return [Y**2 * logarithmic[1], Y**2 * p.use(jensen, m=T), bound]


thm_9_1_fixed = Claim(
    "fw.thm-9.1.fixed",
    "The lower bound for regression, under a prior over distributions",
    about=[strategy(T), bayes_with_any_prior],
    given=[*tuned, T >= 1],
    then=[
        Y**2 * ((n - epsilon) * ln(T) - C) <= Y**2 * harmonic(T),
        Y**2 * harmonic(T) <= E(relative_loss_on(x, _signed, function(t, L[t](x)(_signed)))),
    ],
    proof=_regression,
    reading=f"{THE_STRATEGY} The paper leaves α and the constant open; here they are explicit. "
    "Jensen's inequality takes the place of Chebyshev's.",
    examples=[
        {"epsilon": "1/2", "alpha": 1, "beta": 1, "mu": 0, "Y": 2, "T": 3, "n": 1},
        {"epsilon": "1/4", "alpha": 4, "beta": 2, "mu": "1/3", "Y": 1, "T": 2, "n": 2},
    ],
    idea="Each instance is a random unit vector, and each axis has a coin whose bias is drawn from a beta "
    "prior. No learner does better than the posterior mean, which still trails the best weights in "
    "hindsight by about 1/k at the k-th toss of a coin. These gaps add up to a logarithm for each "
    "axis.",
    symbols=_SYMBOLS | EXAMPLES,
)


def tls_with_beta(value: Evaluator) -> tdcore.TLS:
    return tdcore.TLS(a=value.real(beta))


_is_the_sum = outcome[t] == reward[t] + cases(to_go == 0, 0, gamma * outcome[t + 1])
_are_the_outcomes = for_all(t, 1, T, _is_the_sum & (absolute(outcome[t]) <= Y))
_geometric = squares * (1 - gamma**2) == 1 - power(gamma, length) ** 2
_relative_loss = E(relative_loss_on(instance, outcome, prediction))


@lemma([gamma >= 0, gamma <= 1, Y >= 0, length >= 1, T >= 0, blocks + 1 <= N, possible], _are_the_outcomes)
@for_each(t, 1, T)
def outcomes_are_the_sums(p: Proof) -> Facts:
    """The stretched outcomes are the discounted sums of the rewards, and lie within Y."""
    p.note(p.use(block_in_range))
    ahead = function(s, power(gamma, s * length - t - 1) * (2 * y[s] - 1) * Y)
    goes_on = p.assuming(to_go > 0)(lambda: gamma * p.use(next_block)[0].since().map(ahead))
    small = p.use(discounts_are_fractions, d=to_go)
    sizes = [Y * small[0], Y * small[1], p.given(possible)(block[t])[1]]
    return [p.have(_is_the_sum, goes_on, p.unfold(shrink[t])), p.have(absolute(outcome[t]) <= Y, sizes)]


def _episodes(p: Proof) -> Facts:
    with p.quietly():
        p.note(p.have(blocks >= 1, p.use(finished_blocks)))
        outcomes = p.for_any(x, y, given=possible)(lambda: p.use(outcomes_are_the_sums))
        in_range = p.for_all(s, 1, T)(lambda: p.use(block_in_range, t=s))
    closed_form = p.induct(d, 0, length, substitute(_geometric, {length: d}))
    logarithmic = p.use(harmonic_is_logarithmic, m=blocks)
    p.note(logarithmic[0])
    bound, fitted = p.use(bound_for_blocks), function(u, (2 * posterior(blocks)(u) - 1) * Y)
    compared = E.pointwise(p, E(excess(prediction[t])) <= _relative_loss, why="the comparator is linear")(
        lambda: beaten_by_weights(p, outcome, prediction, fitted, block, shrink, in_range)
    )
    return [outcomes, closed_form, (squares * Y**2) * logarithmic[1], bound, compared]


thm_9_2 = Claim(
    "fw.thm-9.2",
    "The lower bound for episodes",
    about=[strategy(blocks + 1), any_learner([beta, gamma, length], tls_with_beta, gamma, length)],
    given=[*tuned, gamma >= 0, gamma <= 1, Y >= 0, length >= 1, length <= T],
    then=[
        E.surely(_are_the_outcomes),
        _geometric,
        squares * Y**2 * ((n - epsilon) * ln(blocks) - C) <= squares * Y**2 * harmonic(blocks),
        squares * Y**2 * harmonic(blocks) <= _relative_loss,
    ],
    proof=_episodes,
    reading=f"{THE_STRATEGY} Example j becomes episode j, with a tilde on its quantities, and "
    "the last episode may be unfinished. The leading factor is written as a sum, which also covers γ = 1. "
    "The attack's ℒ is TLS with a = β.",
    examples=[
        {"epsilon": "1/2", "alpha": 1, "beta": 2, "gamma": "1/2", "Y": 1, "l": 2, "T": 5, "n": 1},
        {"epsilon": 1, "alpha": 1, "beta": 1, "gamma": 1, "Y": 2, "l": 2, "T": 2, "n": 2},
    ],
    idea="Each example of Theorem 9.1 is stretched into an episode whose only signal comes at its end. The "
    "learner must then predict discounted copies of one outcome before it learns anything of it. So "
    "the bound for regression is multiplied by the sum of the squared discounts.",
    symbols=_SYMBOLS | EXAMPLES | {length: "the length of an episode"},
)
