"""Build the variables of a case by a recipe: on a tape for the optimiser, or exactly for the judge."""

import decimal
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

import tdcore
from tdcore import Arithmetic, Array, InputError, LearnerError, Undecided
from tdcore.linalg.workspace import surely_at_most
from verify.evaluation import Enclosure, Enclosures, Evaluator, Series
from verify.evaluation.evaluator import NO_SCOPE, Scope
from verify.language import name_of
from verify.proof.terms import INT, QUANTITIES, SCALARS, Term
from verify.tactics.rewriting import fraction

from .hypotheses import Context
from .recipe import Recipe, entry_sort

# A point has three blocks of coordinates for each real variable: its entries in [−1, 1], the logarithm of
# its overall size, and the logarithm of the size of each row. A variable that is no sequence has one row.
Point = dict[tuple[str, str], Array]
Picks = Mapping[tuple[Any, ...], int]  # for the name of each finite choice and its indices, the option taken
LIMITS = {"entries": 1.0, "size": 14.0, "rows": 14.0}
CLEARANCE = Fraction(1, 1000)  # kept from a strict bound, as a share of the range
ROUNDING_ROOM = Fraction(1, 10**13)  # so that a vector on its sphere is inside it in floats too


@dataclass(frozen=True)
class Shape:
    """What stays fixed while the optimiser runs.

    A `pinned` scalar sits on its one bound, as a = 0 does. One that is `held` stays at a share of its range.
    """

    n: int
    integers: Mapping[str, Any]
    lengths: Mapping[str, int]  # of the real sequences
    pinned: frozenset[str] = frozenset()
    held: frozenset[tuple[str, Fraction]] = frozenset()
    period: int = 1  # the length of episode that the integers were chosen around
    picks: Picks = field(default_factory=dict)


@dataclass
class Limits:
    """The bounds on one entry, evaluated."""

    low: Any = None
    high: Any = None
    ball: Any = None
    l1: Any = None
    equal: Any = None
    total: Any = None
    axis: int | None = None  # the place in its vector, if this is one coordinate
    coordinates: dict[int, "Limits"] = field(default_factory=dict)
    strict: set[str] = field(default_factory=set)

    def is_scalar(self, each: Term) -> bool:
        return entry_sort(each) in SCALARS or self.axis is not None

    @property
    def round(self) -> Any:
        """The square of the radius, in the L1 norm or the L2 norm, or None."""
        return self.ball if self.l1 is None else self.l1

    def square(self, v: Array) -> Any:
        """Of the length of a vector, in that norm."""
        return v @ v if self.l1 is None else tdcore.norm1(v) ** 2


@contextmanager
def unless_undefined() -> Iterator[None]:
    """Leave the block if the case has no value, as when a learner refuses its parameters or diverges."""
    try:
        yield
    except LearnerError:
        raise
    except (ArithmeticError, InputError):
        return


def scopes(value: Any, context: Context, scope: Scope = NO_SCOPE) -> Iterator[Scope]:
    """The indices at which a piece must hold. Where there is a choice, `value` must be a `Construction`."""
    if not context:
        yield scope
    elif isinstance(outer := context[0], Term):
        yield from scopes(value, context[1:], scope) if value(outer, scope) else ()
    else:
        indices: Sequence[int] = range(value(outer.first, scope), value(outer.last, scope) + 1)
        if outer.choice:
            if not indices:
                raise ArithmeticError("there is nothing to choose from")
            indices = [indices[value.pick((outer.choice, *scope.values()), len(indices))]]
        for index in indices:
            yield from scopes(value, context[1:], {**scope, outer.index: index})


class Construction(Evaluator):
    """An evaluator that makes up each drawn variable when it is first needed, within its bounds."""

    def __init__(self, recipe: Recipe, shape: Shape, arithmetic: Arithmetic) -> None:
        super().__init__({}, shape.n, arithmetic, recipe.claim.models, shortcuts=True)
        self.recipe, self._drawn = recipe, set(recipe.drawn)
        self.integers, self.picks = shape.integers, dict(shape.picks)
        self.values = {each: self.convert(number, each.sort) for each, number in recipe.fixed.items()}

    def pick(self, key: tuple[Any, ...], count: int) -> int:
        return self.picks.get(key, 0) % count

    def entry(self, each: Term, row: int, limits: Limits) -> Any:
        raise NotImplementedError

    def indices(self, each: Term) -> range:
        label = each.data[1]
        return range(1) if each.sort in QUANTITIES else range(self(label.first), self(label.last) + 1)

    def _variable(self, node: Term) -> Any:
        if node in self.values or not (node in self._drawn or node in self.recipe.derived):
            return super()._variable(node)
        indices, single = self.indices(node), node.sort in QUANTITIES
        if node in self.recipe.derived:
            whole = self(self.recipe.derived[node])
            rows = [whole] if single else [whole(index) for index in indices]
        elif (given := self.integers.get(name_of(node))) is not None:
            rows = [given] if single else given
        else:
            limits = self._limits(node)
            rows = [self._within(node, row, limits[index]) for row, index in enumerate(indices)]
        entries = rows if entry_sort(node) == INT else self.arithmetic.array(rows)
        self.values[node] = entries[0] if single else Series(entries, indices.start)
        return self.values[node]

    def _within(self, each: Term, row: int, limits: Limits) -> Any:
        """An entry. An equation overrides the other bounds."""
        value = self.entry(each, row, limits) if limits.equal is None else limits.equal
        if own := limits.coordinates:
            value = [self._within(each, row, own[i]) if i in own else old for i, old in enumerate(value)]
        if limits.total is not None:
            shares = [1 + 0 * entry for entry in value] if tdcore.is_zero(sum(value)) else value
            value = [share * (limits.total / sum(shares)) for share in shares]
        return math.floor(value) if entry_sort(each) == INT else value

    def _limits(self, each: Term) -> dict[int, Limits]:
        found: dict[int, Limits] = defaultdict(Limits)
        for bound in self.recipe.bounds.get(each, ()):
            for scope in scopes(self, bound.context):
                limits = found[0 if bound.index is None else self(bound.index, scope)]
                if bound.coordinate is not None:
                    axis = self(bound.coordinate, scope) - 1
                    limits = limits.coordinates.setdefault(axis, Limits(axis=axis))
                new: dict[str, Any] = {bound.kind: self.real(bound.limit, scope)}
                if bound.kind == "ball" and limits.is_scalar(each):
                    square = bound.limit.op == "power" and bound.limit.data == 2
                    radius = abs(self.real(bound.limit.args[0], scope)) if square else new["ball"].sqrt()
                    new = {"low": -radius, "high": radius}
                for kind, limit in new.items():
                    if (old := getattr(limits, kind)) is not None and kind in ("equal", "total"):
                        limit = old
                    elif old is not None:
                        limit = old.maximum(limit) if kind == "low" else old.minimum(limit)
                    setattr(limits, kind, limit)
                    limits.strict |= {kind} if bound.strict else set()
        return found

    def case(self) -> dict[str, Any] | None:
        """The values of the claim's inputs, if they all have one."""
        with unless_undefined():
            return {"n": self.n} | self.plain(self.recipe.claim.inputs)
        return None

    def plain(self, variables: Any) -> dict[str, Any]:
        """The values of some variables as fractions and lists, by name."""
        return {name_of(each): plain(self(each)) for each in variables}


class FromPoint(Construction):
    """Maps the box of coordinates onto the values that the bounds allow."""

    def __init__(self, recipe: Recipe, shape: Shape, point: Point, arithmetic: Arithmetic) -> None:
        super().__init__(recipe, shape, arithmetic)
        self.point, self.pinned, self.held = point, shape.pinned, dict(shape.held)
        self.ordered: list[tuple[Any, Any]] = []  # pairs of bounds, of which the first must be the lower

    def scale(self, *logarithms: Any) -> Any:
        return reduce(lambda p, q: p + q, logarithms).exp()

    def tidy(self, number: Any) -> Any:
        return number

    def entry(self, each: Term, row: int, limits: Limits) -> Any:
        name, low, high = name_of(each), limits.low, limits.high
        u, size = self.point[name, "entries"][row], self.point[name, "rows"][row]
        u = u if limits.axis is None else u[limits.axis]
        if low is not None and high is not None:
            self.ordered.append((low, high))
            if name in self.held:
                return low + (high - low) * self.held[name]
            low, high = (
                low + (high - low) * CLEARANCE if "low" in limits.strict else low,
                high - (high - low) * CLEARANCE if "high" in limits.strict else high,
            )
            return (high + low) / 2 + (high - low) / 2 * u
        if limits.round is not None:
            stretch = 2 * self.scale(size)
            ball = limits.round * (1 - (CLEARANCE if limits.strict else ROUNDING_ROOM))
            return u * self.tidy(stretch * (ball / (stretch * stretch * limits.square(u)).maximum(1)).sqrt())
        scale = self.scale(size, self.point[name, "size"][0])
        if low is None and high is None:
            return u * scale
        distance = 0 if name in self.pinned else scale if limits.strict else scale * (1 + u) / 2
        return high - distance if low is None else low + distance


def rounded(number: Any, digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> Fraction:
    """A float or fraction, to this many significant digits."""
    p, q = number.as_integer_ratio()
    return Fraction(decimal.Context(digits, rounding).divide(int(p), int(q)))


def as_fraction(number: Enclosure, digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> Fraction:
    """The number itself if it is a short fraction, and otherwise a decimal near it."""
    if number.exact is None:
        return rounded(Fraction(number.decimal(40)), digits, rounding)
    exact = number.exact
    short = abs(exact.numerator) * exact.denominator < 10 ** (2 * digits)
    return fraction(exact) if short else rounded(exact, digits, rounding)


class Exactly(FromPoint):
    """Rational values near a point, or near the `drawn` values of an earlier case, within their bounds."""

    def __init__(
        self, recipe: Recipe, shape: Shape, digits: int, point: Point, drawn: Mapping[str, Any] | None = None
    ) -> None:
        arithmetic = Enclosures()
        exact = np.frompyfunc(lambda entry: arithmetic.number(rounded(entry, digits)), 1, 1)
        point = {key: exact(block) if key[1] == "entries" else block for key, block in point.items()}
        super().__init__(recipe, shape, point, arithmetic)
        self.digits, self.drawn = digits, drawn

    def scale(self, *logarithms: Any) -> Any:
        return self.arithmetic.number(rounded(math.exp(sum(logarithms)), min(self.digits, 12)))

    def tidy(self, number: Any, rounding: str = decimal.ROUND_DOWN) -> Any:
        return self.arithmetic.number(as_fraction(number, self.digits, rounding))

    def entry(self, each: Term, row: int, limits: Limits) -> Any:
        if self.drawn is None:
            value = super().entry(each, row, limits)
        else:
            whole = self.drawn[name_of(each)]
            value = self.convert(whole if each.sort in QUANTITIES else whole[row], entry_sort(each))
            value = value if limits.axis is None else value[limits.axis]
        if not limits.is_scalar(each):
            if limits.round is None and self.drawn is None:
                return np.frompyfunc(self.tidy, 2, 1)(value, decimal.ROUND_HALF_EVEN)
            with suppress(Undecided):
                if limits.round is not None and limits.square(value) > limits.round:
                    value = value * self.tidy(tdcore.sqrt(limits.round / limits.square(value)))
            return value
        value = self.tidy(value, decimal.ROUND_HALF_EVEN) if self.drawn is None else value
        if limits.low is not None and not surely_at_most(limits.low, value):
            value = self.tidy(limits.low, decimal.ROUND_CEILING)
        if limits.high is not None and not surely_at_most(value, limits.high):
            value = self.tidy(limits.high, decimal.ROUND_FLOOR)
        return value


def plain(value: Any) -> Any:
    if isinstance(value, Series):
        value = value.entries
    if isinstance(value, np.ndarray | list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, Enclosure):
        return as_fraction(value, 30 if value.exact is None else 1000)
    return Fraction(value)
