"""Tile coding from the command line, in each form that it is saved in, against plain numpy."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

from tdcore import Stream, best_linear, hindsight
from tdcore.engine.loop import Run
from verify.cli import main
from verify.data import US_MACRO
from verify.logs import read_log

T, N, GAMMA = 60, 2100, 0.5
RNG = np.random.default_rng(0)
TILES = RNG.integers(5, size=(T + 1, 3)) + np.array([0, 1000, N - 5])
STATES = np.eye(N, dtype=np.int8)[TILES].sum(axis=1)
STEPS = pd.DataFrame({"reward": RNG.normal(size=T).round(3), "truncated": np.arange(T) % 20 == 19})


def invoke(learner, *arguments):
    return CliRunner().invoke(main, ["run", learner, *map(str, arguments), f"--set=gamma={GAMMA}"])


def table(states):
    x, ahead = pd.DataFrame(states[:-1]).add_prefix("x"), pd.DataFrame(states[1:]).add_prefix("next_x")
    return pd.concat([x, ahead, STEPS], axis=1)


def saved(form):
    """The arguments that name the log."""
    match form:
        case "indices":
            table(TILES).to_csv("log.csv")
            return ["log.csv", "--indices", N]
        case "sparse":
            STEPS.to_csv("log.csv")
            sparse.save_npz("x.npz", sparse.csr_matrix(STATES[:-1]))
            sparse.save_npz("next.npz", sparse.coo_array(STATES[1:]))
            return ["log.csv", "--features", "x.npz", "--next-features", "next.npz"]
        case "npz":
            np.savez(f"log.{form}", x=STATES[:-1], next_x=STATES[1:], **STEPS)
        case _:
            getattr(table(STATES), f"to_{form}")(f"log.{form}")
    return [f"log.{form}"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["indices", "sparse", "npz", "csv", "parquet"])
def test_a_wide_log_agrees_with_numpy(form):
    result = invoke("td,ons", *saved(form), "--set=td.step=0.1", "--json", "--weights", "w.csv")
    td, ons = json.loads(result.stdout)["learners"]
    x, r, w, predictions = STATES[:-1].astype(float), STEPS.reward.to_numpy(), np.zeros(N), []
    for t in range(T):
        predictions.append(w @ x[t])
        w = w + 0.1 * (r[t] + GAMMA * w @ STATES[t + 1] - w @ x[t]) * x[t]
    y = np.array([r[t : t // 20 * 20 + 20] @ GAMMA ** np.arange(20 - t % 20) for t in range(T)])
    assert td["predictions"] == pytest.approx(predictions) and not td["bounds"]
    assert td["best_loss"] == pytest.approx(y @ np.linalg.solve(x @ x.T + np.eye(T), y), rel=1e-11)
    assert pd.read_csv("w.csv").td.tolist() == pytest.approx(w)
    assert "n by n matrix" in ons["error"]


def test_what_is_left_out_has_its_reason(monkeypatch):
    log = saved("indices")
    text = invoke("td", *log, "--set=a=0", "--plot", "plot.png").stdout
    assert "needs a > 0" in text and "No bound is shown" in text and "best linear in" not in text
    monkeypatch.setattr(hindsight, "MAX_SPARSE_WORK", 30_000)
    found = json.loads(invoke("td", *log, "--json").stdout)
    assert found["best_loss"] is found["relative_loss"] is None and "did not find" in str(found["notes"])


def test_a_second_order_learner_is_refused_at_the_header():
    with open("log.csv", "w") as file:
        file.write(",".join(f"x{j}" for j in range(N)) + ",reward\nnever read\n")
    result = invoke("tls,lstd", "log.csv")
    assert result.exit_code == 2 and "up to 2,000 features" in result.output


def test_few_indices_give_the_report_of_their_columns():
    indices = TILES[:-1] % 7  # among which some repeat within a row
    pd.DataFrame(indices).add_prefix("x").assign(reward=STEPS.reward).to_csv("few.csv")
    pd.DataFrame(np.eye(7)[indices].sum(axis=1)).add_prefix("x").assign(reward=STEPS.reward).to_csv("all.csv")
    for options in [], ["--arithmetic=30"]:
        few, every = (
            json.loads(invoke("tls", *log, "--set=Y=9", "--json", *options).stdout)
            for log in (["few.csv", "--indices", 7], ["all.csv"])
        )
        assert few["bounds"] == every["bounds"] != [] and few["best_loss"] == every["best_loss"]


def test_ridge_at_a_0_on_a_tabular_world_predicts_each_states_mean():
    rng = np.random.default_rng(1)
    steps = pd.DataFrame(
        {"x": rng.integers(15, size=3000), "reward": rng.normal(size=3000)}
    )  # 15 is never seen
    steps.to_csv("log.csv")
    found = json.loads(invoke("ridge", "log.csv", "--indices", 16, "--set=a=0", "--json").stdout)
    means = steps.groupby("x").reward.transform(lambda r: r.expanding().mean().shift(fill_value=0))
    assert found["predictions"] == pytest.approx(means.tolist())


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (sparse.csr_array(np.ones((3, 2))), r"shape (3, 2), and should have (2, n)"),
        (sparse.csc_array([[0, 1], [np.nan, 0]]), "row 2, column 1 of x.npz is nan"),
        (sparse.csr_array([[1j], [0]]), "not real numbers"),
        (sparse.csr_array(([1, 1], [0, 10**6], [0, 1, 2]), (2, 2)), "not a whole file"),
    ],
)
def test_a_wrong_sparse_file_is_refused(x, message):
    pd.DataFrame({"reward": [1, 2]}).to_csv("log.csv", index=False)
    sparse.save_npz("x.npz", x)
    assert message in invoke("td", "log.csv", "--features", "x.npz").output
    assert "with --features x.npz" in invoke("td", "x.npz").output


@pytest.mark.parametrize("cell", [-1, 4, 0.5])
def test_a_wrong_index_is_refused(cell):
    pd.DataFrame({"x0": [0, cell], "reward": 1}).to_csv("log.csv")
    assert f"row 2, column 'x0': with --indices 4, a cell is a whole number from 0 to 3, not {cell}" in (
        invoke("td", "log.csv", "--indices", 4).output
    )


@pytest.mark.parametrize("learner", ["tls", "rg"])
def test_the_bounds_take_the_reports_own_run(learner, monkeypatch):
    finish, runs = Run.finish, []
    monkeypatch.setattr(Run, "finish", lambda run: runs.append(run) or finish(run))
    found = json.loads(invoke(learner, US_MACRO, "--json").stdout)
    assert len(runs) == 1 and any(bound["holds"] for bound in found["bounds"])


def test_a_long_log_is_not_copied_and_each_target_gets_its_own_fit():
    x, r = RNG.normal(size=(30_000, 36)), RNG.normal(size=30_000)
    np.savez("log.npz", x=x, reward=r)
    log = read_log("log.npz")
    assert np.shares_memory(log.stream(0).x, log.x)
    for a, y in (1, r), (1, -r), (500, r), (1, r):
        weights = best_linear(Stream(log.x, y, 0), a).weights
        assert weights == pytest.approx(np.linalg.solve(x.T @ x + a * np.eye(36), y @ x), rel=1e-9)
        weights[:] = 0
