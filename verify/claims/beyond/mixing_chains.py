"""Corollary 6.2 for instances that depend on each other, as section 10 expects of rapidly mixing chains."""

import itertools
import math
from collections import Counter
from typing import Any

from verify.vocabulary.fw import *

from verify.claims.fw.exchangeability import in_the_mean, last_leverage
from verify.claims.fw.section_6 import constant, thm_6_1
from verify.claims.fw.section_6_trace import *
from verify.lemmas.blocks import block_in_range
from verify.lemmas.gram import gram_grows
from verify.lemmas.logarithms import harmonic_sum
from verify.probability import enumerated, require_small
from verify.probability.iid import chances, g, m, random_streams, swapped

i, tau, delta = integer("i"), integer("tau", r"\tau"), real("delta")
size = define("q[#1]", t, floor((t - 1) / tau) + 1, "q_{#1}")  # of t's residue class modulo τ, up to t
# The instances …, x[t − τ], x[t], numbered from 1.
_member = cases((i >= 1) & (i <= size[t]), x[t - (size[t] - i) * tau], zero(VECTOR))
residue_class = define("class[#1](#2)", [t, i], _member, r"x^{(#1)}_{#2}")


def in_class(last: Term, quantity: Term) -> Term:
    return substitute(quantity, {x: residue_class(last)})


own_leverage = function(j, in_class(j, leverage[size[j]]))


@for_each(j, 1, T)
def _fewer_instances(p: Proof) -> Fact:
    thinned, last = residue_class(j), size[j]
    p.note(p.use(block_in_range, t=j, l=tau))
    trial, gram = function(k, j - (last - k) * tau), function(k, in_class(j, A[k]))

    def added(place: Value, after: Value) -> Facts:
        instance = p.have(thinned(place) == x[trial(place)]).map(lambda z: (u @ z) ** 2)
        return [instance, p.use(gram_grows, s=after, t=trial(place) - 1)(u)]

    holds = u @ gram(k) @ u <= u @ A[trial(k)] @ u
    smaller = p.for_any(u)(lambda: p.induct(k, 1, last, holds, lambda: added(k, trial(k - 1)), added(1, 0)))
    semidefinite = p.use(gram_is_semidefinite, x=thinned, t=last)[0]
    facts = [semidefinite, p.use(instance_in_range, x=thinned, s=last, t=last)[0], smaller]
    order = p.use(pseudoinverse_reverses_order, facts, M=gram(last), N=A[j], v=thinned(last))[1]
    return p.have(leverage[j] <= own_leverage(j), order, p.have(thinned(last) == x[j]))


residue_classes = Claim(
    "beyond.mixing.classes",
    "A trial's leverage is at most its leverage within its residue class",
    given=[a >= 0, tau >= 1],
    then=for_all(j, 1, T, leverage[j] <= own_leverage(j)),
    proof=_fewer_instances,
    reading="Not in the papers. The right side is the leverage of x[j] when only the trials j, j − τ, j − "
    "2τ, … have been seen. So Σh is at most the sum of the τ classes' own sums.",
    examples=[{"a": each, "tau": 2, "x": [[1, 2], [2, 4], [1, 0], [-1, "1/2"], [1, 1]]} for each in (0, 1)],
    symbols={tau: "the spacing of the trials in a class"},
)

E, _needs, _point = random_streams(thm_6_1)
_swapped_class = substitute(swapped, {x: residue_class(j), t: size[j]})
_swaps_cost_little = for_all(s, 1, size[j], E(g(residue_class(j))) <= E(g(_swapped_class)) + delta)
_is_a_fraction = for_any(x, (g(x) >= 0) & (g(x) <= 1))
nearly_exchangeable = for_any(g, implies(_is_a_fraction, for_all(j, 1, T, _swaps_cost_little)))
stay = real("stay")


def _distance(chances: dict[tuple[int, ...], Any], trials: range, place: int) -> Any:
    """The total variation between the states at these trials, and the same with the last one at `place`."""
    excess: Counter[tuple[int, ...]] = Counter()
    for path, chance in chances.items():
        seen = [path[each] for each in trials]
        excess[tuple(seen)] += chance
        seen[place], seen[-1] = seen[-1], seen[place]
        excess[tuple(seen)] -= chance
    return sum(map(abs, excess.values())) / 2


def _chain(value: Evaluator) -> list[Any]:
    """E and the least δ, for a chain that stays where it is or else draws its state afresh."""
    require_small(value(m), value(T))
    fresh, lazy = chances(value), abs(value.real(stay))
    paths = {
        path: fresh[path[0]]
        * math.prod((fresh[new] + lazy * (new == old)) / (1 + lazy) for old, new in itertools.pairwise(path))
        for path in itertools.product(range(value(m)), repeat=value(T))
    }
    classes = [range(last % value(tau), last + 1, value(tau)) for last in range(value(T))]
    distances = [_distance(paths, trials, place) for trials in classes for place in range(len(trials))]
    return [enumerated([(chance, _point(value, path)) for path, chance in paths.items()]), max(distances)]


chain = Model(
    "instances whose residue classes are exchangeable up to δ",
    [E.symbol, delta],
    [*_needs, stay, tau],
    _chain,
    [*E.laws, nearly_exchangeable],
)
_factor = Y**2 * constant
_leverages = n * tau * (1 + ln(T)) + delta * T


def _expected_leverage(p: Proof) -> Fact:
    """The leverages in trial k's class, taken at one time, are nearly alike and add up to at most n."""
    last, thinned, within = size[k], residue_class(k), p.note(p.use(block_in_range, t=k, l=tau))[2]

    def fraction(instances: Term = x, trial: Term = last) -> Fact:
        return p.use(leverage_between_0_and_1, t=trial, x=instances)

    swaps = p.given(nearly_exchangeable)(function(x, leverage[last])).since(p.for_any(x)(fraction))(k)
    own = last_leverage(p, E, last, swaps, delta, {x: thinned}, n)
    fewer = E.pointwise(p, E(leverage[k]) <= E(own_leverage(k)), within=1)(
        lambda: [p.use(residue_classes)[0](k), fraction(thinned), fraction(x, k)]
    )
    return p.have(E(leverage[k]) <= n * tau / k + delta, fewer, own, within * (n / (k * last)))


def _on_average(p: Proof) -> Facts:
    holds = sum_of(t, 1, k, E(leverage[t])) <= n * tau * sum_of(t, 0, k - 1, 1 / (t + 1)) + delta * k
    summed = [p.induct(k, 0, T, holds, lambda: _expected_leverage(p)), E.of_sum(p, total_leverage)]
    leverages = p.have(E(total_leverage) <= _leverages, summed, n * tau * p.use(harmonic_sum, m=T))
    return [leverages, in_the_mean(p, E, a, _factor, lambda: p.use(thm_6_1)), _factor * leverages]


_CHAIN = {"gamma": "1/2", "Y": 1, "odds": [1, 2], "worth": [1, "-1/2"], "states": [[1], [5]], "stay": 3}
mixing = Claim(
    "beyond.mixing",
    "The expected relative loss of TLS when instances τ apart are nearly exchangeable",
    about=chain,
    given=[*setting, a >= 0, Y >= 0, tau >= 1],
    then=[E(total_leverage) <= _leverages, E(relative_loss) <= _factor * _leverages],
    proof=_on_average,
    reading="Not in the papers. The hypothesis is that, among x[j], x[j − τ], …, swapping x[j] with another "
    "moves their law by at most δ in total variation. With τ = 1 and δ = 0 this is Corollary 6.2. If a "
    "stationary chain is within β of its stationary law after τ steps, a coupling gives δ ≤ 2βT/τ, so with "
    "geometric mixing τ of order ln T gives n ln²T. That coupling is not checked. The laws of E are "
    "hypotheses, as in fw.cor-6.2. The attack draws from a chain on m states, with the odds `stay` of not "
    "moving.",
    examples=[{**_CHAIN, "a": 0, "tau": each, "drift": [0, "1/4", -2, 0]} for each in (1, 2)],
    idea="A trial's leverage is at most its leverage among the trials τ, 2τ, … before it. Those are "
    "nearly exchangeable, so their leverages are nearly alike in expectation, and they add up to at "
    "most n.",
    symbols={tau: "the spacing of the trials in a class", delta: "the most that a swap moves the law"},
)
