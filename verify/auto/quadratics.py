"""Inequalities that are quadratic forms with numbers for coefficients, in a `Linear` situation.

Their weights are numbers too. So no formula has to be guessed, and the solver's answer is simply rounded.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from gmpy2 import mpq

from verify.auto import exact
from verify.auto.certificate import Part
from verify.auto.errors import Undecided
from verify.auto.exact import Matrix
from verify.auto.facts import Library
from verify.auto.linear import Linear, typical
from verify.auto.potentials import Horizon
from verify.auto.rounding import SemidefiniteProgram
from verify.auto.terms import (
    is_entry,
    is_length,
    letters,
    only_scalars,
    plus,
    scalar_atoms,
    slack,
    square,
    tidy,
    times,
    unbound,
    weighted,
)
from verify.evaluation.matrices import squares
from verify.language import Term, substitute
from verify.proof.normal import ATOMS, normal
from verify.proof.terms import term
from verify.tactics.rewriting import CONSTANT, fraction


def is_signal(atom: int) -> bool:
    """Whether it is an entry of a sequence, or the inner product of two vectors of which one is."""
    pair = letters(atom)
    return is_entry(ATOMS[atom]) or (len(pair) == 2 and not is_length(atom) and any(map(is_entry, pair)))


def has_degree(quantity: Term, degree: int) -> bool:
    """Whether it is a form of this degree in the signals, with numbers for coefficients."""
    return all(len(atoms) == degree and all(map(is_signal, atoms)) for atoms, _ in normal(quantity))


class Forms:
    """Some terms, each as a symmetric matrix over their signals and as its other monomials."""

    def __init__(self, terms: Sequence[Term]) -> None:
        products = (atoms for each in terms for atoms, _ in normal(each))
        pairs = {atoms: None for atoms in products if len(atoms) == 2 and all(map(is_signal, atoms))}
        self.atoms = list(dict.fromkeys(atom for pair in pairs for atom in pair))
        self.matrices = exact.zeros(len(terms), len(self.atoms), len(self.atoms))
        rest: dict[Any, Matrix] = defaultdict(lambda: exact.zeros(len(terms)))
        for i, each in enumerate(terms):
            for (atoms, _), c in normal(each).items():
                if atoms in pairs:
                    j, k = map(self.atoms.index, atoms)
                    self.matrices[i, j, k] = self.matrices[i, k, j] = c if j == k else c / 2
                else:
                    rest[atoms][i] = c
        self.rest = exact.stack(rest.values(), len(terms))  # a row for each other monomial

    def seen(self) -> list[Term]:
        """Linear forms in the signals, whose products the quadratic parts are made of."""
        rows = exact.stack(self.matrices, len(self.atoms))
        return list(map(self.linear, exact.echelon(rows[rows.any(axis=1)])[0]))

    def linear(self, row: Matrix) -> Term:
        return weighted(zip(row, (ATOMS[atom] for atom in self.atoms), strict=True))


def is_quadratic(horizon: Horizon) -> bool:
    """Whether the terms of the sums are such forms, once the parameters that are fixed are put in."""
    try:
        summands = horizon.summands(horizon.t)
        return bool(summands) and all(
            has_degree(typical(horizon.setting).settled(each), 2) for each in summands
        )
    except Undecided:
        return False


def is_square(form: Term) -> bool:
    """Whether a quadratic form is never negative."""
    return squares(Forms([form]).matrices[0]) is not None


def relations(situation: Linear, forms: Sequence[Term], basis: Sequence[Term]) -> Matrix:
    """A basis for the combinations of the linear `forms` that the `basis` and the equations make up."""
    equations = [situation.reduced(slack(each.formula)) for each in situation.facts if each.kind == "=="]
    columns = [*forms, *basis, *(each for each in equations if has_degree(each, 1))]
    return exact.echelon(exact.kernel(_coordinates(columns))[0][: len(forms)].T)[0]


def _coordinates(terms: Sequence[Term]) -> Matrix:
    """A column for each term, and a row for each monomial."""
    monomials = dict.fromkeys(monomial for each in terms for monomial in normal(each))
    rows = [np.array([mpq(normal(each).get(monomial, 0)) for each in terms]) for monomial in monomials]
    return exact.stack(rows, len(terms))


def usable(situation: Linear, terms: Sequence[Term]) -> list[tuple[Term, ...]]:
    """The parts that a quadratic form can use, without their weights: each a factor, and perhaps a fact."""
    hypotheses = Library(situation, terms).hypotheses
    gaps = {each: situation.reduced(slack(each.formula)) for each in hypotheses}
    reduced = [*map(situation.reduced, terms), *gaps.values()]
    signals = dict.fromkeys(atom for each in reduced for atom in scalar_atoms(each) if is_signal(atom))
    parts: list[tuple[Term, ...]] = []
    for known, gap in gaps.items():
        products = [[ATOMS[a] for a in m if not only_scalars(ATOMS[a])] for m, _ in normal(gap)]
        if known.kind == "==" and has_degree(gap, 1):
            parts += [(ATOMS[atom], known.formula) for atom in signals]
        elif any(len(each) > 1 or not all(map(is_entry, each)) for each in products):
            parts.append((term(1), known.formula))
    return parts + [(term(1),)] * any(CONSTANT in normal(each) for each in reduced[: len(terms)])


def value_of(part: Sequence[Term]) -> Term:
    return times(part[0], *map(slack, part[1:]))


def is_signed(part: Sequence[Term]) -> bool:
    """Whether its weight may not be negative."""
    return len(part) == 1 or part[1].op != "=="


def potentials(step: Linear, summands: Sequence[Term], t: Term, memory: int) -> list[tuple[Term, ...]]:
    """What a potential may hold before step t: products of two linear forms, and a learner's distance.

    The forms are those that the step can see both at t and at t + 1. A potential could not use any other,
    and leaving them out keeps the program strictly feasible.
    """

    def moved(quantity: Term, by: int) -> Term:
        return tidy(substitute(quantity, {t: plus(t, by)}))

    recent = [moved(each, -back) for back in range(memory + 1) for each in summands]
    forms = Forms([step.reduced(each) for each in (*recent, *map(value_of, usable(step, recent)))])
    roots = [node.args[0] for each in recent for node in unbound(each) if node.op == "power"]
    roots.sort(key=lambda each: len(normal(each)))  # the statement's own forms make a readable potential
    candidates = [moved(each, by) for each in (*roots, *(ATOMS[a] for a in forms.atoms)) for by in (0, -1)]
    candidates = [
        each for each in dict.fromkeys(candidates) if t in each.free and has_degree(step.reduced(each), 1)
    ]
    now, ahead = ([step.reduced(moved(each, by)) for each in candidates] for by in (0, 1))
    kept = exact.echelon(np.vstack([_coordinates(now), _coordinates(ahead)]))[1]
    seen = forms.seen()
    hidden = [exact.kernel(relations(step, [each[i] for i in kept], seen))[0].T for each in (now, ahead)]
    visible = exact.kernel(np.vstack(hidden))[0].T
    state = [weighted(zip(row, (candidates[i] for i in kept), strict=True)) for row in visible]
    products = [(u**2,) if u is v else (u, v) for u, v in combinations_with_replacement(state, 2)]
    distance = [(step.distance(step.learner.weights[t]),)] if step.learner and step.short else []
    return [*products, *distance]


class Quadratics:
    """Find y such that, in each stage, columns[0] + Σ y[i]·columns[i] is a sum of squares and of facts.

    The y[i] at `signed` are not negative.
    """

    def __init__(self, stages: Sequence[tuple[Linear, Sequence[Term]]], signed: Sequence[int] = ()) -> None:
        self.shared, signed = len(stages[0][1]), list(signed)
        facts = [usable(situation, columns) for situation, columns in stages]
        size, start = self.shared + sum(map(len, facts)), self.shared
        self._stages, blocks, equations = [], [], []
        for (situation, columns), parts in zip(stages, facts, strict=True):
            own = range(start, start := start + len(parts))
            signed += [i for i, part in zip(own, parts, strict=True) if is_signed(part)]
            forms = Forms([situation.reduced(each) for each in (*columns, *(-value_of(p) for p in parts))])
            blocks.append(block := exact.zeros(size, *forms.matrices.shape[1:]))
            equations.append(rows := exact.zeros(len(forms.rest), size))
            block[[*range(self.shared), *own]], rows[:, [*range(self.shared), *own]] = (
                forms.matrices,
                forms.rest,
            )
            self._stages.append((dict(zip(own, parts, strict=True)), forms, block))
        blocks += [np.eye(size, dtype=object)[i].reshape(size, 1, 1) * mpq(1) for i in signed]
        self.program = SemidefiniteProgram(blocks, np.vstack(equations))

    def solution(self, first: Fraction | None) -> tuple[list[Fraction], list[list[Part]]] | None:
        """With y[1] fixed at `first`, if that is given: y from there on, and the argument of each stage."""
        if (y := self.program.solution({} if first is None else {1: first})) is None:
            return None
        arguments = []
        for facts, forms, block in self._stages:
            parts = [weighed(fraction(y[i]), part) for i, part in facts.items() if y[i]]
            matrix = np.tensordot(y, block, 1)
            for row in squares(matrix) or ():
                pivot = np.flatnonzero(row)[0]
                parts.append((term(fraction(matrix[pivot, pivot])), square(tidy(forms.linear(row)))))
                matrix = matrix - np.outer(row, row) * matrix[pivot, pivot]
            arguments.append(parts)
        return [fraction(each) for each in y[1 : self.shared]], arguments


def weighed(weight: Fraction, part: Sequence[Term]) -> Part:
    return (times(term(weight), part[0]), *map(tidy, part[1:]))
