"""What any learner loses when the signals are biased coins, by van Trees's inequality.

The instances are chosen so that the mean of each outcome is linear in θ. The relative loss is then at least
the learner's error in estimating θ, and that is at least the inverse of the information in the coins so far.
"""

from verify.fw import *
from verify.lemmas.beta_lower_bound import relative_loss_on
from verify.lemmas.clipping import product_of_bounded
from verify.lemmas.least_squares import best_loss_is_least
from verify.lemmas.words import *
from verify.probability.beta_strategy import L, is_a_learner
from verify.probability.biased_coins import *

m, axes, rate, scale, delta = integer("m"), integer("axes"), real("rate"), real("scale"), real("delta")
# At each trial: the instance's two parts, and the signal's size.
size, lean, pay = (symbol(name, (INT, REAL)) for name in ("size", "lean", "pay"))
# A lower bound on the coin's variance, and an upper bound on the outcome's size.
noise, room = symbol("noise", (INT, REAL)), symbol("room", (INT, REAL))
informs = function(t, bias[t] ** 2 / noise[t])  # at least Fisher's information in coin t
information = function(t, function(j, sum_of(s, 1, t, cases(axis[s] == j, informs[s], 0))))
spread = 2 * alpha / (2 * alpha + 1)  # the mean of 1 − θ_j²
is_noisy = (memory[t] >= 0) & (noise[t] > 0) & ((memory[t] + absolute(bias[t])) ** 2 + noise[t] <= 1)
are_coins = for_all(t, 1, N, is_noisy & (axis[t] >= 1) & (axis[t] <= axes))
_coins = [are_coins, axes <= n, m >= 0, m <= N]
_coordinate = [alpha > 0, *LAWS, *_coins, j >= 1, j <= n]


def _other(quantity: Term) -> Term:
    return substitute(quantity, {coin: coin2})


def _unchanged(quantity: Term) -> Term:
    return quantity == _other(quantity)


@inductive_lemma([same_coins(m), m >= 0], _unchanged(score[m]), t, 0, m)
def score_is_known(p: Proof, _: Fact) -> Facts:
    """The score depends only on θ and the coins so far."""
    return [p.have(_unchanged(mean[t])).map(lambda z: slope[t](z) * (coin[t] - z)), p.given(same_coins(m))(t)]


@lemma([possible, t >= 1, t <= N], [coin[t] >= -1, coin[t] <= 1], title="A coin is between −1 and 1")
def coin_is_bounded(p: Proof) -> list[Fact]:
    return [p.given(possible)[1](t), p.square(coin[t] - 1), p.square(coin[t] + 1)]


@lemma([possible, are_coins, axes <= n, t >= 1, t <= N], mean[t] ** 2 + noise[t] <= 1)
def coin_is_noisy(p: Proof) -> Facts:
    """A coin's variance is at least its noise."""
    facts, drawn = p.note(p.given(are_coins)(t)), theta @ unit(axis[t])
    earlier = p.have(absolute(previous[t]) <= 1, p.use(coin_is_bounded, discharge=False, t=t - 1))
    inside = p.have(absolute(drawn) <= 1, p.given(possible)[0](axis[t]))
    pushed = p.use(product_of_bounded, inside, first=drawn, second=bias[t], Y=1, bound=absolute(bias[t]))
    recalled = p.use(product_of_bounded, earlier, first=previous[t], second=memory[t], Y=1, bound=memory[t])
    sides = [p.have(side * mean[t] <= memory[t] + absolute(bias[t]), recalled, pushed) for side in (1, -1)]
    return [sides[0] * sides[1], facts[2]]


@lemma(
    [theta_j**2 < 1, noise[t] > 0, q**2 + noise[t] <= 1],
    slope[t](q) ** 2 * (1 - q**2) <= cases(axis[t] == j, informs[t], 0) * (1 - theta_j**2),
)
def one_coin_informs_little(p: Proof) -> Fact:
    """One coin's information is at most its squared bias over its noise."""
    variance, weight = 1 - q**2, 1 - theta_j**2
    return informs[t] * weight / variance * p.have(weight * noise[t] <= variance)


_estimate = function(t, theta_j + rate * score[t])
_at_first = (1 - 2 * alpha * rate) ** 2


@lemma(
    _coordinate, E(_estimate[m] ** 2) <= _at_first / (2 * alpha + 1) + rate**2 * spread * information[m](j)
)
def score_is_a_martingale(p: Proof) -> Fact:
    """The second moment of θ plus a multiple of the score, bounded by the information."""
    variance, step = p.given(variance_law)(j), rate * slope[t](mean[t])
    first = E.pointwise(p, E(_estimate[0] ** 2) == _at_first * variance.left)(list)
    holds = E(_estimate[t] ** 2) <= _at_first / (2 * alpha + 1) + rate**2 * spread * information[t](j)
    more = rate**2 * cases(axis[t] == j, informs[t], 0)
    ahead = function(q, 2 * rate * slope[t](q) * (_estimate[t - 1] - rate * slope[t](q) * q))

    def foreseen() -> Fact:
        scores = rate * _other(step) * p.use(score_is_known, m=t - 1)
        return p.have(_unchanged(ahead(mean[t])), p.have(_unchanged(mean[t])).map(ahead), scores)

    def at_a_point() -> Facts:
        facts = [p.given(possible)[0](j), p.given(are_coins)(t)[1], p.use(coin_is_noisy)]
        return [rate**2 * p.use(one_coin_informs_little, facts, q=mean[t]), step**2 * p.given(possible)[1](t)]

    def one_coin() -> Facts:
        fair = p.given(coin_law)(E.of(ahead(mean[t])), t).since(_knowing(p, t - 1)(foreseen))
        most = E(_estimate[t - 1] ** 2) + fair.left + more * (1 - variance.left)
        return [E.pointwise(p, E(_estimate[t] ** 2) <= most)(at_a_point), fair, more * variance]

    return p.induct(t, 0, m, holds, one_coin, base=[first, _at_first * variance])


@lemma(
    [*_coordinate, known(of_coins(coin), m)],
    scale**2 * spread / (2 * alpha + information[m](j)) <= E((of_coins(coin) - scale * theta_j) ** 2),
    title="The van Trees inequality",
)
def van_trees(p: Proof) -> list[Fact]:
    p.note(p.induct(t, 0, m, information[t](j) >= 0, lambda: p.sign(informs[t], p.given(are_coins)(t)[1])))
    best, guess = 1 / (2 * alpha + information[m](j)), of_coins(coin)
    by_parts = p.given(score_law)(of_coins, m).since()(j)
    second, variance = p.use(score_is_a_martingale, rate=best), p.given(variance_law)(j)
    lower = scale**2 * (variance.left - second.left) + 2 * scale * best * by_parts.left
    square = E.pointwise(p, lower <= E((guess - scale * theta_j) ** 2))(
        lambda: p.square(guess - scale * (theta_j + best * score[m]))
    )
    return [square, scale**2 * second, scale**2 * variance, scale * best * by_parts]


# The stream. The last coordinate carries what the coin before says of the outcome. After N, signals are zero.
instance = function(t, size[t] * unit(axis[t]) + lean[t] * previous[t] * unit(n))
reward = function(t, scale * pay[t] * coin[t])


def worth_of(rewards: Term, letter: str = "W") -> Term:
    """The discounted sum of the last k of the N rewards."""
    return recursive("worth[#1]", 0, 0, lambda k, rest: rewards[N + 1 - k] + gamma * rest, letter + "_{#1}")


_worth = worth_of(reward)
outcome = function(t, _worth[N + 1 - t])
prediction = function(t, L[t](instance)(reward))
_mean = function(t, scale * (delta * size[t] * (theta @ unit(axis[t])) + lean[t] * previous[t]))

leaves_room = (pay[t] >= 0) & (scale * pay[t] + gamma * room[t + 1] <= room[t]) & (room[t] <= Y)


def _is_the_outcome(rewards: Term, outcomes: Term) -> Term:
    return (outcomes[t] == rewards[t] + gamma * outcomes[t + 1]) & (absolute(outcomes[t]) <= Y)


def are_the_outcomes(rewards: Term, outcomes: Term) -> Term:
    return for_all(t, 1, N, _is_the_outcome(rewards, outcomes)) & (outcomes[N + 1] == 0)


@lemma(
    [gamma >= 0, scale >= 0, N >= 0, for_all(t, 1, N, leaves_room), room[N + 1] >= 0, possible],
    are_the_outcomes(reward, outcome),
)
def outcomes_are_the_sums(p: Proof) -> Fact:
    """The outcomes are the discounted sums of the rewards, and lie within Y."""

    @p.induction(k, 0, N, (_worth[k] <= room[N + 1 - k]) & (-_worth[k] <= room[N + 1 - k]))
    def backwards(later: Fact) -> list[Fact]:
        now = N + 1 - k
        p.note(p.given(for_all(t, 1, N, leaves_room))(now))
        sides = p.use(coin_is_bounded, t=now)
        return [gamma * later[0], gamma * later[1], *(scale * pay[now] * sides[each] for each in (0, 1))]

    return p.for_all(t, 1, N)(lambda: p.have(_is_the_outcome(reward, outcome), backwards(N + 1 - t)))


_swing = function(t, pay[t] + gamma * lean[t + 1])  # how far coin t moves the mean of outcome t
fits = all_of(
    _swing[t] * bias[t] == delta * (size[t] - gamma * size[t + 1]),
    _swing[t] * memory[t] == lean[t],
    (size[t + 1] == 0) | (axis[t + 1] == axis[t]),
)
_linear = [*LAWS, for_all(t, 1, N, fits), size[N + 1] == 0, lean[N + 1] == 0]


def _knowing(p: Proof, last: Term) -> Callable[[Callable[[], Facts]], Fact]:
    """Decorate an argument about two sequences of coins that agree up to `last`."""
    return p.for_any(theta, coin, coin2, given=same_coins(last))


@lemma([*_linear, m >= 1, m <= N, known(g_value, m - 1)], E(g_value * (outcome[m] - _mean[m])) == 0)
def mean_is_linear(p: Proof) -> Fact:
    """Given θ and the earlier coins, an outcome's mean is linear in θ."""
    rest, now = function(t, E(g_value * (outcome[t] - _mean[t]))), N + 1 - k

    @p.induction(k, 0, N + 1 - m, rest[now] == 0, base=E.pointwise(p, rest[N + 1] == 0)(list))
    def backwards(later: Fact) -> list[Fact]:
        still = _knowing(p, now - 1)(p.given(known(g_value, m - 1))(theta, coin, coin2).since)
        fair = p.given(coin_law)(g, now).since(still)
        fit = [p.given(for_all(t, 1, N, fits))(now), p.if_equal(axis[now + 1], axis[now], unit)]
        split = E.pointwise(p, rest[now] == scale * _swing[now] * fair.left + gamma * later.left)(lambda: fit)
        return [split, scale * _swing[now] * fair, gamma * later]

    return backwards(N + 1 - m)


@lemma([is_a_learner, m >= 1], known(prediction[m], m - 1))
def prediction_is_known(p: Proof) -> Fact:
    """A learner's prediction does not depend on the coins to come."""
    streams = instance, reward, _other(instance), _other(reward)
    return _knowing(p, m - 1)(lambda: p.given(is_a_learner)(*streams, m).since())


carried = (axes < n) | for_all(t, 1, N, lean[t] == 0)  # the last coordinate is spare, or nothing needs it
_weights = scale * (delta * theta + cases(axes < n, 1 - delta * (theta @ unit(n)), 0) * unit(n))


@lemma([are_coins, axes <= n, carried, t >= 1, t <= N], _weights @ instance[t] == _mean[t])
def weights_give_the_mean(p: Proof) -> Facts:
    """One weight vector gives the mean of every outcome."""
    flat = p.assuming(carried.args[1])(lambda: p.given(carried.args[1])(t))
    drawn = [p.given(are_coins)(t)[3], p.given(are_coins)(t)[4]]
    apart = p.have(implies(axes < n, unit(n) @ unit(axis[t]) == 0), drawn)
    return [flat, apart, p.have(norm2(unit(n)) == 1)]


inverse_information = function(T, sum_of(t, 1, T, size[t] ** 2 / (2 * alpha + information[t - 1](axis[t]))))
_relative_loss = E(relative_loss_on(instance, outcome, prediction))


@lemma(
    [alpha > 0, *_linear, are_coins, axes <= n, carried, is_a_learner, T >= 0, T <= N],
    (scale * delta) ** 2 * spread * inverse_information(T) <= _relative_loss,
)
def bound_for_coins(p: Proof) -> Facts:
    """Any learner's expected relative loss is at least a multiple of the inverse information."""
    losses = [sum_of(t, 1, k, (outcome[t] - each[t]) ** 2) for each in (prediction, _mean)]
    excess = function(k, E(losses[0] - losses[1]))
    holds = (scale * delta) ** 2 * spread * inverse_information(k) <= excess(k)
    miss, shifted = prediction[k] - _mean[k], prediction[k] - scale * lean[k] * previous[k]

    def one_trial() -> Facts:
        guessed, guess = p.use(prediction_is_known, m=k), function(coin, shifted)
        error = p.use(van_trees, guessed, h_coins=guess, m=k - 1, j=axis[k], scale=scale * delta * size[k])
        fair = p.use(mean_is_linear, guessed, g=E.of(miss), m=k)
        return [error, fair, E.pointwise(p, excess(k) == excess(k - 1) + error.right - 2 * fair.left)(list)]

    @E.pointwise(p, excess(T) <= _relative_loss, why="the mean is linear")
    def compared() -> list[Fact]:
        same = substitute(loss_of(k)(_weights), {x: instance, y: outcome}) == losses[1]
        error = function(q, (outcome[k] - q) ** 2)
        linear = p.induct(k, 0, T, same, lambda: p.use(weights_give_the_mean, t=k).map(error))
        return [linear, p.use(best_loss_is_least, w=_weights, a=0, x=instance, y=outcome)]

    return [p.induct(k, 0, T, holds, one_trial, base=E.pointwise(p, excess(0) == 0)(list)), compared]
