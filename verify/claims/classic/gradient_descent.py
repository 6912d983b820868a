"""Projected online gradient descent, on any convex set of diameter D, with gradients no longer than G."""

from dataclasses import dataclass
from typing import Any

from verify.vocabulary.oco import *

from tdcore import OGD, Array, Number, Optimiser, State, Task, add_scaled, project
from verify.lemmas.logarithms import harmonic_sum

eta, sigma, c = real("eta"), real("sigma"), real("step", "c")
CASE = {"g": [[1, 0], ["-3/5", "4/5"], [0, -1]], "G": 1, "D": 2, "shape": 0, "w0": [1, 0], "w_star": [-1, 0]}
bounded = [*convex_set.setting, G > 0, gradients_bounded]
distance = function(t, norm2(w[t] - w_star))
ZINKEVICH = "Zinkevich (2003)."


def descends(p: Proof, nearest: Fact, inside: Fact, step: Term) -> Facts:
    """A projected step of this size is short, and comes closer to w* by nearly the step's regret."""
    known = [p.square(move - step * g[t]), step**2 * p.given(gradients_bounded)(t)]
    short = p.have(norm2(move) <= step**2 * G**2, nearest(w[t]).since(inside(t)), known)
    closer = p.have(
        2 * step * tangent <= distance[t] - distance[t + 1] + step**2 * G**2, nearest(w_star).since(), known
    )
    return [short, closer * (1 / step), p.at(t)]


fixed = runs(OGD, convex_set, step=eta)


def _fixed_steps(p: Proof) -> Facts:
    inside = in_the_set(p, fixed)
    moves = movement <= eta**2 * G**2 * T
    losses = regret <= (distance[0] - distance[T]) / (2 * eta) + eta * G**2 * T / 2
    telescoped = summed(p, moves & losses, lambda: descends(p, p.given(fixed.step.w)(t)[1], inside, eta))
    start = p.given(has_diameter)(w0, w_star).since()
    return [telescoped, start * (1 / eta), p.square(w[T] - w_star) * (1 / eta)]


ogd = Claim(
    "classic.ogd",
    "Projected gradient descent with a fixed step",
    about=fixed,
    given=[*bounded, eta > 0],
    then=[movement <= eta**2 * G**2 * T, regret <= D**2 / (2 * eta) + eta * G**2 * T / 2],
    proof=_fixed_steps,
    reading=f"{ZINKEVICH} A step that does not fall with T leaves a regret that can be linear in T.",
    examples=[CASE | {"eta": "1/2"}],
    idea="A step lowers the squared distance from w* by 2η times its regret, less η²G² at most, and "
    "projecting only helps. The distances telescope.",
)


def _tuned_steps(p: Proof) -> Facts:
    squared, step = large_root(p, T), c / sqrt(T)
    bounds = p.use(ogd, p.sign(step), eta=step)
    return [bounds, squared * (step**2 * G**2), squared * (step * G**2)]


tuned = Claim(
    "classic.ogd.tuned",
    "Projected gradient descent with the step c/√T has a regret of order √T",
    about=runs(OGD, convex_set, step=c, schedule="sqrt-T"),
    given=[*bounded, c > 0],
    then=[movement <= c**2 * G**2, regret <= (D**2 / c + c * G**2) / 2 * sqrt(T)],
    proof=_tuned_steps,
    reading=f"{ZINKEVICH} With c = D/G the bound is DG√T.",
    examples=[CASE | {"step": 1}],
)

falling = runs(OGD, convex_set, step=c, schedule="sqrt-t")


def _falling_steps(p: Proof) -> Facts:
    inside, count = in_the_set(p, falling), counted(p, falling)

    def left_to_go(time: Term) -> Term:
        return (D**2 - distance[time]) * sqrt(time) / (2 * c)

    def each() -> Facts:
        squared, step = large_root(p, t + 1), c / sqrt(t + 1)
        later = p.use(below_the_root, c=sqrt(t), q=t + 1, because=p.use(ROOTS[2], q=t)[1])
        within = p.given(has_diameter)(w[t], w_star).since(inside(t))
        nearest = p.given(falling.step.w)(t)[1].rewrite(count(t))
        harmonic = squared * (step**2 * G**2 / (t + 1))
        return [descends(p, nearest, inside, step), within * later * (1 / c), harmonic]

    moves = movement <= c**2 * G**2 * total(1 / (t + 1))
    losses = regret <= left_to_go(T) - left_to_go(0 * T) + c * G**2 / 2 * total(1 / sqrt(t + 1))
    return [
        summed(p, moves & losses, each),
        c**2 * G**2 * p.use(harmonic_sum, m=T),
        c * G**2 * p.use(sum_of_inverse_square_roots),
        p.square(w[T] - w_star) * (sqrt(T) / c),
        p.use(root_of_zero) * ((D**2 - distance[0]) / c),
    ]


decaying = Claim(
    "classic.ogd.decaying",
    "Projected gradient descent with the step c/√(t + 1) has a regret of order √T, without knowing T",
    about=falling,
    given=[*bounded, c > 0],
    then=[movement <= c**2 * G**2 * (1 + ln(T)), regret <= (D**2 / (2 * c) + c * G**2) * sqrt(T)],
    proof=_falling_steps,
    reading=f"{ZINKEVICH} With c = D/G the bound is 3DG√T/2.",
    examples=[CASE | {"step": 1}],
)


@dataclass(frozen=True)
class HarmonicSteps(Optimiser):
    sigma: Number = 1

    def start(self, task: Task) -> dict[str, Any]:
        return super().start(task) | {"t": task.zeros(1)}

    @staticmethod
    def learn(s: State, g: Array) -> None:
        s.t[0] += 1
        add_scaled(s.w, -1 / (s.sigma * s.t[0]), g)
        project(s.w, s.ball)


harmonic = runs(HarmonicSteps, convex_set, strongly_convex(sigma), sigma=sigma)


def _harmonic_steps(p: Proof) -> Facts:
    inside, count = in_the_set(p, harmonic), counted(p, harmonic)

    def each() -> Facts:
        return descends(p, p.given(harmonic.step.w)(t)[1].rewrite(count(t)), inside, 1 / (sigma * (t + 1)))

    losses = summed(p, regret + sigma * T / 2 * distance[T] <= G**2 / (2 * sigma) * total(1 / (t + 1)), each)
    return [losses, G**2 / sigma * p.use(harmonic_sum, m=T), sigma * T * p.square(w[T] - w_star)]


strongly = Claim(
    "classic.ogd.strongly-convex",
    "On σ-strongly convex losses, the step 1/(σ(t + 1)) gives a logarithmic regret",
    about=harmonic,
    given=[*bounded, sigma > 0],
    then=regret <= G**2 / (2 * sigma) * (1 + ln(T)),
    proof=_harmonic_steps,
    reading="Hazan, Agarwal and Kale (2007).",
    examples=[CASE | {"sigma": "1/2"}],
)
