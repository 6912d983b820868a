"""Hedged TLS: its interval, its constant beside the others, its worst case, and its contests."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import FLOAT, TLS, Array, HedgedTLS, Stream, outcomes, run, states
from verify import fw
from verify.claims import built_in
from verify.claims.beyond import hedged_tls, hedged_tls_attained
from verify.evaluation import Evaluator
from verify.figures.bounds import Sides, largest_outcome, typical, value_at
from verify.figures.constants import GAMMAS, PAPER, factor, plain_ticks
from verify.figures.losses import Race, race
from verify.support.style import BLUE, GREEN, ORANGE, RED, SKY, last_values, panels, with_legend

THEOREM, BEST_TLS, EXPECTED = "TLS, Theorem 6.1", "TLS at best", "lower bound, as the paper expects"
HEDGED, LOWER = "hedged TLS", "lower bound, proved for every n"
STYLES: dict[str, dict[str, Any]] = {
    THEOREM: PAPER,
    BEST_TLS: {"color": ORANGE},
    EXPECTED: {"color": RED, "linestyle": ":"},
    HEDGED: {"color": BLUE},
    LOWER: {"color": GREEN},
}


@dataclass(repr=False)
class Interval:
    """[L, U] as each trial begins, beside the outcome and the prediction."""

    title: str
    Y: float
    low: Array
    high: Array
    y: Array
    predictions: Array

    @property
    def holds(self) -> bool:
        return all(np.all((self.low <= each) & (each <= self.high)) for each in (self.y, self.predictions))

    @property
    def share(self) -> Array:
        """Of [−Y, Y], at each trial."""
        return (self.high - self.low) / (2 * self.Y)


def interval(title: str, stream: Stream, Y: float) -> Interval:
    learner = HedgedTLS(a=1, Y=Y)
    low, high = np.transpose([(s.L[0], s.U[0]) for s in islice(states(learner, stream), stream.T)])
    return Interval(title, Y, low, high, outcomes(stream), run(learner, stream).predictions)


def swings(T: int = 64, gamma: float = 0.9) -> Stream:
    """Outcomes on a wave that swells to ±0.99. The features are the wave's sine and cosine."""
    phase = np.arange(1, T + 1) * np.pi / 4
    y = np.linspace(0.3, 1.1, T).clip(max=0.99) * np.sin(phase)
    return Stream(np.column_stack([np.sin(phase), np.cos(phase)]), y - gamma * np.append(y[1:], 0), gamma)


def plot_intervals(*intervals: Interval) -> Figure:
    figure, axes = panels(*(each.title for each in intervals), xlabel="trial $t$")
    for ax, each in zip(axes, intervals, strict=True):
        trials = np.arange(1, len(each.y) + 1)
        ax.fill_between(trials, each.low, each.high, color=SKY, alpha=0.3, linewidth=0, label="[L, U]")
        ax.plot(trials, each.y, color="black", linewidth=1, label="outcome $y_t$")
        ax.plot(trials, each.predictions, color=BLUE, label=HEDGED)
    widths = " ".join(
        f"{each.title}: it covers {each.share.mean():.0%} of [−Y, Y] on average." for each in intervals
    )
    return with_legend(
        figure, alt=f"The interval [L, U] at each trial, with the outcome and prediction. {widths}"
    )


_at = partial(value_at, Y=1, epsilon=0, C=0)  # without the ε and the C of a lower bound


def lower_constant(id: str, gamma: float, n: int) -> float:
    """The factor of nY² ln T in a lower bound for continuing tasks, at the best margin if that is free."""
    logarithmic, _ = built_in()[id].then[-2].args[1].args
    return _at(logarithmic.args[0], n, gamma=gamma, margin=_at(hedged_tls.worst, gamma=gamma)) / n


def constants(gamma: float) -> dict[str, float]:
    """The factor of nY² ln T in each bound, read from its claim."""
    _, conjectured = built_in()["beyond.lower-bound-conjecture"].then[2].args[1].args
    return {
        THEOREM: _at(factor("fw.thm-6.1"), gamma=gamma),
        BEST_TLS: _at(factor("beyond.tls-constant"), gamma=gamma),
        EXPECTED: _at(conjectured, gamma=gamma, T=2) / np.log(2),
        HEDGED: _at(factor("beyond.hedged-tls"), gamma=gamma),
        LOWER: lower_constant("beyond.continuing-lower-bound", gamma, 1),
    }


def curves() -> dict[str, Array]:
    """Each constant at each of the `GAMMAS`."""
    rows = [constants(each) for each in GAMMAS]
    return {name: np.array([row[name] for row in rows]) for name in STYLES}


def plot_constants(curves: Mapping[str, Array]) -> Figure:
    titles = "The factor of $nY^2 \\ln T$ in each bound", "The lowest three, over that of hedged TLS"
    figure, (left, right) = panels(*titles, height=3.0, xlabel="γ")
    left.set_yscale("log")
    plain_ticks(left, [1, 2, 4, 10, 20, 40])
    for name, curve in curves.items():
        left.plot(GAMMAS, curve, label=name, **STYLES[name])
    for name in (EXPECTED, HEDGED, LOWER):
        right.plot(GAMMAS, curves[name] / curves[HEDGED], **STYLES[name])
    right.fill_between(GAMMAS, curves[LOWER] / curves[HEDGED], 1, color=GREEN, alpha=0.15, linewidth=0)
    return with_legend(
        figure, alt=f"The constant of each bound, as γ goes to {GAMMAS[-1]}: {last_values(curves)}"
    )


def worst_case(gamma: float, T: int) -> Sides:
    """beyond.hedged-tls on the stream of beyond.hedged-tls.attained, with the σ at which c is reached."""
    sigma, claim = _at(hedged_tls.worst, gamma=gamma), hedged_tls_attained.attained
    value = Evaluator({fw.gamma: gamma, hedged_tls.sigma: sigma, fw.T: T}, 1, FLOAT)
    x, r = hedged_tls_attained.family.compute(value)
    stream, a = Stream(x.entries, r.entries, gamma), value(claim.draw[fw.a])
    return typical("beyond.hedged-tls", stream, f"Worst case at γ = {gamma}", a=a)


def worst_episodes(ell: int, episodes: int = 6) -> Sides:
    """beyond.hedged-tls.episodic when x = 1, only an episode's last reward is not 0, and a is large."""
    trials = np.arange(ell * episodes)
    stream = Stream(np.ones((len(trials), 1)), 1.0 * (trials % ell == ell - 1), 1.0, trials // ell)
    return typical("beyond.hedged-tls.episodic", stream, f"Worst case at γ = 1, ℓ = {ell}", a=10**5)


def untuned(title: str, streams: list[Stream], slack: float) -> Race:
    """Both learners at a = 1. Y is `slack` times the largest outcome of all the streams."""
    Y = slack * max(map(largest_outcome, streams))
    return race(title, streams, {HEDGED: HedgedTLS(1, Y), "TLS": TLS(1, Y)}, a=1)


def against_tls(result: Race) -> float:
    """The mean relative loss of hedged TLS over that of TLS, at the last horizon."""
    return float(result[HEDGED][-1] / result["TLS"][-1])


def excess(result: Race) -> Array:
    """The loss of hedged TLS less that of TLS, on each stream."""
    return result.losses[HEDGED][:, -1] - result.losses["TLS"][:, -1]
