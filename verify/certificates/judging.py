"""Check what a search found, or what a file holds. Nothing here needs a solver."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from tdcore import InputError
from verify.auto import by_squares
from verify.auto.limits import checking_in_time
from verify.auto.source import parsed, statement_of
from verify.certificates.answer import Answer
from verify.certificates.certificate import Certificate, argue, with_boundary
from verify.certificates.cycles import judge_cycle
from verify.certificates.files import Saved, read_certificate
from verify.certificates.question import Question, pinned
from verify.certificates.recurrences import without_scratch
from verify.language import Term, name_of
from verify.loading import find_claim
from verify.proof.terms import ProofError
from verify.statements.claim import Claim, Script, Values
from verify.statements.witness import check_size, replay
from verify.support.settings import check_names
from verify.tactics import Proof
from verify.tactics.script import Facts
from verify.verdict import check


def _replaying(texts: Sequence[str], goal: Term) -> Script:
    return lambda p: by_squares(p, *(parsed(each, [goal, *statement_of(p)[1:]]) for each in texts), goal=goal)


def rejection(question: Question, goal: Term, texts: Sequence[str]) -> str:
    """Why these arguments do not make the goal `proved` at the settings. It is empty if they do."""
    (verdict,) = check(question.at_the_settings(goal, _replaying(texts, goal)))
    return (
        ""
        if verdict.verdict == "proved"
        else f"The certificate is not accepted: {verdict.reason.splitlines()[0]:.200}"
    )


def _accepted(answer: Answer, claim: Claim, certificate: Certificate) -> Claim | None:
    inputs = set(map(name_of, claim.inputs))
    (verdict,) = check(claim, settings={k: v for k, v in certificate.settings.items() if k in inputs})
    if verdict.verdict != "proved":
        answer.failures.append(f"The certificate is not accepted: {verdict.reason.splitlines()[0]:.200}")
    return claim if verdict.verdict == "proved" else None


def _breaks_the_last(claim: Claim, case: Values) -> bool:
    """A witness against an earlier conclusion says nothing of the constant in the last."""
    last = Claim(claim.id, about=claim.about, given=claim.given, then=claim.checkable[-1])
    known = {"n", *map(name_of, last.inputs)}
    return replay(last, Fraction(1), {k: v for k, v in case.items() if k in known}).refutes


def _lower_end(answer: Answer, claim: Claim, case: Values) -> None:
    saved = answer.saved
    if saved.minimized is None and saved.period:
        lengths = [len(each) for each in case.values() if isinstance(each, list)]
        if isinstance(n := case.get("n", 1), list):
            raise InputError("n must be a whole number")
        check_size(max(lengths, default=1), abs(int(n)))
        answer.lower = judge_cycle(answer.question.compared, answer.question.sums, saved.period, case).ratio
    elif all(case.get(k) == v for k, v in saved.settings.items()) and _breaks_the_last(claim, case):
        answer.lower = case.get(saved.minimized or "")
    else:
        raise InputError("the case does not refute the claim at these settings")


def judge(claim: Claim, saved: Saved) -> Answer:
    question = Question(claim, saved.settings)
    check_names(filter(None, [saved.minimized]), question.parameters)
    answer, examples = Answer(question, saved), []
    if saved.case is not None:
        try:
            _lower_end(answer, claim, saved.case)
            examples = [saved.case]
        except InputError as error:
            answer.failures.append(f"The lower end is not accepted: {error}")
    for certificate in filter(None, (saved.stated, saved.factor)):
        if {k: v for k, v in certificate.settings.items() if k != saved.minimized} != question.settings:
            raise InputError("the certificate was made for other settings than it lists")
    if saved.arguments is not None:
        stated = question.at_the_settings(question.goal)
        arguments = [parsed(each, [question.goal, *stated.hypotheses]) for each in saved.arguments]
        if reason := rejection(question, question.goal, saved.arguments):
            answer.failures.append(reason)
        else:
            answer.stated, answer.arguments = stated, arguments
    elif certificate := saved.stated:  # type: ignore[assignment]
        own = Question(claim, certificate.settings)
        derived = own.derived([*own.given, *own.broken], own.goal, certificate, claim.examples)
        answer.stated = _accepted(answer, derived, certificate)
        statement = own.read(own.given)
        if answer.stated and statement.least_horizon < (shortest := statement.shortest(certificate.memory)):
            answer.notes.append(f"This needs {shortest <= statement.T}, which the claim does not assume.")
        if answer.stated and saved.minimized:
            answer.upper = certificate.settings.get(saved.minimized)
    if (certificate := saved.factor) and not saved.minimized:  # type: ignore[assignment]
        goal, *definitions = with_boundary(question.read(question.conditions), question.sums, certificate)
        derived = question.derived(question.conditions, goal, certificate, [*examples, *claim.examples])
        answer.factor = _accepted(answer, derived, certificate)
        if answer.factor:
            answer.definitions, answer.upper = tuple(definitions), certificate.weights[0]
    return answer


def recheck(claim: Claim | str, path: str | Path) -> Answer:
    """Check a saved certificate and its lower end again."""
    claim, saved = find_claim(claim), read_certificate(Path(path))
    if saved.claim != claim.id:
        raise InputError(f"{Path(path).name} is a certificate for {saved.claim!r:.80}, not for {claim.id!r}")
    try:
        with checking_in_time():
            return judge(claim, saved)
    except RecursionError:
        raise InputError(f"{Path(path).name} holds a formula that is too long to check") from None


def certified(path: str | Path, inequality: Term) -> Script:
    """A `proof=` for a claim that ends in this inequality, from the file that `prove --out` wrote."""

    def script(p: Proof) -> Facts:
        try:
            saved = read_certificate(Path(path))
            if (certificate := saved.stated) is None and saved.arguments is None:
                raise InputError(f"{Path(path).name} holds no certificate of the inequality as it is written")
            hypotheses = [each.conclusion for each in p.known()]
            values = pinned(hypotheses)
            if lacking := (certificate or saved).settings.items() - {
                (name_of(k), v) for k, v in values.items()
            }:
                needed = ", ".join(f"{name} == {value}" for name, value in sorted(lacking))
                raise InputError(f"the certificate needs {needed} in `given`")
            with checking_in_time():
                if certificate is None:
                    return _replaying(saved.arguments or (), inequality)(p)
                return argue(
                    p, without_scratch(hypotheses, [inequality], values), inequality, values, certificate
                )
        except (InputError, OSError) as error:
            raise ProofError(str(error)) from error

    return script
