"""Bounds on lengths and inner products, in the L₂ and L₁ norms."""

from verify.lemmas.vectors import by_coordinates, cauchy_schwarz
from verify.lemmas.words import *
from verify.oco import entry, i

u, v = vector("u"), vector("v")
q, c, d = real("q"), real("c"), real("d")


@lemma([c >= 0, q**2 <= c**2], [-c <= q, q <= c], title="A bound on a square bounds the number")
def root_within(p: Proof) -> Facts:
    return []


@lemma([d > 0, d * q <= d * c], q <= c, title="Cancelling a common factor")
def cancel(p: Proof) -> Fact:
    return p.given(d * q <= d * c) * (1 / d)


@lemma([], [norm(u) >= 0, norm(u) ** 2 == u @ u], title="The length of u is the root of uᵀu")
def length(p: Proof) -> Fact:
    return p.rule("square-root", p=u @ u, because=p.square(u))


@lemma([c >= 0, d >= 0, norm2(u) <= c**2, norm2(v) <= d**2], [-(c * d) <= u @ v, u @ v <= c * d])
def inner_product_within(p: Proof) -> Fact:
    """An inner product is within the product of the lengths."""
    products = [p.given(norm2(u) <= c**2) * norm2(v), c**2 * p.given(norm2(v) <= d**2)]
    return p.use(root_within, q=u @ v, c=c * d, because=[p.use(cauchy_schwarz), products, p.sign(c * d)])


@lemma([norm2(u) <= c**2, norm2(v) <= c**2], norm2(u - v) <= (2 * c) ** 2)
def diameter_of_a_ball(p: Proof) -> Fact:
    """Two points of a ball are within twice its radius."""
    return p.square(u + v)


@lemma([], u @ v == sum_of(i, 1, n, entry(u) * entry(v)))
def inner_product_by_entries(p: Proof) -> Facts:
    """An inner product is the sum of the products of the entries."""
    return by_coordinates(p, lambda M: u @ M @ v)


@lemma(n == 1, [norm2(unit(1)) == 1, norm2(u) == (u @ unit(1)) ** 2])
def squares_on_a_line(p: Proof) -> Facts:
    """In one dimension, a squared length is the square of the only entry."""
    single = p.given(n == 1).map(lambda last: sum_of(i, 1, last, entry(u) * entry(u)))
    return [p.use(inner_product_by_entries, v=u), single]


@lemma([], [norm1(u) >= 0, norm2(u) <= norm1(u) ** 2], title="The length is at most the L₁ norm")
def l2_below_l1(p: Proof) -> Facts:
    so_far = sum_of(i, 1, i, absolute(entry(u)))
    holds = (so_far >= 0) & (sum_of(i, 1, i, entry(u) ** 2) <= so_far**2)
    entries = p.induction(i, 0, n, holds)(lambda before: before[0] * absolute(entry(u)))
    return [entries(n), p.use(inner_product_by_entries, v=u)]


@lemma([i >= 1, i <= n, c >= 0, norm2(u) <= c**2], [-c <= entry(u), entry(u) <= c])
def entry_within(p: Proof) -> Fact:
    """An entry is at most the length."""
    return p.use(inner_product_within, v=unit(i), d=1)
