"""Section 4.1: FTRL's code solves a ridge regression on the ball, which is (15) for squared losses."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_sets import *
from verify.lemmas.outer_products import A, a, j, kept, rows

mu, sigma = real("step", r"\mu"), real("sigma")
targets, moments = symbol("targets", (INT, REAL)), symbol("moments", (INT, VECTOR))
ridge_objective = define(
    "Jb[#1](#2)", [t, u], sum_of(i, 0, t, loss(i)(u)) + sigma * norm2(u) / 2 / mu, "J^{b}_{#1}(#2)"
)


def _objective(last: Term, point: Term) -> Term:
    return sum_of(i, 0, last, (point @ rows[i] - targets[i]) ** 2) + a * norm2(point)


def _least(last: Term) -> Term:
    return for_any(u, implies(norm2(u) <= W**2, _objective(last, w[last + 1]) <= _objective(last, u)))


_grown, _added = kept[t] + outer(rows[t], rows[t]), moments[t] + targets[t] * rows[t]
_nearest = each_step(
    for_any(u, implies(norm2(u) <= W**2, (_grown @ (w[t + 1] - pinv(_grown) @ _added)) @ (u - w[t + 1]) >= 0))
)
_adds_each_target = each_step(moments[t + 1] == _added)
_zeros = [w[0] == zero(VECTOR), moments[0] == zero(VECTOR)]


@lemma(
    [T >= 1, a > 0, *_zeros, kept[0] == a * I, adds_each_row, _adds_each_target, _nearest],
    for_all(t, -1, T - 1, _least(t)),
)
def projection_is_least(p: Proof) -> Fact:
    """Projecting the ridge solution in the norm of A minimises the objective on the ball."""
    matrices = p.use(state_is_the_matrix)

    def completed_square() -> Fact:
        best = w[t + 1]
        quadratic = u @ A[j] @ u - best @ A[j] @ best - 2 * moments[j + 1] @ (u - best)
        rise = p.induct(j, -1, t, _objective(j, u) - _objective(j, best) == quadratic)
        definite, added = p.use(matrix_is_definite), p.given(_adds_each_target)(t).flipped
        optimal = p.given(_nearest)(t)(u).since().rewrite(p.have(_grown == A[t], matrices(t)), added)
        solved = definite[0].map(lambda z: (z @ moments[t + 1]) @ (u - best))
        return p.have(
            _objective(t, best) <= _objective(t, u), rise, optimal, solved, definite[1][1](u - best)
        )

    later = p.for_all(t, 0, T - 1)(lambda: p.for_any(u, given=norm2(u) <= W**2)(completed_square))
    return p.induction(t, -1, T - 1, _least(t))(lambda _: later(t))


def ridge_leads(p: Proof, run: Run, row: Term, target: Term) -> list[Fact]:
    """From w = 0, the weights stay in the ball and solve (15) there, for the losses (w·row − target)²."""
    values: dict[str, Any] = {"rows": function(t, row), "targets": function(t, target), "a": sigma / 2 / mu}
    inside, positive = projected(p, run)[0], p.sign(sigma / 2 / mu)
    return [inside, p.use(projection_is_least, positive, kept=run.state.A, moments=run.state.b, **values)]


_reach = W * norm(phi[t]) + absolute(r[t])
_slope = function(t, 2 * norm(phi[t]) * _reach)
steepest = recursive("L[#1]", -1, 0, lambda t, before: maximum(before, _slope[t]), "L_{#1}")
_lipschitz = absolute(loss(t)(u) - loss(t)(u_other)) <= steepest[T - 1] * norm(u - u_other)


@lemma(
    [T >= 1, W > 0],
    [steepest[T - 1] >= 0, each_step(for_any([u, u_other], implies(both_in_the_ball, _lipschitz)))],
)
def losses_are_lipschitz(p: Proof) -> list[Fact]:
    """On the ball, the largest slope so far is a Lipschitz constant of the losses."""

    @p.for_all(t, 0, T - 1)
    def each() -> Fact:
        below = p.induct(j, t, T - 1, _slope[t] <= steepest[j], base=p.unfold(steepest[t]))

        def one_way(point: Term, other: Term) -> Fact:
            facts = p.use(inner_product_within, u=point, v=phi[t], c=W, d=norm(phi[t]))
            values = {"row": phi[t], "target": r[t], "reach": norm(phi[t]), "largest": _reach}
            return p.use(one_loss_is_bounded, facts, True, u=point, u_other=other, **values)[2]

        @p.for_any(u, u_other, given=both_in_the_ball)
        def both_ways() -> Fact:
            ways = [one_way(u, u_other), one_way(u_other, u)]
            return p.have(_lipschitz, ways, below * p.use(length, u=u - u_other)[0])

        return both_ways

    return [p.induct(j, -1, T - 1, steepest[j] >= 0), each]


_on_the_td_loss = runs(tdcore.FTRL, after=[], loss="td", step=mu, sigma=sigma, W=W)
_td_losses = sum_of(i, 0, t, (u @ x[i] - r[i] - gamma * (w[i] @ x[i + 1])) ** 2)
_td_objective = define("J[#1](#2)", [t, u], _td_losses + sigma * norm2(u) / 2 / mu)


def _leads_on_the_td_loss(p: Proof) -> list[Fact]:
    inside, least = ridge_leads(p, _on_the_td_loss, *ROWS_AND_TARGETS["td"])
    return [inside, p.for_all(t, 0, T - 1)(lambda: least(t)(u).since())]


ftrl_on_the_td_loss = Claim(
    "sb.eq-15.td-loss",
    "On the TD loss (26), FTRL's weights solve (15) on the ball",
    about=_on_the_td_loss,
    given=[*setting, mu > 0, sigma > 0, W > 0, norm2(u) <= W**2],
    then=[weights_bounded, each_step(_td_objective(t)(w[t + 1]) <= _td_objective(t)(u))],
    proof=_leads_on_the_td_loss,
    reading="The learner starts from w = 0, and its regulariser is σ‖w‖²/2. This says what the code "
    "computes, and bounds no error.",
    examples=[STREAM | {"step": 1, "sigma": 1, "W": "1/2", "u": ["2/5", "1/5"]}],
)
