"""Relative loss bounds for hedged TLS, on continuing tasks and in episodes."""

from verify.vocabulary.fw import *

from tdcore import HedgedTLS
from verify import episodic
from verify.claims.beyond import hedging
from verify.claims.beyond.episodes import near_neighbours
from verify.claims.beyond.hedging import charges_bound_the_loss, growth, margins, phi, q
from verify.claims.fw import section_6, section_7
from verify.episodic import carry, ell, episode

j, sigma = integer("j"), real("sigma")
hedged = runs(HedgedTLS, a=a, Y=Y)

rate = function(sigma, sigma * (2 - sigma) * (2 - gamma * sigma) / (2 * (1 - gamma)))
_root = sqrt(1 - gamma + gamma**2)
worst = define("σ*(#1)", gamma, 2 / (1 + gamma + _root), r"\sigma^{*}(#1)")(gamma)
c = define("c(#1)", gamma, rate(worst))(gamma)
_discounts = [gamma >= 0, gamma < 1]
_fraction = (sigma >= 0) & (sigma <= 1)
_is_the_maximum = [worst > 0, worst <= 1, for_any(sigma, implies(_fraction, rate(sigma) <= c))]


@lemma(_discounts, _is_the_maximum, title="The constant c is the largest value of the rate for σ in [0, 1]")
def c_is_the_maximum(p: Proof) -> Facts:
    root = p.note(p.rule("square-root", p=_root.args[1], because=p.square(gamma)))
    large = p.use(root_within, q=1 - gamma, c=_root)[1]
    p.note([p.sign(worst), p.have(worst <= 1, large * (1 / (1 + gamma + _root)))])
    slope = 4 - 4 * (1 + gamma) * worst + 3 * gamma * worst**2
    flat = p.have(slope == 0, root[1] * (1 / (1 + gamma + _root) ** 2))

    @p.for_any(sigma, given=_fraction)
    def largest() -> Fact:
        bend = p.have(gamma * (sigma + 2 * worst) <= 2 + 2 * gamma, gamma * p.have(sigma + 2 * worst <= 3))
        below = [p.square(sigma - worst) * bend * (1 / (1 - gamma)), flat * ((sigma - worst) / (1 - gamma))]
        return p.have(rate(sigma) <= c, below)

    return largest


_simpler = term(32) / 27 / (1 - gamma**2)
_below_the_guess = (1 - 11 * gamma / 27) / (1 - gamma)


@lemma([*_discounts, _fraction], [rate(sigma) >= 0, rate(sigma) <= _simpler, rate(sigma) <= _below_the_guess])
def rate_is_small(p: Proof) -> Facts:
    """The rate is at most (32/27)/(1 − γ²), and at most (1 − 11γ/27)/(1 − γ)."""
    p.note([p.have(gamma * sigma <= 1), p.sign(1 - gamma**2)])
    factors = [(1 + gamma) * sigma, 2 - sigma, 2 - gamma * sigma]  # they add up to 4, so AM-GM applies
    weights = [(4 + 6 * each) / ((1 - gamma) * (1 + gamma)) for each in factors]
    means = [p.square(factors[i - 1] - factors[i - 2]) * weights[i] for i in range(3)]
    chord = [p.square(1 - sigma), p.square(3 * sigma - 2) * (gamma * (8 - 3 * sigma) / (1 - gamma))]
    bounds = p.have(rate(sigma) <= _simpler, means), p.have(rate(sigma) <= _below_the_guess, chord)
    return [p.sign(rate(sigma)), *bounds]


@lemma([*_discounts, margins, a >= 0, t >= 1], growth <= c * Y**2 * leverage[t])
def growth_with_discount(p: Proof) -> Facts:
    """For γ < 1, the hedge grows by at most cY² times the leverage."""
    largest, goal = p.use(c_is_the_maximum)[2], growth <= c * Y**2 * leverage[t]
    p.note(p.use(leverage_between_0_and_1)[0])
    earlier = episodic.z[t - 1]

    def discounted_by(factor: Term | int) -> Facts:
        trace = p.have(episodic.z[t] == factor * earlier + x[t], p.unfold(episodic.z[t]))
        return [trace, p.have(carry[t] == factor)]

    @p.assuming(episodic.continues[t] & (Y > 0))
    def goes_on() -> Fact:
        square = p.use(gram_is_semidefinite)[1][1](2 * (1 - gamma) * Y * earlier - (2 * Y - q) * x[t])
        paid = square * (gamma * q / ((1 - gamma) * Y))
        return p.have(goal, paid, largest(q / Y).since() * (Y**2 * leverage[t]), discounted_by(gamma))

    @p.assuming(~episodic.continues[t])
    def starts() -> Fact:
        at_least_one = p.have(c >= 1, largest(1).since(), p.sign(gamma / (1 - gamma))) * (Y**2 * leverage[t])
        return p.have(goal, at_least_one, p.square(Y - q) * leverage[t], discounted_by(0))

    return [goes_on, starts, p.assuming(Y <= 0)(lambda: p.have(goal, p.have(Y == 0), p.have(q == 0)))]


bound = relative_loss <= c * Y**2 * total_leverage


@lemma([*hedging.a_run, gamma < 1], bound, title="For γ < 1, hedged TLS has the constant c in any episodes")
def bound_with_discount(p: Proof) -> Facts:
    charge = function(t, c * Y**2 * leverage[t])
    paid = p.for_all(t, 1, T)(lambda: p.for_any(q, given=margins)(lambda: p.use(growth_with_discount)))
    summed = p.induct(j, 0, T, sum_of(t, 1, j, charge[t]) == c * Y**2 * sum_of(t, 1, j, leverage[t]))
    return [p.use(charges_bound_the_loss, paid, charge=charge), summed]


one_episode = {episode: function(t, 0)}


@lemma(discounted.follows, substitute(episodic.episodic.follows[0], one_episode))
def as_one_episode(p: Proof) -> Facts:
    """The outcomes of a continuing task are those of an episode that never ends."""
    return []


def _continuing(p: Proof) -> Facts:
    headline = p.use(bound_with_discount, p.use(as_one_episode), **by_names(one_episode))
    largest = p.use(c_is_the_maximum)
    small = p.use(rate_is_small, [largest[0], largest[1]], sigma=worst)
    strict = p.assuming(gamma > 0)(lambda: p.have(c < 1 / (1 - gamma), small[2], p.sign(gamma / (1 - gamma))))
    logarithmic = p.assuming(a > 0)(lambda: Y**2 * (small[0] * p.use(leverages_below_log_determinant)[1]))
    return [largest, small[1], strict, logarithmic, headline]


hedged_tls = Claim(
    "beyond.hedged-tls",
    "The relative loss bound for hedged TLS",
    about=hedged,
    given=[*setting, a >= 0, outcomes_bounded],
    then=[
        *_is_the_maximum,
        c <= _simpler,
        implies(gamma > 0, c < 1 / (1 - gamma)),
        implies(a > 0, relative_loss <= c * Y**2 * log_determinant),
        bound,
    ],
    proof=_continuing,
    reading="Not in the papers. The first three conclusions say that c is the largest value of "
    "σ(2 − σ)(2 − γσ)/(2(1 − γ)) for σ in [0, 1]. It is 1.54 at γ = 1/2 and 6.23 at γ = 9/10, where "
    "Theorem 6.1 has 5 and 37 for TLS.",
    examples=section_6.CASES,
    idea="The rewards so far confine the current outcome to an interval. The potential is the relative "
    "loss that each value in it would mean, plus what a value far from both ends could still cost "
    "later. The learner predicts where that is largest, and then the peak rises in all by at most cY² "
    "times the total leverage.",
)

_ones = {section_7.omega: function(t, 1)}
_cross_term = substitute(section_7.cross_term, _ones)
_episodic_charge = function(t, Y**2 * (leverage[t] + 2 * _cross_term[t]))


@lemma([gamma == 1, margins, a >= 0, t >= 1], growth <= _episodic_charge[t])
def growth_without_discount(p: Proof) -> Facts:
    """At γ = 1, the hedge grows by at most Y² times the leverage and two cross terms."""
    added = leverage[t] + 2 * carry[t] * (episodic.z[t - 1] @ pinv(A[t]) @ x[t])
    most = leverage[t] + 2 * _cross_term[t]
    positive = p.have(most >= 0, p.use(leverage_between_0_and_1)[0])
    return [p.have(growth == phi(q) * added), phi(q) * p.have(added <= most), p.square(Y - q) * positive]


def _in_episodes(p: Proof) -> Facts:
    paid = p.for_all(t, 1, T)(lambda: p.for_any(q, given=margins)(lambda: p.use(growth_without_discount)))
    parts = sum_of(t, 1, j, leverage[t]) + 2 * sum_of(t, 1, j, _cross_term[t])
    summed = p.induct(j, 0, T, sum_of(t, 1, j, _episodic_charge[t]) == Y**2 * parts)
    values = by_names({**_ones, Y: term(1), section_7.C: (ell - 1) / 2})
    crossed = p.use(section_7.cross_terms_in_episodes, near_neighbours(p, gamma), **values)
    return [p.use(charges_bound_the_loss, paid, charge=_episodic_charge), summed, Y**2 * crossed]


hedged_in_episodes = Claim(
    "beyond.hedged-tls.episodic",
    "At γ = 1, hedged TLS has the constant ℓ",
    about=hedging.hedged,
    given=[T >= 1, gamma == 1, a >= 0, outcomes_bounded, episodic.episodes_short],
    then=relative_loss <= ell * Y**2 * total_leverage,
    proof=_in_episodes,
    reading="Not in the papers. Theorem 7.1 has 4ℓ − 3 for TLS. On the instances of Theorem 9.2, which are "
    "unit vectors at γ = 1, the leverages add up to at most n(1 + ln T). So this meets that theorem's lower "
    "bound, ℓY²(n − ε) ln T less a constant, and no learner has a smaller constant than ℓ.",
    examples=section_7.CASES[:1],
    draw=episodic.tight_length,
    idea="The potential is that of beyond.hedged-tls. Without discount, a trial raises its peak by at "
    "most Y² times the leverage and twice the cross term of Theorem 7.1. Those cross terms add up to "
    "at most (ℓ − 1)/2 times the total leverage.",
)

hedged_in_discounted_episodes = Claim(
    "beyond.hedged-tls.discounted-episodes",
    "For γ < 1, the bound for hedged TLS holds in episodes of any length",
    about=hedging.hedged,
    given=[*setting, a >= 0, outcomes_bounded],
    then=bound,
    proof=lambda p: p.use(bound_with_discount),
    reading="Not in the papers. The constant c is that of beyond.hedged-tls.",
    examples=[{name: value for name, value in section_7.CASES[1].items() if name != "ell"}],
)
