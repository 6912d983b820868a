"""The factors of the guarantees are the best. On these streams every gradient at w = 0 is 0."""

from fractions import Fraction
from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.beyond.residual_gradient import stalled, stalled_errors, stalls

c, L, k = real("step", "c"), integer("L"), integer("k")
axis = unit(1)
ANY_RULE = "The same holds of any optimiser that starts at 0 and does not move while its gradients are 0."


def _descent(loss: str, stream: Model) -> Run:
    return runs(tdcore.OGD, after=[stream, linear_comparator], loss=loss, step=c, schedule="sqrt-T", W=2)


def _never_moves(p: Proof, run: Run, reasons: Callable[[], Facts]) -> Fact:
    """`reasons` show that the gradient of step t − 1 is 0 at w = 0. Then the projection of 0 is 0."""
    p.note(p.have(norm2(axis) == 1))

    @p.induction(t, 0, T, w[t] == zero(VECTOR))
    def still(before: Fact) -> Facts:
        nearest = p.given(run.step.w)(t - 1)[1](zero(VECTOR)).since()
        return p.rule("inner-product", u=w[t])[1].since(nearest, before, reasons(), p.square(w[t]))

    return still


on_bellman = _descent("bellman", stalled)


def _bellman(p: Proof) -> Facts:
    return p.use(stalled_errors, _never_moves(p, on_bellman, lambda: stalls(p, t - 1)))


bellman = Claim(
    "beyond.ogd.bellman.attained",
    "On the Bellman loss, no factor below ((1 + γ²)/(1 − γ²))² will do for projected gradient descent",
    about=on_bellman,
    given=[*setting, c > 0],
    then=[3 * error > T, error == ((1 + gamma**2) / (1 - gamma**2)) ** 2 * error_star],
    proof=_bellman,
    reading=f"The stream is bounded, w* is in the ball, and the mean error stays above 1/3. {ANY_RULE}",
    examples=[{"gamma": "1/2", "step": "1/10", "T": 5}],
)

# In each period of L steps the outcome grows to 1, and is shown to the learner until then.
left = recursive(
    "left[#1]", 0, L - 1, lambda _, before: cases(before <= 0, L - 1, before - 1), r"\ell_{#1}", INT
)
_power = function(k, power(gamma, k))
_outcome = _power(left[t])
_stream = {
    x: (cases(left[t] <= 0, 0, _outcome) * axis, T),
    v: (_outcome, T),
    r: (cases(left[t] <= 0, 1 - power(gamma, L), 0), T - 1),
}


def _ramps(value: Evaluator) -> list[Any]:
    rows = ([value.real(each, {t: k}) for k in range(value(last) + 1)] for each, last in _stream.values())
    return [*(Series(value.arithmetic.array(each), 0) for each in rows), value(axis)]


ramps = Model(
    "outcomes that grow to 1",
    defines=[*_stream, w_star],
    needs=[T, gamma, L],
    compute=_ramps,
    follows=[
        *(for_all(t, 0, last, name[t] == each) for name, (each, last) in _stream.items()),
        w_star == axis,
    ],
)
on_td = _descent("td", ramps)
_whole = power(gamma, L) ** 2


_ahead = gamma * _power(left[t + 1])
_one_step = all_of(
    v[t] == r[t] + gamma * v[t + 1],
    (1 - gamma**2) * e[t] ** 2 == (1 - _whole) * e_star[t] ** 2 + _ahead**2 - (gamma * _outcome) ** 2,
    L * e_star[t] ** 2 == 1 + left[t + 1] - left[t],
)


def _td(p: Proof) -> Facts:
    states, outcomes, rewards = map(p.given, ramps.follows[:3])
    still = _never_moves(p, on_td, lambda: [states(t - 1), outcomes(t - 1), rewards(t - 1)])
    within = p.induction(t, 0, T, (left[t] >= 0) & (left[t] < L))(lambda _: [])

    def phase(later: Term, powers: Term, miss: int) -> Fact:
        counts = p.have(left[t + 1] == later)
        known = p.have(powers, counts.map(_power), p.if_equal(left[t], 0, _power), within(t))
        values = [p.given(each)(t) for each in (*linear_comparator.follows, on_td.predicts)]
        errors = p.have(
            (e[t] == -_outcome) & (e_star[t] == miss), values, still(t), states(t), outcomes(t), known
        )
        return p.have(_one_step, errors, known, counts, within(t), outcomes(t), outcomes(t + 1), rewards(t))

    @p.for_all(t, 0, T - 1)
    def each() -> Fact:
        ends = p.assuming(left[t] <= 0)(
            partial(phase, L - 1, (_outcome == 1) & (_ahead == power(gamma, L)), -1)
        )
        return p.have(
            _one_step, ends, p.assuming(left[t] > 0)(partial(phase, left[t] - 1, _outcome == _ahead, 0))
        )

    first, last = p.have(left[0] == L - 1).map(_power), gamma * _power(left[T])
    ratio = (1 - gamma**2) * error == (1 - _whole) * error_star + last**2 - _whole
    count = summed(p, L * error_star == T + 1 - L + left[T], lambda: each(t)[2])
    small = p.induct(k, 0, L, _power(k) ** 2 <= 1, lambda: p.sign(1 - gamma**2) * p.square(_power(k - 1)))
    return [each, summed(p, ratio, lambda: each(t)[1], first), p.square(last), small, count, within(T)]


td = Claim(
    "beyond.ogd.td.attained",
    "On the TD loss, no factor below 1/(1 − γ²) will do for projected gradient descent",
    about=on_td,
    given=[*setting, c > 0, L >= 1],
    then=[recurrence, L * error_star > T - L, (1 - _whole) * error_star - 1 <= (1 - gamma**2) * error],
    proof=_td,
    reading="The stream is bounded, w* is in the ball, and its mean error tends to 1/L. So the ratio of the "
    f"errors is in the limit at least (1 − γ^(2L))/(1 − γ²), and L is as large as one likes. {ANY_RULE}",
    examples=[{"gamma": "1/2", "step": "1/10", "T": 7, "L": 3}],
    symbols={L: "the period of the stream"},
)

li = real("C_Li", r"C_{\mathrm{Li}}")


def _against_li(p: Proof) -> Facts:
    plus, large = 1 + gamma**2, p.use(root_within, q=Fraction(7, 10), c=gamma)[1]
    linear = p.have(31 * plus <= 16 * (1 + gamma) ** 2, large * p.given(gamma < 1))
    squared = p.have(
        15 * plus**2 <= 4 * (1 + gamma) ** 4, linear * (31 * plus + 16 * (1 + gamma) ** 2), p.square(plus)
    )
    return squared * (1 / (1 - gamma**2) ** 2)


against_li = Claim(
    "beyond.ogd.bellman.against-li",
    "Where the paper says that (10) beats Li's constant, that of gradient descent is 7.5 times smaller still",
    given=[gamma >= 0, gamma < 1, 2 * gamma**2 >= 1, li >= 2 * ((1 + gamma) / (1 - gamma)) ** 2],
    then=Fraction(15, 2) * ((1 + gamma**2) / (1 - gamma**2)) ** 2 <= li,
    proof=_against_li,
    reading="Section 3 says that for γ ≥ 1/√2 the constant of (10) is below that of Li (2008) for residual "
    "gradient. It does not print Li's constant, so that sentence is the hypothesis here, and is not checked. "
    "Nothing is said of smaller γ.",
    examples=[{"gamma": "3/4", "C_Li": 100}],
    symbols={li: "Li's constant for residual gradient"},
)
