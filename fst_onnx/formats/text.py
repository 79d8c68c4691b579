"""Plain text, as lines, paragraphs or whole files."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path

from .._util.lines import Lines, describe
from ..errors import InputError
from ..text.items import MAX_CHARACTERS, Item, too_long
from .base import Items, ReadOptions

log = logging.getLogger(__name__)

_WRAP_SAMPLE = 200


def read(lines: Lines, path: Path, options: ReadOptions) -> Items:
    source = describe(path)
    if options.text_column or options.id_column or options.trigger_column or options.keep:
        raise InputError(f"{source} is read as text, with no columns; see --input-format")
    if options.unit is None:
        lines = _watch_wrapping(lines, source)
    return _text_items(lines, source, options.unit or "line")


def _text_items(lines: Lines, source: str, unit: str) -> Iterator[tuple[int, Item]]:
    """An item is numbered by its first line. Blank lines between items are skipped."""
    if unit == "line":
        groups: Iterable[Iterable[tuple[int, str]]] = ([line] for line in lines if line[1].strip())
    elif unit == "paragraph":
        groups = (group for full, group in groupby(lines, lambda x: bool(x[1].strip())) if full)
    else:
        groups = [lines]
    for group in groups:
        first, size, parts = 0, 0, []
        for number, line in group:
            first, size = first or number, size + len(line)
            if size > MAX_CHARACTERS + 2:
                raise InputError(f"{source}, line {first}: {too_long()}")
            parts.append(line)
        text = "".join(parts) if unit == "file" else "".join(parts).rstrip("\r\n")
        yield first or 1, Item(text, origin=f"{source}, line {first}")


def _watch_wrapping(lines: Lines, source: str) -> Lines:
    sample = []
    try:
        for line in islice(lines, _WRAP_SAMPLE):
            sample.append(line)
            yield line
            if len(line[1]) > 1000:
                break
    finally:
        texts = [line.strip() for _, line in sample]
        joins = [(a, b) for a, b in pairwise(texts) if len(a) > 30 and b]
        broken = sum(a[-1] not in ".!?\"'”’):" and b[0].islower() for a, b in joins)
        if broken and broken * 3 > len(joins) and max(map(len, texts)) < 130:
            log.warning(
                "%s looks hard-wrapped; --unit paragraph would keep its sentences whole", source
            )
    yield from lines
