"""JSONL: an object for each item."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .._util.lines import Lines, describe, read_jsonl
from .._util.terminal import ACTIVE
from ..results import Result
from .base import Items, ReadOptions, WriteOptions, Writer
from .records import record_items

_ACTIVE = re.compile(f"[{ACTIVE}]")


def read(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return record_items(read_jsonl(lines, describe(path)), describe(path), options)


def writer(options: WriteOptions) -> Writer[Result]:
    return Writer(_record)


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON allows these raw, but a terminal acts on them, and many readers take some for line ends.
    is_plain = text.isascii() and "\x7f" not in text
    return text if is_plain else _ACTIVE.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


def _record(result: Result) -> Iterator[str]:
    yield to_json(replace(result, frames=[]).to_dict()).removesuffix("]}")
    for start in range(0, len(result.frames), 100):
        frames = [frame.to_dict() for frame in result.frames[start : start + 100]]
        yield ", " * bool(start) + to_json(frames)[1:-1]
    yield "]}\n"
