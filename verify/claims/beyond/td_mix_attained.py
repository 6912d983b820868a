"""No smaller constant will do for Baird's mix or for TD(λ): a stream of period two serves both."""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.vocabulary.sb import *

from tdcore import TD, ResidualMix
from verify.claims.beyond.first_order_steps import beta, delta, lam, td_trace, trace_decays, trace_of_states
from verify.claims.beyond.mix_constant import mix
from verify.lemmas.block_signs import power_is_a_sign, wave
from verify.lemmas.short_steps import damping, lift, share_of_a_small_number, step

c, rate, first, slack = real("c"), real("rate"), real("first"), real("epsilon", r"\varepsilon")
low, high, sign = real("p"), real("q"), real("sigma")
axis, m = unit(1), lift(c)
roots = [low >= 0, high >= 0, low**2 == (1 - gamma) * (1 - c), high**2 == (1 + gamma) * (1 + c)]
ranges = [gamma >= 0, gamma < 1, -gamma <= c, c <= gamma]

direction = function(sign, (1 - c) * high - (1 + c) * low * sign)  # of an update, which is rate·δ times this
swing = 2 * rate * low * high * (gamma - c)  # the weight at the odd steps
# This much more outcome at the odd steps makes every TD error what it would be with the weights at 0.
shift = swing * ((1 - gamma) * high + (1 + gamma) * low) / (1 - gamma**2)
best = (gamma + c) / m
state = cases(t == 0, first, high - low * wave)
outcome = high + low * wave + shift * cases(wave == 1, gamma, 1)
stream = [each_state(x[t] == state * axis), each_state(v[t] == outcome), w_star == best * axis, recurrence]


def _alternating(values: dict[Term, Term], share: Term) -> Model:
    """The stream, for these values of c, the rate and the first state. `share` is β or λ."""
    by_roots = {each.args[0].args[0]: sqrt(substitute(each.args[1], values)) for each in roots[2:]}

    def compute(value: Evaluator) -> list[Any]:
        def at(formula: Term, k: int = 0) -> Any:
            return value(substitute(substitute(formula, values), by_roots), {t: k})

        times = range(value(T) + 1)
        states, outcomes = (np.array([at(each, k) for k in times]) for each in (state * axis, outcome))
        rewards = outcomes[:-1] - outcomes[1:] * value.real(gamma)
        sequences = [Series(each, 0) for each in (states, outcomes, rewards)]
        return [at(low), at(high), at(best * axis), *sequences]

    follows = [substitute(each, values) for each in (*roots, *stream)]
    defines = [low, high, w_star, x, v, r]
    return Model("an alternating stream", defines, [T, gamma, step, share], compute, follows)


_moves = [w[0] == zero(VECTOR), each_step(w[t + 1] == w[t] + rate * delta[t] * direction(wave) * axis)]
_swings = each_state(w[t] == cases(wave == 1, 0, swing) * axis)


_held, _extra = cases(wave == 1, 0, swing * (high + low)), shift * cases(wave == 1, gamma, 1)


def _prediction(p: Proof, signs: Fact, weights: Fact) -> Fact:
    """The first state does not matter, since the weights are 0 then."""
    at_first = p.if_equal(t, 0, lambda time: power(-1, time))
    return p.have(w[t] @ x[t] == _held, weights, p.given(stream[0])(t), signs, at_first)


@lemma([*ranges, *roots, *stream, *_moves], _swings)
def weights_swing(p: Proof) -> Facts:
    """On the alternating stream, each second update undoes the one before."""
    p.note([p.sign(1 - gamma**2), p.have(axis @ axis == 1)])
    states, outcomes = map(p.given, stream[:2])

    def next_too() -> Fact:
        signs, now = p.use(power_is_a_sign, m=t), p.given(_swings.args[1](t))
        reward = p.have(r[t] == v[t] - gamma * v[t + 1], p.given(recurrence)(t))
        ahead = p.have(
            w[t] @ x[t + 1] == cases(wave == 1, 0, swing * (high - low)), now, states(t + 1), signs
        )
        known = [reward, outcomes(t), outcomes(t + 1), _prediction(p, signs, now), ahead]
        ideal = delta[t] == (1 - gamma) * high + (1 + gamma) * low * wave
        known += [p.have(power(-1, t + 1) == -wave)]
        error = p.have(ideal, by_values(p, ideal, {wave: (1, -1)}, signs, first=known))
        move = p.have(delta[t] * direction(wave) == 2 * low * high * (gamma - c) * wave, error, signs)
        return p.have(_swings.args[1](t + 1), p.given(_moves[1])(t), move * rate * axis, signs)

    each = p.for_all(t, 0, T - 1)(lambda: p.assuming(_swings.args[1](t))(next_too))
    return p.induction(t, 0, T, _swings.args[1](t))(lambda _: each(t - 1))


@lemma(
    [*ranges, *roots],
    [low <= 2, high <= 2, low * high <= 1, low * high <= m, m > 0, 1 - c**2 > 0, 1 - gamma**2 > 0],
)
def roots_are_small(p: Proof) -> Facts:
    """The roots p and q are at most 2, and their product at most 1."""
    sides = [p.have(1 + side * c > 0) for side in (1, -1)]
    widths = [p.sign(1 - gamma**2), sides[0] * sides[1]]
    squares = [p.have(each <= 2) * (1 + side * c) for each, side in ((1 - gamma, -1), (1 + gamma, 1))]
    narrow = p.have(1 - gamma**2 <= 1, p.square(gamma)) * widths[1]
    product = p.use(root_within, p.have((low * high) ** 2 <= 1, narrow, p.square(c)), q=low * high, c=1)
    sizes = [p.use(root_within, squares, q=each, c=2) for each in (low, high)]
    return [widths, sizes, product, p.square(low - high), p.given(-gamma <= c) * gamma]


_y, _z = real("y"), real("z")


@lemma(
    [_y >= -4, _y <= 4, -slack <= _z, _z <= slack, slack <= 1],
    [_y**2 - 8 * slack <= (_y + _z) ** 2, (_y + _z) ** 2 <= _y**2 + 9 * slack],
)
def nudged_square(p: Proof) -> Facts:
    """A nudge of ε moves the square of a number in [−4, 4] by at most 9ε."""
    corners = [p.have(one * _y <= 4) * p.have(other * _z <= slack) for one in (1, -1) for other in (1, -1)]
    small = p.given(_z <= slack) * p.given(-slack <= _z)
    return [corners, p.square(_z), small, p.given(slack <= 1) * p.have(slack >= 0)]


_slow = [rate >= 0, 24 * rate <= slack * (1 - gamma**2), slack <= 1]


@lemma(
    [*ranges, *roots, *_slow],
    [shift >= 0, shift <= slack, swing * (high + low) >= 0, swing * (high + low) <= slack],
)
def nudges_are_small(p: Proof) -> Facts:
    """With short steps, the weights' swing and the outcomes' shift are at most ε."""
    p.note(p.use(roots_are_small))
    p.note([p.sign(swing), p.have(slack >= 0, p.have(slack * (1 - gamma**2) >= 0) * (1 / (1 - gamma**2)))])
    short = p.have(
        swing <= 4 * rate, p.given(low * high <= 1) * (rate * (gamma - c)), p.have(gamma - c <= 2) * rate
    )
    spread = (1 - gamma) * high + (1 + gamma) * low
    wide = p.have(spread <= 6, p.sign(gamma * high), p.given(gamma < 1) * low)
    moved = p.have(swing * spread <= slack * (1 - gamma**2), wide * swing, short) * (1 / (1 - gamma**2))
    signs = [p.sign(each) for each in (shift, swing * (high + low), slack * gamma**2)]
    return [signs, moved, p.have(high + low <= 4) * swing, short]


_errors = [
    sum_of(t, 1, T - 1, e_star[t] ** 2) <= (2 * damping(c) / m + 9 * slack) * (T - 1),
    (2 * m - 8 * slack) * T <= error,
]
_linear = [linear_predictors[0], *linear_comparator.follows]


@lemma([T >= 1, *ranges, *roots, *_slow, *stream[:3], _swings, *_linear], _errors)
def mean_errors(p: Proof) -> Facts:
    """The learner's and the comparator's errors on the alternating stream."""
    p.note([p.use(roots_are_small), p.use(nudges_are_small)])
    p.note(p.have(axis @ axis == 1))
    ratio, nudges = low * high / m, [p.sign(gamma * shift), p.given(gamma < 1) * shift]
    own_ripple, best_ripple = 2 * low * high, 2 * ratio**2 * low * high

    nudge = p.have((_extra >= 0) & (_extra <= slack), nudges)

    def own() -> Facts:
        signs, ideal = p.use(power_is_a_sign, m=t), -(high + low * wave)
        values = [p.given(_linear[0])(t), _prediction(p, signs, p.given(_swings)(t)), p.given(stream[1])(t)]
        split = p.have(e[t] == ideal + _held - _extra, values)
        size = p.have(ideal**2 == 2 * m + own_ripple * wave, signs)
        near = p.use(nudged_square, [signs, nudge], y=ideal, z=_held - _extra)[0]
        return p.have(2 * m - 8 * slack + own_ripple * wave <= e[t] ** 2, near.rewrite(split.flipped, size))

    def other() -> Facts:
        signs, ideal = p.use(power_is_a_sign, m=t), -ratio * (low + high * wave)
        split = p.have(e_star[t] == ideal - _extra, [p.given(each)(t) for each in (*stream[:2], _linear[1])])
        size = p.have(ideal**2 == 2 * damping(c) / m + best_ripple * wave, signs)
        share = [p.sign(ratio), p.given(low * high <= m) * (1 / m)]
        bounded = p.use(share_of_a_small_number, [signs, share], share=ratio, y=low + high * wave, most=4)
        near = p.use(nudged_square, [bounded, nudge], y=ideal, z=-_extra)[1].rewrite(split.flipped, size)
        return p.have(e_star[t] ** 2 <= 2 * damping(c) / m + 9 * slack + best_ripple * wave, near)

    last = substitute(wave, {t: T})
    signs = p.use(power_is_a_sign, m=T)
    lower = summed(p, _errors[1].args[0] + own_ripple * (1 - last) / 2 <= error, own)
    each = p.for_all(t, 1, T - 1)(other)
    holds = _errors[0].args[0] <= _errors[0].args[1] - best_ripple * (1 + last) / 2
    upper = p.induct(t, 1, T, substitute(holds, {T: t}), lambda: each(t - 1))
    ends = [p.have(last <= 1, signs) * p.sign(own_ripple), p.have(last >= -1, signs) * p.sign(best_ripple)]
    return [lower, upper, ends]


# The examples add parameters at which p and q are rational.
EXACT = {"step": "1/1000000", "epsilon": "1/1000", "T": 6}
READING = (
    "The states and w* depend on neither the step nor T, and the outcomes are bounded. The first sum leaves "
    "out e*[0], which does not depend on T. So the two bounds are on the mean errors as T grows, and their "
    "ratio tends to the constant as the step and ε tend to 0."
)


def _attained(
    learner: type, parameter: dict[str, Any], values: dict[Term, Term], moves: Callable[[Proof], Facts]
) -> dict[str, Any]:
    """The fields of the claim. `moves` gives the facts that make the learner's step t that of `_moves`."""
    (share,) = parameter.values()
    short, after = 24 * step <= slack * damping(values[c]), [_alternating(values, share), linear_comparator]

    def proof(p: Proof) -> Facts:
        products = [p.sign(gamma * share), p.given(share <= 1) * gamma]
        p.note(p.have(substitute(all_of(*ranges), values), products))
        p.note(p.use(roots_are_small, c=values[c]))
        each = p.for_all(t, 0, T - 1)(lambda: p.have(substitute(_moves[1], values).args[1](t), moves(p)))
        swings = p.use(weights_swing, each, **by_names(values))
        room = 1 - values[c] ** 2
        faster = p.sign(step * values[c] ** 2 / room)
        slow = p.have(substitute(_slow[1], values), p.given(short) * (1 / room), faster)
        return p.use(mean_errors, [swings, slow, p.sign(values[rate])], **by_names(values))

    return {
        "about": runs(learner, after=after, step=step, **parameter),
        "given": [*setting, share >= 0, share <= 1, step > 0, short, slack <= 1],
        "then": [substitute(each, values) for each in _errors],
        "proof": proof,
        "reading": READING,
        "idea": "With σ = (−1)^t, the state is q − pσ and the outcome is nearly q + pσ. Each second update "
        "undoes the one before, so the weights stay near 0, and the learner never gains on w*.",
        "symbols": {slack: "how near the mean errors come to their limits"},
    }


_MIX = {c: beta * gamma, rate: step, first: high - low}


def _mix_moves(p: Proof) -> Facts:
    states, along = p.given(substitute(stream[0], _MIX)), substitute(direction(wave), _MIX) * axis
    known = [states(t), states(t + 1), p.if_equal(t, 0, lambda time: power(-1, time))]
    mixed = p.have(x[t] - beta * gamma * x[t + 1] == along, known)
    update = p.have(
        w[t + 1] == w[t] + step * delta[t] * mixed.left, p.given(mix.step.w)(t), p.given(_linear[0])(t)
    )
    return update.rewrite(mixed)


mix_attained = Claim(
    "beyond.mix-constant.attained",
    "No constant below (1 + βγ²)²/((1 − γ²)(1 − β²γ²)) will do for Baird's mix, however short the steps",
    **_attained(ResidualMix, {"mix": beta}, _MIX, _mix_moves),
    examples=[EXACT | {"gamma": "11/14", "beta": "2/11"}],
)

# The first state is the trace that an endless past would leave, so the trace has period two from the start.
_decay = gamma * lam
_trace = substitute(direction, {c: -_decay})
_TD = {c: -_decay, rate: step / (1 - _decay**2), first: _trace(1) / (1 - _decay**2)}


@lemma(
    [T >= 0, 1 - _decay**2 > 0, substitute(stream[0], _TD)],
    each_state(trace_of_states[t] == _trace(wave) / (1 - _decay**2) * axis),
)
def trace_alternates(p: Proof) -> Fact:
    """On the alternating stream, the trace has period two."""
    holds = trace_of_states[t] == _trace(wave) / (1 - _decay**2) * axis
    return p.induction(t, 0, T, holds, base=p.at(0))(lambda _: [p.use(trace_decays), p.at(t)])


td_attained = Claim(
    "beyond.td-constant.attained",
    "No constant below (1 − λγ²)²/((1 − γ²)(1 − λ²γ²)) will do for TD(λ), however short the steps",
    **_attained(TD, {"lam": lam}, _TD, lambda p: p.use(td_trace)[0](t).rewrite(p.use(trace_alternates)(t))),
    examples=[EXACT | {"gamma": "3/4", "lambda": "3/4"}],
)
