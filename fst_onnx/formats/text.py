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
# Tildes with no language after them are more often a break between scenes.
_OPENING_FENCE = re.compile(r"\s*(?:```|~~~(?= ?[a-z]))[^`]*")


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
    size, in_code = 0, False
    try:
        for number, line in lines:
            stretch.append((number, line))
            size, in_code = size + len(line), in_code != _is_fence(line, in_code)
            enough = _LONG_STRETCH if line.strip() else _STRETCH
            may_end = len(stretch) >= enough and not in_code
            if (
                (may_end and (not line.strip() or ends_sentence(line)))
                or len(stretch) >= _LONGEST_STRETCH
                or size > _STRETCH_CHARACTERS
            ):
                yield from _groups(stretch)
                stretch, size, in_code = [], 0, False
    except InputError:
        # What precedes a bad line is still parsed, less a paragraph that the line belongs to.
        groups = list(_groups(stretch))
        last = stretch[-1][1].strip() if stretch else ""
        is_cut = last and (len(groups[-1]) > 1 or not ends_sentence(last))
        yield from groups[:-1] if is_cut else groups
        raise
    yield from _groups(stretch)


def _is_fence(line: str, in_code: bool) -> bool:
    return (
        line.strip().startswith(("```", "~~~")) if in_code else bool(_OPENING_FENCE.fullmatch(line))
    )


def _groups(stretch: _Group) -> Iterator[_Group]:
    fences: list[int] = []
    for index, (_, line) in enumerate(stretch):
        fences += [index] * _is_fence(line, len(fences) % 2 == 1)
    done = 0
    for opening, closing in zip(fences[::2], fences[1::2], strict=False):
        yield from _prose(stretch[done:opening])
        yield stretch[opening : (done := closing + 1)]
    yield from _prose(stretch[done:])


def _prose(lines: _Group) -> Iterator[_Group]:
    paragraphs = [list(paragraph) for paragraph in _paragraphs(lines)]
    stripped = [[line.strip().lstrip("> ") or ">" for _, line in own] for own in paragraphs]
    all_wrapped = is_wrapped(stripped)
    for paragraph, own in zip(paragraphs, stripped, strict=True):
        if all_wrapped or (len(own) > 1 and len(paragraphs) > 1 and is_wrapped([own])):
            yield paragraph
        else:
            yield from ([line] for line in paragraph)
