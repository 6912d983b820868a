"""A bound (1 + η)A + (1 + 1/η)K that holds for every η > 0 is (√A + √K)²."""

from verify.lemmas.limits import eta
from verify.lemmas.norms import root_within
from verify.lemmas.words import *
from verify.oco import T

z, A, K = real("z"), real("A"), real("K")
for_every_eta = for_any(eta, implies(eta > 0, z <= (1 + eta) * A + (1 + 1 / eta) * K))
_best = (sqrt(A) + sqrt(K)) ** 2


@lemma([z >= 0, K >= 0, for_every_eta], [A >= 0, z <= _best])
def the_best_eta(p: Proof) -> Facts:
    """The best η, which is about √(K/A), gives (√A + √K)²."""

    def at(value: Term) -> Fact:
        return p.given(for_every_eta)(value).since(p.sign(value))

    @p.assuming(A < 0)
    def absurd() -> Fact:
        large = 1 + 2 * K / -A
        p.note(p.sign(-A))
        return p.have(z < 0, at(large), p.sign(K / -A) * (K / large))

    positive = p.note(p.have(A >= 0, absurd))
    a, k = sqrt(A), sqrt(K)
    roots = [p.rule("square-root", p=each) for each in (A, K)]
    p.note([each[0] for each in roots])

    @p.assuming(z > _best)
    def too_large() -> Fact:
        d = (z - _best) / (a + k + 1)
        p.note(p.sign(d))
        value, squares = (k + d) / (a + d), [each[1].flipped for each in roots]
        within = [p.sign(a * d * value), p.sign(k * d / value)]
        return p.have(z + d <= z, at(value), squares, within)

    return [positive, too_large, p.assuming(z > _best)(lambda: p.sign((z - _best) / (a + k + 1)))]


most = real("most")


@lemma([A >= 0, K >= 0, most >= 0, T >= 1, z <= _best, z <= most**2 * T], z <= A + K + 2 * most * sqrt(T * K))
def without_the_root_of_the_error(p: Proof) -> Facts:
    """For a total that is at most linear in T, a multiple of √T replaces √A."""
    product, limit = sqrt(A) * sqrt(K), most * sqrt(T * K)
    roots = [p.rule("square-root", p.sign(each), p=each)[1] for each in (A, K, T * K)]

    @p.assuming(most**2 * T >= A)
    def small() -> Fact:
        facts = [roots, p.given(most**2 * T >= A) * K, p.sign(limit)]
        return p.use(root_within, facts, q=product, c=limit)[1]

    return [small, roots, p.sign(limit)]
