"""Rewrite a term by equations, innermost first, and prove that nothing has changed."""

from collections.abc import Callable, Iterable, Iterator

from verify.auto.known import Known
from verify.language import REAL, Term, function
from verify.proof import logic
from verify.proof.logic import Theorem, meaning
from verify.proof.terms import fits, fresh, make, variable


class Rewriter:
    """`rule` gives the equation, if any, whose left side is a node. `entered` lists the arguments to see."""

    def __init__(
        self, rule: Callable[[Term], Known | None], entered: Callable[[Term], Iterable[int]]
    ) -> None:
        self._find, self._entered = rule, entered
        self._rules: dict[Term, Known | None] = {}
        self._results: dict[Term, Term] = {}

    def _rule(self, node: Term) -> Known | None:
        if node not in self._rules:
            self._rules[node] = self._find(node)
        return self._rules[node]

    def _rebuilt(self, node: Term, change: Callable[[Term], Term]) -> Term:
        args = list(node.args)
        for i in self._entered(node):
            args[i] = change(args[i])
        unchanged = all(new is old for new, old in zip(args, node.args, strict=True))
        return node if unchanged else make(node.op, *args, data=node.data)

    def __call__(self, node: Term) -> Term:
        if node not in self._results:
            inner = self._rebuilt(meaning(node), self)
            equation = self._rule(inner)
            self._results[node] = self(equation.right) if equation else inner
        return self._results[node]

    def expansions(self, root: Term) -> Iterator[Term]:
        """The subterms as they were written, of the term and of all that it is rewritten to."""
        seen, pending = set(), [root]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                inner = meaning(node)
                equation = self._rule(self._rebuilt(inner, self))
                pending += [equation.right] if equation else []
                pending += reversed([inner.args[i] for i in self._entered(inner)])

    def _next(self, node: Term, settled: set[Term]) -> Term | None:
        """The first subterm that a rule changes."""
        if (node := meaning(node)) in settled:
            return None
        for i in self._entered(node):
            if (found := self._next(node.args[i], settled)) is not None:
                return found
        if self._rule(self._rebuilt(node, self)):
            return node
        settled.add(node)
        return None

    def _with_hole(self, root: Term, target: Term, hole: Term) -> Term:
        done = {target: hole}

        def visit(node: Term) -> Term:
            if (node := meaning(node)) not in done:
                done[node] = self._rebuilt(node, visit)
            return done[node]

        return visit(root)

    def steps(self, formula: Term) -> tuple[Term, list[Theorem]]:
        """The rewritten formula, and theorems by which it implies the given one."""
        theorems: list[Theorem] = []
        settled: set[Term] = set()
        while (node := self._next(formula, settled)) is not None:
            equation = self._rule(self._rebuilt(node, self))
            assert equation is not None
            new = equation.right
            hole = fresh(
                variable("z", node.sort if fits(new.sort, node.sort) else REAL), formula.free | new.free
            )
            context = function(hole, self._with_hole(formula, node, hole))
            theorems += [equation.theorem, logic.replacement(new, node, context)]
            formula = context(new)
        return formula, theorems

    def shown(self, goal: Term, rewritten: Known) -> Known:
        """The goal, from its rewritten form."""
        return Known(goal, lambda: logic.tautology(goal, [rewritten.theorem, *self.steps(goal)[1]]))

    def rewritten(self, known: Known) -> Known:
        new = self(known.formula)
        return Known(new, lambda: logic.tautology(new, [known.theorem, *self.steps(~known.formula)[1]]))
