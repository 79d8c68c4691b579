"""The sentences that a run draws on, and how each round of batches is made from them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import torch

from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.parser import Parser
from fst_onnx.text.words import trigger_words

from .augment import augment
from .examples import Example, View, to_examples

SEED_STEP = 10**8  # Keeps the numbers that one seed leads to apart from those of the next.
_MOST_REPEATS = 8  # In one round. More would fill a batch with copies of one sentence.
_HEAD_START = 0.05  # The share of its epochs that a rationed source may use at once.


@dataclass(frozen=True)
class Source:
    """Sentences, and their weight in the mix in each equal part of the run."""

    name: str
    sentences: Sequence[Annotated]
    weights: Sequence[float]
    lexicon: Lexicon | None = None
    """Their inventory, if it is not the model's."""
    triggers_only: bool = False
    teacher: Parser | None = None
    """Marks the frames that the sentences lack, as they are drawn."""
    most_epochs: float = math.inf
    """A run that would draw more than this spreads them evenly over its length."""
    views: Sequence[View] = (View.EXTENDED,)
    """Each sentence that is drawn gets one of these."""

    def weight(self, progress: float) -> float:
        return self.weights[min(int(progress * len(self.weights)), len(self.weights) - 1)]

    def take(self, drawn: range, seed: int = 0) -> list[Annotated]:
        """A stretch of an endless series of shuffled epochs."""
        taken: list[Annotated] = []
        while len(taken) < len(drawn):
            epoch, offset = divmod(drawn[len(taken)], len(self.sentences))
            own = epoch + self.triggers_only * 10**6 + bool(self.teacher) * 10**7 + seed * SEED_STEP
            order = torch.randperm(
                len(self.sentences), generator=torch.Generator().manual_seed(own)
            )
            taken += [self.sentences[i] for i in order[offset:][: len(drawn) - len(taken)].tolist()]
        return list(_completed(taken, self.teacher)) if self.teacher else taken


class Plan(NamedTuple):
    """A round's number, and the stretch that it takes of each source."""

    number: int
    stretches: list[range]


def allot(sources: Sequence[Source], drawn: dict[str, int], size: int, done: float) -> list[range]:
    """Share about `size` sentences among the sources, and add them to `drawn`."""
    total = sum(source.weight(done) for source in sources)
    stretches = []
    for source in sources:
        start, held = drawn.get(source.name, 0), len(source.sentences)
        ration = source.most_epochs * held * max(done, _HEAD_START) - start
        share = round(size * source.weight(done) / total)
        drawn[source.name] = start + int(max(min(share, held * _MOST_REPEATS, ration), 0))
        stretches.append(range(start, drawn[source.name]))
    return stretches


@dataclass
class Rounds(torch.utils.data.Dataset[list[Any]]):
    """Turns a plan into shuffled batches. It touches no weights, so a worker process can run it."""

    sources: Sequence[Source]
    lexicon: Lexicon
    batches: Callable[[list[Example], Random], list[Any]]
    seed: int = 0

    def __getitem__(self, plan: Plan) -> list[Any]:
        rng = Random(plan.number + self.seed * SEED_STEP)
        examples = [
            example._replace(triggers_only=source.triggers_only, view=rng.choice(source.views))
            for source, stretch in zip(self.sources, plan.stretches, strict=True)
            for example in to_examples(
                (augment(gold, rng) for gold in source.take(stretch, self.seed)),
                source.lexicon or self.lexicon,
            )
        ]
        batches = self.batches(examples, rng)
        rng.shuffle(batches)
        return batches


def _completed(golds: list[Annotated], teacher: Parser) -> Iterable[Annotated]:
    """Each sentence with the teacher's frames on the words that have no gold one."""
    for gold, result in zip(golds, teacher.parse_many(g.text for g in golds), strict=True):
        marked = {start for annotation in gold.annotations for start, _ in annotation.triggers}
        added = tuple(
            Annotation(
                frame.name,
                tuple(
                    word for s in frame.spans for word in trigger_words(gold.text, s.start, s.end)
                ),
                tuple(Label(e.name, e.start, e.end) for e in frame.elements),
            )
            for frame in result.frames
            if not any(span.start <= start < span.end for span in frame.spans for start in marked)
        )
        yield Annotated(gold.text, gold.annotations + added)
