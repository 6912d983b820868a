"""From the prior to the posterior: given the past, y_t is 1 with the chance (B.4).

Bayes' rule gives this after each sequence y′ of outcomes. The sequences are then merged, two at a time.
"""

from verify.lemmas.beta_counts import *

merged, y3 = integer("merged"), symbol("y3", y.sort, "y''")
_trial = [*LAWS, t >= 1, t <= N, known(g, t, t - 1)]
_error = g_value * (y[t] - bayes)
_ends_in_one = binary & (y2[t] == 1)


def _on(outcomes: Term, last: Term) -> Term:
    return cases(same_outcomes(outcomes, last), 1, 0)


@lemma([m >= 1, for_all(k, 1, m - 1, y3[k] == y2[k])], _on(y3, m) == cases(y[m] == y3[m], _on(y2, m - 1), 0))
def one_more_outcome(p: Proof) -> Facts:
    """Matching m outcomes is matching m − 1 and then the last."""
    longer, shorter = same_outcomes(y3, m), same_outcomes(y2, m - 1)
    more = p.assuming(shorter & (y[m] == y3[m]))(lambda: p.have(longer))
    return [p.assuming(longer)(lambda: [p.given(longer)(m), p.have(shorter)]), more]


@lemma([*_trial, _ends_in_one], E(_on(y2, t - 1) * _error) == 0)
def fair_after_these_outcomes(p: Proof) -> list[Fact]:
    """The Bayes error has mean zero after any given outcomes."""
    weight, chance = g(x)(y2), substitute(bayes, {y: y2})
    then_one = p.given(mixture_law)(function(x, weight), y2).since()(t)
    so_far = p.given(mixture_law)(function(x, weight * chance), y2).since()(t - 1)

    @E.pointwise(p, E(_on(y2, t - 1) * _error) == then_one.left - so_far.left)
    def by_outcomes() -> list[Fact]:
        ones = p.assuming(same_outcomes(y2, t - 1))(lambda: p.use(counts_agree, m=t, t=t - 1, x2=x)[0])
        same = p.assuming(ones.left)(lambda: p.given(known(g, t, t - 1))(x, y, x, y2).since())
        return [ones, same, p.use(one_more_outcome, m=t, y3=y2), p.given(possible)(t)[1]]

    @E.pointwise(p, then_one.right == so_far.right, why="Bayes' rule, and (B.2)")
    def by_the_prior() -> list[Fact]:
        integral = p.given(prior_law)(x, y2).since()
        return [weight * p.use(bayes_rule, y=y2), integral(t), integral(t - 1)]

    return [by_outcomes, then_one, so_far, by_the_prior]


@lemma(_trial, E(_error) == 0, title="The Bayes predictor is the mean of the outcome, given the past")
def posterior_mean(p: Proof) -> Facts:
    def fair_after(last: Term) -> Term:
        return for_any(y2, implies(_ends_in_one, E(_on(y2, last) * _error) == 0))

    last, always_one = t - merged, function(k, 1)
    both = [function(k, cases(k == last, outcome, y2[k])) for outcome in (0, 1)]

    def either() -> Facts:
        return [p.given(possible)(last)[1], *(p.use(one_more_outcome, m=last, y3=each) for each in both)]

    def merge(before: Fact) -> Fact:
        halves, whole = [before(each).since() for each in both], E(_on(y2, last - 1) * _error)
        return p.have(whole == 0, E.pointwise(p, whole == halves[0].left + halves[1].left)(either), halves)

    unmerged = p.for_any(y2, given=_ends_in_one)(lambda: p.use(fair_after_these_outcomes))
    shorter = p.induction(merged, 0, t - 1, fair_after(t - 1 - merged), base=unmerged)(
        lambda before: p.for_any(y2, given=_ends_in_one)(lambda: merge(before))
    )
    everywhere, vacuous = shorter(t - 1)(always_one).since(), p.have(same_outcomes(always_one, t - t))
    return [everywhere, E.pointwise(p, E(_error) == everywhere.left)(lambda: vacuous)]
