"""What the steps c/√T and c/√(t + 1) give any rule that moves little and gains on w*.

These lemmas are about any sequences w and g, so they serve an optimiser's run and a learner's alike.
"""

from verify.lemmas.norms import length, root_within
from verify.lemmas.prediction_errors import summed
from verify.lemmas.roots import below_the_root, sum_of_inverse_square_roots
from verify.lemmas.words import *
from verify.oco import *

step, width, speed, cost = real("step", "c"), real("Delta", r"\Delta"), real("speed"), real("cost")
tuned, rate = step / sqrt(T), define("μ[#1]", t, step / sqrt(t + 1), r"\mu_{#1}")
gap, square = symbol("gap", (INT, REAL)), symbol("square", (INT, REAL))  # from w[t] to w*, and to w[t + 1]
weights_in_set, path_length = each_state(member(w[t])), total(norm(move))


def first_order_condition(slope: Term) -> Term:
    """w[t + 1] minimises over F a convex function whose gradient there is `slope`."""
    return each_step(for_any(u, implies(member(u), slope @ (u - w[t + 1]) >= 0)))


def paid_for(mu: Term) -> Term:
    """The inequality of mirror descent: coming closer to w* pays for a step's regret, up to a cost."""
    return each_step(excess[t] <= (gap[t] - gap[t + 1]) / mu + cost * mu)


@lemma(
    [T >= 1, step > 0, each_step(square[t] <= (tuned * speed) ** 2)], total(square[t]) <= (step * speed) ** 2
)
def tuned_steps_move_little(p: Proof) -> Fact:
    """With the step c/√T, the squared moves add up to a constant."""
    return p.induct(t, -1, T - 1, sum_of(t, 0, t, square[t]) <= (t + 1) * (tuned * speed) ** 2)


@lemma(
    [T >= 1, step > 0, gap[0] <= width, gap[T] >= 0, paid_for(tuned)],
    regret <= (width / step + step * cost) * sqrt(T),
)
def tuned_steps_are_no_regret(p: Proof) -> list[Fact]:
    """With the step c/√T, mirror descent's inequality gives regret of order √T."""
    so_far = sum_of(t, 0, t, excess[t]) <= (gap[0] - gap[t + 1]) / tuned + (t + 1) * cost * tuned
    return [p.induct(t, -1, T - 1, so_far), p.have(T / sqrt(T) == sqrt(T)) * (step * cost)]


def falling_bounds(width: Term, speed: Term, cost: Term) -> list[Term]:
    path = 2 * step * speed
    sizes = [(path_length, path), (movement, D * path), (regret, width / step + 2 * step * cost)]
    return [whole <= size * sqrt(T) for whole, size in sizes]


_within = each_state((gap[t] >= 0) & (gap[t] <= width))
_short = each_step(norm2(move) <= (speed * rate[t]) ** 2)
_falling = [T >= 1, step > 0, D >= 0, speed >= 0, cost >= 0, has_diameter, weights_in_set, _within, _short]


@lemma([*_falling, paid_for(rate[t])], falling_bounds(width, speed, cost))
def falling_steps_suffice(p: Proof) -> Facts:
    """With the step c/√(t + 1), the path, the movement and the regret are of order √T."""

    def left_to_go(time: Term) -> Term:
        return (width - gap[time]) * sqrt(time) / step

    def each_regret() -> Fact:
        return p.given(_within)(t)[1] * p.use(below_the_root, c=sqrt(t), q=t + 1) * (1 / step)

    def each_length() -> Fact:
        facts = [p.given(_short)(t), p.use(length, u=move), p.sign(speed * rate[t])]
        return p.use(root_within, facts, q=norm(move), c=speed * rate[t])

    def each_square() -> list[Fact]:
        size, across = p.use(length, u=move), p.given(has_diameter)(w[t], w[t + 1]).since()
        return [p.use(root_within, [across, size], q=norm(move), c=D)[1] * size[0], size[1]]

    rates, few = total(1 / sqrt(t + 1)), p.use(sum_of_inverse_square_roots)
    moves = summed(p, path_length <= speed * step * rates, each_length)
    path = p.have(path_length <= 2 * step * speed * sqrt(T), moves, speed * step * few)
    squares = summed(p, movement <= D * path_length, each_square)
    losses = summed(p, regret <= left_to_go(T) - left_to_go(0 * T) + cost * step * rates, each_regret)
    return [path, D * path, squares, losses, cost * step * few]
