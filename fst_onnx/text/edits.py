"""Change a text without losing track of its offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple


class Edit(NamedTuple):
    """Put `text` in the place of `start:end`."""

    start: int
    end: int
    text: str


class Edited:
    """A text after edits that do not overlap, and the way between its old and new offsets."""

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        ordered = sorted(edits)
        self.changed = bool(ordered)
        self._old = starts, ends = [edit.start for edit in ordered], [edit.end for edit in ordered]
        self._shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in ordered)]
        self._new = (
            [start + shift for start, shift in zip(starts, self._shifts, strict=False)],
            [end + shift for end, shift in zip(ends, self._shifts[1:], strict=True)],
        )
        pieces = zip([0, *ends], ordered, strict=False)
        self.text = "".join(source[done : edit.start] + edit.text for done, edit in pieces)
        self.text += source[ends[-1] if ends else 0 :]

    def forward(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the source is in the edited text."""
        return self._move(start, end, *self._old, 1)

    def back(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the edited text was in the source."""
        return self._move(start, end, *self._new, -1)

    def _move(
        self, start: int, end: int, starts: list[int], ends: list[int], sign: int
    ) -> tuple[int, int]:
        # A boundary inside an edit moves outwards, to take in the whole replacement.
        before, through = bisect_right(ends, start), bisect_left(starts, end)
        if before < through:
            start, end = min(start, starts[before]), max(end, ends[through - 1])
        return start + sign * self._shifts[before], end + sign * self._shifts[through]
