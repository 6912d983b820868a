"""A[t] = aI + Σ g g′, over any rows g[0], ..., g[t]. It is Forster and Warmuth's A[t + 1], for those rows."""

from verify import fw
from verify.lemmas.gram import gram_grows, gram_is_invertible, gram_is_semidefinite
from verify.lemmas.words import *
from verify.sb import *

a, u, i, j = real("a"), vector("u"), integer("i"), integer("j")
rows, kept = symbol("rows", (INT, VECTOR)), symbol("kept", (INT, MATRIX))
A = function(t, a * I + sum_of(i, 0, t, outer(rows[i], rows[i])))
_instances = function(i, rows[i - 1])
_theirs = substitute(fw.A, {fw.x: _instances, fw.a: a})


@lemma(t >= -1, _theirs[t + 1] == A[t], title="A sum of outer products is a Gram matrix")
def same_matrix(p: Proof) -> Fact:
    return p.induction(j, -1, t, _theirs[j + 1] == A[j])(lambda _: [])(t)


@lemma([t >= -1, a > 0], [A[t] @ pinv(A[t]) == I, positive_semidefinite(A[t]), a * norm2(u) <= u @ A[t] @ u])
def matrix_is_definite(p: Proof) -> list[Fact]:
    """With a > 0, the matrix is invertible and at least aI."""
    facts = [
        p.use(gram_is_invertible, x=_instances, a=a, t=t + 1)[0],
        p.use(gram_is_semidefinite, x=_instances, a=a, t=t + 1)[0],
        p.use(gram_grows, x=_instances, a=a, t=t + 1, s=0)(u),
    ]
    return [fact.rewrite(p.use(same_matrix)) for fact in facts]


adds_each_row = each_step(kept[t + 1] == kept[t] + outer(rows[t], rows[t]))


@lemma([kept[0] == a * I, adds_each_row], each_state(kept[t] == A[t - 1]))
def state_is_the_matrix(p: Proof) -> Fact:
    """A matrix that starts at aI and adds each row's outer product is A."""
    return p.induction(t, 0, T, kept[t] == A[t - 1])(lambda _: p.at(t - 1))
