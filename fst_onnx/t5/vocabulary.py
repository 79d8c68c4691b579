"""Text to T5's tokens."""

from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

from ..manifest import TOKENIZER_FILE

START, END, UNKNOWN = 0, 1, 2
SPACE, BAR = "▁", "▁|"
_LONGEST_PIECE = 16


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._model = Tokenizer.from_file(str(folder / TOKENIZER_FILE)).model
        self.id = self._model.token_to_id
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
        return [token.id for token in self._model.tokenize(word.replace("<", "{"))]

    def _prefixes(self, text: str) -> list[tuple[int, int]]:
        """Each token that `text` starts with, and its length."""
        lengths = range(1, min(len(text), _LONGEST_PIECE) + 1)
        found = ((self.id(text[:length]), length) for length in lengths)
        return [] if text[0] == "<" else [pair for pair in found if pair[0] is not None]
