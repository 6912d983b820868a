"""Online Frank–Wolfe, on any convex set of diameter D. The comments cite Sun and Bagnell's section 4.4."""

from collections.abc import Callable

from verify.vocabulary.oco import *

import tdcore
from verify.claims.classic.gradient_descent import CASE
from verify.lemmas.step_sizes import weights_in_set

L, k = real("L"), integer("k")
corner = sequence("corner", VECTOR, 0, T - 1, "v")
rate = define("η[#1]", t, 1 / root(t + 1, 4), r"\eta_{#1}")  # t^(−α)
gradients, sigmas = function(t, sum_of(k, 0, t, g[k])), function(t, L / D * sum_of(k, 0, t, rate[k]))
H = define("H[#1](#2)", [t, u], gradients[t] @ u + sigmas[t] * norm2(u - w[0]))  # (t + 1)F_t
slope = gradients[t] + 2 * sigmas[t] * (w[t] - w[0])  # that of H[t] at w[t]

mixes = each_step(w[t + 1] == (1 - rate[t]) * w[t] + rate[t] * corner[t])
lowest = each_step(for_any(u, implies(member(u), slope / (t + 1) @ (u - corner[t]) >= 0)))
corners_in_set = each_step(member(corner[t]))
frank_wolfe = [member(w[0]), corners_in_set, lowest, mixes]  # (25)
run = runs(tdcore.OFW, convex_set, L=L)
picked = function(t, run.state.v[t + 1])  # v_t, which the learner holds once step t is over


@lemma([member(w0), *run.follows], [substitute(each, {corner: picked}) for each in frank_wolfe])
def the_code_follows_25(p: Proof) -> list[Fact]:
    """The code of online Frank–Wolfe follows (25)."""
    state, count = run.state, counted(p, run)

    def kept(part: str, value: Term) -> Fact:
        step, invariant = p.given(getattr(run.step, part)), getattr(state, part)[t] == value
        return p.induction(t, 0, T, invariant)(lambda _: step(t - 1).rewrite(count(t - 1)))

    sums = [kept("gradients", gradients[t - 1]), kept("sigmas", sigmas[t - 1]), kept("w0", w[0])]

    @p.for_all(t, 0, T - 1)
    def least() -> Fact:
        own = state.gradients[t] + g[t] + 2 * (state.sigmas[t] + L / D * rate[t]) * (w[t] - state.w0[t])
        same = p.have(own == slope, [each(t) for each in sums])
        found = p.given(run.step.v)(t)[1].rewrite(count(t), same)
        return p.for_any(u, given=member(u))(lambda: found(u).since() * (1 / (t + 1)))

    mixed = p.for_all(t, 0, T - 1)(lambda: p.given(run.step.w)(t).rewrite(count(t)))
    return [least, mixed]


@lemma(t >= 0, [root(t + 1, 4) >= 1, rate[t] > 0, rate[t] <= 1])
def rate_is_a_share(p: Proof) -> Fact:
    """The Frank–Wolfe step size lies between 0 and 1."""
    return p.use(ROOTS[4], q=t + 1)[2].since() * rate[t]


@lemma([T >= 1, is_convex, member(w[0]), corners_in_set, mixes], weights_in_set)
def weights_stay_in_the_set(p: Proof) -> Fact:
    """Mixing with points of a convex set stays in the set."""

    @p.induction(t, 0, T, member(w[t]))
    def each(before: Fact) -> Fact:
        ends = p.given(is_convex)(corner[t - 1], w[t - 1]).since(before)
        between = ends(rate[t - 1]).since(p.use(rate_is_a_share, t=t - 1))
        return between.rewrite(p.given(mixes)(t - 1).flipped)

    return each


def _apart(p: Proof, point: Term, other: Term) -> Fact:
    return p.given(has_diameter)(point, other).since()


rates = total(rate[t] ** 2)


@lemma(T >= 1, rates <= 2 * sqrt(T), title="The squared Frank–Wolfe step sizes add up to at most 2√T")
def rates_are_small(p: Proof) -> list[Fact]:
    def each_rate() -> Fact:
        return p.rule("square-root", p=sqrt(t + 1))[1] * (rate[t] ** 2 / sqrt(t + 1))

    return [summed(p, rates == total(1 / sqrt(t + 1)), each_rate), p.use(sum_of_inverse_square_roots)]


to_corners = total(rate[t] ** 2 * norm2(w[t] - corner[t]))


@lemma(
    [T >= 1, is_convex, has_diameter, member(w[0]), corners_in_set, mixes],
    [movement == to_corners, to_corners <= D**2 * rates, D**2 * rates <= 2 * D**2 * sqrt(T)],
)
def frank_wolfe_moves_little(p: Proof) -> list[Fact]:
    """The movement of online Frank–Wolfe is at most 2D²√T."""
    p.note(p.use(weights_stay_in_the_set))
    return [
        summed(p, movement == to_corners, lambda: p.given(mixes)(t).map(lambda z: norm2(w[t] - z))),
        summed(p, to_corners <= D**2 * rates, lambda: _apart(p, w[t], corner[t]) * p.square(rate[t])),
        D**2 * p.use(rates_are_small),
    ]


short_gradients = each_step(norm2(g[t]) <= L**2)
_run = [T >= 1, D > 0, L > 0, is_convex, has_diameter, weights_in_set, short_gradients, *frank_wolfe]
in_range, fourth, eighth = [t >= 0, t <= T - 1], root(t + 1, 4), root(t + 1, 8)


@lemma(t >= 0, [root(t, 4) >= 0, root(t, 4) <= fourth], title="The fourth root grows with t")
def roots_grow(p: Proof) -> Fact:
    return at_most_root(p, root(t, 4), t + 1, 4, p.use(ROOTS[4], q=t)[1])


@lemma([t >= 0, D > 0, L > 0], [L / D * fourth**3 <= sigmas[t], 3 * sigmas[t] <= 4 * L / D * fourth**3])
def total_regularisation(p: Proof) -> list[Fact]:
    """The total regularisation is of order t^(3/4)."""

    @p.induction(k, 0, t + 1, root(k, 4) ** 3 <= sum_of(k, 0, k - 1, rate[k]))
    def lower(_: Fact) -> Fact:
        a, b, order = root(k, 4), root(k - 1, 4), p.use(roots_grow, t=k - 1)
        return p.have(a**3 <= b**3 + 1 / a, p.have(a**4 <= a * b**3 + 1, b**3 * order[1]) * (1 / a))

    return [L / D * lower(t + 1), L / D * p.use(sum_of_inverse_fourth_roots, T=t + 1)]


@lemma([*_run, *in_range, member(u)], g[t] @ (w[t] - u) <= L * D)
def one_step_costs_little(p: Proof) -> Fact:
    """One step's linearised regret is at most LD."""
    return p.use(inner_product_within, _apart(p, w[t], u), u=g[t], v=w[t] - u, c=L, d=D)[1]


def _gap(time: Term, point: Term) -> Term:
    return H(time)(point) - H(time)(u)


@lemma(
    [*_run, *in_range, member(u)], _gap(t, w[t + 1]) <= (1 - rate[t]) * _gap(t, w[t]) + 4 * L * D * fourth / 3
)
def frank_wolfe_step(p: Proof) -> list[Fact]:
    """A Frank–Wolfe step shrinks the gap in the objective, up to a term for curvature."""
    sizes = p.use(total_regularisation)
    positive = p.have(sigmas[t] >= 0, sizes[0], p.sign(L / D * fourth**3))
    downhill = p.have(slope @ (u - corner[t]) >= 0, p.given(lowest)(t)(u).since() * (t + 1))
    curvature = p.have(
        sigmas[t] * rate[t] ** 2 * norm2(w[t] - corner[t]) <= 4 * L * D * fourth / 3,
        _apart(p, w[t], corner[t]) * positive * rate[t] ** 2,
        sizes[1] * (rate[t] * D) ** 2,
    )
    bent = positive * p.square(u - w[t]) * rate[t]
    return [downhill * rate[t], bent, curvature]


@lemma([*_run, member(u)], for_all(t, -1, T - 1, _gap(t, w[t + 1]) <= 4 * L * D * fourth**2))
def weights_nearly_lead(p: Proof) -> Fact:
    """The weights minimise the objective to within 4LD√(t + 1)."""

    @p.induction(t, -1, T - 1, _gap(t, w[t + 1]) <= 4 * L * D * fourth**2)
    def each(before: Fact) -> list[Fact]:
        share, order = p.note(p.use(rate_is_a_share)), p.use(roots_grow)
        older = L * D * (order[1] * p.have(root(t, 4) + fourth >= 0))
        pulls = [L / D * rate[t] * each for each in (_apart(p, w[t], w[0]), p.square(u - w[0]))]
        added = p.have(
            _gap(t, w[t]) <= 4 * L * D * fourth**2 + 2 * L * D,
            [before, older, pulls, L * D * share[2], p.use(one_step_costs_little)],
        )
        shrunk = (1 - rate[t]) * added.right + 4 * L * D * fourth / 3
        room = p.have(shrunk <= 4 * L * D * fourth**2, L * D * share[0], L * D * share[1], p.sign(L * D))
        return [p.use(frank_wolfe_step), added * share[2], room]

    return each


linear_loss = sum_of(k, 0, t, g[k] @ w[k])
_debt = L * D + 3 * L * D * sum_of(k, 0, t - 1, 1 / root(k + 1, 8))
_keeps_up = for_any(u, implies(member(u), linear_loss <= H(t)(u) + _debt))
_share = 1 / (2 * eighth**5)
_between = _share * w[t + 1] + (1 - _share) * u


@lemma(
    [*_run, t >= 0, t <= T - 2, member(u)],
    [member(_between), H(t)(_between) + g[t + 1] @ (w[t + 1] - u) <= H(t)(u) + 3 * L * D / eighth],
)
def a_better_comparator(p: Proof) -> Facts:
    """Moving the comparator toward the weights nearly pays for the next step."""
    large = p.note(p.use(ROOTS[8], q=t + 1)[2].since())
    square = p.rule("square-root", p=fourth)[1].flipped
    powers = [large * eighth**j for j in range(5)]
    half = p.have(2 * _share <= 1, p.have(eighth**5 >= 1, powers) * _share)
    spread, ends = norm2(w[t + 1] - u), p.given(is_convex)(w[t + 1], u).since()
    sizes = p.have(L / D * eighth**6 <= sigmas[t], p.use(total_regularisation)[0].rewrite(square))
    curved = p.have(
        L / D * eighth * spread / 4 <= sigmas[t] * _share * (1 - _share) * spread,
        sizes * p.have(1 - _share >= 0, half) * (_share * spread),
        half * (L / D * eighth**6 * _share * spread),
    )
    near = p.have(
        _share * _gap(t, w[t + 1]) <= 2 * L * D / eighth,
        p.use(weights_nearly_lead)(t).rewrite(square) * _share,
    )
    squares = [p.square(g[t + 1] - L / D * eighth / 2 * (w[t + 1] - u)), p.given(short_gradients)(t + 1)]
    young = [each * (D / L / eighth) for each in squares]
    return [ends(_share).since(half), curved, near, young]


@lemma(_run, for_all(t, 0, T - 1, _keeps_up))
def weights_keep_up(p: Proof) -> Fact:
    """The linear loss is at most the objective at any point of the set, plus a debt."""

    def with_step(time: Term, facts: Callable[[], Facts]) -> Fact:
        @p.for_any(u, given=member(u))
        def each() -> Fact:
            pull = L / D * rate[time] * p.square(u - w[0])
            goal = substitute(linear_loss <= H(t)(u) + _debt, {t: time})
            return p.have(goal, pull, facts())

        return each

    first = with_step(0 * T, lambda: p.use(one_step_costs_little, t=0))

    @p.induction(t, 0, T - 1, _keeps_up, first)
    def later(before: Fact) -> Fact:
        def facts() -> list[Fact]:
            better = p.use(a_better_comparator, t=t - 1)
            return [better[1], before(substitute(_between, {t: t - 1})).since(better[0])]

        return with_step(t, facts)

    return later


_sizes = [T >= 1, D > 0, G > 0, L >= G, gradients_bounded, is_convex, has_diameter, weights_in_set]


@lemma([*_sizes, *frank_wolfe, member(w_star), *convex.follows], regret <= 6 * L * D * root(T, 8) ** 7)
def frank_wolfe_has_little_regret(p: Proof) -> Facts:
    """The regret of online Frank–Wolfe is at most 6LDT^(7/8)."""
    p.note(p.have(short_gradients & (L > 0), p.given(L >= G) * p.have(L + G >= 0)))
    linearised = regret <= total(g[t] @ w[t]) - gradients[T - 1] @ w_star
    tangents = summed(p, linearised, lambda: p.given(*convex.follows)(t))
    kept_up = p.use(weights_keep_up)(T - 1)(w_star).since()
    a, large = root(T, 8), p.note(p.use(ROOTS[8], q=T)[2].since())
    square = p.rule("square-root", p=root(T, 4))[1].flipped
    size = p.use(total_regularisation, t=T - 1)[1].rewrite(square)
    pulled = [size * p.square(w_star - w[0]), L / D * a**6 * p.given(has_diameter)(w_star, w[0]).since()]
    debts = [L * D * p.use(sum_of_inverse_eighth_roots), p.sign(L * D / a)]
    powers = [p.sign(L * D), *(large * (L * D * a**j) for j in range(7))]
    return [tangents, kept_up, pulled, debts, powers]


@lemma([T >= 1, is_convex, member(w0), *run.follows], weights_in_set)
def stays_in_the_set(p: Proof) -> Fact:
    """The code of online Frank–Wolfe keeps its weights in the set."""
    return p.use(weights_stay_in_the_set, p.use(the_code_follows_25), corner=picked)


def _both_bounds(p: Proof) -> list[Fact]:
    p.note([p.use(the_code_follows_25), p.use(stays_in_the_set)])
    return [p.use(each, corner=picked) for each in (frank_wolfe_moves_little, frank_wolfe_has_little_regret)]


ofw = Claim(
    "classic.ofw",
    "Online Frank–Wolfe has a regret of order T^(7/8) at most, with no projection",
    about=run,
    given=[*convex_set.setting, G > 0, gradients_bounded, L >= G],
    then=[movement <= 2 * D**2 * sqrt(T), frank_wolfe_has_little_regret.then],
    proof=_both_bounds,
    reading="The algorithm is Hazan and Kale's (2012), as Sun and Bagnell's (25) gives it: the step and σ_t "
    "are both of order t^(−1/4). The exponent 7/8 is what this proof gives, and may not be the best.",
    examples=[CASE | {"L": 1, "shape": 1}],
    idea="The weights nearly minimise the past linear losses plus a growing penalty. That objective is "
    "strongly convex, so the argument for following the leader goes through with an error term.",
)
