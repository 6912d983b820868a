"""The evaluator that judges cases. It takes nothing that could make a verdict mean less than it says."""

from typing import Any

import numpy as np

from verify.proof.terms import BOOL, INT, REAL, Sort, Term

from .enclosure import RATIONALS, Enclosure
from .evaluator import Evaluator, Scope, Series, Undefined


class Misstated(Undefined):
    """The fault is in the claim, not in the case, so the claim can be neither proved nor said to survive."""


class StrictEvaluator(Evaluator):
    def _admit(self, value: Any, sort: Sort, source: Term) -> Any:
        if type(value) is Enclosure and sort == REAL:
            return value
        if isinstance(value, Series):
            for entry in value.entries:
                self._admit(entry, sort[1], source)
        elif isinstance(sort, tuple):
            return lambda argument: self._admit(value(argument), sort[1], source)
        elif sort != BOOL:
            kinds = int if sort == INT else (Enclosure, *RATIONALS)
            entries = value.flat if isinstance(value, np.ndarray) else [value]
            if np.shape(value) != self.shape(sort) or not all(isinstance(each, kinds) for each in entries):
                raise Misstated(f"the code for {source} gives {value!r:.40}, which is not an exact {sort}")
        return value

    def _named(self, node: Term, scope: Scope) -> Any:
        if node.data == "power" and self.of(node.args[2], scope) < 0:
            raise Misstated(f"the exponent of {node} is negative in some case: divide by a power instead")
        return super()._named(node, scope)
