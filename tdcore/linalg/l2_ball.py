"""Projecting on the L2 ball of radius W, and minimising a linear function there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tdcore.errors import Irrational, Undecided
from tdcore.linalg.factored import Factor, absorb, carry, solve
from tdcore.linalg.lanczos import project_quickly
from tdcore.linalg.workspace import Work, is_recorded, require_a_norm, restart, surely_at_most, times_U
from tdcore.numbers.arithmetic import (
    FLOAT,
    SYMBOLIC,
    Arithmetic,
    Array,
    Custom,
    Digits,
    Exact,
    Intervals,
    Number,
    kind_of,
)
from tdcore.numbers.primitives import (
    add_scaled,
    assign,
    clear,
    dot,
    in_float64,
    is_zero,
    maximum,
    scale,
    sqrt,
)

NEWTON_STEPS = 200


def shrinkage(size: Number, W: Number) -> Number:
    """The factor that projects a vector of squared norm `size`. Inside the ball it takes no square root."""
    if not is_recorded(size) and surely_at_most(size, W * W):
        return 1
    return W / sqrt(maximum(size, W * W))


def project_l2(w: Array, W: Number) -> None:
    scale(w, shrinkage(dot(w, w), W))


def multiplier(A: Factor, y: Array, W: Number, work: Work) -> Number:
    """The ν > 0 at which (A + νI)⁻¹Ay has norm W, for a y outside the ball.

    1/‖w(ν)‖ is concave and nearly straight, so Newton's method climbs to the root from 0 (Moré and Sorensen).
    """
    for j in range(len(y)):
        work.target[j] = times_U(A, y, j)
    nu, B = 0 * W, A
    assign(work.v, y)
    for _ in range(NEWTON_STEPS):
        size = dot(work.v, work.v)
        higher = _point(nu + (sqrt(size) / W - 1) * size / _inverse_form(B, work.v))
        if surely_at_most(higher, nu):
            break
        nu, B = higher, work.B
        if not surely_at_most(W * W, _size_in(A, nu, work)):
            break
    return _certified_in(A, nu, W, work)


def _inverse_form(A: Factor, v: Array) -> Number:
    """v′A⁺v for a v in the range of A. It overwrites v."""
    total = 0
    for j in range(len(v)):
        add_scaled(v[j + 1 :], -v[j], A.U[j, j + 1 :])
        if not A.empty[j]:
            total += v[j] * v[j] / A.d[j]
    return total


def _size_in(A: Factor, nu: Number, work: Work) -> Number:
    """Set work.v to (A + νI)⁻¹Ay, and return its squared norm."""
    restart(work, nu, is_zero(nu))
    for j in range(len(A.d)):
        assign(work.row, A.U[j])
        clear(work.row[: j + 1])
        work.row[j] += 1
        absorb(work.B, work.row, A.d[j])
        carry(work.B, work.b, work.target[j])
    solve(work.B, work.b, work.v)
    return dot(work.v, work.v)


def diagonal_multiplier(h: Array, y: Array, W: Number) -> Number:
    """`multiplier` for A = diag(h), at O(n) a round."""
    nu = 0 * W
    for _ in range(NEWTON_STEPS):
        size, form = _size_diagonal(h, y, nu)
        higher = _point(nu + (sqrt(size) / W - 1) * size / form)
        if surely_at_most(higher, nu) or not surely_at_most(W * W, size):
            break
        nu = higher
    return _certified_diagonal(h, y, nu, W)


def _size_diagonal(h: Array, y: Array, nu: Number) -> tuple[Number, Number]:
    """v·v and v′(A + νI)⁻¹v, for v = (A + νI)⁻¹Ay."""
    size, form = 0 * nu, 0 * nu
    for i in range(len(y)):
        v = h[i] / (h[i] + nu) * y[i]
        size, form = size + v * v, form + v * v / (h[i] + nu)
    return size, form


@in_float64(lambda v: v)
def _point(v: Number) -> Number:
    if kind_of(v) is SYMBOLIC:
        raise Irrational("a projection on the L2 ball has no closed form here. Use mpmath numbers.")
    return getattr(v, "mid", v)


@in_float64(lambda A, nu, W, work: nu)
def _certified_in(A: Factor, nu: Number, W: Number, work: Work) -> Number:
    return _certified(lambda value: _size_in(A, value, work), nu, W)


@in_float64(lambda h, y, nu, W: nu)
def _certified_diagonal(h: Array, y: Array, nu: Number, W: Number) -> Number:
    return _certified(lambda value: _size_diagonal(h, y, value)[0], nu, W)


def _certified(size_at: Callable[[Number], Number], nu: Number, W: Number) -> Number:
    """Newton's ν is approximate. Numbers that do not round silently must hit the root or enclose it.

    An enclosing type from outside does that with a method `hull`, which spans two of its numbers.
    """
    kind = kind_of(nu)
    if _rounds_silently(0 * nu + 2):
        return nu

    def sides(value: Number) -> tuple[bool, bool]:
        size = size_at(value)
        return surely_at_most(W * W, size), surely_at_most(size, W * W)

    def brackets(gap: Number) -> bool:
        return sides(nu - gap)[0] and sides(nu + gap)[1]

    if all(sides(nu)):
        return nu
    if isinstance(kind, Exact):
        raise Irrational("a projection on the L2 ball is not rational. Use mpmath numbers.")
    if not ((isinstance(kind, Intervals) or hasattr(nu, "hull")) and brackets(gap := nu / 2)):
        raise Undecided("these numbers cannot enclose a projection on the L2 ball")
    for bits in (256, 64, 16, 4):
        while brackets(gap / 2**bits):
            gap /= 2**bits
    low, high = nu - gap, nu + gap
    return kind.context.mpf([low.a, high.b]) if isinstance(kind, Intervals) else low.hull(high)


def rounds(kind: Arithmetic) -> bool:
    """Whether these are floating-point numbers, of any precision."""
    return kind is FLOAT or (isinstance(kind, Digits) and not isinstance(kind, Intervals))


def _rounds_silently(two: Number) -> bool:
    """A type from outside may round only its roots. It is then sure that √2 √2 is not 2."""
    kind = kind_of(two)
    if (rounded := not is_zero(kind.rounding(two))) or not isinstance(kind, Custom):
        return rounded
    square = sqrt(two) * sqrt(two)
    return surely_at_most(square, two) != surely_at_most(two, square)


def along_plane(size: Number, along: Number, length: Number, mu: Number, W: Number) -> tuple[Number, Number]:
    """The c and k for which k(y + cφ) is the projection of y in the norm of H = I + μφφ′.

    It takes ‖y‖² > W², y·φ and ‖φ‖². In coordinates along φ and across it, H is diagonal.
    """
    require_a_norm(mu)
    if not length > 0:
        return 0 * W, W / sqrt(size)
    h: Any = (1 + mu * length, 1 + 0 * W)
    y: Any = (along / sqrt(length), sqrt(maximum(size - along * along / length, 0 * size)))
    nu = diagonal_multiplier(h, y, W)
    return along * mu * nu / (h[0] + nu), 1 / (1 + nu)  # (H + νI)⁻¹Hy


def project_l2_in(A: Factor, w: Array, W: Number, work: Work) -> None:
    if dot(w, w) > W * W:
        if not _quickly(A, w, W, work):
            _size_in(A, multiplier(A, w, W, work), work)
        assign(w, work.v)


@in_float64(project_quickly)
def _quickly(A: Factor, w: Array, W: Number, work: Work) -> bool:
    return False


def project_l2_diagonal(h: Array, w: Array, W: Number) -> None:
    if dot(w, w) > W * W:
        nu = diagonal_multiplier(h, w, W)
        for i in range(len(w)):
            w[i] *= h[i] / (h[i] + nu)


def corner_l2(g: Array, W: Number, v: Array) -> None:
    square = dot(g, g)
    assign(v, g)
    if not is_zero(square):
        scale(v, -W / sqrt(square))
