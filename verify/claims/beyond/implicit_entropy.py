"""Implicit learning with the entropy can have linear regret, so section 4.2 needs a bounded divergence."""

from verify.vocabulary.sb import *

from verify.lemmas.entropy_stream import *


def _linear_regret(p: Proof) -> list[Fact]:
    return [
        p.use(regret_keeps_returning),
        p.for_all(t, 0, T)(lambda: p.use(weight_stays_low)),
        p.for_all(t, 0, T - 1)(lambda: [p.use(weight_stays_low, t=t + 1), p.use(weight_solves_22)]),
        p.use(regret_of_a_round, discharge=False),
    ]


implicit_entropy = Claim(
    "beyond.implicit-entropy",
    "With the entropy for R, implicit learning can have linear regret",
    given=[T >= 1, u > 0],
    then=[
        ~sublinear(regret),
        each_state((w[t] > 0) & (w[t] <= 1)),
        each_step(absolute(r[t]) <= 5),
        each_step(objective(t)(w[t + 1]) <= objective(t)(u)),
        implies(3 * N[T] == T, regret >= 4 * T / 5),
    ],
    proof=_linear_regret,
    reading="Not in the papers. This is the endless stream that refutes sb.sec-4.2, with γ = 0 and one "
    "feature x = 1. D is the divergence of the R of section 4.1.2, and J the objective of (22) with the step "
    "1/√(t + 1), so the weights are the implicit learner's, from w = 1. The comparator is 1. The mean regret "
    "is at least 4/5 at T = 75, 7500, 750000 and so on; nothing is said of the horizons between.",
    examples=[{"T": 75, "u": "1/2"}],
    symbols={u: "any positive weight, to compare the minimiser with"},
)
