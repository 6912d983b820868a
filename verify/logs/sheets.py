"""xlsx logs. A sheet is read as the TSV file that it would be saved as, so a line is a row of the sheet."""

import csv
import io
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdcore import InputError
from verify.logs.columns import Options, same_name
from verify.logs.log import Log
from verify.logs.text import HEADER_WITHIN, read_lines


def read_xlsx(path: Path, options: Options) -> Log:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name = _choose_sheet(book, options)
            text = _as_tsv(
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False),
                options.decimal,
            )
            several = len(book.sheet_names) > 1
    except CalamineError as error:
        raise InputError(f"this cannot be read as an xlsx workbook ({error})") from None
    try:
        log = read_lines(text, 0, replace(options, skip_empty_rows=True))  # a blank row is its blank line
    except InputError as error:
        hint = ", or holds an error such as #DIV/0!, or a formula with no saved value"
        raise InputError(f"{error}{hint if str(error).endswith('cell is empty') else ''}") from None
    if several:
        log.notes.insert(0, f"Read the sheet {name!r}.")
    return log


def _choose_sheet(book: Any, options: Options) -> str:
    """The sheet that is asked for, or the only one that names the reward."""

    def names_reward(name: str) -> bool:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEADER_WITHIN)
        return any(same_name(str(cell), options.reward) for row in rows for cell in row)

    names: list[str] = book.sheet_names
    if options.sheet is not None:
        found = [name for name in names if same_name(name, options.sheet)]
        problem = f"no sheet is named {options.sheet!r}"
    else:
        found = names if len(names) == 1 else list(filter(names_reward, names))
        problem = f"{'more than one' if found else 'no'} sheet has a column {options.reward!r}"
    if len(found) != 1:
        raise InputError(f"{problem}. Choose with --sheet among: {', '.join(map(repr, names))}")
    return found[0]


def _as_tsv(rows: list[list[Any]], decimal: str) -> io.TextIOWrapper:
    def written(cell: Any) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", decimal)
        return " ".join(str(cell).splitlines())

    text = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n")
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(written, row) for row in rows)
    text.seek(0)
    return text
