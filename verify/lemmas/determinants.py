"""The steps from ln det(A[T]/a) to n ln(1 + TX²/(an)). Cite with `x=` for any sequence of vectors."""

from verify.fw import *
from verify.lemmas.gram import gram_is_invertible, gram_is_semidefinite, leverage_between_0_and_1
from verify.lemmas.logarithms import *
from verify.lemmas.traces import trace_against_gram, trace_is_the_diagonal_sum
from verify.lemmas.words import *

i, j, u, R = integer("i"), integer("j"), vector("u"), real("R")
log_determinant = ln(det(A[T] / a))
diagonal = function(i, 1 + sum_of(t, 1, T, (x[t] @ unit(i)) ** 2) / a)
diagonal_product = product_of(i, 1, n, diagonal[i])
instances_within_R = for_all(t, 1, T, norm2(x[t]) <= R)


@lemma([a > 0, t >= 1], det(A[t - 1] / a) == det(A[t] / a) * (1 - leverage[t]))
def determinant_step(p: Proof) -> Facts:
    """One instance divides det A by 1 minus its leverage."""
    inverse = p.have((A[t] / a) @ (a * pinv(A[t])) == I, p.use(gram_is_invertible)[0] * (a / a))
    return p.rule("determinant-lemma", M=A[t] / a, N=a * pinv(A[t]), u=-x[t] / a, v=x[t])[1].since(inverse)


def _at_first(p: Proof) -> Fact:
    identity = p.have(A[0] / a == I, p.have(a / a == 1) * I)
    return p.have(det(A[0] / a) == 1, identity.map(det), p.rule("determinant-lemma")[0])


@inductive_lemma([a > 0, T >= 0], [det(A[T] / a) > 0, total_leverage <= log_determinant], j, 0, T, _at_first)
def leverages_below_log_determinant(p: Proof, before: Fact) -> Fact:
    """The leverages add up to at most ln det(A/a)."""
    low, high, step = det(A[j - 1] / a), det(A[j] / a), p.use(determinant_step, t=j)
    p.note(p.have(high > 0, before[0], step, p.use(leverage_between_0_and_1, t=j)[1]))
    gain = p.use(logarithm_gains, low=low, high=high, because=before[0])
    return p.have(leverage[j] <= ln(high) - ln(low), gain, step * (1 / high))


@lemma([a > 0, T >= 0], for_all(i, 1, n, unit(i) @ (A[T] / a) @ unit(i) == diagonal[i]))
@for_each(i, 1, n)
def diagonal_entries(p: Proof) -> Fact:
    """The diagonal entries of A/a."""
    form = p.induct(j, 0, T, unit(i) @ A[j] @ unit(i) == a + sum_of(t, 1, j, (x[t] @ unit(i)) ** 2))
    return p.have(unit(i) @ (A[T] / a) @ unit(i) == diagonal[i], form * (1 / a))


@lemma([a > 0, T >= 0], [diagonal_product > 0, log_determinant <= ln(diagonal_product)])
def determinant_below_diagonal(p: Proof) -> Facts:
    """Hadamard's inequality for A/a."""
    scaled, entries = A[T] / a, p.use(diagonal_entries)
    form = p.use(gram_is_semidefinite, t=T)[0][1]
    hadamard = p.rule("hadamard", p.for_any(u)(lambda: form(u) * (1 / a)), M=scaled)
    holds = product_of(i, 1, j, unit(i) @ scaled @ unit(i)) == product_of(i, 1, j, diagonal[i])
    same = p.induction(j, 0, n, holds)(lambda before: entries(j) * before.right)
    return [p.use(leverages_below_log_determinant)[0], hadamard, same(n)]


@lemma([a > 0, T >= 0, instances_within_R], ln(diagonal_product) <= n * ln(1 + T * R / (a * n)))
def diagonal_below_its_mean(p: Proof) -> Facts:
    """The product of the diagonal of A/a is bounded through its mean."""
    entries, lengths = p.use(diagonal_entries), sum_of(s, 1, T, norm2(x[s]))
    mean, bound = sum_of(i, 1, n, diagonal[i]) / n, 1 + T * R / (a * n)
    holds = sum_of(i, 1, j, unit(i) @ (A[T] / a) @ unit(i)) == sum_of(i, 1, j, diagonal[i])
    traces = [p.use(trace_is_the_diagonal_sum, M=A[T] / a), p.use(trace_against_gram, M=I, t=T) * (1 / a)]
    summed = p.have(mean.args[0] == n + lengths / a, p.induct(j, 0, n, holds, lambda: entries(j)), traces)
    bounded = p.induct(j, 0, T, sum_of(s, 1, j, norm2(x[s])) <= j * R) * (1 / (a * n))
    p.note(p.have((mean > 0) & (mean <= bound), summed * (1 / n), bounded, p.sign(lengths / (a * n))))
    means = p.rule("am-gm", p.for_all(j, 1, n)(lambda: p.sign(diagonal[j])), m=n, c=diagonal)
    below = p.have(ln(diagonal_product) <= ln(power(mean, n)), means, p.sign(diagonal_product))
    return [below, p.use(logarithm_of_a_power, q=mean, m=n), n * p.have(ln(mean) <= ln(bound))]


@lemma([a > 0, T >= 0, instances_within_R], log_determinant <= n * ln(1 + T * R / (a * n)))
def log_determinant_bound(p: Proof) -> list[Fact]:
    """On bounded instances, ln det(A/a) is at most n ln(1 + TR/(an))."""
    return [p.use(determinant_below_diagonal)[1], p.use(diagonal_below_its_mean)]


@lemma([], for_all(t, 1, T, norm2(x[t]) <= X2[T]), title="No instance is longer than the longest")
@for_each(t, 1, T)
def largest_norm(p: Proof) -> Fact:
    return p.induct(j, t, T, norm2(x[t]) <= X2[j], base=p.unfold(X2[t]))
