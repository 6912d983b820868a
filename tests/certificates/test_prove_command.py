"""`tdverify prove`, against constants that were worked out by hand."""

import json
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

from verify.cli import main

MINE = """
from fractions import Fraction
from pathlib import Path

from tdcore import WidrowHoff
from verify import Claim, certified
from verify.fw import T, loss, loss_of, runs, t, w, x
from verify.language import for_all, norm2, real

step, C = real("step"), real("C")
lms = runs(WidrowHoff, step=step, outcomes=None)
given = [T >= 1, step > 0, for_all(t, 1, T, step * norm2(x[t]) <= Fraction(1, 2))]


def claim(name, factor):
    bound = loss[T] <= factor * loss_of(T)(w) + norm2(w) / step
    proof = certified(Path(__file__).with_name("true.json"), bound)
    return Claim(name, about=lms, given=given, then=bound, proof=proof)


true, false, unknown = claim("true", 2), claim("false", Fraction(199, 100)), claim("unknown", C)
"""


def tdverify(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def report(*words, status=0):
    result = tdverify("prove", *words, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


@pytest.fixture
def stored():
    return Path(__file__).parents[1] / "data" / "released" / "certificate-rg.json"


@pytest.mark.parametrize(
    ("claim", "gamma", "constant"),
    [
        ("beyond.sharp-constant", "1/2", 9),
        ("beyond.sharp-constant", "9/10", 361),
        ("beyond.rg-constant", "1/2", Fraction(25, 9)),
        ("beyond.td-loss-below-half", "1/4", 4),
        ("beyond.td-loss-linearised", "1/2", Fraction(4, 3)),
    ],
)
def test_the_known_constants_are_bracketed(claim, gamma, constant):
    found = report(claim, f"--set=gamma={gamma}")
    assert (
        0.999 * constant < Fraction(found["lower"]) <= constant <= Fraction(found["upper"]) < 1.001 * constant
    )
    assert found["factor"]["then"].endswith("boundary")
    assert "e*[t]" in found["factor"]["main_term"]


def test_the_td_loss_has_no_constant_at_one_half():
    result = tdverify("prove", "beyond.td-loss-below-half", "--set=gamma=1/2")
    assert result.exit_code == 1 and "Proved" not in result.stdout
    assert "Found no certificate." in result.stdout and "Refuted for every factor," in result.stdout


def test_a_wrong_boundary_term_is_not_proved_and_its_repair_is():
    assert report("sb.lemma-3.2", "--set=gamma=1/2", status=1)["stated"] is None
    assert report("sb.lemma-3.2.fixed", "--set=gamma=1/2")["stated"]["given"][0] == "gamma = 1/2"


def test_a_saved_certificate_is_the_proof_of_its_own_claim_and_of_no_false_one(mine):
    assert report(f"{mine}:true", "--out", mine.with_name("true.json"))["stated"]
    verdicts = json.loads(tdverify("check", f"{mine}:true", f"{mine}:false", "--json").stdout)["claims"]
    assert verdicts[0]["verdict"] == "proved" and verdicts[1]["verdict"] in ("refuted", "undecided")


def test_a_proof_is_printed_as_formulas_and_its_file_is_checked_again(tmp_path):
    text = tdverify("prove", "sb.lemma-3.1", "--out", tmp_path / "proof.json").stdout
    assert "Proved as written" in text and "gamma·(e[t + 1] - e[t])^2" in text
    assert report("sb.lemma-3.1", "--check", tmp_path / "proof.json")["stated"]
    altered = (tmp_path / "proof.json").read_text().replace("e[t + 1] - e[t]", "e[t] + e[t + 1]")
    (tmp_path / "proof.json").write_text(altered)
    assert report("sb.lemma-3.1", "--check", tmp_path / "proof.json", status=1)["stated"] is None


def test_a_failure_says_whether_the_claim_is_refuted():
    result = tdverify("prove", "sb.lemma-3.2")
    assert result.exit_code == 1 and "The claim is refuted" in result.stdout


def test_a_missing_certificate_is_a_failed_proof(mine):
    (verdict,) = json.loads(tdverify("check", f"{mine}:true", "--json").stdout)["claims"]
    assert verdict["verdict"] == "undecided" and "true.json" in verdict["reason"]


def test_an_unknown_constant_is_bracketed_by_a_proof_and_a_witness(mine):
    """With step·‖x‖² ≤ β the constant is 1/(1 − β): x = 1, y = 2 and w = 1 attain it in one trial."""
    found = report(f"{mine}:unknown", "--minimize=C", "--out", mine.with_name("c.json"))
    assert 1.99 < Fraction(found["lower"]) < 2 == Fraction(found["upper"])
    assert report(f"{mine}:unknown", "--check", mine.with_name("c.json")) == found


def test_a_saved_certificate_is_checked_with_no_solver(stored, monkeypatch):
    monkeypatch.setitem(sys.modules, "clarabel", None)
    found = report("beyond.rg-constant", "--check", stored)
    assert found["lower"] == "25/9" and "kappa ≤ 1/100000" in found["factor"]["given"]
    refusal = tdverify("prove", "beyond.rg-constant", "--set=gamma=1/2")
    assert refusal.exit_code == 1 and "the solver failed" in refusal.output


@pytest.mark.parametrize(
    ("part", "key", "value", "lost"),
    [
        ("factor", "weights", ["2.77"], "upper"),
        ("factor", "distance", "0", "upper"),
        ("factor", "step", [], "upper"),
        ("case", "w_star", ["0"], None),
        ("case", "tail", "7", "lower"),
        ("case", "gamma", "3/4", "lower"),
    ],
)
def test_an_altered_file_claims_no_more_than_it_shows(stored, tmp_path, part, key, value, lost):
    content = json.loads(stored.read_text())
    content[part][key] = value
    (tmp_path / "altered.json").write_text(json.dumps(content))
    found = report("beyond.rg-constant", "--check", tmp_path / "altered.json", status=int(bool(lost)))
    assert found[lost] is None if lost else found["lower"] == "1"  # w* = 0 is the stalled learner itself


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "not a certificate file"),
        (lambda text: "[]", "not a certificate file"),
        (lambda text: text.replace('"format": 1', '"format": 3'), "format 3"),
        (lambda text: text.replace('"memory": 0', '"memory": 99'), "memory must be"),
        (lambda text: text.replace('"distance"', '"length"'), "lacks the key 'distance'"),
        (lambda text: text.replace('"1/2"', '"1/4"', 1), "other settings"),
        (lambda text: text.replace('"v[t]"', '"print(1)"'), "not part of this claim"),
        (lambda text: text.replace("beyond.rg-constant", "sb.eq-10"), "a certificate for 'sb.eq-10'"),
    ],
)
def test_a_damaged_file_is_refused(stored, tmp_path, change, message):
    (tmp_path / "bad.json").write_text(change(stored.read_text()))
    result = tdverify("prove", "beyond.rg-constant", "--check", tmp_path / "bad.json")
    assert result.exit_code == 2 and message in result.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("beyond.rg-constant --script --json", "leave out"),
        ("beyond.rg-constant --set=gama=1/2", "Did you mean 'gamma'"),
        ("beyond.rg-constant --set=gamma=1/2 --memory=9", "from 0 to 3"),
        ("beyond.rg-constant --set=gamma=1/2 --minimize=kappa", "linearly"),
        ("beyond.rg-constant --set=gamma=1/2 --minimize=gamma", "is fixed"),
        ("beyond.rg-constant --set=gamma=1/2 --check=file.json", "leave out"),
    ],
)
def test_what_cannot_be_searched_is_refused(words, message):
    result = tdverify("prove", *words.split())
    assert result.exit_code == 2 and message in result.output
