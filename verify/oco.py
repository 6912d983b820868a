"""Online convex optimisation. Steps are t = 0, ..., T − 1, as in Sun and Bagnell.

At step t an optimiser plays w[t] and is shown g[t], the gradient there of that step's loss. A case chooses
the gradients and the comparator w*. The losses and the set are known to a proof only by their inequalities,
so it holds for all of their kind.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import tdcore
from verify.evaluation import Evaluator, Series
from verify.evaluation.models import Model
from verify.fw import T, t
from verify.language import (
    REAL,
    VECTOR,
    Term,
    absolute,
    all_of,
    cases,
    define,
    for_all,
    for_any,
    function,
    implies,
    integer,
    learned,
    limsup_at_most,
    n,
    norm2,
    real,
    sequence,
    sum_of,
    symbol,
    term,
    unit,
    vector,
    zero,
)
from verify.reading.meanings import MEMBERSHIP
from verify.reading.recurrence import AnySet, Trials
from verify.reading.runs import Run, run_of

D, G, W, i = real("D"), real("G"), real("W"), integer("i")
g = sequence("g", VECTOR, 0, T - 1)
w = learned("weights", VECTOR, 0, T, "w")  # those that are held when step t begins
w0, w_star = vector("w0", r"w_{\mathrm{start}}"), vector("w_star", "w^{*}")
excess = learned("excess", REAL, 0, T - 1, r"\mathrm{excess}")  # l_t(w_t) − l_t(w*)


def total(summand: Term) -> Term:
    """The sum over t = 0, ..., T − 1."""
    return sum_of(t, 0, T - 1, summand)


def each_step(formula: Term) -> Term:
    return for_all(t, 0, T - 1, formula)


def each_state(formula: Term) -> Term:
    return for_all(t, 0, T, formula)


def entry(of: Term) -> Term:
    """The i-th coordinate of a vector."""
    return unit(i) @ of


def each_entry(formula: Term) -> Term:
    return for_all(i, 1, n, formula)


def over_entries(summand: Term) -> Term:
    return sum_of(i, 1, n, summand)


def sublinear(quantity: Term) -> Term:
    """The limit superior of quantity / T is at most 0."""
    return limsup_at_most(T, quantity / T, 0)


move = w[t] - w[t + 1]
tangent = g[t] @ (w[t] - w_star)  # the step's regret, had the loss been linear
regret, linearised_regret, movement = total(excess[t]), total(tangent), total(norm2(move))
gradients_bounded = each_step(norm2(g[t]) <= G**2)
coordinates_bounded = each_step(each_entry(absolute(entry(g[t])) <= G))


# Losses


@dataclass(frozen=True, eq=False, kw_only=True)
class Losses(Model):
    """A class of losses. A case uses the member that gives the most regret, which is `worst`."""

    worst: Term
    by_construction, shown = True, False
    curvature: Term | None  # the β of `exp_concave`, if the class is one of those


def _losses(name: str, worst: Term, exactly: bool = False, curvature: Term | None = None) -> Losses:
    def compute(value: Evaluator) -> list[Series]:
        return [Series(np.array([value(worst, {t: k}) for k in range(value(T))], value.arithmetic.dtype), 0)]

    known = excess[t] == worst if exactly else excess[t] <= worst
    needs = list(worst.free - {t})
    return Losses(name, [excess], needs, compute, [each_step(known)], worst=worst, curvature=curvature)


linear = _losses("linear losses", tangent, exactly=True, curvature=term(0))
convex = _losses("convex losses", tangent, curvature=term(0))


def strongly_convex(sigma: Term) -> Losses:
    """Each loss lies above its tangent by σ/2 times the squared distance."""
    return _losses("strongly convex losses", tangent - sigma / 2 * norm2(w[t] - w_star))


def exp_concave(beta: Term) -> Losses:
    """Each loss curves by β along its gradient. An α-exp-concave one does, with β = min(α, 1/(4GD))/2."""
    return _losses("exp-concave losses", tangent - beta / 2 * tangent**2, curvature=beta)


# Sets

u, u_other, alpha = vector("u"), vector("u_other", r"\tilde{u}"), real("alpha")
outside = symbol("outside", (VECTOR, REAL))  # any set is where some function is at most 0
member = define("#1 ∈ F", u, outside(u) <= 0, r"#1 \in \mathcal{F}")
mixture = alpha * u + (1 - alpha) * u_other
both_in_the_set, a_share = member(u) & member(u_other), (alpha >= 0) & (alpha <= 1)


def on_pairs(formula: Term) -> Term:
    return for_any([u, u_other], implies(both_in_the_set, formula))


def on_segments(formula: Term) -> Term:
    """The formula holds of every mixture of two points of F."""
    return on_pairs(for_any(alpha, implies(a_share, formula)))


is_convex, has_diameter = on_segments(member(mixture)), on_pairs(norm2(u - u_other) <= D**2)


@dataclass(frozen=True, eq=False)
class Set:
    """Where the iterates and the comparator lie."""

    parameters: Mapping[str, Any]  # of the optimiser
    contains: Term  # whether a point is in it
    sizes: Sequence[Term] = ()
    models: Sequence[Model] = ()

    @property
    def setting(self) -> list[Term]:
        """The usual hypotheses: there is a step, and the comparator and any chosen start are in the set."""
        points = [w0, w_star] if "w0" in self.parameters else [w_star] if self.parameters else []
        return [T >= 1, *self.sizes, *map(self.contains, points)]


def _ball(norm: str) -> Set:
    return Set({"W": W, "ball": norm}, function(u, MEMBERSHIP[norm](u, W)), [W > 0])


everywhere = Set({}, function(u, all_of()))
l2_ball, l1_ball, box, simplex = map(_ball, ("l2", "l1", "box", "simplex"))

# A case stands one of these sets in for any convex set. With the size W = D/2, none is wider than D.
SHAPES, shape = ("l2", "l1", "simplex"), integer("shape")


def _in_the_shape(formula: Term) -> Term:
    """What it means in a case that a point is in F. Any other formula stays as it is."""
    point = next(iter(formula.args[0].args[1:]), u) if formula.op == "<=" else u
    if point.sort != VECTOR or formula is not (outside(point) <= 0):
        return formula
    return all_of(*(implies(shape == k, MEMBERSHIP[name](point, D / 2)) for k, name in enumerate(SHAPES)))


def _shape_in(value: Evaluator) -> str:
    if value(shape) not in range(len(SHAPES)):
        raise tdcore.InputError("shape must be 0, 1 or 2, as convex_set.setting assumes")
    return str(SHAPES[value(shape)])


_any_set = Model(
    "a convex set F",
    defines=[outside],
    needs=[D, shape],
    compute=lambda value: [value(function(u, cases(MEMBERSHIP[_shape_in(value)](u, D / 2), 0, 1)))],
    follows=[is_convex, has_diameter],
    spelt_out=_in_the_shape,
)
convex_set = Set(
    {"W": D / 2, "ball": AnySet(D / 2, member, _shape_in), "w0": w0},
    member,
    [D > 0, shape >= 0, shape < len(SHAPES)],
    [_any_set],
)


# Runs


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimisation(Run):
    over: Set
    losses: Losses | None


# Each gradient is an episode of its own, with no reward and nothing after it.
_NOTHING = term(0), g, function(t, 0), zero(VECTOR)
TRIALS = Trials(t, term(0), T - 1, T, T, *_NOTHING, ~all_of(), tdcore.TERMINAL, w, None)


def _stream(value: Evaluator) -> tdcore.Stream:
    gradients = value(g).entries
    return tdcore.Stream(gradients, value.arithmetic.zeros(len(gradients)), 0, np.arange(len(gradients)))


def runs(
    optimiser: type, over: Set = everywhere, losses: Losses | None = convex, **parameters: Any
) -> Optimisation:
    """A `tdcore.Optimiser`, shown the gradients g. It defines `w` and the rest of its state.

    `losses` defines `excess`, and so `regret`. A claim that has no use for those passes None.
    """
    if not (isinstance(optimiser, type) and issubclass(optimiser, tdcore.Optimiser)):
        raise tdcore.InputError("oco.runs takes a subclass of tdcore.Optimiser, as in runs(OGD, step=eta)")
    if optimiser.update_on_linear is None:
        raise tdcore.InputError(f"{optimiser.name} has its own `update`, and oco.runs needs a learn(s, g)")
    if clash := sorted({"W", "ball", "loss"} & parameters.keys()):
        raise tdcore.InputError(f"oco.runs sets {clash[0]} itself: choose `over=` and `losses=` instead")

    def compute(built: Any, stream: tdcore.Stream) -> list[Series]:
        return [Series(tdcore.run(built, stream, record=True, guard=False).weights, 0)]

    run = run_of(
        optimiser,
        {"loss": "linear", **over.parameters, **parameters},
        TRIALS,
        stream=_stream,
        compute=compute,
        defines=[w],
        needs=[g, *(each for model in over.models for each in model.needs)],
        after=[*over.models, *([losses] if losses else [])],
        follows=(),
    )
    return Optimisation(**vars(run), over=over, losses=losses)
