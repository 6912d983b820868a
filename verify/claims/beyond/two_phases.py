"""TLS on one feature: N faint trials with outcome 1, and then k of full size with outcome −1.

The faint ones move the weight to c, and cost almost no leverage. In the others TLS has not yet seen all of
the recent outcomes, and each adds about 1 + 2g(1 + c) − c² times its leverage to the relative loss, where
g = γ/(1 − γ). If TLS clips, c must be at most 1. In the lemmas on one trial, `size`, `known` and `unseen`
stand for A, b and γz.
"""

from verify.vocabulary.fw import *

from verify.claims.fw.section_6 import unseen_part
from verify.lemmas.collinear import B, S, Z, along_the_axis, collinear, xi

j, N = integer("j"), integer("N")
c, g, faint, guess, size, known, unseen = map(real, ["c", "g", "faint", "guess", "size", "known", "unseen"])
gain = 1 + 2 * g * (1 + c) - c**2
_lag = c * (g + 2) + 1  # in the full trials, the weight stays within _lag/k of c
_slowed = gain - (2 * g * _lag + 1) / k
shortfall = 5 * (1 + c) * (1 + g) ** 3 / k
_ranges = [k >= 1, c >= 0, g >= 0]


def _may_clip(prediction: Term, unclipped: Term) -> Term:
    return (prediction == unclipped) | ((c <= 1) & (prediction == clip(unclipped, 1)))


_relative = function(T, relative_loss)
_leverages = function(T, total_leverage)
_lost = (y[t] - y_hat[t]) ** 2 - (S[t - 1] * y[t] - B[t - 1] * xi[t]) ** 2 / (S[t - 1] * S[t])
either_tls = for_all(t, 1, T, _may_clip(y_hat[t], unclipped_prediction(t)))
_tls = [*setting, a > 0, *discounted.follows, either_tls, collinear]


@lemma(
    [*_tls, t >= 1, t <= T],
    [
        leverage[t] == xi[t] ** 2 / S[t],
        _may_clip(y_hat[t], (B[t - 1] - y[t] * gamma * Z[t - 1]) * xi[t] / S[t]),
        _relative(t) - _relative(t - 1) == _lost,
    ],
)
def tls_along_the_axis(p: Proof) -> Facts:
    """The leverage, prediction and relative loss of TLS on one feature."""
    p.note([p.use(along_the_axis, s=t - 1), p.use(along_the_axis, s=t), p.given(collinear)(t)])
    own, value = p.have(leverage[t] == xi[t] ** 2 / S[t]), (B[t - 1] - y[t] * gamma * Z[t - 1]) * xi[t] / S[t]
    unclipped = p.have(
        unclipped_prediction(t) == value, p.use(unseen_part)(t).map(lambda u: u @ pinv(A[t]) @ x[t])
    )
    step = p.use(best_loss_step)[1].rewrite(own, p.have(ridge_prediction(t) == B[t - 1] * xi[t] / S[t - 1]))
    square = (S[t - 1] * y[t] - B[t - 1] * xi[t]) ** 2 / (S[t - 1] ** 2 * S[t])
    grows = p.have(S[t] == S[t - 1] + xi[t] ** 2) * square
    return [own, p.given(either_tls)(t).rewrite(unclipped), step, grows]


@lemma(
    [known >= 0, size > known, unseen >= 0, faint >= 0, _may_clip(guess, (known - unseen) / (size + faint))],
    (size - known) ** 2 / (size * (size + faint)) <= (1 - guess) ** 2,
)
def faint_trial(p: Proof) -> Facts:
    """A faint trial does not lower the relative loss."""
    least = (size - known) / size
    surplus = p.sign((known * faint + unseen * size) / (size * (size + faint)))
    error = p.have(least <= 1 - guess, surplus, p.sign(known / size))
    return [
        error * p.sign(1 - guess + least, error, p.sign(least)),
        p.sign(least**2 * faint / (size + faint)),
    ]


_added = (1 + guess) ** 2 - (size - 1 + known) ** 2 / ((size - 1) * size)
_gains = _slowed / size - 2 * (1 + c) * (g - unseen) / k**2 <= _added


_late = [size >= k**2 + g + 1, size <= k**2 + g + 1 + k, known >= c * k**2 - k, known <= c * k**2]


@lemma(
    [*_ranges, *_late, unseen >= 0, unseen <= g, _may_clip(guess, (known + unseen) / size)],
    [_gains, 1 / ((g + 3) * k**2) <= 1 / size],
)
def full_trial(p: Proof) -> Facts:
    """A full trial adds nearly 1 + 2g(1 + c) − c² times its leverage, once the trace has filled up."""
    one, value, both = p.given(k >= 1), (known + unseen) / size, (size - 1) * size
    p.note([one * k, p.sign(c * k**2)])
    wide, gap = p.have(size >= k**2), c * k**2 - known

    def inside(sign: int) -> Fact:
        return p.have(sign * (known + unseen) <= size, p.given(c <= 1) * k**2) * (1 / size)

    unmoved = p.assuming(c <= 1)(lambda: [inside(1), inside(-1)])
    idle = p.have(guess == value, unmoved, why="nothing is clipped").map(lambda v: (1 + v) ** 2)
    lag = p.have(c * size - known <= _lag * k, c * p.given(_late[1]), one * (c * (g + 1)))
    weight = p.have(c - _lag / k <= known / size, lag * (1 / size), wide * (_lag / (k * size)))
    parts = [p.sign(gap * (c * k**2)), p.sign((k - gap) * (k + gap)), one * k**2]
    square = p.have(known**2 <= (c**2 + 1 / k) * k**4, parts)
    product = p.have(k**4 <= both, p.sign((size - 1 - k**2) * (size + k**2)))
    penalty = p.have(known**2 / both <= c**2 + 1 / k, square * (1 / both), product * ((c**2 + 1 / k) / both))
    exactly = 2 * unseen * (1 + known / size) + unseen**2 / size + 1 - known**2 / both
    parts = [unseen * weight, penalty, p.sign(unseen**2 / size), p.sign((g - unseen) * _lag / k)]
    scaled = p.have(_slowed - 2 * (1 + c) * (g - unseen) <= exactly, parts)
    parts = [idle, scaled * (1 / size), wide * ((1 + c) * (g - unseen) / (size * k**2))]
    short = p.have(size <= (g + 3) * k**2, one * ((g + 1) * (k + 1))) * (1 / ((g + 3) * k**2 * size))
    return [p.have(_gains, parts), short]


_phases = for_all(t, 1, T, cases(t <= N, faint, 1) == xi[t]), for_all(t, 1, T, y[t] == cases(t <= N, 1, -1))
_sizes = [N >= 0, N + k == T, faint >= 0, faint <= 1]
_two_phases = [*_tls, *_ranges, *_phases, *_sizes, g * gamma == g - gamma, a == k**2 + g]


def _scalars(p: Proof, instance: Term | int, outcome: int) -> tuple[list[Fact], Fact]:
    values = [p.have(xi[j] == instance, p.given(_phases[0])(j)), p.have(y[j] == outcome)]
    grows = p.have(S[j] == S[j - 1] + instance**2, values[0])
    return values, p.use(tls_along_the_axis, t=j).rewrite(grows, *values)


@inductive_lemma([*_two_phases, t >= 0, t <= T], [Z[t] >= 0, Z[t] <= 1 + g], j, 0, t)
def trace_is_bounded(p: Proof, before: Fact) -> list[Fact]:
    """In both phases the trace lies between 0 and 1 + g."""
    return [gamma * before[0], gamma * before[1], p.given(_phases[0])(j)]


def _while_faint(last: Term) -> Term:
    sums, leverages = (S[last] == a + last * faint**2) & (B[last] == last * faint), _leverages(last)
    return sums & (_relative(last) >= 0) & (leverages >= 0) & (leverages <= last * faint**2 / k**2)


@inductive_lemma(_two_phases, _while_faint(N), j, 0, N)
def faint_phase(p: Proof, before: Fact) -> list[Fact]:
    """The faint trials have little leverage, and a relative loss of at least 0."""
    values, trial = _scalars(p, faint, 1)
    trial = trial.rewrite(before[0], before[1])
    p.note(p.use(trace_is_bounded, t=j - 1)[0])
    seen, hidden = (j - 1) * faint**2, gamma * Z[j - 1] * faint
    signs = [p.sign(seen), p.sign(hidden), p.square(faint)]
    state = {size: a + seen, known: seen, unseen: hidden, faint: faint**2, guess: y_hat[j]}
    no_gain = p.use(faint_trial, [trial[1], signs], **by_names(state))
    h = faint**2 / (a + j * faint**2)
    small = p.have(k**2 <= a + j * faint**2, p.sign(j * faint**2)) * (h / k**2)
    return [*values, trial[2], no_gain, trial[0], p.sign(h), p.have(h <= faint**2 / k**2, small)]


def _while_full(last: Term) -> Term:
    since = _leverages(last) - _leverages(N)
    sums = (S[last] == S[N] + last - N) & (B[last] == B[N] - last + N)
    gained = _slowed * since - 2 * (1 + c) * g * Z[last] / k**2 <= _relative(last)
    return sums & gained & ((last - N) / ((g + 3) * k**2) <= since)


_moves_to_c = [N * faint == c * k**2, N * faint**2 <= 1]


def _after_the_faint(p: Proof) -> list[Fact]:
    return [p.use(faint_phase)[2], p.use(trace_is_bounded, t=N)[0] * ((1 + c) * g / k**2)]


@inductive_lemma([*_two_phases, *_moves_to_c], _while_full(T), j, N, T, _after_the_faint)
def full_phase(p: Proof, before: Fact) -> list[Fact]:
    """The leverage and the relative loss of the full trials, from below."""
    start = p.use(faint_phase)
    values, trial = _scalars(p, 1, -1)
    trace = p.use(trace_is_bounded, t=j - 1)
    sums = [before[0], before[1], start[0], start[1], p.sign(N * faint**2)]
    state = {size: S[j - 1] + 1, known: B[j - 1], unseen: gamma * Z[j - 1], guess: y_hat[j]}
    adds = p.use(full_trial, [trial[1], sums, gamma * trace[0], gamma * trace[1]], **by_names(state))
    fills = p.have(g * (Z[j] - Z[j - 1]) == g - gamma * Z[j - 1], values[0]) * ((1 + c) / k**2)
    gained = p.have(_while_full(j).args[0].args[1], before[2], trial[2], _slowed * trial[0], adds[0], fills)
    return [*values, gained, trial[0], adds[1]]


@lemma(
    [*_two_phases, *_moves_to_c],
    [total_leverage > 0, (gain - shortfall) * total_leverage <= relative_loss],
    title="Over both phases, TLS loses nearly 1 + 2g(1 + c) − c² times the total leverage",
)
def both_phases(p: Proof) -> list[Fact]:
    """The leverages of the full trials add up to about 1/k, and all that is lost is of order 1/k²."""
    start, end = p.use(faint_phase), p.use(full_phase)
    early, late = _leverages(N), total_leverage - _leverages(N)
    enough = p.have(1 / ((g + 3) * k) <= late, end[3])
    positive = p.have(late > 0, enough, p.sign(1 / ((g + 3) * k)))
    paid = p.have(1 / k**2 <= (g + 3) * late / k, enough * ((g + 3) / k))
    little = p.have(early <= 1 / k**2, start[4], p.given(_moves_to_c[1]) * (1 / k**2))
    return [
        p.have(total_leverage > 0, positive, start[3]),
        end[2],
        p.use(trace_is_bounded, t=T)[1] * ((1 + c) * g / k**2),
        little * (1 + g) ** 2,
        start[3] * ((g - c) ** 2 + shortfall),
        paid * ((1 + g) * (1 + g + 2 * (1 + c) * g)),
        positive * ((1 + 2 * g**2 + 2 * g**3 + c * (5 + 5 * g + 5 * g**2 + 3 * g**3)) / k),
    ]
