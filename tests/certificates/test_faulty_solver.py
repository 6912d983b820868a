"""Whatever Clarabel does, a verdict is the checker's or a witness's. It is replaced here at its own door."""

from fractions import Fraction
from types import SimpleNamespace

import clarabel
import numpy as np
import pytest

from verify import Claim, check, prove
from verify.auto import tactic
from verify.auto.errors import Stopped
from verify.certificates import prover
from verify.fw import T, t
from verify.language import REAL, real, sequence, sum_of
from verify.proving import attempt

SOLVER = clarabel.DefaultSolver
e, C = sequence("e", REAL, 0, T), real("C")


def differences(factor):
    """(p − q)² ≤ 2p² + 2q², with equality if the signs alternate. So the best factor is 4."""
    bound = sum_of(t, 1, T, (e[t] - e[t - 1]) ** 2) <= factor * sum_of(t, 1, T, e[t] ** 2) + 2 * e[0] ** 2
    return Claim("differences", given=T >= 1, then=bound, proof="auto")


TRUE, FALSE, OPEN = map(differences, (4, 3, C))


class Panic(BaseException):
    """As Rust's are."""


def raising(error):
    def solve(*_):
        raise error

    return solve


def solved(values, bound=0.0):
    return SimpleNamespace(x=values, obj_val=bound, obj_val_dual=bound, status=clarabel.SolverStatus.Solved)


def answering(values):
    return lambda _, cost, *__: solved(values(len(cost)))


def always_feasible(*problem):
    """The real answer, with the margin of its matrices reported as positive."""
    *values, margin = SOLVER(*problem).solve().x
    return solved([*values, abs(margin)], -1.0)


FAILURES = {
    "an exception": raising(RuntimeError("no licence")),
    "a panic": raising(Panic()),
    "a timeout": raising(TimeoutError()),
    "no answer": lambda *_: None,
    "the wrong shape": answering(lambda count: [1.0] * (count + 1)),
    "words": answering(lambda count: ["one"] * count),
}
NONSENSE = {
    "nan": answering(lambda count: [np.nan] * count),
    "inf": answering(lambda count: [np.inf] * count),
    "nan with room to spare": answering(lambda count: [np.nan] * (count - 1) + [1.0]),
    "zeros": answering(np.zeros),
    "random": answering(lambda count: np.random.default_rng(count).random(count)),
    "claimed success": always_feasible,
}


def install(monkeypatch, solve):
    calls = []

    def solver(*problem):
        calls.append(problem)
        return SimpleNamespace(solve=lambda: solve(*problem))

    monkeypatch.setattr(clarabel, "DefaultSolver", solver)
    return calls


def test_with_the_real_solver_these_claims_are_what_they_are_called():
    assert [check(each)[0].verdict for each in (TRUE, FALSE)] == ["proved", "refuted"]
    assert 4 <= prove(OPEN, minimize="C").upper < Fraction(401, 100)


@pytest.mark.parametrize("name", FAILURES)
def test_a_solver_that_fails_is_named(monkeypatch, name):
    install(monkeypatch, FAILURES[name])
    (verdict,) = check(TRUE)
    assert verdict.verdict == "undecided" and "the solver failed" in verdict.reason
    for answer in (prove(TRUE), prove(OPEN, minimize="C")):
        assert not answer.succeeded and "the solver failed" in str(answer)


def test_a_proof_stands_if_the_solver_fails_on_the_factor(monkeypatch):
    monkeypatch.setattr(prover, "smallest_factor", raising(Stopped("the solver failed")))
    answer = prove(TRUE)
    assert answer.stated and "No factor was found: the solver failed" in str(answer)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
@pytest.mark.parametrize("name", NONSENSE)
def test_nonsense_proves_nothing_false(monkeypatch, name):
    calls = install(monkeypatch, NONSENSE[name])
    for module in (tactic, prover):
        monkeypatch.setattr(module, "SECONDS", 0.2)
    tried = attempt(FALSE)  # with no attack, which would hide a wrong proof
    assert tried.support is None and tried.failure
    assert check(TRUE)[0].verdict in ("proved", "undecided")
    as_written, least = prove(FALSE), prove(OPEN, minimize="C")
    assert calls and not as_written.stated and not as_written.succeeded
    for answer in (as_written, least):
        assert (answer.lower or 0) <= 4 <= (4 if answer.upper is None else answer.upper)
