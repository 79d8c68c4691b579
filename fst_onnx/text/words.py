"""A sentence as the engines see it: plain words that remember where they came from."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

# Words are cut as FrameNet cuts them ("did", "n't"). Whatever matches nothing is a gap:
# white space, emoji, control characters, Markdown's "*" and "_", and (the first branch) terminal
# colours and HTML formatting tags.
_WORD = regex.compile(
    r"""
    (?: \x1b\[[\d;]*m | </?(?:b|i|u|em|strong|br|p|span|div|a)(?:\ [^<>=]{,30}=[^<>]{,500}|\ ?/)?> )
        (*SKIP)(*FAIL)
    | (?i: n['’]t | ['’](?:s|m|d|ll|re|ve) ) (?![\p{L}\p{N}])
    | (?: \p{L}\. ){2,}
    | \p{N}+ (?: [.,:]\p{N}+ )+
    | [\p{L}\p{N}] (?: (?! (?i:n['’]t)\b ) [\p{Cf}_]? [\p{L}\p{N}] | (?!\uFE0F)\p{M} )*
    | `` | '' | -{2,3} | \.{2,4}
    | (?! [*_•] ) [\p{P}\p{Sc}\p{Sm}`^°]
    """,
    regex.VERBOSE,
)
_FOLDABLE = regex.compile(r"\P{No}+")  # Folding "1½" would make it "11⁄2".
_INVISIBLE = regex.compile(r"[\p{Cf}\s]")
# "|" separates elements in T5's output, so a bar in the text is shown to the model as a slash.
_PLAIN = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "–": "-", "‐": "-", "—": "--", "|": "/"}
)
_LONGEST_WORD = 40
_GLUED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


@dataclass(frozen=True)
class Sentence:
    """Normalised words, whether a gap precedes each, and their offsets in the source text."""

    words: tuple[str, ...]
    spaced: tuple[bool, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]

    @classmethod
    def read(cls, text: str, start: int = 0, end: int | None = None) -> Sentence:
        """Cut `text[start:end]` into words. Offsets count from the start of `text`."""
        spans = [match.span() for match in _WORD.finditer(text, start, end)]
        starts, ends = zip(*spans, strict=True) if spans else ((), ())
        words = [
            _plain(text[first : min(last, first + 4 * _LONGEST_WORD)]) for first, last in spans
        ]
        spaced = tuple(
            i > 0 and (starts[i] > ends[i - 1] or "—" in text[starts[i] - 1 : starts[i] + 1])
            for i in range(len(words))
        )
        return cls(tuple(words), spaced, starts, ends)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> Sentence:
        return Sentence(self.words[part], self.spaced[part], self.starts[part], self.ends[part])

    @cached_property
    def text(self) -> str:
        """The words with one space for each gap."""
        return self.join()

    def join(self, marks: Sequence[int] = (), first: int = 0, last: int | None = None) -> str:
        """The words from `first` to `last` inclusive, with a "*" before those in `marks`."""
        stop = len(self) if last is None else last + 1
        return "".join(
            " " * (self.spaced[i] and i > first) + "*" * (i in marks) + self.words[i]
            for i in range(first, stop)
        )

    def cover(self, start: int, end: int) -> tuple[int, int] | None:
        """The first and last word that a range of source offsets touches, if any."""
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end) - 1
        return (first, last) if first <= last else None

    def can_trigger(self, index: int) -> bool:
        """Whether a word is more than punctuation. "$" and "%" evoke frames."""
        word = self.words[index]
        return word == "%" or any(c.isalnum() or unicodedata.category(c) == "Sc" for c in word)


def close_up(text: str) -> str:
    """Remove the spaces that tokenisation leaves before punctuation and contractions."""
    for spaced in _GLUED:
        text = text.replace(spaced, spaced.strip())
    return text


@lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    if not word.isascii():
        word = _FOLDABLE.sub(lambda part: unicodedata.normalize("NFKC", part[0]), word)
        word = _INVISIBLE.sub("", word) or "'"
    # The rest of a longer word tells a model nothing, and its offsets still cover all of it.
    return word[:_LONGEST_WORD].translate(_PLAIN).replace("*", "+")
