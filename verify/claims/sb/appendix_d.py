"""Appendix D: the two uses of strong convexity in the proof of Lemma 4.2."""

from collections.abc import Callable
from typing import Any

from verify.vocabulary.sb import *

from verify.claims.sb.section_4_1 import *

_LINE = LINE | {"W": 1, "step": "1/8", "sigma": 1}
_given = [*positive, sigma >= 1]
_any_leader = [mu > 0, sigma >= 1, *convexity, *leaders]
_reading = "R is 1-strongly convex, and f_0 minimises it. In the sums, l_t is read as l_i."
_erratum = Erratum(
    "misprint",
    "The norm in the last term is not squared.",
    "Square it.",
    survives="(44), which adds (42) and (43), has the square.",
    affects=["sb.lemma-4.2"],
)


def _new_leader_is_better(J: Term, by: Term) -> Term:
    return each_step(J(t)(w[t + 1]) + by / (2 * mu) <= J(t)(w[t]))


def _old_leader_was_better(J: Term, by: Term) -> Term:
    return each_step(J(t - 1)(w[t]) + by / (2 * mu) <= J(t - 1)(w[t + 1]))


def _at_least_modulus_one(p: Proof) -> Fact:
    return p.given(sigma >= 1) * (distance**2 / mu)


@lemma(_any_leader, _new_leader_is_better(objective, distance**2))
@for_each(t, 0, T - 1)
def new_leader_gains(p: Proof) -> list[Fact]:
    """The new leader beats the old by a squared distance, as in (42)."""
    return [growth(p, t, t), _at_least_modulus_one(p)]


@lemma(_any_leader, _old_leader_was_better(objective, distance**2))
@for_each(t, 0, T - 1)
def old_leader_gained(p: Proof) -> list[Fact]:
    """The old leader beat the new by a squared distance, as in (43)."""
    same = p.given(symmetric)(w[t] - w[t + 1])[1]
    return [growth(p, t - 1, t + 1).rewrite(same), _at_least_modulus_one(p)]


def _printed(inequality: Callable[[Term, Term], Term]) -> dict[str, Any]:
    return dict(
        about=ftrl_from_the_minimum,
        given=_given,
        then=inequality(ridge_objective, norm(move)),
        reading=f"{_reading} {THE_CODE}",
        erratum=_erratum,
        examples=[_LINE],
    )


def _squared(inequality: Callable[[Term, Term], Term], theorem: Lemma, modulus: int) -> dict[str, Any]:
    return dict(
        about=ftrl_from_the_minimum,
        given=_given,
        **on_any_set(theorem, follows_the_leader, EUCLIDEAN, [inequality(ridge_objective, norm(move) ** 2)]),
        reading=f"{_reading} {GENERAL}",
        examples=[_LINE, PLANE | {"sigma": modulus}],
    )


eq_42 = Claim("sb.eq-42", "Strong convexity at the new leader", **_printed(_new_leader_is_better))
eq_42_fixed = Claim(
    "sb.eq-42.fixed",
    "Strong convexity at the new leader, squared",
    **_squared(_new_leader_is_better, new_leader_gains, 1),
)
eq_43 = Claim("sb.eq-43", "Strong convexity at the old leader", **_printed(_old_leader_was_better))
eq_43_fixed = Claim(
    "sb.eq-43.fixed",
    "Strong convexity at the old leader, squared",
    **_squared(_old_leader_was_better, old_leader_gained, 2),
)
