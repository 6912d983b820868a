"""A report as a picture: predictions, losses and bounds over time."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from tdcore import FLOAT, Array, InputError
from verify.logs.report import LogReport
from verify.support.style import LEGEND, PALETTE, dress
from verify.support.terminal import printable

POINTS = 2000  # of a curve: more would not show
LARGEST = 10**300
UNNAMED = "_nolegend_"


def plot(report: LogReport) -> Figure:
    if report.y @ report.y > LARGEST:
        raise InputError("the losses are too large to plot")
    # Beside a learner that diverged, every other curve would look flat.
    alone = len(report.scores) == 1
    drawn = {k: s for k, s in report.scores.items() if s.loss <= LARGEST and (alone or not s.diverged)}
    stream, y = report.stream, FLOAT.array(report.y)
    shown = np.linspace(0, stream.T - 1, min(stream.T, POINTS)).round().astype(int)
    t = shown + 1
    has_bounds = any(bound.curves for score in drawn.values() for bound in score.bounds)
    figure = Figure(figsize=(9, 8 if has_bounds else 5.5), layout="constrained")
    panels = figure.subplots(3 if has_bounds else 2, sharex=True)

    def total_loss(predictions: Array) -> Array:
        return np.cumsum((y - predictions) ** 2)[shown]

    panels[0].plot(t, y[shown], color="black", linewidth=1, label="outcome")
    if report.best:
        w = FLOAT.array(report.best.weights)
        best = total_loss(stream.to(FLOAT).values(w)[: stream.T]) + float(report.a) * w @ w
        panels[1].plot(t, best, color="black", linewidth=1, label="best linear in hindsight")
    colours = [*PALETTE, *(f"C{i}" for i in range(len(PALETTE), len(report.learners)))]
    for i, name in enumerate(report.learners):
        if not (score := drawn.get(name)):
            why = "diverged" if name in report.scores else "no results"
            panels[1].plot([], [], " ", label=f"{name}: {why}, not drawn")
            continue
        predictions, colour = FLOAT.array(score.result.predictions), colours[i]
        panels[0].plot(t, predictions[shown], color=colour, linewidth=1, label=name)
        panels[1].plot(t, total_loss(predictions), color=colour, label=name)
        met = sorted((float(bound.right), bound.id, bound.curves) for bound in score.bounds if bound.curves)
        for (_, claim, curves), dashes in zip(met, cycle(["--", "-.", ":"])):
            rows, left, right = curves()
            panels[2].plot(rows, right, dashes, color=colour, label=f"{name}: {claim}")
            panels[2].plot(rows, left, color=colour, linewidth=1, label=UNNAMED)
    if has_bounds:  # a bound can be a thousand times its left side, and that can be negative
        panels[2].set_yscale("symlog", linthresh=np.mean(y * y) or 1)
    sample = "" if len(t) == stream.T else f", at {len(t):,} evenly spaced rows"
    titles = [
        f"Outcomes and predictions{sample}",
        "Total square loss",
        "Each bound's right side (dashed) and left side (solid)",
    ]
    for panel, title in zip(panels, titles, strict=False):
        dress(panel, title)
        # A name is plain text. Left to itself, matplotlib hides one that starts with _ and typesets $x$.
        lines = [line for line in panel.lines if line.get_label() != UNNAMED]
        legend = panel.legend(lines, ["-"] * len(lines), loc="upper left", bbox_to_anchor=(1, 1), **LEGEND)
        for text, line in zip(legend.get_texts(), lines, strict=True):
            text.set(text=printable(line.get_label()), parse_math=False, usetex=False)
        panel.grid(alpha=0.3)
    panels[-1].set_xlabel("row")
    return figure
