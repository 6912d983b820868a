"""The answers to the papers' open problems, as numbers and pictures."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import FLOAT, TLS, Array, Learner, Stream, Vovk, best_linear, leverages, outcomes, run
from verify import fw
from verify.claims.beyond import lstd_linear, tls_attained, vovk_tuning
from verify.claims.beyond.tls_constant import ABOVE_THREE
from verify.evaluation import Evaluator
from verify.figures.constants import PAPER, draw_constant, plain_ticks
from verify.figures.losses import loss, race
from verify.support.style import BLUE, ORANGE, RED, last_values, panels, with_legend


def _ratio(stream: Stream, a: Any) -> Any:
    errors = run(TLS(a, 1), stream, guard=False).predictions - outcomes(stream)
    relative_loss = (errors**2).sum() - best_linear(stream, a, guard=False)[1]
    return relative_loss / leverages(stream, a, guard=False).sum()


def _short_stream() -> Stream:
    case: dict[str, Any] = ABOVE_THREE
    return Stream(case["x"], list(map(Fraction, case["r"])), Fraction(case["gamma"]))


def short_stream_ratio() -> Fraction:
    """The relative loss of TLS over Y²Σh on the forty trials of beyond.tls-constant, exactly."""
    return Fraction(str(_ratio(_short_stream(), ABOVE_THREE["a"])))


def family_ratio(gamma: float, k: int) -> float:
    """The same on the stream of beyond.tls-constant.attained, which has k⁴ + k trials, in float64."""
    value = Evaluator({fw.gamma: gamma, fw.k: k, fw.T: k**4 + k}, 1, FLOAT)
    x, r = tls_attained.family.instances_and_rewards(value)
    return float(_ratio(Stream(x.entries, r.entries, gamma), value(tls_attained.attained.draw[fw.a])))


def plot_short_stream() -> Figure:
    stream = _short_stream()
    trials, predictions = range(1, stream.T + 1), run(TLS(ABOVE_THREE["a"], 1), stream).predictions
    figure, (left, right) = panels("The feature", "Outcome and prediction", height=2.4, xlabel="trial")
    left.bar(trials, stream.x[:, 0].astype(float), color="grey")
    right.step(
        trials, outcomes(stream).astype(float), where="mid", color="black", linewidth=1, label="outcome"
    )
    right.plot(trials, predictions.astype(float), ".", color=BLUE, label="TLS")
    alt = f"The one feature of each of {stream.T} trials, and beside it the outcomes and what TLS predicts."
    return with_legend(figure, alt=alt)


def plot_tls_constants(measured: Mapping[int, Mapping[float, float]]) -> Figure:
    """`measured` has the ratios of the family, by k and then by γ."""
    figure, (ax,) = panels("The factor of Y²Σh", height=3.2, xlabel="γ", yscale="log")
    draw_constant(ax, "fw.thm-6.1", "Theorem 6.1", **PAPER)
    draw_constant(ax, "beyond.unclipped", "the best without clipping", color=ORANGE, linewidth=3, alpha=0.6)
    draw_constant(ax, "beyond.tls-constant", "the best constant", color=BLUE)
    for (k, ratios), marker in zip(measured.items(), "+x.", strict=False):
        ax.plot(list(ratios), list(ratios.values()), marker, color=RED, label=f"TLS on the family, k = {k}")
    plain_ticks(ax, [1, 2, 4, 10, 20, 40, 100])
    alt = (
        "Constants against γ. The best one for TLS lies below that of Theorem 6.1, and the losses on the "
        "family approach it as k grows. Without clipping, the best one passes the theorem's at γ = 2/3."
    )
    return with_legend(figure, alt=alt)


EPISODES = [2**each for each in range(15)]


def lstd_losses(learner: Learner) -> Array:
    """The relative loss (1.2) on the stream of beyond.lstd-linear, after each number of `EPISODES`."""
    value = Evaluator({fw.T: 2 * EPISODES[-1]}, 1, FLOAT, [lstd_linear.family])
    x, r, episode = (value(each).entries for each in lstd_linear.family.defines)
    return race("", Stream(x, r, 1.0, episode), {"": learner}, rows=[2 * m for m in EPISODES])[""]


def plot_lstd(losses: Mapping[str, Array]) -> Figure:
    figure, (ax,) = panels("Relative loss", xlabel="episodes", xscale="log")
    ax.set_yscale("symlog", linthresh=2)
    plain_ticks(ax, [0, 2, 10, 100])
    for label, curve in losses.items():
        ax.plot(EPISODES, curve, ".-", label=label)
    return with_legend(figure, alt=f"The relative loss over {EPISODES[-1]} episodes: {last_values(losses)}")


PENALTIES = np.geomspace(0.03, 100, 30)


def vovk_losses(T: int) -> Array:
    """The loss of Vovk's algorithm on the examples of beyond.vovk-tuning, at each of the `PENALTIES`."""
    value = Evaluator({fw.T: T}, T + 1, FLOAT, [vovk_tuning.family])
    stream = Stream(value(fw.x).entries, value(fw.y).entries, 0.0)
    return np.array([loss(Vovk(a), stream) for a in PENALTIES])


def plot_vovk(losses: Mapping[int, Array]) -> Figure:
    figure, (ax,) = panels("The loss of Vovk's algorithm", xlabel="a", xscale="log", yscale="log")
    for T, curve in losses.items():
        ax.plot(PENALTIES, curve, label=f"T = {T}")
    ax.axhline(2, label="the bound (3.3)", **PAPER)
    plain_ticks(ax, [2, 5, 10, 20, 50, 100])
    least = ", ".join(f"{curve.min():.3g} at T = {T}" for T, curve in losses.items())
    return with_legend(
        figure, alt=f"The loss of Vovk's algorithm against a. The bound is 2, and the least is {least}."
    )
