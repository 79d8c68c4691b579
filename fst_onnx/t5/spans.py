"""The grammar of the element stage: roles, each followed by an unused stretch of the sentence."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from ..engine import Role
from ..lexicon import FrameType
from ..sentence import Sentence
from .choices import Trie
from .decode import Grammar
from .vocabulary import BAR, END, SPACE, UNKNOWN, Vocabulary

_LONGEST_DRAFT = 6
_LOOKAHEAD = 15


class Letters:
    """A sentence without its spaces, and the tokens that can spell it from any point.

    The prompt is tidied, but the weights write FrameNet's spacing ("John 's dog , Rex"), so
    the output is matched by characters and not by the prompt's tokens.
    """

    def __init__(self, vocabulary: Vocabulary, sentence: Sentence) -> None:
        self._vocabulary, self._sentence = vocabulary, sentence
        self._text = "".join(sentence.words)
        self.starts = [0, *accumulate(map(len, sentence.words))]
        self.word_at = {start: word for word, start in enumerate(self.starts)}
        self.space = vocabulary.id(SPACE)
        self._moves: dict[tuple[int, bool], list[tuple[int, int]]] = {}
        self._usual: dict[tuple[int, bool], int] | None = None

    def moves(self, at: int, spaced: bool) -> list[tuple[int, int]]:
        """The tokens that go on from `at`, with or without a leading space, and their ends."""
        if (at, spaced) not in self._moves:
            rest = SPACE * spaced + self._text[at : at + _LOOKAHEAD]
            found = [(token, at + size - spaced) for token, size in self._vocabulary.prefixes(rest)]
            if not spaced and (end := self.past_unknown(at)) > at:
                found.append((UNKNOWN, end))
            self._moves[at, spaced] = found
        return self._moves[at, spaced]

    def past_unknown(self, at: int) -> int:
        """The end of the characters from `at` that have no token, within their word."""
        while at < len(self._text) and self._vocabulary.id(self._text[at]) is None:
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
                ends = dict(self.moves(place, True) + self.moves(place, False))
                place = ends.get(token, place)
        return self._usual.get((at, after_space))


class _Cursor(NamedTuple):
    """One place in the sentence that the span so far could be."""

    first: int  # Its first word.
    at: int
    limit: int  # Where the next used word starts.


class _State(NamedTuple):
    done: tuple[Role, ...]
    node: Trie[str] | None  # None after the end. A leaf means that the role has been named.
    cursors: tuple[_Cursor, ...] = ()
    after_space: bool = False


def role_trie(vocabulary: Vocabulary, frame: FrameType) -> Trie[str]:
    return Trie((vocabulary.tokens(f" {role} ="), role) for role in frame.elements)


class ElementGrammar(Grammar[_State]):
    def __init__(
        self, vocabulary: Vocabulary, letters: Letters, trigger: int, roles: Trie[str]
    ) -> None:
        self._letters, self._trigger, self._roles = letters, trigger, roles
        self._bar = vocabulary.id(BAR)
        self.start = _State((), roles if roles.values else None)

    def options(self, state: _State) -> Mapping[int, _State]:
        done, node, cursors, _ = state
        if node is None:
            return {}
        if node.children:
            options = {token: _State(done, child) for token, child in node.children.items()}
            if state == self.start:
                options[END] = _State(done, None)
            return options
        options = self._spell(state, cursors or self._free(done))
        if whole := [c for c in cursors if self._letters.word_at.get(c.at, 0) > c.first]:
            # Where the same words occur twice, those nearest the trigger are nearly always meant.
            spans = [(cursor.first, self._letters.word_at[cursor.at] - 1) for cursor in whole]
            span = min(spans, key=lambda s: max(s[0] - self._trigger, self._trigger - s[1]))
            done = (*done, (node.values[0], *span))
            options[END] = _State(done, None)
            if sum(last - first + 1 for _, first, last in done) < len(self._letters.starts) - 1:
                options[self._bar] = _State(done, self._roles)
        return options

    def guess(self, state: _State, options: Mapping[int, _State], drafted: int) -> int | None:
        if drafted > _LONGEST_DRAFT or state.node is None:
            return None
        if state.node.children:
            used = [role for role, _, _ in state.done]
            unused = next((role for role in state.node.values if role not in used), None)
            return None if unused is None else state.node.towards(unused)
        if not state.cursors:
            return None
        token = self._letters.usual(state.cursors[0].at, state.after_space)
        return token if token in options else None

    def _spell(self, state: _State, cursors: tuple[_Cursor, ...]) -> dict[int, _State]:
        letters = self._letters
        reached: dict[int, list[_Cursor]] = {}
        for first, at, limit in cursors:
            # Inside a span, characters with no token may be left out, as tidying drops "``".
            for place in {at, letters.past_unknown(at)} if at > letters.starts[first] else (at,):
                if place >= limit:
                    continue
                moves = letters.moves(place, False) if state.cursors else []
                if place in letters.word_at and not state.after_space:
                    moves = moves + letters.moves(place, True)
                for token, end in moves:
                    if end <= limit:
                        reached.setdefault(token, []).append(_Cursor(first, end, limit))
        done, node, space = state.done, state.node, letters.space
        return {
            t: _State(done, node, tuple(dict.fromkeys(c)), t == space) for t, c in reached.items()
        }

    def _free(self, done: tuple[Role, ...]) -> tuple[_Cursor, ...]:
        """A cursor at the start of each word that no element has taken."""
        starts = self._letters.starts
        taken = sorted((first, last) for _, first, last in done)
        cursors, word = [], 0
        for first, last in [*taken, (len(starts) - 1, 0)]:
            cursors += [_Cursor(free, starts[free], starts[first]) for free in range(word, first)]
            word = last + 1
        return tuple(cursors)
