"""The language that proofs are written in. docs/proofs.md explains it by example."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from verify.language import all_of, by_name, for_all, function, notation
from verify.proof import logic
from verify.proof.acceptance import variables_of
from verify.proof.logic import Theorem, meaning
from verify.proof.normal import formula
from verify.proof.rules import RULES
from verify.proof.terms import REAL, ProofError, Term, Value, fresh, make, term, variable

from .background import BACKGROUND
from .decide import Background, Stuck, congruence, decide
from .instances import conjuncts, instance, parts_of, rule_at, unwrapped
from .rewriting import with_hole
from .signs import Signs, square, times
from .steps import Citable, Ground, Step, rules_in

Facts = Any  # a Fact, or any nesting of lists of them


def flatten(facts: Facts) -> list[Fact]:
    if isinstance(facts, Fact):
        return [facts]
    if isinstance(facts, Term):
        raise ProofError(f"{facts} is a formula, not yet a fact: prove it with `have`")
    if facts is None:
        return []
    if isinstance(facts, str | bytes) or not isinstance(facts, Iterable):
        advice = "cite it with `use`" if hasattr(facts, "citation") else "give a fact, or a list of facts"
        raise ProofError(f"{getattr(facts, 'id', facts)!r:.80} is not a fact: {advice}")
    return [fact for each in facts for fact in flatten(each)]


def _grounds(*facts: Facts) -> tuple[Ground, ...]:
    return tuple(each for fact in flatten(facts) for each in fact.grounds or (Ground(fact.formula),))


def _cited(source: Citable | str, statement: Term, values: dict[str, Value]) -> Ground:
    chosen = by_name(variables_of(statement), values)
    return Ground(source, tuple((old, term(new)) for old, new in chosen.items() if old is not new))


@dataclass(frozen=True, eq=False)
class Fact:
    """Something shown within a proof."""

    proof: Proof
    theorem: Theorem
    grounds: tuple[Ground, ...] = ()  # where a reader is told that it comes from

    @property
    def formula(self) -> Term:
        return self.theorem.conclusion

    @property
    def left(self) -> Term:
        return meaning(self.formula).args[0]

    @property
    def right(self) -> Term:
        return meaning(self.formula).args[1]

    def _so(self, statement: Term, *more: Theorem) -> Fact:
        return Fact(self.proof, logic.tautology(statement, [self.theorem, *more]), self.grounds)

    def _changed(self, theorem: Theorem, word: str, by: Term) -> Fact:
        """This fact after a change that a reader is told of, as in "(3) times 4 Y"."""
        first, *others = _grounds(self)
        return Fact(self.proof, theorem, (first.then(word, by), *others))

    def _also(self, *facts: Facts) -> Fact:
        return replace(self, grounds=_grounds(self, facts))

    def __call__(self, *values: Value, because: Facts = ()) -> Fact:
        """The instance at these values. The range of a bounded index is checked on the way."""
        fact = self
        for value in values:
            bounded = notation(unwrapped(fact.formula)) == "for_all"
            fact = fact._changed(logic.specialize(fact.theorem, term(value)), "at", term(value))
            fact = fact.since(because) if bounded else fact
        return fact

    def since(self, *facts: Facts) -> Fact:
        """The conclusion of this implication, once its premise is shown from the facts."""
        if meaning(self.formula).op != "implies":
            raise ProofError(f"{self.formula} is not an implication")
        shown = flatten(facts)
        return self._so(self.right, self.proof.show(self.left, shown))._also(shown)

    def __getitem__(self, index: int) -> Fact:
        """One part of a conjunction."""
        return self._so(conjuncts(meaning(self.formula))[index])

    @property
    def flipped(self) -> Fact:
        """An equation, read from right to left. Equations rewrite their left side."""
        return self._so(self.right == self.left)

    def map(self, context: Callable[[Term], Term]) -> Fact:
        """Do the same to both sides of an equation: `equation.map(lambda z: u @ z)`."""
        lemma = congruence(meaning(self.formula), context)
        mapped = self._so(lemma.conclusion.args[1], lemma)
        return self._changed(mapped.theorem, "which gives", mapped.formula)

    def rewrite(self, *equations: Facts) -> Fact:
        """Replace the left side of each equation by its right side everywhere, inside sums too."""
        fact = self
        for equation in flatten(equations):
            left, right = equation.left, equation.right
            sort = left.sort if left.sort == right.sort else REAL
            hole = fresh(variable("z", sort), fact.formula.free | equation.formula.free)
            context = function(hole, with_hole(fact.formula, left, hole, {}))
            fact = fact._so(context(right), equation.theorem, logic.replacement(left, right, context))
            fact = fact._also(equation)
        return fact

    def __mul__(self, other: Fact | Value) -> Fact:
        """The product of two comparisons, or both sides times a term that is not negative."""
        if isinstance(other, Fact):
            return self.proof._record(times(self.theorem, other.theorem), "a product", _grounds(self, other))
        factor, op = term(other), meaning(self.formula).op
        if op == "==":
            return self._changed(self.map(lambda z: factor * z).theorem, "times", factor)
        sign = self.proof.sign(factor)
        goal = make(op if sign.formula.op == "<" else "<=", factor * self.left, factor * self.right)
        return self._changed(times(sign.theorem, self.theorem, goal), "times", factor)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"Fact({self.formula})"


class Proof:
    """A proof under way: its hypotheses, the facts in scope and the steps so far."""

    def __init__(self, hypotheses: Iterable[Term] = ()) -> None:
        self.steps: list[Step] = []
        self.cited: dict[Citable, None] = {}  # every claim and lemma that it uses
        self.goal = all_of()  # the conclusion, where this is the proof of a claim or lemma
        self.background: Background | None = BACKGROUND  # what a step may call on when its facts fall short
        self._signs = Signs()
        self._context: list[Fact] = []  # used by every step without being named
        self._depth, self._quiet = 0, False
        self._enter(hypotheses)

    # Scopes

    def _enter(self, hypotheses: Iterable[Term]) -> None:
        for hypothesis in hypotheses:
            self.note(self.fact(logic.assume(hypothesis)))

    @contextmanager
    def scope(self, hypotheses: Iterable[Term]) -> Iterator[None]:
        outer, self._context, self._depth = self._context, list(self._context), self._depth + 1
        try:
            self._enter(hypotheses)
            yield
        finally:
            self._context, self._depth = outer, self._depth - 1

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Mark the steps within as routine. A card sets them in small type."""
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """Show no step within, for what a reader takes as one law. Give the result its own `line`."""
        shown = len(self.steps)
        yield
        del self.steps[shown:]

    def fixed(self) -> frozenset[Term]:
        """The variables that the hypotheses in scope mention."""
        return frozenset().union(*(h.free for fact in self._context for h in fact.theorem.hypotheses))

    def fact(self, theorem: Theorem) -> Fact:
        return Fact(self, theorem)

    def _record(
        self, theorem: Theorem, reason: str, grounds: tuple[Ground, ...], shown: Term | None = None
    ) -> Fact:
        """`shown` is the conclusion in the author's own variables, where the checker has renamed them."""
        shown = theorem.conclusion if shown is None else shown
        self.steps.append(step := Step(shown, str(reason), self._depth, grounds, self._quiet))
        return Fact(self, theorem, (Ground(step),))

    @contextmanager
    def _supposing(self, hypothesis: Term, reason: str) -> Iterator[Step]:
        """Tell the reader what the steps within suppose, if any of them is shown."""
        self.steps.append(step := Step(hypothesis, reason, self._depth, (), self._quiet, supposes=True))
        try:
            yield step
        finally:
            if self.steps and self.steps[-1] is step:
                self.steps.pop()

    def _with_rules(self, theorem: Theorem, facts: list[Fact]) -> tuple[Ground, ...]:
        """The grounds of a step: its facts, and the rules that it called on unasked."""
        return (*_grounds(facts), *map(Ground, rules_in(theorem, self.known(facts))))

    def note(self, facts: Facts) -> Facts:
        """Let every later step of this scope use the facts without naming them. Best for signs and ranges."""
        noted = flatten(facts)
        self._context += [self.fact(each) for fact in noted for each in parts_of(fact.theorem)]
        return facts if isinstance(facts, Fact) else noted

    # What is known

    def given(self, hypothesis: Term) -> Fact:
        """A hypothesis in scope, or something noted."""
        return Fact(self, self.show(hypothesis, []), (Ground(hypothesis, given=True),))

    def at(self, *indices: Value) -> list[Fact]:
        """Every hypothesis of the form `for_all(t, ...)`, at each index that is in its range."""
        found = []
        for fact in self._context:
            for index in indices if notation(unwrapped(fact.formula)) == "for_all" else ():
                ground = Ground(None, how=(("at", term(index)),))
                ranged = Fact(self, logic.specialize(fact.theorem, term(index)), (ground,))
                if in_range := self.plainly(ranged.left):
                    found.append(ranged._so(ranged.right, in_range))
        return found

    def rule(self, name: str, /, because: Facts = (), discharge: bool = True, **values: Value) -> Fact:
        """A textbook rule at these values. If it is an implication, its premise is shown first."""
        fact = Fact(self, rule_at(name, **values), (_cited(name, RULES[name], values),))
        fact = fact.since(because) if discharge and RULES[name].op == "implies" else fact
        return self._record(fact.theorem, "", fact.grounds)

    def use(self, claim: Citable, /, because: Facts = (), discharge: bool = True, **values: Value) -> Fact:
        """The conclusion of a claim or lemma. Variables that are not given a value stand for themselves."""
        theorem = instance(claim.statement, claim.citation(), values)
        fact = Fact(self, theorem, (_cited(claim, claim.statement, values),))
        fact = fact.since(because) if discharge else fact
        self.cited[claim] = None
        return self._record(fact.theorem, "", fact.grounds) if discharge else fact

    def square(self, root: Value) -> Fact:
        """0 <= root**2, or 0 <= root @ root for a vector."""
        return self.fact(square(term(root)))

    def sign(self, quantity: Value, *facts: Facts) -> Fact:
        """0 < quantity, or failing that 0 <= quantity, from the signs of its parts."""
        if found := self._signs.of(term(quantity), self.known(flatten(facts))):
            return self.fact(found)
        for goal in (term(quantity) > 0, term(quantity) >= 0):
            with suppress(Stuck):
                return self.fact(self.show(goal, flatten(facts)))
        raise ProofError(f"cannot see that {quantity} is not negative: show it with `have`, then `note` it")

    def unfold(self, quantity: Term) -> Fact:
        """The last step of a sum, product, power or recursive sequence."""
        return Fact(self, logic.definition(meaning(quantity)), (Ground(quantity),))

    # Steps

    def known(self, facts: Sequence[Fact] = ()) -> list[Theorem]:
        return [each.theorem for each in (*facts, *self._context)]

    def plainly(self, goal: Term, facts: Sequence[Fact] = ()) -> Theorem | None:
        """The goal, if it follows with no background and no guesses. This is quick to fail."""
        known = self.known(facts)
        with suppress(ProofError):
            return decide(goal, known, self._signs.given(known))
        return None

    def show(self, goal: Term, facts: Sequence[Fact]) -> Theorem:
        """Prove the goal, taking apart its conjunctions and quantifiers. No step is recorded."""
        known = self.known(facts)
        if formula(goal) is True:
            return logic.tautology(goal, [])
        for theorem in known:
            if formula(theorem.conclusion) == formula(goal):
                return logic.tautology(goal, [theorem])
        shape = meaning(goal)
        if shape.op == "and":
            return logic.tautology(goal, [self.show(part, facts) for part in shape.args])
        if shape.op == "implies":
            with self.scope([shape.args[0]]):
                inner = self.show(shape.args[1], facts)
            return logic.tautology(goal, [logic.discharge(shape.args[0], inner)])
        if shape.op == "forall":
            with suppress(ProofError):
                return logic.tautology(goal, known)
            return self._show_universal(goal, facts)
        shown = decide(goal, known, self._signs.given(known), self.background)
        # A claim rests on whatever its proof cites, needed or not.
        cited = [fact.theorem for fact in facts if not fact.theorem.hypotheses <= shown.hypotheses]
        return logic.tautology(goal, [shown, *cited]) if cited else shown

    def _show_universal(self, goal: Term, facts: Sequence[Fact]) -> Theorem:
        """Fix the variable, and take every universal fact at it."""
        body = meaning(goal).args[0]
        taken = self.fixed().union(goal.free, *(h.free for fact in facts for h in fact.theorem.hypotheses))
        each = fresh(body.args[0], taken.union(*(fact.formula.free for fact in facts)))
        parts = [self.fact(part) for fact in facts for part in parts_of(fact.theorem)] + self._context
        instances = [
            self.fact(logic.specialize(fact.theorem, each))
            for fact in parts
            if meaning(fact.formula).op == "forall" and meaning(fact.formula).args[0].sort[0] == each.sort
        ]
        inner = self.show(body(each), [*facts, *instances])
        return logic.tautology(goal, [logic.generalize(each, inner)])

    def have(self, goal: Term, *facts: Facts, why: str = "") -> Fact:
        """A step: the goal is a linear combination of the facts, after rewriting with the equations."""
        theorem = self.show(goal, used := flatten(facts))
        return self._record(theorem, why, self._with_rules(theorem, used))

    def line(self, theorem: Theorem, why: str, *after: Fact) -> Fact:
        """Show as one step something that is proved already, from the facts `after`."""
        return self._record(theorem, why, _grounds(after))

    def assuming(self, hypothesis: Term) -> Callable[[Callable[[], Facts]], Fact]:
        """Decorate a function that argues under a hypothesis. The result is the implication."""

        def run(argument: Callable[[], Facts]) -> Fact:
            with self.scope([hypothesis]), self._supposing(hypothesis, ""):
                inner = flatten(argument())
            return self._record(logic.discharge(hypothesis, self._joined(inner)), "", _grounds(inner))

        return run

    def _joined(self, facts: Facts) -> Theorem:
        theorems = [each.theorem for each in flatten(facts)]
        if len(theorems) == 1:
            return theorems[0]
        return logic.tautology(all_of(*(each.conclusion for each in theorems)), theorems)

    def _free_to_vary(self, each: Term) -> None:
        if each in self.fixed():
            raise ProofError(f"a hypothesis in scope already speaks of {each}: use another variable")

    def for_any(self, *variables: Term, given: Term | None = None) -> Callable[[Callable[[], Facts]], Fact]:
        """Decorate a function that argues about arbitrary values. The result holds for all, if `given`."""

        def run(argument: Callable[[], Facts]) -> Fact:
            with self.scope([]):
                inner = flatten(argument() if given is None else self.assuming(given)(argument))
            theorem = self._joined(inner)
            for each in reversed(variables):
                self._free_to_vary(each)
                theorem = logic.generalize(each, theorem)
            return Fact(self, theorem, _grounds(inner))

        return run

    def for_all(self, t: Term, first: Value, last: Value) -> Callable[[Callable[[], Facts]], Fact]:
        """Decorate a function that argues about one t in first..last. The result holds for each."""

        def run(argument: Callable[[], Facts]) -> Fact:
            self._free_to_vary(t)
            in_range = (first <= t) & (t <= last)
            with self.scope([in_range]), self._supposing(in_range, ""):
                facts = flatten(argument())
            inner = self._joined(facts)
            general = logic.generalize(t, logic.discharge(in_range, inner))
            theorem = logic.tautology(for_all(t, first, last, inner.conclusion), [general])
            return Fact(self, theorem, _grounds(facts))

        return run

    def induction(
        self, t: Term, first: Value, last: Value, invariant: Term, base: Facts = ()
    ) -> Callable[[Callable[[Fact], Facts]], Fact]:
        """Decorate the step, which is given the invariant at t - 1 and returns the facts that give it at t.

        The result is `for_all(t, first, last, invariant)`. Sums are unfolded without being asked.
        """
        holds, first, last = function(t, invariant), term(first), term(last)

        def run(argument: Callable[[Fact], Facts]) -> Fact:
            start = self.show(holds(first), at_first := flatten(base))

            @self.for_all(t, first + 1, last)
            def step() -> Fact:
                with self._supposing(holds(t - 1), "the induction hypothesis") as supposed:
                    before = Fact(self, logic.assume(holds(t - 1)), (Ground(supposed),))
                    facts = [before, *flatten(argument(before))]
                inner = self.show(invariant, facts)
                return Fact(self, logic.discharge(holds(t - 1), inner), self._with_rules(inner, facts))

            rule = logic.induction(holds, first, last)
            theorem = logic.tautology(rule.conclusion.args[1], [rule, start, step.theorem])
            starts = (each.then("for", t == first) for each in self._with_rules(start, at_first))
            grounds = (*step.grounds, *starts)
            return self._record(theorem, "induction", grounds, for_all(t, first, last, invariant))

        return run

    def induct(
        self,
        t: Term,
        first: Value,
        last: Value,
        invariant: Term,
        by: Callable[[], Facts] = list,
        base: Facts = (),
    ) -> Fact:
        """The invariant at `last`, by an induction whose step needs only the facts `by()`."""
        return self.induction(t, first, last, invariant, base)(lambda _: by())(last)

    def if_equal(self, left: Term, right: Value, context: Callable[[Term], Term]) -> Fact:
        """left = right implies context(left) = context(right)."""
        return self.assuming(left == right)(lambda: self.given(left == right).map(context))

    def obtain(self, fact: Fact) -> tuple[Term, Fact]:
        """Something that `exists` (or `eventually`) promises, and the fact about it."""
        denial = meaning(fact.formula)
        if denial.op != "not" or meaning(denial.args[0]).op != "forall":
            raise ProofError(f"{fact.formula} does not say that something exists")
        lacks = meaning(denial.args[0]).args[0]
        each = fresh(lacks.args[0], fact.formula.free)
        has = function(each, lacks(each).args[0] if lacks(each).op == "not" else ~lacks(each))
        chosen = make("choose", has)
        nothing = logic.tautology(lacks(each), [logic.assume(~has(chosen)), logic.choice(has, each)])
        return chosen, fact._so(has(chosen), logic.discharge(~has(chosen), logic.generalize(each, nothing)))

    def witness(self, goal: Term, value: Value, *facts: Facts) -> Fact:
        """Prove `exists` (or `eventually`) by giving the value."""
        denial = meaning(meaning(goal).args[0])
        example = logic.instance(denial, term(value))
        lacks = example.conclusion.args[1]
        shown = self.show(lacks.args[0] if lacks.op == "not" else ~lacks, used := flatten(facts))
        grounds = (Ground(shown.conclusion), *self._with_rules(shown, used))
        return self._record(logic.tautology(goal, [example, shown]), "by example", grounds)
