"""No tuning of a gives TLS the bound (4.1), at any discount rate. Section 10 conjectures that one does."""

import numpy as np

from verify.vocabulary.fw import *

import tdcore
from verify.claims.beyond.vovk_tuning import *
from verify.claims.fw.section_6 import follows_table_1, unseen_part


def _examples(value: Evaluator) -> list[Series]:
    rewards = value.arithmetic.array([1 - value.real(gamma)] * (value(T) - 1) + [1])
    outcomes = tdcore.outcomes(tdcore.Stream(rewards[:, None], rewards, value.real(gamma)))
    padded = np.append(outcomes, value.arithmetic.zeros(1))
    return [family.compute(value)[0], Series(rewards, 1), Series(padded, 1)]


_follows = [described, *discounted.follows]
stream = Model("the examples of beyond.vovk-tuning, discounted", [x, r, y], [T, gamma], _examples, _follows)
shared = function(t, unit(1) @ z[t])  # the entry of the trace in the coordinate that all instances have


@lemma([*in_the_family, gamma >= 0, t >= 1, t <= T], [z[t - 1] @ x[t] == shared[t - 1], shared[t - 1] >= 0])
def trace_meets_a_later_instance(p: Proof) -> Fact:
    """The trace meets a later instance only in the shared coordinate."""
    holds = (z[j] @ x[t] == shared[j]) & (shared[j] >= 0)
    step = p.induction(j, 0, t - 1, holds)
    return step(lambda last: [p.have(x[j] @ x[t] == 1), p.use(one_instance, t=j)[1], gamma * last[1]])(t - 1)


@inductive_lemma([*in_the_family, gamma >= 0, t >= 0, t <= T], z[t] @ b[t] == (t + 1) * shared[t], j, 0, t)
def trace_meets_b(p: Proof, _: Fact) -> Facts:
    """The trace meets b in t + 1 times its shared coordinate."""
    known = [p.use(one_instance, t=j), p.use(earlier_instances, t=j)[0]]
    return [*known, gamma * p.use(trace_meets_a_later_instance, t=j)[0]]


_unseen = function(t, z[t - 1] @ pinv(A[t]) @ x[t])


@lemma([*in_the_family, a >= 0, gamma >= 0, t >= 1, t <= T], _unseen[t] >= 0)
def unseen_part_is_not_negative(p: Proof) -> Facts:
    """On these examples, the cross term of the unseen rewards is not negative."""
    later = p.use(trace_meets_a_later_instance)
    value = p.use(against_the_instance, spanned(p, z, t - 1, t), u=z[t - 1])
    return [value, later[0], p.use(trace_meets_b, t=t - 1), later[1] * (a / ((a + 1) * (a + t + 1)))]


def _worse_than_vovk(p: Proof) -> Facts:
    theirs = function(t, vovk_prediction(t))
    vovk_loss, unseen, table_1 = substitute(loss, {y_hat: theirs}), p.use(unseen_part), p.use(follows_table_1)

    def one_trial() -> Fact:
        vovk, one = vovk_prediction(j), p.given(described)(j)[1]
        signs = [p.sign(closed_form[j]), p.sign((a**2 + 3 * a + j + 1) / ((a + 1) * (a + j + 1)))]
        inside = p.have((vovk >= 0) & (vovk <= 1), p.use(prediction_in_closed_form, t=j), signs)
        gap = [unseen(j), gamma * p.use(unseen_part_is_not_negative, t=j)]
        lower = p.have(unclipped_prediction(j) <= vovk, gap, one)
        short = p.have(y_hat[j] <= vovk, table_1(j), lower, inside, why="TLS predicts less")
        return short * p.have(y_hat[j] + vovk <= 2 * y[j], short, inside, one)

    worse = p.induct(j, 0, T, vovk_loss[j] <= loss[j], one_trial)
    cubes = worse * (loss[T] ** 2 + loss[T] * vovk_loss[T] + vovk_loss[T] ** 2)
    return [p.use(loss_grows, prediction=theirs), worse, cubes]


tls_tuning = Claim(
    "beyond.tls-tuning",
    "No choice of a gives TLS the bound (4.1), whatever γ is",
    about=runs(tdcore.TLS, a=a, Y=Y, outcomes=stream),
    given=[*setting, a >= 0, n >= T + 1, Y >= 1],
    then=[*grows[:2], *grows[-2:]],
    proof=_worse_than_vovk,
    reading="Not in the papers. With w = e₁, K = 0, W = 1 and X² = 2, the right side of (4.1) is "
    "2(1 + γ)²/(1 − γ)² at every T. The loss is at least (T/4)^(1/3), so it passes that, and any multiple of "
    "it, even if a depends on T. At γ = 0 three trials are enough. The dimension grows with T, as (4.1) "
    "allows. Y is any bound on the outcomes.",
    examples=[{"gamma": each, "a": 1, "Y": 1, "T": 3, "n": 4} for each in ("1/2", 0)],
    idea="On the examples of beyond.vovk-tuning, Vovk's predictions fall short of the outcomes. TLS has "
    "seen only a part of each earlier outcome, and falls shorter still.",
)
