"""For γ ≥ 1/2 the TD-loss conjecture fails even for a sequence that is perfectly stable."""

from fractions import Fraction

import numpy as np

from verify.vocabulary.sb import *

from tdcore.bellman import sequences
from verify.claims.beyond.block_examples import played
from verify.claims.beyond.td_loss import CONJECTURE

phase = recursive(
    "phase[#1]", 0, 0, lambda _, before: cases(before == 2, 0, before + 1), r"\mathrm{phase}(#1)"
)
one, two = unit(1), unit(2)
reach = absolute(w_star @ one) + absolute(w_star @ two)


def _by_phase(index: Term, first: Term | int, second: Term, third: Term) -> Term:
    return cases(phase[index] == 0, first, cases(phase[index] == 1, second, third))


def _cycle(value: Evaluator) -> list[Series]:
    states, weights, outcomes, rewards, *values = played(sequences.td_cycle(value(T), value.real(gamma)))
    plane = np.array([value(one), value(two)])
    columns = states @ plane, weights @ plane, rewards, outcomes, *values
    return [Series(each, 0) for each in (*columns, columns[0] @ value(w_star))]


cycle = Model(
    "the TD sequence of period three",
    defines=[x, w, r, v, f, f_next, f_star],
    needs=[T, gamma, w_star],
    compute=_cycle,
    follows=[
        each_state(x[t] == _by_phase(t, one, two, -one - two)),
        each_state(w[t] == _by_phase(t, one + two, two - 2 * one, one - 2 * two)),
        each_step(r[t] == 0),
        each_state((v[t] == 0) & (f_star[t] == w_star @ x[t])),
        *linear_predictors,
    ],
)


def _proof(p: Proof) -> Facts:
    orthonormal = [p.have(unit(i) @ unit(k) == int(i == k)) for i, k in ((1, 1), (1, 2), (2, 2))]
    states, weights, rewards, others, own, ahead = map(p.given, cycle.follows)
    so_far = function(t, _by_phase(t, 0, w_star @ one, w_star @ (one + two)))  # the sum of f* before t
    phases = p.induction(t, 0, T, (phase[t] == 0) | (phase[t] == 1) | (phase[t] == 2))(lambda _: [])

    def in_each_phase(goal: Term, reasons: Facts) -> Fact:
        following = p.have(phase[t + 1] == cases(phase[t] == 2, 0, phase[t] + 1))
        return by_values(p, goal, {phase[t]: (0, 1, 2)}, phases(t), reasons, first=[following])

    def is_one(value: Fact, state: Fact) -> Fact:
        explicit = value.rewrite(weights(t), state)
        return p.have(value.left == 1, explicit, in_each_phase(explicit.right == 1, orthonormal))

    at_the_state = p.for_all(t, 0, T)(lambda: is_one(own(t), states(t)))
    at_the_next = p.for_all(t, 0, T - 1)(lambda: is_one(ahead(t), states(t + 1)))

    def values() -> Facts:
        return [at_the_state(t), at_the_state(t + 1), at_the_next(t), rewards(t), others(t)]

    def regret() -> Facts:
        goal = b[t] ** 2 - td_star[t] ** 2 <= 2 * gamma * f_star[t]
        gain = p.have(goal, values(), p.square(f_star[t]), why="the regret is 1 − 2γ − f*² + 2γf*")
        explicit = others(t)[1].rewrite(states(t))
        adds_up = in_each_phase(explicit.right == so_far[t + 1] - so_far[t], [])
        return [gain, gamma * explicit, gamma * adds_up]

    return [
        summed(p, td_regret <= 2 * gamma * so_far[T], regret),
        summed(p, (instability == 0) & (error == T), values),
        p.assuming(w_star == zero(VECTOR))(lambda: summed(p, error_star == 0, lambda: others(t))),
        gamma * p.have(so_far[T] <= reach),
    ]


td_loss_counterexample_steady = Claim(
    "beyond.td-loss-counterexample.steady",
    "For γ ≥ 1/2, bounded regret on the TD loss and no instability at all can leave the error at 1",
    about=cycle,
    given=[T >= 1, n >= 2, gamma >= Fraction(1, 2), gamma < 1],
    then=[
        instability == 0,
        error == T,
        implies(w_star == zero(VECTOR), error_star == 0),
        td_regret <= 2 * gamma * reach,
    ],
    proof=_proof,
    reading="Three states in a plane, visited in turn, with no rewards. The comparator w* is arbitrary. "
    f"The weights are written down in advance, not learned. {CONJECTURE}",
    examples=[
        {"gamma": "1/2", "T": 4, "w_star": [0, 0]},
        {"gamma": "9/10", "T": 8, "w_star": ["1/2", "1/3"]},
    ],
)
