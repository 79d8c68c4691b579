"""Find the offsets of the triggers that a caller gives."""

import re
from collections.abc import Iterable
from numbers import Integral

from ..errors import InputError
from .items import TriggerLike


def locate(
    text: str, triggers: Iterable[TriggerLike], *, required: bool
) -> list[tuple[int, str | None]]:
    """Each trigger's offset and frame, in text order. A `required` word must be in the text."""
    found: list[tuple[int, str | None]] = []
    for given in triggers:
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
