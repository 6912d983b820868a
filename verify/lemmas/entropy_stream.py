"""One endless stream on which implicit learning with the entropy keeps returning to linear regret.

There is one feature, x = 1, and γ = 0. For N = 25, 2500, 250000, ... the rewards push the weight toward 0
until step N, while the steps are long. Then they pull it toward 1 until step 3N, with steps that are too
short to bring it back.
"""

from fractions import Fraction

from verify.lemmas.limits import not_sublinear_along
from verify.lemmas.logarithms import logarithm_gains
from verify.lemmas.norms import root_within
from verify.lemmas.roots import below_the_root, large_root
from verify.lemmas.words import *
from verify.sb import *

j, u, z = integer("j"), real("u"), real("z")
N = recursive("N[#1]", 0, 25, lambda t, before: cases(t > 3 * before, 100 * before, before), "N_{#1}", INT)
push = define("push[#1]", t, cases(t < N[t + 1], 4, -4), r"\pi_{#1}")
depth = recursive("depth[#1]", 0, 0, lambda t, before: before + 2 * push[t - 1] / sqrt(t), r"\zeta_{#1}")
w = define("w[#1]", t, exp(-depth[t]))
r = define("r[#1]", t, w[t + 1] - push[t])
loss = define("l̄[#1](#2)", [t, u], (u - r[t]) ** 2, r"\bar{l}_{#1}(#2)")
regret = total(loss(t)(w[t]) - loss(t)(1))
divergence = define("KL(#1, #2)", [u, z], u * (ln(u) - ln(z)) - u + z, r"\mathrm{KL}(#1, #2)")
objective = define("J[#1](#2)", [t, u], divergence(u)(w[t]) + loss(t)(u) / sqrt(t + 1))  # (22)


@lemma([u > 0, u <= 1, z > 0, z <= 1], [(u - z) ** 2 / 4 <= divergence(u)(z)])
def entropy_is_strongly_convex(p: Proof) -> list[Fact]:
    """On (0, 1], the entropy's divergence is at least a quarter of the squared distance."""
    mean = (u + z) / 2  # the tangent of ln there is closer than the one at z
    below = [p.use(logarithm_gains, low=z, high=mean), p.use(logarithm_gains, low=mean, high=u)]
    hellinger = p.have((u - z) ** 2 / (2 * (u + z)) <= divergence(u)(z), [each * u for each in below])
    return [hellinger, p.have(u + z <= 2) * p.square(u - z) * (1 / (u + z))]


@lemma(t >= 1, [sqrt(t + 1) - sqrt(t) <= 1 / (2 * sqrt(t)), 1 / (2 * sqrt(t)) <= sqrt(t) - sqrt(t - 1)])
def roots_grow(p: Proof) -> Facts:
    """The steps of √t lie on either side of its slope."""
    means = [p.have(2 * sqrt(t) * sqrt(k) <= t + k, p.square(sqrt(t) - sqrt(k))) for k in (t + 1, t - 1)]
    return [each * (1 / sqrt(t)) for each in (*means, large_root(p, t))]


@lemma(t >= 0, [N[t] >= 25, t <= 3 * N[t]], title="Where a step lies in its round")
def within_a_round(p: Proof) -> Fact:
    return p.induct(j, 0, t, (N[j] >= 25) & (j <= 3 * N[j]))


# A round starts before step N/25, and a step changes the depth by about 16 times the change in √t.
_least_depth = 16 * (cases(t <= N[t], sqrt(t + 1), 2 * sqrt(N[t]) - sqrt(t)) - sqrt(N[t]) / 5)


@lemma([t >= 0, t > N[t]], _least_depth >= 4)
def pulls_fall_short(p: Proof) -> Facts:
    """While the rewards pull, the bound on the depth is at least 4."""
    p.note(p.use(within_a_round))
    return [p.use(root_within, q=sqrt(t), c=7 * sqrt(N[t]) / 4)[1], p.use(below_the_root, c=5, q=N[t])]


@lemma(t >= 0, [depth[t] >= 0, (t <= N[t]) | (depth[t] >= 4)], title="The depth stays large")
def stays_deep(p: Proof) -> Facts:
    def just_begun(time: Term) -> Fact:
        return p.use(root_within, q=sqrt(time + 1), c=sqrt(N[time]) / 5)[1]

    def step() -> Facts:
        p.note(p.use(within_a_round, t=j - 1))

        @p.assuming(j > N[j])
        def pulled() -> Facts:
            roots = [p.use(below_the_root, c=sqrt(N[j]), q=each) for each in (j - 1, j)]
            return [p.use(pulls_fall_short, t=j), *roots]

        rounds = [p.if_equal(N[j], N[j - 1], sqrt), p.assuming(j > 3 * N[j - 1])(lambda: just_begun(j))]
        return [p.sign(1 / sqrt(j)), p.use(roots_grow, t=j), pulled, *rounds]

    holds = (depth[j] >= 0) & (depth[j] >= substitute(_least_depth, {t: j}))
    return [p.induct(j, 0, t, holds, step, just_begun(0 * t)), p.use(pulls_fall_short, discharge=False)]


@lemma(t >= 0, [w[t] > 0, w[t] <= 1, (t <= N[t]) | (5 * w[t] <= 1), ln(w[t]) == -depth[t]])
def weight_stays_low(p: Proof) -> Facts:
    """The weight is in (0, 1], and at most 1/5 while the rewards pull."""
    p.note(p.rule("exponential", p=-depth[t]))
    low = p.have(1 + depth[t] <= 1 / w[t], p.use(logarithm_gains, low=1, high=w[t])) * w[t]
    return [low, p.use(stays_deep)]


def _both_weights(p: Proof) -> None:
    large_root(p, t + 1)
    p.note([p.use(weight_stays_low, t=time) for time in (t, t + 1)])


@lemma([t >= 0, u > 0], objective(t)(w[t + 1]) <= objective(t)(u), title="The weight solves (22)")
def weight_solves_22(p: Proof) -> list[Fact]:
    """The slope of the objective is 0 at w[t + 1]."""
    _both_weights(p)
    apart = p.use(logarithm_gains, low=w[t + 1], high=u) * u
    return [apart, p.square(u - w[t + 1]) * (1 / sqrt(t + 1))]


_gain = Fraction(144, 25)


@lemma(t >= 0, loss(t)(w[t]) - loss(t)(1) >= cases(t < N[t + 1], -9, _gain), title="The regret of one step")
def one_regret(p: Proof) -> Facts:
    _both_weights(p)

    def phase(low: Term, high: Term, best: Fraction | int) -> list[Fact]:
        moves = p.have(high / low >= 1, p.use(logarithm_gains, low=high, high=low), p.sign(1 / sqrt(t + 1)))
        own = p.have(loss(t)(w[t]) >= 16, moves * low, p.square(high - low))
        return [own, p.have(r[t] - 1 <= best) * p.have(1 - r[t] <= best)]

    pushed = p.assuming(t < N[t + 1])(lambda: phase(w[t + 1], w[t], 5))
    return [pushed, p.assuming(t >= N[t + 1])(lambda: phase(w[t], w[t + 1], Fraction(16, 5)))]


@lemma([T >= 0, 3 * N[T] == T], regret >= 4 * T / 5)
def regret_of_a_round(p: Proof) -> Fact:
    """At the end of a round, the regret is at least 4T/5."""
    holds = substitute(regret, {T: j}) >= cases(j <= N[j], -9 * j, _gain * (j - N[j]) - 9 * N[j])
    return p.induct(j, 0, T, holds, lambda: [p.use(each, t=j - 1) for each in (one_regret, within_a_round)])


@lemma([], ~sublinear(regret), title="The regret on this stream is not sublinear")
def regret_keeps_returning(p: Proof) -> Fact:
    def end_of_the_round(time: Term) -> tuple[Term, list[Fact]]:
        end, size = 3 * N[time], p.note(p.use(within_a_round, t=time))
        return end, [size, p.use(regret_of_a_round, p.induct(j, time, end, N[j] == N[time]), T=end)]

    return not_sublinear_along(p, regret, Fraction(4, 5), end_of_the_round)
