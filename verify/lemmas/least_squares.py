"""The penalised loss (2.2), its minimum, and how one more trial changes that minimum."""

from verify.fw import *
from verify.lemmas.clipping import outcome_is_bounded
from verify.lemmas.gram import b_in_range, gram_is_semidefinite, instance_in_range
from verify.lemmas.semidefinite import in_range, pseudoinverse_of_symmetric
from verify.lemmas.vectors import cauchy_schwarz
from verify.lemmas.words import *

M, N, u, v, j, R = matrix("M"), matrix("N"), vector("u"), vector("v"), integer("j"), real("R")


def best_weights(t: Term) -> Term:
    return pinv(A[t]) @ b[t]


def vovk_prediction(t: Term) -> Term:
    return b[t - 1] @ pinv(A[t]) @ x[t]


def ridge_prediction(t: Term) -> Term:
    return b[t - 1] @ pinv(A[t - 1]) @ x[t]


@inductive_lemma(
    T >= 0, penalised_loss(T)(w) == sum_of(s, 1, T, y[s] ** 2) - 2 * (w @ b[T]) + w @ A[T] @ w, j, 0, T
)
def loss_is_quadratic(p: Proof, _: Fact) -> Facts:
    """The penalised loss is a quadratic in w, with the coefficients A and b."""
    return []


@lemma([t >= 1, t <= T], (y[t] - w @ x[t]) ** 2 <= loss_of(T)(w))
def one_error_is_below_the_loss(p: Proof) -> Fact:
    """One squared error is at most the whole loss."""
    holds, earlier = (y[t] - w @ x[t]) ** 2 <= loss_of(j)(w), p.sign(loss_of(t - 1)(w))
    return p.induct(j, t, T, holds, lambda: p.square(y[j] - w @ x[j]), base=earlier)


@lemma([a >= 0, T >= 0], best_loss[T] == sum_of(s, 1, T, y[s] ** 2) - b[T] @ pinv(A[T]) @ b[T])
def best_loss_in_closed_form(p: Proof) -> Facts:
    """The best loss in closed form."""
    solves = p.use(b_in_range, s=T, t=T).map(lambda z: best_weights(T) @ z)
    return [p.use(loss_is_quadratic, w=best_weights(T)), solves]


@lemma(
    [a >= 0, T >= 0],
    penalised_loss(T)(w) - best_loss[T] == (w - best_weights(T)) @ A[T] @ (w - best_weights(T)),
)
def excess_loss(p: Proof) -> list[Fact]:
    """The loss above the best is the squared distance from A⁺b, in the norm of A."""
    solves = p.use(b_in_range, s=T, t=T).map(lambda z: (2 * w - best_weights(T)) @ z)
    return [p.use(loss_is_quadratic), p.use(best_loss_in_closed_form), solves]


@lemma([a >= 0, T >= 0], best_loss[T] <= penalised_loss(T)(w))
def best_loss_is_least(p: Proof) -> list[Fact]:
    """No weights have less penalised loss than A⁺b."""
    return [p.use(excess_loss), p.use(gram_is_semidefinite, t=T)[0][1](w - best_weights(T))]


@lemma([a >= 0, T >= 0, outcomes_bounded], best_loss[T] <= T * Y**2, title="The best loss is at most TY²")
def best_loss_is_bounded(p: Proof) -> Facts:
    squares = p.induct(k, 0, T, loss_of(k)(0 * w) <= k * Y**2, lambda: p.use(outcome_is_bounded, t=k))
    return [squares, p.use(best_loss_is_least, w=0 * w)]


_old, _new = u @ pinv(M) @ v, u @ pinv(N) @ v
_drop = u @ pinv(M) @ u - u @ pinv(N) @ u


@lemma(
    [M.T == M, M + outer(v, v) == N, in_range(u, M), in_range(u, N), in_range(v, N)],
    [
        _new == _old * (1 - v @ pinv(N) @ v),
        _drop == _old * _new,
        _drop == _new**2 * (1 + v @ pinv(M) @ v),
    ],
)
def rank_one_update(p: Proof) -> Facts:
    """What remains of the Sherman–Morrison formula when the matrices may be singular."""
    P, Q, update = pinv(N), pinv(M), p.given(M + outer(v, v) == N)
    symmetric = p.have(N.T == N)
    mirrors = [p.use(pseudoinverse_of_symmetric, symmetric, M=each)[0] for each in (M, N)]
    forward = p.have(N @ Q @ u == u + _old * v, update.map(lambda z: z @ Q @ u), mirrors)

    def tested_against(z: Term) -> Facts:
        return [forward.map(lambda image: (P @ z) @ image), symmetric.map(lambda K: (P @ z) @ K @ Q @ u)]

    shrinks = p.have(_new == _old * (1 - v @ P @ v), tested_against(v), mirrors)
    drop = p.have(_drop == _old * _new, tested_against(u), mirrors)
    back = p.have(M @ P @ u == u - _new * v, update.map(lambda z: z @ P @ u), mirrors)
    twice = p.rule("penrose", M=M)[0].map(lambda K: (P @ u) @ K @ P @ u)
    square = (u - _new * v) @ Q @ (u - _new * v) == u @ P @ u - _new**2
    squared = p.have(square, back.map(lambda z: z @ Q @ z - (P @ u) @ z), twice, mirrors)
    return [shrinks, drop, squared, mirrors]


_added = best_loss[t] - best_loss[t - 1]
_refund = vovk_prediction(t) ** 2 * (x[t] @ pinv(A[t - 1]) @ x[t])


@lemma(
    [a >= 0, t >= 1],
    [
        vovk_prediction(t) == ridge_prediction(t) * (1 - leverage[t]),
        _added == (1 - leverage[t]) * (y[t] - ridge_prediction(t)) ** 2,
        _added == (y[t] - vovk_prediction(t)) ** 2 - y[t] ** 2 * leverage[t] + _refund,
    ],
)
def best_loss_step(p: Proof) -> Facts:
    """What one trial adds to the best loss."""
    ranges = [p.use(b_in_range, s=t - 1, t=each) for each in (t - 1, t)] + [p.use(instance_in_range, s=t)[0]]
    update = p.use(rank_one_update, M=A[t - 1], N=A[t], u=b[t - 1], v=x[t], because=ranges)
    return [update, *(p.use(best_loss_in_closed_form, T=each) for each in (t, t - 1))]


@lemma([a >= 0, t >= 1, norm2(x[t]) <= R], (a + R) * leverage[t] <= R)
def leverage_of_a_short_instance(p: Proof) -> Facts:
    """With ‖x‖² ≤ R, the leverage times a + R is at most R."""
    h, image = leverage[t], pinv(A[t]) @ x[t]
    earlier = p.use(gram_is_semidefinite, a=0, t=t - 1)[0][1](image)
    solves = p.use(instance_in_range, s=t)[0].map(lambda z: image @ z)
    short = p.have(a * norm2(image) <= h - h**2, earlier, solves)
    p.note(p.have(R >= 0, p.square(x[t])))
    angle = p.use(cauchy_schwarz, u=image, v=x[t])
    long = p.have(h**2 <= norm2(image) * R, angle, p.given(norm2(x[t]) <= R) * p.square(image))
    times_h = p.have((a + R) * h**2 <= R * h, R * short, a * long)
    return p.assuming(h > 0)(lambda: times_h * (1 / h))
