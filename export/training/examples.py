"""Gold sentences in the engines' terms, and batches of like length."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch.utils._pytree import tree_map

from fst_onnx.annotations import Annotated
from fst_onnx.lexicon import FrameType, Lexicon
from fst_onnx.runtime import Ints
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


def padded(rows: list[list[int]], fill: int = 0) -> Ints:
    width = max(map(len, rows))
    return np.array([row + [fill] * (width - len(row)) for row in rows], np.int64)


def on_device(arrays: Any, model: torch.nn.Module) -> Any:
    """An array, or nested tuples of them, as tensors beside the model's weights."""
    device = next(model.parameters()).device
    return tree_map(lambda array: torch.from_numpy(array).to(device), arrays)
