"""Shifting comparators, which section 10 leaves open, for a learner that is not told the segments.

It mixes copies of Vovk's algorithm that started at different times: Hazan and Seshadhri's
follow-the-leading-history. The mixing step is proved, and the whole bound is attacked.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.vocabulary.fw import *

import tdcore
from tdcore import Array, Learner, Number, State, Task

i, m, mean, advised = integer("i"), integer("m"), real("mean"), real("advised")
outcome, share, advice = real("outcome"), sequence("share", REAL, 1, m), sequence("advice", REAL, 1, m)
eta = 1 / (16 * Y**2)


def gain(theirs: Term) -> Term:
    """The factor on an expert's weight: above 1 if it lost less than the mean did."""
    return exp(eta * ((outcome - mean) ** 2 - (outcome - theirs) ** 2))


_tangent = 1 + 2 * eta * (outcome - mean) * (advised - mean)


@lemma([Y > 0, *(absolute(each) <= Y for each in (outcome, mean, advised))], gain(advised) <= _tangent)
def below_the_tangent(p: Proof) -> Facts:
    """An expert's gain lies below its tangent at the mean.

    The square loss is exp-concave. The rate 1/(16Y²) is half the largest that holds, since ln is
    known only by its tangent.
    """
    ours, theirs = outcome - mean, outcome - advised
    within = partial(p.use, product_of_bounded, first=ours, Y=2 * Y, bound=2 * Y)
    small = [within(second=each)[0] * eta for each in (ours, theirs)]
    room = p.have(4 * eta * ours**2 <= _tangent, small)
    p.note(p.have(_tangent > 0, small[1], p.sign(eta * ours**2)))
    exponent, logarithm = eta * (ours**2 - theirs**2), p.use(logarithm_gains, low=1, high=_tangent)
    smaller = p.have(exponent <= ln(_tangent), logarithm, room * (eta * (advised - mean) ** 2 / _tangent))
    gains = p.use(logarithm_gains, low=_tangent, high=gain(advised))
    return p.have(_tangent / gain(advised) >= 1, gains, smaller) * gain(advised)


def _total(last: Term, factor: Term | int = 1) -> Term:
    return sum_of(i, 1, last, share[i] * factor)


def _mixing_step(p: Proof) -> Facts:
    slope = 2 * eta * (outcome - mean)
    holds = _total(k, gain(advice[i])) <= _total(k) + slope * (_total(k, advice[i]) - mean * _total(k))
    experts = p.induct(k, 0, m, holds, lambda: share[k] * p.use(below_the_tangent, advised=advice[k]))
    return [experts, slope * p.given(_is_the_mean)]


_is_the_mean = mean * _total(m) == _total(m, advice[i])
_experts = [for_all(i, 1, m, share[i] >= 0), for_all(i, 1, m, absolute(advice[i]) <= Y)]
mixing_step = Claim(
    "beyond.shifting.step",
    "Predicting the weighted mean of any experts never adds to their total weight",
    given=[m >= 1, Y > 0, absolute(outcome) <= Y, absolute(mean) <= Y, *_experts, _is_the_mean],
    then=_total(m, gain(advice[i])) <= _total(m),
    proof=_mixing_step,
    reading="Not in the papers. This is one trial, and is about no learner's code. If all the weights ever "
    "given out add up to 1, then over its life the mean loses at most 16Y² ln(1/π) more than an expert that "
    "began with π.",
    examples=[{"Y": 1, "outcome": 1, "share": [1, 3], "advice": [1, -1], "mean": "-1/2"}],
    draw={mean: _total(m, advice[i]) / _total(m)},
    symbols={
        m: "the number of experts",
        share: "the experts' weights",
        advice: "the experts' predictions",
        mean: "the weighted mean of the experts' predictions",
        outcome: "the outcome of the trial",
        Y: "a bound on the outcome and on the predictions",
    },
)


@dataclass(frozen=True)
class LeadingHistory(Learner):
    """Trial t starts a copy of Vovk's algorithm, which lives for 2ᵏ trials if t is 2ᵏ times an odd number.

    So the living copies are the binary digits 1 of t, and a trial costs n² log t. It needs a > 0 and Y > 0.
    """

    a: Number = 1
    Y: Number = 1

    def start(self, task: Task) -> dict[str, Any]:
        copies, size = task.horizon.bit_length(), task.n
        each = {"A_inv": task.zeros(copies, size, size), "b": task.zeros(copies, size)}
        each |= {"share": task.zeros(copies), "advice": task.zeros(copies)}
        each |= {"fresh": task.identity(size) / self.a, "t": np.zeros(1, int)}
        return each | {"mean": task.zeros(1), "one": task.number(1)}

    @staticmethod
    def predict(s: State, x: Array) -> Number:
        s.t[0] += 1
        trial = int(s.t[0])
        living = _digits(trial)
        newest = living[0]
        s.A_inv[newest], s.b[newest], s.share[newest] = s.fresh, 0 * x, s.one / (trial * (trial + 1))
        for k in living:
            image = s.A_inv[k] @ x
            s.A_inv[k] -= np.outer(image, image) / (1 + x @ image)  # (2.5)
            s.advice[k] = tdcore.clip(s.b[k] @ s.A_inv[k] @ x, s.Y)
        s.mean[0] = s.share[living] @ s.advice[living] / s.share[living].sum()
        return s.mean[0]

    @staticmethod
    def update(s: State, x: Array, r: Number, x_next: Array, end: int) -> None:
        for k in _digits(int(s.t[0])):
            s.b[k] += r * x
            s.share[k] *= tdcore.exp(((r - s.mean[0]) ** 2 - (r - s.advice[k]) ** 2) / (16 * s.Y**2))


def _digits(trial: int) -> list[int]:
    return [k for k in range(trial.bit_length()) if trial >> k & 1]


u = sequence("u", VECTOR, 1, T)
_of_a_segment = a * norm2(u[t]) + n * Y**2 * ln(1 + T * X2[T] / (a * n)) + 16 * Y**2 * ln(T * (T + 1))
_segments = sum_of(t, 1, T, cases((t > 1) & (norm2(u[t] - u[t - 1]) == 0), 0, _of_a_segment))
_CASE = {"a": 1, "Y": 1, "x": [[1], [1], [2], [1]], "y": [1, 1, -1, "-1/2"]}

shifting = Claim(
    "beyond.shifting",
    "Without knowing the k segments, a mix of restarted copies of Vovk's algorithm pays of order k·n·ln²T",
    about=runs(LeadingHistory, a=a, Y=Y, outcomes=None),
    given=[T >= 1, a > 0, Y > 0, outcomes_bounded],
    then=loss[T] - sum_of(t, 1, T, (y[t] - u[t] @ x[t]) ** 2) <= (1 + ln(T) / ln(2)) * _segments,
    reading="Not in the papers. Here γ = 0. The comparator u[t] is any sequence, and pays once for each "
    "segment on which it is constant. Section 10 asks for more: n² time a trial, and the logs of the "
    "segments' lengths. The bound is above the trivial 4Y²T until T is in the hundreds, so an attack on "
    "short streams says little.",
    missing="That the code's copies are runs of Vovk's algorithm, mixed as in beyond.shifting.step: the "
    "reader cannot follow a loop over copies. And that the lives of 1 + log₂T copies cover any segment, "
    "since each ends where one at least twice as long begins. On each life, fw.thm-3.1 and the mixing step "
    "give one term.",
    examples=[_CASE | {"u": [[1], [1], ["-1/2"], ["-1/2"]]}],
    symbols={u: "the comparator at each trial"},
)
