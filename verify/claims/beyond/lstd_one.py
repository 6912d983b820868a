"""LSTD(λ) has no relative loss bound at λ = 1 either, nor with a penalty: two trials can cost any amount."""

import numpy as np

from verify.vocabulary.fw import *

from tdcore import LSTD
from verify.claims.fw.section_8 import lam, sec_8_learner, sums
from verify.episodic import episode, episodic, z
from verify.lemmas.collinear import axis, inverse_on_the_axis

C = real("C")
pivot = (1 + a) / (1 + gamma * C)  # LSTD's matrix along e₁, after the first trial
described = [x[1] == axis, x[2] == C * pivot * axis, r[1] == 1, y[1] == 1, y[2] == 0]


def _episode(value: Evaluator) -> list[Series]:
    instances, rewards = np.array([value(axis), value(C * pivot * axis)]), value.arithmetic.array([1, 0])
    return [Series(each, 1) for each in (instances, rewards, value.convert([1, 1], episode.sort))]


family = Model(
    "one episode with x = (e₁, C(1 + a)/(1 + γC)·e₁) and r = (1, 0)",
    [x, r, episode],
    [a, gamma, C],
    _episode,
    [*described, episode[2] == episode[1]],
)


def _any_loss(p: Proof) -> Facts:
    first, second = map(p.given, described[:2])
    code, length = p.use(sec_8_learner)[0], p.have(axis @ axis == 1)
    matrix, vector = sums(substitute(z, {gamma: gamma * lam}), gamma, term(1))
    system = a * I + (pivot - a) * outer(axis, axis)
    known = p.have(a * I + matrix == system), p.have(vector == axis)
    inverse = p.use(inverse_on_the_axis, M=system, c=pivot, because=[length, p.sign(pivot)])
    wild = p.have(y_hat[2] == C, code(2).rewrite(*known, second), C * pivot * inverse)

    lost = p.have(loss[2] == 1 + C**2, p.have(y_hat[1] == 0, code(1)), wild)
    best = p.have(best_loss[2] <= 1, p.use(best_loss_is_least, T=2, w=zero(VECTOR)))
    relative = p.have(loss[2] - best_loss[2] >= C**2, lost, best)

    reach = (1 + a) / gamma
    below = p.have(C * pivot <= reach, p.sign(pivot / gamma))
    squares = [below * (C * pivot + reach), p.have(reach >= 1, p.sign((1 - gamma + a) / gamma)) * (1 + reach)]
    short = [p.have(norm2(x[i]) <= reach**2, squares, each, length) for i, each in ((1, first), (2, second))]
    return [*short, wild, relative, p.have(T == 2).map(function(T, relative_loss))]


lstd_one = Claim(
    "beyond.lstd-one",
    "For γ > 0 and every a, unclipped LSTD(1) has no relative loss bound, nor has LSTD(λ)",
    about=[family, runs(LSTD, a=a, lam=lam, outcomes=episodic, episode=episode)],
    given=[T == 2, gamma > 0, gamma <= 1, a >= 0, lam >= 0, lam <= 1, C >= 0],
    then=[
        (absolute(y[1]) <= 1) & (absolute(y[2]) <= 1),
        (norm2(x[1]) <= ((1 + a) / gamma) ** 2) & (norm2(x[2]) <= ((1 + a) / gamma) ** 2),
        y_hat[2] == C,
        relative_loss >= C**2,
    ],
    proof=_any_loss,
    reading="Not in the papers. C is any number, while T = 2, Y = 1 and X = (1 + a)/γ do not depend on it. "
    "So no function of T, n, a, γ, X and Y bounds the relative loss. The instances grow with a, and nothing "
    "is said of a penalty that is large beside X², or of clipped predictions.",
    examples=[
        {"T": 2, "gamma": 1, "lambda": 1, "a": 0, "C": 1000},
        {"T": 2, "gamma": "1/2", "lambda": 1, "a": 3, "C": 10},
    ],
    idea="After one trial the learner's matrix is a + x₁(x₁ − γx₂). A second instance of bounded size "
    "takes that as close to 0 as one likes.",
    symbols={C: "the prediction that the stream forces"},
)
