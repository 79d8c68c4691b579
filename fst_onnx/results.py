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

    `lexical_unit` is None if the frame lists no unit for the trigger. `score` is the model's
    probability that the word is a trigger and that this is its frame.
    """

    name: str
    trigger: Span
    lexical_unit: str | None
    score: float
    elements: list[Element]

    def to_dict(self) -> dict[str, Any]:
        elements = list(map(_fields, self.elements))
        return {**_fields(self), "trigger": _fields(self.trigger), "elements": elements}


def _fields(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__slots__}


class Bounds(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Result:
    """One input item, its sentences, and their frames in text order."""

    id: Any
    text: str
    sentences: list[Bounds]
    frames: list[Frame]
    columns: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format jsonl` writes."""
        sentences = [{"start": start, "end": end} for start, end in self.sentences]
        columns = {"columns": dict(self.columns)} if self.columns else {}
        frames = [frame.to_dict() for frame in self.frames]
        return {
            "id": self.id,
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
