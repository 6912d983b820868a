"""Which statements count as proved: those whose proofs rest only on rules and on proved statements."""

from collections.abc import Mapping
from dataclasses import dataclass

from .logic import Theorem, tautology
from .notation import for_any, n
from .rules import RULES
from .terms import ProofError, Term


def variables_of(statement: Term) -> list[Term]:
    return sorted(statement.free, key=lambda each: (str(each.data[1]), str(each.sort)))


def closed(statement: Term) -> Term:
    """The statement, for all values of its variables."""
    return for_any(variables_of(statement), statement)


@dataclass(frozen=True)
class Support:
    """What an accepted proof rests on."""

    rules: tuple[str, ...]
    claims: tuple[str, ...]


def accept(
    goal: Term, theorem: Theorem, citable: Mapping[str, Term], dimension: int | None = None
) -> Support:
    """Check that the theorem is the goal, and that it assumes only rules and citable statements.

    One dimension is enough to disprove a statement, so a disproof may assume that n is `dimension`.
    """
    if goal.free or not (dimension is None or (type(dimension) is int and dimension >= 1)):
        raise ProofError("the goal must be closed, and a dimension a positive int")
    shown = theorem if type(theorem) is Theorem and theorem.conclusion is goal else tautology(goal, [theorem])
    hypotheses = shown.hypotheses - (set() if dimension is None else {n == dimension})
    rules = {name: closed(rule) for name, rule in RULES.items() if closed(rule) in hypotheses}
    claims = {name: closed(each) for name, each in citable.items() if closed(each) in hypotheses}
    if hypotheses - {*rules.values(), *claims.values()}:
        raise ProofError("the proof leaves a hypothesis undischarged")
    return Support(tuple(sorted(rules)), tuple(sorted(claims)))


def established(accepted: Mapping[str, Support]) -> set[str]:
    """The accepted proofs whose citations all lead down to the rules. A circle never gets in."""
    proved: set[str] = set()
    while ready := {name for name, each in accepted.items() if proved.issuperset(each.claims)} - proved:
        proved |= ready
    return proved
