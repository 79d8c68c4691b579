"""A sentence as the engines see it: plain words that remember where they came from."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import regex

from .markup import OPAQUE
from .mending import mend

EMOTICON = r"(?: [:;]-?[()]++ | (?<!\S) (?: [:;=]-?[DPp()] | :-?/ | :'\( | <3 ) ) (?!\w)"
# Words are cut as FrameNet cuts them ("did", "n't"). Whatever matches nothing is a gap: white
# space, emoji, control characters, Markdown's "*" and "_", and (the first branch) emoticons.
_WORD = regex.compile(
    f"{EMOTICON} (*SKIP)(*FAIL) | {regex.escape(OPAQUE)}"
    r"""
    | \b (?i: can (?=not\b) )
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
# FrameNet's text lacks these. Each stands for two words, and is read as the one that matters.
_SPOKEN = {"wanna": "want", "gonna": "will", "gimme": "give", "lemme": "let"}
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
        mended = mend(text[start:end])
        plain = mended.text
        spans = [match.span() for match in _WORD.finditer(plain)]
        words = [
            _plain(plain[first : min(last, first + 4 * _LONGEST_WORD)]) for first, last in spans
        ]
        spaced = [
            first > before or "—" in plain[first - 1 : first + 1]
            for (_, before), (first, _) in pairwise(spans)
        ]
        if mended.changed:
            spans = [mended.back(*span) for span in spans]
        return cls(
            tuple(words),
            (False, *spaced)[: len(words)],
            tuple([start + first for first, _ in spans]),
            tuple([start + last for _, last in spans]),
        )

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
        """Whether a word is more than punctuation, an address or code. "$" and "%" evoke frames."""
        word = self.words[index]
        if word == OPAQUE or "_" in word:
            return False
        return word == "%" or any(c.isalnum() or unicodedata.category(c) == "Sc" for c in word)


def trigger_words(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The span of each word in a trigger, less any punctuation between them."""
    words = Sentence.read(text, start, end)
    spans = enumerate(zip(words.starts, words.ends, strict=True))
    return [span for index, span in spans if not index or words.can_trigger(index)]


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
    return _SPOKEN.get(word.lower()) or word[:_LONGEST_WORD].translate(_PLAIN).replace("*", "+")
