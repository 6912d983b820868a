"""Against one fixed distribution, predicting the conditional mean has a bounded expected relative loss."""

from verify.vocabulary.fw import *

from verify.claims.fw.section_6_trace import *
from verify.lemmas.beta_lower_bound import difference_of_sums, relative_loss_on
from verify.probability import Expectation, bound

mean = symbol("mean", (VECTOR, REAL), "m")
E = Expectation([x, y], [for_any(t, absolute(y[t]) <= Y)])
g, _ = E.unknown("g")
_hidden = g(x)(function(s, cases(s == t, 0, y[s])))  # a function of everything but y[t]
_independent = implies((t >= 1) & E.surely(absolute(_hidden) <= bound), E((y[t] - mean(x[t])) * _hidden) == 0)
# All of this holds of i.i.d. examples, with `mean` the conditional mean of an outcome given its instance.
LAWS = [*E.laws, for_any(u, absolute(mean(u)) <= Y), for_any([g, t, bound], _independent)]


_inverse = substitute(pinv(A[T]), {a: 0})
_fit = function(t, (_inverse @ b[T]) @ x[t])
_leverage = substitute(final_leverage, {a: 0})


_noise = y[t] - mean(x[t])
_excess = _noise**2 - (y[t] - _fit[t]) ** 2


@lemma([Y == 1, *LAWS, t >= 1, t <= T], E(_excess) <= 4 * E(_leverage[t]))
def one_trial(p: Proof) -> Facts:
    """The expected excess of one trial."""
    rest, residual = E.of(_fit[t] - mean(x[t])), y[t] - _fit[t]
    hidden = substitute(_hidden, {g: rest})

    def at_a_point() -> Fact:
        """What the fit owes to y[t]. It is noted that everything is bounded."""
        without = substitute(b, {y: function(s, cases(s == t, 0, y[s]))})
        so_far = p.induct(k, 0, T, without[k] == b[k] - cases(t <= k, y[t], 0) * x[t])
        sizes = [p.given(E.support[0])(t), p.given(LAWS[3])(x[t])]
        p.note([p.have(each <= 1, sizes) for each in (y[t], -y[t], mean(x[t]), -mean(x[t]))])
        fitted = [p.use(one_error_is_below_the_loss, w=_inverse @ b[T]), p.use(best_loss_is_bounded, a=0)]
        p.note([p.use(final_leverage_is_a_fraction, a=0), p.have(residual**2 <= T, fitted)])
        own = p.have(without[T] == b[T] - y[t] * x[t], so_far)
        return p.have(hidden == _fit[t] - y[t] * _leverage[t] - mean(x[t]), own)

    @p.for_any(x, y, given=all_of(*E.support))
    def is_bounded() -> Fact:
        return p.have(absolute(hidden) <= T + 4, at_a_point(), p.square(residual - 1), p.square(residual + 1))

    uncorrelated = p.given(LAWS[4])(rest, t, T + 4).since(is_bounded)

    @E.pointwise(p, E(_excess) <= 2 * uncorrelated.left + 4 * E(_leverage[t]), within=2 * T + 16)
    def square() -> Facts:
        equation = at_a_point()
        products = [p.have(side * _noise * y[t] <= 2) * _leverage[t] for side in (1, -1)]
        squares = [p.square(_fit[t] - mean(x[t])), p.square(_noise + residual)]
        return [_noise * equation, products, p.have(_noise <= 2) * p.have(_noise >= -2), squares]

    return [uncorrelated, square]


@lemma([Y == 1, *LAWS, T >= 0], E(relative_loss_on(x, y, function(t, mean(x[t])))) <= 4 * n)
def conditional_mean_is_good(p: Proof) -> Facts:
    """At Y = 1, the conditional mean has an expected relative loss of at most 4n."""
    excesses, leverages = sum_of(t, 1, T, _excess), sum_of(t, 1, T, _leverage[t])
    same = E.pointwise(p, E(relative_loss_on(x, y, function(t, mean(x[t])))) == E(excesses))(
        lambda: difference_of_sums(p, function(t, _noise**2), function(t, (y[t] - _fit[t]) ** 2))
    )
    holds = sum_of(t, 1, k, E(_excess)) <= 4 * sum_of(t, 1, k, E(_leverage[t]))
    termwise = p.induct(k, 0, T, holds, lambda: p.use(one_trial, t=k))
    trace = E.pointwise(p, E(leverages) <= n, within=n)(lambda: p.use(total_is_bounded, a=0))
    return [same, termwise, trace, E.of_sum(p, excesses), E.of_sum(p, leverages)]
