"""Find the lexical units that a sentence's words could be."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from .frames import Lexicon

_NOTE = re.compile(r"[_ ]?[(\[].*?[)\]]|\.[a-z]+$")
_WORD = re.compile(r"'s|[^\W_]+|[$%]")
_REACH = 4  # How far apart the words of a unit such as "turn ... off" may stand.
_EXPANDED = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "ca": "can"}
_EXPANDED |= {"wo": "will", "cant": "can"}
_OBJECT_START = {"a", "an", "the", "his", "her", "its", "my", "our", "their", "your", "it", "me"}
_BEFORE_NOUN = _OBJECT_START - {"it", "me"} | {"this", "of", "'s"}
_BEFORE_VERB = {"i", "you", "he", "she", "it", "we", "they", "who", "that", "to", "not", "n't"}
_BEFORE_VERB |= {"will", "would", "can", "could", "may", "might", "must", "should", "'ll"}


class Fit(IntEnum):
    """How a word belongs to a unit. Higher is better evidence."""

    STEM = 0
    PART = 1  # The unit's other words are missing.
    WORD = 2
    SPLIT = 3  # They are nearby.
    INSIDE_PHRASE = 4
    PHRASE = 5


class Match(NamedTuple):
    fit: Fit
    frame: str
    unit: str


def unit_words(unit: str) -> list[str]:
    """The words of a lexical unit: "give_(up) way.v" has "give" and "way"."""
    return _WORD.findall(_NOTE.sub("", unit.lower()))


class UnitIndex:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lemmas, self._bases = lexicon.lemmas, lexicon.bases
        self._single: dict[str, list[Match]] = defaultdict(list)
        phrases = []
        for frame in lexicon.frames.values():
            for unit in frame.lexical_units:
                words = unit_words(unit)
                if len(words) == 1:
                    self._single[words[0]].append(Match(Fit.WORD, frame.name, unit))
                elif words:
                    phrases.append((words, Match(Fit.PART, frame.name, unit)))
        # A phrase is filed under its rarest word, so that "the" and "of" cost no search.
        counts = Counter(word for words, _ in phrases for word in words)
        self._phrases: dict[str, list[tuple[list[str], int, Match]]] = defaultdict(list)
        for words, match in phrases:
            anchor = min(words, key=counts.__getitem__)
            self._phrases[anchor].append((words, words.index(anchor), match))

    def find(self, words: Sequence[str]) -> list[list[Match]]:
        """For each word, the units that hold one of its lemmas."""
        lemmas = [self._lemmas_of(word) for word in words]
        found = [[m for lemma in own for m in self._single.get(lemma, ())] for own in lemmas]
        for index, own in enumerate(lemmas):
            for lemma in own:
                for parts, anchor, match in self._phrases.get(lemma, ()):
                    before = _follow(lemmas, index, parts[:anchor][::-1], -1)
                    places = [*before[::-1], index, *_follow(lemmas, index, parts[anchor + 1 :], 1)]
                    if len(places) < len(parts):
                        found[index].append(match)
                        continue
                    split = places[-1] - places[0] >= len(parts)
                    for place in places:
                        whole = Fit.PHRASE if place == places[0] else Fit.INSIDE_PHRASE
                        found[place].append(Match(Fit.SPLIT if split else whole, *match[1:]))
        return found

    def _lemmas_of(self, word: str) -> list[str]:
        word = word.lower()
        word = _EXPANDED.get(word, word)
        lemmas = f"{self._lemmas.get(word, '')} {self._bases.get(word, '')}"
        return list(dict.fromkeys([word, *lemmas.split()]))


def choose_unit(matches: list[Match], frame: str, words: Sequence[str], index: int) -> str | None:
    """The unit of `frame` that a word is. Its neighbour decides between "work.n" and "work.v"."""
    word, before = words[index].lower(), words[index - 1].lower() if index else "to"
    verb = before in _BEFORE_VERB or (word.endswith(("ed", "ing")) and before not in _BEFORE_NOUN)
    after = words[index + 1].lower() if index + 1 < len(words) else ""
    verb = verb or (after in _OBJECT_START and before not in _BEFORE_NOUN)

    def rank(match: Match) -> tuple[int, bool, bool]:
        # A changed stem is a past tense ("fell", "rose"), if the frame has the verb at all.
        wanted = verb or word[:3] not in match.unit
        return match.fit, match.unit.endswith(".v") == wanted, match.unit.startswith(f"{word}.")

    best = max((match for match in matches if match.frame == frame), key=rank, default=None)
    return best.unit if best else None


def _follow(lemmas: list[list[str]], index: int, parts: list[str], step: int) -> list[int]:
    """Where each part stands, walking away from `index`, until one is not found."""
    places = []
    for part in parts:
        nearby = range(index + step, min(max(index + step * (_REACH + 1), -1), len(lemmas)), step)
        index = next((place for place in nearby if part in lemmas[place]), -1)
        if index < 0:
            break
        places.append(index)
    return places
