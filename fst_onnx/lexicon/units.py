"""Find the lexical units that a sentence's words could be."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from ..text.inflection import possible_lemmas
from ..text.typos import meant
from .framenet import is_framenets
from .frames import Lexicon
from .places import PARTICLES, find_places, is_stranded

type Origin = Literal["framenet", "extended", "user"]

_NOTE = re.compile(r"[_ ]?[(\[].*?[)\]]|\.[a-z]+$")
_WORD = re.compile(r"'s|[^\W_]+|[$%]")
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
    origin: Origin = "framenet"
    stranded: bool = False
    """The unit is a verb whose particle follows its object, as in "turn it off"."""


class Entry(NamedTuple):
    """A unit that is added to those of a model's own lexicon."""

    unit: str
    frame: str
    origin: Origin


def unit_words(unit: str) -> list[str]:
    """The words of a lexical unit: "give_(up) way.v" has "give" and "way"."""
    if (name := unit.rpartition(".")[0]).isalpha():
        return [name.lower()]
    return _WORD.findall(_NOTE.sub("", unit.lower()))


def is_particle_verb(unit: str) -> bool:
    """Whether a unit is like "turn off.v", whose object may stand between its words."""
    words = unit_words(unit)
    return unit.endswith(".v") and len(words) == 2 and words[1] in PARTICLES


class UnitIndex:
    """A lexicon's units and those `added` to it, by their words."""

    def __init__(self, lexicon: Lexicon, added: Iterable[Entry] = ()) -> None:
        self._lexicon = lexicon
        self._single: dict[str, list[tuple[str, str, Origin]]] = defaultdict(list)
        self._added: dict[str, str] = {}  # Each added word's parts of speech.
        phrases = []

        def add(unit: str, frame: str, origin: Origin) -> list[str]:
            if len(words := unit_words(unit)) == 1:
                self._single[words[0]].append((frame, unit, origin))
            elif words:
                phrases.append((words, Match(Fit.PART, frame, unit, origin)))
            return words

        for frame in lexicon.frames.values():
            origin: Origin = "framenet" if is_framenets(frame.name) else "user"
            for unit in frame.lexical_units:
                add(unit, frame.name, origin)
        # A phrase is filed under its rarest word, so that "the" and "of" cost no search.
        counts = Counter(word for words, _ in phrases for word in words)
        own = len(phrases)
        for entry in added:
            for word in add(*entry):
                self._added[word] = f"{self._added.get(word, '')} {entry.unit.rpartition('.')[2]}"
        self._phrases: dict[str, list[tuple[list[str], int, Match]]] = defaultdict(list)
        for number, (words, match) in enumerate(phrases):
            anchor = min(words, key=counts.__getitem__) if number < own else words[0]
            self._phrases[anchor].append((words, words.index(anchor), match))
        self._word = lru_cache(maxsize=30_000)(self._look_up)
        self.respell = lru_cache(maxsize=30_000)(self._respell)

    def find(self, words: Sequence[str]) -> list[list[Match]]:
        """For each word, the units that hold one of its lemmas."""
        known = list(map(self._word, words))
        lemmas, found = [own for own, _ in known], [list(matches) for _, matches in known]
        for index, own in enumerate(lemmas):
            for lemma in own:
                for parts, anchor, match in self._phrases.get(lemma, ()):
                    if places := find_places(lemmas, index, parts, anchor):
                        _add_phrase(found, lemmas, places, match)
                    elif match.unit in self._lexicon.frames[match.frame].lexical_units:
                        found[index].append(match)
        return found

    def places(self, words: Sequence[str], index: int, unit: str) -> list[int]:
        """Where the words of a unit stand, if the word at `index` is one and none is missing."""
        lemmas, parts = [self._word(word)[0] for word in words], unit_words(unit)
        anchors = (anchor for anchor, part in enumerate(parts) if part in lemmas[index])
        return next(filter(None, (find_places(lemmas, index, parts, a) for a in anchors)), [])

    def _respell(self, word: str) -> str:
        """The form of a unit that a misspelt word was meant to be. Any other word is kept."""
        lemmas, matches = self._word(word)
        if matches or any(lemma in self._added or lemma in self._phrases for lemma in lemmas):
            return word
        right = meant(word)
        return right if right and self._word(right)[1] else word

    def _look_up(self, word: str) -> tuple[list[str], list[Match]]:
        word = word.lower()
        word = _EXPANDED.get(word, word)
        stored = f"{self._lexicon.lemmas.get(word, '')} {self._lexicon.bases.get(word, '')}"
        # The stored tables cover only the words of the lexicon's own units.
        guesses = possible_lemmas(word) if self._added else ()
        guessed = [lemma for lemma, part in guesses if part in self._added.get(lemma, "").split()]
        lemmas = list(dict.fromkeys([word, *stored.split(), *guessed]))
        singles = (row for lemma in lemmas for row in self._single.get(lemma, ()))
        return lemmas, [Match(Fit.WORD, *row) for row in singles]


def _add_phrase(
    found: list[list[Match]], lemmas: list[list[str]], places: list[int], match: Match
) -> None:
    is_split = places[-1] - places[0] >= len(places)
    if is_split and match.origin == "user":  # The models were trained with a hyphen as a gap.
        is_split = any(
            lemmas[at][0] != "-" for at in range(places[0], places[-1]) if at not in places
        )
    stranded = is_split and is_particle_verb(match.unit) and is_stranded(lemmas, *places)
    for place in places:
        fit = Fit.PHRASE if place == places[0] else Fit.INSIDE_PHRASE
        fit = Fit.SPLIT if is_split and not stranded else fit
        found[place].append(Match(fit, match.frame, match.unit, match.origin, stranded))


def choose_unit(matches: list[Match], frame: str, words: Sequence[str], index: int) -> Match | None:
    """The unit of `frame` that a word is. Its neighbour decides between "work.n" and "work.v"."""
    own = [match for match in matches if match.frame == frame]
    if len(own) < 2:
        return own[0] if own else None
    word, before = words[index].lower(), words[index - 1].lower() if index else "to"
    verb = before in _BEFORE_VERB or (word.endswith(("ed", "ing")) and before not in _BEFORE_NOUN)
    after = words[index + 1].lower() if index + 1 < len(words) else ""
    verb = verb or (after in _OBJECT_START and before not in _BEFORE_NOUN)

    def rank(match: Match) -> tuple[int, bool, bool]:
        # A changed stem is a past tense ("fell", "rose"), if the frame has the verb at all.
        wanted = verb or word[:3] not in match.unit
        return match.fit, match.unit.endswith(".v") == wanted, match.unit.startswith(f"{word}.")

    return max(own, key=rank)
