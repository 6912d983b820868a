"""Expectations. The checker has no rules for them: a claim carries the laws that it uses as hypotheses.

A random variable is a term in the variables that chance decides, such as the sequences x and y, and
`E(term)` binds those variables. E itself is a variable of the claim, so a proof holds for every functional
that obeys `laws`. The proofs apply the laws to measurable functions only, and learners are taken to be
measurable. For the attack, a model defines E by going through all the possible values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from verify.evaluation import Evaluator, Undefined
from verify.evaluation.models import Model
from verify.language import *
from verify.proof.notation import named
from verify.proof.terms import Value, fresh, make, term
from verify.tactics import Fact, Proof
from verify.tactics.script import Facts

MOST_POINTS = 36  # a larger sample space is not enumerated; sampling.py estimates over it
c, bound = real("c"), real("bound")


@dataclass(frozen=True, eq=False)
class Expectation:
    """The expectation under a distribution of `variables` that gives probability 1 to `support`.

    Only bounded random variables are taken to have monotone expectations, since others may have none.
    If the support is `finite`, all are bounded.
    """

    variables: Sequence[Term]
    support: Sequence[Term] = ()
    finite: bool = False

    def of(self, body: Value) -> Term:
        """The random variable, as a function."""
        return reduce(lambda inner, each: function(each, inner), reversed(self.variables), term(body))

    def unknown(self, name: str) -> tuple[Term, Term]:
        """A variable that stands for any random variable, and its value."""
        f = symbol(name, self.of(c).sort)
        return f, reduce(Term.__call__, self.variables, f)

    @cached_property
    def symbol(self) -> Term:
        return symbol("E", (self.unknown("f")[0].sort, REAL), r"\mathbb{E}")

    def __call__(self, body: Value) -> Term:
        return named("expectation", self.symbol(self.of(body)), self.of(body))

    def surely(self, formula: Term) -> Term:
        return for_any(list(self.variables), implies(all_of(*self.support), formula))

    def _in_range(self, quantity: Term, most: Value) -> Term:
        return quantity >= 0 if self.finite else (quantity >= 0) & (quantity <= most)

    @cached_property
    def laws(self) -> tuple[Term, Term, Term]:
        """E is normalised, linear and monotone."""
        (f, f_value), (g, g_value) = self.unknown("f"), self.unknown("g")
        positive = implies(self.surely(self._in_range(f_value, bound)), self(f_value) >= 0)
        return (
            self(1) == 1,
            for_any([f, g, c], self(c * f_value + g_value) == c * self(f_value) + self(g_value)),
            for_any([f] if self.finite else [f, bound], positive),
        )

    # Steps of proofs

    def _split(self, p: Proof, factor: Value, first: Value, rest: Value) -> Fact:
        """E[factor * first + rest] = factor * E[first] + E[rest]."""
        return p.given(self.laws[1])(self.of(first), self.of(rest), factor)

    def _expectations_in(self, node: Term) -> Iterator[Term]:
        if notation(node) == "expectation":
            yield node
        elif node.op in ("add", "subtract", "scale", "divide", "<=", "=="):
            for arg in node.args:
                yield from self._expectations_in(arg)

    def _value(self, expectation: Term) -> Term:
        return reduce(Term.__call__, self.variables, expectation.args[1])

    def _replace(self, node: Term, by: Callable[[Term], Value]) -> Term:
        if notation(node) == "expectation":
            return term(by(node))
        if next(self._expectations_in(node), None) is None:
            return node
        return make(node.op, *(self._replace(arg, by) for arg in node.args))

    def _not_negative(self, p: Proof, side: Term, everywhere: Fact, within: Value) -> Fact:
        """Gather a combination of expectations under one E, which is monotone."""
        constant = self._replace(side, lambda _: 0)
        total, steps = constant, [self._split(p, constant, 1, 0)]
        for each in dict.fromkeys(self._expectations_in(side)):
            factor = self._replace(side, lambda node, each=each: int(node is each)) - constant  # type: ignore[misc]
            steps.append(self._split(p, factor, self._value(each), total))
            total = factor * self._value(each) + total
        monotone = p.given(self.laws[2])(self.of(total), *([] if self.finite else [within]))
        steps += [monotone.since(everywhere), constant * p.given(self.laws[0])]
        return p.have(side >= 0, steps, self._split(p, 1, 0, 0))

    def pointwise(
        self, p: Proof, goal: Term, within: Value = 0, why: str = ""
    ) -> Callable[[Callable[[], Facts]], Fact]:
        """Decorate an argument about one point of the support, which gives the goal with every E left out.

        The goal compares linear combinations of expectations. Unless the support is finite, the argument
        must also show that the two sides are at most `within` apart.
        """
        gap, surely = goal.args[1] - goal.args[0], p.for_any(*self.variables, given=all_of(*self.support))

        def at_a_point(argument: Callable[[], Facts]) -> Fact:
            inside = self._replace(gap, self._value)
            return p.have(inside == 0 if goal.op == "==" else self._in_range(inside, within), argument())

        def one_side(side: Term, equal: Fact) -> Fact:
            signs = self._in_range(self._replace(side, self._value), within)
            return surely(lambda: p.have(signs, equal(*self.variables).since()))

        def run(argument: Callable[[], Facts]) -> Fact:
            everywhere = surely(lambda: at_a_point(argument))
            with p.unseen():
                sides = [(gap, everywhere)]
                if goal.op == "==":
                    sides = [(side, one_side(side, everywhere)) for side in (gap, -gap)]
                fact = p.have(goal, [self._not_negative(p, side, signs, within) for side, signs in sides])
            return p.line(fact.theorem, why or "take expectations", everywhere)

        return run

    def of_sum(self, p: Proof, total: Term) -> Fact:
        """E[Σ f_t] = Σ E[f_t], for a sum that is not shorter than empty."""
        body, first, last = total.args[1:]
        t, upto = (fresh(integer(name), total.free | p.fixed()) for name in ("t", "upto"))
        so_far = function(upto, sum_of(t, first, upto, body(t)))
        holds = self(so_far(upto)) == sum_of(t, first, upto, self(body(t)))
        with p.unseen():
            empty = self.pointwise(p, self(so_far(first - 1)) == 0)(list)
            step = self(so_far(upto)) == self(so_far(upto - 1)) + self(body(upto))
            fact = p.induct(upto, first - 1, last, holds, lambda: self.pointwise(p, step)(list), base=empty)
        return p.line(fact.theorem, "the expectation is linear")


@dataclass(frozen=True, eq=False, kw_only=True)
class Distribution(Model):
    """A model that defines an E by enumeration. For larger sizes, `sample` draws the variables once."""

    variables: Sequence[Term]
    sample: Callable[[Evaluator, np.random.Generator], Sequence[Any]]


def enumerated(points: Sequence[tuple[Any, Sequence[Any]]]) -> Callable[[Any], Any]:
    """The expectation over these points, each a probability and the values of the variables."""
    return lambda f: sum(chance * reduce(lambda g, value: g(value), values, f) for chance, values in points)


def require_small(choices: int, trials: int) -> None:
    if trials < 1 or trials > MOST_POINTS or choices**trials > MOST_POINTS:
        raise Undefined(f"expectations are computed over 1 to {MOST_POINTS} sequences of examples")
