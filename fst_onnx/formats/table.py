"""CSV and TSV files as input."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .._util.lines import Lines, describe
from ..errors import InputError
from ..text.items import MAX_CHARACTERS, too_long
from .base import Items, ReadOptions
from .records import TEXT_NAMES, Records, no_column, record_items

_HEADER_SEARCH = 10


def read_csv(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return record_items(_rows(lines, describe(path), "csv", options), describe(path), options)


def read_tsv(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return record_items(_rows(lines, describe(path), "tsv", options), describe(path), options)


def _rows(lines: Lines, source: str, kind: str, options: ReadOptions) -> Records:
    """The rows below the header, with their line numbers."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    at, delimiter, cells = _find_header(lines, source, kind, options)
    header = [name.strip() for name in cells]
    if len({name.lower() for name in header if name}) < sum(map(bool, header)):
        raise InputError(f"{source}, line {at}: the header names a column twice")
    texts: Iterator[str] = (line for _, line in lines)
    if delimiter == "\t":
        texts = map(_protect_quotes, texts)
    typed = any(cell.startswith(" ") for cell in cells[1:])  # As in: id, "some text"
    reader = csv.reader(texts, delimiter=delimiter, strict=True, skipinitialspace=typed)
    while True:
        number = at + reader.line_num + 1
        try:
            row = next(reader, None)
        except csv.Error as error:
            fault = too_long() if "field limit" in str(error) else f"bad quoting ({error})"
            raise InputError(f"{source}, line {number}: {fault}") from None
        if row is None:
            return
        if len(row) < 2 and not "".join(row).strip() and (len(header) > 1 or not row):
            continue
        if any(cell.strip() for cell in row[len(header) :]) or any(header[len(row) :]):
            advice = f"; put text that holds {delimiter!r} in quotes" * (len(row) > len(header))
            raise InputError(
                f"{source}, line {number}: {len(row)} fields, but the header has "
                f"{len(header)}{advice}"
            )
        yield number, {name: cell for name, cell in zip(header, row, strict=False) if name}


def _protect_quotes(line: str) -> str:
    """Spreadsheets quote TSV cells, but scripts do not, and their text may start with a quote."""

    def quote(cell: re.Match[str]) -> str:
        is_quoted = re.fullmatch(r'"(?:[^"]|"")*+"?', cell[0])
        return cell[0] if is_quoted else '"' + cell[0].replace('"', '""') + '"'

    return re.sub(r'(?<![^\t])"[^\t\r\n]*"[^\t\r\n]+', quote, line)


def _find_header(
    lines: Lines, source: str, kind: str, options: ReadOptions
) -> tuple[int, str, list[str]]:
    """The first line that names the text column: its number, its separator and its names."""
    wanted = [options.text_column.strip().lower()] if options.text_column else TEXT_NAMES
    widest: list[str] = []
    for number, line in islice((pair for pair in lines if pair[1].strip()), _HEADER_SEARCH):
        for delimiter in "\t,;|" if kind == "tsv" else ",;\t|":
            cells = next(csv.reader([line[:100_000].rstrip()], delimiter=delimiter))
            names = [name.strip() for name in cells]
            if any(name.lower() in wanted for name in names):
                return number, delimiter, cells
            widest = max(widest, names, key=len)
    raise no_column(source, options.text_column or "text", widest, "--text-column")
