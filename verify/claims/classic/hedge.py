"""Hedge: exponential weights on n experts, whose losses g[t] lie between 0 and 1."""

from dataclasses import dataclass

from verify.vocabulary.oco import *

import tdcore
from verify.lemmas.hoeffding import chances, hoeffding, in_the_unit_cube, values

eta = real("eta")

hoeffdings_lemma = Claim(
    "classic.hoeffding",
    "Hoeffding's lemma, for a distribution on n values between 0 and 1",
    given=hoeffding.given,
    then=ln(over_entries(entry(chances) * exp(eta * entry(values)))) - eta * (chances @ values) <= eta**2 / 8,
    proof=lambda p: p.use(hoeffding),
    reading="Hoeffding (1963). A fair coin comes as close to the bound as one likes, as η tends to 0.",
    examples=[{"chances": ["1/2", "1/2"], "values": [0, 1], "eta": "1/10"}],
    symbols={chances: "the distribution", values: "the values that it is on"},
)


@dataclass(frozen=True)
class Hedge(tdcore.Optimiser):
    eta: tdcore.Number = 1

    @staticmethod
    def learn(s: tdcore.State, g: tdcore.Array) -> None:
        s.w[:] *= tdcore.exp(-s.eta * g)
        s.w[:] /= s.w.sum()


hedge = runs(Hedge, simplex, eta=eta)
losses_bounded = each_step(in_the_unit_cube(g[t]))
positive, mass = function(t, each_entry(entry(w[t]) > 0)), function(t, over_entries(entry(w[t])))
raised = function(t, entry(w[t]) * exp(-eta * entry(g[t])))
Z = function(t, over_entries(raised[t]))
closeness = function(t, over_entries(entry(w_star) * ln(entry(w[t]))))


def _normaliser(p: Proof, when: Term, known: Fact) -> Fact:
    """Hoeffding's lemma for this step's Z, given that its weights are positive and add up to 1."""
    return p.use(hoeffding, [known, p.given(losses_bounded)(when)], chances=w[when], values=g[when], eta=-eta)


def _stays_a_distribution(p: Proof) -> Fact:
    start = p.given(hedge.start.w)
    count = p.induct(i, 0, n, sum_of(i, 1, i, entry(w[0])) == i * W / n, lambda: start(i))
    first = p.for_all(i, 1, n)(lambda: p.have(entry(w[0]) > 0, start(i), p.sign(W / n)))

    @p.induction(t, 0, T, positive[t] & (mass[t] == 1), base=[first, count])
    def kept(before: Fact) -> Facts:
        p.note(_normaliser(p, t - 1, before)[0])
        step = p.given(hedge.step.w)(t - 1)

        @p.for_all(i, 1, n)
        def above() -> Fact:
            return p.have(entry(w[t]) > 0, step(i), p.sign(step(i).right, before[0](i)))

        shares = sum_of(i, 1, i, entry(w[t])) * Z[t - 1] == sum_of(i, 1, i, raised[t - 1])
        return [above, p.induct(i, 0, n, shares, lambda: step(i) * Z[t - 1]) * (1 / Z[t - 1])]

    return kept


def _regret(p: Proof) -> Facts:
    p.note(p.rule("coordinates")[0])
    kept, comparator = _stays_a_distribution(p), p.given(simplex.contains(w_star))
    weight = comparator[1].left

    def gains() -> Facts:
        normaliser, product = _normaliser(p, t, kept(t)), p.use(inner_product_by_entries, u=g[t], v=w_star)

        def logarithm() -> Fact:
            factor, step = p.rule("exponential", p=-eta * entry(g[t])), p.given(hedge.step.w)(t)(i)
            p.note([factor, normaliser[0], kept(t)[0](i), kept(t + 1)[0](i)])
            same = p.have(entry(w[t + 1]) * Z[t] == raised[t], step).map(ln)
            left = p.rule("logarithm-of-a-product", p=entry(w[t + 1]), q=Z[t])
            right = p.rule("logarithm-of-a-product", p=entry(w[t]), q=factor[0].right)
            change = ln(entry(w[t + 1])) - ln(entry(w[t])) == -eta * entry(g[t]) - ln(Z[t])
            return p.have(change, same, left, right) * entry(w_star)

        drop = closeness[t] - closeness[t + 1] == eta * product.right + ln(Z[t]) * weight
        return [entrywise(p, drop, logarithm), normaliser[1], product, eta * p.given(convex.follows[0])(t)]

    def at_the_ends() -> Facts:
        p.note([comparator[0](i), kept(T)[0](i), p.sign(W / n)])
        uniform = p.have(entry(w[0]) * n == 1, p.given(hedge.start.w)(i)).map(ln)
        parts = p.rule("logarithm-of-a-product", kept(0)[0](i), p=entry(w[0]), q=n)
        small = p.use(entry_within, short, u=w[T], c=1)
        tangent = p.rule("logarithm-below-its-tangent", p=entry(w[T]))
        logarithms = [uniform, parts, tangent, p.use(logarithm_of_one)]
        return p.have(ln(entry(w[T])) - ln(entry(w[0])) <= ln(n), logarithms, small) * entry(w_star)

    size = entrywise(p, norm1(w[T]) == mass[T], lambda: kept(T)[0](i))
    short = p.use(short_in_l2, [size, kept(T)[1]], u=w[T], c=1)
    telescoped = summed(p, eta * regret <= closeness[T] - closeness[0] + eta**2 * T / 8, gains)
    ends = entrywise(p, closeness[T] - closeness[0] <= ln(n) * weight, at_the_ends)
    return p.have(eta * regret <= ln(n) + eta**2 * T / 8, telescoped, ends) * (1 / eta)


bound = Claim(
    "classic.hedge",
    "Hedge's regret is at most ln(n)/η + ηT/8, for losses between 0 and 1",
    about=hedge,
    given=[*simplex.setting, W == 1, eta > 0, losses_bounded],
    then=regret <= ln(n) / eta + eta * T / 8,
    proof=_regret,
    reading="The algorithm is that of Littlestone and Warmuth (1994) and of Freund and Schapire (1997). The "
    "constant is from Cesa-Bianchi and Lugosi's book (2006), Theorem 2.2. With η = √(8 ln(n)/T) the bound is "
    "√(T ln(n)/2), whose constant no learner can improve for large T and n. That is not checked here.",
    examples=[{"g": [[1, 0], [0, 1], ["1/2", 0]], "eta": 1, "W": 1, "w_star": [0, 1]}],
    idea="The potential is the mean logarithm of the weights under w*, which can gain at most ln n. By "
    "Hoeffding's lemma each step raises it by η times the regret, less η²/8 at most.",
)
