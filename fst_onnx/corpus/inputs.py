"""Find a run's input files, and stream their items."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._util.lines import Lines, Meter, describe, extension, numbered_lines
from ..errors import InputError
from ..formats import INPUTS, format_of
from ..formats.base import ReadOptions
from ..text.items import Item

_NOT_TEXT = {"json": "JSONL, one object to a line", "xlsx": "CSV", "xls": "CSV", "ods": "CSV"}
_NOT_TEXT |= {"docx": "text", "pdf": "text", "parquet": "CSV or JSONL"}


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
            if format_of(file, INPUTS)
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not (leave_out and file.resolve() == leave_out.resolve())
        ]
        if not inside:
            known = ", ".join(f".{end}" for one in INPUTS.values() for end in one.extensions)
            raise InputError(f"{path} holds no {known} files")
        files += inside
    return files


def read_items(
    files: Sequence[Path],
    options: ReadOptions,
    *,
    name_files: bool = False,
    meter: Meter | None = None,
) -> Iterator[Item]:
    """Stream the files' items. One with no id gets its line or row number.

    With `name_files`, that number follows the file's name.
    """
    for path in files:
        lines, kind = numbered_lines(path, options.encoding, meter), options.format
        if not kind and extension(path) in _NOT_TEXT:
            wanted = _NOT_TEXT[extension(path)]
            raise InputError(f"{path}: save it as {wanted}, or say what it is with --input-format")
        if not (kind := kind or format_of(path, INPUTS)):
            kind, lines = "text", _refuse_json(lines, describe(path))
        for number, item in INPUTS[kind].read(lines, path, options):
            default = f"{path.as_posix()}:{number}" if name_files else number
            yield replace(item, id=default) if item.id in (None, "") else item


def _refuse_json(lines: Lines, source: str) -> Lines:
    for number, line in lines:
        if number == 1 and re.match(r'\s*\{\s*"[^"]*"\s*:', line):
            raise InputError(f"{source} looks like JSONL; give --input-format jsonl (or text)")
        yield number, line
