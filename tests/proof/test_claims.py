"""The verdicts on the built-in claims, their certificates, and that their proofs fail for false mutants."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
from mutants import mutants
from second_opinion import confirms, recorded

from verify.book.execute import NOTEBOOKS, read
from verify.book.reference import lemmas_behind
from verify.claims import built_in
from verify.language import real
from verify.language.legibility import means_what_it_shows
from verify.language.printing import printed_parts
from verify.proof.acceptance import accept, closed
from verify.proof.normal import normal
from verify.proof.terms import ProofError
from verify.proving import attempt, searched
from verify.search import survey
from verify.statements.assessment import assess
from verify.verdict import MANY, check

CLAIMS = built_in()
WITH_PROOFS = [name for name, claim in CLAIMS.items() if claim.proof]


@pytest.fixture(scope="module")
def checked():
    with recorded() as certificates:
        return check(), certificates


@pytest.fixture(scope="module")
def table(checked):
    return checked[0]


@pytest.fixture(scope="module")
def obligations(checked):
    assert len(checked[1]) > 1000
    return checked[1]


def test_every_verdict_is_the_declared_one(table):
    assert {each.id: each.reason for each in table if not each.as_expected} == {}


def test_the_books_front_page_holds_and_is_stored_as_it_runs(table, monkeypatch):
    """This stands in for nbval, which would check every claim again."""
    monkeypatch.setattr("verify.check", lambda seed: {0: table}[seed])
    names, searched = {}, re.compile(r'<span class="searched">.*?</span>')
    for cell in (each for each in read(NOTEBOOKS / "index.ipynb").cells if each.cell_type == "code"):
        exec(cell.source, names)
        if "parameters" not in cell.metadata.tags:
            (stored,), fresh = cell.outputs, eval(cell.source.splitlines()[-1], names)
            assert searched.sub("", fresh.source) == searched.sub("", stored.data["text/html"])
    assert names["verdicts"] is table


def test_every_printed_step_means_what_it_shows(table):
    """The checker reads meanings, and a proof that takes a term apart could leave a false name on one."""
    arguments = [each.argument for each in table]
    lemmas = lemmas_behind(cited for each in arguments for cited in each.cited)
    steps = [step for each in (*arguments, *(each.argument for each in lemmas)) for step in each.steps]
    printed = printed_parts(step.statement for step in steps)
    assert len(steps) > 3000
    assert [each for each in printed if each.op == "named" and not means_what_it_shows(each)] == []


def test_every_statement_of_the_papers_has_a_claim():
    with (Path(__file__).parent / "statements.tsv").open(encoding="utf-8") as file:
        ids = [row["id"] for row in csv.DictReader(file, delimiter="\t")]
    assert len(ids) == 57
    assert [name for name in ids if name not in CLAIMS] == []


def test_every_refuted_statement_has_an_erratum_and_a_repair(table):
    for each in table:
        if each.verdict == "refuted" and each.id.startswith(("fw.", "sb.")):
            assert table[f"{each.id}.fixed"].verdict in ("proved", "survived")
            assert set(each.claim.erratum.affects) <= set(CLAIMS)
        if each.verdict == "survived":
            assert each.claim.missing


def test_every_witness_in_the_table_replays(table):
    witnesses = [(each.claim, each.to_json()["witness"]) for each in table if each.findings.witness]
    assert witnesses
    for claim, witness in witnesses:
        assert assess(claim, witness["values"]).outcome == "violated"


def test_sympy_multiplies_out_every_certificate(obligations):
    for goal, parts, _, products in obligations:
        gaps = [each.args[1] - each.args[0] for each in [goal, *(f for _, fs in parts for f in fs)]]
        # One product at least for each gap that is not zero, since each is multiplied by a weight.
        assert products >= sum(bool(normal(each)) for each in gaps), goal


def test_z3_confirms_every_certificate(obligations):
    assert [goal for goal, *rest, _ in obligations if not confirms(goal, *rest)] == []


def test_z3_would_object_to_a_wrong_one():
    p, q = real("p"), real("q")
    assert confirms(2 * p * q <= p**2 + q**2, [(1, [(p - q) ** 2 >= 0])], [])
    assert confirms(2 * p * q <= p**2 + q**2, [(1, [(p + q) ** 2 >= 0])], []) is False
    assert confirms(p / p == 1, [], [p])
    assert confirms(p / p == 1, [], []) is False
    assert confirms(1 / p + 1 / q == (p + q) / (p * q), [], [p * q, q, p])
    assert confirms(1 / p + 1 / q == 2 / (p * q), [], [p * q, q, p]) is False


def is_false(mutant):
    return any(assess(mutant, case, precisions=[50]).outcome == "violated" for case in mutant.examples)


@pytest.mark.parametrize("name", WITH_PROOFS)
def test_the_proof_fails_for_a_mutant_that_a_witness_shows_false(name, table):
    claim = CLAIMS[name]
    mutant = next(filter(is_false, mutants(claim)), None)
    mutant = mutant or next(each for each in mutants(claim) if survey(each, {}, 0).witness)
    assert attempt(mutant).support is None
    # Nor does the checker take the original's theorem for it.
    cited = {each.id: each.statement for each in map(CLAIMS.get, table[name].depends_on)}
    with pytest.raises(ProofError):
        accept(closed(mutant.statement), claim.derivation(searched)[1], cited)


@pytest.mark.parametrize("name", ["fw.eq-2.1", "fw.eq-6.1", "fw.thm-6.2"])
def test_no_false_change_of_a_sign_or_an_index_is_proved(name):
    false = list(filter(is_false, mutants(CLAIMS[name])))
    assert len(false) >= 3
    assert all(attempt(each).support is None for each in false)
    assert check(false[0])[0].verdict == "refuted"


def test_breaking_a_lemma_takes_proved_from_all_that_rests_on_it(table, monkeypatch):
    broken = "fw.thm-3.2-ii"
    above = {broken}
    for _ in table:
        above |= {each.id for each in table if above.intersection(each.depends_on)}
    assert {"fw.thm-3.1", "fw.cor-6.1"} < above
    monkeypatch.setitem(vars(CLAIMS[broken]), "proof", lambda _: [])
    after = check(*above, "fw.eq-2.1")
    assert {each.id for each in after if each.verdict == "undecided"} == above
    assert after["fw.eq-2.1"].verdict == "proved"


def test_a_learner_that_departs_from_its_description_loses_proved():
    from tdcore import Ridge

    claim = CLAIMS["fw.thm-3.2-i"]
    (model,) = claim.about
    from verify.fw import runs

    wrong = runs(Ridge, follows=model.follows, outcomes=None, **model.parameters)
    assert check(replace(claim, about=wrong))[0].verdict in ("refuted", "undecided")


def test_workers_find_what_one_process_does(table):
    shared = check("fw.thm-3.*", "fw.eq-[2-6].*", "sb.thm-3.3*", jobs=2)
    assert len(shared) >= MANY
    assert [each.to_json() for each in shared] == [table[each.id].to_json() for each in shared]
