"""Section 3: Vovk's algorithm for linear regression."""

from verify.vocabulary.fw import *

from tdcore import Vovk

j = integer("j")
vovk = runs(Vovk, a=a, outcomes=None)
vovks_rule = for_all(t, 1, T, y_hat[t] == vovk_prediction(t))
_predictions = function(t, vovk_prediction(t))
prior_leverage = function(t, x[t] @ pinv(A[t - 1]) @ x[t])
charged = function(T, sum_of(t, 1, T, y[t] ** 2 * leverage[t]))
refunded = function(T, sum_of(t, 1, T, vovk_prediction(t) ** 2 * prior_leverage[t]))

INSTANCES = [[1, 2], [2, 4], [1, 0], [-1, "1/2"]]  # the second is in the span of the first, the third is not
OUTCOMES = [1, "-1/2", "1/3", 1]


@lemma(vovk.follows, vovks_rule, title="The code of Vovk's algorithm follows its formula")
def vovk_follows_the_rule(p: Proof) -> Fact:
    return predicts(p, vovk, keeps_A(p, vovk), keeps_b(p, vovk))


def _exact_relative_loss(p: Proof) -> Facts:
    rule, holds = p.use(vovk_follows_the_rule), loss[j] - best_loss[j] == charged[j] - refunded[j]
    telescopes = p.induct(j, 0, T, holds, lambda: [p.use(best_loss_step, t=j)[2], rule(j)])
    kept = p.induct(j, 0, T, refunded[j] >= 0, lambda: p.use(gram_is_semidefinite, t=j - 1)[1][1](x[j]))
    return [telescopes, kept]


thm_3_2_i = Claim(
    "fw.thm-3.2-i",
    "Vovk's exact relative loss",
    about=vovk,
    given=[a >= 0, T >= 0],
    then=[relative_loss == charged[T] - refunded[T], relative_loss <= charged[T]],
    proof=_exact_relative_loss,
    reading="The infimum is the loss of A⁺b, by fw.eq-2.2. This proof treats a = 0 directly, with no limit.",
    examples=[{"a": each, "x": INSTANCES, "y": OUTCOMES} for each in (0, "1/2")],
    idea="The best loss in hindsight has a closed form, and a trial changes A by a matrix of rank one. So "
    "what each trial adds to the relative loss can be computed exactly. It is y² times the leverage, "
    "less a term that is never negative.",
)

thm_3_2_ii = Claim(
    "fw.thm-3.2-ii",
    "Leverages and the log determinant",
    given=[a > 0, T >= 0],
    then=total_leverage <= log_determinant,
    proof=lambda p: p.use(leverages_below_log_determinant),
    examples=[{"a": "1/2", "x": INSTANCES}],
    idea="Each instance divides det A by 1 − h, where h is its leverage. Since h ≤ −ln(1 − h), the "
    "leverages add up to at most the growth of ln det A.",
)


@inductive_lemma([a >= 0, T >= 0, outcomes_bounded], charged[T] <= Y**2 * total_leverage, j, 0, T)
def charge_is_bounded(p: Proof, _: Fact) -> Fact:
    """The charges y²h add up to at most Y² times the total leverage."""
    return p.use(outcome_is_bounded, t=j) * p.use(leverage_between_0_and_1, t=j)[0]


@lemma([a >= 0, T >= 0], substitute(relative_loss, {y_hat: _predictions}) <= charged[T])
def vovk_on_any_stream(p: Proof) -> Fact:
    """Theorem 3.2 (i), for Vovk's predictions on a stream that another learner is given."""
    run = {y_hat: _predictions, vovk.state.A: function(t, A[t - 1]), vovk.state.b: function(t, b[t - 1])}
    grown = p.for_all(t, 1, T)(lambda: p.have(A[t - 1] + outer(x[t], x[t]) == A[t]).map(pinv))
    return p.use(thm_3_2_i, grown, **by_names(run))[1]


def _logarithmic_bound(p: Proof) -> Facts:
    by_norms = p.use(diagonal_below_its_mean, p.use(largest_norm), R=X2[T])
    chain = [p.use(thm_3_2_ii)[0], p.use(determinant_below_diagonal)[1], by_norms]
    return [p.use(thm_3_2_i)[1], p.use(charge_is_bounded), *(Y**2 * each for each in chain)]


thm_3_1 = Claim(
    "fw.thm-3.1",
    "Vovk's logarithmic bound",
    about=vovk,
    given=[a > 0, T >= 0, outcomes_bounded],
    then=[
        relative_loss <= Y**2 * log_determinant,
        Y**2 * log_determinant <= Y**2 * ln(diagonal_product),
        Y**2 * ln(diagonal_product) <= n * Y**2 * ln(1 + T * X2[T] / (a * n)),
        relative_loss <= n * Y**2 * ln(1 + T * X2[T] / (a * n)),
    ],
    proof=_logarithmic_bound,
    reading="The three inequalities of the chain, and then its two ends.",
    examples=[{"a": "1/2", "Y": 1, "x": INSTANCES, "y": OUTCOMES}],
    idea="The relative loss is at most Y² times the total leverage. Each leverage is at most what its "
    "trial adds to ln det A, so the sum telescopes. Hadamard's inequality and that of the means then "
    "bound the determinant by the lengths of the instances.",
)


@for_each(t, 1, T)
def _rewriting(p: Proof) -> Fact:
    q, P, Q = prior_leverage[t], pinv(A[t]), pinv(A[t - 1])
    p.note(p.use(gram_is_semidefinite, t=t - 1)[1][1](x[t]))
    undone = [p.use(gram_is_invertible)[1].map(lambda z: b[t - 1] @ z @ Q @ x[t])]
    undone += [p.use(gram_is_invertible, t=t - 1)[0].map(lambda z: b[t - 1] @ P @ z @ x[t])]
    shrunk = vovk_prediction(t) * (1 + q) == ridge_prediction(t)
    scaled = p.have(shrunk, undone, why="Vovk's prediction is that of ridge regression, shrunk")
    return p.have(_rewritten, scaled.map(lambda z: z**2 * q / (1 + q) ** 2))


_by_ridge = ridge_prediction(t) ** 2 * prior_leverage[t] / (1 + prior_leverage[t]) ** 2
_rewritten = vovk_prediction(t) ** 2 * prior_leverage[t] == _by_ridge

eq_3_2 = Claim(
    "fw.eq-3.2",
    "The term (3.1), rewritten",
    given=a > 0,
    then=for_all(t, 1, T, _rewritten),
    proof=_rewriting,
    examples=[{"a": "1/2", "x": INSTANCES, "y": OUTCOMES}],
)
