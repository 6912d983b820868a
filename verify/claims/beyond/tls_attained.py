"""Streams on which TLS comes as close as one likes to the constants of its bounds, with clipping and without.

They are those of two_phases.py with the best weight c, which is γ/(1 − γ) unless clipping holds it at 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verify.vocabulary.fw import *

from verify.claims.beyond.two_phases import both_phases, c, either_tls, g, gain, shortfall
from verify.claims.beyond.unclipped import never_clips, unclipped_tls
from verify.claims.fw.section_6 import constant, follows_table_1, tls
from verify.evaluation import Undefined
from verify.lemmas.collinear import axis

LONGEST_CASE = 40  # T grows like k⁴, and an exact check like T³. The proof has no such limit.
odds = gamma / (1 - gamma)
outcomes = function(t, cases(t <= T - k, 1, -1))


@dataclass(frozen=True, eq=False)
class Family:
    """T − k faint trials with outcome 1 lead TLS to this weight. Then come k full ones with outcome −1."""

    weight: Term

    @property
    def faint(self) -> Term:
        return self.weight * k**2 / (T - k)

    @property
    def instances(self) -> Term:
        return function(t, cases(t <= T - k, self.faint, 1) * axis)

    @property
    def described(self) -> Term:
        return for_all(t, 1, T, (x[t] == self.instances(t)) & (y[t] == outcomes(t)))

    def instances_and_rewards(self, value: Evaluator) -> list[Series]:
        full, count, array = value(k), value(T - k), value.arithmetic.array
        sizes = np.repeat(array([value.real(self.faint), 1]), [count, full])
        signs = np.repeat(array([1, -1, 0]), [count, full, 1])
        rewards = signs[:-1] - value.real(gamma) * signs[1:]
        return [Series(np.outer(sizes, value(axis)), 1), Series(rewards, 1)]

    @cached_property
    def model(self) -> Model:
        def compute(value: Evaluator) -> list[Series]:
            if not 0 < value(k) < value(T) <= LONGEST_CASE:
                raise Undefined(f"a case of this family needs 0 < k < T ≤ {LONGEST_CASE}")
            return self.instances_and_rewards(value)

        return Model("faint trials, then k full ones", [x, r], [gamma, k, T], compute, [self.described])

    def ratio(self, p: Proof, predictions: Facts, long: Facts) -> Fact:
        """The conclusion of `both_phases`. `long` must show that T − k is at least k⁴ and weight² · k⁴."""
        count, weight = T - k, self.weight
        with p.quietly():
            powers = [p.given(k >= 1) * each for each in (k, k**2, k**3)]
            p.note([p.have(count > 0, powers, long), p.have((weight >= 0) & (a > 0), p.note(p.sign(odds)))])
            small = p.have(weight * k**2 <= count, p.square(weight * k**2 - 1), powers, long)
            facts = [each * (1 / count) for each in (small, p.have(weight**2 * k**4 <= count, long))]
            facts += [p.sign(self.faint), p.have(substitute(either_tls, {c: weight}), predictions)]
        scalars = function(t, cases(t <= count, self.faint, 1))
        return p.use(both_phases, c=weight, g=odds, N=count, faint=self.faint, xi=scalars, because=facts)


def _approaches(limit: Term) -> list[Term]:
    return [total_leverage > 0, limit * total_leverage <= relative_loss]


_SHORT_RUNS = "The stream depends on T and a grows with k, so this says nothing of long runs at a fixed a."
_FULL = {k: "the number of full trials, which come last"}
_tuned = a == k**2 + odds
_gain, _shortfall = (function(c, substitute(each, {g: odds})) for each in (gain, shortfall))
family = Family(minimum(odds, 1))
_best = cases(2 * gamma <= 1, 1 / (1 - gamma) ** 2, 4 * odds)
best_constant = define("C*(#1)", gamma, _best, r"C^{*}(#1)")(gamma)
error = 10 / ((1 - gamma) ** 3 * k)


def _with_clipping(p: Proof) -> list[Fact]:
    weight = family.weight
    capped = p.note(p.have((weight <= 1) & (weight >= 0), p.sign(odds)))[0]
    ratio = family.ratio(p, p.use(follows_table_1).rewrite(p.given(Y == 1)), capped * ((1 + weight) * k**4))
    below = p.have(weight == cases(2 * gamma <= 1, odds, 1))
    sides = [below, *(p.if_equal(weight, value, _gain) for value in (odds, 1))]
    best = p.have(_gain(weight) == best_constant, sides, why="the best weight")
    close = p.have(best_constant - error <= _gain(weight) - _shortfall(weight), best, capped * error)
    return [ratio, close * ratio[0]]


attained = Claim(
    "beyond.tls-constant.attained",
    "Streams on which TLS approaches the best constant of Theorem 6.1",
    about=[family.model, tls],
    given=[*setting, k >= 1, k**4 + k <= T, _tuned, Y == 1],
    then=_approaches(best_constant - error),
    proof=_with_clipping,
    reading=f"Not in the papers. {_SHORT_RUNS} The term in 1/k is crude.",
    examples=[
        {"gamma": "1/2", "k": 2, "T": 18, "a": 5, "Y": 1},
        {"gamma": "3/4", "k": 1, "T": 3, "a": 4, "Y": 1},
    ],
    draw={a: k**2 + odds, Y: term(1)},
    idea="Many faint trials with outcome 1 move the weight up, and cost almost no leverage. Then come k "
    "full trials with outcome −1. TLS has not yet seen all of the recent outcomes, so it keeps "
    "predicting too high.",
    symbols=_FULL,
)

uncapped = Family(odds)
_long = [*setting, k >= 1, (1 + odds**2) * k**4 + k <= T, _tuned]
_unclipped_ratio = 1 / (1 - gamma) ** 2 - 5 / ((1 - gamma) ** 4 * k)
_in_range = for_all(t, 1, T, absolute(y[t]) <= 1)
_ELEVEN_TRIALS = {"gamma": "3/4", "k": 1, "T": 11, "a": 4}


def _without_clipping(p: Proof) -> list[Fact]:
    ratio = uncapped.ratio(p, p.use(never_clips), [p.sign(odds**2 * k**4), p.sign(k**4)])
    return [ratio, total_leverage * p.have(_gain(odds) - _shortfall(odds) == _unclipped_ratio)]


unclipped_attained = Claim(
    "beyond.unclipped.attained",
    "Streams on which unclipped TLS approaches 1/(1 − γ)²",
    about=[uncapped.model, unclipped_tls],
    given=_long,
    then=[_in_range, *_approaches(_unclipped_ratio)],
    proof=_without_clipping,
    reading="Not in the papers. Here Y = 1, and k may be as large as one likes. So no smaller constant will "
    f"do in beyond.unclipped, at any γ. {_SHORT_RUNS}",
    examples=[{"gamma": "1/3", "k": 2, "T": 22, "a": "9/2"}, _ELEVEN_TRIALS],
    draw={a: k**2 + odds},
    symbols=_FULL,
)

_margin = gamma * (3 * gamma - 2) / (1 - gamma) ** 2  # 1/(1 − γ)² less the constant of Theorem 6.1
_large = k > 5 / (gamma * (3 * gamma - 2) * (1 - gamma) ** 2)


def _exceeds(p: Proof) -> list[Fact]:
    ratio = p.use(unclipped_attained)
    larger = p.assuming(_large)(lambda: p.have(constant < _unclipped_ratio, p.given(_large) * (_margin / k)))
    return [ratio, p.assuming(_large)(lambda: larger.since() * ratio[1])]


clipping_needed = Claim(
    "beyond.clipping-needed",
    "Without clipping, the constant of Theorem 6.1 fails for every γ > 2/3",
    about=[uncapped.model, unclipped_tls],
    given=[*_long, 3 * gamma > 2],
    then=[
        _in_range,
        implies(_large, constant * total_leverage < relative_loss),
        _unclipped_ratio * total_leverage <= relative_loss,
    ],
    proof=_exceeds,
    reading="Not in the papers. The second conclusion denies Theorem 6.1, with Y = 1, for TLS without "
    "clipping. It follows from the third. Its streams are too long for the attack, so only the proof reaches "
    "it. For γ ≤ 2/3 the paper's constant holds without clipping, by beyond.unclipped. These streams are "
    "contrived, and say nothing against section 7's conjecture that practical data need no clipping.",
    examples=[_ELEVEN_TRIALS],
    draw={a: k**2 + odds},
    symbols=_FULL,
)
