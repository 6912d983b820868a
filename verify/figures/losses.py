"""Learners against the best linear predictor: on one stream, and on average over random ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure

from tdcore import Array, Learner, Stream, best_linear, outcomes, run
from verify.figures.bounds import evenly
from verify.support.style import PALETTE, last_values, panels, with_legend

Predictor = Learner | Callable[[Stream], Array]  # a learner, or a function that returns the predictions
DASHES = ("--", "-.", ":")


def horizons(T: int, count: int = 12, first: int = 1) -> list[int]:
    """About `count` horizons up to T, evenly spaced on a logarithmic axis."""
    return sorted(set(np.geomspace(first, T, count).round().astype(int).tolist()))


def loss(learner: Learner, stream: Stream) -> float:
    return float(np.sum((outcomes(stream) - run(learner, stream).predictions) ** 2))


@dataclass(repr=False)
class Race:
    """The relative loss (1.3) of each predictor, with a row for each stream and a column for each horizon."""

    title: str
    rows: Sequence[int]
    losses: dict[str, Array]
    bounds: dict[str, Array] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        return self.losses[name].mean(axis=0)

    def margin(self, name: str) -> Array:
        """Two standard errors of the mean."""
        return 2 * self.losses[name].std(axis=0) / np.sqrt(len(self.losses[name]))


def race(
    title: str,
    streams: Stream | Sequence[Stream],
    predictors: Mapping[str, Predictor],
    a: float = 0,
    rows: Sequence[int] = (),
) -> Race:
    streams = [streams] if isinstance(streams, Stream) else streams
    rows = rows or evenly(streams[0].T)
    losses: dict[str, list[Array]] = {name: [] for name in predictors}
    for stream in streams:
        y = outcomes(stream)
        best = [best_linear(Stream(stream.x[:row], y[:row], 0), a, guard=False)[1] for row in rows]
        for name, each in predictors.items():
            predictions = run(each, stream).predictions if isinstance(each, Learner) else each(stream)
            losses[name].append(np.cumsum((y - predictions) ** 2)[np.array(rows) - 1] - best)
    return Race(title, rows, {name: np.array(each, dtype=float) for name, each in losses.items()})


def plot_races(*races: Race, xscale: str = "linear", yscale: str = "linear") -> Figure:
    """A panel for each race. Bands are two standard errors wide on each side."""
    figure, axes = panels(*(each.title for each in races), xlabel="horizon $T$", xscale=xscale, yscale=yscale)
    names = list(dict.fromkeys(name for each in races for name in each.losses))
    bounds = list(dict.fromkeys(name for each in races for name in each.bounds))
    for ax, each in zip(axes, races, strict=True):
        for name in each.losses:
            mean, margin, colour = each[name], each.margin(name), PALETTE[names.index(name)]
            ax.plot(each.rows, mean, color=colour, label=name)
            ax.fill_between(each.rows, mean - margin, mean + margin, color=colour, alpha=0.2, linewidth=0)
        for name, bound in each.bounds.items():
            ax.plot(each.rows, bound, DASHES[bounds.index(name)], color="black", linewidth=1, label=name)
    axes[0].set_ylabel("relative loss")
    ends = [
        f"{each.title}: {last_values({name: each[name] for name in each.losses} | each.bounds)}"
        for each in races
    ]
    return with_legend(figure, alt=f"The relative loss against the horizon T. {' '.join(ends)}")


def plot_predictions(stream: Stream, learner: Learner, title: str) -> Figure:
    """The outcomes, the learner's predictions, and those of the best weights in hindsight."""
    figure, (ax,) = panels(title, xlabel="trial $t$")
    trials, best = np.arange(1, stream.T + 1), stream.x @ best_linear(stream, 1)[0]
    ax.plot(trials, outcomes(stream), color="black", linewidth=1, label="outcome $y_t$")
    ax.plot(trials, run(learner, stream).predictions, label=f"{type(learner).__name__}, online")
    ax.plot(trials, best, linewidth=1, label="best linear, in hindsight")
    alt = f"{title}: the outcome of each trial, with the learner's predictions and the best linear ones."
    return with_legend(figure, alt=alt)
