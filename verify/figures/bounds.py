"""The two sides of any claim's inequality, as the horizon grows: on a searched worst case, or on data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tdcore import FLOAT, Arithmetic, Array, InputError, Stream, outcomes
from verify.evaluation import Enclosures, Evaluator
from verify.evaluation.bulk import BulkEvaluator
from verify.fw import T
from verify.language import Term, name_of
from verify.loading import find_claim
from verify.logs.binding import OnStream, sides
from verify.search import attack
from verify.statements.assessment import bind, describe, first_failure
from verify.statements.claim import Claim
from verify.support.settings import check_names
from verify.support.style import BLUE, PALETTE, RED, panels, with_legend

POINTS = 48  # of a curve
RESTARTS = 10
ROUNDING = 1e-9  # the relative slack that a picture allows where a bound is met with equality


def evenly(T: int) -> list[int]:
    """The horizons up to T at which a curve is drawn."""
    return sorted(set(np.linspace(1, T, POINTS).round().astype(int).tolist()))


@dataclass(frozen=True, eq=False)
class Sides:
    """A claim on one case, which meets its hypotheses. The case is cut short at each horizon in `rows`."""

    claim: Claim
    label: str
    value: Evaluator = field(repr=False)

    @cached_property
    def rows(self) -> list[int]:
        return evenly(self.value(T))

    def curve(self, quantity: Term, rows: Sequence[int] = ()) -> Array:
        """Any term in the claim's variables, at each horizon, or at those in `rows`."""
        return np.array([float(self.value.real(quantity, {T: row})) for row in rows or self.rows])

    @property
    def ends(self) -> tuple[Term, Term]:
        if not (ends := sides(self.claim)):
            raise InputError(f"{self.claim.id} has no inequality to draw")
        return ends

    @cached_property
    def left(self) -> Array:
        return self.curve(self.ends[0])

    @cached_property
    def right(self) -> Array:
        return self.curve(self.ends[1])

    @property
    def ratio(self) -> float:
        """Left over right, at the last horizon."""
        return float(self.left[-1] / self.right[-1])

    @property
    def holds(self) -> bool:
        """At every horizon, up to rounding. This checks a picture; it is no verdict."""
        return bool(np.all(self.left <= self.right + ROUNDING * abs(self.right)))


def worst(
    claim: Claim | str, evaluations: int = 6000, seed: int = 0, reach: float = 0, **settings: Any
) -> Sides:
    """The worst case that the search finds with these settings fixed, evaluated in 50-digit intervals.

    A search can stall. While left ÷ right is below `reach`, it starts afresh, and in the end it fails.
    """
    claim = find_claim(claim)
    for each in range(seed, seed + RESTARTS):
        found = attack(claim, settings, evaluations=evaluations, seed=each, shrink=False)
        if found.worst is None:
            raise InputError(f"{claim.id}: {found.objection}")
        case = Sides(claim, "Searched worst case", bind(claim, found.worst.values, Enclosures()))
        if not reach or case.ratio >= reach:
            return case
    raise AssertionError(f"{claim.id}: none of {RESTARTS} searches took left ÷ right to {reach}")


def largest_outcome(stream: Stream) -> float:
    return float(np.abs(outcomes(stream)).max())


def typical(claim: Claim | str, stream: Stream, label: str, **values: Any) -> Sides:
    """A claim on a stream, in its arithmetic. `values` are the other variables, such as a.

    Y, R and X default to the least that the stream allows.
    """
    claim = find_claim(claim)
    check_names(values, map(name_of, claim.inputs))
    value = OnStream(claim, stream, values)
    if missing := value.missing():
        raise InputError(f"{claim.id} needs a value for {missing[0]}")
    if failure := first_failure(value, claim.given):
        raise InputError(f"{label} breaks the hypothesis {describe(*failure)} of {claim.id}")
    return Sides(claim, label, value)


def value_at(quantity: Term, n: int = 1, arithmetic: Arithmetic = FLOAT, **values: Any) -> Any:
    """A term of a claim that depends only on numbers, such as its bound. They are given by name."""
    value = BulkEvaluator({}, n, arithmetic)
    known = (each for each in quantity.free if name_of(each) in values)
    value.values |= {each: value.convert(values[name_of(each)], each.sort) for each in known}
    return value.real(quantity)


def endings(cases: Sequence[Sides]) -> str:
    """Where both sides end in each case, for a figure's alt text."""
    return " ".join(
        f"{each.label}: at T = {each.rows[-1]} the sides are {each.left[-1]:.3g} and {each.right[-1]:.3g}."
        for each in cases
    ).replace("$", r"\$")


def side_by_side(
    *cases: Sides,
    left: str = "left side",
    right: str = "right side",
    also: Mapping[str, Term] | None = None,
    log: bool = False,
) -> Figure:
    """A panel for each case, with both sides and any further terms. `log` suits a loose bound.

    A case's label is plain text. The names of the curves may hold $mathematics$.
    """
    titles = [
        f"{each.label}\nleft ÷ right ends at {each.ratio:.3g}" if each.right[-1] > 0 else each.label
        for each in cases
    ]
    figure, axes = panels(*(title.replace("$", r"\$") for title in titles), xlabel="horizon $T$")
    for ax, case in zip(axes, cases, strict=True):
        dots = {"marker": "o", "markersize": 3} if len(case.rows) <= POINTS // 2 else {}
        ax.plot(case.rows, case.left, color=BLUE, label=left, **dots)
        ax.plot(case.rows, case.right, "--", color=RED, label=right, **dots)
        for number, (label, quantity) in enumerate((also or {}).items()):
            ax.plot(case.rows, case.curve(quantity), ":", color=PALETTE[2 + number], label=label)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if log and case.right[-1] > 20 * case.left[-1] > 0:
            ax.set_yscale("log", nonpositive="mask")
        else:
            ax.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    names = "; ".join([left, right, *(also or {})])
    return with_legend(figure, alt=f"Against the horizon T: {names}. {endings(cases)}")
