"""Run a claim's proof and put it before the checker."""

import gc
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import tdcore
from verify.proof.acceptance import Support, accept
from verify.statements.claim import CITED, Argument, Claim
from verify.tactics.script import Facts, Proof

PACKAGE = Path(__file__).parent
INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
LIBRARIES = (PACKAGE, Path(tdcore.__file__).parent, *INSTALLED)
SCRIPTS = (PACKAGE / "claims", PACKAGE / "lemmas")
# Python's habits that the language cannot follow, by the error that each causes.
ADVICE = {
    "'str' object has no attribute 'statement'": "`use` takes the claim itself, as from find_claim(id).",
    "no truth value": "For `if`, `and`, `or`, `max` and `min`, write cases, &, |, maximum and minimum.",
    "'Term' object cannot be interpreted as an integer": "For a range, write sum_of or for_all.",
    "cannot form `power`": "After ** comes a whole number. Otherwise write sqrt or power.",
    "cannot form `fold`": "The exponent of power is an integer, as are the index and the ends of a sum.",
}


@dataclass(frozen=True)
class Attempt:
    """`support` is None if the checker did not accept the proof, and then `failure` says why."""

    support: Support | None
    cited: tuple[Claim, ...] = ()
    argument: Argument = field(default_factory=Argument)
    failure: str = ""


def in_words(error: BaseException) -> str:
    """A mistake in an author's code, with advice if it is a common one."""
    kind = "" if type(error).__module__.startswith(("tdcore", "verify")) else f"{type(error).__name__}: "
    return f"{kind}{error}" + "".join(f". {words}" for sign, words in ADVICE.items() if sign in str(error))


def _within(file: str, *folders: Path) -> bool:
    return any(map(Path(file).is_relative_to, folders))


def _place(claim: Claim, error: BaseException) -> str:
    """The innermost line of the author's own that the error passed through."""
    home, line = claim.origin

    def is_own(file: str) -> bool:
        if _within(home, *SCRIPTS):
            return _within(file, *SCRIPTS)
        return file == home or not (_within(file, *LIBRARIES) or file.startswith("<"))

    if own := [frame for frame in traceback.extract_tb(error.__traceback__) if is_own(frame.filename)]:
        return f"{Path(own[-1].filename).name}, line {own[-1].lineno}"
    # The proof ran to its end, so the fault is in what it returned. Or it never began.
    if (code := getattr(claim.proof or claim.disproof, "__code__", None)) and is_own(code.co_filename):
        home, line = code.co_filename, code.co_firstlineno
    return f"{Path(home).name}, line {line}"


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Most of what a proof builds is kept for good, so looking through it for garbage is time lost."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # the pair of calls moves all to the oldest generation, unread
            gc.freeze()
            gc.unfreeze()
        if collecting:
            gc.enable()


def searched(p: Proof) -> Facts:
    from verify.auto import auto  # it is slow to load, and few claims ask for it

    return auto(p, p.goal)


@_without_collecting()
def attempt(claim: Claim) -> Attempt:
    """Whatever goes wrong in a proof is a failure of that proof, and stops no other claim."""
    claim.require_legible()
    try:
        goal, theorem, p = claim.derivation(searched)
        cited = {CITED[each].id: CITED[each] for each in theorem.hypotheses if each in CITED}
        statements = {name: each.statement for name, each in cited.items()}
        support = accept(goal, theorem, statements, claim.dimension if claim.disproof else None)
    except (Exception, SystemExit) as error:
        return Attempt(None, failure="\n".join([*claim.unread, f"{_place(claim, error)}: {in_words(error)}"]))
    return Attempt(support, tuple(cited[name] for name in support.claims), Argument.of(theorem, p))
