"""A claim's variables, read off a stream."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

import tdcore
from tdcore import FLOAT, Array, InputError, Stream, outcomes
from verify import fw
from verify.evaluation import Series
from verify.evaluation.bulk import BulkEvaluator
from verify.language import Term, name_of
from verify.statements.claim import Claim


def sides(claim: Claim) -> tuple[Term, Term] | None:
    """The two ends of the claim's last chain of inequalities."""
    links = [each for each in claim.checkable if each.op == "<="]
    if not links:
        return None
    left, right = links[-1].args
    for link in reversed(links[:-1]):
        left = link.args[0] if link.args[1] is left else left
    return left, right


def variables(claim: Claim) -> set[Term]:
    """What the claim's formulas and its models' code read. Unlike `inputs`, it needs no recurrence."""
    needs = [each for model in claim.models for each in model.needs]
    return {each for term in (*claim.given, *claim.checkable, *needs) for each in term.free}


def leverages_key(a: float) -> Any:
    """Where `OnStream` looks for the leverages among what is shared."""
    definition = fw.leverage[fw.t].data
    return definition, *({"a": a, "x": (1, "x")}[name_of(each)] for each in definition.uses)


def _remembering(function: Callable[..., Any]) -> Callable[..., Any]:
    recent = lru_cache(8)(function)
    return lambda *at: (recent if all(isinstance(each, int) for each in at) else function)(*at)


class OnStream(BulkEvaluator):
    """Evaluates a claim's terms on a stream, in its arithmetic. A variable is found when first needed.

    It comes from `known`, by name, as a value or a function that gives one. Failing that it comes from the
    stream, and then from the claim's `draw`.
    """

    def __init__(
        self,
        claim: Claim,
        stream: Stream,
        known: Mapping[str, Any],
        shared: dict[Any, Any] | None = None,
        ready: Mapping[Term, Callable[[], Series | None]] | None = None,
    ) -> None:
        """`shared` keeps what several claims on this stream would each compute, such as the best fit.

        `ready` offers variables of the claim's models from a run that is made anyway.
        """
        super().__init__({}, stream.n, stream.arithmetic, claim.models, shortcuts=True)
        self.claim, self.stream, self.known, self.ready = claim, stream, known, ready or {}
        self.shared = {} if shared is None else shared
        columns: dict[str, Callable[[], Any]] = {
            "T": lambda: stream.T,
            "gamma": lambda: stream.gamma,
            "x": lambda: self.states,
            "r": lambda: stream.r,
            "y": lambda: outcomes(stream),
            "tail": lambda: 0,
            "episode": lambda: np.concatenate([[0], np.cumsum(stream.ends[:-1] != 0)]),
            # The least bounds that the stream allows.
            "Y": self._largest_outcome,
            "R": lambda: abs(stream.r).max(),
            "X": lambda: tdcore.sqrt(self.largest_norm2),
        }
        self.sources = columns | dict(known)

    @cached_property
    def states(self) -> Array:
        """x_1, ..., x_T for Forster and Warmuth. Sun and Bagnell count from 0, and end one later."""
        stream, last = self.stream, self.stream.successor[-1]
        if not any(name_of(each) == "x" and self(each.data[1].first) == 0 for each in variables(self.claim)):
            return stream.x
        return stream.states[: last + 1] if last == stream.T else np.vstack([stream.x, stream.states[last]])

    @cached_property
    def largest_norm2(self) -> Any:
        if self.arithmetic is not FLOAT:
            return (self.states**2).sum(axis=1).max()
        norms, T = self.stream.squared_norms, self.stream.T
        return max(norms[:T].max(), norms[self.stream.successor[-1]] if len(self.states) > T else 0)

    def _largest_outcome(self) -> Any:
        """Of the claim's own outcomes, where it sums the rewards, so that both are rounded alike."""
        own = any(fw.y in set(model.defines) and fw.r in set(model.needs) for model in self.claim.models)
        return abs(self(fw.y).entries if own else outcomes(self.stream)).max()

    def missing(self) -> list[str]:
        """The variables that have no source."""
        found = {*self.claim.defined, *self.claim.draw}
        wanted = variables(self.claim)
        wanted |= {each for drawn in wanted & self.claim.draw.keys() for each in self._drawn_from(drawn)}
        return sorted({name_of(each) for each in wanted - found} - self.sources.keys())

    def _drawn_from(self, node: Term) -> frozenset[Term]:
        return frozenset() if name_of(node) in self.sources else self.claim.draw[node].free

    def _variable(self, node: Term) -> Any:
        if node not in self.values and node in self.ready and (found := self.ready[node]()):
            return found
        if node not in self.values and node not in self._models:
            if (name := name_of(node)) in self.sources:
                found = source() if callable(source := self.sources[name]) else source
                if isinstance(node.sort, tuple):
                    self.values[node] = Series(found, self(node.data[1].first))
                else:
                    self.values[node] = self.convert(found, node.sort)
            elif node in self.claim.draw:
                self.values[node] = self(self.claim.draw[node])
            else:
                raise InputError(f"{self.claim.id} needs a value for {name}")
        return super()._variable(node)

    def shortcut(self, node: Term, scope: Mapping[Term, Any]) -> Any:
        uses = node.args[1 + len(node.data.parameters) :]
        if self.arithmetic is not FLOAT or self._key(scope, *uses) is None:
            return super().shortcut(node, scope)
        key = (node.data, *(self._fingerprint(self(use, scope)) for use in uses))
        if None in key:
            return super().shortcut(node, scope)
        if key not in self.shared:
            quick = super().shortcut(node, scope)
            self.shared[key] = quick if quick is None or isinstance(quick, Series) else _remembering(quick)
        return self.shared[key]

    def _fingerprint(self, value: Any) -> Any:
        """What tells a number, a sequence of numbers or the log's x from all others. None for the rest."""
        if not isinstance(value, Series):
            return value if isinstance(value, int | float) else None
        if value.entries is self.stream.x:
            return value.first, "x"
        entries = np.asarray(value.entries)
        return (value.first, entries.tobytes()) if entries.ndim == 1 and entries.dtype == float else None

    def _compute(self, node: Term, scope: Mapping[Term, Any]) -> Any:
        if node.op == "power" and node.data == 2 and self._is_least_X(node.args[0]):
            return self.largest_norm2  # which is rational, though X may not be
        return super()._compute(node, scope)

    def _is_least_X(self, node: Term) -> bool:
        return node.op == "variable" and name_of(node) == "X" and "X" not in self.known
