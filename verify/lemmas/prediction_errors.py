"""Arguments that bounds on the prediction error share: adding up steps, and the size of a boundary term."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add

from verify.lemmas.limits import dominated, eta, every_horizon, part_of, slack_vanishes
from verify.lemmas.words import *
from verify.sb import *

q, limit, steps = real("q"), real("limit"), integer("steps")
E = define("E[P]", [], P + R / (1 - gamma))  # no prediction error is larger
bounded = [outcomes_bounded, *predictions_bounded]
standing = always(recurrence, *bounded)  # what section 2.1 assumes of an endless run


def on_bounded_runs(premises: Sequence[Term], limit: Term) -> Term:
    """Whatever the bounds P and R of an endless run are, the premises give the limit."""
    return for_any([P, R], implies(all_of(standing, *premises), limit))


def whatever_the_bounds(p: Proof, limit: Lemma) -> Fact:
    """Cite a lemma for `on_bounded_runs`."""
    return p.for_any(P, R)(lambda: p.use(limit, discharge=False))


def summed(p: Proof, inequality: Term, step: Callable[[], Facts], base: Facts = ()) -> Fact:
    """An inequality between sums over t < T and terms at 0 and T, from facts about the step t."""
    each = p.for_all(t, 0, T - 1)(step)
    with p.quietly():
        so_far = p.induction(steps, 0, T, substitute(inequality, {T: steps}), base)(lambda _: each(steps - 1))
    return p.have(inequality, so_far(T), why="sum over t")


@lemma(absolute(q) <= limit, q**2 <= limit**2, title="A bound on a number's size bounds its square")
def square_is_bounded(p: Proof) -> Fact:
    return p.have(q <= limit) * p.have(-limit <= q)


@lemma([*bounded, t >= 0, t <= T], [e[t] ** 2 <= E**2, e_star[t] ** 2 <= E**2])
def errors_are_bounded(p: Proof) -> list[Fact]:
    """Bounded predictions and outcomes give bounded errors."""
    outcome, own, other = (p.given(each)(t) for each in (outcomes_bounded, *predictions_bounded[::2]))
    return [
        p.use(square_is_bounded, q=e[t], limit=E, because=[outcome, own]),
        p.use(square_is_bounded, q=e_star[t], limit=E, because=[outcome, other]),
    ]


@lemma([*bounded, T >= 1], [error <= E**2 * T, error_star <= E**2 * T])
def mean_errors_are_bounded(p: Proof) -> Fact:
    """Bounded errors add up to at most T times the square of their bound."""
    return summed(p, (error <= E**2 * T) & (error_star <= E**2 * T), lambda: p.use(errors_are_bounded))


def in_the_limit(
    p: Proof,
    finite: Callable[[Proof], Fact],
    constant: Term,
    lead: Term,
    slack: tuple[Term, Term],
    parts: Sequence[tuple[Term | int, Term]],
    ends: Sequence[tuple[Term, Term]],
) -> Fact:
    """`error_within(constant)`, from a bound that holds at each T for every eta > 0. `standing` is given.

    `finite` proves that lead·(error − constant·error_star) is at most the sum of three things:
    eta·weight·total for `slack` = (weight, `error` or `error_star`); coefficient·part for each of `parts`
    = (coefficient, the hypothesis that the part is sublinear); and coefficient·(last² − first²) for each
    of `ends` = (coefficient, `e` or `e_star`).
    """
    excess, (weight, errors) = error - constant * error_star, slack
    spare = weight / lead * errors

    def for_one_eta() -> Fact:
        @every_horizon(p)
        def bound() -> Fact:
            p.note(p.given(standing)(T))
            last = p.use(errors_are_bounded, t=T)
            facts = [finite(p)]
            for coefficient, each in ends:
                facts += [coefficient * last[each is e_star], coefficient * p.square(each[0])]
            return p.have(excess - eta * spare <= upper, [fact * (1 / lead) for fact in facts])

        return dominated(p, excess - eta * spare, bound, *limits, constant=edge)

    edge = reduce(add, (coefficient for coefficient, _ in ends)) * E**2 / lead
    limits = [(coefficient / lead, p.given(hypothesis)) for coefficient, hypothesis in parts]
    upper = sum((coefficient * part_of(fact) for coefficient, fact in limits), edge)

    @every_horizon(p)
    def at_most_linear() -> Fact:
        p.note(p.given(standing)(T))
        each = p.use(mean_errors_are_bounded)[errors is error_star]
        return p.have(spare <= weight / lead * E**2 * T, each * (weight / lead))

    rate = weight / lead * E**2
    facts = [p.for_any(eta, given=eta > 0)(for_one_eta), at_most_linear, p.sign(rate)]
    return p.use(slack_vanishes, facts, g=function(T, excess), h=function(T, spare), c=rate)
