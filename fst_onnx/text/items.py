"""What goes into a parse: a text, with an id and triggers if the caller has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import InputError
from ..results import Span

MAX_CHARACTERS = 5_000_000
"""The longest item: more than the whole of War and Peace."""


class Trigger(NamedTuple):
    """A trigger given by the caller: an offset, a span, or words wherever they occur."""

    at: int | str | Span
    frame: str | None = None


type TriggerLike = Trigger | int | str | Span | tuple[int | str | Span, str | None]


@dataclass(frozen=True)
class Item:
    """A text to parse, with what is known of it.

    Attributes:
        text: A missing value, such as None or NaN, counts as empty.
        id: Handed back in the result. By default, the item's position from 1.
        triggers: This text's own triggers, as `Parser.parse` takes them.
        columns: Handed back in the result.
        origin: What an error calls the item, such as a file and line.
        source_file: Handed back in the result.
    """

    text: str | None
    id: Any = None
    triggers: Sequence[TriggerLike] | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    origin: str | None = None
    source_file: str | None = None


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


def listed(triggers: Iterable[TriggerLike] | None) -> list[TriggerLike] | None:
    """Triggers as a list, which can be walked for every text. A lone one may come bare."""
    if triggers is None:
        return None
    return [triggers] if isinstance(triggers, str | int | Span | Trigger) else list(triggers)
