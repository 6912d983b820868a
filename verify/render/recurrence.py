"""A learner's recurrence as a reader sees it."""

from verify.evaluation.models import Model
from verify.language import Term, notation
from verify.language.tidying import tidied
from verify.reading.runs import Run


def legible(model: Model) -> list[Term]:
    """The model's `follows`. Where the code uses a value that it also keeps, that value goes by its name."""
    if not isinstance(model, Run) or model.described or model.refusal:
        return list(model.follows)
    t, last = model.trials.t, model.trials.last
    stepwise = (*model.recurrence.step.values(), *model.recurrence.predicts[:1])
    equations = [each.args[1].args[1] for each in stepwise]
    kept = [each.args for each in equations if each.op == "==" and t in each.args[1].free]
    shown = []
    for formula in model.follows:
        body = formula.args[1].args[1] if notation(formula) == "for_all" and formula.args[3] is last else None
        own = body.args[1] if body is not None and body.op == "==" else None
        names = {value: name for name, value in kept if value is not own and value.op != "apply"}
        shown.append(tidied(formula, {} if body is None else names))
    return shown
