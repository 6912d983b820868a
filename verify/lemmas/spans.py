"""The span X[t] of the first t instances. It is the range of G[t] = Σ x[s]x[s]', which is A[t] at a = 0."""

from typing import Any

import numpy as np

from verify.evaluation import matrices
from verify.fw import *
from verify.lemmas.gram import b_in_range, gram_is_semidefinite, instance_in_range
from verify.lemmas.semidefinite import in_range, pseudoinverse_of_symmetric
from verify.lemmas.words import *

u, v, j, c = vector("u"), vector("v"), integer("j"), symbol("c", (INT, REAL))


def _adds_no_rank(t: int, v: Any, x: Series) -> bool:
    return matrices.rank(np.vstack([x.upto(t), v])) == matrices.rank(x.upto(t))


G = define("G[#1]", t, sum_of(s, 1, t, outer(x[s], x[s])))
in_span = define(
    "(#2 ∈ X[#1])",
    [t, v],
    exists(c, v == sum_of(s, 1, t, c[s] * x[s])),
    r"\left(#2 \in X_{#1}\right)",
    compute=_adds_no_rank,
)
orthogonal = define("(#2 ⊥ X[#1])", [t, v], for_all(s, 1, t, x[s] @ v == 0), r"\left(#2 \perp X_{#1}\right)")
dimension = define("dim X[#1]", t, rank(G[t]), r"\dim X_{#1}")


def inside(t: Term | int, v: Term) -> Term:
    """The part of v in X[t]."""
    return G[t] @ pinv(G[t]) @ v


def outside(t: Term, v: Term) -> Term:
    """The part of v that is orthogonal to X[t]."""
    return v - inside(t, v)


@lemma([t >= 0, G[t] @ u == v], in_span(t)(v), title="The image of G lies in the span of the instances")
def image_in_span(p: Proof) -> Fact:
    combination = p.induct(j, 0, t, G[j] @ u == sum_of(s, 1, j, (x[s] @ u) * x[s]))
    return p.witness(in_span(t)(v), function(s, x[s] @ u), combination)


@lemma([a >= 0, t >= 0, in_span(t)(v)], in_range(v, A[t]))
def span_in_range(p: Proof) -> list[Fact]:
    """The span of the instances lies in the range of A."""
    coefficients, combination = p.obtain(p.given(in_span(t)(v)))
    return [p.use(b_in_range, s=t, y=coefficients), combination.map(lambda z: A[t] @ pinv(A[t]) @ z - z)]


@inductive_lemma([t >= 0, orthogonal(t)(u)], G[t] @ u == 0 * u, j, 0, t)
def orthogonal_is_annihilated(p: Proof, _: Fact) -> Facts:
    """G sends what is orthogonal to the instances to zero."""
    return p.at(j)


@lemma([t >= 0, G[t] @ u == 0 * u], orthogonal(t)(u))
@for_each(j, 1, t)
def annihilated_is_orthogonal(p: Proof) -> Fact:
    """What G sends to zero is orthogonal to the instances."""
    return p.have(x[j] @ u == 0, p.use(instance_in_range, a=0, s=j)[0].map(lambda z: u @ z))


@lemma([t >= 0, ~in_span(t)(v)], norm2(outside(t, v)) > 0)
def something_is_outside(p: Proof) -> list[Fact]:
    """A vector that is not in the span has a part outside it."""
    otherwise = p.assuming(outside(t, v) == 0 * v)(lambda: p.use(image_in_span, u=pinv(G[t]) @ v))
    return [otherwise, p.rule("inner-product", u=outside(t, v))]


@lemma([a >= 0, t >= 0], pinv(A[t]) @ G[t] == G[t] @ pinv(A[t]), title="A⁺ commutes with G")
def pseudoinverse_commutes(p: Proof) -> Fact:
    return p.use(pseudoinverse_of_symmetric, M=A[t])[1]


@lemma([a >= 0, t >= 0, in_span(t)(v)], [in_span(t)(pinv(A[t]) @ v), pinv(A[t]) @ A[t] @ v == v])
def pseudoinverse_keeps_the_span(p: Proof) -> Facts:
    """A⁺ keeps the span, and undoes A there."""
    commutes, source = p.use(pseudoinverse_commutes), pinv(G[t]) @ v
    image = [commutes.map(lambda z: z @ source), p.use(span_in_range, a=0).map(lambda z: pinv(A[t]) @ z)]
    kept = p.use(image_in_span, image, u=pinv(A[t]) @ source, v=pinv(A[t]) @ v)
    return [kept, commutes.map(lambda z: z @ v), p.use(span_in_range)]


@lemma([a >= 0, t >= 0], norm2(pinv(A[t]) @ G[t] @ u) <= norm2(u), title="A⁺G never lengthens a vector")
def pseudoinverse_contracts(p: Proof) -> Facts:
    P, commutes = pinv(A[t]), p.use(pseudoinverse_commutes)
    moved = commutes.map(lambda z: u @ G[t] @ P @ z @ u + a * (u @ z @ P @ u))
    penrose, image = p.rule("penrose", M=A[t])[1].map(lambda z: u @ G[t] @ z @ u), P @ G[t] @ u
    overlap = p.have(image @ (u - image) == a * ((P @ u) @ G[t] @ (P @ u)), moved, penrose)
    return [overlap, a * p.use(gram_is_semidefinite, a=0)[0][1](P @ u), p.square(u - image)]


@lemma([], in_range(inside(t, u), G[t]), title="A vector's part in the span is in the range of G")
def inside_is_in_range(p: Proof) -> Fact:
    return p.rule("penrose", M=G[t])[0].map(lambda z: z @ pinv(G[t]) @ u)


@lemma(in_range(v, G[t]), v @ inside(t, u) == v @ u)
def inside_keeps_inner_products(p: Proof) -> Fact:
    """Projecting on the span keeps inner products with its vectors."""
    symmetric = p.rule("penrose", M=G[t])[2]
    return symmetric.map(lambda z: v @ z @ u)
