"""`proof="auto"`: textbook bounds with symbolic parameters, their false neighbours, and a faulty solver."""

import sys
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from tdcore import (
    OGD,
    InputError,
    Learner,
    Optimiser,
    TDStar,
    Vovk,
    WidrowHoff,
    add_outer,
    add_scaled,
    clip,
    dot,
)
from verify import Claim, attack, check, find_claim, fw, oco
from verify.auto import by_invariant, numeric, tactic
from verify.auto.potentials import Plan
from verify.auto.search import Search
from verify.auto.source import parsed
from verify.certificates import proof_script
from verify.fw import A, T, Y, a, gamma, loss, loss_of, t, w, weights, x, y, y_hat
from verify.language import REAL, det, for_all, ln, norm, norm2, power, real, sequence, sqrt, sum_of
from verify.oco import G, g, w_star
from verify.proving import attempt

eta, beta, X = real("eta"), real("beta"), real("X")
e = sequence("e", REAL, 0, T)
short = [T >= 1, eta > 0, X > 0, for_all(t, 1, T, norm2(x[t]) <= X**2)]


@dataclass(frozen=True)
class SignError(Learner):
    eta: float = 1

    @staticmethod
    def update(s, x, r, x_next, end):
        add_scaled(s.w, s.eta if r > dot(s.w, x) else -s.eta, x)


@dataclass(frozen=True)
class ClippedLMS(Learner):
    eta: float = 1
    Y: float = 1

    @staticmethod
    def predict(s, x):
        return clip(dot(s.w, x), s.Y)

    @staticmethod
    def update(s, x, r, x_next, end):
        add_scaled(s.w, s.eta * (r - clip(dot(s.w, x), s.Y)), x)


@dataclass(frozen=True)
class Momentum(Optimiser):
    eta: float = 1
    beta: float = 0

    def start(self, task):
        return super().start(task) | {"m": task.zeros(task.n)}

    @staticmethod
    def learn(s, g):
        s.m[:] = s.beta * s.m + (1 - s.beta) * g
        add_scaled(s.w, -s.eta, s.m)


@dataclass(frozen=True)
class RunningMean(Learner):
    def start(self, task):
        return {"mean": task.zeros(1), "count": task.zeros(1)}

    @staticmethod
    def predict(s, x):
        return s.mean[0]

    @staticmethod
    def update(s, x, r, x_next, end):
        s.count[0] += 1
        s.mean[0] += (r - s.mean[0]) / s.count[0]


@dataclass(frozen=True)
class HeavyBall(Momentum):
    @staticmethod
    def learn(s, g):  # m is the weights of the step before
        move = s.beta * (s.w - s.m) - s.eta * g
        s.m[:] = s.w
        s.w[:] += move


@dataclass(frozen=True)
class InverseUpdate(Learner):
    def start(self, task):
        return {"w": task.zeros(task.n), "P": task.identity(task.n)}

    @staticmethod
    def update(s, x, r, x_next, end):
        k = s.P @ x
        s.w[:] += (r - dot(s.w, x)) / (1 + dot(x, k)) * k
        add_outer(s.P, -1 / (1 + dot(x, k)), k, k)


def bound(name, about, given, then):
    return Claim(name, about=about, given=given, then=then, proof="auto")


def absolute_loss(predictions):
    return sum_of(t, 1, T, abs(y[t] - predictions))


momentum = oco.runs(Momentum, eta=eta, beta=beta)
damped = [T >= 1, eta > 0, beta >= 0, beta < 1, G > 0, oco.gradients_bounded]
lms = bound(
    "lms",
    fw.runs(WidrowHoff, step=eta, outcomes=None),
    [*short, eta * X**2 < 1],
    loss[T] <= loss_of(T)(w) / (1 - eta * X**2) + norm2(w) / eta,
)
sign_error = bound(
    "sign-error",
    fw.runs(SignError, eta=eta, outcomes=None),
    short,
    absolute_loss(y_hat[t]) <= absolute_loss(w @ x[t]) + norm2(w) / (2 * eta) + eta * X**2 * T / 2,
)
descent = bound(
    "descent",
    oco.runs(OGD, step=eta),
    [T >= 1, eta > 0],
    oco.regret <= norm2(w_star) / (2 * eta) + eta / 2 * oco.total(norm2(g[t])),
)
roots = bound("roots", (), T >= 0, sum_of(t, 1, T, 1 / sqrt(t)) <= 2 * sqrt(T))
BOUNDS = [
    lms,
    sign_error,
    descent,
    roots,
    bound(
        "scalar-state",
        fw.runs(RunningMean, outcomes=None),
        T >= 1,
        sum_of(t, 1, T, (1 - 1 / t) * (y[t] - y_hat[t]) ** 2) <= sum_of(t, 1, T, (y[t] - real("c")) ** 2),
    ),
    bound(
        "norms",
        oco.runs(OGD, oco.l2_ball, step=eta),
        [T >= 1, eta > 0, oco.W > 0, norm(w_star) <= oco.W, oco.each_step(norm(g[t]) <= G)],
        oco.regret <= oco.W**2 / (2 * eta) + eta * G**2 * T / 2,
    ),
    bound(
        "clipped",
        fw.runs(ClippedLMS, eta=eta, Y=Y, outcomes=None),
        [*short, Y > 0, 2 * eta * X**2 <= 1, fw.outcomes_bounded],
        loss[T] <= 2 * loss_of(T)(w) + norm2(w) / eta,
    ),
    bound(
        "implicit",
        fw.runs(TDStar, step=eta, lam=0),
        [*short, gamma >= 0, gamma < 1, eta * X**2 < 1],
        (1 - gamma**2) * loss[T] <= loss_of(T)(w) / (1 - eta * X**2) + norm2(w) / eta,
    ),
    bound(
        "second-order",
        fw.runs(Vovk, a=a, outcomes=None),
        [T >= 1, a > 0, fw.outcomes_bounded],
        loss[T] <= loss_of(T)(w) + a * norm2(w) + Y**2 * ln(det(A[T] / a)),
    ),
    bound(
        "momentum",
        momentum,
        damped,
        [
            oco.each_state(norm2(momentum.state.m[t]) <= G**2),
            oco.regret <= norm2(w_star) / (2 * eta) + eta * G**2 * T * (1 + beta) / (2 * (1 - beta)),
        ],
    ),
    bound(  # its weights grow without limit as β nears 1
        "heavy-ball",
        oco.runs(HeavyBall, eta=eta, beta=beta),
        damped,
        oco.regret
        <= (1 - beta) * norm2(w_star) / (2 * eta) + eta * (1 + beta) * G**2 * T / (2 * (1 - beta) ** 2),
    ),
    bound(
        "contraction",
        (),
        [T >= 0, beta > 0, for_all(t, 1, T, e[t] ** 2 <= beta * e[t - 1] ** 2)],
        e[T] ** 2 <= power(beta, T) * e[0] ** 2,
    ),
]


def failure_of(claim):
    tried = attempt(claim)
    assert tried.support is None
    return tried.failure


@pytest.mark.parametrize("claim", BOUNDS, ids=lambda claim: claim.id)
def test_a_textbook_bound_is_proved_for_all_its_parameters(claim):
    assert attempt(claim).failure == ""


@pytest.mark.parametrize(
    "name",
    ["fw.thm-3.2-i", "fw.thm-3.2-ii", "fw.eq-3.3", "sb.lemma-3.1", "classic.ogd.tuned", "classic.perceptron"],
)
def test_a_built_in_claim_needs_no_written_proof(name):
    tried = attempt(replace(find_claim(name), proof="auto"))
    assert tried.support and not tried.cited


def test_a_mutant_that_a_witness_refutes_gets_no_proof():
    mutant = descent.scaled(Fraction(3, 4))
    assert attack(mutant, evaluations=600, until_refuted=True, shrink=False).witness
    failure = failure_of(replace(mutant, proof="auto"))
    assert "found no proof" in failure and "Tried quadratics in the state" in failure


def test_a_bound_that_fails_only_beyond_the_samples_gets_no_proof():
    """Σ 1/√t is about 2√T − 1.46, so this is false from T = 10¹² or so, where no sample lies."""
    far = replace(roots, then=sum_of(t, 1, T, 1 / sqrt(t)) <= (2 - Fraction(1, 10**6)) * sqrt(T))
    assert "found no proof" in failure_of(far)


@pytest.mark.parametrize("value", [0, 1, np.nan, 1e300])
def test_nonsense_from_the_solver_proves_nothing_false(monkeypatch, value):
    monkeypatch.setattr(numeric, "minimise", lambda cost, *_: (np.full(len(cost), float(value)), 0.0))
    monkeypatch.setattr(tactic, "SECONDS", 0.3)
    assert "found no proof" in failure_of(replace(descent.scaled(Fraction(3, 4)), proof="auto"))


def test_a_solver_that_fails_or_is_too_slow_leaves_the_claim_undecided(monkeypatch):
    monkeypatch.setitem(sys.modules, "clarabel", None)
    (verdict,) = check(descent)
    assert verdict.verdict == "undecided" and "the solver failed" in verdict.reason
    monkeypatch.setattr(tactic, "SECONDS", 0)
    assert "stopped after 0 s" in failure_of(descent)


def test_a_hypothesis_that_cannot_be_read_is_named():
    unread = replace(descent, about=(), given=[T >= 1, w_star != g[0]])
    assert "could not be read, and was not used: w_star ≠ g[0]" in failure_of(unread)


def test_a_matrix_that_no_potential_has_is_named(monkeypatch):
    monkeypatch.setattr(tactic, "Search", partial(Search, plans=[Plan(), Plan(linear=True)]))
    failure = failure_of(bound("rls", fw.runs(InverseUpdate, outcomes=None), T >= 1, loss[T] <= 0))
    assert "No potential had s.P" in failure and "Error" not in failure
    gram = bound("vovk", fw.runs(Vovk, a=a, outcomes=None), [T >= 1, a > 0], loss[T] <= 0)
    assert "No potential had" not in failure_of(gram)


@pytest.mark.parametrize("name", ["fw.thm-3.1", "fw.eq-4.1", "fw.eq-b.5"])
def test_circular_equations_and_a_zero_penalty_end_in_a_message(monkeypatch, name):
    monkeypatch.setattr(tactic, "SECONDS", 0.8)
    claim = find_claim(name)
    assert "found no proof of" in failure_of(replace(claim, then=claim.then[-1], proof="auto"))


def test_a_hand_proof_may_give_only_the_invariant():
    def proof(p):
        invariant = (
            loss[t] + norm2(weights[t + 1] - w) / eta <= loss_of(t)(w) / (1 - eta * X**2) + norm2(w) / eta
        )
        return by_invariant(p, t, 0, T, invariant)(T), p.square(weights[T + 1] - w) * (1 / eta)

    assert attempt(replace(lms, proof=proof)).failure == ""


@pytest.mark.parametrize("claim", [lms, sign_error], ids=lambda claim: claim.id)
def test_a_printed_script_proves_its_claim_with_no_solver_and_no_other(claim, monkeypatch):
    pasted = {}
    exec(proof_script(claim), pasted)
    monkeypatch.setitem(sys.modules, "clarabel", None)
    assert attempt(replace(claim, proof=pasted["proof"])).failure == ""
    assert failure_of(replace(claim.scaled(Fraction(3, 4)), proof=pasted["proof"]))


@pytest.mark.parametrize(
    "text",
    ["print(1)", "[(eta.__class__,)]", "[(eta ** 999,)]", "[(0.5,)]", "[(other,)]", "[", "eta", "Cases(1)"],
)
def test_a_certificate_holds_only_the_words_of_an_argument(text):
    with pytest.raises(InputError, match="cannot be read"):
        parsed(text, [lms.statement])


def test_a_misspelt_request_is_refused():
    assert 'a function or "auto"' in attempt(replace(lms, proof="automatic")).failure
