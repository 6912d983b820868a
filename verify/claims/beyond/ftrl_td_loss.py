"""On the TD loss with γ ≥ 1/2, FTRL is stable and no-regret, yet no constant bounds its prediction error."""

from fractions import Fraction

from verify.vocabulary.sb import *

from verify.claims.beyond.td_loss import FOLLOW_UP
from verify.claims.sb.section_4_1_regret import *

ftrl_td_loss = Claim(
    "beyond.ftrl-td-loss",
    "FTRL is stable and no-regret on the TD loss",
    **stable_and_no_regret("td", td_regret),
    reading="Not in the papers. This is sb.sec-4.1 on the loss (26), by the same proof. The run starts from "
    "w = 0, with the regulariser σ‖w‖²/2, on the ball of radius W.",
)

(run,) = ftrl_td_loss.about
N, k, q, one = integer("N"), integer("k"), real("q"), unit(1)
penalty, target = sigma / (2 * mu), ROWS_AND_TARGETS["td"][1]
weight = function(t, penalty + t)  # that of the mean, at step t
past_targets, past_squares = (function(t, sum_of(t, 0, t - 1, each)) for each in (target, v[t] ** 2))
one_feature, between_0_and_1 = each_state(x[t] == one), each_state((v[t] >= 0) & (v[t] <= 1))
_stream = [*positive, W * (1 - gamma) >= 1, one_feature, recurrence, between_0_and_1, v[0] == 1]


@lemma([*_stream, *run.follows, k >= 1, k <= T, q >= 0, q <= W, past_targets[k] == weight[k] * q], f[k] == q)
def the_leader_is_the_mean(p: Proof) -> Fact:
    """FTRL predicts the penalised mean of its targets, if that is in the ball."""
    p.note(p.have(norm2(one) == 1))
    own, least = w[k] @ one, ridge_leads(p, run, x[t], target)[1](k - 1)(q * one).since()
    losses_of = function(u, sum_of(t, 0, j, (u @ x[t] - target) ** 2))
    rise = (j + 1) * (own**2 - q**2) - 2 * (own - q) * past_targets[j + 1]
    rises = p.induct(j, -1, k - 1, losses_of(w[k]) - losses_of(q * one) == rise)
    flat = p.have(weight[k] * (own - q) ** 2 <= 0, least, rises, penalty * p.square(w[k] - own * one))
    same = p.use(root_within, flat * (1 / weight[k]), q=own - q, c=0)
    return p.have(f[k] == q, same, p.given(one_feature)(k), p.given(linear_predictors[0])(k))


_remembers = gamma * (1 - v[t]) + (1 - gamma) * past_squares[t] <= past_targets[t]
_averages = all_of(past_targets[t] == weight[t] * f[t], f[t] >= 0, f[t] <= W, _remembers)
_own_target = target == v[t] - gamma * v[t + 1] + gamma * f[t]


@lemma([*_stream, *run.follows], [each_state(_averages), each_step(_own_target)])
def predictions_are_means(p: Proof) -> list[Fact]:
    """FTRL's predictions are means in [0, W] that remember the past outcomes."""
    known = p.for_all(t, 0, T - 1)(lambda: p.have(_own_target, p.given(linear_predictors[0])(t)))

    @p.induction(t, 0, T, _averages)
    def each(before: Fact) -> Facts:
        old, new = p.given(between_0_and_1)(t - 1), p.given(between_0_and_1)(t)
        low = p.have(_remembers, before[3], known(t - 1), gamma * before[1], old[0] * old[1] * (1 - gamma))
        signed = p.have(past_targets[t] >= 0, low, p.sign((1 - gamma) * past_squares[t]), gamma * new[1])
        held = [before[0], before[2] * (weight[t - 1] + gamma), known(t - 1), gamma * new[0]]
        within = [fact * (1 / weight[t]) for fact in (signed, p.have(past_targets[t] <= weight[t] * W, held))]
        return [low, within, p.use(the_leader_is_the_mean, within, k=t, q=past_targets[t] / weight[t])]

    return [each, known]


_least = (1 - gamma) ** 2 / 4 * error_star  # a floor under weight·f², from step N on
falls_silent = for_all(t, N, T - 1, v[t] == 0)
_a_burst = [N < T, falls_silent, penalty <= N, 2 * error_star >= N]


def _fades_slowly(p: Proof) -> Facts:
    averages, targets = (p.use(predictions_are_means)[k] for k in (0, 1))
    p.note(p.sign(penalty))
    squares = summed(p, error_star == past_squares[T], lambda: p.given(*linear_comparator.follows)(t))
    same = p.induct(t, N, T, past_squares[t] == past_squares[N])
    burst = [averages(N), (1 - gamma) * squares, (1 - gamma) * same]
    large = p.have((1 - gamma) * error_star <= weight[N] * f[N], burst)
    squared = large * p.have(large.left + large.right >= 0, large, p.sign(large.left))
    short = p.have(weight[N] <= 4 * error_star) * _least
    first = p.have(weight[N] * _least <= large.right**2, squared, short)

    @p.induction(t, N, T - 1, _least <= weight[t] * f[t] ** 2, first * (1 / weight[N]))
    def stays_large(_: Fact) -> Facts:
        known = [averages(t)[0], averages(t - 1)[0], targets(t - 1)]
        fades = p.have(weight[t] * f[t] == (weight[t - 1] + gamma) * f[t - 1], known)
        spare = p.sign(((2 * gamma - 1) * weight[t - 1] + gamma**2) * f[t - 1] ** 2)
        return [each * (1 / weight[t]) for each in (fades.map(lambda z: z**2), spare)]

    def each_error() -> Facts:
        gain = p.use(logarithm_gains, low=weight[t + 1], high=weight[t])
        return [stays_large(t) * (1 / weight[t]), _least * gain]

    so_far = _least * (ln(weight[t + 1]) - ln(weight[N])) <= sum_of(t, 0, t, e[t] ** 2)
    errors = p.induct(t, N - 1, T - 1, so_far, each_error)
    ratio = T / (2 * N)
    product = p.rule("logarithm-of-a-product", p=ratio, q=weight[N])
    below = p.use(logarithm_is_monotone, low=ratio * weight[N], high=weight[T])
    return [errors, _least * product, _least * below]


ftrl_td_loss_fails = Claim(
    "beyond.ftrl-td-loss.counterexample",
    "For γ ≥ 1/2, no constant bounds the prediction error of FTRL on the TD loss",
    about=run,
    given=[*_stream, *_a_burst, gamma >= Fraction(1, 2), w_star == zero(VECTOR)],
    then=(1 - gamma) ** 2 / 4 * ln(T / (2 * N)) * error_star <= error,
    proof=_fades_slowly,
    reading="Not in the papers. The outcomes lie in [0, 1], start at 1, and are 0 from step N on. Let them "
    "be 1 for the last half of the first N steps, and let T = KN. With μ = 1/√T the hypotheses hold for all "
    "large N, and the mean error of w* = 0 is at least 1/(2K). So for every C, a fixed K keeps the mean "
    "error above C times that, by a margin that does not fall with T, although beyond.ftrl-td-loss applies. "
    "Repeating this with ever larger N gives one endless stream, on which (3) fails. These two consequences "
    f"are argued here, and not checked. {FOLLOW_UP}",
    examples=[
        {"gamma": "1/2", "N": 1, "x": [[1]] * 9, "v": [1] + [0] * 8, "r": [1] + [0] * 7}
        | {"step": "1/2", "sigma": 1, "W": 2, "w_star": [0]}
    ],
    draw={x: function(t, one), r: function(t, v[t] - gamma * v[t + 1]), w_star: zero(VECTOR)},
    idea="With one constant feature, FTRL predicts the mean of its past targets r + γf. Those hold its "
    "own past predictions, so once the outcomes fall to 0 its error fades only like t^(γ − 1). For γ "
    "≥ 1/2 the squares of such errors have no finite sum.",
    symbols={N: "the step from which the outcomes are 0"},
)
