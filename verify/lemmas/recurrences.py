"""From the recurrence that is read from a learner's code to Forster and Warmuth's formula for it."""

from collections.abc import Callable

from verify import episodic
from verify.fw import *
from verify.lemmas.episodes import trace_by_recurrence
from verify.lemmas.words import *

j = integer("j")


def keeps(
    p: Proof, step: Term, invariant: Term, *known: Fact, base: Facts = (), by: Callable[[], Facts] = list
) -> Fact:
    """As each trial t begins, the part of the state that moves by `step` satisfies the invariant.

    `known` has the invariants of the parts that the step reads, and `by` gives any more facts about t.
    """
    return p.induction(t, 1, T, invariant, base=base)(
        lambda before: [p.given(step)(t - 1).rewrite(before, [each(t - 1) for each in known]), by()]
    )


def predicts(p: Proof, run: Run, *known: Fact) -> Fact:
    """The learner's predictions, with its state replaced by what the invariants say that it is."""
    return p.for_all(t, 1, T)(lambda: p.given(run.predicts)(t).rewrite([each(t) for each in known]))


def keeps_A(p: Proof, run: Run) -> Fact:
    """With the trial's instance added, the learner's matrix is (2.4)."""
    return keeps(p, run.step.A, run.state.A[t] + outer(x[t], x[t]) == A[t])


def keeps_b(p: Proof, run: Run) -> Fact:
    return keeps(p, run.step.b, run.state.b[t] == b[t - 1])


@lemma(t >= 1, b_tilde[t] == b_tilde[t - 1] + r[t] * z[t])
def b_tilde_grows(p: Proof) -> Fact:
    """Each trial adds its reward times the trace to b̃."""
    known = function(t, sum_of(s, 1, j, sum_of(k, s, t, power(gamma, k - s) * r[k]) * x[s]))
    return p.induct(j, 0, t, known(t) == known(t - 1) + r[t] * power(gamma, t - j) * z[j])


def keeps_b_tilde(p: Proof, run: Run) -> Fact:
    """Each TLS keeps the b̃ of Table 1, or in episodes that of Table 3."""
    in_episodes = episodic.episode in set(run.needs)
    trace, total = (episodic.z, episodic.b_tilde) if in_episodes else (z, b_tilde)
    grows = trace_by_recurrence if in_episodes else b_tilde_grows
    traces = keeps(p, run.step.z, gamma * run.state.z[t] + x[t] == trace[t])
    return keeps(p, run.step.b, run.state.b[t] == total[t - 1], traces, by=lambda: p.use(grows, t=t - 1))


def tls_follows(run: Run, table: Term) -> Lemma:
    """The lemma that this run of TLS makes the predictions of the table."""

    def proof(p: Proof) -> Fact:
        return predicts(p, run, keeps_A(p, run), keeps_b_tilde(p, run))

    number = 3 if episodic.episode in set(run.needs) else 1
    title = f"The code of TLS follows Table {number}" + ", without clipping" * (Y not in table.free)
    return Lemma("the code of TLS follows its table", run.follows, table, proof, title)
