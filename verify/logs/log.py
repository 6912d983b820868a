"""What a file holds, whatever its format, and the stream that this makes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdcore import CONTINUES, TERMINAL, TRUNCATED, Arithmetic, InputError, Number, Stream
from verify.logs.columns import Columns, Options, is_file
from verify.logs.flags import refuse_flags
from verify.logs.limits import check_size
from verify.logs.states import Gathered, from_file, from_indices
from verify.logs.summaries import refuse_summaries

SAME_STATE = 1e-5  # of a feature's size: two copies of a state may have been rounded differently
AT_ONCE = 2**14  # rows whose next states are compared


@dataclass(frozen=True)
class Log:
    """`x` and `next_states` have a row for each trial, and may be sparse arrays."""

    columns: Columns
    features: list[str]  # one name each, even where a column holds several
    x: Any
    r: np.ndarray
    flags: dict[str, np.ndarray]
    next_states: Any  # with no columns if the log has none
    gaps: np.ndarray  # the share of each next state that is missing, and is 0 in `next_states`
    labels: np.ndarray | None
    arithmetic: Arithmetic
    notes: list[str]

    def spelt_out(self, options: Options) -> "Log":
        """The log with the states that its indices stand for, or those of the files that the options name."""
        x, ahead, gaps = self.x, self.next_states, self.gaps
        if is_file(options.features):
            x = from_file(options.features, len(self.r))
        elif options.indices:
            x = from_indices(x, options.indices, self.features)
        if options.next_features and is_file(options.next_features):
            ahead, gaps = from_file(options.next_features, len(self.r)), 0 * gaps
        elif options.indices and ahead.shape[1]:
            ahead = from_indices(ahead, options.indices, [f"next {j}" for j in range(ahead.shape[1])])
        if x is not self.x:
            check_size(len(self.r), x.shape[1], options, sparse=True)
        features = self.features if x is self.x else [f"x[{j}]" for j in range(x.shape[1])]
        return replace(self, features=features, x=x, next_states=ahead, gaps=gaps)

    def check(self) -> None:
        """Refuse a log whose columns disagree about where its episodes end."""
        if self.labels is not None and self.columns.episode is not None:
            refuse_flags(self.columns.names[self.columns.episode], self.labels)
        ends = self.ends()
        if self.next_states.shape[1]:
            self._check_next_states(ends)

    def ends(self) -> np.ndarray:
        """How each row ends. Where `terminated` is read, an episode that ends without it was cut short."""
        last = np.append(np.zeros(len(self.r) - 1, bool), True)
        if self.labels is not None:
            last[:-1] = self.labels[1:] != self.labels[:-1]
        ends = last * np.int8(TRUNCATED if "terminated" in self.flags else TERMINAL)
        if self.labels is None and (self.flags or self.next_states.shape[1]):
            ends[-1] = TRUNCATED
        for flag, end in ("truncated", TRUNCATED), ("terminated", TERMINAL):
            if flag in self.flags:
                ends[self._flagged(flag, last)] = end
        return ends

    def _flagged(self, flag: str, last: np.ndarray) -> np.ndarray:
        values = self.flags[flag]
        name, flagged = self.columns.names[self.columns.flags[flag]], values == 1
        if (wrong := ~flagged & (values != 0)).any():
            raise InputError(
                f"row {wrong.argmax() + 1}, column {name!r}: a flag is True, False, 1 or 0, "
                f"not {values[wrong.argmax()]}"
            )
        if self.labels is not None and (early := flagged & ~last).any():
            raise InputError(
                f"row {early.argmax() + 1} is flagged {name!r}, but the next row has the same --episode. "
                f"Flag only an episode's last row, or leave out --episode, or pass --{flag} ''"
            )
        return flagged  # type: ignore[no-any-return]

    def _check_next_states(self, ends: np.ndarray) -> None:
        x, ahead = self.x, self.next_states
        if ahead.shape != x.shape:
            raise InputError(f"there are {x.shape[1]} feature(s), and {ahead.shape[1]} next feature(s)")
        if (partly := (self.gaps % 1 > 0) & (ends == TRUNCATED)).any():
            raise InputError(f"row {partly.argmax() + 1} has some of its next features, but not all")
        within = np.flatnonzero((ends == CONTINUES) & (self.gaps == 0))
        sizes = np.maximum(*(abs(_dense(each)).ravel() for each in (x.max(axis=0), x.min(axis=0))))
        for rows in np.split(within, range(AT_ONCE, len(within), AT_ONCE)):
            moves = ahead[rows] - x[rows + 1]
            i, j = moves.nonzero()
            if len(i) and (apart := abs(moves[i, j]) > SAME_STATE * sizes[j]).any():
                raise InputError(
                    f"row {rows[i[apart]].min() + 1} does not end its episode, yet its next features are not "
                    "the next row's features. Give one environment's steps in order, and flag a row where "
                    "they break off as truncated"
                )

    def stream(self, gamma: Number) -> Stream:
        ends, ahead, cuts = self.ends(), self.next_states, dict[int, Any]()
        for row in np.flatnonzero(ends == TRUNCATED).tolist():
            rows = row if isinstance(ahead, np.ndarray) else slice(row, row + 1)
            cuts[row] = None if self.gaps[row] else ahead[rows]
        # A log whose only end is that it stops is a continuing stream.
        flagged = self.flags and (ends[:-1].any() or ends[-1] == TERMINAL or gamma == 1)
        if self.labels is None and not flagged:
            return Stream(self.x, self.r, gamma, after=cuts.get(len(ends) - 1), arithmetic=self.arithmetic)
        episode = np.cumsum(np.append(False, ends[:-1] != CONTINUES))
        return Stream(self.x, self.r, gamma, episode, truncated=cuts, arithmetic=self.arithmetic)


def _dense(values: Any) -> Any:
    return values if isinstance(values, np.ndarray) else values.toarray()


class Blocks:
    """A log that is being read. A block has some of its rows, in the columns of `Columns.numeric`."""

    def __init__(self, columns: Columns, features: list[str], options: Options, expected: int) -> None:
        self.columns, self.features, self.options, self.expected = columns, features, options, expected
        self.x = Gathered(len(features), options.arithmetic, expected)
        self.ahead: Gathered | None = None
        self.rest, self.gaps, self.labels = list[np.ndarray](), list[np.ndarray](), list[np.ndarray]()

    def add(self, numbers: np.ndarray, labels: np.ndarray | None) -> None:
        """Only a next feature may be NaN."""
        n = len(self.features)
        x, rest, ahead = np.hsplit(numbers, [n, n + 1 + len(self.columns.flags)])
        check_size(self.x.T + len(x), n, self.options)
        self.x.add(x)
        self.rest.append(rest.copy())
        self.labels += [] if labels is None else [labels]
        missing = ahead != ahead
        self.gaps.append(missing.mean(axis=1) if ahead.shape[1] else np.ones(len(x), np.int8))
        self.ahead = self.ahead or Gathered(ahead.shape[1], self.options.arithmetic, self.expected)
        if ahead.shape[1] != self.ahead.n:  # lists, which the first block lacked
            raise InputError(f"there are {n} feature(s), and {ahead.shape[1]} next feature(s)")
        self.ahead.add(np.where(missing, 0, ahead))

    def log(self, notes: list[str], texts: dict[int, list[str]]) -> Log:
        """`texts` has the other cells of the rows near either end, which may label a row of totals."""
        assert self.ahead
        x, (r, *flags) = self.x.rows(), np.concatenate(self.rest).T
        refuse_summaries(x, r, texts)
        return Log(
            self.columns,
            self.features,
            x,
            np.ascontiguousarray(r),
            dict(zip(self.columns.flags, flags, strict=True)),
            self.ahead.rows(),
            np.concatenate(self.gaps),
            np.concatenate(self.labels) if self.labels else None,
            self.options.arithmetic,
            notes,
        )
