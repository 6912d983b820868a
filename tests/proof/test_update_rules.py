"""The bounds on FTRL, the implicit step and exp-concave losses, against calculations in plain floats."""

from dataclasses import replace
from math import log, sqrt

import numpy as np
import pytest

import tdcore
from verify.claims import built_in
from verify.claims.beyond.implicit import implicit_bounds, implicit_run
from verify.claims.classic import exp_concavity
from verify.proving import attempt
from verify.statements.assessment import assess
from verify.statements.claim import Claim


def burst(gamma, N, T):
    """One constant feature, and outcomes that are 1 for N steps and then 0."""
    v = (np.arange(T + 1) < N).astype(float)
    return tdcore.Stream(np.ones((T, 1)), v[:-1] - gamma * v[1:], gamma, after=np.ones(1)), v[:-1]


def error_ratio(learner, gamma, N, T):
    stream, v = burst(gamma, N, T)
    return np.sum((tdcore.run(learner, stream).predictions - v) ** 2) / N


def ftrl(gamma):
    return tdcore.FTRL(1, "sqrt-T", loss="td", W=1 / (1 - gamma))


@pytest.mark.parametrize("gamma", [0.5, 0.75, 0.9])
def test_ftrl_on_the_td_loss_predicts_the_mean_of_its_own_targets(gamma):
    N, T = 100, 5000
    stream, v = burst(gamma, N, T)
    targets, means = 0.0, []
    for t in range(T):
        means.append(targets / (sqrt(T) / 2 + t))
        targets += stream.r[t] + gamma * means[-1]
    assert tdcore.run(ftrl(gamma), stream).predictions == pytest.approx(means)
    assert np.sum((means - v) ** 2) / N >= (1 - gamma) ** 2 / 4 * log(T / (2 * N))


def test_its_error_grows_with_the_silence_and_that_of_gradient_descent_does_not():
    """After the burst f falls like t^(γ − 1), so at γ = 3/4 the sum of its squares grows like √T."""
    gamma, N = 0.75, 400
    learner = tdcore.FTRL(1, loss="td", W=4)  # one penalty for both horizons
    short, long = (error_ratio(learner, gamma, N, K * N) for K in (64, 256))
    assert long / short == pytest.approx(2, rel=0.15) and long > 10
    descent = tdcore.OGD(1, "sqrt-T", loss="td", W=4)
    assert error_ratio(descent, gamma, N, 256 * N) < 1 / (1 - gamma**2)


def test_the_counterexample_is_not_proved_below_one_half():
    claim = built_in()["beyond.ftrl-td-loss.counterexample"]
    given = [each for each in claim.given if str(each) != "1/2 ≤ gamma"]
    assert len(given) == len(claim.given) - 1
    assert attempt(replace(claim, given=given)).support is None


@pytest.mark.parametrize("loss", ["bellman", "td"])
def test_the_implicit_bounds_are_proved_and_hold_on_a_run(loss):
    bounds, run = implicit_bounds(loss), implicit_run(loss)
    given = [each for each in bounds.given if each not in set(run.follows)]
    claim = Claim("my.implicit", about=run, given=given, then=bounds.then, proof=lambda p: p.use(bounds))
    assert attempt(claim).support is not None
    case = {"gamma": "1/2", "x": [[1], ["-1/2"], [1], [0]], "r": [1, -1, "1/2"], "tail": 0}
    case |= {"X": 1, "R": 1, "W": 1, "step": "1/8", "w0": [-1], "w_star": [1]}
    assert assess(claim, case).outcome == "holds"


def test_the_logarithmic_loss_breaks_the_curvature_at_twice_the_allowed_beta():
    """l(w) = −ln w is 1-exp-concave. At w = 1 and w* = 3, G = 1 and D = 2, and ρ is ln 3, above 1.09."""
    claim, lemma = built_in()["classic.exp-concave"], exp_concavity
    case = {"G": 1, "D": 2, "gradient": [-1], "away": [-2], "alpha": 1, "rho": "109/100"}
    assert assess(claim, case | {"beta": "1/4"}).outcome == "holds"
    bolder = replace(claim, given=[*claim.given[:-1], lemma.beta * lemma.G * lemma.D <= 1], proof=None)
    assert assess(bolder, case | {"beta": "1/2"}).outcome == "violated"
