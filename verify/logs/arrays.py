"""NPZ and Parquet logs. An array is a column, or a block of feature columns if it has two dimensions."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from tdcore import FLOAT, InputError
from tdcore.engine.pacing import reached
from tdcore.limits import MAX_DENSE_CELLS
from verify.logs.columns import Columns, Options, choose
from verify.logs.limits import check_size
from verify.logs.log import Blocks, Log
from verify.logs.states import DAMAGED_NPZ, as_written

BLOCK = 2**13  # rows
WIDE_BLOCK = 2**24  # numbers

Arrays = dict[int, np.ndarray]  # some rows of each column in use, by its position


def read_npz(path: Path, options: Options) -> Log:
    file = path.open("rb")  # any OSError after this is damage within the file
    try:
        with file, ZipFile(file) as archive:
            members = archive.infolist()
            names = [m.filename.removesuffix(".npy") for m in members]
            if {"format", "shape", "data"} <= set(names) and options.reward not in names:
                raise InputError(f"a sparse array has no rewards. Give their file, with --features {path}")
            columns = choose(names, options)
            if sum(members[i].file_size for i in columns.used) > 16 * MAX_DENSE_CELLS:
                raise InputError(f"the arrays unpack to more than the limit of {MAX_DENSE_CELLS:,} numbers")
            arrays = {
                i: np.lib.format.read_array(archive.open(members[i]), allow_pickle=False)
                for i in columns.used
            }
    except InputError:
        raise
    except DAMAGED_NPZ as error:
        hint = ". Save sparse features by scipy.sparse.save_npz, and name that file in --features"
        raise InputError(
            f"this is not an NPZ file of plain arrays ({error}){hint * ('pickle' in str(error))}"
        ) from None
    if not arrays[columns.reward].size:
        raise InputError(f"the array {columns.names[columns.reward]!r} is empty")
    T = max(arrays[columns.reward].shape, default=1)
    for i, array in arrays.items():
        _check_shape(columns, i, array, T, "array")
    step = _block_rows(sum(array.size for array in arrays.values()) // T)
    blocks = ({i: array[t : t + step] for i, array in arrays.items()} for t in range(0, T, step))
    return _log(columns, blocks, T, options, "array", lambda array: array)


def read_parquet(path: Path, options: Options) -> Log:
    """Its floats stand for their shortest decimals, as they would in the same table saved as CSV."""
    import pyarrow
    import pyarrow.parquet

    def blocks() -> Iterator[Arrays]:
        used, first, widths = list(dict.fromkeys(columns.used)), 0, dict[str, int]()
        optional = set(columns.next_features)
        for batch in table.iter_batches(_block_rows(len(used)), columns=[names[i] for i in used]):
            found = dict(zip(batch.schema.names, batch.columns, strict=True))
            arrays = {i: _from_arrow(found[names[i]], names[i], i in optional, first, widths) for i in used}
            if optional and not any(arrays[i].size for i in optional):  # lists, of which none is here
                n = sum(arrays[i][0].size for i in columns.features)
                arrays[min(optional)] = np.full((len(batch), n), np.nan)
            first += len(batch)
            yield arrays

    file, sparingly = path.open("rb"), {"buffer_size": 2**16, "pre_buffer": False}
    try:
        with file, pyarrow.parquet.ParquetFile(file, page_checksum_verification=True, **sparingly) as table:
            columns = choose(names := table.schema_arrow.names, options)
            check_size(T := table.metadata.num_rows, len(columns.features), options)
            return _log(columns, blocks(), T, options, "column", as_written)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, UnicodeError, KeyError) as error:
        raise InputError(f"this cannot be read as a Parquet file ({error})") from None


def _block_rows(width: int) -> int:
    return max(1, min(BLOCK, WIDE_BLOCK // width))


def _from_arrow(column: Any, name: str, optional: bool, first: int, widths: dict[str, int]) -> np.ndarray:
    """A column of lists, such as whole observations, gives a row of features for each."""
    import pyarrow
    from pyarrow import types

    if column.null_count and not optional:
        row = first + column.is_null().to_pylist().index(True)
        raise InputError(f"row {row + 1} of the column {name!r} is empty")
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column.type, pyarrow.ListType | pyarrow.LargeListType | pyarrow.FixedSizeListType):
        lengths = np.from_dlpack(column.value_lengths().drop_null())
        if len(lengths) and (lengths != (widths.setdefault(name, lengths[0]) or -1)).any():
            raise InputError(f"the lists in the column {name!r} must all have the same length, of 1 or more")
        block = np.full((len(column), widths.get(name, 0)), np.nan)
        entries = _from_arrow(column.flatten(), name, True, first, widths)
        present = _from_arrow(column.is_valid(), name, False, first, widths)
        block[present] = entries.reshape(len(lengths), block.shape[1])
        return block
    if types.is_decimal(column.type):  # through its digits, which gives the nearest float
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    elif optional:
        column = column.cast(pyarrow.float64(), safe=False)
    if not column.null_count:  # `to_numpy` would import pandas
        if types.is_boolean(column.type):
            return np.from_dlpack(column.cast(pyarrow.uint8())).view(bool)
        if types.is_floating(column.type) or types.is_integer(column.type):
            return np.from_dlpack(column)
    values: np.ndarray = column.to_numpy(zero_copy_only=False)
    return values.astype(str) if values.dtype.kind in "OMm" else values


def _log(
    columns: Columns,
    blocks: Iterable[Arrays],
    T: int,
    options: Options,
    noun: str,
    exactly: Callable[[Any], Any],
) -> Log:
    """`exactly` says which number an entry stands for, outside float64."""
    kind, log, first = options.arithmetic, None, 0
    numeric, optional = columns.numeric, set(columns.next_features)
    single = set(columns.used) - {*columns.features, *optional}

    def converted(array: np.ndarray) -> np.ndarray:
        present, numbers = array == array, np.full(array.shape, np.nan, object)
        numbers[present] = kind.array(exactly(array[present] + 0))
        return numbers

    for arrays in blocks:
        rows = len(arrays[columns.reward])
        for i in single:
            _check_shape(columns, i, arrays[i], rows, noun)
        arrays = {i: array.reshape(rows, array.size // rows) for i, array in arrays.items()}
        if log is None:
            widths = {columns.names[i]: arrays[i].shape[1] for i in columns.features}
            check_size(T, sum(widths.values()), options)
            features = [name if n == 1 else f"{name}[{j}]" for name, n in widths.items() for j in range(n)]
            log = Blocks(columns, features, options, T)
        for i, array in arrays.items():
            kinds = "biufSU" if i == columns.episode and i not in numeric else "biuf"
            _check_entries(array, f"the {noun} {columns.names[i]!r}", kinds, i in optional, first)
        parts = [arrays[i].T if kind is FLOAT else converted(arrays[i]).T for i in numeric]
        labels = None if columns.episode is None else arrays[columns.episode][:, 0].copy()
        log.add(np.concatenate(parts, dtype=kind.dtype).T, labels)
        reached(first := first + rows, T)
    if log is None:
        raise InputError(f"the {noun} {columns.names[columns.reward]!r} is empty")
    return log.log([], {})


def _check_shape(columns: Columns, i: int, array: np.ndarray, T: int, noun: str) -> None:
    wide = i in columns.features or i in columns.next_features
    if array.shape not in [(T,), (T, 1)] and not (wide and array.shape[:-1] == (T,) and array.size):
        wanted = f"({T},) or ({T}, n)" if wide else f"({T},)"
        raise InputError(f"the {noun} {columns.names[i]!r} has shape {array.shape}, and should have {wanted}")


def _check_entries(array: np.ndarray, called: str, kinds: str, optional: bool, first: int) -> None:
    if array.dtype.kind not in kinds:
        held = f"text, such as {str(array[0, 0])[:40]!r}" if array.dtype.kind in "SU" else array.dtype
        raise InputError(f"{called} holds {held}, not real numbers")
    if array.dtype.kind == "f" and (wrong := np.isinf(array) if optional else ~np.isfinite(array)).any():
        row, column = np.argwhere(wrong)[0]
        within = f", column {column + 1}" if array.shape[1] > 1 else ""
        raise InputError(f"row {first + row + 1}{within} of {called} is {array[row, column]}")
