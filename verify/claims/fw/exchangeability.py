"""From a bound on every stream to a bound on the average, when the instances are exchangeable."""

from collections.abc import Callable

from verify.vocabulary.fw import *

from verify.claims.fw.section_6_trace import *
from verify.lemmas.logarithms import harmonic_sum
from verify.probability import Expectation
from verify.probability.iid import exchangeable, swapped

i = integer("i")


@lemma([s >= 1, s <= t], substitute(leverage[t], {x: swapped}) == x[s] @ pinv(A[t]) @ x[s])
def leverage_of_a_swap(p: Proof) -> Fact:
    """Swapping an instance into the last place gives it the last leverage."""
    gram = function(x, function(j, sum_of(i, 1, j, outer(x[i], x[i]))))
    # Between s and t, the swapped sum holds x[t] in place of x[s].
    ahead = cases((s <= j) & (j < t), outer(x[t], x[t]) - outer(x[s], x[s]), zero(MATRIX))
    same = p.have(gram(swapped)(t) == gram(x)(t), p.induct(j, 0, t, gram(swapped)(j) == gram(x)(j) + ahead))
    return same.map(lambda z: x[s] @ pinv(a * I + z) @ x[s])


def expected_dimensions(E: Expectation, last: Term = T) -> Term:
    return sum_of(t, 1, last, E(dimension[t]) / t)


def in_the_mean(p: Proof, E: Expectation, penalty: Value, factor: Term, worst: Callable[[], Facts]) -> Fact:
    """E of a bound by factor · Σ h[t], which `worst` shows of every stream. Both sides are bounded."""
    lost, leverages = (substitute(each, {a: penalty}) for each in (relative_loss, total_leverage))

    @E.pointwise(p, E(lost) <= factor * E(leverages), within=(factor + Y**2) * T, why="the worst-case bound")
    def pathwise() -> Facts:
        holds = substitute(leverages <= T, {T: k})
        few = p.induct(k, 0, T, holds, lambda: p.use(leverage_between_0_and_1, a=penalty, t=k))
        return [worst(), p.sign(loss[T]), factor * few, p.use(best_loss_is_bounded, a=penalty)]

    return pathwise


def last_leverage(
    p: Proof, E: Expectation, last: Term, swaps: Fact, slack: Value, stream: dict[Term, Value], most: Term
) -> Fact:
    """The leverages of `last` instances, taken at one time, are alike and add up to at most `most`.

    `swaps(s)` says that swapping the s-th instance with the last lowers E of the last leverage by at most
    `slack`. `stream` has any values for x and a.
    """
    final, values = substitute(final_leverage, {**stream, T: last}), by_names(stream)

    def alike() -> Facts:
        swapped_leverage = substitute(substitute(leverage[t], {x: swapped}), {**stream, s: i, t: last})
        same = E.pointwise(p, E(swapped_leverage) == E(final[i]), why="A is symmetric in the instances")
        return [swaps(i), same(lambda: p.use(leverage_of_a_swap, s=i, t=last, **values))]

    total, bounded = sum_of(s, 1, last, final[s]), partial(p.use, total_is_bounded, T=last, **values)
    below = E.pointwise(p, E(total) <= most, within=n, why="the trace identity")(bounded)
    holds = i * E(final[last]) <= sum_of(s, 1, i, E(final[s])) + i * slack
    facts = [p.induct(i, 0, last, holds, alike), E.of_sum(p, total), below]
    return p.have(E(final[last]) <= most / last + slack, [each * (1 / last) for each in facts])


def average(
    p: Proof, E: Expectation, penalty: Value, factor: Term, worst_case: Callable[[], Facts]
) -> list[Fact]:
    """The two inequalities of Corollary 6.2. `worst_case` bounds the relative loss by factor · Σ h[t]."""
    h, pathwise = substitute(leverage, {a: penalty}), in_the_mean(p, E, penalty, factor, worst_case)

    def each_trial() -> Facts:
        with p.quietly():
            bounded = p.for_any(x)(lambda: p.use(leverage_between_0_and_1, a=penalty, t=k))
            swaps = p.given(exchangeable(E))(function(x, h[k]), 1).since(bounded)(k)
            at_most = E.pointwise(p, E(dimension[k]) <= n, within=n)(
                lambda: p.use(total_is_bounded, a=0, T=k)
            )
        return [last_leverage(p, E, k, swaps, 0, {a: penalty}, E(dimension[k])), at_most * (1 / k)]

    middle = expected_dimensions(E, k)
    holds = (sum_of(t, 1, k, E(h[t])) <= middle) & (middle <= n * sum_of(t, 0, k - 1, 1 / (t + 1)))
    both = p.induct(k, 0, T, holds, each_trial)
    chain = [E.of_sum(p, sum_of(t, 1, T, h[t])), both[0], both[1], n * p.use(harmonic_sum, m=T)]
    return [pathwise, *(factor * each for each in chain)]
