"""A proof as it is shown: its steps, and what each rests on. The checker sees none of this."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

from verify.proof.acceptance import closed
from verify.proof.logic import Theorem
from verify.proof.rules import RULES
from verify.proof.terms import Term


class Citable(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def statement(self) -> Term: ...
    def citation(self) -> Theorem: ...
    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Ground:
    """One thing that a step rests on, and how it is used.

    The source is an earlier step, a claim or lemma, the name of a rule, a formula that is given or is plain
    by itself (a square, a sign), a quantity whose definition is used, or None for all the hypotheses.
    """

    source: Step | Citable | str | Term | None
    values: tuple[tuple[Term, Term], ...] = ()  # for the variables of a claim, lemma or rule
    how: tuple[tuple[str, Term], ...] = ()  # such as ("at", t) and ("times", 4 Y), in order
    given: bool = False  # whether the formula is a hypothesis, or was noted

    def then(self, word: str, by: Term) -> Ground:
        return replace(self, how=(*self.how, (word, by)))


@dataclass(frozen=True, eq=False)
class Step:
    """A line of the proof. One that `supposes` holds for the lines after it that are at least as deep."""

    statement: Term
    reason: str
    depth: int
    grounds: tuple[Ground, ...] = ()
    routine: bool = False
    supposes: bool = False


@cache
def _rule_names() -> dict[Term, str]:
    return {closed(rule): name for name, rule in RULES.items()}


def rules_in(theorem: Theorem, besides: Iterable[Theorem] = ()) -> list[str]:
    """The rules that a theorem assumes, and that none of the others does."""
    names = _rule_names()
    found = {each for each in theorem.hypotheses if each in names}
    for other in besides if found else ():
        found -= other.hypotheses
    return sorted(names[each] for each in found)
