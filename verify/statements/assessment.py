"""Judge a claim on one case, in exact and interval arithmetic. This is what `refuted` rests on."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from gmpy2 import mpq

from tdcore import Arithmetic, InputError, LearnerError, Undecided
from verify.evaluation import Enclosures, Evaluator, Series, is_finite_statement
from verify.evaluation.evaluator import Scope, findings
from verify.evaluation.strict import Misstated, StrictEvaluator
from verify.language import name_of
from verify.proof.terms import INT, MATRIX, QUANTITIES, VECTOR, Sort, Term
from verify.statements.claim import Claim, Values

PRECISIONS = (50, 200, 1000, 5000)  # decimal digits, tried in turn


@dataclass(frozen=True)
class Assessment:
    """`outside` means that the case breaks a hypothesis, or that the claim has no value there."""

    outcome: Literal["holds", "violated", "outside", "undecided"]
    reason: str = ""
    left: Any = None  # the sides of the broken comparison, or else of the closest call in the last conclusion
    right: Any = None
    deviation: str = ""  # how a model's code differs from what proofs assume of it


def _dimension(claim: Claim, values: Values) -> int:
    for each in claim.inputs:
        sequence = isinstance(each.sort, tuple)
        if (each.sort[1] if sequence else each.sort) in (VECTOR, MATRIX):
            shape = np.shape(np.array(values.get(name_of(each), ()), dtype=object))
            if len(shape) > sequence:
                return int(values.get("n", shape[sequence]))
    return int(values.get("n", 1))


def _is_whole(entry: Any) -> bool:
    number = Fraction(entry) if isinstance(entry, str) else entry  # as a witness file spells it
    return bool(number == int(number))


def bind(claim: Claim, values: Values, arithmetic: Arithmetic, **options: Any) -> Evaluator:
    """An evaluator for a case. The dimension n, and a length such as T, may be left to the shapes."""
    kind = StrictEvaluator if isinstance(arithmetic, Enclosures) else Evaluator
    value = kind({}, _dimension(claim, values), arithmetic, claim.models, **options)
    known = {name_of(each): each for each in claim.inputs}
    if unknown := sorted(set(values) - {*known, "n"}):
        raise InputError(f"{claim.id} has no variable {unknown[0]!r}; it has {', '.join(known)}")
    if value.n < 1:
        raise InputError("the dimension n must be at least 1")
    for name, each in sorted(known.items(), key=lambda item: item[1].sort not in QUANTITIES):
        if name not in values:
            continue
        entries, shape = values[name], value.shape(each.sort)
        if each.sort not in QUANTITIES:
            first = _first_index(value, each, len(entries) if np.ndim(np.array(entries, dtype=object)) else 0)
            shape = (max(0, value(each.data[1].last) - first + 1), *value.shape(each.sort[1]))
        table = np.array(entries, dtype=object)
        if table.shape != shape and (table.size or 0 not in shape):
            raise InputError(f"{name} should have the shape {shape}, not {table.shape}")
        if each.sort in (INT, (INT, INT)) and not all(map(_is_whole, table.flat)):
            raise InputError(f"{name} must be an integer")
        entries = value.convert(table.reshape(shape) if shape else entries, each.sort)
        value.values[each] = entries if each.sort in QUANTITIES else Series(entries, first)
    if missing := [name for name, each in known.items() if each not in value.values]:
        raise InputError(f"the case gives no value for {missing[0]}")
    return value


def _first_index(value: Evaluator, sequence: Term, length: int) -> int:
    """Where a sequence starts. If it ends at a size that is not given, its length gives that size."""
    label = sequence.data[1]
    if label.last is None:
        raise InputError(f"{label.name} is a function, so a model must define it")
    first = value(label.first)
    for size in label.last.free - value.values.keys():
        value.values[size] = first + length - 1 - value(label.last, {size: 0})
    return int(first)


def describe(leaf: Term, scope: Scope) -> str:
    where = ", ".join(f"{each} = {index}" for each, index in scope.items())
    return f"{leaf} at {where}" if where else str(leaf)


def first_failure(value: Evaluator, formulas: Iterable[Term]) -> tuple[Term, Scope] | None:
    """The first comparison that is surely false. Raises `Undecided` if there is none, but one is in doubt."""
    leaves = (each for formula in formulas for each in value.leaves(formula))
    return next(findings(lambda leaf: None if value(*leaf) else leaf, leaves), None)


def _sides(value: Evaluator, leaf: Term, scope: Scope) -> tuple[Any, Any]:
    if leaf.op not in ("<=", "<", "=="):
        return None, None
    left, right = (value.real(side, scope) for side in leaf.args)
    return left, right


def _closest(value: Evaluator, conclusion: Term) -> tuple[Any, Any]:
    pairs = [_sides(value, *each) for each in value.leaves(conclusion)]
    scalar = [(left, right) for left, right in pairs if left is not None and not np.ndim(left)]
    if not scalar:
        return pairs[-1] if pairs else (None, None)
    return max(scalar, key=lambda pair: np.nan_to_num(float(pair[0] - pair[1]) / (abs(float(pair[1])) or 1)))


def _breach(value: Evaluator, formula: Term, surely: bool) -> str:
    """The part of a model's description that fails in this case, if any.

    Intervals that overlap are as much agreement with = and ≤ as intervals can show. That passes, unless
    the formula must hold `surely`. It is no evidence at all for < or ≠.
    """
    try:
        for leaf, scope in value.leaves(formula):
            try:
                if not value(leaf, scope):
                    return describe(leaf, scope)
            except Undecided:
                if leaf.op in ("<", "not") or (surely and is_finite_statement(leaf)):
                    raise
    except (Undecided, OverflowError, Misstated):
        raise
    except ArithmeticError as error:  # leaving such cases out could hide every witness
        return f"{formula}, which has no value: {error}"
    return ""


def _deviation(claim: Claim, value: Evaluator, learners: bool, refuting: bool) -> tuple[str, bool]:
    """How some model surely breaks its own description, and whether only learners do."""
    generator = random.Random(0)

    def samples(sort: Sort) -> Iterable[Any]:
        for size in (0, 1, 1, 1, 4, 4, 16, 64) if sort in QUANTITIES else ():
            shape = value.shape(sort)
            draws = [mpq(generator.randint(-8, 8) * size, 16) for _ in range(math.prod(shape))]
            yield value.convert(np.array(draws, object).reshape(shape) if shape else draws[0], sort)

    value.samples, found = samples, []
    for model in claim.models:
        is_run = model in claim.runs
        for formula in model.follows if learners or not is_run else ():
            for each in formula.free & set(claim.defined):
                value(each)  # code that refuses the case breaks no description
            surely = refuting and not (is_run or model.by_construction)
            if breach := _breach(value, formula, surely):
                found.append((f"{model.name} does not satisfy {breach}", is_run))
    return found[0][0] if found else "", all(learner for _, learner in found)


def _assess(claim: Claim, value: Evaluator, test_models: bool) -> Assessment:
    if failure := first_failure(value, claim.given):
        return Assessment("outside", f"the hypothesis {describe(*failure)} does not hold")
    try:
        if failure := first_failure(value, claim.checkable):
            result = Assessment("violated", describe(*failure), *_sides(value, *failure))
        else:
            result = Assessment("holds", "", *_closest(value, claim.checkable[-1]))
    except Undecided:
        failure, reason = None, "the sides agree to every digit computed"
        result = Assessment("undecided", reason, *_closest(value, claim.checkable[-1]))
    if test_models or failure:
        deviation, only_learners = _deviation(claim, value, test_models, refuting=bool(failure))
        # A claim about a learner is about the code that ran. Any other model is part of the hypotheses.
        result = replace(result if only_learners else Assessment("outside", deviation), deviation=deviation)
    return result


def assess(
    claim: Claim, values: Values, precisions: Iterable[int] = PRECISIONS, test_models: bool = True
) -> Assessment:
    """Whether the case meets the hypotheses, and whether it breaks the conclusion."""
    claim.require_legible()
    result = Assessment("undecided")
    for digits in precisions:
        value = bind(claim, values, Enclosures(digits))
        try:
            result = _assess(claim, value, test_models)
        except Undecided as error:
            result = Assessment("undecided", str(error))
        except LearnerError:
            raise
        except Misstated as error:
            return Assessment("outside", str(error), deviation=str(error))
        except (ArithmeticError, InputError) as error:
            return Assessment("outside", f"the claim has no value here: {error}")
        if result.outcome != "undecided":
            break
    return result
