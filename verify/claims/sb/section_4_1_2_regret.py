"""Section 4.1.2: exponentiated gradient cannot change a weight's sign, so it is not no-regret on a ball."""

from fractions import Fraction

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_1_2 import *
from verify.proof.acceptance import closed, variables_of

delta, q = real("delta"), real("q")
plus, then, updated = eg.state.plus, entry(w[t + 1]), raised(w[t], mu * half_gradient)
_recurrence = [eg.start.w, eg.step.w, eg.start.plus, eg.step.plus]
_endless = always(states_bounded, rewards_bounded)
_small = for_any([w, plus], implies(all_of(*_recurrence), excess_loss / T <= delta))
_no_regret = for_any(delta, implies(delta > 0, eventually(T, _small)))

# In one dimension, with every state 1 and every reward −1, the weight falls from 1 toward 0. The best is −1.
one = unit(1)
weight = recursive("weight[#1]", 0, 1, lambda _, before: before * exp(-mu * (before + 1)), "q_{#1}")
CASE: dict[Term, Value] = {gamma: 0, X: 1, R: 1, W: 1, step: 1, w0: one, w_star: -one}
CASE |= {x: function(t, one), r: function(t, -1), **dict.fromkeys([w, plus], function(t, weight[t] * one))}


def _here(formula: Term) -> Term:
    return substitute(formula, CASE)


@lemma(n == 1, norm1(q * one) == absolute(q), title="The L₁ norm on a line")
def on_a_line(p: Proof) -> Fact:
    return p.given(n == 1).map(lambda last: sum_of(i, 1, last, absolute(entry(q * one))))


@inductive_lemma([mu > 0, t >= 0], [weight[t] > 0, weight[t] <= 1], i, 0, t)
def weight_stays_positive(p: Proof, before: Fact) -> Fact:
    """On this stream, the weight stays in (0, 1]."""
    exponent = -mu * (weight[i - 1] + 1)
    gains = p.use(logarithm_gains, low=1, high=exp(exponent))
    small = p.have(1 - 1 / exp(exponent) <= 0, gains, mu * before[0])
    return before[0] * p.have(exp(exponent) <= 1, small * exp(exponent))


_steps = _here(runs(tdcore.EG, step=mu, W=W, w0=w0, printed=True).step.w)


@lemma([n == 1, mu > 0, T >= 1], [_steps, _here(excess_loss) >= T])
def the_run_never_learns(p: Proof) -> list[Fact]:
    """On this stream, EG loses at least 1 a step to w* = −1."""

    @p.for_all(t, 0, T - 1)
    def no_projection() -> Fact:
        grown, planned = (over_entries(absolute(_here(each))) for each in (updated, then))
        mass = entrywise(p, grown == planned, lambda: p.have(_here(updated == then)).map(absolute))
        light = [mass, p.use(on_a_line, q=weight[t + 1]), p.use(weight_stays_positive, t=t + 1)]
        divisor = p.have(maximum(1, grown) == 1, light)
        goal, undivided = _here(then == updated / divisor.left), divisor.map(lambda z: _here(updated) / z)
        return p.for_all(i, 1, n)(lambda: p.have(goal, undivided))

    def each_regret() -> Fact:
        return p.have(_here(step_regret) >= 1, p.use(weight_stays_positive)[0])

    return [no_projection, summed(p, _here(excess_loss) >= T, each_regret)]


def _tuned_run(p: Proof, horizon: Term) -> tuple[Term, Fact]:
    """The weights of the run whose step is 1/√horizon, and what is known of them."""
    size = 1 / sqrt(horizon)
    known = p.use(the_run_never_learns, T=horizon, mu=size)
    return function(t, substitute(weight[t], {mu: size}) * one), known


def _stuck_at_zero(p: Proof) -> Fact:
    statement = sec_4_1_2.statement

    @p.assuming(closed(statement))
    def absurd() -> Fact:
        weights, known = _tuned_run(p, term(1))
        values: dict[Term, Value] = CASE | {T: 1, w: weights, plus: weights, f_star: function(t, -one @ one)}
        values[eg.state.loss_gradient] = function(t, cases(t == 0, 0, weights[t - 1] @ one + 1) * one)
        values |= {each: function(t, weights[t] @ one) for each in (f, f_next)}
        instance = p.given(closed(statement))(*(values[each] for each in variables_of(statement)))
        sizes = [p.use(on_a_line, q=each) for each in (1, -1)]
        limit = instance.since(known, sizes)[0].since()
        start, late = p.obtain(limit(Fraction(1, 2)).since())
        p.note(p.have((maximum(start, 1) >= 1) & (maximum(start, 1) >= start)))
        horizon = maximum(start, 1)
        weights, known = _tuned_run(p, horizon)
        mean = late(horizon).since()(weights, weights).since(known)
        return p.have(term(1) <= 0, mean, known[1] * (1 / horizon), why="the regret is at least 1 a step")

    return absurd


sec_4_1_2 = Claim(
    "sb.sec-4.1.2",
    "Exponentiated gradient is no-regret against negative weights too",
    about=eg_with_comparator,
    given=[*starts_well, norm1(w_star) <= W],
    then=[implies(_endless, _no_regret), instability / T <= instability_rate / T],
    disproof=_stuck_at_zero,
    dimension=1,
    reading="The paper does not say this: its R is defined only where no weight is negative, which is how "
    "sb.sec-4.1.2.fixed reads the section. A reader might take F to be a whole ball, as for the other "
    "learners. The step depends on T, so the limit ranges over the runs for each T on one endless stream. "
    f"{READING}",
    erratum=Erratum(
        "caution",
        "The update keeps each weight positive, so EG cannot compete with a negative one. With γ = 0, x = 1, "
        "r = −1 and w_0 = 1, it loses at least 1 a step to w* = −1.",
        "Compare only with weights that are not negative, as the paper's R implies. For a whole ball the "
        "usual remedy is EG±, which runs EG on (x, −x): see beyond.signed-eg.",
        survives="All that the section says: stability, (20), and no regret wherever R is defined.",
    ),
    examples=[START | {"w_star": ["-1/2", 0]}],
    draw={w0: into_the_simplex(w0), w_star: W / (1 + norm1(w_star)) * w_star},
)

sec_4_1_2_fixed = Claim(
    "sb.sec-4.1.2.fixed",
    "Exponentiated gradient is no-regret against weights that are not negative",
    about=eg_with_comparator,
    given=[*starts_well, norm1(w_star) <= W, not_negative],
    **on_any_set(exponentiated_gradient_is_no_regret, lambda p: p.use(the_code_exponentiates), L1_BALL),
    reading=f"This is the section's own claim, since its R is defined only for such weights. {READING} "
    f"{ANY_SET}",
    examples=[START | {"w_star": ["3/5", 0]}],
    draw={each: into_the_simplex(each) for each in (w0, w_star)},
)
