"""Text to T5's tokens."""

import json
from array import array
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import Unigram

from ..manifest import TOKENIZER_FILE

START, END, UNKNOWN = 0, 1, 2
SPACE, BAR = "▁", "▁|"
_LONGEST_PIECE = 16


class _Unigram:
    """Gives the library only the pieces that occur in a word. Its trie of all takes 30 MB."""

    def __init__(self, pieces: list[tuple[str, float]]) -> None:
        self.id = {piece: number for number, (piece, _) in enumerate(pieces)}.get
        self._scores = array("d", [score for _, score in pieces])
        self._longest = max(len(piece) for piece, _ in pieces)
        self._unknown = pieces[UNKNOWN][0], min(self._scores)  # It sets an unknown's penalty.

    def cut(self, word: str) -> list[int]:
        ends = range(1, len(word) + 1)
        parts = {
            word[start:end] for end in ends for start in range(max(end - self._longest, 0), end)
        }
        found = {part: token for part in parts if (token := self.id(part)) is not None}
        pieces = [self._unknown, *((part, self._scores[token]) for part, token in found.items())]
        return [found.get(t.value, UNKNOWN) for t in Unigram(pieces, 0, False).tokenize(word)]


class _Other:
    def __init__(self, path: Path) -> None:
        self._model = Tokenizer.from_file(str(path)).model
        self.id: Callable[[str], int | None] = self._model.token_to_id

    def cut(self, word: str) -> list[int]:
        return [token.id for token in self._model.tokenize(word)]


def _open(path: Path) -> _Unigram | _Other:
    model = json.loads(path.read_bytes())["model"]
    plain = model.get("unk_id") == UNKNOWN and not model.get("byte_fallback")
    return _Unigram(model["vocab"]) if plain else _Other(path)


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
        # Neither "<" nor "{" is in the vocabulary, but only the first can spell "</s>".
        return self._model.cut(word.replace("<", "{"))

    def _prefixes(self, text: str) -> list[tuple[int, int]]:
        """Each token that `text` starts with, and its length."""
        lengths = range(1, min(len(text), _LONGEST_PIECE) + 1)
        found = ((self.id(text[:length]), length) for length in lengths)
        return (
            [] if text[0] == "<" else [(token, size) for token, size in found if token is not None]
        )
