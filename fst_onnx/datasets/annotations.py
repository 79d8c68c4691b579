"""Gold annotations, and editing their text without losing their offsets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..text.edits import Edit, Edited


class Label(NamedTuple):
    """A frame element, in character offsets."""

    name: str
    start: int
    end: int


class Annotation(NamedTuple):
    """One evoked frame. A trigger such as "give ... up" has several pieces."""

    frame: str
    triggers: tuple[tuple[int, int], ...]
    elements: tuple[Label, ...]


@dataclass(frozen=True)
class Annotated:
    """A sentence with gold frames. It is `complete` if all its triggers are marked."""

    text: str
    annotations: tuple[Annotation, ...]
    complete: bool = True

    @property
    def fingerprint(self) -> str:
        """Equal for sentences that differ only in spacing, case or punctuation."""
        return "".join(filter(str.isalnum, self.text.lower()))

    def edited(self, edits: Iterable[Edit]) -> Annotated:
        """Apply edits that do not overlap. A span whose text is all deleted is dropped."""
        edited = Edited(self.text, edits)
        move = edited.forward
        annotations = []
        for frame, triggers, elements in self.annotations:
            spans = [move(*trigger) for trigger in triggers]
            labels = [Label(name, *move(start, end)) for name, start, end in elements]
            if kept := tuple((start, end) for start, end in spans if start < end):
                annotations.append(
                    Annotation(frame, kept, tuple(e for e in labels if e.start < e.end))
                )
        return Annotated(edited.text, tuple(annotations), self.complete)
