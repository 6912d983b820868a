"""A schedule for the biased coins, in blocks of ℓ trials that take turns on the axes.

The last trial of a block pays a whole coin, and each of the d before it 1 − γ of a coin. Each of these coins
tends to repeat the one before, so that the outcome's mean stays near ±(1 − margin)Y. Their biases give little
away, yet let the instances grow by 1/q a trial instead of 1/γ. The first trials pay nothing, which leaves
room for the whole coin of the block before.
"""

from verify.fw import *
from verify.lemmas.blocks import (
    block,
    blocks_are_ordered,
    d,
    discounts_are_fractions,
    length,
    next_block,
    to_go,
    within_its_block,
)
from verify.lemmas.van_trees import *

margin, tau = real("margin"), real("tau")
eta, rho = power(q, d), power(gamma, length - d)
paid = (1 - rho) * Y  # a whole coin
variance = margin * (2 - margin)  # of the last coin, at θ = 0
share = (q - gamma) / q  # of that variance, which an earlier coin settles

# With k trials of the block to go. The coin moves the outcome's mean by `swing`, and to keep that mean linear
# in θ it must supply `push`, which is the instance's size less γ times the next one's.
size_at = define("size(#1)", k, cases(k <= d, power(q, k) - eta, 0))
lean_at = define("lean(#1)", k, cases(k < d, 1 - margin, 0))
pay_at = define("pay(#1)", k, cases(k == 0, 1, cases(k <= d, 1 - gamma, 0)))
push_at = function(k, cases(k == 0, 1 - eta, cases(k <= d, share * power(q, k) - (1 - gamma) * eta, 0)))
swing_at, share_at = function(k, cases(k == 0, 1, 1 - gamma * margin)), function(k, cases(k == 0, 1, share))
bias_at = define("bias(#1)", k, delta * push_at(k) / swing_at(k))
memory_at = define("memory(#1)", k, lean_at(k) / swing_at(k))
noise_at = define("noise(#1)", k, (1 - tau) * variance * share_at(k) / swing_at(k) ** 2)
room_at = function(k, Y * cases(k <= d, 1, power(gamma, k - d)))
turn = recursive("turn[#1]", 0, 0, lambda _, before: cases(before < axes, before + 1, 1), "i_{#1}", INT)
SCHEDULE = {
    size: function(t, size_at(to_go)),
    lean: function(t, lean_at(to_go)),
    memory: function(t, memory_at(to_go)),
    noise: function(t, noise_at(to_go)),
    pay: function(t, pay_at(to_go)),
    bias: function(t, bias_at(to_go)),
    axis: function(t, turn[block[t]]),
    room: function(t, room_at(to_go)),
    scale: paid,
}
ramp = [gamma >= 0, gamma < q, q < 1, d >= 0, d < length]
sizes = [margin > 0, margin <= 1, tau > 0, tau < 1, delta > 0, axes >= 1]
# The q for which the instances grow most for the information, and a δ that leaves the coins nearly as noisy.
balanced = [q * (2 - gamma * margin) == 2 - margin, 3 * delta <= tau * variance * share]


def scheduled(quantity: Term) -> Term:
    return substitute(quantity, SCHEDULE)


@lemma([*ramp, k >= 0, k <= d], [eta >= 0, eta <= power(q, k), power(q, k) <= 1])
def powers_fall(p: Proof) -> Facts:
    """Along the ramp, the powers of q lie between the last of them and 1."""
    falls = p.induct(m, k, d, power(q, m) <= power(q, k), lambda: power(q, m - 1) * p.given(q <= 1))
    return [falls, *(p.use(discounts_are_fractions, gamma=q, d=each) for each in (k, d))]


_signs = [q > 0, 1 - q > 0, q - gamma > 0, 1 - gamma > 0, 1 - gamma * q > 0, share <= 1 - gamma]


@lemma([*ramp, *sizes], [*_signs, 2 - margin > 0, 1 - tau > 0, 1 - gamma * margin > 0])
def signs(p: Proof) -> Facts:
    """The signs of the ramp's constants."""
    return [gamma * p.given(q < 1), gamma / q * p.given(q < 1), gamma * p.given(margin <= 1)]


@lemma([*ramp, *sizes, k >= 0], absolute(push_at(k)) <= 1, title="A coin's push is at most 1")
def push_is_small(p: Proof) -> Facts:
    u = power(q, k)
    parts = [p.sign(each) for each in (gamma * u, gamma * eta, share * u, (1 - gamma) * eta)]
    return [p.use(powers_fall, discharge=False), parts, u * p.use(signs)[5]]


push, tilt, swing, spare = (real(name) for name in ("push", "tilt", "swing", "spare"))
_small = [absolute(push) <= 1, tilt >= 0, tilt <= 1, swing > 0, delta > 0, delta <= 1]


@lemma(
    [*_small, tilt**2 + spare + 3 * delta <= swing**2],
    (tilt / swing + absolute(delta * push / swing)) ** 2 + spare / swing**2 <= 1,
)
def small_biases_leave_noise(p: Proof) -> Facts:
    """A small bias leaves a coin its noise."""
    moved, largest = absolute(delta * push / swing), delta / swing
    within = p.have(moved <= largest) * p.sign(2 * tilt / swing + moved + largest)
    return [within, p.have((tilt + delta) ** 2 + spare <= swing**2) * (1 / swing**2)]


@lemma(
    [*ramp, *sizes, *balanced, k >= 0],
    substitute(is_noisy, {memory: memory_at, bias: bias_at, noise: noise_at, t: k}),
)
def coins_are_noisy(p: Proof) -> Facts:
    """Each coin of the ramp has at least its stated noise."""
    p.note([p.use(signs), p.sign(share)])
    shared = gamma * margin / q * p.given(balanced[0])
    shared = p.have(variance * share == (1 - gamma * margin) ** 2 - (1 - margin) ** 2, shared)
    facts = [shared, tau * variance * p.have(share <= 1), p.square(1 - margin)]
    small, rest = p.have(delta <= 1, facts, variance * p.given(tau < 1)), (1 - tau) * variance * share_at(k)
    enough = p.have(lean_at(k) ** 2 + rest + 3 * delta <= swing_at(k) ** 2, facts)
    values = by_names({push: push_at(k), tilt: lean_at(k), swing: swing_at(k), spare: rest})
    noisy = p.use(small_biases_leave_noise, [p.use(push_is_small), small, enough], **values)
    return [noisy, p.sign(memory_at(k)), p.sign(noise_at(k))]


@inductive_lemma([m >= 0, axes >= 1], [turn[m] <= axes, turn[m] >= cases(m >= 1, 1, 0)], k, 0, m)
def turn_is_an_axis(p: Proof, _: Fact) -> Facts:
    """Each turn names one of the axes."""
    return []


@lemma([*ramp, *sizes, *balanced], scheduled(are_coins))
@for_each(t, 1, N)
def schedule_has_coins(p: Proof) -> Facts:
    """The schedule gives a noisy coin and an axis at every trial."""
    p.note([p.use(within_its_block), p.use(blocks_are_ordered, j=0)])
    on_an_axis = p.have((turn[block[t]] >= 1) & (turn[block[t]] <= axes), p.use(turn_is_an_axis, m=block[t]))
    return [p.use(coins_are_noisy, k=to_go), on_an_axis]


def _step(now: Value, following: Value) -> Term:
    """What the coins need of one trial, by how many are to go at it and at the next."""
    moves = pay_at(now) + gamma * lean_at(following)
    return all_of(
        moves * bias_at(now) == delta * (size_at(now) - gamma * size_at(following)),
        moves * memory_at(now) == lean_at(now),
        pay_at(now) >= 0,
        paid * pay_at(now) + gamma * room_at(following) <= room_at(now),
    )


@lemma([*ramp, Y >= 0], [room_at(k) >= 0, room_at(k) <= Y])
def room_is_bounded(p: Proof) -> Fact:
    """The room for an outcome is between 0 and Y."""
    return p.use(discounts_are_fractions, discharge=False, d=k - d)


_next_to_go = substitute(to_go, {t: t + 1})


@lemma(length >= 1, _next_to_go == cases(to_go == 0, length - 1, to_go - 1))
def counts_down(p: Proof) -> Facts:
    """The steps left in a block count down."""
    return [p.use(next_block), p.use(within_its_block)]


def invert(p: Proof, divisor: Term, is_now: Value) -> Fact:
    """Say which case holds under a fraction bar, which is quicker than leaving it to be found."""
    return p.have(divisor == is_now).map(lambda z: 1 / z)


def _at_the_foot(p: Proof, left: Term) -> list[Fact]:
    return [p.if_equal(left, d, lambda z: power(q, z)), p.if_equal(left, d, lambda z: power(gamma, z - d))]


@lemma([*ramp, *sizes, Y >= 0, k >= 0, m == cases(k == 0, length - 1, k - 1)], _step(k, m))
def by_what_is_left(p: Proof) -> Facts:
    """The ramp, by the steps that are left."""
    p.note([p.use(signs), p.use(discounts_are_fractions, d=length - d)])

    def case(now: Term, following: Term, swing: Value) -> Fact:
        facts = [_at_the_foot(p, following), invert(p, swing_at(now), swing), p.sign((1 - gamma) * rho * Y)]
        return p.have(_step(now, following), facts).rewrite(p.have(following == m))

    inside = p.assuming(k >= 1)(lambda: case(k, k - 1, 1 - gamma * margin))
    last = p.assuming(k == 0)(lambda: [case(k - k, length - 1, 1), invert(p, swing_at(k), 1)])
    return [inside, last, invert(p, swing_at(0), 1)]


@lemma(
    [*ramp, Y >= 0, to_go == 0],
    [scheduled(each) for each in (size[t + 1] == 0, lean[t + 1] == 0, room[t + 1] >= 0)],
)
def blocks_end_cleanly(p: Proof) -> Facts:
    """A block starts with a zero instance."""
    first = p.have(length - 1 == _next_to_go, p.use(counts_down))
    empty = p.have((size_at(length - 1) == 0) & (lean_at(length - 1) == 0)).rewrite(first)
    return [empty, p.use(room_is_bounded, k=_next_to_go)[0]]


@lemma([*ramp, *sizes, Y >= 0], [scheduled(fits), scheduled(leaves_room)])
def schedule_fits(p: Proof) -> Facts:
    """The schedule fits the coins to the instances, and leaves room for the outcomes."""
    p.note(p.use(within_its_block))
    step = p.use(by_what_is_left, p.use(counts_down), k=to_go, m=_next_to_go)
    ends = p.assuming(to_go == 0)(lambda: p.use(blocks_end_cleanly)[0])
    same_axis = p.have(scheduled(fits).args[2], ends, p.use(next_block)[0])
    return [step, same_axis, p.use(room_is_bounded, k=to_go)[1]]
