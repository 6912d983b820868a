"""Forster and Warmuth's setting, in their symbols. Trials are t = 1, ..., T."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

import tdcore
from verify.evaluation import Evaluator, Series
from verify.evaluation.models import Model
from verify.language import (
    REAL,
    VECTOR,
    I,
    Term,
    absolute,
    all_of,
    cases,
    define,
    for_all,
    function,
    integer,
    learned,
    maximum,
    norm2,
    outer,
    pinv,
    power,
    real,
    recursive,
    sequence,
    sum_of,
    term,
    vector,
    zero,
)
from verify.reading.recurrence import Trials
from verify.reading.runs import Run, run_of

gamma, a, Y = real("gamma"), real("a"), real("Y")
T, t, s, k = integer("T"), integer("t"), integer("s"), integer("k")
x = sequence("x", VECTOR, 1, T)
r, y = sequence("r", REAL, 1, T), sequence("y", REAL, 1, T)
x_next = sequence("x_next", VECTOR, 1, T, "x^{+}")  # for `next_state`: where each trial leads, off-policy
y_hat = learned("prediction", REAL, 1, T, r"\hat{y}")
weights = learned("weights", VECTOR, 1, T + 1, "w")  # those that a learner holds when trial t begins
w = vector("w")


def _regression(x: Series, y: Series | None, last: int) -> tdcore.Stream:
    instances = x.upto(last)
    return tdcore.Stream(instances, instances[:, 0] if y is None else y.upto(last), 0)


def _leverages(a: Any, x: Series) -> Series:
    return Series(tdcore.leverages(_regression(x, None, x.first + len(x.entries) - 1), a), 1)


def _best_loss(a: Any, x: Series, y: Series) -> Callable[[int], Any]:
    return lambda last: tdcore.best_linear(_regression(x, y, last), a)[1] if last else 0


def largest_norm2(x: Series) -> Callable[[int], Any]:
    def largest(last: int) -> Any:
        if (rows := x.upto(last)).dtype == float:
            return np.vecdot(rows, rows).max(initial=0)
        return reduce(tdcore.maximum, np.sum(rows**2, axis=1), 0)

    return largest


A = define("A[#1]", t, a * I + sum_of(s, 1, t, outer(x[s], x[s])))  # (2.4)
b = define("b[#1]", t, sum_of(s, 1, t, y[s] * x[s]))  # (2.3)
leverage = define("h[#1]", t, x[t] @ pinv(A[t]) @ x[t], shortcut=_leverages)
X2 = define(
    "X²[#1]",
    T,
    recursive("largest[#1]", 0, 0, lambda t, before: maximum(before, norm2(x[t])), r"\max \|x_{1..#1}\|^2")[
        T
    ],
    "X^2_{#1}",
    shortcut=largest_norm2,
)

loss = define("loss[#1]", T, sum_of(t, 1, T, (y[t] - y_hat[t]) ** 2), "L_{#1}")
loss_of = define("loss[#1](#2)", [T, w], sum_of(t, 1, T, (y[t] - w @ x[t]) ** 2), r"L_{#1}\left(#2\right)")
penalised_loss = define(  # (2.2)
    "penalised_loss[#1](#2)", [T, w], loss_of(T)(w) + a * norm2(w), r"L^{a}_{#1}\left(#2\right)"
)
# The infimum in (1.3). That A⁺b attains it is the claim fw.eq-2.2.
best_loss = define(
    "best_loss[#1]", T, penalised_loss(T)(pinv(A[T]) @ b[T]), "L^{*}_{#1}", shortcut=_best_loss
)
relative_loss = loss[T] - best_loss[T]  # (1.3)
total_leverage = sum_of(t, 1, T, leverage[t])
setting = [T >= 1, gamma >= 0, gamma < 1]
outcomes_bounded = for_all(t, 1, T, absolute(y[t]) <= Y)  # (5.1)


def _outcomes(value: Evaluator) -> list[Series]:
    rewards = value(r).entries
    sums = tdcore.outcomes(tdcore.Stream(rewards[:, None], rewards, value.real(gamma)))
    return [Series(np.concatenate([sums, value.arithmetic.zeros(1)]), 1)]


# The infinite sums (1.1) obey this recurrence, so whatever follows from it holds for them. It leaves
# y[T + 1] open. In a case, rewards after the last one are zero.
discounted = Model(
    "the outcomes (1.1)",
    defines=[y],
    needs=[r, gamma],
    compute=_outcomes,
    follows=[for_all(t, 1, T, y[t] == r[t] + gamma * y[t + 1])],
    draw={r: function(t, y[t] - gamma * cases(t < T, y[t + 1], 0))},
)


def _is_like_x(states: Any) -> bool:
    """Whether its entries line up with those of x, as the stream and the recurrence both take them to."""
    if not (isinstance(states, Term) and states.op == "variable" and states.sort == x.sort):
        return False
    return states.data[1].first is term(1) and states.data[1].last is T


def runs(
    learner: type,
    follows: Term | Sequence[Term] = (),
    outcomes: Model | None = discounted,
    episode: Term | None = None,
    next_state: Term | None = None,
    **parameters: Any,
) -> Run:
    """A tdcore learner, run on the stream. It defines `y_hat`, `weights` and the rest of its state.

    A proof may assume the recurrence that is read from its code, or `follows` if that is given. With
    `outcomes=None` this is linear regression: gamma is 0 and the learner is told y[t]. With a sequence for
    `next_state`, each trial is a transition by itself, from x[t] to next_state[t], and has no outcome.
    """
    signal, discount = (r, gamma) if outcomes else (y, term(0))
    if next_state is None:
        goes_on = t < T if episode is None else (t < T) & (episode[t + 1] == episode[t])
        ahead, end = cases(goes_on, x[t + 1], zero(VECTOR)), tdcore.TERMINAL
    else:
        if outcomes is not discounted or episode is not None:
            raise tdcore.InputError(
                "with `next_state` the trials are separate: leave out `outcomes` and `episode`"
            )
        if not _is_like_x(next_state):
            raise tdcore.InputError(
                "`next_state` takes a sequence of vectors for t = 1..T, such as fw.x_next"
            )
        goes_on, ahead, end, outcomes = ~all_of(), next_state[t], tdcore.TRUNCATED, None
    trials = Trials(t, term(1), T, T + 1, T, discount, x, signal, ahead, goes_on, end, weights, y_hat)

    def stream(value: Evaluator) -> tdcore.Stream:
        rows = value(x).entries, value(signal).entries
        if next_state is not None:
            return tdcore.Stream.from_transitions(*rows, value(next_state).entries, value.real(discount))
        return tdcore.Stream(*rows, value.real(discount), None if episode is None else value(episode).entries)

    return run_of(
        learner,
        parameters,
        trials,
        stream=stream,
        compute=lambda built, stream: [Series(tdcore.run(built, stream).predictions, 1)],
        defines=[y_hat],
        needs=[x, signal, discount, *(each for each in (episode, next_state) if each is not None)],
        after=[outcomes] if outcomes else [],
        follows=follows,
    )


z = recursive("z[#1]", 0, zero(VECTOR), lambda t, before: gamma * before + x[t], "z_{#1}")  # Table 2
b_tilde = define(  # (5.5)
    "b̃[#1]", t, sum_of(s, 1, t, sum_of(k, s, t, power(gamma, k - s) * r[k]) * x[s]), r"\tilde{b}_{#1}"
)
unclipped_prediction = function(t, b_tilde[t - 1] @ pinv(A[t]) @ x[t])
