"""Data as people keep it: tabular worlds at a = 0, sparse arrays, and a learner saved in mid-run."""

import copy
import pickle
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from scipy import sparse

from tdcore import (
    LSTD,
    OGD,
    TD,
    TLS,
    Diverged,
    InputError,
    KernelOGD,
    Learner,
    Online,
    Ridge,
    Stream,
    TooLarge,
    add_scaled,
    run,
    run_many,
)


def frozen_lake(T, gamma, bias, seed=0):
    """A random walk. Holes are never left, so their features never vary and A is never invertible."""
    world, rng, steps = gymnasium.make("FrozenLake-v1", max_episode_steps=12), np.random.default_rng(seed), []
    features, state = np.c_[np.eye(16), np.ones((16, bias))], world.reset(seed=seed)[0]
    for _ in range(T):
        following, reward, *over, _ = world.step(int(rng.integers(4)))
        steps.append((features[state], reward + following / 16, features[following], *over))
        state = world.reset()[0] if any(over) else following
    return Stream.from_rollout(steps, gamma)


@pytest.mark.parametrize(("gamma", "bias"), [(0.9, 0), (0.9, 1), (1, 0)])
@pytest.mark.parametrize("learner", [Ridge(0), LSTD(0), LSTD(0, 0.5)], ids=repr)
def test_a_zero_on_frozen_lake_is_the_pseudoinverse(learner, gamma, bias):
    stream = frozen_lake(1500, gamma, bias)
    result = run(learner, stream, record=True)
    assert result.compiled and not result.note
    gamma, lam = (gamma, learner.lam) if isinstance(learner, LSTD) else (0, 0)
    A, b, z, weights = 0, 0, 0, [np.zeros(stream.n)]
    for x, r, x_next, end in zip(stream.x, stream.r, stream.x_next, stream.ends, strict=True):
        z = gamma * lam * z + x
        A, b, z = A + np.outer(z, x - gamma * x_next), b + r * z, z * (not end)
        weights.append(np.linalg.pinv(A, 1e-12) @ b)
    for got, w, x in [
        (result.predictions, weights[:-1], stream.x),
        (result.next_values, weights[:-1], stream.x_next),
        (result.updated_next_values, weights[1:], stream.x_next),
    ]:
        np.testing.assert_allclose(got, np.vecdot(w, x), atol=1e-8)
    np.testing.assert_allclose(result.weights, weights, atol=1e-8)
    np.testing.assert_array_equal(run(learner, stream).predictions, result.predictions)


def tiles(T, n, active=8):
    columns = np.random.default_rng(0).integers(n // active, size=(T, active)) + np.arange(0, n, n // active)
    return sparse.csr_array((np.ones(T * active, bool), columns.ravel(), np.arange(T + 1) * active), (T, n))


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.lil_array])
def test_a_sparse_stream_gives_the_digits_of_a_dense_one(form, monkeypatch):
    monkeypatch.setattr("tdcore.engine.loop.BLOCK", 100)
    x, r, episode = tiles(41, 16, 2), np.sin(np.arange(40)), np.arange(40) // 10
    kept, dense = (
        Stream(convert(x[:40]), r, 0.9, episode, after=row([40]), truncated={9: row([3]), 19: None})
        for convert, row in [(form, lambda t: x[t]), (lambda x: x.toarray(), lambda t: x[t].toarray()[0])]
    )
    for learner in TD(0.1, 0.5), TLS(), LSTD():
        got, expected = run(learner, kept, record=True), run(learner, dense, record=True)
        for name in ("predictions", "weights", "next_values", "updated_next_values"):
            np.testing.assert_array_equal(getattr(got, name), getattr(expected, name))
    assert len({tuple(each.predictions) for each in run_many(TD(), [kept, dense] * 3, jobs=1)}) == 1
    assert list(run(TD(), kept.to("exact")).predictions) == list(run(TD(), dense.to("exact")).predictions)


@pytest.mark.parametrize("record", ["weights", ["weight"]])
def test_a_misspelt_trace_is_refused(record):
    with pytest.raises(InputError, match="record is True, or a list of names"):
        run(TD(), Stream([[1.0]], [1.0], 0.5), record=record)


def test_tile_coding_that_would_not_fit_written_out():
    x, r = tiles(30_000, 10_000), np.cos(np.arange(30_000))
    stream, w, expected, active = Stream(x, r, 0.9), np.zeros(10_000), [], x.indices.reshape(-1, 8)
    for t, here in enumerate(active):
        expected.append(w[here].sum())
        w[here] += 0.05 * (r[t] + 0.9 * w[active[t + 1 : t + 2]].sum() - expected[-1])
    np.testing.assert_allclose(run(TD(0.05), stream).predictions, expected, atol=1e-12)
    with pytest.raises(TooLarge, match="written out with its zeros"):
        stream.to("exact")


def test_faults_in_a_sparse_stream_are_placed(monkeypatch):
    with pytest.raises(InputError, match="'nan' at row 2, column 1"):
        Stream(sparse.csr_array([[1, 0], [0, 0], [0, np.nan]]), [0, 0, 0], 0.5)
    monkeypatch.setattr("tdcore.engine.loop.BLOCK", 1)
    with pytest.raises(Diverged, match="at step 4"):
        run(TD(1e100), Stream(sparse.csr_array(np.ones((9, 1))), np.ones(9), 0))


@dataclass(frozen=True)
class Overlapping(Learner):
    def start(self, task):
        both = task.zeros(2, task.n)
        return {"both": both, "w": both[0]}

    def update(s, x, r, x_next, end):
        add_scaled(s.both[0], r, x)


@pytest.mark.parametrize(
    ("learner", "arithmetic"),
    [
        *((each, "float") for each in (TD(0.1, 0.5), TLS(), LSTD(), KernelOGD(), Overlapping())),
        *((TLS(), each) for each in ("exact", "fraction", 60)),
        (OGD(schedule="sqrt-t", W=0.01), 30),
    ],
    ids=str,
)
def test_a_pickled_learner_resumes_to_the_same_digits(learner, arithmetic):
    x = np.random.default_rng(0).normal(size=(13, 3))
    steady, resumed = (Online(learner, 3, 0.9, T=12, arithmetic=arithmetic) for _ in range(2))
    for t in range(12):
        expected, got = steady.predict(x[t]), resumed.predict(x[t])
        assert getattr(got, "_mpi_", got) == getattr(expected, "_mpi_", expected)
        resumed = pickle.loads(pickle.dumps(resumed))  # between predict and update, too
        for each in steady, resumed:
            each.update(t / 7, x[t + 1])
        resumed = copy.deepcopy(resumed)
    assert resumed.t == 12 and got != 0


def test_a_stream_shares_the_states_of_another_only_where_they_are_the_same():
    first = Stream(np.arange(12.0).reshape(4, 3), np.ones(4), 0.5, after=[7, 7, 7])
    assert np.shares_memory(Stream(first.x, first.r, 0).states, first.states)
    for x in first.x, first.x[::-1], first.x[:2], first.x[:, :2], first.states[1:5]:
        assert Stream(x, np.ones(len(x)), 0).states.tolist() == [*x.tolist(), [0] * x.shape[1]]
    assert list(Stream(first.x, first.r, 0, after=[1, 2, 3]).x_next[-1]) == [1, 2, 3]
