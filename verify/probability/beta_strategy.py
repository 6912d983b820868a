"""The stochastic strategy of Forster and Warmuth's Appendix B, and the learners that play against it.

θ is drawn from Beta(α, α)ⁿ. Then each x_t is a uniformly chosen unit vector, and y_t is 1 with probability
θ·x_t and 0 otherwise. E is the expectation over N such examples, and over θ.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

import tdcore
from tdcore.worlds import beta_regression
from verify.evaluation import Evaluator, Series
from verify.evaluation.models import Model
from verify.fw import b, k, s, t, x, y
from verify.language import *
from verify.probability import Distribution, Expectation, enumerated, require_small
from verify.proof.terms import Value

alpha, q, q2 = real("alpha"), real("q"), real("q2", "q'")
beta, mu = real("beta"), real("mu")  # the parameters of the learner that the attack plays
N, i, j = integer("N"), integer("i"), integer("j")
u, v = vector("u"), vector("v")
x2, y2 = symbol("x2", x.sort, "x'"), symbol("y2", y.sort, "y'")

Gamma = symbol("Gamma", (REAL, REAL), r"\Gamma")
B = define("B(#1, #2)", [q, q2], Gamma(q) * Gamma(q2) / Gamma(q + q2), "B(#1, #2)")  # (B.2)


def rising(base: Any, count: int) -> Any:
    """Γ(base + count)/Γ(base)."""
    return math.prod(base + step for step in range(count))


def _gamma(argument: Any) -> Any:
    """Γ, up to a factor of period 1. That cancels in every ratio below, and leaves the values rational."""
    if argument > 500:
        raise OverflowError("the gamma function is computed up to 500")
    whole = -math.floor(-argument) - 1
    return 0 * argument + rising(argument - whole, whole)


gamma_function = Model(
    "the gamma function",
    defines=[Gamma],
    needs=[],
    compute=lambda _: [_gamma],
    follows=[for_any(q, implies(q > 0, (Gamma(q) > 0) & (Gamma(q + 1) == q * Gamma(q))))],
)

count = define("count[#1]", t, sum_of(s, 1, t, x[s]), "c_{#1}")  # b[t] counts those with outcome 1
K = define("K[#1]", t, count[t - 1] @ x[t])
ones = define("k[#1]", t, b[t - 1] @ x[t])
S = define("S[#1]", t, count[t] @ unit(1))  # a sum of t independent Ber(1/n) variables
posterior = define("p[#1](#2)", [t, u], (b[t] @ u + alpha) / (count[t] @ u + 2 * alpha), "p_{#1}(#2)")
bayes = (ones[t] + alpha) / (K[t] + 2 * alpha)  # (B.4), at trial t
# The expectation of Π θ_i^(u_i) (1 − θ_i)^(v_i) under the prior.
moment = define(
    "moment(#1, #2)",
    [u, v],
    product_of(i, 1, n, B(alpha + u @ unit(i))(alpha + v @ unit(i)) / B(alpha)(alpha)),
    "M(#1, #2)",
)

possible = for_all(t, 1, N, exists(i, (i >= 1) & (i <= n) & (x[t] == unit(i))) & ((y[t] == 0) | (y[t] == 1)))
E = Expectation([x, y], [possible], finite=True)
g, g_value = E.unknown("g")


def agree(instances: Term, outcomes: Term) -> Term:
    return for_all(k, 1, instances, x[k] == x2[k]) & same_outcomes(y2, outcomes)


def known(f: Term, instances: Term, outcomes: Term) -> Term:
    """f(x)(y) depends on only so many instances and outcomes."""
    return for_any([x, y, x2, y2], implies(agree(instances, outcomes), f(x)(y) == f(x2)(y2)))


def same_outcomes(others: Term, last: Term) -> Term:
    return for_all(k, 1, last, y[k] == others[k])


# Whatever came before, x_t is each unit vector with probability 1/n.
_uniform = for_all(j, 1, n, E(g_value * (x[t] @ unit(j))) == E(g_value) / n)
instance_law = for_any(g, for_all(t, 1, N, implies(known(g, t - 1, t - 1), _uniform)))
# prior(f) is the mean of f(θ) under Beta(α, α)ⁿ. Given θ and x, the outcomes are independent coins.
theta, prior = vector("theta"), symbol("prior", ((VECTOR, REAL), REAL), r"\mathbb{E}_{\text{prior}}")
_likelihood = product_of(s, 1, t, cases(y[s] == 1, theta @ x[s], 1 - theta @ x[s]))
_evidence = prior(function(theta, _likelihood))
binary = for_all(t, 1, N, (y2[t] == 0) | (y2[t] == 1))
of_instances = symbol("h_x", (x.sort, REAL))
# Given the instances, the chance of the outcomes y′ is the prior's mean of their likelihood.
_mixture = E(of_instances(x) * cases(same_outcomes(y2, t), 1, 0)) == E(
    of_instances(x) * substitute(_evidence, {y: y2})
)
mixture_law = for_any([of_instances, y2], implies(binary, for_all(t, 0, N, _mixture)))
# That mean is a product of n integrals (B.2).
evidence = function(t, moment(b[t])(count[t] - b[t]))
prior_law = for_any([x, y], implies(possible, for_all(t, 0, N, _evidence == evidence(t))))


def quadrature(value: Evaluator, nodes: Sequence[Fraction]) -> list[tuple[Any, Any]]:
    """Weights and nodes that give the mean under Beta(α, α) of each polynomial of degree below len(nodes).

    A node's weight is the mean of its Lagrange polynomial.
    """
    strength, number = value.real(alpha), value.arithmetic.number
    moments = [rising(strength, order) / rising(2 * strength, order) for order in range(1, len(nodes))]
    points = []
    for node in nodes:
        others = [each for each in nodes if each != node]
        coefficients = value.arithmetic.array(np.poly(np.array(others, dtype=object))[::-1])
        height = number(math.prod(node - each for each in others))
        points.append((coefficients @ value.arithmetic.array([1, *moments]) / height, number(node)))
    return points


def _prior(value: Evaluator) -> list[Callable[[Any], Any]]:
    """Exact for the likelihood of N examples, which has degree at most N in each θ_i."""

    def mean(f: Callable[[Any], Any]) -> Any:
        one_coin = quadrature(value, [Fraction(each, value(N)) for each in range(value(N) + 1)])
        grid = (zip(*coins, strict=True) for coins in itertools.product(one_coin, repeat=value.n))
        return sum(math.prod(weights) * f(value.arithmetic.array(nodes)) for weights, nodes in grid)

    return [mean]


def sequences(value: Evaluator) -> list[tuple[Any, tuple[Series, Series]]]:
    """Every sequence of N examples, with its probability."""
    trials, prior, units = value(N), value.real(alpha), value.arithmetic.identity(value.n)
    require_small(2 * value.n, trials)
    points = []
    for examples in itertools.product(itertools.product(range(value.n), (0, 1)), repeat=trials):
        counts = [(examples.count((each, 0)), examples.count((each, 1))) for each in range(value.n)]
        chance = math.prod(rising(prior, no) * rising(prior, yes) for no, yes in counts)
        chance /= value.n**trials * math.prod(rising(2 * prior, no + yes) for no, yes in counts)
        indices, outcomes = zip(*examples, strict=True)
        points.append(
            (chance, (Series(units[list(indices)], 1), Series(value.arithmetic.array(outcomes), 1)))
        )
    return points


def _sample(value: Evaluator, random: np.random.Generator) -> list[Series]:
    """Draw θ and then the examples, as the paper does."""
    stream = beta_regression(value(N), value.n, alpha=value.real(alpha), seed=int(random.integers(2**63)))
    return [Series(stream.x, 1), Series((stream.r + 1) / 2, 1)]


LAWS = [alpha > 0, *gamma_function.follows, prior_law, *E.laws, instance_law, mixture_law]


def strategy(examples: Term) -> Model:
    """The strategy, followed for at least so many examples."""
    horizon = Model("the horizon", [N], [examples], lambda value: [value(examples)], [examples <= N])
    coins = Model("the prior Beta(α, α)ⁿ", [prior], [alpha], _prior, [prior_law], [gamma_function, horizon])
    return Distribution(
        "the beta strategy",
        defines=[E.symbol],
        needs=[alpha],
        compute=lambda value: [enumerated(sequences(value))],
        follows=[*E.laws, instance_law, mixture_law],
        after=[coins],
        variables=E.variables,
        sample=_sample,
    )


# L[t](x)(r) is a prediction at trial t. To be a learner, L may use only x_1..x_t and r_1..r_(t−1).
L = symbol("L", (INT, g.sort), r"\mathcal{L}")
is_a_learner = for_any([x, y, x2, y2, t], implies((t >= 1) & agree(t, t - 1), L[t](x)(y) == L[t](x2)(y2)))


def any_learner(
    needs: list[Term], build: Callable[[Evaluator], Any], discount: Value = 0, length: Term | None = None
) -> Model:
    """A proof knows only that L is a learner.

    The attack plays the one built, in episodes of `length` if that is given.
    """

    def compute(value: Evaluator) -> list[Any]:
        def predict(trial: int, instance: Callable[[int], Any], signal: Callable[[int], Any]) -> Any:
            instances = np.array([instance(each) for each in range(1, trial + 1)])
            signals = value.arithmetic.array([*map(signal, range(1, trial)), 0])
            episode = None if length is None else [each // value(length) for each in range(trial)]
            stream = tdcore.Stream(instances, signals, value.real(term(discount)), episode)
            return tdcore.run(build(value), stream, guard=False).predictions[-1]

        return [lambda trial: lambda instance: lambda signal: predict(trial, instance, signal)]

    return Model("any learner", [L], needs, compute, [is_a_learner], draw={beta: absolute(beta)})


bayes_with_any_prior = any_learner([beta, mu], lambda value: tdcore.Bayes(value(beta), value(mu)))
