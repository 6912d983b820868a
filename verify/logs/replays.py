"""A learner's run on a log, in the forms that claims speak of."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

import tdcore
from tdcore import FLOAT, Arithmetic, Array, InputError, Learner, Result, Stream, outcomes, rational, run
from tdcore.bellman.hindsight import Fixed, best_fixed
from tdcore.learners.family import Residual
from tdcore.limits import require_room
from tdcore.mistakes import is_built_in
from verify import fw, sb
from verify.episodic import episode
from verify.evaluation import Series
from verify.evaluation.models import Model
from verify.language import Term
from verify.logs.binding import OnStream, leverages_key
from verify.logs.hypotheses import rounding
from verify.logs.states import as_written
from verify.statements.claim import Claim

WITH_LEVERAGES = (tdcore.TLS, tdcore.HedgedTLS, tdcore.Vovk, tdcore.Ridge)  # they keep A_t of (2.4)

VALUES = ["next_values", "updated_next_values"]


def worth_recording(learner: Learner, stream: Stream) -> list[str]:
    """The traces that the bounds would run the learner again for.

    A fragile run would be judged by its leverages too, so those are left for later.
    """
    if stream.arithmetic is not FLOAT or stream.wide or not is_built_in(learner):
        return []
    if isinstance(learner, Residual | tdcore.TD):
        return VALUES
    return ["leverages"] if type(learner) in WITH_LEVERAGES and not learner.to(FLOAT).fragile(stream) else []


class Replay:
    """A learner on a log, in one arithmetic. What several claims share is computed once."""

    def __init__(self, learner: Learner, stream: Stream) -> None:
        self.learner, self.stream = learner, stream
        self.models: dict[Model, dict[Term, Any]] = {}
        self.shared: dict[Any, Any] = {}
        self._others: dict[Arithmetic, Replay] = {stream.arithmetic: self}
        self._comparator: Fixed | InputError | None = None

    def to(self, arithmetic: Arithmetic) -> "Replay":
        if arithmetic not in self._others:
            self._others[arithmetic] = self._in(arithmetic)
        return self._others[arithmetic]

    def _in(self, arithmetic: Arithmetic) -> "Replay":
        stream = copy.copy(self.stream)
        if arithmetic is not FLOAT:
            states, r, gamma = stream.unrounded
            require_room("the log", states.shape, object)
            stream.unrounded = as_written(states), as_written(r), gamma
        return Replay(self.learner, stream.to(arithmetic))

    @cached_property
    def predictions(self) -> Array:
        return run(self.learner, self.stream).predictions

    def take(self, result: Result) -> None:
        """Use this run on the stream, and make no other where it has all that is needed."""
        self.predictions = result.predictions
        if result.leverages is not None and type(self.learner) in WITH_LEVERAGES:
            self.shared[leverages_key(float(self.learner.a))] = Series(result.leverages, 1)  # type: ignore[attr-defined]
        if result.next_values is not None:
            self.values = self._values_in(result)

    @cached_property
    def values(self) -> tuple[Array, Array] | None:
        """f_t(x_t) up to t = T, and f_t(x_{t+1}), if the learner has a value at the next state."""
        return self._values_in(run(self.learner, self.stream, record=VALUES))

    def _values_in(self, result: Result) -> tuple[Array, Array] | None:
        if result.next_values is None or result.updated_next_values is None:
            return None
        f, f_next = np.append(result.predictions, result.updated_next_values[-1:]), result.next_values.copy()
        if self.stream.ends[-1] == tdcore.TERMINAL:  # though the report's run may have been cut there
            f[-1] = f_next[-1] = self.stream.arithmetic.number(0)
        return f, f_next

    def repeats(self, predictions: Array, without: Any = ()) -> bool:
        """Whether this run makes those predictions, up to rounding, if some of its rows are left out."""
        try:
            own = np.delete(self.predictions, np.array(without, int))
        except InputError:
            return False
        with self.stream.arithmetic.precision():
            return rational(abs(own - predictions).max()) <= rounding(self.stream) * rational(abs(own).max())

    def rows_of_log(self, rows: Array) -> Array:
        return rows

    def comparator(self) -> Fixed:
        if self._comparator is None:
            try:
                self._comparator = best_fixed(self.learner, self.stream)
            except InputError as refusal:  # which may have taken long
                self._comparator = refusal
        if isinstance(self._comparator, InputError):
            raise self._comparator
        return self._comparator

    @cached_property
    def predictors(self) -> tuple[Array, Array, Array]:
        """f_t(x_t), f_t(x_{t+1}) and f*(x_t)."""
        best = self.comparator()
        if not self.values:
            raise InputError(f"{self.learner.name} has no value at the next state")
        return *self.values, np.append(best.values, best.next_values[-1:])

    def _ready(self, claim: Claim) -> dict[Term, Any]:
        """What the claim's model of this very run defines, so that it need not run the learner again."""
        if len(claim.runs) != 1 or claim.runs[0].learner is not type(self.learner):
            return {}
        if (episode in set(claim.runs[0].needs)) != self.stream.episodic:
            return {}
        ready = {
            fw.y_hat: lambda: Series(self.predictions, 1),
            sb.f: lambda: self.values and Series(self.values[0], 0),
            sb.f_next: lambda: self.values and Series(self.values[1], 0),
        }
        return {each: ready[each] for each in claim.runs[0].defines if each in ready}

    def bind(self, claim: Claim, parameters: dict[str, Any]) -> OnStream:
        known = {
            "f": lambda: self.predictors[0],
            "f_next": lambda: self.predictors[1],
            "f_star": lambda: self.predictors[2],
            "P": lambda: max(abs(values).max() for values in self.predictors),
            "w_star": lambda: self.comparator().weights,
            "w": lambda: tdcore.best_linear(self.stream, parameters.get("a", 1)).weights,
            "prediction": lambda: self.predictions,
        }
        value = OnStream(claim, self.stream, known | parameters, self.shared, self._ready(claim))
        for model in claim.models:
            value.values |= self.models.get(model, {})
        return value

    def remember(self, value: OnStream) -> None:
        for model in value.claim.models:
            self.models[model] = {each: value.values[each] for each in model.defines if each in value.values}


class Joined(Replay):
    """Episodes as one continuing stream, for the claims that know of no other kind.

    Between two episodes comes a step from the terminal state x = 0, whose reward is −γ times the outcome that
    follows. So its outcome is 0, it is predicted without error, and every other outcome stays as it was.
    At γ = 0 no such step is needed.
    """

    def __init__(self, episodes: Replay) -> None:
        self.episodes, apart = episodes, episodes.stream
        states, r, gamma = apart.unrounded
        self.starts = 1 + np.flatnonzero(apart.ends[:-1] * (gamma != 0))
        self.added = self.starts + np.arange(len(self.starts))
        with apart.arithmetic.in_use():
            r = np.insert(apart.r, self.starts, -apart.gamma * outcomes(apart)[self.starts])
        x = np.insert(states[: apart.T], self.starts, states[apart.T], axis=0)
        super().__init__(episodes.learner, Stream(x, r, gamma, arithmetic=apart.arithmetic))

    def _in(self, arithmetic: Arithmetic) -> Replay:
        return Joined(self.episodes.to(arithmetic))

    def comparator(self) -> Fixed:
        return self.episodes.comparator()

    @cached_property
    def predictors(self) -> tuple[Array, Array, Array]:
        """Those of the run on the episodes. A claim about any predictors needs no run on this stream."""
        (f, f_next, f_star), zero = self.episodes.predictors, self.stream.arithmetic.number(0)
        return (
            np.insert(f, self.starts, zero),
            np.insert(f_next, self.starts, f[self.starts]),
            np.insert(f_star, self.starts, zero),
        )

    def rows_of_log(self, rows: Array) -> Array:
        return rows - np.searchsorted(self.added, rows)

    @cached_property
    def is_the_same_run(self) -> bool:
        """Whether the learner ignores the added steps, as TD(0) does. A claim on its code needs that."""
        return self.repeats(self.episodes.predictions, self.added)
