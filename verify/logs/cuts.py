"""What the rewards that a log lacks could do to its outcomes, if none is larger than the largest seen."""

from dataclasses import dataclass

import numpy as np

from tdcore import TERMINAL, Array, Number, Stream

NEGLIGIBLE = 0.01  # of the largest outcome


@dataclass(frozen=True)
class Ending:
    """For the rewards after the last row."""

    last_outcome: Number | None  # how far it could move; None if γ = 1 leaves it unbounded
    rows: int  # how many outcomes could move by more than NEGLIGIBLE


def _shift(stream: Stream) -> Number:
    """Rewards of size R after a cut add at most γ^k R / (1 − γ) to the k-th outcome before it."""
    with stream.arithmetic.precision():
        return stream.gamma * abs(stream.r).max() / (1 - stream.gamma)


def _shares(stream: Stream, y: Array, rows_to_go: Array) -> Array:
    """How far outcomes this many rows before a cut could move, as shares of the largest outcome."""
    if stream.gamma == 1:
        return np.full(len(rows_to_go), np.inf)
    with stream.arithmetic.precision():
        Y = abs(y).max()
        nearest, gamma = float(min(_shift(stream) / Y, 10**300) if Y else 0), float(stream.gamma)
    near = rows_to_go * (1 - gamma) <= 750  # the other powers underflow, and that is slow
    return nearest * np.power(gamma, rows_to_go, np.zeros(len(near)), where=near)


def ending(stream: Stream, y: Array) -> Ending:
    shares = _shares(stream, y, np.arange(stream.episode_lengths[-1]))
    return Ending(None if stream.gamma == 1 else _shift(stream), int(np.count_nonzero(shares > NEGLIGIBLE)))


def uncertainty(stream: Stream, y: Array) -> Array:
    """How far each outcome could move, as a share of the largest. It is 0 in an episode that terminates."""
    lengths = stream.episode_lengths
    lasts = np.repeat(np.cumsum(lengths) - 1, lengths)
    cut = (stream.ends[lasts] != TERMINAL) | (not stream.episodic)
    return np.where(cut, _shares(stream, y, lasts - np.arange(stream.T)), 0)
