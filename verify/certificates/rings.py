"""Search for the cycle with the highest ratio: in floats, and then in rationals near what those find."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, product
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy.linalg import qr
from scipy.optimize import minimize

from tdcore import InputError
from verify.auto import exact
from verify.auto.errors import Undecided
from verify.auto.exact import Matrix
from verify.auto.linear import implicit, is_update
from verify.auto.quadratics import is_square
from verify.auto.terms import COMPARISONS, is_entry, letters, slack, weighted
from verify.certificates.cycles import Cycle, judge_cycle
from verify.certificates.question import SHORT, Question
from verify.certificates.sums import Sums
from verify.language import INT, REAL, VECTOR, Term, name_of, substitute
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, formula, normal
from verify.proof.terms import term
from verify.search.construction import Exactly, Shape
from verify.search.recipe import Recipe, entry_sort
from verify.statements.claim import Claim, Values
from verify.tactics.rewriting import number

PERIODS = (1, 2, 3, 4, 6, 12)
SPARE = 8  # steps past the first period, so that a case shows that it repeats


class Reading:
    """The statement at a typical step, with a number for every parameter."""

    def __init__(self, question: Question, parameters: dict[Term, Fraction]) -> None:
        hypotheses = [*(each == value for each, value in parameters.items()), *question.compared.hypotheses]
        sums = Sums(hypotheses, question.compared.then[0])
        self.parameters, self.horizon, setting = parameters, sums.horizon, sums.setting
        self.relations, self.learnt = [], set()
        for each in (meaning(family.formula(sums.t)) for family in setting.families):
            with suppress(Undecided):
                relation = sums.step.settled(each)
                if relation.op == "==" and is_update(relation):
                    relation = implicit(relation)[0]
                    self.learnt.add(relation.args[0].args[0])
                self.relations += [relation] if relation.op in COMPARISONS else []
        starts = (known for sequence, known in setting.starts.items() if sequence in setting.needed)
        self.starts = [substitute(each.formula, parameters) for each in starts]
        self.left, self.main, *others = map(sums.form, question.sums)
        budgets = [
            weighted((-c, sums.form(each)) for c, each in totals) for totals, _ in sums.budgets.values()
        ]
        self.costs = [*others, *filter(normal, budgets)]  # their totals over a period may not be positive


class Ring:
    """The statement with n = 1 and indices modulo the period. Given the features, it is quadratic."""

    def __init__(self, reading: Reading, period: int) -> None:
        self.reading, self.period = reading, period
        self.features: dict[tuple[str, int], int] = {}
        self.signals: dict[tuple[str, int], int] = {}

        def round_once(quantity: Term) -> list[Term]:
            return [substitute(quantity, {reading.horizon.t: k}) for k in range(period)]

        # The relations, by whether they are equations and by their degree in the signals.
        self.parts: dict[tuple[bool, int], list[Any]] = defaultdict(list)
        for relation in chain(*map(round_once, reading.relations), reading.starts):
            terms = self._terms(slack(relation))
            if terms and len(degrees := {len(signals) for *_, signals in terms}) == 1:
                self.parts[relation.op == "==", degrees.pop()].append(terms)
        forms = [reading.left, reading.main, *reading.costs]
        totals = [self._terms(sum(round_once(form), term(0))) for form in forms]
        self.left, self.main = totals[:2]
        costs = list(zip(map(is_square, reading.costs), totals[2:], strict=True))
        self.vanishing = [terms for square, terms in costs if square]
        self.margins = [[(-c, *rest) for c, *rest in terms] for square, terms in costs if not square]
        self.margins += self.parts[False, 2]
        rows = exact.zeros(len(self.parts[True, 0]), len(self.features))
        for row, terms in zip(rows, self.parts[True, 0], strict=True):
            for c, features, _ in terms:
                row[list(features[:1])] += c
        self.shapes = exact.kernel(rows)[0]  # the features that obey their own recurrences

    def _terms(self, quantity: Term) -> list[Any]:
        """Monomials as a coefficient, features and signals. Empty if some part is none of these."""
        terms = []
        for (atoms, word), c in normal(quantity).items():
            features: list[int] = []
            signals: list[int] = []
            vectors = [ATOMS[atom] for _, atom in word]
            for entry in chain(*(letters(atom) or [ATOMS[atom]] for atom in atoms), vectors):
                variable, index = (entry.args[0], number(entry.args[1])) if is_entry(entry) else (entry, 0)
                if variable.op != "variable" or index is None:
                    return []
                is_feature = variable.sort == (INT, VECTOR) and variable not in self.reading.learnt
                table, found = (self.features, features) if is_feature else (self.signals, signals)
                found.append(table.setdefault((name_of(variable), int(index) % self.period), len(table)))
            terms.append((c, tuple(features), tuple(signals)))
        return terms

    def _array(self, terms: list[Any], x: Any, degree: int) -> Any:
        kind = float if x.dtype == float else mpq
        array = np.full((len(self.signals),) * degree, kind(0), dtype=x.dtype)
        for c, features, signals in terms:
            array[signals] += math.prod((x[i] for i in features), start=kind(c))
        return array + array.T if degree == 2 else array

    def sized(self, x: Any) -> Any:
        """The features, made as long as their bounds allow."""
        room = [
            -sum(c for c, f, _ in terms if not f) / load
            for terms in self.parts[False, 0]
            if (load := sum(c * math.prod(x[i] for i in f) for c, f, _ in terms if f)) < 0
        ]
        scale = math.sqrt(max(0, float(min(room, default=1))))
        if x.dtype == float or not scale:
            return x * scale
        unit = mpq(10) ** (math.floor(math.log10(scale)) - 4)
        return x * (math.floor(scale / unit + 1e-9) * unit)

    def problem(self, x: Any) -> tuple[Any, list[Any]]:
        """The linear equations on the signals, and the forms: left, main, and those kept above zero."""
        rows = [self._array(terms, x, 1) for terms in self.parts[True, 1]]
        rows += [self._array(terms, x, 2) for terms in self.vanishing]
        forms = [self._array(terms, x, 2) for terms in (self.left, self.main, *self.margins)]
        return np.vstack([0 * forms[0][:1], *rows]), forms

    def share(self, shape: Any) -> float:
        rows, forms = self.problem(self.sized(self.shapes.astype(float) @ shape))
        turn, triangle, _ = qr(rows.T, pivoting=True)
        basis = turn[:, np.count_nonzero(abs(np.diag(triangle)) > 1e-13 * abs(triangle[0, 0])) :]
        return _best([basis.T @ each @ basis for each in forms], 0)[0]

    def candidates(self, shape: Any) -> Iterator[tuple[Matrix, Matrix]]:
        """Exact features near these, each with exact signals that nearly make the most of them."""
        for coarse in (12, 1000) if len(shape) else (1,):
            x = exact.zeros(len(self.features))
            if len(shape):
                x = self.sized(self.shapes @ exact.nearest(shape / max(abs(shape)), coarse))
            rows, forms = self.problem(x)
            for equations in (np.vstack([rows, forms[1]]), rows):  # first, with no main term at all
                basis = exact.kernel(equations)[0]
                basis = basis[:, exact.echelon(np.vstack([each @ basis for each in forms]))[1]]
                if not basis.size:
                    continue
                reduced = [basis.T @ each @ basis for each in forms]
                weights = abs(np.diagonal(reduced, axis1=1, axis2=2)).sum(axis=0)
                sizes = exact.nearest(1 / np.sqrt([float(each) or 1 for each in weights]), 10**9)
                scaled = [(each * np.outer(sizes, sizes)).astype(float) for each in reduced]
                for margin, fine in ((0, 60), (1e-9, 10**12), (1e-5, 10**7)):
                    if (best := _best(scaled, margin))[0] > 0:
                        point = best[1] * sizes.astype(float)
                        point = exact.nearest(point / max(abs(point)), fine)
                        if all(point @ each @ point >= 0 for each in reduced[2:]):
                            yield x, basis @ point

    def ratio(self, x: Matrix, signals: Matrix) -> Any:
        left, main = (signals @ self._array(terms, x, 2) @ signals for terms in (self.left, self.main))
        return left / main if main else math.inf if left else 0

    def case(self, claim: Claim, x: Matrix, signals: Matrix) -> Values:
        """The values of the claim's inputs along this cycle."""
        table = dict(zip([*self.features, *self.signals], [*x, *signals], strict=True))
        horizon = self.reading.horizon
        fixed = self.reading.parameters | {horizon.T: number(horizon.first) + self.period + SPARE}
        # With no hypothesis to meet, a recipe just follows the models' draws, as from outcomes to rewards.
        bare = Claim(claim.id, about=claim.about, then=[*claim.given, *claim.then])
        recipe = Recipe(bare, {name_of(each): value for each, value in fixed.items()})
        drawn: dict[str, Any] = {}
        built = Exactly(recipe, Shape(1, {}, {}), 15, {}, drawn)
        for each in recipe.drawn:
            column = [table.get((name_of(each), k % self.period), 0) for k in built.indices(each)]
            rows = np.array(column, dtype=object).reshape(-1, *built.shape(entry_sort(each)))
            drawn[name_of(each)] = rows if isinstance(each.sort, tuple) else rows[0]
        return built.plain(claim.inputs)


def _best(forms: list[Any], margin: float) -> tuple[float, Any]:
    """The largest left/(left + main) at which the other forms are at least `margin`, and where."""
    left, main, *others = forms
    if not left.size or not (values := np.linalg.eigh(left + main))[0][-1] > 1e-20:
        return 0, None
    kept = values[0] > 1e-11 * values[0][-1]
    whiten = values[1][:, kept] / np.sqrt(values[0][kept])
    shares, points = np.linalg.eigh(whiten.T @ left @ whiten)
    if not others:
        return shares[-1], whiten @ points[:, -1]
    constraints = [
        {"type": "eq", "fun": lambda z: z @ (left + main) @ z - 1, "jac": lambda z: 2 * (left + main) @ z}
    ]
    constraints += [
        {"type": "ineq", "fun": lambda z, Q=Q: z @ Q @ z - margin, "jac": lambda z, Q=Q: 2 * Q @ z}
        for Q in others
    ]
    starts = np.random.default_rng(0).normal(size=(4, len(left)))
    found = [
        minimize(lambda z: (-z @ left @ z, -2 * left @ z), z, jac=True, constraints=constraints, tol=1e-13)
        for z in starts
    ]
    return max(
        ((-each.fun, each.x) for each in found if each.success), key=lambda pair: pair[0], default=(0, None)
    )


def _parameters(question: Question, claim: Claim) -> dict[Term, Fraction] | None:
    """Values that the hypotheses allow, for the parameters that the settings leave open."""
    drawn = {each for model in claim.models for each in model.draw}
    unset = [each for each in claim.inputs if each.sort == REAL and each not in {*question.values, *drawn}]
    conditions = [question.fix(each) for each in claim.given if all(v.sort == REAL for v in each.free)]
    for choice in product((Fraction(1), SHORT, Fraction(1, 8), Fraction(100)), repeat=len(unset[:6])):
        chosen = dict(zip(unset, choice, strict=False))
        if all(formula(substitute(each, chosen)) is True for each in conditions):
            return question.values | chosen
    return None


def worst_cycle(question: Question, enough: float, seed: int) -> Cycle | None:
    """The cycle with the highest ratio that a short search finds. It stops early at a ratio of `enough`."""
    claim = question.compared
    if (parameters := _parameters(question, claim)) is None:
        return None
    reading, random, pending = Reading(question, parameters), np.random.default_rng(seed), []
    for period in PERIODS:
        ring = Ring(reading, period)
        shapes = list(random.normal(size=(12 * period if ring.features else 1, ring.shapes.shape[1])))
        if ring.features:
            shapes = sorted(shapes, key=ring.share)[-2:]
        if ring.shapes.shape[1] > 1 and not ring.margins:
            options = {"maxfun": 40 * period, "eps": 1e-5}
            shapes = [
                minimize(lambda z, ring=ring: -ring.share(z), z, method="L-BFGS-B", options=options).x
                for z in shapes
            ]
        pending += [(ring.ratio(*each), ring, each) for each in ring.candidates(max(shapes, key=ring.share))]
        pending.sort(key=lambda each: (each[0], -each[1].period))
        # A proof costs more than the search, so a lower ratio waits until no higher one can come.
        while pending and pending[-1][0] > 0 and (pending[-1][0] >= enough or period == PERIODS[-1]):
            _, best, point = pending.pop()
            with suppress(InputError):  # it breaks a hypothesis that the ring does not model
                return judge_cycle(claim, question.sums, best.period, best.case(claim, *point))
    return None
