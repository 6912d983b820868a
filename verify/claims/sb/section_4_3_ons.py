"""Section 4.3 and Appendix F: the online Newton step is stable, and has logarithmic regret."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.classic import newton_step as classic
from verify.claims.sb.section_4_3 import lam, loss_curves_along_its_gradient, small_lambda
from verify.claims.sb.section_4_steps import *

epsilon = real("epsilon", r"\bar{\epsilon}")
g = define("g[#1]", t, gradient(t)(w[t]))
A = define("A[#1]", t, epsilon * I + sum_of(i, 0, t, outer(g[i], g[i])))
y = define("y[#1]", t, w[t - 1] - pinv(A[t - 1]) @ g[t - 1] / lam)
newton_step = first_order_condition(A[t] @ (w[t + 1] - y[t + 1]))  # (23)
INDEX = (
    "In the sum that defines A, the printed index t is read as i, and the gradient is the true one. The "
    "paper's ε is written ε̄, since ε[t] is the instability."
)
_settings: dict[str, Any] = {"lam": lam, "epsilon": epsilon, "W": W, "w0": w0}
ons, ons_with_comparator = (runs(tdcore.ONS, after=after, **_settings) for after in ([], [linear_comparator]))
_any_run = [*standing, epsilon > 0, bounded_set, weights_in_set, newton_step, *linear_predictors]
longest = real("G")
gradients_bounded = each_step(norm2(g[t]) <= longest**2)


def _takes_newton_steps(p: Proof) -> list[Fact]:
    return [projected(p, ons)[0], cite(p, classic.the_code_takes_newton_steps, outside=BALL[outside])]


def _logarithm(bound: Term) -> Term:
    return n * ln(T * bound**2 / epsilon + 1)


def _stability(bound: Term) -> Term:
    return X**2 / (epsilon * lam**2) * _logarithm(bound)


# The paper's G is any bound on the gradient, so section 4's own G is written out.
_steepest = 2 * (1 + gamma) * X * B
_printed = instability / T <= X**2 / (longest**2 * lam**2) * n * ln(T + 1) / T  # (24)
lemma_4_4 = Claim(
    "sb.lemma-4.4",
    "How fast ONS settles, (24)",
    about=ons,
    given=[*standing, *small_lambda, epsilon > 0, longest >= _steepest, norm2(w0) <= W**2],
    then=_printed,
    reading="λ is one that Lemma 4.3 allows, and G bounds the gradient for all the weights and data that the "
    f"standing assumptions allow. Section 4.3 takes any ε̄ > 0. {INDEX}",
    erratum=Erratum(
        "missing hypothesis",
        "(24) needs ε̄ ≥ G². Appendix F sets ε̄ = G² in its last lines, but the algorithm and the lemma allow "
        "any ε̄ > 0.",
        "Take ε̄ ≥ G². For any ε̄ > 0 the bound is X²n ln(TG²/ε̄ + 1)/(Tε̄λ²).",
        survives="ONS is stable for every ε̄ > 0, at the rate (ln T)/T.",
    ),
    examples=[
        {"gamma": 0, "x": [["1/8"], [1]], "r": ["1/8"], "X": 1, "R": "1/8", "W": 1, "w0": [-1]}
        | {"lambda": "1/3", "epsilon": "1/8", "G": "9/4"}
    ],
    draw={longest: G},
    symbols={longest: "a bound on the length of the gradients"},
)


def _root_constant(bound: Term) -> Term:
    return 2 * n * sqrt(bound**2 / epsilon)


def _below_a_root(p: Proof, bound: Term) -> Fact:
    """The logarithm is at most `_root_constant` times √T."""
    return n * p.use(logarithm_below_root, c=bound**2 / epsilon)


_stable_rate = X**2 / (epsilon * lam**2) * _root_constant(longest)


@lemma(
    [*_any_run, lam > 0, longest > 0, gradients_bounded],
    [
        vanishing(instability / T, _stable_rate, 2)[0],
        implies(longest**2 <= epsilon, _printed),
        instability / T <= _stability(longest) / T,
    ],
)
def newton_steps_are_stable(p: Proof) -> list[Fact]:
    """With bounded gradients, the Newton steps (23) are stable."""
    scale, moves = X**2 / (epsilon * lam**2), X**2 * cite(p, classic.newton_steps_move_little, G=longest)
    general = p.have(
        instability <= _stability(longest), p.use(small_moves_are_stable), moves, why="Appendix F"
    )
    slow = p.have(instability <= _stable_rate * sqrt(T), general, scale * _below_a_root(p, longest))

    @p.assuming(longest**2 <= epsilon)
    def as_printed() -> Fact:
        large, inner = p.given(longest**2 <= epsilon), T * longest**2 / epsilon + 1
        lower = p.use(logarithm_is_monotone, low=inner, high=T + 1)
        positive = p.have(ln(T + 1) >= 0)
        factor = n * scale / T
        return p.have(_printed, general * (1 / T), lower * factor, large * positive * (factor / longest**2))

    return [*falls_like_a_root(p, slow), as_printed, general * (1 / T)]


_PLANE = BOUNDED | {"lambda": "2/25", "w0": [0, "1/2"]}
lemma_4_4_fixed = Claim(
    "sb.lemma-4.4.fixed",
    "How fast ONS settles, for any ε̄",
    about=ons,
    given=[*standing, lam > 0, epsilon > 0, longest > 0, norm2(w0) <= W**2, gradients_bounded],
    **on_any_set(newton_steps_are_stable, _takes_newton_steps),
    reading=f"G need only bound the gradients that occur, and any λ > 0 will do. {INDEX} {ANY_SET}",
    examples=[_PLANE | {"epsilon": 25, "G": 5}, _PLANE | {"epsilon": 1, "G": 8}],
    draw={longest: G},
    idea="In the norm of A, a projected Newton step is no longer than the leverage of its gradient allows. "
    "The leverages add up to a log determinant, and A ≥ ε̄I turns that norm into a length.",
    symbols={longest: "a bound on the length of the gradients"},
)

_start = 2 * lam * epsilon * W**2
_regret_rate = _root_constant(G) / (2 * lam) + _start


@lemma(
    [*_any_run, *small_lambda, member(w_star), *linear_comparator.follows],
    [vanishing(regret / T, _regret_rate, 2)[0], regret <= _logarithm(G) / (2 * lam) + _start],
)
def newton_steps_have_little_regret(p: Proof) -> list[Fact]:
    """For a small λ, the Newton steps (23) have logarithmic regret on the Bellman loss."""
    curved = p.for_all(t, 0, T - 1)(
        lambda: p.use(loss_curves_along_its_gradient, held(p, t), u=w_star, u_other=w[t])
    )
    losses = cite(p, classic.newton_steps_have_little_regret, p.use(the_bellman_loss_qualifies), curved)
    bound = p.have(regret <= _logarithm(G) / (2 * lam) + _start, p.use(regret_in_weights), losses)
    roots = [_below_a_root(p, G) * (1 / (2 * lam)), _start * p.use(ROOTS[2], q=T)[2].since()]
    return [bound, *falls_like_a_root(p, p.have(regret <= _regret_rate * sqrt(T), bound, roots))]


sec_4_3 = Claim(
    "sb.sec-4.3",
    "ONS has logarithmic regret",
    about=ons_with_comparator,
    given=[*standing, *small_lambda, epsilon > 0, norm2(w0) <= W**2, comparator_bounded],
    **on_any_set(newton_steps_have_little_regret, _takes_newton_steps),
    reading="The paper states the rate (ln T)/T and cites Hazan, Agarwal and Kale, whose argument gives "
    f"these constants. λ is one that Lemma 4.3 allows. {INDEX} {ANY_SET}",
    examples=[_PLANE | {"epsilon": 1, "w_star": ["3/5", 0]}],
)
