"""One call turns an optimiser's regret and movement into a guarantee on its predictions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from verify.vocabulary.sb import *

from tdcore import InputError
from tdcore.learner import require_choice
from verify import oco
from verify.claims.beyond.td_loss import FOLLOW_UP
from verify.claims.beyond.two_losses import LOSSES, E, Loss
from verify.claims.sb.section_4 import B, G, standing
from verify.claims.sb.section_4_sets import BALL, applied, the_ball_qualifies
from verify.claims.sb.section_4_steps import the_set_is_narrow
from verify.lemmas.growth import why_sublinear
from verify.lemmas.iterates import in_the_set
from verify.oco import i, outside, w0
from verify.statements.claim import caller

READING = (
    "Not in the papers. ρ is the optimiser's bound on its regret, and S that on the sum of its squared moves."
)
LIMIT = (
    " Of the stream, the slack depends only on T, n, γ, X and R, and slack/T tends to 0. So over runs of "
    "growing length, the mean error is in the limit at most C times that of w*."
)
PROVISO = " That needs {} at every large T, with the other variables fixed, which is not checked."
NO_LIMIT = " The slack is not shown to grow more slowly than T, so no limit is stated."
# The names that a guarantee uses for the stream, and for the quantities that it defines.
TAKEN = {"gamma", "X", "R", "W", "x", "r", "v", "f", "f_next", "f_star", "tail", "t", "B", "C", "E", "G", "θ"}


def _of_T(name: str, formula: Term, latex: str = "") -> Term:
    return define(f"{name}[#1]", T, formula, f"{latex or name}_{{#1}}")[T]


def guarantee(
    id: str,
    title: str,
    run: Run,
    given: Sequence[Term],
    rho: Term,
    S: Term,
    argue: Script,
    beta: Term | None = None,
) -> Claim:
    """The prediction error of a learner with weights, run by `sb.runs`.

    `argue` shows that the weights and w* have norm at most W, that the movement is at most S, and that
    `Loss.regret` is at most rho, with θ = 2βB², or 0 without β.
    """
    loss = LOSSES[run.parameters["loss"], beta is not None]
    theta: Value = 0 if beta is None else define("θ", [], 2 * beta * B**2, r"\theta")
    given = [*standing, outcomes_bounded, *given, *([] if beta is None else [loss.allows(beta, 2 * B**2)])]
    factor, rest, moved = loss.parts(theta, _of_T("ρ", rho, r"\rho"), _of_T("S", S))
    C, M, K = define("C", [], factor), _of_T("M", rest), _of_T("K", moved)
    slack = _of_T("slack", M + K + 2 * E * sqrt(T * K), r"\mathrm{slack}")
    why = why_sublinear(slack)

    def room(p: Proof) -> None:
        if beta is not None:
            small = p.given(loss.allows(beta, 2 * B**2)) * (2 * B**2)
            p.note([p.have(loss.allows(term(theta)), small), p.sign(theta)])
        with p.quietly():
            p.note([loss.has_room(p, theta), p.sign(G)])

    about = f"The slack in the guarantee for {run.name} on {loss.title} is sublinear"

    @lemma([each for each in given if T not in each.free], sublinear(slack), about)
    def the_slack_is_sublinear(p: Proof) -> Facts:
        room(p)
        return why and why(p)

    def proof(p: Proof) -> Facts:
        room(p)
        bounds = p.use(loss.bounds_the_error, argue(p), theta=theta, rho=rho, S=S)
        return [bounds, p.use(the_slack_is_sublinear) if why else []]

    on_T = [each for each in given if T in each.free and not _depends_on_the_run(each)]
    proviso = " and ".join(str(each) for each in on_T if each is not (T >= 1))
    limit = (LIMIT + (proviso and PROVISO.format(proviso))) if why else NO_LIMIT
    A = C * error_star + M
    bounds = [(A >= 0) & (K >= 0), error <= C * error_star + slack, error <= (sqrt(A) + sqrt(K)) ** 2]
    return Claim(
        id,
        title,
        about=run,
        given=given,
        then=[sublinear(slack), *bounds] if why else bounds,
        proof=proof,
        reading=READING + limit + (f" {FOLLOW_UP}" if loss.name == "td" else ""),
        idea="The optimiser's regret, at most ρ, bounds its loss by the comparator's. Its movement, at most "
        "S, bounds the instability. As in Theorem 3.3, these two bound the prediction error.",
        origin=caller(__file__),
    )


def _depends_on_the_run(formula: Term) -> bool:
    return any(isinstance(each.sort, tuple) for each in formula.free)


def _bound_on(bound: Claim, what: str, *quantities: Term) -> Term:
    for each in reversed(bound.then):
        if each.op == "<=" and each.args[0] in set(quantities) and not _depends_on_the_run(each.args[1]):
            return each.args[1]
    raise InputError(f"{bound.id} must conclude `{what} <= ...`, with no sequence on the right side")


def _optimiser_of(bound: Claim) -> oco.Optimisation:
    if not (
        isinstance(bound, Claim) and len(bound.runs) == 1 and isinstance(bound.runs[0], oco.Optimisation)
    ):
        raise InputError("predicts_well takes a claim about one optimiser, as run by oco.runs")
    run = bound.runs[0]
    if run.over not in (oco.convex_set, oco.l2_ball, oco.l1_ball):
        raise InputError(
            f"{bound.id} must be over convex_set, l2_ball or l1_ball, which bound the predictions"
        )
    if run.losses and run.losses.curvature is None:
        raise InputError(f"{bound.id} is about {run.losses.name}, and neither loss is one of those")
    if run.parameters.get("printed", run.learner.printed):  # type: ignore[attr-defined]
        raise InputError(f"{run.name} takes the gradient at half its size: give it printed=False")
    return run


def _on_the_loss(run: oco.Optimisation, loss: Loss) -> dict[Term, Term]:
    """What the optimiser's symbols stand for. Any convex set becomes the ball of radius W."""
    values = {oco.g: function(t, loss.gradient), oco.G: G}
    if run.over is oco.convex_set:
        values |= {outside: term(BALL[outside]), oco.D: 2 * W, oco.shape: term(0)}
    return values


def _tuned(bound: Claim, over: oco.Set, tuning: dict[str, Value]) -> tuple[dict[Term, Term], set[Term]]:
    """The values of the bound's own variables, and the variables that those values bring in."""
    words = {T, oco.g, oco.G, w0, w_star}.union(*(each.free for each in over.setting))
    own = {name_of(each): each for each in bound.inputs if each not in words}
    if unknown := sorted(tuning.keys() - own.keys()):
        raise InputError(f"{unknown[0]} cannot be tuned. {bound.id} lets you tune {', '.join(own) or 'none'}")
    tuned = {own[name]: term(value) for name, value in tuning.items()}
    chosen = set().union(*(each.free for each in tuned.values())) - {T, gamma, X, R, W, oco.G}
    chosen -= {oco.D} & words
    if unfit := sorted(name_of(each) for each in chosen if each.sort not in (REAL, INT) or each is t):
        raise InputError(f"a tuning is fixed before the run, from numbers, so it cannot mention {unfit[0]}")
    if clash := sorted(TAKEN & {*(own.keys() - tuning.keys()), *map(name_of, chosen)}):
        raise InputError(f"{clash[0]} means something else in the guarantee, so rename that variable")
    return tuned, chosen


@lemma([oco.G >= 0, oco.gradients_bounded], oco.coordinates_bounded)
@for_each(t, 0, T - 1)
@for_each(i, 1, n)
def coordinates_are_smaller(p: Proof) -> Fact:
    """A bound on the gradients' length bounds their coordinates."""
    return p.have(absolute(entry(oco.g[t])) <= oco.G, p.use(entry_within, u=oco.g[t], c=oco.G))


@cache
def _stays_in_the_set(bound: Claim) -> Lemma:
    run = _optimiser_of(bound)
    title = f"The iterates of {run.name} stay in the set"

    @lemma([*run.over.setting, *run.follows], each_state(run.over.contains(w[t])), title)
    def projections_stay_in_the_set(p: Proof) -> Fact:
        return in_the_set(p, run)

    return projections_stay_in_the_set


def predicts_well(
    bound: Claim, loss: str, id: str = "", title: str = "", inside: Lemma | None = None, **tuning: Value
) -> Claim:
    """The guarantee of an optimiser on the "bellman" or the "td" loss, with its proof.

    `bound` concludes `movement <= S` and `regret <= ρ`. If the optimiser does not end each step with a
    projection, `inside` must show that its iterates stay in the set, whatever the gradients are.
    `tuning` gives values to its variables, as in eta=c / sqrt(T). This c is taken to be positive.
    """
    optimiser = _optimiser_of(bound)
    require_choice("the loss", loss, ("bellman", "td"))
    rho = _bound_on(bound, "regret", oco.regret, oco.linearised_regret)
    S = _bound_on(bound, "movement", movement)
    own = oco.regret if (oco.regret <= rho) in set(bound.then) else oco.linearised_regret
    curvature = optimiser.losses.curvature if optimiser.losses and own is oco.regret else term(0)
    kind, over = LOSSES[loss, curvature is not term(0)], optimiser.over
    values = _on_the_loss(optimiser, kind)
    tuned, chosen = _tuned(bound, over, tuning)
    values |= {each: substitute(value, values) for each, value in tuned.items()}
    if optimiser.losses:
        values[oco.excess] = function(t, substitute(optimiser.losses.worst, values))
    ball = oco.l1_ball if over is oco.l1_ball else oco.l2_ball

    def translated(formula: Any) -> Any:
        return substitute(formula, values) if isinstance(formula, Term) else formula

    def cite(p: Proof, statement: Claim | Lemma, *facts: Facts) -> Fact:
        used = {each: value for each, value in values.items() if each in statement.statement.free}
        return p.use(statement, facts, **by_names(used))

    met = {*over.setting, oco.G > 0, oco.G >= 0, oco.gradients_bounded, oco.coordinates_bounded}
    conditions = [each for each in bound.given if each not in met]
    if unmet := [each for each in conditions if _depends_on_the_run(each)]:
        raise InputError(f"{bound.id} assumes {unmet[0]}. Of the gradients it may assume only a bound G")
    beta = None if curvature is term(0) else translated(curvature)
    theta = 0 if beta is None else 2 * beta * B**2
    points = [w0, w_star] if "w0" in optimiser.parameters else [w_star]
    parameters = {name: translated(value) for name, value in optimiser.parameters.items()}
    parameters |= {**ball.parameters, "loss": loss}
    run = runs(optimiser.learner, **parameters)

    def argue(p: Proof) -> Facts:
        with p.quietly():
            known: list[Facts] = [p.use(the_ball_qualifies), applied(p, the_set_is_narrow, [])]
            held = cite(p, inside or _stays_in_the_set(bound), known)
        if ball is oco.l1_ball:
            p.note(p.use(short_in_l2, u=w_star, c=W))
            held = p.for_all(t, 0, T)(lambda: p.use(short_in_l2, held(t), u=w[t], c=W))
        p.note(p.have(weights_bounded, held, why="the iterates stay in the ball"))
        short = p.for_all(t, 0, T - 1)(lambda: kind.bounded(p)[1])
        if oco.coordinates_bounded in set(bound.given):
            known += [p.use(coordinates_are_smaller, short, g=values[oco.g], G=G)]
        bounds = cite(p, bound, known, short)

        def curving() -> Facts:
            return kind.bounded(p)[0] * p.square(kind.gap) * beta if beta is not None else []

        return [bounds, summed(p, kind.regret(theta) <= translated(own), curving)]

    return guarantee(
        id or f"{bound.id}.{loss}",
        title or f"The prediction error of {optimiser.name} on {kind.title}",
        run,
        [
            *map(ball.contains, points),
            *(each > 0 for each in sorted(chosen, key=name_of)),
            *map(translated, conditions),
        ],
        translated(rho),
        translated(S),
        argue,
        beta,
    )
