"""Rewrite FrameNet's pre-tokenised sentences as people write them."""

import re
from collections.abc import Callable

from ..text.edits import Edit
from .annotations import Annotated

_OPENING = re.compile(r"``|(?<!\S)\"(?=[^\"]*\"(?:[^\"]*\"[^\"]*\")*[^\"]*$)")
_CLOSING = re.compile(r"''|\"")
_APOSTROPHE = re.compile("'")
_SPARE_SPACE = re.compile(
    r" +(?=[,;:!?%)\]”]|\.(?!\w)|n’t\b|’(?:s|m|d|ll|re|ve)\b)|(?<=[(\[$“]) +|(?<=s) (?=’ )",
    re.IGNORECASE,
)


def substitute(
    sentence: Annotated, pattern: re.Pattern[str], new: str | Callable[[str], str]
) -> Annotated:
    """Replace each match with a string, or with a function of the matched text."""
    return sentence.edited(
        Edit(*match.span(), new if isinstance(new, str) else new(match[0]))
        for match in pattern.finditer(sentence.text)
    )


def natural(sentence: Annotated) -> Annotated:
    """Curly quotes, and no spaces before punctuation or contractions."""
    for pattern, new in (_OPENING, "“"), (_CLOSING, "”"), (_APOSTROPHE, "’"), (_SPARE_SPACE, ""):
        sentence = substitute(sentence, pattern, new)
    return sentence


def lower(sentence: Annotated) -> Annotated:
    return substitute(sentence, re.compile("[A-Z]"), str.lower)


SPELLINGS: dict[str, Callable[[Annotated], Annotated]] = {
    "original": lambda sentence: sentence,
    "natural": natural,
    "lower": lower,
}
