"""The signs σ[t] = (−1)^⌊√t⌋, in blocks of odd lengths. They seldom change, yet average to zero."""

from verify.lemmas.clipping import product_of_bounded
from verify.lemmas.prediction_errors import summed
from verify.lemmas.words import *
from verify.sb import *

alpha, beta, c, j, m = real("alpha"), real("beta"), real("c"), integer("j"), integer("m")
g = symbol("g", (INT, REAL))

block = define("block[#1]", t, floor(sqrt(t)))
sigma = define("σ[#1]", t, power(-1, floor(sqrt(t))), r"\sigma_{#1}")
wave = power(-1, t)
switch = (sigma[t + 1] - sigma[t]) ** 2


def is_sign(quantity: Term) -> Term:
    return (quantity == 1) | (quantity == -1)


@lemma(m >= 0, is_sign(power(-1, m)), title="A power of −1 is 1 or −1")
def power_is_a_sign(p: Proof) -> Fact:
    return p.induct(j, 0, m, is_sign(power(-1, j)))


@lemma(t >= 0, [block[t] >= 0, block[t] ** 2 <= t, t + 1 <= (block[t] + 1) ** 2, is_sign(sigma[t])])
def block_of_a_step(p: Proof) -> Facts:
    """A step lies between two consecutive squares."""
    p.note(p.have(block[t] >= 0))
    return [p.have((block[t] ** 2 <= t) & (t < (block[t] + 1) ** 2)), p.use(power_is_a_sign, m=block[t])]


_stays = (block[t + 1] == block[t]) & (sigma[t + 1] == sigma[t])
_flips = (block[t + 1] == block[t] + 1) & (sigma[t + 1] == -sigma[t]) & (t + 1 == (block[t] + 1) ** 2)


@lemma(t >= 0, _stays | _flips, title="The sign changes only at a square")
def signs_change_at_squares(p: Proof) -> Facts:
    now, later = block[t], block[t + 1]
    p.note([p.use(block_of_a_step, t=each) for each in (t, t + 1)])
    near = p.have((later == now) | (later == now + 1))
    return [near, *(p.if_equal(later, value, lambda z: power(-1, z)) for value in (now, now + 1))]


@lemma(t >= 0, [is_sign(sigma[t]), is_sign(sigma[t + 1]), is_sign(wave), power(-1, t + 1) == -wave])
def signs_at_a_step(p: Proof) -> list[Fact]:
    """The block signs are ±1, and the wave alternates."""
    return [p.use(block_of_a_step)[3], p.use(block_of_a_step, t=t + 1)[3], p.use(power_is_a_sign, m=t)]


def drift(alpha: Value, beta: Value, c: Value) -> tuple[Term, Term]:
    """A quantity whose mean tends to zero, and a K such that its sum is at most K√T."""
    rate = absolute(alpha) + 2 * absolute(beta) + 4 * c
    return alpha * sigma[t] + beta * sigma[t] * wave + c * switch, rate


_each, _rate = drift(alpha, beta, c)


@lemma(
    [T >= 1, c >= 0, each_step(g[t] <= _each)],
    total(g[t]) <= _rate * sqrt(T),
    title="The signs and their switches add up to at most a multiple of √T",
)
def signs_average_out(p: Proof) -> Facts:
    """The signs before T add up to σ[T] times the distance of T from the middle of its block."""
    blocks, phase = block[T], sigma[T] * power(-1, T)
    offset, per_block = T - blocks**2 - blocks, absolute(beta) + 4 * c
    zero = p.have(block[0] == 0, p.use(block_of_a_step, t=0), p.square(block[0] - 1))
    upper = alpha * sigma[T] * offset + beta * (1 - phase) / 2 + per_block * blocks

    def step() -> Fact:
        signs = p.use(signs_at_a_step)
        gain = substitute(upper, {T: t + 1}) - substitute(upper, {T: t})
        return p.have(g[t] <= gain, p.at(t), signs[0], signs[2], signs[3], p.use(signs_change_at_squares))

    so_far = summed(p, total(g[t]) <= upper, step, [zero, zero.map(lambda z: power(-1, z))])
    last = p.use(block_of_a_step, t=T)
    near = p.have(absolute(sigma[T] * offset) <= blocks, last)
    swing = p.use(product_of_bounded, near, first=alpha, second=sigma[T] * offset, Y=abs(alpha), bound=blocks)
    ripple = p.have(beta * (1 - phase) / 2 <= absolute(beta), last[3], p.use(power_is_a_sign, m=T))
    few = p.have(blocks <= sqrt(T)) * (absolute(alpha) + per_block)
    return [so_far, swing[0], ripple, few, p.have(sqrt(T) >= 1) * absolute(beta)]
