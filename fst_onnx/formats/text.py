"""Plain text, as lines, paragraphs or whole files."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from .._util.lines import Lines, describe, is_pipe
from ..errors import InputError
from ..text.items import MAX_CHARACTERS, Item, too_long
from ..text.layout import ends_sentence, is_wrapped
from .base import Items, ReadOptions

type _Group = list[tuple[int, str]]

# A file is judged a stretch at a time. One ends at a blank line once it has the first number of
# lines, at a sentence's end once it has the second, and anywhere at the third.
_STRETCH, _LONG_STRETCH, _LONGEST_STRETCH = 200, 400, 600
_STRETCH_CHARACTERS = 500_000
_FENCE = re.compile(r"\s*(?:```|~~~)[\w+#-]*\s*")


def read(lines: Lines, path: Path, options: ReadOptions) -> Items:
    """An item is numbered by its first line. Blank lines between items are skipped."""
    source, unit = describe(path), options.unit or ("line" if is_pipe(path) else None)
    if options.names_columns:
        raise InputError(f"{source} is read as text, with no columns; see --input-format")
    groups: Iterable[Iterable[tuple[int, str]]]
    match unit:
        case "line":
            groups = ([line] for line in lines if line[1].strip())
        case "paragraph":
            groups = _paragraphs(lines)
        case "file":
            groups = [lines]
        case _:
            groups = _as_written(lines)
    for group in groups:
        first, size, parts = 0, 0, []
        for number, line in group:
            first, size = first or number, size + len(line)
            if size > MAX_CHARACTERS + 2:
                raise InputError(f"{source}, line {first}: {too_long()}")
            # Lines that are joined unasked read the same, whichever system saved them.
            parts.append(line if unit else line.rstrip("\r\n") + "\n")
        text = "".join(parts) if unit == "file" else "".join(parts).rstrip("\r\n")
        yield first or 1, Item(text, origin=f"{source}, line {first}")


def _paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[Iterable[tuple[int, str]]]:
    return (group for full, group in groupby(lines, lambda line: bool(line[1].strip())) if full)


def _as_written(lines: Lines) -> Iterator[_Group]:
    """Each line, except that a wrapped paragraph or a fenced block of code stays together."""
    stretch: _Group = []
    size = fences = 0
    try:
        for number, line in lines:
            stretch.append((number, line))
            size, fences = size + len(line), fences + bool(_FENCE.fullmatch(line))
            enough = _LONG_STRETCH if line.strip() else _STRETCH
            may_end = len(stretch) >= enough and fences % 2 == 0
            if (
                (may_end and (not line.strip() or ends_sentence(line)))
                or len(stretch) >= _LONGEST_STRETCH
                or size > _STRETCH_CHARACTERS
            ):
                yield from _groups(stretch)
                stretch, size, fences = [], 0, 0
    except InputError:
        # What precedes a bad line is still parsed, less a paragraph that the line belongs to.
        groups = list(_groups(stretch))
        is_cut = groups and len(groups[-1]) > 1 and stretch[-1][1].strip()
        yield from groups[:-1] if is_cut else groups
        raise
    yield from _groups(stretch)


def _groups(stretch: _Group) -> Iterator[_Group]:
    fences = [index for index, (_, line) in enumerate(stretch) if _FENCE.fullmatch(line)]
    done = 0
    for opening, closing in zip(fences[::2], fences[1::2], strict=False):
        yield from _prose(stretch[done:opening])
        yield stretch[opening : (done := closing + 1)]
    yield from _prose(stretch[done:])


def _prose(lines: _Group) -> Iterator[_Group]:
    paragraphs = [list(paragraph) for paragraph in _paragraphs(lines)]
    stripped = [[line.strip() for _, line in paragraph] for paragraph in paragraphs]
    all_wrapped = is_wrapped(stripped)
    for paragraph, own in zip(paragraphs, stripped, strict=True):
        if all_wrapped or (len(own) > 1 and len(paragraphs) > 1 and is_wrapped([own])):
            yield paragraph
        else:
            yield from ([line] for line in paragraph)
