"""Record the certificates that proofs use, and have z3 confirm the identity of each."""

import gc
from contextlib import contextmanager
from functools import cache, reduce
from itertools import filterfalse

import pytest
import z3
from sympy.polys.rings import PolyElement

from verify.proof import identity, logic
from verify.proof.normal import normal
from verify.proof.terms import SCALARS
from verify.statements.claim import Lemma


@cache
def number(node):
    """A scalar for z3. Only inner products and opaque parts go through the checker's normal form."""
    args = node.args
    match node.op:
        case "number":
            return z3.Q(node.data.numerator, node.data.denominator)
        case "named":
            return number(args[0])
        case "add":
            return number(args[0]) + number(args[1])
        case "subtract":
            return number(args[0]) - number(args[1])
        case "scale":
            return number(args[0]) * number(args[1])
        case "power":
            return z3.Product([number(args[0])] * node.data) if node.data else z3.RealVal(1)
    return polynomial(normal(node))


def polynomial(p):
    monomials = [
        z3.Product(
            [
                z3.RealVal(str(c)),
                *(z3.Real(f"a{atom}") for atom in atoms),
                *map(z3.Real, [str(word)] * bool(word)),
            ]
        )
        for (atoms, word), c in p.items()
    ]
    return z3.Sum(monomials) if monomials else z3.RealVal(0)


def gap(relation):
    left, right = relation.args
    return number(right) - number(left) if left.sort in SCALARS else polynomial(normal(right - left))


def expanded(expression):
    return z3.simplify(expression, som=True, som_blowup=10**6, sort_sums=True)


def operands(node, is_operation):
    return (
        [x for each in node.children() for x in operands(each, is_operation)]
        if is_operation(node)
        else [node]
    )


def cleared(residue, below):
    """Multiply by the power of d that removes 1/d. z3's solver can take many seconds to see as much."""
    reciprocal = expanded(polynomial(normal(1 / below)))
    factors = [operands(monomial, z3.is_mul) for monomial in operands(residue, z3.is_add)]
    degrees = [sum(map(reciprocal.eq, each)) for each in factors]
    products = [
        z3.Product([z3.RealVal(1), *filterfalse(reciprocal.eq, each), *[number(below)] * (max(degrees) - k)])
        for each, k in zip(factors, degrees, strict=True)
    ]
    return expanded(z3.Sum(products))


def confirms(goal, parts, denominators):
    """Whether the goal's gap is the weighted sum of the parts, where each 1/d times d is 1."""
    total = [z3.Product([z3.RealVal(str(weight)), *map(gap, factors)]) for weight, factors in parts]
    residue = expanded(gap(goal) - z3.Sum([z3.RealVal(0), *total]))
    residue = reduce(cleared, denominators, residue)
    if z3.is_rational_value(residue):
        return residue.as_fraction() == 0
    solver = z3.SolverFor("QF_NRA")  # the simplifier leaves some like terms apart
    solver.set(rlimit=20_000_000)
    solver.add(residue != 0)
    return {"unsat": True, "sat": False}.get(str(solver.check()))


@contextmanager
def recorded():
    """Each certificate, with its denominators and the number of products that sympy formed for it."""
    seen, certificate, multiply, products = {}, logic.certificate, PolyElement.__mul__, 0

    def counting(p, q):
        nonlocal products
        products += 1
        return multiply(p, q)

    def recording(goal, parts):
        identity.cancel.cache_clear()
        before, theorem = products, certificate(goal, parts)
        denominators = [each.args[0].args[0] for each in theorem.conclusion.args[0].args]
        seen.setdefault(theorem.conclusion, (goal, parts, denominators, products - before))
        return theorem

    for each in gc.get_objects():
        if type(each) is Lemma:
            vars(each).pop("_proved", None)  # an earlier test may have proved it
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logic, "certificate", recording)
        patch.setattr(PolyElement, "__mul__", counting)
        yield seen.values()
