"""From α-exp-concavity to the curvature along the gradient that the online Newton step needs."""

from fractions import Fraction

from verify.vocabulary.oco import *

y, loss_excess, beta = real("y"), real("rho", r"\rho"), real("beta")
slope, away = vector("gradient", "g"), vector("away", r"(w - w^{*})")


def _by_halving(cap: Fraction, c: Fraction, root_cap: Fraction, on_the_root: Lemma | None) -> Lemma:
    """ln(1 + y) is twice ln √(1 + y), so a bound on the root gives one that curves more."""

    @lemma(
        [y > -1, 1 + y <= cap],
        ln(1 + y) <= y - c * y**2,
        f"ln(1 + y) is at most y − ({c})y², up to y = {cap - 1}",
    )
    def logarithm_curves(p: Proof) -> Facts:
        s, squared = sqrt(1 + y), p.rule("square-root", p=1 + y)[1]
        p.note([p.sign(s), p.use(root_within, q=s, c=root_cap)])
        inner = p.use(on_the_root, y=s - 1) if on_the_root else p.rule("logarithm-below-its-tangent", p=s)
        doubled = p.have(ln(1 + y) == 2 * ln(s), p.rule("logarithm-of-a-product", p=s, q=s))
        narrow = p.have((s + 1) ** 2 <= (root_cap + 1) ** 2) * p.square(s - 1)
        return [inner, doubled, squared, squared.map(lambda z: (z - 1) ** 2), narrow, p.square(s - 1)]

    return logarithm_curves


_near = _by_halving(Fraction(6, 5), Fraction(1, 5), Fraction(11, 10), None)
_wider = _by_halving(Fraction(10, 7), Fraction(2, 7), Fraction(6, 5), _near)
logarithm_curves = _by_halving(Fraction(2), Fraction(1, 4), Fraction(10, 7), _wider)

z = slope @ away
_below_its_tangent = exp(alpha * loss_excess) <= 1 + alpha * z
_small_beta = [beta > 0, 2 * beta <= alpha, 2 * beta * G * D <= 1]


def _hazans_lemma(p: Proof) -> Facts:
    """The loss is 2β-exp-concave too, as the logarithm is concave. And the logarithm curves."""
    kappa, share = 2 * beta, 2 * beta / alpha
    p.note(p.have(1 + kappa * z > 0, p.assuming(z >= 0)(lambda: beta * p.given(z >= 0))))
    own = p.use(logarithm_is_monotone, low=exp(alpha * loss_excess), high=1 + alpha * z)
    far, near = (p.use(logarithm_gains, low=each, high=1 + kappa * z) for each in (1 + alpha * z, term(1)))
    slower = p.have(
        kappa * loss_excess <= ln(1 + kappa * z), share * own, share * far, p.have(share <= 1) * near
    )
    steep = kappa * p.use(inner_product_within, u=slope, v=away, c=G, d=D)[1]
    return [each * (1 / kappa) for each in (slower, p.use(logarithm_curves, steep, y=kappa * z))]


exp_concavity = Claim(
    "classic.exp-concave",
    "An α-exp-concave loss curves along its gradient, by any β up to min(α, 1/(GD))/2",
    given=[G > 0, D > 0, norm2(slope) <= G**2, norm2(away) <= D**2, _below_its_tangent, *_small_beta],
    then=loss_excess <= z - beta / 2 * z**2,
    proof=_hazans_lemma,
    reading="Hazan, Agarwal and Kale (2007). The hypothesis on ρ says that exp(−αl) lies below its tangent "
    "at w, as a concave function does. The usual β, min(α, 1/(4GD))/2, meets these conditions.",
    examples=[
        {"G": 1, "D": 1, "gradient": [1, 0], "away": ["3/5", "4/5"], "alpha": 1, "beta": "1/2", "rho": "2/5"}
    ],
    symbols={
        loss_excess: "l(w) − l(w*), for the loss l",
        slope: "the gradient of the loss at w",
        away: "the way from w* to w",
        alpha: "the exp-concavity of the loss",
        beta: "the curvature of the loss along the gradient",
        **dict.fromkeys([G, D], "bounds on the lengths of the two vectors"),
    },
)
