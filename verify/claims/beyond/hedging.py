"""The argument behind every bound on hedged TLS. It is made for episodes: a continuing task is one episode.

Let R_t(v) be the relative loss of trials 1 to t had y_t been v, let g_t = z_t'A_t⁺z_t, and let q be the
distance from v to the nearer end of [L, U]. The potential is R_t(v) + g_t q(2Y − q). The prediction is the v
at which it is largest, and a trial whose outcome equals its prediction does not add to R.
"""

from verify.vocabulary.fw import *

from tdcore import HedgedTLS
from verify.episodic import *

j = integer("j")
q, v, L, U, g, beta, guess, low, high = map(real, ["q", "v", "L", "U", "g", "beta", "guess", "low", "high"])
hedged = runs(HedgedTLS, a=a, Y=Y, outcomes=episodic, episode=episode)
lower, upper = hedged.state.L, hedged.state.U

phi = function(q, q * (2 * Y - q))
_middle, _margin = (L + U) / 2, minimum(guess - L, U - guess)
_median = maximum(minimum(maximum(minimum(_middle, high), low), U), L)
# Twice these, less twice the prediction, are the slopes of the potential below and above the middle.
_slopes = {high: beta + g * (L + Y), low: beta + g * (U - Y)}
hedge = substitute(_median, _slopes)

# The prediction is in one half of the interval, and that half's line does not rise from it to v.
_downhill = [
    (side * guess <= side * _middle) & (way * v <= way * guess) & (way * guess <= way * slope)
    for side, slope in ((1, high), (-1, low))
    for way in (1, -1)
]
_some_way = _downhill[0] | _downhill[1] | _downhill[2] | _downhill[3]


@lemma([low <= high, v >= L, v <= U, guess == _median], _some_way)
def median_is_a_summit(p: Proof) -> Facts:
    """From the median toward any v in the interval, the line of its half does not rise."""
    return []


_high = _slopes[high]


@lemma([g >= 0, L >= -Y, U <= Y, _high >= L, _high <= _middle, guess == hedge], guess == _high)
def lower_half(p: Proof) -> Fact:
    """If the lower half's line is level within that half, that point is the prediction."""
    return g * p.have(U - L <= 2 * Y)


_potential = function(v, function(q, 2 * v * (beta - guess) + g * (v**2 + phi(q))))
_highest = _potential(v)(q) <= _potential(guess)(_margin)
_inside = [g >= 0, L >= -Y, U <= Y, q >= 0, q <= v - L, q <= U - v]


@lemma([*_inside, substitute(_some_way, _slopes)], _highest, title="The potential is largest at a summit")
def summit_is_highest(p: Proof) -> Facts:
    """v² + q(2Y − q) lies below two lines in v, one for each end of the interval."""

    def falls(case: Term, end: Term, side: int) -> Fact:
        far = side * (v - end)
        below_the_line = g * (p.have(q <= far) * p.have(q + far <= 2 * Y))
        on_the_line = p.have(_margin == side * (guess - end)).map(lambda each: g * phi(each))
        slope = p.given(case.args[0].args[1]) * p.given(case.args[1])
        return p.have(_highest, below_the_line, on_the_line, slope)

    ways = zip((substitute(case, _slopes) for case in _downhill), (L, L, U, U), (1, 1, -1, -1), strict=True)
    return [p.assuming(way[0])(partial(falls, *way)) for way in ways]


# Along a run. Raising y_t by d raises the earlier outcomes of its episode too, and b_t by d z_t.
d = real("d")
predicted = recursive("S[#1]", 0, 0, lambda t, before: carry[t] * before + y_hat[t], "S_{#1}")
spread = function(t, z[t] @ pinv(A[t]) @ z[t])
_beta = (b[t] - y[t] * z[t]) @ pinv(A[t]) @ z[t] - carry[t] * predicted[t - 1]
at_trial = {L: lower[t], U: upper[t], g: spread[t], beta: _beta, guess: y_hat[t]}
hedges_at_t = y_hat[t] == substitute(hedge, at_trial)
_pull = b[t] @ pinv(A[t]) @ z[t] - predicted[t]
_raised = function(t, function(d, loss[t] - best_loss[t] + 2 * d * _pull + d**2 * spread[t]))

_is_inside = [substitute(each, {**at_trial, v: y[t] + d}) for each in _inside[1:]]
_nearest = function(t, substitute(_margin, at_trial))
_peak = function(t, _raised[t](y_hat[t] - y[t]) + spread[t] * phi(_nearest[t]))
a_run = [*setting, a >= 0, outcomes_bounded, *episodic.follows, *hedged.follows]


@lemma([*episodic.follows, *hedged.follows], for_all(t, 1, T, hedges_at_t))
def code_hedges(p: Proof) -> Fact:
    """The code of hedged TLS predicts the median."""
    state, step = hedged.state, hedged.step
    matrix, rewards = keeps_A(p, hedged), keeps_b_tilde(p, hedged)
    traces = keeps(p, step.z, gamma * state.z[t] + x[t] == z[t])
    made = p.for_all(t, 1, T)(lambda: p.given(hedged.predicts)(t).flipped)
    sums = keeps(p, step.S, gamma * state.S[t] == carry[t] * predicted[t - 1], made)

    @p.for_all(t, 1, T)
    def each() -> Fact:
        known = p.have(state.b[t] == b[t] - y[t] * z[t], rewards(t), p.use(unseen_in_episode))
        coded = state.b[t] @ pinv(A[t]) @ (gamma * state.z[t] + x[t]) - gamma * state.S[t]
        same = p.have(coded == _beta, traces(t).map(lambda w: state.b[t] @ pinv(A[t]) @ w), known, sums(t))
        return p.given(hedged.predicts)(t).rewrite(matrix(t), same, traces(t))

    return each


_holds_the_outcome = all_of(lower[t] >= -Y, lower[t] <= y[t], y[t] <= upper[t], upper[t] <= Y)
_nested = all_of(
    lower[t - 1] - y[t - 1] <= carry[t] * (lower[t] - y[t]),
    carry[t] * (upper[t] - y[t]) <= upper[t - 1] - y[t - 1],
)


@lemma(a_run, for_all(t, 1, T, _holds_the_outcome & implies(t >= 2, _nested)))
def interval_holds_the_outcome(p: Proof) -> Fact:
    """The learner's interval holds the outcome, and maps into the interval before."""
    bounded, narrows = p.given(outcomes_bounded), continues[t] & (gamma > 0)

    def end(bound: Term, step: Term, side: int) -> Fact:
        moved, limit = p.given(step)(t - 1), side * (bound[t - 1] - r[t - 1]) / gamma
        inside = (side * bound[t] >= -Y) & (side * bound[t] <= side * y[t])
        goal = inside & (side * (bound[t - 1] - y[t - 1]) <= side * carry[t] * (bound[t] - y[t]))

        @p.assuming(narrows)
        def narrowed() -> Fact:
            link = p.have(y[t - 1] == r[t - 1] + gamma * y[t], p.given(episodic.follows[0])(t - 1))
            reach = [gamma * p.given(y[t] >= -Y), gamma * p.given(y[t] <= Y)]
            value = p.have(side * bound[t] == maximum(-Y, limit), moved, link, reach)
            below = p.have(side * (bound[t - 1] - r[t - 1]) <= side * gamma * y[t], link) * (1 / gamma)
            return p.have(goal, value, below, gamma * p.have(limit <= side * bound[t], value), link)

        afresh = p.assuming(~narrows)(lambda: [p.have(side * bound[t] == -Y, moved), p.have(carry[t] == 0)])
        return p.have(goal, narrowed, afresh)

    @p.induction(t, 1, T, _holds_the_outcome & implies(t >= 2, _nested), base=bounded(1))
    def so_far(before: Fact) -> Facts:
        p.note([before[i] for i in range(4)] + [p.have((y[t] >= -Y) & (y[t] <= Y), bounded(t))])
        return [end(lower, hedged.step.L, 1), end(upper, hedged.step.U, -1)]

    return so_far


@lemma([a >= 0, t >= 1, t <= T, hedges_at_t, *_is_inside], _raised[t](d) + spread[t] * phi(q) <= _peak[t])
def prediction_is_the_peak(p: Proof) -> Facts:
    """The potential is largest at the prediction."""
    positive = p.use(gram_is_semidefinite)[1][1](z[t])
    ordered = positive * p.have(upper[t] - lower[t] <= 2 * Y)
    values = {each: substitute(value, at_trial) for each, value in _slopes.items()}
    values |= {L: lower[t], U: upper[t], guess: y_hat[t], v: y[t] + d}
    summit = p.use(median_is_a_summit, ordered, **by_names(values))
    highest = p.use(summit_is_highest, [positive, summit], v=y[t] + d, **by_names(at_trial))
    return [highest, (y[t] + d - y_hat[t]) * p.have(predicted[t] == carry[t] * predicted[t - 1] + y_hat[t])]


_miss = y_hat[t] - y[t]


@lemma([a >= 0, t >= 1], _raised[t](_miss) <= _raised[t - 1](carry[t] * _miss))
def right_prediction_is_free(p: Proof) -> Facts:
    """A trial whose outcome equals its prediction does not add to the relative loss."""
    old, new = b[t - 1] + carry[t] * _miss * z[t - 1], b[t] + _miss * z[t]
    best = pinv(A[t]) @ new
    ranges = [p.use(b_in_range, s=t - 1, t=t - 1), carry[t] * _miss * spanned(p, z, t - 1, t - 1)]
    matrix = p.use(gram_is_semidefinite, t=t - 1)[0]
    earlier = p.use(variational_bound, [ranges, matrix], M=A[t - 1], u=best, v=old)
    facts = [earlier, p.rule("penrose", M=A[t])[1].map(lambda M: new @ M @ new)]
    facts += [p.have(new == old + y_hat[t] * x[t]).map(lambda w: best @ w), p.square(best @ x[t] - y_hat[t])]
    gain = p.have(new @ best <= old @ pinv(A[t - 1]) @ old + y_hat[t] ** 2, facts)
    closed_forms = [p.use(best_loss_in_closed_form, T=each) for each in (t - 1, t)]
    return [gain, closed_forms, _miss * p.have(predicted[t] == carry[t] * predicted[t - 1] + y_hat[t])]


# What is left to each bound: a charge for each trial that pays for the growth of g φ.
charge = symbol("charge", (INT, REAL))
margins = (q >= 0) & (q <= Y)
growth = phi(q) * spread[t] - phi(carry[t] * q) * (z[t - 1] @ pinv(A[t]) @ z[t - 1])
_paid = for_all(t, 1, T, for_any(q, implies(margins, growth <= charge[t])))


@lemma([*a_run, _paid], relative_loss <= sum_of(t, 1, T, charge[t]))
def charges_bound_the_loss(p: Proof) -> Facts:
    """Charges that pay for the hedge's growth bound the relative loss."""
    hedges, intervals = p.use(code_hedges), p.use(interval_holds_the_outcome)

    @p.for_all(t, 1, T)
    def arrives() -> Facts:
        ends, shrunk = [intervals(t)[i] for i in range(4)], carry[t] * _nearest[t]
        within = p.have((lower[t] <= y_hat[t]) & (y_hat[t] <= upper[t]), hedges(t), ends)
        margin = p.have(substitute(margins, {q: _nearest[t]}), within, ends)
        weight = (carry[t] * margin[0]) * p.have(shrunk <= 2 * Y, margin, p.have(carry[t] <= 1) * margin[0])
        paid = [p.given(_paid)(t)(_nearest[t]).since(margin), potential_shrinks(p, z, t) * weight]
        most = _raised[t - 1](carry[t] * _miss) + spread[t - 1] * phi(shrunk) + charge[t]
        return [p.have(_peak[t] <= most, p.use(right_prediction_is_free), paid), margin[0]]

    def at_most_the_peak(trial: Term, by: Term, margin: Term | int, *facts: Facts) -> Fact:
        known = [hedges(trial), [intervals(trial)[i] for i in range(4)], facts]
        return p.use(prediction_is_the_peak, known, t=trial, d=by, q=margin)

    @p.induction(j, 1, T, _peak[j] <= sum_of(t, 1, j, charge[t]), base=arrives(1)[0])
    def so_far(_: Fact) -> Facts:
        sides = [y_hat[j] - lower[j], upper[j] - y_hat[j]]
        room = [carry[j] * each for each in (arrives(j)[1], *(p.have(_nearest[j] <= side) for side in sides))]
        moved, nested = carry[j] * (y_hat[j] - y[j]), intervals(j)[4].since()
        return [arrives(j)[0], at_most_the_peak(j - 1, moved, carry[j] * _nearest[j], room, nested)]

    return [so_far(T), at_most_the_peak(T, term(0), 0)]
