"""The families of potentials that are tried: the terms of which an invariant may be a combination."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement

from verify.auto.ratios import ZERO, Ratio
from verify.auto.setting import Setting
from verify.auto.terms import (
    applies,
    is_entry,
    k,
    leaves,
    letters,
    nodes,
    offset,
    only_scalars,
    plus,
    replaced,
    scalar_atoms,
    slack,
    summand,
    tidy,
    times,
    unbound,
    until,
)
from verify.language import INT, REAL, VECTOR, Term, det, ln, name_of, norm2, notation, pinv, sqrt, substitute
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, key, normal
from verify.proof.terms import SCALARS, Sort, term
from verify.tactics.instances import unwrapped
from verify.tactics.rewriting import number


@dataclass(frozen=True)
class Plan:
    """Which family, and over which steps."""

    own: bool = False  # whether the goal is its own invariant, so that there is no family
    thorough: bool = False  # whether steps have Cauchy-Schwarz and the cases of a label
    rich: bool = False  # whether it has squares of scalars, and more weights that change with t
    head: int = 0  # how many steps the base takes. Each later step may use the hypotheses of as many.
    memory: int = 0  # how many of those the potential sees
    tail: int = 0  # how many steps are left to the end
    linear: bool = False  # whether it is for a `Linear` situation, and has numbers for multiples

    def __str__(self) -> str:
        family = "also squares of scalars and weights in t" if self.rich else "quadratics in the state"
        family = "the goal as its own invariant" if self.own else family
        family = "quadratics in the predictions, with numbers for weights" if self.linear else family
        family += ", with Cauchy-Schwarz" * (self.thorough and not self.rich)
        apart = [word for word, count in (("first", self.head), ("last", self.tail)) if count]
        memory = f", with memory {self.memory}" if self.memory else ""
        return family + memory + (f", taking the {' and '.join(apart)} steps apart" if apart else "")


def distinct(terms: list[Term]) -> list[Term]:
    found: dict[object, Term] = {}
    for each in terms:
        found.setdefault(key(each), tidy(each))
    return list(found.values())


def _differences(vectors: list[Term]) -> list[Term]:
    """Vectors whose squared lengths give every quadratic form in these."""
    return [u if u is v else u - v for u, v in combinations_with_replacement(vectors, 2)]


def _up_to_squares(scalars: list[Term]) -> list[Term]:
    return [*scalars, *(u**2 if u is v else u * v for u, v in combinations_with_replacement(scalars, 2))]


def outermost_folds(root: Term) -> list[Term]:
    """Sums and recursive sequences, under the names that they were given."""

    def is_fold(node: Term) -> bool:
        return meaning(node).op == "fold"

    return list(filter(is_fold, nodes(root, lambda node: not is_fold(node) and node.op != "lambda")))


def _addends(quantity: Term) -> Iterator[Term]:
    """The terms of a sum as it was written, without the parameters in front of them."""
    if quantity.op in ("add", "subtract"):
        yield from (each for arg in quantity.args for each in _addends(arg))
    elif quantity.op in ("scale", "divide") and only_scalars(quantity.args[1]):
        yield from _addends(quantity.args[0])
    elif quantity.op == "scale" and only_scalars(quantity.args[0]):
        yield from _addends(quantity.args[1])
    elif not only_scalars(quantity):
        yield quantity


def shortest(multiples: dict[Term, Ratio]) -> list[tuple[Ratio, Term]]:
    """The same combination, with any ‖u − v‖² multiplied out where that leaves fewer terms."""
    distances = [
        each
        for each, c in multiples.items()
        if c and notation(each) == "norm2" and each.args[1].op == "subtract"
    ]

    def with_products(chosen: tuple[Term, ...]) -> list[tuple[Ratio, Term]]:
        changed = dict(multiples)
        for distance in chosen:
            c, (u, v) = changed.pop(distance), distance.args[1].args
            for each, share in ((norm2(u), 1), (u @ v, -2), (norm2(v), 1)):
                changed[each] = changed.get(each, ZERO) + c * share
        return [(c, each) for each, c in changed.items() if c]

    choices = (each for count in range(4) for each in combinations(distances, count))
    return min(map(with_products, choices), key=len)


class Horizon:
    """The steps first, ..., last that a goal is about, where `last` is the variable `T` plus a number."""

    def __init__(self, setting: Setting, first: Term, last: Term) -> None:
        self.setting, self.t, self.first, self.last = setting, setting.t, first, last
        (self.T,) = last.free

    @staticmethod
    def of(setting: Setting, even_if_fixed: bool = False) -> Horizon | None:
        folds = sorted(outermost_folds(setting.goal), key=lambda each: each.sort not in SCALARS)
        ranges = [meaning(each).args[2:] for each in folds]
        for entry in (each for each in unbound(setting.goal) if is_entry(each)):
            if start := setting.starts.get(entry.args[0]):
                ranges.append((start.left.args[1], entry.args[1] - 1))
        fixed = {
            each.left for each in setting.scalars if each.kind == "==" and number(each.right) is not None
        }
        for first, last in ranges:
            if (
                len(last.free) == 1
                and (even_if_fixed or not last.free & fixed)
                and offset(last, *last.free) is not None
                and not first.free
            ):
                return Horizon(setting, first, plus(last, 0))
        return None

    @property
    def has_sums(self) -> bool:
        return any(
            each.sort in SCALARS and summand(meaning(each), k) is not None
            for each in outermost_folds(self.setting.goal)
        )

    @property
    def shortfall(self) -> int:
        """How many of the last steps some hypothesis leaves out, or treats apart."""
        families = self.setting.families
        branches = (node for each in families for node in unbound(each.formula(k)) if node.op == "if")
        apart = any(self.T in each.args[0].free for each in branches)
        return max([int(apart), *(offset(self.last, each.last) or 0 for each in families)])

    def running(self, node: Term) -> Term:
        """A quantity of the whole run, as it is after step t."""
        moved = substitute(node, {self.T: plus(self.t, -(offset(self.last, self.T) or 0))})
        if meaning(node).op != "fold":
            return moved
        # A sum stops at t, but keeps any T in its terms.
        wanted = until(unwrapped(node), self.t)
        return moved if key(moved) == key(wanted) else wanted

    @cached_property
    def _folds(self) -> list[Term]:
        """The sums over the run, of the goal and of the hypotheses."""
        whole_run = [self.setting.goal, *(each.formula for each in self.setting.plain)]
        folds = (fold for each in whole_run for fold in outermost_folds(each))
        return [each for each in folds if self.T in meaning(each).args[3].free]

    def _functions(self) -> list[Term]:
        """What else in the goal changes with the horizon, such as √T or ln det A[T]."""
        atoms = [atom for atom in scalar_atoms(slack(self.setting.goal)) if not letters(atom)]
        changing = [ATOMS[atom] for atom in atoms if self.T in ATOMS[atom].free]
        return [self.running(each) for each in changing if each.op != "fold" and not is_entry(each)]

    def _weights(self, plan: Plan) -> list[Term]:
        """The functions of t that may multiply a squared distance."""
        steps, functions = self._step_sizes(), self._functions()
        weights = [term(1), *steps, *(each for each in functions if each.op == "divide")]
        if plan.rich:
            powers = [self.running(each) for each in self._folds if notation(each) == "power"]
            weights += [each for each in functions if only_scalars(each) or applies(each, sqrt)]
            weights += [1 / each for each in (*steps, *powers)]
            weights += [each**2 for each in steps if is_entry(each)]  # t², for a weighted average
        return distinct(weights)

    def terms(self, plan: Plan) -> list[Term]:
        """The terms of the potential, the more usual ones first."""
        sums = [self.running(each) for each in self._folds if each.sort in SCALARS]
        at_the_ends = [each for each in _addends(slack(self.setting.goal)) if not outermost_folds(each)]
        if plan.linear:  # the quadratics in the state are added once the step is known
            return distinct([*sums, *map(self.running, at_the_ends)])
        vectors, scalars = self._vectors(plan), self._scalars(plan)
        quadratics = [term(1), *map(norm2, _differences(vectors)), *_up_to_squares(self._states(REAL, plan))]
        terms = [*sums, *self._functions(), *map(self.running, at_the_ends), self.t]
        terms += [times(weight, each) for weight in self._weights(plan) for each in quadratics]
        terms += [*self._in_other_norms(vectors), *_up_to_squares(scalars)]
        return distinct(terms)

    def _now(self, plan: Plan) -> list[Term]:
        return [plus(self.t, 1 - back) for back in range(plan.memory + 1)]

    def _states(self, sort: Sort, plan: Plan) -> list[Term]:
        own = [each for each in self.setting.states if each not in self.setting.derived]
        return [each[t] for t in self._now(plan) for each in own if each.sort == (INT, sort)]

    def _vectors(self, plan: Plan) -> list[Term]:
        """The state, the sums of vectors and the comparators. With a memory, the latest gradients too."""
        setting, variables = self.setting, sorted(self.setting.needed, key=name_of)
        vectors = self._states(VECTOR, plan) + [
            self.running(each) for each in self._folds if each.sort == VECTOR
        ]
        vectors += [until(total, self.t) for gram in setting.grams for total, _ in gram.sums]
        vectors += [each for each in variables if each.sort == VECTOR]
        for body in self.summands(k):  # a comparator may be written out, as the best one in hindsight is
            parts = nodes(body, lambda node: k in node.free and node.op != "lambda")
            vectors += [each for each in parts if each.sort == VECTOR and each.free & {k, self.T} == {self.T}]
        inputs = [
            each for each in variables if each.sort == (INT, VECTOR) and each not in set(setting.states)
        ]
        vectors += [each[t] for t in self._now(plan)[1:] for each in inputs if self._is_added(each)]
        return distinct(vectors)

    def summands(self, t: Term) -> list[Term]:
        bodies = (summand(meaning(each), t) for each in self._folds if each.sort in SCALARS)
        return [each for each in bodies if each is not None]

    def _is_added(self, sequence: Term) -> bool:
        """Whether the sequence enters the state with no signal in front, as a gradient does."""
        products = (
            atoms
            for family in self.setting.families
            for node in unbound(family.formula(k))
            if node.sort == VECTOR and node.op in ("add", "subtract")
            for atoms, word in normal(node)
            if sequence in ATOMS[word[-1][1]].free
        )
        return all(
            only_scalars(ATOMS[atom]) or ATOMS[atom].op == "divide" for atoms in products for atom in atoms
        )

    def _in_other_norms(self, vectors: list[Term]) -> Iterator[Term]:
        """For each A[t] = aI + Σvv′: lengths in its norm, those of sums in its inverse's, and ln det."""
        summed = [each for each in vectors if meaning(each).op == "fold"]
        for gram in self.setting.grams:
            A = gram.at(self.t)
            others = [each for each in vectors if each not in set(summed)]
            summed = summed or [each for each in vectors if is_entry(each)]
            yield from (each @ A @ each for each in _differences(others))
            yield from (u @ pinv(A) @ v for u, v in combinations_with_replacement(summed, 2))
            if any(applies(each, ln) for each in unbound(self.setting.goal)):
                yield ln(det(A / gram.a))

    def _step_sizes(self) -> list[Term]:
        """The roots and denominators of the recurrence that change with t and the state alone."""
        found = []
        for family in self.setting.families:
            formula = family.formula(self.t)
            for other in (each for each in self.setting.recurrences if each.updates is not family.updates):
                new, old = meaning(other.formula(self.t)).args
                formula = replaced(formula, old, new) if new.sort in SCALARS else formula
            for node in nodes(formula, lambda node: node.op != "fold"):
                if node.op == "divide":
                    found += [ATOMS[atom] for atom in scalar_atoms(node.args[1])]
                found += [node] if applies(node, sqrt) else []

        def is_current(leaf: Term) -> bool:
            is_state = (
                is_entry(leaf)
                and leaf.args[0] in set(self.setting.states)
                and offset(leaf.args[1], self.t) == 1
            )
            return is_state or only_scalars(leaf) or (leaf.op == "fold" and offset(leaf.args[3], self.t) == 0)

        return distinct(
            [each for each in found if self.t in each.free and all(map(is_current, leaves(each)))]
        )

    def _scalars(self, plan: Plan) -> list[Term]:
        """The scalars of the state, and in a rich family the factors of the statement's products."""
        found, t = self._states(REAL, plan), self.t
        bounds = [each.formula(t) for each in self.setting.families if each.formula(t).op != "=="]
        bodies = [*self.summands(t), self.running(slack(self.setting.goal)), *bounds] if plan.rich else []
        for node in (node for body in bodies for node in unbound(body) if node.sort in SCALARS):
            if node.op == "power" or (node.op == "scale" and not any(map(only_scalars, node.args))):
                found += [each for form in node.args for each in self._remembered(form, plan.memory)]
        return distinct(found)

    def _remembered(self, form: Term, memory: int) -> list[Term]:
        """A linear form, moved to each place at which its entries are all within the potential's memory."""
        t, is_linear = self.t, all(len(atoms) <= 2 for atoms, _ in normal(form)) and form.op != "scale"
        entries = [leaf for leaf in leaves(form) if t in leaf.free]
        steps = [step for each in entries if is_entry(each) and (step := offset(each.args[1], t)) is not None]
        if not (is_linear and 0 < len(steps) == len(entries)) or any(
            each.op == "if" for each in unbound(form)
        ):
            return []
        shifts = range(1 - max(steps), -min(steps) - memory, -1)
        return [substitute(form, {t: plus(t, shift)}) for shift in shifts]
