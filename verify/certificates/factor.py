"""The upper end of the smallest factor: a potential, and the theorem with its boundary term written out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from tdcore import InputError
from verify.auto.certificate import Argument, Induction
from verify.auto.least import least_values
from verify.auto.quadratics import Quadratics, potentials
from verify.auto.terms import is_entry, leaves, plus, times, weighted
from verify.certificates.question import Question
from verify.language import REAL, VECTOR, Term, define, function
from verify.proof.terms import term
from verify.tactics.rewriting import number


@dataclass(frozen=True)
class Bound:
    """At each step, the right side's terms less the left's pay for the growth of a potential."""

    memory: int  # how many steps are left out at the start,
    tail: int  # and at the end
    weights: Sequence[Fraction]  # of the right side's sums. The first is the factor.
    budgets: Sequence[Fraction]  # how much is used of each hypothesis on the run as a whole
    potential: Sequence[tuple[Term, ...]]  # Φ[t] is the sum of these products
    step: Argument


def smallest_factor(question: Question, memory: int, below: float) -> Bound | None:
    """The least factor that a potential with this memory gives, if that is clearly below the other."""
    sums, tail = question.reading, question.reading.horizon.shortfall
    t, step = sums.t, sums.stages(memory, tail)[0].step.ready
    left, *right = (sums.at([(Fraction(1), each)], t) for each in question.sums)
    costs = [-sums.at(totals, t) for totals, _ in sums.budgets.values()]
    products = potentials(step, [left, *right, *costs], t, memory)
    falls = [times(*each) - function(t, times(*each))(plus(t, 1)) for each in products]
    signed = len(right) + len(costs)
    search = Quadratics([(step, [-left, *right, *costs, *falls])], range(1, 1 + signed))
    for value in least_values(search, below):
        if solution := search.solution(value):
            y, (argument,) = solution
            shares = [c * (number(each) != 0) for c, each in zip(y[len(right) :], costs, strict=False)]
            Phi = [(term(c), *each) for c, each in zip(y[signed:], products, strict=True) if c]
            return Bound(memory, tail, y[: len(right)], shares, Phi, argument)
    return None


def _potential(bound: Bound) -> Term:
    multiples = [number(each[0]) for each in bound.potential]
    Phi = weighted((c or 0, times(*each[1:])) for c, each in zip(multiples, bound.potential, strict=True))
    # With a sum or an index in it, the boundary term could grow with T, and any factor would do.
    is_local = (
        is_entry(each) or (each.op == "variable" and each.sort in (REAL, VECTOR)) for each in leaves(Phi)
    )
    if None in multiples or not all(is_local):
        raise InputError("the certificate's potential is not made of entries, vectors and parameters")
    return Phi


def theorem(question: Question, bound: Bound) -> tuple[list[Term], Term, Induction, tuple[Term, Term]]:
    """What a bound proves: any further hypothesis, the goal, its argument, and Φ[t] with the boundary."""
    sums, (left, *right) = question.reading, question.sums
    if len(bound.weights) != len(right):
        raise InputError("the certificate was made for other sums than this claim has")
    t, (parts, needs) = sums.t, sums.stages(bound.memory, bound.tail)
    Phi = define("Φ[#1]", t, _potential(bound), r"\Phi_{#1}")
    used, rest = sums.spent(bound.budgets)
    multiples = list(zip(bound.weights, right, strict=True))
    excess = [(Fraction(1), left), *((-c, each) for c, each in multiples), *used]
    skipped = [plus(sums.horizon.first, k) for k in range(bound.memory)]
    skipped += [plus(sums.horizon.last, -k) for k in range(bound.tail)]
    body = Phi[plus(parts.first, 1)] - Phi[plus(parts.last, 1)]
    for extra in (*(sums.at(excess, each) for each in skipped), rest):
        body = body if number(extra) == 0 else body + extra
    boundary = define("boundary", [], body, r"\mathrm{boundary}")
    outline = sums.telescope(parts, bound.memory, [(-c, each) for c, each in excess], Phi.__getitem__)
    end = [(c, each) for c, each in zip(bound.budgets, sums.budgets, strict=True) if c]
    argument = replace(outline, step=bound.step, end=end)
    return needs, left <= weighted(multiples) + boundary, argument, (Phi[t], boundary)
