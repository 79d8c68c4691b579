"""Compare parses with gold annotations. Nothing here knows where a parse came from."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..datasets.annotations import Annotated
from ..lexicon.frames import Lexicon
from ..text.words import close_up

type Scores = dict[str, Score]
"""A score for each stage: "trigger", "frame" and "elements"."""


class Found(NamedTuple):
    """A trigger word's offset, its frame, and each element's role and offsets."""

    trigger: int
    frame: str | None
    elements: Sequence[tuple[str, int, int]] = ()


@dataclass
class Score:
    right: float = 0
    found: float = 0
    gold: float = 0

    def add(self, found: Iterable[Hashable], gold: Iterable[Hashable], weight: float = 1) -> None:
        ours, theirs = Counter(found), Counter(gold)
        self.right += weight * (ours & theirs).total()
        self.found += weight * ours.total()
        self.gold += weight * theirs.total()

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.gold) if self.right else 0.0

    def to_dict(self) -> dict[str, float]:
        precision, recall = (self.right and self.right / n for n in (self.found, self.gold))
        return {"precision": precision, "recall": recall, "f1": self.f1}


def gold_frames(sentence: Annotated) -> list[Found]:
    """In the paper's protocol, each piece of a trigger such as "give ... up" counts as one."""
    found = [
        Found(start, frame, elements)
        for frame, triggers, elements in sentence.annotations
        for start, _ in triggers
    ]
    return sorted(found, key=lambda one: one.trigger)


def score_parses(
    parses: Iterable[Sequence[Found]], gold: Sequence[Annotated], lexicon: Lexicon
) -> Scores:
    """Score whole parses, in which a mistake at one stage is a mistake at every later one.

    Where a sentence marks only some of its triggers, frames on its other words are not counted.
    """
    scores = {"trigger": Score(), "frame": Score(), "elements": Score()}
    for parse, sentence in zip(parses, gold, strict=True):
        truth = gold_frames(sentence)
        marked = {one.trigger for one in truth}
        found = [one for one in parse if sentence.complete or one.trigger in marked]
        scores["trigger"].add({one.trigger for one in found}, marked)
        scores["frame"].add({one[:2] for one in found}, {one[:2] for one in truth})
        add_elements(scores["elements"], sentence.text, found, truth, lexicon)
    return scores


def add_elements(
    score: Score, text: str, found: Sequence[Found], gold: Sequence[Found], lexicon: Lexicon
) -> None:
    """An element is right if its role and text match. One that is not core weighs half."""

    def labels(frames: Sequence[Found], minor: bool) -> Iterator[Hashable]:
        for trigger, frame, elements in frames:
            non_core = lexicon.frames[frame].non_core if frame in lexicon.frames else ()
            for role, start, end in elements:
                if (role in non_core) == minor:
                    yield trigger, frame, role, close_up(text[start:end]).strip()

    for minor, weight in (False, 1), (True, 0.5):
        score.add(labels(found, minor), labels(gold, minor), weight)
