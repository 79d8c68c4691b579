"""Results as text. Each item is written on its own, so that a run can stop after any of them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Generic, TypeVar

import click

from ..results import Result
from ..sentence import Sentence

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LINE_END = re.compile("[\x85\u2028\u2029]")
_CSV_CONTEXT = 1000  # Each row repeats its sentence, so an endless one is cut around the trigger.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_FILLED = re.compile(r"\S+")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_COLOURS = ("green", "yellow", "magenta", "blue", "cyan", "red")
_CSV_COLUMNS = ["id", "sentence", "frame", "trigger", "trigger_start", "trigger_end"]
_CSV_COLUMNS += ["lexical_unit", "score", "element", "element_text", "element_start"]
_CSV_COLUMNS += ["element_end", "core"]


@dataclass(frozen=True)
class Writer(Generic[T]):
    """`item` gives a result's text in pieces, so that a long one is never held whole."""

    item: Callable[[T], Iterable[str]]
    head: str = ""


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON allows these raw, but many readers take them for line ends.
    return text if text.isascii() else _LINE_END.sub(lambda end: f"\\u{ord(end[0]):04x}", text)


def jsonl(result: Result) -> Iterator[str]:
    yield to_json(replace(result, frames=[]).to_dict()).removesuffix("]}")
    for start in range(0, len(result.frames), 100):
        frames = [frame.to_dict() for frame in result.frames[start : start + 100]]
        yield ", " * bool(start) + to_json(frames)[1:-1]
    yield "]}\n"


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Rows of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, list | dict | bool):
            return json.dumps(value, ensure_ascii=False)
        is_formula = (
            isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        )
        return f"'{value}" if is_formula else value

    out = io.StringIO()
    csv.writer(out).writerows(map(cell, row) for row in rows)
    return out.getvalue()


def one_line(text: object) -> str:
    """Text with no line breaks, and nothing that a terminal would act on."""
    return _CONTROL.sub(" ", str(text))


def pretty(result: Result) -> Iterator[str]:
    for (start, end), frames in result.by_sentence():
        yield click.style(one_line(result.text[start:end]), bold=True) + "\n"
        for frame in frames:
            name = click.style(frame.name, fg="cyan", bold=True)
            trigger = click.style(one_line(frame.trigger.text), underline=True)
            about = click.style(f"{frame.lexical_unit or '-'} {frame.score:.2f}", dim=True)
            yield f"  {name}  {trigger}  {about}\n"
            width = max((len(element.name) for element in frame.elements), default=0)
            for element, colour in zip(frame.elements, cycle(_COLOURS)):
                role = click.style(element.name.ljust(width), fg=colour)
                yield f"    {role}  {one_line(element.text)}\n"
    yield "\n" if result.frames else click.style("  no frames", dim=True) + "\n\n"


def csv_writer(kept: Sequence[str]) -> Writer[Result]:
    """A row for each element, or for a frame with none, or for an item with no frames."""
    names = [f"input_{name}" if name.lower() in _CSV_COLUMNS else name for name in kept]

    def item(result: Result) -> Iterator[str]:
        extra = [result.columns.get(name) for name in kept]
        for rows in _csv_rows(result):
            yield csv_lines([*r, *[None] * (len(_CSV_COLUMNS) - len(r)), *extra] for r in rows)

    return Writer(item, csv_lines([[*_CSV_COLUMNS, *names]]))


def _csv_rows(result: Result) -> Iterator[list[list[object]]]:
    if not result.frames:
        yield [[result.id, result.text[: 2 * _CSV_CONTEXT]]]
    for (start, end), frames in result.by_sentence():
        for frame in frames:
            trigger = frame.trigger
            near = slice(
                max(start, trigger.start - _CSV_CONTEXT), min(end, trigger.end + _CSV_CONTEXT)
            )
            row = [
                result.id,
                result.text[near],
                frame.name,
                trigger.text,
                trigger.start,
                trigger.end,
            ]
            row += [frame.lexical_unit, frame.score]
            yield [[*row, e.name, e.text, e.start, e.end, e.core] for e in frame.elements] or [row]


def conllu(result: Result) -> Iterator[str]:
    """Ten columns, with offsets, frames and roles in the last one. There is no syntax."""
    for number, (bounds, frames) in enumerate(result.by_sentence(), 1):
        spans = _tokens(result.text, *bounds)
        firsts = {start: index for index, (start, _) in enumerate(spans)}
        lasts = {end: index for index, (_, end) in enumerate(spans)}
        notes: list[dict[str, list[str]]] = [{} for _ in spans]
        for frame in frames:
            at = firsts[frame.trigger.start]
            own = {"Frame": frame.name, "LU": frame.lexical_unit, "Score": frame.score}
            for key, value in own.items():
                if value is not None:
                    notes[at].setdefault(key, []).append(str(value).replace(" ", "_"))
            for element in frame.elements:
                for index in range(firsts[element.start], lasts[element.end] + 1):
                    tag = "B" if index == firsts[element.start] else "I"
                    notes[index].setdefault("FE", []).append(f"{at + 1}:{tag}-{element.name}")
        name = "_".join(one_line(result.id).split())
        comments: Mapping[str, object] = {
            **({"newdoc id": name} if number == 1 else {}),
            "sent_id": f"{name}-{number}",
            "text": " ".join(result.text[bounds.start : bounds.end].split()),
            **{f"input_{key}": value for key, value in result.columns.items() if number == 1},
        }
        lines = [one_line(f"# {key} = {value}") for key, value in comments.items()]
        for index, ((start, end), note) in enumerate(zip(spans, notes, strict=True), 1):
            if end in firsts:
                note["SpaceAfter"] = ["No"]
            note["TokenRange"] = [f"{start}:{end}"]
            misc = "|".join(f"{key}={','.join(values)}" for key, values in note.items())
            lines.append("\t".join([str(index), one_line(result.text[start:end]), *"_" * 7, misc]))
        yield "\n".join(lines) + "\n\n"


def _tokens(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The models' words, and whatever else between them is not white space."""
    words = Sentence.read(text, start, end)
    gaps = zip((start, *words.ends), (*words.starts, end), strict=True)
    others = [match.span() for gap in gaps for match in _FILLED.finditer(text, *gap)]
    return sorted([*zip(words.starts, words.ends, strict=True), *others])
