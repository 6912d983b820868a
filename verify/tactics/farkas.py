"""Exact linear algebra over monomials: which combination of known comparisons is a contradiction?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from math import inf
from typing import Any

from gmpy2 import mpq

from verify.proof.normal import ATOMS, ONE, Polynomial, combination, normal, product

from .rewriting import CONSTANT

Weights = dict[int, Any]  # by position in the list of comparisons


class TooMuchWork(Exception):
    """The allowance is spent."""


@dataclass
class Work:
    """A count of the monomials handled. Unlike a clock, it gives up at the same place on every machine."""

    done: int = 0
    limit: float = inf

    def allow(self, monomials: int) -> None:
        """No more than this from now on, until `part` ends."""
        self.limit = min(self.limit, self.done + monomials)

    @contextmanager
    def part(self) -> Iterator[None]:
        """A block that ends early if its own allowance is spent. That of a block around it still counts."""
        outer = self.limit
        try:
            yield
        except TooMuchWork:
            if self.done > outer:
                raise
        finally:
            self.limit = outer

    def spend(self, monomials: int) -> None:
        self.done += monomials
        if self.done > self.limit:
            raise TooMuchWork


WORK = Work()


def _subtract(target: dict[Any, Any], factor: Any, source: dict[Any, Any]) -> None:
    WORK.spend(len(source))
    opposite = -factor
    for name, value in source.items():
        if (old := target.get(name)) is None:
            target[name] = opposite * value
        elif result := old + opposite * value:
            target[name] = result
        else:
            del target[name]


class Span:
    """The span of some equations, in echelon form. Each row remembers the equations it came from."""

    def __init__(self) -> None:
        self.rows: dict[Any, tuple[int, Polynomial, Weights]] = {}

    def reduce(self, gap: Polynomial, index: int) -> tuple[Polynomial, Weights]:
        rest, weights = dict(gap), {index: mpq(1)}
        rows = self.rows
        while pivots := rest.keys() & rows.keys():
            WORK.spend(len(rest))
            pivot = min(pivots, key=rows.__getitem__)  # the earliest row
            _, row, origin = rows[pivot]
            factor = rest[pivot] / row[pivot]
            _subtract(rest, factor, row)
            _subtract(weights, factor, origin)
        return rest, weights

    def add(self, gap: Polynomial, index: int) -> None:
        rest, weights = self.reduce(gap, index)
        if rest:  # an equation lists first the monomial that it rewrites
            self.rows[next((m for m in rest if m != CONSTANT), CONSTANT)] = len(self.rows), rest, weights


def _live(columns: dict[int, Polynomial]) -> list[int]:
    """The inequalities all of whose monomials some other inequality can cancel."""
    above = {i: {monomial for monomial, c in gap.items() if c > 0} for i, gap in columns.items()}
    below = {i: set(gap) - above[i] for i, gap in columns.items()}
    live = list(columns)
    while unmatched := set().union(*map(above.get, live)) ^ set().union(*map(below.get, live)):  # type: ignore[arg-type]
        live = [i for i in live if unmatched.isdisjoint(above[i]) and unmatched.isdisjoint(below[i])]
    return live


def _simplex(columns: dict[int, Polynomial], strict: set[int]) -> Weights | None:
    """Weights >= 0 under which the columns cancel and the strict ones add up to 1 (Bland's rule)."""
    value = -1  # the key of a row's right side
    by_monomial: dict[Any, dict[int, Any]] = {}
    for i, column in columns.items():
        for monomial, c in column.items():
            by_monomial.setdefault(monomial, {})[i] = c
    rows = [*by_monomial.values(), {**{i: mpq(1) for i in columns if i in strict}, value: mpq(1)}]
    basis: list[int | None] = [None] * len(rows)
    while True:
        cost = combination((1, row) for row, basic in zip(rows, basis, strict=True) if basic is None)  # type: ignore[misc]
        if value not in cost:
            return {
                i: row[value] for row, i in zip(rows, basis, strict=True) if i is not None and value in row
            }
        entering: Any = min((i for i, c in cost.items() if i != value and c > 0), default=None)  # type: ignore[comparison-overlap]
        if entering is None:
            return None
        ratios = [
            (row.get(value, 0) / row[entering], -1 if basis[k] is None else basis[k], k)
            for k, row in enumerate(rows)
            if row.get(entering, 0) > 0
        ]
        k = min(ratios)[2]
        rows[k], basis[k] = {i: c / rows[k][entering] for i, c in rows[k].items()}, entering
        for row in rows:
            if row is not rows[k] and entering in row:
                _subtract(row, row[entering], rows[k])


def contradiction(gaps: dict[int, Polynomial], kinds: Sequence[str]) -> Weights | None:
    """Weights that turn the gaps into 0 < 0, or that make a gap of kind "!=" out of the equations."""
    WORK.spend(sum(map(len, gaps.values())))
    span = Span()
    for i, gap in gaps.items():
        if kinds[i] == "==":
            span.add(gap, i)
    reduced = {i: span.reduce(gap, i) for i, gap in gaps.items() if kinds[i] != "=="}
    for i, (rest, weights) in reduced.items():
        if kinds[i] in ("!=", "<") and not rest:
            return weights
    columns = {i: rest for i, (rest, _) in reduced.items() if kinds[i] != "!="}
    columns = {i: columns[i] for i in _live(columns)}
    strict = {i for i in columns if kinds[i] == "<"}
    found = _simplex(columns, strict) if strict else None
    return None if found is None else combination((c, reduced[i][1]) for i, c in found.items())  # type: ignore[misc, return-value]


def _cleared(gap: Polynomial, atom: int, powers: list[Polynomial]) -> Polynomial:
    """The gap times the last of the powers of this atom's denominator."""
    WORK.spend(len(gap) * len(powers[-1]))
    if len(powers) == 1:
        return gap
    by_power: dict[int, Polynomial] = {}
    for (atoms, word), c in gap.items():
        k = atoms.count(atom)
        by_power.setdefault(k, {})[tuple([a for a in atoms if a != atom]) if k else atoms, word] = c
    parts = [part if powers[-1 - k] is ONE else product(part, powers[-1 - k]) for k, part in by_power.items()]
    return parts[0] if len(parts) == 1 else combination((1, part) for part in parts)


def without_denominators(gaps: dict[int, Polynomial], most: float = inf) -> dict[int, Polynomial] | None:
    """All gaps times one common denominator, or None if there is none or it takes over `most` monomials."""
    inside: set[int] = set()
    pending = [
        atom for gap in gaps.values() for atoms, _ in gap for atom in atoms if ATOMS[atom].op == "divide"
    ]
    while pending:
        if (atom := pending.pop()) not in inside:
            inside.add(atom)
            if ATOMS[atom].op == "divide":
                pending += [each for atoms, _ in normal(ATOMS[atom].args[1]) for each in atoms]
    if not inside:
        return None
    # A gap is useless if it alone has some monomial, whatever factor from a denominator comes with it.
    outside = {
        i: {(tuple(atom for atom in atoms if atom not in inside), word) for atoms, word in gap}
        for i, gap in gaps.items()
    }
    while True:
        counts = Counter(monomial for i in gaps for monomial in outside[i])
        kept = {i: gap for i, gap in gaps.items() if all(counts[monomial] > 1 for monomial in outside[i])}
        if len(kept) == len(gaps):
            break
        gaps = kept
    for atom in sorted((atom for atom in inside if ATOMS[atom].op == "divide"), reverse=True):
        degree = max((atoms.count(atom) for gap in gaps.values() for atoms, _ in gap), default=0)
        below = normal(ATOMS[atom].args[1])
        powers = [reduce(product, [below] * k, ONE) for k in range(degree + 1)]
        if not below or len(powers[-1]) * sum(map(len, gaps.values())) > most:
            return None
        gaps = {i: _cleared(gap, atom, powers) for i, gap in gaps.items()}
    return gaps
