"""Certificates that the first release saved are still accepted, whole and with no solver.

The brackets are those that it printed.
"""

import json
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from verify import certified, find_claim
from verify.certificates import recheck
from verify.language import real
from verify.proving import attempt

FOLDER = Path(__file__).parents[1] / "data" / "released" / "certificates"
# The claim, whether it is proved as written and up to a boundary term, and the two ends.
FILES = {
    "lms-memory-2": ("lms", True, False, 1.999, 2),
    "td-star": ("td_star", True, False, 2.66533, Fraction(8, 3)),
    "apart": ("apart", True, False, None, None),
    "budget": ("budget", False, True, 9, 9),
    "lemma-3.2": ("sb.lemma-3.2.fixed", True, True, 2.25, Fraction(9, 4)),
    "rg-long-steps": ("beyond.rg-constant", True, True, 2.77835, Fraction("4.2452")),
    "td-lambda": ("td_lambda", False, True, 1.08889, Fraction("1.089")),
}


@pytest.fixture(autouse=True)
def no_solver(monkeypatch):
    monkeypatch.setitem(sys.modules, "clarabel", None)


def claim_of(name):
    return find_claim(name if "." in name else f"{FOLDER / 'claims.py'}:{name}")


@pytest.mark.parametrize("file", FILES)
def test_a_file_shows_all_that_it_did(file):
    name, stated, factor, lower, upper = FILES[file]
    answer = recheck(claim_of(name), FOLDER / f"{file}.json")
    assert answer.succeeded and (bool(answer.stated), bool(answer.factor)) == (stated, factor)
    assert answer.upper == upper and float(answer.lower or 0) == pytest.approx(lower or 0, rel=1e-5)
    assert answer.saved.to_json().keys() == json.loads((FOLDER / f"{file}.json").read_text()).keys()


def test_a_file_is_a_proof_only_where_the_run_is_as_long_as_its_memory():
    lms, path = claim_of("lms"), FOLDER / "lms-memory-2.json"
    assert "This needs 2 ≤ T" in str(recheck(lms, path))
    (T,) = lms.given[0].free
    short = replace(lms, given=[*lms.given, real("C") == 2], proof=certified(path, lms.then[0]))
    assert "needs 2 ≤ T in `given`" in attempt(short).failure
    assert attempt(replace(short, given=[*short.given, T >= 2])).support


def test_a_file_does_not_prove_a_smaller_constant(tmp_path):
    (tmp_path / "less.json").write_text((FOLDER / "td-star.json").read_text().replace('"8/3"', '"5/2"'))
    answer = recheck(claim_of("td_star"), tmp_path / "less.json")
    assert answer.upper is None and "no weights make its squares" in str(answer)
