"""What is known at a few steps of the run, in one case: equations that rewrite, and inequalities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from math import isqrt
from typing import Any

from verify.auto.errors import Undecided
from verify.auto.known import Known, argued, assumed, cite, follows
from verify.auto.lemmas import (
    exact_root,
    of_either_sign,
    on_a_sphere,
    other_root,
    vanishing_vector,
    within_a_radius,
)
from verify.auto.matrices import Matrices
from verify.auto.rewriting import Rewriter
from verify.auto.setting import Setting
from verify.auto.terms import (
    COMPARISONS,
    applies,
    is_entry,
    is_length,
    leaves,
    letters,
    offset,
    only_scalars,
    scalar_atoms,
    slack,
    spelled,
    summand,
    times,
    unbound,
)
from verify.language import INT, VECTOR, Term, ln, name_of, notation, sqrt, substitute, sum_of
from verify.lemmas.logarithms import logarithm_of_one
from verify.proof import logic
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, formula, key, normal
from verify.proof.terms import QUANTITIES, SCALARS, ProofError, fits, fresh, make
from verify.tactics import Proof
from verify.tactics.decide import comparisons, decide
from verify.tactics.rewriting import fraction, number
from verify.tactics.script import Facts


def entered(node: Term) -> Sequence[int]:
    """A branch is rewritten only once it is taken, and the terms of a sum once they are split off."""
    return {"lambda": (), "if": (0,), "fold": (3,)}.get(node.op, range(len(node.args)))


def _root(value: Fraction | None) -> Fraction | None:
    """The square root of a number, if that is rational."""
    if value is None or value < 0:
        return None
    root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
    return root if root**2 == value else None


class Situation:
    """The hypotheses at the indices `steps` and `nearby`. Sums are unfolded until they end at `anchor`.

    Of the hypotheses at `nearby`, a search uses only those that bring in nothing new. Inverses of matrices
    are written in terms of that at the step `latest`.
    """

    def __init__(
        self,
        setting: Setting,
        steps: Sequence[Term],
        nearby: Sequence[Term],
        anchor: Term | None,
        latest: Term | None,
        assumptions: Sequence[Known] = (),
    ) -> None:
        self.setting, self.steps, self.nearby, self.anchor = setting, steps, nearby, anchor
        self.latest = latest
        self.assumptions = [part for each in assumptions for part in each.parts()]
        self.facts: list[Known] = []  # comparisons of numbers
        self.central: set[Known] = set()  # those of them that are about `steps`
        self.not_zero: list[Known] = []
        self.unread: list[Term] = []
        self._by_formula: dict[Any, Known] = {}
        self._equations: dict[Any, Known] = {}
        self._cases: dict[Term, Situation] = {}
        self._decided: dict[Any, Known | None] = {}
        self.scalars = [each for each in (*setting.scalars, *self.assumptions) if only_scalars(each.formula)]
        self.reduced = Rewriter(self._rule, entered)
        self.matrices = Matrices(self)

    @cached_property
    def ready(self) -> Situation:
        """Sort the hypotheses. This may call for a case distinction, so it is not done on construction."""
        found = [(each, False) for each in self.setting.plain]
        for t in (*self.steps, *self.nearby):
            for family in self.setting.families:
                if in_range := self.holds(family.covers(t)):
                    found.append((family.at(t, in_range), t in set(self.steps)))
        found += [(each, True) for each in self.assumptions]
        self._by_formula |= {formula(each.formula): each for each, _ in found}
        # Equations of vectors come first: where a step is implicit, the prediction is then left as it is.
        found.sort(key=lambda pair: pair[0].kind != "==" or pair[0].left.sort in SCALARS)
        for known, central in found:
            count = len(self.facts)
            self._absorb(known)
            self.central.update(self.facts[count:] if central else ())
        for equation in [*self._vanishing(), *self._other_roots()]:
            self._orient(equation)
        self.reduced, self.matrices = Rewriter(self._rule, entered), Matrices(self)
        self.matrices.windows  # noqa: B018  (made before anything is rewritten with them)
        return self

    def assuming(self, condition: Term) -> Situation:
        if condition not in self._cases:
            more = [*self.assumptions, assumed(condition)]
            self._cases[condition] = type(self)(
                self.setting, self.steps, self.nearby, self.anchor, self.latest, more
            )
        return self._cases[condition]

    def lemmas(self, terms: Sequence[Term]) -> list[Known]:
        """What is known beyond the hypotheses, and may bear on these rewritten terms."""
        return self.matrices.facts()

    def stated(self, wanted: Term) -> Known | None:
        """The formula, if it is one of the hypotheses or of their instances."""
        known = self._by_formula.get(formula(wanted))
        return known and known.so(wanted)

    def holds(self, wanted: Term) -> Known | None:
        """The formula, if it follows by linear arithmetic from the hypotheses that speak of no more."""
        if isinstance(formula(wanted), bool):
            return follows(wanted) if formula(wanted) else None
        if known := self.stated(wanted):
            return known
        if (shape := meaning(wanted)).op == "and":
            parts = [known for each in shape.args if (known := self.holds(each))]
            return parts[0].so(wanted, *parts[1:]) if len(parts) == len(shape.args) else None
        if wanted not in self._decided:
            self._decided[wanted], using = None, self.scalars
            if not only_scalars(wanted):
                seen = set(leaves(wanted))
                about = [*self.assumptions, *self.facts]
                using = [*using, *(each for each in about if self._within(each.formula, seen))]
            elif wanted.free and all(each.sort == INT for each in wanted.free):
                using = [each for each in using if any(v.sort == INT for v in each.formula.free)]
            with suppress(ProofError):
                self._decided[wanted] = Known.of(decide(wanted, [each.theorem for each in using]))
        return self._decided[wanted]

    @staticmethod
    def _within(statement: Term, seen: set[Term]) -> bool:
        own = [each for each in leaves(statement) if not only_scalars(each)]
        return bool(own) and seen.issuperset(own) and not any(each.op == "if" for each in unbound(statement))

    def decided(self, condition: Term) -> Known:
        """The condition or its negation. If neither is known, the argument must take both cases."""
        if known := self.holds(condition) or self.holds(~condition):
            return known
        open_ones = (each for each in comparisons(condition) if not (self.holds(each) or self.holds(~each)))
        raise Undecided(next(open_ones, condition))

    def signed(self, quantity: Term) -> Known | None:
        """0 < quantity or 0 <= quantity, from the way that the term is built."""
        p = Proof()
        p.note([each.fact(p) for each in self.scalars])
        if quantity.op == "fold":  # the tactics know a sum by its name, which rewriting has dropped
            t = fresh(quantity.args[0].args[0], quantity.free)
            if (body := summand(quantity, t)) is not None:
                quantity = sum_of(t, quantity.args[2], quantity.args[3], body)
        with suppress(ProofError):
            return Known.of(p.sign(quantity).theorem)
        return None

    # Sorting the hypotheses

    def _absorb(self, known: Known) -> None:
        shape = meaning(known.formula)
        self._by_formula.setdefault(formula(shape), known)
        if shape.op == "and":
            for part in known.parts():
                self._absorb(part)
        elif shape.op == "forall":
            for instance in self._instances(known):
                self._absorb(instance)
        elif shape.op == "implies":
            if formula((taken := self.decided(shape.args[0])).formula) == formula(shape.args[0]):
                self._absorb(known.so(shape.args[1], taken))
        elif shape.op == "or":
            if formula((taken := self.decided(shape.args[0])).formula) == formula(shape.args[0]):
                self._absorb(taken)
            else:
                rest = shape.args[1] if len(shape.args) == 2 else make("or", *shape.args[1:])
                self._absorb(known.so(rest, taken))
        elif shape.op == "not" and (inner := meaning(shape.args[0])).op in COMPARISONS:
            left, right = inner.args
            if inner.op != "==":
                self._absorb(known.so(right < left if inner.op == "<=" else right <= left))
            elif left.sort in SCALARS:
                self.not_zero.append(known.so(left - right != 0))
            else:
                self.unread.append(known.formula)
        elif shape.op == "==":
            self._equation(known)
        elif shape.op in COMPARISONS:
            self._inequality(known)
        else:
            self.unread.append(known.formula)

    def _inequality(self, known: Known) -> None:
        left, right = known.left, known.right
        if known.kind == "<" and left.sort == right.sort == INT:
            self._absorb(follows(left + 1 <= right, known))
        elif notation(left) == "norm":
            self._absorb(cite(within_a_radius, [known], v=left.args[1], c=right))
        elif notation(left) == "absolute":
            for side in (left.args[1] <= right, -right <= left.args[1]):
                self._absorb(follows(side, known))
        else:
            self.facts.append(known)

    @cached_property
    def points(self) -> list[Term]:
        """Where a hypothesis about all vectors is used: at the comparators, and at the iterates nearby."""
        fixed = sorted((each for each in self.setting.needed if each.sort == VECTOR), key=name_of)
        sequences = sorted((each for each in self.setting.needed if each.sort == (INT, VECTOR)), key=name_of)
        return [*fixed, *(each[t] for each in sequences for t in (*self.steps, *self.nearby))]

    def _instances(self, known: Known, chosen: tuple[Term, ...] = ()) -> Iterator[Known]:
        shape = meaning(known.formula)
        if shape.op == "forall" and shape.args[0].sort[0] == VECTOR:
            for point in self.points:
                yield from self._instances(known.at(point), (*chosen, point))
        elif shape.op == "implies" and chosen:
            if all(self.stated(each.formula) for each in assumed(shape.args[0]).parts()):
                premise = self.holds(shape.args[0])
                yield from self._instances(known.so(shape.args[1], premise), chosen) if premise else ()
        elif shape.op != "forall" and formula(shape) is not True:
            yield known
        elif not chosen:
            self.unread.append(known.formula)

    def _equation(self, known: Known) -> None:
        if notation(known.left) == "norm":
            self._absorb(cite(on_a_sphere, [known], v=known.left.args[1], c=known.right))
        elif notation(known.left) == "absolute":
            self._absorb(cite(of_either_sign, [known], q=known.left.args[1], c=known.right))
        elif not self._orient(known):
            if known.left.sort in SCALARS:
                self.facts.append(known)
            else:
                self.unread.append(known.formula)

    def _orient(self, known: Known) -> bool:
        """Use the equation to rewrite an entry or a variable, if that cannot go round in a circle."""
        gap = known.right - known.left
        candidates = [(meaning(known.left), known)]
        for (atoms, word), c in normal(gap).items() if gap.sort in SCALARS else ():
            if len(atoms) == 1 and not word:
                solved = spelled(ATOMS[atoms[0]] - gap / fraction(c))
                candidates.append((ATOMS[atoms[0]], follows(ATOMS[atoms[0]] == solved, known)))
        for old, equation in candidates:
            plain = (old.op in ("variable", "fold") or is_entry(old)) and key(old) not in self._equations
            if plain and fits(equation.right.sort, old.sort) and not self._leads_to(equation.right, old):
                self._equations[key(old)] = equation
                return True
        return False

    def _leads_to(self, new: Term, old: Term) -> bool:
        return any(key(each) == key(old) or old in each.free for each in self.mentions(new))

    def mentions(self, node: Term) -> set[Term]:
        """The entries, sums and variables that are left in a term once the equations have been used."""
        found: set[Term] = set()
        for leaf in leaves(node):
            equation = self._equations.get(key(leaf))
            found |= self.mentions(equation.right) if equation else {leaf}
        return found

    def two_valued(self) -> Iterator[tuple[Known, Term, Fraction]]:
        """Each equation such as y² = 1, with y and its positive value."""
        for known in (each for each in self.facts if each.kind == "=="):
            atoms, size = scalar_atoms(known.left), _root(number(known.right))
            if len(atoms) == 1 and size and not normal(known.left - ATOMS[atoms[0]] ** 2):
                yield known, ATOMS[atoms[0]], size

    def _other_roots(self) -> Iterator[Known]:
        for known, entry, size in self.two_valued():
            if differs := self.stated(entry != size):
                yield cite(other_root, [known, differs], q=entry, c=size)

    def _is_about_lengths(self, known: Known) -> bool:
        """Whether this is a case such as G + ‖g‖² ≤ 0, where G may stand for a sum."""
        is_a_case = any(formula(known.formula) == formula(each.formula) for each in self.assumptions)
        return is_a_case and known.kind == "<=" and any(map(is_length, scalar_atoms(slack(known.formula))))

    def _vanishing(self) -> Iterator[Known]:
        """Where lengths and sums that are never negative add up to at most zero, each of them is zero."""
        zeros = [each for each in self._equations.values() if each.left.op == "variable"]
        rewritten = [self.reduced.rewritten(each) for each in self.facts if self._is_about_lengths(each)]
        for known in (*self.facts, *rewritten):
            gap = substitute(slack(known.formula), {each.left: each.right for each in zeros})
            monomials = [(atoms, c) for (atoms, _), c in normal(gap).items()]
            sides = {c > 0 for _, c in monomials}
            if all(atoms for atoms, _ in monomials) and (
                sides == {False} or (known.kind == "==" and sides == {True})
            ):
                yield from self._zero_terms(known, [atoms for atoms, _ in monomials], zeros)

    def _zero_terms(
        self, known: Known, products: list[tuple[int, ...]], zeros: list[Known]
    ) -> Iterator[Known]:
        signs = [self.signed(times(*(ATOMS[atom] for atom in atoms))) for atoms in products]
        if not all(signs):
            return
        using = [known, *zeros, *self.scalars, *filter(None, signs)]
        for atoms in products:
            data = [atom for atom in atoms if not only_scalars(ATOMS[atom])]
            scale = times(*(ATOMS[atom] for atom in atoms if atom not in data))
            if len(data) != 1:
                continue

            def divided(p: Proof, part: Term = ATOMS[data[0]], scale: Term = scale) -> Facts:
                return p.have(scale * part == 0) * (1 / scale)

            with suppress(ProofError):
                nothing = Known.of(argued(ATOMS[data[0]] == 0, divided, *using).theorem)
                yield (
                    cite(vanishing_vector, [nothing], v=letters(data[0])[0])
                    if is_length(data[0])
                    else nothing
                )

    # Rewriting

    def _rule(self, node: Term) -> Known | None:
        if node.sort not in QUANTITIES:
            return None
        if node.op in ("variable", "apply", "fold") and (equation := self._equations.get(key(node))):
            return equation
        if node.op == "if":
            taken = self.decided(node.args[0])
            branch = node.args[1 if formula(taken.formula) == formula(node.args[0]) else 2]
            return Known.of(logic.definition(node)).so(node == branch, taken)
        if node.op == "fold":
            return self._unfolded(node)
        if applies(node, sqrt) and (root := _root(number(node.args[1]))) is not None:
            return cite(exact_root, q=node.args[1], c=root)
        if applies(node, ln) and number(node.args[1]) == 1:
            return cite(logarithm_of_one)
        return self.matrices.rule(node)

    def _unfolded(self, fold: Term) -> Known | None:
        first, last = fold.args[2:]
        beyond = None if self.anchor is None else offset(last, self.anchor)
        if number(last - first) is None and not (beyond is not None and beyond > 0):
            return None
        definition = Known.of(logic.definition(fold))
        for premise, equation in (each.args for each in definition.formula.args):
            if known := self.holds(premise):
                return definition.so(equation, known)
        return None
