"""Tune each method on some seeds, then compare the tuned methods on others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from tdcore import Array, Diverged, InputError, Learner, Stream, run
from verify.parallel import parallel_map

FIRST_TUNING_SEED = 1_000_000  # trials count up from 0, so the two never meet
LOST = 1e30  # the squared error of a run that diverged
RECORD = Path(__file__).with_name("record.npz")  # every score of the full size
REPEATED = 2  # trials of each experiment that a replay runs again
DRIFT = 1e-4  # how far those may be from the record, which keeps seven digits


@dataclass(frozen=True)
class Size:
    """How large an experiment is, and where its trials run. The results depend only on the size."""

    name: str
    trials: int
    tuning: int
    T: int
    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.trials < 2 or self.tuning < 1 or self.T < 100:
            raise InputError("an experiment needs at least 2 trials, 1 tuning seed and 100 steps")

    def __str__(self) -> str:
        return f"{self.name} size: {self.trials} trials, tuned on {self.tuning} other seeds"

    def map(self, name: str, trial: Callable[[int], Any], seeds: range) -> Array:
        return np.array(list(parallel_map(trial, seeds, self.jobs, self.scheduler)))


@dataclass(frozen=True)
class Replay(Size):
    """Takes the scores from a record of this size, once its first trials have come out the same again."""

    record: Mapping[str, Array] = field(default_factory=dict, repr=False)

    def map(self, name: str, trial: Callable[[int], Any], seeds: range) -> Array:
        if name not in self.record or len(self.record[name]) != len(seeds):
            raise InputError(f"the record does not hold {name!r}. To run it, use size(full=True)")
        kept = self.record[name].astype(float)
        if seeds.start < FIRST_TUNING_SEED:  # tuning is too dear to repeat, but the trials use what it chose
            again = super().map(name, trial, seeds[:REPEATED])
            if again.shape != kept[:REPEATED].shape or not np.allclose(again, kept[:REPEATED], rtol=DRIFT):
                raise InputError(f"{name!r} no longer matches the record. Run python -m verify.experiments")
        return kept


def size(full: bool = False, jobs: int = 1, scheduler: str | None = None) -> Size:
    """The one size that the book reports. `full` runs all of it, and otherwise its record is replayed."""
    whole = Size("full", 100, 10, 5000, jobs, scheduler)
    if full:
        return whole
    with np.load(RECORD, allow_pickle=False) as record:
        return Replay(**vars(whole), record=dict(record))


class Call(IntEnum):
    """What an interval says of a statement. In this order, `min` is "and" and `max` is "or"."""

    NO = 0
    CLOSE = 1
    YES = 2


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: Any
    low: Any
    high: Any

    def below(self, limit: float) -> Call:
        return Call.YES if self.high < limit else Call.NO if self.low > limit else Call.CLOSE

    def above(self, limit: float) -> Call:
        return Call(Call.YES - self.below(limit))

    def text(self) -> str:
        """With the fewest decimals that tell the three numbers apart, and show each end's side of 1."""
        for places in range(2, 7):
            mean, low, high = (f"{each:.{places}f}" for each in self)
            if len({mean, low, high}) == 3 and 1 not in (float(low), float(high)):
                break
        return f"{mean} ({low} to {high})"


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, with an exponent only where plain digits would be long."""
    return f"{float(f'{value:.{digits}g}'):,g}"


def estimate(samples: Array) -> Estimate:
    """Student's interval for the mean over the first axis."""
    n, mean = len(samples), samples.mean(axis=0)
    half = stdtrit(n - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(n)
    return Estimate(mean, mean - half, mean + half)


def paired_ratio(scores: Array, others: Array) -> Estimate:
    """The geometric mean of the ratios, seed by seed. One wild trial cannot dominate it."""
    return Estimate(*np.exp(estimate(np.log(scores / others))))


@dataclass(frozen=True)
class Contest:
    chosen: dict[str, Any]
    tuning: dict[str, list[tuple[Any, Array]]]  # every candidate, with its score on each tuning seed
    scores: dict[str, Array]  # a row for each trial; the last column is what was tuned

    def final(self, method: str) -> Array:
        return self.scores[method][:, -1]

    def ratio(self, method: str, other: str, column: int | slice = -1) -> Estimate:
        return paired_ratio(self.scores[method][:, column], self.scores[other][:, column])

    def beats(self, method: str, other: str, column: int = -1) -> bool:
        return self.ratio(method, other, column).below(1) is Call.YES


Judge = Callable[[Sequence[Any], int], Any]


def _final_scores(judge: Judge, candidates: Sequence[Any], seed: int) -> Array:
    return np.array(judge(candidates, seed))[:, -1]


def contest(judge: Judge, methods: Mapping[str, Sequence[Any]], size: Size, name: str = "") -> Contest:
    """`judge(candidates, seed)` gives each candidate a row of scores. Lower is better.

    `name` is the contest's place in the record.
    """
    everyone = [candidate for grid in methods.values() for candidate in grid]
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + size.tuning)
    tried = zip(
        everyone, size.map(f"{name}, tuning", partial(_final_scores, judge, everyone), seeds).T, strict=True
    )
    tuning = {method: [next(tried) for _ in grid] for method, grid in methods.items()}
    chosen = {method: min(pairs, key=lambda pair: pair[1].mean())[0] for method, pairs in tuning.items()}
    scores = size.map(name, partial(judge, list(chosen.values())), range(size.trials))
    return Contest(chosen, tuning, {method: scores[:, i] for i, method in enumerate(methods)})


def squared_errors(learner: Learner, stream: Stream, y: Array, Y: float = np.inf) -> Array:
    """(C_Y(ŷ_t) − y_t)² for as many steps as y has. A grid of steps always holds some that diverge."""
    # Without aI a wild prediction must be the learner's own and not rounding's, so those runs are checked.
    guard = getattr(learner, "a", 1) == 0
    try:
        misses = run(learner, stream, guard=guard).predictions[: len(y)].clip(-Y, Y) - y
    except Diverged:
        return np.full(len(y), LOST)
    return np.minimum(abs(misses), LOST**0.5) ** 2


def best_errors(x: Array, y: Array) -> Array:
    """The squared errors of the best fixed weights in hindsight."""
    return (x @ np.linalg.lstsq(x, y)[0] - y) ** 2


def powers(low: float, high: float, step: float = 0.5) -> list[float]:
    """10^low, …, 10^high."""
    return [float(10**k) for k in np.arange(low, high + step / 2, step)]
