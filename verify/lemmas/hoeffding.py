"""Hoeffding's lemma, for a finite distribution on [0, 1].

The rules have no derivatives. So η is reached in m equal steps, with an error of order 1/m.
"""

from verify.lemmas.convexity import *
from verify.lemmas.entries import each_entry, entry, entrywise, over_entries
from verify.lemmas.logarithms import logarithm_is_monotone
from verify.lemmas.norms import i, inner_product_by_entries

c, h, chances, values = real("c"), real("h"), vector("chances"), vector("values")


@lemma(for_any(m, implies(m >= 1, a <= b + c / m)), a <= b)
def no_gap_is_left(p: Proof) -> Fact:
    """A bound that holds within c/m for every m holds exactly."""

    @p.assuming(a > b)
    def absurd() -> Fact:
        enough = absolute(c / (a - b))
        many, rounded = floor(enough) + 1, p.rule("floor", p=enough)
        p.note(p.have((many >= 1) & (c / (a - b) < many), rounded, p.have((many >= 1) | (many <= 0))))
        close = p.given(no_gap_is_left.given[0])(many).since()
        return p.have(a <= b, close * many, p.given(c / (a - b) < many) * (a - b))

    return absurd


# A coin shows 1 with the chance q. `_moment` is the mean of exp(a·coin), and `_tilted` is the slope of its
# logarithm.
_moment = function(a, 1 - q + q * exp(a))
_tilted = function(a, q * exp(a) / _moment(a))
_coin = [q >= 0, q <= 1]


@lemma(_coin, [_moment(a) > 0, _tilted(a) >= 0, _tilted(a) <= 1], title="A tilted coin's chance is in [0, 1]")
def tilted_coin(p: Proof) -> list[Fact]:
    heads = p.assuming(q > 0)(lambda: p.sign(q * exp(a)))
    p.note(p.have(_moment(a) > 0, heads, p.sign(q * exp(a))))
    return [p.sign(_tilted(a)), p.sign((1 - q) / _moment(a))]


@lemma(
    [*_coin, h >= 0],
    [
        ln(_moment(a + h)) <= ln(_moment(a)) + h * _tilted(a + h),
        _tilted(a + h) <= _tilted(a) + h / 4 + h**2,
    ],
)
def tilting_a_little(p: Proof) -> list[Fact]:
    """The logarithm of a coin's moment is convex, and its slope rises by at most h/4 + h²."""
    before, after, low, high = _moment(a), _moment(a + h), _tilted(a), _tilted(a + h)
    p.note([p.use(tilted_coin), p.use(tilted_coin, a=a + h), p.rule("exponential", p=h)])
    grown = p.use(exponential_of_a_sum, b=h)
    tails = p.use(logarithm_gains, low=after, high=before)
    heads = p.use(logarithm_gains, p.sign(before * exp(h)), low=after, high=before * exp(h))
    product = p.rule("logarithm-of-a-product", p=before, q=exp(h))
    heads = p.have(ln(after) - ln(before) - h <= after / (before * exp(h)) - 1, heads, product)
    whole = p.have((1 - high) * after / before + high * after / (before * exp(h)) == 1, grown)
    convex = p.have(tilting_a_little.then.args[0], tails * (1 - high), heads * high, whole)

    loss = p.have(1 - 1 / exp(h) <= h, p.use(logarithm_gains, low=1, high=exp(h)), p.use(logarithm_of_one))
    rise = p.have(high - low == high * (1 - low) * (1 - 1 / exp(h)), grown)
    return [convex, p.use(_small_rise, [rise, loss], a=low, b=high, c=1 - 1 / exp(h))]


@lemma([a >= 0, a <= 1, b >= 0, b <= 1, h >= 0, c <= h, b - a == b * (1 - a) * c], b <= a + h / 4 + h**2)
def _small_rise(p: Proof) -> list[Fact]:
    """A logistic step of size h gains at most h/4 + h²."""
    rise = p.have(b - a <= h * b * (1 - a), p.given(c <= h) * (b * (1 - a)))
    roughly = p.have(b - a <= h, rise, p.sign(h * (1 - b)), p.sign(h * a * b))
    return [rise, roughly * (h * (1 - a)), p.sign(h**2 * a), p.square(2 * a - 1) * h]


@lemma([*_coin, eta >= 0], ln(_moment(eta)) <= eta * q + eta**2 / 8)
def _hoeffding_upwards(p: Proof) -> Fact:
    """Hoeffding's lemma for a coin, at η ≥ 0."""
    error = eta**2 * (1 + 8 * eta) / 8

    @p.for_any(m, given=m >= 1)
    def nearly() -> Fact:
        step = eta / m
        p.note(p.sign(step))
        rise, at = step / 4 + step**2, j * step
        holds = (_tilted(at) <= q + j * rise) & (ln(_moment(at)) <= at * q + step * rise * j * (j + 1) / 2)
        one = p.have(_moment(0) == 1, p.use(exponential_of_zero))

        @p.induction(j, 0, m, holds, base=[p.use(exponential_of_zero), one.map(ln), p.use(logarithm_of_one)])
        def so_far(before: Fact) -> Facts:
            little = p.use(tilting_a_little, a=at - step, h=step)
            steeper = p.have(holds.args[0], little[1], before[0])
            return [steeper, little[0], steeper * step]

        arrived = p.have(m * step == eta).map(lambda z: ln(_moment(z)))
        spare = p.sign(eta * step**2 * (m - 1))
        return p.have(ln(_moment(eta)) <= eta * q + eta**2 / 8 + error / m, so_far(m)[1], arrived, spare)

    return p.use(no_gap_is_left, nearly, a=ln(_moment(eta)), b=eta * q + eta**2 / 8, c=error)


@lemma(_coin, ln(_moment(eta)) <= eta * q + eta**2 / 8, title="Hoeffding's lemma for a coin")
def hoeffding_for_a_coin(p: Proof) -> list[Fact]:
    @p.assuming(eta <= 0)
    def turned_over() -> Fact:
        other = p.use(_hoeffding_upwards, q=1 - q, eta=-eta)
        moment = other.left.args[1]
        p.note([p.rule("exponential", p=eta), p.use(tilted_coin, q=1 - q, a=-eta)[0]])
        inverse = p.have(
            exp(eta) * exp(-eta) == 1, p.use(exponential_of_a_sum, a=eta, b=-eta), p.use(exponential_of_zero)
        )
        same = p.have(exp(eta) * moment == _moment(eta), inverse).map(ln)
        return p.have(
            hoeffding_for_a_coin.then, other, same, p.rule("logarithm-of-a-product", p=exp(eta), q=moment)
        )

    return [turned_over, p.assuming(eta >= 0)(lambda: p.use(_hoeffding_upwards))]


def distribution(of: Term) -> list[Term]:
    return [each_entry(entry(of) >= 0), over_entries(entry(of)) == 1]


def in_the_unit_cube(of: Term) -> Term:
    return each_entry((entry(of) >= 0) & (entry(of) <= 1))


_generating = over_entries(entry(chances) * exp(eta * entry(values)))


@lemma(
    [*distribution(chances), in_the_unit_cube(values)],
    [_generating > 0, ln(_generating) <= eta * (chances @ values) + eta**2 / 8],
    title="Hoeffding's lemma",
)
def hoeffding(p: Proof) -> list[Fact]:
    product = p.use(inner_product_by_entries, u=chances, v=values)
    mean, mass, chance, value = product.right, over_entries(entry(chances)), entry(chances), entry(values)

    def weighted(goal: Term, fact: Callable[[], Fact]) -> Fact:
        def each() -> Fact:
            p.note(p.at(i))
            return chance * fact()

        return entrywise(p, goal, each)

    p.note(weighted(mean >= 0, lambda: p.have(value >= 0)))
    p.note(weighted(mean <= mass, lambda: p.have(value <= 1)))
    least, chord = exp(-absolute(eta)), mass - mean + mean * exp(eta)
    above = weighted(_generating >= least * mass, lambda: p.use(exponential_stays_above, q=value))
    p.note(p.have(_generating > 0, above, p.sign(least)))
    below = weighted(_generating <= chord, lambda: p.use(exponential_below_its_chord, q=value))
    larger = p.use(logarithm_is_monotone, below, low=_generating, high=1 - mean + mean * exp(eta))
    return [larger, p.use(hoeffding_for_a_coin, q=mean), product]
