"""CSV and TSV logs, plain or gzipped. A cell in use is a number or an error; nothing is guessed.

`_Reader.by_row` defines what a file means. pyarrow only speeds up the blocks of a long file that are plain
numbers throughout, and hands every other block back.
"""

import csv
import gzip
import math
import os
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from tdcore import FLOAT, InputError
from tdcore.engine.pacing import reached
from tdcore.limits import MAX_DENSE_CELLS
from tdcore.numbers.rationals import parse_exact
from verify.logs.columns import Options, choose, is_file, same_name
from verify.logs.limits import check_size
from verify.logs.log import Blocks, Log
from verify.logs.summaries import EDGE

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # lines
BLOCK = 1 << 21  # characters, or more if the log is wide
WORKERS = min(os.cpu_count() or 1, 8)  # threads that parse blocks
SMALL_BLOCK = 1 << 18  # read by row sooner than pyarrow is imported
# What programs put before a header: np.savetxt's "# ", other languages' marks, and perhaps "columns: ".
COMMENT = re.compile(r"\s*(?P<mark>[#%!;*]+|/[/*]+|--+)\s*(?:[\w ]+:\s*)?")
FILLED = re.compile(r"[^\n]+")
TRUTHS = {"true": "1", "false": "0"}
MISSING = ["", "nan", "NaN", "NA"]  # which only a next feature may be


class _Block(NamedTuple):
    numbers: np.ndarray
    labels: list[str]
    lines: int = 0  # how many pyarrow has read


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]
    below: list[str]  # the lines that were read past it


def read_text(path: Path, options: Options) -> Log:
    try:
        "".encode(options.encoding)
    except (LookupError, UnicodeError):
        raise InputError(f"{options.encoding!r} is not the name of a text encoding") from None
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=options.encoding) as file:
            return read_lines(file, path.stat().st_size, options)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error})") from None
    except UnicodeError:
        raise InputError(
            f"the file is not {options.encoding} text. Name its encoding, as in "
            "--encoding utf-16 or --encoding cp1252, or save it as CSV UTF-8"
        ) from None


def read_lines(file: TextIO, size: int, options: Options) -> Log:
    """`size` is a guess at the number of characters."""
    return _Reader(file, options).read(size)


def _csv(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_lines(text: str, count: int) -> list[str]:
    return [line[0] for line in islice(FILLED.finditer(text), count)]


def _last_lines(text: str, count: int) -> list[str]:
    """The last lines that are not empty, of a text that has so many."""
    lines, end = list[str](), len(text)
    while len(lines) < count:
        start = text.rfind("\n", 0, end)
        lines, end = [text[start + 1 : end]] * (start + 1 < end) + lines, start
    return lines


def _splits(line: str, asked: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The line's cells under each separator. A comment mark is no part of the first name."""
    comment = COMMENT.match(line)
    for separator in SEPARATORS:
        with suppress(csv.Error):
            cells: list[str] = next(_csv([line], separator), [])
            if comment and _is_only_a_mark(comment, separator, cells, asked):
                cells = next(_csv([line[comment.end() :]], separator), [])
            yield separator, cells


def _is_only_a_mark(comment: re.Match[str], separator: str, cells: list[str], asked: list[str]) -> bool:
    """False if the mark belongs to the first column, as it may in "#" or in "% change"."""
    mark = comment["mark"]
    return separator not in comment[0].replace("\t", "") and not (
        cells[0].strip() == mark
        or any(cell.strip().startswith(mark) for cell in cells[1:])
        or any(name.strip().startswith(mark) for name in asked)
    )


def _find_header(file: TextIO, options: Options) -> _Header:
    """The header is the first line that some separator splits into cells of which one names the reward.

    A comment gives way to such a line below it, if only comments come between.
    """
    asked = [options.reward, *options.features.split(","), options.episode or ""]
    fewest = 1 if is_file(options.features) else 2  # columns
    found: _Header | None = None
    widest: list[str] = []
    for number, whole in enumerate(islice(file, HEADER_WITHIN), 1):
        if "\0" in whole and not found:
            raise UnicodeError
        line = whole.lstrip("\ufeff").removeprefix("ï»¿")  # a byte-order mark, also as cp1252 reads it
        if found:
            found.below.append(whole)
        for separator, cells in _splits(line, asked):
            named = [cell for cell in cells if cell.strip()]
            widest = max(widest, named, key=len)
            if len(named) >= fewest and any(same_name(cell, options.reward) for cell in named):
                found = _Header(number, separator, cells, [])
                break
        if found and line.strip() and not COMMENT.match(line):
            break
    if found:
        return found
    if not widest:
        raise InputError("the file is empty")
    if len(widest) < fewest:
        raise InputError("found no header of names separated by commas, semicolons, tabs or bars")
    return _Header(1, ",", widest, [])  # it lacks the reward, which `choose` reports with the names it has


class _Reader:
    def __init__(self, file: TextIO, options: Options) -> None:
        self.file, self.options, self.arithmetic = file, options, options.arithmetic
        self.header = _find_header(file, options)
        self.columns = choose(self.header.cells, options)
        self.line, self.separator = self.header.line, self.header.separator
        self.rows, self.optional = 0, set(self.columns.next_features)
        check_size(0, len(self.columns.features), options)
        self.empty_rows: list[int] = []  # lines with separators and no values
        self.remarks: list[int] = []  # lines of comment, with no separator
        self.edges: dict[int, list[str]] = {}  # the cells of the first rows and the latest ones

    def read(self, size: int) -> Log:
        features, blocks = [self.columns.names[i] for i in self.columns.features], None
        # Once glibc has freed this much in one piece, it reuses each block's memory. Until then it hands
        # that back to the system every time, which adds a tenth to the cost of reading.
        bytes(min(size, 30 * 2**20))
        with ThreadPoolExecutor(WORKERS) as pool:
            for text, parsed in self.ahead(pool):
                numbers, labels, _ = self.accept(text, parsed.result() if parsed else None)
                if not blocks:  # memory that is never touched costs nothing, so the guess is generous
                    cells = min(2 * numbers.size * size // len(text), MAX_DENSE_CELLS)
                    blocks = Blocks(self.columns, features, self.options, cells // numbers.shape[1])
                blocks.add(numbers, np.array(labels, object) if labels else None)
                reached(self.rows, None)
        if not (blocks and self.rows):
            raise InputError("there are no rows below the header")
        notes = []
        if self.header.line > 1:
            notes.append(f"The header is line {self.header.line}; the lines above it were not read.")
        for skipped, what in (self.empty_rows, "row(s) of empty cells"), (self.remarks, "line(s) of comment"):
            if skipped:
                notes.append(f"Skipped {len(skipped)} {what}, from line {skipped[0]}.")
        others = sorted(set(range(len(self.columns.names))) - set(self.columns.numeric))
        return blocks.log(notes, {t: [cells[i].strip() for i in others] for t, cells in self.edges.items()})

    def ahead(self, pool: ThreadPoolExecutor) -> Iterator[tuple[str, Future[_Block | None] | None]]:
        """Blocks of whole lines, while the pool parses the next few.

        Nothing is read past a block that pyarrow may not see, since a quoted cell could run on from it.
        """
        waiting: deque[tuple[str, Future[_Block | None] | None]] = deque()
        size, text = BLOCK * (1 + len(self.columns.names) // 3000), "".join(self.header.below)
        while text := text + self.file.read(size) + self.file.readline():
            plain = self.is_plain(text, long=bool(waiting))
            waiting.append((text, pool.submit(self.at_once, text) if plain else None))
            while len(waiting) > plain * 2 * WORKERS:
                yield waiting.popleft()
            text = ""
        yield from waiting

    def accept(self, text: str, block: _Block | None) -> _Block:
        """The block as pyarrow has read it, or else as `by_row` does."""
        if block is None or (self.empty_rows and not self.options.skip_empty_rows):
            return self.by_row(list(StringIO(text)))
        count = len(block.numbers)
        if self.rows < EDGE:
            self.keep_edges(enumerate(_csv(_first_lines(text, EDGE), self.separator), self.rows))
        self.line, self.rows = self.line + block.lines, self.rows + count
        last = _last_lines(text, min(count, EDGE))
        self.keep_edges(enumerate(_csv(last, self.separator), self.rows - len(last)))
        return block

    def keep_edges(self, rows: Iterable[tuple[int, list[str]]]) -> None:
        self.edges.update(rows)
        if len(self.edges) > 2 * EDGE:
            self.edges = {t: cells for t, cells in self.edges.items() if not EDGE <= t < self.rows - EDGE}

    def by_row(self, lines: list[str]) -> _Block:
        names, numeric, episode = self.columns.names, self.columns.numeric, self.columns.episode
        numbers, labels = [], []
        for cells in self.records(lines):
            if not "".join(cells).strip():
                if len(cells) > 1:
                    self.empty_rows.append(self.line)
                continue
            if len(cells) == 1 and cells[0].startswith(("#", "```")):
                self.remarks.append(self.line)
                continue
            if self.empty_rows and not self.options.skip_empty_rows:
                raise InputError(
                    f"line {self.empty_rows[0]} has only empty cells. If it is a spacer and not a trial "
                    "whose values are missing, pass --skip-empty-rows"
                )
            self.rows += 1
            if len(cells) != len(names):
                hint = ". Decimal commas need quotes, or semicolons between the cells"
                raise InputError(
                    f"{self.where()} has {len(cells)} cell(s), and the header has {len(names)}"
                    + (hint if self.separator == "," and len(cells) > len(names) else "")
                )
            self.keep_edges([(self.rows - 1, cells)])
            numbers.append([self.number(cells[i], i) for i in numeric])
            if episode is not None:
                labels.append(cells[episode].strip())
                if not labels[-1]:
                    raise InputError(f"{self.where(episode)}: the cell is empty")
            check_size(self.rows, len(self.columns.features), self.options)
        return _Block(np.array(numbers, self.arithmetic.dtype).reshape(-1, len(numeric)), labels)

    def records(self, lines: list[str]) -> Iterator[list[str]]:
        """The records that start in `lines`. A quoted cell may run on past them."""
        reader = _csv(chain(lines, self.file), self.separator, strict=True)
        before = self.line
        while reader.line_num < len(lines):
            self.line += 1
            try:
                yield next(reader)
            except csv.Error as error:
                raise InputError(
                    f"line {self.line} has a quote out of place or a huge cell ({error})"
                ) from None
            self.line = before + reader.line_num

    def number(self, cell: str, column: int) -> Fraction | float:
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        text = TRUTHS.get(text.lower(), text)
        if text in MISSING and column in self.optional:
            return math.nan
        try:
            if self.options.decimal == "," and "." in text:
                raise InputError(f"{cell[:40]!r} has a point, though --decimal is a comma")
            if self.options.decimal == "." and "," in text:
                raise InputError(
                    f"{cell[:40]!r} has a comma. Pass --decimal , if it is the decimal mark, "
                    "or save the file without thousands separators"
                )
            if not text:
                raise InputError("the cell is empty")
            value = parse_exact(text.replace(",", "."))
            return float(value) if self.arithmetic is FLOAT else value
        except InputError as error:
            flags = (flag for flag, i in self.columns.flags.items() if i == column)
            hint = "".join(f". A flag is True, False, 1 or 0; --{flag} '' leaves it unread" for flag in flags)
            raise InputError(f"{self.where(column)}: {error}{hint}") from None
        except OverflowError:
            raise InputError(f"{self.where(column)}: too large for float64; try --arithmetic 30") from None

    def where(self, column: int | None = None) -> str:
        name = "" if column is None else f", column {self.columns.names[column]!r}"
        return f"row {self.rows} (line {self.line}){name}"

    def is_plain(self, text: str, long: bool) -> bool:
        """pyarrow forgives a stray quote, so it sees only those that enclose a whole cell within one line."""
        if self.arithmetic is not FLOAT or self.options.decimal == self.separator:
            return False
        if (len(text) < SMALL_BLOCK and not long) or text.startswith("\ufeff"):  # pyarrow would drop the mark
            return False
        inner = f"[^{self.separator}\n]"
        quoted = f'"(?<!{inner}")[^"\n]*(?:""[^"\n]*)*"(?!{inner})'
        return '"' not in text or '"' not in re.sub(quoted, "", text)

    def at_once(self, text: str) -> _Block | None:
        """The block as pyarrow reads it, or None if anything in it needs a closer look."""
        import pyarrow
        import pyarrow.csv

        episode, data, width = self.columns.episode, text.encode(), len(self.columns.names)
        first_row: list[str] = next(_csv(_first_lines(text, 1), self.separator), [])
        truths = {i for i, cell in enumerate(first_row) if cell.lower() in TRUTHS}
        types = {str(i): pyarrow.bool_() if i in truths else pyarrow.float64() for i in self.columns.numeric}
        text_types = {} if episode is None else {str(episode): pyarrow.string()}
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=[*map(str, range(width))],
                    use_threads=False,
                    block_size=max(2**18, 2**13 * width),
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types | text_types,
                    include_columns=[*types, *text_types],
                    null_values=MISSING if self.columns.next_features else [],
                    decimal_point=self.options.decimal,
                ),
            )
        except pyarrow.ArrowInvalid:
            return None
        floats = table.select(list(types))
        if truths:
            floats = floats.cast(pyarrow.schema(dict.fromkeys(types, pyarrow.float64())))
        # Batch by batch the columns turn into rows within the processor's cache.
        batches = [np.asarray(each.to_tensor(null_to_nan=True)) for each in floats.to_batches() if len(each)]
        if not batches:
            return None
        numbers = np.concatenate(batches)
        missing = sum(table[str(i)].null_count for i in self.columns.next_features)
        labels = [] if episode is None else [label.strip() for label in table[str(episode)].to_pylist()]
        if "" in labels or np.count_nonzero(np.isfinite(numbers)) + missing < numbers.size:
            return None
        return _Block(numbers, labels, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))))
