"""Linear algebra on arrays of rationals."""

from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

Matrix = Any  # a numpy array of mpq


def zeros(*shape: int) -> Matrix:
    return np.full(shape, mpq(0), dtype=object)


def stack(blocks: Any, width: int) -> Matrix:
    return np.vstack([zeros(0, width), *blocks])


def nearest(numbers: Any, denominator: int) -> Matrix:
    """Floats, as the closest fractions whose denominators are no larger than this."""
    closest = [mpq(Fraction(each).limit_denominator(denominator)) for each in np.ravel(numbers)]
    return np.array(closest, dtype=object).reshape(np.shape(numbers))


def echelon(matrix: Matrix) -> tuple[Matrix, list[int]]:
    """The non-zero rows of the reduced echelon form, and the first columns that are independent."""
    reduced, pivots = (
        DomainMatrix([[QQ(c) for c in row] for row in matrix], matrix.shape, QQ).to_sparse().rref()
    )
    return stack(reduced.to_list()[: len(pivots)], matrix.shape[1]), list(pivots)


def kernel(matrix: Matrix) -> tuple[Matrix, list[int]]:
    """A column for each free coordinate: the solution of matrix·x = 0 with 1 there and 0 at the others."""
    rows, pivots = echelon(matrix)
    free = [j for j in range(matrix.shape[1]) if j not in pivots]
    basis = zeros(matrix.shape[1], len(free))
    basis[pivots] = -rows[:, free]
    basis[free, range(len(free))] = mpq(1)
    return basis, free
