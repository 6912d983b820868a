"""Section 7: episodic learning."""

from verify.vocabulary.fw import *

from tdcore import TLS, TLSTable2
from verify.claims.fw.section_5 import STREAM, same_predictions
from verify.claims.fw.section_6 import lemma_6_1, logarithmic_leverages, near_vovk
from verify.episodic import *

i, j, m, C = integer("i"), integer("j"), integer("m"), real("C")
EPISODES = {**STREAM, "episode": [0, 0, 0, 1], "r": ["1/2", "-2/3", "1/6", 1]}
CASES = [{**EPISODES, "a": a, "gamma": g, "Y": 1, "ell": 3} for a, g in ((0, 1), ("1/2", "1/2"))]
table_3 = for_all(t, 1, T, y_hat[t] == clip(unclipped_prediction(t), Y))
tls = runs(TLS, a=a, Y=Y, outcomes=episodic, episode=episode)
follows_table_3 = tls_follows(tls, table_3)
_loop = runs(TLSTable2, a=a, Y=Y, outcomes=episodic, episode=episode)

table_4 = Claim(
    "fw.table-4",
    "Table 4 makes the predictions of Table 3",
    about=_loop,
    given=[*setting, a > 0, Y >= 0],
    then=table_3,
    proof=lambda p: same_predictions(p, _loop),
    examples=[{**EPISODES, "a": "1/2", "Y": 1}],
)

# Sums over the current episode, discounted: of weighted instances, of leverages, and of ones.
omega = symbol("omega", (INT, REAL))
weighted = recursive(
    "u[#1]", 0, zero(VECTOR), lambda t, before: carry[t] * before + omega[t] * x[t], "u_{#1}"
)
_owed = recursive("H[#1]", 0, 0, lambda t, before: carry[t] * before + leverage[t], "H_{#1}")
_count = recursive("N[#1]", 0, 0, lambda t, before: carry[t] * before + 1, "N_{#1}")
cross_term = function(t, absolute(carry[t] * (weighted[t - 1] @ pinv(A[t]) @ x[t])))
_weights_bounded = for_all(t, 1, T, absolute(omega[t]) <= Y)
# A trial with m others before it in its episode has at most ell − 1 − m after it.
neighbours = for_all(m, 0, ell - 1, geometric[m] + geometric[ell - 1 - m] <= 2 * C)


@lemma(
    [gamma >= 0, a >= 0, j >= 1, j <= T, _weights_bounded],
    cross_term[j] <= Y / 2 * carry[j] * (_owed[j - 1] + _count[j - 1] * leverage[j]),
)
def one_cross_term(p: Proof) -> Facts:
    """One cross term is bounded by the leverages of its episode."""
    pairs, cross = p.use(lemma_6_1, T=j)[0], x[i] @ pinv(A[j]) @ x[j]
    reach, most = weighted[i] @ pinv(A[j]) @ x[j], Y / 2 * (_owed[i] + _count[i] * leverage[j])

    @p.induction(i, 0, j - 1, (reach <= most) & (-reach <= most))
    def so_far(before: Fact) -> list[Fact]:
        last = p.use(product_of_bounded, pairs(i), first=omega[i], second=cross, bound=pairs(i).right)
        return [carry[i] * before[0], carry[i] * before[1], last]

    return [carry[j] * so_far(j - 1)[side] for side in (0, 1)]


@lemma(
    [*setting, a >= 0, _weights_bounded, episodes_short, neighbours],
    sum_of(t, 1, T, cross_term[t]) <= Y * C * total_leverage,
    title="The cross terms add up to at most YC times the total leverage",
)
def cross_terms_in_episodes(p: Proof) -> Facts:
    """Lemma 6.2 for episodes. The potential is what the episode may still charge to its leverages."""
    p.note(p.have(Y >= 0, p.given(_weights_bounded)(1)))
    ahead = function(j, geometric[ell - 1 - j + start[j]])
    owed = p.induction(j, 0, T, _owed[j] >= 0)(lambda _: p.use(leverage_between_0_and_1, t=j))
    first = [p.have(start[1] == 1).map(lambda z: geometric[1 - z])]

    @p.induction(j, 1, T, _count[j] == 1 + geometric[j - start[j]], base=first)
    def counted(_: Fact) -> list[Fact]:
        step = p.use(geometric_sums, m=j - 1 - start[j - 1], because=p.use(start_is_earlier, t=j - 1))[1]
        return [step, *by_episode_start(p, j, function(m, geometric[j - m]))]

    def one_trial() -> Facts:
        in_range = [p.use(within_the_longest, t=j), p.use(start_is_earlier, t=j)]
        both_sides = p.given(neighbours)(j - start[j], because=in_range)
        charge = p.have(carry[j] * _count[j - 1] + ahead[j] <= 2 * C, both_sides, counted(j))
        step = p.use(geometric_sums, in_range, m=ell - 1 - j + start[j])[1]
        moved = by_episode_start(p, j, function(m, geometric[ell - j + m]))
        released = p.have(carry[j] * (1 + ahead[j]) <= ahead[j - 1], step, moved) * owed(j - 1)
        return [p.use(one_cross_term), Y * released, Y * (charge * p.use(leverage_between_0_and_1, t=j)[0])]

    crossed, leverages = (sum_of(t, 1, j, each[t]) for each in (cross_term, leverage))
    so_far = p.induct(j, 0, T, crossed + Y / 2 * ahead[j] * _owed[j] <= Y * C * leverages, one_trial)
    return [so_far, Y * ahead[T] * owed(T)]


@lemma(
    [*setting, a >= 0, outcomes_bounded, episodes_short, neighbours, *episodic.follows, table_3],
    relative_loss <= Y**2 * (1 + 4 * C) * total_leverage,
)
def episodic_bound(p: Proof) -> Facts:
    """The relative loss of Table 3, for any bound C on a trial's discounted neighbours."""
    p.note(p.have(Y >= 0, p.given(outcomes_bounded)(1)))
    apart = function(t, absolute(vovk_prediction(t) - unclipped_prediction(t)))
    crosses = substitute(cross_term, {omega: function(t, 1)})

    @p.induction(j, 0, T, sum_of(t, 1, j, apart[t]) <= Y * sum_of(t, 1, j, crosses[t]))
    def distance(_: Fact) -> Fact:
        product = p.use(product_of_bounded, first=y[j], second=crosses[j].args[1], bound=crosses[j])
        unseen = p.use(unseen_in_episode, t=j).map(lambda v: v @ pinv(A[j]) @ x[j])
        return p.have(apart[j] <= Y * crosses[j], unseen, product)

    summed = p.use(cross_terms_in_episodes, omega=function(t, 1), Y=1)
    return [p.use(near_vovk, guess=unclipped_prediction), Y * distance(T), Y**2 * summed]


constant = 1 + 4 * geometric[ell - 1]
_bound = Y**2 * constant * total_leverage


def _theorem_7_1(p: Proof) -> Facts:
    p.note(p.have(ell >= 1, p.use(within_the_longest, t=1)))
    sums = p.use(geometric_sums, m=ell - 1)
    both_sides = p.for_all(m, 0, ell - 1)(lambda: [sums[3](m), sums[3](ell - 1 - m)])
    logarithmic = p.assuming(a > 0)(lambda: logarithmic_leverages(p, Y**2 * constant))
    bound = p.use(episodic_bound, C=geometric[ell - 1], because=[both_sides, p.use(follows_table_3)])
    return [p.assuming(gamma < 1)(lambda: sums[2] * (1 / (1 - gamma))), logarithmic, bound]


thm_7_1 = Claim(
    "fw.thm-7.1",
    "The relative loss bound for episodes",
    about=tls,
    given=[*setting, a >= 0, outcomes_bounded, episodes_short],
    then=[
        implies(gamma < 1, geometric[ell - 1] == (gamma - power(gamma, ell)) / (1 - gamma)),
        implies(a > 0, _bound <= n * Y**2 * constant * ln(1 + T * X2[T] / (a * n))),
        relative_loss <= _bound,
    ],
    proof=_theorem_7_1,
    reading="The printed (γ − γ^ℓ)/(1 − γ) is 0/0 at γ = 1. It is read as the sum γ + ... + γ^(ℓ−1), which "
    "it equals elsewhere. The last conclusion is (7.2), and the one before it is its logarithmic form.",
    examples=CASES,
    draw=tight_length,
    idea="As in Theorem 6.1, TLS pays Vovk's bound and 4Y times the distance between its predictions and "
    "Vovk's. Only the rewards of the current episode are missing. So a trial meets fewer than ℓ "
    "earlier ones, and each such cross term is at most the mean of two leverages.",
)
