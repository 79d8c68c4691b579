"""The grammars that choose among fixed strings: marked or plain words, and frame names."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...text.words import Sentence
from .decode import Choice, Grammar, Guess
from .prompts import marked
from .vocabulary import END, Vocabulary

# How often a mark is guessed right from the lexicon, and from the last pass.
_FIRST_GUESS, _LATER_GUESS = 0.9, 0.98


class Trie[T]:
    """Token sequences and what they stand for. `values` are all those at or below a node."""

    __slots__ = ("children", "values")

    def __init__(self, entries: Iterable[tuple[Sequence[int], T]] = ()) -> None:
        self.children: dict[int, Trie[T]] = {}
        self.values: list[T] = []
        for tokens, value in entries:
            node = self
            node.values.append(value)
            for token in tokens:
                node = node.children.get(token) or node.children.setdefault(token, Trie())
                node.values.append(value)

    def towards(self, value: T) -> int:
        return next(token for token, child in self.children.items() if value in child.values)


class FrameGrammar(Grammar[Trie[str]]):
    """One of several frame names. It is decided as soon as only one is left."""

    def __init__(self, vocabulary: Vocabulary, names: Iterable[str]) -> None:
        self.start = Trie(([*vocabulary.tokens(f" {name}"), END], name) for name in names)

    def options(self, state: Trie[str]) -> Collection[int]:
        return state.children if len(state.values) > 1 else ()

    def advance(self, state: Trie[str], token: int) -> Trie[str]:
        return state.children[token]

    def guess(self, state: Trie[str], options: Collection[int]) -> Guess:
        # Only a branch that still holds several names would need another pass.
        names, token = max((len(node.values), token) for token, node in state.children.items())
        return token, names / len(state.values)


class _Place(NamedTuple):
    segment: int
    node: Trie[bool]


class TriggerGrammar(Grammar[_Place]):
    """The tidied sentence, cut into segments that each come with or without a mark."""

    looks_ahead = True

    def __init__(
        self, vocabulary: Vocabulary, sentence: Sentence, likely: Sequence[bool], bonus: float
    ) -> None:
        self.favoured = {vocabulary.tokens(mark)[-1]: bonus for mark in (" *", "*")}
        self._words: list[int] = []
        self._tries: list[Trie[bool]] = []
        for word, text in _segments(sentence):
            spellings = [(vocabulary.tokens(text), False)]
            if word >= 0:
                body = text.lstrip()
                gap = " " * (body[0].isascii() and body[0].isalnum())
                spellings.append((vocabulary.tokens(f"{text[: -len(body)]}*{gap}{body}"), True))
            self._words.append(word)
            self._tries.append(Trie(spellings))
        self._guesses = [(likely[word], _FIRST_GUESS) for word in self._words]
        self._tries.append(Trie())
        self.start = _Place(0, self._tries[0])

    def options(self, state: _Place) -> Collection[int]:
        return self._open(state).node.children

    def advance(self, state: _Place, token: int) -> _Place:
        segment, node = self._open(state)
        return _Place(segment, node.children[token])

    def guess(self, state: _Place, options: Collection[int]) -> Guess:
        segment, node = self._open(state)
        mark, chance = self._guesses[segment]
        return node.towards(mark), chance

    def look_ahead(self, state: _Place, token: int) -> None:
        segment, node = self.advance(state, token)
        self._guesses[segment] = node.values[0], _LATER_GUESS

    def triggers(self, choices: list[Choice]) -> dict[int, float]:
        return {
            self._words[place.segment]: probability
            for place, probability in choices[:-1]
            if place.node.values[0]
        }

    def _open(self, state: _Place) -> _Place:
        """The start of the next segment, if this one has been spelled."""
        if state.node.children or state.segment == len(self._words):
            return state
        return _Place(state.segment + 1, self._tries[state.segment + 1])


def _segments(sentence: Sentence) -> list[tuple[int, str]]:
    """Cut the tidied sentence wherever a mark may go: (word number or -1, text)."""
    text = f" {marked(sentence, [])}"
    cuts, at = [(-1, 0)], 0
    for index, word in enumerate(sentence.words):
        found = text.find(word, at, at + len(word) + 2)
        if found < 0:  # Tidying took it out.
            continue
        if sentence.can_trigger(index):
            # The mark of "n't" is written inside it, as "don*'t".
            cuts.append((index, found + 1 if word == "n't" else at))
        at = found + len(word)
    ends = [start for _, start in cuts[1:]] + [len(text)]
    parts = ((word, text[start:end]) for (word, start), end in zip(cuts, ends, strict=True))
    return [(word, part) for word, part in parts if part.strip()]
