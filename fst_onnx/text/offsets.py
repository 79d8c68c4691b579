"""Find the offsets of the triggers that a caller gives."""

from collections.abc import Iterable
from functools import cache
from numbers import Integral
from typing import NamedTuple

import regex

from ..errors import InputError
from ..results import Span
from .edits import Edited
from .items import TriggerLike
from .mending import mend

_FOLDED = regex.IGNORECASE | regex.FULLCASE  # "fired" then matches "ﬁred".


class Located(NamedTuple):
    """A trigger, which is the words that `start:end` touches, and its frame if that is given."""

    start: int
    end: int
    frame: str | None


def locate(text: str, triggers: Iterable[TriggerLike], *, required: bool) -> list[Located]:
    """Each trigger's place, in text order. A `required` word must be in the text."""
    found: list[Located] = []
    mended = cache(lambda: mend(text))
    for given in triggers:
        at, frame = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
        if not isinstance(frame, str | None):
            raise InputError(f"a trigger's frame must be a name, not {frame!r}")
        if isinstance(at, Integral) and not isinstance(at, bool):
            found.append(Located(int(at), int(at) + 1, frame))
        elif isinstance(at, Span):
            found.append(Located(at.start, at.end, frame))
        elif isinstance(at, str) and at.strip():
            spans = occurrences(mended(), at)
            if required and not spans:
                raise InputError(f"the trigger {at!r} is not a word of the text")
            found += [Located(*span, frame) for span in spans]
        else:
            raise InputError(f"a trigger must be a character offset or a word, not {given!r}")
    return sorted(found, key=lambda trigger: trigger.start)


def occurrences(mended: Edited, words: str) -> list[tuple[int, int]]:
    """Each place in a text's source that reads as some whole words."""
    phrase = r"\s+".join(map(regex.escape, mend(words).text.split()))
    matches = regex.finditer(rf"(?<![^\W_]){phrase}(?![^\W_])", mended.text, _FOLDED)
    return [mended.back(*match.span()) for match in matches if phrase]
