"""`--minimize` on bounds whose best constant is known by hand, and the file of a factor."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from tdcore import OGD, InputError
from verify import Claim, certified, check, find_claim, oco, prove
from verify.certificates import recheck
from verify.fw import T, a, loss_of, t, w
from verify.language import REAL, norm, norm2, real, sequence, sum_of
from verify.oco import G, W, g, w_star

C, eta, u, v = real("C"), real("eta"), real("u"), real("v")
ball = oco.runs(OGD, oco.l2_ball, step=eta)
given = [T >= 1, eta > 0, W > 0, norm(w_star) <= W, oco.each_step(norm(g[t]) <= G)]
descent = Claim("descent", about=ball, given=given, then=oco.regret <= W**2 / (2 * eta) + C * eta * G**2 * T)
e = sequence("e", REAL, 0, T)
moves, sizes = sum_of(t, 1, T, (e[t] - e[t - 1]) ** 2), sum_of(t, 1, T, e[t] ** 2)
differences = Claim("differences", given=T >= 1, then=moves <= C * sizes)


def test_projected_gradient_descent_needs_half_of_the_squared_gradients(tmp_path):
    """One step with G = W/η costs WG, which is the bound at C = 1/2."""
    answer = prove(descent, minimize="C")
    assert 0.499 < answer.lower < answer.upper == Fraction(1, 2)
    answer.save(tmp_path / "least.json")
    proof = certified(tmp_path / "least.json", descent.then[0])
    for value, verdict in ((answer.upper, "proved"), (1, "undecided")):
        final = replace(descent, given=[*given, value == C], proof=proof)
        assert check(final, settings={"C": value})[0].verdict == verdict


def test_a_normalised_step_needs_all_of_the_comparators_loss():
    mine = find_claim(str(Path(__file__).parents[2] / "examples" / "mine.py"))
    answer = prove(replace(mine, then=mine.then[0].args[0] <= norm2(w) + C * loss_of(T)(w) / a), minimize="C")
    assert 0.999 < answer.lower < answer.upper == 1


def test_a_constant_is_sought_under_for_all():
    inside = Claim("inside", about=ball, given=given[:3], then=oco.each_state(norm2(oco.w[t]) <= C * W**2))
    assert prove(inside, minimize="C").upper == 1


def test_a_constant_that_no_sample_attains_is_still_found():
    """ηuv ≤ u² + η²v²/4, so η = 3 needs C = 9/4. With no bound on η, no C will do."""
    young = Claim("young", given=[eta > 0, eta <= 3], then=eta * u * v <= u**2 + C * v**2)
    assert Fraction(9, 4) <= prove(young, minimize="C").upper <= Fraction(7, 3)
    unbounded = prove(replace(young, given=eta > 0), minimize="C")
    assert unbounded.upper is None and "Found no proof" in str(unbounded)


def test_a_bound_may_join_the_two_ends_of_the_run():
    """The left side is e[T]² − e[0]², so the right exceeds it by (e[T] − e[0])²."""
    growth = sum_of(t, 1, T, e[t] ** 2 - e[t - 1] ** 2)
    assert prove(Claim("ends", given=T >= 1, then=growth <= 2 * e[T] * (e[T] - e[0])), memory=0).stated


@pytest.fixture(scope="module")
def factor():
    """(p − q)² ≤ 2p² + 2q², with equality if the signs alternate."""
    answer = prove(differences)
    assert answer.lower == answer.upper == 4
    return answer.saved.to_json()


def altered(tmp_path, content, **changes):
    (tmp_path / "factor.json").write_text(json.dumps(content | {"factor": content["factor"] | changes}))
    return recheck(differences, tmp_path / "factor.json")


@pytest.mark.parametrize("changes", [{"weights": ["3"]}, {"step": "[]"}, {"potential": "[]"}])
def test_an_altered_factor_is_not_accepted(factor, tmp_path, changes):
    assert altered(tmp_path, factor).upper == 4
    answer = altered(tmp_path, factor, **changes)
    assert answer.upper is None and not answer.succeeded


@pytest.mark.parametrize("term", ["sum_of(s, 1, t - 1, (e[s] - e[s - 1]) ** 2)", "t", "T * e[t]"])
def test_a_boundary_term_may_not_grow_with_the_run(factor, tmp_path, term):
    """With minus the left side for a potential, the factor 0 would be true, and mean nothing."""
    with pytest.raises(InputError, match="potential is not made of entries"):
        altered(tmp_path, factor, weights=["0"], potential=f"[(-1, {term})]", step="[]")
