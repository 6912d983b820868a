"""`prove`: search for certificates and for a lower end, then have both checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tdcore import InputError
from tdcore.numbers.rationals import parse_exact
from verify.auto.certificate import Argument
from verify.auto.errors import NotFound, Stopped
from verify.auto.potentials import Plan
from verify.auto.search import PLANS, Search
from verify.auto.source import as_text, script, statement_of
from verify.auto.tactic import SECONDS, found
from verify.certificates.answer import Answer
from verify.certificates.certificate import MOST_MEMORY, Certificate
from verify.certificates.files import Saved
from verify.certificates.judging import judge, rejection
from verify.certificates.learner import learner_of
from verify.certificates.potentials import Quadratics, smallest
from verify.certificates.question import Question, pinned
from verify.certificates.rings import worst_cycle
from verify.certificates.statement import Statement, Unsuitable, only_parameters
from verify.certificates.window import slack
from verify.language import REAL, Term, all_of, name_of, substitute
from verify.loading import find_claim
from verify.proof.normal import ATOMS, normal
from verify.proof.terms import ProofError
from verify.search import attack
from verify.statements.claim import Claim, Values
from verify.support.settings import check_names
from verify.tactics import Proof
from verify.tactics.decide import atoms_of, gap

MEMORIES = (0, 1, 2)
CLOSE = 1e-3  # a bracket this narrow, for its size, is not worth more search


def _plans(memory: int | None) -> Sequence[Plan]:
    if memory is None:
        return PLANS
    deepest = Plan(thorough=True, rich=True, head=memory, memory=memory)
    return [each for each in PLANS if each.memory == memory] or [deepest]


def _search(question: Question, goal: Term, memory: int | None) -> tuple[list[Argument], list[Term]]:
    """The arguments for a goal, and the formulas whose names they are written in. Raises NotFound."""
    claim = question.at_the_settings(goal)
    p = Proof([all_of(*claim.hypotheses)])
    p.goal = goal
    try:
        return found(p, goal, (), Search(SECONDS, _plans(memory)))[1], statement_of(p)
    except ProofError as error:
        raise NotFound("\n".join([*claim.unread, str(error)])) from None


def _not_a_theorem(question: Question) -> str:
    """Why the inequality as written is not worth a search, if it is not."""
    if question.broken:
        return f"the settings break its hypothesis {question.broken[0]}"
    spoken_of = frozenset().union(*(each.free for each in question.claim.hypotheses), question.values)
    for atoms, _ in normal(slack(question.goal)) if question.goal.op == "<=" else ():
        parts = [ATOMS[atom] for atom in atoms]
        if len(parts) == 2 and any(each.op == "fold" for each in parts):
            for each in (
                each
                for each in parts
                if each.op == "variable" and each.sort == REAL and each not in spoken_of
            ):
                return f"no hypothesis bounds {each}. Fix it with --set, or seek it with --minimize"
    return ""


def _refutation(question: Question, seed: int) -> str:
    claim = question.claim
    if attack(
        claim, question.settings, evaluations=1500, seed=seed, until_refuted=True, shrink=False
    ).witness:
        return "The claim is refuted, by an exact witness that `tdverify attack` shows."
    return "A short attack did not refute the claim either."


def _factor(question: Question, memories: Sequence[int]) -> Certificate | None:
    statement, (left, *right) = question.read(question.conditions), map(question.fix, question.sums)
    best = smallest([Quadratics(statement, m, -left, right, boundary=True) for m in memories])
    return best and replace(best, settings=question.settings)


def _minimum(question: Question, name: str, memories: Sequence[int]) -> Certificate | None:
    check_names([name], question.parameters)
    unknown, statement = question.parameters[name], question.as_written()
    if unknown in question.values:
        raise InputError(f"{name} is fixed, so it cannot be minimized")
    whole = slack(statement.goal)
    at_zero, at_one = (substitute(whole, {unknown: value}) for value in (0, 1))
    elsewhere = any(unknown in each.free and not only_parameters(each) for each in statement.hypotheses)
    if elsewhere or normal(whole - at_zero - unknown * (at_one - at_zero)) or not normal(at_one - at_zero):
        raise Unsuitable(f"{name} must enter the inequality linearly, and no hypothesis on the sequences")
    best = smallest([Quadratics(statement, m, at_zero, [at_one - at_zero], boundary=False) for m in memories])
    return best and replace(best, settings=question.settings | {name: best.weights[0]}, weights=[])


def _witness(question: Question, name: str, upper: Fraction, seed: int) -> Values | None:
    """A witness against the largest value, on a ladder below the certified one, that the search refutes."""
    last = question.at_the_settings(question.goal)  # an earlier conclusion says nothing of the constant
    for share in (Fraction(1, 2000), Fraction(1, 100), Fraction(1, 10), Fraction(1, 2)):
        settings = question.settings | {name: upper - share * (abs(upper) or 1)}
        if witness := attack(
            last, settings, evaluations=1500, seed=seed, until_refuted=True, shrink=False
        ).witness:
            return witness.values
    return None


def _unused(statement: Statement) -> list[str]:
    """Why the search may have lacked something: per-step equations or steps that it could not read."""
    learner, notes = learner_of(statement), []
    for family in statement.families:
        atoms = [ATOMS[atom] for atom in atoms_of(gap(family.relation))]
        atoms += [each.args[0] for each in atoms if each.op == "if"]  # such as lam = 0
        names = sorted({name_of(v) for each in atoms if only_parameters(each) for v in each.free})
        if family in statement.updates:
            if not learner or family is not learner.update:
                hint = f" If it is once {', '.join(names)} is fixed, use --set." if names else ""
                notes.append(
                    f"The update {family.relation} is not w + μ·s·φ with μ > 0, and was not used.{hint}"
                )
            elif all(learner.cap(bound) is None for *_, bound in learner.lengths.values()):
                notes.append(
                    f"The update was not used: no hypothesis puts a number above {learner.rate}·‖x‖²."
                )
        elif family.relation.op == "==" and names:
            notes.append(f"{family.relation} was not used: fix {', '.join(names)} with --set.")
    return notes


def _least_parameter(question: Question, name: str, memories: Sequence[int], seed: int) -> Answer:
    least = _minimum(question, name, memories)
    case = _witness(question, name, least.settings[name], seed) if least else None
    return judge(question.claim, Saved(question.claim.id, question.settings, name, stated=least, case=case))


def _statement_and_factor(question: Question, memory: int | None, seed: int) -> Answer:
    """Both are tried, and it is an error only if neither can be."""
    saved, notes, why_not = Saved(question.claim.id, question.settings), [], _not_a_theorem(question)
    if why_not:
        notes.append(f"The inequality as written was not tried: {why_not}.")
    else:
        try:
            arguments, statement = _search(question, question.goal, memory)
            saved = replace(saved, arguments=[as_text(each, statement) for each in arguments])
        except NotFound as error:
            notes += [str(error)[0].upper() + str(error)[1:], _refutation(question, seed)]
    try:
        saved = replace(saved, factor=(bound := _factor(question, MEMORIES if memory is None else (memory,))))
    except Unsuitable as error:
        if why_not:
            raise Unsuitable(f"{why_not}, and no factor can be sought: {error}") from None
    else:
        if cycle := worst_cycle(question, float(bound.weights[0]) * (1 - CLOSE) if bound else math.inf, seed):
            saved = replace(saved, period=cycle.period, case=cycle.values)
        notes += [] if bound else _unused(question.read(question.conditions))
    answer = judge(question.claim, saved)
    # A bound with parameters left open may need more than the search has, and its factor is still an answer.
    answer.unproved = not (why_not or saved.arguments or (answer.factor and question.has_open_factors))
    answer.notes += notes
    return answer


def proof_script(
    claim: Claim | str, settings: Mapping[str, Any] | None = None, *, memory: int | None = None
) -> str:
    """The source of a function `proof` for all of a claim's conclusions. It is checked, and needs no solver.

    Raises NotFound if the search fails.
    """
    question = _question(claim, settings, memory)
    goal = all_of(*question.claim.then)
    arguments, statement = _search(question, goal, memory)
    if reason := rejection(question, goal, [as_text(each, statement) for each in arguments]):
        raise NotFound(reason)
    stated = pinned(question.claim.given)
    needed = [f"{each} == {value}" for each, value in question.values.items() if stated.get(each) != value]
    return f"# This needs {', '.join(needed)} in `given`.\n" * bool(needed) + script(arguments, statement)


def _question(claim: Claim | str, settings: Mapping[str, Any] | None, memory: int | None) -> Question:
    if memory is not None and memory not in range(MOST_MEMORY + 1):
        raise InputError(f"the memory must be a whole number from 0 to {MOST_MEMORY}")
    return Question(
        find_claim(claim), {name: parse_exact(str(value)) for name, value in (settings or {}).items()}
    )


def prove(
    claim: Claim | str,
    settings: Mapping[str, Any] | None = None,
    *,
    memory: int | None = None,
    minimize: str | None = None,
    seed: int = 0,
) -> Answer:
    """Look for a proof of a claim's last inequality, and bracket its constant. Its own proof is not read.

    The constant is the parameter `minimize`, or else the factor of the right side's main term. The potential
    may look `memory` steps back; by default 0, 1 and 2 are tried.
    """
    question = _question(claim, settings, memory)
    try:
        if not minimize:
            return _statement_and_factor(question, memory, seed)
        answer = _least_parameter(question, minimize, MEMORIES if memory is None else (memory,), seed)
    except Unsuitable as error:
        raise Unsuitable(f"cannot search for a proof of {question.claim.id}: {error}") from None
    except Stopped as error:
        return Answer(
            question, Saved(question.claim.id, question.settings), notes=[f"Nothing was found: {error}."]
        )
    answer.notes += [] if answer.succeeded else _unused(question.read(question.given))
    return answer
