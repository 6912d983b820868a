"""Looking inside terms, and writing them as a person would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any

from verify.language import INT, REAL, VECTOR, Term, index, norm2, notation
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, Polynomial, key, normal
from verify.proof.terms import QUANTITIES, SCALARS, Value, make, term
from verify.tactics.rewriting import as_term, fraction, inside, number

RING_OPERATIONS = ("add", "subtract", "scale", "divide", "power", "matmul", "outer", "transpose", "trace")
k = index("k", "the search")  # stands for any step
COMPARISONS = ("<=", "<", "==")


def slack(comparison: Term) -> Term:
    """The right side minus the left."""
    left, right = meaning(comparison).args
    return right if left is term(0) else right - left


def square(root: Value) -> Term:
    """The formula 0 ≤ root², or 0 ≤ root·root for a vector."""
    root = term(root)
    return (norm2(root) if root.sort == VECTOR else root**2) >= 0


def weighted(parts: Iterable[tuple[Any, Term]]) -> Term:
    """A combination with numbers for weights, with no zero term and no factor of one."""
    total = None
    for c, each in parts:
        if c:
            size = times(term(abs(fraction(c))), each)
            total = (size if c > 0 else -size) if total is None else total + size if c > 0 else total - size
    return term(0) if total is None else total


def written(polynomial: Polynomial) -> Term:
    """A polynomial in scalars, as a term that is fit to print."""
    return weighted((c, times(*(ATOMS[atom] for atom in atoms))) for (atoms, _), c in polynomial.items())


def times(*factors: Term) -> Term:
    kept = [each for each in factors if each is not term(1)]
    return reduce(Term.__mul__, kept) if kept else term(1)


def plus(base: Term, offset: int | Fraction) -> Term:
    """base + offset, with the numbers gathered."""
    polynomial = dict(normal(base + offset))
    constant = polynomial.pop(((), ()), 0)
    return written(polynomial | {((), ()): constant}) if polynomial else term(fraction(constant))


@cache
def tidy(node: Term) -> Term:
    """The same term, with indices such as (t + 1) − 1 worked out."""
    if node.sort == INT and node.op in ("add", "subtract", "scale"):
        return plus(node, 0)
    if node.op == "matmul" and node.args[0] is node.args[1] and node.sort == REAL:
        return norm2(tidy(node.args[0]))
    if notation(node) == "norm2":
        return tidy(node.args[0])
    return make(node.op, *map(tidy, node.args), data=node.data) if node.args else node


def is_entry(node: Term) -> bool:
    return node.op == "apply" and node.args[0].op == "variable" and node.args[1].sort == INT


def applies(node: Term, function: Term) -> bool:
    return node.op == "apply" and node.args[0] is function


def nodes(root: Term, enter: Callable[[Term], bool] = lambda _: True) -> Iterator[Term]:
    """Each distinct subterm, outermost first. Of a name, only the meaning is entered."""
    seen, pending = set(), [root]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            if enter(node):
                pending += reversed(node.args[:1] if node.op == "named" else node.args)


def unbound(root: Term) -> Iterator[Term]:
    """The subterms that are under no sum and no quantifier."""
    return nodes(root, lambda node: node.op != "lambda")


def scalar_atoms(quantity: Term) -> list[int]:
    return list(dict.fromkeys(atom for atoms, _ in normal(quantity) for atom in atoms))


def letters(atom: int) -> list[Term]:
    """The vectors and matrices of an inner product, from left to right. Other atoms have none."""
    kind, word = inside(atom)
    return [ATOMS[each] for _, each in word] if kind == "gram" else []


def is_length(atom: int) -> bool:
    """Whether the atom is ‖v‖², for a single letter v."""
    return len(pair := letters(atom)) == 2 and pair[0] is pair[1]


def spelled(quantity: Term) -> Term:
    """The normal form, as a term."""
    return as_term(normal(quantity), quantity.sort)


@cache
def leaves(node: Term) -> tuple[Term, ...]:
    """The variables, entries and sums that a term depends on, once whatever cancels is left out."""
    node = meaning(node)
    if node.op in ("variable", "fold", "lambda") or is_entry(node):
        return (ATOMS[_only_atom(node)],) if node.sort in QUANTITIES else (node,)
    parts: Sequence[Term] = node.args
    if node.op in RING_OPERATIONS:
        found = [ATOMS[atom] for _, word in normal(node) for _, atom in word]
        for atom in scalar_atoms(node):
            inner = [ATOMS[each] for _, each in inside(atom)[1]]
            found += inner or (ATOMS[atom].args if ATOMS[atom].op == "divide" else [ATOMS[atom]])
        parts = found
    return tuple(dict.fromkeys(leaf for part in parts for leaf in leaves(part)))


def _only_atom(node: Term) -> int:
    ((atoms, word),) = normal(node)
    return atoms[0] if atoms else word[0][1]


def only_scalars(node: Term) -> bool:
    """Whether it speaks of nothing but parameters, horizons and indices."""
    return all(each.sort in SCALARS for each in node.free)


def offset(position: Term, base: Term) -> int | None:
    """How many steps the position is after the base, if that is a number."""
    gap = number(position - base)
    return int(gap) if gap is not None and gap.denominator == 1 else None


def summand(fold: Term, t: Term) -> Term | None:
    """The term at t, if the fold is a sum."""
    step, start, *_ = fold.args
    so_far = step(t).args[0]
    body = step(t).args[1]
    is_sum = body.op == "add" and body.args[0] is so_far and so_far not in body.args[1].free
    return body.args[1] if is_sum and not normal(start) else None


def until(fold: Term, last: Value) -> Term:
    """The same sum, product or recursive sequence, with another last index."""
    if notation(fold) in ("sum", "product"):
        return make("named", until(fold.args[0], last), *fold.args[1:3], last, data=fold.data)
    return make("fold", *meaning(fold).args[:3], last)


def replaced(root: Term, old: Term, new: Term) -> Term:
    """The term with `new` wherever it has `old`, in any spelling."""
    if old.free <= root.free and root.sort == old.sort and key(root) == key(old):
        return new
    if not (root.args and old.free <= root.free):
        return root
    return make(root.op, *(replaced(arg, old, new) for arg in root.args), data=root.data)
