"""CSV as output: a row for each element."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from ..errors import InputError
from ..results import Result
from .base import WriteOptions, Writer

_CONTEXT = 1000  # Each row repeats its sentence, so an endless one is cut around the trigger.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_ELEMENT = "element", "element_text", "element_start", "element_end", "core"
COLUMNS = ["id", "sentence", "frame", "trigger", "trigger_start", "trigger_end", "lexical_unit"]
COLUMNS += ["score", *_ELEMENT, "sentence_start", "parts", "origin"]
SOURCE_COLUMN = "source_file"


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Rows of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, list | dict | bool):
            return json.dumps(value, ensure_ascii=False)
        is_formula = (
            isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        )
        return f"'{value}" if is_formula else value

    out = io.StringIO()
    csv.writer(out).writerows(map(cell, row) for row in rows)
    return out.getvalue()


def writer(options: WriteOptions) -> Writer[Result]:
    """A row for each element, or for a frame with none, or for an item with no frames."""
    kept, columns = options.kept, options.columns
    names = [f"input_{name}" if name.lower() in columns else name for name in kept]

    def item(result: Result) -> Iterator[str]:
        if new := [name for name in result.columns if name not in kept]:
            raise InputError(
                f"item {result.id}: the column {new[0]!r} was not in the first item, so the CSV "
                "has no place for it; name the columns to --keep, or write JSONL"
            )
        extra = [result.columns.get(name) for name in kept]
        # On every row, a long value would make the file grow with the square of the item.
        short = [value if len(str(value)) <= 2 * _CONTEXT else None for value in extra]
        extras = chain([extra], repeat(short))
        for rows in _rows(result) if result.frames or options.keep_empty else ():
            yield csv_lines([*map(row.get, columns), *next(extras)] for row in rows)

    return Writer(item, csv_lines([[*columns, *names]]))


def _rows(result: Result) -> Iterator[list[dict[str, object]]]:
    item: dict[str, object] = {"id": result.id, SOURCE_COLUMN: result.source_file}
    if not result.frames:
        yield [item | {"sentence": result.text[: 2 * _CONTEXT], "sentence_start": 0}]
    for (start, end), frames in result.by_sentence():
        for frame in frames:
            trigger = frame.trigger
            shown = max(start, trigger.start - _CONTEXT)
            row = item | {
                "sentence": result.text[shown : min(end, trigger.end + _CONTEXT)],
                "sentence_start": shown,
                "frame": frame.name,
                "trigger": trigger.text,
                "trigger_start": trigger.start,
                "trigger_end": trigger.end,
                "lexical_unit": frame.lexical_unit,
                "score": frame.score,
                "parts": " ".join(f"{part.start}-{part.end}" for part in frame.parts),
                "origin": frame.origin,
            }
            values = ((e.name, e.text, e.start, e.end, e.core) for e in frame.elements)
            yield [row | dict(zip(_ELEMENT, own, strict=True)) for own in values] or [row]
