"""Section 3: the bound (3.3) for ridge regression, which the paper cites without its tuning."""

from verify.vocabulary.fw import *

from tdcore import Ridge
from verify.lemmas.spans import G

j, K, W, X = integer("j"), real("K"), real("W"), real("X")
FEATURES = {"X": 5, "W": 2, "w": [1, -1], "x": [[3, 4], [1, 0], [-2, 1]]}
BOUNDS = {X: "a bound on the instances' lengths", W: "a bound on ‖w‖", K: "a bound on the loss of w"}
ridge_loss = function(T, sum_of(t, 1, T, (y[t] - ridge_prediction(t)) ** 2))
instances_bounded = for_all(t, 1, T, norm2(x[t]) <= X**2)


@lemma([a >= 0, T >= 0, instances_bounded], a * ridge_loss[T] <= (a + X**2) * best_loss[T])
def ridge_against_best(p: Proof) -> Fact:
    """Ridge regression's loss times a is at most the best loss times a + X²."""

    def step() -> Facts:
        short = p.use(leverage_of_a_short_instance, t=j, R=X**2) * p.square(y[j] - ridge_prediction(j))
        return [(a + X**2) * p.use(best_loss_step, t=j)[1], short]

    at_first = p.use(best_loss_in_closed_form, T=0) * (a + X**2)
    return p.induct(j, 0, T, a * ridge_loss[j] <= (a + X**2) * best_loss[j], step, at_first)


@lemma([loss_of(T)(w) <= 0], for_all(t, 1, T, y[t] == w @ x[t]))
@for_each(t, 1, T)
def fits_exactly(p: Proof) -> Fact:
    """Weights with no loss fit every outcome."""
    return p.use(root_within, p.use(one_error_is_below_the_loss), q=y[t] - w @ x[t], c=0)


unpenalised_loss = substitute(ridge_loss, {a: 0})


@lemma(
    [T >= 0, instances_bounded, loss_of(T)(w) <= 0],
    unpenalised_loss[T] <= X**2 * norm2(w),
    title="With no noise and no penalty, ridge regression loses at most X²‖w‖²",
)
def ridge_without_noise(p: Proof) -> Facts:
    """With a = 0 the weights are the part of w in the span, and each error lengthens them."""
    exact = p.use(fits_exactly)
    moment = p.induction(j, 0, T, b[j] == G[j] @ w)(lambda _: exact(j) * x[j])
    old, new = inside(j - 1, w), inside(j, w)

    def step() -> Facts:
        with p.quietly():
            within = p.use(inside_is_in_range, t=j - 1, u=w)
            later = p.use(later_pseudoinverse_is_smaller, a=0, s=j - 1, t=j, v=old, because=within)[0]
            seen = p.use(instance_in_range, a=0, s=j, t=j)[0]
            pairs, ranges = [(j - 1, old), (j, old), (j, x[j])], [within, later, seen]
            kept = [p.use(inside_keeps_inner_products, ranges, t=when, u=w, v=what) for when, what in pairs]
        commutes = p.use(pseudoinverse_commutes, a=0, t=j - 1).map(lambda z: x[j] @ z @ w)
        facts = [exact(j), kept[2], moment(j - 1).map(lambda z: z @ pinv(G[j - 1]) @ x[j]), commutes]
        miss = y[j] - substitute(ridge_prediction(j), {a: 0})
        error = p.have(miss == (new - old) @ x[j], facts, why="the new weights make no error")
        growth = p.have(norm2(new - old) == norm2(new) - norm2(old), kept[:2], why="Pythagoras")
        short = p.given(instances_bounded)(j) * p.square(new - old)
        return [error.map(lambda z: z**2), p.use(cauchy_schwarz, u=new - old, v=x[j]), short, X**2 * growth]

    contracts = p.use(pseudoinverse_contracts, a=0, t=T, u=w)
    shorter = contracts.rewrite(p.use(pseudoinverse_commutes, a=0, t=T).map(lambda z: z @ w))
    return [p.induct(j, 0, T, unpenalised_loss[j] <= X**2 * norm2(new), step), X**2 * shorter]


tuned = X * sqrt(K) / W
ridge = runs(Ridge, a=a, outcomes=None)
bound = loss_of(T)(w) + 2 * sqrt(K) * W * X + norm2(w) * X**2


@inductive_lemma([T >= 0, *ridge.follows], loss[T] == ridge_loss[T], j, 0, T)
def ridge_follows_its_rule(p: Proof, _: Fact) -> Fact:
    """The code of ridge regression has the loss of its formula."""
    known = keeps_A(p, ridge), keeps_b(p, ridge)
    solves = keeps(p, ridge.step.w, weights[t] == pinv(A[t - 1]) @ b[t - 1], *known)
    each = predicts(p, ridge, solves)
    return p.have(y_hat[j] == ridge_prediction(j), each(j))


def _tuned_bound(p: Proof) -> Facts:
    total = substitute(ridge_loss, {a: tuned})
    p.note(p.rule("square-root", p=K)[0])
    same = p.use(ridge_follows_its_rule, a=tuned)

    @p.assuming((X > 0) & (sqrt(K) > 0))
    def noisy() -> Fact:
        return p.have(
            total[T] <= bound,
            p.use(ridge_against_best, a=tuned) * (1 / tuned),
            p.use(best_loss_is_least, a=tuned) * (1 + X**2 / tuned),
            p.have(loss_of(T)(w) <= sqrt(K) ** 2) * (X**2 / tuned),
            p.given(norm2(w) <= W**2) * tuned,
            why="this a makes the two cross terms equal",
        )

    def featureless() -> Fact:
        return p.induct(j, 0, T, total[j] == loss_of(j)(w), lambda: p.rule("inner-product", u=x[j]))

    no_penalty = p.if_equal(tuned, 0, function(a, ridge_loss[T]))
    noiseless = p.assuming(sqrt(K) == 0)(lambda: [no_penalty.since(), p.use(ridge_without_noise)])
    return [same, noisy, noiseless, p.assuming(X == 0)(lambda: p.have(total[T] <= bound, featureless()))]


eq_3_3_ridge = Claim(
    "fw.eq-3.3-ridge",
    "The bound (3.3) for ridge regression",
    about=runs(Ridge, a=tuned, outcomes=None),
    given=[T >= 0, X >= 0, W > 0, instances_bounded, norm2(w) <= W**2, loss_of(T)(w) <= K],
    then=loss[T] <= bound,
    proof=_tuned_bound,
    reading="The paper says only that a depends on W and K. Here a = X√K/W, which needs W > 0. "
    "At K = 0 this is a = 0, and the prediction uses the pseudoinverse.",
    examples=[{**FEATURES, "K": 4, "y": [0, 2, -2]}, {**FEATURES, "K": 0, "y": [-1, 1, -3]}],
    symbols=BOUNDS,
)
