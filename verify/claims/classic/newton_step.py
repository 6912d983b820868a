"""The online Newton step, on any convex set of diameter D, with gradients no longer than G."""

from typing import Any

from verify.vocabulary.oco import *

import tdcore
from verify import fw
from verify.claims.classic.gradient_descent import CASE
from verify.lemmas.step_sizes import first_order_condition, weights_in_set

lam, epsilon = real("lambda"), real("epsilon", r"\bar{\epsilon}")  # ε is the instability
A = define("H[#1]", t, epsilon * I + sum_of(i, 0, t, outer(g[i], g[i])))
leverage, logarithm = g[t] @ pinv(A[t]) @ g[t], ln(T * (G**2 / epsilon) + 1)
newton_steps = first_order_condition(A[t] @ (w[t + 1] - (w[t] - pinv(A[t]) @ g[t] / lam)))
curved = exp_concave(lam)
run = runs(tdcore.ONS, convex_set, curved, lam=lam, epsilon=epsilon)
_ROWS: dict[str, Any] = {"rows": g, "a": epsilon}


@lemma([run.start.A, run.step.A, run.step.w], newton_steps)
def the_code_takes_newton_steps(p: Proof) -> Fact:
    """The code takes Newton steps, projected in the norm of H."""
    kept = p.use(state_is_the_matrix, kept=run.state.A, **_ROWS)
    same = run.state.A[t] + outer(g[t], g[t]) == A[t]
    return p.for_all(t, 0, T - 1)(lambda: p.given(run.step.w)(t)[1].rewrite(p.have(same, kept(t))))


@lemma([T >= 1, epsilon > 0, gradients_bounded], total(leverage) <= n * logarithm)
def leverages_are_logarithmic(p: Proof) -> list[Fact]:
    """The gradients' leverages have a logarithmic sum.

    With the gradients for instances, H[t] is Forster and Warmuth's A[t + 1], and their lemmas apply.
    """
    instances = function(i, g[i - 1])
    same = total(leverage) == substitute(fw.total_leverage, {fw.x: instances, fw.a: epsilon})
    low, high = 1 + T * G**2 / (epsilon * n), T * G**2 / epsilon + 1
    fewer = p.given(n >= 1) * (T * G**2 / (epsilon * n))
    return [
        summed(p, same, lambda: p.use(same_matrix, **_ROWS).map(lambda z: g[t] @ pinv(z) @ g[t])),
        p.use(leverages_below_log_determinant, x=instances, a=epsilon)[1],
        p.use(log_determinant_bound, x=instances, a=epsilon, R=G**2),
        n * p.use(logarithm_is_monotone, low=low, high=high, because=fewer),
    ]


def _distance(point: Term, other: Term, metric: Term) -> Term:
    return (point - other) @ metric @ (point - other)


M, push, before, after = matrix("M"), vector("push"), vector("before"), vector("after")
_free = before - pinv(M) @ push


@lemma(
    [M @ pinv(M) == I, positive_semidefinite(M), (M @ (after - _free)) @ (u - after) >= 0],
    _distance(after, u, M) <= _distance(before, u, M) - 2 * (push @ (before - u)) + push @ pinv(M) @ push,
)
def step_comes_closer(p: Proof) -> Fact:
    """A projected Newton step comes at least as close to u as the free one."""
    return p.given(positive_semidefinite(M))[1](after - _free)


def _comes_closer(p: Proof, point: Term) -> Fact:
    facts = [p.use(matrix_is_definite, **_ROWS), p.given(newton_steps)(t)(point).since()]
    return p.use(step_comes_closer, facts, M=A[t], before=w[t], after=w[t + 1], push=g[t] / lam, u=point)


_any_run = [T >= 1, lam > 0, epsilon > 0, gradients_bounded, weights_in_set, newton_steps]


@lemma(_any_run, movement <= n / (epsilon * lam**2) * logarithm)
def newton_steps_move_little(p: Proof) -> list[Fact]:
    """Newton steps have logarithmic movement."""

    def each_move() -> list[Fact]:
        return [_comes_closer(p, w[t]), p.use(matrix_is_definite, u=move, **_ROWS)[2]]

    moves = summed(p, epsilon * movement <= total(leverage) / lam**2, each_move)
    return [moves * (1 / epsilon), p.use(leverages_are_logarithmic) * (1 / (epsilon * lam**2))]


@lemma(
    [*_any_run, has_diameter, member(w_star), *curved.follows],
    regret <= n / (2 * lam) * logarithm + lam * epsilon * D**2 / 2,
    title="Newton steps have logarithmic regret on exp-concave losses",
)
def newton_steps_have_little_regret(p: Proof) -> list[Fact]:
    def potential(time: Term) -> Term:
        return lam / 2 * _distance(w[time], w_star, A[time - 1])

    telescoped = regret <= total(leverage) / (2 * lam) + potential(0 * T) - potential(T)
    return [
        summed(p, telescoped, lambda: lam / 2 * _comes_closer(p, w_star)),
        p.use(leverages_are_logarithmic) * (1 / (2 * lam)),
        lam * epsilon * p.given(has_diameter)(w[0], w_star).since(),
        lam * p.use(matrix_is_definite, t=T - 1, **_ROWS)[1][1](w[T] - w_star),
    ]


def _both_bounds(p: Proof) -> list[Fact]:
    p.note([in_the_set(p, run), p.use(the_code_takes_newton_steps)])
    return [p.use(newton_steps_move_little), p.use(newton_steps_have_little_regret)]


ons = Claim(
    "classic.ons",
    "The online Newton step has logarithmic regret on exp-concave losses, and logarithmic movement",
    about=run,
    given=[*convex_set.setting, gradients_bounded, lam > 0, epsilon > 0],
    then=[newton_steps_move_little.then, newton_steps_have_little_regret.then],
    proof=_both_bounds,
    reading="Hazan, Agarwal and Kale (2007), for any ε̄ > 0. The losses curve by the learner's own λ. The "
    "bound on the movement is the argument of Sun and Bagnell's Appendix F.",
    examples=[CASE | {"lambda": "1/4", "epsilon": 4}],
    idea="Each step comes closer to w* in the norm of H, and the loss's curvature pays for the growth of "
    "that norm. What is left is the sum of the gradients' leverages, which is logarithmic.",
)
