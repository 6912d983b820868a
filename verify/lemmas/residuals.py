"""Sequences and their residuals p[t] − γp[t + 1]."""

from verify.lemmas.prediction_errors import summed
from verify.lemmas.words import *
from verify.sb import T, each_step, gamma, setting, t, total

own, other, pushes = (symbol(name, (INT, REAL)) for name in ("own", "other", "pushes"))
plus, minus, j = 1 + gamma**2, 1 - gamma**2, integer("j")


def residual(of: Term, time: Value) -> Term:
    return of[time] - gamma * of[time + 1]


def _so_far(last: Term, end: Term) -> Term:
    gains = 2 * residual(own, t) * (residual(own, t) - residual(other, t))
    each = minus**2 / plus * own[t] ** 2 - gains - plus * other[t] ** 2
    return (
        sum_of(t, 0, last - 1, each) <= 2 * gamma * residual(own, last - 1) * (own[last] - other[last]) + end
    )


@lemma(setting, _so_far(T, gamma * own[T] ** 2), title="A Kantorovich inequality for residuals")
def kantorovich(p: Proof) -> Facts:
    """If L takes residuals, the angle between p and L′Lp has a cosine of at least (1 − γ²)/(1 + γ²)."""
    weight = 2 * gamma**2 / plus

    def squares(before: Term, time: Value) -> Facts:
        image = plus * own[time] - gamma * (before + own[time + 1])
        return [p.square(image - plus * other[time]) * (1 / plus), weight * p.square(own[time + 1] - before)]

    first = [squares(gamma * own[0], 0), weight * minus * p.square(own[0])]
    invariant = _so_far(j, weight * (own[j] ** 2 - own[j - 1] ** 2))
    whole = p.induct(j, 1, T, invariant, lambda: squares(own[j - 2], j - 1), first)
    return [whole, weight * p.square(own[T - 1]), gamma / plus * p.square((1 - gamma) * own[T])]


_driven = [*setting, own[T] == 0, each_step(residual(own, t) == pushes[t])]


@lemma(_driven, (1 - gamma) ** 2 * total(own[t] ** 2) <= total(pushes[t] ** 2))
def discounted_sums_are_bounded(p: Proof) -> Facts:
    """Discounted sums are at most 1/(1 − γ) times their terms, in the L₂ norm."""

    def each() -> Facts:
        return [p.given(_driven[-1])(t).flipped, gamma * p.square(own[t] - own[t + 1])]

    ends = gamma * (1 - gamma) * (own[T] ** 2 - own[0] ** 2)
    whole = summed(p, (1 - gamma) ** 2 * total(own[t] ** 2) <= total(pushes[t] ** 2) + ends, each)
    return [whole, gamma * (1 - gamma) * p.square(own[0])]
