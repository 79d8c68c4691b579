"""Cut a table's lines into rows of cells, whether or not its writer quoted them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, tee
from typing import NamedTuple, Self

from .._util.lines import Lines
from ..errors import InputError
from ..text.items import MAX_CHARACTERS, too_long

_SAMPLE = 2000  # Lines that show whether a file quotes its cells.
_QUOTED = re.compile(r'(?<![^\t\r\n])"(?:[^"]++|"")*+(?:"(?![^\t\r\n])|\Z)')
_INNER_TAB = re.compile(r"[^\t\r\n]\t")
_NO_DELIMITER = "\uffff"


class Row(NamedTuple):
    first: int
    last: int
    """The numbers of its first and last line."""
    cells: list[str]


class BadRow(InputError):
    """The message starts with the row's line, and lacks only the file's name."""


def quoted_rows(
    lines: Lines, delimiter: str, *, strict: bool, typed: bool = False
) -> Iterator[Row]:
    """Rows by CSV's rules. A `typed` table has spaces after its delimiters: id, "some text"."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers[1:] = [number]
            yield line

    try:
        for cells in csv.reader(
            texts(), delimiter=delimiter, strict=strict, skipinitialspace=typed
        ):
            yield Row(numbers[0], numbers[-1], cells)
            numbers.clear()
    except csv.Error as error:
        fault = too_long() if "field limit" in str(error) else f"bad quoting ({error})"
        raise BadRow(f"line {numbers[0]}: {fault}") from None


def loose_rows(
    lines: Lines, delimiter: str, width: int, *, quotes: bool | None, may_wait: bool
) -> Iterator[Row]:
    """The rows of a TSV file, or of one column, where a cell's quotes may be part of its text.

    Spreadsheets quote such cells and scripts do not. Unless `quotes` says which, each row is read
    in the way that fits the table's `width`. Lines further on are looked at only if `may_wait`.
    """
    separator = delimiter if width > 1 or delimiter == "\t" else _NO_DELIMITER
    (lines,) = tee(lines, 1)
    habits: _Habits | None = None
    for number, line in lines:
        cells = line.rstrip("\r\n").split(separator) if line.strip(" \r\n") else []
        row = Row(number, number, cells)
        if quotes is not False and '"' in line:
            if habits is None:
                sample = islice(_ahead(lines), _SAMPLE * may_wait)
                habits = _Habits.of(line + "".join(text for _, text in sample))
            rest = chain([(number, line)], _ahead(lines))
            try:
                quoted = next(quoted_rows(rest, separator, strict=True))
            except BadRow:
                if quotes:
                    raise
                habits = habits._replace(bare=True)
            else:
                below = [text for _, text in islice(_ahead(lines), quoted.last - number)]
                if quotes or _is_quoted(row, quoted, below, width, delimiter, habits):
                    row = quoted
                    deque(islice(lines, len(below)), maxlen=0)
        yield row


class _Habits(NamedTuple):
    """Whether a file has quotation marks that no spreadsheet would write, or ones that it would."""

    bare: bool
    doubled: bool

    @classmethod
    def of(cls, sample: str) -> Self:
        doubled = any('""' in cell[1:-1] for cell in _QUOTED.findall(sample))
        return cls('"' in _QUOTED.sub("", sample), doubled)


def _ahead(lines: Lines) -> Lines:
    """The lines still to come, without using them up."""
    return tee(lines, 1)[0]


def _is_quoted(
    plain: Row, quoted: Row, below: list[str], width: int, delimiter: str, habits: _Habits
) -> bool:
    """Choose between two readings of a line. The quoted one takes in the lines `below` too."""
    if not below:
        if len(plain.cells) != len(quoted.cells):
            return len(plain.cells) != width
        return habits.doubled or not habits.bare
    if width > 1:
        # A cell of several lines that holds tabs has most likely swallowed rows.
        long = (cell for cell in quoted.cells if "\n" in cell or "\r" in cell)
        are_rows = any(map(_INNER_TAB.search, long)) and len(plain.cells) <= width
        return not are_rows or (habits.doubled and not habits.bare)
    if habits.doubled or habits.bare or delimiter != "\t" or '""' in "".join(below):
        return habits.doubled or not habits.bare
    raise BadRow(
        f"line {quoted.first}: a quotation mark is closed on line {quoted.last}; give --quotes if "
        "those lines are one cell, or --no-quotes if each is a row"
    )
