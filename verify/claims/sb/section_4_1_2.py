"""Section 4.1.2: exponentiated gradient is stable, and no-regret against weights that are not negative."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_1_1 import half_gradient
from verify.claims.sb.section_4_steps import *
from verify.lemmas.multiplicative import *
from verify.lemmas.step_sizes import tuned

l1_bounded = for_any(u, implies(member(u), norm1(u) <= W))
L1_BALL = {outside: function(u, norm1(u) - W)}
_push = tuned * half_gradient
_STEP: dict[str, Any] = {"old": w[t], "new": w[t + 1], "push": _push}
_projected = each_step(for_any(u, implies(member(u), slope(w[t], w[t + 1], _push, entries(u)) >= 0)))
_positive = each_state(positive(w[t]))
exponentiates = [weights_in_set, _positive, _projected]
_tuned_run = [*standing, step > 0, l1_bounded, *exponentiates, *linear_predictors]
_settings: dict[str, Any] = {"step": step, "schedule": "sqrt-T", "W": W, "w0": w0, "printed": True}
eg, eg_with_comparator = (runs(tdcore.EG, after=after, **_settings) for after in ([], [linear_comparator]))
starts_well = [*standing, step > 0, positive(w0), norm1(w0) <= W]
READING = (
    "The step is c/√T, where the paper has c = 1. The weights start positive, as R needs, and each update is "
    "projected in R's divergence (section 4.4). Norms of weights are L1 norms here, and W is the paper's W′."
)


@lemma(l1_bounded, bounded_set, title="A set that is bounded in L₁ is bounded in length")
def l1_ball_is_bounded(p: Proof) -> Fact:
    return p.for_any(u, given=member(u))(lambda: p.use(short_in_l2, p.given(l1_bounded)(u).since(), c=W))


def _toward(p: Proof, point: Term) -> list[Fact]:
    """The weights are positive before and after the step, and the projection is optimal against the point."""
    optimal = p.given(_projected)(t)(point).since()
    return [p.given(_positive)(t), p.given(_positive)(t + 1), optimal]


def _mass(p: Proof, time: Term) -> Fact:
    return p.given(l1_bounded)(w[time]).since()


_short = [norm1(move) ** 2 <= (tuned * G * W) ** 2, gradient(t)(w[t]) @ move <= tuned * G**2 * W]


@lemma([*_tuned_run, *in_range], _short, title="A step of EG moves the weights by at most cGW/√T")
def step_is_short(p: Proof) -> Fact:
    large_root(p, T)
    optimal, pace, whole = _toward(p, w[t]), tuned * G / 2, gradient(t)(w[t])
    bounded = p.use(the_bellman_loss_qualifies, p.use(l1_ball_is_bounded))
    small = p.use(entries_are_small, [bounded[0], bounded[2](t)], u=whole, c=G)
    masses = [pace**2 * _mass(p, time) for time in (t, t + 1)]
    facts = [bounded[0], p.sign(tuned), small, optimal, masses, p.use(pinsker, optimal, eta=pace, **_STEP)]
    return cite(p, entropic_step_is_short, facts, eta=tuned / 2, **_STEP | {"push": whole})


@lemma(
    [W > 0, positive(w0), norm1(w0) <= W, eg.start.w, eg.step.w, eg.start.plus, eg.step.plus],
    [substitute(each, L1_BALL) for each in exponentiates],
)
def the_code_exponentiates(p: Proof) -> list[Fact]:
    """The code of EG keeps positive weights, and projects them on the L₁ ball."""
    plus, mass = eg.state.plus, over_entries(absolute(raised(w[t], _push)))
    divisor = maximum(1, mass / W)

    @p.induction(t, 0, T, plus[t] == w[t])
    def same(_: Fact) -> Fact:
        updates = [p.given(each)(t - 1) for each in (eg.step.w, eg.step.plus)]
        return p.use(entries_decide, updates, u=plus[t], v=w[t])

    def one_step() -> list[Fact]:
        p.note(p.use(dividing_only_when_needed, mass=mass, divisor=divisor))
        facts = p.given(eg.step.w)(t).rewrite(same(t))
        new = p.use(rescaling_projects, facts, divisor=divisor, aim=entries(u), **_STEP)
        within = p.assuming(norm1(u) <= W)(lambda: p.given(norm1(u) <= W) * ln(divisor))
        optimal = p.have(implies(norm1(u) <= W, new[1].right >= 0), new[1], new[0] * ln(divisor), within)
        return [new[2], p.have(norm1(w[t + 1]) <= W, new[0]), optimal]

    steps = p.for_all(t, 0, T - 1)(lambda: p.assuming(positive(w[t]))(lambda: p.for_any(u)(one_step)))
    start = [p.given(each).rewrite(p.given(eg.start.w).flipped) for each in (positive(w0), norm1(w0) <= W)]
    inside = positive(w[t]) & (norm1(w[t]) <= W)
    kept = p.induction(t, 0, T, inside, start)(lambda before: steps(t - 1).since(before)(u))
    return [kept, p.for_all(t, 0, T - 1)(lambda: p.for_any(u)(lambda: steps(t).since(kept(t))(u)[2]))]


instability_rate = (step * X * G * W) ** 2


@lemma(_tuned_run, stable_in_links(instability_rate, X**2 * movement, X**2 * total(norm1(move) ** 2)))
def exponentiated_gradient_is_stable(p: Proof) -> list[Fact]:
    """Exponentiated gradient with the step c/√T is stable."""
    larger = summed(p, movement <= total(norm1(move) ** 2), lambda: p.use(l2_below_l1, u=move))
    short = p.for_all(t, 0, T - 1)(lambda: p.use(step_is_short)[0])
    return stays_still(
        p, larger, p.use(tuned_steps_move_little, short, square=function(t, norm1(move) ** 2), speed=G * W)
    )


def into_the_simplex(point: Term) -> Term:
    """Any vector, turned into weights that are not negative and add up to less than W. For the search."""
    return W / (1 + norm1(point)) * over_entries(absolute(entry(point)) * unit(i))


START = BOUNDED | {"step": 1, "w0": ["1/4", "1/2"]}
eq_20 = Claim(
    "sb.eq-20",
    "Exponentiated gradient is stable",
    about=eg,
    given=starts_well,
    **on_any_set(exponentiated_gradient_is_stable, lambda p: p.use(the_code_exponentiates), L1_BALL),
    reading=f"{READING} {ANY_SET}",
    examples=[START],
    draw={w0: into_the_simplex(w0)},
)

_potential = define("Φ[#1]", t, potential(w[t], entries(w_star)), r"\Phi_{#1}")
not_negative = each_entry(entry(w_star) >= 0)
_rate = 2 * _potential[0] / step + step * G**2 * W


@lemma(
    [*_tuned_run, member(w_star), not_negative, *linear_comparator.follows], vanishing(regret / T, _rate, 2)
)
def exponentiated_gradient_is_no_regret(p: Proof) -> list[Fact]:
    """With the step c/√T, EG is no-regret against weights that are not negative."""
    gap, cost = function(t, 2 * _potential[t]), G**2 * W

    @p.for_all(t, 0, T - 1)
    def paid() -> Fact:
        optimal, product = _toward(p, w_star), p.use(inner_product_by_entries, u=_push, v=w_star)
        closer = p.use(three_points, optimal, aim=entries(w_star), **_STEP)
        facts = [each * (1 / tuned) for each in (closer, optimal[-1], product)]
        pull = p.use(step_is_short)[1]
        return p.have(step_regret <= (gap[t] - gap[t + 1]) / tuned + cost * tuned, facts, convex(p), pull)

    known = [p.given(_positive)(T), _mass(p, T)]
    last = p.use(potential_is_not_negative, known, new=w[T], aim=entries(w_star))
    return little_regret(p, cite(p, tuned_steps_are_no_regret, paid, last, gap=gap, Delta=gap[0], cost=cost))
