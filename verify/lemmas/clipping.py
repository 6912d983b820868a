"""What clipping to [−Y, Y] does to the square loss of an outcome in that range."""

from verify.fw import *
from verify.lemmas.words import *

outcome, first, second = real("outcome"), real("first"), real("second")
bound = real("bound")


@lemma(absolute(outcome) <= Y, (outcome - clip(first, Y)) ** 2 <= (outcome - first) ** 2)
def clipping_never_hurts(p: Proof) -> Facts:
    """Clipping never adds to the loss."""
    return []


@lemma(
    absolute(outcome) <= Y,
    (outcome - clip(second, Y)) ** 2 - (outcome - clip(first, Y)) ** 2 <= 4 * Y * absolute(first - second),
)
def clipping_is_lipschitz(p: Proof) -> Facts:
    """The clipped loss changes by at most 4Y for each unit of the prediction."""
    moved, middle = clip(second, Y) - clip(first, Y), clip(second, Y) + clip(first, Y) - 2 * outcome
    distance = absolute(first - second)
    return [p.have(sign * moved <= distance) * p.have(-sign * middle <= 4 * Y) for sign in (1, -1)]


@lemma(
    [absolute(first) <= Y, absolute(second) <= bound],
    [first * second <= Y * bound, -first * second <= Y * bound],
    title="A product of bounded numbers is bounded",
)
def product_of_bounded(p: Proof) -> Facts:
    signs = (1, -1)
    return [p.have(one * first <= Y) * p.have(other * second <= bound) for one in signs for other in signs]


@lemma([outcomes_bounded, t >= 1, t <= T], y[t] ** 2 <= Y**2, title="An outcome's square is at most Y²")
def outcome_is_bounded(p: Proof) -> Facts:
    return p.at(t)


def clipped_prediction_is_no_worse(p: Proof, unclipped: Term) -> Fact:
    """At every trial t, if the outcomes are bounded."""
    return p.for_all(t, 1, T)(lambda: p.use(clipping_never_hurts, p.at(t), outcome=y[t], first=unclipped))
