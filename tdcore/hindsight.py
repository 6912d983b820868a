"""What the bounds compare a learner with: the best linear predictor in hindsight, and the leverages."""

import hashlib
import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tdcore.engine.driver import run
from tdcore.engine.pacing import reached, slices
from tdcore.errors import IllConditioned, InputError, TooLarge
from tdcore.jit.compiler import call
from tdcore.learners.least_squares import TLS
from tdcore.limits import LARGE_TABLE, MAX_RESCUE_WORK, MAX_WORK, cost_of_bits
from tdcore.linalg.factored import Factor, absorb, carry, factor, solve_shortest
from tdcore.numbers.arithmetic import EXACT, FLOAT, Arithmetic, Array, Digits, Number, require_range
from tdcore.numbers.primitives import is_zero
from tdcore.stream import Stream, as_table, once, outcomes, widened

GAP = 1e-12  # how far above the least loss, as a share of it, a fit by iteration may stop
MAX_SPARSE_WORK = 2 * 10**10  # entries read by all the iterations
MAX_SPARSE_GRAM = 10**8  # entries
MAX_PIECES = 1000  # of a row, in `_exact_products`


class Best(NamedTuple):
    weights: Array
    loss: Number  # includes a‖w‖²


def best_linear(
    stream: Stream, a: Number = 0, y: Any = None, *, guard: bool = True, limit: float = MAX_RESCUE_WORK
) -> Best:
    """The shortest w that minimises Σ(y_t − w·x_t)² + a‖w‖² of (2.2). By default y is the outcomes.

    `limit` is the exact work that may be spent where float64 is not enough.
    """
    require_range("a", a, 0)
    if y is not None and (y := as_table("y", y)).shape != (stream.T,):
        raise InputError(f"y must have one entry for each of the {stream.T} rows; its shape is {y.shape}")
    stream = stream.to(widened(stream.arithmetic, [a]))
    kind = stream.arithmetic
    with kind.in_use():
        if (
            isinstance(kind, Digits)
            and is_zero(kind.parameter(a))
            and stream.is_rational([] if y is None else y)
        ):
            w, loss = best_linear(stream.to(EXACT), 0, y)  # rounded numbers cannot decide a rank
            return Best(kind.array(w), kind.number(loss))
        y = outcomes(stream) if y is None else kind.array(y)
        if stream.wide and float(a) > 0:
            return _by_conjugate_gradients(stream, y, float(a))
        if kind is FLOAT and stream.x.size >= LARGE_TABLE and stream.n <= stream.T:
            x, key = stream.x, (float(a), hashlib.sha256(y.tobytes()).digest())
            if quick := once(x, key, lambda: _by_normal_equations(x, y, float(a))):
                return Best(quick.weights.copy(), quick.loss)
        best, A = _least_squares(kind, stream.x, y, None, kind.parameter(a), MAX_WORK)
    if kind is FLOAT and (float(a) == 0 or (guard and TLS(float(a)).fragile(stream))):
        return _checked(best, A, stream.x, y, float(a), limit)
    return best


def _by_normal_equations(x: Array, y: Array, a: float) -> Best | None:
    """For a long table whose columns are far from dependent, where this is as accurate and much quicker."""
    with np.errstate(all="ignore"):
        G = once(x, "Gram", lambda: x.T @ x) + a * np.eye(x.shape[1])
        sizes = np.sqrt(G.diagonal())
        if not (np.isfinite(G).all() and sizes.min() > 1e-100):
            return None
        spectrum, V = np.linalg.eigh(G / np.outer(sizes, sizes))
        if spectrum[0] < 1e-6 * spectrum[-1]:
            return None
        w, misses = np.zeros(len(G)), y
        for _ in range(2):  # the second round wins back the digits that forming G has cost
            w += V @ ((misses @ x - a * w) / sizes @ V / spectrum) / sizes
            misses = y - x @ w
        loss = float(misses @ misses + a * w @ w)
    return Best(w, loss) if math.isfinite(loss) else None


def _by_conjugate_gradients(stream: Stream, y: Array, a: float) -> Best:
    """For a sparse x. With g = x′(y − xw) − aw, the loss of w is at most ‖g‖²/a above the least."""
    from scipy.sparse.linalg import LinearOperator, cg

    assert stream.sparse
    x, w = stream.sparse.table[: stream.T], np.zeros(stream.n)
    # Tiles overlap with few others, so their x′x has fewer entries than x, and is quicker to multiply by.
    pairs, factors = (np.diff(x.indptr).astype(float) ** 2).sum(), [x, x.T]
    if pairs <= MAX_SPARSE_WORK and min(pairs, stream.n**2) <= MAX_SPARSE_GRAM:
        factors = min(factors, [x.T @ x], key=lambda each: sum(part.nnz for part in each))
    allowed, count = MAX_SPARSE_WORK // sum(part.nnz + sum(part.shape) + 10_000 for part in factors), 0

    def product(v: Array) -> Array:
        nonlocal count
        reached(count := count + 1, None)
        return reduce(lambda u, part: part @ u, factors, v) + a * v  # type: ignore[no-any-return]

    G = LinearOperator((stream.n, stream.n), product, dtype=float)
    with np.errstate(all="ignore"):
        for _ in range(10):  # each round aims by the loss of the last, and corrects what it lost to rounding
            misses = y - x @ w
            loss, g = float(misses @ misses + a * w @ w), misses @ x - a * w
            if g @ g / a <= GAP * loss < math.inf:
                return Best(w, loss)
            if count >= allowed or not math.isfinite(g @ g + loss):
                break
            w += cg(G, g, rtol=1e-12, atol=(a * GAP * loss) ** 0.5 / 10, maxiter=allowed - count)[0]
    raise IllConditioned(
        f"{count:,} steps of conjugate gradients did not find the best linear predictor. Raise a."
    )


def _least_squares(
    kind: Arithmetic, x: Array, y: Array, counts: Any, a: Number, limit: float
) -> tuple[Best, Factor]:
    T, n = x.shape
    # An exact solution is a ratio of determinants, whose length is about n times that of a product x_i x_j.
    bits = 2 * n * max(v.numerator.bit_length() for v in x[-1]) if kind.name == "exact" else 0
    if kind is not FLOAT and T * n * min(n, T) * cost_of_bits(bits) > limit:
        raise TooLarge(
            f"least squares on {T:,} rows of {n} features is past the limit for {kind.name} arithmetic"
        )
    A, w = factor(n, a, kind), kind.zeros(n)
    loss = fit(A, w, x, y, counts, kind)
    return Best(w, loss), A


def fit(A: Factor, w: Array, x: Array, y: Array, counts: Any, kind: Arithmetic) -> Number:
    """Add the rows to A, set w to the least-squares weights, and return their loss."""
    b, loss = kind.zeros(len(w)), kind.number(0)
    for first, last in slices(0, len(y), A.U.size):
        loss = call(_fit_rows, kind is FLOAT, A, b, x, y, counts, first, last, loss)
    call(solve_shortest, kind is FLOAT, A, b, w)
    return loss


def _fit_rows(
    A: Factor, b: Array, x: Array, y: Array, counts: Any, first: int, last: int, loss: Number
) -> Number:
    for t in range(first, last):
        rest = absorb(A, x[t], 1 if counts is None else counts[t])
        loss += rest * carry(A, b, y[t]) ** 2  # each row adds a square to the least loss, so nothing cancels
    return loss


def _checked(best: Best, A: Factor, x: Array, y: Array, a: float, limit: float) -> Best:
    """Keep a float64 fit if its columns are far from dependent. Otherwise fit exactly, or refuse."""
    used = x.any(axis=0)
    if not used.any():
        return best
    with np.errstate(all="ignore"):
        R = (np.sqrt(A.d)[:, None] * (np.triu(A.U, 1) + np.eye(x.shape[1])))[used][:, used]
        R /= np.linalg.norm(R, axis=0)
        condition = np.linalg.cond(R) if np.isfinite(R).all() else np.inf
    if condition < 1e5:
        return best
    usable = condition < 1e10  # the float64 fit still has some six digits
    limit = min(limit, MAX_RESCUE_WORK / 10) if usable else limit
    try:
        if len(x) <= x.shape[1]:
            exact, rest = (EXACT.array(x), EXACT.array(y), None, EXACT.parameter(a)), 0
            (w, loss), _ = _least_squares(EXACT, *exact, limit)
        else:
            rows, targets, counts, rest = _condensed(x, y, a, limit)
            (w, loss), _ = _least_squares(EXACT, rows, targets, counts, EXACT.number(0), math.inf)
    except TooLarge:
        if usable:
            return best
        raise IllConditioned(
            "the features are too nearly dependent for float64, and there are too many of them to find the "
            "best linear predictor exactly. Drop dependent features, or raise a."
        ) from None
    return Best(FLOAT.array(w), FLOAT.number(loss + rest))


def _condensed(x: Array, y: Array, a: float, limit: float) -> tuple[Array, Array, Any, Number]:
    """n exact rows, targets and counts that give each w the penalised loss of (x, y), less a constant."""
    n, spent = x.shape[1], 0.0
    if n**3 / 3 > limit:
        raise TooLarge
    G, counts = _exact_products(np.column_stack([x, y])), EXACT.zeros(n)
    G[range(n), range(n)] += EXACT.parameter(a)
    for j in range(n):  # complete the square in w_j
        counts[j], others = G[j, j], j + 1 + np.flatnonzero(G[j, j + 1 :])
        if counts[j]:
            spent += len(others) ** 2 * cost_of_bits(counts[j].numerator.bit_length())
            if spent > limit:
                raise TooLarge
            G[np.ix_(others, others)] -= np.outer(G[j, others], G[j, others] / counts[j])
            G[j, :j], G[j, j:] = EXACT.number(0), G[j, j:] / counts[j]
    kept = np.flatnonzero(counts)
    return G[kept, :n], G[kept, n], counts[kept], G[n, n]


def _exact_products(x: Array) -> Array:
    """x′x as rationals. Cut into pieces of 18 bits, 2¹⁶ rows multiply in float64 with no rounding."""
    if not np.isfinite(x).all():
        raise TooLarge
    G = EXACT.zeros(x.shape[1], x.shape[1])
    for rest in np.split(x, range(2**16, len(x), 2**16)):
        pieces, columns, exponents = [], [], []
        for j, column in enumerate(rest.T):
            while column.any():
                exponent = int(np.frexp(abs(column).max())[1]) - 18
                pieces.append(np.trunc(np.ldexp(column, -exponent)))
                column = column - np.ldexp(pieces[-1], exponent)
                columns.append(j)
                exponents.append(exponent)
        if len(pieces) > MAX_PIECES:
            raise TooLarge
        units = np.array([EXACT.number(2) ** exponent for exponent in exponents], object)
        table = np.reshape(pieces, (-1, len(rest)))
        products = (table @ table.T).astype(np.int64).astype(object) * np.outer(units, units)
        np.add.at(G, np.ix_(columns, columns), products)
    return G


def leverages(stream: Stream, a: Number = 0, *, guard: bool = True) -> Array:
    """h_t = x_t′A_t⁺x_t for each row."""
    h = run(TLS(a), stream, record=True, guard=guard).leverages
    assert h is not None
    return h
