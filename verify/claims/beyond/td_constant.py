"""The constant of (10) for TD(λ), with short steps."""

from itertools import combinations

from verify.vocabulary.sb import *

from tdcore import TD
from verify.claims.beyond.first_order_steps import lam, td_trace, trace_decays, trace_of_states
from verify.claims.beyond.mix_constant import CASE, LIMIT, SHORT
from verify.lemmas.short_steps import *

decay = gamma * lam
m = lift(-decay)
weight = m * (1 - decay**2)
ranges = [gamma >= 0, gamma < 1, lam >= 0, lam <= 1]
short = each_state(step * norm2(x[t]) <= (1 - decay) ** 2 * kappa)

# The misses f − f* at the earlier states, as the present weights make them, each decayed by γλ a step.
echo = define("q[#1]", t, (w[t] - w_star) @ trace_of_states[t - 1])


def _potential(error: Term, echo: Term) -> Term:
    return weight * (m * echo**2 - 2 * gamma * error * echo)


Psi = define("Ψ[#1]", t, _potential(e[t], echo[t]), r"\Psi_{#1}")


@lemma(ranges, [decay >= 0, decay < 1, m > 0, m <= 1, weight > 0, weight <= 1, damping(decay) <= weight])
def coefficients_are_shares(p: Proof) -> Facts:
    """The coefficients of TD(λ)'s potential lie between 0 and 1."""
    p.note(p.use(share_of_the_discount, share=lam))
    products = [p.have(each) * p.have(1 - decay**2 > 0) for each in (m > 0, m <= 1, 1 - gamma**2 <= m)]
    return [products, p.square(decay)]


@lemma([*ranges, step > 0, kappa >= 0, short], each_state(step * norm2(trace_of_states[t]) <= kappa))
def trace_is_short(p: Proof) -> Facts:
    """If the states are short, so is their trace."""
    p.note(p.use(coefficients_are_shares))

    @p.induction(t, -1, T, step * norm2(trace_of_states[t]) <= kappa)
    def so_far(before: Fact) -> Facts:
        convex = step * decay / (1 - decay) * p.square((1 - decay) * trace_of_states[t - 1] - x[t])
        return [p.use(trace_decays), convex, decay * before, p.given(short)(t) * (1 / (1 - decay))]

    return so_far


# One step, in numbers: y and z are e[t] and e[t + 1], `best` is e*[t], and `along` is (w − w*)·trace.
best, q, drag, length = map(real, ("best", "q", "drag", "length"))
along, lags = decay * q + y - best, y - gamma * z == (1 + drag) * own
_descent = weight * (2 * own * along - length * own**2)
_fall = _potential(y, q) - _potential(z, along - length * own)


@lemma(
    [*ranges, *tiny, *within(drag, kappa), length >= 0, length <= kappa, lags],
    damping(decay) * y**2
    <= m**2 * best**2 + _descent + _fall + kappa * (17 * y**2 + 12 * z**2 + 6 * best**2),
    title="Progress and potential pay for one short step of TD(λ), up to a multiple of κ",
)
def one_step_in_numbers(p: Proof) -> Facts:
    """If the weights stood still, the gap between the two sides would be a square."""
    p.note([p.use(coefficients_are_shares), p.use(share_of_the_discount, share=lam)])
    root = (gamma - decay) * y + m * (decay * along - q)

    def shrunk(*shares: Term) -> list[Fact]:
        """That the length times these shares is still within ±κ."""
        product, known = length, list[Fact]()
        for each in shares:
            known = [p.use(share_of_a_small_number, known, share=each, y=product, most=kappa)]
            product = each * product
        return known

    pieces = [(1 - decay**2, y), (m, -best), (decay, -root)]  # their products add up to weight·along
    bounded = p.have(
        (weight * along) ** 2 <= 3 * (y**2 + best**2 + root**2),
        [p.square(k * one - j * other) for (k, one), (j, other) in combinations(pieces, 2)],
        [p.use(share_of_a_square, p.square(decay), share=k, y=each) for k, each in pieces],
    )
    crosses = [
        p.use(small_cross_term, shrunk(m), share=drag - m * length, most=2 * kappa, y=own, z=weight * along),
        p.use(small_cross_term, shrunk(gamma, weight), share=weight * gamma * length, most=kappa, y=own),
    ]
    return [
        p.given(lags) * (weight * along),
        p.have(weight * (length + m * length**2) <= 2 * kappa, shrunk(weight), shrunk(length, m, weight))
        * own**2,
        crosses,
        kappa * bounded,
        kappa * p.use(bellman_error_is_bounded, share=drag),
        p.have(6 * kappa <= 1) * root**2,
        [p.sign(kappa * each**2) for each in (y, z)],
    ]


def _ends(p: Proof) -> Fact:
    return p.have(
        small_at_the_ends(Psi),
        (1 - decay**2) * p.square(m * echo[T] - gamma * e[T]),
        p.use(share_of_a_square, share=gamma, y=e[T]),
        [p.square(each) for each in (decay * gamma * e[T], e[T], miss[T])],
    )


def _bound(p: Proof) -> Facts:
    with p.quietly():
        p.note([p.use(coefficients_are_shares), p.use(share_of_the_discount, share=lam)])
        first = p.have((1 - decay) ** 2 * kappa >= 0, p.given(short)(0), step * p.square(x[0]))
        p.note(p.have(all_of(*tiny), first * (1 / (1 - decay) ** 2)))
        smaller = p.use(share_of_a_square, share=1 - decay, y=1) * kappa
        states = p.for_all(t, 0, T)(lambda: p.have(step * norm2(x[t]) <= kappa, p.given(short)(t), smaller))
    updates, traces = p.use(td_trace)[0], p.use(trace_is_short)

    def one_step() -> Facts:
        known, trace = [updates(t), values_of_the_step(p)], trace_of_states[t]
        across, stride, total_miss = step * (trace @ x[t + 1]), step * norm2(trace), decay * echo[t] + miss[t]
        grows = p.have(total_miss == (w[t] - w_star) @ trace, p.use(trace_decays), known)
        lag = p.have(e[t] - gamma * e[t + 1] == (1 + gamma * across) * b[t], known)
        later = p.have(total_miss - stride * b[t] == echo[t + 1], grows, known)
        descent = p.have(progress == 2 * b[t] * total_miss - stride * b[t] ** 2, grows * b[t], known)
        with p.quietly():
            inner = p.use(short_vectors, [traces(t), states(t + 1)], one=trace, other=x[t + 1], most=kappa)
            small = [p.use(share_of_a_small_number, inner, share=gamma, y=across, most=kappa), traces(t)]
        numbers = {y: e[t], z: e[t + 1], best: e_star[t], q: echo[t], own: b[t]}
        numbers |= {drag: gamma * across, length: stride}
        bound = p.use(one_step_in_numbers, [lag, small, step * p.square(trace)], **by_names(numbers))
        spare = [p.sign(kappa * each[time] ** 2) for each in (e, e_star) for time in (t, t + 1)]
        return [bound.rewrite(later), weight * descent, spare]

    p.note([_ends(p), states(T)])
    return add_up(p, -decay, weight, Psi, one_step)


td_constant = Claim(
    "beyond.td-constant",
    "As steps shorten, the constant of TD(λ) is at most (1 − λγ²)²/((1 − γ²)(1 − λ²γ²))",
    about=runs(TD, step=step, lam=lam),
    given=[*setting, lam >= 0, lam <= 1, step > 0, short, 120 * kappa <= damping(decay)],
    then=short_step_bound(-decay),
    proof=_bound,
    reading=f"Sutton's TD(λ) {LIMIT}. The bound on the states keeps step·‖z‖² below κ for the trace z. At "
    "λ = 1 the constant is 1.",
    examples=[CASE | {"lambda": "1/2"}],
    idea="The potential holds the distance from w*, and the learner's misses at the earlier states, "
    "decayed as in the trace. If the weights stood still, its fall would pay for each error with one "
    "square to spare. Their moving costs a multiple of κ.",
    symbols=SHORT,
)
