"""The matrices A[t] = aI + Σ x[s]x[s]ᵀ for a ≥ 0. Cite with `x=` for any other sequence of vectors."""

from verify.fw import *
from verify.lemmas.semidefinite import *
from verify.lemmas.vectors import inverse_exists
from verify.lemmas.words import *

i, j = integer("i"), integer("j")


@lemma([s >= 0, s <= t], for_any(u, u @ A[s] @ u <= u @ A[t] @ u), title="The form of A grows with t")
def gram_grows(p: Proof) -> Fact:
    return p.for_any(u)(lambda: p.induct(j, s, t, u @ A[s] @ u <= u @ A[j] @ u, lambda: p.square(u @ x[j])))


@lemma([a >= 0, t >= 0], [positive_semidefinite(A[t]), positive_semidefinite(pinv(A[t]))])
def gram_is_semidefinite(p: Proof) -> list[Fact]:
    """A and its pseudoinverse are positive semidefinite."""
    form = p.for_any(u)(lambda: p.have(u @ A[t] @ u >= 0, p.use(gram_grows, s=0)(u), a * p.square(u)))
    itself = p.have(positive_semidefinite(A[t]), form)
    return [itself, p.use(pseudoinverse_is_semidefinite, M=A[t], because=itself)]


@lemma([a > 0, t >= 0], positive_definite(A[t]), title="With a > 0, A is positive definite")
def gram_is_definite(p: Proof) -> Fact:
    return p.for_any(u, given=u @ u > 0)(lambda: [p.use(gram_grows, s=0)(u), a * p.given(u @ u > 0)])


@lemma([a > 0, t >= 0], [A[t] @ pinv(A[t]) == I, pinv(A[t]) @ A[t] == I], title="With a > 0, A is invertible")
def gram_is_invertible(p: Proof) -> Fact:
    return p.use(inverse_exists, M=A[t], because=p.use(gram_is_definite))


@lemma([a >= 0, s >= 1, s <= t], [in_range(x[s], A[t]), x[s] @ pinv(A[t]) @ x[s] <= 1])
def instance_in_range(p: Proof) -> Fact:
    """An instance seen so far is in the range of A, with a leverage of at most 1."""
    before, later = p.use(gram_is_semidefinite, t=s - 1)[0][1], p.use(gram_grows)
    return p.use(dominated_vector, [before, later], M=A[t], v=x[s])


@lemma([a >= 0, t >= 1], [leverage[t] >= 0, leverage[t] <= 1], title="A leverage is between 0 and 1")
def leverage_between_0_and_1(p: Proof) -> list[Fact]:
    return [p.use(gram_is_semidefinite)[1][1](x[t]), p.use(instance_in_range, s=t)[1]]


@lemma(
    [a >= 0, s >= 0, s <= t, in_range(v, A[s])],
    [in_range(v, A[t]), v @ pinv(A[t]) @ v <= v @ pinv(A[s]) @ v],
)
def later_pseudoinverse_is_smaller(p: Proof) -> Fact:
    """On the range of an earlier A, a later pseudoinverse is no larger."""
    facts = [p.use(gram_is_semidefinite, t=s)[0], p.use(gram_grows)]
    return p.use(pseudoinverse_reverses_order, M=A[s], N=A[t], because=facts)


def spanned(p: Proof, combination: Term, last: Term, trial: Term) -> Fact:
    """What is built from x[1], ..., x[last] is in the range of A[trial]."""
    holds = in_range(combination[i], A[trial])
    with p.quietly():
        return p.induct(i, 0, last, holds, lambda: p.use(instance_in_range, s=i, t=trial)[0])


@lemma([a >= 0, s >= 0, s <= t], in_range(b[s], A[t]), title="b lies in the range of A")
def b_in_range(p: Proof) -> Fact:
    # Cite with `y=` for any other combination of x[1], ..., x[s].
    return spanned(p, b, s, t)


def potential_shrinks(p: Proof, trace: Term, trial: Term) -> Fact:
    """One more instance in A does not add to z'A⁺z, for the trace z of the trials before it."""
    before = spanned(p, trace, trial - 1, trial - 1)
    return p.use(later_pseudoinverse_is_smaller, before, v=trace[trial - 1], s=trial - 1, t=trial)[1]
