"""Gold sentences in the engines' terms, and batches of like length."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import torch

from fst_onnx.datasets.annotations import Annotated
from fst_onnx.engines.session import Ints
from fst_onnx.lexicon.frames import FrameType, Lexicon
from fst_onnx.text.windows import Window, windows
from fst_onnx.text.words import Sentence


class View(Enum):
    """Which lexical units the encode-once model is shown for a sentence."""

    EXTENDED = auto()
    FRAMENET = auto()
    UNMARKED = auto()
    """The extended lexicon's too, though the sentence was annotated without them."""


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
    view: View = View.EXTENDED


def to_examples(
    golds: Iterable[Annotated], lexicon: Lexicon, view: View = View.EXTENDED
) -> list[Example]:
    """An example for each window of each sentence, which is how the parser reads a long one."""
    return [
        Example(
            window.sentence, [*_targets(gold, window, lexicon)], gold.complete, lexicon, view=view
        )
        for gold in golds
        for window in windows(Sentence.read(gold.text))
    ]


def _targets(gold: Annotated, window: Window, lexicon: Lexicon) -> Iterator[Target]:
    """Turn offsets into word numbers, leaving out labels that the inventory or window lacks."""
    cover = window.sentence.cover
    for name, triggers, labels in gold.annotations:
        if frame := lexicon.frames.get(name):
            elements = [
                (role, *words)
                for role, start, end in labels
                if role in frame.elements and (words := cover(start, end))
            ]
            yield from (Target(w[0], frame, elements) for span in triggers if (w := cover(*span)))


def by_length[T](items: Iterable[T], length: Callable[[T], int], budget: int) -> list[list[T]]:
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
    """An array, or nested lists and named tuples of them, as tensors beside the model's weights."""
    if isinstance(arrays, np.ndarray):
        return torch.from_numpy(arrays).to(next(model.parameters()).device)
    parts = [on_device(part, model) for part in arrays]
    return parts if isinstance(arrays, list) else type(arrays)(*parts)
