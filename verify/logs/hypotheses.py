"""Whether a log meets a claim's hypotheses. A call that rounding could sway is made exactly."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np

from tdcore import EXACT, FLOAT, Digits, InputError, Number, Stream, Undecided, rational
from verify import fw, sb
from verify.episodic import averaged
from verify.evaluation.evaluator import findings
from verify.language import Term, absolute, all_of, for_all, name_of, notation
from verify.logs.binding import OnStream
from verify.logs.states import as_written
from verify.proof.terms import REAL
from verify.statements.assessment import describe, first_failure

GRID = 2**1000  # an exact sum whose denominator passes this is rounded up to a multiple of 1 / GRID


def short(value: Number) -> str:
    """Six digits of a number of any kind and size."""
    return f"{gmpy2.mpfr(value if isinstance(value, float) else rational(value)):.6g}".removesuffix(".0")


def rounding(stream: Stream) -> Fraction:
    """A generous bound on the relative error of a sum over the stream."""
    kind = stream.arithmetic
    if kind is not FLOAT and not isinstance(kind, Digits):
        return Fraction(0)
    return Fraction(1000 * max(stream.T, 1000), 10 ** getattr(kind, "digits", 16))


def _tightened(formula: Term, margin: Fraction) -> Term:
    """The formula, with room to spare in each comparison of reals. A negative margin loosens it."""
    if notation(formula) == "for_all":
        (t, body), first, last = formula.args[1].args, *formula.args[2:]
        return for_all(t, first, last, _tightened(body, margin))
    if formula.op == "and":
        return all_of(*(_tightened(each, margin) for each in formula.args))
    if margin and formula.op in ("<=", "<") and REAL in (each.sort for each in formula.args):
        left, right = formula.args
        moved = left + margin * absolute(right)
        return moved < right if formula.op == "<" and margin > 0 else moved <= right
    return formula


def breaches(value: OnStream, exact: Callable[[], OnStream], parameters: set[str]) -> list[str]:
    """How the log breaks each hypothesis that it does. `exact` gives the same claim on the unrounded log.

    Raises `Undecided` if none is broken, but one is too close to call.
    """

    def not_yet() -> OnStream:
        raise Undecided("an exact run is slow, and needless if another hypothesis is plainly broken")

    def found(source: Callable[[], OnStream]) -> list[str]:
        return list(findings(lambda each: _breach(each, value, source, parameters), value.claim.given))

    with suppress(Undecided):
        return found(not_yet)
    return found(exact)


def _breach(hypothesis: Term, value: OnStream, exact: Callable[[], OnStream], parameters: set[str]) -> str:
    margin, free = rounding(value.stream), hypothesis.free
    names = set(map(name_of, free))
    if not margin or names <= {*parameters, "T", "gamma"}:
        return _failure(hypothesis, _numbers_alone(value) if margin else value)
    if not first_failure(value, [_tightened(hypothesis, margin)]):
        return ""
    if failure := first_failure(value, [_tightened(hypothesis, -margin)]):
        return _failure(hypothesis, value, failure[1])
    # A bound that was chosen as the largest value seen is met with equality, whatever rounding says. So is
    # the radius of the ball that the comparator was chosen in.
    drawn = set(map(name_of, value.claim.draw)) - value.sources.keys()
    chosen = {"Y", "R", "X", "P", *drawn} - parameters
    if sb.w_star in free or (notation(hypothesis) == "for_all" and names & chosen):
        return ""
    try:
        if hypothesis is fw.outcomes_bounded:
            return _outcome_beyond(
                value.stream, EXACT.number(value.known["Y"]), averaged in value.claim.models
            )
        return _failure(hypothesis, exact())
    except InputError:
        raise Undecided(f"{hypothesis} is too close to call") from None


def _numbers_alone(value: OnStream) -> OnStream:
    """T, γ and the learner's parameters, exactly, with no need to convert the log."""
    known = {**value.known, "T": value.stream.T, "gamma": EXACT.parameter(value.stream.unrounded[2])}
    return OnStream(value.claim, Stream([[0] * value.n], [0], 0, arithmetic=EXACT), known)


def _failure(hypothesis: Term, value: OnStream, at: Any = None) -> str:
    while at and notation(hypothesis) == "for_all":
        hypothesis = hypothesis.args[1].args[1]
    failures = (each for each in value.leaves(hypothesis, at or {}) if not value(*each))
    if not (failure := next(failures, None)):
        return ""
    leaf, scope = failure
    message = f"{describe(leaf, scope)} does not hold"
    if leaf.op not in ("<=", "<"):
        return message
    left, right = (value(side, scope) for side in leaf.args)
    seen = [f"{side} is {short(v)}" for side, v in zip(leaf.args, (left, right), strict=True) if side.free]
    hidden = f", too large by {short(left - right)}" if short(left) == short(right) and left != right else ""
    return f"{message}: {' and '.join(seen)}{hidden}"


def _outcome_beyond(stream: Stream, Y: Number, averaged: bool) -> str:
    """Decide |y_t| ≤ Y in time linear in T, though exact outcomes grow longer with every row.

    ±y_t − Y is itself a discounted sum, of terms that are known exactly, and rounding it up never takes
    it past 0. For the averages (10.1), such a sum has its sign.
    """
    r, gamma = as_written(stream.unrounded[1]), EXACT.parameter(stream.unrounded[2])
    discounts = np.where(stream.ends == 0, gamma, 0)
    discounts[-1] = 0
    allowed = Y if averaged else Y * (1 - discounts)
    beyond = []
    for terms in (r - allowed, -r - allowed):
        if terms.max() <= 0:
            continue
        excess = gmpy2.mpq(0)
        for t in reversed(range(stream.T)):
            excess = terms[t] + discounts[t] * excess
            if excess.denominator > GRID:
                excess = gmpy2.mpq(-(-excess * GRID // 1), GRID)
            if excess > 0:
                beyond.append((t + 1, excess))
    if not beyond:
        return ""
    row = next((row for row, excess in sorted(beyond) if excess * GRID > stream.T), None)
    if row is None:
        raise Undecided(f"{fw.outcomes_bounded} is too close to call")
    return f"|y[t]| ≤ Y at t = {row} does not hold: Y is {short(Y)}, and |y[t]| is very slightly more"
