"""Section 6.2: the leverages of all the instances, taken at one time, add up to at most the dimension."""

from verify.vocabulary.fw import *

from verify.lemmas.spans import G, dimension

j, u = integer("j"), vector("u")
final_leverage = function(t, x[t] @ pinv(A[T]) @ x[t])
total = sum_of(s, 1, T, x[s] @ pinv(A[T]) @ x[s])


@lemma([a >= 0, t >= 1, t <= T], [final_leverage[t] >= 0, final_leverage[t] <= 1])
def final_leverage_is_a_fraction(p: Proof) -> list[Fact]:
    """A leverage taken at the last trial is between 0 and 1."""
    return [p.use(gram_is_semidefinite, t=T)[1][1](x[t]), p.use(instance_in_range, s=t, t=T)[1]]


def _trace_identity(p: Proof) -> Facts:
    smallest = function(j, sum_of(s, 1, j, x[s] @ pinv(G[T]) @ x[s]))
    traces = [p.use(trace_against_gram, M=pinv(G[T]), a=0, t=T), p.rule("rank-of-a-projection", M=G[T])]
    unpenalised = p.have(smallest(T) == dimension[T], traces, why="the trace of the projection onto the span")
    traces = [p.use(trace_against_gram, M=pinv(A[T]), t=T), p.use(gram_is_invertible, discharge=False, t=T)]
    penalised = p.have(thm_6_2.then[1], traces, why="the trace of the identity")

    def one_term() -> Fact:
        facts = [p.use(gram_is_semidefinite, a=0, t=T)[0], p.use(instance_in_range, a=0, s=j, t=T)[0]]
        return p.use(pseudoinverse_reverses_order, M=G[T], N=A[T], v=x[j], because=facts)[1]

    termwise = p.induct(j, 0, T, sum_of(s, 1, j, final_leverage[s]) <= smallest(j), one_term)
    return [unpenalised, penalised, termwise, p.use(rank_is_at_most_n, M=G[T])]


@lemma([a >= 0, T >= 0], [total >= 0, total <= dimension[T], dimension[T] <= n])
def total_is_bounded(p: Proof) -> Facts:
    """The leverages at the last trial add up to at most the dimension of the span."""
    holds = sum_of(t, 1, k, final_leverage[t]) >= 0
    return [p.induct(k, 0, T, holds, lambda: p.use(final_leverage_is_a_fraction, t=k)), p.use(thm_6_2)]


thm_6_2 = Claim(
    "fw.thm-6.2",
    "The trace identity",
    given=[a >= 0, T >= 0],
    then=[
        implies(a == 0, total == dimension[T]),
        implies(a > 0, total == n - a * trace(pinv(A[T]))),
        dimension[T] <= n,
        total <= dimension[T],
    ],
    proof=_trace_identity,
    reading="The dimension of the span is the rank of Σ x x'.",
    examples=[{"a": each, "x": [[1, 2, 0], [2, 4, 0], [1, 0, 1]]} for each in (0, "1/2")],
    idea="The sum is the trace of A⁺ times Σxx′. With a = 0 that product projects on the span of the "
    "instances, so its trace is the dimension. A penalty only makes each term smaller.",
)
