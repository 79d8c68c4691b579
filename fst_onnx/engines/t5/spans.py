"""The grammar of the element stage: roles, each followed by an unused stretch of the sentence."""

from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple, cast

from ...lexicon.frames import FrameType
from ...text.words import Sentence
from ..base import Role
from .choices import Trie
from .decode import Grammar, Guess
from .habits import Habits
from .vocabulary import BAR, END, SPACE, UNKNOWN, Vocabulary

_LOOKAHEAD = 15


class Letters:
    """A sentence without its spaces, and the tokens that can spell it from any point.

    The prompt is tidied, but the weights write FrameNet's spacing ("John 's dog , Rex"), so
    the output is matched by characters and not by the prompt's tokens.
    """

    def __init__(self, vocabulary: Vocabulary, sentence: Sentence) -> None:
        self._vocabulary, self._sentence = vocabulary, sentence
        self._text = "".join(sentence.words)
        self._unknown = {letter for letter in set(self._text) if vocabulary.id(letter) is None}
        self.starts = [0, *accumulate(map(len, sentence.words))]
        self.word_at = {start: word for word, start in enumerate(self.starts)}
        self.space = vocabulary.id(SPACE)
        self._moves: dict[tuple[int, bool], dict[int, int]] = {}
        self._usual: dict[tuple[int, bool], int] | None = None

    def moves(self, at: int, spaced: bool) -> dict[int, int]:
        """The tokens that go on from `at`, with or without a leading space, and their ends."""
        if (found := self._moves.get((at, spaced))) is None:
            rest = SPACE * spaced + self._text[at : at + _LOOKAHEAD]
            found = {token: at + size - spaced for token, size in self._vocabulary.prefixes(rest)}
            if not spaced and (end := self.past_unknown(at)) > at:
                found[UNKNOWN] = end
            self._moves[at, spaced] = found
        return found

    def past_unknown(self, at: int) -> int:
        """The end of the characters from `at` that have no token, within their word."""
        while at < len(self._text) and self._text[at] in self._unknown:
            at += 1
            if at in self.word_at:
                break
        return at

    def usual(self, at: int, after_space: bool) -> int | None:
        """The token that the sentence as written has at this point."""
        if self._usual is None:
            self._usual, place, spaced = {}, 0, False
            for token in self._vocabulary.tokens(f" {self._sentence.text}"):
                self._usual[place, spaced] = token
                spaced = token == self.space
                ends = self.moves(place, True) | self.moves(place, False)
                place = ends.get(token, place)
        return self._usual.get((at, after_space))


type _Cursor = tuple[int, int, int]
"""One place that the span so far could be: its first word, the letter that it has reached, and
the letter where the next used word starts."""


class _State(NamedTuple):
    done: tuple[Role, ...]
    node: Trie[str] | None  # None after the end. A leaf means that the role has been named.
    cursors: tuple[_Cursor, ...] = ()
    after_space: bool = False


def role_trie(vocabulary: Vocabulary, frame: FrameType) -> Trie[str]:
    return Trie((vocabulary.tokens(f" {role} ="), role) for role in frame.elements)


class ElementGrammar(Grammar[_State]):
    def __init__(
        self, vocabulary: Vocabulary, letters: Letters, habits: Habits, roles: Trie[str]
    ) -> None:
        self._letters, self._habits, self._roles = letters, habits, roles
        self._bar = cast(int, vocabulary.id(BAR))  # Export checks that it exists.
        self.start = _State((), roles if roles.values else None)

    def options(self, state: _State) -> Collection[int]:
        if state.node is None:
            return ()
        if state.node.children:
            return [*state.node.children, END] if state == self.start else state.node.children
        ways = self._ways(state)
        options = [*{t: 0 for _, moves, limit in ways for t, end in moves.items() if end <= limit}]
        if span := self._span(state):
            options.append(END)
            used = span[1] - span[0] + 1 + sum(last - first + 1 for _, first, last in state.done)
            if used < len(self._letters.starts) - 1:
                options.append(self._bar)
        return options

    def advance(self, state: _State, token: int) -> _State:
        done, node, _, _ = state
        assert node is not None
        if token in (END, self._bar):
            if span := self._span(state):
                done = (*done, (node.values[0], *span))
            return _State(done, None if token == END else self._roles)
        if node.children:
            return _State(done, node.children[token])
        cursors = {
            (first, moves[token], limit): 0
            for first, moves, limit in self._ways(state)
            if token in moves and moves[token] <= limit
        }
        return _State(done, node, tuple(cursors), token == self._letters.space)

    def guess(self, state: _State, options: Collection[int]) -> Guess:
        done, node, cursors, after_space = state
        letters, habits = self._letters, self._habits
        assert node is not None
        if node.children:
            used = [role for role, _, _ in done]
            role = next((role for role in node.values if role not in used), node.values[0])
            return node.towards(role), habits.ROLE if node is self._roles else habits.REST_OF_ROLE
        word, chance = habits.opening(done[-1][2] if done else None, node.values[0])
        at = letters.starts[word]
        if cursors:
            likely = [c for c in cursors if letters.usual(c[1], after_space) in options] or cursors
            first, at, _ = min(likely, key=lambda cursor: abs(cursor[0] - word))
            chance = habits.REST_OF_WORD
            if not after_space and (following := letters.word_at.get(at, 0)) > first:
                chance, another = habits.sequel(following - 1)
                if another > chance and self._bar in options:
                    return self._bar, another
        token = letters.usual(at, after_space)
        return (token, chance) if token is not None and token in options else (END, 0)

    def _span(self, state: _State) -> tuple[int, int] | None:
        """The first and last word of the span so far, if it ends with a word."""
        word_at, trigger = self._letters.word_at, self._habits.trigger
        spans = [(a, word_at[at] - 1) for a, at, _ in state.cursors if word_at.get(at, 0) > a]
        # Where the same words occur twice, those nearest the trigger are nearly always meant.
        return min(spans, key=lambda s: max(s[0] - trigger, trigger - s[1]), default=None)

    def _ways(self, state: _State) -> list[tuple[int, dict[int, int], int]]:
        """The moves that could lengthen the span, with their cursor's first word and limit."""
        letters, ways = self._letters, []
        for first, at, limit in state.cursors or self._free(state.done):
            # Inside a span, characters with no token may be left out, as tidying drops "``".
            for place in {at, letters.past_unknown(at)} if at > letters.starts[first] else (at,):
                if place < limit and state.cursors:
                    ways.append((first, letters.moves(place, False), limit))
                if place < limit and place in letters.word_at and not state.after_space:
                    ways.append((first, letters.moves(place, True), limit))
        return ways

    def _free(self, done: tuple[Role, ...]) -> tuple[_Cursor, ...]:
        """A cursor at the start of each word that no element has taken."""
        starts = self._letters.starts
        taken = sorted((first, last) for _, first, last in done)
        cursors, word = [], 0
        for first, last in [*taken, (len(starts) - 1, 0)]:
            cursors += [(free, starts[free], starts[first]) for free in range(word, first)]
            word = last + 1
        return tuple(cursors)
