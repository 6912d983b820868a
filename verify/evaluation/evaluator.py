"""One interpreter of terms for every arithmetic: floats, enclosures and the search's traced numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

import tdcore
from tdcore import Arithmetic, Undecided
from verify.language import Definition, name_of, notation
from verify.proof.terms import INT, MATRIX, REAL, SCALARS, VECTOR, Sort, Term

from . import matrices
from .models import Model

Scope = Mapping[Term, Any]  # the values of bound variables
NO_SCOPE: Scope = {}

BY_PARTS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "matmul": operator.matmul,
    "outer": np.outer,
    "transpose": np.transpose,
    "trace": np.trace,
    "<=": operator.le,
    "<": operator.lt,
    "not": operator.not_,
}
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "ln": tdcore.log,
    "exp": tdcore.exp,
    "sqrt": tdcore.sqrt,
    "floor": math.floor,
}
# Abbreviations that are computed from what they show, not from what they mean.
ABBREVIATIONS: dict[str, Callable[..., Any]] = {
    "absolute": abs,
    "maximum": lambda p, q: max(p, q) if type(p) is type(q) is int else tdcore.maximum(p, q),
    "minimum": lambda p, q: min(p, q) if type(p) is type(q) is int else tdcore.minimum(p, q),
    "power": lambda base, exponent: base ** max(exponent, 0),
    "positive_definite": lambda M: matrices.is_positive(M, strictly=True),
    "positive_semidefinite": lambda M: matrices.is_positive(M, strictly=False),
}


class Undefined(ArithmeticError):
    """A term has no value in this case."""


@dataclass(frozen=True, eq=False)
class Series:
    """The entries first, first + 1, ... of a sequence."""

    entries: Any
    first: int

    def __call__(self, index: int) -> Any:
        if not 0 <= index - self.first < len(self.entries):
            raise Undefined(f"index {index} is outside {self.first}..{self.first + len(self.entries) - 1}")
        return self.entries[index - self.first]

    def upto(self, last: int) -> Any:
        """The entries as far as `last`, as an array."""
        if last >= self.first:
            self(last)
        return self.entries[: max(0, last - self.first + 1)]


@cache
def is_finite_statement(node: Term) -> bool:
    """Whether one case settles the term: it has no quantifier over all numbers, vectors or functions."""
    name = notation(node)
    if (
        name == "for_all"
        or name in ABBREVIATIONS
        or (isinstance(node.data, Definition) and node.data.compute)
    ):
        return all(map(is_finite_statement, node.args[1:]))
    return node.op not in ("forall", "choose") and all(map(is_finite_statement, node.args))


class Evaluator:
    """Evaluates terms from the values of their variables. Models are run when first needed.

    Integers are Python ints, reals are numbers of `arithmetic`, vectors and matrices are arrays of them,
    and a function is a `Series` or any callable. With `shortcuts`, definitions may take theirs. With
    `samples`, an unbounded quantifier is tried on `samples(sort)`, which can only show it false.
    """

    def __init__(
        self,
        values: Mapping[Term, Any],
        n: int,
        arithmetic: Arithmetic,
        models: Sequence[Model] = (),
        shortcuts: bool = False,
        samples: Callable[[Sort], Iterable[Any]] | None = None,
    ) -> None:
        self.values, self.n, self.arithmetic = dict(values), n, arithmetic
        self.shortcuts, self.samples = shortcuts, samples
        self._models = {each: model for model in models for each in (*model.defines, *model.keeps)}
        self._memo: dict[Any, Any] = {}

    def of(self, node: Term, scope: Scope = NO_SCOPE) -> Any:
        op, args = node.op, node.args
        if op == "variable":
            if node in scope:
                return scope[node]
            return self.values[node] if node in self.values else self._variable(node)
        if op == "number":
            return node.data.numerator if node.sort == INT else self.arithmetic.number(node.data)
        if op == "apply" and args[0].op != "constant":
            return self.of(args[0], scope)(self.of(args[1], scope))
        if op == "scale":  # the array goes first, so that numpy does the multiplying
            left, right = self.of(args[0], scope), self.of(args[1], scope)
            return left * right if args[1].sort in SCALARS else right * left
        if op in BY_PARTS:
            if len(args) == 1:
                return BY_PARTS[op](self.of(args[0], scope))
            return BY_PARTS[op](self.of(args[0], scope), self.of(args[1], scope))
        if op == "lambda":
            return self._function(node, scope)
        key = self._key(scope, node) if scope else (id(node),)
        if key is None:
            return self._compute(node, scope)
        if key not in self._memo:
            self._memo[key] = self._compute(node, scope)
        return self._memo[key]

    __call__ = of  # Python calls a method faster than an object, so this class uses the method

    def _function(self, node: Term, scope: Scope) -> Callable[[Any], Any]:
        bound, body = node.args
        return lambda value: self.of(body, {**scope, bound: value})

    def _key(self, scope: Scope, *nodes: Term) -> Any:
        """What identifies the value of some terms, if they depend on bound integers alone."""
        key: list[Any] = []
        for node in nodes:
            key.append(id(node))
            for each, value in scope.items():
                if each in node.free:
                    if type(value) is not int:
                        return None
                    key.append((id(each), value))
        return tuple(key)

    def _variable(self, node: Term) -> Any:
        if node not in self.values:
            if node not in self._models:
                raise Undefined(f"{name_of(node)} has no value")
            model = self._models[node]
            computed = model.trace(self) if node in set(model.keeps) else self._defined_by(model)
            if node not in computed:
                raise tdcore.LearnerError(
                    f"the claim speaks of `{node}`, but {model.name} has no `w` in its state"
                )
            for each, value in computed.items():
                self.values.setdefault(each, self._admit(value, each.sort, each))
        return self.values[node]

    def _defined_by(self, model: Model) -> dict[Term, Any]:
        computed = model.compute(self)
        if not isinstance(computed, Sequence) or len(computed) != len(model.defines):
            raise tdcore.LearnerError(
                f"{model.name}: `compute` must return a list, for {list(model.defines)}"
            )
        return dict(zip(model.defines, computed, strict=True))

    def _admit(self, value: Any, sort: Sort, source: Term) -> Any:
        """What a model's or a definition's own code has computed. A subclass may check it."""
        return value

    def real(self, node: Term, scope: Scope = NO_SCOPE) -> Any:
        """The value of a scalar, as a number of the arithmetic even if it is an integer."""
        value = self.of(node, scope)
        return self.arithmetic.number(value) if type(value) is int else value

    def _compute(self, node: Term, scope: Scope) -> Any:
        args = node.args
        match node.op:
            case "named":
                return self._named(node, scope)
            case "divide":
                return self.of(args[0], scope) / self.real(args[1], scope)
            case "power":
                return self.of(args[0], scope) ** node.data
            case "if":
                return self.of(args[1] if self.of(args[0], scope) else args[2], scope)
            case "fold":
                return self._fold(node, scope)
            case "constant":
                return {"n": lambda: self.n, "I": lambda: self.arithmetic.identity(self.n)}[name_of(node)]()
            case "apply":
                return self._standard(name_of(args[0]), args[1], scope)
            case "==":
                difference = self.of(args[0], scope) - self.of(args[1], scope)
                if type(difference) is int:
                    return difference == 0
                return not any(
                    findings(lambda entry: not tdcore.is_zero(entry), np.ravel(difference).tolist())
                )
            case "and":
                return not any(findings(lambda arg: not self.of(arg, scope), args))
            case "or":
                return any(findings(lambda arg: self.of(arg, scope), args))
            case "implies":
                return self.of(~args[0] | args[1], scope)
            case "forall" if self.samples:
                return all(map(self.of(args[0], scope), self.samples(args[0].sort[0])))
        raise Undefined(f"one case cannot settle {node}")

    def _standard(self, name: str, argument: Term, scope: Scope) -> Any:
        if argument.sort == MATRIX:
            matrix = self.of(argument, scope)
            if name == "pinv":
                return matrices.pseudoinverse(matrix, self.arithmetic.identity(self.n))
            return {"det": matrices.determinant, "rank": matrices.rank}[name](matrix)
        if name == "unit":
            return Series(self.arithmetic.identity(self.n), 1)(self.of(argument, scope))
        return FUNCTIONS[name](self.real(argument, scope))

    def _named(self, node: Term, scope: Scope) -> Any:
        name, shown = node.data, node.args[1:]
        if isinstance(name, Definition):
            if name.compute:
                return self._admit(name.compute(*[self.of(arg, scope) for arg in shown]), node.sort, node)
            if name.shortcut and self.shortcuts and (quick := self.shortcut(node, scope)):
                return quick(*[self.of(arg, scope) for arg in shown[: len(name.parameters)]])
        elif name in ABBREVIATIONS:
            return ABBREVIATIONS[name](*[self.of(arg, scope) for arg in shown])
        elif name == "for_all":
            return not any(findings(lambda each: not self.of(*each), self._instances(node, scope)))
        return self.of(node.args[0], scope)

    def shortcut(self, node: Term, scope: Scope) -> Any:
        """A definition's quick function of its parameters, if all else that it uses is plain data."""
        definition = node.data
        uses = node.args[1 + len(definition.parameters) :]
        if (key := self._key(scope, *uses)) is None:
            return None
        if (definition, key) not in self._memo:
            data = {
                name_of(each): self.of(use, scope) for each, use in zip(definition.uses, uses, strict=True)
            }
            plain = all(isinstance(value, Series) or not callable(value) for value in data.values())
            self._memo[definition, key] = definition.shortcut(**data) if plain else None
        return self._memo[definition, key]

    def _fold(self, node: Term, scope: Scope) -> Any:
        """Folds that differ only in where they end share their partial results."""
        step, start, first, last = node.args
        begin, end = self.of(first, scope), self.of(last, scope)
        key = self._key(scope, step, start)
        states = [] if key is None else self._memo.setdefault(("fold", key, begin), [])
        if not states:
            states.append(self.of(start, scope))
        advance = self.of(step, scope)
        while len(states) <= end - begin + 1:
            states.append(advance(begin + len(states) - 1)(states[-1]))
        return states[max(0, end - begin + 1)]

    def _instances(self, node: Term, scope: Scope) -> Iterator[tuple[Term, Scope]]:
        (t, body), first, last = node.args[1].args, self.of(node.args[2], scope), self.of(node.args[3], scope)
        if t.sort != INT:
            raise Undefined(f"the index {t} is not an integer")
        return ((body, {**scope, t: index}) for index in range(first, last + 1))

    def leaves(self, node: Term, scope: Scope = NO_SCOPE) -> Iterator[tuple[Term, Scope]]:
        """The simplest formulas that must all hold for this one to hold, each with its indices."""
        if notation(node) == "for_all":
            for body, inner in self._instances(node, scope):
                yield from self.leaves(body, inner)
        elif isinstance(node.data, Definition) and not node.data.compute:
            yield from self.leaves(node.args[0], scope)
        elif node.op == "and":
            for part in node.args:
                yield from self.leaves(part, scope)
        elif node.op != "implies":
            yield node, scope
        else:
            try:
                applies = self.of(node.args[0], scope)
            except Undecided:
                yield node, scope
            else:
                yield from self.leaves(node.args[1], scope) if applies else ()

    def convert(self, value: Any, sort: Sort) -> Any:
        """Numbers, or nested lists of them, as a value of this sort. A sequence becomes its entries."""
        if sort == INT:
            return int(value)
        if sort == (INT, INT):
            return [int(entry) for entry in value]
        return self.arithmetic.number(value) if sort == REAL else self.arithmetic.array(value)

    def shape(self, sort: Sort) -> tuple[int, ...]:
        return (self.n,) if sort == VECTOR else (self.n, self.n) if sort == MATRIX else ()


def findings(look: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """What `look` finds in each item, if anything.

    One sure finding outweighs any item that precision could not decide. With none, that doubt is raised.
    """
    doubt, sure = None, False
    for item in items:
        try:
            if found := look(item):
                sure = True
                yield found
        except Undecided as error:
            doubt = error
    if doubt and not sure:
        raise doubt
