"""How large a log may be in each arithmetic. Readers check as they go, so a refusal comes early."""

from tdcore import EXACT, FLOAT, Arithmetic, Digits, InputError
from tdcore.limits import MAX_DENSE_CELLS, MAX_DENSE_FEATURES, MAX_FEATURES
from verify.logs.columns import Options

MAX_ROWS = 20_000_000
MAX_NONZEROS = 100_000_000  # of a log that is kept sparse
MIN_DIGITS, MAX_DIGITS = 15, 1_000
MAX_DIGITS_WORK = 1_000_000  # T·n², with n at least 4
MAX_EXACT_ROWS, MAX_EXACT_FEATURES, MAX_EXACT_CELLS = 1_000, 30, 3_000


def choose_arithmetic(choice: str | int) -> Arithmetic:
    text = str(choice).strip().lower()
    if text in ("float", "exact"):
        return FLOAT if text == "float" else EXACT
    if text.isdecimal() and len(text) < 10 and MIN_DIGITS <= int(text) <= MAX_DIGITS:
        return Digits(int(text))
    raise InputError(
        f"--arithmetic takes float, exact, or {MIN_DIGITS} to {MAX_DIGITS} digits, not {str(choice)[:40]!r}"
    )


def check_nonzeros(count: int) -> None:
    if count > MAX_NONZEROS:
        raise InputError(f"a sparse or wide log may have up to {MAX_NONZEROS:,} features that are not zero")


def check_size(T: int, n: int, options: Options, sparse: bool = False) -> None:
    """Refuse a log that has at least T rows of n features, if that is too many."""
    arithmetic, wide = options.arithmetic, n > MAX_DENSE_FEATURES
    if wide and options.too_wide:
        raise InputError(f"the log has {n:,} features. {options.too_wide}")
    if n > MAX_FEATURES or T > MAX_ROWS or (T * n > MAX_DENSE_CELLS and not (wide or sparse)):
        limit = (
            f"a run takes up to {MAX_FEATURES:,} features, {MAX_ROWS:,} rows and {MAX_DENSE_CELLS:,} cells"
        )
    elif arithmetic is EXACT and (T > MAX_EXACT_ROWS or n > MAX_EXACT_FEATURES or T * n > MAX_EXACT_CELLS):
        limit = (
            f"an exact run takes up to {MAX_EXACT_FEATURES} features, {MAX_EXACT_ROWS:,} rows and "
            f"{MAX_EXACT_CELLS:,} cells. Try --arithmetic 50, or float"
        )
    elif isinstance(arithmetic, Digits) and T * max(n, 4) ** 2 > MAX_DIGITS_WORK:
        limit = (
            f"a run with digits takes up to {MAX_DIGITS_WORK // max(n, 4) ** 2:,} rows of that width. "
            "Try --arithmetic float"
        )
    else:
        return
    raise InputError(f"with {n:,} feature(s), the log is past a limit by row {T:,}: {limit}")
