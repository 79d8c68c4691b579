"""Find a run's input files, and stream their items."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .._util.lines import STDIN, Meter, describe, extension, numbered_lines, open_bytes
from ..errors import InputError
from ..formats import INPUTS, format_of
from ..formats.base import ReadOptions
from ..formats.recognition import recognise
from ..text.items import Item
from .resume import record_path

log = logging.getLogger(__name__)

_NOT_TEXT = {"json": "JSONL, one object to a line", "xlsx": "CSV", "xls": "CSV", "ods": "CSV"}
_NOT_TEXT |= {"docx": "text", "pdf": "text", "parquet": "CSV or JSONL"}
# How `parse` begins CSV, JSONL, CoNLL-U and pretty output.
_OUTPUT = re.compile(
    rb"""(?:\xef\xbb\xbf)? id,sentence,frame,trigger,trigger_start,
    | \{"id":\ .*,\ "sentences":\ \[(?:\{"start":\ \d.*)?\],\ "frames":\ \[
    | \#\ newdoc\ id\ =\ .*\n (?:\#.*\n)+ 1\t.*TokenRange=
    | (?:.+\n){1,20}? \ \ (?: no\ frames | skipped:\ not\ English
        | [A-Z][\w-]+\ \ .+\ \ .+\ [01]\.\d\d ) \n""",
    re.VERBOSE,
)
_EXTENSION = re.compile(r"[a-z][a-z\d]{,7}")  # "wsj.0001" and "Mr. Smith" have none.
_OUTPUT_START = 1 << 20  # Bytes.


def is_file_name(path: Path) -> bool:
    """Whether a name ends as a corpus file's does."""
    return bool(format_of(path, INPUTS)) or extension(path) in _NOT_TEXT


def list_files(paths: Iterable[Path], options: ReadOptions) -> list[Path]:
    """The files named, and the corpus files in and below the folders named, each once.

    Raises:
        InputError: A folder holds none, or a file that is named is where output is going.
    """
    streams = _output_streams()
    files: dict[object, Path] = {}
    for path in paths:
        for file in _in_folder(path, options) if path.is_dir() else [path]:
            stat = file.stat() if file != STDIN else None
            if not (stat and file.is_file() and any(os.path.samestat(stat, s) for s in streams)):
                files.setdefault(file.resolve(), file)
            elif file is path:
                raise InputError(f"{path} is both an input and where the output is going")
    return list(files.values())


def _in_folder(folder: Path, options: ReadOptions) -> list[Path]:
    def is_wanted(file: Path) -> bool:
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        is_known = format_of(file, INPUTS) or (
            options.format and not _EXTENSION.fullmatch(extension(file))
        )
        return bool(is_known) and not is_hidden and file.is_file()

    inside = list(filter(is_wanted, sorted(folder.rglob("*"))))
    filled = [file for file in inside if file.stat().st_size]
    # Earlier results are an input only where their frames are wanted, as triggers.
    is_wanted_again = options.trigger_column == "frames"
    outputs = [file for file in filled if not is_wanted_again and _is_output(file)]
    if outputs:
        more = f" and {len(outputs) - 1} more" * (len(outputs) > 1)
        log.warning("Leaving out earlier output: %s%s", outputs[0], more)
    if len(inside) == len(outputs):
        known = ", ".join(f".{end}" for one in INPUTS.values() for end in one.extensions)
        advice = "for files with no extension, give --input-format"
        raise InputError(f"{folder} holds no {known} files to read; {advice}")
    return sorted(set(filled).difference(outputs))


def _is_output(file: Path) -> bool:
    if record_path(file).exists():
        return True
    with suppress(InputError), open_bytes(file) as stream:
        start = stream.read(4096)
        # A record's frames come after its text, which may be long.
        if start.startswith(b'{"id": ') and b"\n" not in start:
            start += stream.readline(_OUTPUT_START)
        return bool(_OUTPUT.match(start))
    return False


def _output_streams() -> list[os.stat_result]:
    streams = []
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            streams.append(os.fstat(stream.fileno()))
    return streams


def read_items(
    files: Sequence[Path],
    options: ReadOptions,
    *,
    name_files: bool = False,
    meter: Meter | None = None,
) -> Iterator[Item]:
    """Stream the files' items. One with no id gets its line or row number.

    With `name_files`, that number follows the file's name, and each item has its `source_file`.
    """
    for path in files:
        lines, kind = numbered_lines(path, options.encoding, meter), options.format
        if not kind and extension(path) in _NOT_TEXT:
            wanted = _NOT_TEXT[extension(path)]
            raise InputError(f"{path}: save it as {wanted}, or say what it is with --input-format")
        if not kind and (kind := format_of(path, INPUTS)) in (None, "text"):
            kind, lines = recognise(lines, describe(path), options)
        name = path.as_posix() if name_files else None
        for number, item in INPUTS[str(kind)].read(lines, path, options):
            default = f"{name}:{number}" if name else number
            yield replace(item, id=default if item.id in (None, "") else item.id, source_file=name)
