"""Appendix A: what becomes of the pseudoinverse as the penalty a falls to 0."""

from verify.vocabulary.fw import *

from verify.claims.fw.appendix_a import PLANE, P, split, v
from verify.lemmas.spans import G

z, j = vector("z"), integer("j")
other, near = real("a2", "a_2"), real("alpha")
epsilon, delta, bound = real("epsilon"), real("delta"), real("B")
twice_reduced = pinv(G[T]) @ pinv(G[T]) @ v
slope2 = norm2(twice_reduced) * norm2(z)


def _change(to: Term) -> Term:
    return substitute(v @ P @ z, {a: to}) - v @ P @ z


@lemma([a >= 0, other >= 0, T >= 0, in_span(T)(v)], _change(other) ** 2 <= (other - a) ** 2 * slope2)
def lipschitz_in_a(p: Proof) -> Facts:
    """On the span, A⁺ is Lipschitz in the penalty."""
    Q, reduced = substitute(P, {a: other}), pinv(G[T]) @ v
    kept, both = p.use(pseudoinverse_keeps_the_span, t=T)[0], Q @ P @ v
    undone = [p.use(pseudoinverse_keeps_the_span, kept, t=T, a=other, v=P @ v)[1], p.use(span_in_range, t=T)]
    resolvent = p.have(Q @ v - P @ v == (a - other) * both, undone, why="the difference of two inverses")
    with p.quietly():
        once = p.use(span_in_range, p.use(pseudoinverse_keeps_the_span, t=T, a=0)[0], t=T, a=0, v=reduced)
        source = p.have(G[T] @ G[T] @ twice_reduced == v, once, p.use(span_in_range, t=T, a=0))
    half_way = P @ G[T] @ twice_reduced
    commuted = p.use(pseudoinverse_commutes, t=T).map(lambda z: Q @ z @ G[T] @ twice_reduced)
    factored = p.have(both == Q @ G[T] @ half_way, source.map(lambda z: Q @ P @ z), commuted).map(norm2)
    each = [p.use(pseudoinverse_contracts, t=T, a=a, u=twice_reduced)]
    each += [p.use(pseudoinverse_contracts, t=T, a=other, u=half_way)]
    short = p.have(norm2(both) <= norm2(twice_reduced), factored, each, why="A⁺G never lengthens a vector")
    scalar = p.have((both @ z) ** 2 <= slope2, p.use(cauchy_schwarz, u=both, v=z), short * norm2(z))
    return [resolvent.map(lambda gap: (gap @ z) ** 2), scalar * p.square(other - a)]


def _close_within(radius: Term) -> Term:
    return for_any(
        near, implies((near >= 0) & (absolute(near - a) <= radius), absolute(_change(near)) <= epsilon)
    )


has_a_radius = exists(delta, (delta > 0) & _close_within(delta))


def _continuity(p: Proof) -> Facts:
    radius = epsilon / (1 + slope2)

    def close() -> Fact:
        within = p.have(near - a <= radius) * p.have(-radius <= near - a) * slope2
        spare = p.sign(radius**2 * (1 + slope2 + slope2**2))
        return p.use(root_within, [p.use(lipschitz_in_a, a2=near), within, spare], q=_change(near), c=epsilon)

    @p.for_any(epsilon, given=epsilon > 0)
    def continuous() -> Fact:
        nearby = p.for_any(near, given=(near >= 0) & (absolute(near - a) <= radius))(close)
        return p.witness(has_a_radius, radius, p.sign(radius), nearby)

    return [continuous, p.use(lipschitz_in_a)]


lemma_a_2 = Claim(
    "fw.lemma-a.2",
    "Continuity in a",
    given=[a >= 0, other >= 0, T >= 0, in_span(T)(v)],
    then=[for_any(epsilon, implies(epsilon > 0, has_a_radius)), lipschitz_in_a.then],
    proof=_continuity,
    reading="Continuity at each a ≥ 0, and the explicit Lipschitz bound that gives it, which a case can "
    "test. G is A at a = 0, and v is the paper's x.",
    examples=[{"a": 0, "a2": "1/10", "x": PLANE, "v": [1, 3, 1], "z": [1, 0, 2]}],
    draw={v: split[v]},
    symbols={other: "any other penalty"},
)

new_direction = [T >= 1, ~in_span(T - 1)(x[T])]
novelty = outside(T - 1, x[T])


@for_each(j, 1, T - 1)
def _new_direction(p: Proof) -> Fact:
    parts = p.use(part_outside_the_range, M=G[T - 1], v=x[T])
    p.note(p.have(novelty @ x[T] > 0, parts[1], p.use(something_is_outside, t=T - 1, v=x[T])))
    image = p.have(A[T] @ novelty == (novelty @ x[T]) * x[T], parts[0]).map(lambda z: x[j] @ P @ z)
    unseen = p.use(annihilated_is_orthogonal, t=T - 1, u=novelty, because=parts[0])
    kept = p.use(instance_in_range, s=j, t=T)[0].map(lambda z: novelty @ z)
    scaled = p.have((novelty @ x[T]) * (x[j] @ P @ x[T]) == 0, image, kept, unseen(j))
    return p.have(x[j] @ (P @ x[T]) == 0, scaled * (1 / (novelty @ x[T])))


lemma_a_3 = Claim(
    "fw.lemma-a.3",
    "A new direction when a = 0",
    given=[a == 0, *new_direction],
    then=orthogonal(T - 1)(P @ x[T]),
    proof=_new_direction,
    examples=[{"a": 0, "x": PLANE}],
)


def _prior_leverage(penalty: Term) -> Term:
    return substitute(x[T] @ pinv(A[T - 1]) @ x[T], {a: penalty})


@lemma([a > 0, T >= 1], norm2(novelty) / a <= _prior_leverage(a))
def novelty_is_magnified(p: Proof) -> Facts:
    """The prior leverage is at least the squared length of the part outside the span, over a."""
    parts = p.use(part_outside_the_range, M=G[T - 1], v=x[T])
    facts = [p.use(each, t=T - 1)[0] for each in (gram_is_semidefinite, gram_is_invertible)]
    bound = p.use(variational_bound, facts, M=A[T - 1], u=novelty / a, v=x[T])
    return [bound, parts[0].map(lambda z: novelty @ z / a**2), parts[1] * (1 / a)]


def _large_within(radius: Term) -> Term:
    return for_any(near, implies((near > 0) & (near <= radius), bound <= _prior_leverage(near)))


passes_the_bound = exists(delta, (delta > 0) & _large_within(delta))


def _divergence(p: Proof) -> Facts:
    p.note(p.use(something_is_outside, t=T - 1, v=x[T]))
    radius = norm2(novelty) / bound

    @p.for_any(bound, given=bound > 0)
    def diverges() -> Fact:
        @p.for_any(near, given=(near > 0) & (near <= radius))
        def large() -> Facts:
            return [p.use(novelty_is_magnified, a=near), p.given(near <= radius) * (bound / near)]

        return p.witness(passes_the_bound, radius, p.sign(radius), large)

    return [diverges, p.use(novelty_is_magnified)]


lemma_a_4 = Claim(
    "fw.lemma-a.4",
    "A new direction as a falls to 0",
    given=[a > 0, *new_direction],
    then=[
        for_any(bound, implies(bound > 0, passes_the_bound)),
        norm2(novelty) > 0,
        novelty_is_magnified.then,
    ],
    proof=_divergence,
    reading="The limit, and the explicit bound that gives it, which a case can test. G is A at a = 0.",
    examples=[{"a": "1/100", "x": PLANE}],
)
