"""Shifting comparators, for a learner that is told the segments. It pays what section 10 hopes for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.vocabulary.fw import *

from tdcore import Array, Learner, Number, State, Task, add_scaled
from verify.claims.fw.section_3 import charge_is_bounded, vovk_on_any_stream
from verify.claims.fw.section_3_ridge import X, instances_bounded
from verify.claims.fw.section_5 import next_inverse
from verify.episodic import continues, episode, start


@dataclass(frozen=True)
class RestartedVovk(Learner):
    """Vovk's algorithm for a > 0, started afresh after each episode."""

    a: Number = 1

    def start(self, task: Task) -> dict[str, Any]:
        fresh = task.identity(task.n) / self.a
        return {"A_inv": fresh.copy(), "fresh": fresh, "b": task.zeros(task.n)}

    @staticmethod
    def predict(s: State, x: Array) -> Number:
        image = s.A_inv @ x
        s.A_inv[:] -= np.outer(image, image) / (1 + x @ image)  # (2.5)
        return s.b @ s.A_inv @ x

    @staticmethod
    def update(s: State, x: Array, r: Number, x_next: Array, end: int) -> None:
        add_scaled(s.b, r, x)
        if end:
            s.A_inv[:], s.b[:] = s.fresh, 0 * x


restarted = runs(RestartedVovk, a=a, outcomes=None, episode=episode)
i, j, past, length = integer("i"), integer("j"), integer("past"), integer("length")
u = sequence("u", VECTOR, 1, T)
steady = for_all(t, 2, T, implies(continues[t], u[t] == u[t - 1]))
given = [a > 0, outcomes_bounded, instances_bounded, steady]
regret = function(T, loss[T] - sum_of(t, 1, T, (y[t] - u[t] @ x[t]) ** 2))
price = function(length, n * Y**2 * ln(1 + length * X**2 / (a * n)))

# One segment has the trials past + 1, …, past + length. Numbered from 1, it is a stream of its own.
own = {each: function(i, each[past + i]) for each in (x, y)}
_one_start = for_all(t, past + 1, past + length, start[t] == past + 1)
segment = [past >= 0, length >= 1, past + length <= T, _one_start]


def _shifted(quantity: Term) -> Term:
    return substitute(quantity, own)


def _goes_on(p: Proof, place: Term) -> Fact:
    trial = past + place
    return p.have(continues[trial], p.given(_one_start)(trial), p.unfold(start[trial]))


@lemma(
    [a > 0, *segment, *restarted.follows],
    for_all(j, 1, length, y_hat[past + j] == _shifted(vovk_prediction(j))),
    title="Between restarts, the learner is Vovk's algorithm",
)
def is_vovk_on_a_segment(p: Proof) -> Fact:
    state, step = restarted.state, restarted.step
    fresh, moves = keeps(p, step.fresh, state.fresh[t] == I / a), [p.given(step.A_inv), p.given(step.b)]
    empty = p.have(_shifted(pinv(A[0])) == I / a, p.use(gram_is_invertible, x=own[x], t=0)[0] * (1 / a))
    holds = (state.A_inv[past + j] == _shifted(pinv(A[j - 1]))) & (state.b[past + j] == _shifted(b[j - 1]))

    @p.assuming(past >= 1)
    def after_a_restart() -> Facts:
        facts = [
            p.given(_one_start)(past + 1),
            p.unfold(start[past + 1]),
            p.use(start_is_earlier, t=past),
        ]
        return [p.have(~continues[past + 1], facts), fresh(past), *(each(past) for each in moves)]

    at_the_start = [p.if_equal(past + 1, 1, each) for each in (state.A_inv, state.b)]

    @p.induction(j, 1, length, holds, base=[after_a_restart, at_the_start, empty])
    def kept(before: Fact) -> Facts:
        known = before[0], before[1], p.use(next_inverse, x=own[x], t=j - 1)
        return [_goes_on(p, j), *(each(past + j - 1).rewrite(known) for each in moves)]

    @p.for_all(j, 1, length)
    def predictions() -> Fact:
        known = kept(j)[0], kept(j)[1], p.use(next_inverse, x=own[x], t=j)
        return p.given(restarted.predicts)(past + j).rewrite(known)

    return predictions


_last = u[past + length]


@lemma(
    [*given, *segment, *restarted.follows],
    regret(past + length) - regret(past) <= a * norm2(_last) + price(length),
    title="The relative loss of one segment",
)
def one_segment(p: Proof) -> Facts:
    """Theorem 3.1, for the segment's own stream."""
    predictions, first = p.use(is_vovk_on_a_segment), u[past + 1]
    same = p.induction(j, 1, length, u[past + j] == first)(lambda _: _goes_on(p, j))
    theirs = _shifted(sum_of(t, 1, j, (y[t] - vovk_prediction(t)) ** 2) - loss_of(j)(first))
    alone: dict[str, Any] = {"x": own[x], "T": length}
    return [
        p.induct(j, 0, length, regret(past + j) - regret(past) == theirs, lambda: [predictions(j), same(j)]),
        same(length).map(lambda z: a * norm2(z)),
        [p.use(each, y=own[y], **alone) for each in (vovk_on_any_stream, charge_is_bounded)],
        p.use(best_loss_is_least, y=own[y], w=first, **alone),
        Y**2 * p.use(leverages_below_log_determinant, **alone)[1],
        Y**2 * p.use(log_determinant_bound, R=X**2, **alone),
    ]


cost = define("cost[#1]", t, a * norm2(u[t]) + price(t - start[t] + 1), r"\mathrm{cost}_{#1}")
finished = function(T, sum_of(t, 1, T - 1, cases(continues[t + 1], 0, cost[t])))


def _all_segments(p: Proof) -> Facts:
    @p.for_all(k, 1, T)
    def current() -> Fact:
        p.note(p.use(start_is_earlier, t=k))
        holds = implies(start[j] <= i, start[i] == start[j])
        same_start = p.for_all(i, start[k], k)(lambda: p.induct(j, i, k, holds, lambda: p.unfold(start[j])))
        return p.use(one_segment, same_start, past=start[k] - 1, length=k - start[k] + 1)

    before = function(i, regret(i - 1))
    holds, first = before(start[j]) <= finished(j), p.have(start[1] == 1).map(before)
    paid = p.induct(j, 1, T, holds, lambda: [by_episode_start(p, j, before), current(j - 1)], first)
    return [paid, current(T)]


_CASE = {"a": 1, "X": 2, "Y": 1, "episode": [1, 1, 2], "x": [[1], [2], [1]], "y": [1, 1, -1]}
restarts = Claim(
    "beyond.shifting.told",
    "Told where the segments end, a restarted Vovk's algorithm pays the sum of the logs of their lengths",
    about=restarted,
    given=[T >= 1, *given],
    then=regret(T) <= finished(T) + cost[T],
    proof=_all_segments,
    reading="Not in the papers. Here γ = 0, the segments are the episodes, and the comparator u[t] is "
    "constant on each. A segment is charged its cost at its last trial. Section 10 asks for this without "
    "being told the segments.",
    examples=[_CASE | {"u": [["1/2"], ["1/2"], ["-1/2"]]}],
    draw={u: function(t, sequence("v", VECTOR, 1, T)[start[t]])},
    symbols={u: "the comparator at each trial", X: "a bound on the length of an instance"},
)
