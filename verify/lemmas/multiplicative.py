"""One step of exponentiated gradient on one vector of positive weights. EG has one such vector, and EG± two.

The step multiplies `old` by exp(−push), entry by entry, and projects in the entropy's divergence to get
`new`. The projection is known by its first-order condition: `slope` is not negative toward any `aim` allowed.
"""

from verify.lemmas.entries import each_entry, entrywise, hoelder, over_entries, short_in_l2
from verify.lemmas.logarithms import logarithm_gains, logarithm_is_monotone
from verify.lemmas.norms import cancel, entry, entry_within, i, inner_product_by_entries
from verify.lemmas.words import *

old, new, push, aim = vector("old"), vector("new"), vector("push"), symbol("aim", (INT, REAL))
a, b, eta, _G, W, mass, divisor = map(real, ("a", "b", "eta", "G", "W", "mass", "divisor"))
_now, _then = entry(old), entry(new)


def entries(of: Term) -> Term:
    return function(i, entry(of))


def positive(weights: Term) -> Term:
    return each_entry(entry(weights) > 0)


def raised(old: Term, push: Term) -> Term:
    return entry(old) * exp(-entry(push))


def slope(old: Term, new: Term, push: Term, aim: Term) -> Term:
    return over_entries((ln(entry(new)) - ln(raised(old, push))) * (aim[i] - entry(new)))


def potential(weights: Term, aim: Term) -> Term:
    """The entropy's divergence between the aim and the weights, up to a constant."""
    return over_entries(entry(weights) + aim[i] * (ln(W) - ln(entry(weights))))


@lemma([a > 0, b > 0], 2 * eta * absolute(a - b) - eta**2 * (a + b) <= (ln(a) - ln(b)) * (a - b))
def logarithm_spreads(p: Proof) -> list[Fact]:
    """Pinsker's inequality for one entry."""

    def spread(low: Term, high: Term) -> Fact:
        gains = p.use(logarithm_gains, low=low, high=high) * p.given(low <= high)
        squares = [p.square(high - low - eta * high) * (1 / high), low * p.square(eta)]
        return p.have(logarithm_spreads.then, gains, squares)

    return [p.assuming(a <= b)(lambda: spread(a, b)), p.assuming(b <= a)(lambda: spread(b, a))]


def _logarithm(p: Proof) -> Fact:
    """The logarithm of the i-th raised entry."""
    product = p.rule("logarithm-of-a-product", p=_now, q=exp(-entry(push)))
    return p.have(ln(raised(old, push)) == ln(_now) - entry(push), product)


_left = slope(old, new, push, entries(old)) + 2 * eta * norm1(old - new) - eta**2 * (norm1(old) + norm1(new))


@lemma([positive(old), positive(new)], _left <= push @ (old - new), title="Pinsker's inequality")
def pinsker(p: Proof) -> list[Fact]:
    def each_spread() -> list[Fact]:
        return [_logarithm(p) * (_now - _then), p.use(logarithm_spreads, a=_now, b=_then)]

    product = p.use(inner_product_by_entries, u=push, v=old - new)
    return [entrywise(p, _left <= product.right, each_spread), product]


_pace, _moved, _pull = eta * _G, norm1(old - new), push @ (old - new)
_by_pinsker = 2 * _pace * _moved <= eta * _pull + 2 * _pace**2 * W


@lemma(
    [eta > 0, _G > 0, each_entry(absolute(entry(push)) <= _G), _by_pinsker],
    [_moved**2 <= (2 * _pace * W) ** 2, _pull <= 2 * eta * _G**2 * W],
    title="Given Pinsker's inequality, an entropic step moves the weights by at most 2ηGW",
)
def entropic_step_is_short(p: Proof) -> list[Fact]:
    """Here the step is η times the push, and the weights weigh at most W before it and after."""
    pull = p.use(hoelder, u=old - new, v=push, c=_G)
    short = p.use(cancel, eta * pull, q=_moved, c=2 * _pace * W, d=_pace)
    return [pull, short * p.have(_moved + 2 * _pace * W >= 0, short)]


_paid = over_entries(entry(push) * aim[i]) + potential(old, aim) - potential(new, aim)


@lemma([positive(old), positive(new)], slope(old, new, push, aim) + push @ new <= _paid)
def three_points(p: Proof) -> list[Fact]:
    """The three-point inequality."""

    def each_gain() -> list[Fact]:
        return [_logarithm(p) * (aim[i] - _then), _then * p.use(logarithm_gains, low=_now, high=_then)]

    product = p.use(inner_product_by_entries, u=push, v=new)
    return [entrywise(p, slope(old, new, push, aim) + product.right <= _paid, each_gain), product]


@lemma([W > 0, positive(new), norm1(new) <= W, each_entry(aim[i] >= 0)], potential(new, aim) >= 0)
def potential_is_not_negative(p: Proof) -> Fact:
    """The entropy potential is not negative on the L₁ ball."""

    def each_share() -> Fact:
        small = p.use(entry_within, p.use(short_in_l2, u=new, c=W), u=new, c=W)
        return p.use(logarithm_is_monotone, small, low=_then, high=W) * aim[i]

    return entrywise(p, potential(new, aim) >= 0, each_share)


_shrunk = mass / divisor


@lemma(
    [W > 0, divisor == maximum(1, mass / W)],
    [divisor >= 1, ln(divisor) >= 0, _shrunk <= W, ln(divisor) * _shrunk == ln(divisor) * W],
)
def dividing_only_when_needed(p: Proof) -> list[Fact]:
    """The divisor brings the mass within W, and exceeds 1 only to reach W."""
    return [
        p.have(mass / W <= divisor) * (W / divisor),
        p.assuming(mass / W >= 1)(lambda: p.have(mass / W == divisor) * (W * ln(divisor) / divisor)),
    ]


@lemma(
    [positive(old), divisor >= 1, ln(divisor) >= 0, each_entry(_then == raised(old, push) / divisor)],
    [
        norm1(new) == over_entries(absolute(raised(old, push))) / divisor,
        ln(divisor) * (norm1(new) - over_entries(absolute(aim[i]))) <= slope(old, new, push, aim),
        positive(new),
    ],
)
def rescaling_projects(p: Proof) -> list[Fact]:
    """Dividing all the weights by one number meets the condition of the entropy's projection."""
    grown, update = raised(old, push), p.given(rescaling_projects.given[-1])
    above = p.for_all(i, 1, n)(lambda: p.have(_then > 0, update(i), p.sign(grown / divisor, p.at(i))))

    def each_size() -> list[Fact]:
        return [above(i), p.have(absolute(grown) == grown) * (1 / divisor)]

    def each_slope() -> list[Fact]:
        product = p.have(_then * divisor == grown, update(i) * divisor)
        parts = p.rule("logarithm-of-a-product", above(i), p=_then, q=divisor)
        logarithm = p.have(ln(grown) == ln(_then) + ln(divisor), product.map(ln), parts)
        below = p.have(aim[i] - _then <= absolute(aim[i]) - absolute(_then), above(i))
        return [logarithm * (aim[i] - _then), below * ln(divisor)]

    size, optimal, _ = rescaling_projects.then.args
    return [entrywise(p, size, each_size), entrywise(p, optimal, each_slope), above]
