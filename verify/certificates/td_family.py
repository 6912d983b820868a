"""Brackets on the constant of (10) for TD(λ), and for Baird's mix of TD(0) and residual gradient.

The constant is the least C with Σe² ≤ C·Σe*² + O(1/step), for steps that are short beside the features.
beyond.td-constant and beyond.mix-constant give its limit in closed form.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import TD, ResidualMix
from tdcore.numbers.rationals import parse_exact
from verify import sb
from verify.certificates.answer import Answer
from verify.certificates.prover import prove
from verify.language import Term, norm2, real
from verify.reading.runs import Run
from verify.sb import each_state, t, x
from verify.statements.claim import Claim
from verify.support.style import panels, with_legend

step, kappa, C = real("step", r"\mu"), real("kappa"), real("C")
lam, mix = real("lambda"), real("mix", r"\beta")
GRID = ("0", "1/4", "1/2", "3/4", "1")


def _question(name: str, run: Run, features: Sequence[Term]) -> Claim:
    """For which C is the error, up to a boundary term, at most C times that of any fixed weights?"""
    short = [each_state(step * norm2(each[t]) <= kappa) for each in features]
    return Claim(name, about=run, given=[*sb.setting, step > 0, *short], then=sb.error <= C * sb.error_star)


def _brackets(
    question: Claim, name: str, discount: Any, grid: Sequence[Any], memory: int
) -> dict[Fraction, Answer]:
    values = [parse_exact(str(each)) for each in grid]
    return {each: prove(question, {"gamma": discount, name: each}, memory=memory) for each in values}


def td_lambda(gamma: Any = "1/2", lambdas: Sequence[Any] = GRID) -> dict[Fraction, Answer]:
    """For each λ, a result whose `lower` and `upper` bracket the constant of TD(λ). A missing end is None."""
    run = sb.runs(TD, step=step, lam=lam)
    return _brackets(_question("td-lambda", run, [x, run.state.z]), "lambda", gamma, lambdas, memory=1)


def residual_mix(gamma: Any = "1/2", mixes: Sequence[Any] = GRID) -> dict[Fraction, Answer]:
    """The same for each mix β, from TD(0) at 0 to residual gradient at 1."""
    run = sb.runs(ResidualMix, step=step, mix=mix)
    return _brackets(_question("residual-mix", run, [x]), "mix", gamma, mixes, memory=0)


def plot_brackets(curves: Mapping[str, Mapping[Fraction, Answer]]) -> Figure:
    """A panel for each family of brackets. Its key labels the horizontal axis."""
    figure, row = panels(*[""] * len(curves), ylabel="constant")
    for axes, (label, results) in zip(row, curves.items(), strict=True):
        at = np.array(list(results), dtype=float)
        lower, upper = np.array([[each.lower, each.upper] for each in results.values()], dtype=float).T
        axes.plot(at, upper, "v-", markersize=9, fillstyle="none", label="certified")
        axes.plot(at, lower, "^", label="attained by a cycle")
        axes.set(xlabel=label)
    return with_legend(
        figure, alt=f"The certified constant and the attained one, against: {'; '.join(curves)}."
    )
