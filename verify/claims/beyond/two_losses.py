"""From regret and movement to prediction error: Sun and Bagnell's argument, on either loss.

If the linearised regret is at most ρ and the movement at most S, then for every η > 0 the error is at most
(1 + η)A + (1 + 1/η)K. A holds the comparator's error and ρ, and K is a multiple of S.
"""

from abc import ABC, abstractmethod
from functools import cached_property

from verify.vocabulary.sb import *

from verify.claims.beyond.sharp_constant import sharp_constant
from verify.claims.sb import section_4
from verify.claims.sb.section_4 import GRADIENT_BOUNDS, B, linear, predictions_are_bounded, standing
from verify.lemmas.limits import eta
from verify.lemmas.prediction_errors import mean_errors_are_bounded
from verify.lemmas.residuals import discounted_sums_are_bounded, kantorovich, minus, plus, residual
from verify.lemmas.trade_off import the_best_eta, without_the_root_of_the_error
from verify.oco import movement

rho, S, theta = real("rho"), real("S"), real("theta")
E = define("E", [], W * X + R / (1 - gamma))  # no prediction error is larger
# The Bellman error, in terms of the weights.
b_of_w = define("b̂[#1]", t, w[t] @ x[t] - r[t] - gamma * (w[t] @ x[t + 1]), r"\hat{b}_{#1}")[t]
_run = [*standing, outcomes_bounded, recurrence, *linear, weights_bounded, comparator_bounded]


@lemma(
    [*_run, movement <= S],
    [instability <= X**2 * S, e[T] ** 2 <= E**2, e_star[T] ** 2 <= E**2, error <= E**2 * T, S >= 0],
    title="The errors and the instability are bounded",
)
def what_is_bounded(p: Proof) -> Facts:
    p.note(p.use(predictions_are_bounded))
    changes = p.use(section_4.small_moves_are_stable)
    errors = [p.use(errors_are_bounded, t=T, P=W * X), p.use(mean_errors_are_bounded, P=W * X)]
    return [changes, X**2 * p.given(movement <= S), errors, p.sign(movement)]


class Loss(ABC):
    """The gradient is 2bφ. A regret bound that counts on curvature gives up θ(φ·(w − w*))² a step."""

    name: str
    title: str
    phi: Term
    regret_name = "regret with curvature"

    @abstractmethod
    def allows(self, theta: Term, scale: Value = 1) -> Term:
        """The condition on the curvature scale·theta."""

    @abstractmethod
    def parts(self, theta: Value, rho: Term, S: Term) -> tuple[Term, Term, Term]:
        """The factor of the comparator's error in A, the rest of A, and K."""

    @abstractmethod
    def for_one_eta(self, p: Proof) -> Facts:
        """Why the error is at most (1 + η)A + (1 + 1/η)K."""

    def has_room(self, p: Proof, theta: Value) -> Facts:
        """Why the denominators in `parts` are positive."""
        return []

    @property
    def gradient(self) -> Term:
        return 2 * b_of_w * self.phi

    @property
    def gap(self) -> Term:
        return (w[t] - w_star) @ self.phi

    def regret(self, theta: Value) -> Term:
        return total(2 * b_of_w * self.gap - theta * self.gap**2)

    def bounded(self, p: Proof, time: Term = t) -> Fact:
        """At this step the Bellman error is at most B, and the gradient at most G long."""
        return p.use(GRADIENT_BOUNDS[self.name], p.given(weights_bounded)(time), t=time, u=w[time])

    @cached_property
    def bounds_the_error(self) -> Lemma:
        factor, rest, K = self.parts(theta, rho, S)
        A = factor * error_star + rest
        premises = [*_run, theta >= 0, self.allows(theta), self.regret(theta) <= rho, movement <= S]

        @lemma(
            premises,
            [A >= 0, K >= 0, error <= A + K + 2 * E * sqrt(T * K), error <= (sqrt(A) + sqrt(K)) ** 2],
            f"Movement and {self.regret_name} on {self.title} bound the prediction error",
        )
        def regret_and_movement_bound_the_error(p: Proof) -> Facts:
            p.note([p.use(what_is_bounded), self.has_room(p, theta)])
            young = error <= (1 + eta) * A + (1 + 1 / eta) * K
            each = p.for_any(eta, given=eta > 0)(lambda: p.have(young, self.for_one_eta(p)))
            signs = [p.sign(error), p.sign(E), p.sign(K)]
            best = p.use(the_best_eta, [each, signs], z=error, A=A, K=K)
            linear = p.use(without_the_root_of_the_error, [best, signs], z=error, A=A, K=K, most=E)
            return [best, signs, linear]

        return regret_and_movement_bound_the_error


class BellmanLoss(Loss):
    name, title, phi = "bellman", "the Bellman loss", phi[t]

    def allows(self, theta: Term, scale: Value = 1) -> Term:
        return theta <= term(1) / scale

    def parts(self, theta: Value, rho: Term, S: Term) -> tuple[Term, Term, Term]:
        rest = (rho + 2 * gamma * E**2) / (1 - gamma) ** 2
        return ((1 + gamma) / (1 - gamma)) ** 2, rest, (gamma * X / (1 - gamma)) ** 2 * S

    def for_one_eta(self, p: Proof) -> Facts:
        """The loss is a square, so it curves by as much as θ ≤ 1 asks, and (10) applies."""

        def each_regret() -> Facts:
            return [p.at(t, t + 1), p.given(theta <= 1) * p.square(self.gap)]

        small = p.have(regret <= rho, summed(p, regret <= self.regret(theta), each_regret))
        own = [p.given(e[T] ** 2 <= E**2), p.square(e[0]), eta * p.square(E)]
        other = [p.given(e_star[T] ** 2 <= E**2), p.square(e_star[0])]
        ends = [gamma * (1 - gamma) * fact for fact in own]
        ends += [(1 + eta) * gamma * (1 + gamma) * fact for fact in other]
        stable = (1 + 1 / eta) * gamma**2 * p.given(instability <= X**2 * S)
        facts = [p.use(sharp_constant)[-1], (1 + eta) * small, stable, *ends]
        return [fact * (1 / (1 - gamma) ** 2) for fact in facts]


lag = symbol("lag", (INT, REAL), r"\delta")  # the part of the error that instability causes
_steady = function(t, e[t] - lag[t])
_lags = [lag[T] == 0, each_step(residual(lag, t) == gamma * epsilon[t])]
_tangents = total(2 * b_of_w * ((w[t] - w_star) @ phi[t]))


@lemma(
    [*_run, *_lags],
    minus**2 / plus * total(_steady[t] ** 2) <= _tangents + plus * error_star + 9 * gamma * E**2,
)
def steady_error_is_small(p: Proof) -> Facts:
    """The linearised regret bounds the error that instability does not cause."""

    @p.for_all(t, 0, T - 1)
    def same() -> Facts:
        known = [p.have(r[t] == v[t] - gamma * v[t + 1], p.at(t)), p.at(t, t + 1)]
        own = p.have(residual(_steady, t) == b_of_w, known)
        return [own, p.have(residual(e_star, t) == b_of_w - (w[t] - w_star) @ phi[t], known)]

    angle = p.use(kantorovich, own=_steady, other=e_star)
    parts = minus**2 / plus * total(_steady[t] ** 2) - _tangents - plus * error_star
    split = summed(p, parts == angle.left, lambda: same(t))
    last = substitute(b_of_w, {t: T - 1})
    ends = p.use(errors_are_bounded, p.use(predictions_are_bounded), t=T, P=W * X)
    wider = p.have(B <= 2 * E, p.sign((1 - gamma) * W * X), p.sign(R / (1 - gamma) * (1 + gamma)))
    within = p.use(GRADIENT_BOUNDS["bellman"], t=T - 1, u=w[T - 1])[0]
    small = [within, wider * p.sign(B + 2 * E), ends[0], ends[1]]
    small += [p.square(last - e[T] + e_star[T]), p.square(e[T] + e_star[T])]
    return [angle.rewrite(same(T - 1)[0]), split, [gamma * fact for fact in small]]


_young = error <= (1 + eta) * total(_steady[t] ** 2) + (1 + 1 / eta) * total(lag[t] ** 2)


@lemma([T >= 1, eta > 0], _young)
def in_two_parts(p: Proof) -> Fact:
    """Young's inequality splits the error into its steady part and its lag."""
    return summed(p, _young, lambda: p.square(eta * _steady[t] - lag[t]) * (1 / eta))


class LinearisedBellmanLoss(BellmanLoss):
    """Small regret on the tangents says more than small regret on the squares, and gives a smaller factor."""

    regret_name = "linearised regret"

    def regret(self, theta: Value) -> Term:
        return _tangents

    def parts(self, theta: Value, rho: Term, S: Term) -> tuple[Term, Term, Term]:
        return (plus / minus) ** 2, plus / minus**2 * (rho + 9 * gamma * E**2), super().parts(0, rho, S)[2]

    def has_room(self, p: Proof, theta: Value) -> Facts:
        return p.sign(minus)

    def for_one_eta(self, p: Proof) -> Facts:
        back = recursive("δ[#1]", 0, 0, lambda k, later: gamma * (epsilon[T - k] + later), r"\delta_{#1}")
        delta = function(t, back[T - t])
        p.note([p.have(substitute(each, {lag: delta})) for each in _lags])
        steady = p.use(steady_error_is_small, lag=delta)
        small = p.have(steady.left <= rho + plus * error_star + 9 * gamma * E**2, steady)
        lagging = p.use(discounted_sums_are_bounded, own=delta, pushes=function(t, gamma * epsilon[t]))
        pushes = summed(p, lagging.right == gamma**2 * instability, list)
        moved = gamma**2 * p.given(instability <= X**2 * S)
        stable = p.have(lagging.left <= gamma**2 * X**2 * S, lagging, pushes, moved)
        return [
            p.use(in_two_parts, lag=delta),
            small * ((1 + eta) * plus / minus**2),
            stable * ((1 + 1 / eta) / (1 - gamma) ** 2),
        ]


def _q(theta: Value) -> Term:
    """Curvature acts as a larger discount: this stands where γ² would."""
    return gamma**2 / (1 - theta) if isinstance(theta, Term) else gamma**2


q = _q(theta)


@lemma([theta < 1 - gamma**2], [1 - theta > 0, 1 - q > 0])
def there_is_room(p: Proof) -> Facts:
    """If θ < 1 − γ², then 1 − θ and 1 − γ²/(1 − θ) are positive."""
    p.note(p.have(1 - theta > 0, p.square(gamma)))
    return p.given(theta < 1 - gamma**2) * (1 / (1 - theta))


class TDLoss(Loss):
    name, title, phi = "td", "the TD loss", x[t]

    def allows(self, theta: Term, scale: Value = 1) -> Term:
        return theta < (1 - gamma**2) / scale

    def parts(self, theta: Value, rho: Term, S: Term) -> tuple[Term, Term, Term]:
        q = _q(theta)
        return 1 / (1 - q), (rho + E**2 + q / (1 - q) * X**2 * S) / (1 - q), (q * X / (1 - q)) ** 2 * S

    def has_room(self, p: Proof, theta: Value) -> Facts:
        return p.use(there_is_room, [] if isinstance(theta, Term) else p.sign(1 - gamma**2), theta=theta)

    def for_one_eta(self, p: Proof) -> Facts:
        ahead, lead = e[t + 1] + epsilon[t], 1 - q  # `ahead` is the error of f_t at x[t + 1]
        share = define("ξ", [], lead * eta / (1 + eta), r"\xi")
        p.note(p.sign(share))
        later, moved = q + share, q + q**2 / share

        def each_error() -> Facts:
            identity = p.have(
                e[t] ** 2 <= 2 * b_of_w * self.gap - theta * self.gap**2 + e_star[t] ** 2 + q * ahead**2,
                p.have(r[t] == v[t] - gamma * v[t + 1], p.at(t)),
                [p.given(each)(t) for each in linear],
                p.square((1 - theta) * self.gap - gamma * ahead) * (1 / (1 - theta)),
                why="the gap is a square",
            )
            return [identity, p.square(share * e[t + 1] - q * epsilon[t]) * (1 / share)]

        upper = self.regret(theta) + error_star + moved * instability + later * (e[T] ** 2 - e[0] ** 2)
        whole = summed(p, (1 - later) * error <= upper, each_error)
        ends = [later * p.given(e[T] ** 2 <= E**2), later * p.square(e[0]), lead / (1 + eta) * p.square(E)]
        stable = moved * p.given(instability <= X**2 * S)
        return p.have(
            (1 - later) * error <= rho + error_star + moved * X**2 * S + E**2, whole, ends, stable
        ) * ((1 + eta) / lead)


# By name, and by whether the regret bound counts on curvature.
LOSSES: dict[tuple[str, bool], Loss] = {
    ("bellman", False): LinearisedBellmanLoss(),
    ("bellman", True): BellmanLoss(),
    **dict.fromkeys([("td", False), ("td", True)], TDLoss()),
}
