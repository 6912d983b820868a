"""Pictures for Sun and Bagnell's reduction: a bound term by term, and a sequence of predictors."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tdcore import InputError, Stream
from verify import explorer, sb
from verify.explorer import Predictors
from verify.figures.bounds import Sides, endings, typical, value_at
from verify.language import Term
from verify.loading import find_claim
from verify.statements.claim import Claim
from verify.support.style import (
    BLUE,
    GREEN,
    LEGEND,
    ORANGE,
    PINK,
    RED,
    SKY,
    described,
    last_values,
    panels,
    with_legend,
)

REGRET, INSTABILITY, BEST, ENDS = "regret", "instability", "error of $f^*$", "boundary terms"
COLOURS = {REGRET: ORANGE, INSTABILITY: PINK, BEST: GREEN, ENDS: "0.6"}
# What each summand on the right of a bound stands for, in the order that its claim writes them.
SUMMANDS = {
    "sb.thm-3.3.fixed": [REGRET, INSTABILITY, BEST, ENDS],
    "sb.lemma-3.2.fixed": [BEST, ENDS],
    "beyond.sharp-constant": ["regret and error of $f^*$", INSTABILITY, ENDS, ENDS],
    "beyond.rg-constant": [BEST, "cost of the step size", ENDS],
    "beyond.td-loss-below-half": [REGRET, BEST, INSTABILITY, ENDS],
    "beyond.td-loss-linearised": [REGRET, BEST, INSTABILITY, ENDS],
}
SHOWN = 40  # steps of a sequence: more would blur


def on(claim: Claim | str, sequence: Predictors, label: str = "", **others: Any) -> Sides:
    """Both sides of a claim about any predictors, on these ones."""
    claim = find_claim(claim)
    values = {name: np.array(each, dtype=float)[()] for name, each in sequence.values_for(claim).items()}
    stream = Stream(values["r"][:, None], values["r"], float(values["gamma"]))
    return typical(claim, stream, label, **values, **others)


def _summands(term: Term) -> Iterator[Term]:
    if term.op == "add":
        yield from _summands(term.args[0])
    yield term.args[1] if term.op == "add" else term


def parts(case: Sides) -> dict[str, Any]:
    """The terms of the bound's right side at each horizon, by what they stand for."""
    if case.claim.id not in SUMMANDS:
        raise InputError(f"the terms of {case.claim.id} have no names; those of {', '.join(SUMMANDS)} do")
    found: dict[str, Any] = {}
    for label, summand in zip(SUMMANDS[case.claim.id], _summands(case.ends[1]), strict=True):
        found[label] = found.get(label, 0) + case.curve(summand)
    return found


def _stack(ax: Any, case: Sides) -> None:
    """Positive terms pile up from the axis, and negative ones hang below it."""
    above = below = np.zeros(len(case.rows))
    for label, curve in parts(case).items():
        style = {"color": COLOURS.get(label, SKY), "alpha": 0.45, "linewidth": 0}
        ax.fill_between(case.rows, above, above := above + np.maximum(curve, 0), label=label, **style)
        ax.fill_between(case.rows, below, below := below + np.minimum(curve, 0), **style)
    ax.plot(case.rows, case.left, color=BLUE, label="left side")
    ax.plot(case.rows, case.right, "--", color=RED, label="right side")
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def term_by_term(*cases: Sides) -> Figure:
    """A panel for each case: both sides of the bound, over the terms that make up the right one."""
    titles = [f"{each.label}\nleft ÷ right ends at {each.ratio:.2g}" for each in cases]
    figure, axes = panels(*titles, xlabel="horizon $T$")
    for ax, case in zip(axes, cases, strict=True):
        _stack(ax, case)
    alt = f"Both sides of a bound against the horizon T, over the terms of its right side. {endings(cases)}"
    return with_legend(figure, alt=alt)


def _steps(case: Sides, quantity: Term, first: int = 0) -> tuple[range, list[float]]:
    steps = range(first, min(SHOWN, case.value(sb.T)) + 1)
    return steps, [float(case.value(quantity, {sb.t: t})) for t in steps]


def explore(
    sequence: Predictors, td: bool = False, log: bool = False, limits: Sequence[tuple[Any, Any]] = ()
) -> Figure:
    """The sequence, its running means, and the terms of (9). `td` adds its regret on the TD loss.

    `log` suits means of very different sizes. `limits` fixes the vertical axes of the panels, so that the
    frames of a slider can be compared.
    """
    case = on("sb.thm-3.3.fixed", sequence)
    titles = ("The first steps", "Means up to $T$", "The terms of (9)")
    figure, (steps, means, terms) = panels(*titles, height=2.5, xlabel="horizon $T$")
    steps.plot(*_steps(case, sb.e[sb.t]), ".-", color=BLUE, linewidth=0.8, label="$f_t(x_t) - v_t$")
    ahead = _steps(case, sb.f_next[sb.t - 1] - sb.v[sb.t], first=1)
    steps.plot(*ahead, "x", color=PINK, markersize=4, label="$f_{t-1}(x_t) - v_t$")
    steps.plot(*_steps(case, sb.e_star[sb.t]), color=GREEN, linewidth=0.8, label="$f^*(x_t) - v_t$")
    steps.set(xlabel="step $t$")
    totals = {"error": sb.error, BEST: sb.error_star, REGRET: sb.regret, INSTABILITY: sb.instability}
    totals |= {"TD regret": sb.td_regret} if td else {}
    curves = {label: case.curve(total / sb.T) for label, total in totals.items()}
    for label, curve in curves.items():
        colour = {"error": BLUE, "TD regret": "black", **COLOURS}[label]
        line = {"TD regret": ":", REGRET: "--"}.get(label, "-")
        means.plot(
            case.rows, curve, line, color=colour, label=label, linewidth=3 if label == "error" else 1.5
        )
    for ax in steps, means:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if log:
        means.set_yscale("symlog", linthresh=1e-4, linscale=0.5)
        means.yaxis.set_major_formatter("{x:g}")
    _stack(terms, case)
    for ax, limit in zip(figure.axes, limits, strict=False):
        ax.set_ylim(*map(float, limit))
    # A colour means the same in all three panels, so the legend shows the means and what they leave out.
    for each in terms.collections:
        each.set_label(each.get_label() if each.get_label() == ENDS else None)
    for line in terms.lines:
        line.set_label(f"{line.get_label()} of (9)")
    terms.lines[0].set_color("black")
    # A fixed layout keeps the axes still while a slider moves, and is drawn in half the time.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.12, right=0.97, bottom=0.1, top=0.94, wspace=0.33, hspace=0.48)
    figure.legend(loc="center", bbox_to_anchor=(0.76, 0.25), labelspacing=0.3, **LEGEND)
    ends = last_values({label: curve.round(20) for label, curve in curves.items()})  # or 0 may be 1e-33
    alt = f"A sequence's first errors, the terms of (9), and its running means: {ends}"
    return described(figure, alt)


def under_budget(found: Mapping[Fraction, Predictors], amplitude: Any) -> Figure:
    """What `explorer.worst_within` found for each budget, and the proved ceiling."""
    figure, (shapes, errors) = panels("The worst sequences found", "Their mean prediction error")
    for budget, sequence in found.items():
        own = np.array(sequence.values["f"], dtype=float)
        (line,) = shapes.plot(own * np.sign(own.sum()), label=f"$B = {float(budget):.3g}$")  # −e is as bad
        errors.plot(float(budget), float(sequence.mean(sb.error)), "o", color=line.get_color())
    steps, budgets = len(own) - 1, np.linspace(0, float(max(found)), 2)
    known = {"gamma": sequence.values["gamma"], "T": steps, "amplitude": Fraction(amplitude)}
    heights = [value_at(explorer.ceiling / sb.T, budget=each, **known) for each in budgets]
    errors.plot(budgets, heights, "--", color="black", label="proved ceiling")
    shapes.set(xlabel="step $t$", ylabel="$e_t$")
    errors.set(xlabel="budget $B$ of mean instability", ylim=(0, None))
    reached = ", ".join(
        f"{float(each.mean(sb.error)):.3g} at B = {float(B):.3g}" for B, each in found.items()
    )
    alt = (
        f"The worst sequence found for each budget B, and its mean error under the proved ceiling: {reached}."
    )
    return with_legend(figure, alt=alt)
