"""Gold sentences in the engines' terms, and batches of like length."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from fst_onnx.annotations import Annotated
from fst_onnx.lexicon import FrameType, Lexicon
from fst_onnx.sentence import Sentence

T = TypeVar("T")


class Target(NamedTuple):
    """A trigger word, its frame, and each element's role, first word and last word."""

    trigger: int
    frame: FrameType
    elements: list[tuple[str, int, int]]


class Example(NamedTuple):
    sentence: Sentence
    targets: list[Target]
    complete: bool
    lexicon: Lexicon
    triggers_only: bool = False


def to_example(gold: Annotated, lexicon: Lexicon) -> Example:
    """Turn offsets into word numbers, leaving out labels that the inventory lacks."""
    sentence = Sentence.read(gold.text)
    targets = []
    for name, triggers, labels in gold.annotations:
        if frame := lexicon.frames.get(name):
            elements = [
                (role, *words)
                for role, start, end in labels
                if role in frame.elements and (words := sentence.cover(start, end))
            ]
            covers = (sentence.cover(start, end) for start, end in triggers)
            targets += [Target(words[0], frame, elements) for words in covers if words]
    return Example(sentence, targets, gold.complete, lexicon)


def by_length(items: Iterable[T], length: Callable[[T], int], budget: int) -> list[list[T]]:
    """Sort items by length, and cut them into batches of at most `budget` padded positions."""
    batches: list[list[T]] = []
    for item in sorted(items, key=length):
        if not batches or (len(batches[-1]) + 1) * length(item) > budget:
            batches.append([])
        batches[-1].append(item)
    return batches


def padded(rows: list[list[int]], fill: int = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [fill] * (width - len(row)) for row in rows], dtype=torch.long)
