"""Numbers that record what is done to them, so that one run in Python becomes a program for `climb`.

Besides its float value, each number has its value modulo a large prime at a random point. Two formulas with
the same residue are the same rational function, bar a chance of about 1e-18 (Schwartz and Zippel). So work
done twice is recorded once, and a pivot that is zero in every case is exactly zero here.
"""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable
from numbers import Real
from typing import Any

from gmpy2 import invert

from tdcore import rational

ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM, MINIMUM, SQRT, EXP, LOG, INPUT, CONSTANT = range(11)
PRIME = 1_000_000_000_000_000_003
_VALUE = operator.attrgetter("value")


class TapeFull(ArithmeticError):
    """The case is too large to be worth recording."""


def _binary(
    code: int, on_floats: Callable[..., float], on_residues: Callable[..., int], swap: bool = False
) -> Any:
    def method(u: Traced, v: Any) -> Traced:
        tape = u.tape
        if type(v) is not Traced:
            if type(v) is not int and not isinstance(v, Real):
                return NotImplemented
            v = tape.constant(v)
        if swap:
            u, v = v, u
        residue = on_residues(u.residue, v.residue) % PRIME
        known = tape.known.get(residue)
        return tape.record(code, on_floats(u.value, v.value), residue, u, v) if known is None else known

    return method


def _quotient(p: int, q: int) -> int:
    if not q:
        raise ZeroDivisionError("division by zero")
    return p * int(invert(q, PRIME))


class Traced:
    """A number on a tape: the result of the operation `code` on `u` and `v`."""

    __slots__ = ("code", "index", "residue", "tape", "u", "v", "value")

    def __init__(self, tape: Tape, code: int, value: float, residue: int, u: Any, v: Any) -> None:
        self.tape, self.code, self.value, self.residue, self.u, self.v = tape, code, value, residue, u, v
        self.index = len(tape.numbers)

    __add__ = __radd__ = _binary(ADD, operator.add, operator.add)
    __mul__ = __rmul__ = _binary(MULTIPLY, operator.mul, operator.mul)
    __sub__ = _binary(SUBTRACT, operator.sub, operator.sub)
    __rsub__ = _binary(SUBTRACT, operator.sub, operator.sub, swap=True)
    __truediv__ = _binary(DIVIDE, operator.truediv, _quotient)
    __rtruediv__ = _binary(DIVIDE, operator.truediv, _quotient, swap=True)

    def __neg__(self) -> Traced:
        return self.tape.zero - self

    def __abs__(self) -> Traced:
        return self.maximum(-self)

    def __pow__(self, exponent: int) -> Traced:
        if (exponent := operator.index(exponent)) < 0:
            return 1 / self**-exponent
        if exponent == 0:
            return self.tape.constant(1)
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def _opaque(self, code: int, value: float, other: Traced) -> Traced:
        """A step that is not rational gets a residue of its own."""
        tape = self.tape
        if self.code == other.code == CONSTANT and value.is_integer():
            return tape.constant(int(value))
        if (key := (code, self.residue, other.residue)) not in tape.opaque:
            tape.opaque[key] = tape.record(code, value, tape.generator.randrange(PRIME), self, other)
        return tape.opaque[key]

    def _choice(self, code: int, choose: Callable[..., Traced], other: Any) -> Traced:
        other = other if type(other) is Traced else self.tape.constant(other)
        chosen = choose(self, other, key=_VALUE)
        settled = self is other or self.code == other.code == CONSTANT
        return chosen if settled else self._opaque(code, chosen.value, other)

    def maximum(self, other: Any) -> Traced:
        return self._choice(MAXIMUM, max, other)

    def minimum(self, other: Any) -> Traced:
        return self._choice(MINIMUM, min, other)

    def sqrt(self) -> Traced:
        if self.value < 0:
            raise ArithmeticError("the square root of a negative number")
        return self._opaque(SQRT, math.sqrt(self.value), self)

    def exp(self) -> Traced:
        return self._opaque(EXP, math.exp(self.value), self)

    def log(self) -> Traced:
        if self.value <= 0:
            raise ArithmeticError("the logarithm of a number that is not positive")
        return self._opaque(LOG, math.log(self.value), self)

    def __le__(self, other: Any) -> bool:
        """Python branches on the answer, so the tape is right only where the answer stays the same."""
        difference = self - other
        if difference.code != CONSTANT:
            self.tape.branches[difference.index] = difference
        return bool(difference.value <= 0)

    def __ge__(self, other: Any) -> bool:
        return other - self <= 0

    def __lt__(self, other: Any) -> bool:
        return not self >= other

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def is_zero(self) -> bool:
        # A number that is not zero here is not zero almost anywhere, so that answer needs no branch.
        return self.value == 0 and self <= 0 and self >= 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Traced | Real) and (self - other).is_zero()

    def __hash__(self) -> int:
        return self.residue

    def __bool__(self) -> bool:
        return not self.is_zero()

    def __float__(self) -> float:
        return self.value

    def __floor__(self) -> int:
        whole = math.floor(self.value)
        return whole if whole <= self < whole + 1 else whole + 1

    def __repr__(self) -> str:
        return repr(self.value)


class Tape:
    """The numbers of one run, in the order in which they were computed."""

    def __init__(self, limit: float = math.inf) -> None:
        self.numbers: list[Traced] = []
        self.known: dict[int, Traced] = {}
        self.opaque: dict[tuple[int, int, int], Traced] = {}
        self.branches: dict[int, Traced] = {}
        self.constants: dict[Any, Traced] = {}
        self.generator, self.limit = random.Random(0), limit
        self.zero = self.constant(0)
        self.constant(1)

    def record(self, code: int, value: float, residue: int, u: Any = None, v: Any = None) -> Traced:
        if u is not None and u.code == v.code == CONSTANT:
            code = CONSTANT
        number = self.known[residue] = Traced(self, code, value, residue, u, v)
        if number.index > self.limit:
            raise TapeFull
        self.numbers.append(number)
        return number

    def constant(self, value: Any) -> Traced:
        if (number := self.constants.get(value)) is None:
            exact = rational(value)
            residue = _quotient(int(exact.numerator), int(exact.denominator) % PRIME) % PRIME
            number = self.constants[value] = self.record(CONSTANT, float(exact), residue)
        return number

    def input(self, value: float) -> Traced:
        return self.record(INPUT, value, self.generator.randrange(PRIME))

    def close(self) -> None:
        """A tape and its numbers refer to each other. Parted, they are freed with no search for garbage."""
        vars(self).clear()


def size(*numbers: Traced) -> Traced:
    """The Euclidean length of the terms that add up to these numbers: a scale for their difference."""
    total, waiting, seen = numbers[0].tape.constant(1e-200), list(numbers), set()
    while waiting:
        if (number := waiting.pop()).index not in seen:
            seen.add(number.index)
            if number.code in (ADD, SUBTRACT):
                waiting += [number.u, number.v]
            else:
                total += number * number
    return total.sqrt()
