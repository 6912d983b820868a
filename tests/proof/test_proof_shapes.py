"""The shorthands for induction and for arguments about all values prove what is true, and only that."""

import pytest

from verify.claims import built_in
from verify.language import for_all, for_any, implies, integer, real, sum_of
from verify.lemmas.words import for_each, inductive_lemma, lemma
from verify.proof.acceptance import closed
from verify.proof.terms import ProofError
from verify.proving import attempt

T, t, j, q = integer("T"), integer("t"), integer("j"), real("q")


def odd_numbers(extra):
    return inductive_lemma(T >= 0, sum_of(t, 1, T, 2 * t - 1) == T**2 + extra, j, 0, T)(lambda p, _: [])


def by_induct(extra):
    return lemma(T >= 0, sum_of(t, 1, T, 2) == (2 + extra) * T)(
        lambda p: p.induct(j, 0, T, sum_of(t, 1, j, 2) == (2 + extra) * j)
    )


def each_index(extra):
    goal = for_all(t, 1, T, 2 * q * t <= q**2 + t**2)
    return lemma([], goal)(for_each(t, 1 + extra, T)(lambda p: p.square(q - t)))


def under_a_hypothesis(extra):
    return lemma([], for_any(q, implies(q >= 1, 2 * q * j <= q**2 + j**2)))(
        lambda p: p.for_any(q, given=q >= 1 + extra)(lambda: p.square(q - j))
    )


@pytest.mark.parametrize("make", [odd_numbers, by_induct, each_index, under_a_hypothesis])
def test_a_shorthand_proves_its_lemma_and_fails_when_it_is_off_by_one(make):
    assert make(0).citation().conclusion is closed(make(0).statement)
    with pytest.raises(ProofError):
        make(1).citation()


@pytest.mark.parametrize("name", ["fw.thm-6.1", "fw.thm-7.1"])
def test_the_bounds_for_tls_rest_on_vovks_as_in_the_paper(name):
    assert "fw.thm-3.2-i" in [each.id for each in attempt(built_in()[name]).cited]
