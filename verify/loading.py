"""Find claims by id, by pattern, or in a user's Python file."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType

from tdcore import InputError, Learner
from verify.claims import built_in, with_id
from verify.proving import in_words
from verify.statements.claim import Claim


@contextmanager
def blaming(*files: str | Path) -> Iterator[None]:
    """Turn a mistake in a user's file into a message that starts with its line."""
    try:
        yield
    except Exception as error:
        names = {str(file) for file in files}
        lines = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in names]
        if isinstance(error, SyntaxError) and error.filename in names:
            raise InputError(f"{Path(error.filename).name}, line {error.lineno}: {error.msg}") from error
        if not lines or Path(lines[-1].filename).name in str(error):
            raise
        raise InputError(
            f"{Path(lines[-1].filename).name}, line {lines[-1].lineno}: {in_words(error)}"
        ) from error


def blaming_author(claim: Claim) -> AbstractContextManager[None]:
    """`blaming` the file that made the claim, unless it is built in."""
    return blaming(*([] if with_id(claim.id) else [claim.origin[0]]))


@cache
def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}")
    name = f"_claims_{sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # as for a script, the files beside it can be imported
    with blaming(path):
        # Compiled afresh: cached bytecode goes by whole seconds, and would miss a quick edit.
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except SystemExit:  # its status would pass for the command's
            raise InputError(f'{path.name} exits: put that under `if __name__ == "__main__":`') from None
    return module


def contents(path: Path) -> tuple[list[type[Learner]], list[Claim]]:
    """The learners that a Python file defines, and the claims that it makes."""
    module = _run_file(path)
    classes = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Learner)]
    learners = [each for each in classes if each.__module__ == module.__name__]
    states = any(isinstance(each, Claim) and with_id(each.id) is not each for each in vars(module).values())
    if not (learners or states):
        raise InputError(f"{path.name} defines no Learner and no Claim")
    return learners, list(claims_in(path).values()) if states else []


def claims_in(path: Path) -> dict[str, Claim]:
    """Run a Python file, and collect the claims that it makes, by the names it gives them."""
    named = {key: value for key, value in vars(_run_file(path)).items() if isinstance(value, Claim)}
    found = {key: claim for key, claim in named.items() if with_id(claim.id) is not claim}
    ids = [claim.id for claim in dict.fromkeys(found.values())]
    if not found:
        raise InputError(f"{path.name} gives no Claim a name at its top level")
    if taken := [each for each in ids if ids.count(each) > 1 or with_id(each)]:
        raise InputError(f"{path.name}: the id {taken[0]!r} belongs to another claim")
    return found


def _match(pattern: str, claims: dict[str, Claim]) -> list[Claim]:
    found = [
        claim
        for name, claim in claims.items()
        if fnmatchcase(name, pattern) or fnmatchcase(claim.id, pattern)
    ]
    if not found:
        near = get_close_matches(pattern, [*claims, *(claim.id for claim in claims.values())], n=1)
        hint = f"Did you mean {near[0]!r}?" if near else "`tdverify list` shows them all."
        raise InputError(f"no claim matches {pattern!r}. {hint}")
    return found


def select(targets: Sequence[str]) -> list[Claim]:
    """Each target is an id, a pattern such as `fw.*`, `FILE.py` or `FILE.py:NAME`. None means every claim."""
    chosen: list[Claim] = []
    for target in targets or ["*"]:
        file, found, name = target.partition(".py:")
        if found or target.endswith(".py"):
            claims = claims_in(Path(f"{file}.py" if found else file).resolve())
            chosen += _match(name or "*", claims)
        else:
            chosen += [claim] if (claim := with_id(target)) else _match(target, built_in())
    return list(dict.fromkeys(chosen))


def find_claim(target: Claim | str) -> Claim:
    """The one claim that the target names, or is."""
    if isinstance(target, Claim):
        return target
    chosen = select([target])
    if len(chosen) > 1:
        ids = ", ".join(claim.id for claim in chosen[:6]) + ", ..." * (len(chosen) > 6)
        file, own, _ = target.rpartition(".py")
        example = f"{file}{own}:{chosen[0].id}" if own else chosen[0].id
        raise InputError(f"{target!r} names {len(chosen)} claims ({ids}); choose one, as in {example!r}")
    return chosen[0]
