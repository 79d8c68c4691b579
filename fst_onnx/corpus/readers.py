"""Items from text, CSV, TSV and JSONL files."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..items import MAX_CHARACTERS, Item, Trigger, too_long
from .text import Meter, describe, extension, numbered_lines, read_jsonl

FORMATS = {"txt": "text", "text": "text", "md": "text", "csv": "csv", "tsv": "tsv"}
FORMATS |= {"jsonl": "jsonl", "ndjson": "jsonl"}
UNITS = ("line", "paragraph", "file")
_TEXT_NAMES = ("text", "sentence")
_NOT_TEXT = {"json": "JSONL, one object to a line", "xlsx": "CSV", "xls": "CSV", "ods": "CSV"}
_NOT_TEXT |= {"docx": "text", "pdf": "text", "parquet": "CSV or JSONL"}
_HEADER_SEARCH = 10
_WRAP_SAMPLE = 200

Lines = Iterator[tuple[int, str]]
Records = Iterator[tuple[int, Mapping[str, Any]]]


@dataclass(frozen=True)
class ReadOptions:
    """`format` defaults to each file's extension. Columns match in any letter case."""

    format: str | None = None
    unit: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    id_column: str | None = None
    trigger_column: str | None = None
    keep: Sequence[str] = ()


def list_files(paths: Iterable[Path], *, leave_out: Path | None = None) -> list[Path]:
    """The files named, and the corpus files in and below the folders named, sorted."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if extension(file) in FORMATS
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not (leave_out and file.resolve() == leave_out.resolve())
        ]
        if not inside:
            raise InputError(f"{path} holds no .{', .'.join(FORMATS)} files")
        files += inside
    return files


def read_items(
    files: Sequence[Path],
    options: ReadOptions,
    *,
    name_files: bool,
    tell: Callable[[str], None],
    meter: Meter | None = None,
) -> Iterator[Item]:
    """Stream the files' items. One with no id gets its line or row number.

    With `name_files`, that number follows the file's name, and `tell` hears of anything odd.
    """
    for path in files:
        lines, source = numbered_lines(path, options.encoding, meter), describe(path)
        kind = options.format or FORMATS.get(extension(path), "text")
        if not options.format and extension(path) in _NOT_TEXT:
            wanted = _NOT_TEXT[extension(path)]
            raise InputError(f"{path}: save it as {wanted}, or say what it is with --input-format")
        if kind == "text":
            if options.text_column or options.id_column or options.trigger_column or options.keep:
                raise InputError(f"{source} is read as text, with no columns; see --input-format")
            if options.unit is None:
                lines = _watch_wrapping(lines, source, tell)
            if not options.format and extension(path) not in FORMATS:
                lines = _refuse_json(lines, source)
            numbered = _text_items(lines, source, options.unit or "line")
        elif kind == "jsonl":
            numbered = _record_items(read_jsonl(lines, source), source, options)
        else:
            numbered = _record_items(_rows(lines, source, kind, options), source, options)
        for number, item in numbered:
            default = f"{path.as_posix()}:{number}" if name_files else number
            yield replace(item, id=default) if item.id in (None, "") else item


def parse_trigger(spec: object) -> Trigger:
    """Read "gave", "7", "gave=Giving", or an object such as the frames that `parse` writes."""
    if isinstance(spec, str):
        at, _, frame = (part.strip() for part in spec.partition("="))
        return Trigger(int(at) if at.isdecimal() else at, frame or None)
    if isinstance(spec, dict):
        place: Any = spec["trigger"] if isinstance(spec.get("trigger"), dict) else spec
        return Trigger(place.get("start", place.get("text")), spec.get("frame", spec.get("name")))
    return Trigger(spec)  # type: ignore[arg-type]  # The parser names what is wrong with it.


def _text_items(lines: Lines, source: str, unit: str) -> Iterator[tuple[int, Item]]:
    """An item is numbered by its first line. Blank lines between items are skipped."""
    if unit == "line":
        groups: Iterable[Iterable[tuple[int, str]]] = ([line] for line in lines if line[1].strip())
    elif unit == "paragraph":
        groups = (group for full, group in groupby(lines, lambda x: bool(x[1].strip())) if full)
    else:
        groups = [lines]
    for group in groups:
        first, size, parts = 0, 0, []
        for number, line in group:
            first, size = first or number, size + len(line)
            if size > MAX_CHARACTERS + 2:
                raise InputError(f"{source}, line {first}: {too_long()}")
            parts.append(line)
        text = "".join(parts) if unit == "file" else "".join(parts).rstrip("\r\n")
        yield first or 1, Item(text, origin=f"{source}, line {first}")


def _watch_wrapping(lines: Lines, source: str, tell: Callable[[str], None]) -> Lines:
    sample = []
    try:
        for line in islice(lines, _WRAP_SAMPLE):
            sample.append(line)
            yield line
            if len(line[1]) > 1000:
                break
    finally:
        texts = [line.strip() for _, line in sample]
        joins = [(a, b) for a, b in pairwise(texts) if len(a) > 30 and b]
        broken = sum(a[-1] not in ".!?\"'”’):" and b[0].islower() for a, b in joins)
        if broken and broken * 3 > len(joins) and max(map(len, texts)) < 130:
            tell(f"{source} looks hard-wrapped; --unit paragraph would keep its sentences whole")
    yield from lines


def _refuse_json(lines: Lines, source: str) -> Lines:
    for number, line in lines:
        if number == 1 and re.match(r'\s*\{\s*"[^"]*"\s*:', line):
            raise InputError(f"{source} looks like JSONL; give --input-format jsonl (or text)")
        yield number, line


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
    wanted = [options.text_column.strip().lower()] if options.text_column else _TEXT_NAMES
    widest: list[str] = []
    for number, line in islice((pair for pair in lines if pair[1].strip()), _HEADER_SEARCH):
        for delimiter in "\t,;|" if kind == "tsv" else ",;\t|":
            cells = next(csv.reader([line[:100_000].rstrip()], delimiter=delimiter))
            names = [name.strip() for name in cells]
            if any(name.lower() in wanted for name in names):
                return number, delimiter, cells
            widest = max(widest, names, key=len)
    raise _no_column(source, options.text_column or "text", widest, "--text-column")


def _record_items(
    records: Records, source: str, options: ReadOptions
) -> Iterator[tuple[int, Item]]:
    for count, (number, record) in enumerate(records, 1):
        yield count, _record_item(record, f"{source}, line {number}", options, first=count == 1)


def _record_item(record: Mapping[str, Any], origin: str, options: ReadOptions, first: bool) -> Item:
    folded = {name.strip().lower(): name for name in record}

    def column(name: str, option: str, required: bool = first) -> str | None:
        found = name if name in record else folded.get(name.strip().lower())
        if found is None and required:
            raise _no_column(origin, name, list(record), option)
        return found

    usual = next((name for name in _TEXT_NAMES if name in folded), "text")
    text = column(options.text_column or usual, "--text-column", True)
    key = column(options.id_column or "id", "--id-column", first and bool(options.id_column))
    if "*" in options.keep:
        kept = {name: value for name, value in record.items() if name not in (text, key)}
    else:
        kept = {name: record.get(column(name, "--keep") or "") for name in options.keep}
    triggers = None
    if options.trigger_column:
        triggers = _triggers(
            record.get(column(options.trigger_column, "--trigger-column") or ""), origin
        )
    value = record[text or ""]
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and value == value
    return Item(str(value) if is_number else value, record.get(key or ""), triggers, kept, origin)


def _triggers(cell: Any, origin: str) -> list[Trigger]:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell)
        except ValueError:
            raise InputError(f"{origin}: the triggers {cell!r} are not valid JSON") from None
    elif isinstance(cell, str):
        cell = [spec for spec in re.split("[,;]", cell) if spec.strip()]
    specs = cell if isinstance(cell, list) else [] if cell is None else [cell]
    return list(map(parse_trigger, specs))


def _no_column(where: str, name: str, names: Sequence[str], option: str) -> InputError:
    choices = ", ".join(repr(name[:40]) for name in names[:30]) or "none"
    return InputError(f"{where}: no column {name!r}; choose with {option} from: {choices}")
