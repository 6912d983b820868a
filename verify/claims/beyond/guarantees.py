"""The prediction error of each update rule on each loss, by one call of the reduction."""

from dataclasses import replace

from verify.vocabulary.sb import *

from verify.claims.beyond import implicit
from verify.claims.beyond.reduction import guarantee, predicts_well
from verify.claims.classic import adagrad, exponentiated_gradient, frank_wolfe, gradient_descent, newton_step
from verify.claims.sb.section_4 import BOUNDED, w0

_CASE = BOUNDED | {"tail": 0, "w0": [0, "1/2"], "w_star": ["3/5", 0]}
_CASE |= {"step": 1, "eta": "1/4", "delta": 1, "lambda": "1/20", "epsilon": 1, "L": 8}


def _with_a_case(claim: Claim) -> Claim:
    return replace(claim, examples=[{name_of(v): _CASE[name_of(v)] for v in claim.inputs if v is not T}])


def _title(name: str, loss: str) -> str:
    return f"The prediction error of {name}, on the {implicit.LOSS_NAMES[loss]} loss"


def _on_each_loss(
    rule: str, name: str, bound: Claim, inside: Lemma | None = None, variant: str = ""
) -> list[Claim]:
    ids = {loss: f"beyond.{rule}.{loss}{variant}" for loss in implicit.LOSS_NAMES}
    return [
        _with_a_case(predicts_well(bound, loss, id, _title(name, loss), inside)) for loss, id in ids.items()
    ]


ogd_bellman, ogd_td = _on_each_loss("ogd", "gradient descent with the step c/√T", gradient_descent.tuned)
decaying_bellman, decaying_td = _on_each_loss(
    "ogd", "gradient descent with the step c/√(t + 1)", gradient_descent.decaying, variant=".decaying"
)
constant_bellman, constant_td = _on_each_loss(
    "ogd", "gradient descent with a constant step", gradient_descent.ogd, variant=".constant-step"
)
eg_bellman, eg_td = _on_each_loss(
    "eg", "EG±", exponentiated_gradient.eg, exponentiated_gradient.stays_in_the_set
)
ons_bellman, ons_td = _on_each_loss("ons", "the online Newton step", newton_step.ons)
ofw_bellman, ofw_td = _on_each_loss(
    "ofw", "online Frank–Wolfe", frank_wolfe.ofw, frank_wolfe.stays_in_the_set
)
adagrad_bellman, adagrad_td = _on_each_loss("adagrad", "AdaGrad", adagrad.worst_case)


def _implicit(loss: str) -> Claim:
    """It sees more than a gradient, so its regret and movement come from a lemma about its own run."""
    return guarantee(
        f"beyond.implicit.{loss}",
        _title("the implicit step with μ = c/√(t + 1)", loss),
        implicit.implicit_run(loss),
        [norm2(w0) <= W**2, comparator_bounded, implicit.step > 0],
        implicit.most_regret,
        implicit.most_movement,
        lambda p: p.use(implicit.implicit_bounds(loss)),
    )


implicit_bellman, implicit_td = (_with_a_case(_implicit(loss)) for loss in implicit.LOSS_NAMES)


def _with_a_perfect_comparator(guarantee: Claim, loss: str) -> Claim:
    A, K = (root.args[1] for root in guarantee.then[-1].args[1].args[0].args)  # of (√A + √K)²
    C, M = A.args[0].args[0], A.args[1]
    perfect = each_state(v[t] == w_star @ x[t])

    def proof(p: Proof) -> Facts:
        none = summed(p, error_star == 0, lambda: p.at(t))
        bound = p.use(guarantee)
        roots = [p.rule("square-root", [bound, C * none], p=each)[1] for each in (A, K)]
        return [bound[-1], C * none, roots, p.square(sqrt(A) - sqrt(K))]

    return Claim(
        f"{guarantee.id}.realisable",
        f"If w* makes no error, the online Newton step's on the {loss} loss is logarithmic in T",
        about=guarantee.about,
        given=[*guarantee.given, perfect],
        then=error <= 2 * (M + K),
        proof=proof,
        reading="M and K are each a constant plus a multiple of ln(TG²/ε̄ + 1). This is the rate that Sun and "
        "Bagnell's sections 3 and 4.3 announce for the Bellman loss.",
    )


ons_bellman_realisable = _with_a_perfect_comparator(ons_bellman, "Bellman")
ons_td_realisable = _with_a_perfect_comparator(ons_td, "TD")
