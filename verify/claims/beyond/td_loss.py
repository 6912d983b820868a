"""Sun and Bagnell's conjecture on the TD loss (section 7, Appendix G) holds in general just for γ < 1/2."""

from fractions import Fraction

from verify.vocabulary.sb import *

from tdcore.bellman import sequences
from verify.claims.beyond.block_examples import Family, unbeatable, w_star
from verify.claims.sb.section_3 import CASE
from verify.lemmas.block_signs import sigma
from verify.lemmas.limits import eta
from verify.lemmas.prediction_errors import standing

FOLLOW_UP = (
    "The authors' follow-up, “Online Bellman Residual and Temporal Difference Algorithms with Predictive "
    "Error Guarantees” (IJCAI 2016), gives a guarantee for online mirror descent on the TD loss."
)
CONJECTURE = f"The conjecture is read as being about every stable no-regret sequence, as (10) is. {FOLLOW_UP}"
YOUNG = {eta: "any positive number, for Young's inequality"}
HALF, TINY = Fraction(1, 2), Fraction(1, 10**12)
q, ahead = 1 - 2 * gamma, e[t + 1] + epsilon[t]  # `ahead` is the error of f_t at x[t + 1]


def _balanced(largest: Term) -> Term:
    """Nearly the best eta, but small enough to leave the error a positive coefficient."""
    return minimum(sqrt((instability + TINY) / (error + TINY)), largest)


def _reward(p: Proof) -> Fact:
    return p.have(r[t] == v[t] - gamma * v[t + 1], p.at(t))


below_half = (q - 2 * gamma * eta) * error <= (
    td_regret / (1 - gamma)
    + error_star / q
    + 2 * gamma * (1 + 1 / eta) * instability
    + 2 * gamma * (1 + eta) * (e[T] ** 2 - e[0] ** 2)
)


def _below_half(p: Proof) -> Fact:
    def step() -> Fact:
        upper = (
            (b[t] ** 2 - td_star[t] ** 2) / (1 - gamma)
            + e_star[t] ** 2 / q
            + 2 * gamma * (1 + 1 / eta) * epsilon[t] ** 2
            + 2 * gamma * (1 + eta) * (e[t + 1] ** 2 - e[t] ** 2)
        )
        return p.have(
            (q - 2 * gamma * eta) * e[t] ** 2 <= upper,
            _reward(p),
            gamma / (1 - gamma) * p.square(e[t] - ahead),
            gamma / (1 - gamma) / q * p.square(q * ahead + e_star[t]),
            gamma / eta * p.square(eta * e[t + 1] - epsilon[t]),
            why="with u = e′ + ε, the gap is γ[(e − u)² + (qu + e*)²/q]/(1 − γ) + 2γ(ηe′ − ε)²/η, q = 1 − 2γ",
        )

    return summed(p, below_half, step)


@lemma([gamma >= 0, gamma < HALF, standing, td_no_regret, stable], error_within(1 / q**2))
def td_asymptotic_bound(p: Proof) -> Fact:
    """In the limit, stability and no regret on the TD loss give the factor 1/(1 − 2γ)² for γ < 1/2."""
    parts = [(1 / (1 - gamma), td_no_regret), (2 * gamma * (1 + 1 / eta), stable)]
    return in_the_limit(p, _below_half, 1 / q**2, q, (2 * gamma, error), parts, [(2 * gamma * (1 + eta), e)])


td_loss_below_half = Claim(
    "beyond.td-loss-below-half",
    "For γ < 1/2, no regret on the TD loss and stability bound the prediction error",
    about=discounted,
    given=[T >= 1, gamma >= 0, gamma < HALF, eta > 0],
    then=[on_bounded_runs([td_no_regret, stable], error_within(1 / q**2)), below_half],
    proof=lambda p: [_below_half(p), whatever_the_bounds(p, td_asymptotic_bound)],
    reading="The upper bound. That no smaller constant will do is beyond.td-loss-below-half.attained. "
    f"{CONJECTURE}",
    examples=[CASE | {"eta": "1/4", "gamma": "1/4"}],
    draw={eta: _balanced(HALF - gamma)},
    idea="The TD loss compares the learner and w* against a target that holds the learner's own next "
    "prediction. So a step's regret bounds its error only up to 2γ times the next one's. Over a "
    "stable run that leaves 1 − 2γ of the error on the left, which is why γ must be below 1/2.",
    symbols=YOUNG,
)


def _sharp_products(p: Proof) -> Facts:
    return [
        p.square(w_star),
        gamma * p.given(gamma < HALF),
        [gamma * q * p.square(w_star + side) for side in (1, -1)],
        gamma * q * p.given(gamma < HALF),
        p.sign(gamma * q),
    ]


td_loss_below_half_attained = Claim(
    "beyond.td-loss-below-half.attained",
    "On the TD loss with γ < 1/2, no constant below 1/(1 − 2γ)² will do",
    **unbeatable(
        Family("The sharp TD sequence", sequences.td_sharp, 1, q * sigma[t], 2 * (1 - gamma) * sigma[t]),
        given=[gamma >= 0, gamma < HALF],
        regret=td_regret,
        coefficients=(2 * (1 - gamma) * w_star, 0, gamma * q * (1 + w_star**2) / 2),
        share=q**2,
        constant=1 / q**2,
        reasons=_sharp_products,
        remark=CONJECTURE,
    ),
    examples=[{"gamma": "1/4", "T": 10, "w_star": 0}, {"gamma": "2/5", "T": 17, "w_star": "1/3"}],
)

td_loss_counterexample = Claim(
    "beyond.td-loss-counterexample",
    "For γ ≥ 1/2, a stable sequence with no regret on the TD loss can defeat every constant",
    **unbeatable(
        Family("The sequence of TD blocks", sequences.td_blocks, feature=1, outcome=0, weight=sigma[t]),
        given=[gamma >= HALF, gamma < 1],
        regret=td_regret,
        coefficients=(2 * gamma * w_star, 0, 0),
        share=0,
        constant=None,
        reasons=lambda p: p.square(w_star),
        remark=CONJECTURE,
    ),
    examples=[{"gamma": "1/2", "T": 10, "w_star": 0}, {"gamma": "9/10", "T": 17, "w_star": "1/3"}],
)

# The regret on the tangent of the TD loss at f_t. It is what gradient methods bound.
linearised_regret = total(2 * b[t] * (f[t] - f_star[t]))
linearised = (1 - gamma**2 * (1 + eta)) * error <= (
    linearised_regret
    + error_star
    + gamma**2 * (1 + 1 / eta) * instability
    + gamma**2 * (1 + eta) * (e[T] ** 2 - e[0] ** 2)
)


def _linearised(p: Proof) -> Fact:
    def step() -> list[Fact]:
        identity = p.have(
            e[t] ** 2 <= 2 * b[t] * (f[t] - f_star[t]) + e_star[t] ** 2 + gamma**2 * ahead**2,
            _reward(p),
            p.square(b[t] - e_star[t]),
            why="the gap is (b − e*)²",
        )
        young = p.have(
            ahead**2 <= (1 + eta) * e[t + 1] ** 2 + (1 + 1 / eta) * epsilon[t] ** 2,
            (1 / eta) * p.square(eta * e[t + 1] - epsilon[t]),
            why="Young's inequality",
        )
        return [identity, gamma**2 * young]

    return summed(p, linearised, step)


_premises = [sublinear(linearised_regret), stable]


@lemma([gamma >= 0, gamma < 1, standing, *_premises], error_within(1 / (1 - gamma**2)))
def linearised_asymptotic_bound(p: Proof) -> Fact:
    """In the limit, stability and no linearised regret on the TD loss give the factor 1/(1 − γ²)."""
    lead = 1 - gamma**2
    p.note(p.sign(lead))
    parts = [(term(1), sublinear(linearised_regret)), (gamma**2 * (1 + 1 / eta), stable)]
    return in_the_limit(p, _linearised, 1 / lead, lead, (gamma**2, error), parts, [(gamma**2 * (1 + eta), e)])


td_loss_linearised = Claim(
    "beyond.td-loss-linearised",
    "No linearised regret on the TD loss, and stability, bound the prediction error for every γ",
    about=discounted,
    given=[*setting, eta > 0],
    then=[on_bounded_runs(_premises, error_within(1 / (1 - gamma**2))), linearised],
    proof=lambda p: [_linearised(p), whatever_the_bounds(p, linearised_asymptotic_bound)],
    reading="That no smaller constant will do is beyond.ogd.td.attained. "
    f"{FOLLOW_UP} Linearised regret is what such methods bound, so the two results may overlap.",
    examples=[CASE | {"eta": "1/4"}],
    draw={eta: _balanced((1 - gamma**2) / 2)},
    idea="The regret on the tangent bounds a step's squared error by the comparator's, plus γ² times the "
    "learner's at the next state. Over a stable run that leaves 1 − γ² of the error on the left.",
    symbols=YOUNG,
)
