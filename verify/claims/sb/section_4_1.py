"""Section 4.1: follow the regularised leader, for any convex losses, regulariser, norm and convex set."""

from verify.vocabulary.sb import *

import tdcore
from verify.claims.sb.section_4_1_ridge import *

L = real("L")
losses = symbol("ℓ", (INT, (VECTOR, REAL)), r"\ell")
regulariser, size = symbol("regulariser", (VECTOR, REAL), "R"), symbol("N", (VECTOR, REAL))

objective = define("J[#1](#2)", [t, u], sum_of(i, 0, t, losses[i](u)) + regulariser(u) / mu)  # (15)
distance = size(w[t] - w[t + 1])


def _chord(function: Term) -> Term:
    return alpha * function(u) + (1 - alpha) * function(u_other)


_bend = alpha * (1 - alpha) * size(u - u_other) ** 2 / 2
symmetric = for_any(u, (size(u) >= 0) & (size(-u) == size(u)))
_below_the_chord = losses[t](mixture) <= _chord(losses[t])
_well_below_the_chord = regulariser(mixture) <= _chord(regulariser) - sigma * _bend
convex_losses, strongly_convex = each_step(on_segments(_below_the_chord)), on_segments(_well_below_the_chord)
changes_slowly = absolute(losses[t](u) - losses[t](u_other)) <= L * size(u - u_other)
lipschitz = each_step(on_pairs(changes_slowly))
convexity = [symmetric, is_convex, convex_losses, strongly_convex]


def euclidean(row: Term, target: Term) -> dict[Term, Value]:
    """The code's set, regulariser and norm, and its losses (w·row − target)²."""
    squares = {losses: function(t, function(u, (u @ row - target) ** 2))}
    return {**BALL, **squares, regulariser: function(u, sigma * norm2(u) / 2), size: function(u, norm(u))}


EUCLIDEAN, _ANY_SQUARES = euclidean(phi[t], r[t]), euclidean(rows[t], targets[t])
THE_CODE = "The code has the Bellman losses, the regulariser σ‖w‖²/2 and the Euclidean ball of radius W."
GENERAL = f"The first conclusion is for any convex losses ℓ, regulariser, norm N and convex set F. {THE_CODE}"


def minimises(point: Term, last: Term) -> Term:
    return for_any(u, implies(member(u), objective(last)(point) <= objective(last)(u)))


# (15). At t = −1 it says that f_0 minimises the regulariser.
leaders = [weights_in_set, for_all(t, -1, T - 1, minimises(w[t + 1], t))]
ftrl_from_the_minimum = runs(tdcore.FTRL, after=[], step=mu, sigma=sigma, W=W)
positive = [*setting, mu > 0, sigma > 0, W > 0]
gap, gain, _within = real("gap"), real("gain"), (alpha > 0) & (alpha < 1)
_any_share = for_any(alpha, implies(_within, (1 - alpha) * gain <= gap))


@lemma([gap >= 0, _any_share], gain <= gap, title="A bound on every share of a gain bounds the gain")
def short_steps_decide(p: Proof) -> Fact:
    return p.assuming(gap < gain)(lambda: p.given(_any_share)((gain - gap) / (2 * gain)).since())


best, rival = symbol("best", VECTOR), symbol("rival", VECTOR)
_rise = objective(t)(rival) - objective(t)(best)
_least_rise = sigma / (2 * mu) * size(rival - best) ** 2


@lemma(
    [*convexity, mu > 0, t >= -1, t <= T - 1, member(best), member(rival), minimises(best, t)],
    _least_rise <= _rise,
)
def objective_grows_quadratically(p: Proof) -> Fact:
    """The objective (15) grows quadratically away from its minimiser."""
    lowest, between = p.given(minimises(best, t)), substitute(mixture, {u: rival, u_other: best})

    def at(fact: Fact) -> Fact:
        return fact(rival, best).since()(alpha).since()

    def past(point: Term) -> Term:
        return sum_of(i, 0, i, losses[i](point))

    @p.for_any(alpha, given=_within)
    def each_mixture() -> Fact:
        chord = alpha * past(rival) + (1 - alpha) * past(best)
        sum_is_convex = p.induct(i, -1, t, past(between) <= chord, lambda: at(p.given(convex_losses)(i)))
        no_better = lowest(between).since(at(p.given(is_convex)))
        bent = at(p.given(strongly_convex)) * (1 / mu)
        scaled = p.have(alpha * (1 - alpha) * _least_rise <= alpha * _rise, no_better, sum_is_convex, bent)
        return p.have((1 - alpha) * _least_rise <= _rise, scaled * (1 / alpha))

    return p.use(short_steps_decide, [each_mixture, lowest(rival).since()], gap=_rise, gain=_least_rise)


def growth(p: Proof, last: Term, other: Term) -> Fact:
    """How much more J[last] is at w[other] than at its minimiser w[last + 1]."""
    minimal = p.given(leaders[1])(last)
    return p.use(objective_grows_quadratically, minimal, t=last, best=w[last + 1], rival=w[other])


@lemma([sigma > 0], [substitute(each, _ANY_SQUARES) for each in (symmetric, convex_losses, strongly_convex)])
def the_problem_is_convex(p: Proof) -> list[Fact]:
    """Squared losses are convex, and σ‖w‖²/2 is strongly convex."""
    share, apart = alpha * (1 - alpha), u - u_other
    convex, bent = (substitute(each, _ANY_SQUARES) for each in (_below_the_chord, _well_below_the_chord))
    return [
        p.for_all(t, 0, T - 1)(
            lambda: on_segments_of_the_ball(p, convex, lambda: p.square(apart @ rows[t]) * share)
        ),
        on_segments_of_the_ball(p, bent, lambda: p.use(length, u=apart)[1] * (sigma * share)),
    ]


def follows_the_leader(p: Proof, run: Run = ftrl_from_the_minimum) -> Facts:
    row, target = ROWS_AND_TARGETS[run.parameters.get("loss", "bellman")]
    convex = p.use(the_problem_is_convex, rows=function(t, row), targets=function(t, target))
    return [*ridge_leads(p, run, row, target), convex]


_LINE = LINE | {"W": 1}
_LIPSCHITZ = "On that ball, L[T − 1] is a Lipschitz constant of them all."
lemma_4_2 = Claim(
    "sb.lemma-4.2",
    "How far the leader moves, (16)",
    about=runs(tdcore.FTRL, after=[], step=mu, sigma=sigma, W=W, w0=w0),
    given=[*positive, w0 @ w0 <= W**2],
    then=path_length <= steepest[T - 1] * T * mu,
    reading=f"This is (16), from which the paper takes (17). {THE_CODE} {_LIPSCHITZ}",
    erratum=Erratum(
        "missing hypothesis",
        "(16) leaves out the modulus σ of strong convexity. Appendix D takes σ = 1 without loss of "
        "generality, but rescaling R rescales μ. It also takes f_0 to minimise R, which section 2.1 does not "
        "ask.",
        "Start from the minimiser of R. The bound is then LTμ/σ.",
        survives="(17): neither a constant factor nor the first step changes the limit.",
        affects=["sb.eq-19", "sb.eq-20"],
    ),
    examples=[
        _LINE | {"step": "1/16", "sigma": "1/8", "w0": [0]},
        _LINE | {"step": "1/16", "sigma": 1, "w0": [1]},
    ],
    symbols={steepest: "the paper's L: a Lipschitz constant of the losses so far, on the ball"},
)


def _slow(path: Term, L: Term) -> list[Term]:
    """(17), and (16) with the modulus."""
    return [implies(mu <= 1 / sqrt(T), vanishing(path / T, L / sigma, 2)[0]), path <= L * T * mu / sigma]


any_leader = [T >= 1, mu > 0, sigma > 0, *convexity, L >= 0, lipschitz, *leaders]


def loss_falls_slowly(p: Proof) -> Fact:
    return p.given(lipschitz)(t)(w[t], w[t + 1]).since()


@lemma(any_leader, each_step(distance <= L * mu / sigma))
@for_each(t, 0, T - 1)
def each_move_is_short(p: Proof) -> Fact:
    """The leader moves by at most Lμ/σ at each step."""
    both_ways = p.given(symmetric)(w[t] - w[t + 1])
    both = [growth(p, t, t), growth(p, t - 1, t + 1), both_ways[1].map(lambda z: sigma / mu * z**2)]
    quadratic = p.have(sigma / mu * distance**2 <= L * distance, both, loss_falls_slowly(p), why="(44)")
    divided = p.assuming(distance > 0)(lambda: quadratic * (mu / sigma / distance))
    return p.have(distance <= L * mu / sigma, divided)


@lemma(any_leader, _slow(total(distance), L), title="The leader's path is at most LTμ/σ long")
def leader_moves_slowly(p: Proof) -> list[Fact]:
    bound = summed(p, total(distance) <= L * T * mu / sigma, lambda: p.use(each_move_is_short)(t))

    @p.assuming(mu <= 1 / sqrt(T))
    def tuned() -> list[Fact]:
        small = p.given(mu <= 1 / sqrt(T)) * (L / sigma)
        return vanishes(p, total(distance) / T, L / sigma, 2, bound * (1 / T), small)

    return [bound, tuned]


PLANE = LINE | {"gamma": "1/2", "x": [[1, 0], [0, 1], [1, 1]], "r": [1, "-1/2"], "W": 2, "step": "1/2"}
lemma_4_2_fixed = Claim(
    "sb.lemma-4.2.fixed",
    "How far the leader moves, with the modulus",
    about=ftrl_from_the_minimum,
    given=positive,
    **on_any_set(
        leader_moves_slowly,
        lambda p: [follows_the_leader(p), p.use(losses_are_lipschitz)],
        {**EUCLIDEAN, L: steepest[T - 1]},
        _slow(path_length, steepest[T - 1]),
    ),
    reading=f"f_0 minimises R. The limit is (17). {GENERAL} {_LIPSCHITZ}",
    examples=[PLANE | {"sigma": 2}, _LINE | {"step": "1/16", "sigma": 1, "W": "1/8"}],
    symbols={
        L: "a Lipschitz constant of every loss, in the norm N",
        steepest: "such a constant for the Bellman losses so far, on the ball",
        losses: "the loss of each step",
        regulariser: "the regulariser",
        size: "the norm",
        sigma: "the modulus of strong convexity of the regulariser",
    },
    idea="Strong convexity makes each objective grow quadratically away from its leader. Two consecutive "
    "objectives differ by one Lipschitz loss, so their leaders are within Lμ/σ.",
)
