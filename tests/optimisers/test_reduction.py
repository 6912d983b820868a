"""One call turns an optimiser's bounds into a guarantee on its predictions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tdcore
from tdcore import InputError, Stream, outcomes, run
from verify import Claim, check, find_claim, oco, predicts_well
from verify.language import ln, n, notation, real, sqrt, substitute
from verify.lemmas.growth import why_sublinear
from verify.lemmas.roots import root
from verify.logs.guarantees import guarantees, lacking
from verify.oco import G, T, sublinear
from verify.proving import attempt

TUNED = find_claim("classic.ogd.tuned")


def noisy_stream(gamma, length=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(length, 3)) / 3
    return Stream(x, x @ [1, -1, 0.5] + rng.normal(size=length) / 10, gamma)


@pytest.mark.parametrize("rule", ["ogd", "eg", "implicit", "ons", "ofw", "adagrad"])
@pytest.mark.parametrize("loss", ["bellman", "td"])
def test_each_rule_has_a_guarantee_with_a_limit_on_each_loss(rule, loss):
    claim = find_claim(f"beyond.{rule}.{loss}")
    [model] = claim.runs
    assert model.learner is tdcore.LEARNERS[rule] and model.parameters["loss"] == loss
    assert claim.proof and notation(claim.then[0]) == "limsup"


def test_a_constant_step_has_a_bound_but_no_limit():
    assert "limsup" not in map(notation, find_claim("beyond.ogd.td.constant-step").then)


@pytest.mark.parametrize("loss", ["bellman", "td"])
def test_the_bound_on_a_log_is_the_formula(loss):
    gamma, W, c, stream = 0.6, 2, 0.1, noisy_stream(0.6)
    learner = tdcore.OGD(step=c, schedule="sqrt-T", W=W, loss=loss)
    X, R, v = np.linalg.norm(stream.x, axis=1).max(), abs(stream.r).max(), outcomes(stream)
    B, E, minus, plus = (1 + gamma) * W * X + R, W * X + R / (1 - gamma), 1 - gamma**2, 1 + gamma**2
    longest = 2 * B * X * (1 + gamma)
    rho, S = (2 * W**2 / c + c * longest**2 / 2) * np.sqrt(stream.T), (c * longest) ** 2
    best = np.linalg.lstsq(stream.x, v)
    assert np.linalg.norm(best[0]) < W
    if loss == "bellman":
        A = (plus**2 * best[1][0] + plus * (rho + 9 * gamma * E**2)) / minus**2
        K = (gamma * X / (1 - gamma)) ** 2 * S
    else:
        A, K = (
            (best[1][0] + rho + E**2 + gamma**2 * X**2 * S / minus) / minus,
            (gamma**2 * X / minus) ** 2 * S,
        )
    [found] = [each for each in guarantees(learner, stream) if each.id == f"beyond.ogd.{loss}"]
    assert found.holds
    assert found.left == pytest.approx(((run(learner, stream).predictions - v) ** 2).sum())
    assert found.right == pytest.approx((np.sqrt(A) + np.sqrt(K)) ** 2)


def test_the_report_says_what_a_guarantee_needs():
    assert lacking(tdcore.OGD()) == ["W"]
    assert lacking(tdcore.EG()) == ["schedule=sqrt-T"]
    assert lacking(tdcore.OGD(W=1)) == []


def test_no_exact_run_is_made_for_a_claim_whose_hypothesis_plainly_fails(monkeypatch):
    """At γ = 1/2 the bound for γ < 1/2 has η = 0, which is a close call."""
    monkeypatch.setattr("verify.logs.replays.as_written", lambda _: pytest.fail("the log was made exact"))
    found = {each.id: each for each in guarantees(tdcore.OGD(W=2), noisy_stream(0.5))}
    assert found["beyond.td-loss-below-half"].broken == ["gamma < 1/2 does not hold: gamma is 0.5"]


@pytest.mark.parametrize("rule", ["ogd", "ons", "adagrad"])
def test_the_td_factor_is_approached(rule):
    """Outcomes grow to 1 over 20 steps, and the last is hidden."""
    gamma = 0.7
    v = np.tile(gamma ** np.arange(19, -1, -1), 11)[:201]
    x = np.where(v == 1, 0, v)
    r = np.where(v[:-1] == 1, 1 - gamma * v[1:], 0)
    guesses = run(tdcore.LEARNERS[rule](loss="td", W=2), Stream(x[:-1, None], r, gamma)).predictions
    ratio = ((guesses - v[:-1]) ** 2).sum() / ((x - v)[:-1] ** 2).sum()
    assert ratio == pytest.approx(1 / (1 - gamma**2), rel=1e-5)


@pytest.mark.parametrize("change", [{"proof": None}, {"then": [TUNED.then[0], oco.regret <= G]}])
def test_a_guarantee_is_not_proved_unless_the_optimisers_bound_is(change):
    guarantee = predicts_well(replace(TUNED, id="my.bound", **change), "td")
    assert check(guarantee)[0].verdict in ("undecided", "refuted")


@pytest.mark.parametrize(
    ("bound", "message"),
    [
        (replace(TUNED, then=TUNED.then[1]), "must conclude `movement <= ...`"),
        (replace(TUNED, given=[*TUNED.given, oco.g[0] == oco.w0]), "may assume only a bound G"),
        (replace(TUNED, about=oco.runs(tdcore.OGD)), "must be over convex_set"),
        (replace(TUNED, about=oco.runs(tdcore.ResidualGradient, oco.convex_set)), "half its size"),
        (find_claim("classic.ogd.strongly-convex"), "strongly convex losses"),
        (find_claim("fw.thm-6.1"), "one optimiser"),
    ],
)
def test_a_claim_that_the_reduction_cannot_use_is_refused_with_the_cause(bound, message):
    with pytest.raises(InputError, match=message):
        predicts_well(bound, "td")


@pytest.mark.parametrize(
    "slow",
    [
        3 + 2 * sqrt(T),
        1 / (G / sqrt(T)) + (G / sqrt(T)) ** 2 * T,
        G * root(T, 8) ** 7,
        n * ln(T / G + 1) + ln(2 * n),
        sqrt(T * (G * (1 + ln(T)))),
    ],
)
def test_slow_growth_is_proved(slow):
    claim = Claim("my.slow", given=G > 0, then=[sublinear(slow), G >= 0], proof=why_sublinear(slow))
    assert check(claim)[0].verdict == "proved"


@pytest.mark.parametrize("fast", [G * T, sqrt(T * T), sqrt(T) * sqrt(T), sqrt(T * (G * T)), T / ln(G)])
def test_linear_growth_is_not_taken_for_slow(fast):
    assert why_sublinear(fast) is None


def test_the_tutorial_takes_a_new_optimiser_to_both_guarantees_in_under_40_lines():
    file = Path(__file__).parents[2] / "examples" / "optimiser.py"
    verdicts = check(str(file))
    assert [each.verdict for each in verdicts] == ["proved"] * 3
    assert all(notation(verdicts[f"my.decay.{loss}"].claim.then[0]) == "limsup" for loss in ("bellman", "td"))
    assert len(file.read_text(encoding="utf-8").splitlines()) < 40


def descent_with_the_step(name):
    """A fixed step's bound, which cites the built-in one."""
    size, known = real(name), find_claim("classic.ogd")
    given, then = (
        [substitute(each, {real("eta"): size}) for each in formulas] for formulas in (known.given, known.then)
    )
    about = oco.runs(tdcore.OGD, oco.convex_set, step=size)
    return Claim("my.step", about=about, given=given, then=then, proof=lambda p: p.use(known, eta=size))


@pytest.mark.parametrize("name", ["gamma", "X", "R", "W", "C"])
def test_a_variable_is_not_taken_for_the_guarantees_own(name):
    with pytest.raises(InputError, match=f"{name} means something else"):
        predicts_well(descent_with_the_step(name), "td")


def test_a_variable_with_a_taken_name_can_be_tuned_away():
    guarantee = predicts_well(descent_with_the_step("gamma"), "td", gamma=real("eta") / sqrt(T))
    assert attempt(guarantee).support is not None


@pytest.mark.parametrize(
    ("tuning", "message"),
    [
        ({"T": 5}, "T cannot be tuned"),
        ({"G": 1}, "lets you tune step"),
        ({"step": 1 / sqrt(oco.t + 1)}, "cannot mention t"),
        ({"step": oco.w_star @ oco.w_star}, "cannot mention w_star"),
        ({"step": real("C")}, "C means something else"),
    ],
)
def test_a_tuning_that_makes_no_sense_is_refused(tuning, message):
    with pytest.raises(InputError, match=message):
        predicts_well(TUNED, "td", **tuning)


def test_the_limit_names_a_hypothesis_that_long_runs_may_break():
    assert (
        "needs T ≤ 10 at every" in predicts_well(replace(TUNED, given=[*TUNED.given, T <= 10]), "td").reading
    )
    assert "not checked" not in predicts_well(TUNED, "bellman").reading
