"""What `prove --check` prints of an altered file was checked, and what cannot be checked gets a message."""

import json

import pytest

from tdcore import InputError
from verify import Claim, prove
from verify.certificates import recheck
from verify.fw import T, t
from verify.language import REAL, real, sequence, sum_of

e, C = sequence("e", REAL, 0, T), real("C")
moves, sizes = sum_of(t, 1, T, (e[t] - e[t - 1]) ** 2), sum_of(t, 1, T, e[t] ** 2)


def differences(factor, *earlier):
    """(p − q)² ≤ 2p² + 2q², with equality if the signs alternate. So the best factor is 4."""
    return Claim("differences", given=T >= 1, then=[*earlier, moves <= factor * sizes + 2 * e[0] ** 2])


@pytest.fixture
def rechecked(tmp_path):
    def with_these(claim, **parts):
        empty = dict.fromkeys(["minimized", "stated", "factor", "period", "case"])
        content = {"format": 1 + ("arguments" in parts), "claim": claim.id, "settings": {}, **empty, **parts}
        (tmp_path / "file.json").write_text(json.dumps(content))
        return recheck(claim, tmp_path / "file.json")

    return with_these


@pytest.mark.parametrize("extra", ["[(5, e[0] <= -1)]", "[(5, 3)]", "[]"])
def test_an_argument_that_nothing_uses_is_not_printed_as_proof(rechecked, extra):
    proof = (
        "Induction(t, 0, T, invariant=sum_of(s, 1, t, (e[s] - e[s - 1]) ** 2) + 2 * e[t] ** 2"
        " <= 4 * sum_of(s, 1, t, e[s] ** 2) + 2 * e[0] ** 2,"
        " base=[], step=[(1, square(e[t] + e[t - 1]))], end=[(2, square(e[T]))])"
    )
    assert rechecked(differences(4), arguments=[proof]).succeeded
    answer = rechecked(differences(4), arguments=[proof, extra])
    assert not answer.stated and "more arguments than inequalities" in str(answer)


def test_a_witness_against_an_earlier_conclusion_is_no_lower_end(rechecked):
    claim = differences(C, e[0] <= real("c"))
    earlier = rechecked(claim, minimized="C", case={"e": ["2", "0"], "c": "1", "C": "100"})
    assert earlier.lower is None and "does not refute" in str(earlier)
    assert rechecked(claim, minimized="C", case={"e": ["1", "-1"], "c": "1", "C": "1"}).lower == 1


def test_the_search_for_a_lower_end_passes_over_an_earlier_conclusion():
    answer = prove(differences(C, e[0] <= 1), minimize="C")
    assert answer.succeeded and 2 <= answer.lower < 4 <= answer.upper


def test_a_list_is_no_dimension(rechecked):
    answer = rechecked(differences(4), period=2, case={"e": ["1", "-1"] * 6, "n": [["1"]]})
    assert answer.lower is None and "n must be a whole number" in str(answer)


def test_a_formula_too_long_for_python_is_refused(rechecked):
    wide = {f"e[t+{i}]": "1" for i in range(300)}
    parts = {"settings": {}, "memory": 0, "distance": "0", "budgets": [], "step": [], "ends": []}
    factor = parts | {"potential": [["1", wide, {"e[t]": "1"}]] * 300, "weights": ["4"]}
    with pytest.raises(InputError, match="too long to check"):
        rechecked(differences(4), factor=factor)
