"""Where elements tend to start and end. Drafts follow these habits; results never depend on them.

The chances are rough counts from dev.
"""

from collections.abc import Sequence

from ...lexicon.frames import FrameType

_AFTER_SUBJECT = frozenset(
    {"is", "are", "was", "were", "has", "have", "had", "will", "would", "can", "could", "may"}
    | {"might", "must", "should", "do", "does", "did", "to", "that", "which", "who", ",", "'s"}
)
_BEFORE_SUBJECT = frozenset(
    {",", ":", ";", "``", '"', "--", "that", "if", "when", "while", "because", "but", "said"}
)


class Habits:
    ROLE, REST_OF_ROLE, REST_OF_WORD = 0.55, 0.8, 0.98

    def __init__(self, words: Sequence[str], trigger: int, frame: FrameType, unit: str | None):
        self._words, self.trigger = words, trigger
        self._main_role = frame.elements[:1]
        self._noun, self._verb = (bool(unit and unit.endswith(end)) for end in (".n", ".v"))

    def opening(self, taken: int | None, role: str) -> tuple[int, float]:
        """The first word of the element after one that ended at `taken`, and its chance."""
        trigger = self.trigger
        if taken is None:
            if self._verb:
                return self._subject(), 0.4
            if role in self._main_role:
                return trigger + (not self._noun), 0.5
            return max(trigger - 1, 0), 0.4
        if taken >= trigger:
            return taken + 1, 0.9
        return (taken + 1, 0.6) if self._noun else (trigger + 1, 0.8)

    def sequel(self, last: int) -> tuple[float, float]:
        """The chance that an element goes on after `last`, and that another one follows."""
        if last < self.trigger - 1:
            if self._words[last + 1] in _AFTER_SUBJECT:
                return (0.27, 0.7) if self._verb else (0.5, 0.45)
            return 0.9, 0.1
        if last < self.trigger:
            return 0.05, 0.65 if self._noun else 0.9
        if last == self.trigger:
            return 0.05, 0.17 if self._noun else 0.5
        rest = self._words[last + 1 : last + 3]
        if not any(map(str.isalnum, rest)) and last + 3 >= len(self._words):
            return 0, 0
        return {",": 0.4, "and": 0.75}.get(rest[0], 0.96 if self._verb else 0.9), 0

    def _subject(self) -> int:
        """The start of the clause that the trigger is in."""
        word = self.trigger - 1
        while word > 0 and self._words[word] in _AFTER_SUBJECT:
            word -= 1
        while word > 0 and self._words[word - 1].lower() not in _BEFORE_SUBJECT:
            word -= 1
        return word if word >= 0 else 1
