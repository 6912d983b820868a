"""What the bounds on Baird's mix and on TD(λ) share. A step is short if step·‖x‖² ≤ κ.

Both constants are (1 + γc)²/((1 − γ²)(1 − c²)), with c = βγ for the mix β, and c = −λγ for TD(λ). Each proof
has an identity that would be exact if the weights stood still, and then pays O(κ) for their moving.
"""

from collections.abc import Callable
from fractions import Fraction

from verify.lemmas.prediction_errors import summed
from verify.lemmas.vectors import cauchy_schwarz
from verify.lemmas.words import *
from verify.sb import *

step, kappa = real("step", r"\eta"), real("kappa")
own, y, z, share, most = map(real, ("b", "y", "z", "share", "most"))
one, other = vector("one"), vector("other")
tiny = [kappa >= 0, kappa <= Fraction(1, 120)]

miss = function(t, e[t] - e_star[t])
distance = define("D[#1]", t, norm2(w[t] - w_star))
progress = (distance[t] - distance[t + 1]) / step
size = function(t, 58 * e[t] ** 2 + 16 * e_star[t] ** 2)
waste = kappa * (size[t] + size[t + 1])  # what one step may lose because the weights move


def lift(c: Term) -> Term:
    """The constant is lift² over damping."""
    return 1 + gamma * c


def damping(c: Term) -> Term:
    return (1 - gamma**2) * (1 - c**2)


def short_step_bound(c: Term) -> Term:
    rest = 2 * norm2(w_star) / step + 10 * e_star[T] ** 2
    return (damping(c) - 120 * kappa) * error <= (lift(c) ** 2 + 32 * kappa) * error_star + rest


def within(quantity: Term, bound: Term) -> list[Term]:
    return [-bound <= quantity, quantity <= bound]


@lemma(within(share, most), 2 * share * y * z <= most * (y**2 + z**2))
def small_cross_term(p: Proof) -> Facts:
    """A cross term with a small coefficient is at most that much of the squares."""
    return [p.given(share <= most) * p.square(y + z), p.given(-most <= share) * p.square(y - z)]


@lemma([share >= 0, share <= 1, *within(y, most)], within(share * y, most))
def share_of_a_small_number(p: Proof) -> Facts:
    """A share of a bounded number has the same bound."""
    return [p.given(y <= most) * share, p.given(-most <= y) * share, p.given(share <= 1) * p.have(most >= 0)]


@lemma([share >= 0, share <= 1], (share * y) ** 2 <= y**2, title="A share of a number has no larger a square")
def share_of_a_square(p: Proof) -> Facts:
    return p.given(share <= 1) * p.sign((1 + share) * y**2)


@lemma([step > 0, step * norm2(one) <= most, step * norm2(other) <= most], within(step * (one @ other), most))
def short_vectors(p: Proof) -> Facts:
    """Short vectors have a small inner product."""
    return [step * p.square(one + other), step * p.square(one - other)]


_c = gamma * share


@lemma(
    [gamma >= 0, gamma < 1, share >= 0, share <= 1],
    [_c >= 0, _c <= gamma, gamma * _c >= 0, gamma * _c <= gamma**2, gamma**2 < 1, _c**2 <= gamma**2],
)
def share_of_the_discount(p: Proof) -> Facts:
    """A share of the discount lies between 0 and γ."""
    signs, below = [p.sign(each) for each in (_c, gamma * _c, 1 - gamma**2)], p.given(share <= 1)
    return [signs, below * gamma, below * gamma**2, p.use(share_of_a_square, y=gamma)]


@lemma(
    [*tiny, gamma >= 0, gamma < 1, -2 * kappa <= share, y - gamma * z == (1 + share) * own],
    10 * own**2 <= 21 * (y**2 + z**2),
)
def bellman_error_is_bounded(p: Proof) -> Facts:
    """The prediction errors y and z at the ends of a short step bound its Bellman error."""
    squared = p.given(y - gamma * z == (1 + share) * own).map(lambda side: side**2)
    nearly_one = p.have((1 + share) ** 2 >= Fraction(29, 30), p.square(share))
    smaller = p.use(share_of_a_square, share=gamma, y=z)
    return [squared, nearly_one * own**2, p.square(y + gamma * z), smaller, p.square(own)]


def values_of_the_step(p: Proof) -> list[Fact]:
    """The predictions and the reward of step t, in terms of the weights and the outcomes."""
    now, ahead, best = map(p.given, [*linear_predictors, *linear_comparator.follows])
    reward = p.have(r[t] == v[t] - gamma * v[t + 1], p.given(recurrence)(t))
    return [now(t), now(t + 1), ahead(t), best(t), best(t + 1), reward]


def small_at_the_ends(potential: Term) -> Term:
    return (potential[0] <= 0) & (-potential[T] <= 4 * e[T] ** 2 + 4 * miss[T] ** 2)


def add_up(p: Proof, c: Term, weight: Term, potential: Term, one_step: Callable[[], Facts]) -> Facts:
    """`short_step_bound(c)`, where `one_step` shows that damping·e² is at most lift²·e*², plus
    weight·progress, plus the fall of the potential, plus the waste.

    These must have been noted: `tiny`, that 13κ ≤ weight ≤ 2, that x[T] is short, and `small_at_the_ends`.
    """
    stored = function(t, weight * distance[t] / step + potential[t] - kappa * size[t])
    main = (lift(c) ** 2 + 32 * kappa) * error_star
    so_far = summed(p, (damping(c) - 116 * kappa) * error <= main + stored[0] - stored[T], one_step)
    start = p.have(distance[0] == norm2(w_star), p.given(w[0] == zero(VECTOR))) * (weight / step)

    # The distance that is left pays for the learner's last error.
    left = distance[T] / step
    schwarz = p.use(cauchy_schwarz, u=w[T] - w_star, v=x[T])
    near = p.have(miss[T] ** 2 <= kappa * left, p.at(T), schwarz, p.given(step * norm2(x[T]) <= kappa) * left)
    last = [near, p.have(13 * kappa <= weight) * left, p.square(miss[T] - e_star[T])]
    spare = [
        p.given(tiny[1]) * size[T],
        *map(p.sign, (kappa * size[0], kappa * error, e[T] ** 2, e_star[T] ** 2)),
    ]
    far = p.have(weight <= 2) * (norm2(w_star) / step)
    return p.have(short_step_bound(c), so_far, start, far, last, spare)
