"""The implicit step (22) is gradient descent on the gradients at the next weights, on either loss."""

from functools import cache

from verify.vocabulary.sb import *

import tdcore
from verify.claims.classic.gradient_steps import inexact_gradients_suffice
from verify.claims.sb.section_4_2_1 import next_gradient, takes_implicit_steps
from verify.claims.sb.section_4_steps import *
from verify.lemmas.step_sizes import rate

LOSS_NAMES = {"bellman": "Bellman", "td": "TD"}
_lag = 4 * W * G * longest_phi**2  # times μ, the most that the next gradient hides of a step's regret
most_movement = 4 * step * W * G * sqrt(T)
most_regret = (2 * W**2 / step + step * (G**2 + 2 * _lag)) * sqrt(T)


@cache
def implicit_run(loss: str) -> Run:
    return runs(tdcore.Implicit, loss=loss, W=W, w0=w0, step=step, schedule="sqrt-t")


@cache
def implicit_bounds(loss: str) -> Lemma:
    run, row = implicit_run(loss), ROWS_AND_TARGETS[loss][0]
    slope, away = next_gradient(row), w[t] - w_star
    tangent = 2 * residual(t)(w[t]) * (away @ row)

    @lemma(
        [*standing, step > 0, norm2(w0) <= W**2, comparator_bounded, *run.follows],
        [weights_bounded, movement <= most_movement, total(tangent) <= most_regret],
        f"Implicit steps on the {LOSS_NAMES[loss]} loss stay in the ball, move little and have little regret",
    )
    def implicit_steps_have_little_linearised_regret(p: Proof) -> Facts:
        inside, steps = takes_implicit_steps(p, run, row)
        p.note(p.sign(G))

        @p.for_all(t, 0, T - 1)
        def nearly_the_gradient() -> list[Fact]:
            p.note([inside(t), inside(t + 1), p.use(phi_is_short), p.sign(longest_phi), p.sign(G * rate[t])])
            short = p.use(GRADIENT_BOUNDS[loss], u=w[t + 1])[1]

            @p.assuming(norm2(move) <= (G * rate[t]) ** 2)
            def lags() -> Fact:
                apart = p.use(diameter_of_a_ball, u=w[t], v=w_star, c=W)
                one = p.use(inner_product_within, u=move, v=row, c=G * rate[t], d=longest_phi)
                other = p.use(inner_product_within, apart, u=away, v=row, c=2 * W, d=longest_phi)
                return p.have(tangent <= slope @ away + _lag * rate[t], one[0] * other[1], one[1] * other[0])

            return [short, lags]

        facts = [inside, steps, nearly_the_gradient, p.sign(_lag), applied(p, the_set_is_narrow, [])]
        values = {"g": function(t, slope), "excess": function(t, tangent), "lag": _lag}
        return [inside, cite(p, inexact_gradients_suffice, facts, outside=BALL[outside], **values)]

    return implicit_steps_have_little_linearised_regret
