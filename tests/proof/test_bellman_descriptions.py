"""The recurrence behind each proof of section 4 is true of its learner, and the proof fails for a neighbour.

A first-order condition speaks of every point of the set. An assessment tries only a few, so here it is
tried on many, out to the edge, where a linear function is least.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tdcore import Undecided
from verify import sb
from verify.claims import built_in
from verify.evaluation import Enclosures
from verify.proving import attempt
from verify.statements.assessment import bind, first_failure

NEIGHBOURS = [
    ("sb.lemma-4.2.fixed", {"sigma": 8}),
    ("sb.eq-19", {"printed": False}),
    ("sb.eq-20", {"printed": False}),
    ("sb.eq-21", {"printed": False}),
    ("sb.sec-4.2.fixed", {"printed": True}),
    ("sb.sec-4.2.1", {"printed": False}),
    ("sb.eq-22.fixed", {"printed": True}),
    ("sb.sec-4.3", {"printed": True}),
    ("sb.sec-4.4-regret", {"printed": True}),
    ("sb.sec-4.4-regret", {"loss": "td"}),
    ("sb.sec-4.4-sparsity", {"ball": "l2"}),
    ("sb.eq-15.td-loss", {"loss": "bellman"}),
    ("sb.eq-22.kernel", {"printed": True}),
]


def breaks_its_description(claim):
    case = next(each for each in reversed(claim.examples) if len(each["x"][0]) > 1)
    value = bind(claim, case, Enclosures(30))
    # (1 − s², 2s)/(1 + s²) runs round half the circle. The inner circles lie within the L1 ball too.
    slopes = [Fraction(k, 25) for k in range(-25, 25)]
    edge = [np.array([1 - s * s, 2 * s]) / (1 + s * s) * Fraction(case["W"]) for s in slopes]
    edge = [np.append(each, [0] * (value.n - 2)) for each in edge]
    points = [each * sign / shrink for each in edge for sign in (1, -1) for shrink in (1, 2, 8)]
    value.samples = lambda sort: (value.convert(each, sort) for each in points)
    for formula in claim.about[0].follows:
        try:
            if first_failure(value, [formula]):
                return True
        except Undecided:
            continue
    return False


@pytest.mark.parametrize("name", dict(NEIGHBOURS))
def test_the_learner_fits_its_description(name):
    assert not breaks_its_description(built_in()[name])


@pytest.mark.parametrize(("name", "change"), NEIGHBOURS)
def test_a_neighbouring_learner_does_not(name, change, monkeypatch):
    claim = built_in()[name]
    for setting, wrong in change.items():
        monkeypatch.setitem(claim.about[0].parameters, setting, wrong)
    assert breaks_its_description(claim)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *NEIGHBOURS,
        ("sb.sec-4.1.1.ogd", {"printed": True}),
        ("sb.sec-4.2.1", {"schedule": "constant"}),
        ("sb.sec-4.2.fixed", {"schedule": "constant"}),
        ("sb.sec-7", {"loss": "bellman"}),
        ("beyond.td-trace", {"lam": 1}),
        ("beyond.residual-mix", {"mix": 1}),
        ("beyond.signed-eg", {"loss": "td"}),
    ],
)
def test_the_proof_fails_for_a_neighbouring_learner(name, change):
    claim = built_in()[name]
    (run,) = claim.runs
    other = sb.runs(
        run.learner, linear=sb.w in set(run.defines), after=run.after, **(run.parameters | change)
    )
    assert not other.refusal
    assert attempt(replace(claim, about=other)).support is None


@pytest.mark.parametrize(
    "name",
    [
        "lemma-4.2.fixed",
        "eq-42.fixed",
        "eq-43.fixed",
        "eq-19",
        "sec-4.1.1",
        "eq-20",
        "sec-4.1.2.fixed",
        "sec-4.2.fixed",
        "eq-22.fixed",
        "sec-4.2.1",
        "lemma-4.4.fixed",
        "sec-4.3",
        "sec-4.4-stability",
        "sec-4.4-regret",
    ],
)
def test_what_the_paper_says_of_any_set_is_stated_apart_from_the_run(name):
    claim = built_in()[f"sb.{name}"]
    general = claim.then[0]
    assert "∈ F" in str(general)
    assert general.free.isdisjoint({*claim.runs[0].defines, *claim.runs[0].keeps})
    assert (claim.described, claim.trusts) == ((), ())
