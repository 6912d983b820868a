"""The guarantees of optimisers as predictors, in pictures. Constants are read from the claims."""

import numpy as np
from matplotlib.figure import Figure

from tdcore import OGD, Stream, run
from verify.figures.constants import GAMMAS, PAPER, constant, draw_constant, plain_ticks
from verify.support.style import BLUE, GREEN, RED, last_values, panels, with_legend

FACTORS = {
    "sb.eq-10": ("the paper's (10)", PAPER),
    "beyond.ons.bellman": ("Bellman loss, any stable no-regret rule", {"color": RED}),
    "beyond.ogd.bellman": ("Bellman loss, gradient methods", {"color": BLUE}),
    "beyond.ogd.td": ("TD loss, gradient methods", {"color": GREEN}),
}


def factors() -> Figure:
    """Each factor against γ, and the region in which the paper's text puts Li's."""
    figure, (ax,) = panels("Mean error over the comparator's, in the limit", xlabel="$\\gamma$", yscale="log")
    for id, (label, style) in FACTORS.items():
        draw_constant(ax, id, label, **style)
    large = GAMMAS[2 * GAMMAS**2 >= 1]
    lowest = [float(constant("sb.eq-10", each)) for each in large]
    ax.fill_between(large, lowest, 2 * lowest[-1], color="0.85", label="Li's constant, by the paper's text")
    plain_ticks(ax, [1, 10, 100, 1000])
    ends = last_values({label: [constant(id, GAMMAS[-1])] for id, (label, _) in FACTORS.items()})
    alt = f"The factor on the comparator's error, as γ goes to {GAMMAS[-1]}: {ends}"
    return with_legend(figure, columns=2, alt=alt)


def hidden_peaks(gamma: float, period: int, periods: int) -> tuple[float, Figure]:
    """The stream of `beyond.ogd.td.attained`, and the ratio of gradient descent's error to that of w* = 1."""
    v = np.resize(gamma ** np.arange(period)[::-1], period * periods + 1)
    peak = np.arange(len(v)) % period == period - 1
    x, r = np.where(peak, 0, v)[:-1], np.where(peak[:-1], 1 - gamma * v[1:], 0)
    guesses = run(OGD(loss="td", W=2), Stream(x[:, None], r, gamma)).predictions
    figure, (ax,) = panels("Every gradient is 0, so the learner never moves", xlabel="step $t$")
    ax.plot(v[:-1], "o", color="black", markersize=4, label="outcome $v_t$")
    ax.plot(x, color=GREEN, label="comparator")
    ax.plot(guesses, color=BLUE, label="gradient descent on the TD loss")
    alt = "The outcomes rise to a peak in each period, and gradient descent predicts 0 throughout."
    return float(((guesses - v[:-1]) ** 2).sum() / ((x - v[:-1]) ** 2).sum()), with_legend(figure, alt=alt)
