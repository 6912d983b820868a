"""Section 4.1: FTRL is no-regret. One proof serves the Bellman loss and the TD loss."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_1 import *

_own = total(losses[t](w[t]) - losses[t](w_star))


@lemma(
    [*any_leader, member(w_star)],
    _own <= (regulariser(w_star) - regulariser(w[0])) / mu + L**2 * T * mu / (2 * sigma),
    title="The regret of the regularised leader, for any convex Lipschitz losses",
)
def leader_has_little_regret(p: Proof) -> list[Fact]:
    """The least value of J grows by nearly the learner's own loss at each step."""

    def each_loss() -> list[Fact]:
        slack = p.square(sigma * distance - L * mu) * (1 / sigma / mu)
        same = p.given(symmetric)(move)[1]
        return [loss_falls_slowly(p), growth(p, t - 1, t + 1).rewrite(same), slack]

    least = objective(T - 1)(w[T]) - objective(T - 1)(w_star)
    paid = _own <= least + (regulariser(w_star) - regulariser(w[0])) / mu + L**2 * T * mu / (2 * sigma)
    return [summed(p, paid, each_loss), p.given(leaders[1])(T - 1)(w_star).since()]


def stable_and_no_regret(loss: str, regret: Term) -> dict[str, Any]:
    """A claim's fields, for this loss and the regret on it."""
    run = runs(tdcore.FTRL, after=[linear_comparator], loss=loss, step=mu, sigma=sigma, W=W)
    row, target = ROWS_AND_TARGETS[loss]
    values = euclidean(row, target) | {L: G}
    unstable, lost = T * (X * G * mu / sigma) ** 2, sigma * W**2 / (2 * mu) + G**2 * T * mu / (2 * sigma)
    rates = [(instability / T, (X * G / sigma) ** 2, 1), (regret / T, (sigma * W**2 + G**2 / sigma) / 2, 2)]
    tuned = mu == 1 / sqrt(T)

    def argue(p: Proof) -> Facts:
        leads = follows_the_leader(p, run)
        p.note(leads[0])

        def either_way() -> Fact:
            ways = [p.use(GRADIENT_BOUNDS[loss], u=a, u_other=c)[2] for a, c in ((u, u_other), (u_other, u))]
            return p.have(substitute(changes_slowly, values), ways)

        smooth = p.for_all(t, 0, T - 1)(lambda: p.for_any(u, u_other, given=both_in_the_ball)(either_way))
        facts = [leads, smooth, p.sign(G)]
        short = applied(p, each_move_is_short, facts, values)

        def each_square() -> list[Fact]:
            size = p.use(length, u=move)
            return [size, short(t) * p.have(norm(move) + G * mu / sigma >= 0, size, short(t))]

        moves = X**2 * summed(p, movement <= T * (G * mu / sigma) ** 2, each_square)
        stable = p.have(instability <= unstable, p.use(small_moves_are_stable), moves)
        same = summed(p, regret == substitute(_own, values), lambda: p.at(t, t + 1))
        ends = [sigma / mu * each for each in (p.given(comparator_bounded), p.square(w[0]))]
        small = p.have(regret <= lost, same, applied(p, leader_has_little_regret, facts, values), ends)

        @p.assuming(tuned)
        def limits() -> Facts:
            means = [each.rewrite(p.given(tuned)) * (1 / T) for each in (stable, small)]
            cancels = [
                large_root(p, T) * (each / T / sqrt(T)) for each in (sigma * W**2, rates[0][1] / sqrt(T))
            ]
            return [vanishes(p, *each, mean, *cancels) for each, mean in zip(rates, means, strict=True)]

        return [limits, stable, small]

    return {
        "about": run,
        "given": [*standing, mu > 0, sigma > 0, comparator_bounded],
        "then": [
            implies(tuned, all_of(*(vanishing(*each)[0] for each in rates))),
            instability <= unstable,
            regret <= lost,
        ],
        "proof": argue,
        "examples": [BOUNDED | {"step": "1/2", "sigma": 1, "w_star": ["3/5", 0]}],
    }


sec_4_1 = Claim(
    "sb.sec-4.1",
    "FTRL is stable and no-regret on the Bellman loss",
    **stable_and_no_regret("bellman", regret),
    reading="The paper says that μ = 1/√T makes FTRL no-regret, and gives no bound. The limits are (4) and "
    f"(2). The run starts from w = 0. {THE_CODE}",
)
