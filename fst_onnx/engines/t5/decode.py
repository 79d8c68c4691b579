"""Greedy decoding under a grammar, with guessed tokens checked many to a pass."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..session import Floats
from .graphs import Batch, T5Graphs
from .vocabulary import START

type Guess = tuple[int, float]
"""A token, and roughly the chance that the model will choose it."""

# The fixed time of a decoder pass, and that of each row in it, as multiples of the time that one
# guessed token takes. Chosen on dev.
_PASS_COST, _ROW_COST = 20, 1.5
# Each further guess is discounted, because all rows of a pass are padded to the longest draft.
_PADDING = 0.95


class Grammar[State](ABC):
    """The outputs that a stage allows, as a state machine over tokens."""

    start: State
    favoured: Mapping[int, float] = {}
    """What to add to some tokens' logits when choosing. Probabilities leave it out."""
    looks_ahead = False
    """Whether `look_ahead` is worth the logits that it needs."""

    @abstractmethod
    def options(self, state: State) -> Collection[int]:
        """The tokens allowed next. There are none once all is decided."""

    @abstractmethod
    def advance(self, state: State, token: int) -> State:
        """Where one of the options leads."""

    @abstractmethod
    def guess(self, state: State, options: Collection[int]) -> Guess:
        """The likeliest of several options, among those that lead to more decisions."""

    def look_ahead(self, state: State, token: int) -> None:  # noqa: B027
        """Note the model's choice at a point after a wrong guess.

        It cannot be accepted, since the tokens before it were wrong, but it is a good next guess.
        """


class Choice(NamedTuple):
    """A decision between several tokens: the state that it led to, and its probability."""

    state: Any
    probability: float


class _Question(NamedTuple):
    fed: int  # How many of this pass's tokens come before it.
    state: Any
    options: Collection[int]


@dataclass
class _Row:
    grammar: Grammar[Any]
    state: Any
    cached: int = 0
    tokens: list[int] = field(default_factory=lambda: [START])  # Those to feed in the next pass.
    questions: list[_Question] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    def draft(self, least: float) -> bool:
        """Add forced tokens, and guesses while the chance that all hold is at least `least`.

        Returns whether there is anything left to ask the model.
        """
        grammar, state, chance = self.grammar, self.state, 1.0
        self.questions = []
        while options := grammar.options(state):
            if len(options) == 1:
                (token,) = options
            else:
                self.questions.append(_Question(len(self.tokens), state, options))
                token, share = grammar.guess(state, options)
                if (chance := chance * share * _PADDING) < least:
                    break
            self.tokens.append(token)
            state = grammar.advance(state, token)
        if self.questions:
            del self.tokens[self.questions[-1].fed :]
        else:
            self.choices.append(Choice(state, 1.0))
        return bool(self.questions)

    def settle(self, graphs: T5Graphs, states: Floats) -> None:
        """Accept the model's answers, up to the first that was not the guess."""
        grammar, questions = self.grammar, iter(self.questions)
        for fed, state, options in questions:
            token, probability = _answer(graphs, states[fed - 1], options, grammar.favoured)
            self.state = grammar.advance(state, token)
            self.choices.append(Choice(self.state, probability))
            if self.tokens[fed : fed + 1] != [token]:
                break
        self.cached, self.tokens = self.cached + fed, [token]
        for fed, state, options in questions if grammar.looks_ahead else ():
            grammar.look_ahead(
                state, _answer(graphs, states[fed - 1], options, grammar.favoured)[0]
            )


def decode(
    graphs: T5Graphs, tasks: Sequence[tuple[list[int], Grammar[Any]]], *, guessing: bool = True
) -> list[list[Choice]]:
    """Each prompt's choices, ending with its final state. Guessing changes only the speed."""
    rows = [_Row(grammar, grammar.start) for _, grammar in tasks]
    batch = Batch(graphs, [prompt for prompt, _ in tasks])
    live = list(rows)
    while True:
        # With few rows, each bears much of a pass's fixed cost, so even unlikely guesses pay off.
        least = 1 / (_ROW_COST + _PASS_COST / len(live)) if guessing else math.inf
        for index in reversed(range(len(live))):
            if not live[index].draft(least):
                live[index] = live[-1]
                del live[-1]
                batch.drop(index)
        if not live:
            return [row.choices for row in rows]
        states = batch.feed([row.tokens for row in live], [row.cached for row in live])
        for row in live:
            own, states = states[: len(row.tokens)], states[len(row.tokens) :]
            row.settle(graphs, own)


def _answer(
    graphs: T5Graphs, state: Floats, options: Collection[int], favoured: Mapping[int, float]
) -> tuple[int, float]:
    """The best option, and its probability among the options."""
    tokens = list(options)
    merits = logits = graphs.logits(state, tokens).tolist()
    if favoured:
        merits = [logit + favoured.get(t, 0) for logit, t in zip(logits, tokens, strict=True)]
    best, peak = merits.index(max(merits)), max(logits)
    total = sum([math.exp(logit - peak) for logit in logits])
    return tokens[best], math.exp(logits[best] - peak) / total
