"""The natural logarithm, from its product rule and its tangent."""

from verify.lemmas.words import *

low, high, q, m, j = real("low"), real("high"), real("q"), integer("m"), integer("j")


@lemma([], ln(1) == 0, title="The logarithm of 1 is 0")
def logarithm_of_one(p: Proof) -> Fact:
    return p.rule("logarithm-of-a-product", p=1, q=1)


@lemma([low > 0, high > 0], 1 - low / high <= ln(high) - ln(low))
def logarithm_gains(p: Proof) -> list[Fact]:
    """A difference of logarithms is at least the relative gain."""
    p.note(p.sign(low / high))
    product = p.rule("logarithm-of-a-product", p=low / high, q=high)
    tangent = p.rule("logarithm-below-its-tangent", p=low / high)
    return [product, tangent, p.have(low / high * high == low).map(ln)]


@lemma([low > 0, low <= high], ln(low) <= ln(high), title="The logarithm is increasing")
def logarithm_is_monotone(p: Proof) -> list[Fact]:
    return [p.use(logarithm_gains), p.given(low <= high) * (1 / high)]


@lemma([q > 0, m >= 0], ln(power(q, m)) == m * ln(q), title="The logarithm of a power")
def logarithm_of_a_power(p: Proof) -> Fact:
    holds = ln(power(q, j)) == j * ln(q)
    return p.induct(j, 0, m, holds, lambda: p.rule("logarithm-of-a-product", p=power(q, j - 1), q=q))


@inductive_lemma(m >= 1, sum_of(j, 0, m - 1, 1 / (j + 1)) <= 1 + ln(m), j, 1, m)
def harmonic_sum(p: Proof, _: Fact) -> Fact:
    """The harmonic sum is at most 1 + ln m."""
    return p.use(logarithm_gains, low=j - 1, high=j)
