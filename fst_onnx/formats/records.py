"""Items from records with named fields, such as a table's rows and JSON objects."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from ..errors import InputError
from ..results import Span
from ..text.items import Item, Trigger
from ..text.words import Sentence
from .base import Items, ReadOptions

log = logging.getLogger(__name__)

TEXT_NAMES = ("text", "sentence")
_MOST_LACKING = 1000  # Records with no text at the start of a file, before the name is doubted.
_OFFSET = re.compile(r"@?\d{1,12}")

type Records = Iterator[tuple[int, Mapping[str, Any]]]
"""Each record with the number of its first line."""


def folded(name: str) -> str:
    """A column's name as it is compared: in any letter case, and with any white space."""
    return " ".join(name.lower().split())


def parse_trigger(spec: object, text: str | None = None) -> Trigger:
    """Read "gave", "gave=Giving", "@7", or one of the frames that `parse` writes.

    Beside its `text`, in a table, a bare number is an offset unless it is a word of that text.
    """
    if isinstance(spec, str):
        at, _, frame = (part.strip() for part in spec.partition("="))
        is_offset = _OFFSET.fullmatch(at) and (at[0] == "@" or _is_offset(at, text))
        return Trigger(int(at.lstrip("@")) if is_offset else at, frame or None)
    if isinstance(spec, dict):
        place: Any = spec["trigger"] if isinstance(spec.get("trigger"), dict) else spec
        start, end, words = (place.get(key) for key in ("start", "end", "text"))
        is_phrase = type(start) is type(end) is int and len(str(words).split()) > 1
        where = Span(words, start, end) if is_phrase else words if start is None else start
        return Trigger(where, spec.get("frame", spec.get("name")))
    return Trigger(spec)  # type: ignore[arg-type]  # The parser names what is wrong with it.


def _is_offset(number: str, text: str | None) -> bool:
    if text is None:
        return False
    words, by_start = _words(text)
    if number not in words:
        return True
    if by_start.get(int(number), number) != number:
        raise InputError(
            f"the trigger {number} is both a word of the text and an offset; "
            f'write @{number} for the offset, or ["{number}"] for the word'
        )
    return False


@lru_cache(maxsize=1)
def _words(text: str) -> tuple[set[str], dict[int, str]]:
    sentence = Sentence.read(text)
    return set(sentence.words), dict(zip(sentence.starts, sentence.words, strict=True))


def record_items(records: Records, source: str, options: ReadOptions) -> Items:
    """A record that lacks the text is an empty item, so long as some record has it."""
    wanted = {folded(options.text_column)} if options.text_column else set(TEXT_NAMES)
    lacking: list[tuple[int, Mapping[str, Any]]] = []
    for number, record in records:
        lacking.append((number, record))
        if not wanted.isdisjoint(map(folded, record)) or len(lacking) > _MOST_LACKING:
            break
    if lacking:
        _check_columns(lacking[-1][1], f"{source}, line {lacking[-1][0]}", wanted, options)
    missing = 0
    for count, (number, record) in enumerate(chain(lacking, records), 1):
        names, origin = {folded(name): name for name in record}, f"{source}, line {number}"
        missing += wanted.isdisjoint(names)
        try:
            yield count, _item(record, names, origin, options)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
    if missing:
        log.warning("%s: records with no text field, which are empty items: %d", source, missing)


def _check_columns(
    record: Mapping[str, Any], origin: str, wanted: set[str], options: ReadOptions
) -> None:
    known = set(map(folded, record))
    named = [
        (None if wanted & known else options.text_column or "text", "--text-column"),
        (options.id_column, "--id-column"),
        (options.trigger_column, "--trigger-column"),
        *((name, "--keep") for name in options.keep if "*" not in options.keep),
    ]
    for name, option in named:
        if name and folded(name) not in known:
            raise no_column(origin, name, list(record), option)


def _item(
    record: Mapping[str, Any], names: dict[str, str], origin: str, options: ReadOptions
) -> Item:
    """`names` leads from each folded name to the record's own."""

    def column(name: str) -> Any:
        return name if name in record else names.get(folded(name))

    usual = next((name for name in TEXT_NAMES if name in names), "text")
    own = text_name, id_name = (
        column(options.text_column or usual),
        column(options.id_column or "id"),
    )
    if "*" in options.keep:
        kept = {name: value for name, value in record.items() if name not in own}
    else:
        kept = {name: record.get(column(name)) for name in options.keep}
    text = record.get(text_name)
    if isinstance(text, int | float) and not isinstance(text, bool) and text == text:
        text = str(text)
    triggers = None
    if options.trigger_column:
        triggers = _triggers(record.get(column(options.trigger_column)), str(text or ""))
    return Item(text, record.get(id_name), triggers, kept, origin)


def _triggers(cell: Any, text: str) -> list[Trigger]:
    if isinstance(cell, str) and not cell.lstrip().startswith("["):
        return [parse_trigger(spec, text) for spec in re.split("[,;]", cell) if spec.strip()]
    try:
        cell = json.loads(cell) if isinstance(cell, str) else cell
    except ValueError:
        raise InputError(f"the triggers {cell!r} are not valid JSON") from None
    specs = cell if isinstance(cell, list) else [] if cell is None else [cell]
    # In a list, an offset can be a number, so a string of digits alone is a word.
    return [parse_trigger(spec, text if "=" in str(spec) else None) for spec in specs]


def no_column(where: str, name: str, names: Sequence[str], option: str) -> InputError:
    choices = ", ".join(repr(name[:40]) for name in names[:30]) or "none"
    return InputError(f"{where}: no column {name!r}; choose with {option} from: {choices}")
