"""Section 4.4: online Frank–Wolfe is stable and no-regret, and sparse on the L₁ ball."""

from typing import Any

from verify.vocabulary.sb import *

import tdcore
from verify.claims.classic import frank_wolfe as classic
from verify.claims.classic.frank_wolfe import L, corner, corners_in_set, k, mixes, picked, rate
from verify.claims.sb.section_4_steps import *

D = define("D", [], 2 * W)
gradients = define("Σg[#1]", t, sum_of(k, 0, t, gradient(k)(w[k])), r"\bar{g}_{#1}")
sigmas = define("Σσ[#1]", t, L / D * sum_of(k, 0, t, rate[k]), r"\bar{\sigma}_{#1}")
slope = define("∇F[#1]", t, (gradients[t] + 2 * sigmas[t] * (w[t] - w[0])) / (t + 1), r"\nabla F_{#1}")

lowest = each_step(for_any(u, implies(member(u), slope[t] @ corner[t] <= slope[t] @ u)))
frank_wolfe = [member(w[0]), corners_in_set, lowest, mixes]  # (25)
SETTINGS: dict[str, Any] = {"L": L, "W": W, "w0": w0}
COUNTING = "t starts at 0, so t + 1 stands for t in the step and in σ_t."
READING = f"{COUNTING} The weights have norm at most W, so D is 2W. {ANY_SET}"
ofw, ofw_on_l1 = (runs(tdcore.OFW, after=[], ball=ball, **SETTINGS) for ball in ("l2", "l1"))
ON_THE_BALL = {**BALL, corner: picked}


def follows_25(p: Proof, ball: Value = BALL[outside]) -> Fact:
    """The code starts in its ball, and each step is (25) there."""
    return cite(p, classic.the_code_follows_25, outside=ball)


_to_corners, _rates = classic.to_corners, classic.rates
diameter = real("diameter", r"D_{\mathcal{F}}")
_across = on_pairs(norm2(u - u_other) <= diameter**2)
_within_the_diameter = instability / T <= X**2 * diameter**2 * _rates / T
_bounds = [
    vanishing(instability / T, 2 * X**2 * D**2, 2)[0],
    instability / T <= X**2 * movement / T,
    X**2 * _to_corners / T <= X**2 * D**2 * _rates / T,
    X**2 * D**2 * _rates / T <= 2 * X**2 * D**2 / sqrt(T),
    instability / T <= 2 * X**2 * D**2 / sqrt(T),
]


@lemma(
    [T >= 1, states_bounded, is_convex, bounded_set, *frank_wolfe, *linear_predictors],
    [for_any(diameter, implies(_across, _within_the_diameter)), *_bounds],
)
def frank_wolfe_is_stable(p: Proof) -> Facts:
    """The Frank–Wolfe steps (25) are stable."""

    def links(size: Term, *narrow: Fact) -> list[Fact]:
        chain, moves = p.use(small_moves_are_stable), p.use(classic.frank_wolfe_moves_little, narrow, D=size)
        return [each * (1 / T) for each in (chain[0], chain[1], *(X**2 * moves[k] for k in range(3)))]

    any_diameter = p.for_any(diameter, given=_across)(lambda: p.have(_within_the_diameter, links(diameter)))
    known = [*links(D, p.use(the_set_is_narrow)), large_root(p, T) * (X**2 * D**2 / T / sqrt(T))]
    return [any_diameter, known, vanishes(p, instability / T, 2 * X**2 * D**2, 2, *known)]


sec_4_4_stability = Claim(
    "sb.sec-4.4-stability",
    "Online Frank–Wolfe is stable",
    about=ofw,
    given=[*setting, W > 0, L > 0, states_bounded, norm2(w0) <= W**2],
    **on_any_set(
        frank_wolfe_is_stable,
        follows_25,
        ON_THE_BALL,
        [substitute(each, {corner: picked}) for each in _bounds],
    ),
    reading="The printed bound is the one for any bound on the diameter of F. The paper's "
    f"second inequality is an equation, so it is a step of the proof. {READING}",
    examples=[STREAM | {"X": 1, "W": 1, "L": 8, "w0": [0, "1/2"]}],
    idea="Each step moves a falling share of the way to a point of F. So it is at most that share of the "
    "diameter, and the squared shares add up to order √T.",
    symbols={corner: "the paper's v_t, which solves (25)", diameter: "a bound on the diameter of F"},
)

nonzero = define("nonzero(#1)", u, over_entries(cases(entry(u) == 0, 0, 1)), r"\left\|#1\right\|_0")
a, c, slope_of_F = real("a"), real("c"), vector("g")
_on_an_axis = each_entry(implies(entry(u_other) != 0, u_other == entry(u_other) * unit(i)))


@lemma(
    _on_an_axis,
    nonzero(a * u + c * u_other) <= nonzero(u) + 1,
    title="Mixing in a point on an axis adds at most one entry that is not 0",
)
def one_entry_changes(p: Proof) -> list[Fact]:
    """An entry of ũ that is not 0 has all of its length, so there is at most one."""
    own, mixed, whole = entry(u_other), a * u + c * u_other, norm2(u_other)

    def count(point: Term) -> Term:
        return sum_of(i, 1, i, cases(entry(point) == 0, 0, 1))

    def squared_if(sign: Term) -> Fact:
        return p.assuming(sign)(lambda: p.given(sign) * p.given(sign))

    def each_entry_of_the_axis() -> Fact:
        return p.have((own**2 == whole) & (own**2 > 0), squared_if(own > 0), squared_if(own < 0))

    squares = sum_of(i, 1, i, own**2)
    more = count(mixed) - count(u)
    invariant = ((more <= 0) & (squares >= 0)) | ((more <= 1) & (squares >= whole)) | (squares > whole)

    @p.induction(i, 0, n, invariant)
    def entries(_: Fact) -> Fact:
        return p.assuming(own != 0)(each_entry_of_the_axis)

    return [
        entries(n, because=p.rule("coordinates")[0]),
        p.use(inner_product_by_entries, u=u_other, v=u_other),
    ]


@lemma([k >= 1, k <= n], norm1(c * unit(k)) <= absolute(c))
def corner_is_short(p: Proof) -> Fact:
    """A point at c on an axis has an L₁ norm of at most |c|."""
    so_far = sum_of(i, 1, i, absolute(entry(c * unit(k)))) <= cases(k <= i, absolute(c), 0)
    return p.induct(i, 0, n, so_far)


_steepest = unit(k) @ slope_of_F
_height = cases(_steepest > 0, -W, cases(_steepest < 0, W, 0))
_is_steepest = each_entry(absolute(entry(slope_of_F)) <= absolute(_steepest))
_solves_25 = (norm1(_height * unit(k)) <= W) & (slope_of_F @ (_height * unit(k)) <= slope_of_F @ u)
_corner_rule = for_any([slope_of_F, k], implies(all_of(k >= 1, k <= n, _is_steepest), _solves_25))


@lemma([W > 0, norm1(u) <= W], _corner_rule)
def steepest_corner_is_lowest(p: Proof) -> Fact:
    """The corner on the steepest axis solves (25) on the L₁ ball."""

    def lowest_corner() -> Fact:
        floor = p.use(hoelder, v=-slope_of_F, c=absolute(_steepest))
        lowest = p.have(slope_of_F @ (_height * unit(k)) == -W * absolute(_steepest))
        facts = [lowest, floor, p.given(norm1(u) <= W) * absolute(_steepest)]
        return p.have(_solves_25, p.use(corner_is_short, c=_height), facts, why="Hölder's inequality")

    return p.for_any(slope_of_F, k, given=all_of(k >= 1, k <= n, _is_steepest))(lowest_corner)


def _one_entry_a_step(p: Proof) -> list[Fact]:
    rule = follows_25(p, function(u, norm1(u) - W))
    least, mixed = rule[2], rule[3]

    @p.induction(t, 0, T, nonzero(w[t]) <= t + 1, base=p.given(ofw_on_l1.start.w).map(nonzero))
    def grows(_: Fact) -> list[Fact]:
        on_an_axis, share = p.given(ofw_on_l1.step.v)(t - 1)[2], rate[t - 1]
        changed = p.use(
            one_entry_changes, on_an_axis, a=1 - share, u=w[t - 1], c=share, u_other=picked[t - 1]
        )
        return [changed, mixed(t - 1).map(nonzero)]

    solves = p.for_all(t, 0, T - 1)(lambda: least(t)(u).since())
    return [p.use(steepest_corner_is_lowest), rule[1], solves, grows]


sec_4_4_sparsity = Claim(
    "sb.sec-4.4-sparsity",
    "On the L₁ ball the corner rule solves (25), and keeps the weights sparse",
    about=ofw_on_l1,
    given=[*setting, W > 0, L > 0, norm1(w0) <= W, nonzero(w0) <= 1, norm1(u) <= W],
    then=[
        _corner_rule,
        each_step(norm1(picked[t]) <= W),
        each_step(slope[t] @ picked[t] <= slope[t] @ u),
        each_state(nonzero(w[t]) <= t + 1),
    ],
    proof=_one_entry_a_step,
    reading="W is the paper's W′. The first conclusion is the paper's procedure, for any slope g whose "
    "steepest entry is k. The next two say that the code's v_t solves (25). With ties, other solutions need "
    f"not be sparse. The origin and the corners have at most one entry that is not 0. {COUNTING}",
    examples=[
        {"gamma": 0, "x": [[1, 0, 0], [0, 2, 0], [0, 0, 9], [1, 1, 1]], "r": [1, 3, 2]}
        | {"W": 1, "L": 1, "w0": [0, 0, 1], "u": ["1/2", "1/4", "-1/4"]}
    ],
    draw={w0: clip(c, W) * unit(1), u: W / (1 + norm1(u)) * u},
)


@lemma(
    [*standing, L >= G, is_convex, bounded_set, member(w_star), *frank_wolfe, *linear],
    vanishing(regret / T, 6 * L * D, 8),
)
def frank_wolfe_is_no_regret(p: Proof) -> list[Fact]:
    """With L ≥ G, the Frank–Wolfe steps (25) are no-regret on the Bellman loss."""
    p.note(p.use(classic.weights_stay_in_the_set))
    losses = cite(p, classic.frank_wolfe_has_little_regret, p.use(the_bellman_loss_qualifies))
    bound = p.have(regret <= losses.right, p.use(regret_in_weights), losses)
    return vanishes(
        p, regret / T, 6 * L * D, 8, bound * (1 / T), large_root(p, T, 8) * (6 * L * D / T / root(T, 8))
    )


sec_4_4_regret = Claim(
    "sb.sec-4.4-regret",
    "Online Frank–Wolfe is no-regret",
    about=runs(tdcore.OFW, after=[linear_comparator], **SETTINGS),
    given=[*standing, L >= G, norm2(w0) <= W**2, comparator_bounded],
    **on_any_set(frank_wolfe_is_no_regret, follows_25, ON_THE_BALL),
    reading="The paper cites Hazan and Kale and states no rate. L is at least the Lipschitz constant G of "
    "Lemma 4.1. F_t has the true gradient: with the printed half of it, the run is the one for 2L. "
    f"{READING}",
    examples=[BOUNDED | {"L": 8, "w0": [0, "1/2"], "w_star": ["3/5", 0]}],
    draw={L: G},
)
