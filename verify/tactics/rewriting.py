"""Multiples of known equations that may be needed: one for each monomial that an equation can rewrite."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import islice
from typing import Any

from verify.proof.normal import ATOMS, NUMBERS, Polynomial, Word, flip, key, normal
from verify.proof.notation import I, outer, trace
from verify.proof.terms import MATRIX, SCALARS, Sort, Term, fits, make, term

Monomial = tuple[tuple[int, ...], Word]
Context = Callable[[Term], Term]  # a term with a hole in it
CONSTANT: Monomial = ((), ())  # the monomial 1
MOST_MULTIPLES, DEEPEST, FURTHEST_BACK = 1500, 12, 1
_KEYS: list[Any] = []


@cache
def inside(atom: int) -> tuple[str, Word]:
    """("gram", word) for a scalar u'M...v, ("trace", word) for a trace, and no word for other atoms."""
    if atom >= len(_KEYS):
        _KEYS.extend(reversed(list(islice(reversed(NUMBERS), len(NUMBERS) - len(_KEYS)))))
    return _KEYS[atom] if _KEYS[atom][0] in ("gram", "trace") else ("", ())


def _letters(word: Word) -> list[tuple[str, Term]]:
    return [(kind, ATOMS[atom].T if kind == "flipped" else ATOMS[atom]) for kind, atom in word]


def _multiply(letters: list[tuple[str, Term]]) -> Term:
    result = letters[0][1]
    for kind, letter in letters[1:]:
        result = outer(result, letter) if kind == "row" else result @ letter
    return result


def _times(atoms: Iterable[int], quantity: Term) -> Term:
    return reduce(lambda result, atom: ATOMS[atom] * result, atoms, quantity)


def _scaled(atoms: tuple[int, ...], quantity: Term) -> Term:
    """`_times`, for a quantity that is long: it is multiplied only once."""
    return _times(atoms[1:], ATOMS[atoms[0]]) * quantity if atoms else quantity


def _word(word: Word, sort: Sort) -> Term:
    return _multiply(_letters(word)) if word else I if sort == MATRIX else term(1)


def fraction(c: Any) -> Fraction:
    """A coefficient of the normal form, as a term takes it."""
    return Fraction(int(c.numerator), int(c.denominator))


def number(quantity: Term) -> Any:
    """The value of a term that has no variables left in it, or else None."""
    polynomial = normal(quantity)
    return fraction(polynomial.get(CONSTANT, 0)) if polynomial.keys() <= {CONSTANT} else None


def as_term(polynomial: Polynomial, sort: Sort) -> Term:
    parts = [fraction(c) * _times(atoms, _word(word, sort)) for (atoms, word), c in polynomial.items()]
    return reduce(Term.__add__, parts) if parts else term(0)


@cache
def _leading(equation: Term) -> Monomial | None:
    """The monomial that an equation rewrites: the largest on its left side."""
    gap = normal(equation.args[1] - equation.args[0])
    for side in equation.args:
        if candidates := [m for m in normal(side) if m in gap and m != CONSTANT]:
            return max(candidates, key=lambda m: (len(m[1]), sum(len(inside(a)[1]) or 1 for a in m[0])))
    return None


def _filled(before: Word, flipped: int, after: Word, z: Term) -> Term:
    hole = ("matrix", z.T if flipped else z) if z.sort == MATRIX else (("column", "row")[flipped], z)
    return _multiply([*_letters(before), hole, *_letters(after)])


def _holes(word: Word, pattern: Word, cyclic: bool = False) -> Iterator[Context]:
    """Each place where the pattern, or its transpose, stands in the word."""
    turns = dict.fromkeys(word[i:] + word[:i] for i in range(len(word) if cyclic else 1))
    for turn in turns:
        for flipped, wanted in enumerate((pattern, flip(pattern))):
            for i in range(1 if cyclic else len(turn) - len(wanted) + 1):
                if turn[i : i + len(wanted)] == wanted:
                    yield partial(_filled, turn[:i], flipped, turn[i + len(pattern) :])


def quotient(atoms: tuple[int, ...], divisor: tuple[int, ...]) -> tuple[int, ...] | None:
    rest = list(atoms)
    for atom in divisor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def _in_a_scalar(fill: Context, traced: bool, others: Term, z: Term) -> Term:
    return (trace(fill(z)) if traced else fill(z)) * others


def _contexts(lead: Monomial, is_scalar: bool, monomial: Monomial, sort: Sort) -> Iterator[Context]:
    rest, word = quotient(monomial[0], lead[0]), monomial[1]
    if rest is None:
        return
    if is_scalar:
        yield lambda z: z * _times(rest, _word(word, sort))
        return
    if not lead[1]:
        return
    for fill in _holes(word, lead[1]):
        yield lambda z, fill=fill: _scaled(rest, fill(z))  # type: ignore[misc]
    for k, atom in enumerate(rest):
        kind, inner = inside(atom)
        for fill in _holes(inner, lead[1], kind == "trace") if inner and atom not in rest[:k] else ():
            others = _times(rest[:k] + rest[k + 1 :], _word(word, sort))
            yield partial(_in_a_scalar, fill, kind == "trace", others)


@cache
def _places(lead: Monomial, is_scalar: bool, monomial: Monomial, sort: Sort) -> list[Context]:
    return list(_contexts(lead, is_scalar, monomial, sort))


@cache
def _multiple(equation: Term, context: Context, monomial: Monomial) -> Polynomial:
    """The equation's gap in its context. The monomial that it is to rewrite comes first."""
    gap = normal(context(equation.args[1] - equation.args[0]))
    return {monomial: gap[monomial], **gap} if monomial in gap else gap


def multiples(
    equations: list[Term], gaps: Iterable[Polynomial], sort: Sort, thorough: bool, backwards: bool = False
) -> list[tuple[Term, Context, Polynomial]]:
    """Equations put into contexts, with their gaps. Unless `thorough`, each monomial is rewritten once.

    Going `backwards` too, any monomial of an equation may be rewritten, but only for a few steps.
    """
    found: list[tuple[Term, Context, Polynomial]] = []
    seen = dict.fromkeys(monomial for gap in gaps for monomial in gap)
    frontier, forwards = list(seen), [(e, lead) for e in equations if (lead := _leading(e))]
    any_way = [(e, m) for e in equations if backwards for m in normal(e.args[1] - e.args[0]) if m != CONSTANT]
    for depth in range(DEEPEST):
        start, rules = len(found), any_way if backwards and depth < FURTHEST_BACK else forwards
        for monomial in frontier:
            likely = [rule for rule in rules if not rule[1][0] or rule[1][0][0] in monomial[0]]
            places = (
                (e, context)
                for e, lead in likely
                for context in _places(lead, e.args[0].sort in SCALARS, monomial, sort)
            )
            for equation, context in islice(places, None if thorough else 1) if likely else ():
                found.append((equation, context, _multiple(equation, context, monomial)))
            if len(found) > MOST_MULTIPLES:
                return found
        frontier = list(dict.fromkeys(m for *_, gap in found[start:] for m in gap if m not in seen))
        seen.update(dict.fromkeys(frontier))
    return found


def with_hole(node: Term, target: Term, hole: Term, done: dict[Term, Term]) -> Term:
    """The term with a hole wherever it has the target."""
    if node not in done:
        same_shape = fits(node.sort, hole.sort) and node.op != "number"
        if node is target or (same_shape and target.free <= node.free and key(node) == key(target)):
            done[node] = hole
        elif not target.free <= node.free or (node.op == "lambda" and node.args[0] in target.free):
            done[node] = node
        else:
            args = [with_hole(arg, target, hole, done) for arg in node.args]
            done[node] = make(node.op, *args, data=node.data)
    return done[node]
