"""The numbers behind the chapter on open problems, and the tables of docs/results.md."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

from tdcore import LSTD
from verify.claims import built_in
from verify.claims.beyond.tls_constant import ABOVE_THREE, tls_constant
from verify.figures import constants, hedged
from verify.figures import open_problems as answers
from verify.statements.assessment import assess

RESULTS = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("id", "gamma", "expected"),
    [
        ("fw.thm-6.1", "1/2", 5),
        ("beyond.tls-constant", "1/4", "16/9"),
        ("beyond.tls-constant", "3/4", 12),
        ("beyond.unclipped", "3/4", 16),
        ("sb.eq-10", "1/2", 18),
        ("beyond.sharp-constant", "1/2", 9),
        ("beyond.rg-constant.tuned", "1/2", "25/9"),
        ("beyond.td-loss-below-half", "1/4", 4),
        ("beyond.td-loss-linearised", "1/2", "4/3"),
    ],
)
def test_the_constant_is_read_from_the_claim(id, gamma, expected):
    assert constants.constant(id, gamma) == Fraction(expected)


def test_forty_trials_refute_the_constant_three():
    assert assess(tls_constant.scaled(Fraction(3, 4)), ABOVE_THREE).outcome == "violated"


@pytest.mark.parametrize(("gamma", "best"), [(0.25, 16 / 9), (0.5, 4), (0.75, 12)])
def test_the_family_closes_on_the_best_constant_like_one_over_k(gamma, best):
    early, late = (best - answers.family_ratio(gamma, k) for k in (10, 20))
    assert 0 < late < 0.6 * early


def test_lstd_loses_what_a_hand_calculation_gives():
    # It predicts (0, 0) and then (2/3, 2). The weight 3/5 loses 1/5 an episode.
    assert answers.lstd_losses(LSTD(a=0))[:2] == pytest.approx([2 - 1 / 5, 2 + 1 / 9 + 1 - 2 / 5])


def test_the_page_of_results_lists_each_erratum_with_its_kind():
    listed = dict(re.findall(r"^\| `((?:fw|sb|classic)\.\S+)` \| (.+?) \|", RESULTS, re.MULTILINE))
    assert listed == {id: claim.erratum.kind for id, claim in built_in().items() if claim.erratum}


def test_the_page_of_results_lists_each_result_past_the_papers():
    names = {id.split(".")[1] for id in built_in() if id.startswith("beyond.")}
    assert {name for name in names if f"`{name}`" not in RESULTS} == set()


def test_the_page_of_results_marks_just_the_claims_that_only_survived():
    marked = {f"beyond.{name}" for name in re.findall(r"^\| `(\S+)` \| `survived` \|", RESULTS, re.MULTILINE)}
    assert marked == {id for id, claim in built_in().items() if claim.expected == "survived"}


@pytest.mark.parametrize("gamma", ["1/2", "9/10"])
def test_the_page_of_results_has_the_constants_of_the_claims(gamma):
    (row,) = re.findall(rf"^\| {gamma} \| (.+) \|$", RESULTS, re.MULTILINE)
    found = hedged.constants(float(Fraction(gamma)))
    columns = hedged.LOWER, hedged.HEDGED, hedged.EXPECTED, hedged.BEST_TLS, hedged.THEOREM
    assert row.split(" | ") == [f"{found[name]:.3g}" for name in columns]
