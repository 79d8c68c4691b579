"""JSONL: an object for each item."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .._util.lines import Lines, describe, read_jsonl
from ..results import Result
from .base import Items, ReadOptions, WriteOptions, Writer
from .records import record_items

_LINE_END = re.compile("[\x85\u2028\u2029]")


def read(lines: Lines, path: Path, options: ReadOptions) -> Items:
    return record_items(read_jsonl(lines, describe(path)), describe(path), options)


def writer(options: WriteOptions) -> Writer[Result]:
    return Writer(_record)


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON allows these raw, but many readers take them for line ends.
    return text if text.isascii() else _LINE_END.sub(lambda end: f"\\u{ord(end[0]):04x}", text)


def _record(result: Result) -> Iterator[str]:
    yield to_json(replace(result, frames=[]).to_dict()).removesuffix("]}")
    for start in range(0, len(result.frames), 100):
        frames = [frame.to_dict() for frame in result.frames[start : start + 100]]
        yield ", " * bool(start) + to_json(frames)[1:-1]
    yield "]}\n"
