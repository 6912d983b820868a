"""A claim: one statement, from which come its LaTeX, its proof goal, its search objective and its test."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Literal

from tdcore import InputError
from verify.evaluation import is_finite_statement
from verify.evaluation.models import Model
from verify.language import all_of, for_all, implies, n, name_of, notation
from verify.language.legibility import misreadings
from verify.language.printing import definitions_in, latex
from verify.proof import logic
from verify.proof.acceptance import closed, variables_of
from verify.proof.logic import Theorem
from verify.proof.terms import BOOL, ProofError, Term, fits, term
from verify.reading.runs import Run
from verify.tactics import Proof, Step
from verify.tactics.script import Facts, flatten
from verify.tactics.steps import Citable, rules_in

Script = Callable[[Proof], Facts]
Values = Mapping[str, Any]  # a case: exact numbers, and nested lists of them, by name
CITED: dict[Term, Claim] = {}  # which claim each assumed statement is, so that its proof can be checked too


@dataclass(frozen=True)
class Erratum:
    """What is wrong with a statement as printed. Its witness and the results it affects are computed."""

    kind: Literal["error", "missing hypothesis", "misprint", "caution"]  # a caution is no fault of the paper
    what: str
    repair: str
    survives: str = ""  # what of the paper stands regardless
    affects: Sequence[str] = ()  # ids of the later statements whose printed proofs use it


def _listed(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, Term | Model) else tuple(value)


def caller(*helpers: str) -> tuple[str, int]:
    """The line that makes a claim, outside these files of helpers."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename in (__file__, "<string>", *helpers):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


@dataclass(frozen=True)
class Argument:
    """A finished proof, for a reader. The last step is the conclusion."""

    steps: tuple[Step, ...] = ()
    cited: tuple[Citable, ...] = ()  # the claims and lemmas that it uses itself, in quiet steps too
    rules: tuple[str, ...] = ()  # those that it assumes, itself or through its lemmas

    @classmethod
    def of(cls, theorem: Theorem, p: Proof) -> Argument:
        return cls(tuple(p.steps), tuple(p.cited), tuple(rules_in(theorem)))


def conclude(
    script: Script, hypotheses: Sequence[Term], conclusion: Term, wary: bool = False
) -> tuple[Theorem, Proof]:
    """Run a proof script, which returns the facts that the conclusion follows from, and close the result.

    Be `wary` where no case can show that the hypotheses are consistent.
    """
    premise, p = all_of(*hypotheses), Proof()
    p.goal = conclusion
    with p.scope([premise]):
        facts = flatten(script(p))
        if wary:
            p.background = None  # so that the last step can use no contradiction that this would miss
            if p.plainly(term(0) < 0, facts):
                raise ProofError("it shows that the hypotheses contradict each other")
        theorem = p.have(conclusion, facts, why="conclusion").theorem
    theorem = logic.discharge(premise, theorem)
    for each in reversed(variables_of(theorem.conclusion)):
        theorem = logic.generalize(each, theorem)
    return theorem, p


@dataclass(frozen=True, eq=False)
class Claim:
    """For all values of its variables and every dimension n: if `given`, then `then`.

    docs/claims.md describes each field.
    """

    id: str
    title: str = ""
    about: Any = ()  # a Model, or several
    given: Any = ()  # a formula, or several
    then: Any = ()
    proof: Script | Literal["auto"] | None = None
    disproof: Script | None = None  # of `~closed`, where no one case can refute the claim
    dimension: int | None = None  # the n that the disproof may assume
    expect: Literal["proved", "refuted", "survived"] | None = None
    reading: str = ""  # how the printed words were turned into formulas
    idea: str = ""  # why it is true, in two or three sentences
    symbols: Mapping[Term, str] = field(default_factory=dict)  # what its own variables stand for
    missing: str = ""  # for a claim with no proof: the step that is lacking
    erratum: Erratum | None = None
    examples: Sequence[Values] = ()  # cases to try first
    draw: Mapping[Term, Term] = field(default_factory=dict)  # inputs that the search derives from others
    scale: Fraction = Fraction(1)
    origin: tuple[str, int] = field(default_factory=caller)

    def __post_init__(self) -> None:
        if not (isinstance(self.id, str) and isinstance(self.title, str)):
            raise InputError("a claim begins with its id and title, as text. Name the rest: given=, then=")
        if self.expect not in (None, "proved", "refuted", "survived"):
            raise InputError(f"{self.id}: `expect` is proved, refuted or survived, not {self.expect!r}")
        for name in ("about", "given", "then"):
            object.__setattr__(self, name, _listed(getattr(self, name)))
        if not all(isinstance(each, Model) for each in self.about):
            raise InputError(f"{self.id}: `about` takes models, such as runs(TLS, a=a)")
        if not self.then or not all(
            isinstance(f, Term) and f.sort == BOOL for f in (*self.given, *self.then)
        ):
            raise InputError(f"{self.id}: `given` and `then` take formulas, and `then` needs at least one")
        if not (all(map(is_finite_statement, self.given)) and self.checkable):
            raise InputError(f"{self.id}: one case must be able to settle `given` and some part of `then`")
        if self.proof and self.disproof:
            raise InputError(f"{self.id}: give a proof or a disproof, not both")
        described = all_of(*(each for model in self.models for each in model.follows)).free
        if self.disproof and (all_of(*self.then).free & set(self.defined)) - described:
            raise InputError(f"{self.id}: a disproof needs `follows` to describe what its models compute")
        names = [name_of(each) for each in (*self.inputs, *self.defined)]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"{self.id}: two different variables are called {twice[0]}")
        if self.runs and (unowned := [each for each in self.inputs if each.data[1].learned]):
            learners = " or ".join(each.name for each in self.runs)
            raise InputError(
                f"{self.id}: {unowned[0]} is not in the state of {learners}, which it is about, or it is the "
                "other paper's symbol. Take all of a claim's sequences from fw, or all from sb"
            )
        for draw in (self.draw, *(model.draw for model in self.models)):
            if problem := next(_misdrawn(draw, self), ""):
                raise InputError(f"{self.id}: `draw` {problem}")

    @cached_property
    def models(self) -> tuple[Model, ...]:
        return tuple(dict.fromkeys(each for model in self.about for each in model.with_prerequisites()))

    @cached_property
    def defined(self) -> tuple[Term, ...]:
        """The variables that the models compute. Of a learner's state, those that something mentions."""
        kept = [each for model in self.models for each in model.keeps if each in self._mentioned]
        return (*(each for model in self.models for each in model.defines), *kept)

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(each for each in self.models if isinstance(each, Run))

    @property
    def described(self) -> tuple[str, ...]:
        """The learners whose recurrence was written by hand, not read from their code."""
        return tuple(each.name for each in self.runs if each.described)

    @property
    def unread(self) -> tuple[str, ...]:
        """Where and why the code of a learner cannot be read."""
        return tuple(each.refusal for each in self.runs if each.refusal)

    @cached_property
    def _mentioned(self) -> frozenset[Term]:
        return self.statement.free.union(*(each.free for model in self.models for each in model.needs))

    @cached_property
    def inputs(self) -> tuple[Term, ...]:
        """The variables that a case gives values to, and the sizes of those that are sequences."""
        used = self._mentioned - set(self.defined)
        ends = [end for each in used for end in (each.data[1].first, each.data[1].last) if end is not None]
        return tuple(sorted(used.union(*(end.free for end in ends)), key=name_of))

    @cached_property
    def hypotheses(self) -> tuple[Term, ...]:
        return (*self.given, *(each for model in self.models for each in model.follows))

    @cached_property
    def statement(self) -> Term:
        return implies(all_of(*self.hypotheses), all_of(*self.then))

    @cached_property
    def checkable(self) -> tuple[Term, ...]:
        """The conclusions that a case can break. The others speak of limits or existence."""
        finite = tuple(filter(is_finite_statement, self.then))
        return (all_of(),) if self.disproof and not finite else finite  # a disproof needs no case

    @property
    def place(self) -> str:
        """Where the claim is made, to begin a message with."""
        return f"{Path(self.origin[0]).name}, line {self.origin[1]}"

    @cached_property
    def _misreading(self) -> str:
        return next(misreadings(self.statement), "")

    def require_legible(self) -> None:
        """Refuse a statement that is shown as one thing and means another. No verdict comes before this."""
        if self._misreading:
            raise InputError(f"{self.id}: {self._misreading}")

    @cached_property
    def untested(self) -> tuple[Model, ...]:
        """The models whose descriptions speak of all numbers, vectors or functions."""
        by_hand = (each for each in self.models if not isinstance(each, Run) or each.described)
        return tuple(each for each in by_hand if not all(map(is_finite_statement, each.follows)))

    @property
    def trusts(self) -> tuple[str, ...]:
        """What a verdict on this claim takes on trust, besides the checker and its rules."""
        computed = [each for each in definitions_in([self.statement]) if each.data.compute]
        return (
            *(
                f"{name}: its recurrence was written by hand, not read from its code"
                for name in self.described
            ),
            *(f"{each.name}: no case can confirm all that is assumed of it" for each in self.untested),
            *(f"{each}: a case is judged by its code, not by its definition" for each in computed),
            *(
                f"{each.name}: the disproof is about a run that fits the recurrence, which may have others"
                for each in self.runs
                if self.disproof
            ),
        )

    @property
    def expected(self) -> str:
        refuted = self.erratum or self.disproof
        return self.expect or ("refuted" if refuted else "proved" if self.proof else "survived")

    def citation(self) -> Theorem:
        CITED[closed(self.statement)] = self
        return logic.assume(closed(self.statement))

    @cached_property
    def ends_in_inequality(self) -> bool:
        return _scaled(self.checkable[-1], Fraction(1)) is not None

    def scaled(self, factor: Fraction) -> Claim:
        """The claim with the right side of its last inequality multiplied by `factor`, and no proof."""
        if not self.ends_in_inequality:
            raise InputError(f"{self.id} does not end in an inequality, so it cannot be scaled")
        if factor == 1:
            return self
        then = (*self.checkable[:-1], _scaled(self.checkable[-1], factor))
        expect: Any = "refuted" if self.expected == "refuted" and not self.disproof else "survived"
        return replace(self, then=then, proof=None, disproof=None, scale=self.scale * factor, expect=expect)

    def derivation(self, search: Script) -> tuple[Term, Theorem, Proof]:
        """The goal, and what the proof or disproof makes of it. Only `accept` says whether that is enough.

        `search` is the proof that "auto" stands for.
        """
        self.require_legible()
        if stale := [each.name for each in self.runs if not each.is_current()]:
            raise ProofError(
                f"the code of {stale[0]}, or a constant that it uses, has changed since `runs` read it"
            )
        goal = closed(self.statement)
        if self.disproof:
            p = Proof([] if self.dimension is None else [n == self.dimension])
            return ~goal, p.have(~goal, self.disproof(p), why="conclusion").theorem, p
        assert self.proof is not None
        if not (callable(self.proof) or str(self.proof) == "auto"):
            raise ProofError(f'`proof` is a function or "auto", and {self.proof!r:.60} is not callable')
        script = search if isinstance(self.proof, str) else self.proof
        return goal, *conclude(script, self.hypotheses, all_of(*self.then), wary=bool(self.untested))

    def _repr_latex_(self) -> str:
        rows = [(word, each) for word, part in (("if", self.given), ("then", self.then)) for each in part]
        lines = [
            rf"&\text{{{word if i == 0 or rows[i - 1][0] != word else ''}}} && {latex(each)}"
            for i, (word, each) in enumerate(rows)
        ]
        return r"$$\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}$$"

    def __repr__(self) -> str:
        return f"Claim({self.id!r})"


def _misdrawn(draw: Any, claim: Claim) -> Iterator[str]:
    """What would make the search ignore a `draw`, or fail on it."""
    if not isinstance(draw, Mapping) or not all(isinstance(each, Term) for each in draw):
        yield "takes a dict from variables to terms, such as {q: 1 - p}"
    for each, rule in draw.items():
        if each.op == "apply" and each.args[0].op == "variable":
            yield f"derives a whole sequence: write {{{each.args[0]}: function(t, ...)}}, not {each}"
        if each.op != "variable" or (draw is claim.draw and each in set(claim.defined)):
            yield f"derives inputs, and {each} is computed from them"
        if each not in set(claim.inputs) and name_of(each) in map(name_of, claim.inputs):
            yield f"names a variable {each} that is not the claim's {each}"
        if not isinstance(rule, Term):
            yield f"needs a term for {each}, not {rule!r}. To fix a value, put {each} == ... in `given`"
        if isinstance(each.sort, tuple) and not isinstance(rule.sort, tuple):
            yield f"needs a sequence for {each}: write {{{each}: function(t, {rule})}}"
        if not (fits(rule.sort, each.sort) and is_finite_statement(rule)):
            yield f"needs for {each} a term of the same sort, that one case can settle"
    try:
        TopologicalSorter({each: rule.free - {each} for each, rule in draw.items()}).prepare()
    except CycleError as error:
        yield f"derives {' from '.join(map(str, error.args[1]))}"


def _scaled(conclusion: Term, factor: Fraction) -> Term | None:
    if conclusion.op == "<=":
        return conclusion.args[0] <= factor * conclusion.args[1]
    if conclusion.op == "implies" and (inner := _scaled(conclusion.args[1], factor)) is not None:
        return implies(conclusion.args[0], inner)
    if notation(conclusion) == "for_all":
        (t, body), first, last = conclusion.args[1].args, *conclusion.args[2:]
        return None if (inner := _scaled(body, factor)) is None else for_all(t, first, last, inner)
    return None


@dataclass(frozen=True, eq=False)
class Lemma:
    """A piece of argument that several proofs share. It has no verdict: it is checked as part of each."""

    id: str
    given: Sequence[Term]
    then: Term
    proof: Script
    title: str = ""
    gloss: str = ""  # opens its card

    @cached_property
    def statement(self) -> Term:
        return implies(all_of(*self.given), self.then)

    @cached_property
    def _proved(self) -> tuple[Theorem, Argument]:
        theorem, p = conclude(self.proof, self.given, self.then)
        return theorem, Argument.of(theorem, p)

    @property
    def argument(self) -> Argument:
        return self._proved[1]

    def citation(self) -> Theorem:
        return self._proved[0]


def lemma(
    given: Term | Sequence[Term], then: Term | Sequence[Term], title: str = ""
) -> Callable[[Script], Lemma]:
    """Make a lemma with a proof script's name. Without `title`, the docstring's first line is the title."""
    conclusion = then if isinstance(then, Term) else all_of(*then)

    def of_script(script: Script) -> Lemma:
        words = "\n".join(filter(None, [title, script.__doc__]))
        first, _, rest = words.strip().partition("\n")
        name = script.__name__.replace("_", " ")
        return Lemma(name, _listed(given), conclusion, script, first.rstrip("."), " ".join(rest.split()))

    return of_script
