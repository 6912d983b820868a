"""What a term carries for its reader: the names of its variables, definitions and abbreviations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from verify.proof.notation import named
from verify.proof.terms import Sort, Term, Value, substitute, variable


@dataclass(frozen=True, eq=False)
class Symbol:
    """A variable's name, as `--set` and witness files spell it, and for a sequence its index range."""

    name: str
    latex: str | None = None
    first: Term | None = None
    last: Term | None = None
    hidden: bool = False  # a word's own index. It is shown as `latex`, unless the author uses that letter
    learned: bool = False  # a learner's own: it is free only in a claim that runs no learner

    def _identity(self) -> tuple[Any, ...]:
        return self.name, self.latex, id(self.first), id(self.last), self.hidden, self.learned

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbol) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return self.name


def symbol(name: str, sort: Sort, latex: str | None = None) -> Term:
    return variable(Symbol(name, latex), sort)


@cache
def name_of(each: Term) -> str:
    label = each.data[1]
    primes = ""
    while isinstance(label, tuple):
        label, primes = label[0], primes + "'"
    return f"{label}{primes}"


@dataclass(frozen=True, eq=False)
class Definition:
    """A named quantity. Its node shows the parameters first, then the variables that the body uses."""

    text: str
    latex: str
    parameters: tuple[Term, ...]
    uses: tuple[Term, ...]
    body: Term
    compute: Callable[..., Any] | None
    shortcut: Callable[..., Callable[..., Any]] | None

    def at(self, *parameters: Value) -> Term:
        values = dict(zip(self.parameters, parameters, strict=True))
        return substitute(named(self, self.body, *self.parameters, *self.uses), values)


def notation(node: Term) -> str | None:
    """The abbreviation that a node is, such as "sum" or "for_all"."""
    return node.data if node.op == "named" and isinstance(node.data, str) else None
