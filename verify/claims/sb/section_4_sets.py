"""The paper's learners live on any convex set F, and tdcore's on a ball. A claim here says both.

The argument is a lemma about any set and any weights that follow the paper's rule. `on_any_set` states it,
and applies it to the run, once the recurrence that is read from the code is shown to be that rule.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from verify.vocabulary.sb import *

from verify.claims.sb.section_4 import *
from verify.tactics.script import conjuncts

BALL: Mapping[Term, Value] = {outside: function(u, norm2(u) - W**2)}
both_in_the_ball = (norm2(u) <= W**2) & (norm2(u_other) <= W**2)
ANY_SET = (
    "The first conclusion is for any set F and any weights that meet its premises, where a minimum over F is "
    "described by its first-order condition. The rest are about the learner's code, on the ball of radius W."
)


def on_segments_of_the_ball(p: Proof, goal: Term, reasons: Callable[[], Facts]) -> Fact:
    """Prove `on_segments(goal)` for the ball."""
    return p.for_any(u, u_other, given=both_in_the_ball)(
        lambda: p.for_any(alpha, given=a_share)(lambda: p.have(goal, reasons()))
    )


@lemma([], [substitute(each, BALL) for each in (is_convex, bounded_set)])
def the_ball_qualifies(p: Proof) -> Fact:
    """The ball is convex and bounded."""
    bend = alpha * (1 - alpha)
    return on_segments_of_the_ball(p, norm2(mixture) <= W**2, lambda: p.square(u - u_other) * bend)


def applied(p: Proof, theorem: Lemma, facts: Facts, values: Mapping[Term, Value] = BALL) -> Fact:
    """The theorem on the ball. `facts` show that the run follows its rule."""
    with p.quietly():
        ball = p.use(the_ball_qualifies)
    return p.use(theorem, [facts, ball], True, **by_names(values))


def on_any_set(
    theorem: Lemma,
    follows_the_rule: Callable[[Proof], Facts],
    values: Mapping[Term, Value] = BALL,
    then: Sequence[Term] = (),
) -> dict[str, Any]:
    """A claim's `then` and `proof`: the theorem in general, and then for the run.

    `values` are what the theorem's set and functions are in the run. `then` may restate its conclusions
    there.
    """
    abstract = [each for each in (*values, w, f, f_next) if each in theorem.statement.free]
    premises = all_of(*(each for each in theorem.given if each.free.intersection(abstract)))
    general = for_any(abstract, implies(premises, theorem.then))

    # A lemma of its own, because within the claim the weights are those of the run.
    @lemma(
        [each for each in theorem.given if each.free.isdisjoint(abstract)],
        general,
        title=f"{theorem.title}, for every set ℱ that meets the premises",
    )
    def the_same_lemma_for_any_set(p: Proof) -> Fact:
        return p.for_any(*abstract, given=premises)(lambda: p.use(theorem))

    def proof(p: Proof) -> list[Fact]:
        on_the_run = applied(p, theorem, follows_the_rule(p), values)
        return [on_the_run, p.use(the_same_lemma_for_any_set)]

    return {"then": [general, *(then or conjuncts(theorem.then))], "proof": proof}


def projected(p: Proof, run: Run, part: str = "w") -> list[Fact]:
    """A projected part of the state stays in the ball, and meets the projection's inequality."""
    weights, update = getattr(run.state, part), getattr(run.step, part)
    inside = stays_inside(p, norm2(weights[t]) <= W**2, update)
    return [inside, p.for_all(t, 0, T - 1)(lambda: p.given(update)(t)[1])]
