"""A log's states: gathered a block at a time, or spelt out from indices, or read from a sparse file."""

import zlib
from fractions import Fraction
from typing import Any
from zipfile import BadZipFile

import gmpy2
import numpy as np

from tdcore import EXACT, FLOAT, Arithmetic, Array, InputError
from tdcore.limits import MAX_DENSE_FEATURES
from tdcore.stream import hand_over
from verify.logs.limits import check_nonzeros

DAMAGED_NPZ = (BadZipFile, ValueError, EOFError, OSError, MemoryError, RuntimeError, zlib.error)


def as_written(values: Array) -> Array:
    """Exact numbers. A float stands for its shortest decimal, as it would be written in a file."""
    if values.dtype == object:
        return EXACT.array(values)
    distinct, positions = np.unique(values, return_inverse=True)
    return np.array([gmpy2.mpq(Fraction(repr(v))) for v in distinct.tolist()])[
        positions.reshape(values.shape)
    ]


class Gathered:
    """Rows of n features. Fresh memory is slow to touch, so they go straight to where the stream will be.

    Of a wide log only what is not zero is kept.
    """

    def __init__(self, n: int, kind: Arithmetic, expected: int) -> None:
        self.T, self.n, self.wide = 0, n, n > MAX_DENSE_FEATURES
        self.table: Array = np.empty((1 if self.wide else expected + 1, n), kind.dtype)
        self.blocks, self.nonzeros = list[Any](), 0

    def add(self, block: np.ndarray) -> None:
        first, self.T = self.T, self.T + len(block)
        if self.wide:
            from scipy import sparse

            self.blocks.append(sparse.csr_array(block))
            self.nonzeros += self.blocks[-1].nnz
            return check_nonzeros(self.nonzeros)
        if len(self.table) <= self.T:
            self.table.resize((self.T + self.T // 8 + 1, self.n), refcheck=False)
        self.table[first : self.T] = block

    def rows(self) -> Any:
        if self.wide:
            from scipy import sparse

            return sparse.vstack(self.blocks, format="csr")
        return hand_over(self.table, self.T) if self.table.dtype == FLOAT.dtype else self.table[: self.T]


def from_indices(indices: Any, n: int, names: list[str]) -> Any:
    """The states that have 1 at each of a row's indices, and 0 elsewhere. An index that repeats adds up."""
    from scipy import sparse

    if not isinstance(indices, np.ndarray):
        raise InputError(f"--indices takes up to {MAX_DENSE_FEATURES:,} columns of indices")
    if (wrong := (indices < 0) | (indices >= n) | (indices % 1 != 0)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"row {row + 1}, column {names[column]!r}: with --indices {n}, a cell is a whole number from 0 "
            f"to {n - 1}, not {str(indices[row, column]).removesuffix('.0')}"
        )
    T, active = indices.shape
    x = sparse.csr_array(
        (np.ones(indices.size), indices.astype(int).ravel(), active * np.arange(T + 1)), (T, n)
    )
    x.sum_duplicates()
    return x


def from_file(name: str, T: int) -> Any:
    """The array that `scipy.sparse.save_npz` wrote. Nothing is unpickled."""
    from scipy import sparse

    with open(name, "rb") as file:
        try:
            x = sparse.load_npz(file)
            if hasattr(x, "check_format"):  # scipy would follow a wrong index into other memory
                x.check_format()
        except (*DAMAGED_NPZ, KeyError, TypeError, NotImplementedError):
            raise InputError(f"{name} is not a whole file from scipy.sparse.save_npz") from None
    if x.ndim != 2 or x.shape[0] != T or not x.shape[1]:
        raise InputError(f"{name} has shape {x.shape}, and should have ({T}, n), with a row for each reward")
    if x.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {x.dtype}, not real numbers")
    check_nonzeros(x.nnz)
    x = x.tocoo()
    if (wrong := ~np.isfinite(x.data)).any():
        at = wrong.argmax()
        raise InputError(f"row {x.row[at] + 1}, column {x.col[at] + 1} of {name} is {x.data[at]}")
    return sparse.csr_array(x, dtype=float)
