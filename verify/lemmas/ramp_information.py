"""When the instances grow in ramps, the sum in van Trees's bound grows like ln T.

Each block adds the same to the squares of the instances, and the same to the information about its axis.
"""

from verify.lemmas.blocks import block_by_block, blocks, finished_blocks, over_a_block
from verify.lemmas.logarithms import logarithm_gains
from verify.lemmas.ramps import *

# What a block adds to the squares of the instances, at least, and to the information, at most.
gain = (1 - 4 * eta) / (1 - q**2)
_unit = delta**2 / ((1 - tau) * variance)
excess = 2 * eta / (share * (1 - gamma * q))
_most_spent = (1 - gamma * q) * (1 + excess) / (1 - q**2)
most = _unit * _most_spent
_square, _spent = function(k, size_at(k) ** 2), function(k, push_at(k) ** 2 / share_at(k))
_informs = function(k, bias_at(k) ** 2 / noise_at(k))


def _note_signs(p: Proof) -> None:
    p.note(p.use(signs))
    p.note([p.sign(1 - q**2), p.sign(share), p.sign(eta)])


@lemma([*ramp, *sizes], gain <= over_a_block(_square))
def gain_of_a_block(p: Proof) -> list[Fact]:
    """The least that a block adds to the squares of the instances."""
    _note_signs(p)
    after = q * power(q, m)
    gained = (1 - after**2) / (1 - q**2) - 2 * eta * (1 - after) / (1 - q)
    top = p.induct(m, 0, d, gained <= over_a_block(_square, m), lambda: p.square(eta), p.square(eta))
    flat = p.induct(m, d, length - 1, over_a_block(_square, m) == over_a_block(_square, d))
    return [top, flat, p.sign((eta**2 * q * (2 + q) + 2 * eta * (1 - q)) / (1 - q**2))]


@lemma([*ramp, *sizes], over_a_block(_informs) <= most, title="The most that a block adds to the information")
def cost_of_a_block(p: Proof) -> Facts:
    _note_signs(p)
    u = power(q, m)
    spent = 1 + share * q**2 * (1 - u**2) / (1 - q**2) + eta * q * (1 - u) / (share * (1 - q))

    def one_coin() -> Facts:
        dropped = 2 * (1 - gamma) * eta * u + gamma * (1 + (1 - gamma)) * eta**2 / share
        return [eta / share * p.use(powers_fall, k=m)[1], p.sign(dropped), invert(p, share_at(m), share)]

    first = [eta * p.use(powers_fall, k=d)[2], invert(p, share_at(0), 1)]
    on_the_ramp = p.induct(m, 0, d, over_a_block(_spent, m) <= spent, one_coin, base=first)
    flat = p.induct(m, d, length - 1, over_a_block(_spent, m) == over_a_block(_spent, d))
    dropped = share * (q * eta) ** 2 + eta * (eta * q * (1 + q) + (1 - q) * (2 + q)) / share
    total = p.have(over_a_block(_spent) <= _most_spent, on_the_ramp, flat, p.sign(dropped / (1 - q**2)))
    scaled = p.induct(m, -1, length - 1, over_a_block(_informs, m) == _unit * over_a_block(_spent, m))
    return [scaled, _unit * total]


_is_its_turn = function(s, cases(turn[s] == j, 1, 0))

_evenly = function(m, axes * sum_of(s, 1, m, _is_its_turn[s]) == m - turn[m] + cases(j <= turn[m], axes, 0))


@lemma([m >= 0, j >= 1, j <= axes], _evenly(m), title="The axes take their turns evenly")
def turns_are_even(p: Proof) -> Fact:
    return p.induct(k, 0, m, _evenly(k), lambda: p.use(turn_is_an_axis, m=k - 1))


cost = real("cost")  # any bound on the information in a block
start = axes * (1 + 2 * alpha / cost)
logarithm = ln(blocks + start) - ln(start)
_weight = function(s, axes / (cost * (s - 1 + start)))
cost_is_enough = over_a_block(_informs) <= cost
_setting = [*ramp, *sizes, alpha > 0, cost > 0, cost_is_enough]


_before = scheduled(2 * alpha + information[t - 1](axis[t]))


@lemma([*_setting, t >= 1], [_before > 0, _weight[block[t]] <= 1 / _before])
def information_grows_slowly(p: Proof) -> Facts:
    """The information on an axis grows at most linearly in the blocks."""
    _note_signs(p)
    p.note([p.use(within_its_block), p.use(blocks_are_ordered, j=0), p.sign(axes * alpha / cost)])
    chosen, mine = turn[block[t]], p.use(turn_is_an_axis, m=block[t])
    turns = substitute(_is_its_turn, {j: chosen})
    whole = p.use(block_by_block, j=block[t], m=0, profile=_informs, weight=turns)
    upto = function(m, sum_of(s, 1, m, whole.left.args[1](s)))

    def more() -> Fact:
        return p.sign(_informs(block[m] * length - m))

    same = p.induct(m, 0, t - 1, scheduled(information[m](chosen)) == upto(m))
    later = p.induct(m, t - 1, block[t] * length, upto(t - 1) <= upto(m), more)
    even = p.use(turns_are_even, mine, m=block[t], j=chosen)
    few = over_a_block(_informs) * p.have(even.left <= block[t] - 1 + axes, even, mine)
    products = [axes * each for each in (same, later, whole)]
    high, enough = cost * (block[t] - 1 + start), (block[t] - 1 + axes) * p.given(cost_is_enough)
    p.note(p.have(_before > 0, same, p.induct(m, 0, t - 1, upto(m) >= 0, more)))
    return p.have(axes * _before <= high, products, few, enough) * (1 / (_before * high))


@lemma([*_setting, T >= 0], axes * gain / cost * logarithm <= scheduled(inverse_information(T)))
def inverse_information_is_logarithmic(p: Proof) -> Facts:
    """The sum in van Trees's bound is at least a logarithm of the blocks."""
    p.note([p.use(finished_blocks), p.sign(start)])
    p.note([p.sign(blocks * length), p.have(logarithm >= 0)])
    whole = p.use(block_by_block, j=blocks, m=0, profile=_square, weight=_weight)
    upto, total = function(m, sum_of(s, 1, m, whole.left.args[1](s))), scheduled(inverse_information)

    def one_trial() -> Facts:
        slowly, square = p.use(information_grows_slowly, t=m), SCHEDULE[size][m] ** 2
        return [square * slowly[1], p.sign(square / slowly[0].right, slowly[0])]

    termwise = p.induct(m, 0, blocks * length, upto(m) <= total(m), one_trial)
    unfinished = p.induct(m, blocks * length, T, total(blocks * length) <= total(m), one_trial)

    @p.induction(m, 0, blocks, axes / cost * (ln(m + start) - ln(start)) <= sum_of(s, 1, m, _weight[s]))
    def integral(_: Fact) -> Fact:
        return axes / cost * p.use(logarithm_gains, low=m + start, high=m - 1 + start)

    products = [over_a_block(_square) * integral(blocks), axes / cost * (logarithm * p.use(gain_of_a_block))]
    return [*products, whole, termwise, unfinished]
