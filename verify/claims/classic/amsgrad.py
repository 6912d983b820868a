"""AMSGrad: Adam, but each entry is scaled by the largest v so far. So no step size ever grows."""

from dataclasses import dataclass
from typing import Any

from verify.vocabulary.oco import *

import tdcore
from tdcore.learners.family import Stepped, step_size
from verify.lemmas.prediction_errors import square_is_bounded

rate, epsilon = real("rate", r"\alpha"), real("epsilon")
beta1, beta2 = real("beta1", r"\beta_1"), real("beta2", r"\beta_2")


@dataclass(frozen=True, kw_only=True)
class AMSGrad(Stepped, tdcore.Optimiser):
    beta1: tdcore.Number = 0.9
    beta2: tdcore.Number = 0.999
    epsilon: tdcore.Number = 1e-8

    def start(self, task: tdcore.Task) -> dict[str, Any]:
        return super().start(task) | {name: task.zeros(task.n) for name in ("m", "v", "v_hat")}

    @staticmethod
    def learn(s: tdcore.State, g: tdcore.Array) -> None:
        s.m[:] = s.beta1 * s.m + (1 - s.beta1) * g
        s.v[:] = s.beta2 * s.v + (1 - s.beta2) * g * g
        s.v_hat[:] = tdcore.maximum(s.v_hat, s.v)
        H = tdcore.sqrt(s.v_hat) + s.epsilon
        s.w[:] -= step_size(s) * s.m / H
        tdcore.project_diagonal(s.w, s.ball, H)


amsgrad = runs(AMSGrad, convex_set, step=rate, schedule="sqrt-t", beta1=beta1, beta2=beta2, epsilon=epsilon)
m, v, v_hat = (function(t, entry(getattr(amsgrad.state, name)[t])) for name in ("m", "v", "v_hat"))
gap = function(t, entry(w[t] - w_star))
# H/α_t, of the step before t.
stiffness = define("K[#1, #2]", [t, i], (sqrt(v_hat[t]) + epsilon) * sqrt(t) / rate, "K_{#1,#2}")
reach = G / sqrt(1 - beta2)  # m²/H is never larger

m0, v0, peak, c = real("m0", "m_0"), real("v0", "v_0"), real("peak"), real("c")
_m1, _v1 = beta1 * m0 + (1 - beta1) * c, beta2 * v0 + (1 - beta2) * c**2
decays = [beta1 >= 0, beta1 < 1, beta2 >= 0, beta2 < 1]


def _averages(m: Term, v: Term, peak: Term) -> Term:
    return all_of(m**2 <= G**2, (1 - beta2) * m**2 <= peak, v >= 0, v <= peak, peak <= G**2)


@lemma([*decays, c**2 <= G**2, _averages(m0, v0, peak)], _averages(_m1, _v1, maximum(peak, _v1)))
def averages_stay(p: Proof) -> Facts:
    """One step keeps AMSGrad's m² and v̂ at most G², and (1 − β₂)m² at most v̂."""
    known, small, top = p.given(_averages(m0, v0, peak)), p.given(c**2 <= G**2), maximum(peak, _v1)
    mixed = p.have(_m1**2 <= beta1 * m0**2 + (1 - beta1) * c**2, p.square(m0 - c) * (beta1 * (1 - beta1)))
    old, new = p.have((1 - beta2) * m0**2 <= top), p.have((1 - beta2) * c**2 <= top, known[2] * beta2)
    return [
        p.have(_m1**2 <= G**2, mixed, known[0] * beta1, small * (1 - beta1)),
        p.have((1 - beta2) * _m1**2 <= top, mixed * (1 - beta2), old * beta1, new * (1 - beta1)),
        [p.sign(_v1), p.have(v0 <= G**2) * beta2, small * (1 - beta2)],
    ]


@lemma(
    [G > 0, beta2 < 1, epsilon > 0, _averages(m0, v0, peak)],
    [m0**2 <= reach * (sqrt(peak) + epsilon), sqrt(peak) >= 0, sqrt(peak) <= G],
)
def momentum_is_tamed(p: Proof) -> Facts:
    """AMSGrad's squared momentum is at most a multiple of its scale."""
    known, slack = p.given(_averages(m0, v0, peak)), sqrt(1 - beta2)
    roots = [p.rule("square-root", p=each) for each in (peak, 1 - beta2)]
    p.note([p.sign(slack), roots[0][0]])
    squared = p.have((slack * m0**2) ** 2 <= (G * sqrt(peak)) ** 2, known[1] * m0**2, known[0] * peak, roots)
    small = p.use(root_within, [squared, p.sign(G * sqrt(peak))], q=slack * m0**2, c=G * sqrt(peak))[1]
    return [small * (1 / slack), p.sign(reach * epsilon), p.use(root_within, roots, q=sqrt(peak), c=G)]


def _updates(p: Proof, when: Term) -> list[Fact]:
    step = amsgrad.step
    return [p.given(step.v_hat)(when)(i), p.given(step.v)(when)(i), p.given(step.m)(when).map(entry)]


def _keeps_averages(p: Proof) -> Fact:
    first = [p.given(getattr(amsgrad.start, name)) for name in ("m", "v", "v_hat")]

    @p.for_all(i, 1, n)
    def kept() -> Fact:
        @p.induction(t, 0, T, _averages(m[t], v[t], v_hat[t]), base=[first, p.square(G)])
        def so_far(before: Fact) -> Facts:
            slope, held = entry(g[t - 1]), by_names({m0: m[t - 1], v0: v[t - 1], peak: v_hat[t - 1]})
            small = p.use(square_is_bounded, p.given(coordinates_bounded)(t - 1)(i), q=slope, limit=G)
            after = p.use(averages_stay, [before, small], c=slope, **held)
            return after.rewrite([each.flipped for each in _updates(p, t - 1)])

        return so_far

    return kept


def _tamed(p: Proof, kept: Fact, when: Term) -> Fact:
    return p.use(momentum_is_tamed, kept(i)(when), m0=m[when], v0=v[when], peak=v_hat[when])


def _near(p: Proof, inside: Fact, when: Term) -> Fact:
    """The entry's squared distance from the comparator is at most D²."""
    apart = p.given(has_diameter)(w[when], w_star).since(inside(when))
    within = p.use(entry_within, apart, u=w[when] - w_star, c=D)
    return within[0] * within[1]


_share = (1 - beta1) * stiffness[t][i] * (gap[t] ** 2 - D**2) / 2 - beta1 * m[t] * gap[t]
_part = define("Φ[#1, #2]", [t, i], _share, r"\Phi_{#1,#2}")
potential, entries = function(t, over_entries(_part[t][i])), over_entries(term(1))
price = (1 + beta1) / 2 * reach


def _descends(p: Proof, kept: Fact, inside: Fact, count: Fact) -> Fact:
    root, size, K = large_root(p, t + 1), rate / sqrt(t + 1), stiffness[t + 1][i]

    def each() -> Facts:
        before, after, updates = _tamed(p, kept, t), _tamed(p, kept, t + 1), _updates(p, t)
        H, same = sqrt(v_hat[t + 1]) + epsilon, updates[0].map(sqrt)
        p.note([before[1], after[1], p.sign(sqrt(t)), p.have(same.right + epsilon > 0, same, after)])
        squares = [p.rule("square-root", kept(i)(when), p=v_hat[when]) for when in (t, t + 1)]
        higher = p.use(root_within, [squares, updates[0]], q=sqrt(v_hat[t]), c=sqrt(v_hat[t + 1]))[1]
        later = p.use(root_within, [root, p.rule("square-root", p=t)], q=sqrt(t), c=sqrt(t + 1))[1]
        stiffer = p.have(stiffness[t][i] <= K, higher * (sqrt(t) / rate), later * (H / rate))
        young = [fact * (rate / H / sqrt(t + 1)) for fact in (p.square(m[t + 1] - K * entry(move)), after[0])]
        paid = p.have(2 * m[t + 1] * entry(move) - K * entry(move) ** 2 <= reach * size, young)
        return [same.flipped, updates[2], (1 + beta1) * paid, (1 - beta1) * (stiffer * _near(p, inside, t))]

    projections = [
        nearer(p, amsgrad, point, inside(t)).rewrite(count(t)) * (weight * sqrt(t + 1) / rate)
        for point, weight in ((w_star, 1 - beta1), (w[t], beta1))
    ]
    product = p.use(inner_product_by_entries, u=g[t], v=w[t] - w_star)
    spent = potential[t] - potential[t + 1] + entries * price * size
    left = (1 - beta1) * product.right + projections[0].right + projections[1].right
    known = [projections, product, (1 - beta1) * p.given(convex.follows[0])(t)]
    return p.have((1 - beta1) * excess[t] <= spent, entrywise(p, left <= spent, each), known)


def _regret(p: Proof) -> Facts:
    kept, inside, count = _keeps_averages(p), in_the_set(p, amsgrad), counted(p, amsgrad)

    def at_the_ends() -> Facts:
        last = p.note(_tamed(p, kept, T))
        weight = [p.sign(stiffness[T][i] * gap[T] ** 2), last[2] * (sqrt(T) * D**2 / rate)]
        squares = [kept(i)(T)[0] * gap[T] ** 2, G**2 * _near(p, inside, T), p.sign(G * D)]
        pull = p.use(root_within, squares, q=m[T] * gap[T], c=G * D)[1]
        return [p.use(root_of_zero), [(1 - beta1) * each for each in weight], beta1 * pull]

    spent = potential[0] - potential[T] + entries * price * rate * total(1 / sqrt(t + 1))
    telescoped = summed(p, (1 - beta1) * regret <= spent, lambda: _descends(p, kept, inside, count))
    widest = (1 - beta1) * (G + epsilon) * D**2 * sqrt(T) / (2 * rate) + beta1 * G * D
    ends = entrywise(p, potential[0] - potential[T] <= entries * widest, at_the_ends)
    p.note(p.rule("coordinates")[0])
    slowly = p.use(sum_of_inverse_square_roots) * (n * price * rate)
    sums = [p.induct(i, 0, n, sum_of(i, 1, i, 1) == i), slowly]
    whole = (1 - beta1) * regret <= n * (widest + 2 * price * rate * sqrt(T))
    return p.have(whole, telescoped, ends, sums) * (1 / (1 - beta1))


_per_root = (G + epsilon) * D**2 / (2 * rate) + rate * (1 + beta1) / (1 - beta1) * reach
_PARAMETERS = {"rate": 1, "beta1": "1/2", "beta2": "3/4", "epsilon": "1/100"}

bound = Claim(
    "classic.amsgrad",
    "AMSGrad's regret is at most of order √T, for any β₁ and β₂ below 1",
    about=amsgrad,
    given=[*convex_set.setting, rate > 0, epsilon > 0, *decays, G > 0, coordinates_bounded],
    then=regret <= n * (_per_root * sqrt(T) + beta1 / (1 - beta1) * G * D),
    proof=_regret,
    reading="Reddi, Kale and Kumar's (2018) repair of Adam, which has no bias correction. Their bound "
    "depends on the data, and needs β₁ to decay. This is a worst-case bound for a constant β₁, after the "
    "argument of Alacaoglu, Malitsky, Mertikopoulos and Cevher (2020).",
    examples=[_PARAMETERS | {"g": [[-1], [-1], [3]], "G": 3, "D": 2, "shape": 1, "w0": [0], "w_star": [-1]}],
    idea="No step size ever grows, so the weighted distances from w* telescope as for gradient descent. "
    "Since (1 − β₁)g is the new momentum less β₁ times the old one, the momentum's part telescopes "
    "too.",
)
