"""Lower bounds for continuing tasks, which section 10 of Forster and Warmuth leaves open."""

import math
from typing import Any

from verify.vocabulary.fw import *

from verify.claims.beyond import hedged_tls
from verify.claims.fw.section_9 import tls_with_beta
from verify.lemmas.beta_lower_bound import epsilon, relative_loss_on
from verify.lemmas.ramp_information import *
from verify.probability.beta_strategy import any_learner, beta

constant = hedged_tls.rate(margin)
# The stream, under the schedule.
X = define("X[#1]", t, scheduled(instance[t]), r"\tilde{x}_{#1}")
R = define("R[#1]", t, scheduled(reward[t]), r"\tilde{r}_{#1}")
V = define("V[#1]", t, worth_of(R, r"\tilde{W}")[N + 1 - t], r"\tilde{y}_{#1}")
_expected = E(relative_loss_on(X, V, function(t, L[t](X)(R))))
_explicit = define("B[#1]", T, scheduled((scale * delta) ** 2 * spread * inverse_information(T)), "B_{#1}")[T]
# The slack tends to 0 as τ does, and as α, d and l − d grow.
slack = 1 / (2 * alpha + 1) + tau + 2 * rho + excess + 4 * eta
tuned = (axes * slack <= epsilon) & (epsilon <= axes)
_growth = Y**2 * (ln(T) - ln(length * start))
_setting = [*ramp, *sizes, *balanced, alpha > 0]
kept = real("kept")


_factors = [1 - rho, 1 - rho, spread, 1 - tau, 1 / (1 + excess), 1 - 4 * eta]
_kept = math.prod(_factors)


@lemma(_setting, 1 - slack <= _kept)
def little_is_lost(p: Proof) -> Facts:
    """The share of the constant that the strategy keeps is at least 1 less the slack."""
    p.note([p.use(signs), p.use(powers_fall, k=d)[0], p.use(discounts_are_fractions, d=length - d)])
    p.note([p.sign(excess), p.sign(1 / (2 * alpha + 1)), p.sign(excess / (1 + excess))])
    steps, so_far = [p.sign(excess**2 / (1 + excess))], _factors[0]
    below = p.have(so_far <= 1)
    for factor in _factors[1:]:  # the shortfalls from 1 add up
        small = p.have(factor <= 1)
        steps.append(below * small)
        below, so_far = p.have(so_far * factor <= 1, below, so_far * small), so_far * factor
    return steps


_best = variance / (1 - gamma * q)
_gained = (1 - rho) ** 2 * delta**2 * spread * gain
_positive = [delta > 0, tau < 1, variance > 0, gamma * q < 1, q**2 < 1, excess >= 0]


@lemma(_positive, delta**2 * gain / most == math.prod(_factors[3:]) * _best)
def factors_cancel(p: Proof) -> Fact:
    """A block's gain over its cost, once their common factors cancel."""
    return p.sign(most)


@lemma(_setting, [most > 0, _gained / most == _kept * constant])
def gain_over_cost(p: Proof) -> Facts:
    """A block's gain over its cost is the share that is kept, times the constant."""
    p.note([p.use(signs), p.use(powers_fall, k=d)[0]])
    p.note([p.sign(excess), p.sign(1 - q**2), p.sign(most), p.sign(variance), p.sign(1 - gamma * q)])
    equal = variance * gamma / ((1 - gamma * q) * (1 - gamma)) * p.given(balanced[0])
    return [p.use(factors_cancel) * ((1 - rho) ** 2 * spread), _kept * p.have(_best == constant, equal)]


_is_kept = _gained / cost == kept * constant


@lemma(
    [*_setting, T >= 1, cost > 0, cost_is_enough, _is_kept, axes - epsilon <= axes * kept, epsilon <= axes],
    (axes - epsilon) * constant * _growth <= _explicit,
)
def long_blocks(p: Proof) -> Facts:
    """The explicit bound grows like ln T, with nearly the full constant."""
    p.note([p.use(finished_blocks), p.use(signs), p.have(start >= 1, p.sign(axes * alpha / cost))])
    products = [p.rule("logarithm-of-a-product", p=length, q=each) for each in (start, blocks + start)]
    whole = length * p.given(start >= 1)
    covered = p.use(logarithm_is_monotone, whole, low=T, high=length * (blocks + start))
    late = p.have(ln(T) - ln(length * start) <= logarithm, products, covered)
    p.note(p.have(logarithm >= 0, p.use(logarithm_is_monotone, low=start, high=blocks + start)))
    return [
        late * ((axes - epsilon) * constant * Y**2),
        p.given(axes - epsilon <= axes * kept) * (constant * Y**2 * logarithm),
        p.given(_is_kept) * (axes * Y**2 * logarithm),
        p.use(inverse_information_is_logarithmic) * ((paid * delta) ** 2 * spread),
    ]


def _for(*parts: Term) -> dict[str, Any]:
    return by_names({each: SCHEDULE[each] for each in parts})


_whole_blocks = [T <= N, block[N] * length == N]
_laws = [scheduled(law) for law in LAWS]
_given = [gamma >= 0, gamma < 1, Y >= 0, T >= 1, alpha > 0, tau > 0, tau < 1, d >= 0, d < length]
_chosen = [*balanced, delta > 0]
_margins = [margin > 0, margin <= 1]


def _conclusions(factor: Term) -> list[Term]:
    return [
        E.surely(are_the_outcomes(R, V)),
        implies(tuned, factor * substitute(_growth, {cost: most}) <= _explicit),
        _explicit <= _expected,
    ]


@lemma([gamma >= 0, gamma < 1, *_margins, balanced[0]], [gamma < q, q < 1])
def ratio_is_in_range(p: Proof) -> Facts:
    """The ratio q lies between γ and 1."""
    divisor = p.note(p.sign(2 - gamma * margin)).right
    ratio = p.have(q == (2 - margin) / divisor, p.given(balanced[0]) * (1 / divisor))
    return [ratio, *(p.sign((1 - gamma) * each / divisor) for each in (margin, 2 - (1 + gamma) * margin))]


_enough_axes = [axes <= n, (axes < n) | (margin == 1)]


@lemma(
    [*_setting, Y >= 0, T >= 1, *_whole_blocks, *_laws, is_a_learner, *_enough_axes],
    _conclusions((axes - epsilon) * constant),
)
def bound_for_ramps(p: Proof) -> Facts:
    """The ramps force a logarithmic expected relative loss on any learner."""
    last, fitted = p.use(blocks_end_cleanly, t=N), p.for_all(t, 1, N)(lambda: p.use(schedule_fits))
    p.note(p.sign(paid, p.use(discounts_are_fractions, d=length - d)[1]))
    outcomes = p.for_any(theta, coin, given=possible)(
        lambda: p.use(outcomes_are_the_sums, [fitted, last[2]], **_for(pay, room, scale))
    )
    spare = p.have(scheduled(carried), p.assuming(margin == 1)(lambda: p.have(scheduled(carried.args[1]))))
    because = [fitted, last[0], last[1], p.use(schedule_has_coins), spare]
    bound = p.use(bound_for_coins, because, **_for(size, lean, pay, memory, bias, noise, axis, scale))

    @p.assuming(tuned)
    def logarithmic() -> Fact:
        near = p.have(axes - epsilon <= axes * _kept, axes * p.use(little_is_lost))
        ratio = p.use(gain_over_cost)
        return p.use(long_blocks, [near, ratio[0], ratio[1], p.use(cost_of_a_block)], cost=most, kept=_kept)

    return [outcomes, logarithmic, bound]


_horizon = Model("whole blocks", [N], [T, length], lambda value: [value(block[T] * length)], _whole_blocks)


def _balance(value: Evaluator) -> list[Any]:
    ratio = (2 - margin) / (2 - gamma * margin)
    return [value.real(each) for each in (ratio, substitute(tau * variance * share / 3, {q: ratio}))]


def _models(fixed: dict[Term, Term]) -> list[Model]:
    """The strategy with these of its parameters fixed, and any learner."""
    choice = Model(
        "the strategy's choice",
        defines=list(fixed),
        needs=[],
        compute=lambda value: [(value if each is axes else value.real)(fixed[each]) for each in fixed],
        follows=[each == fixed[each] for each in fixed],
    )
    needs = [gamma, tau, margin]
    growth = Model("the growth and the biases", [q, delta], needs, _balance, _chosen, [choice])
    return [
        strategy(SCHEDULE, [_horizon, growth], [gamma, d, length]),
        any_learner([beta, gamma], tls_with_beta, gamma),
    ]


def _with_factor(p: Proof, factor: Term) -> Fact:
    bound = p.use(bound_for_ramps, p.use(ratio_is_in_range))
    return bound.rewrite(p.have((axes - epsilon) * constant == factor))


_every_axis = (n - epsilon) * (2 - gamma) / (2 - 2 * gamma)
_SYMBOLS = {
    alpha: "the parameter of the prior",
    beta: "the penalty of the TLS that the attack takes for ℒ",
    length: "the length of a block",
    d: "the length of the ramp that ends a block",
    tau: "the most that a bias may lower a coin's variance, as a share",
    epsilon: "what the bound gives up of the dimension",
    Y: "a bound on the outcomes",
}
_CASE = {"epsilon": 1, "alpha": 1, "tau": "1/2", "beta": 2, "Y": 1, "l": 2, "d": 1, "T": 2}

continuing_lower_bound = Claim(
    "beyond.continuing-lower-bound",
    "A lower bound for continuing tasks, with the factor (n − ε)(2 − γ)/(2 − 2γ)",
    about=_models({margin: term(1), axes: n}),
    given=_given,
    then=_conclusions(_every_axis),
    proof=lambda p: _with_factor(p, _every_axis),
    reading="Not in the papers. θ is drawn from Beta(α, α)ⁿ, stretched to (−1, 1)ⁿ, and the signals R are "
    "multiples of coins whose biases are multiples of θ. The strategy does not depend on T: it is followed "
    "for any number of whole blocks that cover T, after which the signals are zero. For each ε in (0, n], "
    "the premise of the second conclusion holds once τ is small and α, d and ℓ − d are large. The "
    "hypotheses give each coin's mean, the variance of θ, and integration by parts under the prior. They "
    "also say that E is linear, monotone and normalised. ℒ is any function of the instances so far and the "
    "earlier signals. The attack's ℒ is TLS with a = β.",
    examples=[_CASE | {"gamma": "1/10", "n": 1}, _CASE | {"gamma": "1/2", "Y": 2, "n": 2}],
    idea="The signals are coins with small unknown biases, in blocks that each use one axis. By van "
    "Trees' inequality, no learner's error about a bias falls faster than one over the information "
    "in the coins so far. The instances grow along each block, so as to weigh that error most for "
    "the information that they give away.",
    symbols=_SYMBOLS,
)

_all_but_one, _worst = (n - 1 - epsilon) * constant, hedged_tls.worst
_is_c = (_worst > 0) & (_worst <= 1) & implies(margin == _worst, constant == hedged_tls.c)


def _sharp(p: Proof) -> Facts:
    largest, best = p.use(hedged_tls.c_is_the_maximum), p.if_equal(margin, _worst, hedged_tls.rate)
    return [p.have(_is_c, largest[0], largest[1], best), _with_factor(p, _all_but_one)]


sharp = Claim(
    "beyond.continuing-lower-bound.sharp",
    "A lower bound for continuing tasks, with hedged TLS's constant c in n − 1 of the n dimensions",
    about=_models({axes: n - 1}),
    given=[*_given, *_margins, n >= 2],
    then=[_is_c, *_conclusions(_all_but_one)],
    proof=_sharp,
    reading="Not in the papers. The strategy and its laws are those of beyond.continuing-lower-bound, but "
    "each coin tends to repeat the one before, and the instance spends its last coordinate on saying so. "
    "The first conclusion says that one margin makes the factor (n − 1 − ε)c. For each ε in (0, n − 1], the "
    "premise about ε holds once τ is small and α, d and ℓ − d are large.",
    examples=[_CASE | {"gamma": "5/8", "margin": "4/5", "n": 2}],
    symbols=_SYMBOLS | {margin: "the σ at which the rate of hedged TLS is taken"},
)
