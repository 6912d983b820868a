"""No tuning of a gives Vovk's algorithm a bound like (3.3). Sections 3 and 10 conjecture that one does."""

from fractions import Fraction

from verify.vocabulary.fw import *

from verify.claims.fw.section_3 import vovk, vovk_follows_the_rule, vovks_rule
from verify.lemmas.semidefinite import in_range

j, L, u = integer("j"), real("L"), vector("u")


def _examples(value: Evaluator) -> list[Series]:
    basis, length = value.arithmetic.identity(value.n), value(T)
    return [Series(basis[1 : length + 1] + basis[0], 1), Series(value.arithmetic.array([1] * length), 1)]


described = for_all(t, 1, T, (x[t] == unit(1) + unit(t + 1)) & (y[t] == 1))
family = Model("x[t] = e[1] + e[t + 1] and y[t] = 1", [x, y], [T], _examples, follows=[described])
in_the_family = [described, n >= T + 1]
closed_form = function(t, (t - 1) * a / ((a + 1) * (a + t + 1)))


@lemma([*in_the_family, t >= 1, t <= T], [norm2(x[t]) == 2, unit(1) @ x[t] == 1, b[t] == b[t - 1] + x[t]])
def one_instance(p: Proof) -> Fact:
    """Each instance has the squared length 2, and the first coordinate 1."""
    return p.given(described)(t)


@lemma([*in_the_family, t >= 1, t <= T], [b[t - 1] @ x[t] == t - 1, A[t - 1] @ x[t] == a * x[t] + b[t - 1]])
def earlier_instances(p: Proof) -> Fact:
    """How the earlier instances' A and b meet a new one."""
    holds = (b[j] @ x[t] == j) & (A[j] @ x[t] == a * x[t] + b[j])
    return p.induct(j, 0, t - 1, holds, lambda: [p.have(x[j] @ x[t] == 1), p.given(described)(j)[1]])


@inductive_lemma(
    [*in_the_family, t >= 0, t <= T], [A[t] @ b[t] == (a + t + 1) * b[t], norm2(b[t]) == t * (t + 1)], j, 0, t
)
def b_is_an_eigenvector(p: Proof, _: Fact) -> Facts:
    """On these examples, b is an eigenvector of A."""
    return [p.given(described)(j)[1], p.use(one_instance, t=j)[0], p.use(earlier_instances, t=j)]


@lemma(
    [*in_the_family, a >= 0, t >= 1, t <= T, in_range(u, A[t])],
    u @ pinv(A[t]) @ x[t] == ((a + t) * (u @ x[t]) - u @ b[t - 1]) / ((a + 1) * (a + t + 1)),
    title="The closed form of u′A⁺x, for u in the range of A",
)
def against_the_instance(p: Proof) -> Fact:
    """A[t] takes (a + t + 1)x[t] − b[t] to a multiple of x[t]."""
    own, preimage, size = p.use(one_instance), (a + t + 1) * x[t] - b[t], (a + 1) * (a + t + 1)
    image = p.have(A[t] @ x[t] == (a + 1) * x[t] + b[t], p.use(earlier_instances)[1], own[0], own[2])
    solves = p.have(A[t] @ preimage == size * x[t], (a + t + 1) * image, p.use(b_is_an_eigenvector)[0])
    facts = [solves.map(lambda z: u @ pinv(A[t]) @ z), p.given(in_range(u, A[t])).map(lambda z: preimage @ z)]
    return p.have(size * (u @ pinv(A[t]) @ x[t]) == u @ preimage, facts).rewrite(own[2]) * (1 / size)


@lemma([*in_the_family, a >= 0, t >= 1, t <= T], vovk_prediction(t) == closed_form[t])
def prediction_in_closed_form(p: Proof) -> Facts:
    """Vovk's prediction on these examples, in closed form."""
    value = p.use(against_the_instance, p.use(b_in_range, s=t - 1), u=b[t - 1])
    return [value, p.use(earlier_instances)[0], p.use(b_is_an_eigenvector, t=t - 1)[1]]


@lemma([a >= 0, T >= 1, L >= 1, T / (a + 1) ** 2 <= L, (a + 2) * T / (a + T + 2) <= L], T <= 4 * L**3)
def one_of_two_bounds_is_large(p: Proof) -> Facts:
    """Whatever a is, a loss above both lower bounds is at least (T/4)^(1/3)."""
    squared = p.assuming(a + 1 <= 2 * L)(lambda: p.given(a + 1 <= 2 * L) * (L * (a + 1 + 2 * L)))
    small_penalty = p.have(implies(squared.left, T <= 4 * L**3), squared)
    slow = p.given((a + 2) * T / (a + T + 2) <= L) * (a + T + 2)
    return [small_penalty, p.have(implies(a + 1 > 2 * L, T <= 2 * L), slow), p.given(L >= 1) * (L**2 + L)]


grows = [
    for_all(t, 1, T, norm2(x[t]) == 2),
    loss_of(T)(unit(1)) == 0,
    for_all(t, 1, T, y_hat[t] == closed_form[t]),
    implies(T >= 3, loss[T] > 2),
    4 * loss[T] ** 3 >= T,
]


@lemma([*in_the_family, a >= 0, T >= 1, vovks_rule], grows)
def loss_grows(p: Proof) -> Facts:
    """On these examples, Vovk's algorithm loses at least (T/4)^(1/3) and e₁ nothing."""
    predictions = p.have(grows[2], p.for_all(t, 1, T)(lambda: p.use(prediction_in_closed_form)))

    def loses(trial: Term, least: Term, surplus: Term) -> Fact:
        """At this trial the error is `least` plus a `surplus`, and neither is negative."""
        error = p.have(y[trial] - y_hat[trial] == least + surplus, predictions(trial))
        rest = p.sign(surplus * (2 * least + surplus))
        return p.have(least**2 <= (y[trial] - y_hat[trial]) ** 2, error.map(lambda z: z**2), rest)

    def slowly() -> Facts:
        least = (a + 2) / (a + j + 1)
        return [loses(j, least, (j - 1) / ((a + 1) * (a + j + 1))), p.sign(least**2 / (a + j + 2))]

    def from_then_on(trial: int, holds: Term, base: Facts) -> Fact:
        return p.induct(j, trial, T, holds, lambda: p.square(y[j] - y_hat[j]), base)

    holds, first = j / (a + 1) ** 2 <= loss[j], loses(term(1), term(1), term(0))
    shrunk = p.induct(j, 0, T, holds, lambda: loses(j, 1 / (a + 1), a * (a + 2) / ((a + 1) * (a + j + 1))))
    slow = p.induct(j, 0, T, (a + 2) * j / (a + j + 2) <= loss[j], slowly)

    @p.assuming(T >= 3)
    def already_broken() -> Fact:
        second = loses(term(2), term(Fraction(3, 4)), (a**2 + 3) / (4 * (a + 1) * (a + 3)))
        third = loses(term(3), term(Fraction(3, 4)), ((2 * a - 3) ** 2 + 7) / (16 * (a + 1) * (a + 4)))
        return from_then_on(3, loss[j] > 2, [first, second, third, p.unfold(loss[3])])

    with p.quietly():
        family = [p.have(grows[0]), p.induct(j, 0, T, loss_of(j)(unit(1)) == 0)]
    large = p.use(one_of_two_bounds_is_large, [shrunk, slow, from_then_on(1, loss[j] >= 1, first)], L=loss[T])
    return [family, predictions, already_broken, large]


vovk_tuning = Claim(
    "beyond.vovk-tuning",
    "No choice of a gives Vovk's algorithm the bound (3.3)",
    about=[family, vovk],
    given=[a >= 0, T >= 1, n >= T + 1],
    then=grows,
    proof=lambda p: p.use(loss_grows, because=p.use(vovk_follows_the_rule)),
    reading="Not in the papers. With w = e₁, K = 0, W = 1 and X² = 2, the right side of (3.3) is 2 at every "
    "T. Three trials exceed it for every a. The loss is at least (T/4)^(1/3), so no multiple of the bound "
    "holds either, even if a depends on T. The dimension grows with T, as (3.3) allows.",
    examples=[{"a": 1, "T": 3, "n": 4}, {"a": 0, "T": 4, "n": 5}],
    idea="Each instance has one coordinate that all of them share, and one of its own. The shared one "
    "predicts every outcome. A small a lets the other shrink the prediction, and a large a learns "
    "slowly.",
)
