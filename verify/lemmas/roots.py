"""Iterated square roots: sums of their reciprocals, and means that fall like one of them."""

from verify.lemmas.logarithms import logarithm_is_monotone
from verify.lemmas.norms import root_within
from verify.lemmas.words import *

T, t = integer("T"), integer("t")
q, c, delta = real("q"), real("c"), real("delta")


def root(of: Term, degree: int) -> Term:
    """of^(1/degree), where the degree is a power of 2."""
    return of if degree == 1 else sqrt(root(of, degree // 2))


@lemma([q >= 0, c**2 <= q], c <= sqrt(q), title="A number whose square is at most q is at most √q")
def below_the_root(p: Proof) -> Fact:
    return p.use(root_within, q=c, c=sqrt(q))


def at_most_root(p: Proof, low: Term, high: Term, degree: int, fact: Fact) -> Fact:
    """From low^degree <= high, show low <= root(high, degree)."""
    while degree > 1:
        degree //= 2
        fact = p.use(below_the_root, c=low**degree, q=high, because=[fact, p.square(low**degree)])
        high = sqrt(high)
    return fact


def _root_and_power(degree: int) -> Lemma:
    @lemma(
        q >= 0,
        [root(q, degree) >= 0, root(q, degree) ** degree == q, implies(q >= 1, root(q, degree) >= 1)],
        title=f"A root of degree {degree} undoes the power, and is at least 1 from 1 on",
    )
    def root_and_power(p: Proof) -> list[Fact]:
        inner, restored = q, p.have(q == q)
        for k in (2**j for j in range(degree.bit_length() - 1)):
            rule = p.rule("square-root", p=inner)
            p.note(rule[0])
            restored = p.have(sqrt(inner) ** (2 * k) == q, rule[1].map(lambda z, k=k: z**k), restored)  # type: ignore[misc]
            inner = sqrt(inner)
        return [restored, p.assuming(q >= 1)(lambda: at_most_root(p, q**0, q, degree, p.given(q >= 1)))]

    return root_and_power


ROOTS = {degree: _root_and_power(degree) for degree in (1, 2, 4, 8)}


def large_root(p: Proof, of: Term, degree: int = 2) -> Fact:
    """For `of` >= 1: note that the root is at least 1, and return that its power is `of`."""
    facts = p.use(ROOTS[degree], q=of)
    p.note(facts[2].since())
    return facts[1]


def _sum_of_reciprocals(m: int, degree: int) -> Lemma:
    """Σ t^(−m/degree) is at most its integral."""
    rest = degree - m

    def within(last: Term) -> Term:
        return (
            rest * sum_of(t, 0, last - 1, 1 / root(t + 1, degree) ** m) <= degree * root(last, degree) ** rest
        )

    @lemma(T >= 0, within(T), title=f"The sum of t^(−{m}/{degree}) is at most its integral")
    def sum_of_reciprocal_roots(p: Proof) -> Fact:
        @p.induction(t, 0, T, within(t), base=p.sign(root(0 * T, degree) ** rest))
        def partial_sums(_: Fact) -> Fact:
            a, b = root(t, degree), root(t - 1, degree)
            now, before = p.use(ROOTS[degree], q=t), p.use(ROOTS[degree], q=t - 1)
            p.note(p.have((a > 0) & (b >= 0), now[2], before[0]))
            # The gap in the inequality of arithmetic and geometric means is (a − b)² times this.
            weights = [min((j + 1) * rest, (degree - 1 - j) * m) for j in range(degree - 1)]
            gap = [p.square(a - b) * (k * a**j * b ** (degree - 2 - j)) for j, k in enumerate(weights)]
            cleared = p.have(rest + degree * a**m * b**rest <= degree * a**degree, gap, now[1], before[1])
            return p.have(rest / a**m + degree * b**rest <= degree * a**rest, cleared * (1 / a**m))

        return partial_sums(T)

    return sum_of_reciprocal_roots


sum_of_inverse_square_roots = _sum_of_reciprocals(1, 2)
sum_of_inverse_fourth_roots = _sum_of_reciprocals(1, 4)
sum_of_inverse_eighth_roots = _sum_of_reciprocals(1, 8)


def vanishing(mean: Term, constant: Term, degree: int) -> list[Term]:
    """The mean is below any δ from a stated horizon on, and at most constant / T^(1/degree)."""
    start = constant / delta if degree == 1 else (constant / delta) ** degree
    return [
        for_any(delta, implies((delta > 0) & (start <= T), mean <= delta)),
        mean <= constant / root(T, degree),
    ]


def _vanishes(degree: int) -> Lemma:
    limit, bound = vanishing(q, c, degree)

    @lemma(
        [T >= 1, bound],
        limit,
        title=f"A bound of c/{'T' if degree == 1 else f'T^(1/{degree})'} falls below any δ",
    )
    def tends_to_zero(p: Proof) -> Fact:
        large_root(p, T, degree)

        @p.for_any(delta, given=(delta > 0) & ((c / delta) ** degree <= T))
        def late() -> Fact:
            large = at_most_root(p, c / delta, T, degree, p.given((c / delta) ** degree <= T))
            return p.have(q <= delta, large * (delta / root(T, degree)))

        return late

    return tends_to_zero


_VANISHES = {degree: _vanishes(degree) for degree in (1, 2, 8)}


def vanishes(p: Proof, mean: Term, constant: Term, degree: int, *facts: Fact) -> list[Fact]:
    """Prove both parts of `vanishing`, from facts that give the second."""
    bound = p.have(vanishing(mean, constant, degree)[1], *facts)
    return [bound, p.use(_VANISHES[degree], q=mean, c=constant, because=bound)]


@lemma([T >= 1, q <= c * sqrt(T)], q / T <= c / sqrt(T))
def mean_of_a_root(p: Proof) -> Fact:
    """A total of at most c√T has a mean of at most c/√T."""
    return large_root(p, T) * (c / T / sqrt(T))


def falls_like_a_root(p: Proof, bound: Fact) -> list[Fact]:
    """From quantity <= constant·√T, prove `vanishing(quantity / T, constant, 2)`."""
    quantity, constant = bound.left, bound.right.args[0]
    return vanishes(p, quantity / T, constant, 2, p.use(mean_of_a_root, bound, q=quantity, c=constant))


@lemma([], sqrt(0) == 0, title="The root of 0 is 0")
def root_of_zero(p: Proof) -> Fact:
    return p.use(root_within, q=sqrt(0), c=0)


@lemma([T >= 1, c >= 0], ln(T * c + 1) <= 2 * sqrt(c) * sqrt(T), title="ln(cT + 1) is at most 2√(cT)")
def logarithm_below_root(p: Proof) -> list[Fact]:
    product = sqrt(c) * sqrt(T)
    larger = p.use(logarithm_is_monotone, low=T * c + 1, high=(1 + product) ** 2)
    doubled = p.rule("logarithm-of-a-product", p=1 + product, q=1 + product)
    return [larger, doubled, p.rule("logarithm-below-its-tangent", p=1 + product)]
