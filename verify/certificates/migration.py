"""The certificates of format 1, as the arguments that are checked today.

Such a certificate has a potential, and the linear forms that are squared, but not the weights of the squares
and facts. Exact linear programming finds those again, so no solver is needed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

from tdcore import InputError
from verify.auto.certificate import Induction, Part
from verify.auto.errors import NotFound, Undecided
from verify.auto.linear import Linear
from verify.auto.quadratics import is_signed, usable, value_of, weighed
from verify.auto.terms import plus, slack, square, times, weighted
from verify.certificates.factor import Bound, theorem
from verify.certificates.files import Certificate, Form
from verify.certificates.question import Question
from verify.certificates.sums import Sums
from verify.language import INT, REAL, VECTOR, Term, function, name_of
from verify.proof.normal import normal
from verify.proof.terms import term
from verify.tactics.farkas import contradiction
from verify.tactics.rewriting import fraction

_ENTRY = re.compile(r"([^\[\]]+)(?:\[([tT]?)([+-]?\d{0,4})\])?")
NO_WEIGHTS = "no weights make its squares and the known facts add up to what has to be shown"


def _signal(sums: Sums, text: str) -> Term:
    """Such as `f[t-1]`, `v[T]` or `weights[t] @ x[t+1]`."""
    known, parts = {name_of(each): each for each in sums.setting.variables}, []
    for match in map(_ENTRY.fullmatch, text.split(" @ ")):
        if not match or match[1] not in known or match[3] in ("+", "-"):
            break
        variable, base = known[match[1]], {"t": sums.t, "T": sums.horizon.T}.get(match[2], term(0))
        if (match[2] is not None) != (variable.sort in ((INT, REAL), (INT, VECTOR))):
            break
        parts.append(variable if match[2] is None else variable[plus(base, int(match[3] or 0))])
    else:
        if [each.sort for each in parts] in ([REAL], [VECTOR, VECTOR]):
            return reduce(Term.__matmul__, parts)
    raise InputError(f"the certificate speaks of {text!r:.60}, which is not part of this claim")


def _linear(sums: Sums, form: Form) -> Term:
    positive_first = sorted(form.items(), key=lambda item: item[1] < 0)
    return weighted((c, _signal(sums, text)) for text, c in positive_first)


def _readings(sums: Sums, old: Certificate) -> Iterator[tuple[int, list[tuple[Term, ...]]]]:
    """A file does not say how many last steps it leaves out, or which weights its distance is of."""
    products = [
        (term(c), *([_linear(sums, u) ** 2] if u == v else [_linear(sums, u), _linear(sums, v)]))
        for c, u, v in old.potential
    ]
    distances: list[list[tuple[Term, ...]]] = [[]]
    if old.distance:
        if not (learner := sums.step.learner):
            raise InputError("the certificate is for a linear learner, and this claim has none")
        weights = (learner.weights[plus(sums.t, k)] for k in (0, 1))
        distances = [[(term(old.distance), sums.step.distance(each))] for each in weights]
    for tail, distance in product(dict.fromkeys([sums.horizon.shortfall, 0, 1]), distances):
        yield tail, [*products, *distance]


def _weights(sums: Sums, situation: Linear, goal: Term, forms: Sequence[Form]) -> list[Part] | None:
    """The goal's slack, as a combination of the squares of these forms and of what is known."""
    parts: list[tuple[Term, ...]] = [(term(1), square(_linear(sums, each))) for each in forms]
    try:
        descents = [slack(each.formula) for each in situation.descents]
        parts += usable(situation, [slack(goal), *map(value_of, parts), *descents])
        gaps = [normal(situation.reduced(each)) for each in (*map(value_of, parts), -slack(goal))]
    except Undecided:
        return None
    kinds = ["<=" if is_signed(each) else "==" for each in parts]
    if (found := contradiction(dict(enumerate(gaps)), [*kinds, "<"])) is None:
        return None
    scale = found.pop(len(parts))
    return [weighed(fraction(c / scale), parts[i]) for i, c in found.items()]


def stated(sums: Sums, old: Certificate) -> tuple[list[Term], Induction]:
    """For the inequality as written: any hypothesis on T that it needs, and its argument."""
    goal = sums.setting.goal
    totals = [*sums.split(slack(goal))[0], *((-c, each) for c, each in sums.spent(old.budgets)[0])]
    for tail, products in _readings(sums, old):
        parts, needs = sums.stages(old.memory, tail)
        Phi = function(sums.t, sum((times(*each) for each in products), term(0)))
        outline = sums.telescope(parts, old.memory, totals, Phi)
        _, step, end = parts.goals(outline.invariant, goal, monotone=True)
        found = [_weights(sums, *stage, forms) for stage, forms in ((step, old.step), (end, old.ends))]  # type: ignore[arg-type]
        if found[0] is not None and found[1] is not None:
            return needs, replace(outline, step=found[0], end=found[1])
    raise NotFound(NO_WEIGHTS)


def factor(question: Question, old: Certificate) -> Bound:
    sums = question.reading
    for tail, products in _readings(sums, old):
        bound = Bound(old.memory, tail, old.weights, old.budgets, products, [])
        _, goal, outline, _ = theorem(question, bound)
        _, step, _ = sums.stages(old.memory, tail)[0].goals(outline.invariant, goal, monotone=True)
        if (found := _weights(sums, *step, old.step)) is not None:  # type: ignore[arg-type]
            return replace(bound, step=found)
    raise NotFound(NO_WEIGHTS)
