"""How the experiments tune, compare and report. The notebooks run them and assert their findings."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from tdcore import OFW, OGD, InputError, Stream, best_linear, outcomes, worlds
from verify import experiments
from verify.data import us_macro
from verify.experiments.__main__ import Recording
from verify.experiments.benchmarks import _judge, lipschitz, scaled_ring
from verify.experiments.contest import (
    LOST,
    Call,
    Contest,
    Estimate,
    Replay,
    Size,
    contest,
    rounded,
    squared_errors,
)
from verify.experiments.sentences import Sentence, _takes_larger_steps, at_least

TINY = Size("tiny", trials=5, tuning=2, T=100)
NO, CLOSE, YES = Call


def test_intervals_are_students():
    samples = np.random.default_rng(0).normal(size=9)
    assert experiments.estimate(samples)[1:] == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )


def test_tuning_never_sees_the_trials():
    def judge(candidates, seed):
        # The best candidate is 2 on the trials' seeds and 3 on any other.
        return [[seed, abs(c - (2 if seed < TINY.trials else 3))] for c in candidates]

    result = contest(judge, {"wide": [1, 2, 3, 4], "narrow": [0, 1]}, TINY)
    assert result.chosen == {"wide": 3, "narrow": 1}
    assert result.scores["wide"].tolist() == [[seed, 1] for seed in range(5)]


def test_comparisons_are_paired():
    worlds_differ = np.array([[1.0], [100], [1e4], [7]])
    noisy = worlds_differ * [[0.5], [2], [0.8], [1]]
    result = Contest({}, {}, {"a": worlds_differ, "b": 1.01 * worlds_differ, "c": noisy})
    assert result.ratio("b", "a").mean == pytest.approx(1.01)
    assert result.beats("a", "b") and not result.beats("b", "a") and not result.beats("c", "a")


def test_a_diverged_run_loses():
    stream = Stream(np.ones((500, 1)), np.ones(500), 0.0)
    assert squared_errors(OGD(10), stream, stream.r).min() == LOST


def test_a_benchmarks_scores_are_mean_errors_against_the_true_outcomes():
    long = worlds.ring_walk(150 + 88, seed=4)  # 0.9⁸⁸ is below 1e-4
    v = outcomes(long)[:150]
    idle, best = _judge(worlds.ring_walk, 0.9, np.array([50, 150]), [OGD(1e-30), None], 4)
    w0 = np.random.default_rng([4, 1]).uniform(-0.03, 0.03, 10)
    errors = (long.x[:150] @ w0 - v) ** 2
    assert idle == pytest.approx([errors[:50].mean(), errors.mean()])
    assert best[-1] == pytest.approx(
        float(best_linear(Stream(long.x[:150], v, 0.0).to(20), 1e-12).loss) / 150
    )


def test_results_do_not_depend_on_the_number_of_jobs():
    alone, shared = (experiments.markov_instances(replace(TINY, jobs=jobs)) for jobs in (1, 2))
    assert alone and alone.keys() == shared.keys()
    assert all(np.array_equal(alone[name], shared[name]) for name in alone)
    assert "50 trials" in experiments.markov_losses(alone, TINY).get_suptitle()


def test_tightness_matches_the_defining_formulas():
    stream, (row,) = us_macro(0.5), experiments.tightness([0.5])
    y, A, b, z, loss, leverage = outcomes(stream), np.eye(7), np.zeros(7), np.zeros(7), 0, 0
    Y = abs(y).max()
    for x, r, outcome in zip(stream.x, stream.r, y, strict=True):
        A += np.outer(x, x)
        loss += (outcome - np.clip(b @ np.linalg.solve(A, x), -Y, Y)) ** 2
        leverage += x @ np.linalg.solve(A, x)
        z = 0.5 * z + x
        b += r * z
    best = y @ y - y @ stream.x @ np.linalg.solve(A, stream.x.T @ y)
    assert (row.relative_loss, row.theorem) == pytest.approx((loss - best, 5 * Y**2 * leverage))


def test_an_interval_that_holds_the_limit_is_too_close_to_call():
    interval = Estimate(1.05, 0.9, 1.2)
    assert [interval.below(limit) for limit in (0.8, 1.1, 1.2, 1.3)] == [NO, CLOSE, CLOSE, YES]
    assert [interval.above(limit) for limit in (0.8, 1, 1.3)] == [YES, CLOSE, NO]
    assert [at_least(count, [YES, NO, CLOSE]) for count in (1, 2, 3)] == [YES, CLOSE, NO]


def test_a_printed_interval_shows_whether_it_holds_one():
    assert Estimate(0.9136, 0.772, 1.081).text() == "0.91 (0.77 to 1.08)"
    assert Estimate(1.026, 0.9998, 1.053).text() == "1.0260 (0.9998 to 1.0530)"
    assert Estimate(0.99976, 0.9995, 1.00002).text() == "0.99976 (0.99950 to 1.00002)"


def test_a_sentences_verdict_follows_its_settings():
    def verdict(*calls):
        sentence = Sentence("SB 5", "says", "test", dict(zip("abc", calls, strict=True)))
        return experiments.sentence_table({"key": sentence}).rows[0][-1]

    assert verdict(YES, YES, YES) == "reproduced"
    assert verdict(NO, NO, NO) == "not reproduced"
    assert verdict(CLOSE, CLOSE, CLOSE) == "too close to call"
    assert verdict(NO, YES, NO) == "depends on the setting: holds for b; otherwise fails"
    assert verdict(YES, YES, CLOSE) == "too close to call for c; otherwise holds"


def test_a_small_step_that_is_merely_slow_is_not_unstable():
    def call(rg, implicit):
        grids = {"RG": rg, "implicit OGD": implicit}
        tuning = {name: [(None, np.full(3, error)) for error in errors] for name, errors in grids.items()}
        return _takes_larger_steps(Contest({}, tuning, {}))

    assert call([9, 1, 50], [9, 1, 1.5]) == YES
    assert call([9, 1, 50], [9, 1, 50]) == NO
    assert call([9, 1, 1.5], [1.5, 1, 1.5]) == NO


def test_a_replay_gives_the_record_unless_the_code_has_changed():
    def run(size, scale=1, name="a"):
        return contest(lambda grid, seed: [[scale * c + seed % 7] for c in grid], {"m": [2, 1]}, size, name)

    recording = Recording(**vars(TINY))
    run(recording)
    replay = Replay(**vars(recording))
    assert run(replay).chosen == {"m": 1} and list(run(replay).final("m")) == [1, 2, 3, 4, 5]
    with pytest.raises(InputError, match="no longer matches"):
        run(replay, scale=2)
    with pytest.raises(InputError, match="does not hold"):
        run(replay, name="b")


def test_the_manual_has_the_verdicts_of_the_book():
    root = Path(__file__).parents[2]
    cells = json.loads((root / "notebooks/12-experiments.ipynb").read_text(encoding="utf-8"))["cells"]
    (cell,) = (each for each in cells if "sentence_table" in "".join(each["source"]))
    table = "".join(cell["outputs"][0]["data"]["text/markdown"])
    assert "Verdict" in table and table in (root / "docs/experiments.md").read_text(encoding="utf-8")


def test_the_rings_kernel_is_no_lookup_table():
    states = np.unique(scaled_ring(500).x, axis=0)
    assert len(states) == 50 and 0.1 < np.exp(-pdist(states, "sqeuclidean") / (2 * 0.2**2)).mean() < 0.3


def test_frank_wolfe_is_told_the_longest_gradient_in_its_ball():
    # φ = 3 − 2/2 = 2, and at w = −5 the error is −10 − 1.
    stream = Stream([[3.0]], [1.0], 0.5, after=[2.0])
    assert lipschitz(OFW(W=5), stream) == 2 * 11 * 2
    assert lipschitz(OFW(W=5, loss="td"), stream) == 2 * 11 * 3


def test_rounding_and_sizes():
    assert [rounded(v) for v in (1234.5, 0.012345, 6.4e7)] == ["1,230", "0.0123", "6.4e+07"]
    assert experiments.size(full=True).trials == 100
    with pytest.raises(InputError, match="2 trials"):
        Size("one", 1, 1, 100)
