"""Greedy decoding under a grammar, with guessed tokens checked many to a pass."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..runtime import Floats
from .graphs import Batch, T5Graphs
from .vocabulary import START

State = TypeVar("State")


class Grammar(ABC, Generic[State]):
    """The outputs that a stage allows, as a state machine over tokens."""

    start: State
    favoured: Mapping[int, float] = {}
    """What to add to some tokens' logits when choosing. Probabilities leave it out."""

    @abstractmethod
    def options(self, state: State) -> Mapping[int, State]:
        """The tokens allowed next and where each leads. There are none once all is decided."""

    @abstractmethod
    def guess(self, state: State, options: Mapping[int, State], drafted: int) -> int | None:
        """The likeliest of several options, or None if it is better to ask the model."""

    def overhear(self, state: State, token: int) -> None:
        """Learn what the model would choose here, had an earlier guess been right."""


class Choice(NamedTuple):
    """A decision between several tokens: the state that it led to, and its probability."""

    state: Any
    probability: float


class _Question(NamedTuple):
    fed: int  # How many of this pass's tokens come before it.
    state: Any
    options: Mapping[int, Any]
    guess: int | None


@dataclass
class _Row:
    grammar: Grammar[Any]
    state: Any
    cached: int = 0
    pending: int = START  # The last token decided, which the model has not yet been fed.
    choices: list[Choice] = field(default_factory=list)

    def draft(self, guessing: bool) -> tuple[list[int], list[_Question]]:
        """The tokens to feed, forced or guessed, and the decisions that they lead up to."""
        tokens, state = [self.pending], self.state
        questions: list[_Question] = []
        while options := self.grammar.options(state):
            token: int | None = next(iter(options))
            if len(options) > 1:
                token = self.grammar.guess(state, options, len(tokens)) if guessing else None
                questions.append(_Question(len(tokens), state, options, token))
            if token is None:
                break
            tokens.append(token)
            state = options[token]
        if not questions:
            self.choices.append(Choice(state, 1.0))
        return tokens[: questions[-1].fed if questions else 0], questions

    def settle(self, questions: list[_Question], answers: list[tuple[int, float]]) -> None:
        """Accept the model's answers, up to the first that was not the guess."""
        valid, start = True, self.cached
        for (fed, state, options, guess), (token, chance) in zip(questions, answers, strict=True):
            if valid:
                self.cached, self.pending, self.state = start + fed, token, options[token]
                self.choices.append(Choice(self.state, chance))
                valid = token == guess
            else:
                self.grammar.overhear(state, token)


def decode(
    graphs: T5Graphs, tasks: Sequence[tuple[list[int], Grammar[Any]]], *, guessing: bool = True
) -> list[list[Choice]]:
    """Each prompt's choices, ending with its final state. Guessing changes only the speed."""
    rows = [_Row(grammar, grammar.start) for _, grammar in tasks]
    batch = Batch(graphs, [prompt for prompt, _ in tasks])
    live = list(rows)
    while True:
        drafts = [row.draft(guessing) for row in live]
        for index in reversed(range(len(live))):
            if not drafts[index][1]:
                live[index], drafts[index] = live[-1], drafts[-1]
                del live[-1], drafts[-1]
                batch.drop(index)
        if not live:
            return [row.choices for row in rows]
        states = batch.feed([tokens for tokens, _ in drafts], [row.cached for row in live])
        for row, (tokens, questions) in zip(live, drafts, strict=True):
            row.settle(questions, _answer(graphs, states, questions, row.grammar.favoured))
            states = states[len(tokens) :]


def _answer(
    graphs: T5Graphs, states: Floats, questions: list[_Question], favoured: Mapping[int, float]
) -> list[tuple[int, float]]:
    """The best option of each question, and its probability among the options."""
    tokens = [token for question in questions for token in question.options]
    places = [question.fed - 1 for question in questions for _ in question.options]
    logits = graphs.logits(states[places], np.array(tokens)).tolist()
    merits = [logit + favoured.get(t, 0) for logit, t in zip(logits, tokens, strict=True)]
    answers, start = [], 0
    for question in questions:
        own = range(start, start := start + len(question.options))
        best = max(own, key=merits.__getitem__)
        peak = max(logits[own.start : own.stop])
        total = sum([math.exp(logits[option] - peak) for option in own])
        answers.append((tokens[best], math.exp(logits[best] - peak) / total))
    return answers
