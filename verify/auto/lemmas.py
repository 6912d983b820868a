"""The small lemmas that the search cites."""

from verify.lemmas.norms import length, root_within
from verify.lemmas.vectors import cauchy_schwarz, inverse_exists
from verify.lemmas.words import *

q, c, v = real("q"), real("c"), vector("v")


@lemma(q**2 <= 0, q == 0)
def vanishing_square(p: Proof) -> Facts:
    return p.use(root_within, c=0)


@lemma(v @ v <= 0, v == zero(VECTOR))
def vanishing_vector(p: Proof) -> Facts:
    return p.rule("inner-product", u=v)


@lemma(q != 0, q**2 > 0)
def positive_square(p: Proof) -> Facts:
    return p.use(vanishing_square, discharge=False)


@lemma(q**2 > 0, q != 0)
def not_zero(p: Proof) -> Facts:
    return p.assuming(q == 0)(lambda: p.given(q == 0) * q)


@lemma(q > 0, 1 / q > 0)
def positive_reciprocal(p: Proof) -> Facts:
    return p.sign(1 / q)


@lemma([c >= 0, c**2 == q], sqrt(q) == c)
def exact_root(p: Proof) -> Facts:
    root = p.rule("square-root", p=q, because=p.square(c))
    return [p.use(root_within, root, q=sqrt(q)), p.use(root_within, root, q=c, c=sqrt(q))]


@lemma([c >= 0, q**2 <= c**2], c + q >= 0)
def outweighs(p: Proof) -> Facts:
    return p.use(root_within)


@lemma([c >= 0, q**2 < c**2], c + q > 0)
def outweighs_strictly(p: Proof) -> Facts:
    return [p.use(root_within), p.assuming(c + q == 0)(lambda: p.given(c + q == 0) * (c - q))]


@lemma([q**2 == c**2, q != c], q == -c)
def other_root(p: Proof) -> Facts:
    return p.given(q**2 == c**2) * (1 / (q - c))


@lemma(norm(v) <= c, [norm2(v) <= c**2, c >= 0])
def within_a_radius(p: Proof) -> Facts:
    facts = p.note(p.use(length, u=v))
    return [facts, p.given(norm(v) <= c) * p.have(norm(v) + c >= 0)]


@lemma(norm(v) == c, norm2(v) == c**2)
def on_a_sphere(p: Proof) -> Facts:
    return [p.use(length, u=v)[1], p.given(norm(v) == c).map(lambda z: z**2)]


@lemma(absolute(q) == c, q**2 == c**2)
def of_either_sign(p: Proof) -> Facts:
    return [p.if_equal(q, side, lambda z: z**2) for side in (c, -c)]


M, N = matrix("M"), matrix("N")
_grows = [positive_definite(M), positive_definite(N), M + outer(v, v) == N]
_h, _q = v @ pinv(N) @ v, v @ pinv(M) @ v


@lemma(
    _grows,
    [pinv(M) - pinv(N) == outer(pinv(M) @ v, v @ pinv(N)), _q * (1 - _h) == _h, _q >= 0, _h >= 0, _h < 1],
)
def inverses_differ(p: Proof) -> Facts:
    before, after = p.use(inverse_exists), p.use(inverse_exists, M=N)
    difference = p.have(
        pinv(M) - pinv(N) == outer(pinv(M) @ v, v @ pinv(N)),
        p.given(_grows[2]).map(lambda z: pinv(M) @ z @ pinv(N)),
        before[1].map(lambda z: z @ pinv(N)),
        after[0].map(lambda z: pinv(M) @ z),
    )
    related = p.have(_q * (1 - _h) == _h, difference.map(lambda z: v @ z @ v))

    def form(matrix: Term, inverse: Fact) -> Fact:
        image = pinv(matrix) @ v
        vanishes = p.assuming(image @ image <= 0)(lambda: p.use(vanishing_vector, v=image).map(v.__matmul__))
        solves = inverse[0].map(lambda z: image @ z @ v)
        return p.have(v @ image >= 0, p.given(positive_definite(matrix))[1](image), vanishes, solves)

    signs = [form(M, before), form(N, after)]
    return [difference, related, signs, p.assuming(_h >= 1)(lambda: signs[0] * p.given(_h >= 1))]


@lemma(_grows, [pinv(M) == pinv(N) + outer(pinv(N) @ v, v @ pinv(N)) / (1 - _h), _h >= 0, _h < 1])
def earlier_inverse(p: Proof) -> Facts:
    difference, _, _, *signs = (p.use(inverses_differ)[i] for i in range(5))
    p.note(signs)
    return [difference, difference.map(lambda z: outer(z @ v, v @ pinv(N)) / (1 - _h))]


@lemma(_grows, [pinv(N) == pinv(M) - outer(pinv(M) @ v, v @ pinv(M)) / (1 + _q), _q >= 0])
def later_inverse(p: Proof) -> Facts:
    facts = p.use(inverses_differ)
    p.note(facts[2])
    return [facts[0], facts[0].map(lambda z: outer(pinv(M) @ v, v @ z) / (1 + _q))]


@lemma(c > 0, pinv(c * I) == I / c)
def first_inverse(p: Proof) -> Facts:
    return p.rule("penrose", M=c * I)[0] * (1 / c**2)


@lemma(c > 0, det(c * I / c) == 1)
def first_determinant(p: Proof) -> Facts:
    return [p.have(c * I / c == I, p.have(c / c == 1) * I).map(det), p.rule("determinant-lemma")[0]]


# A step of a linear learner, along a direction and at a feature that are short beside its rate.
mu, s, B, L = real("mu"), real("s"), real("B"), real("L")
old, new, phi, u, x = (vector(name) for name in ("old", "new", "phi", "u", "x"))
_step = [mu > 0, new == old + mu * s * phi, mu * norm2(phi) <= B]


@lemma(_step, norm2(new - u) / mu <= norm2(old - u) / mu + 2 * s * ((old - u) @ phi) + B * s**2)
def descent(p: Proof) -> Facts:
    return [p.given(_step[1]).map(lambda z: norm2(z - u) / mu), p.given(_step[2]) * s**2]


@lemma([mu > 0, mu * norm2(x) <= L], (u @ x) ** 2 <= L * (norm2(u) / mu))
def reach(p: Proof) -> Facts:
    return [p.use(cauchy_schwarz, u=u, v=x), p.given(mu * norm2(x) <= L) * (norm2(u) / mu)]


@lemma([*_step, mu * norm2(x) <= L], ((new - old) @ x) ** 2 <= B * L * s**2)
def drift(p: Proof) -> Facts:
    p.note(p.have(L >= 0, mu * p.square(x)))
    moved = p.given(_step[1]).map(lambda z: ((z - old) @ x) ** 2)
    return [moved, p.use(reach, u=mu * s * phi), p.given(_step[2]) * (L * s**2)]
