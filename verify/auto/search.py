"""The search for an argument: outright, or by an induction on a potential."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.auto.algebra import Algebra, coefficient_atoms
from verify.auto.certificate import Argument, Cases, Induction, Stages, outright, stages
from verify.auto.clock import time_limit
from verify.auto.coefficients import Coefficients
from verify.auto.errors import Infeasible, NoFormula, NotFound, Stopped, Undecided
from verify.auto.potentials import Horizon, Plan, distinct, shortest
from verify.auto.program import Program
from verify.auto.quadratics import Quadratics, is_quadratic, potentials
from verify.auto.ratios import ONE
from verify.auto.setting import Setting
from verify.auto.situation import Situation
from verify.auto.solving import solutions
from verify.auto.squares import Indefinite, combination, is_negative, require_defined
from verify.auto.step import Step
from verify.auto.terms import is_entry, only_scalars, plus, slack, tidy, times, weighted, written
from verify.language import INT, MATRIX, Term, function
from verify.proof.normal import ATOMS, normal
from verify.proof.terms import term

MOST_CASES = 64
CIRCULAR = NotFound("rewriting by the equations does not end")
_RICH = Plan(thorough=True, rich=True)
PLANS = (
    Plan(),
    Plan(own=True),
    Plan(head=1),
    Plan(thorough=True),
    _RICH,
    replace(_RICH, tail=1),
    Plan(linear=True),
    replace(_RICH, head=1, memory=1),
    replace(_RICH, head=1, memory=1, tail=1),
    Plan(head=1, memory=1, linear=True),
    Plan(head=2, memory=2, linear=True),
    replace(_RICH, head=2, memory=2),
)
log = logging.getLogger(__name__)


def _is_global(condition: Term) -> bool:
    return all(each.sort == "real" for each in condition.free)


def stages_of(horizon: Horizon, plan: Plan) -> Stages:
    first, last = plus(horizon.first, plan.head - 1), plus(horizon.last, -plan.tail)
    parts = stages(horizon.setting, horizon.t, first, last, plan.head, plan.linear)
    if not parts.end.holds(first <= last):
        # The run may be too short for this plan, so its least length is a case of its own.
        least = next((each for each in range(4, -1, -1) if parts.end.holds(horizon.T >= each)), None)  # noqa: SIM300
        if least is None:
            raise NotFound(f"no hypothesis says that {horizon.T} is not negative")
        raise Undecided(horizon.T == least)  # noqa: SIM300
    return parts


def columns_of(parts: Stages, terms: Sequence[Term], goal: Sequence[Term]) -> list[tuple[Any, list[Term]]]:
    """For the step, the base and the end: the goal's share of what is to be shown, then each term's."""
    t, nothing = parts.t, [term(0)] * len(goal)
    at = [function(t, each) for each in terms]
    return [
        (parts.step, [*nothing, *(each(t) - each(t - 1) for each in at)]),
        (parts.base, [*nothing, *(each(parts.first) for each in at)]),
        (parts.end, [*goal, *(-each(parts.last) for each in at)]),
    ]


class Search:
    """With no `plans`, there is no induction."""

    def __init__(self, seconds: float, plans: Sequence[Plan] = PLANS) -> None:
        self.seconds, self.plans = seconds, plans
        self._tried: dict[Plan, tuple[list[Term], Exception]] = {}
        self._unread: dict[Term, None] = {}

    def argument(self, setting: Setting) -> Argument:
        self._tried, self._unread = {}, {}
        try:
            with time_limit(self.seconds), np.errstate(all="ignore"):
                return self._argument(setting, self.plans)
        except (NotFound, Stopped) as error:
            raise NotFound(self._explanation(setting, error)) from None
        except RecursionError:
            raise NotFound(self._explanation(setting, CIRCULAR)) from None

    def _explanation(self, setting: Setting, error: Exception) -> str:
        lines = [f"found no proof of {setting.goal!s:.300}: {error}"]
        if self._tried:
            terms, _ = next(iter(self._tried.values()))
            lines.append(f"The first potential tried was a combination of: {', '.join(map(str, terms)):.600}")
            lines += [f"Tried {plan}: {reason!s:.200}" for plan, (_, reason) in self._tried.items()]
        lines += [
            f"This hypothesis could not be read, and was not used: {each!s:.200}" for each in self._unread
        ]
        own = (each for each in setting.states if each not in setting.derived)
        matrices = [each for each in own if each.sort == (INT, MATRIX)]
        lines += [f"No potential had {each}, as it does not grow as aI + Σvv′ does." for each in matrices]
        return "\n  ".join(lines)

    def _argument(self, setting: Setting, plans: Sequence[Plan]) -> Argument:
        horizon = Horizon.of(setting) if plans else None
        if horizon is None:
            return self.inequality(outright(setting), setting.goal)
        plans = [each for each in plans if not (each.own and horizon.has_sums)]
        for i, plan in enumerate(plans):
            if plan.linear and not is_quadratic(horizon):
                continue
            try:
                return self._induction(setting, horizon, plan)
            except Undecided as open_case:
                # Where both cases are taken, the plan that called for them is the likeliest in each.
                return self._both(setting, open_case.condition, plans[i:], plans[:i])
            except (NotFound, ZeroDivisionError) as error:
                log.debug("tried %s: %s", plan, error)
                self._tried[plan] = horizon.terms(plan), error
            except RecursionError:
                self._tried[plan] = horizon.terms(plan), CIRCULAR
        raise NotFound("no family of potentials gave one")

    def _both(self, setting: Setting, condition: Term, plans: list[Plan], failed: list[Plan]) -> Cases:
        log.debug("taking the cases of %s", condition)
        if {condition, ~condition} & {each.formula for each in setting.hypotheses}:
            raise NotFound(f"cannot take the cases of {condition}")
        no = self._argument(setting.assuming(~condition), plans)  # the general case is the likelier to fail
        return Cases(tidy(condition), self._argument(setting.assuming(condition), plans + failed), no)

    # One inequality

    def inequality(self, situation: Situation, goal: Term, depth: int = 0) -> Argument:
        """Weighted facts and squares that add up to the goal's slack, in each case that has to be taken."""
        failure: Exception = Infeasible()
        for thorough in (False, True):
            try:
                step = Step(situation, [slack(goal)], thorough)
                self._unread |= dict.fromkeys(situation.unread)
                return self._parts(step)
            except Undecided as open_case:
                condition = open_case.condition
                if depth > 14 or situation.stated(condition) or situation.stated(~condition):
                    raise NotFound(f"cannot take the cases of {condition}") from None
                cases = (
                    self.inequality(situation.assuming(c), goal, depth + 1) for c in (condition, ~condition)
                )
                return Cases(tidy(condition), *cases)
            except ZeroDivisionError as error:
                raise NotFound(str(error)) from None
            except (Infeasible, NoFormula, Indefinite) as error:
                failure = error
        raise failure

    def _parts(self, step: Step) -> Argument:
        algebra = step.prepare(Coefficients(), ())
        if algebra.signs.absurdity():
            return []
        program = Program([algebra], set())
        narrowed = program.narrowed(sorted(step.equations(program, 0, [], [True]), key=len))
        if narrowed is None:
            raise Infeasible
        multipliers = [name for name, *_ in reversed(step.multipliers)]
        failure: Exception = NoFormula()
        for solved in solutions(narrowed, range(len(program.blocks)), multipliers):
            try:
                for name, product, _ in step.multipliers:
                    require_defined(algebra, weight := solved.number(name))
                    if product[0].kind != "==" and not algebra.signs.of(weight):
                        raise Indefinite.weight(algebra, weight)
                return step.parts(solved)
            except Indefinite as error:
                log.debug("%s", error)
                if repr(error) == repr(failure):
                    raise
                failure = error
        raise failure

    # An induction

    def _cases(self, situation: Situation, columns: Sequence[Term], thorough: bool) -> Iterator[Step]:
        pending, count = [situation], 0
        while pending:
            try:
                yield Step(current := pending.pop(), columns, thorough)
            except Undecided as open_case:
                condition = open_case.condition
                if _is_global(condition):
                    raise
                if (count := count + 1) > MOST_CASES:
                    raise NotFound(f"a step has more than {MOST_CASES} cases") from None
                pending += [current.assuming(~condition), current.assuming(condition)]

    def _steps(self, columns: Sequence[tuple[Situation, Sequence[Term]]], thorough: bool) -> list[Step]:
        steps = [step for situation, each in columns for step in self._cases(situation, each, thorough)]
        self._unread |= dict.fromkeys(each for step in steps for each in step.situation.unread)
        return steps

    def _induction(self, setting: Setting, horizon: Horizon, plan: Plan) -> Argument:
        if plan.linear:
            return self._rounded(horizon, plan, [slack(setting.goal)], lambda _: [None])[1]
        parts = stages_of(horizon, plan)
        invariant = horizon.running(setting.goal) if plan.own else self._invariant(horizon, plan, parts)
        log.debug("found the invariant %s", invariant)
        goals = parts.goals(invariant, setting.goal, monotone=not plan.own)
        base, step, end = (self.inequality(*each) for each in goals)
        return Induction(
            parts.t, parts.first, parts.last, tidy(invariant), base, step, end, plan.head, not plan.own
        )

    def _rounded(
        self,
        horizon: Horizon,
        plan: Plan,
        goal: Sequence[Term],
        values: Callable[[Quadratics], Iterable[Fraction | None]],
    ) -> tuple[list[Fraction], Induction]:
        """The unknowns of a linear plan, with the first at one of the `values`, and its induction."""
        t, parts = horizon.t, stages_of(horizon, replace(plan, tail=horizon.shortfall))
        state = potentials(parts.step.ready, horizon.summands(t), t, plan.memory)
        terms = distinct([*horizon.terms(plan), *(function(t, times(*each))(t + 1) for each in state)])
        terms = [each for each in terms if t in each.free]
        # The invariant starts at zero, which leaves nothing to the base, and both ends to the conclusion.
        step, (_, base), (_, end) = columns_of(parts, terms, goal)
        search = Quadratics([step, (parts.end, list(map(Term.__add__, end, base)))])
        for y, (each_step, ends) in filter(None, map(search.solution, values(search))):
            multiples = list(zip(y[len(goal) - 1 :], terms, strict=True))
            left, right = (
                weighted((abs(c), each) for c, each in multiples if c * side > 0) for side in (-1, 1)
            )
            if start := normal(parts.base.ready.reduced(function(t, left - right)(parts.first))):
                right = right + tidy(written(start))
            invariant = left <= right
            return y, Induction(
                t, parts.first, parts.last, invariant, [], each_step, ends, plan.head, linear=True
            )
        raise Infeasible

    def _invariant(self, horizon: Horizon, plan: Plan, parts: Stages) -> Term:
        setting, terms = horizon.setting, horizon.terms(plan)
        steps = self._steps(columns_of(parts, terms, [slack(setting.goal)]), plan.thorough)
        program, unknowns, multipliers = self._program(setting, steps, len(terms))
        solved = next(solutions(program, unknowns, [*reversed(unknowns), *multipliers]))
        algebra, weights = program.algebras[-1], [solved.number(each) for each in unknowns]
        for each in weights:
            require_defined(algebra, each)
        multiples = shortest({tidy(each): weight for weight, each in zip(weights, terms, strict=True)})
        left = [
            (-weight, each) for weight, each in multiples if is_negative(algebra.coefficients.written(weight))
        ]
        right = [part for part in multiples if part[1] not in {each for _, each in left}]
        return combination(algebra, left) <= combination(algebra, right)

    def _program(
        self, setting: Setting, steps: list[Step], count: int
    ) -> tuple[Program, list[int], list[int]]:
        """The program of all the steps, the `count` unknowns that they share, and their facts' weights."""
        shared = _shared(setting, steps)
        coefficients = Coefficients()
        positions = {i for atom in shared for i in coefficients.ratio(atom).positions}
        steps = [step for step in steps if not step.prepare(coefficients, shared).signs.absurdity()]
        if not steps:
            raise NotFound("the hypotheses contradict each other")
        program = Program([step.algebra for step in steps], positions)
        unknowns = [program.unknown(None) for _ in range(count)]
        usable = [
            True,
            *(all(_is_defined(step.algebra, step.columns[i + 1]) for step in steps) for i in range(count)),
        ]
        rows = [{name: ONE} for name, kept in zip(unknowns, usable[1:], strict=True) if not kept]
        for block, step in enumerate(steps):
            rows += step.equations(program, block, unknowns, usable)
        if (narrowed := program.narrowed(sorted(rows, key=len))) is None:
            raise Infeasible
        return narrowed, unknowns, [name for step in steps for name, *_ in reversed(step.multipliers)]


def _shared(setting: Setting, steps: Sequence[Step]) -> list[int]:
    """The coefficients that a potential's multiples may depend on.

    They are the parameters, and the roots in the goal. The horizon is one only if a step or a sum's factor
    has it: otherwise the invariant holds whenever the run is stopped.
    """
    stated = set(coefficient_atoms(slack(setting.goal)))
    fixed = [each for each in steps[0].terms if not all(v.sort == INT for v in each.free)]
    for atoms, _ in normal(slack(setting.goal)):
        fixed += [ATOMS[atom] for atom in atoms if any(ATOMS[each].op == "fold" for each in atoms)]
    in_a_step = {
        v
        for each in fixed
        for atom in coefficient_atoms(each)
        if setting.t not in ATOMS[atom].free
        for v in ATOMS[atom].free
    }

    def is_shared(atom: int) -> bool:
        node = ATOMS[atom]
        if setting.t in node.free:
            return False
        if only_scalars(node):
            return all(each.sort != INT or each in in_a_step for each in node.free)
        if any(isinstance(each.sort, tuple) for each in node.free):  # such as the root of a loss
            return atom in stated and not is_entry(node) and steps[0].thorough
        return True

    found = dict.fromkeys(atom for step in steps for each in step.terms for atom in coefficient_atoms(each))
    return list(filter(is_shared, found))


def _is_defined(algebra: Algebra, column: Term) -> bool:
    try:
        return all(
            algebra.signs.never_zero(f) for each in algebra.value(column).values() for f in each.bottom
        )
    except ZeroDivisionError:
        return False
