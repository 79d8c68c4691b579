"""The three questions that every engine answers, each on a whole batch."""

from collections.abc import Collection, Sequence
from typing import Protocol

from ..lexicon.frames import FrameType
from ..lexicon.units import Match
from ..text.words import Sentence

type Role = tuple[str, int, int]
"""An element's name, first word and last word."""
type Wanted = Collection[str] | None
"""The only frames that are of use, if not all are. An engine may save work by knowing them."""


class Engine[Reading](Protocol):
    """No answer may depend on what else is in the batch.

    A `Reading` is whatever the engine works out once for a sentence and uses in every stage.
    """

    def read(self, sentences: Sequence[tuple[Sentence, list[list[Match]]]]) -> list[Reading]:
        """Take in sentences, each with the lexical units that its words could be."""

    def triggers(self, readings: Sequence[Reading]) -> list[dict[int, float]]:
        """Each sentence's trigger words, with their probabilities."""

    def frames(
        self, asked: Sequence[tuple[Reading, int, Wanted]]
    ) -> list[tuple[str, float] | None]:
        """Each trigger's frame and its probability. None means that it is not a wanted one."""

    def elements(self, asked: Sequence[tuple[Reading, int, FrameType]]) -> list[list[Role]]:
        """The elements of each trigger's frame. They do not overlap."""
