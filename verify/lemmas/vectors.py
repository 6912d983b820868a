"""Inner products, and inverses of positive definite matrices."""

from verify.lemmas.words import *

u, v, M, i = vector("u"), vector("v"), matrix("M"), integer("i")


@lemma([], (u @ v) ** 2 <= (u @ u) * (v @ v), title="The Cauchy–Schwarz inequality")
def cauchy_schwarz(p: Proof) -> list[Fact]:
    general = p.assuming(v @ v > 0)(lambda: p.square(u - (u @ v) / (v @ v) * v) * (v @ v))
    return [general, p.rule("inner-product", u=v)]


def by_coordinates(p: Proof, linear: Callable[[Term], Term]) -> Facts:
    """A linear function's value at I is the sum of its values at each unit[i] unit[i]'."""
    corner = outer(unit(i), unit(i))
    so_far = p.induct(i, 0, n, linear(sum_of(i, 1, i, corner)) == sum_of(i, 1, i, linear(corner)))
    return [so_far, p.rule("coordinates")[2].map(linear)]


@lemma(for_any(u, M @ u == zero(VECTOR)), zero(MATRIX) == M)
def zero_on_every_vector(p: Proof) -> Facts:
    """A matrix that sends every vector to zero is zero."""
    vanishes = p.given(for_any(u, M @ u == zero(VECTOR)))
    holds = M @ sum_of(i, 1, i, outer(unit(i), unit(i))) == zero(MATRIX)
    return [p.induct(i, 0, n, holds, lambda: vanishes(unit(i))), p.rule("coordinates")[2]]


@lemma(positive_definite(M), [M @ pinv(M) == I, pinv(M) @ M == I])
def inverse_exists(p: Proof) -> Facts:
    """A positive definite matrix is invertible."""
    left_over = I - pinv(M) @ M
    rest = left_over @ u
    flat = p.have(rest @ M @ rest == 0, p.rule("penrose", M=M)[0])
    nothing = [flat, p.given(positive_definite(M))[1](rest), p.rule("inner-product", u=rest)]
    nothing_is_left = p.for_any(u)(lambda: p.have(rest == zero(VECTOR), nothing))
    on_the_left = p.have(pinv(M) @ M == I, p.use(zero_on_every_vector, nothing_is_left, M=left_over))
    flipped = p.have(M @ pinv(M).T == I, on_the_left.map(lambda z: z.T))
    return [flipped, p.have(pinv(M) == pinv(M).T, flipped.map(lambda z: pinv(M) @ z))]
