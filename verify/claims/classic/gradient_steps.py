"""Gradient descent's bounds for any sequence of projected steps, so that other rules can cite them."""

from verify.vocabulary.oco import *

from verify.claims.classic.gradient_descent import descends, distance
from verify.lemmas.step_sizes import *

lag, _half = real("lag"), function(t, distance[t] / 2)
_any_run = [T >= 1, step > 0, has_diameter, weights_in_set, member(w_star), gradients_bounded]


def gradient_steps(mu: Term) -> Term:
    return first_order_condition(w[t + 1] - (w[t] - mu * g[t]))


def _progress(p: Proof, mu: Term) -> list[Fact]:
    """Each step is short and gains on w*, which is never far."""
    inside, nearest = p.given(weights_in_set), p.given(gradient_steps(mu))
    return [
        p.for_all(t, 0, T - 1)(lambda: descends(p, nearest(t), inside, mu)[:2]),
        p.for_all(t, 0, T)(lambda: [p.given(has_diameter)(w[t], w_star).since(), p.square(w[t] - w_star)]),
    ]


@lemma(
    [*_any_run, gradient_steps(tuned), *convex.follows],
    [movement <= (step * G) ** 2, regret <= (D**2 / 2 / step + step * G**2 / 2) * sqrt(T)],
)
def tuned_gradient_steps_suffice(p: Proof) -> list[Fact]:
    """The movement and regret of any projected steps of size c/√T."""
    steps, near = _progress(p, tuned)
    return [
        p.use(tuned_steps_move_little, steps, square=function(t, norm2(move)), speed=G),
        p.use(tuned_steps_are_no_regret, [steps, near(0), near(T)], gap=_half, Delta=D**2 / 2, cost=G**2 / 2),
    ]


_lags = each_step(implies(norm2(move) <= (G * rate[t]) ** 2, excess[t] <= tangent + lag * rate[t]))


@lemma(
    [*_any_run, D >= 0, G >= 0, lag >= 0, gradient_steps(rate[t]), _lags],
    falling_bounds(D**2 / 2, G, G**2 / 2 + lag),
)
def inexact_gradients_suffice(p: Proof) -> Fact:
    """Falling gradient steps tolerate a gradient that is off by a multiple of the step."""
    facts = _progress(p, rate[t])
    return p.use(falling_steps_suffice, facts, gap=_half, Delta=D**2 / 2, speed=G, cost=G**2 / 2 + lag)
