"""Diagonal AdaGrad. It divides each entry of its step by δ plus the norm of that entry's gradients."""

from verify.vocabulary.oco import *

import tdcore
from verify.lemmas.prediction_errors import square_is_bounded

eta, delta, D_inf, k = real("eta"), real("delta"), real("D_inf", r"D_\infty"), integer("k")
squares = function(t, sum_of(k, 0, t - 1, entry(g[k]) ** 2))
column = define("‖g[:#1, #2]‖", [t, i], sqrt(squares[t]), r"\lVert g_{:#1,#2} \rVert")
columns = function(t, over_entries(column[t][i]))
gap = function(t, entry(w[t] - w_star))
adagrad = runs(tdcore.AdaGrad, convex_set, step=eta, delta=delta)
standing = [*convex_set.setting, eta > 0, delta > 0]

CASE = {"g": [[1, 0], ["-3/5", "4/5"], [0, -1]], "eta": "1/2", "delta": "1/10", "D": 2, "shape": 0}
CASE |= {"w0": [0, 0], "w_star": [-1, 0]}
SOURCE = "Duchi, Hazan and Singer (2011)"

a, b, slope, step = map(real, ("a", "b", "slope", "step"))


@lemma(
    [delta > 0, a >= 0, b >= 0, b**2 == a**2 + slope**2],
    [a <= b, 2 * eta * slope * step - (delta + b) * step**2 <= 2 * eta**2 * (b - a)],
    title="The growth of the root pays for one entry's step",
)
def paid_by_the_root(p: Proof) -> list[Fact]:
    """Complete the square, and use slope² = (b − a)(b + a) ≤ 2(b − a)(δ + b)."""
    grows, H = p.use(root_within, p.square(slope), q=a, c=b)[1], delta + b
    square = p.have(slope**2 <= 2 * (b - a) * H, p.square(b - a), grows * delta)
    return [grows, p.square(eta * slope - H * step) * (1 / H), square * (eta**2 / H)]


def _root(p: Proof, when: Term) -> Fact:
    return p.rule("square-root", p.sign(squares[when]), p=squares[when])


def _starts_at_zero(p: Proof) -> Facts:
    return [p.have(squares[0] == 0).map(sqrt), p.use(root_of_zero)]


def _keeps_the_squares(p: Proof) -> Fact:
    """For each entry and then each t, the learner's sum is what it should be."""
    holds, start = entry(adagrad.state.squares[t]) == squares[t], p.given(adagrad.start.squares)

    @p.for_all(i, 1, n)
    def kept() -> Fact:
        return p.induction(t, 0, T, holds, start)(lambda _: p.given(adagrad.step.squares)(t - 1)(i))

    return kept


def _projected(p: Proof, kept: Fact, projection: Fact, goal: Term, more: Callable[[Fact], Facts]) -> Fact:
    """Step t, entry by entry, from its projection's inequality. `more` is told that the column grows."""

    def each() -> Facts:
        before, after, so_far = _root(p, t), _root(p, t + 1), kept(i)(t)
        same = p.have(so_far.left + entry(g[t]) ** 2 == squares[t + 1], so_far).map(sqrt)
        p.note([before[0], after[0], p.have(delta + same.left > 0, same, after)])
        values = by_names({a: column[t][i], b: column[t + 1][i], slope: entry(g[t]), step: entry(move)})
        paid = p.use(paid_by_the_root, [before, after], **values)
        return [same, paid[1], more(paid[0])]

    left, right = goal.args
    return p.have(goal, projection, entrywise(p, left + 2 * projection.right <= right, each))


weighted = define("Φ[#1, #2]", [t, i], (delta + column[t][i]) * gap[t] ** 2, r"\Phi_{#1,#2}")
close = each_step(each_entry(absolute(gap[t]) <= D_inf))


def _regret(p: Proof) -> Facts:
    kept, price = _keeps_the_squares(p), D_inf**2 + 2 * eta**2
    potential = function(t, over_entries(weighted[t][i]) - price * columns[t])

    def stretched(grows: Fact) -> Fact:
        return grows * p.use(square_is_bounded, p.given(close)(t)(i), q=gap[t], limit=D_inf)

    def descends() -> Facts:
        product = p.use(inner_product_by_entries, u=g[t], v=w[t] - w_star)
        goal = 2 * eta * product.right <= potential[t] - potential[t + 1]
        step = _projected(p, kept, nearer(p, adagrad, w_star), goal, stretched)
        return [step, product, eta * p.given(convex.follows[0])(t)]

    def at_the_ends() -> Facts:
        return [_starts_at_zero(p), p.sign(delta + column[T][i]) * gap[T] ** 2]

    telescoped = summed(p, 2 * eta * regret <= potential[0] - potential[T], descends)
    start = p.use(inner_product_by_entries, u=w[0] - w_star, v=w[0] - w_star)
    ends = entrywise(p, potential[0] - potential[T] <= delta * start.right + price * columns[T], at_the_ends)
    bound = 2 * eta * regret <= delta * start.left + price * columns[T]
    return p.have(bound, telescoped, ends, start) * (1 / eta)


data_dependent = Claim(
    "classic.adagrad",
    "AdaGrad's regret is bounded by the norms of the gradients' coordinates",
    about=adagrad,
    given=[*standing, close],
    then=regret <= delta * norm2(w0 - w_star) / (2 * eta) + (D_inf**2 / (2 * eta) + eta) * columns[T],
    proof=_regret,
    reading=f"{SOURCE}, Theorem 5, for the mirror descent form, with a term for δ > 0. With η = D_{{∞}}/√2 "
    "and δ → 0 the bound is √2 D_{∞} Σ_i ‖g_{1:T,i}‖, their Corollary 6.",
    examples=[CASE | {"D_inf": 2}],
    idea="Each coordinate runs gradient descent with its own falling step. A squared gradient, divided by "
    "the root of the squares so far, is at most twice the growth of that root, so the costs "
    "telescope.",
    symbols={D_inf: "a bound on each entry of the weights' distance from w*"},
)


@lemma([T >= 1, G > 0, gradients_bounded], columns[T] <= G * sqrt(n) * sqrt(T))
def columns_are_bounded(p: Proof) -> Facts:
    """The columns' norms add up to at most G√(nT), by Cauchy–Schwarz."""
    mass, c = function(t, over_entries(squares[t])), G * sqrt(T) / sqrt(n)

    def adds() -> Facts:
        product = p.use(inner_product_by_entries, u=g[t], v=g[t])
        return [entrywise(p, mass[t + 1] == mass[t] + product.right, list), product, p.at(t)]

    total = summed(p, mass[T] <= G**2 * T, adds, base=entrywise(p, mass[0] == 0, list))
    p.note(p.rule("coordinates")[0])
    roots = [large_root(p, n), large_root(p, T)]
    tangents = 2 * c * columns[T] <= over_entries(c**2) + mass[T]
    below = entrywise(p, tangents, lambda: [_root(p, T), p.square(c - column[T][i])])
    count = p.induct(i, 0, n, sum_of(i, 1, i, c**2) == i * c**2)
    mean = p.have(n * c**2 == G**2 * T, roots[0] * c**2, roots[1])
    return [p.have(2 * c * columns[T] <= 2 * G**2 * T, below, count, total, mean) * (1 / c), roots]


def _worst_case(p: Proof) -> Facts:
    inside, kept, largest = in_the_set(p, adagrad), _keeps_the_squares(p), p.use(columns_are_bounded)

    def moves() -> Facts:
        product = p.use(inner_product_by_entries, u=move, v=move)
        goal = delta * product.right <= 2 * eta**2 * (columns[t + 1] - columns[t])
        spare, projection = column[t + 1][i] * entry(move) ** 2, nearer(p, adagrad, w[t], inside(t))
        return [product, _projected(p, kept, projection, goal, lambda _: p.sign(spare))]

    @p.for_all(t, 0, T - 1)
    def near() -> Fact:
        apart = p.given(has_diameter)(w[t], w_star).since(inside(t))
        within = partial(p.use, entry_within, apart, u=w[t] - w_star, c=D)
        return p.for_all(i, 1, n)(lambda: p.have(absolute(gap[t]) <= D, within()))

    none = entrywise(p, columns[0] == 0, partial(_starts_at_zero, p))
    moved = summed(p, delta * movement <= 2 * eta**2 * columns[T], moves, base=none)
    first = p.given(has_diameter)(w0, w_star).since()
    return [
        [moved * (1 / delta), largest * (eta**2 / delta)],
        [p.use(data_dependent, near, D_inf=D), first * (delta / eta), largest * (D**2 / (2 * eta) + eta)],
    ]


worst_case = Claim(
    "classic.adagrad.worst-case",
    "AdaGrad's regret and movement are at most of order √(nT), on any convex set",
    about=adagrad,
    given=[*standing, G > 0, gradients_bounded],
    then=[
        movement <= 2 * eta**2 * G * sqrt(n) / delta * sqrt(T),
        regret <= delta * D**2 / (2 * eta) + (D**2 / (2 * eta) + eta) * G * sqrt(n) * sqrt(T),
    ],
    proof=_worst_case,
    reading=f"The bound of {SOURCE}, for the worst gradients of norm at most G. The bound on the movement "
    "is what Sun and Bagnell's stability needs. It is large when δ is small.",
    examples=[CASE | {"G": 1}],
)
