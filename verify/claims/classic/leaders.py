"""Following the leader fails on linear losses, and following the regularised leader does not."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify.vocabulary.oco import *

from tdcore import Array, Number, Optimiser, State, Task, add_scaled, assign, minimise, project
from verify.claims.classic.gradient_descent import CASE, bounded, eta
from verify.lemmas.block_signs import power_is_a_sign, wave


@dataclass(frozen=True)
class RegularisedLeader(Optimiser):
    """w ← argmin of Σg·w + ‖w − w0‖²/2η on the set, which is the point nearest to z = w0 − ηΣg."""

    eta: Number = 1

    def start(self, task: Task) -> dict[str, Any]:
        state = super().start(task)
        return state | {"z": state["w"].copy()}

    @staticmethod
    def learn(s: State, g: Array) -> None:
        add_scaled(s.z, -s.eta, g)
        assign(s.w, s.z)
        project(s.w, s.ball)


regularised = runs(RegularisedLeader, convex_set, eta=eta)
z = regularised.state.z


def _regularised(p: Proof) -> Facts:
    inside = in_the_set(p, regularised)

    def leads(time: Term) -> Term:
        return for_any(u, implies(member(u), (w[time] - z[time]) @ (u - w[time]) >= 0))

    nearest = p.induction(t, 0, T, leads(t))(lambda _: [p.given(regularised.step.w)(t - 1)[1], p.at(t - 1)])

    def potential(time: Term) -> Term:
        return (norm2(z[time] - w_star) - norm2(z[time] - w[time])) / (2 * eta)

    def each() -> Facts:
        earlier, later = nearest(t)(w[t + 1]).since(inside(t + 1)), nearest(t + 1)(w[t]).since(inside(t))
        known = [p.square(move - eta * g[t]), eta**2 * p.given(gradients_bounded)(t), p.at(t)]
        short = p.have(norm2(move) <= eta**2 * G**2, earlier, later, known)
        paid = 2 * eta * (tangent + potential(t + 1) - potential(t)) <= eta**2 * G**2
        return [short, p.have(paid, earlier, known) * (1 / eta), p.at(t)]

    moves = movement <= eta**2 * G**2 * T
    losses = regret <= potential(0 * T) - potential(T) + eta * G**2 * T / 2
    ends = [p.given(has_diameter)(w0, w_star).since(), nearest(T)(w_star).since(), p.square(w[T] - w_star)]
    return [summed(p, moves & losses, each), [fact * (1 / eta) for fact in ends]]


ftrl = Claim(
    "classic.ftrl",
    "Following the regularised leader on the gradients has the bound of gradient descent",
    about=regularised,
    given=[*bounded, eta > 0],
    then=[movement <= eta**2 * G**2 * T, regret <= D**2 / (2 * eta) + eta * G**2 * T / 2],
    proof=_regularised,
    reading="Shalev-Shwartz and Singer (2007), or Nesterov's (2009) dual averaging. It is Sun and Bagnell's "
    "(18), with R = ‖w − w_{start}‖²/2. With η = D/(G√T) the bound is DG√T.",
    examples=[CASE | {"eta": "1/2"}],
    idea="The weights are the projection of z, the sum of the steps. The squared distance from z to w*, "
    "less that from z to the set, falls as the distance from w* does under gradient descent.",
)


@dataclass(frozen=True)
class Leader(Optimiser):
    """w ← a point of the set at which the past linear losses are least."""

    def start(self, task: Task) -> dict[str, Any]:
        return super().start(task) | {"z": task.zeros(task.n)}

    @staticmethod
    def learn(s: State, g: Array) -> None:
        add_scaled(s.z, 1, g)
        minimise(s.w, s.ball, s.z)


leader = runs(Leader, convex_set, linear)


be_the_leader = Claim(
    "classic.be-the-leader",
    "On linear losses, following the leader has at most the regret that its changes of leader cost",
    about=leader,
    given=convex_set.setting,
    then=regret <= total(g[t] @ move),
    proof="auto",
    reading="Kalai and Vempala (2005). A learner that could play w[t + 1] at step t would have no regret.",
    examples=[{name: value for name, value in CASE.items() if name != "G"}],
)

_swings = {"g": [["1/2"], [-1], [1], [-1], [1], [-1]], "D": 2, "shape": 0, "w0": [0], "w_star": [0]}
ftl = Claim(
    "classic.ftl",
    "Following the leader has a regret of at most DG√T, as gradient descent does",
    about=leader,
    given=bounded,
    then=regret <= D * G * sqrt(T),
    expect="refuted",
    reading="It does not, nor any bound that is sublinear in T: see classic.ftl.linear-regret.",
    examples=[_swings | {"G": 1}],
)

on_the_ball = runs(Leader, l2_ball, linear)
axis = unit(1)
alternating = each_step(g[t] == cases(t == 0, Fraction(1, 2), wave) * axis)


def _always_wrong(p: Proof) -> Facts:
    length = p.note(p.have(norm2(axis) == 1))

    @p.induction(t, 1, T, on_the_ball.state.z[t] == -wave / 2 * axis, p.at(0))
    def swings(_: Fact) -> Facts:
        return p.at(t - 1)

    def each() -> Facts:
        sign = p.use(power_is_a_sign, m=t - 1)
        lowest = p.given(on_the_ball.step.w)(t - 2)[1](W * power(-1, t - 1) * axis).since(sign, length)
        past = p.given(on_the_ball.step.z)(t - 2).flipped
        return [lowest.rewrite(past, swings(t - 1)), sign, p.at(t - 1)]

    return p.induct(t, 1, T, sum_of(t, 0, t - 1, excess[t]) >= W * (t - 1), each, p.at(0))


linear_regret = Claim(
    "classic.ftl.linear-regret",
    "On gradients that alternate in sign, following the leader loses W(T − 1) against w* = 0",
    about=on_the_ball,
    given=[*l2_ball.setting, w_star == zero(VECTOR), alternating],
    then=regret >= W * (T - 1),
    proof=_always_wrong,
    reading="The example is in Shalev-Shwartz's survey, Online Learning and Online Convex Optimization.",
    examples=[{"g": _swings["g"], "W": 1, "w_star": [0]}],
)
