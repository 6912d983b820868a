"""No neighbour of a true bound gets a proof from the search, if a witness shows it false."""

from dataclasses import replace
from itertools import islice

import pytest

from tests.certificates import neighbours
from verify import find_claim
from verify.proving import attempt


@pytest.mark.parametrize("kind", neighbours.KINDS, ids=lambda kind: kind.__name__)
def test_a_false_neighbour_gets_no_proof(kind):
    claim = replace(find_claim("classic.nlms"), proof="auto")
    assert attempt(claim).support
    false = list(islice(neighbours.false_neighbours(claim, kind, seed=1), 2))
    assert false
    for tried in map(attempt, false):  # with no attack, which would hide a wrong proof
        assert tried.support is None and "found no proof" in tried.failure
