"""Section 10 expects a lower bound of (n − ε)Y² ln T/(1 − γ) − C. Hedged TLS stays below it."""

from verify.vocabulary.fw import *

from verify.claims.beyond.hedged_tls import c, c_is_the_maximum, hedged, hedged_tls, rate_is_small, worst
from verify.claims.fw.section_6 import CASES
from verify.lemmas.determinants import R, instances_within_R
from verify.lemmas.finite_sets import every_finite_set, finite_sets_are_well_spread
from verify.lemmas.gram import gram_grows

delta, epsilon, C, eta = real("delta"), real("epsilon"), real("C"), real("eta")
_solved = pinv(A[t]) @ x[t]
_well_spread = delta * norm2(_solved) <= leverage[t]
not_degenerate = for_all(t, 1, T, (a >= delta) | _well_spread)
penalty = a + eta * delta
_penalised = {a: penalty}


@lemma(
    [a >= 0, delta > 0, eta > 0, T >= 1, not_degenerate],
    total_leverage <= (1 + eta) * substitute(total_leverage, _penalised),
)
def small_penalty_changes_little(p: Proof) -> Fact:
    """On well spread instances, a little more penalty changes the total leverage little."""
    p.note(p.sign(eta * delta))
    smaller, larger = substitute(leverage, _penalised), substitute(A, _penalised)

    def one_trial() -> Fact:
        form = p.use(instance_in_range, s=t)[0].map(lambda image: _solved @ image)
        by_a = p.assuming(a >= delta)(lambda: p.given(a >= delta) * norm2(_solved))
        spread = p.have(_well_spread, p.given(not_degenerate)(t), by_a, p.use(gram_grows, s=0)(_solved), form)
        facts = [p.use(instance_in_range, s=t, a=penalty)[0], p.use(gram_is_semidefinite, a=penalty)[0]]
        bound = p.use(variational_bound, facts, M=larger[t], u=_solved / (1 + eta), v=x[t])
        parts = [(1 + eta) * bound, form * (1 / (1 + eta)), spread * (eta / (1 + eta))]
        return p.have(leverage[t] <= (1 + eta) * smaller[t], parts)

    return p.induct(t, 0, T, substitute(small_penalty_changes_little.then, {T: t}), one_trial)


_offset = ln(1 + R / (eta * delta))


@lemma(
    [a >= 0, delta > 0, eta > 0, T >= 1, not_degenerate, instances_within_R],
    [total_leverage <= (1 + eta) * n * (ln(T) + _offset), ln(T) + _offset >= 0, _offset >= 0],
)
def leverages_are_logarithmic(p: Proof) -> Facts:
    """On bounded, well spread instances, the total leverage is at most about n ln T."""
    most, inside = 1 + R / (eta * delta), 1 + T * R / (penalty * n)
    p.note([p.sign(eta * delta), p.have(R >= 0, p.given(instances_within_R)(1), p.square(x[1]))])
    weight = p.have(eta * delta <= penalty * n, penalty * p.given(n >= 1))
    below = p.have(inside <= T * most, weight * (T * R / (penalty * n * eta * delta)))
    product = p.rule("logarithm-of-a-product", p.sign(most), p=T, q=most)
    logarithms = p.have(ln(inside) <= ln(T) + _offset, below, p.sign(inside), product)
    chain = [p.use(leverages_below_log_determinant, a=penalty)[1], p.use(log_determinant_bound, a=penalty)]
    summed = p.have(substitute(total_leverage, _penalised) <= n * (ln(T) + _offset), chain, n * logarithms)
    return [p.use(small_penalty_changes_little), (1 + eta) * summed, p.sign(R / (eta * delta))]


offset = substitute(_offset, {eta: gamma / 8})
bound = (1 - gamma / 4) * n * Y**2 * (ln(T) + offset) / (1 - gamma)
conjectured = (n - epsilon) * Y**2 * ln(T) / (1 - gamma) - C
_lead = (gamma * n / 4 - epsilon) * Y**2
_lag = (1 - gamma) * C + n * Y**2 * offset
late = function(k, _lag < _lead * ln(k))
comes = implies((Y > 0) & (epsilon < gamma * n / 4), eventually(k, late(k)))


@lemma([], comes, title="A positive multiple of ln T exceeds the constant terms in the end")
def logarithm_outgrows(p: Proof) -> Fact:
    large = exp(_lag / _lead + 1)

    @p.assuming(comes.args[0])
    def in_the_end() -> Fact:
        p.note([p.rule("exponential", p=large.args[1]), p.rule("floor", p=large)])
        from_then_on = p.for_any(k, given=floor(large) + 1 <= k)(lambda: _lead * p.have(_lag / _lead < ln(k)))
        return p.witness(comes.args[1], floor(large) + 1, from_then_on)

    return in_the_end


def _below_the_conjecture(p: Proof) -> Facts:
    largest, leverages = p.use(c_is_the_maximum), p.use(leverages_are_logarithmic, eta=gamma / 8)
    small = p.use(rate_is_small, [largest[0], largest[1]], sigma=worst)
    spare = [p.sign(each / (1 - gamma)) for each in (gamma, gamma**2)]
    factor = p.have(c * (1 + gamma / 8) <= (1 - gamma / 4) / (1 - gamma), small[2] * (1 + gamma / 8), spare)
    chain = [p.use(hedged_tls)[6], Y**2 * (small[0] * leverages[0]), n * Y**2 * (factor * leverages[1])]
    headline = p.have(relative_loss <= bound, chain)

    @p.assuming(late(T))
    def denied() -> Fact:
        spare = leverages[2] * (gamma * n * Y**2 / (1 - gamma))
        return p.have(relative_loss < conjectured, headline, p.given(late(T)) * (1 / (1 - gamma)), spare)

    return [p.use(finite_sets_are_well_spread), p.use(logarithm_outgrows), denied, headline]


_BOUNDS = {"R": 10, "delta": "1/10", "epsilon": "1/10", "C": -20}

lower_bound_conjecture = Claim(
    "beyond.lower-bound-conjecture",
    "Section 10's conjectured lower bound fails on finite sets of instances, and on bounded ones if a > 0",
    about=hedged,
    given=[*setting, gamma > 0, a >= 0, outcomes_bounded, instances_within_R, delta > 0, not_degenerate],
    then=[every_finite_set, comes, implies(late(T), relative_loss < conjectured), relative_loss <= bound],
    proof=_below_the_conjecture,
    reading="Not in the papers. Section 10 expects that for γ > 0 some strategy forces an expected relative "
    "loss of (n − ε)Y² ln T/(1 − γ) − C on every learner. For ε < γn/4 and any C, hedged TLS is below that "
    "on every stream from some T on (the second and third conclusions), and so in expectation under any "
    "strategy. That T depends on the stream only through R and δ. Two readings are refuted. One is the "
    "paper's (1.2), where a = 0, on instances from a fixed finite set, as in Theorems 9.1 and 9.2: the first "
    "conclusion gives each such set its δ, for G is A at a = 0. The other is (1.3) with a fixed a > 0 on "
    "bounded instances: take δ = a. The conjecture is left open for unbounded instances, and at a = 0 for "
    "bounded ones that have no δ, because they come ever closer to 0 or to linear dependence.",
    examples=[{**each, **_BOUNDS} for each in CASES],
    idea="For γ > 0 the constant c of hedged TLS is below 1/(1 − γ). On instances that are well spread, a "
    "small extra penalty hardly changes the leverages, so they add up to little more than n ln T. "
    "The product of the two falls short of the conjectured bound by a multiple of ln T.",
    symbols={
        R: "a bound on the squared length of an instance",
        delta: "a floor under the penalty, or under the spread of the instances",
        **dict.fromkeys([epsilon, C], "the constants of the conjecture"),
    },
)
