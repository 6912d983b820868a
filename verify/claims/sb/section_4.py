"""Section 4: the assumptions and constants that all its algorithms share, and Lemma 4.1."""

from typing import Any

from verify.vocabulary.sb import *

from verify.lemmas.norms import length
from verify.oco import a_share, alpha, both_in_the_set, i, mixture, outside, u, u_other, w0  # noqa: F401

mu = real("mu")

residual = define("b[#1](#2)", [t, u], u @ x[t] - r[t] - gamma * (u @ x[t + 1]))
loss = define("l[#1](#2)", [t, u], residual(t)(u) ** 2)  # (1)
gradient = define("∇l[#1](#2)", [t, u], 2 * residual(t)(u) * phi[t], r"\nabla l_{#1}(#2)")
step_regret = loss(t)(w[t]) - loss(t)(w_star)
excess_loss = total(step_regret)  # the regret, in the weights

# The largest Bellman error and the longest gradient that the standing assumptions allow.
B = define("B", [], (1 + gamma) * W * X + R)
G = define("G", [], 2 * (1 + gamma) * X * B)
standing = [*setting, X > 0, R > 0, W > 0, states_bounded, rewards_bounded]
in_range = [t >= 0, t <= T - 1]
linear = [*linear_predictors, *linear_comparator.follows]

bounded_set = for_any(u, implies(member(u), norm2(u) <= W**2))
RADIUS = {W: "a bound on the length of the weights"}
IN_AN_RKHS = (
    "Finitely many functions of an RKHS span a space with an inner product, so x[t] stands for the "
    "coordinates of K(x_t, ·) there, weights for those of f, X for √K and W for the bound on ‖f‖."
)

STREAM: dict[str, Any] = {
    "gamma": "1/2",
    "x": [[1, 0], ["1/2", "-1/2"], [0, 1], ["-3/5", "1/5"], ["1/3", "2/3"]],
    "r": [1, "-1/2", "1/4", 1],
}
BOUNDED = STREAM | {"X": 1, "R": 1, "W": 1}
LINE: dict[str, Any] = {"gamma": 0, "x": [[1], [0]], "r": [1]}


def held(p: Proof, time: Term) -> Fact:
    """The weights at this time are in F, and so have norm at most W."""
    return p.given(bounded_set)(w[time]).since()


def convex(p: Proof) -> Fact:
    """At w*, the loss lies above its tangent at w[t], by this square."""
    return p.square((w[t] - w_star) @ phi[t])


longest_phi = (1 + gamma) * X


@lemma([*standing, *in_range], [norm2(phi[t]) <= longest_phi**2, norm2(x[t]) <= longest_phi**2])
def phi_is_short(p: Proof) -> Fact:
    """Neither φ nor a state is longer than (1 + γ)X."""
    return gamma * p.use(inner_product_within, u=x[t], v=x[t + 1], c=X, d=X)[0]


# Either loss is (w·row − target)². The TD loss (26) holds the second prediction fixed.
ROWS_AND_TARGETS = {"bellman": (phi[t], r[t]), "td": (x[t], r[t] + gamma * (w[t] @ x[t + 1]))}
row, target, reach, largest = vector("row"), real("target"), real("reach"), real("largest")


def _bounds(row: Term, target: Term, largest: Term, steepest: Term) -> list[Term]:
    miss = u @ row - target
    lipschitz = miss**2 - (u_other @ row - target) ** 2 <= steepest * norm(u - u_other)
    return [miss**2 <= largest**2, norm2(2 * miss * row) <= steepest**2, lipschitz]


@lemma(
    [reach >= 0, norm2(row) <= reach**2, absolute(u @ row - target) <= largest],
    _bounds(row, target, largest, 2 * reach * largest),
)
def one_loss_is_bounded(p: Proof) -> list[Fact]:
    """A bounded residual bounds a squared loss, its gradient and its fall."""
    gap, miss, steepest = u - u_other, u @ row - target, 2 * reach * largest
    small = p.use(square_is_bounded, q=miss, limit=largest)
    short = p.have(norm2(2 * miss * row) <= steepest**2, small * p.square(row))
    along = p.use(inner_product_within, short, u=2 * miss * row, v=gap, c=steepest, d=norm(gap))
    return [short, along[1], p.square(gap @ row)]


def _gradient_bound(loss: str, ahead: Term) -> Lemma:
    """`ahead` is the weights of the loss's second prediction."""
    row, target = ROWS_AND_TARGETS[loss]
    name = "TD" if loss == "td" else "Bellman"

    @lemma(
        [*standing, *in_range, norm2(u) <= W**2, norm2(ahead) <= W**2],
        _bounds(row, target, B, G),
        title=f"Within radius W, the {name} loss is at most B², and its gradient at most G long",
    )
    def gradient_bound(p: Proof) -> Fact:
        now = p.use(inner_product_within, v=x[t], c=W, d=X)
        then = p.use(inner_product_within, u=ahead, v=x[t + 1], c=W, d=X)
        facts = [p.sign(longest_phi), p.use(phi_is_short), now, gamma * then[0], gamma * then[1]]
        return p.use(one_loss_is_bounded, facts, row=row, target=target, reach=longest_phi, largest=B)

    return gradient_bound


GRADIENT_BOUNDS = {"bellman": _gradient_bound("bellman", u), "td": _gradient_bound("td", w[t])}
gradient_bound = GRADIENT_BOUNDS["bellman"]


@lemma(
    [*standing, weights_bounded, comparator_bounded, *linear],
    [substitute(each, {P: W * X}) for each in predictions_bounded],
)
def predictions_are_bounded(p: Proof) -> list[Fact]:
    """Bounded weights and states give predictions within WX."""

    def within(value: Term, point: Term, state: Term) -> Fact:
        return p.have(absolute(value) <= W * X, p.use(inner_product_within, u=point, v=state, c=W, d=X))

    return [
        p.for_all(t, 0, T)(lambda: within(f[t], w[t], x[t])),
        p.for_all(t, 0, T - 1)(lambda: within(f_next[t], w[t], x[t + 1])),
        p.for_all(t, 0, T)(lambda: within(f_star[t], w_star, x[t])),
    ]


@lemma([T >= 1, *linear], regret == excess_loss)
def regret_in_weights(p: Proof) -> Fact:
    """The regret of linear predictors, in terms of their weights."""
    return summed(p, regret == excess_loss, lambda: p.at(t, t + 1))


by_cauchy_schwarz = total(norm2(x[t + 1]) * norm2(move))
_chain = [instability <= by_cauchy_schwarz, by_cauchy_schwarz <= X**2 * movement]


@lemma([T >= 1, states_bounded, *linear_predictors], _chain)
def small_moves_are_stable(p: Proof) -> list[Fact]:
    """The instability is at most X² times the movement of the weights."""
    return [
        summed(p, _chain[0], lambda: p.use(cauchy_schwarz, u=move, v=x[t + 1])),
        summed(p, _chain[1], lambda: p.given(states_bounded)(t + 1) * p.square(move)),
    ]


_change = absolute(loss(t)(u) - loss(t)(u_other))


def _convex_and_lipschitz(p: Proof) -> Fact:
    gap = u - u_other
    sizes = [p.use(length, u=gap), p.use(l2_below_l1, u=gap)]
    l1_is_larger = p.use(root_within, q=norm(gap), c=norm1(gap), because=sizes)[1]

    @p.for_all(t, 0, T - 1)
    def each_loss() -> list[Fact]:
        chord = p.have(
            loss(t)(mixture) <= alpha * loss(t)(u) + (1 - alpha) * loss(t)(u_other),
            p.square(gap @ phi[t]) * (alpha * (1 - alpha)),
            why="(38)",
        )
        both_ways = [p.use(gradient_bound)[2], p.use(gradient_bound, u=u_other, u_other=u)[2]]
        in_l2 = p.have(_change <= G * norm(gap), both_ways, why="the gradient is at most G long")
        return [chord, p.have(_change <= G * norm1(gap), in_l2, G * l1_is_larger), in_l2]

    return each_loss


lemma_4_1 = Claim(
    "sb.lemma-4.1",
    "The Bellman loss is convex and Lipschitz",
    given=[*standing, norm2(u) <= W**2, norm2(u_other) <= W**2, alpha >= 0, alpha <= 1],
    then=[
        each_step(loss(t)(mixture) <= alpha * loss(t)(u) + (1 - alpha) * loss(t)(u_other)),
        each_step(_change <= G * norm1(u - u_other)),
        each_step(_change <= G * norm(u - u_other)),
    ],
    proof=_convex_and_lipschitz,
    reading=f"The paper names no Lipschitz constant; G is one. {IN_AN_RKHS}",
    examples=[BOUNDED | {"u": ["3/5", "4/5"], "u_other": [0, "-1/2"], "alpha": "1/3"}],
    symbols=RADIUS | {alpha: "the share of u in a mixture"},
)
