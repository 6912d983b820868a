"""Off-policy, a trial's next state is not the one that the learner visits next. Then TD(0) can diverge."""

from fractions import Fraction

from verify.vocabulary.fw import *

from tdcore import TD, ResidualGradient

step, u = real("step", r"\eta"), vector("u")
td, rg = (runs(learner, next_state=x_next, step=step) for learner in (TD, ResidualGradient))

# Every trial goes from a state of value w to one of value 2w. One reward moves the weights off 0.
w_to_2w = [
    norm2(u) == 1,
    for_all(t, 1, T, (x[t] == u) & (x_next[t] == 2 * u) & (r[t] == cases(t == 1, 1, 0))),
]
drift = 2 * gamma - 1
DRAW = {x: function(t, u), x_next: function(t, 2 * u), r: function(t, cases(t == 1, 1, 0))}
EXAMPLE = {"gamma": "9/10", "step": "1/10", "u": [1], "x": [[1]] * 3, "x_next": [[2]] * 3, "r": [1, 0, 0]}
STATE = {u: "the unit vector along which both states lie"}
SOURCE = "The example is Tsitsiklis and Van Roy's (1996), in the form that Sutton and Barto's book gives it"


def _geometric(p: Proof, run: Run, first: Term, ratio: Term) -> Fact:
    """After the reward, each trial multiplies the weights by the ratio."""

    def trial(index: Term) -> Fact:
        example = p.given(w_to_2w[1])(index)
        return p.given(run.step.w)(index).rewrite(example[0], example[1], example[2])

    start = trial(term(1)).rewrite(p.given(run.start.w))
    holds = weights[k + 1] == first * power(ratio, k - 1) * u
    return p.induction(k, 1, T, holds, base=start)(lambda before: trial(k).rewrite(before))(T)


def _diverges(p: Proof) -> Facts:
    ratio, gain = 1 + step * drift, step * drift
    p.note(p.sign(gain))

    @p.induction(k, 0, T, power(ratio, k) >= 1 + k * gain)
    def bernoulli(before: Fact) -> Facts:
        return [before * ratio, p.have(k - 1 >= 0) * p.sign(gain**2)]

    exact = _geometric(p, td, step, ratio)
    return [exact, exact.map(lambda z: z @ u), step * bernoulli(T - 1)]


td_diverges = Claim(
    "classic.off-policy-td",
    "Off-policy TD(0) diverges on w → 2w, for every step size and every γ > 1/2",
    about=td,
    given=[*setting, gamma > Fraction(1, 2), step > 0, *w_to_2w],
    then=[
        weights[T + 1] == step * power(1 + step * drift, T - 1) * u,
        step + (T - 1) * step**2 * drift <= weights[T + 1] @ u,
    ],
    proof=_diverges,
    reading=f"{SOURCE}. The learner starts from w = 0, so the first trial has a reward of 1. From then on "
    "w = 0 would make no error, and yet the weights grow geometrically.",
    examples=[EXAMPLE],
    draw=DRAW,
    symbols=STATE,
)


def _shrinks(p: Proof) -> Facts:
    ratio = 1 - step * drift**2
    below_one = p.have(ratio**2 <= 1, p.given(step * drift**2 <= 2) * p.sign(step * drift**2))

    @p.induction(k, 0, T, power(ratio, k) ** 2 <= 1)
    def small(_: Fact) -> Fact:
        return below_one * p.square(power(ratio, k - 1))

    exact = _geometric(p, rg, -step * drift, ratio)
    return [exact, exact.map(norm2), small(T - 1) * (step * drift) ** 2]


rg_does_not = Claim(
    "classic.off-policy-rg",
    "Residual gradient does not diverge on w → 2w, unless its step is above 2/(2γ − 1)²",
    about=rg,
    given=[*setting, step > 0, step * drift**2 <= 2, *w_to_2w],
    then=[
        weights[T + 1] == -step * drift * power(1 - step * drift**2, T - 1) * u,
        norm2(weights[T + 1]) <= (step * drift) ** 2,
    ],
    proof=_shrinks,
    reading=f"{SOURCE}, and the remedy is Baird's (1995). Every step up to 2 will do, whatever γ is.",
    examples=[EXAMPLE],
    draw=DRAW,
    symbols=STATE,
)

phi = define("φ[#1]", t, x[t] - gamma * x_next[t], r"\phi_{#1}")
residuals = function(T, sum_of(t, 1, T, (w @ phi[t] - r[t]) ** 2))


def _stays_near(p: Proof) -> Facts:
    own = weights[k] @ phi[k] - r[k]

    def descent() -> Facts:
        short = p.have(step * norm2(phi[k]) <= 1, p.at(k)) * (step * own**2)
        return [p.given(rg.step.w)(k), short, step * p.square((weights[k] - w) @ phi[k])]

    return p.induct(k, 0, T, norm2(weights[k + 1] - w) <= norm2(w) + step * residuals[k], descent)


rg_stays_near = Claim(
    "classic.off-policy-rg.any",
    "With short steps, residual gradient strays from a w only as far as that w's Bellman errors allow",
    about=rg,
    given=[*setting, step > 0, for_all(t, 1, T, step * norm2(phi[t]) <= 1)],
    then=norm2(weights[T + 1] - w) <= norm2(w) + step * residuals[T],
    proof=_stays_near,
    reading="Baird (1995): residual gradient is gradient descent, in whatever order the transitions come. So "
    "if some w has no Bellman error, and step·‖φ‖² ≤ 1, the weights stay within ‖w‖ of it.",
    examples=[{name: value for name, value in EXAMPLE.items() if name != "u"} | {"w": ["1/2"]}],
)
