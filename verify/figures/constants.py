"""The constant of a bound as a function of γ, read from its claim."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import EXACT, Array
from verify import fw, sb
from verify.claims import built_in
from verify.explorer import Predictors
from verify.figures.bounds import value_at
from verify.language import Term
from verify.support.style import BLUE, GREEN, RED, panels, with_legend

GAMMAS = np.linspace(0, 0.9, 181)
PAPER: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}


def _factors(node: Term, quantity: Term) -> Iterator[Term]:
    """Whatever multiplies the quantity within a statement."""
    if node.op == "scale" and node.args[1] is quantity:
        yield node.args[0]
    for each in node.args:
        yield from _factors(each, quantity)


@cache
def factor(id: str) -> Term:
    """The factor of Y²Σh in a relative loss bound, or that of the comparator's error in a bound like (10)."""
    claim = built_in()[id]
    if fw.Y in claim.statement.free:
        return next(_factors(claim.then[-1], fw.total_leverage)) / fw.Y**2
    return next(found for each in claim.then for found in _factors(each, sb.error_star))


def constant(id: str, gamma: Any) -> Fraction:
    """The constant of a claim at this discount, exactly."""
    return Fraction(str(value_at(factor(id), 1, EXACT, gamma=Fraction(gamma), Y=1)))


def draw_constant(ax: Any, id: str, label: str, gammas: Array = GAMMAS, **style: Any) -> None:
    ax.plot(gammas, [value_at(factor(id), gamma=each, Y=1) for each in gammas], label=label, **style)


def plain_ticks(ax: Any, ticks: Sequence[int]) -> None:
    ax.set_yticks(ticks, map(str, ticks))
    ax.minorticks_off()


def bellman_constants(attaining: Mapping[str, Sequence[Predictors]] | None = None) -> Figure:
    """The constant C of (3) on each loss. `attaining` gives some sequences to mark on a claim's curve."""
    figure, axes = panels("Bellman loss", "TD loss", height=2.9, xlabel="γ", yscale="log", ylim=(0.8, 1000))
    for ax in axes:
        draw_constant(ax, "sb.eq-10", "(10), for the Bellman loss", **PAPER)
        plain_ticks(ax, [1, 10, 100, 1000])
    bellman, td = axes
    for ax, id, label, colour, gammas in [
        (bellman, "beyond.sharp-constant", "any stable no-regret learner", BLUE, GAMMAS),
        (bellman, "beyond.rg-constant.tuned", "residual gradient, not projected", GREEN, GAMMAS),
        (td, "beyond.td-loss-below-half", "any stable no-regret learner", BLUE, GAMMAS[GAMMAS < 0.495]),
        (td, "beyond.td-loss-linearised", "no linearised regret", RED, GAMMAS),
    ]:
        draw_constant(ax, id, label, gammas, color=colour)
        for each in (attaining or {}).get(id, []):
            ax.plot(float(each.values["gamma"]), float(each.ratio), "o", color=colour, markersize=4)
    td.axvline(0.5, color="grey", linewidth=0.5)
    alt = (
        "Constants against γ. On the Bellman loss, that of any stable no-regret learner is half of (10)'s, "
        "and residual gradient's is lower still. On the TD loss, that of any such learner has a pole at 1/2."
    )
    return with_legend(figure, alt=alt)
