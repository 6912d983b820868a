"""The proved claims about a learner, found without building all the others.

Building every claim takes longer than a run on a short log. So the first run notes, beside Python's own
bytecode, what each claim is about. The note is only ever used to choose which to build, and one that is
stale, damaged or cannot be written only costs that time again.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

from verify.claims import built_in, with_id
from verify.statements.claim import Claim
from verify.support.files import write_text

SOURCE = Path(__file__).parents[1]
NOTE = Path(cache_from_source(__file__)).with_name("shortlist.json")


def _stamp() -> list[str]:
    """What must not have changed since the note was written."""
    files = {str(path): path.stat() for path in SOURCE.rglob("*.py")}
    return sorted(f"{name} {file.st_size} {file.st_mtime_ns}" for name, file in files.items())


def shortlist(wanted: set[str], subjects: Callable[[Claim], list[str]]) -> list[Claim]:
    """The built-in claims, in order, that have one of the wanted subjects."""
    if not built_in.cache_info().currsize:
        stamp = _stamp()
        with suppress(OSError, ValueError, TypeError, AttributeError):
            noted_stamp, about = json.loads(NOTE.read_bytes())
            if noted_stamp == stamp:
                named = (with_id(name) for name in about if wanted.intersection(about[name]))
                return list(filter(None, named))
        about = {name: subjects(claim) for name, claim in built_in().items()}
        with suppress(OSError):
            NOTE.parent.mkdir(parents=True, exist_ok=True)
            write_text(NOTE, json.dumps([stamp, about]))
    return [each for each in built_in().values() if wanted.intersection(subjects(each))]
