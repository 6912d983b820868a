"""The explorer and its pictures, against hand calculations and linear algebra."""

from fractions import Fraction as F

import numpy as np
import pytest

from tdcore import TD, InputError, ResidualGradient, Stream
from tdcore.worlds import ring_walk
from verify import check, sb
from verify.claims.sb.section_3 import thm_3_3
from verify.explorer import fading, offset, played, predictors, within_budget, worst_within
from verify.figures import bellman, stability
from verify.loading import find_claim

# At γ = 1/2: v = (1, 0, 2), e = (−1, 1, −1), e* = (0, 1, −2), b = (−2, 5/2), b* = (−1/2, 2), ε = (1, −2).
BY_HAND = predictors("1/2", f=[0, 1, 1], f_next=[2, -1], r=[1, -1], f_star=[1, 1, 0], tail=2)


def test_the_means_of_a_sequence_are_exact():
    totals = (sb.error, sb.error_star, sb.regret, sb.instability)
    assert [BY_HAND.mean(each) for each in totals] == [1, F(1, 2), 3, F(5, 2)]
    assert BY_HAND.ratio == 2


def test_the_terms_of_9_carry_the_right_names():
    terms = {
        name: curve[-1] for name, curve in bellman.parts(bellman.on("sb.thm-3.3.fixed", BY_HAND)).items()
    }
    assert terms == {bellman.REGRET: 12, bellman.INSTABILITY: 2.5, bellman.BEST: 4.5, bellman.ENDS: 6}


@pytest.mark.parametrize("id", bellman.SUMMANDS)
def test_each_label_names_a_term_that_holds_its_quantity(id):
    def within(term):
        return {term}.union(*map(within, term.args))

    summands = bellman._summands(find_claim(id).checkable[-1].args[1])
    for label, summand in zip(bellman.SUMMANDS[id], summands, strict=True):
        assert (sb.instability in within(summand)) == (label == bellman.INSTABILITY)
        assert (sb.error_star in within(summand)) == (bellman.BEST in label)


def test_a_sequence_can_break_the_printed_theorem_but_not_the_corrected_one():
    late_error = predictors(0.5, f=[0, 1], f_star=[0, 1])
    assert late_error.satisfies() and not late_error.satisfies(thm_3_3)


def test_a_run_gives_the_values_of_its_predictors():
    # φ = 1 − 2/2 = 0 leaves w at 0, then φ = 2 − 1/2 and b = −1 take it to 3/2.
    stream = Stream([[1], [2]], [1, 1], F(1, 2), after=[1])
    values = played(ResidualGradient(step=1), stream, [3], tail=4).values
    assert (values["f"], values["f_next"], values["f_star"]) == ([0, 0, F(3, 2)], [0, 0], [3, 6, 3])


def test_the_dials_follow_their_formulas():
    assert offset(2, "1/2", 2, "1/4").values["f_next"] == [F(7, 2)] * 2
    assert fading(2, "1/2", 6, half_life=1).values["f"] == [6, 3, 2]


def test_the_search_nears_the_worst_sequence_for_a_budget():
    # With e_T = 0 the errors are a linear map of the jumps, so the worst is its largest singular value.
    T, gamma, budget = 8, 0.5, F(1, 4)
    jumps_to_errors = np.triu(gamma ** (1.0 + np.arange(T) - np.arange(T)[:, None]))
    worst = np.linalg.norm(jumps_to_errors, 2) ** 2 * budget
    found = worst_within(budget, gamma, T=T, amplitude=0)
    assert found.mean(sb.regret) == 0 and found.mean(sb.instability) <= budget
    assert 0.99 * worst < found.mean(sb.error) <= worst
    assert check(within_budget)[0].verdict == "proved"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: predictors("1/2", [1]), "at least two"),
        (lambda: worst_within(-1, "1/2"), "budget must be"),
        (lambda: predictors("1/2", [1, 2], f_next=[1, 2]), "f_next should have the shape"),
        (lambda: predictors(1, [1, 2]), "below 1"),
        (lambda: predictors("1/2", [1, "two"]), "two"),
        (lambda: predictors("1/2", [1, float("nan")]), "nan"),
        (lambda: offset(5, 0), "above 0"),
        (lambda: offset(5, "1/2", stability=2), "stability"),
        (lambda: worst_within(-1, "1/2"), "budget"),
        (lambda: played(TD(), Stream([[1], [1]], [1, 1], F(1, 2), episode=[0, 1])), "episodes"),
        (lambda: stability.bound_on(find_claim("sb.eq-19"), sb.regret), "no bound"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_the_explorer_draws_the_running_means():
    means = bellman.explore(BY_HAND, td=True).axes[1]
    drawn = {line.get_label(): list(line.get_ydata()) for line in means.lines}
    assert drawn["instability"] == [1, 2.5] and drawn["regret"] == [3.75, 3]
    assert drawn["TD regret"] == [3, 1.5]  # the comparator's TD errors are −1 and 5/2


def test_a_rate_is_residual_gradients_instability_and_the_end_of_its_chain():
    walk, W = ring_walk(25), 2
    w, total = np.zeros(walk.n), 0
    for x, r, after in zip(walk.x, walk.r, walk.x_next, strict=True):
        phi = x - 0.9 * after
        new = w - (w @ phi - r) * phi / 5
        new *= min(1, W / np.linalg.norm(new))
        w, total = new, total + ((w - new) @ after) ** 2
    X = max(np.linalg.norm(each) for each in (*walk.x, *walk.x_next))
    G = 2 * 1.9 * X * (1.9 * W * X + abs(walk.r).max())
    rate = stability.rate("sb.eq-19", sb.instability, [walk], W, step=1)
    assert [*rate.measured, *rate.bound] == pytest.approx([total / 25, (X * G / 2) ** 2 / 25])
