"""The least value of a parameter at which a goal can be proved.

The parameter is one more unknown of a plan's program. The solver minimises it in floats, and then a fraction
at or just above the minimum is proved as any other goal would be.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from verify.auto.certificate import Argument, Cases, outright
from verify.auto.clock import time_limit
from verify.auto.errors import NotFound, Stopped, Undecided
from verify.auto.guessing import simplest_between
from verify.auto.potentials import Horizon, Plan
from verify.auto.quadratics import Quadratics, is_quadratic
from verify.auto.search import Search, columns_of, stages_of
from verify.auto.setting import Setting
from verify.auto.solving import minima
from verify.auto.terms import only_scalars, slack, tidy
from verify.language import Term, substitute

MARGINS = (5e-5, 4e-4, 5e-3, 5e-2)  # how far above the solver's minimum a constant is tried
CLEARLY = 2e-4  # a later plan has to be better by this share to be preferred
HALVINGS = 3  # of the gap between a value that failed and one that was proved
Found = tuple[Fraction, Argument]


def _constants(least: float, below: float) -> Iterable[Fraction]:
    """A simple fraction, if the minimum seems to be one, and then short decimals a little above it."""
    size, simple = max(abs(least), 1e-3), Fraction(least).limit_denominator(100)
    unit = Fraction(10) ** (math.floor(math.log10(size)) - 4)
    decimals = [math.ceil((least + margin * size) / unit) * unit for margin in MARGINS]
    values = [simple] * (abs(simple - least) < 1e-6 * min(size, 10)) + decimals
    return dict.fromkeys(each for each in values if _is_better(each, below))


def least_values(search: Quadratics, below: float) -> Iterable[Fraction]:
    """What to try for the first unknown."""
    least = search.program.minimum(1)
    return () if least is None else _constants(least, below)


def _is_better(value: Fraction, below: float) -> bool:
    return value + CLEARLY * abs(value) < below


def _beyond(low: Fraction, below: float, proved: Callable[[Fraction], Found | None]) -> Found | None:
    """Where the minimum varies with the parameters, its worst may lie beyond that at the samples.

    So simple fractions are tried further and further up, and then between the last two.
    """
    found = None
    for share in (Fraction(1, 100), Fraction(1, 10), Fraction(1, 2), 2):
        value = simplest_between(low, low * (1 + share))
        if not _is_better(value, below) or (found := proved(value)):
            break
        low = value * Fraction(1001, 1000)
    with suppress(Stopped):
        for _ in range(HALVINGS):
            if found and (gap := found[0] - low) > low / 100:
                value = simplest_between(low + gap / 4, found[0] - gap / 4)
                found, low = (better, low) if (better := proved(value)) else (found, value)
    return found


class Least(Search):
    """`unknown` enters the goal linearly. The search ends early at a value that is `unbeatable`."""

    def __init__(
        self, seconds: float, plans: Sequence[Plan], unknown: Term, unbeatable: Callable[[Fraction], bool]
    ) -> None:
        super().__init__(seconds, plans)
        self.unknown, self.unbeatable = unknown, unbeatable

    def value(self, setting: Setting) -> Found:
        """The least value that was found, and the argument for it. Raises NotFound if there is none."""
        horizon, best, is_linear = Horizon.of(setting), None, False
        failure: Exception = NotFound("no family of potentials gave one")
        plans = [Plan(), Plan(thorough=True)]
        if horizon:  # the linear plans are the quickest
            plans = [each for each in self.plans if each.linear and is_quadratic(horizon)]
            plans += [each for each in self.plans if not (each.linear or each.own)]
        try:
            with time_limit(self.seconds), np.errstate(all="ignore"):
                for plan in plans:
                    if is_linear and not plan.linear and plan != Plan():
                        continue  # these are slow, and seldom do much better
                    try:
                        best = self._least(setting, plan, float(best[0]) if best else math.inf)
                    except (NotFound, ZeroDivisionError) as error:
                        if horizon:
                            self._tried[plan] = horizon.terms(plan), error
                        else:
                            failure = error
                    else:
                        is_linear = plan.linear
                        if self.unbeatable(best[0]):
                            break
        except Stopped as error:
            failure = error
        if best is None:
            raise NotFound(self._explanation(setting, failure))
        return best

    def _least(self, setting: Setting, plan: Plan, below: float) -> Found:
        try:
            return (self._by_rounding if plan.linear else self._by_formulas)(setting, plan, below)
        except Undecided as open_case:
            # The general case sets the value, and the other has to make do with it.
            condition = open_case.condition
            is_global = only_scalars(condition) and setting.t not in condition.free
            if not is_global or ~condition in {each.formula for each in setting.hypotheses}:
                raise NotFound(f"cannot take the cases of {condition}") from None
            value, no = self._least(setting.assuming(~condition), plan, below)
            special = setting.assuming(condition).assuming(self.unknown == value)
            return value, Cases(tidy(condition), self._argument(special, self.plans), no)

    def _sought(self, setting: Setting) -> tuple[Term, Term]:
        """The goal's slack at zero, and what the unknown multiplies."""
        at_zero, at_one = (substitute(slack(setting.goal), {self.unknown: each}) for each in (0, 1))
        return at_zero, at_one - at_zero

    def _by_formulas(self, setting: Setting, plan: Plan, below: float) -> Found:
        if horizon := Horizon.of(setting):
            parts = stages_of(horizon, plan)
            stages = columns_of(parts, horizon.terms(plan), self._sought(setting))
        else:
            stages = [(outright(setting), list(self._sought(setting)))]
        steps = self._steps(stages, plan.thorough)
        program, unknowns, _ = self._program(setting, steps, len(stages[0][1]) - 1)
        sampled = minima(program, unknowns[0])

        def proved(value: Fraction) -> Found | None:
            with suppress(NotFound):
                return value, self._argument(setting.assuming(self.unknown == value), [plan])
            return None

        if (least := max(sampled)) > 0 and least - min(sampled) > 1e-4 * least:
            found = _beyond(Fraction(least * (1 - 1e-5)), below, proved)
        else:
            found = next(filter(None, map(proved, _constants(least, below))), None)
        if found is None:
            raise NotFound("no value near the solver's minimum was proved")
        return found

    def _by_rounding(self, setting: Setting, plan: Plan, below: float) -> Found:
        horizon = Horizon.of(setting)
        assert horizon is not None
        y, argument = self._rounded(
            horizon, plan, self._sought(setting), lambda each: least_values(each, below)
        )
        return y[0], argument
