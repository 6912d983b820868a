"""One unit of the search: many climbs on one shape. Its result depends on nothing but its description."""

import math
import time
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
from numpy.random import Generator

from tdcore import InputError
from verify.statements.assessment import PRECISIONS
from verify.statements.witness import Case, judge

from .construction import LIMITS, Exactly, Point, Shape
from .families import fresh_point, jiggled, mutated, one_of, resized
from .objective import Goal, Landscape, trace
from .recipe import Recipe
from .shapes import choose_shape, repicked
from .tape import TapeFull

MAX_TAPE = 400_000  # operations
TRACE_COST, START_COST = 300, 20  # evaluations, that are charged for tracing again and for screening a start
TRACING = 1000  # times as slow as evaluating
ROUGH, FINE = 1e-4, 1e-9  # the relative gain in ten steps below which a climb stops
SMALL = 12  # the longest horizon at which exact cases are cheap enough to sample


def is_cheap(horizon: int, n: int) -> bool:
    """Whether an exact case takes only milliseconds. Elimination at each trial costs T·n³."""
    return horizon <= SMALL and horizon * n**3 <= SMALL * 8**3


@dataclass(frozen=True)
class Summit:
    """The best point that a restart found. Its score is a float's opinion."""

    score: float
    horizon: int
    shape: Shape
    goal: Goal
    point: Point
    work: int


@dataclass(frozen=True)
class Restart:
    seed: int
    horizon: int
    n: int
    goal: Goal
    allowance: int  # of evaluations
    parent: Summit | None = None
    shape: Shape | None = None  # or else one is chosen
    central: bool = False  # start well inside the bounds: on a ball's surface, no slope leads inwards
    samples: int = 0  # exact cases to assess besides
    family: str | None = None  # of those cases
    decades: float = 0.7  # by which their sizes vary
    enough: float = math.inf  # a score at which to stop
    deadline: float = math.inf
    screened: int = 1  # starts that are drawn for each climb, which takes the highest


@dataclass
class Report:
    summit: Summit | None = None
    evaluations: int = 0
    cost: int = 0  # operations evaluated, with those traced counted as many times as they are slower
    too_large: bool = False  # to trace
    sampled: list[tuple[Case, Shape, Point]] = field(default_factory=list)


def exact_case(recipe: Recipe, summit: Summit, digits: int, test_models: bool) -> Case | None:
    """The summit, rounded to rationals and judged."""
    if (values := Exactly(recipe, summit.shape, digits, summit.point).case()) is None:
        return None
    return judge(recipe.claim, values, precisions=PRECISIONS[:2], test_models=test_models)


def _start(recipe: Recipe, restart: Restart, shape: Shape, best: Point | None, random: Generator) -> Point:
    if best is not None:
        return jiggled(mutated(best, recipe, shape, random), random, 1e-3)
    if restart.parent:
        return jiggled(resized(restart.parent.point, recipe, shape, random), random, 1e-2)
    # A structured point is often a stationary one, or one at which the tape would be a special case.
    point = jiggled(fresh_point(recipe, shape, random), random, one_of(random, [1e-2, 0.2]))
    return {key: block / 5 for key, block in point.items()} if restart.central else point


def _optimise(recipe: Recipe, restart: Restart, shape: Shape, random: Generator, report: Report) -> bool:
    """New starts, then variations on the best, then a last fine climb. False if nothing could be climbed."""
    credit, allowance = restart.allowance, restart.allowance
    land: Landscape | None = None
    top: tuple[float, Point, Landscape, Shape] | None = None
    strayed: Point | None = None
    if restart.parent and restart.parent.shape == shape:
        strayed = {key: block for key, block in restart.parent.point.items() if key[0] not in recipe.settings}
    opening, idea = 0 if strayed else 0.5, random.integers(2**63)
    while credit > 0 and time.time() < restart.deadline and not (top and top[0] >= restart.enough):
        last = top is not None and credit < allowance / 4
        varied = top[1] if top and credit < (1 - opening) * allowance else None
        if top and last:
            (_, start, land, shape), strayed = top, None
        else:
            if shape.picks and land and not strayed and (land.flat or random.random() < 0.5):
                like, generator = top[3] if top and varied else shape, Random(int(idea))
                shape = repicked(recipe, like, restart.horizon, generator, afresh=not varied)
                strayed = varied or _start(recipe, restart, shape, None, random)
            elif top and varied and not strayed and top[3] is not shape:
                land, shape = top[2:]
            start = strayed or _start(recipe, restart, shape, varied, ideas := np.random.default_rng(idea))
            if land and not strayed and (others := min(restart.screened - 1, credit // (2 * START_COST))):
                starts = [start, *(_start(recipe, restart, shape, varied, ideas) for _ in range(others))]
                start = max(starts, key=land.height)
                credit, report.evaluations = credit - START_COST * others, report.evaluations + others
        if land is None or strayed:
            credit -= 0 if land is None else min(TRACE_COST, allowance // 8)
            try:
                land = trace(recipe, shape, start, restart.goal, MAX_TAPE)
                report.cost += TRACING * land.work
            except TapeFull:
                report.too_large = True
                break
            except (ArithmeticError, InputError, TypeError, AttributeError):
                # The exact cases will show whether this was a mistake, a bad point or an untraceable step.
                credit, strayed, idea = credit - allowance // 4 - 1, None, random.integers(2**63)
                continue
        budget = max(1, min(credit, max(allowance // 4, 100)))
        tolerance, closely = FINE if last else ROUGH, last or bool(budget >= 1000 and idea % 2)
        score, point, spent, strayed = land.climb(start, budget, tolerance, restart.enough, closely)
        credit, report.evaluations = credit - max(spent, 10), report.evaluations + spent
        report.cost += spent * land.work
        if not (varied and top and score > top[0] + ROUGH * abs(top[0])):
            idea = random.integers(2**63)  # a variation that helped is tried again
        if score > (top[0] if top else -math.inf):
            top = score, point, land, shape
        if last or (land.flat and not shape.picks):
            break
    if top:
        report.summit = Summit(top[0], restart.horizon, top[3], top[2].goal, top[1], top[2].work)
    return top is not None and not top[2].flat


def run_restart(recipe: Recipe, restart: Restart) -> Report:
    report, random, parent = Report(), np.random.default_rng(restart.seed), restart.parent
    if restart.horizon < recipe.fixed_horizon:
        recipe = recipe.rehearsal or recipe
    if time.time() > restart.deadline:
        return report
    shape = restart.shape
    if parent and (parent.horizon, parent.shape.n) == (restart.horizon, restart.n):
        shape = parent.shape
    elif not shape:
        shape = choose_shape(
            recipe, restart.horizon, restart.n, Random(restart.seed), parent.shape if parent else None
        )
    if shape is None:
        return report
    if restart.goal.measure == "negative right side":
        shape = replace(shape, pinned=frozenset(), held=frozenset())
    with np.errstate(all="ignore"):
        climbed = not restart.allowance or _optimise(recipe, restart, shape, random, report)
    small = is_cheap(max(shape.lengths.values(), default=restart.horizon), shape.n)
    samples = restart.samples if climbed or not small else restart.samples * max(1, restart.allowance // 500)
    for _ in range(samples):
        if time.time() > restart.deadline:
            break
        if grown := parent and not restart.allowance:
            point = resized(parent.point, recipe, shape, random)
            point = {key: block.clip(-LIMITS[key[1]], LIMITS[key[1]]) for key, block in point.items()}
        else:
            point = fresh_point(recipe, shape, random, restart.family, restart.decades)
            point = {
                key: block if key[1] == "entries" else _whole_decades(block) for key, block in point.items()
            }
        if (values := Exactly(recipe, shape, 3 if grown else 15, point).case()) is not None:
            report.sampled.append(
                (judge(recipe.claim, values, precisions=(50,), test_models=not recipe.is_long), shape, point)
            )
            report.evaluations += 1
    return report


def _whole_decades(logarithms: np.ndarray) -> np.ndarray:
    return np.round(logarithms / math.log(10)) * math.log(10)
