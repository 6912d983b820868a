"""Running learners on a stream, and collecting what can be said about them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tdcore import FLOAT, TRUNCATED, Array, Best, Learner, Number, Result, Stream, best_linear, outcomes, run
from tdcore.errors import Diverged, InputError, TooLarge
from tdcore.limits import MAX_DENSE_FEATURES
from verify.logs.cuts import NEGLIGIBLE, uncertainty
from verify.logs.defaults import Scale, choose_defaults, is_open
from verify.logs.guarantees import Guarantee, OwnClaims, guarantees
from verify.logs.learners import too_wide
from verify.logs.replays import worth_recording

DIVERGED = 100  # times the loss of a learner that never learns


class Losses(NamedTuple):
    loss: Number
    known_loss: Number | None  # on the rows whose outcomes are known, if there are any


@dataclass(frozen=True)
class Score:
    learner: Learner
    result: Result
    loss: Number
    known_loss: Number | None
    relative_loss: Number | None
    bounds: list[Guarantee]
    diverged: bool


@dataclass(frozen=True)
class LogReport:
    stream: Stream
    a: Number
    y: Array
    tolerance: float
    known: Array  # for each row, whether its outcome is known to within the tolerance
    bests: dict[Number, Best]  # for each value of a, unless it is among `unfitted`
    unfitted: dict[Number, str]  # why a wide log has no best linear predictor
    penalties: dict[str, Number]  # the a that each learner is compared at
    learners: dict[str, Learner]
    chosen: dict[str, dict[str, Any]]  # each learner's fields that were taken from the log's scale
    scores: dict[str, Score]
    failures: dict[str, InputError]  # why each of the other learners has no score

    @property
    def best(self) -> Best | None:
        return self.bests.get(self.a)

    def best_loss(self, name: str) -> Number | None:
        """What this learner is compared with."""
        best = self.bests.get(self.penalties[name])
        return best and best.loss

    def losses(self, predict: Callable[[Any], Any]) -> Losses:
        """`predict` gives the predictions for a selection of rows."""
        with self.stream.arithmetic.precision():
            whole, known = (
                ((self.y[rows] - predict(rows)) ** 2).sum() if len(self.y[rows]) else None
                for rows in (slice(None), self.known)
            )
        return Losses(whole, known)

    @property
    def baselines(self) -> dict[str, Losses]:
        """The best constant is fitted to the rows that it is scored on."""
        mean = self.losses(lambda rows: self.y[rows].sum() / len(self.y[rows]))
        return {"zero": self.losses(lambda rows: 0), "constant": mean}

    @property
    def ranking(self) -> list[str]:
        """The learners, best first, on the known rows. With no such row there is no ranking."""
        known = {name: each.known_loss for name, each in self.scores.items() if each.known_loss is not None}
        return sorted(known, key=known.__getitem__)


def make_report(
    learners: Mapping[str, Learner],
    stream: Stream,
    a: Number = 1,
    *,
    tolerance: float = NEGLIGIBLE,
    given: Mapping[str, Mapping[str, Any]] | None = None,
    own: OwnClaims | None = None,
    begin: Callable[[str], None] = lambda stage: None,
) -> LogReport:
    """A learner that fails costs the others nothing. It is an error only if all of them fail.

    With `given`, the fields that the user set for each learner, steps that were not set are chosen.
    """
    penalties = {name: given[name].get("a", a) if given else a for name in learners}
    with stream.arithmetic.precision(), np.errstate(over="ignore", invalid="ignore"):
        begin("Fitting in hindsight")
        y = outcomes(stream)
        bests, unfitted = _fits(stream, y, [a, *penalties.values()])
        if stream.arithmetic is FLOAT and not math.isfinite(
            y @ y + sum(each.loss for each in bests.values())
        ):
            raise InputError("the losses are too large for float64. Rescale the log, or use --arithmetic 30")
        known = uncertainty(stream, y) <= tolerance
        report = LogReport(
            stream, a, y, tolerance, known, bests, unfitted, penalties, dict(learners), {}, {}, {}
        )
        scale = cache(lambda: Scale.of(stream, y, report.best.weights if report.best else np.zeros(stream.n)))
        for name, learner in learners.items():
            try:
                if stream.wide and stream.n > MAX_DENSE_FEATURES and (refusal := too_wide(learner)):
                    raise TooLarge(refusal)
                if given and is_open(learner, given[name]):
                    report.chosen[name] = _defaults(learner, given[name], scale)
                    report.learners[name] = replace(learner, **report.chosen[name])
                report.scores[name] = _score(name, report, own, begin)
            except InputError as error:
                report.failures[name] = error
    if report.failures and not report.scores:
        first, *others = report.failures.values()
        raise InputError("\n".join(map(str, report.failures.values()))) if others else first
    return report


def _fits(stream: Stream, y: Array, penalties: list[Number]) -> tuple[dict[Number, Best], dict[Number, str]]:
    """The best linear predictor for each a. A wide log is reported without it, if it cannot be found."""
    bests, unfitted = {}, {}
    for a in dict.fromkeys(penalties):
        try:
            if stream.wide and a == 0:
                raise TooLarge("on a log this wide it is found by iteration, which needs a > 0.")
            bests[a] = best_linear(stream, a, y if stream.arithmetic is FLOAT else None)
        except InputError as error:
            if not stream.wide:
                raise
            unfitted[a] = str(error)
    return bests, unfitted


def _defaults(learner: Learner, given: Mapping[str, Any], scale: Callable[[], Scale]) -> dict[str, Any]:
    try:
        with np.errstate(all="ignore"):
            return choose_defaults(learner, given, scale())
    except (ArithmeticError, InputError):
        raise InputError(
            f"the log's scale is too extreme to choose a step for {learner.name}. Rescale it, or set one"
        ) from None


def _score(name: str, report: LogReport, own: OwnClaims | None, begin: Callable[[str], None]) -> Score:
    learner, stream = report.learners[name], report.stream
    begin(f"Running {name}")
    # Where a continuing log stops is no terminal state. This changes no prediction, only the last weights.
    stops = not stream.episodic and stream.successor[-1] == stream.T
    record = worth_recording(learner, stream)
    result = run(learner, stream.ending(-1, TRUNCATED) if stops else stream, record=record)
    loss, known_loss = report.losses(lambda rows: result.predictions[rows])
    if stream.arithmetic is FLOAT and not math.isfinite(loss):
        raise Diverged(f"{name} diverged: its loss is too large for float64.{advice(learner)}")
    diverged = bool(loss > DIVERGED * _unlearned(report, result.predictions[0]) > 0)
    begin(f"Bounds for {name}")
    bounds = guarantees(learner, stream, result, own)
    relative_loss = None if (best := report.best_loss(name)) is None else loss - best
    return Score(learner, result, loss, known_loss, relative_loss, bounds, diverged)


def _unlearned(report: LogReport, first: Number) -> Number:
    """About the loss of never learning. A learner that starts far from small outcomes has not diverged.

    Nor has one that bootstraps across cuts, and so predicts rewards that the outcomes lack.
    """
    stream, y = report.stream, report.y
    unlearned, Y = y @ y + stream.T * first**2, abs(y).max()
    if not (stream.episodic and Y):
        return unlearned
    # At γ = 1 nothing bounds what an outcome lacks, but no log shows more than all its rewards.
    lacking = np.minimum(uncertainty(stream, y), float(abs(stream.r).sum() / Y))
    return unlearned + Y**2 * int(lacking @ lacking)


def advice(learner: Learner) -> str:
    """What to try when a learner diverges."""
    if hasattr(learner, "step"):
        return " A smaller step may keep it stable."
    return " A larger a may keep it stable." if hasattr(learner, "a") else ""
