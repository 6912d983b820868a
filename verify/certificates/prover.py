"""`prove`: search for certificates and for a lower end, then have both checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

from tdcore import InputError
from tdcore.numbers.rationals import parse_exact
from verify.auto.certificate import MOST_MEMORY, Argument
from verify.auto.errors import NotFound, Stopped
from verify.auto.known import assumed
from verify.auto.least import Least
from verify.auto.potentials import Plan
from verify.auto.search import PLANS, Search
from verify.auto.setting import Setting
from verify.auto.source import as_text, parsed, script, statement_of
from verify.auto.tactic import SECONDS, found
from verify.auto.terms import only_scalars, slack
from verify.certificates.answer import Answer
from verify.certificates.cycles import Cycle
from verify.certificates.factor import Bound, smallest_factor
from verify.certificates.files import Factor, Saved
from verify.certificates.judging import accepted, judge
from verify.certificates.question import Question, pinned
from verify.certificates.rings import worst_cycle
from verify.certificates.sums import Unsuitable
from verify.language import REAL, Term, all_of, substitute
from verify.loading import find_claim
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, normal
from verify.proof.terms import ProofError, fresh
from verify.search import attack
from verify.statements.claim import Claim, Values
from verify.support.settings import check_names
from verify.tactics import Proof

MEMORIES = (0, 1, 2)
CLOSE = 1e-3  # a bracket this narrow, for its size, is not worth more search
LADDER = (Fraction(1, 2000), Fraction(1, 100), Fraction(1, 10), Fraction(1, 2))  # shares below a constant


def _plans(memory: int | None) -> Sequence[Plan]:
    if memory is None:
        return PLANS
    deepest = [replace(each, head=memory, memory=memory) for each in PLANS[-2:]]
    # With less memory, a linear plan has fewer short runs to take apart.
    shorter = [each for each in PLANS if each.linear and each.memory < memory]
    return ([each for each in PLANS if each.memory == memory] or deepest) + shorter


def _search(question: Question, goal: Term, memory: int | None) -> tuple[list[Argument], list[Term]]:
    """The arguments for a goal, and the formulas whose names they are written in. Raises NotFound."""
    claim = question.claiming(question.as_written, goal)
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


def _inequality(question: Question, unknown: Term) -> Setting:
    """The comparison in which the goal ends, under the premises of any `for_all` and `implies`."""
    hypotheses, goal = question.hypotheses(question.as_written), question.goal
    while (goal := meaning(goal)).op in ("forall", "implies"):
        if goal.op == "implies":
            hypotheses, goal = [*hypotheses, goal.args[0]], goal.args[1]
        else:
            goal = goal.args[0](fresh(goal.args[0].args[0], all_of(goal, *hypotheses).free))
    if goal.op != "<=":
        raise Unsuitable("the conclusion must end in `left <= right`")
    at_zero, at_one = (substitute(slack(goal), {unknown: value}) for value in (0, 1))
    sought = at_one - at_zero
    elsewhere = any(unknown in each.free and not only_scalars(each) for each in hypotheses)
    if elsewhere or normal(slack(goal) - at_zero - unknown * sought) or not normal(sought):
        raise Unsuitable(f"{unknown} must enter the inequality linearly, and no hypothesis on the sequences")
    return Setting([assumed(each) for each in hypotheses], goal)


def _least_parameter(question: Question, name: str, memory: int | None, seed: int) -> Answer:
    check_names([name], question.parameters)
    if (unknown := question.parameters[name]) in question.values:
        raise InputError(f"{name} is fixed, so it cannot be minimized")
    if question.broken:
        raise Unsuitable(f"the settings break its hypothesis {question.broken[0]}")
    claim, setting = question.claim, _inequality(question, unknown)
    saved = Saved(claim.id, question.settings, name)
    last = question.claiming(question.as_written, question.goal)  # other conclusions say nothing of it

    @cache
    def witness(upper: Fraction, share: Fraction) -> Values | None:
        settings = question.settings | {name: upper - share * (abs(upper) or 1)}
        case = attack(last, settings, evaluations=1500, seed=seed, until_refuted=True, shrink=False).witness
        return case.values if case else None

    search = Least(SECONDS, _plans(memory), unknown, lambda value: bool(witness(value, LADDER[0])))
    try:
        least, argument = search.value(setting)
    except NotFound as error:
        return Answer(question, saved, notes=[_sentence(error)])
    case = next(filter(None, (witness(least, share) for share in LADDER)), None)
    return judge(claim, replace(saved, case=case, arguments=[as_text(argument, question.words)], least=least))


def _sentence(error: Exception) -> str:
    return str(error)[0].upper() + str(error)[1:]


def _bracket(question: Question, saved: Saved, memory: int | None, seed: int) -> Saved:
    """With both ends of the smallest factor. A longer memory is tried only while the ends are apart."""
    bound: Bound | None = None
    upper = math.inf
    cycles: list[Cycle | None] = []  # it is searched for once
    for each in MEMORIES if memory is None else (memory,):
        if better := smallest_factor(question, each, upper):
            bound, upper = better, float(better.weights[0])
            cycles = cycles or [worst_cycle(question, upper * (1 - CLOSE), seed)]
            if cycles[0] and cycles[0].ratio >= upper * (1 - CLOSE):
                break
    if cycle := cycles[0] if cycles else worst_cycle(question, math.inf, seed):
        saved = replace(saved, period=cycle.period, case=cycle.values)
    if bound:
        potential, step = (as_text(each, question.words) for each in (bound.potential, bound.step))
        numbers = list(bound.weights), list(bound.budgets)
        saved = replace(
            saved, factor=Factor(question.settings, bound.memory, bound.tail, *numbers, potential, step)
        )
    return saved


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
            notes += [_sentence(error), _refutation(question, seed)]
    try:
        saved = _bracket(question, saved, memory, seed)
        notes += [] if saved.factor else question.reading.unused
    except Unsuitable as error:
        if why_not:
            raise Unsuitable(f"{why_not}, and no factor can be sought: {error}") from None
    except Stopped as error:  # a proof that was found stands
        notes.append(f"No factor was found: {error}.")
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
    try:
        accepted(
            question,
            question.as_written,
            goal,
            [parsed(as_text(each, statement), statement) for each in arguments],
        )
    except NotFound as error:
        raise NotFound(f"The certificate is not accepted: {error}") from None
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
        return _least_parameter(question, minimize, memory, seed)
    except Unsuitable as error:
        raise Unsuitable(f"cannot search for a proof of {question.claim.id}: {error}") from None
    except Stopped as error:
        return Answer(
            question, Saved(question.claim.id, question.settings), notes=[f"Nothing was found: {error}."]
        )
