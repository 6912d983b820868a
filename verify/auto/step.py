"""One inequality in one case, as a part of a semidefinite program.

Its slack must be a sum of weighted facts and of squares: of scalars, and of vectors in each norm.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from verify.auto.algebra import Algebra, Monomial, Value
from verify.auto.certificate import Part
from verify.auto.clock import check_time
from verify.auto.coefficients import Coefficients
from verify.auto.errors import Undecided
from verify.auto.facts import Library, cauchy
from verify.auto.known import Known, not_negative
from verify.auto.program import CONSTANT, Cone, Program, Row
from verify.auto.ratios import MOST_COEFFICIENTS
from verify.auto.situation import Situation
from verify.auto.squares import squares_of
from verify.auto.terms import is_entry, is_length, leaves, letters, slack, tidy, times, unbound
from verify.language import VECTOR, I, Term, index
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, key, normal, spell
from verify.proof.terms import SCALARS, term
from verify.tactics.rewriting import number

_PROBE = index("probe", "the search", VECTOR)
_ANYWHERE = np.random.default_rng(0).uniform(0.5, 1.5, (1, MOST_COEFFICIENTS))


def _factors(node: Term) -> list[Term]:
    """The factors of a product, with its denominators left out."""
    if node.op == "scale":
        return [*_factors(node.args[0]), *_factors(node.args[1])]
    if node.op == "power":
        return _factors(node.args[0]) * node.data
    return _factors(node.args[0]) if node.op == "divide" else [node]


class Span:
    """The span of some values, over the rational functions. It is judged at one point."""

    def __init__(self) -> None:
        self._rows: list[tuple[Monomial, dict[Monomial, float]]] = []

    def _rest(self, value: Value) -> dict[Monomial, float]:
        rest = {monomial: float(each.at(_ANYWHERE)[0]) for monomial, each in value.items()}
        size = max(map(abs, rest.values()), default=0)
        for pivot, row in self._rows:
            if factor := rest.get(pivot, 0) / row[pivot]:
                rest |= {monomial: rest.get(monomial, 0) - factor * each for monomial, each in row.items()}
        return {monomial: each for monomial, each in rest.items() if abs(each) > 1e-9 * size}

    def holds(self, value: Value) -> bool:
        return not self._rest(value)

    def add(self, value: Value) -> bool:
        """Whether the span has grown."""
        if rest := self._rest(value):
            self._rows.append((max(rest, key=lambda monomial: abs(rest[monomial])), rest))
        return bool(rest)


class Step:
    """columns[0] + Σ y[i]·columns[i] is to be shown not negative, for shared unknowns y.

    A `thorough` step also has Cauchy-Schwarz, and takes both signs of a label with y² = 1.
    """

    def __init__(self, situation: Situation, columns: Sequence[Term], thorough: bool) -> None:
        check_time()  # each case is a step, and there may be many
        self.situation, self.columns, self.thorough = situation.ready, columns, thorough
        for known, entry, size in situation.two_valued() if thorough else ():
            if known in situation.central and number(situation.reduced(entry)) is None:
                raise Undecided(entry == size)
        self.library = Library(situation, columns)
        self.terms = [
            situation.reduced(each)
            for each in (*columns, *(slack(k.formula) for k in self.library.hypotheses))
        ]

    def prepare(self, coefficients: Coefficients, shared: Sequence[int]) -> Algebra:
        self.algebra = self.library.algebra(coefficients=coefficients, shared=shared)
        return self.algebra

    def _is_signal(self, node: Term) -> bool:
        return node.sort in SCALARS and self.algebra.ratio(node) is None

    def _choose_bases(self, columns: Sequence[Term], facts: Sequence[Known]) -> None:
        """What is squared: the factors of the products as they were written, then whatever else is needed."""
        algebra, sources = self.algebra, [*columns, *(slack(each.formula) for each in facts)]
        written = dict.fromkeys(node for each in sources for node in self.situation.reduced.expansions(each))
        forms, self.sized = [term(1)], []
        for node in (each for each in written if each.op in ("scale", "power")):
            signals = [each for each in _factors(node) if self._is_signal(each)]
            if node.sort == VECTOR and signals:
                (direction,) = (each for each in _factors(node) if each.sort == VECTOR)
                words = [word for _, word in normal(self.situation.reduced(direction))]
                self.sized += [(times(*signals), spell(word)) for word in dict.fromkeys(words)]
                forms.append(times(*signals))
            elif node.sort in SCALARS and len(signals) > 1:
                forms += signals
        equations = [slack(each.formula) for each in facts if each.kind == "=="]
        forms += [each for each in equations if all(len(monomial) <= 1 for monomial in algebra.value(each))]
        written_span = Span()
        for each in forms:
            written_span.add(algebra.value(each))
        # How far a step moves a prediction is a better unknown than the signals that it is made of.
        drifts = (other @ feature for _, feature, other in self._reaches(facts) if other.op == "subtract")
        forms += [each for each in drifts if written_span.holds(algebra.value(each))]
        forms.sort(key=lambda each: len(normal(each)))
        monomials = dict.fromkeys(monomial for each in sources for monomial in algebra.value(each))
        forms += [ATOMS[atom] for monomial in monomials if len(monomial) == 2 for atom in monomial]
        self.span = Span()
        self.scalars = [each for each in dict.fromkeys(forms) if self.span.add(algebra.value(each))]
        self.scalars = [*self.scalars[1:], self.scalars[0]]

        atoms = dict.fromkeys([*(atom for monomial in monomials for atom in monomial), *algebra.atoms])
        plain = [letters(atom)[0] for atom in atoms if is_length(atom)]
        measured = [
            each.args[0]
            for each in map(meaning, written)
            if each.op == "matmul" and each.args[0] is each.args[1]
        ]
        vectors = [
            *plain,
            *(size * each for size, each in self.sized),
            *(each for each in measured if each.sort == VECTOR),
        ]
        self.bases = [(None, self.scalars), (I, self._independent(vectors))]
        for window in self.situation.matrices.windows:
            steps = [size * each for size, each in self.sized if each.op == "matmul"]
            basis = self._independent([*window.measured(list(atoms)), *steps])
            self.bases += [(each, basis) for each in window.norms[: 2 if self.thorough else 1]]

    def _independent(self, vectors: Sequence[Term]) -> list[Term]:
        span = Span()
        return [each for each in dict.fromkeys(vectors) if span.add(self.algebra.value(each @ _PROBE))]

    def _products(self, facts: Sequence[Known]) -> Iterator[tuple[Known, ...]]:
        """The facts and their products, the simplest first."""
        values = {each: self.algebra.value(slack(each.formula)) for each in facts}
        yield from ((each,) for each in facts)
        # A bound on the length of a direction is needed times the square of the step along it.
        for known in facts:
            lengths = [letters(m[0])[0] for m in values[known] if len(m) == 1 and is_length(m[0])]
            along = [size for size, each in self.sized if any(key(each) == key(other) for other in lengths)]
            sizes = Span()
            yield from ((known, not_negative(size)) for size in along if sizes.add(self.algebra.value(size)))
        linear = [each for each in facts if each.kind != "==" and self.span.holds(values[each])]
        yield from combinations(linear, 2)
        for known, feature, other in self._reaches(facts):
            if self._is_signal(other @ feature) and self.span.holds(self.algebra.value(other @ feature)):
                yield from [(cauchy(other, feature),), (known, not_negative(other))]

    def _reaches(self, facts: Sequence[Known]) -> Iterator[tuple[Known, Term, Term]]:
        """Where Cauchy-Schwarz may help: a bound on a length, that vector, and a difference of iterates."""
        for known in (each for each in facts if self.thorough and each.kind != "=="):
            lengths = [
                each
                for each in unbound(known.formula)
                if each.op == "matmul" and each.args[0] is each.args[1]
            ]
            if len(lengths) == 1 and any(map(is_entry, leaves(lengths[0]))):
                yield from ((known, lengths[0].args[0], other) for other in self._differences)

    @cached_property
    def _differences(self) -> list[Term]:
        setting = self.situation.setting
        points = [
            each
            for each in self.situation.points
            if each.op == "variable" or each.args[0] in set(setting.states)
        ]
        seen = set().union(*(self.situation.mentions(each) for each in self.terms))
        points = [each for each in points if self.situation.mentions(each) <= seen]
        return [*points, *(later - earlier for earlier, later in combinations(points, 2))]

    def equations(
        self, program: Program, block: int, shared: Sequence[int], usable: Sequence[bool]
    ) -> list[Row]:
        """Add the step's own unknowns to the program, and return the equations between all of them."""
        facts = [each for each in self.library.facts if self._is_signal(slack(each.formula))]
        columns = {
            name: each
            for name, each, kept in zip([CONSTANT, *shared], self.columns, usable, strict=True)
            if kept
        }
        self._choose_bases(list(columns.values()), facts)
        self.multipliers: list[tuple[int, tuple[Known, ...], Term]] = []
        for product in self._products(facts):
            if product[0].kind != "==":
                self.multipliers.append((program.cone(block, 1).entries[0][0], product, term(1)))
                continue
            is_linear = len(product) == 1 and any(
                map(self.span.holds, [self.algebra.value(slack(product[0].formula))])
            )
            for each in self.scalars if is_linear else [times(*(slack(k.formula) for k in product[1:]))]:
                self.multipliers.append((program.unknown(block), product[:1], each))
        for name, product, factor in self.multipliers:
            columns[name] = -times(factor, *(slack(each.formula) for each in product))
        self.cones: list[Cone] = [program.cone(block, len(basis)) for _, basis in self.bases]
        for cone, (metric, basis) in zip(self.cones, self.bases, strict=True):
            for i, u in enumerate(basis):
                for j, v in list(enumerate(basis))[i:]:
                    product_term = u * v if metric is None else u @ v if metric is I else u @ metric @ v
                    columns[cone.entries[i][j]] = (-1 if i == j else -2) * product_term
        rows: dict[Monomial, Row] = {}
        for name, column in columns.items():
            check_time()
            for monomial, ratio in self.algebra.value(column).items():
                rows.setdefault(monomial, {})[name] = ratio
        return list(rows.values())

    def parts(self, program: Program) -> list[Part]:
        """The weighted facts and squares of a program that has been solved."""
        written = self.algebra.coefficients.written
        parts: list[Part] = []
        for name, product, factor in self.multipliers:
            if weight := self.algebra.simplified(program.number(name)):
                parts.append((times(written(weight), factor), *(tidy(each.formula) for each in product)))
        for cone, (metric, basis) in zip(self.cones, self.bases, strict=True):
            matrix = [[self.algebra.simplified(program.number(each)) for each in row] for row in cone.entries]
            parts += squares_of(self.algebra, matrix, [tidy(each) for each in basis], metric)
        return parts
