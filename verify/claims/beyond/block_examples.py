"""Stable no-regret sequences on one feature, built from the signs σ[t]. They show what no bound can beat."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from verify.vocabulary.sb import *

import tdcore
from tdcore.bellman.sequences import Example
from verify.language.printing import printed_parts
from verify.lemmas.block_signs import drift, sigma, signs_at_a_step, signs_average_out, wave

x, w, w_star = sequence("x", REAL, 0, T), sequence("weights", REAL, 0, T, "w"), real("w_star", "w^{*}")
C = real("C")
READING = (
    "One feature, linear predictors, and any comparator w*: the sequence has no regret against every one. "
    "Its values are bounded, as the paper assumes. Its weights are written down in advance, not learned, so "
    "it limits the general theorem and no particular algorithm. Its formulas are tested against the "
    "code that plays it."
)


class Family(NamedTuple):
    """One of tdcore's sequences, with formulas for its x[t], v[t] and w[t]."""

    title: str
    build: Callable[..., Example]
    feature: Value
    outcome: Value
    weight: Value


def played(example: Example) -> list[Any]:
    """The arrays x, w, v, r, f and f_next of one of tdcore's sequences."""
    learner, stream, _, tail = example
    result = tdcore.run(learner, stream, record=True)
    assert result.updated_next_values is not None
    states = np.vstack([stream.x, stream.x_next[-1]])
    outcomes = np.append(tdcore.outcomes(stream, tail=tail), tail)
    own = np.append(result.predictions, result.updated_next_values[-1])
    return [states, result.weights, outcomes, stream.r, own, result.next_values]


def _model(family: Family) -> Model:
    title, build, feature, outcome, weight = family

    def compute(value: Evaluator) -> list[Series]:
        states, weights, outcomes, *rest = played(build(value(T), value.real(gamma), growth=2))
        columns = states[:, 0], outcomes, weights[:, 0], *rest, states[:, 0] * value.real(w_star)
        return [Series(each, 0) for each in columns]

    return Model(
        f"t{title[1:]}",
        defines=[x, v, w, r, f, f_next, f_star],
        needs=[T, gamma, w_star],
        compute=compute,
        follows=[
            each_state((x[t] == feature) & (v[t] == outcome) & (w[t] == weight)),
            each_step(r[t] == v[t] - gamma * v[t + 1]),
            each_state((f[t] == w[t] * x[t]) & (f_star[t] == w_star * x[t])),
            each_step(f_next[t] == w[t] * x[t + 1]),
        ],
    )


def _values(p: Proof, model: Model, indices: Sequence[Term]) -> Facts:
    """Equations that write a quantity at these indices in terms of the signs alone, in this order."""
    signs, rewards, predictions, ahead = map(p.given, model.follows)
    of_the_step = [rewards(t), ahead(t)] if len(indices) > 1 else []
    linear, explicit = ([each(index) for index in indices] for each in (predictions, signs))
    return [of_the_step, [(each[0], each[1]) for each in linear], [(at[0], at[1], at[2]) for at in explicit]]


def unbeatable(
    family: Family,
    given: Sequence[Term],
    regret: Term,
    coefficients: tuple[Value, Value, Value],
    share: Term | int,
    constant: Term | None,
    reasons: Callable[[Proof], Facts],
    remark: str = "",
) -> dict[str, Any]:
    """The fields of a claim: the sequence is stable and no-regret, and breaks (3) for every C < `constant`.

    Each e[t]² is 1, and at w* = 0 each e*[t]² is `share`, which is 1/constant, or 0 if no C is enough.
    A step's regret is at most `drift(*coefficients)`. `reasons` gives the products that show this, that
    x, v and w are at most 2 in size, and that ε[t]² is at most 4(σ[t + 1] − σ[t])².
    """
    weighted = zip((1, 2, 4), (*map(absolute, coefficients[:2]), coefficients[2]), coefficients, strict=True)
    parts = [size if count == 1 else count * size for count, size, each in weighted if isinstance(each, Term)]
    model, K = _model(family), define("K", [], sum(parts[1:], parts[0]))  # drift's K, without its zeros
    sizes = [absolute(each[t]) <= 2 for each in (x, v, w)]
    small = each_state(all_of(*sizes))
    errors = (error == T) & implies(w_star == 0, error_star == (0 if constant is None else share * T))
    waves = {wave} & set(printed_parts(model.follows))
    endless = always(*model.follows)
    too_small = all_of(w_star == 0, *([] if constant is None else [constant > C]))
    limit = all_of(stable, sublinear(regret), for_any(C, implies(too_small, ~error_within(C))))

    def at_a_step(p: Proof, goal: Term, *indices: Term) -> Fact:
        with p.quietly():
            signs, values = p.use(signs_at_a_step), _values(p, model, indices)
            varied = dict.fromkeys([*waves, *map(sigma, indices)], (1, -1))
            cases = by_values(p, goal, varied, signs, reasons(p), first=[*values, signs[3]])
        return p.have(goal, cases, why="each sign is 1 or −1")

    def slowly_growing(p: Proof, quantity: Term, alpha: Value, beta: Value, c: Value) -> Fact:
        summand = quantity.args[1]
        each = p.for_all(t, 0, T - 1)(lambda: at_a_step(p, summand(t) <= drift(alpha, beta, c)[0], t, t + 1))
        return p.use(signs_average_out, [each, p.sign(c)], g=summand, alpha=alpha, beta=beta, c=c)

    slow = [instability <= 16 * sqrt(T), regret <= K * sqrt(T)]

    @lemma([T >= 1, *given, *model.follows], [*slow, errors, small], f"{family.title} at one horizon")
    def at_one_horizon(p: Proof) -> Facts:
        def against_zero() -> Fact:
            return summed(p, error_star == share * T, lambda: at_a_step(p, e_star[t] ** 2 == share, t))

        return [
            p.have(slow[0], slowly_growing(p, instability, 0, 0, 4)),
            slowly_growing(p, regret, *coefficients),
            summed(p, error == T, lambda: at_a_step(p, e[t] ** 2 == 1, t)),
            p.assuming(w_star == 0)(against_zero),
            p.for_all(t, 0, T)(lambda: [at_a_step(p, size, t) for size in sizes]),
        ]

    @lemma([*given, endless], limit, f"{family.title} is stable and no-regret, and limits the constant")
    def as_the_horizon_grows(p: Proof) -> Facts:
        def known() -> Fact:
            return p.use(at_one_horizon, p.given(endless)(T))

        def fails() -> Fact:
            gap = 1 - C * share
            positive = p.have(gap > 0, [] if constant is None else p.given(constant > C) * share)
            excess = error - C * error_star
            grows = every_horizon(p)(lambda: p.have(gap * T <= excess, known()[2], known()[3]))
            return p.use(linear_is_not_sublinear, [positive, grows], g=function(T, excess), c=gap)

        root = p.use(root_is_sublinear)
        p.note(p.have(K >= 0, p.sign(coefficients[2])))
        return [
            dominated(p, instability, every_horizon(p)(lambda: known()[0]), (16, root)),
            dominated(p, regret, every_horizon(p)(lambda: known()[1]), (K, root)),
            p.for_any(C, given=too_small)(fails),
        ]

    return {
        "about": model,
        "given": [T >= 1, *given],
        "then": [implies(endless, limit), small, errors, *slow],
        "proof": lambda p: [at_one_horizon.proof(p), p.use(as_the_horizon_grows, discharge=False)],
        "reading": f"{READING} {remark}".strip(),
        "idea": "The weight is a fixed size times a sign, which changes only when t is a square. So it moves "
        "seldom enough to be stable, and yet the signs average to 0, so that no fixed weight does better.",
        "symbols": {
            x: "the one feature of each state",
            w: "the weight at each step",
            w_star: "the comparator",
        },
    }
