"""The instability and the regret of section 4's learners, measured against their claims' bounds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import nnls

from tdcore import OGD, Array, InputError, Stream, best_fixed
from verify import sb
from verify.figures.bounds import ROUNDING, Sides, typical
from verify.language import Term, name_of
from verify.loading import find_claim
from verify.statements.claim import Claim
from verify.support.style import BLUE, RED, last_values, panels, with_legend
from verify.verdict import Verdict


def standing(stream: Stream, W: float, positive: bool = False) -> dict[str, Any]:
    """Section 4's bounds for a stream, a start, and the weights with the least Bellman loss in the ball.

    With `positive`, as exponentiated gradient needs, they are the best with no negative entry, scaled into
    the L1 ball.
    """
    if positive:
        start = np.full(stream.n, W / (2 * stream.n))
        best = nnls(stream.x - stream.gamma * stream.x_next, stream.r)[0]
        best *= W / max(W, best.sum())
    else:
        start, best = np.zeros(stream.n), np.asarray(best_fixed(OGD(W=W), stream, "bellman").weights)
    X = np.linalg.norm(np.vstack([stream.x, stream.x_next]), axis=1).max()
    room = 1 + ROUNDING  # so that rounding breaks no hypothesis
    return {"X": X * room, "R": np.abs(stream.r).max() * room, "W": W, "w0": start, "w_star": best / room}


def bound_on(claim: Claim, total: Term) -> Term:
    """The claim's bound on total / T: the end of the chain of its conclusions that starts there."""
    links = {each.args[0]: each.args[1] for each in claim.checkable if each.op == "<="}
    if total in links:
        return links[total] / sb.T
    if (bound := links.get(total / sb.T)) is None:
        raise InputError(f"{claim.id} gives no bound on {total}")
    while bound in links:
        bound = links[bound]
    return bound


@dataclass(frozen=True)
class Rate:
    """A mean and its bound, on a fresh run for each horizon, since a step may depend on T."""

    label: str
    longest: Sides
    horizons: Array
    measured: Array
    bound: Array

    @property
    def holds(self) -> bool:
        return bool(np.all(self.measured <= self.bound))

    @property
    def falls(self) -> bool:
        """Whether the mean and its bound are both smaller at the last horizon than at the first."""
        return bool(abs(self.measured[-1]) < abs(self.measured[0]) and self.bound[-1] < self.bound[0])


def rate(
    id: str,
    total: Term,
    streams: Iterable[Stream],
    W: float,
    positive: bool = False,
    **parameters: float | Callable[[Stream], float],
) -> Rate:
    """Run the claim's learner on each stream. A parameter may be a function of the stream."""
    claim, runs = find_claim(id), []
    for stream in streams:
        known = standing(stream, W, positive)
        values = {name: known[name] for name in map(name_of, claim.inputs) if name in known}
        values |= {name: each(stream) if callable(each) else each for name, each in parameters.items()}
        runs.append(typical(claim, stream, "the stream", **values))
    names = {sb.instability: "Mean instability", sb.regret: "Mean regret"}
    quantities = sb.T, total / sb.T, bound_on(claim, total)
    curves = (np.array([float(run.value.real(each)) for run in runs]) for each in quantities)
    return Rate(f"{names.get(total, 'Mean distance moved')}\n{id}", runs[-1], *curves)


def against_bounds(*rates: Rate) -> Figure:
    figure, axes = panels(*(each.label for each in rates), height=2.7, xlabel="horizon $T$", xscale="log")
    ends = []
    for ax, each in zip(axes, rates, strict=True):
        horizons, measured, negative = each.horizons, each.measured, each.measured < 0
        ax.plot(horizons, np.abs(measured), "o-", color=BLUE, markersize=4, label="measured")
        if negative.any():
            hollow = {"color": BLUE, "markerfacecolor": "white", "label": "negative, drawn by its size"}
            ax.plot(horizons[negative], -measured[negative], "o", **hollow)
        ax.plot(horizons, each.bound, "--", color=RED, label="bound")
        ax.set(yscale="log")
        ends.append(last_values({each.label.replace("\n", " in "): measured, "its bound": each.bound}))
    return with_legend(figure, alt=f"Means and their bounds against the horizon T. {' '.join(ends)}")


def shares(verdicts: Iterable[Verdict], rates: Sequence[Rate]) -> Figure:
    """How much of each claim's last inequality the search's closest call uses, and the longest run."""
    longest = {each.longest.claim.id: each.longest.value for each in rates}
    shown = [each for each in verdicts if each.id in longest and each.findings.ratio]
    figure, (ax,) = panels("Left ÷ right, in each claim's last inequality", height=3.4, xscale="log")
    used = []
    for each in shown:
        left, right = (float(longest[each.id].real(side)) for side in each.claim.checkable[-1].args)
        used.append(f"{each.id}: {abs(left) / right:.2g} and {each.findings.ratio:.2g}.")
        ax.plot([abs(left) / right, each.findings.ratio], [each.id] * 2, color="0.85")
        ax.plot(abs(left) / right, each.id, "o", color=BLUE, label="the longest run (by size)")
        ax.plot(each.findings.ratio, each.id, "D", color=RED, label="the search's closest call")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.invert_yaxis()
    alt = f"The share of each bound that a run and the search use. {' '.join(used)}"
    return with_legend(figure, alt=alt)
