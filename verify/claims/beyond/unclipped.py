"""TLS keeps a logarithmic bound without clipping, which section 10 of Forster and Warmuth leaves open.

The constant of Theorem 6.1 does not survive: see tls_attained.py.
"""

from verify.vocabulary.fw import *

from tdcore import TLS
from verify import episodic
from verify.claims.fw.section_5 import STREAM
from verify.claims.fw.section_6 import unseen_part
from verify.claims.fw.section_7 import EPISODES

j, u = integer("j"), vector("u")
h, m, q, outcome, ridge = map(real, ["h", "m", "q", "outcome", "ridge"])
_increase = (outcome * (1 + m) - (1 - h) * ridge) ** 2 - (1 - h) * (outcome - ridge) ** 2


@lemma([h >= 0, h <= 1, q >= 0, (h + m) ** 2 <= h * q], _increase <= outcome**2 * q)
def one_trial(p: Proof) -> Facts:
    """What a trial of unclipped TLS adds to the relative loss is at most y²q.

    Times h, it is y²(h + m)² less a square.
    """
    times_h = [outcome**2 * p.given((h + m) ** 2 <= h * q), (1 - h) * p.square(h * ridge + outcome * m)]
    general = p.assuming(h > 0)(lambda: [each * (1 / h) for each in times_h])
    nothing_moves = p.assuming(h == 0)(lambda: p.have(m == 0, p.use(root_within, q=m, c=0)))
    return [general, nothing_moves, p.square(outcome) * q]


# The trace z of Tables 2 and 4 at once: c[t] is γ, or 0 where an episode starts.
c = symbol("c", (INT, REAL))
_trace = recursive("u[#1]", 0, zero(VECTOR), lambda t, before: c[t] * before + x[t], "u_{#1}")
_size = function(t, _trace[t] @ pinv(A[t]) @ _trace[t])
_shortfall = function(t, c[t] * (_trace[t - 1] @ pinv(A[t]) @ x[t]))
_resets = for_all(t, 1, T, (c[t] == gamma) | (c[t] == 0))
# No worse than Vovk's prediction less y times the shortfall, which is unclipped TLS.
_no_worse = for_all(
    t, 1, T, (y[t] - y_hat[t]) ** 2 <= (y[t] - vovk_prediction(t) + y[t] * _shortfall[t]) ** 2
)


@inductive_lemma([T >= 0, a >= 0, _no_worse], relative_loss <= sum_of(t, 1, T, y[t] ** 2 * _size[t]), j, 0, T)
def charged_to_the_trace(p: Proof, _: Fact) -> list[Fact]:
    """The relative loss of unclipped TLS is at most the sum of y² times the trace's leverage."""
    semidefinite, step = p.use(gram_is_semidefinite, t=j)[1], p.use(best_loss_step, t=j)
    angle = p.use(weighted_cauchy_schwarz, M=pinv(A[j]), u=_trace[j], v=x[j], because=semidefinite)
    facts = [angle, semidefinite[1](_trace[j]), p.use(leverage_between_0_and_1, t=j)]
    values = {h: leverage[j], m: _shortfall[j], q: _size[j], outcome: y[j], ridge: ridge_prediction(j)}
    increase = p.use(one_trial, facts, **by_names(values))
    return [increase, step[1], p.given(_no_worse)(j).rewrite(step[0])]


@lemma(
    [*setting, a >= 0, outcomes_bounded, _resets, _no_worse],
    relative_loss <= Y**2 / (1 - gamma) ** 2 * total_leverage,
)
def bound_without_clipping(p: Proof) -> Facts:
    """A learner no worse than unclipped TLS has the constant 1/(1 − γ)²."""
    charged, leverages = (sum_of(t, 1, j, each) for each in (y[t] ** 2 * _size[t], leverage[t]))
    potential, odds = Y**2 * gamma / (1 - gamma) * _size[j], gamma / (1 - gamma)

    def step() -> Facts:
        form, before = p.use(gram_is_semidefinite, t=j)[1][1], _trace[j - 1]
        young = [form((1 - gamma) * before - x[j]) * odds, gamma * form(before), form(x[j]) * odds]
        facts = [p.given(_resets)(j), young, gamma * potential_shrinks(p, _trace, j)]
        grows = p.have(_size[j] <= gamma * _size[j - 1] + leverage[j] / (1 - gamma), facts)
        return [grows * (Y**2 / (1 - gamma)), p.use(outcome_is_bounded, t=j) * form(_trace[j])]

    so_far = p.induct(j, 0, T, charged + potential <= Y**2 / (1 - gamma) ** 2 * leverages, step)
    last = p.use(gram_is_semidefinite, t=T)[1][1](_trace[T]) * (Y**2 * odds)
    return [p.use(charged_to_the_trace), so_far, last]


def no_worse_than_unclipped(p: Proof, discount: Term, unseen: Fact, no_worse: Fact) -> Fact:
    """The lemmas' hypothesis, from b − b̃ at each trial and a loss there of at most unclipped TLS's."""
    wanted = substitute(_no_worse, {c: discount})
    error = function(u, (y[t] - vovk_prediction(t) + u @ pinv(A[t]) @ x[t]) ** 2)
    theirs = p.for_all(t, 1, T)(lambda: unseen(t).map(error))
    return p.have(wanted, no_worse, theirs, why="TLS is Vovk's prediction less y times a cross term")


bound = relative_loss <= Y**2 / (1 - gamma) ** 2 * total_leverage
unclipped_tls = runs(TLS, a=a)
never_clips = tls_follows(unclipped_tls, for_all(t, 1, T, y_hat[t] == unclipped_prediction(t)))


def _continuing(p: Proof) -> Facts:
    always = function(t, gamma)
    no_worse = no_worse_than_unclipped(p, always, p.use(unseen_part), p.use(never_clips))
    return [p.use(each, no_worse, c=always) for each in (charged_to_the_trace, bound_without_clipping)]


unclipped = Claim(
    "beyond.unclipped",
    "Without clipping, Theorem 6.1 holds with the constant 1/(1 − γ)²",
    about=unclipped_tls,
    given=[*setting, a >= 0, outcomes_bounded],
    then=[relative_loss <= sum_of(t, 1, T, y[t] ** 2 * (z[t] @ pinv(A[t]) @ z[t])), bound],
    proof=_continuing,
    reading="Not in the papers. Y appears only in the bound: the learner does not know it. For a > 0 and "
    "bounded instances the bound is logarithmic, as in Corollary 6.1. The constant is at most the paper's "
    "for γ ≤ 2/3. For larger γ the paper's constant fails, by beyond.clipping-needed.",
    examples=[{**STREAM, "a": each, "Y": 1} for each in (0, "1/2")],
    idea="A trial adds at most y² times z′A⁺z to the relative loss, where z is the trace of the "
    "instances. The trace is a discounted sum, so these terms add up to at most 1/(1 − γ)² times the "
    "leverages.",
)

_episodic_tls = runs(TLS, a=a, outcomes=episodic.episodic, episode=episodic.episode)
_table_3 = tls_follows(_episodic_tls, for_all(t, 1, T, y_hat[t] == episodic.unclipped_prediction(t)))


def _in_episodes(p: Proof) -> Fact:
    unseen = p.for_all(t, 1, T)(lambda: p.use(unseen_in_episode))
    no_worse = no_worse_than_unclipped(p, episodic.carry, unseen, p.use(_table_3))
    return p.use(bound_without_clipping, c=episodic.carry, because=no_worse)


unclipped_in_episodes = Claim(
    "beyond.unclipped.episodic",
    "In episodes with γ < 1, unclipped TLS has a bound with 1/(1 − γ)² too",
    about=_episodic_tls,
    given=[*setting, a >= 0, outcomes_bounded],
    then=bound,
    proof=_in_episodes,
    reading="Not in the papers. Unlike that of Theorem 7.1, the constant does not use the episodes' length.",
    examples=[{**EPISODES, "a": each, "Y": 1} for each in (0, "1/2")],
)
