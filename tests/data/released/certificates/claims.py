"""The claims of the certificate files beside this one, as the first release had them."""

from fractions import Fraction

from tdcore import TD, TDStar, WidrowHoff
from verify import Claim, fw, sb
from verify.evaluation import Series
from verify.evaluation.models import Model
from verify.fw import T, gamma, t, weights, x, y, y_hat
from verify.language import VECTOR, for_all, norm2, real, sequence, sum_of, zero

HALF = Fraction(1, 2)
step, C = real("step"), real("C")

start = [weights[1] == zero(VECTOR), for_all(t, 1, T, y_hat[t] == weights[t] @ x[t])]
short = [T >= 1, step > 0, for_all(t, 1, T, step * norm2(x[t]) <= HALF)]
explicit = for_all(t, 1, T, weights[t + 1] == weights[t] + step * (y[t] - y_hat[t]) * x[t])
lms = Claim(
    "lms",
    about=fw.runs(WidrowHoff, step=step, outcomes=None, follows=[*start, explicit]),
    given=short,
    then=fw.loss[T] <= C * fw.loss_of(T)(fw.w) + norm2(fw.w) / step,
)

implicit = weights[t + 1] == weights[t] + step * (fw.r[t] + gamma * y_hat[t + 1] - y_hat[t]) * x[t]
td_star = Claim(
    "td-star",
    about=fw.runs(TDStar, follows=[*start, for_all(t, 1, T - 1, implicit)], step=step),
    given=[gamma == HALF, *short],
    then=fw.loss[T] <= C * fw.loss_of(T)(fw.w) + Fraction(4, 3) * norm2(fw.w) / step,
)

f = sb.f
products = sum_of(t, 1, T - 1, 2 * f[t - 1] * f[t + 1] - 2 * f[t] ** 2)
apart = Claim("apart", given=T >= 2, then=products <= f[0] ** 2 + f[T] ** 2)

budget = Claim(
    "budget",
    about=sb.discounted,
    given=[T >= 1, gamma == HALF, sb.regret <= 0, sb.each_step(sb.epsilon[t] == 0)],
    then=sb.error <= C * sb.error_star,
)

lam, kappa, z = real("lambda"), real("kappa"), sequence("z", VECTOR, 0, T)


def traces(value):
    entries = value(sb.x).entries.copy()
    for k in range(1, len(entries)):
        entries[k] = entries[k] + entries[k - 1] * value.real(gamma * lam)
    return [Series(entries, 0)]


follows = [z[0] == sb.x[0], sb.each_step(z[t + 1] == gamma * lam * z[t] + sb.x[t + 1])]
trace = Model("the eligibility trace", defines=[z], needs=[sb.x, gamma, lam], compute=traces, follows=follows)
update = [sb.w[0] == zero(VECTOR), sb.each_step(sb.w[t + 1] == sb.w[t] - step * sb.b[t] * z[t])]
td_lambda = Claim(
    "td-lambda",
    about=sb.runs(TD, follows=update, after=[sb.discounted, sb.linear_comparator, trace], step=step, lam=lam),
    given=[*sb.setting, step > 0, *(sb.each_state(step * norm2(each[t]) <= kappa) for each in (sb.x, z))],
    then=sb.error <= C * sb.error_star,
)
