"""Unprojected residual gradient's constant is ((1 + γ²)/(1 − γ²))². (10) gives 2((1 + γ)/(1 − γ))²."""

from fractions import Fraction
from typing import Any

import numpy as np

from verify.vocabulary.sb import *

import tdcore
from tdcore import ResidualGradient
from tdcore.bellman import sequences
from verify.fw import largest_norm2
from verify.lemmas.block_signs import power_is_a_sign, wave
from verify.lemmas.residuals import minus, plus
from verify.lemmas.short_steps import distance, values_of_the_step
from verify.lemmas.vectors import u

step, kappa = real("step", r"\mu"), real("kappa")
constant = (plus / minus) ** 2
CASE = {"gamma": "1/2", "x": [[1, 0], [0, 1], [-1, 0]], "r": [1, -1], "tail": 2, "w_star": [1, "1/2"]}


rg = runs(ResidualGradient, step=step)
_updates = [rg.start.w, rg.step.w]


_running = recursive("largest[#1]", -1, 0, lambda t, before: maximum(before, norm2(x[t])), "X^2_{#1}")
X2 = define("X²[#1]", T, _running[T], "X^2_{#1}", shortcut=largest_norm2)

# A step multiplies b by 1 + drag to give d, and by 1 − stride to give the Bellman error of the new weights.
drag, stride = gamma * step * (phi[t] @ x[t + 1]), step * norm2(phi[t])
_short = [step * norm2(x[t]) <= kappa, step * norm2(x[t + 1]) <= kappa]


@lemma(
    [gamma >= 0, gamma < 1, step > 0, *_short],
    [kappa >= 0, stride <= 4 * kappa, drag <= 2 * kappa, -2 * kappa <= drag],
)
def a_step_is_short(p: Proof) -> Facts:
    """If both states are short, a step changes the Bellman errors by a share of order κ."""
    across, ahead = step * (x[t] @ x[t + 1]), step * norm2(x[t + 1])
    p.note(p.sign(ahead))
    sides = [p.have(side * across <= kappa, step * p.square(x[t] - side * x[t + 1])) for side in (1, -1)]
    rest = [share * p.have(kappa >= 0) for share in (1 - gamma, minus)]
    return [[gamma * each for each in sides], rest, gamma**2 * p.given(_short[1]), p.sign(gamma**2 * ahead)]


own, other, theta, length = real("b"), real("b_star", "b^{*}"), real("theta"), real("length")
_progress, _difference = 2 * own * (own - other) - length * own**2, (1 + theta) * own


@lemma(
    [kappa >= 0, kappa <= Fraction(1, 8), length <= 4 * kappa, theta <= 2 * kappa, -2 * kappa <= theta],
    2 * _difference * (_difference - other) <= (1 + 30 * kappa) * _progress + 32 * kappa * other**2,
)
def short_steps_cost_little(p: Proof) -> Facts:
    """A short step's progress bounds the linearised regret of (1 + θ)b, up to a share of order κ."""
    above, below, small = map(p.given, (theta <= 2 * kappa, -2 * kappa <= theta, kappa <= Fraction(1, 8)))
    linear = [above * own**2, p.given(length <= 4 * kappa) * own**2]
    quadratic = p.have(theta**2 <= kappa / 2, above * below, small * kappa) * own**2
    mixed = [above * p.square(own - other), below * p.square(own + other)]
    size = p.have(own**2 <= 2 * _progress + 2 * other**2, linear[1], small * own**2, p.square(own - other))
    return [linear, quadratic, mixed, size * kappa]


def _potential(index: Term) -> Term:
    """Ψ, in terms of the previous step's d, which is taken as 0 at the start."""
    before = cases(index >= 1, e[index - 1] - gamma * e[index], 0)
    return 2 * gamma * (gamma * before**2 + before * (plus * e_star[index] - minus * e[index])) - (
        2 * gamma**2 * minus * e[index] ** 2
    )


Psi = define("Ψ[#1]", t, _potential(t), r"\Psi_{#1}")
M = define("M[#1]", T, 2 * gamma**2 * minus * e[T] ** 2 + (minus * e[T] - plus * e_star[T]) ** 2 / 2)
pace, bellman_star = (1 + 30 * kappa) / step, total(b_star[t] ** 2)


_linear = [*linear_predictors, *linear_comparator.follows]


@lemma(
    [t >= 0, t <= T - 1, step > 0, recurrence, *_linear, *_updates],
    (distance[t] - distance[t + 1]) / step == 2 * b[t] * (b[t] - b_star[t]) - stride * b[t] ** 2,
)
def descent(p: Proof) -> Facts:
    """What a step of residual gradient does to the distance from w*."""
    return [p.given(rg.step.w)(t), values_of_the_step(p)]


def _bound(p: Proof) -> Facts:
    def one_step() -> Facts:
        with p.quietly():
            run, reward = p.at(t, t + 1), p.have(r[t] == v[t] - gamma * v[t + 1], p.at(t))
            update, short = p.given(rg.step.w)(t), p.use(a_step_is_short, run)
            cheap = p.use(short_steps_cost_little, short, b=b[t], b_star=b_star[t], theta=drag, length=stride)
        lag = p.have(d[t] == (1 + drag) * b[t], update, values_of_the_step(p))
        gain = 2 * d[t] * (d[t] - b_star[t])
        most = pace * (distance[t] - distance[t + 1]) + 32 * kappa * b_star[t] ** 2
        facts = [cheap, (1 + 30 * kappa) * p.use(descent), lag.map(lambda z: z * (z - b_star[t]))]
        regret = p.have(gain <= most, facts, why="gradient descent's linearised regret")
        before = cases(t >= 1, e[t - 1] - gamma * e[t], 0)
        identity = p.have(
            minus**2 * e[t] ** 2 <= plus * gain + plus**2 * e_star[t] ** 2 + Psi[t] - Psi[t + 1],
            reward,
            p.square(plus * e_star[t] - d[t] + gamma * before),
            p.square(gamma * (e[t + 1] - before - gamma * e[t])),
            why="the gap is a sum of two squares",
        )
        return [identity, plus * regret]

    spent = plus * (pace * (distance[0] - distance[T]) + 32 * kappa * bellman_star)
    so_far = summed(p, minus**2 * error <= plus**2 * error_star + spent + Psi[0] - Psi[T], one_step)
    p.note(p.have(kappa >= 0, p.at(0), step * p.square(x[0])))
    last = e[T - 1] - gamma * e[T]
    return [
        so_far,
        p.have(Psi[0] <= 0, gamma**2 * minus * p.square(e[0])),
        p.have(-Psi[T] <= M[T], p.square(2 * gamma * last + plus * e_star[T] - minus * e[T])),
        plus * pace * p.have(distance[0] - distance[T] <= norm2(w_star), p.square(w[T] - w_star)),
    ]


rg_constant = Claim(
    "beyond.rg-constant",
    "Residual gradient's own bound on the prediction error, for short steps and no projection",
    about=rg,
    given=[*setting, step > 0, each_state(step * norm2(x[t]) <= kappa), kappa <= Fraction(1, 8)],
    then=minus**2 * error
    <= plus**2 * error_star + plus * (pace * norm2(w_star) + 32 * kappa * bellman_star) + M[T],
    proof=_bound,
    reading="The update of section 4.1.1 from w = 0, with a constant step and no projection. The leading "
    "constant is ((1 + γ²)/(1 − γ²))²: beyond.rg-constant.tuned shows that the rest vanishes at the paper's "
    "step size, and beyond.rg-constant.attained that no smaller one will do.",
    examples=[CASE | {"step": "1/8", "kappa": "1/8"}],
    draw={kappa: step * X2[T]},
    idea="The paper bounds the regret on the squared Bellman errors, but gradient descent also bounds "
    "that on their tangents, which says more. With a potential in the errors, that regret bounds the "
    "prediction error, with two squares to spare at each step.",
    symbols={kappa: "how short the steps are: step·‖x‖² is at most this"},
)

c = real("step", "c")
# No prediction of the learner is assumed bounded: its weights can grow like T^¼. E² bounds e*² alone.
E2 = define("E²", [], 2 * X**2 * norm2(w_star) + 2 * (R / (1 - gamma)) ** 2, "E^2")
K = define("K", [], 10 * norm2(w_star) / c + 264 * c * X**2 * E2 + 7 * E2)
_bounded = [states_bounded, outcomes_bounded]


@lemma([t >= 0, t <= T, states_bounded], (u @ x[t]) ** 2 <= X**2 * norm2(u))
def prediction_is_bounded(p: Proof) -> Facts:
    """A linear prediction is at most X times the length of its weights."""
    return [p.use(cauchy_schwarz, u=u, v=x[t]), p.given(states_bounded)(t) * p.square(u)]


@lemma([t >= 0, t <= T, *_bounded, *linear_comparator.follows], e_star[t] ** 2 <= E2)
def comparator_errs_little(p: Proof) -> Facts:
    """The comparator's squared error is at most E²."""
    outcome = p.use(square_is_bounded, p.at(t), q=v[t], limit=R / (1 - gamma))
    return [p.at(t), outcome, p.use(prediction_is_bounded, u=w_star), p.square(w_star @ x[t] + v[t])]


@lemma(
    [*setting, step > 0, 8 * step * X**2 <= 1, *_bounded, recurrence, *_linear, *_updates],
    [bellman_star <= 4 * E2 * T, M[T] <= 7 * E2 + 8 * step * X**2 * E2 * T],
    title="Bounds on the comparator's Bellman errors and on the boundary term",
)
def the_rest_is_small(p: Proof) -> Facts:
    def each_residual() -> Facts:
        reward = p.have(r[t] == v[t] - gamma * v[t + 1], p.given(recurrence)(t))
        sizes = [p.use(comparator_errs_little, t=time) for time in (t, t + 1)]
        return [reward, sizes, p.square(e_star[t] + gamma * e_star[t + 1]), minus * p.square(e_star[t + 1])]

    def each_move() -> Facts:
        states = [step * p.given(states_bounded)(time) for time in (t, t + 1)]
        short = p.have(stride <= 1, p.use(a_step_is_short, states, kappa=step * X**2))
        return [step * p.use(descent), short * (step * b[t] ** 2), step * p.square(b[t] - b_star[t])]

    residuals = summed(p, bellman_star <= 4 * E2 * T, each_residual)
    drifts = summed(p, distance[T] <= distance[0] + step * bellman_star, each_move)
    far = p.have(distance[T] <= norm2(w_star) + 4 * step * E2 * T, drifts, step * residuals)
    apart = (w[T] - w_star) @ x[T]
    last = p.have(
        e[T] ** 2 <= 2 * X**2 * distance[T] + 2 * e_star[T] ** 2,
        [p.at(T), p.use(prediction_is_bounded, t=T, u=w[T] - w_star), p.square(apart - e_star[T])],
    )
    smaller = [gamma**4 * p.square(e[T]), minus * (3 + gamma**2) * p.square(e_star[T])]
    ends = p.have(M[T] <= e[T] ** 2 + 4 * e_star[T] ** 2, p.square(minus * e[T] + plus * e_star[T]), smaller)
    return [residuals, ends, last, X**2 * far, p.use(comparator_errs_little, t=T), p.square(R / (1 - gamma))]


_mean_excess = error / T - constant * error_star / T


def _tuned(p: Proof) -> Facts:
    squared, mu = large_root(p, T), c / sqrt(T)
    share = mu * X**2
    small = p.have(share <= Fraction(1, 8), p.given(8 * c * X**2 <= sqrt(T)) * (1 / sqrt(T)))
    short = p.for_all(t, 0, T)(lambda: mu * p.given(states_bounded)(t))
    general = p.use(rg_constant, [short, small, p.sign(mu)], step=mu, kappa=share)[0]
    rest, start = p.use(the_rest_is_small, [small, p.sign(mu)], step=mu), norm2(w_star) / mu
    spent = (1 + 30 * share) * start + 32 * share * bellman_star
    most = (5 * norm2(w_star) / c + 128 * c * X**2 * E2) * sqrt(T)
    grows = E2 * p.have(share * T == c * X**2 * sqrt(T), squared.map(lambda z: share * z))
    cost = p.have(spent <= most, small * start, p.sign(start), share * rest[0], grows)
    excess = minus**2 * error - plus**2 * error_star
    ends = [rest[1], grows, p.given(sqrt(T) >= 1) * E2]
    whole = p.have(excess <= K * sqrt(T), general, plus * cost, minus * p.sign(most), ends)
    mean = p.use(mean_of_a_root, whole, q=excess, c=K) * (1 / minus**2)
    return vanishes(p, _mean_excess, K / minus**2, 2, mean)


rg_constant_tuned = Claim(
    "beyond.rg-constant.tuned",
    "With the step c/√T and no projection, residual gradient's constant is at most ((1 + γ²)/(1 − γ²))²",
    about=runs(ResidualGradient, step=c, schedule="sqrt-T"),
    given=[*setting, c > 0, *_bounded, 8 * c * X**2 <= sqrt(T)],
    then=[
        vanishing(_mean_excess, K / minus**2, 2)[0],
        error / T <= constant * error_star / T + K / (minus**2 * sqrt(T)),
    ],
    proof=_tuned,
    reading="K depends only on γ, c, X, R and w*, so this is (10) with a smaller constant. The learner "
    "starts from w = 0 and is not projected, and no bound on its predictions is assumed. The hypothesis on c "
    "holds for all large T.",
    examples=[CASE | {"step": "1/8", "X": 1, "R": 1}],
)


def _stalled(value: Evaluator) -> list[Any]:
    _, stream, best, tail = sequences.stalled(value(T), value.real(gamma))
    states, axis = np.append(stream.x, stream.x_next[-1]), value(unit(1))
    outcomes = np.append(tdcore.outcomes(stream, tail=tail), tail)
    return [Series(np.outer(states, axis), 0), Series(stream.r, 0), Series(outcomes, 0), axis * best[0]]


stalled = Model(
    "the sequence `stalled`",
    defines=[x, r, v, w_star],
    needs=[T, gamma],
    compute=_stalled,
    follows=[
        each_state((x[t] == cases(wave == 1, gamma, 1) * unit(1)) & (v[t] == cases(wave == 1, 1, gamma))),
        each_step(r[t] == v[t] - gamma * v[t + 1]),
        w_star == 2 * gamma / plus * unit(1),
    ],
)


_still, _ratio = each_state(w[t] == zero(VECTOR)), [3 * error > T, error == constant * error_star]


def stalls(p: Proof, time: Term) -> Facts:
    """Why at this step either φ is 0, or the reward is."""
    states, rewards = map(p.given, stalled.follows[:2])
    return [states(time), states(time + 1), rewards(time), p.use(power_is_a_sign, m=time)]


@lemma([*setting, *stalled.follows, *_linear[::2], _still], _ratio)
def stalled_errors(p: Proof) -> Facts:
    """On the stalled stream, weights that stay at 0 have ((1 + γ²)/(1 − γ²))² times the error of w*."""
    p.note([p.have(unit(1) @ unit(1) == 1), p.sign(plus)])
    outcome = cases(wave == 1, 1, gamma)

    @p.for_all(t, 0, T - 1)
    def each() -> Facts:
        known = [p.at(t), p.use(power_is_a_sign, m=t)]
        own = p.have(e[t] == -outcome, known)
        other = p.have(plus * e_star[t] == cases(wave == 1, -minus, gamma * minus), known)
        squares = [own.map(lambda z: z**2), other.map(lambda z: z**2), known[1], p.square(gamma)]
        ratio = p.have(minus**2 * e[t] ** 2 == plus**2 * e_star[t] ** 2, squares)
        return [ratio, p.have(1 + wave <= 2 * e[t] ** 2, squares)]

    ratio = summed(p, minus**2 * error == plus**2 * error_star, lambda: each(t)[0])
    growth = summed(p, T + (1 - substitute(wave, {t: T})) / 2 <= 2 * error, lambda: each(t)[1])
    return [ratio * (1 / minus**2), growth, p.use(power_is_a_sign, m=T)]


def _attained(p: Proof) -> Facts:
    each = p.induction(t, 0, T, w[t] == zero(VECTOR))
    still = each(lambda _: [p.given(rg.step.w)(t - 1), stalls(p, t - 1)])
    return [still, p.use(stalled_errors, still)]


rg_constant_attained = Claim(
    "beyond.rg-constant.attained",
    "No constant below ((1 + γ²)/(1 − γ²))² will do for residual gradient from w = 0",
    about=runs(ResidualGradient, after=[stalled, linear_comparator], step=step),
    given=[*setting, step > 0],
    then=[_still, *_ratio],
    proof=_attained,
    reading="On this bounded stream the ratio of the errors is the constant at every T and every step size, "
    "while the mean error stays above 1/3.",
    examples=[{"gamma": "1/2", "step": "1/10", "T": 5}, {"gamma": "9/10", "step": 2, "T": 4, "n": 2}],
)
