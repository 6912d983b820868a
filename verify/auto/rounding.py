"""A semidefinite program with exact data, solved in floats and rounded to an exact solution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy.linalg import qr

from verify.auto import exact
from verify.auto.clock import check_time
from verify.auto.exact import Matrix
from verify.auto.numeric import minimise
from verify.evaluation.matrices import squares

LARGEST = (1e2, 1e4, 1e6, 1e8, 1e10)  # bounds on the unknowns. Each solution sets the scale for the next.
FACES = 4  # how often a point with no room around it may be moved to a smaller face


def _solve(cost: Any, bounds: Any, matrices: Sequence[Any]) -> Any:
    """The z, with z[0] = 1, of least cost·z with bounds·z ≥ 0 and each Σ z[i]·matrix[i] semidefinite."""
    check_time()
    rows = [bounds]
    for each in matrices:
        columns, lines = np.tril_indices(each.shape[1])
        rows.append((each[:, lines, columns] * np.where(lines == columns, 1, np.sqrt(2))).T)
    data, sizes = np.vstack(rows), [len(bounds), *(each.shape[1] for each in matrices)]
    z = np.append(
        1, minimise(cost[1:], data[:, 1:], data[:, 0], sizes, scaled=False)[0] if len(cost) > 1 else []
    )
    # Rounding will judge the answer, so it need only be near a solution.
    lowest = [
        *(bounds @ z),
        *(np.linalg.eigvalsh(np.tensordot(z, each, 1))[0] for each in matrices if np.isfinite(z).all()),
    ]
    return z if np.isfinite(z).all() and min(lowest, default=0) > -1e-4 else None


def _within(limits: Any) -> Any:
    """The bounds that keep each z[i], apart from z[0], within ±limits[i]."""
    steps = np.diag(1 / limits)[1:]
    return np.vstack([steps, -steps]) + np.eye(len(limits))[0]


def _essential(block: Matrix) -> Matrix:
    """A block without the directions in which it is zero whatever the unknowns are."""
    kept = exact.echelon(block.reshape(-1, block.shape[-1]))[1] if block.size else []
    return block[:, kept][:, :, kept]


class SemidefiniteProgram:
    """Find y, with y[0] = 1, such that equations·y = 0 and Σ y[i]·block[i] is semidefinite for each block."""

    def __init__(self, blocks: Sequence[Matrix], equations: Matrix) -> None:
        self.blocks, self.equations = [_essential(each) for each in blocks], equations
        self.guess = np.zeros(equations.shape[1])

    def _restricted(self, equations: Matrix) -> tuple[Matrix, list[int], list[Matrix]] | None:
        """The solutions as y = basis·z with z[0] = 1, the entries of y that z holds, and the blocks in z."""
        basis, free = exact.kernel(equations[:, ::-1])
        basis, free = basis[::-1, ::-1], [len(basis) - 1 - j for j in reversed(free)]
        if not free or free[0] != 0:
            return None
        blocks = [
            _essential(np.array([sum(c * block[i] for i, c in enumerate(column) if c) for column in basis.T]))
            for block in self.blocks
        ]
        return basis, free, [each for each in blocks if each.size]

    def _scaled(self, free: list[int], blocks: list[Matrix]) -> tuple[Any, list[Any]]:
        """The units of the solver's variables, and the blocks, in which the guess has no large entry."""
        guess = np.append(1, self.guess[free[1:]])
        sizes, matrices = np.maximum(1, abs(guess)), []
        for block in (each.astype(float) for each in blocks):
            values, vectors = np.linalg.eigh(np.tensordot(guess, block, 1))
            change = vectors / np.sqrt(np.maximum(1, values))
            matrices.append(change.T @ block @ change * sizes[:, None, None])
        return sizes, matrices

    def minimum(self, index: int) -> float | None:
        """Roughly the least y[index]. Where that is only approached, some other unknown grows large."""
        if not (restricted := self._restricted(self.equations)):
            return None
        (basis, free, blocks), least = restricted, None
        for largest in LARGEST:
            sizes, matrices = self._scaled(free, blocks)
            z = _solve(basis[index].astype(float) * sizes, _within(largest / sizes), matrices)
            if z is not None:
                guess = basis.astype(float) @ (z * sizes)
                if least is not None and guess[index] > least - 2e-5 * abs(least):
                    break
                self.guess, least = guess, float(guess[index])
        return least

    def solution(self, fixed: dict[int, Any]) -> Matrix | None:
        """An exact solution with these entries of y, or None if none is found."""
        pins = exact.zeros(len(fixed), len(self.guess))
        for row, (index, value) in zip(pins, fixed.items(), strict=True):
            row[0], row[index] = mpq(value), mpq(-1)
        return self._round(np.vstack([self.equations, pins]), FACES)

    def _round(self, equations: Matrix, faces: int) -> Matrix | None:
        """Round the point that has most room. If it has none, guess the tight directions and impose them."""
        if not (restricted := self._restricted(equations)):
            return None
        basis, free, blocks = restricted
        sizes, matrices = self._scaled(free, blocks)
        # The last variable is the room. It is at most 1.
        matrices = [np.concatenate([each, -np.eye(each.shape[1])[None]]) for each in matrices]
        bounds = _within(np.append(np.full(len(free), LARGEST[0]), 1))
        found = _solve(-np.eye(len(free) + 1)[-1], bounds, matrices)
        if found is None or found[-1] < -1e-6:
            return None
        z = found[:-1] * sizes
        for digits in range(13):  # an unknown that is far larger than the rest need not keep its decimals
            units = [mpq(10) ** (max(0, len(str(int(abs(each)))) - 2) - digits) for each in z]
            point = np.array(
                [round(each / unit) * unit for each, unit in zip([1, *z[1:]], units, strict=True)]
            )
            if all(squares(np.tensordot(point, each, 1)) is not None for each in blocks):
                return basis @ point
        for tight in self._tight_directions(basis.astype(float) @ z) if faces else ():
            larger = np.vstack([equations, tight])
            smaller_face = len(exact.echelon(larger)[1]) > len(basis) - len(free)
            if smaller_face and (exact_point := self._round(larger, faces - 1)) is not None:
                return exact_point
        return None

    def _tight_directions(self, y: Any) -> list[Matrix]:
        """Guesses at the equations block(y)·k = 0, for k in each block's kernel, with small denominators."""
        guesses: dict[str, Matrix] = {}
        for denominator in (30, 1000):
            rows = []
            for block in filter(np.size, self.blocks):
                values, vectors = np.linalg.eigh(np.tensordot(y, block.astype(float), 1))
                if (null := vectors[:, values < 1e-5].T).size:
                    pivots = qr(null, pivoting=True)[2][: len(null)]
                    rows += [
                        (block @ k).T
                        for k in exact.nearest(np.linalg.solve(null[:, pivots], null), denominator)
                    ]
            guesses[str([each.tolist() for each in rows])] = exact.stack(rows, len(y))
        return list(guesses.values())
