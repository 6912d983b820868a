"""Coins whose biases are known multiples of an unknown θ, and of the coin before.

θ is drawn from Appendix B's prior Beta(α, α)ⁿ, stretched to (−1, 1)ⁿ. Given θ and the earlier coins, the coin
σ_t = ±1 has the mean memory[t]·σ_(t−1) + bias[t]·θ_j, for j = axis[t]. E is the expectation over θ and N
coins.

E is taken to have a finite support. That loses nothing: the chance of the coins is a polynomial in θ, so it
stays the same, and the laws below stay true, when Gauss's quadrature takes the place of the prior.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from verify.evaluation import Evaluator, Series, Undefined
from verify.evaluation.models import Model
from verify.fw import k, s, t, y
from verify.language import *
from verify.probability import Distribution, Expectation, enumerated
from verify.probability.beta_strategy import N, alpha, j, q, quadrature, theta

MOST_POINTS = 100  # values of θ times sequences of coins
coin, coin2 = symbol("coin", y.sort, r"\sigma"), symbol("coin2", y.sort, r"\sigma'")
memory, bias, axis = symbol("memory", (INT, REAL)), symbol("bias", (INT, REAL)), symbol("axis", (INT, INT))
of_coins = symbol("h_coins", (y.sort, REAL), r"\psi")

theta_j = theta @ unit(j)
previous = function(t, cases(t > 1, coin[t - 1], 0))
mean = function(t, memory[t] * previous[t] + bias[t] * (theta @ unit(axis[t])))
surprise = function(t, coin[t] - mean[t])
possible = for_all(j, 1, n, theta_j**2 < 1) & for_all(t, 1, N, coin[t] ** 2 == 1)
E = Expectation([theta, coin], [possible], finite=True)
g, g_value = E.unknown("g")


def same_coins(last: Term) -> Term:
    return for_all(k, 1, last, coin[k] == coin2[k])


def known(quantity: Term, last: Term) -> Term:
    """The quantity depends on θ and on only so many coins."""
    same = quantity == substitute(quantity, {coin: coin2})
    return for_any([theta, coin, coin2], implies(same_coins(last), same))


coin_law = for_any(g, for_all(t, 1, N, implies(known(g_value, t - 1), E(g_value * surprise[t]) == 0)))
variance_law = for_all(j, 1, n, E(theta_j**2) == 1 / (2 * alpha + 1))  # (B.3)
# Let f be the density of θ times the likelihood of t coins. The score is ∂((1 − θ_j²)f)/∂θ_j, over f.
slope = function(s, function(q, cases(axis[s] == j, bias[s] * (1 - theta_j**2) / (1 - q**2), 0)))
score = function(t, sum_of(s, 1, t, slope[s](mean[s]) * surprise[s]) - 2 * alpha * theta_j)
# (1 − θ_j²)f vanishes at θ_j = ±1, so its derivative has the integral 0, whatever the coins were.
_by_parts = implies(known(of_coins(coin), t), for_all(j, 1, n, E(of_coins(coin) * score[t]) == 0))
score_law = for_any(of_coins, for_all(t, 0, N, _by_parts))
LAWS = [*E.laws, coin_law, variance_law, score_law]


def strategy(schedule: dict[Term, Term], after: Sequence[Model], needs: Sequence[Term]) -> Distribution:
    """The coins whose memory, bias and axis are in the schedule. One of the earlier models defines N."""

    def rows(value: Evaluator) -> list[tuple[Any, Any, int]]:
        remembered, biased, chosen = (schedule[each] for each in (memory, bias, axis))
        trials = range(1, value(N) + 1)
        return [(value.real(remembered[i]), value.real(biased[i]), value(chosen[i]) - 1) for i in trials]

    def mean_of(row: tuple[Any, Any, int], before: Any, parameter: Any) -> Any:
        return row[0] * before + row[1] * parameter[row[2]]

    def points(value: Evaluator) -> list[tuple[Any, tuple[Any, Series]]]:
        """An odd number of symmetric nodes is exact up to that degree, and the laws need N + 1.

        The nodes are rational, so at some α a weight is negative. Functions of the coins stay exact.
        """
        trials, array = value(N), value.arithmetic.array
        count = (trials + 1) | 1
        if not 1 <= trials <= MOST_POINTS or count**value.n * 2**trials > MOST_POINTS:
            raise Undefined(f"expectations are computed over at most {MOST_POINTS} values of θ and the coins")
        one_axis = quadrature(value, [Fraction(2 * each + 1, 2 * count) for each in range(count)])
        table, found = rows(value), []
        paths = {coins: Series(array(coins), 1) for coins in itertools.product((-1, 1), repeat=trials)}
        for chosen in itertools.product(one_axis, repeat=value.n):
            weights, nodes = zip(*chosen, strict=True)
            parameter = 2 * array(nodes) - 1
            for coins, path in paths.items():
                tosses = zip(table, (0, *coins), coins, strict=False)
                chances = ((1 + side * mean_of(row, before, parameter)) / 2 for row, before, side in tosses)
                found.append((math.prod([*weights, *chances]), (parameter, path)))
        return found

    def sample(value: Evaluator, random: np.random.Generator) -> list[Any]:
        parameter = 2 * random.beta(value.real(alpha), value.real(alpha), value.n) - 1
        coins = [0.0]
        for row in rows(value):
            coins.append(1.0 if random.uniform(-1, 1) < mean_of(row, coins[-1], parameter) else -1.0)
        return [parameter, Series(np.array(coins[1:]), 1)]

    return Distribution(
        "the biased coins",
        defines=[E.symbol],
        needs=[alpha, *needs],
        compute=lambda value: [enumerated(points(value))],
        follows=[substitute(law, schedule) for law in LAWS],
        after=after,
        variables=E.variables,
        sample=sample,
    )
