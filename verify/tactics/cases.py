"""Go through the cases of a formula, and remember which premises it took to rule them out."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from verify.proof.logic import assign, forced
from verify.proof.normal import Formula, formula
from verify.proof.terms import Term

Truth = dict[str, bool]
Learn = Callable[[Truth], None]
Reasons = frozenset[Any]  # premises, and the atoms whose truth was guessed


class Clause(NamedTuple):
    """One conjunct of a premise."""

    premise: Term
    formula: Formula
    atoms: tuple[str, ...]
    known: dict[
        tuple[bool | None, ...], tuple[Formula, Truth]
    ]  # what `under` has found, by the atoms' values

    def under(self, truth: Truth) -> tuple[Formula, Truth]:
        """What is left to satisfy, and the values that this forces. Nothing is left if those suffice."""
        values = tuple(map(truth.get, self.atoms))
        if (found := self.known.get(values)) is None:
            left = assign(self.formula, truth)
            stated = {} if isinstance(left, bool) else forced(left)
            found = self.known[values] = True if assign(left, stated) is True else left, stated
        return found


def _atoms(f: Formula) -> tuple[str, ...]:
    if isinstance(f, tuple):
        return tuple(atom for g in f[1:] for atom in _atoms(g))
    return (f,) if isinstance(f, str) else ()


@cache
def clauses_of(premise: Term) -> list[Clause]:
    f = formula(premise)
    return [
        Clause(premise, g, _atoms(g), {}) for g in (f[1:] if isinstance(f, tuple) and f[0] == "and" else [f])
    ]


def rule_out(clauses: list[Clause], learn: Learn) -> Reasons:
    """Premises that no case satisfies. Shown a case that satisfies all, `learn` adds a clause or raises."""
    return _search(clauses, learn, [], 0, {}, {})


def _search(clauses: list[Clause], learn: Learn, pending: Any, count: int, truth: Truth, why: Any) -> Reasons:
    """`pending` are those of the first `count` clauses that are open, and `why` has each value's reasons."""
    while True:
        due = [*pending, *clauses[count:]]
        pending, count, settled = [], len(clauses), len(truth)
        for clause in due:
            left, stated = clause.under(truth)
            if left is False or stated:
                reasons = frozenset({clause.premise}).union(*filter(None, map(why.get, clause.atoms)))
                if left is False:
                    return reasons
                truth |= stated
                for atom in stated:
                    why[atom] = reasons
            if left is not True:
                pending.append(clause)
        if not pending:
            learn(truth)
        elif len(truth) == settled:
            atom = _atoms(pending[0].under(truth)[0])[0]
            guess = frozenset({atom})
            reasons = _search(clauses, learn, pending, count, truth | {atom: True}, why | {atom: guess})
            if atom not in reasons:  # the guess played no part, so the opposite one would fail too
                return reasons
            truth[atom], why[atom] = False, reasons - {atom}
