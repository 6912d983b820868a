"""Find the certificate for one step: split into cases, and refute each case by linear arithmetic."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial, reduce
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from verify.language import function, implies, variable
from verify.language.printing import text
from verify.proof import logic
from verify.proof.logic import Theorem, meaning
from verify.proof.normal import ATOMS, ONE, Polynomial, formula, key, normal, product
from verify.proof.terms import INT, REAL, SCALARS, ProofError, Sort, Term, fits, fresh, make, term

from .cases import Truth, clauses_of, rule_out
from .farkas import WORK, Span, contradiction, without_denominators
from .products import Positive, products
from .rewriting import Context, fraction, inside, multiples, number, with_hole
from .wording import Wording

MOST_CASES, MOST_PRODUCTS, MOST_MONOMIALS = 400, 300, 20_000
MOST_WORK = 500_000  # once its own facts have failed a step: a second or two, and ample for built-in proofs
SHORT_FOLD = 2  # a fold with at most this many steps is written out
# How hard to try on one case. The last two are guesses, and are made only when all else has failed.
LINEAR, REWRITE, THOROUGH, BACKWARDS, PRODUCTS = range(5)
Literals = dict[Term, Callable[[], Theorem] | None]  # what holds in a case, some with a way to show it


class Stuck(ProofError):
    """No certificate was found. The explanation is only worked out if someone reads it."""

    def __init__(self, explain: Callable[[], str]) -> None:
        self.explain = explain

    def __str__(self) -> str:
        return self.explain()

    def __reduce__(self) -> tuple[Any, ...]:
        return ProofError, (str(self),)


@cache
def gap(relation: Term) -> Polynomial:
    return normal(relation.args[1] - relation.args[0])


def comparisons(node: Term) -> Iterator[Term]:
    node = meaning(node)
    if node.op in ("<=", "<", "=="):
        yield node
    elif node.op in ("and", "or", "not", "implies"):
        for arg in node.args:
            yield from comparisons(arg)


def atoms_of(polynomial: Polynomial) -> Iterator[int]:
    """The atoms of a polynomial, with those inside its inner products, traces and denominators."""
    for scalars, word in polynomial:
        yield from (atom for _, atom in word)
        for atom in scalars:
            yield from [each for _, each in inside(atom)[1]] or [atom]
            if ATOMS[atom].op == "divide":
                yield from atoms_of(normal(ATOMS[atom].args[1]))


def congruence(equation: Term, context: Context) -> Theorem:
    """left = right implies context(left) = context(right)."""
    left, right = equation.args
    sort = left.sort if left.sort == right.sort else REAL
    z = fresh(variable("z", sort), equation.free | context(left).free)
    return _replaced(equation, function(z, context(left) == context(z)))


@cache
def _replaced(equation: Term, is_unchanged: Term) -> Theorem:
    rule = logic.replacement(equation.args[0], equation.args[1], is_unchanged)
    return logic.tautology(implies(equation, rule.conclusion.args[1]), [rule])


@cache
def _mentioned(statement: Term) -> tuple[dict[Term, None], dict[int, None]]:
    relations = dict.fromkeys(comparisons(statement))
    return relations, dict.fromkeys(atom for each in relations for atom in atoms_of(gap(each)))


@cache
def _definition(atom: int) -> Theorem:
    cases = logic.definition(ATOMS[atom])
    certain = [each.args[1] for each in cases.conclusion.args if formula(each.args[0]) is True]
    return logic.tautology(certain[0], [cases]) if certain else cases


@cache
def _defined_beside(atom: int) -> list[int]:
    """Define each case distinction and short fold, and a fold beside one that ends just before it."""
    node = ATOMS[atom]
    if node.op != "fold":
        return [atom] if node.op == "if" else []
    step, start, first, last = node.args
    if (length := number(last - first + 1)) is not None and length <= SHORT_FOLD:
        return [atom]
    return [each for k in (1, 2) for each in atoms_of(normal(make("fold", step, start, first, last - k)))]


@cache
def _halves(relation: Term) -> list[tuple[Any, Term]]:
    """The inequalities `<=` that decide a comparison of scalars, each with its atom."""
    left, right = relation.args
    if left.sort not in SCALARS:
        return []
    halves = {"<=": [left <= right], "<": [right <= left], "==": [right <= left, left <= right]}[relation.op]
    return [(formula(each), each) for each in halves]


@cache
def _denial(half: Term) -> tuple[Term, Callable[[], Theorem] | None]:
    low, high = half.args
    if low.sort == high.sort == INT:
        return high + 1 <= low, partial(logic.integer_gap, high, low)
    return high < low, None


@cache
def _substitution(equation: Term, atom: int) -> Literals:
    """The atom equals its instance, if the equation's left side is in it."""
    (old, new), node = equation.args, ATOMS[atom]
    hole = fresh(variable("z", old.sort), node.free | equation.free)
    if key(node) == key(old) or hole in with_hole(new, old, hole, {}).free or not fits(new.sort, old.sort):
        return {}
    context = function(hole, with_hole(node, old, hole, {}))
    return (
        {node == context(new): partial(congruence, equation, context)} if hole in context.args[1].free else {}
    )


class Problem:
    """The premises of a step, and the definitions of the case distinctions and folds that they mention."""

    def __init__(self, goal: Term, known: list[Theorem], positive: Positive | None) -> None:
        self.goal, self.positive = goal, positive
        self.premises: dict[Term, Theorem] = {}
        self.clauses = list(clauses_of(~goal))
        self.relations, self.atoms = dict(_mentioned(goal)[0]), dict(_mentioned(goal)[1])
        self.defined: set[int] = set()
        self.extend(known)

    def add(self, theorem: Theorem, mention: bool = True) -> None:
        if theorem.conclusion not in self.premises:
            self.premises[theorem.conclusion] = theorem
            self.clauses += clauses_of(theorem.conclusion)
        if mention:
            relations, atoms = _mentioned(theorem.conclusion)
            self.relations |= relations
            self.atoms |= atoms

    def extend(self, theorems: Iterable[Theorem]) -> None:
        for theorem in list(theorems):
            self.add(theorem)
        undefined = [atom for atom in self.atoms if atom not in self.defined]
        if due := [atom for atom in undefined if not self.atoms.keys().isdisjoint(_defined_beside(atom))]:
            self.defined.update(due)
            self.extend(map(_definition, due))

    def scalars(self) -> list[int]:
        return list(dict.fromkeys(a for each in self.relations for atoms, _ in gap(each) for a in atoms))

    def case(self, truth: Truth) -> Literals:
        """The comparisons that hold in a case."""
        literals: dict[Any, Any] = {}
        covered: set[Any] = set()
        for relation in self.relations:
            if relation.op == "==" and not isinstance(formula(relation), bool):
                holds, (left, right) = logic.assign(formula(relation), truth), relation.args
                if holds is True:
                    literals.setdefault((key(left), key(right)), (relation, None))
                    covered.update(formula(relation)[1:] if left.sort in SCALARS else ())
                elif holds is False and left.sort not in SCALARS:
                    literals.setdefault(formula(relation), (~relation, None))
        for relation in self.relations:
            for atom, half in _halves(relation):
                if atom in truth and atom not in covered:
                    literal = (half, None) if truth[atom] else _denial(half)
                    if atom not in literals or literal[1]:
                        literals[atom] = literal
        return dict(literals.values())

    def substitutions(self, literals: Literals, effort: int) -> Literals:
        """Where a variable equals a term, each atom that mentions it equals its instance.

        As a guess, the same goes for any atom in place of the variable, and under a fraction bar too.
        """
        found: Literals = {}
        for equation in (each for each in literals if each.op == "=="):
            old = meaning(equation.args[0])
            if old.op == "variable" or (effort >= BACKWARDS and old.op in ("apply", "fold", "if")):
                for atom in self.atoms:
                    if old.free <= ATOMS[atom].free and (ATOMS[atom].op != "divide" or effort >= BACKWARDS):
                        found |= _substitution(equation, atom)
        return found


class Column(NamedTuple):
    """What a certificate may use: a product of literals and theorems, or an equation in a context."""

    kind: str
    gap: Polynomial
    literals: Sequence[Term] = ()
    theorems: Sequence[Theorem] = ()
    context: Context | None = None


@cache
def _column(literal: Term) -> Column:
    if literal.op == "not":
        return Column("!=", gap(literal.args[0]), [literal])
    return Column(literal.op, gap(literal), [literal])


def _products(columns: list[Column], equations: list[Term], positive: Positive) -> Iterator[Column]:
    """They are chosen by the monomials that the inequalities have once they are rewritten."""
    span = Span()
    for *_, multiple in multiples(equations, [each.gap for each in columns], REAL, False):
        span.add(multiple, 0)
    rewritten = {each.literals[0]: span.reduce(each.gap, 1)[0] for each in columns if each.kind != "=="}
    monomials = [atoms for each in (*rewritten.values(), *map(gap, equations)) for atoms, _ in each]
    for literals, theorems in islice(products(rewritten, monomials, positive), MOST_PRODUCTS):
        factors = [*literals, *(each.conclusion for each in theorems)]
        kind = "<" if all(each.op == "<" for each in factors) else "<="
        yield Column(kind, reduce(product, map(gap, factors)), literals, theorems)


def _columns(problem: Problem, literals: Literals, sort: Sort, effort: int) -> list[Column]:
    equations = [each for each in literals if each.op == "=="]
    columns = [_column(each) for each in literals if _shape(each) == sort]
    if effort == PRODUCTS and sort == REAL and problem.positive:
        columns += list(_products(columns, equations, problem.positive))
    if effort > LINEAR:  # multiples come first, so that elimination follows the direction of rewriting
        found = multiples(equations, [c.gap for c in columns], sort, effort > REWRITE, effort == BACKWARDS)
        columns[:0] = [Column("==", multiple, [each], (), context) for each, context, multiple in found]
    return [*columns, Column("<", ONE)] if sort == REAL else columns


def _refute(problem: Problem, truth: Truth, most_effort: int) -> list[Theorem] | Stuck:
    """Theorems that rule out this case, the certificate last."""
    case = literals = problem.case(truth)
    sorts = dict.fromkeys([*(_shape(each) for each in case if each.op == "not"), REAL])
    stuck, tried = Stuck(lambda: _explain(problem, list(case))), set()
    for effort in range(most_effort + 1):
        if effort in (REWRITE, BACKWARDS):
            literals = case | problem.substitutions(case, effort)
        for sort in sorts:
            columns = _columns(problem, literals, sort, effort)
            if (attempt := (sort, len(columns), max(effort, THOROUGH))) in tried:
                continue  # more effort has found nothing more
            tried.add(attempt)
            gaps, kinds = dict(enumerate(c.gap for c in columns)), [c.kind for c in columns]
            weights = contradiction(gaps, kinds)
            if weights is None and most_effort > LINEAR:
                cleared = without_denominators(gaps, MOST_MONOMIALS if most_effort > THOROUGH else inf)
                weights = cleared and contradiction(cleared, kinds)  # type: ignore[assignment]
            if weights:
                lemmas = _certify([(fraction(c), columns[i]) for i, c in weights.items()], literals)
                if lemmas[-1].conclusion not in problem.premises:
                    return lemmas
                stuck = Stuck(partial("a denominator may be zero: {}".format, lemmas[-1].conclusion.args[0]))
    return stuck


@cache
def _shape(literal: Term) -> Sort:
    sort = (literal.args[0] if literal.op == "not" else literal).args[0].sort
    return REAL if sort == INT else sort


def _certify(weighted: list[tuple[Any, Column]], sources: Literals) -> list[Theorem]:
    goal, parts, lemmas = term(0) < 0, [], []
    for weight, (kind, _, literals, theorems, context) in weighted:
        lemmas += [source() for each in literals if (source := sources[each])]
        if context is not None:
            lemmas.append(congruence(literals[0], context))
            parts.append((weight, [lemmas[-1].conclusion.args[1]]))
        elif kind == "!=":  # its weight is 1, so the others add up to minus its gap
            goal = literals[0].args[0].args[1] == literals[0].args[0].args[0]
        else:
            lemmas += theorems
            parts.append((weight, [*literals, *(each.conclusion for each in theorems)]))
    return [*lemmas, logic.certificate(goal, parts)]


def _explain(problem: Problem, literals: list[Term]) -> str:
    goal = problem.goal
    written = Wording([goal, *problem.premises])
    lines = [f"no certificate for: {written.term(goal)}"]
    equations = [each for each in literals if each.op == "=="]
    for relation in list(comparisons(goal))[:3]:
        span, sort = Span(), _shape(relation)
        for i, (*_, multiple) in enumerate(multiples(equations, [gap(relation)], sort, False)):
            span.add(multiple, i)
        rest = written.polynomial(span.reduce(gap(relation), -1)[0], sort)
        lines.append(f"right minus left, rewritten: {rest[:1500]}")
    lines.append("in the case: " + ";  ".join(written.term(each)[:160] for each in literals)[:2500])
    return "\n  ".join(lines)


Background = Sequence[Callable[[Problem], Iterable[Theorem]]]


def decide(
    goal: Term, known: list[Theorem], positive: Positive | None = None, background: Background | None = None
) -> Theorem:
    """Prove the goal from what is known. Only with `positive`, which signs denominators, is it rewritten.

    With a `background`, a step that fails is given each kind of fact in it, and then guesses are made.
    """
    problem, reserves = Problem(goal, known, positive), list(background or ())
    failures: list[Stuck] = []
    efforts, budget = [THOROUGH if positive else LINEAR], iter(range(MOST_CASES))
    efforts += [] if background is None else [PRODUCTS]

    def learn(truth: Truth) -> None:
        if next(budget, None) is None:
            raise Stuck(failures[0].explain) if failures else ProofError(f"too many cases in: {text(goal)}")
        while isinstance(lemmas := _refute(problem, truth, efforts[0]), Stuck):
            failures.append(lemmas)  # the first is reported, since it is in the author's own terms
            WORK.allow(MOST_WORK)
            count = len(problem.clauses)
            while reserves:
                problem.extend(reserves.pop(0)(problem))
                if len(problem.clauses) > count:
                    return
            del efforts[0]
            if not efforts:
                raise Stuck(failures[0].explain)
        for lemma in lemmas:
            problem.add(lemma, mention=False)
        for not_zero in lemmas[-1].conclusion.args[0].args:
            problem.relations[not_zero.args[0]] = None
            if positive and (sign := positive(not_zero.args[0].args[0])):
                problem.add(sign)

    with WORK.part():
        needed = rule_out(problem.clauses, learn)
        return logic.tautology(goal, [each for said, each in problem.premises.items() if said in needed])
    raise Stuck(failures[0].explain)
