"""LSTD(λ) has no logarithmic relative loss bound, which section 8 of Forster and Warmuth asks for."""

from fractions import Fraction

from verify.vocabulary.fw import *

from tdcore import LSTD
from verify.claims.fw.section_8 import lam, sec_8_learner, solves, successor, sums
from verify.episodic import continues, episode, episodic, z
from verify.lemmas.collinear import axis, inverse_on_the_axis

j, m = integer("j"), integer("m")
first, second = 2 * j - 1, 2 * j  # the trials of episode j


def _episodes(value: Evaluator) -> list[Series]:
    trials, array = range(value(T)), value.arithmetic.array
    instances = array([[1 + i % 2] for i in trials]) * value(axis)
    labels = value.convert([1 + i // 2 for i in trials], episode.sort)
    return [Series(each, 1) for each in (instances, array([i % 2 for i in trials]), labels)]


described = [
    for_all(j, 1, m, all_of(each[first] == values[0], each[second] == values[1]))
    for each, values in ((x, (axis, 2 * axis)), (r, (0, 1)), (y, (1, 1)), (episode, (j, j)))
]
family = Model("m episodes with x = (e₁, 2e₁) and r = (0, 1)", [x, r, episode], [T], _episodes, described)
in_the_family = [2 * m == T, m >= 1, lam >= 0, lam <= 1]

eligibility = substitute(z, {gamma: lam})
boyan = solves(eligibility, 1)
slope, target = 3 + 2 * lam, 2 + lam  # what an episode adds to LSTD's matrix and to its vector
rate = (1 - lam) ** 2 / (5 * slope**2)
corner = outer(axis, axis)


def _are(last: Term, matrix: Term, vector: Term) -> Term:
    theirs = sums(eligibility, 1, last)
    return (theirs[0] == matrix * corner) & (theirs[1] == vector * axis)


def _within_episode(p: Proof) -> list[Fact]:
    """The instances, successor and traces of episode j."""
    instances, labels = p.given(described[0])(j), p.given(described[3])
    starts = p.have(~continues[first], labels(j), p.assuming(j >= 2)(lambda: labels(j - 1)))
    opening = p.have(eligibility[first] == axis, starts, p.unfold(eligibility[first]), instances[0])
    closing = p.have(eligibility[second] == target * axis, labels(j), opening, instances[1])
    return [instances[0], p.have(successor[first] == 2 * axis, labels(j), instances[1]), opening, closing]


_matrix, _vector = (j - 1) * slope, (j - 1) * target  # as episode j begins
_sums = for_all(j, 1, m, _are(first - 1, _matrix, _vector) & _are(first, _matrix - 1, _vector))


@lemma([*in_the_family, *described], _sums, title="LSTD(λ)'s matrix and vector on the repeated episode")
def sums_in_closed_form(p: Proof) -> Fact:
    facts, labels = p.for_all(j, 1, m)(lambda: _within_episode(p)), p.given(described[3])

    def halfway(before: Fact) -> Fact:
        return p.have(_are(first, _matrix - 1, _vector), before, facts(j), p.given(described[1])(j))

    @p.induction(j, 0, m - 1, _are(second, j * slope, j * target))
    def whole(before: Fact) -> Facts:
        ends = p.have(successor[second] == 0 * axis, labels(j), labels(j + 1))
        return [halfway(before), facts(j)[3], ends, *(p.given(each)(j)[1] for each in described[:2])]

    return p.for_all(j, 1, m)(lambda: [whole(j - 1), halfway(whole(j - 1))])


_second_prediction = 2 * (j - 1) * target / (_matrix - 1)
closed_form = for_all(j, 2, m, (y_hat[first] == target / slope) & (y_hat[second] == _second_prediction))


@lemma([*in_the_family, *described, boyan], [y_hat[1] == 0, y_hat[2] == 0, closed_form])
def predictions_in_closed_form(p: Proof) -> Facts:
    """LSTD(λ)'s predictions on the repeated episode."""
    both = p.use(sums_in_closed_form)

    def prediction(index: Term | int, trial: int) -> Fact:
        values = both(index)[2 * trial], both(index)[2 * trial + 1], p.given(described[0])(index)[trial]
        return p.given(boyan)(2 * index - 1 + trial).rewrite(*values)

    def later(trial: int) -> Fact:
        size, value = _matrix - trial, (1 + trial) * _vector
        p.note(p.have(size > 0, p.have(j >= 2) * slope))
        inverse = p.use(inverse_on_the_axis, M=size * corner, c=size)
        return p.have(y_hat[first + trial] == value / size, prediction(j, trial), value * inverse)

    return [prediction(1, 0), prediction(1, 1), p.for_all(j, 2, m)(lambda: [later(0), later(1)])]


least = substitute(best_loss, {a: 0})


@lemma([*in_the_family, *described], least[2 * m] == m / 5, title="The best weights lose 1/5 an episode")
def best_loses_a_fifth(p: Proof) -> Facts:

    def quadratic(w: Term) -> Fact:
        holds = loss_of(second)(w) == j * (1 + (5 * (w @ axis) - 3) ** 2) / 5
        return p.induct(j, 0, m, holds, lambda: [p.given(described[i])(j) for i in (0, 2)])

    best, theirs = Fraction(3, 5) * axis, substitute(best_weights(2 * m), {a: 0})
    below = p.have(least[2 * m] <= m / 5, p.use(best_loss_is_least, a=0, T=2 * m, w=best), quadratic(best))
    return [below, quadratic(theirs), m * p.square(5 * (theirs @ axis) - 3)]


def _linear_growth(p: Proof) -> Facts:
    code = p.use(sec_8_learner, a=0)[0].rewrite(p.given(gamma == 1))
    predictions, outcomes = p.use(predictions_in_closed_form, because=code), p.given(described[2])
    limit = ((1 + lam) ** 2 + 1) / slope**2  # the loss of the limiting weight on one episode
    opening = p.have(loss[2] == 2, predictions[0], predictions[1], outcomes(1))
    base = [opening, p.use(logarithm_of_one), p.sign(limit), p.sign((16 + 22 * lam + 7 * lam**2) / slope**2)]
    between = (j * limit <= loss[second]) & (loss[second] <= j * limit + 2 + 2 * ln(j))
    size = (j - 1) * slope - 1
    surplus = 2 * target / (slope * size)

    def one_episode() -> Facts:
        with p.quietly():
            later = p.have(j >= 2)
            cleared = p.have(3 * target * j <= 2 * slope * size, later * lam, later * lam**2, p.square(lam))
            small = p.have(surplus <= 4 / (3 * j), cleared * (1 / (j * slope * size)))
            factor = p.have(4 / slope + 2 * surplus <= 3, small, later * (1 / j), p.sign(lam / slope))
            extra = [p.sign(surplus * (2 / slope + surplus)), surplus * factor, small]
        errors = [
            p.have(y[first] - y_hat[first] == (1 + lam) / slope, predictions[2](j)[0], outcomes(j)),
            p.have(y_hat[second] - y[second] == 1 / slope + surplus, predictions[2](j)[1], outcomes(j)),
        ]
        both = (y[first] - y_hat[first]) ** 2 + (y[second] - y_hat[second]) ** 2
        squares = [each.map(lambda error: error**2) for each in errors]
        cost = p.have((limit <= both) & (both <= limit + 2 / j), squares, extra, why="the loss of episode j")
        return [cost, p.use(logarithm_gains, low=j - 1, high=j)]

    lost = [p.induct(j, 1, m, between, one_episode, base), p.use(best_loses_a_fifth)]
    return [predictions[2], *(each.rewrite(p.given(2 * m == T)) for each in lost)]


lstd_linear = Claim(
    "beyond.lstd-linear",
    "At γ = 1 and a = 0, the relative loss of LSTD(λ) can grow linearly if λ < 1",
    about=[family, runs(LSTD, a=0, lam=lam, outcomes=episodic, episode=episode)],
    given=[*in_the_family, gamma == 1],
    then=[closed_form, loss[T] - least[T] <= m * rate + 2 + 2 * ln(m), m * rate <= loss[T] - least[T]],
    proof=_linear_growth,
    reading="Not in the papers. The learner is Boyan's, with a = 0, and λ = 0 is Bradtke and Barto's by "
    "fw.sec-8. The rate is 1/45 an episode at λ = 0, and 1/320 at "
    "λ = 1/2. It vanishes at λ = 1, of which this says nothing.",
    examples=[{"gamma": 1, "lambda": each, "m": 3, "T": 6} for each in (0, "1/2")],
    draw={T: 2 * m},
    idea="One feature cannot fit both trials of the episode. LSTD(λ) settles where its TD errors balance, "
    "and for λ < 1 that is not where the square loss is least.",
    symbols={m: "the number of episodes"},
)
