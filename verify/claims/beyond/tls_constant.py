"""The best constant in Theorem 6.1 is 1/(1 − γ)² up to γ = 1/2, and 4γ/(1 − γ) from there on."""

from verify.vocabulary.fw import *

from verify.claims.beyond.tls_attained import attained, best_constant, error, family, odds, outcomes
from verify.claims.beyond.unclipped import bound_without_clipping, no_worse_than_unclipped
from verify.claims.fw.section_5 import table_1
from verify.claims.fw.section_6 import CASES, follows_table_1, tls, unseen_part

j, P, u, v = integer("j"), matrix("P"), vector("u"), vector("v")
C, h, m, E, outcome, ridge, guess = map(real, ["C", "h", "m", "E", "outcome", "ridge", "guess"])
_unclipped = (1 - h) * ridge - outcome * m
_error = outcome - guess


@lemma(
    [h <= 1, absolute(outcome) <= Y, guess == clip(_unclipped, Y)],
    _error**2 - (1 - h) * (outcome - ridge) ** 2 <= 2 * _error * outcome * (h + m) - h * _error**2,
)
def clipped_trial(p: Proof) -> Facts:
    """What a trial adds to the relative loss, in terms of the error that is left after clipping."""
    beyond = p.have((_unclipped - guess) * _error <= 0)
    return [beyond, (1 - h) * p.square(outcome - ridge - _error)]


_form = function(u, u @ P @ u)
_allowance = 4 * odds * _form(v) + 2 * gamma * (_form(u) - _form(gamma * u + v))
_reach = _form(v) + gamma * (u @ P @ v)
_from_a_half = [2 * gamma >= 1, gamma < 1, positive_semidefinite(P)]


@lemma([*_from_a_half, E >= -2, E <= 2], 2 * E * _reach - E**2 * _form(v) <= _allowance)
def potential_pays(p: Proof) -> Facts:
    """For γ ≥ 1/2, the potential 2γz′A⁺z pays for any error up to 2."""
    form, drift = p.given(positive_semidefinite(P))[1], v - (1 - gamma) * u
    shortfall = p.given(E >= -2) * p.given(E <= 2) * p.given(2 * gamma >= 1)
    squares = [form(drift) * (gamma * odds), form(drift - (2 - E) / 2 * v) * odds, form(v) * p.square(2 - E)]
    return [squares, form(v) * shortfall * (1 / (1 - gamma))]


@lemma(
    [*_from_a_half, absolute(outcome) <= Y, absolute(E) <= 2 * Y],
    2 * E * outcome * _reach - E**2 * _form(v) <= Y**2 * _allowance,
    title="For γ ≥ 1/2, the potential pays for any outcome in [−Y, Y] and error up to 2Y",
)
def potential_pays_in_range(p: Proof) -> Facts:
    @p.assuming(Y > 0)
    def rescaled() -> Facts:
        product = p.use(product_of_bounded, first=outcome, second=E, bound=2 * Y)
        paid = p.use(potential_pays, [product[i] * (1 / Y**2) for i in (0, 1)], E=E * outcome / Y**2)
        spare = p.have(outcome**2 <= Y**2) * p.given(positive_semidefinite(P))[1](v) * (E**2 / Y**2)
        return p.have(potential_pays_in_range.then, Y**2 * paid, spare)

    return [rescaled, p.assuming(Y <= 0)(lambda: [p.have(Y == 0), p.have(E == 0)])]


_run = [a >= 0, outcomes_bounded, *discounted.follows]


@lemma([*setting, *_run, table_1, 2 * gamma >= 1], relative_loss <= Y**2 * 4 * odds * total_leverage)
def bound_with_clipping(p: Proof) -> Facts:
    """For γ ≥ 1/2, clipped TLS has the constant 4γ/(1 − γ)."""
    unseen, potential = p.use(unseen_part), function(t, 2 * gamma * Y**2 * (z[t] @ pinv(A[t]) @ z[t]))
    holds = loss[j] - best_loss[j] + potential[j] <= Y**2 * 4 * odds * sum_of(t, 1, j, leverage[t])
    inverse, miss = pinv(A[j]), y[j] - y_hat[j]
    cross = gamma * (z[j - 1] @ inverse @ x[j])
    values = {h: leverage[j], m: cross, ridge: ridge_prediction(j), outcome: y[j], guess: y_hat[j]}

    def one_trial() -> Facts:
        step = p.use(best_loss_step, t=j)
        same = p.have(unclipped_prediction(j) == substitute(_unclipped, values), unseen(j), step[0])
        clipped = p.given(table_1)(j).rewrite(same)
        added = p.use(clipped_trial, [clipped, p.use(leverage_between_0_and_1, t=j)], **by_names(values))
        facts = [p.have(absolute(miss) <= 2 * Y, clipped), p.use(gram_is_semidefinite, t=j)[1]]
        paid = p.use(potential_pays_in_range, facts, P=inverse, u=z[j - 1], v=x[j], outcome=y[j], E=miss)
        return [added, step[1], paid, gamma * Y**2 * potential_shrinks(p, z, j)]

    return [p.induct(j, 0, T, holds, one_trial), gamma * Y**2 * p.use(gram_is_semidefinite, t=T)[1][1](z[T])]


# A run of the code on any stream: its predictions, and its state as each trial begins.
_a_run = {
    y_hat: function(t, clip(unclipped_prediction(t), Y)),
    tls.state.A: function(t, A[t - 1]),
    tls.state.b: function(t, b_tilde[t - 1]),
    tls.state.z: function(t, cases(t <= T, z[t - 1], zero(VECTOR))),
}


@lemma(T >= 1, substitute(all_of(*tls.follows), _a_run))
@for_each(t, 1, T)
def tls_has_a_run(p: Proof) -> Facts:
    """On every stream, Table 1 gives a run of the code of TLS."""
    grown = p.have(A[t - 1] + outer(x[t], x[t]) == A[t])
    return [grown.map(lambda M: clip(b_tilde[t - 1] @ pinv(M) @ x[t], Y)), p.use(b_tilde_grows)]


_stream = [T, a, Y, x, r, y, *_a_run]
_exceeds = all_of(T >= 1, *_run, *tls.follows, C * Y**2 * total_leverage < relative_loss)


def _some(variables: list[Term], body: Term) -> Term:
    return exists(variables[0], _some(variables[1:], body)) if variables else body


nothing_smaller = for_any(C, implies(best_constant > C, _some(_stream, _exceeds)))


@lemma(_exceeds, _some(_stream, _exceeds), title="A run that exceeds the constant is an example")
def is_an_example(p: Proof) -> Fact:
    fact = p.given(_exceeds)
    for i in reversed(range(len(_stream))):
        fact = p.witness(_some(_stream[i:], _exceeds), _stream[i], fact)
    return fact


@lemma(
    [gamma >= 0, gamma < 1, best_constant > C, k >= 1, error < best_constant - C],
    _some(_stream, _exceeds),
    title="Some run of TLS exceeds a constant that is below the best by the error term",
)
def exceeded(p: Proof) -> Fact:
    """The stream of beyond.tls-constant.attained, with the run of TLS on it, is the example."""
    shown, worth = (substitute(each[t], {T: k**4 + k}) for each in (family.instances, outcomes))
    instances, signs = define("x̄[#1]", t, shown, r"\bar{x}_{#1}"), define("ȳ[#1]", t, worth, r"\bar{y}_{#1}")
    rewards = define("r̄[#1]", t, signs(t) - gamma * signs(t + 1), r"\bar{r}_{#1}")
    chosen = {T: k**4 + k, a: k**2 + odds, Y: term(1), x: instances, r: rewards}
    p.note([p.have(chosen[T] >= 1), p.sign(chosen[a])])
    run = p.use(tls_has_a_run, **by_names(chosen))
    chosen |= {y: signs} | {each: substitute(value, chosen) for each, value in _a_run.items()}
    ratio = p.use(attained, run, **by_names(chosen))
    larger = p.given(error < best_constant - C) * ratio[0]
    return p.use(is_an_example, [run, ratio[1], larger], **by_names(chosen))


@lemma([gamma >= 0, gamma < 1], nothing_smaller, title="Some run of TLS exceeds any smaller constant")
def sharp(p: Proof) -> Fact:
    @p.for_any(C, given=best_constant > C)
    def by_a_long_enough_stream() -> Fact:
        needed = 10 / ((1 - gamma) ** 3 * (best_constant - C))
        count, rounded = floor(needed) + 1, p.rule("floor", p=needed)[1]
        p.note(p.have(count > 0, rounded, p.sign(needed)))
        return p.use(exceeded, rounded * ((best_constant - C) / count), k=count)

    return by_a_long_enough_stream


def _best(p: Proof) -> list[Fact]:
    p.note(p.use(follows_table_1))
    always, clipping_helps = function(t, gamma), clipped_prediction_is_no_worse(p, unclipped_prediction(t))
    no_worse = no_worse_than_unclipped(p, always, p.use(unseen_part), clipping_helps)
    low = p.use(bound_without_clipping, c=always, because=no_worse)
    high = p.assuming(2 * gamma >= 1)(lambda: p.use(bound_with_clipping))
    return [p.use(sharp), p.have(relative_loss <= Y**2 * best_constant * total_leverage, low, high)]


# Forty trials on which the ratio is already above 3 at γ = 1/2. The outcomes are 1 and then, 13 times, −1.
_sizes = [4, 5, 6, 7, 8, 8, *[9] * 6, *[8] * 8, 9, 9, 9, 10, 11, 13, 17]
_sizes += [21, 23, 25, 26, 26, 25, 23, 21, 18, 14, 11, 8, 6]
_rewards = [*["1/2"] * 26, "3/2", *["-1/2"] * 12, -1]
ABOVE_THREE = {"gamma": "1/2", "a": 10_000, "Y": 1, "x": [[size] for size in _sizes], "r": _rewards}

tls_constant = Claim(
    "beyond.tls-constant",
    "The best constant in Theorem 6.1",
    about=tls,
    given=[*setting, a >= 0, outcomes_bounded],
    then=[nothing_smaller, relative_loss <= Y**2 * best_constant * total_leverage],
    proof=_best,
    reading="Not in the papers. It also says that a run of TLS exceeds any smaller constant on some stream. "
    "At γ = 1/2 the constant is 4, where the paper has 5. From there on it is the paper's less 1. In those "
    "streams a is large, so the best factor of ln T at a fixed a may be smaller.",
    examples=[*CASES, ABOVE_THREE],
    idea="Up to γ = 1/2 this is beyond.unclipped, since clipping never hurts. From there on clipping "
    "keeps each error within 2Y, and the potential 2γY²z′A⁺z pays for the worst such error. The "
    "streams of beyond.tls-constant.attained show that no smaller constant will do.",
)
