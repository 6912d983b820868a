"""Section 3 remarks that the bound (3.3) and that of Theorem 3.1 are incomparable. Each wins on one stream.

The loser may tune its parameters with hindsight. Both streams have x = e₁ at every trial.
"""

import numpy as np

from verify.vocabulary.fw import *

from verify.claims.fw.section_3_widrow_hoff import K, W, X, bound, known_in_advance
from verify.lemmas.collinear import axis, inverse_on_the_axis

j, m = integer("j"), integer("m")
first_order = bound(X)  # the right side of (3.3)
second_order = best_loss[T] + Y**2 * log_determinant  # Theorem 3.1, as a bound on the loss
on_the_axis = for_all(t, 1, T, x[t] == axis)
BOUNDS = (
    "This compares the two bounds on the loss, not the losses of the two learners. Theorem 3.1 is taken in "
    "its first and smallest form. At n = 1 its three forms agree on this stream."
)


def _stream(name: str, period: list[int], outcomes: Term) -> Model:
    def compute(value: Evaluator) -> list[Series]:
        repeated = value.arithmetic.array([period[i % len(period)] for i in range(value(T))])
        return [Series(np.array([value(axis)] * value(T)), 1), Series(repeated, 1)]

    return Model(name, [x, y], [T], compute, [on_the_axis, outcomes])


@lemma(
    [a > 0, T >= 0, on_the_axis], [A[T] == a * I + T * outer(axis, axis), log_determinant == ln(1 + T / a)]
)
def one_direction(p: Proof) -> Facts:
    """The Gram matrix and its determinant, when every instance is e₁."""
    gram = p.induct(j, 0, T, A[j] == a * I + j * outer(axis, axis))
    rule = p.rule("determinant-lemma", M=I, N=I, u=T / a * axis, v=axis)
    scaled = p.have(A[T] / a == I + outer(T / a * axis, axis), gram * (1 / a), p.have(a / a == 1) * I)
    return [gram, p.have(det(A[T] / a) == 1 + T / a, scaled.map(det), rule).map(ln)]


ones = for_all(t, 1, T, y[t] == 1)
_exact = substitute(first_order, {w: axis, K: 0, W: 1, X: 1})


def _without_noise(p: Proof) -> Facts:
    direction = p.use(one_direction)
    holds = (b[j] == j * axis) & (sum_of(s, 1, j, y[s] ** 2) == j) & (loss_of(j)(axis) == 0)
    sums, inverse = p.induct(j, 0, T, holds), p.use(inverse_on_the_axis, direction[0], M=A[T], c=a + T)
    best = p.have(best_loss[T] == T / (1 + T / a), p.use(best_loss_in_closed_form), sums, T**2 * inverse)
    return [sums[2], p.use(root_of_zero), best, direction[1], p.use(logarithm_gains, low=T, high=1 + T / a)]


without_noise = Claim(
    "beyond.incomparable",
    "On a stream with no noise, (3.3) is below Theorem 3.1 for every a",
    about=_stream("x = e₁ and y = 1", [1], ones),
    given=[T >= 1, a > 0],
    then=[loss_of(T)(axis) == 0, _exact == 1, 1 + ln(T) <= substitute(second_order, {Y: 1})],
    proof=_without_noise,
    reading=f"(3.3) has w = e₁, K = 0 and W = X = 1, and Theorem 3.1 has Y = 1. {BOUNDS} The other "
    "direction is beyond.incomparable.noisy.",
    examples=[{"T": 5, "a": 1}],
)

alternating = for_all(j, 1, m, (y[2 * j - 1] == 2) & (y[2 * j] == 0))
_untuned = substitute(second_order, {a: 1, Y: 2})


@lemma(T >= 400, 2 + 4 * ln(1 + T) < 2 * sqrt(T), title="From T = 400 on, 2√T exceeds 2 + 4 ln(1 + T)")
def root_overtakes(p: Proof) -> Facts:
    """ln(1 + T) ≤ 2 ln(1 + √T), which is below its tangent at 16, and ln 16 ≤ 4."""
    p.note(p.use(below_the_root, q=T, c=20))
    doubled = [p.rule("logarithm-of-a-product", p=each, q=each) for each in (1 + sqrt(T), 2, 4)]
    tangents = [p.use(logarithm_gains, low=1 + sqrt(T), high=16), p.rule("logarithm-below-its-tangent", p=2)]
    return [p.use(logarithm_is_monotone, low=1 + T, high=(1 + sqrt(T)) ** 2), doubled, tangents]


def _with_noise(p: Proof) -> Facts:
    length, along = p.have(axis @ axis == 1), w @ axis

    def quadratic(u: Term) -> Fact:
        holds, pair = loss_of(2 * j)(u) == 2 * j * (1 + (u @ axis - 1) ** 2), p.given(alternating)
        return p.induct(j, 0, m, holds, lambda: pair(j)).rewrite(p.given(2 * m == T))

    best = [p.use(best_loss_is_least, a=1, w=axis), quadratic(axis), length]
    upper = p.have(_untuned <= T + 1 + 4 * ln(1 + T), best, p.use(one_direction, a=1)[1])

    lost, root = quadratic(w), p.note(p.rule("square-root", p=T))
    noisy = p.use(below_the_root, [lost, T * p.square(along - 1)], q=K, c=sqrt(T))
    long = p.use(root_within, [p.use(cauchy_schwarz, u=w, v=axis), length], q=along, c=W)[1]
    wide = p.use(root_within, [p.at(1), length], q=1, c=X)[1]
    product = [long * sqrt(T), wide * (sqrt(T) * W), noisy * (W * X)]
    squares = [p.square(sqrt(T) * (along - 1) + 1), p.square(X * w)]
    lower = p.have(T + 2 * sqrt(T) - 1 <= first_order, lost, product, squares, root[1])
    return [upper, lower, p.use(root_overtakes, discharge=False)]


with_noise = Claim(
    "beyond.incomparable.noisy",
    "On a noisy stream of 400 trials or more, Theorem 3.1 is below (3.3) for every w, K, W and X",
    about=_stream("x = e₁ and y = 2, 0, 2, 0, …", [2, 0], alternating),
    given=[2 * m == T, *known_in_advance],
    then=[
        implies(T >= 400, _untuned < first_order),
        _untuned <= T + 1 + 4 * ln(1 + T),
        T + 2 * sqrt(T) - 1 <= first_order,
    ],
    proof=_with_noise,
    reading=f"T is even, and Theorem 3.1 has a = 1 and Y = 2. {BOUNDS}",
    examples=[{"m": 2, "T": 4, "w": [1], "K": 4, "W": 1, "X": 1}],
    draw={T: 2 * m},
    symbols={m: "half the horizon", K: "a bound on the loss of w", W: "one on ‖w‖", X: "one on each ‖x‖"},
)
