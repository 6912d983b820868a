"""The 2 in Sun and Bagnell's (10) can go, and nothing more can."""

from fractions import Fraction

from verify.vocabulary.sb import *

from tdcore.bellman import sequences
from verify.claims.beyond.block_examples import Family, unbeatable, w_star
from verify.claims.sb.section_3 import CASE
from verify.lemmas.block_signs import sigma, wave
from verify.lemmas.limits import eta
from verify.lemmas.prediction_errors import standing

TINY = Fraction(1, 10**12)
constant = ((1 + gamma) / (1 - gamma)) ** 2
own, other = gamma * (1 - gamma), (1 + eta) * gamma * (1 + gamma)
bound = (1 - gamma) ** 2 * error <= (
    (1 + eta) * (regret + (1 + gamma) ** 2 * error_star)
    + (1 + 1 / eta) * gamma**2 * instability
    + own * (e[T] ** 2 - e[0] ** 2)
    + other * (e_star[T] ** 2 - e_star[0] ** 2)
)


def _bound(p: Proof) -> Fact:
    def step() -> Fact:
        upper = (
            (1 + eta) * (b[t] ** 2 - b_star[t] ** 2 + (1 + gamma) ** 2 * e_star[t] ** 2)
            + (1 + 1 / eta) * gamma**2 * epsilon[t] ** 2
            + own * (e[t + 1] ** 2 - e[t] ** 2)
            + other * (e_star[t + 1] ** 2 - e_star[t] ** 2)
        )
        return p.have(
            (1 - gamma) ** 2 * e[t] ** 2 <= upper,
            p.have(r[t] == v[t] - gamma * v[t + 1], p.at(t)),
            gamma * p.square(e[t] - e[t + 1]),
            (1 + eta) * gamma * p.square(e_star[t] + e_star[t + 1]),
            (1 / eta) * p.square(eta * b[t] - gamma * epsilon[t]),
            why="the gap is γ(e − e′)² + (1 + η)γ(e* + e*′)² + (ηb − γε)²/η",
        )

    return summed(p, bound, step)


@lemma([gamma >= 0, gamma < 1, standing, no_regret, stable], error_within(constant))
def sharp_asymptotic_bound(p: Proof) -> Fact:
    """In the limit, a stable no-regret sequence has the factor ((1 + γ)/(1 − γ))²."""
    parts = [(1 + eta, no_regret), ((1 + 1 / eta) * gamma**2, stable)]
    slack = ((1 + gamma) ** 2, error_star)
    return in_the_limit(p, _bound, constant, (1 - gamma) ** 2, slack, parts, [(own, e), (other, e_star)])


sharp_constant = Claim(
    "beyond.sharp-constant",
    "The bound (10) holds without its factor 2",
    about=discounted,
    given=[*setting, eta > 0],
    then=[on_bounded_runs([no_regret, stable], error_within(constant)), bound],
    proof=lambda p: [_bound(p), whatever_the_bounds(p, sharp_asymptotic_bound)],
    reading="This is the upper bound. That no smaller constant will do is beyond.sharp-constant.attained.",
    examples=[CASE | {"eta": "1/2"}],
    draw={eta: sqrt((gamma**2 * instability + TINY) / (total(b[t] ** 2) + TINY))},
    symbols={eta: "any positive number, for Young's inequality"},
    idea="The paper's factor 2 comes from (b + γε)² ≤ 2b² + 2γ²ε². Young's inequality with any η > 0 puts "
    "1 + η on the first term and 1 + 1/η on the second. For a stable learner the second vanishes in "
    "the limit, so η can be as small as one likes.",
)

k = (1 - gamma) / (1 + gamma)
pull = 2 * (1 - gamma) ** 2 * w_star


def _products(p: Proof) -> Facts:
    positive, at_most_one = p.sign(k), p.have(k <= 1, p.sign(gamma / (1 + gamma)))
    return [
        [positive, at_most_one, at_most_one * k, p.sign((1 - gamma) * gamma * k)],
        (1 - gamma) ** 2 * p.square(w_star),
        [(1 - gamma) * gamma * k * p.square(w_star + side) for side in (1, -1)],
    ]


sharp_constant_attained = Claim(
    "beyond.sharp-constant.attained",
    "No constant below ((1 + γ)/(1 − γ))² will do in (10)",
    **unbeatable(
        Family("The sharp sequence", sequences.sharp, 1 - k * wave, -k * sigma[t] * wave, weight=sigma[t]),
        given=[gamma >= 0, gamma < 1],
        regret=regret,
        coefficients=(pull, -pull, (1 - gamma) * gamma * k * (3 + w_star**2)),
        share=k**2,
        constant=constant,
        reasons=_products,
    ),
    examples=[{"gamma": "1/2", "T": 10, "w_star": 0}, {"gamma": "9/10", "T": 17, "w_star": "1/3"}],
)
