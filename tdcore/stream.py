"""A stream of examples (x_t, r_t), and the outcomes that a learner tries to predict."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakValueDictionary, finalize

import numpy as np

from tdcore.errors import InputError, TooLarge
from tdcore.jit.compiler import call
from tdcore.limits import (
    LARGE_TABLE,
    MAX_DENSE_CELLS,
    MAX_DENSE_FEATURES,
    MAX_FEATURES,
    MAX_STEPS,
    require_room,
)
from tdcore.numbers import arithmetic as kinds
from tdcore.numbers.arithmetic import FLOAT, SYMBOLIC, Arithmetic, Array, Digits, Number, kind_of
from tdcore.rollout import Step, read_steps, require_continuity, resets
from tdcore.sparse import SparseStates, is_sparse, written_out

# How a row ends. Both kinds of ending are true, so `if end:` asks whether the episode is over.
CONTINUES, TRUNCATED, TERMINAL = 0, 1, 2

_own_states: WeakValueDictionary[int, Array] = WeakValueDictionary()  # checked already, so streams share them
_found: dict[int, dict[Any, Any]] = {}  # what `once` has worked out about each of those
V = TypeVar("V")


class Stream:
    """T examples with n features each, and the discount rate γ.

    `episode` has a label per row, and a new episode starts where it changes. An episode ends in a terminal
    state unless `truncated` maps its last row to the state that came next, or to None if that is not known.
    `after` is the state that follows the last row. Rows count from 0. The arithmetic follows the entries
    unless `arithmetic` names one.
    """

    sparse: SparseStates | None  # the states, if x is a scipy sparse array
    arithmetic: Arithmetic

    def __init__(
        self,
        x: Any,
        r: Any,
        gamma: Number,
        episode: Any = None,
        *,
        after: Any = None,
        truncated: Mapping[int, Any] | None = None,
        arithmetic: Arithmetic | str | int | None = None,
    ) -> None:
        shared = _states_behind(x)
        x, r = x if is_sparse(x) or shared is not None else as_table("x", x), as_table("r", r)
        if x.ndim != 2 or 0 in x.shape:
            raise InputError(
                f"x must be T by n, with at least one row and one feature; its shape is {x.shape}"
            )
        self.T, self.n = T, n = x.shape
        if r.shape not in ((T,), (T, 1)):
            raise InputError(f"r must have one entry for each of the {T} rows of x; its shape is {r.shape}")
        kinds.require_range("gamma", gamma, 0, 1)
        self.episodic = episode is not None or bool(truncated)

        self.ends = np.zeros(T, np.int8)
        if episode is not None:
            self.ends[:-1][_changes(episode, T)] = TERMINAL
        self.ends[-1] = TERMINAL if after is None else CONTINUES
        next_states = {} if after is None else {T - 1: _as_row("after", after, x)}
        for row, state in (truncated or {}).items():
            if not (isinstance(row, int | np.integer) and 0 <= row < T):
                raise InputError(f"truncated names row {row!r}, but the rows are 0 to {T - 1}")
            if episode is not None and row < T - 1 and not self.ends[row]:
                raise InputError(f"truncated names row {row}, which is not the last of its episode")
            self.ends[row] = TRUNCATED
            if state is not None:
                next_states[row] = _as_row(f"truncated[{row}]", state, x)

        # `states` holds the rows of x, a zero row for the terminal state, and then the other next states.
        self.successor = np.arange(1, T + 1, dtype=np.uint32)
        self.successor[self.ends != CONTINUES] = T
        for i, row in enumerate(next_states):
            self.successor[row] = T + 1 + i
        parts = [x, np.zeros((1, n), np.int8), *next_states.values()]
        kind = _infer([x, r, *parts[2:]], gamma) if arithmetic is None else kinds.as_arithmetic(arithmetic)
        if is_sparse(x) and kind is FLOAT:
            _require_size("x", x.shape)
            self.sparse, self.arithmetic = SparseStates(x, parts[1:]), kind
            self.r, self.gamma, self._given_gamma = kind.array(r.reshape(T)), kind.parameter(gamma), gamma
        elif shared is not None and kind is FLOAT and not next_states:
            self._fill(kind, shared, r.reshape(T), gamma)
        else:
            parts = [as_table("x", part) if is_sparse(part) else part for part in parts]
            states = np.concatenate(parts, dtype=object if kind is not FLOAT else None)
            self._fill(kind, states, r.reshape(T), gamma)
            if kind is FLOAT:
                _own_states[id(self.states)] = self.states
        if not self.episodic and kind_of(self.gamma).rank <= SYMBOLIC.rank and self.gamma == 1:
            raise InputError("gamma = 1 needs episodes, or the outcomes (1.1) are infinite sums")

    def _fill(self, kind: Arithmetic, states: Array, r: Array, gamma: Number) -> None:
        require_room("the stream", states.shape, kind.dtype)
        self.arithmetic, self.sparse = kind, None
        self.states = np.ascontiguousarray(
            states if states.dtype == kind.dtype == np.float64 else kind.array(states)
        )
        self.x, self.r, self.gamma = self.states[: self.T], kind.array(r), kind.parameter(gamma)
        self.states.flags.writeable = self.x.flags.writeable = False
        # Rounding to mpmath can make dependent rows independent, so keep the numbers as they were given.
        data = (states, r.copy()) if isinstance(kind, Digits) else (self.states, self.r)
        self.unrounded = (*data, gamma if kind is FLOAT or isinstance(kind, Digits) else self.gamma)

    # `_fill` sets the next three. For a sparse stream they are written out, if something asks for them.
    @cached_property
    def states(self) -> Array:
        assert self.sparse
        states = written_out("the stream", self.sparse.table)
        states.flags.writeable, _own_states[id(states)] = False, states
        return states

    @cached_property
    def x(self) -> Array:
        return self.states[: self.T]

    @cached_property
    def unrounded(self) -> tuple[Array, Array, Number]:
        return self.states, self.r, self._given_gamma

    def to(self, arithmetic: Arithmetic | str | int) -> Stream:
        """The same stream in "float", "exact", "interval", a number of digits, or any `Arithmetic`."""
        kind = kinds.as_arithmetic(arithmetic)
        if kind == self.arithmetic:
            return self
        other = copy.copy(self)
        for cached in ("x_next", "peak", "squared_norms"):
            vars(other).pop(cached, None)
        other._fill(kind, *self.unrounded)
        return other

    def is_rational(self, others: Iterable[Number] = ()) -> bool:
        """Whether the stream and these other numbers have exact values. An interval with a width has none."""
        states, r, gamma = self.unrounded
        try:
            for value in (*states.flat, *r, gamma, *others):
                kinds.rational(value)
        except InputError:
            return False
        return True

    @cached_property
    def x_next(self) -> Array:
        """x_{t+1} for each row. It is zero at a terminal state, and where it is not known."""
        return self.states[self.successor]

    @cached_property
    def blind_cuts(self) -> Array:
        """The rows at which an episode is truncated, and the next state is not known."""
        cuts = np.flatnonzero(self.ends == TRUNCATED)
        return cuts[self.successor[cuts] == self.T]

    def ending(self, rows: Any, end: int) -> Stream:
        """The same stream, where these rows have no next state and end as TERMINAL or as TRUNCATED."""
        other = copy.copy(self)
        for cached in ("x_next", "blind_cuts"):
            vars(other).pop(cached, None)
        other.ends, other.successor = self.ends.copy(), self.successor.copy()
        other.ends[rows], other.successor[rows] = end, self.T
        return other

    @cached_property
    def peak(self) -> float:
        """The largest |entry| of any state."""
        states = self.sparse.table if self.sparse else self.states
        return float(max(states.max(), -states.min()))

    @cached_property
    def squared_norms(self) -> Array:
        """‖x‖² of each of `states`, in float64."""
        if self.sparse:
            return self.sparse.table.power(2).sum(axis=1)  # type: ignore[no-any-return]
        states = self.to(FLOAT).states
        return np.einsum("ij,ij->i", states, states)  # type: ignore[no-any-return]

    @property
    def wide(self) -> bool:
        """Whether it is sparse, and too large for work that writes out its zeros or keeps a matrix."""
        return bool(self.sparse) and (self.n > MAX_DENSE_FEATURES or self.T * self.n > MAX_DENSE_CELLS)

    def values(self, w: Array) -> Array:
        """w·x for each of `states`."""
        return (self.sparse.table if self.sparse else self.states) @ w  # type: ignore[no-any-return]

    @property
    def episode_lengths(self) -> Array:
        return np.diff(np.flatnonzero(self.ends[:-1]), prepend=-1, append=self.T - 1)

    def __len__(self) -> int:
        return self.T

    def __repr__(self) -> str:
        return f"Stream(T={self.T}, n={self.n}, gamma={self.gamma}, arithmetic={self.arithmetic.name})"

    @classmethod
    def from_transitions(cls, x: Any, r: Any, x_next: Any, gamma: Number) -> Stream:
        """From rows that each have their own next state. Each is a truncated episode of one trial."""
        x, x_next = as_table("x", x), as_table("x_next", x_next)
        if x.ndim != 2 or x_next.shape != x.shape:
            raise InputError(
                f"x and x_next must both be T by n; their shapes are {x.shape} and {x_next.shape}"
            )
        return cls(x, r, gamma, truncated=dict(enumerate(x_next)))

    @classmethod
    def from_rollout(
        cls, steps: Iterable[tuple[Any, Any, Any, bool, bool]], gamma: Number, autoreset: bool | None = None
    ) -> Stream:
        """From one Gymnasium environment's steps: (features, reward, next features, terminated, truncated).

        `autoreset` says whether the row after an episode's end is a vector environment's reset, and no trial.
        """
        rows = read_steps(steps)
        stream = cls._of_steps(rows, gamma)  # first, so that a bad number is named as such
        require_continuity(rows)
        if idle := resets(rows, autoreset):
            return cls._of_steps([row for t, row in enumerate(rows) if t not in idle], gamma)
        return stream

    @classmethod
    def _of_steps(cls, rows: list[Step], gamma: Number) -> Stream:
        over = [row.over for row in rows]
        return cls(
            [row.x for row in rows],
            [row.r for row in rows],
            gamma,
            episode=np.cumsum(over) - over,
            truncated={t: row.x_next for t, row in enumerate(rows) if row.truncated and not row.terminated},
            after=None if over[-1] else rows[-1].x_next,
        )


def _states_behind(x: Any) -> Array | None:
    """If x is the x of another float64 stream, its rows and the terminal state. They never change."""
    states = _own_states.get(id(x.base)) if type(x) is np.ndarray and x.ndim == 2 else None
    if states is None or len(x) >= len(states) or states[len(x)].any():
        return None
    return states[: len(x) + 1] if x.__array_interface__ == states[: len(x)].__array_interface__ else None


def hand_over(table: Array, T: int) -> Array:
    """The first T rows of a longer table of finite floats, as an x that streams use with no copy or check."""
    table[T] = 0
    table.flags.writeable, _own_states[id(table)] = False, table
    return table[:T]


def once(x: Array, key: Any, compute: Callable[[], V]) -> V:
    """Something that depends on x and the key alone. If x is a long stream's, it is kept for as long as x."""
    if x.size < LARGE_TABLE or _states_behind(x) is None:
        return compute()
    if id(x.base) not in _found:
        finalize(x.base, _found.pop, id(x.base), None)
    found = _found.setdefault(id(x.base), {})
    if (len(x), key) not in found:
        found[len(x), key] = compute()
    return found[len(x), key]  # type: ignore[no-any-return]


def as_table(name: str, values: Any) -> Array:
    """The values as an array of finite numbers. Python's own ints stay objects, since they may be exact."""
    if is_sparse(values):
        values = written_out(name, values)
    if hasattr(values, "filled"):
        values = values.astype(object).filled(np.nan)
    table = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    _require_size(name, table.shape)
    require_room(name, table.shape, float)
    if table.dtype.kind in "biuf":
        if table.size == 0 or (np.isfinite(table.min()) and np.isfinite(table.max())):
            return table
        position = int(np.argmin(np.isfinite(table)))
    else:
        table = table.astype(object, copy=False)
        if _plain_floats(table):
            return as_table(name, table.astype(float))
        position = next((i for i, entry in enumerate(table.flat) if not _is_number(entry)), -1)
        if position < 0:
            return table
    entry, place = table.flat[position], np.unravel_index(position, table.shape or (1,))
    if np.ndim(entry) > 0:
        row = next((t for t, other in enumerate(table) if np.shape(other) != np.shape(table[0])), place[0])
        raise InputError(f"{name} is ragged: row {row} is not the same length as row 0")
    where = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), place, strict=False))
    raise InputError(f"{name} has {str(entry)!r} at {where}, which is not a finite number")


def _require_size(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and (shape[0] > MAX_STEPS or shape[1] > MAX_FEATURES):
        raise TooLarge(f"{name} has shape {shape}; the limits are T = {MAX_STEPS:,}, n = {MAX_FEATURES:,}")


def _plain_floats(table: Array) -> bool:
    """Whether a list or a data frame holds floats, and besides them only ints that float64 can hold."""
    types = set(map(type, table.flat))
    floats = {cls for cls in types if issubclass(cls, float | np.floating)}
    if not floats or not all(issubclass(cls, int | np.integer | np.bool_) for cls in types - floats):
        return False
    return types == floats or all(abs(v) <= 2**53 for v in table.flat if type(v) not in floats)


def _is_number(entry: Any) -> bool:
    kind = kind_of(entry)
    if kind is FLOAT or kind is SYMBOLIC or isinstance(kind, Digits):
        return kinds.is_finite(entry)
    if isinstance(kind, type(kinds.EXACT)):
        return not isinstance(entry, str) and entry == entry
    return hasattr(entry, "sqrt") and hasattr(entry, "maximum")


def as_state(name: str, values: Any, n: int) -> Array:
    state = as_table(name, values)
    if is_sparse(values) and state.shape == (1, n):  # a row of a sparse matrix stays a matrix
        state = state[0]
    if state.shape != (n,):
        raise InputError(f"{name} must be one state of {n} features; its shape is {state.shape}")
    return state


def _as_row(name: str, state: Any, x: Any) -> Any:
    """A state as a table of one row, which stays sparse if x is too."""
    n = x.shape[1]
    if is_sparse(x) and is_sparse(state) and state.shape == (1, n) and np.isfinite(state.tocsr().data).all():
        return state
    return as_state(name, state, n)[None]


def _changes(episode: Any, T: int) -> Array:
    """Whether the label changes after each row but the last."""
    labels = np.asarray(episode, dtype=None if hasattr(episode, "__array__") else object)
    if labels.shape != (T,):
        raise InputError(f"episode must have one label for each of the {T} rows; its shape is {labels.shape}")
    if labels.dtype == object:
        missing = np.array([label is None or str(label) in ("nan", "<NA>", "NaT") for label in labels])
    else:
        missing = labels != labels
    if missing.any():
        raise InputError(f"episode has no label at row {missing.argmax()}")
    changes = labels[1:] != labels[:-1]
    if _are_flags(labels, changes):
        raise InputError(
            "episode takes a label for each row, and these look like flags. If `done` marks each episode's "
            "last row, pass episode=np.cumsum(done) - done"
        )
    return changes


def _are_flags(labels: Array, changes: Array) -> bool:
    """Whether booleans, or the floats 0 and 1, mark single rows. Integers are always labels."""
    boolean = isinstance(labels[0], bool | np.bool_)
    if not (boolean or (isinstance(labels[0], float | np.floating) and changes.sum() > 1)):
        return False
    edges = np.concatenate([[True], changes, [True]])
    return set(labels) <= {0, 1} and len(labels) > 1 and bool((edges[1:] & edges[:-1]).any() or labels.all())


def _infer(tables: list[Array], gamma: Number) -> Arithmetic:
    """The widest kind among the entries. Plain floats and ints mean float64, and ints alone follow γ."""
    samples = {type(entry): entry for table in tables if table.dtype == object for entry in table.flat}
    only_ints = set(samples) == {int} and all(table.dtype == object for table in tables)
    special = [v for cls, v in samples.items() if not issubclass(cls, int | np.integer | np.bool_)]
    if only_ints and type(gamma) is not int:
        special.append(gamma)
    return widened(kinds.common_arithmetic(special) if special else FLOAT, [gamma])


def widened(kind: Arithmetic, parameters: Iterable[Number]) -> Arithmetic:
    """The arithmetic of a run: the data's, unless a parameter is a symbol or the like that it cannot hold."""
    floor = max(kind.rank, Digits.rank if kind is FLOAT else kinds.FRACTION.rank)
    wider = [v for v in parameters if kind_of(v).rank > floor and not getattr(v, "is_Rational", False)]
    return kinds.common_arithmetic(wider) if wider else kind


def outcomes(stream: Stream, *, averaged: bool = False, tail: Number = 0) -> Array:
    """y_t: the discounted sums (1.1), or (7.1) with episodes, or the averages (10.1).

    `tail` is the outcome that follows the last row. By default later rewards count as zero.
    """
    kind = stream.arithmetic

    def sums(r: Array, last: Number) -> Array:
        y = np.empty_like(r)
        call(_discount, kind is FLOAT and stream.T > 2000, r, stream.gamma, stream.ends, kind.number(last), y)
        return y

    with kind.in_use():
        y = sums(stream.r, tail)
        return y / sums(kind.zeros(stream.T) + 1, 0) if averaged else y


def _discount(r: Array, gamma: Number, ends: Array, tail: Number, y: Array) -> None:
    y[-1] = r[-1] + gamma * tail
    for t in range(len(r) - 2, -1, -1):
        y[t] = r[t] if ends[t] else r[t] + gamma * y[t + 1]
