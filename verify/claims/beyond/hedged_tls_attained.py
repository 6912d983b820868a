"""Streams on which hedged TLS comes as close as one likes to the constant of its bound."""

import numpy as np

from verify.vocabulary.fw import *

from tdcore import Array
from verify import episodic
from verify.claims.beyond import hedging
from verify.claims.beyond.hedged_tls import as_one_episode, hedged, one_episode, rate, rate_is_small, sigma
from verify.lemmas import collinear
from verify.lemmas.collinear import along_the_axis, axis

j, Z, Q, rho, kappa = integer("j"), real("Z"), real("Q"), real("rho"), real("kappa")
trace_size = function(t, power(rho, t - 1))
sizes = function(t, cases(t <= 1, 1, (rho - gamma) * trace_size[t - 1]))
outcomes = function(t, cases(t <= 1, -1, -sigma))
described = for_all(t, 1, T, (x[t] == sizes[t] * axis) & (y[t] == outcomes[t]))


# The lemmas need only these facts about ρ and κ. The claim gives them their values.
_parameters = [gamma >= 0, gamma < 1, sigma > 0, sigma <= 1]
_constants = [*_parameters, rho > 1, kappa >= 1 - gamma, kappa <= 2 / sigma]
_growth = [sigma * (rho - gamma) == 2 * (rho - 1), kappa * (rho**2 - 1) == (rho - gamma) ** 2]
_tight = 2 * sigma * (1 + (1 - gamma) / (rho**2 - 1)) == 4 - rate(sigma) * kappa
_rest = 4 - sigma - gamma * sigma
_ratio = define("ρ(#1, #2)", [gamma, sigma], (2 - gamma * sigma) / (2 - sigma), r"\rho(#1, #2)")
_values = {rho: _ratio(gamma)(sigma), kappa: 4 * (1 - gamma) / (sigma * _rest)}


@lemma(_parameters, substitute(all_of(*_constants, *_growth, _tight), _values))
def constants_fit(p: Proof) -> Facts:
    """The chosen ρ and κ meet the conditions on them."""
    rest = p.note(p.have(_rest >= 2))
    grows = p.have(_values[rho] > 1, p.sign(sigma * (1 - gamma) / (2 - sigma)))
    p.note([grows, p.have(_values[rho] ** 2 > 1, grows * p.have(_values[rho] + 1 > 0, grows))])
    short = p.have(sigma * _rest <= 4, p.given(sigma <= 1) * _rest) * ((1 - gamma) / (sigma * _rest))
    return [short, p.have(2 - 2 * gamma <= _rest, rest) * (1 / (sigma * _rest))]


_squares = function(Z, 1 + kappa * (Z**2 - 1))  # Σ‖x‖², once the trace has size Z
_predicted = function(Z, Z * (1 - Z) / (a + _squares(Z)))  # and the discounted sum of the predictions
_last = trace_size[T]
least_a = 2 * _last**3 / sigma
error = 18 / ((1 - gamma) ** 2 * _last)


_large = [a >= kappa, sigma * a >= Z**2, Z * _squares(Z) <= a, _squares(Z) >= (1 - gamma) * Z**2]


@lemma([*_constants, Z >= 1, a >= 2 * Z**3 / sigma], [*_large, _squares(Z) <= a])
def a_is_large(p: Proof) -> Facts:
    """The penalty is large beside the trace and the squared instances."""
    low, high, grows = map(p.given, (kappa >= 1 - gamma, kappa <= 2 / sigma, Z >= 1))
    square = p.have(Z**2 >= 1, grows * (Z + 1))
    most = p.have(_squares(Z) <= 2 * Z**2 / sigma, high * square, p.sign((2 - sigma) / sigma))
    cubes = [grows * (Z**2 / sigma), grows * Z**2, sigma * p.given(a >= 2 * Z**3 / sigma)]
    return [square, square * (1 / sigma), low * square, most, Z * most, cubes]


@lemma([*_constants, Z >= 1, a > 0], [_squares(Z) >= 1, _predicted(Z) <= 0, _predicted(Z) >= -(Z**2) / a])
def sum_is_small(p: Proof) -> Facts:
    """The discounted sum of the predictions lies between −Z²/a and 0."""
    p.note(p.have(_squares(Z) >= 1, p.given(Z >= 1) * (kappa * (Z + 1))))
    total = a + _squares(Z)
    return [p.given(Z >= 1) * (Z / total), p.sign(Z / total), p.sign(Z**2 * _squares(Z) / (a * total))]


@lemma([*_constants, Z >= 1, a > 0, a >= kappa], _predicted(rho * Z) <= _predicted(Z))
def sum_falls(p: Proof) -> Facts:
    """The discounted sum of the predictions falls as the trace grows."""
    before, after = a + _squares(Z), a + _squares(rho * Z)
    p.note([p.use(sum_is_small, Z=each)[0] for each in (Z, rho * Z)])
    slower = p.have(after <= rho**2 * before, p.given(rho > 1) * ((rho + 1) * (a + 1 - kappa)))
    return [slower * (Z * (Z - 1) / (before * after)), p.given(rho > 1) * (rho * Z / after)]


_long = [*_constants, T >= 1, a >= least_a]
_a_stream = [*_long, *_growth, described]
_sum = function(t, _predicted(trace_size[t]))


@lemma([*_long, t >= 1, t <= T], [trace_size[t] >= 1, a > 0, a >= 2 * trace_size[t] ** 3 / sigma])
def trace_grows(p: Proof) -> Facts:
    """At every trial the trace is at least 1, and small beside the penalty."""
    grows = p.given(rho > 1)
    positive = p.induct(j, 1, t, trace_size[j] >= 1, lambda: grows * trace_size[j - 1])
    cubes = grows * ((rho**2 + rho + 1) / sigma)
    holds = trace_size[t] ** 3 / sigma <= trace_size[j] ** 3 / sigma
    below = p.induct(j, t, T, holds, lambda: cubes * trace_size[j - 1] ** 3)
    return [positive, below, p.sign(least_a)]


def _sizes_at(p: Proof, trial: Term) -> tuple[Fact, Fact]:
    """What a_is_large and sum_is_small say at a trial. The signs are noted."""
    p.note(p.use(trace_grows, t=trial))
    large, small = (p.use(each, Z=trace_size[trial]) for each in (a_is_large, sum_is_small))
    p.note(small[0])
    return large, small


_trace = substitute(episodic.z, one_episode)
_matrix = substitute(collinear.S, {collinear.xi: sizes})


@lemma(
    [*_a_stream, t >= 1, t <= T],
    [
        axis @ pinv(A[t]) @ axis == 1 / (a + _squares(trace_size[t])),
        b[t] == (1 - 2 * trace_size[t]) * axis,
        _trace[t] == trace_size[t] * axis,
    ],
)
def sums_along_the_axis(p: Proof) -> Facts:
    """A⁺, b and z in closed form, when the trace grows geometrically."""
    stream, size = p.given(described), trace_size[j]
    holds = (_matrix[j] == a + _squares(size)) & (b[j] == (1 - 2 * size) * axis) & (_trace[j] == size * axis)
    same = p.given(_growth[0]) * (trace_size[j - 1] * axis)
    sums = p.induct(j, 1, t, holds, lambda: [stream(j), same], base=stream(1))
    return [p.use(along_the_axis, p.use(trace_grows)[1], xi=sizes, s=t)[1].rewrite(sums[0]), sums]


_in_range = for_all(t, 1, T, absolute(y[t]) <= Y)
_a_run = [*_a_stream, (gamma > 0) | (sigma == 1), Y == 1, *discounted.follows, *hedged.follows]
_L, _U = hedged.state.L, hedged.state.U


@lemma(_a_run, [_in_range, for_all(t, 1, T, (_L[t] == y[t]) & (_U[t] == 1))])
def outcome_is_the_lower_end(p: Proof) -> Facts:
    """On this stream each outcome is the lower end of the learner's interval."""
    stream, bounded = p.given(described), p.have(_in_range)
    facts = [bounded, p.use(as_one_episode), p.use(trace_grows, t=1)[1]]
    intervals = p.use(hedging.interval_holds_the_outcome, facts, **by_names(one_episode))

    @p.induction(t, 1, T, (_L[t] == y[t]) & (_U[t] == 1), base=stream(1)[1])
    def so_far(before: Fact) -> Facts:
        outcome, nested = p.have(y[t] == -sigma, stream(t)[1]), intervals(t)[4].since()[0]
        earlier = [p.given(discounted.follows[0])(t - 1), stream(t - 1)[1], outcome]
        reward = p.have(r[t - 1] <= 0, earlier, p.given(gamma < 1) * sigma)
        low = p.have(gamma * y[t] <= gamma * _L[t], nested, before[0])
        high = p.have(gamma * Y <= _U[t - 1] - r[t - 1], reward, before[1])
        narrowed = p.assuming(gamma > 0)(lambda: [low * (1 / gamma), high * (1 / gamma)])
        return [narrowed, outcome, intervals(t)[0], intervals(t)[1], p.given(hedged.step.U)(t - 1)]

    return [bounded, so_far]


_so_far = substitute(hedging.predicted, one_episode)
_lost = loss[t] - sum_of(s, 1, t, y[s] ** 2)
_lost_at_least = function(Z, 2 * sigma * (_predicted(Z) - (1 - gamma) * (Z**2 - 1) / ((rho**2 - 1) * a)))


@lemma(_a_run, for_all(t, 1, T, (_so_far[t] == _sum[t]) & (_lost >= _lost_at_least(trace_size[t]))))
def predictions_are_unclipped(p: Proof) -> Fact:
    """The sum of the predictions in closed form, and the least that they lose."""
    p.note([_sizes_at(p, term(1))[1][0], p.have(rho**2 > 1, p.given(rho > 1) * (rho + 1))])
    ends, new, old = p.use(outcome_is_the_lower_end)[1], trace_size[t], trace_size[t - 1]
    hedges = p.use(hedging.code_hedges, p.use(as_one_episode), **by_names(one_episode))

    def predicts(trial: Term, guess: Term | int, *facts: Facts) -> Fact:
        at = {**one_episode, t: trial}
        values = {each: substitute(value, at) for each, value in hedging.at_trial.items()}
        high = values[hedging.beta] + values[hedging.g] * (_L[trial] + Y)
        slope = p.have(high == guess, p.use(sums_along_the_axis, t=trial), ends(trial), facts[0])
        spread = p.use(gram_is_semidefinite, t=trial)[1][1](_trace[trial])
        known = [hedges(trial), slope, spread, ends(trial), p.given(described)(trial)[1], facts[1:]]
        return p.use(hedging.lower_half, known, **by_names(values)).rewrite(slope)

    first = [predicts(term(1), 0, []), *map(p.have(trace_size[1] == 1).map, (_lost_at_least, _predicted))]

    @p.induction(t, 1, T, (_so_far[t] == _sum[t]) & (_lost >= _lost_at_least(new)), base=first)
    def so_far(before: Fact) -> Facts:
        (large, small), (_, smaller), step = _sizes_at(p, t), _sizes_at(p, t - 1), p.have(new == rho * old)
        falls, guess = p.use(sum_falls, large[0], Z=old).rewrite(step.flipped), _sum[t] - gamma * _sum[t - 1]
        below = p.have(guess <= 0, falls, (1 - gamma) * smaller[1])
        above = p.have(guess >= -sigma, small[2], gamma * smaller[1], large[1] * (1 / a))
        made = predicts(t, guess, before[0], below, above)
        outcome = [p.have(y[t] == -sigma, p.given(described)(t)[1]), sigma * made, p.square(y_hat[t])]
        added = p.have((y[t] - y_hat[t]) ** 2 - y[t] ** 2 >= 2 * sigma * guess, outcome)
        parts = [smaller[2], step.map(lambda each: each**2 / ((rho**2 - 1) * a))]
        gained = _lost_at_least(new) - _lost_at_least(old)
        gap = p.have(gained <= 2 * sigma * guess, [sigma * (1 - gamma) * each for each in parts])
        return [p.have(_so_far[t] == _sum[t], made, before[0]), added, gap]

    return so_far


_leverages = sum_of(t, 1, j, leverage[t])
_between = (_squares(trace_size[j]) / (2 * a) <= _leverages) & (_leverages <= _squares(trace_size[j]) / a)


@lemma(_a_stream, substitute(_between, {j: T}))
def leverages_of_the_family(p: Proof) -> Fact:
    """The total leverage is between half of Σ‖x‖²/a and all of it."""

    def near(trial: Term) -> Facts:
        large, total, square = _sizes_at(p, trial)[0][4], a + _squares(trace_size[trial]), sizes[trial] ** 2
        instance = p.given(described)(trial)[0].map(lambda each: each @ pinv(A[trial]) @ each)
        value = [instance, square * p.use(sums_along_the_axis, t=trial)[0]]
        ends = [each * (square / (a * total)) for each in (large, p.have(total >= a))]
        return p.have((square / (2 * a) <= leverage[trial]) & (leverage[trial] <= square / a), value, ends)

    def step() -> Facts:
        added = p.have(sizes[j] ** 2 == _squares(trace_size[j]) - _squares(trace_size[j - 1]))
        return [near(j), added * (1 / a)]

    first = [near(term(1)), p.have(trace_size[1] == 1).map(lambda each: _squares(each) / a)]
    return p.induct(j, 1, T, _between, step, base=first)


_gained = _lost_at_least(Z) + (2 * Z - 1) ** 2 / (a + _squares(Z))


_total_is_near = [_squares(Z) / (2 * a) <= Q, _squares(Z) / a >= Q]


@lemma(
    [*_constants, _tight, Z >= 1, a > 0, a >= 2 * Z**3 / sigma, *_total_is_near],
    [Q > 0, (rate(sigma) - 18 / ((1 - gamma) ** 2 * Z)) * Q <= _gained],
)
def ratio_at_the_end(p: Proof) -> Facts:
    """The closed form of the relative loss is nearly the rate times the total leverage."""
    large, small, constant = p.use(a_is_large), p.use(sum_is_small), p.use(rate_is_small)
    p.note([small[0], p.have(rho**2 > 1, p.given(rho > 1) * (rho + 1))])
    total, (lower, upper) = a + _squares(Z), map(p.given, _total_is_near)
    shrunk = p.have(total * (Z - 1) <= a * Z, large[2]) * ((2 * Z - 1) ** 2 / (a * Z * total))
    best = p.have((4 * Z**2 - 8 * Z) / a <= (2 * Z - 1) ** 2 / total, shrunk, p.sign((5 * Z - 1) / (a * Z)))
    parts = [p.given(_tight) * (Z**2 / a), sigma * small[2], p.sign(sigma * (1 - gamma) / ((rho**2 - 1) * a))]
    lost = p.have((rate(sigma) * kappa - 4) * Z**2 / a <= _lost_at_least(Z), parts)
    spare = [p.sign(each / (1 - gamma)) for each in (gamma, gamma * Z, Z - 1)]
    slack = p.have(rate(sigma) + 8 * Z <= 9 * Z / (1 - gamma), constant[2], spare)
    charged = [constant[0] * upper, constant[0] * (kappa / a), slack * (1 / a)]
    close = p.have(rate(sigma) * Q - 9 * Z / ((1 - gamma) * a) <= _gained, best, lost, charged)
    enough = p.have((1 - gamma) * Z**2 / (2 * a) <= Q, lower, large[3] * (1 / a))
    return [p.have(Q > 0, lower, p.sign(_squares(Z) / a)), close, enough * (1 / ((1 - gamma) ** 2 * Z))]


_near_the_rate = (rate(sigma) - error) * total_leverage <= relative_loss
_approaches = [_in_range, rho > 1, total_leverage > 0, _near_the_rate]


@lemma([*_a_run, _tight], _approaches)
def ratio_approaches_the_rate(p: Proof) -> Facts:
    """On this stream hedged TLS loses nearly the rate times the total leverage."""
    p.note(p.use(trace_grows, t=T))
    ratio = p.use(ratio_at_the_end, p.use(leverages_of_the_family), Z=_last, Q=total_leverage)
    sums = p.use(sums_along_the_axis, t=T)
    fitted = [sums[1].map(lambda each: each @ pinv(A[T]) @ each), (2 * _last - 1) ** 2 * sums[0]]
    lost = [p.use(predictions_are_unclipped)(T)[1], p.use(best_loss_in_closed_form), fitted]
    gained = p.have(substitute(_gained, {Z: _last}) <= relative_loss, lost)
    return [p.use(outcome_is_the_lower_end)[0], ratio, gained]


def _stream(value: Evaluator) -> list[Series]:
    def entries(entry: Term) -> Array:
        return value.arithmetic.array([value(entry, {t: trial}) for trial in range(1, value(T) + 1)])

    instances = np.outer(entries(substitute(sizes[t], _values)), value(axis))
    return [Series(instances, 1), Series(entries(outcomes[t] - gamma * cases(t < T, outcomes[t + 1], 0)), 1)]


_described = [substitute(described, _values)]
family = Model("a trace that grows geometrically", [x, r], [gamma, sigma, T], _stream, _described)
_enough = substitute(least_a, _values)

attained = Claim(
    "beyond.hedged-tls.attained",
    "Streams on which hedged TLS approaches the constant of its bound",
    about=[family, hedged],
    given=[*setting, sigma > 0, sigma <= 1, (gamma > 0) | (sigma == 1), a >= _enough, Y == 1],
    then=[substitute(each, _values) for each in _approaches],
    proof=lambda p: p.use(ratio_approaches_the_rate, p.use(constants_fit), **by_names(_values)),
    reading="Not in the papers. Take for σ the σ* of beyond.hedged-tls, which is 1 at γ = 0. Since ρ > 1, "
    "the ratio then tends to c as T grows, so no smaller constant holds for this learner, at any γ. The "
    "instances grow geometrically and a grows with T, so this says nothing of long runs at a fixed a, nor of "
    "other learners. The error term is crude.",
    examples=[
        {"gamma": "1/2", "sigma": 1, "T": 9, "a": 2**16, "Y": 1},
        {"gamma": "3/4", "sigma": "2/3", "T": 3, "a": 7, "Y": 1},
    ],
    draw={a: _enough, Y: term(1)},
    idea="The first outcome is −1 and every later one is −σ, which is then the lower end of the learner's "
    "interval. A large a keeps the predictions near 0, at distance σ from that end. The instances "
    "make the trace z grow by the factor ρ, at which the potential uses up all of each trial's "
    "charge.",
    symbols={sigma: "the size of every outcome but the first"},
)
