"""Online regression: normalised LMS, the ridge identity, and the elliptical potential lemma."""

from dataclasses import dataclass

from verify.vocabulary.fw import *

from tdcore import Array, Learner, Number, Ridge, State, add_scaled, dot
from verify.lemmas.least_squares import rank_one_update

X = real("X")
RADIUS = {X: "a bound on the length of an instance"}
FEATURES = {"a": 1, "x": [[1, 0], [1, 1], [-2, 1]]}


@dataclass(frozen=True)
class NormalisedLMS(Learner):
    a: Number = 1

    @staticmethod
    def update(s: State, x: Array, r: Number, x_next: Array, end: int) -> None:
        add_scaled(s.w, (r - dot(s.w, x)) / (s.a + dot(x, x)), x)


_miss, _size = y[t] - y_hat[t], a + norm2(x[t])
normalised_loss = function(T, sum_of(t, 1, T, _miss**2 / _size))


nlms = Claim(
    "classic.nlms",
    "Normalised LMS competes with every w, on instances of any length",
    about=runs(NormalisedLMS, outcomes=None, a=a),
    given=[T >= 1, a > 0],
    then=normalised_loss[T] <= norm2(w) + loss_of(T)(w) / a,
    proof="auto",
    reading="The algorithm is Nagumo and Noda's (1967), with a added to the denominator. Worst-case bounds "
    "of this kind are due to Cesa-Bianchi, Long and Warmuth (1996) and to Hassibi, Sayed and Kailath (1996).",
    examples=[FEATURES | {"y": [1, 0, 2], "w": [0, 1]}, {"a": 1, "x": [[1]], "y": [2], "w": [1]}],
)

# How far x_t reaches outside the ellipsoid of the earlier instances. The leverage h_t counts x_t among them.
novelty = define("q[#1]", t, x[t] @ pinv(A[t - 1]) @ x[t])


@lemma(
    [a > 0, t >= 1],
    [novelty[t] >= 0, leverage[t] * (1 + novelty[t]) == novelty[t]],
    title="The leverage, by the Sherman–Morrison formula",
)
def sherman_morrison(p: Proof) -> Facts:
    ranges = [p.use(gram_is_invertible, t=each)[0].map(lambda M: M @ x[t]) for each in (t - 1, t)]
    update = p.use(rank_one_update, ranges, M=A[t - 1], N=A[t], u=x[t], v=x[t])
    return [update[0], p.use(gram_is_semidefinite, t=t - 1)[1][1](x[t])]


ridge = runs(Ridge, a=a, outcomes=None)
weighted_loss = function(T, sum_of(t, 1, T, _miss**2 / (1 + novelty[t])))


ridge_identity = Claim(
    "classic.ridge-identity",
    "The weighted loss of online ridge regression equals the penalised loss of the best w",
    about=ridge,
    given=[T >= 1, a > 0],
    then=weighted_loss[T] == best_loss[T],
    proof="auto",
    reading="Zhdanov and Kalnishkan, An Identity for Kernel Ridge Regression (2010), for the linear kernel.",
    examples=[FEATURES | {"y": [1, 0, 2]}],
)

bounded = [T >= 1, a > 0, for_all(t, 1, T, norm2(x[t]) <= X**2)]
clipped_potential = function(T, sum_of(t, 1, T, minimum(1, novelty[t])))
potential = function(T, sum_of(t, 1, T, novelty[t]))
logarithmic = 2 * n * ln(1 + T * X**2 / (a * n))
SOURCE = "Abbasi-Yadkori, Pál and Szepesvári (2011), after Dani, Hayes and Kakade (2008)"


def _elliptical(p: Proof) -> Facts:
    def twice_the_leverage() -> Facts:
        q, h, related = novelty[k], leverage[k], p.use(sherman_morrison, t=k)
        between = p.use(leverage_between_0_and_1, t=k)
        small = p.assuming(q <= 1)(lambda: p.given(q <= 1) * between[0])
        large = p.assuming(q >= 1)(lambda: p.given(q >= 1) * between[1])
        return p.have(minimum(1, q) <= 2 * h, related[1], small, large)

    holds = clipped_potential[k] <= 2 * substitute(total_leverage, {T: k})
    leverages = p.induct(k, 0, T, holds, twice_the_leverage)
    return [leverages, p.use(leverages_below_log_determinant)[1], p.use(log_determinant_bound, R=X**2)]


elliptical_potential = Claim(
    "classic.elliptical-potential",
    "The elliptical potential lemma",
    given=bounded,
    then=[2 * log_determinant <= logarithmic, clipped_potential[T] <= 2 * log_determinant],
    proof=_elliptical,
    reading=f"{SOURCE}. Their V is aI here. The factor 2 is not the best: one trial with q = 1 needs 1/ln 2.",
    examples=[FEATURES | {"X": 3}, {"a": 1, "X": 1, "x": [[1]]}],
    symbols=RADIUS,
)

unclipped = Claim(
    "classic.elliptical-potential.unclipped",
    "The elliptical potential lemma, without min(1, ·) or a ≥ X²",
    given=bounded,
    then=potential[T] <= logarithmic,
    reading=f"The lemma of {SOURCE}, as it is sometimes quoted. They state it correctly.",
    erratum=Erratum(
        "caution",
        "The first term alone can be X²/a, and the bound grows only like the logarithm of that.",
        "Keep min(1, ·), or assume a ≥ X², which makes every term at most 1.",
        survives="The lemma as its authors state it: classic.elliptical-potential.",
    ),
    examples=[{"a": 1, "X": 2, "x": [[2]]}],
    symbols=RADIUS,
)


def _large_penalty(p: Proof) -> Facts:
    def at_most_one() -> Facts:
        short = p.use(leverage_of_a_short_instance, p.at(k), t=k, R=a) * (1 / a)
        related = p.use(sherman_morrison, t=k)
        half = p.have(2 * leverage[k] <= 1, short) * p.have(1 + novelty[k] > 0, related[0])
        return p.have(novelty[k] <= 1, related[1], half)

    return [p.use(elliptical_potential), p.induct(k, 0, T, potential[k] <= clipped_potential[k], at_most_one)]


unclipped_fixed = Claim(
    "classic.elliptical-potential.unclipped.fixed",
    "The elliptical potential lemma needs no min(1, ·) if a ≥ X²",
    given=[*bounded, a >= X**2],
    then=potential[T] <= logarithmic,
    proof=_large_penalty,
    reading=f"{SOURCE}.",
    examples=[FEATURES | {"a": 9, "X": 3}, {"a": 1, "X": 1, "x": [[1]]}],
    symbols=RADIUS,
)
