"""Sequences of predictors to experiment with, as Sun and Bagnell's theorems see them: by their values.

Make one from numbers (`predictors`), from a run (`played`), from the dials `offset` and `fading`, or have
the search find one (`worst_within`). `verify.figures.bellman` draws them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any

import numpy as np

import tdcore
from tdcore import InputError, Learner, Stream
from tdcore.numbers.arithmetic import require_range
from tdcore.numbers.rationals import parse_exact
from verify import sb
from verify.claims.sb.section_3 import lemma_3_1, thm_3_3_fixed
from verify.evaluation import Enclosures, Evaluator, Series
from verify.evaluation.models import Model
from verify.language import REAL, Term, function, name_of, real, sequence, sqrt
from verify.lemmas.prediction_errors import summed
from verify.sb import T, b, d, e, epsilon, f, f_next, gamma, r, t
from verify.search import attack
from verify.statements.assessment import assess, bind
from verify.statements.claim import Claim
from verify.statements.witness import each_number
from verify.tactics import Fact, Proof


@dataclass(frozen=True, eq=False)
class Predictors:
    """Exact values for `gamma`, `r`, `tail`, `f`, `f_next` and `f_star`, the variables of (9)."""

    values: dict[str, Any]

    @cached_property
    def _value(self) -> Evaluator:
        return bind(thm_3_3_fixed, self.values, Enclosures())

    def mean(self, total: Term) -> Fraction:
        """A sum such as `sb.regret`, divided by T. It is exact."""
        return exact(self._value.real(total / T).exact)

    @property
    def ratio(self) -> Fraction:
        """Σe²/Σe*², which no constant in (3) can be below if it persists."""
        return self.mean(sb.error) / self.mean(sb.error_star)

    def values_for(self, claim: Claim) -> dict[str, Any]:
        return {name: self.values[name] for name in map(name_of, claim.inputs) if name in self.values}

    def satisfies(self, claim: Claim = thm_3_3_fixed, **others: Any) -> bool:
        """Whether the hypotheses and the conclusion hold, exactly. By default the claim is (9), corrected."""
        return assess(claim, self.values_for(claim) | others).outcome == "holds"

    def __repr__(self) -> str:
        return f"<{len(self.values['r'])} steps of predictors at gamma = {self.values['gamma']}>"


def exact(number: Any) -> Fraction:
    """A rational as it is, and a float or a string as the decimal that it shows."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return parse_exact(str(number))


def predictors(
    gamma: Any,
    f: Sequence[Any],
    f_next: Sequence[Any] | None = None,
    r: Sequence[Any] | None = None,
    f_star: Sequence[Any] | None = None,
    tail: Any = 0,
) -> Predictors:
    """From f_t(x_t) and f*(x_t) for t = 0, ..., T, and from f_t(x_{t+1}) and r_t for t < T.

    Without `f_next` the sequence is perfectly stable. The rewards, f* and v_T = `tail` are 0 unless given.
    """
    if np.ndim(np.array(f, dtype=object)) != 1 or (steps := len(f) - 1) < 1:
        raise InputError("f must list at least two numbers, f_0(x_0) to f_T(x_T)")
    given = {"gamma": gamma, "tail": tail, "f": f, "f_next": f_next, "r": r, "f_star": f_star}
    defaults = {"f_next": f[1:], "r": [0] * steps, "f_star": [0] * (steps + 1)}
    values = {
        name: each_number(exact, defaults[name] if each is None else each) for name, each in given.items()
    }
    bind(thm_3_3_fixed, values | {"T": steps}, Enclosures())  # which names a list of the wrong length
    if not 0 <= values["gamma"] < 1:
        raise InputError(f"gamma must be at least 0 and below 1, not {gamma}")
    return Predictors(values)


def played(learner: Learner, stream: Stream, comparator: Any = None, tail: Any = 0) -> Predictors:
    """A run of any learner, with the arguments of `tdcore.terms`. An `Example` unpacks into them."""
    if stream.episodic:
        raise InputError("Sun and Bagnell's theorems are about one connected stream, not about episodes")
    run, v = tdcore.terms(learner, stream, comparator, tail=tail), tdcore.outcomes(stream, tail=tail)
    v = np.append(v, tail)
    own = np.append(run.e, run.e_next[-1]) + v
    best = np.append(run.e_star, run.e_star_next[-1]) + v
    return predictors(stream.gamma, own, own[1:] + run.epsilon, list(stream.r), best, tail)


def _positive(gamma: Any) -> Fraction:
    if not (rate := exact(gamma)) > 0:
        raise InputError(f"these sequences divide by gamma, so it must be above 0, not {gamma}")
    return rate


def offset(T: int, gamma: Any, amplitude: Any = 1, stability: Any = 0) -> Predictors:
    """Always off by the amplitude a. At x_{t+1}, f_t is off by a/γ at stability 0, and by a at stability 1.

    At 0 this is the sequence of Theorems 2.1 and G.1. At 1 no predictor contradicts the next.
    """
    a, share = exact(amplitude), exact(stability)
    require_range("stability", share, 0, 1)
    require_range("T", T, 1)
    return predictors(gamma, [a] * (T + 1), [a * (share + (1 - share) / _positive(gamma))] * T)


def fading(T: int, gamma: Any, amplitude: Any = 1, half_life: Any = 10) -> Predictors:
    """The sequence of Theorem 2.1 with the offset a/(1 + t/half_life): it is stable and has no regret."""
    require_range("half_life", exact(half_life), 0, strict=True)
    require_range("T", T, 1)
    offsets = [exact(amplitude) / (1 + step / exact(half_life)) for step in range(T + 1)]
    return predictors(gamma, offsets, [each / _positive(gamma) for each in offsets[:-1]])


amplitude, budget, last = real("amplitude", "a"), real("budget", "B"), real("last")
jump = sequence("jump", REAL, 0, T - 1)
ceiling = (gamma**2 * budget * T + gamma * (1 - gamma) * amplitude**2) / (1 - gamma) ** 2


def _no_loss(value: Evaluator) -> list[Series]:
    """With b = 0, e_t = γ(e_{t+1} + ε_t): the errors are discounted sums, as outcomes are."""
    steps, rate = value(jump).entries, value.real(gamma)
    sums = tdcore.outcomes(Stream(steps[:, None], steps * rate, rate), tail=value.real(last))
    own = np.concatenate([sums, value.arithmetic.array([value.real(last)])])
    zeros = value.arithmetic.zeros(len(own))
    return [Series(each, 0) for each in (zeros, zeros[1:], own, own[1:] + steps)]


# Only differences from the outcomes matter, so nothing is lost by taking those to be 0.
consistent = Model(
    "predictors with no Bellman error",
    defines=[sb.v, r, f, f_next],
    needs=[jump, last, gamma],
    compute=_no_loss,
    follows=[sb.recurrence, sb.each_step(b[t] == 0), e[T] == last],
)


def _within_budget(p: Proof) -> Fact:
    def step() -> Fact:
        return p.have(d[t] == gamma * epsilon[t], p.at(t), why="b = 0").map(lambda z: z**2)

    ends = [p.given(last**2 <= amplitude**2), p.given(e[T] == last).map(lambda z: z**2), p.square(e[0])]
    total = p.have(
        (1 - gamma) ** 2 * sb.error <= (1 - gamma) ** 2 * ceiling,
        p.use(lemma_3_1),
        summed(p, sb.total(d[t] ** 2) == gamma**2 * sb.instability, step),
        gamma**2 * p.given(sb.instability <= budget * T),
        gamma * (1 - gamma) * p.have(e[T] ** 2 - e[0] ** 2 <= amplitude**2, ends),
        why="Lemma 3.1 and the budget",
    )
    return total * (1 / (1 - gamma) ** 2)


# The search draws a direction, and spends all the budget on it but for a margin against rounding.
_spend = sqrt(budget * T / sb.total(jump[t] ** 2)) * Fraction(9999, 10000)
within_budget = Claim(
    "explorer.budget",
    "With no Bellman error, a budget of instability caps the prediction error",
    about=consistent,
    given=[*sb.setting, budget >= 0, last**2 <= amplitude**2, sb.instability <= budget * T],
    then=sb.error <= ceiling,
    proof=_within_budget,
    reading="The instabilities ε[t] (`jump` in a case) and the last error fix a sequence with b = 0.",
    draw={jump: function(t, jump[t] * _spend)},
)


def worst_within(
    budget: Any, gamma: Any, T: int = 40, amplitude: Any = 1, evaluations: int = 3000, seed: int = 0
) -> Predictors:
    """The largest prediction error that the search finds among sequences with no Bellman error.

    Their mean instability is at most `budget`, and their final error e_T is within `amplitude`.
    """
    require_range("budget", exact(budget), 0)
    settings = {"budget": budget, "gamma": gamma, "T": T, "amplitude": amplitude}
    found = attack(within_budget, settings, evaluations=evaluations, seed=seed, shrink=False)
    if found.worst is None:
        raise InputError(found.objection)
    value = bind(within_budget, found.worst.values, Enclosures())
    return predictors(gamma, *([number.exact for number in value(each).entries] for each in (f, f_next)))
