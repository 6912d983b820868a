"""A failed step in the author's own words. The normal form knows a sum or a sequence only as a fold."""

from collections.abc import Iterable
from typing import Any

from verify.language.printing import text
from verify.language.symbols import Definition
from verify.language.tidying import tidied
from verify.proof.logic import meaning
from verify.proof.normal import Polynomial, formula, key
from verify.proof.terms import BOOL, Sort, Term, make

from .rewriting import as_term


class Wording:
    def __init__(self, statements: Iterable[Term]) -> None:
        self.names: dict[Any, Term] = {}
        pending, seen = list(statements), set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                if node.op == "named" and meaning(node).op == "fold":
                    self.names.setdefault(key(node), node)
                else:
                    pending += node.args
                if isinstance(node.data, Definition) and node.sort == BOOL:  # such as u ∈ F
                    self.names |= {formula(each): each for each in (node, ~node)}

    def _named(self, node: Term) -> Term:
        if node.op == "fold":
            return self.names.get(key(node), node)
        if node.op in ("<=", "<", "==") and formula(node) in self.names:
            return self.names[formula(node)]
        if node.op in ("named", "lambda") or not node.args:
            return node
        args = [self._named(each) for each in node.args]
        return make(node.op, *args, data=node.data)

    def term(self, node: Term) -> str:
        return text(tidied(self._named(node), {}))

    def polynomial(self, polynomial: Polynomial, sort: Sort) -> str:
        parts = (
            f" {'-' if c < 0 else '+'} {self.term(as_term({monomial: abs(c)}, sort))}"
            for monomial, c in polynomial.items()
        )
        return "".join(parts).removeprefix(" +").strip() or "0"
