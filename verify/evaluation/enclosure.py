"""Numbers that are exact for as long as they can be, and mpmath intervals from then on.

A refutation rests on this file and on `tdcore.numbers.intervals`: a comparison is either right or raises
`Undecided`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import gmpy2
from gmpy2 import mpq
from mpmath import libmp

from tdcore import Arithmetic, Undecided, rational
from tdcore.numbers import intervals

RATIONALS = (int, Fraction, type(mpq()), type(gmpy2.mpz()))
EXACT_BITS_PER_BIT = 100  # a fraction this many times longer than the precision becomes an interval


@lru_cache(maxsize=1000)
def _around(p: int, q: int, bits: int) -> intervals.Bounds:
    return libmp.from_rational(p, q, bits, "f"), libmp.from_rational(p, q, bits, "c")


def _arithmetic(exact: Callable[..., Any], enclosing: Callable[..., Any], swap: bool = False) -> Any:
    divides = exact is operator.truediv

    def method(self: Enclosure, other: Any) -> Enclosure:
        bits = self.bits
        if type(other) is not Enclosure:
            if type(other) is not int and not isinstance(other, RATIONALS):
                return NotImplemented
            other = Enclosure(mpq(other), bits)
        u, v = (other, self) if swap else (self, other)
        if divides and v == 0:
            raise ZeroDivisionError("division by zero")
        if u.exact is not None and v.exact is not None:
            result = Enclosure(exact(u.exact, v.exact), bits)
            too_long = result.exact.denominator.bit_length() > EXACT_BITS_PER_BIT * bits
            return Enclosure(None, bits, result.bounds) if too_long else result
        if (exact is operator.mul and 0 in (u.exact, v.exact)) or (exact is operator.sub and u is v):
            return Enclosure(mpq(0), bits)
        if exact is operator.mul and u is v:
            return u**2
        return Enclosure(None, bits, enclosing(u.bounds, v.bounds, bits))

    return method


def _comparison(relation: str) -> Any:
    exact, enclosing = getattr(operator, relation), intervals.RELATIONS[relation]

    def method(self: Enclosure, other: Any) -> bool:
        if type(other) is int and self.exact is not None:
            return bool(exact(self.exact, other))
        if type(other) is not Enclosure:
            if not isinstance(other, RATIONALS):
                return NotImplemented  # type: ignore[no-any-return]
            other = Enclosure(mpq(other), self.bits)
        if self is other:
            return bool(exact(0, 0))
        if self.exact is not None and other.exact is not None:
            return bool(exact(self.exact, other.exact))
        if (answer := enclosing(self.bounds, other.bounds)) is None:
            raise Undecided(f"{self} and {other} are too close to compare")
        return answer

    return method


class Enclosure:
    """A real number: `exact` if it is known as a fraction, and in any case within `bounds`."""

    __slots__ = ("_bounds", "bits", "exact")

    def __init__(self, exact: Any, bits: int, bounds: Any = None) -> None:
        self.exact, self.bits, self._bounds = exact, bits, bounds

    @property
    def bounds(self) -> Any:
        if self._bounds is None:
            p, q = self.exact.numerator, self.exact.denominator
            self._bounds = _around(p, q, self.bits)
        return self._bounds

    def _like(self, other: Any) -> Enclosure:
        return other if type(other) is Enclosure else Enclosure(mpq(other), self.bits)

    __add__ = __radd__ = _arithmetic(operator.add, libmp.mpi_add)
    __mul__ = __rmul__ = _arithmetic(operator.mul, libmp.mpi_mul)
    __sub__ = _arithmetic(operator.sub, libmp.mpi_sub)
    __rsub__ = _arithmetic(operator.sub, libmp.mpi_sub, swap=True)
    __truediv__ = _arithmetic(operator.truediv, libmp.mpi_div)
    __rtruediv__ = _arithmetic(operator.truediv, libmp.mpi_div, swap=True)
    __le__, __lt__, __ge__, __gt__ = map(_comparison, ("__le__", "__lt__", "__ge__", "__gt__"))
    __eq__ = _comparison("__eq__")

    def __hash__(self) -> int:
        return id(self) if self.exact is None else hash(self.exact)

    def __bool__(self) -> bool:
        return self != 0

    def __neg__(self) -> Enclosure:
        return 0 - self  # type: ignore[no-any-return]

    def __abs__(self) -> Enclosure:
        if self.exact is not None:
            return Enclosure(abs(self.exact), self.bits)
        return Enclosure(None, self.bits, libmp.mpi_abs(self.bounds))

    def __pow__(self, exponent: int) -> Enclosure:
        if (exponent := operator.index(exponent)) < 0:
            return 1 / self**-exponent  # type: ignore[no-any-return]
        if self.exact is not None:
            return Enclosure(self.exact**exponent, self.bits)
        return Enclosure(None, self.bits, libmp.libmpi.mpi_pow_int(self.bounds, exponent, self.bits))

    def _image(self, function: str) -> Enclosure:
        return Enclosure(None, self.bits, intervals.image(function, self.bounds, self.bits))

    def sqrt(self) -> Enclosure:
        if self < 0:
            raise ArithmeticError("the square root of a negative number")
        if self.exact is not None and gmpy2.is_square(self.exact.numerator * self.exact.denominator):
            return self._like(mpq(gmpy2.isqrt(self.exact.numerator), gmpy2.isqrt(self.exact.denominator)))
        return self._image("sqrt")

    def exp(self) -> Enclosure:
        if abs(float(self)) > 7e8:  # MPFR's numbers end at 2 to the power 2³⁰
            raise OverflowError("the exponential of a huge number")
        return self._like(1) if self.exact == 0 else self._image("exp")

    def log(self) -> Enclosure:
        if self <= 0:
            raise ArithmeticError("the logarithm of a number that is not positive")
        return self._like(0) if self.exact == 1 else self._image("log")

    def maximum(self, other: Any) -> Enclosure:
        other = self._like(other)
        try:
            return self if self >= other else other
        except Undecided:
            return Enclosure(None, self.bits, intervals.maximum(self.bounds, other.bounds))

    def minimum(self, other: Any) -> Enclosure:
        return -(-self).maximum(-self._like(other))

    def hull(self, other: Enclosure) -> Enclosure:
        """A number known only to lie between these two."""
        return Enclosure(None, self.bits, (self.minimum(other).bounds[0], self.maximum(other).bounds[1]))

    @property
    def mid(self) -> Enclosure:
        """A fraction within the bounds, for a root finder to try next."""
        if self.exact is not None:
            return self
        return self._like(mpq(*libmp.to_rational(libmp.mpi_mid(self.bounds, self.bits))))

    def __floor__(self) -> int:
        if self.exact is not None:
            return int(self.exact.numerator // self.exact.denominator)
        low, high = (libmp.to_int(end, "f") for end in self.bounds)
        if low != high:
            raise Undecided(f"{self} is too close to an integer")
        return int(low)

    def __float__(self) -> float:
        return float(libmp.to_float(libmp.mpi_mid(self.bounds, 53)))

    def decimal(self, digits: int = 15) -> str:
        return str(libmp.to_str(libmp.mpi_mid(self.bounds, self.bits), digits))

    def __repr__(self) -> str:
        short = (
            self.exact is not None
            and self.exact.numerator.bit_length() + self.exact.denominator.bit_length() < 130
        )
        return str(self.exact) if short else self.decimal()


@dataclass(frozen=True)
class Enclosures(Arithmetic):
    """The arithmetic of `Enclosure`, with intervals of this many decimal digits."""

    digits: int = 50

    @cached_property
    def bits(self) -> int:
        return int(libmp.dps_to_prec(self.digits))

    def number(self, value: Any) -> Enclosure:
        if type(value) is Enclosure:
            return value
        return Enclosure(mpq(value) if isinstance(value, RATIONALS) else rational(value), self.bits)

    def in_use(self) -> Any:
        return nullcontext()  # each number carries its own precision
