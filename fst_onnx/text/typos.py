"""Find the common word that a misspelling was meant to be.

Only the slips that people most often make are undone, since a word that the list lacks may be a
new or a technical one.
"""

from collections.abc import Iterator

from .english import is_common, is_english

_SHORTEST, _SAFELY_LONG, _LONGEST = 5, 7, 16
_ENDINGS = [("less", ""), ("ee", ""), ("ability", "e"), ("ies", "y"), ("ied", "y")]
_VOWELS = "aeiou"
_EASILY_MISSED = "aeioucdghlnrst"


def meant(word: str) -> str | None:
    """The one common word that is a slip away, unless `word` is English or could be a name."""
    is_plain = word.isascii() and word.isalpha() and word.islower()
    if not (is_plain and _SHORTEST <= len(word) <= _LONGEST) or _is_word(word):
        return None
    for guesses in _likely(word), _possible(word):
        if found := set(filter(is_common, guesses)):
            return found.pop() if len(found) == 1 else None
    return None


def _is_word(word: str) -> bool:
    """Whether it is listed, or is a common word with an ending, as "carless" is."""
    stems = (word.removesuffix(end) + base for end, base in _ENDINGS if word.endswith(end))
    return is_english(word) or any(map(is_common, stems))


def _likely(word: str) -> Iterator[str]:
    """Two letters swapped, or a double letter got wrong. The first letter is seldom wrong."""
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail[:1] + letter + tail[1:]
        yield head + tail if letter == head[-1] else head + letter * 2 + tail


def _possible(word: str) -> Iterator[str]:
    """A letter missed out or added, or the wrong vowel. Short words have too many neighbours."""
    for at in range(1, len(word) - 1) if len(word) >= _SAFELY_LONG else ():
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail
        yield from (head + other + letter + tail for other in _EASILY_MISSED)
        yield from (head + other + tail for other in _VOWELS if letter in _VOWELS)
