"""Traces, as sums over the coordinates or over the instances."""

from verify.fw import *
from verify.lemmas.semidefinite import M
from verify.lemmas.vectors import by_coordinates
from verify.lemmas.words import *

i, j = integer("i"), integer("j")


@lemma([], trace(M) == sum_of(i, 1, n, unit(i) @ M @ unit(i)), title="The trace is the sum of the diagonal")
def trace_is_the_diagonal_sum(p: Proof) -> Facts:
    return by_coordinates(p, lambda z: trace(M @ z))


@inductive_lemma(t >= 0, trace(M @ A[t]) == a * trace(M) + sum_of(s, 1, t, x[s] @ M @ x[s]), j, 0, t)
def trace_against_gram(p: Proof, _: Fact) -> Facts:
    """The trace of MA, as a sum over the instances."""
    return []


@lemma([], rank(M) <= n, title="A rank is at most n")
def rank_is_at_most_n(p: Proof) -> Facts:
    penrose, rest = p.rule("penrose", M=M), I - M @ pinv(M)
    idempotent = p.have(rest.T @ rest == rest, penrose[2], penrose[0]).map(trace)
    squares = p.sign(sum_of(i, 1, n, (rest @ unit(i)) @ (rest @ unit(i))))
    diagonal = p.use(trace_is_the_diagonal_sum, M=rest.T @ rest)
    return [p.rule("rank-of-a-projection", M=M), idempotent, diagonal, squares]
