"""Gold annotations, and editing their text without losing their offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple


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


class Edit(NamedTuple):
    """Put `text` in the place of `start:end`."""

    start: int
    end: int
    text: str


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
        ordered = sorted(edits)
        starts, ends = [edit.start for edit in ordered], [edit.end for edit in ordered]
        shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in ordered)]
        pieces = zip([0, *ends], ordered, strict=False)
        text = "".join(self.text[done : edit.start] + edit.text for done, edit in pieces)
        text += self.text[ends[-1] if ends else 0 :]

        def move(start: int, end: int) -> tuple[int, int]:
            # A boundary inside an edit moves outwards, to take in the whole replacement.
            before, through = bisect_right(ends, start), bisect_left(starts, end)
            if before < through:
                start, end = min(start, starts[before]), max(end, ends[through - 1])
            return start + shifts[before], end + shifts[through]

        annotations = []
        for frame, triggers, elements in self.annotations:
            spans = [move(*trigger) for trigger in triggers]
            labels = [Label(name, *move(start, end)) for name, start, end in elements]
            if kept := tuple((start, end) for start, end in spans if start < end):
                annotations.append(
                    Annotation(frame, kept, tuple(e for e in labels if e.start < e.end))
                )
        return Annotated(text, tuple(annotations), self.complete)
