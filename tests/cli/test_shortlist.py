"""`run` builds only the claims about its learner, and finds the same ones as if it had built them all."""

import json
import subprocess
import sys

import pytest

from verify.logs import shortlist

SCRIPT = """
import json, pathlib, sys
from tdcore import TD, TLS
from verify.logs import guarantees, shortlist

shortlist.NOTE, shortlist.SOURCE = map(pathlib.Path, sys.argv[1:])
ids = [[claim.id for claim in guarantees.claims_about(learner)] for learner in (TLS(), TD())]
print(json.dumps([ids, "verify.claims.sb.section_4_4" in sys.modules]))
"""


def found(note, source):
    """The ids for TLS and for TD in a new process, and whether it built a claim about neither."""
    root = shortlist.SOURCE.parent
    return json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, note, source], cwd=root))


def test_the_note_is_used_until_the_source_changes(tmp_path):
    note, source = tmp_path / "cache" / "note.json", tmp_path / "claim.py"
    source.write_text("")
    (tls, td), built_all = found(note, tmp_path)
    assert built_all and {"fw.thm-6.1", "beyond.unclipped"} <= set(tls) - set(td) and "sb.eq-10" in td
    assert found(note, tmp_path) == [[tls, td], False]
    source.write_text("changed")
    assert found(note, tmp_path) == [[tls, td], True]


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_note_that_cannot_be_used_costs_only_time(tmp_path, fault):
    (tmp_path / "file").write_text('[[], [["verify.claims.fw')
    note = tmp_path / "file" if fault == "damaged" else tmp_path / "file" / "note.json"
    (tls, _), built_all = found(note, tmp_path)
    assert built_all and "fw.thm-6.1" in tls
