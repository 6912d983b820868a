"""Limits as T grows, from the definition. `sublinear(q)` says that limsup q/T <= 0."""

from collections.abc import Callable

from verify.lemmas.words import *
from verify.sb import *

c, delta, eta = real("c"), real("delta"), real("eta")
g, h = symbol("g", (INT, REAL)), symbol("h", (INT, REAL))


def for_every_horizon(formula: Term) -> Term:
    return for_any(T, implies(T >= 1, formula))


def every_horizon(p: Proof) -> Callable[[Callable[[], Facts]], Fact]:
    """Decorate a function that argues about one T >= 1. The result holds for every such T."""
    return lambda argument: p.for_any(T, given=T >= 1)(argument)


def _settled(p: Proof, quantity: Term, slack: Term) -> tuple[Term, Callable[[Term], Fact]]:
    """For a sublinear quantity: a horizon past which it is at most slack·T, and that fact at any such T."""
    start, beyond = p.obtain(p.given(sublinear(quantity))(slack).since(p.sign(slack)))

    def at(horizon: Term) -> Fact:
        mean = beyond(horizon).since()
        return p.have(function(T, quantity)(horizon) <= slack * horizon, mean * horizon)

    return start, at


def _sublinear(p: Proof, quantity: Term, argue: Callable[[], tuple[Value, Callable[[], Facts]]]) -> Fact:
    """Given delta > 0, `argue` returns a real number, and the reasons why quantity <= delta·T past it."""

    def settles() -> Fact:
        threshold, reasons = argue()
        start = floor(absolute(threshold)) + 1

        def small() -> Fact:
            p.note(p.have((T >= 1) & (threshold <= T), p.rule("floor", p=absolute(threshold))))
            return p.have(quantity / T <= delta, p.have(quantity <= delta * T, reasons()) * (1 / T))

        late = p.for_any(T, given=start <= T)(small)
        return p.witness(eventually(T, quantity / T <= delta), start, late)

    return p.have(sublinear(quantity), p.for_any(delta, given=delta > 0)(settles))


@lemma([], sublinear(c), title="A constant is sublinear")
def constant_is_sublinear(p: Proof) -> Fact:
    return _sublinear(p, c, lambda: (c / delta, lambda: p.given(c / delta <= T) * delta))


@lemma([c >= 0, sublinear(g[T]), sublinear(h[T])], sublinear(g[T] + c * h[T]))
def sum_is_sublinear(p: Proof) -> Fact:
    """A sum of sublinear quantities is sublinear."""

    def argue() -> tuple[Term, Callable[[], Facts]]:
        (one, first), (other, second) = (_settled(p, each[T], delta / (1 + c)) for each in (g, h))
        return maximum(one, other), lambda: [first(T), c * second(T)]

    return _sublinear(p, g[T] + c * h[T], argue)


@lemma([sublinear(h[T]), for_every_horizon(g[T] <= h[T])], sublinear(g[T]))
def smaller_is_sublinear(p: Proof) -> Fact:
    """What lies below a sublinear quantity is sublinear."""

    def argue() -> tuple[Term, Callable[[], Facts]]:
        start, small = _settled(p, h[T], delta)
        return start, lambda: [small(T), p.given(for_every_horizon(g[T] <= h[T]))(T)]

    return _sublinear(p, g[T], argue)


def part_of(limit: Fact) -> Term:
    """The quantity that a fact says is sublinear."""
    return limit.formula.args[1](T).args[0]


def dominated(p: Proof, quantity: Term, bound: Fact, *parts: tuple[Value, Fact], constant: Value = 0) -> Fact:
    """`sublinear(quantity)`, from multiples of sublinear parts that bound it.

    `parts` are pairs (coefficient >= 0, the fact `sublinear(part)`), and `bound` says that, for every
    horizon, quantity <= constant + Σ coefficient·part.
    """
    with p.quietly():
        upper, so_far = constant, p.use(constant_is_sublinear, c=constant)
        for coefficient, limit in parts:
            part = part_of(limit)
            facts = [so_far, limit, p.sign(coefficient)]
            so_far = p.use(sum_is_sublinear, facts, g=function(T, upper), h=function(T, part), c=coefficient)
            upper = upper + coefficient * part
        result = p.use(smaller_is_sublinear, [so_far, bound], g=function(T, quantity), h=function(T, upper))
    return p.have(sublinear(quantity), result, why="divide by T, and let T grow")


_any_slack = for_any(eta, implies(eta > 0, sublinear(g[T] - eta * h[T])))


@lemma([_any_slack, c >= 0, for_every_horizon(h[T] <= c * T)], sublinear(g[T]))
def slack_vanishes(p: Proof) -> Fact:
    """What is sublinear up to every linear slack is sublinear."""

    def argue() -> tuple[Term, Callable[[], Facts]]:
        slack = delta / (1 + c)
        p.note(p.given(_any_slack)(slack).since(p.sign(slack)))
        start, small = _settled(p, g[T] - slack * h[T], slack)
        return start, lambda: [small(T), slack * p.given(for_every_horizon(h[T] <= c * T))(T).since()]

    return _sublinear(p, g[T], argue)


@lemma([], sublinear(sqrt(T)), title="√T is sublinear")
def root_is_sublinear(p: Proof) -> Fact:
    def reasons() -> list[Fact]:
        tangent = p.square(delta * sqrt(T) - 1) * (1 / delta)
        return [tangent, p.rule("square-root", p=T)[1], p.given(1 / delta**2 <= T) * delta]

    return _sublinear(p, sqrt(T), lambda: (1 / delta**2, reasons))


def not_sublinear_along(
    p: Proof, quantity: Term, rate: Value, later: Callable[[Term], tuple[Term, Facts]]
) -> Fact:
    """`~sublinear(quantity)`. From any time on, `later` finds a T and shows that quantity >= rate·T there."""

    @p.assuming(sublinear(quantity))
    def absurd() -> Fact:
        start, small = _settled(p, quantity, term(rate) / 2)
        horizon, large = later(maximum(start, 1))
        p.note(p.have((start <= horizon) & (horizon >= 1), large))
        return p.have(term(rate) < 0, small(horizon), large, p.sign(rate * horizon))

    return absurd


@lemma([c > 0, for_every_horizon(c * T <= g[T])], ~sublinear(g[T]), title="Linear growth is not sublinear")
def linear_is_not_sublinear(p: Proof) -> Fact:
    large = p.given(for_every_horizon(c * T <= g[T]))
    return not_sublinear_along(p, g[T], c, lambda time: (time, large(time)))
