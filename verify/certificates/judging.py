"""Check what a search found, or what a file holds. Nothing here needs a solver."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from tdcore import InputError
from verify.auto import by_squares
from verify.auto.certificate import Argument
from verify.auto.errors import NotFound
from verify.auto.limits import checking_in_time
from verify.auto.source import parsed, statement_of
from verify.certificates import migration
from verify.certificates.answer import Answer
from verify.certificates.cycles import judge_cycle
from verify.certificates.factor import Bound, theorem
from verify.certificates.files import Certificate, Factor, Saved, read_certificate
from verify.certificates.question import Question, pinned
from verify.certificates.sums import Sums
from verify.language import Term, name_of
from verify.loading import find_claim
from verify.proof.terms import ProofError, term
from verify.statements.claim import Claim, Script, Values
from verify.statements.witness import check_size, replay
from verify.support.settings import check_names
from verify.tactics import Proof
from verify.tactics.script import Facts
from verify.verdict import check


def accepted(
    question: Question,
    given: Sequence[Term],
    goal: Term,
    arguments: Sequence[Argument],
    examples: Sequence[Values] = (),
) -> Claim:
    """The claim that these arguments make `proved` at the settings. Raises NotFound if they do not."""
    claim = question.claiming(given, goal, lambda p: by_squares(p, *arguments), examples)
    inputs = set(map(name_of, claim.inputs))
    (verdict,) = check(claim, settings={k: v for k, v in question.settings.items() if k in inputs})
    if verdict.verdict != "proved":
        raise NotFound(f"{verdict.reason.splitlines()[0]:.200}")
    return claim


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


def _arguments(saved: Saved, hypotheses: Sequence[Term], goal: Term) -> tuple[list[Term], list[Argument]]:
    """Any further hypothesis that a file's proof of the inequality as written needs, and its arguments."""
    if saved.arguments is not None:
        return [], [parsed(each, [goal, *hypotheses]) for each in saved.arguments]
    assert saved.stated is not None
    needs, argument = migration.stated(Sums(hypotheses, goal), saved.stated)
    return needs, [argument]


def _as_written(answer: Answer) -> None:
    saved, claim = answer.saved, answer.question.claim
    question = Question(claim, saved.values)
    given = question.as_written
    needs, arguments = _arguments(saved, question.hypotheses(given), question.goal)
    answer.stated = accepted(question, [*given, *needs], question.goal, arguments)
    answer.arguments, answer.upper = arguments, saved.values.get(saved.minimized or "")
    answer.notes += [f"This needs {each}, which the claim does not assume." for each in needs]


def _up_to_a_boundary(answer: Answer, stored: Factor | Certificate, examples: Sequence[Values]) -> None:
    question = answer.question
    if isinstance(stored, Certificate):
        bound = migration.factor(question, stored)
    else:
        products, step = (parsed(each, question.words) for each in (stored.potential, stored.step))
        if not isinstance(products, Sequence):
            raise InputError("the certificate's potential is not a list of products")
        potential = [tuple(map(term, each)) for each in products]
        bound = Bound(stored.memory, stored.tail, stored.weights, stored.budgets, potential, step)
    needs, goal, argument, definitions = theorem(question, bound)
    given = [*question.for_a_factor, *needs]
    answer.factor = accepted(question, given, goal, [argument], examples)
    answer.definitions, answer.upper = definitions, bound.weights[0]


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
    try:
        if saved.stated or saved.arguments is not None:
            _as_written(answer)
    except NotFound as error:
        answer.failures.append(f"The certificate is not accepted: {error}")
    try:
        if saved.factor and not saved.minimized:
            _up_to_a_boundary(answer, saved.factor, examples)
    except NotFound as error:
        answer.failures.append(f"The certificate is not accepted: {error}")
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
            if saved.stated is None and saved.arguments is None:
                raise InputError(f"{Path(path).name} holds no certificate of the inequality as it is written")
            hypotheses = statement_of(p)[1:]
            if lacking := saved.values.items() - {(name_of(k), v) for k, v in pinned(hypotheses).items()}:
                needed = ", ".join(f"{name} == {value}" for name, value in sorted(lacking))
                raise InputError(f"the certificate needs {needed} in `given`")
            with checking_in_time():
                needs, arguments = _arguments(saved, hypotheses, inequality)
                if needs:
                    raise InputError(f"the certificate needs {needs[0]} in `given`")
                return by_squares(p, *arguments, goal=inequality)
        except (InputError, OSError) as error:
            raise ProofError(str(error)) from error

    return script
