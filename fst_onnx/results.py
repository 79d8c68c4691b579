"""What a parse returns. Offsets count code points of the untouched text, end exclusive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Element:
    name: str
    text: str
    start: int
    end: int
    core: bool


@dataclass(frozen=True, slots=True)
class Frame:
    """An evoked frame.

    `origin` says whose list has `lexical_unit`: "framenet", "extended" or "user". Both are None if
    no list has the trigger for this frame. `score` is the model's probability that the word is a
    trigger and that this is its frame.

    `trigger` is the whole unit, as "took over". If the unit's words are apart, as in "took it
    over", it is the head word, and `parts` has a span for each word.
    """

    name: str
    trigger: Span
    lexical_unit: str | None
    score: float
    elements: list[Element]
    parts: tuple[Span, ...] = ()
    origin: str | None = None

    @property
    def spans(self) -> tuple[Span, ...]:
        """Every span of the unit: its parts, or else its trigger."""
        return self.parts or (self.trigger,)

    def to_dict(self) -> dict[str, Any]:
        record = _fields(self)
        record["trigger"] = _fields(self.trigger)
        record["elements"] = list(map(_fields, self.elements))
        if parts := record.pop("parts"):
            record["parts"] = list(map(_fields, parts))
        return record


def _fields(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__slots__}


class Bounds(NamedTuple):
    """Where a sentence is."""

    start: int
    end: int

    @property
    def skipped(self) -> str | None:
        """Why the sentence was not parsed, if it was not."""
        return None

    def to_dict(self) -> dict[str, Any]:
        record = {"start": self.start, "end": self.end}
        return {**record, "skipped": self.skipped} if self.skipped else record


class NotEnglish(Bounds):
    __slots__ = ()
    skipped = "not English"


@dataclass(frozen=True)
class Result:
    """One input item, its sentences, and their frames in text order."""

    id: Any
    text: str
    sentences: list[Bounds]
    frames: list[Frame]
    columns: Mapping[str, Any] = field(default_factory=dict)
    source_file: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format jsonl` writes."""
        sentences = [bounds.to_dict() for bounds in self.sentences]
        columns = {"columns": dict(self.columns)} if self.columns else {}
        frames = [frame.to_dict() for frame in self.frames]
        return {
            "id": self.id,
            **({"source_file": self.source_file} if self.source_file else {}),
            "text": self.text,
            **columns,
            "sentences": sentences,
            "frames": frames,
        }

    def by_sentence(self) -> list[tuple[Bounds, list[Frame]]]:
        """Each sentence with the frames that it evokes."""
        groups: list[tuple[Bounds, list[Frame]]] = [(bounds, []) for bounds in self.sentences]
        index = 0
        for frame in self.frames:
            while frame.trigger.start >= groups[index][0].end:
                index += 1
            groups[index][1].append(frame)
        return groups

    def _repr_html_(self) -> str:
        from .formats.html import fragment

        return fragment(self)
