"""What holds of the iterates of any optimiser that projects."""

from verify.lemmas.entries import entrywise
from verify.lemmas.words import *
from verify.oco import *


def stays_inside(p: Proof, inside: Term, update: Term, *base: Fact) -> Fact:
    """Every iterate is in the set: the first by hypothesis, and the others as projections."""
    with p.quietly():
        radius = [p.square(W)] if W in inside.free else []
        return p.induction(t, 0, T, inside, [base, radius])(lambda _: p.given(update)(t - 1)[0])


def in_the_set(p: Proof, run: Optimisation) -> Fact:
    """`stays_inside`, for an optimiser's weights."""
    base = [p.given(run.start.w)]
    if run.over is l1_ball:
        with p.quietly():
            base += [entrywise(p, norm1(zero(VECTOR)) == 0), base[0].map(norm1)]
    return stays_inside(p, run.over.contains(w[t]), run.step.w, *base)


def nearer(p: Proof, run: Optimisation, point: Term, *because: Facts) -> Fact:
    """The inequality of step t's projection, at a point of the set."""
    return p.given(run.step.w)(t)[1](point).since(*because)


def counted(p: Proof, run: Run) -> Fact:
    """The learner's counter is t."""
    with p.quietly():
        return p.induction(t, 0, T, run.state.t[t] == t)(lambda _: p.given(run.step.t)(t - 1))
