"""Text to T5's tokens."""

import json
import math
from array import array
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..._util.tokenizer import Tokenizer
from ...models.manifest import TOKENIZER_FILE

START, END, UNKNOWN = 0, 1, 2
SPACE, BAR = "▁", "▁|"
_LONGEST_PIECE = 16
_UNKNOWN_PENALTY = 10.0  # SentencePiece scores an unknown letter this far below the rarest piece.


class _Unigram:
    """SentencePiece's model, on the table of pieces that the grammars need anyway.

    The library's copy of that table would add 40 MB and 50 ms to every start.
    """

    def __init__(self, pieces: list[tuple[str, float]]) -> None:
        self.id = {piece: number for number, (piece, _) in enumerate(pieces)}.get
        self._scores = array("d", [score for _, score in pieces])
        self._scores[UNKNOWN] = min(self._scores) - _UNKNOWN_PENALTY
        self._longest = max(len(piece) for piece, _ in pieces)

    def cut(self, word: str) -> list[int]:
        """The pieces with the best total score. A run of unknown letters is one piece."""
        best: list[tuple[float, list[int]]] = [(0.0, [])]  # For each prefix of the word.
        for end in range(1, len(word) + 1):
            top, path = -math.inf, []
            for start in range(max(end - self._longest, 0), end):
                token = self.id(word[start:end], UNKNOWN if start == end - 1 else None)
                if token is not None and (total := best[start][0] + self._scores[token]) > top:
                    top, path = total, [*best[start][1], token]
            best.append((top, path[:-1] if path[-2:] == [UNKNOWN, UNKNOWN] else path))
        return best[-1][1]


def _open(path: Path) -> _Unigram | Tokenizer:
    """The file's model alone: words come to it already normalised and marked with SPACE."""
    model: dict[str, Any] = json.loads(path.read_bytes())["model"]
    if model.get("unk_id") == UNKNOWN and not model.get("byte_fallback"):
        return _Unigram(model["vocab"])
    return Tokenizer(json.dumps({"version": "1.0", "model": model}))


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._model = _open(folder / TOKENIZER_FILE)
        self.id = self._model.id
        # No token spans a space, so the words of a prompt can be cut, and cached, one by one.
        self._word = lru_cache(maxsize=30_000)(self._cut)
        self.prefixes = lru_cache(maxsize=10_000)(self._prefixes)

    def prompt(self, text: str) -> list[int]:
        return [*self.tokens(f" {text}"), END]

    def tokens(self, text: str) -> list[int]:
        """Text that starts with no space is cut as the rest of a word."""
        rest, *words = text.split(" ")
        tokens = list(self._word(rest)) if rest else []
        for word in filter(None, words):
            tokens += self._word(SPACE + word)
        return tokens

    def _cut(self, word: str) -> list[int]:
        # A user's "</s>" must not become the end token. "{" is unknown to T5, as a lone "<" is.
        return self._model.cut(word.replace("<", "{"))

    def _prefixes(self, text: str) -> list[tuple[int, int]]:
        """Each token that `text` starts with, and its length."""
        lengths = range(1, min(len(text), _LONGEST_PIECE) + 1)
        found = ((self.id(text[:length]), length) for length in lengths)
        return (
            [] if text[0] == "<" else [(token, size) for token, size in found if token is not None]
        )
