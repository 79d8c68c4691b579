"""The three stages as small heads on one encoding of the sentence.

Only sentences of the same length share a batch. Nothing is padded, so a sentence's result is the
same to the last bit in any batch.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._util.threads import run_batches
from ..._util.tokenizer import Tokenizer
from ...lexicon.frames import FrameType, Lexicon
from ...lexicon.units import Match
from ...models.manifest import TOKENIZER_FILE
from ...text.words import Sentence
from ..base import Role, Wanted
from ..session import Floats, Graph
from .features import Features, Featurizer, flag_array

ENCODER_FILE, FRAMES_FILE, ELEMENTS_FILE = "encoder.onnx", "frames.onnx", "elements.onnx"
_BATCH_PIECES, _BATCH_TRIGGERS, _BATCH_WORDS = 256, 64, 512


class _Reading(NamedTuple):
    candidates: list[list[tuple[int, int]]]
    states: Floats  # (words, hidden)
    words: Floats  # (words, width): the states as the element head reads them
    triggers: dict[int, float]


class OnePassEngine:
    def __init__(self, folder: Path, settings: dict[str, Any], lexicon: Lexicon, threads: int):
        self.encoder, self.frame_head, self.element_head = (
            Graph(folder / name) for name in (ENCODER_FILE, FRAMES_FILE, ELEMENTS_FILE)
        )
        self.featurize = Featurizer(Tokenizer.open(folder / TOKENIZER_FILE), lexicon)
        self._names = list(lexicon.frames)
        self._settings, self._threads = settings, threads

    def read(self, sentences: Sequence[tuple[Sentence, list[list[Match]]]]) -> list[_Reading]:
        rows = [(sentence, self.featurize(sentence, units)) for sentence, units in sentences]
        lengths = [len(features.pieces) for _, features in rows]
        return run_batches(
            self._read, rows, lengths, budget=_BATCH_PIECES, threads=self._threads, same_length=True
        )

    def triggers(self, readings: Sequence[_Reading]) -> list[dict[int, float]]:
        return [reading.triggers for reading in readings]

    def frames(
        self, asked: Sequence[tuple[_Reading, int, Wanted]]
    ) -> list[tuple[str, float] | None]:
        return run_batches(self._frames, asked, [1] * len(asked), budget=_BATCH_TRIGGERS, threads=1)

    def elements(self, asked: Sequence[tuple[_Reading, int, FrameType]]) -> list[list[Role]]:
        lengths = [len(reading.words) for reading, _, _ in asked]
        # Starting threads would cost a lone sentence more than they save.
        threads = self._threads if sum(lengths) > _BATCH_WORDS else 1
        return run_batches(
            self._elements, asked, lengths, budget=_BATCH_WORDS, threads=threads, same_length=True
        )

    def _read(self, rows: list[tuple[Sentence, Features]]) -> list[_Reading]:
        states, words, logits = self.encoder(**encoder_inputs([features for _, features in rows]))
        logits = logits * self._settings["trigger_scale"] + self._settings["trigger_shift"]
        # The sigmoid, in a form that cannot overflow.
        chances = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
        readings, start = [], 0
        for sentence, features in rows:
            own = slice(start, start := start + len(sentence))
            triggers = {
                word: chance
                for word, chance in enumerate(chances[own])
                if chance > self._settings["trigger_threshold"] and sentence.can_trigger(word)
            }
            readings.append(_Reading(features.candidates, states[own], words[own], triggers))
        return readings

    def _frames(self, asked: list[tuple[_Reading, int, Wanted]]) -> list[tuple[str, float] | None]:
        logits, by_kind = self.frame_head(states=np.array([r.states[word] for r, word, _ in asked]))
        found = [(i, *pair) for i, (r, word, _) in enumerate(asked) for pair in r.candidates[word]]
        rows, frames, kinds = np.array(found, np.int64).reshape(-1, 3).T
        # A frame gets the largest bonus among its candidates.
        np.maximum.at(logits, (rows, frames), logits[rows, frames] + by_kind[rows, kinds])
        best = logits.argmax(1)
        logits -= np.take_along_axis(logits, best[:, None], 1)
        logits *= self._settings["frame_scale"]
        chances = (1 / np.exp(logits, out=logits).sum(1)).tolist()
        return [(self._names[frame], c) for frame, c in zip(best.tolist(), chances, strict=True)]

    def _elements(self, asked: list[tuple[_Reading, int, FrameType]]) -> list[list[Role]]:
        # For the likeliest span from each word: its last word, and its chance in each role.
        lasts, chances = self.element_head(
            words=np.array([reading.words for reading, _, _ in asked]),
            states=np.array([reading.states[word] for reading, word, _ in asked]),
            triggers=np.array([word for _, word, _ in asked], np.int64),
            frames=np.array([self.featurize.numbers[frame.name] for *_, frame in asked], np.int64),
        )
        threshold = self._settings["element_threshold"]
        rows, firsts, roles = likely = (chances > threshold).nonzero()
        columns = chances[likely], rows, firsts, lasts[rows, firsts], roles
        spans = zip(*(column.tolist() for column in columns), strict=True)
        chosen: list[list[Role]] = [[] for _ in asked]
        for chance, row, first, last, role in sorted(spans, reverse=True):
            name, taken = asked[row][2].elements[role], chosen[row]
            if any(name == other for other, _, _ in taken):
                # The heads score each span alone, and do not know that the role is filled.
                chance *= self._settings["repeated_role"]
            if chance > threshold and all(last < a or b < first for _, a, b in taken):
                taken.append((name, first, last))
        return chosen


def encoder_inputs(batch: Sequence[Features]) -> dict[str, Any]:
    pieces = np.array([features.pieces for features in batch], np.int64)
    flags = flag_array(batch, pieces.shape[1], np.float32)
    firsts = [i * pieces.shape[1] + first for i, f in enumerate(batch) for first in f.firsts]
    return {"pieces": pieces, "flags": flags, "firsts": np.array(firsts, np.int64)}
