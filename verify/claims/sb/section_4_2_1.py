"""Section 4.2.1: the closed form of implicit gradient descent."""

from verify.vocabulary.sb import *

import tdcore
from verify.claims.classic.gradient_steps import inexact_gradients_suffice
from verify.claims.sb.section_4_steps import *
from verify.lemmas.step_sizes import rate


def _objective(point: Term) -> Term:
    return norm2(point - w[t]) / 2 + step * loss(t)(point)


def _damped(size: Term) -> Term:
    return size / (1 + size * norm2(phi[t]))


def _closed_form(size: Term) -> Term:
    return w[t] - _damped(size) * residual(t)(w[t]) * phi[t]


def _projected(size: Term) -> list[Term]:
    """The printed update with this step, followed by the nearest point of F."""
    return [weights_in_set, first_order_condition(w[t + 1] - _closed_form(size))]


def _projects(size: Term) -> Model:
    return runs(tdcore.Implicit, after=[], step=size, printed=True, W=W, w0=w0)


_solves_22 = each_step(_objective(w[t + 1]) <= _objective(u))
_LINE = LINE | {"step": 1, "W": 1, "w0": [0], "u": ["2/3"]}
_closed_given = [*setting, step > 0, W > 0, norm2(w0) <= W**2, norm2(u) <= W**2]
eq_22 = Claim(
    "sb.eq-22",
    "The closed form of the implicit step",
    about=_projects(step),
    given=_closed_given,
    then=_solves_22,
    reading="The closed form of section 4.2.1 is followed by a projection on F, as section 4.4 says. "
    f"{IN_AN_RKHS}",
    erratum=Erratum(
        "misprint",
        "The closed form has μ for 2μ: it takes the gradient at half its size, as (39) does.",
        "The step is 2μ/(1 + 2μ‖φ‖²). For a step that leaves F, see sb.eq-22-projected.",
        survives="Inside F, the printed update solves (22) with half the step. It is stable and no-regret as "
        "printed: see sb.sec-4.2.1.",
    ),
    examples=[_LINE],
)

_free = define("free[#1]", t, _closed_form(2 * step), r"\hat{w}_{#1}")


def _corrected(free: Term, row: Term) -> Term:
    """The slope of the projection of `free` in the norm of I + 2μφφ′."""
    return w[t + 1] - free + 2 * step * ((w[t + 1] - free) @ row) * row


def next_gradient(row: Term) -> Term:
    """The gradient at w[t + 1] of the loss of step t."""
    return 2 * (residual(t)(w[t]) - move @ row) * row


def _lowest(slope: Term) -> Term:
    return for_any(u, implies(member(u), slope @ (u - w[t + 1]) >= 0))


_size = 1 + 2 * step * norm2(row)
_damped_step = _lowest(_corrected(w[t] - 2 * step / _size * residual(t)(w[t]) * row, row))
_steepest = w[t + 1] - w[t] + step * next_gradient(row)  # the slope of the objective


@lemma([step > 0, _damped_step], _lowest(_steepest))
def damped_step_is_implicit(p: Proof) -> Fact:
    """The damped step, projected in the right norm, is optimal for (22)."""

    def optimal() -> Fact:
        return p.have(_steepest @ (u - w[t + 1]) >= 0, p.given(_damped_step)(u).since())

    return p.for_any(u, given=member(u))(optimal)


def takes_implicit_steps(p: Proof, run: Run, direction: Term) -> list[Fact]:
    """With the step c/√(t + 1), the code stays in the ball, and steps along `next_gradient`."""
    inside, nearest = projected_at_the_rate(p, run)

    @p.for_all(t, 0, T - 1)
    def optimal() -> Fact:
        large_root(p, t + 1)
        facts = [nearest(t), p.sign(rate[t])]
        return p.use(damped_step_is_implicit, facts, outside=BALL[outside], step=rate[t], row=direction)

    return [inside, optimal]


@lemma(
    [step > 0, member(u), first_order_condition(_corrected(_free[t], phi[t]))],
    [each_step(_objective(_free[t]) <= _objective(u)), _solves_22],
)
@for_each(t, 0, T - 1)
def completing_the_square(p: Proof) -> list[Fact]:
    """The corrected closed form, projected in the right norm, solves (22)."""

    def above(point: Term) -> list[Fact]:
        return [p.square(u - point), step * p.square((u - point) @ phi[t])]

    free = p.have(_objective(_free[t]) <= _objective(u), above(_free[t]), why="the gradient is 0 there")
    optimal = p.use(damped_step_is_implicit, p.at(t), row=phi[t])(u).since()
    return [free, p.have(_objective(w[t + 1]) <= _objective(u), optimal, above(w[t + 1]))]


_implicit = runs(tdcore.Implicit, after=[], step=step, W=W, w0=w0)
eq_22_fixed = Claim(
    "sb.eq-22.fixed",
    "The closed form of the implicit step, corrected",
    about=_implicit,
    given=_closed_given,
    **on_any_set(completing_the_square, lambda p: projected(p, _implicit)),
    reading="The free minimiser is the closed form with 2μ for μ, and the learner projects it on F in the "
    f"norm of I + 2μφφ′. {ANY_SET} {IN_AN_RKHS}",
    examples=[_LINE, STREAM | {"step": 1, "W": "1/2", "w0": [0, "1/2"], "u": ["2/5", "1/5"]}],
)

_in_an_rkhs = runs(tdcore.KernelImplicit, linear=False, after=[], kernel="linear", step=step, W=W)


def _in_coordinates(p: Proof) -> list[Fact]:
    values = {**BALL, w: _in_an_rkhs.state.f}
    return [applied(p, completing_the_square, projected(p, _in_an_rkhs, "f"), values)]


eq_22_kernel = Claim(
    "sb.eq-22.kernel",
    "The kernel learner solves (22) on the ball, with the linear kernel",
    about=_in_an_rkhs,
    given=[*setting, step > 0, W > 0, norm2(u) <= W**2],
    then=substitute(_solves_22, {w: _in_an_rkhs.state.f}),
    proof=_in_coordinates,
    reading=f"The learner starts from f = 0, and takes the corrected step of sb.eq-22.fixed. {IN_AN_RKHS}",
    examples=[STREAM | {"step": 1, "W": "1/2", "u": ["2/5", "1/5"]}],
)

_EDGE = {"gamma": 0, "x": [[1, 0], [0, 0]], "r": [2], "step": 1, "W": 1, "w0": [0, 1], "u": ["12/13", "5/13"]}
eq_22_projected = Claim(
    "sb.eq-22-projected",
    "Projecting the closed form solves (22)",
    about=_projects(2 * step),
    given=_closed_given,
    then=_solves_22,
    reading="The paper does not say this, but a reader might assume it: section 4.4 and its footnote follow "
    "the closed form with the L2 projection, and section 4.2 is about the minimiser of (22). The step is "
    "doubled here, so that the misprint of sb.eq-22 plays no part.",
    erratum=Erratum(
        "caution",
        "The closed form and then the L2 projection is not the same learner as (22). The objective curves "
        "more along φ than across it, so its minimiser over F need not be the point of F nearest to its free "
        "minimiser.",
        "To solve (22) over F, project in the norm of I + 2μφφ′.",
        survives="All that the paper says of the projected learner: it too is stable and no-regret "
        "(sb.sec-4.2.1). The two agree whenever the step stays in F.",
    ),
    examples=[_EDGE],
    symbols={step: "the paper's step μ"},
)
eq_22_projected_fixed = Claim(
    "sb.eq-22-projected.fixed",
    "Projecting the closed form in the right norm solves (22)",
    about=eq_22_fixed.about,
    given=_closed_given,
    then=_solves_22,
    proof=lambda p: p.use(eq_22_fixed)[-1],
    reading=f"This is the learner's code, on the ball. For any convex F, see sb.eq-22.fixed. {IN_AN_RKHS}",
    examples=[_LINE, _EDGE],
)

# The printed update is a gradient step, shorter than μ by a share of order μ. That costs the second term.
_cost = G**2 / 4 + 2 * W * G * longest_phi**2


@lemma(
    [*standing, step > 0, bounded_set, member(w_star), *_projected(rate[t]), *linear],
    guarantee(4 * W**2, G / 2, _cost),
)
def printed_steps_are_stable_and_no_regret(p: Proof) -> Facts:
    """The printed closed form, then a projection, is stable and no-regret."""
    usual, damping = p.use(the_bellman_loss_qualifies), rate[t] * norm2(phi[t])
    damped, lag = gradient(t)(w[t]) / (1 + damping), 4 * W * G * longest_phi**2

    @p.for_all(t, 0, T - 1)
    def nearly_the_gradient() -> list[Fact]:
        short = p.have(norm2(damped) <= G**2, usual[2](t), p.sign((2 + damping) * damping * norm2(damped)))
        apart = [usual[0], usual[1](w[t], w_star).since()]
        steep = p.use(inner_product_within, [short, apart], u=damped, v=w[t] - w_star, c=G, d=2 * W)[1]
        lost = [damping * steep, rate[t] * W * G * p.use(phi_is_short)[0], convex(p)]
        return [short, p.have(step_regret <= damped @ (w[t] - w_star) + lag * rate[t] / 2, lost)]

    facts, slope = [usual[1], nearly_the_gradient], function(t, damped)
    return guaranteed(p, cite(p, inexact_gradients_suffice, facts, g=slope, step=step / 2, lag=lag))


_as_printed = runs(
    tdcore.Implicit, after=[linear_comparator], step=step, schedule="sqrt-t", printed=True, W=W, w0=w0
)
sec_4_2_1 = Claim(
    "sb.sec-4.2.1",
    "The printed closed form, then a projection, is stable and no-regret",
    about=_as_printed,
    given=[*standing, step > 0, norm2(w0) <= W**2, comparator_bounded],
    **on_any_set(printed_steps_are_stable_and_no_regret, lambda p: projected_at_the_rate(p, _as_printed)),
    reading="This is the learner of sections 4.2.1 and 4.4, as printed. It does not solve (22), so it has "
    "its own proof, which is not in the papers. The bounds are (17), (4) and (2). "
    f"{FALLING} {ANY_SET} {IN_AN_RKHS}",
    examples=[BOUNDED | {"step": 1, "w0": [0, "1/2"], "w_star": ["3/5", 0]}],
)
