"""What holds of every sequence of unit vectors with outcomes in {0, 1}, whatever its probability.

Appendix B is one argument in five files, each of which goes on in the words of the one before: this one,
beta_posterior, beta_expectations, beta_lower_bound and blocks.
"""

from verify.fw import *
from verify.lemmas.least_squares import best_loss_is_least
from verify.lemmas.words import *
from verify.probability.beta_strategy import *

m = integer("m")
trial, coordinate = [possible, t >= 1, t <= N], [j >= 1, j <= n]
hit = x[t] @ unit(j)
_other_b, _other_count = (substitute(each[t], {x: x2, y: y2}) for each in (b, count))
H = symbol("H", (VECTOR, REAL))
F = symbol("F", (REAL, (REAL, REAL)))


def drawn_index(p: Proof) -> tuple[Term, Fact]:
    """The i with x_t = e_i, and that equation."""
    chosen, about = p.obtain(p.given(possible)(t)[0])
    p.note(about[0]), p.note(about[1])
    return chosen, about[2]


@lemma([*trial, *coordinate], [(hit == 0) | (hit == 1), hit * H(x[t]) == hit * H(unit(j))])
def hits(p: Proof) -> Fact:
    """An instance lies on one axis."""
    return drawn_index(p)[1]


@lemma(trial, sum_of(j, 1, n, hit * H(unit(j))) == H(x[t]))
def sifts(p: Proof) -> Fact:
    """A sum over the axes picks out the instance."""
    chosen, is_unit = drawn_index(p)
    holds = sum_of(j, 1, m, hit * H(unit(j))) == cases(chosen <= m, H(x[t]), 0)
    return p.induct(m, 0, n, holds, lambda: is_unit)


@lemma([possible, m >= 0, m <= N, *coordinate], [b[m] @ unit(j) >= 0, b[m] @ unit(j) <= count[m] @ unit(j)])
def counts_are_ordered(p: Proof) -> Fact:
    """An axis has no more ones than examples."""
    return p.induct(t, 0, m, substitute(counts_are_ordered.then, {m: t}), lambda: p.use(hits)[0])


@lemma([*trial, m >= 0, m <= N], [b[m] @ x[t] >= 0, b[m] @ x[t] <= count[m] @ x[t]])
def counts_of_an_instance(p: Proof) -> Fact:
    """An instance's axis has no more ones than examples."""
    chosen, is_unit = drawn_index(p)
    return p.use(counts_are_ordered, j=chosen).rewrite(is_unit.flipped)


def at_counts(f: Term, last: Term, one: Term | int = 0, more: int = 0) -> Term:
    """f of the counts of (e_j, 1) and of e_j up to `last`, with these added to them."""
    return f(b[last] @ unit(j) + one)(count[last] @ unit(j) + more)


_moved = at_counts(F, t - 1, y[t], 1) - at_counts(F, t - 1)


@lemma([*trial, *coordinate], at_counts(F, t) == at_counts(F, t - 1) + hit * _moved)
def counts_move(p: Proof) -> Fact:
    """An example changes the counts of its own axis only."""
    return p.use(hits)[0]


@inductive_lemma([agree(m, t), t >= 0, t <= m], [b[t] == _other_b, count[t] == _other_count], s, 0, t)
def counts_agree(p: Proof, _: Fact) -> Facts:
    """Examples that agree have the same counts."""
    return p.at(s)


@lemma(
    [*gamma_function.follows, q > 0, q2 > 0],
    [B(q)(q2) > 0, B(q + 1)(q2) == q / (q + q2) * B(q)(q2), B(q)(q2 + 1) == q2 / (q + q2) * B(q)(q2)],
)
def beta_function(p: Proof) -> list[Fact]:
    """The recurrences of the beta function."""
    facts = [p.given(gamma_function.follows[0])(each).since() for each in (q, q2, q + q2, q + q2 + 1)]
    p.note([fact[0] for fact in facts])
    return [p.sign(B(q)(q2)), facts[0][1], facts[1][1], facts[2][1].map(lambda z: 1 / z)]


_then_one = moment(b[t - 1] + x[t])(count[t - 1] - b[t - 1])


@lemma([alpha > 0, *gamma_function.follows, *trial, y[t] == 1], evidence(t) == bayes * evidence(t - 1))
def bayes_rule(p: Proof) -> Facts:
    """A one multiplies the evidence by the Bayes prediction."""
    chosen, is_unit = drawn_index(p)
    after, before = (each.args[0] for each in (_then_one, evidence(t - 1)))
    after, before = (function(m, product_of(i, 1, m, each.args[1](i))) for each in (after, before))

    @p.induction(m, 0, n, after(m) == cases(chosen <= m, bayes, 1) * before(m))
    def factor_by_factor(_: Fact) -> Fact:
        p.note(p.use(counts_are_ordered, m=t - 1, j=m))
        yes, no = alpha + b[t - 1] @ unit(m), alpha + (count[t - 1] - b[t - 1]) @ unit(m)
        old, new = B(yes)(no), B(yes + x[t] @ unit(m))(no)
        product = p.have(x[t] @ unit(m) == cases(m == chosen, 1, 0), is_unit)
        moved = [p.if_equal(product.left, each, lambda z: B(yes + z)(no)) for each in (0, 1)]
        mean = p.assuming(m == chosen)(lambda: p.have(x[t] == unit(m), is_unit).map(posterior(t - 1)) * old)
        ratio = p.use(beta_function, q=yes, q2=no)[1]
        return p.have(new == cases(m == chosen, bayes, 1) * old, product, moved, mean, ratio)

    ones, zeros = p.have(b[t] == b[t - 1] + x[t]), p.have(count[t] - b[t] == count[t - 1] - b[t - 1])
    return [factor_by_factor(n), ones.map(lambda z: moment(z)(zeros.left)), zeros.map(moment(ones.right))]


# A stream whose trial s has the instance of some example, times some factor.
example, factor = symbol("example", (INT, INT)), symbol("factor", (INT, REAL))
examples_exist = for_all(s, 1, T, (example[s] >= 1) & (example[s] <= N))
rescaled = function(s, factor[s] * x[example[s]])
_best = substitute(best_loss[T], {a: 0, x: rescaled, y: y2})


def _fitted(last: Term) -> Term:
    return sum_of(s, 1, last, (y2[s] - factor[s] * H(x[example[s]])) ** 2)


@lemma([possible, T >= 0, examples_exist], _best <= _fitted(T))
def any_function_is_linear(p: Proof) -> Facts:
    """On multiples of unit vectors, weights fit as well as any function of the axis."""
    weights, instance = function(m, sum_of(j, 1, m, H(unit(j)) * unit(j))), x[example[k]]

    def fits() -> Fact:
        value = p.induct(m, 0, n, weights(m) @ instance == sum_of(j, 1, m, instance @ unit(j) * H(unit(j))))
        return p.have(weights(n) @ instance == H(instance), value, p.use(sifts, t=example[k]))

    same_loss = substitute(loss_of(k)(weights(n)), {x: rescaled, y: y2}) == _fitted(k)
    return [
        p.induct(k, 0, T, same_loss, fits),
        p.use(best_loss_is_least, w=weights(n), a=0, x=rescaled, y=y2),
    ]


def discounted_loss(last: Term) -> Term:
    return sum_of(t, 1, last, (y[t] - bayes) ** 2 * (1 - 1 / (K[t] + 2 * alpha + 1)))


@lemma(
    [alpha > 0, possible, m >= 0, m <= N],
    sum_of(t, 1, m, (y[t] - posterior(m)(x[t])) ** 2) <= discounted_loss(m),
)
def hindsight_gains(p: Proof) -> Facts:
    """The last posterior mean loses at most the Bayes predictor's discounted loss."""
    final = posterior(m)

    def distance(u: Term, one: Term, seen: Term) -> Term:
        return (seen + 2 * alpha) * (final(u) - (one + alpha) / (seen + 2 * alpha)) ** 2

    def potential(last: Term | int, upto: Term = n) -> Term:
        return sum_of(j, 1, upto, distance(unit(j), b[last] @ unit(j), count[last] @ unit(j)))

    before = b[t - 1] @ u, count[t - 1] @ u
    change = function(u, distance(u, before[0] + y[t], before[1] + 1) - distance(u, *before))
    holds = sum_of(s, 1, t, (y[s] - final(x[s])) ** 2) + potential(0) == discounted_loss(t) + potential(t)

    def one_trial() -> Facts:
        moves = potential(t, k) == potential(t - 1, k) + sum_of(j, 1, k, hit * change(unit(j)))
        of_counts = function(q, function(q2, distance(unit(k), q, q2)))
        coordinates = p.induct(k, 0, n, moves, lambda: p.use(counts_move, j=k, F=of_counts))
        p.note([p.use(counts_of_an_instance, m=each) for each in (t - 1, m)])
        error = (y[t] - bayes) ** 2 * (1 - 1 / (K[t] + 2 * alpha + 1))
        step = p.have(change(x[t]) == (y[t] - final(x[t])) ** 2 - error)
        return [coordinates, p.use(sifts, H=change), step]

    gap = final(unit(k)) - posterior(0)(unit(k))
    at_first = p.have(count[0] @ unit(k) + 2 * alpha > 0) * p.square(gap)
    ends = p.induct(k, 0, n, potential(m, k) <= potential(0, k), lambda: at_first)
    return [p.induct(t, 0, m, holds, one_trial), ends]
