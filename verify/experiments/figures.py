"""The experiments as pictures. Each says how many trials it shows."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import Array
from verify.experiments.benchmarks import BEST, Benchmark, on_td_loss
from verify.experiments.contest import Contest, Size, estimate
from verify.experiments.least_squares import Tightness
from verify.experiments.open_problems import STAYS, growth
from verify.experiments.sentences import BELLMAN_METHODS, ON_BOTH_LOSSES
from verify.support.style import PALETTE, last_values, panels, with_legend

COLOURS = dict(zip(BELLMAN_METHODS, PALETTE, strict=False)) | {"TD(0)": "black", BEST: "grey"}
BANDS = "bands are 95% intervals"


def _panels(titles: Sequence[str], x: str, ys: Sequence[str], note: str, **scales: Any) -> tuple[Figure, Any]:
    """A column for each title and a row for each y label, under a note."""
    figure, axes = panels(*titles, rows=len(ys), height=1.1 + 2 * len(ys), **scales)
    for ax in axes[-len(titles) :]:
        ax.set_xlabel(x)
    for ax, y in zip(axes[:: min(2, len(titles))], cycle(ys)):
        ax.set_ylabel(y)
    figure.suptitle(note, fontsize=9, color="dimgrey")
    return figure, axes


def _band(ax: Any, x: Any, curve: Any, label: str, style: str, colour: str | None = None) -> None:
    mean, low, high = curve
    (line,) = ax.plot(x, mean, style, color=colour, label=label, linewidth=1.5, markersize=4)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.1, linewidth=0)


def _errors(
    results: Mapping[str, Benchmark], tasks: Sequence[str], size: Size, lines: Sequence[tuple[str, str, str]]
) -> Figure:
    """Worlds differ more than methods do, so the second row pairs each trial with TD(0) on the same seed."""
    note = f"γ = {results[tasks[0]].gamma}; {size.trials} trials; {BANDS}"
    labels = ["mean error so far", "the same, over TD(0)'s"]
    figure, axes = _panels(tasks, "steps so far", labels, note, xscale="log")
    alt = [
        "The mean prediction error so far against the number of steps, and under it the same over TD(0)'s."
    ]
    for top, bottom, task in zip(axes, axes[len(tasks) :], tasks, strict=False):
        result = results[task]
        for method, colour, style in lines:
            if method in result.scores:
                _band(top, result.steps, estimate(result.scores[method]), method, style, colour)
            # Frank-Wolfe is so far behind that its ratio would flatten the others.
            if method in result.scores and method != BEST and not method.startswith("OFW"):
                _band(bottom, result.steps, result.ratio(method, "TD(0)", slice(None)), method, style, colour)
        top.set_ylim(bottom=0)
        drawn = {
            method: result.scores[method].mean(axis=0) for method, *_ in lines if method in result.scores
        }
        alt.append(f"{task}: {last_values(drawn)}")
    return with_legend(figure, alt=" ".join(alt))


def convergence(results: Mapping[str, Benchmark], tasks: Sequence[str], size: Size) -> Figure:
    """Sun and Bagnell's Figures 1 to 3."""
    lines = [(method, colour, ":" if method == BEST else "-") for method, colour in COLOURS.items()]
    return _errors(results, tasks, size, lines)


def bellman_against_td(results: Mapping[str, Benchmark], tasks: Sequence[str], size: Size) -> Figure:
    """Their Figure 4: each rule on the Bellman loss, dotted, and on the TD loss, solid."""
    lines = [
        (name, COLOURS[m], style) for m in ON_BOTH_LOSSES for name, style in ((m, ":"), (on_td_loss(m), "-"))
    ]
    return _errors(results, tasks, size, [*lines, ("TD(0)", "black", "-")])


def step_sensitivity(results: Mapping[str, Benchmark], tasks: Sequence[str], size: Size) -> Figure:
    """The error at each c of the grid. A curve that leaves the top of its panel has diverged."""
    note = f"γ = {results[tasks[0]].gamma}; means over the {size.tuning} tuning seeds"
    figure, axes = _panels(tasks, "c, in the step c/√t", ["mean prediction error"], note, xscale="log")
    for ax, task in zip(axes, tasks, strict=True):
        for method, style in (("RG", "o-"), ("implicit OGD", ".--")):
            steps, errors = np.array([(each.step, s.mean()) for each, s in results[task].tuning[method]]).T
            ax.plot(steps, np.minimum(errors, 100 * errors[0]), style, color=COLOURS[method], label=method)
        ax.set_ylim(0, 2 * errors[0])
    alt = (
        f"The error of RG and of implicit OGD at each c, on {'; '.join(tasks)}. RG's shoots up at a large c."
    )
    return with_legend(figure, alt=alt)


def noise_trials(results: Mapping[str, Mapping[float, Contest]], size: Size) -> Figure:
    """Every trial as a dot, because a mean would hide how rare the blow-ups are."""
    note = f"{size.trials} trials; a dot is a trial; a is tuned unless it is 0"
    figure, axes = _panels(list(results), "noise", ["loss / best loss − 1"], note)
    for ax, levels in zip(axes, results.values(), strict=True):
        ax.set_yscale("symlog", linthresh=0.01)  # a few runs beat the best fixed weights
        for i, result in enumerate(levels.values()):
            for j, method in enumerate(result.scores):
                x = i + 0.2 * (j - 1.5) + np.linspace(-0.05, 0.05, size.trials)
                ax.plot(x, result.final(method) - 1, ".", color=PALETTE[j], ms=3, alpha=0.7, label=method)
        ax.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
    contests = [each for levels in results.values() for each in levels.values()]
    worst = "; ".join(f"{m}: {max(c.final(m).max() for c in contests):.3g}" for m in contests[0].scores)
    alt = f"Each trial's loss over the best, by level of noise. The worst are {worst}."
    return with_legend(figure, alt=alt, markerscale=5)


def bound_and_loss(rows: Sequence[Tightness]) -> Figure:
    note = "201 quarters, 7 features"
    figure, (ax,) = _panels(["TLS on US growth"], "γ", ["relative loss (1.3)"], note, yscale="log")
    labels = {"corollary": "Corollary 6.1", "theorem": "Theorem 6.1", "relative_loss": "measured"}
    for field, label in labels.items():
        ax.plot([row.gamma for row in rows], [getattr(row, field) for row in rows], "o-", label=label)
    share = max(row.relative_loss / row.theorem for row in rows)
    alt = f"The relative loss of TLS and its two bounds against γ. It is at most {share:.0%} of Theorem 6.1."
    return with_legend(figure, alt=alt)


def markov_losses(results: Mapping[str, Array], size: Size) -> Figure:
    note = f"{len(next(iter(results.values())))} trials of {size.T} steps; {BANDS}"
    x, y = "mean stay in a state (1 is i.i.d.)", "mean relative loss / bound"
    figure, (ax,) = _panels(["TLS on Markov instances"], x, [y], note, xscale="log")
    for name, losses in results.items():
        _band(ax, STAYS, estimate(losses), name, "o-")
    ax.axhline(1, color="black", linestyle=":", label="Corollary 6.2")
    ax.set_ylim(bottom=0)
    ends = last_values({name: losses.mean(axis=0) for name, losses in results.items()})
    return with_legend(figure, alt=f"The loss over the bound, as the mean stay grows to {STAYS[-1]}: {ends}")


def loss_growth(results: Mapping[str, Mapping[int, Contest]], size: Size) -> Figure:
    """On these axes T^p is a line of slope p, and log T flattens out."""
    figure, axes = _panels(
        list(results),
        "T",
        ["mean relative loss"],
        f"{size.trials} trials; {BANDS}",
        xscale="log",
        yscale="log",
    )
    alt = ["The mean relative loss against T, on logarithmic axes."]
    for ax, (title, horizons) in zip(axes, results.items(), strict=True):
        for method in next(iter(horizons.values())).scores:
            losses = np.column_stack([result.final(method) for result in horizons.values()])
            _band(ax, list(horizons), estimate(losses), method, "o-")
            alt.append(f"{title}, {method}: it grows like T to the {growth(horizons, method):.2f}.")
        ax.set_xticks(list(horizons), [f"{T:,}" for T in horizons])
        ax.set_xticks([], minor=True)
    return with_legend(figure, alt=" ".join(alt))
