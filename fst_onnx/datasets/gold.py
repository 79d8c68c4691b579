"""Users' own annotations, in the JSONL that `parse` writes."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from .._util.lines import numbered_lines, read_jsonl
from ..errors import InputError
from ..lexicon.frames import Lexicon
from ..text.sentences import sentences
from ..text.words import trigger_words
from .annotations import Annotated, Annotation, Label


def read_annotations(path: Path, lexicon: Lexicon) -> list[Annotated]:
    """Every sentence of a file. Raises InputError with the line of the first bad annotation."""
    found: list[Annotated] = []
    for number, record in read_jsonl(numbered_lines(path, "utf-8"), str(path)):
        try:
            found += _sentences(record, lexicon)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not any(sentence.annotations for sentence in found):
        raise InputError(f"{path} holds no frames")
    return found


def _sentences(record: dict[str, Any], lexicon: Lexicon) -> Iterator[Annotated]:
    text = _field(record, "text", str)
    frames = [_annotation(text, frame, lexicon) for frame in _field(record, "frames", list)]
    given = record.get("sentences") and _field(record, "sentences", list)
    bounds = [_span(text, one) for one in given] if given else list(sentences(text))
    skipped = {one["start"] * bool(n) for n, one in enumerate(given or ()) if one.get("skipped")}
    # Each sentence reaches to the next, and two that a frame spans are taken as one.
    cuts = {start for start, _ in bounds[1:]}
    for frame in frames:
        offsets = [n for span in frame.triggers for n in span]
        offsets += [n for element in frame.elements for n in (element.start, element.end)]
        cuts.difference_update(range(min(offsets) + 1, max(offsets)))
    frames.sort(key=lambda frame: frame.triggers, reverse=True)
    for start, end in pairwise([0, *sorted(cuts), len(text)]):
        own = []
        while frames and frames[-1].triggers[0][0] < end:
            name, triggers, elements = frames.pop()
            labels = tuple(Label(role, a - start, b - start) for role, a, b in elements)
            own.append(Annotation(name, tuple((a - start, b - start) for a, b in triggers), labels))
        # A sentence that was skipped has no frames, but is no example of having none.
        if text[start:end].strip() and (own or start not in skipped):
            yield Annotated(text[start:end], tuple(own), record.get("complete") is not False)


def _annotation(text: str, record: Any, lexicon: Lexicon) -> Annotation:
    frame = lexicon.frame(_field(record, "name", str))
    labels = []
    for element in _field(record, "elements", list) if "elements" in record else ():
        role = _field(element, "name", str)
        if role not in frame.elements:
            raise InputError(
                f"{frame.name} has no role {role!r}; it has {', '.join(frame.elements)}"
            )
        labels.append(Label(role, *_span(text, element)))
    labels.sort(key=lambda label: label.start)
    for one, other in pairwise(labels):
        if other.start < one.end:
            raise InputError(f"{one.name} and {other.name} of {frame.name} overlap")
    parts = _field(record, "parts", list) if record.get("parts") else []
    spans = {_span(text, part) for part in [_field(record, "trigger", dict), *parts]}
    words = sorted({word for span in spans for word in trigger_words(text, *span)})
    if not words:
        raise InputError(f"the trigger of {frame.name} holds no word")
    return Annotation(frame.name, tuple(words), tuple(labels))


def _span(text: str, record: Any) -> tuple[int, int]:
    start, end = _field(record, "start", int), _field(record, "end", int)
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"the span {start}:{end} is out of range: the text has {len(text)} characters"
        )
    if record.get("text", text[start:end]) != text[start:end]:
        raise InputError(f"the span {start}:{end} is {text[start:end]!r}, not {record['text']!r}")
    return start, end


def _field(record: Any, name: str, kind: type) -> Any:
    if not isinstance(record, dict) or type(record.get(name)) is not kind:
        raise InputError(f"expected an object whose {name!r} is of type {kind.__name__}")
    return record[name]
