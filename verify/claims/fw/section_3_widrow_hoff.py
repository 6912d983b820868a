"""Section 3: the bound (3.3) for Widrow–Hoff, and the argument that section 4 shares with it."""

from verify.vocabulary.fw import *

from tdcore import WidrowHoff
from verify.claims.fw.section_3_ridge import BOUNDS, FEATURES, K, W, X, fits_exactly, instances_bounded, j


def rate(reach: Term) -> Term:
    """The learning rate, where `reach` is X, or X·c_γ for TD*(1)."""
    return 1 / (reach**2 + reach * sqrt(K) / W)


def bound(reach: Term) -> Term:
    return loss_of(T)(w) + 2 * sqrt(K) * W * reach + norm2(w) * reach**2


ONE_TRIAL = {"X": 1, "W": 1, "K": 1, "w": [1], "x": [[1]]}
known_in_advance = [T >= 1, X > 0, W > 0, instances_bounded, norm2(w) <= W**2, loss_of(T)(w) <= K]

C, v = real("C"), sequence("v", VECTOR, 1, T)
g, charge = sequence("g", REAL, 1, T), sequence("charge", REAL, 1, T)
eta, error_of_w = rate(C), function(t, w @ x[t] - y[t])
noise = function(T, sum_of(t, 1, T, 2 * g[t] * error_of_w(t) - (1 - eta * C**2) * g[t] ** 2))
comparator = [T >= 1, C > 0, W > 0, norm2(w) <= W**2, loss_of(T)(w) <= K]


@lemma([C > 0, W > 0, loss_of(T)(w) <= K], [sqrt(K) >= 0, sqrt(K) ** 2 == K, eta > 0, eta * C**2 <= 1])
def rate_is_small(p: Proof) -> Facts:
    """The tuned rate is positive and at most 1/C²."""
    p.note(p.rule("square-root", p=K))
    return [p.sign(eta), p.sign(eta * C * sqrt(K) / W)]


@lemma(comparator, noise(T) + norm2(w) / eta <= bound(C))
def rate_balances_the_terms(p: Proof) -> Facts:
    """The tuned rate balances the noise against the distance to w."""
    facts, ratio = p.use(rate_is_small), C * W / sqrt(K)
    p.note(facts[0])
    small = noise(T) <= loss_of(T)(w) + sqrt(K) * W * C

    @p.assuming(sqrt(K) > 0)
    def noisy() -> Fact:
        young = (1 / (1 + ratio)) * p.square(g[j] - (1 + ratio) * error_of_w(j))
        so_far = p.induct(j, 0, T, noise(j) <= (1 + ratio) * loss_of(j)(w), lambda: young)
        return p.have(small, so_far, p.have(loss_of(T)(w) <= sqrt(K) ** 2, facts[1]) * ratio)

    @p.assuming(sqrt(K) == 0)
    def noiseless() -> Fact:
        exact = p.use(fits_exactly, because=facts[1])
        return p.have(small, p.induct(j, 0, T, noise(j) <= 0, lambda: [exact(j), facts[3] * g[j] ** 2]))

    return [p.given(comparator[3]) * (C * sqrt(K) / W), noisy, noiseless]


_affordable = 2 * g[t] * (v[t] @ x[t] - y[t]) - (1 + eta * (norm2(x[t]) - C**2)) * g[t] ** 2
_descends = [v[1] == zero(VECTOR), for_all(t, 1, T - 1, v[t + 1] == v[t] - eta * g[t] * x[t])]


@lemma(
    [*comparator, *_descends, for_all(t, 1, T, charge[t] <= _affordable)],
    sum_of(t, 1, T, charge[t]) <= bound(C),
)
def tuned_descent(p: Proof) -> Facts:
    """Steps along the instances at the tuned rate pay for their charges out of the distance to w."""
    p.note(p.use(rate_is_small)[2])
    after = function(j, v[j] - eta * g[j] * x[j] - w)
    paid = sum_of(t, 1, j, charge[t]) + norm2(after(j)) / eta <= noise(j) + norm2(w) / eta
    so_far = p.induct(j, 1, T, paid, lambda: [p.at(j), p.given(_descends[1])(j - 1)], base=p.at(1))
    return [so_far, (1 / eta) * p.square(after(T)), p.use(rate_balances_the_terms)]


error = function(t, y_hat[t] - y[t])
squared_error = function(t, (y[t] - y_hat[t]) ** 2)
widrow_hoff = runs(WidrowHoff, step=rate(X), outcomes=None)


def _widrow_hoff(p: Proof) -> Fact:
    p.note(p.use(rate_is_small, C=X)[2])
    each = p.for_all(t, 1, T)(lambda: p.given(instances_bounded)(t) * (rate(X) * error(t) ** 2))
    return p.use(tuned_descent, each, C=X, v=weights, g=error, charge=squared_error)


eq_3_3 = Claim(
    "fw.eq-3.3",
    "The Widrow–Hoff bound, at a reconstructed rate",
    about=widrow_hoff,
    given=known_in_advance,
    then=loss[T] <= bound(X),
    proof=_widrow_hoff,
    reading="The paper cites the tuning without giving it. The rate 1/(X² + X√K/W), which needs X > 0 and "
    "W > 0, and the start at zero are reconstructed, not read from the source.",
    examples=[{**FEATURES, "K": 4, "y": [0, 2, -2]}, {**ONE_TRIAL, "y": [2]}],
    symbols=BOUNDS,
)
