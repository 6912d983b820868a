"""Jensen's inequality, and the exponential: its product rule, its tangents and its chords."""

from verify.lemmas.logarithms import logarithm_gains, logarithm_of_one
from verify.lemmas.words import *

a, b, q, eta, slope = map(real, ("a", "b", "q", "eta", "slope"))
j, k, m = integer("j"), integer("k"), integer("m")
f, share, point = symbol("f", (REAL, REAL)), symbol("share", (INT, REAL)), symbol("point", (INT, REAL))


def _mean(of: Term, last: Term = m) -> Term:
    return sum_of(k, 1, last, share[k] * of)


_centre = _mean(point[k])
_supported = for_all(k, 1, m, f(_centre) + slope * (point[k] - _centre) <= f(point[k]))


@lemma(
    [m >= 1, for_all(k, 1, m, share[k] >= 0), sum_of(k, 1, m, share[k]) == 1, _supported],
    f(_centre) <= _mean(f(point[k])),
)
def jensens_inequality(p: Proof) -> list[Fact]:
    """Jensen's inequality, for any f above a line through its value at the mean."""
    line = (f(_centre) - slope * _centre) * sum_of(k, 1, j, share[k]) + slope * _mean(point[k], j)

    def next_point() -> Fact:
        p.note(p.at(j))
        return share[j] * p.given(_supported)(j)

    return [p.induct(j, 0, m, line <= _mean(f(point[k]), j), next_point)]


@lemma([a > 0, ln(a) == b], exp(b) == a, title="The exponential undoes the logarithm")
def exponential_undoes_logarithm(p: Proof) -> list[Fact]:
    p.note(p.rule("exponential", p=b))
    return [
        p.have(low <= high, p.have(high / low >= 1, p.use(logarithm_gains, low=high, high=low)) * low)
        for low, high in ((a, exp(b)), (exp(b), a))
    ]


@lemma([], exp(0) == 1, title="The exponential of 0 is 1")
def exponential_of_zero(p: Proof) -> Fact:
    return p.use(exponential_undoes_logarithm, p.use(logarithm_of_one), a=1, b=0)


@lemma([], exp(a + b) == exp(a) * exp(b), title="The exponential turns a sum into a product")
def exponential_of_a_sum(p: Proof) -> Fact:
    p.note([p.rule("exponential", p=each) for each in (a, b)])
    product = p.rule("logarithm-of-a-product", p=exp(a), q=exp(b))
    return p.use(exponential_undoes_logarithm, [product, p.sign(exp(a) * exp(b))], a=exp(a) * exp(b), b=a + b)


@lemma([], exp(a) + exp(a) * (b - a) <= exp(b), title="The exponential lies above its tangents")
def exponential_above_its_tangent(p: Proof) -> Fact:
    p.note([p.rule("exponential", p=each) for each in (a, b)])
    return p.have(1 + b - a <= exp(b) / exp(a), p.use(logarithm_gains, low=exp(b), high=exp(a))) * exp(a)


@lemma([q >= 0, q <= 1], exp(eta * q) <= 1 - q + q * exp(eta), title="The exponential lies below its chord")
def exponential_below_its_chord(p: Proof) -> list[Fact]:
    ends, shares = function(k, (k - 1) * eta), function(k, (2 - k) * (1 - q) + (k - 1) * q)
    centre = sum_of(k, 1, 2, shares[k] * ends[k])
    tangents = p.for_all(k, 1, 2)(lambda: p.use(exponential_above_its_tangent, a=centre, b=ends[k]))
    signs = p.for_all(k, 1, 2)(lambda: p.have(shares[k] >= 0, p.have((k == 1) | (k == 2))))
    mixed = p.use(
        jensens_inequality,
        [tangents, signs],
        f=function(a, exp(a)),
        share=shares,
        point=ends,
        m=2,
        slope=exp(centre),
    )
    return [mixed, p.have(centre == eta * q).map(exp), p.use(exponential_of_zero)]


@lemma([q >= 0, q <= 1], exp(-absolute(eta)) <= exp(eta * q))
def exponential_stays_above(p: Proof) -> list[Fact]:
    """Between 0 and η, the exponential is at least exp(−|η|)."""
    size = absolute(eta)
    larger = p.have(-size <= eta * q, p.have(size + eta >= 0) * q, p.have(size >= 0) * (1 - q))
    return [p.use(exponential_above_its_tangent, a=-size, b=eta * q), larger * exp(-size)]
