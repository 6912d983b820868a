"""A practitioner's log: reading it, running learners on it, and reporting the guarantees that apply."""

from pathlib import Path
from typing import Any

from tdcore import InputError
from verify.logs.arrays import read_npz, read_parquet
from verify.logs.columns import Options
from verify.logs.limits import choose_arithmetic
from verify.logs.log import Log
from verify.logs.sheets import read_xlsx
from verify.logs.text import read_text

__all__ = ["Log", "read_log"]

READERS = {".npz": read_npz, ".parquet": read_parquet, ".pq": read_parquet, ".xlsx": read_xlsx}
OTHER_FORMATS = {".xls", ".ods", ".npy", ".json", ".jsonl", ".pkl", ".zip", ".bz2", ".xz", ".zst", ".feather"}


def read_log(path: str | Path, *, arithmetic: str | int = "float", **options: Any) -> Log:
    """Read a file in the format that its name gives. The keywords are the options of `tdverify run`."""
    path, asked = Path(path), Options(choose_arithmetic(arithmetic), **options)
    suffix = path.suffix.lower()
    try:
        if suffix in OTHER_FORMATS:
            raise InputError("save it as CSV, TSV, gzipped CSV, Parquet, xlsx or NPZ")
        if asked.sheet is not None and suffix != ".xlsx":
            raise InputError("--sheet is for an xlsx file")
        log = READERS.get(suffix, read_text)(path, asked).spelt_out(asked)
        log.check()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return log
