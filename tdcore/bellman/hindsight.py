"""The best fixed predictor f* in hindsight, within a learner's own space and set."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tdcore.engine.driver import run
from tdcore.errors import IllConditioned, InputError, TooLarge
from tdcore.hindsight import best_linear, fit
from tdcore.jit.compiler import call
from tdcore.learner import Learner, Task, require_choice
from tdcore.limits import (
    MAX_CENTRES,
    MAX_CENTRES_BELLMAN,
    MAX_CENTRES_UNCOMPILED,
    MAX_RESCUE_WORK,
    require_room,
)
from tdcore.linalg.balls import ball, project_in
from tdcore.linalg.factored import factor
from tdcore.linalg.kernels import rbf
from tdcore.linalg.l2_ball import rounds
from tdcore.numbers.arithmetic import EXACT, FLOAT, Arithmetic, Array, Number
from tdcore.numbers.primitives import dot, norm1, sqrt
from tdcore.stream import Stream, outcomes


class Fixed(NamedTuple):
    weights: Array | None  # None in an RKHS
    values: Array  # f*(x_t)
    next_values: Array  # f*(x_{t+1}), which is 0 at a terminal state
    loss: Number


def best_fixed(learner: Learner, stream: Stream, objective: str = "prediction", *, tail: Number = 0) -> Fixed:
    """The f* with the least total "prediction" error, "bellman" loss (1) or "td" loss (26).

    The TD loss depends on the learner's own predictions. `tail` is v_T, the outcome after the last row.
    """
    require_choice("objective", objective, ("prediction", "bellman", "td"))
    kind = stream.arithmetic
    with kind.in_use():
        learner = learner.to(kind)
        W, kernel = getattr(learner, "W", None), getattr(learner, "kernel", None)
        if kernel == "rbf" and kind is FLOAT and objective != "bellman":
            return _kernel_regression(learner, stream, objective, tail)
        states = _coordinates(stream, learner) if kernel == "rbf" else stream.states
        x = states[: stream.T]
        phi = x - states[stream.successor] * stream.gamma if objective == "bellman" else x
        target = _target(learner, stream, objective, tail)
        if objective == "bellman" and rounds(kind):
            w = _least_bellman_loss(stream, x, states[stream.successor])
        else:
            w = _least_loss(phi, target, kind)
        if W is not None:
            _constrain(w, phi, target, W, getattr(learner, "ball", "l2"), kind)
        values, misses = states @ w, phi @ w - target
        return Fixed(None if kernel else w, values[: stream.T], values[stream.successor], misses @ misses)


def _target(learner: Learner, stream: Stream, objective: str, tail: Number) -> Array:
    if objective == "prediction":
        return outcomes(stream, tail=tail)
    if objective == "bellman":
        return stream.r
    if (own := run(learner, stream, record=True).next_values) is None:
        raise InputError(f"{learner.name} has no f_t(x_{{t+1}}), so it has no TD loss")
    return stream.r + own * stream.gamma  # type: ignore[no-any-return]


def _kernel_regression(learner: Any, stream: Stream, objective: str, tail: Number) -> Fixed:
    """In float64. The rows at one state count as one, with the mean of their targets."""
    from tdcore.linalg.kernel_ridge import best_values, rbf_matrix  # scipy is slow to import

    centres, index = _centres(stream, math.inf if learner.W is None else MAX_CENTRES)
    rows, target = index[: stream.T], _target(learner, stream, objective, tail)
    counts = np.bincount(rows, minlength=len(centres))
    f = np.bincount(rows, target, len(centres)) / np.maximum(counts, 1)
    if learner.W is not None:
        f = best_values(rbf_matrix(centres, learner.bandwidth), counts, f, learner.W)
    values, misses = np.insert(f[index], stream.T, 0), f[rows] - target
    return Fixed(None, values[: stream.T], values[stream.successor], misses @ misses)


def _centres(stream: Stream, limit: float) -> tuple[Array, Array]:
    """The distinct states, and the place among them of each of `stream.states` but the terminal one."""
    states, places, index = np.delete(stream.states, stream.T, axis=0), dict[Any, int](), []
    for row in states:
        key = tuple(getattr(v, "_mpi_", v) for v in row) if row.dtype == object else (row + 0.0).tobytes()
        index.append(places.setdefault(key, len(places)))
        if len(places) > limit:
            raise TooLarge(
                f"the best function in the RKHS is found for up to {limit:,} distinct states, and these rows "
                "have more. Use fewer rows, or round the features."
            )
    return states[np.unique(index, return_index=True)[1]], np.array(index)


def _least_loss(phi: Array, target: Array, kind: Arithmetic) -> Array:
    """The exact minimiser, unless it is slow to find, or float64 cannot apply weights so large."""
    stream = Stream(phi, target, 0, arithmetic=kind)
    if kind is not FLOAT:
        return best_linear(stream, 0, target).weights
    sizes = np.sqrt(np.einsum("tj,tj->j", phi, phi))
    with suppress(IllConditioned):
        w = best_linear(stream, 0, target, limit=MAX_RESCUE_WORK / 20).weights
        if abs(w) @ sizes <= 1e12 * np.linalg.norm(target):
            return w
    return _above_rounding(phi, target, sizes)


def _least_bellman_loss(stream: Stream, x: Array, x_next: Array) -> Array:
    """Rounding x − γx′ adds directions that the data lacks, and least squares must not fit them."""
    if stream.arithmetic is not FLOAT:
        phi = EXACT.array(x) - EXACT.array(x_next) * EXACT.number(stream.gamma)
        return stream.arithmetic.array(best_linear(Stream(phi, EXACT.array(stream.r), 0)).weights)
    sizes = np.linalg.norm(x, axis=0) + np.linalg.norm(x_next, axis=0)
    return _above_rounding(x - stream.gamma * x_next, stream.r, sizes)


def _above_rounding(phi: Array, target: Array, sizes: Array) -> Array:
    """Least squares, in the directions that are larger than the rounding of columns of these sizes."""
    sizes = np.where(sizes == 0, 1, sizes)
    U, singular, V = np.linalg.svd(phi / sizes, full_matrices=False)
    real = singular > 8 * len(sizes) * np.finfo(float).eps
    return (target @ U[:, real] / singular[real]) @ V[real] / sizes


def _constrain(w: Array, phi: Array, y: Array, W: Number, norm: str, kind: Arithmetic) -> None:
    """Replace a free minimiser w of Σ(φ·w − y)² by one in the set."""
    if norm != "simplex" and _within(w, W, norm):
        return
    # Rounded numbers cannot decide a rank. A ridge spares them that, and on the ball it moves the loss by
    # less than the last digit of Σy².
    n, a = len(w), (y @ y) / W**2 / 10 ** (getattr(kind, "digits", 16) + 4) if rounds(kind) else 0
    A = factor(n, kind.number(a), kind)
    fit(A, w, phi, y, None, kind)
    call(project_in, kind is FLOAT, w, ball(Task(n, None, 0, kind), W, norm, other_norms=True), A)


def _within(w: Array, W: Number, norm: str) -> bool:
    if norm == "box":
        return all(abs(w) <= W)
    return bool(norm1(w) <= W if norm == "l1" else dot(w, w) <= W * W)


def _coordinates(stream: Stream, learner: Any) -> Array:
    """`stream.states` as vectors whose dot products are the kernel's. The terminal state is 0."""
    kind = stream.arithmetic
    centres, index = _centres(stream, MAX_CENTRES_BELLMAN if kind is FLOAT else MAX_CENTRES_UNCOMPILED)
    require_room("the states' coordinates in the RKHS", (len(index), len(centres)), kind.dtype)
    factors = kind.identity(len(centres))  # with no ball, the space holds every function of the states
    if learner.W is not None:
        jitter = 1e-14 * len(centres) if kind is FLOAT else 0  # rounding would make a pivot negative
        for i in range(len(centres)):  # a row at a time, so that Ctrl-C is heard
            call(_cholesky_row, kind is FLOAT, centres, learner.bandwidth, jitter, factors, i)
    return np.insert(factors[index], stream.T, kind.number(0), axis=0)


def _cholesky_row(centres: Array, bandwidth: Number, jitter: Number, L: Array, i: int) -> None:
    for j in range(i + 1):
        rest = rbf(centres[i], centres[j], bandwidth) - dot(L[i, :j], L[j, :j])
        L[i, j] = sqrt(rest + jitter) if i == j else rest / L[j, j]
