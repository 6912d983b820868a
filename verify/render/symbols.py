"""What the symbols of a statement stand for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from verify import episodic, fw, oco, sb
from verify.evaluation.models import Model
from verify.language import (
    INT,
    MATRIX,
    REAL,
    VECTOR,
    I,
    Term,
    clip,
    n,
    name_of,
    notation,
    pinv,
    positive_definite,
    positive_semidefinite,
    real,
    unit,
)
from verify.language import matrix as matrix_called
from verify.language.printing import definitions_in, latex, printed_parts
from verify.language.symbols import Definition
from verify.language.tidying import is_changed
from verify.probability import beta_strategy
from verify.reading.runs import Run
from verify.render.lines import Line, Part, joined

MEANINGS: dict[Term, str] = {
    fw.gamma: "the discount",
    fw.T: "the horizon",
    fw.x: "the instance of each trial",
    fw.x_next: "the instance that each trial leads to",
    fw.r: "the reward of each trial",
    fw.y: "the outcome of each trial",
    fw.y_hat: "the prediction at each trial",
    fw.weights: "the learner's weights as each trial begins",
    fw.leverage: "the leverage",
    fw.A: "the Gram matrix, with its penalty",
    fw.b_tilde: "b, with zero for the rewards that are still to come",
    fw.z: "the trace of the instances",
    fw.loss: "the learner's loss",
    fw.loss_of: "the loss of fixed weights",
    fw.best_loss: "the least penalised loss of any fixed weights",
    episodic.episode: "the label of each trial's episode",
    beta_strategy.L: "the learner: any function of what it has been shown",
    beta_strategy.Gamma: "the gamma function",
    beta_strategy.prior: "the mean under the prior",
    sb.x: "the state at each step",
    sb.r: "the reward at each step",
    sb.v: "the long-term reward from each step",
    sb.tail: "the last long-term reward v_T, which stands for all the rewards after the last step",
    sb.f: "the prediction f_t(x_t)",
    sb.f_next: "the same predictor at the next state, f_t(x_{t+1})",
    sb.f_star: "the comparator's prediction f*(x_t)",
    sb.e: "the prediction error",
    sb.e_star: "the comparator's prediction error",
    sb.b: "the Bellman error",
    sb.b_star: "the comparator's Bellman error",
    sb.epsilon: "the instability",
    oco.w: "the learner's weights as each step begins",
    oco.w0: "the first weights",
    oco.w_star: "the comparator's weights",
    oco.g: "the gradient of each step's loss at the learner's weights",
    oco.excess: "the learner's loss at each step, less the comparator's",
    oco.member: "membership of the set",
    oco.outside: "any function. The set ℱ is where it is at most 0, so ℱ can be any set",
    oco.shape: "which set a sampled case takes for ℱ. The proof holds for every set",
}
# A letter that other statements use otherwise has its meaning only beside the formula that gives it that.
BESIDE: dict[Term, tuple[Term, str]] = {
    fw.a * I: (fw.a, "the penalty on the weights"),
    fw.outcomes_bounded: (fw.Y, "a bound on the outcomes"),
    episodic.episodes_short: (episodic.ell, "a bound on the length of an episode"),
    sb.states_bounded: (sb.X, "a bound on the length of a state"),
    sb.rewards_bounded: (sb.R, "a bound on the rewards"),
    sb.outcomes_bounded: (sb.R, "a bound on the rewards"),
    sb.predictions_bounded[0]: (sb.P, "a bound on the predictions"),
    oco.gradients_bounded: (oco.G, "a bound on the length of a gradient"),
    oco.coordinates_bounded: (oco.G, "a bound on each entry of a gradient"),
    oco.has_diameter: (oco.D, "a bound on the diameter of the set"),
    sb.comparator_bounded: (sb.W, "a bound on the length of the weights"),
}
_M, _p = matrix_called("M"), real("p")
NOTATION: dict[Any, list[Part]] = {
    n: [n, ": the dimension"],
    I: [I, ": the identity matrix"],
    pinv: [pinv(_M), ": the Moore–Penrose pseudoinverse, which is the inverse if there is one"],
    unit: [unit(oco.i), ": the unit vector along axis ", oco.i],
    "clip": [clip(_p, fw.Y), ": the point nearest to ", _p, " between ", -fw.Y, " and ", fw.Y],
    "positive_definite": [positive_definite(_M), ": M is symmetric, and uᵀMu > 0 at every vector u but 0"],
    "positive_semidefinite": [positive_semidefinite(_M), ": M is symmetric, and uᵀMu ≥ 0 at every vector u"],
    "expectation": [
        real("E", r"\mathbb{E}"),
        ": an expectation, of which a proof knows only the laws among its hypotheses",
    ],
    "changed": [
        real("[p := q]", "[p := q]"),
        " after a defined quantity: its definition, with q in the place of p",
    ],
}
_KINDS = {INT: "integer", REAL: "real number", VECTOR: "vector", MATRIX: "matrix"}


def _kind(sort: Any, many: bool) -> str:
    if not isinstance(sort, tuple):
        return (_KINDS.get(sort, sort) + "s" * many).replace("matrixs", "matrices")
    if sort[0] == INT:
        return f"sequence{'s' * many} of {_kind(sort[1], True)}"
    return f"function{'s' * many} from {_kind(sort[0], True)} to {_kind(sort[1], True)}"


def names_of_definitions(own: Mapping[Term, str]) -> dict[Definition, str]:
    named = {each: words for each, words in (MEANINGS | dict(own)).items() if each.op != "variable"}
    return {definitions_in([each])[-1].data: words for each, words in named.items()}


def _of_models(models: Sequence[Model]) -> Iterator[tuple[Term, str]]:
    for model in models:
        yield from ((each, f"as in {model.name}") for each in model.defines)
        for name, value in model.parameters.items() if isinstance(model, Run) else ():
            if isinstance(value, Term) and value.op == "variable":
                yield value, f"the parameter `{name}` of {model.name}"


def symbol_lines(
    variables: Iterable[Term], formulas: Iterable[Term], models: Sequence[Model], own: Mapping[Term, str]
) -> list[Line]:
    """The variables, each with its meaning or else its kind, and then the notation in the formulas."""
    nodes = printed_parts(formulas)
    meanings = dict(_of_models(models)) | MEANINGS
    meanings |= dict(meaning for formula, meaning in BESIDE.items() if formula in nodes) | dict(own)
    groups: dict[str, list[Term]] = {}
    plain: dict[Any, list[Term]] = {}
    for each in sorted({*variables, *(each for each in own if each.op == "variable")}, key=_in_order):
        if latex(each) == r"\mathbb{E}" and each not in own:  # the notation has it
            continue
        if each in meanings:
            groups.setdefault(meanings[each], []).append(each)
        elif name_of(each).startswith("s."):
            groups.setdefault(
                "in sans serif, the variables of the learner's code as each step begins", []
            ).append(each)
        else:
            plain.setdefault(each.sort, []).append(each)
    groups |= {f"any {_kind(sort, len(alike) > 1)}": alike for sort, alike in plain.items()}
    letters = Counter(latex(each) for alike in groups.values() for each in alike)

    def shown(each: Term) -> Term:
        """A sequence that shares its letter, as the weights w_t do with a comparator w, keeps its index."""
        is_sequence = isinstance(each.sort, tuple) and each.sort[0] == INT
        return each[fw.t] if is_sequence and letters[latex(each)] > 1 else each

    lines = [
        Line(
            [*joined(([shown(each)] for each in alike), ", "), f": {words}"],
            defines=() if words.startswith("any ") else [*map(shown, alike)],
        )
        for words, alike in groups.items()
    ]
    used = {*nodes, *map(notation, nodes), *["changed"] * any(map(is_changed, nodes))}
    standard = [parts for key, parts in NOTATION.items() if key in used]
    return lines + [
        Line(parts, defines=[each for each in parts[:1] if isinstance(each, Term)]) for parts in standard
    ]


def _in_order(each: Term) -> tuple[str, str, str]:
    return name_of(each).lower(), name_of(each), str(each.sort)
