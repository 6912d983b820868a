"""States that are kept as a scipy sparse array. A learner still sees ordinary vectors, a few at a time."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from tdcore.errors import InputError
from tdcore.limits import require_room
from tdcore.numbers.arithmetic import Array

BLOCK = 2**19  # numbers that are written out at once


def is_sparse(values: Any) -> bool:
    """Whoever has such an array has imported scipy, which is slow to import."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(values))


def written_out(name: str, values: Any) -> Array:
    require_room(f"{name}, written out with its zeros,", values.shape, float)
    return values.toarray()  # type: ignore[no-any-return]


class SparseStates:
    """The rows of x and then those of the `others`, in float64."""

    def __init__(self, x: Any, others: list[Array]) -> None:
        from scipy import sparse

        if x.dtype.kind not in "biuf":
            raise InputError(f"x must hold real numbers, not {x.dtype}")
        rest = (sparse.csr_array(row.astype(float)) for row in others)
        self.table = table = sparse.vstack([sparse.csr_array(x, dtype=float), *rest], format="csr")
        table.sum_duplicates()
        if not (finite := np.isfinite(table.data)).all():
            at = int(finite.argmin())
            where = f"row {np.searchsorted(table.indptr, at, 'right') - 1}, column {table.indices[at]}"
            raise InputError(f"x has '{table.data[at]}' at {where}, which is not a finite number")

    def __getitem__(self, t: int | list[int]) -> Array:
        return self.rows(t) if isinstance(t, list) else self.rows([t])[0]

    def rows(self, which: Any) -> Array:
        rows: Array = self.table[which].toarray()
        rows.flags.writeable = False
        return rows

    def block(self, first: int, successor: Array) -> tuple[Array, Array]:
        """The states and successors of some trials from `first` on, numbered as in a stream of their own."""
        count, places = len(successor), successor.astype(np.int64) - first
        outside = places >= count
        others, index = np.unique(successor[outside], return_inverse=True)
        places[outside] = count + index
        return self.rows(np.r_[first : first + count, others]), places.astype(successor.dtype)
