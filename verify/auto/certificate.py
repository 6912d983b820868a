"""A proof as the search writes it down, and its replay before the checker. A replay needs no solver."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import sub
from typing import Any

from verify.auto.algebra import Algebra
from verify.auto.errors import Undecided
from verify.auto.facts import Library
from verify.auto.known import Known, assumed, combined, follows, not_negative
from verify.auto.linear import Linear
from verify.auto.setting import Setting
from verify.auto.situation import Situation
from verify.auto.terms import is_entry, offset, plus, scalar_atoms, slack, times, unbound, written
from verify.language import REAL, Term, function, implies, index, substitute
from verify.proof import logic
from verify.proof.logic import Theorem, meaning
from verify.proof.normal import ATOMS, normal
from verify.proof.terms import ProofError, Value, make, term
from verify.tactics.rewriting import number

MOST_MEMORY = 3
Part = tuple[Value, ...]  # a weight, and the formulas whose slacks it multiplies


@dataclass(frozen=True)
class Cases:
    """One argument where the condition holds, and another where it does not."""

    condition: Term
    yes: Argument
    no: Argument


@dataclass(frozen=True)
class Induction:
    """The invariant holds for t = first, ..., last, and gives the goal. A step sees `memory` earlier ones."""

    t: Term
    first: Value
    last: Value
    invariant: Term
    base: Argument
    step: Argument
    end: Argument
    memory: int = 0
    # Usually a step shows that the invariant's slack does not fall. Otherwise it has the invariant at t − 1.
    monotone: bool = True
    linear: bool = False  # whether a linear learner's steps are facts, and do not rewrite its weights


Argument = Cases | Induction | Sequence[Part]  # a list says that the goal's slack is the sum of its parts


def _latest(goal: Term, base: Term) -> Term:
    """The last step that a sum of the goal reaches, if that is after `base`."""
    ends = [each.args[3] for each in unbound(goal) if each.op == "fold"]
    return plus(base, max([0, *(offset(each, base) or 0 for each in ends)]))


class Stages:
    """The three situations of an induction. At t, the invariant speaks of the state after step t."""

    def __init__(self, setting: Setting, t: Term, first: Term, last: Term, memory: int, linear: bool) -> None:
        self.t, self.first, self.last = t, first, last
        self.in_range = (first + 1 <= t) & (t <= last)
        kind: Any = Linear if linear else Situation
        earlier = range(-memory, 0)
        starts = [each.first for each in setting.families if number(each.first) is not None]
        taken = max((offset(first, each) or 0) + 1 for each in starts) if starts else 0
        head = [plus(first, -k) for k in range(taken)]
        self.base = kind(setting, head, [plus(first, 1)], None, first)
        steps, before = [plus(t, k) for k in (0, *earlier)], plus(t, -1 - memory)
        self.step = kind(
            setting,
            steps,
            [plus(t, 1), *[plus(t, 2), before, plus(before, -1)] * linear],
            before,
            t,
            [assumed(self.in_range)],
        )
        steps, before = [plus(last, k + 1) for k in (*earlier, 0)], plus(last, -memory)
        # A linear argument keeps the first steps in its invariant, and settles both ends at once.
        nearby = [
            plus(last, 2),
            *[before, plus(before, -1), *(plus(first, k) for k in (1, 2, 3))] * linear,
        ]
        self.end = kind(setting, [*steps, *head * linear], nearby, before, _latest(setting.goal, last))

    def goals(self, invariant: Term, goal: Term, monotone: bool) -> list[tuple[Situation, Term]]:
        """What the base, the step and the end have to show."""
        gap, t = function(self.t, slack(invariant)), self.t
        step = (
            (self.step, gap(t - 1) <= gap(t))
            if monotone
            else (self.step.assuming(gap(t - 1) >= 0), gap(t) >= 0)
        )
        return [(self.base, gap(self.first) >= 0), step, (self.end, gap(self.last) <= slack(goal))]


stages = lru_cache(maxsize=8)(Stages)


@lru_cache(maxsize=8)
def outright(setting: Setting) -> Situation:
    """The situation of a goal that is shown with no induction: the steps around the entries that it has."""
    whole_run = [setting.goal, *(each.formula for each in setting.plain)]
    folds = [node for each in whole_run for node in unbound(each) if node.op == "fold"]
    equations = (each for each in setting.scalars if each.kind == "==" and each.left.op == "variable")
    values = {each.left: each.right for each in equations}
    ends = [each.args[3] for each in folds]
    indices = [each.args[1] for each in unbound(setting.goal) if is_entry(each)] + ends
    for first, last in (each.args[2:] for each in folds):
        if (length := offset(substitute(last + 1, values), first)) is not None:  # a short sum is written out
            indices += [plus(first, each) for each in range(min(length, MOST_MEMORY + 1))]
    steps = list(dict.fromkeys(plus(substitute(each, values), 0) for each in indices))
    nearby = dict.fromkeys(plus(each, side) for each in steps for side in (-1, 1))
    anchor = min(ends, key=lambda each: offset(each, ends[0]) or 0, default=None)
    latest = None if anchor is None else substitute(_latest(setting.goal, anchor), values)
    return Situation(setting, steps, [each for each in nearby if each not in set(steps)], anchor, latest)


def _either(goal: Term, condition: Term, yes: Theorem, no: Theorem) -> Theorem:
    return logic.tautology(goal, [logic.discharge(condition, yes), logic.discharge(~condition, no)])


class Replay:
    """Puts an argument before the checker, and keeps the invariants for `tdverify show`."""

    def __init__(self) -> None:
        self.invariants: list[Theorem] = []

    def whole(self, setting: Setting, argument: Argument) -> Theorem:
        """The setting's goal, which is a comparison."""
        if isinstance(argument, Cases):
            condition = argument.condition
            sides = [(condition, argument.yes), (~condition, argument.no)]
            return _either(
                setting.goal, condition, *(self.whole(setting.assuming(c), each) for c, each in sides)
            )
        if not isinstance(argument, Induction):
            return settle(outright(setting), setting.goal, argument)
        t, first, last = argument.t, term(argument.first), term(argument.last)
        parts, holds = (
            stages(setting, t, first, last, argument.memory, argument.linear),
            function(t, argument.invariant),
        )
        goals = parts.goals(argument.invariant, setting.goal, argument.monotone)
        given = (argument.base, argument.step, argument.end)
        base, step, end = (Known.of(settle(*goal, each)) for goal, each in zip(goals, given, strict=True))
        before = assumed(function(t, slack(argument.invariant))(t - 1) >= 0)
        after = combined(holds(t), [[step], [before]] if argument.monotone else [[step]])
        carried = logic.tautology(implies(holds(t - 1), holds(t)), [logic.discharge(before.formula, after)])
        each_step = logic.generalize(t, logic.discharge(parts.in_range, carried))
        rule = logic.induction(holds, first, last)
        always = Known.of(logic.tautology(rule.conclusion.args[1], [rule, base.theorem, each_step]))
        self.invariants += [] if setting.is_a_case else [always.theorem]
        if not (long_enough := parts.end.holds((first <= last) & (last <= last))):
            raise ProofError(f"the induction needs {first <= last}")
        return combined(setting.goal, [[always.at(last).so(holds(last), long_enough)], [end]])


def settle(situation: Situation, goal: Term, argument: Argument) -> Theorem:
    """A comparison, from the weighted facts of one situation."""
    if isinstance(argument, Cases):
        condition = argument.condition
        sides = [(condition, argument.yes), (~condition, argument.no)]
        return _either(goal, condition, *(settle(situation.assuming(c), goal, each) for c, each in sides))
    if isinstance(argument, Induction):
        raise ProofError("an induction cannot stand within another")
    try:
        formulas = [term(each) for _, *factors in argument for each in factors]
        library = Library(situation, [slack(goal), *map(slack, formulas)])
        signed = [term(weight) for weight, *factors in argument if not _is_equation(factors)]
        algebra = library.algebra(signed)
        if not argument and (absurd := algebra.signs.absurdity()):
            return logic.tautology(goal, [absurd.theorem])
        products = []
        for weight, *factors in argument:
            known = [library.justify(term(each)) for each in factors]
            if _is_equation(factors):
                products.append([known[0].map(term(weight).__mul__)])
            elif (ratio := algebra.ratio(term(weight))) is not None and (sign := algebra.signs.of(ratio)):
                products.append([sign, *known])
            else:
                raise ProofError(f"cannot show that the weight {weight} is not negative")
        if isinstance(situation, Linear):
            return algebra.derived(goal, [*products, *_equations(situation, goal, products)]).theorem
        return algebra.derived(goal, _with_squares_gathered(algebra, products)).theorem
    except Undecided as open_case:
        raise ProofError(f"the argument needs the cases of {open_case.condition}") from None
    except ZeroDivisionError as error:
        raise ProofError(str(error)) from None


def _equations(situation: Situation, goal: Term, products: list[list[Known]]) -> Iterator[list[Known]]:
    """A multiple of each atom's equation, which takes it out of what the products leave of the goal's slack.

    For a large quadratic form, that is far cheaper to check than one rewriting of the whole for each.
    """
    rest = reduce(sub, (times(*(slack(each.formula) for each in p)) for p in products), slack(goal))
    for atom in scalar_atoms(rest):
        old, new = ATOMS[atom], situation.reduced(ATOMS[atom])
        multiple = term(0)
        while normal(new - old) and (holding := {m: c for m, c in normal(rest).items() if atom in m[0]}):
            beside = written(
                {(m[: (i := m.index(atom))] + m[i + 1 :], w): c for (m, w), c in holding.items()}
            )
            multiple, rest = multiple - beside, rest + (new - old) * beside
        if normal(multiple):
            yield [situation.reduced.shown(old == new, follows(new == new)).map(multiple.__mul__)]


def _with_squares_gathered(algebra: Algebra, products: list[list[Known]]) -> list[list[Known]]:
    """Many squares as one quadratic form, which is added up with a new variable for each of their terms.

    Completing squares brings in large denominators that cancel again. They are cheap to clear before the
    terms are multiplied out, and one square at a time.
    """
    squares = [
        each
        for each in products
        if len(each) == 2 and each[1].left is term(0) and each[1].right.op == "power"
    ]
    if len(squares) < 3:
        return products
    stand_ins: dict[Term, Term] = {}

    def abstracted(node: Term) -> Term:
        if algebra.ratio(node) is not None:
            return node
        is_multiple = node.op == "scale" and algebra.ratio(node.args[0]) is not None
        if is_multiple or node.op in ("add", "subtract"):
            return make(node.op, *map(abstracted, node.args))
        return stand_ins.setdefault(node, index(f"z{len(stand_ins)}", "a square", REAL))

    so_far: list[list[Known]] = []
    for sign, square in reversed(squares):
        so_far.append([sign, not_negative(abstracted(square.right.args[0]))])
        value = algebra.value(
            sum((times(*(slack(each.formula) for each in product)) for product in so_far), term(0))
        )
        form = sum(
            (
                times(algebra.coefficients.term(c), *(ATOMS[atom] for atom in atoms))
                for atoms, c in value.items()
            ),
            term(0),
        )
        so_far = [[algebra.derived(form >= 0, so_far)]]
    theorem = so_far[0][0].theorem
    for node, variable in stand_ins.items():
        theorem = logic.specialize(logic.generalize(variable, theorem), node)
    return [*(each for each in products if each not in squares), [Known.of(theorem)]]


def _is_equation(factors: Sequence[Value]) -> bool:
    return len(factors) == 1 and meaning(term(factors[0])).op == "=="
