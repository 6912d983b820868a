"""Appendix B: the Bayes predictor for a beta prior, and what it loses."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from verify.vocabulary.fw import *

from tdcore import Bayes
from verify.lemmas.beta_lower_bound import *
from verify.probability import Expectation, enumerated

theta = real("theta")  # one coordinate of θ
E_theta = Expectation([theta], [theta >= 0, theta <= 1])


def _quadrature(value: Evaluator) -> list[Callable[[Any], Any]]:
    """Exact up to degree 4. No weight is negative, so E is monotone, provided that 1 ≤ (2α + 3)h² ≤ 3."""
    h = Fraction(4, math.isqrt(math.floor(16 * (2 * value.real(alpha) + 3))))
    nodes = [Fraction(1 + each) / 2 for each in (-1, -h, 0, h, 1)]
    return [enumerated([(weight, [node]) for weight, node in quadrature(value, nodes)])]


PRIOR = {alpha: "the parameter of the prior Beta(α, α)"}
EXAMPLES = PRIOR | {N: "the number of examples that are drawn"}
SLACK = {epsilon: "how far the factor of ln T falls short of n"}
_monomial = function(i, function(j, power(theta, i) * power(1 - theta, j)))
_integral = E_theta(_monomial(i)(j)) == B(alpha + i)(alpha + j) / B(alpha)(alpha)  # (B.2)
beta_prior = Model(
    "the beta prior",
    defines=[E_theta.symbol],
    needs=[alpha],
    compute=_quadrature,
    follows=[*E_theta.laws, for_all(i, 0, 2, for_all(j, 0, 2, _integral))],
    after=[gamma_function],
)


def _beta_moment(p: Proof) -> Facts:
    first, second = p.use(beta_function, q=alpha, q2=alpha), p.use(beta_function, q=alpha + 1, q2=alpha)
    p.note(first[0])
    integral = p.have(substitute(_integral, {i: 1, j: 1}), p.at(1)[0](1), why="(B.2)")
    steps = [second[2], alpha / (2 * alpha + 1) * first[1]]
    ratio = p.have(B(alpha + 1)(alpha + 1) == variance * B(alpha)(alpha), steps)
    same = E_theta.pointwise(p, E_theta(theta - theta**2) == integral.left)(list)
    return [same, integral, (1 / B(alpha)(alpha)) * ratio]


eq_b_3 = Claim(
    "fw.eq-b.3",
    "A moment of the beta distribution",
    about=beta_prior,
    given=alpha > 0,
    then=E_theta(theta - theta**2) == variance,
    proof=_beta_moment,
    reading="The integral (B.2), Γ(α + 1) = αΓ(α) and the linearity of E are hypotheses, as textbook facts.",
    examples=[{"alpha": 1}, {"alpha": "5/3"}],
    symbols=PRIOR,
)

THE_STRATEGY = (
    "The examples are the first N of Appendix B, for any large enough N. The hypotheses say that instances "
    "are uniform, and that the chance of any outcomes is the prior's mean of their likelihood, which (B.2) "
    "gives. They also say that Γ(α + 1) = αΓ(α), and that E is linear, monotone and normalised. The "
    "posterior is derived. ℒ is any function of the instances so far and the earlier signals."
)
_TRUE_PRIOR = {"alpha": "3/2", "beta": "3/2", "mu": "1/2", "n": 1}
_WRONG_PRIOR = {"alpha": 1, "beta": 2, "mu": "1/3", "n": 2}


def _bayes_is_optimal(p: Proof) -> Fact:
    unseen = p.for_any(x, y, x2, y2)(lambda: p.given(is_a_learner)(x, y, x2, y2, t))
    return p.use(bayes_is_best, sigma=1, g=L[t], because=unseen)


eq_b_4 = Claim(
    "fw.eq-b.4",
    "The Bayes predictor",
    about=[strategy(t), bayes_with_any_prior],
    given=[alpha > 0, t >= 1],
    then=E((y[t] - bayes) ** 2) <= E((y[t] - L[t](x)(y)) ** 2),
    proof=_bayes_is_optimal,
    reading=f"{THE_STRATEGY} The attack's ℒ is the Bayes predictor for a prior of strength β and mean μ.",
    examples=[{**_TRUE_PRIOR, "t": 3}, {**_WRONG_PRIOR, "t": 2}],
    symbols=EXAMPLES,
)

_counter = runs(Bayes, alpha=alpha, outcomes=None)


def _counts(p: Proof) -> Fact:
    ones = keeps(p, _counter.step.k, _counter.state.k[t] == b[t - 1])
    return predicts(p, _counter, ones, keeps(p, _counter.step.K, _counter.state.K[t] == count[t - 1]))


eq_b_4_learner = Claim(
    "fw.eq-b.4.learner",
    "The code of the Bayes predictor computes (B.4)",
    about=_counter,
    given=[alpha > 0, T >= 1],
    then=for_all(t, 1, T, y_hat[t] == bayes),
    proof=_counts,
    reading="K and k are inner products with the sums of the earlier instances. For unit vectors and "
    "outcomes in {0, 1} they are the paper's counts.",
    examples=[{"alpha": "3/2", "x": [[1, 0], [0, 1], [1, 0], [1, 0]], "y": [1, 0, 0, 1]}],
)

_by_instance = function(T, sum_of(t, 1, T, E(1 / (K[t] + 2 * alpha))))
_bayes_loss = function(T, sum_of(t, 1, T, E((y[t] - bayes) ** 2)))


def _expected_relative_loss(p: Proof) -> Facts:
    def termwise() -> Facts:
        symmetry = p.use(spread_at_a_trial, t=s, sigma=0, nu=1, h=function(q, 1 / (q + 2 * alpha)))
        split = E.pointwise(p, E(1 + 1 / (S[s - 1] + 2 * alpha)) == 1 + symmetry.right)(list)
        return [symmetry, p.use(bayes_error, t=s, h=function(q, 1)), variance * split]

    holds = (_by_instance(s) == inverse_counts(s)) & (_bayes_loss(s) == variance * (s + inverse_counts(s)))
    return [p.induct(s, 0, T, holds, termwise), p.use(bound_for_regression, sigma=1, nu=0)]


eq_b_5 = Claim(
    "fw.eq-b.5",
    "The expected relative loss under the beta prior",
    about=[strategy(T), bayes_with_any_prior],
    given=[alpha > 0, T >= 0],
    then=[
        _bayes_loss(T) == variance * (T + _by_instance(T)),
        _by_instance(T) == inverse_counts(T),
        variance * inverse_counts(T) <= E(relative_loss_on(x, y, function(t, L[t](x)(function(s, y[s]))))),
    ],
    proof=_expected_relative_loss,
    reading=f"{THE_STRATEGY} S[t] counts how often the first unit vector has come up. The first line is the "
    "paper's formula for the loss of (B.4). The proof compares with the last posterior mean in place of θ.",
    examples=[{**_TRUE_PRIOR, "T": 3}, {**_WRONG_PRIOR, "T": 2}],
    symbols=EXAMPLES,
)

delta, start = real("delta"), integer("T_0")
_chance = function(t, 1 - (n - 1) / ((t - 1) * delta**2))  # Chebyshev's bound on P(S[t − 1] is small)
_offset = 2 * alpha * n / (1 + delta)
_term = function(t, 1 / (t - 1 + _offset))
_factor = variance * n / (1 + delta)
_CHOICES = SLACK | {delta: "the relative deviation in Chebyshev's bound", start: "the first trial counted"}
_ranges = [epsilon > 0, epsilon < n, alpha > 0, delta > 0, start >= 2]
_well_chosen = [*_ranges, (n - epsilon) / 4 <= _factor * _chance(start)]


def _from_chebyshev(first: Term | int, last: Term) -> Term:
    return _factor * sum_of(t, first, last, _chance(t) * _term(t))


def _kept(last: Term) -> Term:
    return (n - epsilon) / 4 * sum_of(t, start, last, _term(t))


chebyshev = Claim(
    "fw.eq-b.chebyshev",
    "The first inequality in the last display of Appendix B, for every T",
    given=[*_well_chosen, T >= 1],
    then=_kept(T) <= _from_chebyshev(2, T),
    reading="The term t = 1 divides by zero and is left out. The last hypothesis is what choosing α large, δ "
    "small and T₀ large achieves.",
    erratum=Erratum(
        "missing hypothesis",
        what="The step needs T large. The terms with (t − 1)δ² < n − 1 are negative, and for small T nothing "
        "outweighs them.",
        repair="Take T large, and let C′ absorb the rest. Or start both sums at T₀, which serves every T.",
        survives="The conclusion of the display for every T, and with it the lower bound.",
    ),
    examples=[{"alpha": 2, "delta": "1/2", "epsilon": 1, "T_0": 65, "T": 2, "n": 2}],
    symbols=PRIOR | _CHOICES,
)


def _display(last: Term) -> list[Term]:
    """Its three steps, from the right. For (B.5) stands the smaller bound that Jensen's inequality gives."""
    return [
        (n - epsilon) / 4 * (ln(last + _offset) - ln(start - 1 + _offset)) <= _kept(last),
        _kept(last) <= _from_chebyshev(start, last),
        _from_chebyshev(start, last) <= harmonic(last) / 4,
    ]


def _termwise(p: Proof) -> Facts:
    p.note(p.sign(_offset))

    def one_term() -> Facts:
        grows = p.sign((n - 1) * (s - start) / ((s - 1) * (start - 1) * delta**2))
        later = p.have(_chance(start) <= _chance(s), grows)
        weaker = p.sign(delta * (s - 1) * _factor * _term(s) / (s - 1 + 2 * alpha * n))
        return [
            (n - epsilon) * p.use(logarithm_gains, low=s + _offset, high=s - 1 + _offset),
            _term(s) * p.have((n - epsilon) / 4 <= _factor * _chance(s), _factor * later),
            _factor * _term(s) * p.have(_chance(s) <= 1, p.sign((n - 1) / ((s - 1) * delta**2))),
            p.have(_factor * _term(s) <= variance * n / (s - 1 + 2 * alpha * n), weaker),
        ]

    @p.assuming(start <= T)
    def late() -> list[Fact]:
        so_far = p.induct(s, start - 1, T, all_of(*_display(s)), one_term, base=p.sign(harmonic(start - 1)))
        return [so_far, (n - epsilon) * p.have(ln(T) <= ln(T + _offset))]

    @p.assuming(start > T)
    def early() -> Facts:
        sums = [sum_of(t, start, T, each) for each in (_term(t), _chance(t) * _term(t))]
        empty = [p.have(each == 0, p.unfold(each)[1].since()) for each in sums]
        return [empty, (n - epsilon) * p.have(ln(T) <= ln(start - 1 + _offset)), p.sign(harmonic(T))]

    return [late, early, p.use(jensen, m=T)]


chebyshev_fixed = Claim(
    "fw.eq-b.chebyshev.fixed",
    "The last display of Appendix B, from T₀ on",
    about=strategy(T),
    given=[*_well_chosen, T >= 1],
    then=[
        _from_chebyshev(start, T) <= variance * inverse_counts(T),
        (n - epsilon) / 4 * (ln(T) - ln(start - 1 + _offset)) <= _kept(T),
        _kept(T) <= _from_chebyshev(start, T),
    ],
    proof=_termwise,
    reading="The three inequalities that lead from (B.5) to (n − ε)/4 · ln T − C′, with C′ explicit. The one "
    "that was repaired comes last. Jensen's inequality takes the place of Chebyshev's. E and S are as in "
    "fw.eq-b.5.",
    examples=[
        {"alpha": 2, "delta": "1/4", "epsilon": "1/2", "T_0": 2, "T": 4, "n": 1},
        {"alpha": 2, "delta": 2, "epsilon": "7/4", "T_0": 2, "T": 2, "n": 2},
    ],
    symbols=EXAMPLES | _CHOICES,
)
