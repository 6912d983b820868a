"""Instances from a finite set do not degenerate, even at a = 0.

Count each vector seen so far once, in H = Σ vv'. There are finitely many such H, and each G[t] = Σ xx' lies
between one of them and a multiple of it. So the eigenvalues of G[t] that are not 0 stay above some δ > 0.
"""

from verify.fw import *
from verify.lemmas.gram import gram_is_semidefinite, instance_in_range, leverage_between_0_and_1
from verify.lemmas.norms import inner_product_by_entries
from verify.lemmas.semidefinite import *
from verify.lemmas.spans import G
from verify.lemmas.words import *

i, j, m, K, delta = integer("i"), integer("j"), integer("m"), real("K"), real("delta")
members, which = symbol("v", (INT, VECTOR)), symbol("which", (INT, INT))
counts = symbol("counts", (INT, REAL))
drawn = for_all(s, 1, t, (which[s] >= 1) & (which[s] <= m) & (x[s] == members[which[s]]))

_once = function(m, sum_of(i, 1, m, cases(counts[i] >= 1, 1, 0) * outer(members[i], members[i])))
_size = function(M, sum_of(i, 1, n, unit(i) @ pinv(M) @ unit(i)))  # the trace of M⁺
_capped = function(m, function(M, function(K, for_any(counts, _size(M + _once(m)) <= K))))


@lemma(m >= 0, for_any(M, exists(K, _capped(m)(M)(K))))
def finitely_many_sums(p: Proof) -> Fact:
    """The sums over the subsets of a finite set have bounded pseudoinverses."""

    def some_cap(last: Value, cap: Term, *facts: Facts) -> Fact:
        capped = p.for_any(counts)(lambda: p.have(_size(M + _once(last)) <= cap, facts))
        return p.witness(exists(K, _capped(last)(M)(K)), cap, capped)

    none = p.for_any(M)(lambda: some_cap(0, _size(M), p.have(M + _once(0) == M).map(_size)))

    @p.induction(j, 0, m, for_any(M, exists(K, _capped(j)(M)(K))), base=none)
    def so_far(before: Fact) -> Fact:
        starts = M + outer(members[j], members[j]), M  # the newest member is counted, or it is not
        caps, facts = zip(*(p.obtain(before(start)) for start in starts), strict=True)
        either = [p.if_equal(M + _once(j), start + _once(j - 1), _size) for start in starts]
        return p.for_any(M)(lambda: some_cap(j, maximum(*caps), either, *(each(counts) for each in facts)))

    return so_far(m)


@lemma([positive_semidefinite(M), in_range(u, M)], norm2(u) <= _size(M) * (u @ M @ u))
def length_within_the_form(p: Proof) -> Facts:
    """On the range of M, a squared length is at most the form times the trace of M⁺."""
    inverse, mirror = p.use(pseudoinverse_is_semidefinite), p.use(pseudoinverse_of_symmetric)
    back = p.have(pinv(M) @ M @ u == u, mirror[1].map(lambda each: each @ u))
    form = p.have((M @ u) @ pinv(M) @ (M @ u) == u @ M @ u, back.map(lambda each: (M @ u) @ each))

    def entry() -> Facts:
        product = p.use(weighted_cauchy_schwarz, inverse, M=pinv(M), u=unit(j), v=M @ u)
        return [product, back.map(lambda each: (unit(j) @ each) ** 2), (unit(j) @ pinv(M) @ unit(j)) * form]

    squares, diagonal = (sum_of(i, 1, j, each) for each in ((unit(i) @ u) ** 2, unit(i) @ pinv(M) @ unit(i)))
    return [p.induct(j, 0, n, squares <= diagonal * (u @ M @ u), entry), p.use(inner_product_by_entries, v=u)]


_seen = function(t, function(i, sum_of(s, 1, t, cases(which[s] == i, 1, 0))))
_H = substitute(_once, {counts: _seen[t]})(m)
_weighted = function(t, function(m, sum_of(i, 1, m, _seen[t][i] * (u @ members[i]) ** 2)))


@lemma([m >= 0, t >= 0, drawn], u @ G[t] @ u == _weighted[t][m])
def grouped_by_member(p: Proof) -> Fact:
    """The Gram form, grouped by the members of the set."""

    def one_more() -> Fact:
        p.note(p.given(drawn)(k))
        holds = _weighted[k][j] == _weighted[k - 1][j] + cases(which[k] <= j, (u @ x[k]) ** 2, 0)
        return p.induct(j, 0, m, holds, lambda: [p.if_equal(which[k], j, members), p.unfold(_seen[k][j])])

    none = p.induct(j, 0, m, _weighted[0][j] == 0)
    return p.induct(k, 0, t, u @ G[k] @ u == _weighted[k][m], one_more, base=none)


@lemma(
    [m >= 0, t >= 0, drawn], [u @ _H @ u >= 0, u @ _H @ u <= u @ G[t] @ u, u @ G[t] @ u <= t * (u @ _H @ u)]
)
def between_two_multiples(p: Proof) -> Facts:
    """The Gram form is between 1 and t times the form that counts each member once."""
    form = u @ substitute(_H, {m: j}) @ u

    def one_more() -> Facts:
        square = p.square(u @ members[j])
        whole = p.induct(k, 0, t, (_seen[k][j] <= k) & ((_seen[k][j] == 0) | (_seen[k][j] >= 1)))
        seen = p.assuming(_seen[t][j] >= 1)(lambda: p.given(_seen[t][j] >= 1) * square)
        return [square, whole[1], whole[0] * square, seen]

    holds = all_of(form >= 0, form <= _weighted[t][j], _weighted[t][j] <= t * form)
    return [p.induct(j, 0, m, holds, one_more), p.use(grouped_by_member)]


_solved = pinv(G[t]) @ x[t]


@lemma([m >= 0, t >= 1, drawn], norm2(_solved) <= _size(_H) * (x[t] @ _solved))
def solution_is_short(p: Proof) -> Facts:
    """The squared length of G⁺x is at most the leverage times a trace that counts each member once."""
    symmetric = p.induct(j, 0, m, substitute(_H.T == _H, {m: j}))
    between = p.for_any(u)(lambda: p.use(between_two_multiples))
    semidefinite = p.have(positive_semidefinite(_H), symmetric, between)
    gram, instance = p.use(gram_is_semidefinite, a=0)[0], p.use(instance_in_range, a=0, s=t)[0]
    mirror = p.use(pseudoinverse_of_symmetric, gram[0], M=G[t])[1].map(lambda each: each @ _solved)
    spanned = p.have(in_range(_solved, G[t]), mirror, instance.map(lambda each: pinv(G[t]) @ each))
    inside = p.use(range_grows, [gram, symmetric, between, spanned], M=G[t], N=_H, c=t, v=_solved)
    below = p.have(_solved @ _H @ _solved <= x[t] @ _solved, between(_solved)[1], instance)
    inverse = p.use(pseudoinverse_is_semidefinite, semidefinite, M=_H)[1]
    positive = p.induct(j, 0, n, sum_of(i, 1, j, unit(i) @ pinv(_H) @ unit(i)) >= 0, lambda: inverse(unit(j)))
    return [p.use(length_within_the_form, [semidefinite, inside], M=_H, u=_solved), positive * below]


_well_spread = delta * norm2(_solved) <= x[t] @ _solved
_on_any_stream = for_any([x, which, t], implies((t >= 1) & drawn, _well_spread))
_some_delta = exists(delta, (delta > 0) & _on_any_stream)
every_finite_set = for_any([m, members], implies(m >= 0, _some_delta))


@lemma([], every_finite_set, title="On a finite set, a leverage is at least a fixed multiple of ‖G⁺x‖²")
def finite_sets_are_well_spread(p: Proof) -> Fact:
    @p.for_any(m, members, given=m >= 0)
    def some_delta() -> Fact:
        cap, capped = p.obtain(p.use(finitely_many_sums)(zero(MATRIX)))
        larger = maximum(cap, 1)

        @p.for_any(x, which, t, given=(t >= 1) & drawn)
        def each() -> Fact:
            size = p.have(_size(_H) <= larger, capped(_seen[t])) * p.use(leverage_between_0_and_1, a=0)[0]
            short = p.have(norm2(_solved) <= larger * (x[t] @ _solved), p.use(solution_is_short), size)
            return p.have(substitute(_well_spread, {delta: 1 / larger}), short * (1 / larger))

        return p.witness(_some_delta, 1 / larger, each)

    return some_delta
