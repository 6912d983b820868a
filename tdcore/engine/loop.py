"""The loop over trials, which is the same compiled or not, and the traces that it can record."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from tdcore.engine.pacing import FIRST_SLICE, reached, slices
from tdcore.errors import Diverged, TooLarge
from tdcore.jit.compiler import compiled, signature
from tdcore.learner import Learner, State, Task, bootstraps, initial_state
from tdcore.limits import LARGE_TABLE, MAX_WORK, arrays_in, cost_of_bits
from tdcore.mistakes import IN_PLACE, INEXACT, as_written, at_definition, holds_float, is_built_in
from tdcore.numbers.arithmetic import FLOAT, Arithmetic, Array, Digits, Exact, FastDigits, Number
from tdcore.numbers.primitives import assign, dot, is_finite
from tdcore.sparse import BLOCK, SparseStates
from tdcore.stream import CONTINUES, TERMINAL, TRUNCATED, Stream

if TYPE_CHECKING:
    from tdcore.jit.translation import Compiled


@dataclass
class Result:
    """The predictions, and with `record=True` the traces that the learner has. The others are None."""

    predictions: Array
    state: State = None  # after the last step
    compiled: bool = False
    note: str = ""  # why a float64 run was not, or not wholly, compiled
    weights: Array | None = None  # w_0 to w_T
    next_values: Array | None = None  # f_t(x_{t+1}), which is 0 at a terminal state
    updated_next_values: Array | None = None  # f_{t+1}(x_{t+1})
    leverages: Array | None = None  # x_t′A_t⁺x_t


LONG_RUN = 20_000  # steps
SKIPPED = TERMINAL + 1  # in place of a row's `end`: it is predicted, but not learned from
TRACES = ("weights", "next_values", "updated_next_values", "leverages")
Record = bool | Collection[str]  # whether to keep the traces, or the names of those that are needed

# `_steps` is a template: each learner gets a copy in which these names are its own.
make_state: Any = None
predict: Any = None
update: Any = None
before: Any = None
after: Any = None
borrow_state: Any = None
borrow_data: Any = None
give_back: Any = None
prefetch: Any = None


def _steps(entries: Any, data: Any, first: int, last: int, predictions: Array, traces: Any) -> int:
    """Take the trials from `first` up to `last`, and return the first one that was not taken."""
    borrowed = borrow_state(entries)
    s = make_state(*borrowed)
    (states, r, successor, ends), predictions, traces = borrow_data((data, predictions, traces))
    for t in range(max(first, 0), last):  # now the compiler knows that no index counts from the end
        x, x_next, end = states[t], states[successor[t]], ends[t]
        prefetch(states, t)
        prediction = predict(s, x)
        if not is_finite(prediction):
            return t
        predictions[t] = prediction
        before(s, x_next, end, traces, t)
        if end != SKIPPED:
            update(s, x, r[t], x_next, end)
        after(s, x_next, end, traces, t)
    give_back(borrowed, entries)
    return last


def nothing(*arguments: Any) -> None:
    pass


def _linear_value(s: State, x: Array) -> Number:
    return dot(s.w, x)


@cache
def _recorders(value: Any, has_weights: bool, has_leverage: bool) -> tuple[Any, Any]:
    """The functions that fill the traces, before and after each update."""

    def keep_value(s: State, x_next: Array, end: int, values: Array, t: int) -> None:
        if end < TERMINAL:
            values[t] = value(s, x_next)

    def keep_weights(s: State, weights: Array, t: int) -> None:
        assign(weights[t + 1], s.w)

    def keep_leverage(s: State, leverages: Array, t: int) -> None:
        leverages[t] = s.A.leverage[0]

    values = keep_value if value else nothing
    weights = keep_weights if has_weights else nothing
    leverage = keep_leverage if has_leverage else nothing

    def before(s: State, x_next: Array, end: int, traces: Any, t: int) -> None:
        values(s, x_next, end, traces[1], t)

    def after(s: State, x_next: Array, end: int, traces: Any, t: int) -> None:
        weights(s, traces[0], t)
        values(s, x_next, end, traces[2], t)
        leverage(s, traces[3], t)

    return before, after


@cache
def strictly(predict: Any, update: Any, exact: bool) -> tuple[Any, Any]:
    """Someone's own predict and update, with what they return checked."""

    def strict_predict(s: State, x: Array) -> Number:
        prediction = predict(s, x)
        if prediction is None or isinstance(prediction, np.ndarray | list | tuple):
            raise at_definition(predict, f"predict must return one number, not {type(prediction).__name__}")
        if exact and holds_float(prediction):
            raise at_definition(predict, INEXACT)
        return prediction

    def strict_update(s: State, *example: Any) -> None:
        if update(s, *example) is not None:
            raise at_definition(update, f"{as_written(update).__name__} {IN_PLACE}")
        if exact and holds_float(s):
            raise at_definition(update, INEXACT)

    return strict_predict, strict_update


_UNCOMPILED = {"borrow_state": tuple, "borrow_data": tuple, "give_back": nothing}


def _intrinsics(state: Any, n: int) -> Any:
    data = (((None, n), None, None, None), None, None) if n else None
    return (
        ("borrow_state", "borrow", state),
        ("borrow_data", "borrow", data),
        ("give_back", "give_back", state),
        ("prefetch", "prefetch", n),
    )


def _shapes(value: Any, n: int) -> Any:
    """The shapes that follow from n. Any other, such as a number of centres, changes with the stream."""
    if isinstance(value, np.ndarray):
        return value.shape if {1, 2, n, n + 1}.issuperset(value.shape) else None
    return tuple([_shapes(entry, n) for entry in value]) if isinstance(value, tuple) else None


def _separate(s: State) -> bool:
    """Whether no two arrays of the state share memory, as they would not once moved to the stack."""
    owners = [id(array if array.base is None else array.base) for array in arrays_in(s)]
    return len(set(owners)) == len(owners)


def data_of(stream: Stream, learner: Learner) -> tuple[Any, ...]:
    """A learner that bootstraps cannot learn from a row whose next state is not known.

    For it the episode is truncated one row sooner, so that it clears its traces as at any other end.
    """
    ends, blind = stream.ends, stream.blind_cuts
    if len(blind) and stream.gamma != 0 and bootstraps(learner):
        ends, before = ends.copy(), blind[(blind > 0) & (blind < stream.T - 1)] - 1
        ends[before[ends[before] == CONTINUES]] = TRUNCATED
        ends[blind] = SKIPPED
    return stream.sparse or stream.states, stream.r, stream.successor, ends


def all_finite(floats: tuple[Any, ...]) -> bool:
    arrays = arrays_in(floats)
    if sum([each.size for each in arrays]) < LARGE_TABLE:  # one call is quicker than many, and worth a copy
        arrays = [np.concatenate([[0], *arrays], axis=None)]
    return all(np.isfinite(each).all() for each in arrays)


class _Converting:
    """An array whose rows are converted as they are read, for a run that may need only the first few.

    Read it inside the arithmetic's `precision`.
    """

    def __init__(self, values: Array, kind: Arithmetic) -> None:
        self.values, self.number = values, kind.number
        self.t, self.row = -1, values  # the last row read: x_{t+1} is read again as x_t

    def __getitem__(self, t: int) -> Any:
        if self.values.ndim == 1:
            return self.number(self.values[t])
        if t != self.t:
            self.t, self.row = t, np.array([*map(self.number, self.values[t].tolist())], object)
        return self.row


class Run:
    """A run in progress. Its state may be in a finer arithmetic than the stream and the results."""

    def __init__(
        self, learner: Learner, stream: Stream, record: Record, kind: Arithmetic | None = None
    ) -> None:
        self.learner, self.stream, self.record, self.t = learner, stream, record, 0
        self.long = stream.T >= LONG_RUN
        self.kind = kind = kind or stream.arithmetic
        self.data: tuple[Any, ...] = data_of(stream, learner)
        gamma = stream.gamma
        if kind is not stream.arithmetic:
            states, r, gamma = stream.unrounded
            self.data = (_Converting(states, kind), _Converting(r, kind), *self.data[2:])
            gamma = kind.parameter(gamma)
        self.task = Task(stream.n, stream.T, gamma, kind, stream)
        self.state = s = initial_state(learner, self.task)
        self.result = Result(np.empty(stream.T, stream.arithmetic.dtype))

        predict, update, value = learner.functions()
        self.names = {"make_state": type(s), "predict": predict, "update": update}
        self.names |= {"before": nothing, "after": nothing}
        self.traces: tuple[Array, ...] = ()
        if record:
            # The values of a singular run are put right from its weights.
            needed = set(record) if isinstance(record, Collection) and not learner.singular(s) else {*TRACES}
            has_w = "weights" in needed and hasattr(s, "w")
            has_h = learner.has_leverages and hasattr(getattr(s, "A", None), "leverage")
            value = value or (_linear_value if hasattr(s, "w") else None)
            value = value if needed & {"next_values", "updated_next_values"} else None
            self.names["before"], self.names["after"] = _recorders(value, has_w, has_h)
            zeros, T = stream.arithmetic.zeros, stream.T
            self.traces = (zeros(T + 1, len(s.w) if has_w else 0), zeros(T), zeros(T), zeros(T))
            self.traces[0][0] = s.w if has_w else 0
            for name, trace, wanted in zip(TRACES, self.traces, (has_w, value, value, has_h), strict=True):
                setattr(self.result, name, trace if wanted else None)

    def machine_code(self) -> Compiled:
        """A long run repays a compilation of its own, in which every length is a constant."""
        n = self.stream.n
        fixed = (_shapes(self.state, n), n) if self.long and _separate(self.state) else (None, 0)
        wide = fixed[1] not in (2, 3)  # so few numbers are not worth the delay of shuffling lanes
        return compiled(_steps, signature(self.state), wide, _intrinsics(*fixed), **self.names)

    def size(self) -> int:
        """About how many numbers a step touches."""
        return self.stream.n + sum([array.size for array in arrays_in(self.state)])

    def go_fast(self, last: int) -> None:
        """Take float64 trials up to `last`: compiled, unless numba refuses."""
        code, entries, theirs = self.machine_code(), tuple(self.state), not is_built_in(self.learner)
        if not code.compiles((entries, *self._arguments(self.t, self.t))):
            self.result.note = (
                f"numba cannot compile {self.learner.name}, so it ran in plain Python: {code.refusal}"
            )
            with np.errstate(all="ignore"):
                return self.go(last, strict=theirs)
        self.result.compiled = True
        # Nothing is known of what a step of someone's own learner costs, so it starts with a few.
        at_once = 1 + BLOCK // self.stream.n if isinstance(self.data[0], SparseStates) else last
        for _, end in slices(self.t, last, max(self.size(), theirs * FIRST_SLICE // 32)):
            while self.t < end:
                data, start, stop, *outputs = self._arguments(self.t, min(end, self.t + at_once))
                done = code.call(entries, data, start, stop, *outputs)
                self.t += done - start
                if done < stop:
                    raise self.diverged("its prediction is not finite")

    def _arguments(self, first: int, last: int) -> tuple[Any, ...]:
        """What `_steps` needs for these trials. Sparse states are written out, as a short stream."""
        states, r, successor, ends = self.data
        if not isinstance(states, SparseStates):
            return self.data, first, last, self.result.predictions, self.traces
        states, successor = states.block(first, successor[first:last])
        data, traces = (states, r[first:], successor, ends[first:]), tuple(it[first:] for it in self.traces)
        return data, 0, last - first, self.result.predictions[first:], traces

    def go(self, last: int, *, strict: bool = False, limit: float = MAX_WORK, singular_for: int = 0) -> None:
        """Take trials in plain Python up to `last`, and refuse as soon as the work will pass the limit.

        With `singular_for`, stop once the state is not singular, and expect that many steps at least.
        """
        kind, s, names = self.kind, self.state, self.names
        exact = isinstance(kind, Exact)
        if strict:
            predict, update = strictly(names["predict"], names["update"], exact)
            names = names | {"predict": predict, "update": update}

        def begin(states: Array, t: int) -> None:
            """In place of `prefetch`, so that an error knows its trial."""
            self.t = t
            reached(t, last)

        steps = FunctionType(_steps.__code__, globals() | names | _UNCOMPILED | {"prefetch": begin})
        measure_at = 0 if singular_for else 4
        spent, cost = 0.0, 10.0 + sum(array.size for array in arrays_in(s))
        if isinstance(kind, Digits):
            cost *= cost_of_bits(kind.digits) * (1 if isinstance(kind, FastDigits) else 5)
        while self.t < last and (not singular_for or self.learner.singular(s)):
            if exact and self.t == measure_at:
                previous, cost = cost, 10 + self.learner.exact_cost(s)
                measure_at += 1 if cost > 1.5 * previous else 1 + self.t // 4
            left = max(1, min(last, singular_for) - self.t) if singular_for else last - self.t
            if spent + cost * left > limit:
                raise TooLarge(
                    f"{self.learner.name} on {last:,} rows of {self.stream.n} features is past the limit for "
                    f"uncompiled {kind.name} arithmetic (seen at step {self.t}). Use fewer rows or features"
                    + (", or a number of digits: exact numbers grow with every step." if exact else ".")
                )
            # Go on to the next trial at which there is something to decide.
            first = self.t
            end = first + 1 if singular_for else measure_at if exact and first < measure_at < last else last
            try:
                if steps(s, self.data, first, end, self.result.predictions, self.traces) < end:
                    raise self.diverged("its prediction is not finite")
            except ZeroDivisionError as error:
                raise self.diverged("it divided by zero") from error
            except OverflowError as error:
                raise self.diverged("its numbers are beyond float64") from error
            self.t, spent = end, spent + cost * (end - first)

    def round(self, nudge: float = 1) -> None:
        """Go on in the stream's own arithmetic."""
        stream = self.stream
        self.kind = kind = stream.arithmetic
        self.data = data_of(stream, self.learner)

        def rounded(value: Any) -> Any:
            if isinstance(value, tuple):
                return getattr(type(value), "_make", tuple)(map(rounded, value))
            if isinstance(value, np.ndarray):
                if value.dtype != object:
                    return value
                return kind.array(value) * nudge if kind is FLOAT else kind.array(value)
            return value if value is None or isinstance(value, int) else kind.number(value)

        self.state = rounded(self.state)
        for values in (self.result.predictions, *self.traces) if kind is not FLOAT else ():
            done = slice(self.t + (values.ndim == 2))
            values[done] = kind.array(values[done])

    def diverged(self, how: str) -> Diverged:
        hint = " A smaller step may keep it stable." if hasattr(self.learner, "step") else ""
        return Diverged(f"{self.learner.name} diverged at step {self.t}: {how}.{hint}")

    def finish(self) -> Result:
        self.result.state = self.state
        return self.result
