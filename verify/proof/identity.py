"""The second computation: sympy multiplies out each certificate and comparison again, from its terms.

Every coefficient is a polynomial of sympy's, and every sum, product and power of them is sympy's work.
`normal` only says which atom is which, and spells the words of vectors and matrices.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

from gmpy2 import mpq

from .normal import ATOMS, Polynomial, Word, combination, flip, join, letter, normal, opaque, product, traced
from .notation import I
from .terms import SCALARS, VECTOR, ProofError, Term, term

Products = tuple[tuple[Fraction, tuple[Term, ...]], ...]  # a weighted sum of products of quantities
Expansion = dict[Word, Any]  # the coefficient of each word. A scalar has only the empty word.
RING_SIZE, _UNIT_WEIGHT = 16, Fraction(1)


@cache
def cancel(products: Products) -> tuple[Term, ...]:
    """Check that the products add up to zero as a rational function. List the denominators that it needs."""
    expander, total = _multiplied_out(products)
    # An atom is numbered after those inside it, so the outermost denominators are cleared first.
    needed, atom = [], len(ATOMS)
    while total and (atom := expander.last_reciprocal_before(atom)) >= 0:
        if any(c.degree(expander.unknowns[atom]) > 0 for c in total.values()):
            total = _sum((word, expander.cleared(c, atom)) for word, c in total.items())
            needed.append(ATOMS[atom].args[1])
    if total:
        raise ProofError("the two sides of the certificate differ")
    return tuple(needed)


@cache
def confirm_comparisons(node: Term) -> None:
    """Check the normal forms by which `formula` settles a comparison, or takes two for the same."""
    if node.op in ("named", "not", "and", "or", "implies"):
        for arg in node.args[:1] if node.op == "named" else node.args:
            confirm_comparisons(arg)
    if node.op in ("<=", "=="):
        _confirm(node.args[1] - node.args[0])
    if node.op in ("<", "=="):
        _confirm(node.args[0] - node.args[1])


@cache
def _confirm(gap: Term) -> None:
    _multiplied_out(((_UNIT_WEIGHT, (gap,)),))


def _multiplied_out(products: Products) -> tuple["_Expander", Expansion]:
    """sympy's total, provided that the checker's own arithmetic finds the same."""
    ours = combination((mpq(c), reduce(product, map(normal, gaps or (term(1),)))) for c, gaps in products)
    # Steps that follow each other share most of their terms, so a ring is kept until it is full.
    expander, size = _recent(), RING_SIZE
    while True:
        try:
            total, translated = expander.total(products), expander.translated(ours)
            break
        except _TooManyAtoms:
            _recent.cache_clear()
            expander, size = _recent() if size == RING_SIZE else _Expander(size), 2 * size
    if total != translated:
        raise ProofError("sympy and the checker's own arithmetic disagree, which is a bug in tdverify")
    return expander, total


@cache
def _recent() -> "_Expander":
    return _Expander(RING_SIZE)


class _TooManyAtoms(Exception):
    """A ring of sympy's has a fixed number of unknowns."""


@cache
def _ring(size: int) -> Any:
    from sympy import QQ, ring  # slow to import, and only proofs need it

    return ring(f"x:{size}", QQ)[0]


def _sum(summands: Iterable[tuple[Word, Any]]) -> Expansion:
    total: Expansion = {}
    for word, coefficient in summands:
        total[word] = total[word] + coefficient if word in total else coefficient
    return {word: coefficient for word, coefficient in total.items() if coefficient}


def _transposed(p: Expansion) -> Expansion:
    return {flip(word): coefficient for word, coefficient in p.items()}


class _Expander:
    """Terms in one ring of sympy's. Each atom takes the next unknown when it is first met."""

    def __init__(self, size: int) -> None:
        self.ring = _ring(size)
        self.unknowns: dict[int, Any] = {}  # by atom
        self.known: dict[Term, Expansion] = {}

    def number(self, value: Any) -> Any:
        return self.ring.ground_new(self.ring.domain(value.numerator, value.denominator))

    def unknown(self, atom: int) -> Any:
        if atom not in self.unknowns:
            if len(self.unknowns) == self.ring.ngens:
                raise _TooManyAtoms
            self.unknowns[atom] = self.ring.gens[len(self.unknowns)]
        return self.unknowns[atom]

    def times(self, coefficient: Any, atoms: Iterable[int]) -> Any:
        for atom in atoms:
            coefficient = coefficient * self.unknown(atom)
        return coefficient

    def product(self, p: Expansion, q: Expansion) -> Expansion:
        joined = ((c * d, *join(left, right)) for left, c in p.items() for right, d in q.items())
        return _sum((word, self.times(c, enclosed)) for c, enclosed, word in joined)

    def scalar(self, quantity: Term) -> Any:
        return self.expand(quantity).get((), self.ring.zero)

    def expand(self, quantity: Term) -> Expansion:
        if quantity not in self.known:
            self.known[quantity] = self._expand(quantity)
        return self.known[quantity]

    def _expand(self, quantity: Term) -> Expansion:
        args, expand = quantity.args, self.expand
        match quantity.op:
            case "number":
                return {(): self.number(quantity.data)}
            case "named":
                return expand(args[0])
            case "add":
                return _sum([*expand(args[0]).items(), *expand(args[1]).items()])
            case "subtract":
                return _sum([*expand(args[0]).items(), *((w, -c) for w, c in expand(args[1]).items())])
            case "power":
                return {(): self.scalar(args[0]) ** quantity.data if quantity.data else self.ring.one}
            case "matmul" if args[0].sort == VECTOR:
                return _transposed(self.product(_transposed(expand(args[0])), expand(args[1])))
            case "scale" | "matmul":
                return self.product(expand(args[0]), expand(args[1]))
            case "outer":
                return self.product(expand(args[0]), _transposed(expand(args[1])))
            case "transpose":
                return _transposed(expand(args[0]))
            case "trace":
                return _sum(((), self.times(c, traced(word))) for word, c in expand(args[0]).items())
            case "divide" if (below := self.scalar(args[1])) and below.is_ground:
                return {word: c.quo_ground(below.LC) for word, c in expand(args[0]).items()}
            case "divide":
                return {word: c * self.unknown(opaque(1 / args[1])) for word, c in expand(args[0]).items()}
        if quantity.sort in SCALARS:
            return {(): self.unknown(opaque(quantity))}
        return {() if quantity is I else (letter(quantity),): self.ring.one}

    def total(self, products: Products) -> Expansion:
        summands: list[tuple[Word, Any]] = []
        for weight, gaps in products:
            start: Expansion = {(): self.number(weight)}
            summands += reduce(self.product, map(self.expand, gaps), start).items()
        return _sum(summands)

    def translated(self, p: Polynomial) -> Expansion:
        return _sum((word, self.times(self.number(c), atoms)) for (atoms, word), c in p.items())

    def last_reciprocal_before(self, atom: int) -> int:
        return max((each for each in self.unknowns if each < atom and ATOMS[each].op == "divide"), default=-1)

    def cleared(self, polynomial: Any, reciprocal: int) -> Any:
        """Multiply by the power of d that removes the atom 1/d."""
        unknown, below = self.unknowns[reciprocal], self.scalar(ATOMS[reciprocal].args[1])
        result = self.ring.zero
        for k in range(polynomial.degree(unknown) + 1):
            result = result * below + polynomial.coeff_wrt(unknown, k)
        return result
