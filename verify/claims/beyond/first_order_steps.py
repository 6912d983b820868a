"""What TD(λ) and Baird's residual algorithm compute. Neither paper analyses them."""

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4 import STREAM

step, lam, beta = real("step", r"\eta"), real("lambda"), real("beta")
j, k = integer("j"), integer("k")
delta = define("δ[#1]", t, r[t] + gamma * (w[t] @ x[t + 1]) - w[t] @ x[t], r"\delta_{#1}")


def _decayed(last: Term, now: Term) -> Term:
    return sum_of(k, 0, last, power(gamma * lam, now - k) * x[k])


trace_of_states = define("z[#1]", t, _decayed(t, t))
td = runs(tdcore.TD, after=[], step=step, lam=lam)


@lemma(t >= 0, trace_of_states[t] == gamma * lam * trace_of_states[t - 1] + x[t])
def trace_decays(p: Proof) -> Fact:
    """The trace is γλ times the last one, plus the new state."""
    return p.induct(j, -1, t - 1, _decayed(j, t) == gamma * lam * _decayed(j, t - 1))


def _moves_along_the_trace(p: Proof) -> Fact:
    holds = (lam == 0) | (td.state.z[t] == trace_of_states[t - 1])
    kept = p.induction(t, 0, T - 1, holds)(lambda _: p.use(trace_decays, t=t - 1))
    return p.for_all(t, 0, T - 1)(lambda: p.have(td_trace.then[0].args[1](t), kept(t), p.use(trace_decays)))


td_trace = Claim(
    "beyond.td-trace",
    "TD(λ) moves along the sum of the past states, each decayed by γλ a step",
    about=td,
    given=[*setting, step >= 0, lam >= 0, lam <= 1],
    then=each_step(w[t + 1] == w[t] + step * delta[t] * trace_of_states[t]),
    proof=_moves_along_the_trace,
    reading="This is Sutton's (1988) definition of TD(λ), on one episode. The code keeps the sum as it goes.",
    examples=[STREAM | {"step": "1/4", "lambda": share} for share in ("1/2", 0)],
)

_td_step, _residual_step = step * delta[t] * x[t], step * delta[t] * phi[t]
residual_mix = Claim(
    "beyond.residual-mix",
    "A step of Baird's residual algorithm is a mixture of those of TD(0) and residual gradient",
    about=runs(tdcore.ResidualMix, after=[], step=step, mix=beta),
    given=[*setting, step >= 0, beta >= 0, beta <= 1],
    then=each_step(w[t + 1] == w[t] + (1 - beta) * _td_step + beta * _residual_step),
    proof=lambda p: [],
    reading="This is Baird's (1995) definition. Both steps are taken from the same weights.",
    examples=[STREAM | {"step": "1/4", "beta": "1/3"}],
)
