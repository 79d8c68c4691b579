"""Items from records with named fields, such as a table's rows and JSON objects."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError
from ..text.items import Item, Trigger
from .base import Items, ReadOptions

TEXT_NAMES = ("text", "sentence")

type Records = Iterator[tuple[int, Mapping[str, Any]]]
"""Each record with the number of its first line."""


def parse_trigger(spec: object) -> Trigger:
    """Read "gave", "7", "gave=Giving", or an object such as the frames that `parse` writes."""
    if isinstance(spec, str):
        at, _, frame = (part.strip() for part in spec.partition("="))
        return Trigger(int(at) if at.isdecimal() else at, frame or None)
    if isinstance(spec, dict):
        place: Any = spec["trigger"] if isinstance(spec.get("trigger"), dict) else spec
        return Trigger(place.get("start", place.get("text")), spec.get("frame", spec.get("name")))
    return Trigger(spec)  # type: ignore[arg-type]  # The parser names what is wrong with it.


def record_items(records: Records, source: str, options: ReadOptions) -> Items:
    for count, (number, record) in enumerate(records, 1):
        yield count, _record_item(record, f"{source}, line {number}", options, first=count == 1)


def _record_item(record: Mapping[str, Any], origin: str, options: ReadOptions, first: bool) -> Item:
    folded = {name.strip().lower(): name for name in record}

    def column(name: str, option: str, required: bool = first) -> str | None:
        found = name if name in record else folded.get(name.strip().lower())
        if found is None and required:
            raise no_column(origin, name, list(record), option)
        return found

    usual = next((name for name in TEXT_NAMES if name in folded), "text")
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


def no_column(where: str, name: str, names: Sequence[str], option: str) -> InputError:
    choices = ", ".join(repr(name[:40]) for name in names[:30]) or "none"
    return InputError(f"{where}: no column {name!r}; choose with {option} from: {choices}")
