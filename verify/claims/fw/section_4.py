"""Section 4: Schapire and Warmuth's bounds for TD*(1) and TD*(0), which the paper cites."""

from verify.vocabulary.fw import *

from tdcore import TDStar
from verify.claims.fw.section_3_widrow_hoff import *

c = define("c_γ", [], (1 + gamma) / (1 - gamma), r"c_\gamma")
given = [*setting, *known_in_advance[1:]]
READING = (
    "The paper gives neither the algorithm nor its rate. Both are reconstructed, not read from the source: "
    "TD*(λ) is TD(λ) from zero weights, with the next prediction made by the updated weights, and the rate "
    "is {}, which needs X > 0 and W > 0."
)
CASE = {**FEATURES, "gamma": "1/2", "K": 9, "r": [-1, 3, -2]}

td_star_one, td_star_zero = runs(TDStar, step=rate(X * c), lam=1), runs(TDStar, step=rate(X), lam=0)


def _overlap(p: Proof, first: Term, second: Term) -> Fact:
    return p.have(x[first] @ x[second] <= X**2, p.square(x[first] - x[second]))


def _in_errors(p: Proof, run: Run, reach: Term, trace: Fact, short: Facts) -> Fact:
    """The step at t < T, in the errors of the predictions.

    `trace` says what the trace z is, and `short` that γz·x[t + 1] < reach², so the code never divides by 0.
    """
    eta, along, x_next = rate(reach), trace.right, x[t + 1]
    overlap, small = gamma * (along @ x_next), p.use(rate_is_small, C=reach)
    p.note(p.have(1 - eta * overlap > 0, eta * p.have(overlap < reach**2, short), small))
    step = p.given(run.step.w)(t).rewrite(p.have(run.trials.x_next == x_next), trace)
    size = (r[t] + weights[t] @ (gamma * x_next - x[t])) / (1 - eta * overlap)
    predictions = p.given(run.predicts)(t), p.given(run.predicts)(t + 1).rewrite(step)
    solved = p.have(size == r[t] + gamma * y_hat[t + 1] - y_hat[t], predictions, why="the step is implicit")
    difference, why = gamma * error(t + 1) - error(t), "the temporal difference is a difference of errors"
    errors = p.have(size == difference, solved, p.given(discounted.follows[0])(t)) * (eta * along)
    return p.have(weights[t + 1] == weights[t] + eta * difference * along, step, errors, why=why)


@lemma([gamma >= 0, gamma < 1, instances_bounded, t >= 1, t <= T], (1 - gamma) * (z[t - 1] @ x[t]) <= X**2)
def trace_is_short(p: Proof) -> Fact:
    """The trace's inner product with an instance is at most X²/(1 − γ)."""
    holds = (1 - gamma) * (z[j] @ x[t]) <= X**2
    return p.induct(j, 0, t - 1, holds, lambda: (1 - gamma) * _overlap(p, j, t))


def _td_star_one(p: Proof) -> Fact:
    """Without the part of its last step that looks ahead, TD*(1) takes the steps of Widrow-Hoff."""
    eta = rate(X * c)
    p.note(p.sign(X * c))
    p.note(p.use(rate_is_small, C=X * c)[2])
    v = function(t, weights[t] - eta * gamma * error(t) * z[t - 1])
    traces = keeps(p, td_star_one.step.z, gamma * td_star_one.state.z[t] + x[t] == z[t])

    @p.for_all(t, 1, T - 1)
    def steps() -> Fact:
        spare = p.sign(X**2 * (1 + gamma + 2 * gamma**2) / (1 - gamma) ** 2)
        short = [p.use(trace_is_short, t=t + 1) * (gamma / (1 - gamma)), spare]
        step = _in_errors(p, td_star_one, X * c, traces(t), short)
        return p.have(v(t + 1) == v(t) - eta * error(t) * x[t], step)

    @p.for_all(t, 1, T)
    def charges() -> Fact:
        short = norm2(x[t]) + 2 * gamma * (z[t - 1] @ x[t]) <= (X * c) ** 2
        facts = [each * (gamma / (1 - gamma)) for each in (p.use(trace_is_short), p.sign(X**2 * c))]
        return p.have(short, facts, why="the left side is at most X²c, and c ≥ 1") * (eta * error(t) ** 2)

    return p.use(tuned_descent, [steps, charges], C=X * c, v=v, g=error, charge=squared_error)


eq_4_1 = Claim(
    "fw.eq-4.1",
    "The TD*(1) bound, for a reconstruction of the learner",
    about=td_star_one,
    given=given,
    then=loss[T] <= bound(X * c),
    proof=_td_star_one,
    reading=READING.format("1/(X²c² + Xc√K/W) with c = c_γ"),
    examples=[CASE, {"gamma": 0, **ONE_TRIAL, "r": [2]}],
    symbols=BOUNDS,
)


def _td_star_zero(p: Proof) -> Fact:
    eta = rate(X)
    p.note(p.use(rate_is_small, C=X)[2])
    ahead = function(t, cases(t < T, error(t + 1), 0))  # the last step is never used, so it may be any
    g = function(t, error(t) - gamma * ahead(t))
    charge = function(t, error(t) ** 2 - gamma**2 * ahead(t) ** 2)

    @p.for_all(t, 1, T - 1)
    def steps() -> Fact:
        short = [gamma * _overlap(p, t, t + 1), p.sign((1 - gamma) * X**2)]
        step = _in_errors(p, td_star_zero, X, p.have(x[t] == x[t]), short)
        return p.have(weights[t + 1] == weights[t] - eta * g(t) * x[t], step)

    @p.for_all(t, 1, T)
    def charges() -> Facts:
        return [p.given(instances_bounded)(t) * (eta * g(t) ** 2), p.given(td_star_zero.predicts)(t) * g(t)]

    paid = p.use(tuned_descent, [steps, charges], C=X, v=weights, g=g, charge=charge)
    telescoped = (1 - gamma**2) * loss[j] <= sum_of(t, 1, j, charge(t)) + gamma**2 * ahead(j) ** 2
    so_far = p.induct(j, 1, T, telescoped, base=p.square(gamma * error(1)))
    return p.have((1 - gamma**2) * loss[T] <= bound(X), paid, so_far) * (1 / (1 - gamma**2))


eq_4_2 = Claim(
    "fw.eq-4.2",
    "The TD*(0) bound, for a reconstruction of the learner",
    about=td_star_zero,
    given=given,
    then=loss[T] <= bound(X) / (1 - gamma**2),
    proof=_td_star_zero,
    reading=READING.format("1/(X² + X√K/W)"),
    examples=[CASE, {"gamma": "1/10", **ONE_TRIAL, "r": [2]}],
    symbols=BOUNDS,
)
