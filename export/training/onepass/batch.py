"""Sentences and their gold answers as the arrays that the encode-once model trains on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fst_onnx.engines.onepass.features import Features, Featurizer, flag_array
from fst_onnx.lexicon.additions import extended_entries
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.lexicon.units import UnitIndex

from ...vocabulary import plain_tokenizer
from ..examples import Example, View, by_length, padded

NOT_ASKED = -1
type Array = Any  # numpy as a batch is made, and torch once it is on the device.


class Pieces(NamedTuple):
    """The sentences as one model's vocabulary cuts them."""

    pieces: Array  # (sentences, pieces), padded with -1
    flags: Array  # (sentences, pieces, FLAGS)
    firsts: Array  # (sentences, words): each word's first piece


class Targets(NamedTuple):
    """The triggers whose frames and elements are asked for."""

    owners: Array
    words: Array
    frames: Array
    exemplar: Array


class Batch(NamedTuple):
    cuts: list[Pieces]
    """The learner's, then each teacher's."""
    real: Array  # (sentences, words): not padding
    complete: Array  # (sentences,)
    plain: Array  # (sentences,): shown FrameNet's units only
    candidates: Array  # (sentence * words + word, frame, kind) in each row
    triggers: Array  # (sentences, words)
    targets: Targets
    ends: Array  # (targets, words): the last word of the element that starts at each
    roles: Array  # (targets, words): that element's role
    tags: Array  # (targets, words): 0 outside all elements, or 1 + the role


class Batcher:
    """Makes batches of about `budget` pieces, cut by each of the tokenizers."""

    def __init__(self, tokenizers: Sequence[Any], lexicon: Lexicon, budget: int) -> None:
        self.featurizers = [Featurizer(plain_tokenizer(one), lexicon) for one in tokenizers]
        self.plain, self.extended = (
            UnitIndex(lexicon),
            UnitIndex(lexicon, extended_entries(lexicon)),
        )
        self.budget = budget

    def __call__(self, examples: Sequence[Example]) -> list[Batch]:
        items = []
        for example in examples:
            index = self.plain if example.view is View.FRAMENET else self.extended
            units = index.find(example.sentence.words)
            cuts = [cut(example.sentence, units) for cut in self.featurizers]
            unsure = [
                word
                for word, matches in enumerate(units if example.view is View.UNMARKED else ())
                if any(match.origin == "extended" for match in matches)
            ]
            items.append(_Item(example, cuts, unsure))
        batches = by_length(items, lambda item: len(item.cuts[0].pieces), self.budget)
        numbers = self.featurizers[0].numbers
        return [_collate(b, numbers) for b in batches if any(item.example.targets for item in b)]


class _Item(NamedTuple):
    example: Example
    cuts: list[Features]
    unsure: list[int]
    """The words of which the annotation cannot say that they are not triggers."""


def _collate(items: Sequence[_Item], numbers: Mapping[str, int]) -> Batch:
    examples = [item.example for item in items]
    lengths = np.array([len(example.sentence) for example in examples])
    real = np.arange(lengths.max()) < lengths[:, None]
    complete = np.array([example.complete for example in examples])
    found = [
        (row * real.shape[1] + word, *pair)
        for row, item in enumerate(items)
        for word, pairs in enumerate(item.cuts[0].candidates)
        for pair in pairs
    ]
    candidates = np.array(found, np.int64).reshape(-1, 3)
    asked = [(row, target) for row, example in enumerate(examples) for target in example.targets]
    places = [(row, target.trigger, numbers[target.frame.name]) for row, target in asked]
    owners, words, frames = np.array(places, np.int64).reshape(-1, 3).T.copy()

    # An exemplar says that its own trigger is one, and nothing of other words that could be.
    could_be = np.zeros(real.size, bool)
    could_be[candidates[:, 0]] = True
    unknown = could_be.reshape(real.shape) & ~complete[:, None]
    for row, item in enumerate(items):
        unknown[row, item.unsure] = True
    triggers = np.where(real & ~unknown, 0, NOT_ASKED)
    triggers[owners, words] = 1

    ends, roles = np.full((2, len(asked), real.shape[1]), NOT_ASKED)
    tags = np.where(real[owners], 0, NOT_ASKED)
    for row, (_, target) in enumerate(asked):
        for name, first, last in target.elements:
            role = target.frame.elements.index(name)
            ends[row, first], roles[row, first] = last, role
            tags[row, first : last + 1] = role + 1
    cuts = [_pieces(cut) for cut in zip(*(item.cuts for item in items), strict=True)]
    targets = Targets(owners, words, frames, ~complete[owners])
    plain = np.array([example.view is View.FRAMENET for example in examples])
    return Batch(cuts, real, complete, plain, candidates, triggers, targets, ends, roles, tags)


def _pieces(batch: Sequence[Features]) -> Pieces:
    pieces = padded([features.pieces for features in batch], -1)
    firsts = padded([features.firsts for features in batch])
    return Pieces(pieces, flag_array(batch, pieces.shape[1], bool), firsts)
