"""Run a learner over a stream: compiled where that is possible, and with more digits where that is needed."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Collection, Iterator

import numpy as np

from tdcore.engine.guard import NUDGE, WORST_ERROR, enough_digits, nudged, yardstick
from tdcore.engine.loop import TRACES, Record, Result, Run, all_finite
from tdcore.engine.ranks import ranks
from tdcore.engine.singular import with_known_ranks
from tdcore.errors import Diverged, IllConditioned, InputError, Irrational, LearnerError, TooLarge
from tdcore.learner import Learner, State, parameters
from tdcore.learners.least_squares import Ridge
from tdcore.learners.lstd import LSTD
from tdcore.limits import MAX_RESCUE_WORK
from tdcore.mistakes import INEXACT, check_source, explained, find_float, is_built_in
from tdcore.numbers.arithmetic import EXACT, FLOAT, FRACTION, Array, Digits, FastDigits
from tdcore.stream import Stream, widened

QUICK_WORK = 100_000  # exact steps that cost less than this are simply taken


def run(learner: Learner, stream: Stream, *, record: Record = False, guard: bool = True) -> Result:
    """Run the learner in the stream's arithmetic. `record` keeps the traces that `Result` lists.

    In place of True it takes the names of the traces that are needed, which may spare the memory of the rest.
    `guard=False` skips the check of an ill-conditioned float64 run, for a search that confirms its own finds.
    """
    return run_one(learner, stream, record, guard, long=False)


def run_one(learner: Learner, stream: Stream, record: Record, guard: bool, long: bool) -> Result:
    """`run`, where `long` says that this is one of enough runs to repay compiling for their n."""
    if not (isinstance(learner, Learner) and isinstance(stream, Stream)):
        raise InputError("run takes a learner and then a stream, as in run(TLS(), Stream(x, r, gamma))")
    if isinstance(record, Collection) and not set(record) <= set(TRACES):
        raise InputError(f"record is True, or a list of names among {', '.join(TRACES)}, not {record!r}")
    kind = widened(stream.arithmetic, parameters(learner))
    if kind is FRACTION:  # gmpy2's rationals are many times faster
        result = run(learner, stream.to(EXACT), record=record)
        for name in ("predictions", *TRACES):
            if (values := getattr(result, name)) is not None:
                setattr(result, name, kind.array(values))
        return result
    if not is_built_in(learner):
        predict, update, _ = learner.functions()
        check_source(predict, "s, x")
        check_source(update, "s, x, r, x_next, end")
    with explained(learner):
        if kind is not FLOAT:
            result = _uncompiled(learner, stream.to(kind), record)
        elif guard and type(learner).fragile is not Learner.fragile and learner.to(FLOAT).fragile(stream):
            result = _guarded(learner, stream, record)
        else:
            result = _in_float64(learner, stream, record, long=long)
    if remark := learner.remark(result.state):
        result.note = f"{remark}; {result.note}" if result.note else remark
    return result


def states(learner: Learner, stream: Stream) -> Iterator[State]:
    """The state before each trial and after the last, uncompiled and unguarded. It changes in place."""
    stream = stream.to(widened(stream.arithmetic, parameters(learner)))
    with explained(learner), stream.arithmetic.in_use():
        current = Run(learner, stream, False)
        for t in range(stream.T + 1):
            current.go(t)
            yield current.state


def _uncompiled(learner: Learner, stream: Stream, record: Record) -> Result:
    kind, strict = stream.arithmetic, not is_built_in(learner)
    with kind.in_use():
        try:
            current = Run(learner, stream, record)
            if (
                isinstance(kind, Digits)
                and learner.singular(current.state)
                and stream.is_rational(parameters(learner))
            ):
                current = _exact_steps(current, 1, MAX_RESCUE_WORK, stream.n)
            elif type(kind) is Digits and not strict and stream.T > 8:
                with FastDigits(kind.digits).precision():
                    current = Run(learner, stream, record, FastDigits(kind.digits))
                    current.go(stream.T)
                current.round()
            current.go(stream.T, strict=strict)
        except LearnerError as error:
            if INEXACT in str(error):
                find_float(lambda: Run(learner, stream, False).go(stream.T))
            raise
    return current.finish()


def _exact_steps(current: Run, nudge: float, limit: float, expected: int) -> Run:
    """No tolerance decides a rank safely. Floats are rationals, so run exactly while A is singular."""
    learner, stream = current.learner, current.stream
    current = Run(learner, stream, current.record, EXACT)
    try:
        current.go(stream.T, limit=limit, singular_for=expected)
    except TooLarge:
        raise IllConditioned(
            f"with a = 0, {learner.name} must decide ranks exactly, which on this stream is past the limit "
            f"(seen at step {current.t}). Use a > 0, fewer features, or --arithmetic exact."
        ) from None
    current.result.note = _exact_note(current.t, stream.T)
    try:
        current.round(nudge)
    except InputError:
        raise current.diverged("its numbers are beyond float64") from None
    return current


def _exact_note(steps: int, T: int) -> str:
    return f"{steps} of {T} steps were taken exactly, to decide ranks"


def _decide_ranks(current: Run, nudge: float) -> Run:
    """Take a float64 run past its singular steps, in the cheapest way that is safe."""
    expected = n = current.stream.n
    if is_built_in(current.learner):
        with contextlib.suppress(IllConditioned):
            return _exact_steps(current, nudge, QUICK_WORK, expected)
        openings, expected = ranks(current.stream.x)
        # Rounded, the A⁺b of ridge and LSTD depends on the features' units, so a few exact steps are better.
        if isinstance(current.learner, Ridge | LSTD) and expected <= 2 * n:
            with contextlib.suppress(IllConditioned):
                return _exact_steps(current, nudge, MAX_RESCUE_WORK, expected)
        with contextlib.suppress(Diverged), np.errstate(all="ignore"):
            if openings is not None and with_known_ranks(current, openings):
                return current
    return _exact_steps(current, nudge, MAX_RESCUE_WORK, expected)


def _in_float64(
    learner: Learner, stream: Stream, record: Record, nudge: float = 1, long: bool = False
) -> Result:
    current = Run(learner, stream, record)
    current.long |= long
    if nudge != 1:
        current.data = (nudged(learner, stream.states, np.arange(len(stream.states))), *current.data[1:])
        current.data[0].flags.writeable = False
    if learner.singular(current.state):
        data, current = current.data, _decide_ranks(current, nudge)
        current.data = data
    if current.t < stream.T and is_built_in(learner):
        current.go_fast(stream.T)
    elif current.t < stream.T:
        _their_own(current)
    if not all_finite((current.state, current.traces)):
        raise current.diverged("its state is not finite")
    return current.finish()


def _their_own(current: Run) -> None:
    """Only Python names the line of a mistake, so it goes first, and again after a failure."""
    learner, stream, code = current.learner, current.stream, current.machine_code()
    with np.errstate(all="ignore"):
        if stream.n not in code.tried:
            with contextlib.suppress(Diverged):
                Run(learner, stream, current.record).go(min(stream.T, 3), strict=True, limit=math.inf)
            code.tried.add(stream.n)
        try:
            current.go_fast(stream.T)
        except InputError:
            raise
        except Exception:
            if code.refusal is None:
                Run(learner, stream, current.record).go(stream.T, strict=True)
            raise


def _guarded(learner: Learner, stream: Stream, record: Record) -> Result:
    """Run twice with different rounding. If the two disagree, run again with more digits, or refuse."""
    try:
        result = _in_float64(learner, stream, record)
        if result.note == _exact_note(stream.T, stream.T):
            return result
        error = _disagreement(result, _in_float64(learner, stream, record, NUDGE), stream)
        problem = f"rounding moves its predictions by {error:.0e} of their size"
    except Diverged as diverged:
        error, problem = math.inf, str(diverged).rstrip(".")
    if error <= WORST_ERROR and learner.to(FLOAT).hopeless(stream):
        error, problem = math.inf, "rounding cancels nearly every digit"
    if error <= learner.tolerance:
        return result
    for kind in (EXACT, FastDigits(enough_digits(learner, stream.peak))):
        with contextlib.suppress(TooLarge, Irrational), kind.precision():
            current = Run(learner, stream, record, kind)
            if kind is not EXACT and learner.singular(current.state):
                break
            current.go(stream.T, limit=MAX_RESCUE_WORK)
            if not np.isfinite(current.result.predictions).all():
                current.t = int(np.argmin(np.isfinite(current.result.predictions)))
                raise current.diverged("its prediction is beyond float64")
            how = "exactly" if kind is EXACT else "with more digits"
            current.result.note = f"the data is ill-conditioned, so this ran {how}"
            return current.finish()
    if error <= WORST_ERROR:
        result.note = f"the data is ill-conditioned: {problem}"
        return result
    raise IllConditioned(
        f"float64 is not enough for {learner.name} on this ill-conditioned data ({problem}), and the run is "
        "too long to repeat with more digits. Centre and scale the features, drop dependent ones, or raise a."
    )


def _disagreement(first: Result, second: Result, stream: Stream) -> float:
    def relative(u: Array, v: Array, reward: float) -> float:
        return float((abs(u - v) / np.maximum(abs(u), yardstick(abs(u).max(), reward) or 1)).max())

    error = relative(first.predictions, second.predictions, abs(stream.r).max())
    if first.leverages is None or second.leverages is None:
        return error
    return max(error, relative(first.leverages, second.leverages, 1))
