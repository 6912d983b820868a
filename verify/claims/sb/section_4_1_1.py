"""Section 4.1.1: residual gradient."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.classic.gradient_steps import tuned_gradient_steps_suffice
from verify.claims.sb.section_3 import constant, eq_10
from verify.claims.sb.section_4_steps import *
from verify.lemmas.step_sizes import tuned

half_gradient = residual(t)(w[t]) * phi[t]  # what the paper calls g_t
descends = [weights_in_set, first_order_condition(w[t + 1] - (w[t] - tuned * half_gradient))]
_settings: dict[str, Any] = {"step": step, "schedule": "sqrt-T", "W": W, "w0": w0}
_tuned_run = [*standing, step > 0, bounded_set, *descends, *linear_predictors]
READING = "The step is c/√T, where the paper has c = 1, and each update is projected (section 4.4)."

instability_rate = (step * X * G / 2) ** 2


def _descent(p: Proof, comparator: Term) -> Fact:
    """Residual gradient is gradient descent with half the step."""
    facts = p.use(the_bellman_loss_qualifies, w_star=comparator)
    excess = function(t, substitute(step_regret, {w_star: comparator}))
    return cite(p, tuned_gradient_steps_suffice, facts, step=step / 2, w_star=comparator, excess=excess)


@lemma(_tuned_run, stable_in_links(instability_rate, by_cauchy_schwarz, X**2 * movement))
def gradient_descent_is_stable(p: Proof) -> list[Fact]:
    """Residual gradient with the step c/√T is stable."""
    return stays_still(p, _descent(p, w[0])[0])


_rg = runs(tdcore.ResidualGradient, after=[], **_settings)
eq_19 = Claim(
    "sb.eq-19",
    "Residual gradient is stable",
    about=_rg,
    given=[*standing, step > 0, norm2(w0) <= W**2],
    **on_any_set(gradient_descent_is_stable, lambda p: projected(p, _rg)),
    reading=f"{READING} {ANY_SET}",
    examples=[BOUNDED | {"step": 1, "w0": [0, "1/2"]}],
)


regret_rate = 4 * W**2 / step + step * G**2 / 4
_ends = gamma * (3 + gamma) * (W * X + R / (1 - gamma)) ** 2  # the most that M of Theorem 3.3 can be
error_rate = define("C", [], (2 * regret_rate + 2 * gamma**2 * instability_rate + _ends) / (1 - gamma) ** 2)
_mean_excess = error / T - constant * error_star / T
inherited = [*vanishing(_mean_excess, error_rate, 2), *vanishing(regret / T, regret_rate, 2)]


@lemma([*_tuned_run, member(w_star), outcomes_bounded, recurrence, *linear_comparator.follows], inherited)
def gradient_descent_predicts_well(p: Proof) -> list[Fact]:
    """Residual gradient with the step c/√T is no-regret, and inherits (10)."""
    squared, small = large_root(p, T), little_regret(p, _descent(p, w_star)[1])
    stable = p.have(instability / T <= instability_rate / T, p.use(gradient_descent_is_stable))
    theorem = p.use(
        eq_10,
        P=W * X,
        because=p.use(
            predictions_are_bounded, [p.for_all(t, 0, T)(lambda: held(p, t)), p.given(bounded_set)(w_star)]
        ),
    )[1]
    slower = p.have(1 / sqrt(T) >= 1 / T, squared * (1 / T / sqrt(T)))
    scale = 1 / (1 - gamma) ** 2
    rest = (2 * gamma**2 * instability_rate + _ends) * scale
    parts = [theorem, scale * small[0], gamma**2 * scale * stable, rest * slower]
    return [*small, *vanishes(p, _mean_excess, error_rate, 2, *parts)]


COMPARED = BOUNDED | {"step": 1, "w_star": ["3/5", 0], "tail": 0}
sec_4_1_1 = Claim(
    "sb.sec-4.1.1",
    "Residual gradient is no-regret, and inherits (10)",
    about=runs(tdcore.ResidualGradient, **_settings),
    given=[*standing, outcomes_bounded, step > 0, norm2(w0) <= W**2, comparator_bounded],
    **on_any_set(gradient_descent_predicts_well, lambda p: projected(p, _rg)),
    reading=f"The bound on the error is (10), and that on the regret is (2). {READING} {ANY_SET}",
    examples=[COMPARED | {"w0": [0, "1/2"]}],
    idea="Residual gradient is gradient descent on a convex loss with bounded gradients. With the step c/√T "
    "its regret is of order √T and its instability is bounded, so Theorem 3.3 applies.",
)

ogd = Claim(
    "sb.sec-4.1.1.ogd",
    "OGD steps along the true gradient of the Bellman loss",
    about=runs(tdcore.OGD, after=[], step=mu),
    given=[*setting, mu > 0],
    then=each_step(w[t + 1] == w[t] - mu * gradient(t)(w[t])),
    proof=lambda p: [],
    reading="The step is constant, and there is no projection. The gradient is that of sb.eq-41.fixed, so "
    "OGD is the printed residual gradient with twice the step.",
    examples=[STREAM | {"mu": "1/4"}],
)
