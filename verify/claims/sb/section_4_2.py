"""Section 4.2: implicit online learning, with any Bregman divergence."""

from collections.abc import Callable
from fractions import Fraction

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_2_1 import takes_implicit_steps
from verify.claims.sb.section_4_steps import *
from verify.lemmas import entropy_stream as stream
from verify.lemmas.step_sizes import rate, width
from verify.proof.acceptance import closed, variables_of

sigma = real("sigma")
regulariser = symbol("regulariser", (VECTOR, REAL), r"\psi")
slope = symbol("slope", (VECTOR, VECTOR), r"\nabla\psi")
divergence = define(
    "D(#1, #2)", [u, u_other], regulariser(u) - regulariser(u_other) - slope(u_other) @ (u - u_other)
)
_SYMBOLS = {regulariser: "the paper's R", slope: "its gradient", sigma: "its modulus of strong convexity"}
_D = divergence(u)(u_other)
_strongly_convex = sigma / 2 * norm2(u - u_other) <= _D
curved = on_pairs(_strongly_convex & (width >= _D))


def _objective(point: Term) -> Term:
    return divergence(point)(w[t]) + loss(t)(point) / sqrt(t + 1)


_solves_22 = each_step(for_any(u, implies(member(u), _objective(w[t + 1]) <= _objective(u))))
_positive = for_any(u, implies(member(u), regulariser(u) > 0))
_problem = [is_convex, bounded_set, member(w_star), _positive, on_pairs(_strongly_convex)]
_endless = always(states_bounded, rewards_bounded, weights_in_set, _solves_22)

# The entropy, plus 2 to make it positive, on F = (0, 1] in one dimension.
one = unit(1)
_u, _other = u @ one, u_other @ one
NUMBERS: dict[Term, Value] = {gamma: 0, X: 1, R: 5, W: 1, sigma: Fraction(1, 2)}
ENTROPY: dict[Term, Value] = {
    outside: function(u, cases((_u > 0) & (_u <= 1), 0, 1)),
    regulariser: function(u, _u * (ln(_u) - 1) + 2),
    slope: function(u, ln(_u) * one),
    x: function(t, one),
    r: stream.r,
    w: function(t, stream.w[t] * one),
    w_star: one,
}


def _here(formula: Term) -> Term:
    return substitute(formula, NUMBERS | ENTROPY)


@lemma(n == 1, [*map(_here, _problem)], title="The entropy on (0, 1] meets the hypotheses of section 4.2")
def the_entropy_qualifies(p: Proof) -> list[Fact]:
    def square(point: Term) -> Fact:
        return p.use(squares_on_a_line, u=point)[1]

    def on_F(goal: Term, points: list[Term], argue: Callable[[], Facts]) -> Fact:
        inside = all_of(*(_here(member(point)) for point in points))

        def shown() -> Fact:
            for point in points:
                p.note(p.have((point @ one > 0) & (point @ one <= 1)))
            return p.have(_here(goal), argue())

        return p.for_any(*points, given=inside)(shown)

    def between() -> Fact:
        high = p.assuming(_u > _other)(lambda: alpha * p.given(_u > _other))
        return p.have(_here(member(mixture)), high)

    def curves() -> list[Fact]:
        return [square(u - u_other), p.use(stream.entropy_is_strongly_convex, u=_u, z=_other)]

    segment = for_any(alpha, implies(a_share, member(mixture)))
    return [
        on_F(segment, [u, u_other], lambda: p.for_any(alpha, given=a_share)(between)),
        on_F(norm2(u) <= W**2, [u], lambda: square(u)),
        on_F(regulariser(u) > 0, [u], lambda: _u * p.use(logarithm_gains, low=1, high=_u)),
        on_F(_strongly_convex, [u, u_other], curves),
    ]


@lemma(n == 1, [_here(_endless), for_every_horizon(stream.regret <= _here(excess_loss))])
def the_stream_is_a_run(p: Proof) -> list[Fact]:
    """The entropy's stream is a bounded run of implicit learning."""
    length = p.use(squares_on_a_line)[0]

    def optimal() -> Fact:
        facts = [p.use(stream.weight_solves_22, u=_u), weights(t), weights(t + 1)]
        return p.have(_here(_objective(w[t + 1]) <= _objective(u)), facts)

    def weights(time: Term) -> list[Fact]:
        entry = length.map(lambda z: stream.w[time] * z)
        return [p.use(stream.weight_stays_low, t=time), entry, entry.map(ln)]

    @p.for_any(T)
    def endless() -> list[Fact]:
        return [
            p.for_all(t, 0, T - 1)(lambda: p.have(_here(absolute(r[t]) <= R), weights(t + 1))),
            p.for_all(t, 0, T)(lambda: p.have(_here(member(w[t])), weights(t))),
            p.for_all(t, 0, T - 1)(lambda: p.for_any(u, given=_here(member(u)))(optimal)),
        ]

    return [endless, every_horizon(p)(lambda: summed(p, stream.regret <= _here(excess_loss), lambda: length))]


def _fails_for_the_entropy(p: Proof) -> Fact:
    statement = sec_4_2.statement

    @p.assuming(closed(statement))
    def absurd() -> Fact:
        limit = p.given(closed(statement))(*(NUMBERS[each] for each in variables_of(statement))).since()
        run = p.use(the_stream_is_a_run)
        no_regret = limit[0](*ENTROPY.values()).since(p.use(the_entropy_qualifies), run[0])
        both = dominated(p, stream.regret, run[1], (1, no_regret)), p.use(stream.regret_keeps_returning)
        return p.have(term(1) <= 0, both, why="the mean regret keeps returning to 4/5")

    return absurd


sec_4_2 = Claim(
    "sb.sec-4.2",
    "Implicit learning is no-regret for any positive, strongly convex R",
    given=[gamma >= 0, gamma < 1, X > 0, R > 0, W > 0, sigma > 0],
    then=for_any(list(ENTROPY), implies(all_of(*_problem, _endless), sublinear(excess_loss))),
    disproof=_fails_for_the_entropy,
    dimension=1,
    reading="The paper cites Saha, Jain and Tewari for this. Its R is the regulariser ψ here, F is convex "
    "and bounded, and the weights solve (22) exactly on an endless stream, with the step 1/√(t + 1), since "
    "t starts at 0. The limit in (2) is a limit superior. The disproof takes ψ(w) = w(ln w − 1) + 2, which "
    "is positive and strongly convex, on F = (0, 1], where it has a slope.",
    erratum=Erratum(
        "missing hypothesis",
        "With a falling step, strong convexity is not enough. The entropy, the R of section 4.1.2, has an "
        "unbounded divergence, and on one bounded stream its mean regret keeps returning to 4/5 or more "
        "(beyond.implicit-entropy).",
        "Assume that the divergence is bounded on F, as it is for R = ‖f‖²/2 on a ball.",
        survives="The guarantee for R = ‖f‖²/2, the only R with which the paper uses implicit learning.",
    ),
    symbols=RADIUS | _SYMBOLS,
)


implicit_step = first_order_condition(slope(w[t + 1]) - slope(w[t]) + rate[t] * gradient(t)(w[t + 1]))
implicit = runs(tdcore.Implicit, after=[linear_comparator], step=step, schedule="sqrt-t", W=W, w0=w0)
_run = [*standing, step > 0, sigma > 0, bounded_set, curved, weights_in_set, implicit_step]


@lemma([*_run, member(w_star), *linear], guarantee(width, G / sigma, G**2 / sigma))
def implicit_learning_is_stable_and_no_regret(p: Proof) -> Facts:
    """With a bounded divergence, implicit learning is stable and no-regret."""
    gap, mu = function(t, divergence(w_star)(w[t])), rate[t]

    @p.for_all(t, 0, T)
    def within() -> list[Fact]:
        return [p.given(curved)(w_star, w[t]).since(), sigma * p.square(w_star - w[t])]

    def pull(time: Term) -> list[Fact]:
        """The gradient at w[time] pulls little along the move, by Young's inequality."""
        short = p.use(gradient_bound, held(p, time), u=w[time])[1]
        return [p.square(sigma * move - mu * gradient(t)(w[time])), mu**2 * short]

    @p.for_all(t, 0, T - 1)
    def progress() -> list[Fact]:
        optimal = p.given(implicit_step)(t)
        there, back = (p.given(curved)(*pair).since()[0] for pair in ((w[t + 1], w[t]), (w[t], w[t + 1])))
        bent = [each * (1 / sigma) for each in (optimal(w[t]).since(), there, back)]
        pulled = [each * (1 / sigma**2) for each in pull(t + 1)]
        paid = p.have(
            step_regret <= (gap[t] - gap[t + 1]) / mu + G**2 / sigma * mu,
            [each * (1 / mu) for each in (optimal(w_star).since(), there)],
            [each * (1 / sigma / mu) for each in (*pull(t), p.square(mu * G))],
            [p.square(each @ phi[t]) for each in (w[t + 1] - w_star, move)],
            why="(22) is optimal, and the loss convex",
        )
        return [p.have(norm2(move) <= (G / sigma * mu) ** 2, bent, pulled), paid]

    facts = [progress, within, p.use(the_set_is_narrow)]
    return guaranteed(p, cite(p, falling_steps_suffice, facts, gap=gap, speed=G / sigma, cost=G**2 / sigma))


_EUCLIDEAN = {
    **BALL,
    regulariser: function(u, norm2(u) / 2),
    slope: function(u, u),
    sigma: 1,
    width: 2 * W**2,
}


def _solves_22_on_the_ball(p: Proof) -> Facts:
    near = p.for_any(u, u_other)(lambda: p.use(diameter_of_a_ball, v=u_other, c=W, discharge=False))
    return [takes_implicit_steps(p, implicit, phi[t]), p.have(substitute(curved, _EUCLIDEAN), near)]


sec_4_2_fixed = Claim(
    "sb.sec-4.2.fixed",
    "Implicit learning with a bounded divergence is stable and no-regret",
    about=implicit,
    given=[*standing, step > 0, norm2(w0) <= W**2, comparator_bounded],
    **on_any_set(
        implicit_learning_is_stable_and_no_regret,
        _solves_22_on_the_ball,
        _EUCLIDEAN,
        guarantee(2 * W**2, G, G**2),
    ),
    reading=f"The learner solves (22) exactly. {FALLING} In general its R is any ψ that is σ-strongly "
    "convex, with a divergence of at most Δ on F. The R of section 4.2.1, ‖w‖²/2, has σ = 1 and Δ = 2W², "
    f"and the code uses it. The bounds are (17), (4) and (2). {ANY_SET} {IN_AN_RKHS}",
    examples=[BOUNDED | {"step": 1, "w0": [0, "1/2"], "w_star": ["3/5", 0]}],
    idea="Each step minimises the divergence plus the loss, so it moves little, and what it loses to w* is "
    "paid for by coming closer to w*. A bounded divergence lets those payments telescope as the step falls.",
    symbols=_SYMBOLS | {width: "a bound on the divergence"},
)
