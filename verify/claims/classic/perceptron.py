"""Mistake bounds for the perceptron and the passive-aggressive algorithm. The labels y_t are ±1."""

from dataclasses import dataclass

from verify.vocabulary.fw import *

from tdcore import Array, Learner, Number, State, add_scaled, dot

R = real("R")
labelled = [T >= 1, R > 0, for_all(t, 1, T, (y[t] ** 2 == 1) & (norm2(x[t]) <= R**2))]
separated = for_all(t, 1, T, y[t] * (w @ x[t]) >= 1)
mistakes = define("M[#1]", T, sum_of(t, 1, T, cases(y[t] * y_hat[t] <= 0, 1, 0)))
hinge_loss = define("H[#1]", T, sum_of(t, 1, T, maximum(0, 1 - y[t] * (w @ x[t]))))
RADIUS = {R: "a bound on the length of an instance"}

# Each instance is orthogonal to the earlier ones, so each is a mistake.
ORTHOGONAL = {"R": 1, "x": [[1, 0], [0, 1]], "y": [1, -1], "w": [1, -1]}
NOISY = {"R": 2, "x": [[1, 1], [2, 0], [0, -1], [1, 1]], "y": [1, -1, -1, 1], "w": ["1/4", "1/2"]}


@dataclass(frozen=True)
class Perceptron(Learner):
    """It predicts the score w·x. A score of 0 counts as a mistake."""

    @staticmethod
    def update(s: State, x: Array, r: Number, x_next: Array, end: int) -> None:
        if r * dot(s.w, x) <= 0:
            add_scaled(s.w, r, x)


perceptron = runs(Perceptron, outcomes=None)


_turned = [mistakes[T] - hinge_loss[T] <= w @ weights[T + 1], norm2(weights[T + 1]) <= R**2 * mistakes[T]]


@inductive_lemma([*labelled, *perceptron.follows], _turned, k, 0, T)
def weights_turn_faster_than_they_grow(p: Proof, _: Fact) -> Facts:
    """Each mistake turns the weights toward w, less the hinge loss, and lengthens them little."""
    return p.at(k)


def _hinge(p: Proof) -> Facts:
    moved = p.use(weights_turn_faster_than_they_grow)
    return [moved[0], moved[1] * (1 / R**2), p.square(weights[T + 1] - R**2 * w) * (1 / R**2)]


hinge = Claim(
    "classic.perceptron.hinge",
    "The perceptron's mistakes are at most R²‖w‖² plus twice the hinge loss of w, for any w",
    about=perceptron,
    given=labelled,
    then=mistakes[T] <= R**2 * norm2(w) + 2 * hinge_loss[T],
    proof=_hinge,
    reading="This is the hinge-loss bound of Gentile and Warmuth (1998), in the form that is linear in the "
    "loss. The data need not be separable.",
    examples=[ORTHOGONAL, NOISY],
    idea="Each mistake adds at least 1, less the hinge loss, to the weights' inner product with w. It "
    "adds at most R² to their squared length, which limits that product.",
    symbols=RADIUS,
)


def _novikoff(p: Proof) -> Facts:
    return [p.use(hinge), p.induct(k, 0, T, hinge_loss[k] == 0, lambda: p.given(separated)(k))]


novikoff = Claim(
    "classic.perceptron",
    "On separable data the perceptron makes at most (R/margin)² mistakes",
    about=perceptron,
    given=[*labelled, separated],
    then=mistakes[T] <= R**2 * norm2(w),
    proof=_novikoff,
    reading="Novikoff (1962), for Rosenblatt's perceptron. The separator w is scaled so that y·w·x ≥ 1, "
    "which makes its margin at least 1/‖w‖.",
    examples=[ORTHOGONAL],
    symbols=RADIUS,
)


def _hinge_root(p: Proof) -> Facts:
    last, M = weights[T + 1], mistakes[T]
    moved = p.use(weights_turn_faster_than_they_grow)
    roots = [p.rule("square-root", p=each, because=p.sign(each)) for each in (M, norm2(w))]
    short = p.have(norm2(last) <= (R * sqrt(M)) ** 2, moved[1], roots)
    facts = [short, roots, p.sign(R * sqrt(M))]
    return [moved[0], p.use(inner_product_within, facts, u=w, v=last, c=norm(w), d=R * sqrt(M))]


hinge_root = Claim(
    "classic.perceptron.hinge-root",
    "The perceptron's M mistakes exceed the hinge loss of any w by at most R‖w‖√M",
    about=perceptron,
    given=labelled,
    then=mistakes[T] <= hinge_loss[T] + R * norm(w) * sqrt(mistakes[T]),
    proof=_hinge_root,
    reading="The same bound with the factor 1 on the hinge loss, as in Shalev-Shwartz's survey, Online "
    "Learning and Online Convex Optimization (2012).",
    examples=[ORTHOGONAL, NOISY],
    symbols=RADIUS,
)


@dataclass(frozen=True)
class PassiveAggressive(Learner):
    """It makes the least change to w that gives the example a margin of 1."""

    @staticmethod
    def update(s: State, x: Array, r: Number, x_next: Array, end: int) -> None:
        shortfall = 1 - r * dot(s.w, x)
        if shortfall > 0 and dot(x, x) > 0:
            add_scaled(s.w, r * shortfall / dot(x, x), x)


_shortfall = 1 - y[t] * y_hat[t]
squared_hinge_loss = define("L[#1]", T, sum_of(t, 1, T, maximum(0, _shortfall) ** 2))


def _passive_aggressive(p: Proof) -> Facts:
    @p.induction(t, 0, T, squared_hinge_loss[t] + R**2 * norm2(weights[t + 1] - w) <= R**2 * norm2(w))
    def so_far(_: Fact) -> Facts:
        trial = p.at(t)
        p.note(p.have(norm2(x[t]) > 0, p.given(separated)(t), p.rule("inner-product", u=x[t])))
        tau = _shortfall / norm2(x[t])

        @p.assuming(_shortfall > 0)
        def aggressive() -> Facts:
            margin = p.given(separated)(t) * (R**2 * tau)
            return [margin, p.have(norm2(x[t]) <= R**2, trial) * p.sign(_shortfall * tau)]

        return [trial, aggressive, p.if_equal(_shortfall, 0, lambda z: z**2)]

    return [so_far(T), R**2 * p.square(weights[T + 1] - w)]


passive_aggressive = Claim(
    "classic.passive-aggressive",
    "On separable data the passive-aggressive algorithm has a squared hinge loss of at most (R/margin)²",
    about=runs(PassiveAggressive, outcomes=None),
    given=[*labelled, separated],
    then=squared_hinge_loss[T] <= R**2 * norm2(w),
    proof=_passive_aggressive,
    reading="Crammer, Dekel, Keshet, Shalev-Shwartz and Singer (2006). Each mistake costs at least 1.",
    examples=[ORTHOGONAL],
    symbols=RADIUS,
)
