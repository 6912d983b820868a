"""Section 4: a bound for any gradients, cited for the Bellman loss and read as (2), (4) or (17)."""

from itertools import pairwise

from verify.vocabulary.sb import *

from verify import oco
from verify.claims.sb.section_4_sets import *
from verify.lemmas.step_sizes import step

FALLING = "The step is c/√(t + 1), since t starts at 0; the paper has c = 1."
ON_THE_LOSS = {
    oco.g: function(t, gradient(t)(w[t])),
    oco.excess: function(t, step_regret),
    oco.G: G,
    oco.D: 2 * W,
}


def cite(p: Proof, theorem: Lemma | Claim, *facts: Facts, **values: Value) -> Fact:
    """A theorem in the symbols of `verify.oco`, on the Bellman loss unless `values` say otherwise."""
    used = {each: value for each, value in ON_THE_LOSS.items() if each in theorem.statement.free}
    return p.use(theorem, facts, True, **by_names(used) | values)


@lemma(bounded_set, substitute(oco.has_diameter, ON_THE_LOSS))
def the_set_is_narrow(p: Proof) -> Fact:
    """A set within radius W has a diameter of at most 2W."""

    def apart() -> Fact:
        return p.use(
            diameter_of_a_ball, [p.given(bounded_set)(each) for each in (u, u_other)], v=u_other, c=W
        )

    return p.for_any(u, u_other, given=both_in_the_set)(apart)


_usual = [G > 0, oco.has_diameter, oco.gradients_bounded, *oco.convex.follows]


@lemma([*standing, bounded_set, weights_in_set], [substitute(each, ON_THE_LOSS) for each in _usual])
def the_bellman_loss_qualifies(p: Proof) -> list[Fact]:
    """On a bounded set, the Bellman loss is convex and has bounded gradients."""
    each = p.for_all(t, 0, T - 1)(lambda: [p.use(gradient_bound, held(p, t), u=w[t])[1], convex(p)])
    return [p.use(the_set_is_narrow), each]


def little_regret(p: Proof, bound: Fact) -> list[Fact]:
    """(2), from a multiple of √T that bounds the regret in the weights."""
    return falls_like_a_root(p, p.have(regret <= bound.right, bound, p.use(regret_in_weights)))


def stable_in_links(rate: Term, *middle: Term) -> list[Term]:
    """(4), and the chain of bounds that leads through `middle` to rate/T."""
    means = [each / T for each in (instability, *middle, rate)]
    return [vanishing(means[0], rate, 1)[0], *(low <= high for low, high in pairwise(means))]


def stays_still(p: Proof, *moves: Fact) -> list[Fact]:
    """Prove `stable_in_links`, from a chain of bounds that leads from the movement to a constant."""
    chain = p.use(small_moves_are_stable)
    links = [each * (1 / T) for each in (chain[0], chain[1], *(X**2 * link for link in moves))]
    return [*links, *vanishes(p, instability / T, X**2 * moves[-1].right, 1, *links)]


def projected_at_the_rate(p: Proof, run: Run) -> list[Fact]:
    """`projected`, with t for the learner's counter."""
    (inside, nearest), count = projected(p, run), counted(p, run)
    return [inside, p.for_all(t, 0, T - 1)(lambda: nearest(t).rewrite(count(t)))]


def guarantee(width: Term, speed: Term, cost: Term) -> list[Term]:
    """(17), (4) and (2) for the step c/√(t + 1), each with a bound at every T."""
    path = 2 * step * speed
    sizes = [
        (path_length, path),
        (instability, 2 * W * X**2 * path),
        (regret, width / step + 2 * step * cost),
    ]
    return [each for whole, size in sizes for each in vanishing(whole / T, size, 2)]


def guaranteed(p: Proof, bounds: Fact) -> Facts:
    """Prove `guarantee`, from `falling_bounds`."""
    size = X**2 * bounds[1].right.args[0]
    stable = p.have(instability <= size * sqrt(T), p.use(small_moves_are_stable), X**2 * bounds[1])
    return [falls_like_a_root(p, bounds[0]), falls_like_a_root(p, stable), little_regret(p, bounds[2])]
