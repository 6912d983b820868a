"""Forster and Warmuth's episodic setting (section 7). A new episode starts where the label changes."""

from collections.abc import Callable

import numpy as np

import tdcore
from verify.evaluation import Evaluator, Series
from verify.evaluation.models import Model
from verify.fw import A, T, gamma, k, r, s, t, x, y
from verify.language import (
    INT,
    VECTOR,
    cases,
    define,
    for_all,
    function,
    implies,
    integer,
    maximum,
    pinv,
    power,
    recursive,
    sequence,
    sum_of,
    zero,
)

episode = sequence("episode", INT, 1, T)
ell = integer("ell", r"\ell")

continues = define("continues[#1]", t, (t > 1) & (episode[t] == episode[t - 1]), r"\mathrm{continues}(#1)")
start = recursive(
    "start[#1]", 0, 1, lambda t, before: cases(continues[t], before, t), r"\mathrm{start}(#1)", sort=INT
)
# The discount from trial t − 1 to trial t.
carry = define("carry[#1]", t, cases(continues[t], gamma, 0), r"\mathrm{carry}_{#1}")


def _longest(episode: Series) -> Callable[[int], int]:
    def up_to(last: int) -> int:
        changes = np.flatnonzero(np.diff(episode.upto(last)))
        return int(np.diff(changes, prepend=-1, append=last - 1).max())

    return up_to


_longest_so_far = recursive(
    "longest_so_far[#1]",
    0,
    0,
    lambda t, before: maximum(before, t - start[t] + 1),
    r"\ell^{\max}_{#1}",
    sort=INT,
)
longest = define("longest[#1]", T, _longest_so_far[T], r"\mathrm{longest}(#1)", shortcut=_longest)
setting = [T >= 1, gamma >= 0, gamma <= 1]
episodes_short = longest[T] <= ell
tight_length = {ell: longest[T]}  # for `draw`

# (γ − γ^(t+1)) / (1 − γ), written so that it has a value at γ = 1.
geometric = define("g[#1]", t, sum_of(k, 1, t, power(gamma, k)))
trace_of_episode = define("ζ[#1]", t, sum_of(s, start[t], t, power(gamma, t - s) * x[s]), r"\zeta_{#1}")
b_tilde = define("b̃[#1]", t, sum_of(k, 1, t, r[k] * trace_of_episode[k]), r"\tilde{b}_{#1}")  # Table 3
unclipped_prediction = function(t, b_tilde[t - 1] @ pinv(A[t]) @ x[t])
z = recursive("z[#1]", 0, zero(VECTOR), lambda t, before: carry[t] * before + x[t], "z_{#1}")  # Table 4


def _outcomes(value: Evaluator, averaged: bool) -> list[Series]:
    rewards = value(r).entries
    stream = tdcore.Stream(rewards[:, None], rewards, value.real(gamma), value(episode).entries)
    return [Series(tdcore.outcomes(stream, averaged=averaged), 1)]


# The recurrence leaves y[T] open, so the last episode may go on after trial T. In a case it ends there.
episodic = Model(
    "the outcomes (7.1)",
    defines=[y],
    needs=[r, gamma, episode],
    compute=lambda value: _outcomes(value, averaged=False),
    follows=[for_all(t, 1, T - 1, y[t] == r[t] + carry[t + 1] * y[t + 1])],
    draw={r: function(t, y[t] - cases(t < T, carry[t + 1] * y[t + 1], 0))},
)
# (10.1), for trial s of an episode that ends at t. Nothing is assumed of the last episode, which may go on.
_weight = power(gamma, k - s)
average = sum_of(k, s, t, _weight * r[k]) / sum_of(k, s, t, _weight)
averaged = Model(
    "the outcomes (10.1)",
    defines=[y],
    needs=[r, gamma, episode],
    compute=lambda value: _outcomes(value, averaged=True),
    follows=[for_all(t, 1, T - 1, implies(~continues[t + 1], for_all(s, start[t], t, y[s] == average)))],
)
