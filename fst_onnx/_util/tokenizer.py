"""Text to piece numbers, on either API of the tokenizers library.

The base install has tokenizers 1.x. The export extra has 0.22, which transformers 4.57 needs.
"""

from pathlib import Path
from typing import Any, Self

import tokenizers


class Tokenizer:
    """The tokenizer that the text of a `tokenizer.json` describes."""

    def __init__(self, description: str) -> None:
        loaded: Any = tokenizers.Tokenizer.from_str(description)
        # From 1.0 on, a loaded tokenizer can only be edited, and it is a compiled one that cuts.
        is_compiled = hasattr(loaded, "compile")
        self._library = loaded.compile() if is_compiled else loaded
        added = self._library.added_tokens if is_compiled else loaded.get_added_tokens_decoder()
        self.special: set[int] = set(added)

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path.read_text(encoding="utf-8"))

    def id(self, piece: str) -> int | None:
        number: int | None = self._library.token_to_id(piece)
        return number

    def cut(self, text: str) -> list[int]:
        """The pieces of the text alone."""
        pieces: list[int] = self._library.encode(text, add_special_tokens=False).ids
        return pieces

    def encode(self, text: str) -> list[int]:
        """The pieces of the text, between the model's opening and closing ones."""
        pieces: list[int] = self._library.encode(text).ids
        return pieces
