"""What the encode-once model is told about a sentence, in training and in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._util.tokenizer import Tokenizer
from ...lexicon.frames import Lexicon
from ...lexicon.units import Fit, Match
from ...text.words import Sentence

_PARTS_OF_SPEECH = {"v": 0, "n": 1, "a": 2, "adv": 3, "prep": 4}
KINDS = len(Fit) * (len(_PARTS_OF_SPEECH) + 1)
"""A candidate frame's kind is how its unit fits the word, and the unit's part of speech."""
FLAGS = KINDS + 2
"""A word's flags are the kinds of its candidates, then "Title case" and "UPPER CASE"."""
# Only a word's first pieces are read, so that a window of 120 words fits 512 positions.
_PIECES_PER_WORD = 4


class Features(NamedTuple):
    pieces: list[int]
    firsts: list[int]
    """Each word's first piece."""
    candidates: list[list[tuple[int, int]]]
    """Each word's (frame number, kind) pairs."""
    flags: list[int]
    """The cells to set in a flat (pieces, FLAGS) matrix."""


def flag_array(batch: Sequence[Features], pieces: int, dtype: DTypeLike) -> NDArray[Any]:
    """The flags of a batch, as (sentences, pieces, FLAGS)."""
    flags = np.zeros((len(batch), pieces * FLAGS), dtype)
    for row, features in zip(flags, batch, strict=True):
        row[features.flags] = 1
    return flags.reshape(len(batch), pieces, FLAGS)


@dataclass(slots=True)
class _Word:
    pieces: list[int]
    by_stem: list[tuple[int, int]]
    case: list[int]
    last: tuple[list[Match] | None, list[tuple[int, int]], list[int]] = None, [], []
    """The matches that the word last had, with their candidates and flags."""


class Featurizer:
    def __init__(self, tokenizer: Tokenizer, lexicon: Lexicon) -> None:
        self._tokenizer, self._lexicon = tokenizer, lexicon
        self._opening, self._closing = tokenizer.encode("")
        self.numbers = {name: number for number, name in enumerate(lexicon.frames)}
        self._word = lru_cache(maxsize=30_000)(self._look_up)
        self._candidate = lru_cache(maxsize=None)(self._number)

    def __call__(self, sentence: Sentence, units: list[list[Match]]) -> Features:
        features = Features([self._opening], [], [], [])
        for word, matches in zip(sentence.words, units, strict=True):
            known = self._word(word)
            # Outside a phrase, a word has the same matches wherever it stands.
            seen, candidates, kinds = known.last
            if seen != matches:
                candidates = known.by_stem + list(map(self._candidate, matches))
                kinds = list({kind for _, kind in candidates}.union(known.case))
                known.last = matches, candidates, kinds
            row = len(features.pieces) * FLAGS
            features.flags.extend([row + kind for kind in kinds])
            features.firsts.append(len(features.pieces))
            features.pieces.extend(known.pieces)
            features.candidates.append(candidates)
        features.pieces.append(self._closing)
        return features

    def _look_up(self, word: str) -> _Word:
        plain = '"' if word in ("``", "''") else word
        pieces = self._tokenizer.cut(plain)[:_PIECES_PER_WORD]
        forms = self._lexicon.forms(word, stem_unseen=False) - {""}
        frames = {name for form in forms for name in self._lexicon.keys.get(form, "").split()}
        by_stem = [self._candidate(Match(Fit.STEM, name, "")) for name in sorted(frames)]
        case = [KINDS + word.isupper()] if word[0].isupper() else []
        return _Word(pieces or self._tokenizer.cut("'"), by_stem, case)

    def _number(self, match: Match) -> tuple[int, int]:
        part = _PARTS_OF_SPEECH.get(match.unit.rpartition(".")[2], len(_PARTS_OF_SPEECH))
        return self.numbers[match.frame], part * len(Fit) + match.fit
