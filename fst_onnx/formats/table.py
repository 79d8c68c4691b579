"""CSV and TSV files as input."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, tee
from pathlib import Path

from .._util.lines import Lines, describe, is_pipe
from ..errors import InputError
from .base import Items, ReadOptions
from .cells import BadRow, Row, loose_rows, quoted_rows
from .header import find_header, name_of
from .records import TEXT_NAMES, Records, folded, record_items


def read_csv(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return _read(lines, path, ",;\t|", options)


def read_tsv(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return _read(lines, path, "\t,;|", options)


def _read(lines: Lines, path: Path, delimiters: str, options: ReadOptions) -> Items:
    source, (lines, failures) = describe(path), _until_failure(lines)
    may_wait = not is_pipe(path)
    try:
        delimiter, header = find_header(lines, delimiters, source, options, may_wait=may_wait)
        width = len(header.cells)
        if options.header is False:
            names = [str(number) for number in range(1, width + 1)]
            options = replace(options, text_column=options.text_column or "1" * (width == 1))
        else:
            names = _names(header, options)
            lines = dropwhile(lambda line: line[0] <= header.last, lines)
        if delimiter == "\t" or width == 1 or options.quotes is False:
            rows = loose_rows(lines, delimiter, width, quotes=options.quotes, may_wait=may_wait)
        else:
            typed = any(cell.startswith(" ") for cell in header.cells[1:])
            rows = quoted_rows(lines, delimiter, strict=True, typed=typed)
        yield from record_items(_records(rows, names, delimiter), source, options)
    except InputError as error:
        if not failures:  # Otherwise this is only its consequence.
            raise InputError(f"{source}, {error}") if isinstance(error, BadRow) else error from None
    if failures:
        raise failures[0]


def _until_failure(lines: Lines) -> tuple[Lines, list[InputError]]:
    """Lines that can be looked ahead in. A bad one ends them, so no row before it is lost."""
    failures: list[InputError] = []

    def good() -> Lines:
        try:
            yield from lines
        except InputError as error:
            failures.append(error)

    return tee(good(), 1)[0], failures


def _names(header: Row, options: ReadOptions) -> list[str]:
    """The columns' names. A repeated one gets a number, as "note.2", unless it is to be used."""
    used = [options.text_column, options.id_column or "id", options.trigger_column, *options.keep]
    ambiguous = {*map(folded, filter(None, used)), *(() if options.text_column else TEXT_NAMES)}
    names, seen = [], Counter[str]()
    for cell in header.cells:
        name = name_of(cell)
        seen[key := folded(name)] += bool(name)
        if seen[key] > 1 and key in ambiguous:
            raise BadRow(f"line {header.first}: the header names the column {name!r} twice")
        while seen[key] > 1 and f"{name}.{seen[key]}" in header.cells:
            seen[key] += 1
        names.append(f"{name}.{seen[key]}" if seen[key] > 1 else name)
    return names


def _records(rows: Iterator[Row], names: list[str], delimiter: str) -> Records:
    width = len(names)
    named = max((at for at, name in enumerate(names, 1) if name), default=0)
    for number, _, cells in rows:
        if len(cells) < 2 and not "".join(cells).strip() and (width > 1 or cells != [""]):
            continue
        # A row may lack its last, empty cells. Words alone on a line are the rest of a cell.
        is_stray = len(cells) == 1 and " " in cells[0].strip() and folded(names[0]) == "id"
        is_cut = len(cells) > named and cells[named][:1] == " " and bool(cells[named].strip())
        if is_stray or is_cut or any(cell.strip() for cell in cells[width:]):
            held = "a line break" if is_stray else repr(delimiter)
            raise BadRow(
                f"line {number}: {len(cells)} fields, but the header has {named}; "
                f"put text that holds {held} in quotes"
            )
        padded = cells + [""] * (width - len(cells))
        yield number, {name: cell for name, cell in zip(names, padded, strict=False) if name}
