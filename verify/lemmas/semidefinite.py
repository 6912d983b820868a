"""Positive semidefinite matrices and their pseudoinverses. None of them need be invertible."""

from verify.lemmas.norms import root_within
from verify.lemmas.words import *

M, N, u, v, c = matrix("M"), matrix("N"), vector("u"), vector("v"), real("c")


def in_range(v: Term, M: Term) -> Term:
    """v is in the range of M, onto which M M⁺ projects."""
    return M @ pinv(M) @ v == v


@lemma(M.T == M, [pinv(M) == pinv(M).T, pinv(M) @ M == M @ pinv(M)])
def pseudoinverse_of_symmetric(p: Proof) -> list[Fact]:
    """A symmetric matrix has a symmetric pseudoinverse, which commutes with it."""
    P, penrose = pinv(M), p.rule("penrose", M=M)
    left, right = p.have(P.T @ M == M @ P, penrose[2]), p.have(M @ P.T == P @ M, penrose[3])
    commute = p.have(P @ M == M @ P, penrose[0].map(lambda z: P.T @ z - z @ P.T), left, right)
    return [commute, penrose[1].map(lambda z: z.T), right.map(lambda z: P @ z)]


@lemma(positive_semidefinite(M), positive_semidefinite(pinv(M)))
def pseudoinverse_is_semidefinite(p: Proof) -> list[Fact]:
    """The pseudoinverse of a positive semidefinite matrix is one too."""
    at_images = p.for_any(u)(lambda: p.given(positive_semidefinite(M))[1](pinv(M) @ u))
    return [at_images, p.use(pseudoinverse_of_symmetric)[0], p.rule("penrose", M=M)[1]]


@lemma(positive_semidefinite(M), (u @ M @ v) ** 2 <= (u @ M @ u) * (v @ M @ v))
def weighted_cauchy_schwarz(p: Proof) -> list[Fact]:
    """The Cauchy–Schwarz inequality for a positive semidefinite form."""
    form = p.given(positive_semidefinite(M))[1]
    uu, uv, vv = u @ M @ u, u @ M @ v, v @ M @ v
    general = p.assuming(vv > 0)(lambda: p.have(uv**2 <= uu * vv, form(u - uv / vv * v) * vv))
    flat = p.assuming(vv == 0)(lambda: p.have(uv == 0, form(u - (uu + 1) / (2 * uv) * v)))
    return [general, flat, form(v)]


@lemma([positive_semidefinite(M), in_range(v, M)], 2 * (u @ v) - u @ M @ u <= v @ pinv(M) @ v)
def variational_bound(p: Proof) -> Fact:
    """The form of M⁺ bounds 2u·v − u·Mu, for v in the range of M."""
    return p.given(positive_semidefinite(M))[1](u - pinv(M) @ v)


def _outside(v: Term, M: Term) -> Term:
    return v - M @ pinv(M) @ v


def _vanishes(p: Proof, v: Term, *facts: Fact) -> Fact:
    """v = 0, from facts that show (v'v)² <= 0."""
    return p.rule("inner-product", u=v)[1].since(p.use(root_within, facts, q=v @ v, c=0))


@lemma(M.T == M, [M @ _outside(v, M) == 0 * v, _outside(v, M) @ _outside(v, M) == _outside(v, M) @ v])
def part_outside_the_range(p: Proof) -> Fact:
    """A symmetric matrix sends the part of a vector outside its range to zero."""
    symmetric, penrose = p.use(pseudoinverse_of_symmetric), p.rule("penrose", M=M)[0]
    return p.have(M @ M @ pinv(M) == M, symmetric[1].map(lambda z: M @ z), penrose)


@lemma([M.T == M, for_any(u, (u @ v) ** 2 <= u @ M @ u)], [in_range(v, M), v @ pinv(M) @ v <= 1])
def dominated_vector(p: Proof) -> Facts:
    """If M is at least vv′, then v is in its range, with a leverage of at most 1."""
    dominates, rest = p.given(for_any(u, (u @ v) ** 2 <= u @ M @ u)), _outside(v, M)
    p.note(p.have(in_range(v, M), _vanishes(p, rest, dominates(rest), p.use(part_outside_the_range))))
    return [dominates(pinv(M) @ v), p.square(v @ pinv(M) @ v - 1)]


@lemma([positive_semidefinite(M), v @ M @ v <= 0], M @ v == 0 * v)
def flat_direction(p: Proof) -> Fact:
    """A positive semidefinite matrix sends a flat direction to zero."""
    vanishes = p.given(v @ M @ v <= 0) * p.given(positive_semidefinite(M))[1](M @ v)
    return _vanishes(p, M @ v, p.use(weighted_cauchy_schwarz, u=M @ v), vanishes)


_dominated = for_any(u, u @ M @ u <= c * (u @ N @ u))


@lemma([positive_semidefinite(M), N.T == N, _dominated, in_range(v, M)], in_range(v, N))
def range_grows(p: Proof) -> Facts:
    """A symmetric matrix that dominates a semidefinite one has at least its range."""
    rest, outside = _outside(v, N), p.use(part_outside_the_range, M=N)
    flat = [p.given(_dominated)(rest), outside[0].map(lambda z: c * (rest @ z))]
    unseen = p.use(flat_direction, flat, v=rest).map(lambda z: (pinv(M) @ v) @ z)
    return [p.have(rest @ rest == 0, unseen, outside[1]), p.rule("inner-product", u=rest)]


@lemma(
    [positive_semidefinite(M), N.T == N, for_any(u, u @ M @ u <= u @ N @ u), in_range(v, M)],
    [in_range(v, N), v @ pinv(N) @ v <= v @ pinv(M) @ v],
)
def pseudoinverse_reverses_order(p: Proof) -> Facts:
    """On the smaller matrix's range, pseudoinverses reverse the order."""
    below, best = p.given(for_any(u, u @ M @ u <= u @ N @ u)), pinv(N) @ v
    return [p.use(range_grows, c=1), p.use(variational_bound, u=best), below(best)]
