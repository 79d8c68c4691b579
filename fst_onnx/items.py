"""What goes into a parse: a text, with an id and triggers if the caller has them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from .errors import InputError

MAX_CHARACTERS = 5_000_000
"""The longest item: more than the whole of War and Peace."""


class Trigger(NamedTuple):
    """A trigger given by the caller: a character offset, or a word wherever it occurs."""

    at: int | str
    frame: str | None = None


TriggerLike = Trigger | int | str | tuple[int | str, str | None]


@dataclass(frozen=True)
class Item:
    """A text to parse. `id` and `columns` are handed back; `origin` is named in errors."""

    text: str | None
    id: Any = None
    triggers: Sequence[TriggerLike] | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    origin: str | None = None


def checked_text(value: object) -> str:
    """An item's text. A missing value, such as None or pandas' NaN and NA, is empty."""
    if isinstance(value, str):
        if len(value) > MAX_CHARACTERS:
            raise too_long()
        return value
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise InputError(f"the text must be a string, not {type(value).__name__}")


def too_long() -> InputError:
    return InputError(f"an item may have at most {MAX_CHARACTERS:,} characters; split it up")


def locate(text: str, triggers: Iterable[TriggerLike], *, required: bool) -> list[tuple[int, Any]]:
    """Each trigger's offset and frame, in text order. A `required` word must be in the text."""
    found: list[tuple[int, str | None]] = []
    for given in [triggers] if isinstance(triggers, str | Trigger) else triggers:
        at, frame = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
        if not isinstance(frame, str | None):
            raise InputError(f"a trigger's frame must be a name, not {frame!r}")
        if isinstance(at, Integral) and not isinstance(at, bool):
            found.append((int(at), frame))
        elif isinstance(at, str) and at.strip():
            phrase = r"\s+".join(map(re.escape, at.split()))
            matches = list(re.finditer(rf"(?<![^\W_]){phrase}(?![^\W_])", text, re.IGNORECASE))
            if required and not matches:
                raise InputError(f"the trigger {at!r} is not a word of the text")
            found += [(match.start(), frame) for match in matches]
        else:
            raise InputError(f"a trigger must be a character offset or a word, not {given!r}")
    return sorted(found, key=lambda trigger: trigger[0])
