"""Turn a claim into a number to maximise. A score above 1 means that the conclusion is broken."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import numpy as np

from tdcore import Array, sqrt
from tdcore.numbers.arithmetic import Custom
from verify.evaluation import Evaluator
from verify.evaluation.evaluator import NO_SCOPE, Scope
from verify.proof.terms import Term

from .construction import LIMITS, FromPoint, Point, Shape, scopes
from .families import flattened, shaped
from .hypotheses import conjuncts
from .program import MARGIN, PENALTY, Program, assemble
from .recipe import Recipe
from .tape import CONSTANT, Tape, Traced, size

# The weights and margins of an augmented Lagrangian, which ends on the edge of the hypotheses, not near it.
STAGES = ((3.0, 1e-3), (10.0, 1e-3), (30.0, 1e-4), (100.0, 1e-4), (300.0, 1e-5), (300.0, 1e-6))

Premises = tuple[tuple[Term, Scope], ...]


@dataclass(frozen=True)
class Goal:
    """Which comparison to break. A conclusion may hold many, such as one for each t: `place` picks one."""

    part: int  # of `claim.checkable`
    place: float = 1
    measure: Literal["ratio", "gap", "left side", "negative right side"] = "ratio"
    reach: float = math.inf  # a tighter limit on the logarithms of sizes

    def limit(self, block: tuple[str, str]) -> float:
        return min(LIMITS[block[1]], self.reach)


def _comparisons(
    value: Evaluator, node: Term, scope: Scope = NO_SCOPE, premises: Premises = ()
) -> Iterator[tuple[Term, Scope, Premises]]:
    for part, context in conjuncts(node):
        for inner in scopes(value, context, scope):
            if part.op != "implies":
                yield part, inner, premises
            elif (premise := violation(value, part.args[0], inner)).code != CONSTANT or premise.value <= 0:
                yield from _comparisons(value, part.args[1], inner, (*premises, (part.args[0], inner)))


def _gap(left: Traced, right: Traced) -> Traced:
    difference = left - right
    return difference if difference is left.tape.zero else difference / size(left, right)


def violation(value: Evaluator, node: Term, scope: Scope) -> Any:
    """How false a formula is, on a scale of about 1. It is at most 0 where the formula holds."""
    truth = {True: value.arithmetic.number(-1), False: value.arithmetic.number(1)}
    if node.op in ("<=", "<", "=="):
        left, right = (np.ravel(value.real(side, scope)).tolist() for side in node.args)
        if all((p - q).code == CONSTANT for p, q in zip(left, right, strict=True)):
            return truth[bool(value(node, scope))]
        if node.op != "==":
            return _gap(left[0], right[0])
        return sqrt(sum((p - q) ** 2 for p, q in zip(left, right, strict=True))) / size(*left, *right)
    if node.op == "not":
        return -violation(value, node.args[0], scope)
    if node.op == "or":
        worst = truth[False]
        for part in node.args:  # stop at one that is surely true: the later ones may have no value
            if (each := violation(value, part, scope)) is truth[True]:
                return each
            worst = each if worst is truth[False] else worst.minimum(each)
        return worst
    parts = list(_comparisons(value, node, scope))
    if len(parts) == 1 and parts[0][0] is node:
        return truth[bool(value(node, scope))]
    worst = truth[True]
    for leaf, inner, premises in parts:
        excuses = (-violation(value, *premise) for premise in premises)
        if (each := reduce(Traced.minimum, excuses, violation(value, leaf, inner))) is truth[False]:
            return each
        worst = each if worst is truth[True] else worst.maximum(each)
    return worst


def _score(value: Evaluator, leaf: Term, scope: Scope, measure: str) -> Any:
    if leaf.op in ("<=", "<") and measure != "gap":
        left, right = (value.real(side, scope) for side in leaf.args)
        if measure == "left side":
            return left
        if measure != "ratio":
            # Exactly 1 if the right side is always zero, and less if it is merely zero at times.
            return 1 + right if right is right.tape.zero else 0.999999 - right / size(right)
        return 1 + (left - right) / abs(right)
    return 1 + violation(value, leaf, scope)


def _limits(point: Point, goal: Goal) -> Array:
    return (
        np.repeat([goal.limit(key) for key in point], [block.size for block in point.values()])
        if point
        else np.zeros(0)
    )


@dataclass
class Landscape:
    """The score on all points of one shape that take the same branches as the point that was traced."""

    program: Program
    read: Array  # the coordinates that the program reads
    layout: Point
    goal: Goal
    work: int  # operations traced

    def __post_init__(self) -> None:
        self.limit = _limits(self.layout, self.goal)

    @property
    def flat(self) -> bool:
        """Whether every point has the same score, as for an identity that holds."""
        return not len(self.read)

    def climb(
        self, start: Point, budget: int, tolerance: float, enough: float = math.inf, closely: bool = False
    ) -> tuple[float, Point, int, Point | None]:
        """The best score and its point, the evaluations spent, and the point to trace next, if it strayed."""
        from .climb import climb  # numba is slow to import, and an example may already refute the claim

        whole = flattened({key: start[key] for key in self.layout})
        whole, limit = np.minimum(np.maximum(whole, -self.limit), self.limit), self.limit[self.read]
        z, best, score, spent = whole[self.read], whole[self.read], -math.inf, 0
        program, forces = self.program, np.zeros(len(self.program.conditions))
        stages = STAGES if closely and len(forces) and budget >= 60 else [(PENALTY, MARGIN)]
        for weight, margin in stages:
            if stages is STAGES:
                program = program._replace(weight=weight, shifts=forces / weight + margin)
            top = z.copy()
            height, used, on_course = climb(program, z, limit, top, budget // len(stages), tolerance, enough)
            score, best, spent = max(score, height), top if height > score else best, spent + used
            if score >= enough or stages is not STAGES:
                break
            forces = weight * (program.slots[program.conditions] + program.shifts).clip(0)
        return score, self._point(whole, best), spent, None if on_course else self._point(whole, z)

    def height(self, point: Point) -> float:
        return self.climb(point, 1, 0)[0]

    def _point(self, whole: Array, z: Array) -> Point:
        whole = whole.copy()
        whole[self.read] = z
        return shaped(whole, self.layout)


def trace(recipe: Recipe, shape: Shape, point: Point, goal: Goal, limit: float = math.inf) -> Landscape:
    """Run the claim's models and evaluate its goal once, on a tape."""
    with closing(Tape(limit)) as tape:
        return _trace(recipe, shape, point, goal, tape)


def _trace(recipe: Recipe, shape: Shape, point: Point, goal: Goal, tape: Tape) -> Landscape:
    claim, limits = recipe.claim, _limits(point, goal)
    whole = flattened(point).clip(-limits, limits)
    point, coordinates = shaped(whole, point), list(map(tape.input, whole.tolist()))
    built = FromPoint(recipe, shape, shaped(np.fromiter(coordinates, object), point), Custom(tape.zero))
    inputs = {each: built(each) for each in (*claim.inputs, *recipe.twins)}
    value = Evaluator(inputs, shape.n, built.arithmetic, claim.models, shortcuts=True)

    comparisons = list(_comparisons(value, claim.checkable[goal.part]))
    if not comparisons:
        raise ArithmeticError("the conclusion says nothing of this shape")
    leaf, scope, premises = comparisons[min(int(goal.place * len(comparisons)), len(comparisons) - 1)]
    if goal.measure == "ratio" and (
        leaf.op not in ("<=", "<") or value.real(leaf.args[1], scope) is tape.zero
    ):
        goal = replace(goal, measure="gap")
    score = _score(value, leaf, scope, goal.measure)

    required = [*premises, *((f, inner) for f, where in recipe.penalised for inner in scopes(built, where))]
    conditions = [violation(value, *each) for each in required]
    conditions += [_gap(low, high) for low, high in dict.fromkeys(built.ordered) if high is not -low]
    conditions = [each for each in conditions if each.code != CONSTANT or each.value > 0]
    # Outside the hypotheses the score may be unbounded, so it is capped for the penalty to win.
    objective = score / (1 + (score - 1).maximum(0) / 2) if conditions else score
    return Landscape(*assemble(objective, score, conditions, coordinates), point, goal, len(tape.numbers))
