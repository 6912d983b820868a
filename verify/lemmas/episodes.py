"""Episodes: where they start, their traces, and the geometric sums in Theorem 7.1."""

from verify.fw import *
from verify.lemmas.words import *

# isort: split
from verify.episodic import *

j, m = integer("j"), integer("m")


@inductive_lemma(t >= 0, [start[t] >= 1, start[t] <= t + 1, implies(t >= 1, start[t] <= t)], j, 0, t)
def start_is_earlier(p: Proof, _: Fact) -> Facts:
    """An episode starts no later than its trials."""
    return p.unfold(start[j])


@lemma([t >= 0, t <= T], t - start[t] + 1 <= longest[T], title="No episode outlasts the longest")
def within_the_longest(p: Proof) -> Fact:
    return p.induct(j, t, T, t - start[t] + 1 <= longest[j], base=[p.unfold(longest[t]), p.unfold(start[t])])


def by_episode_start(p: Proof, trial: Term, context: Term) -> list[Fact]:
    """`context(start[trial])` in both cases: the trial continues an episode, or it starts one."""
    either = [p.if_equal(start[trial], value, context) for value in (start[trial - 1], trial)]
    return [p.unfold(start[trial]), *either]


@lemma(t >= 0, trace_of_episode[t] == z[t], title="The discounted sum over an episode is the trace z")
def trace_by_recurrence(p: Proof) -> Fact:
    weighted = function(j, function(m, sum_of(s, m, j, power(gamma, t - s) * x[s])))

    def step() -> Facts:
        return [by_episode_start(p, j, weighted(j)), p.use(start_is_earlier, t=j - 1)]

    holds = weighted(j)(start[j]) == power(gamma, t - j) * z[j]
    return p.induct(j, 0, t, holds, step, base=p.have(start[0] == 1).map(weighted(0)))


@inductive_lemma(
    [t >= 1, t <= T, *episodic.follows], b[t - 1] - b_tilde[t - 1] == y[t] * carry[t] * z[t - 1], j, 1, t
)
def unseen_in_episode(p: Proof, _: Fact) -> list[Fact]:
    """The unseen part of b in an episode, as in (6.1)."""
    return [p.use(trace_by_recurrence, t=j - 1), p.given(episodic.follows[0])(j - 1)]


@lemma(
    [gamma >= 0, m >= 0],
    [
        geometric[m] >= 0,
        geometric[m + 1] == gamma * (1 + geometric[m]),
        (1 - gamma) * geometric[m] == gamma - power(gamma, m + 1),
        for_all(t, 0, m, geometric[t] <= geometric[m]),
    ],
)
def geometric_sums(p: Proof) -> Facts:
    """The geometric sums: their recurrence, closed form and growth."""
    closed = p.induct(j, 0, m, (1 - gamma) * geometric[j] == gamma - gamma * power(gamma, j))
    grows = p.for_all(t, 0, m)(lambda: p.induct(j, t, m, geometric[t] <= geometric[j]))
    return [closed, grows, grows(0)]
