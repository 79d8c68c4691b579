"""CSV as output: a row for each element."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from ..errors import InputError
from ..results import Result
from .base import WriteOptions, Writer

_CONTEXT = 1000  # Each row repeats its sentence, so an endless one is cut around the trigger.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_COLUMNS = ["id", "sentence", "frame", "trigger", "trigger_start", "trigger_end"]
_COLUMNS += ["lexical_unit", "score", "element", "element_text", "element_start"]
_COLUMNS += ["element_end", "core"]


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
    kept = options.kept
    names = [f"input_{name}" if name.lower() in _COLUMNS else name for name in kept]

    def item(result: Result) -> Iterator[str]:
        if new := [name for name in result.columns if name not in kept]:
            raise InputError(
                f"item {result.id}: the column {new[0]!r} was not in the first item, so the CSV "
                "has no place for it; name the columns to --keep, or write JSONL"
            )
        extra = [result.columns.get(name) for name in kept]
        for rows in _rows(result):
            yield csv_lines([*r, *[None] * (len(_COLUMNS) - len(r)), *extra] for r in rows)

    return Writer(item, csv_lines([[*_COLUMNS, *names]]))


def _rows(result: Result) -> Iterator[list[list[object]]]:
    if not result.frames:
        yield [[result.id, result.text[: 2 * _CONTEXT]]]
    for (start, end), frames in result.by_sentence():
        for frame in frames:
            trigger = frame.trigger
            near = slice(max(start, trigger.start - _CONTEXT), min(end, trigger.end + _CONTEXT))
            row = [
                result.id,
                result.text[near],
                frame.name,
                trigger.text,
                trigger.start,
                trigger.end,
            ]
            row += [frame.lexical_unit, frame.score]
            yield [[*row, e.name, e.text, e.start, e.end, e.core] for e in frame.elements] or [row]
