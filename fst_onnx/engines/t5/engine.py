"""The three stages as prompts to T5."""

from collections.abc import Sequence
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from ..._util.threads import run_batches
from ...lexicon.frames import FrameType, Lexicon
from ...lexicon.units import Fit, Match, choose_unit
from ...text.words import Sentence
from ..base import Role, Wanted
from . import prompts
from .choices import FrameGrammar, Trie, TriggerGrammar
from .decode import Choice, Grammar, decode
from .graphs import T5Graphs
from .habits import Habits
from .spans import ElementGrammar, Letters, role_trie
from .vocabulary import Vocabulary

# FrameNet lists these as lexical units, but its running text rarely marks them.
_RARELY_TRIGGERS = frozenset(
    {"a", "and", "are", "as", "at", "be", "been", "by", "for", "from", "had", "has", "have", "in"}
    | {"is", "not", "of", "on", "or", "that", "to", "was", "were", "will", "with"}
)


class _Reading(NamedTuple):
    sentence: Sentence
    matches: list[list[Match]]
    letters: Letters


class T5Engine:
    guessing = True

    def __init__(self, folder: Path, settings: dict[str, Any], lexicon: Lexicon, threads: int):
        self.graphs, self.vocabulary = T5Graphs(folder, settings), Vocabulary(folder)
        self._lexicon, self._threads = lexicon, threads
        self._mark_bonus: float = settings["mark_bonus"]
        self._allow_hints: bool = settings["allow_hints"]
        self._roles: dict[str, Trie[str]] = {}

    def read(self, sentences: Sequence[tuple[Sentence, list[list[Match]]]]) -> list[_Reading]:
        return [_Reading(s, matches, Letters(self.vocabulary, s)) for s, matches in sentences]

    def triggers(self, readings: Sequence[_Reading]) -> list[dict[int, float]]:
        tasks = []
        for sentence, matches, _ in readings:
            likely = [
                word.lower() not in _RARELY_TRIGGERS and any(m.fit >= Fit.WORD for m in found)
                for word, found in zip(sentence.words, matches, strict=True)
            ]
            grammar = TriggerGrammar(self.vocabulary, sentence, likely, self._mark_bonus)
            tasks.append((prompts.trigger_prompt(sentence), grammar))
        paths = self.decode(tasks)
        return [grammar.triggers(path) for (_, grammar), path in zip(tasks, paths, strict=True)]

    def frames(
        self, asked: Sequence[tuple[_Reading, int, Wanted]]
    ) -> list[tuple[str, float] | None]:
        answers: list[tuple[str, float] | None] = [None] * len(asked)
        tasks = {}
        for index, ((sentence, matches, _), word, wanted) in enumerate(asked):
            hints = partial(prompts.hints, self._lexicon, sentence, word)
            # T5 is not told of a particle that is far from its verb, and would overlook it.
            fitting = [match for match in matches[word] if match.stranded] or [
                match for match in matches[word] if match.fit >= Fit.WORD
            ]
            listed = [match.frame for match in fitting]
            # Hints that rest on a stem alone are often all wrong, so then any frame may be chosen.
            hinted = hints() if listed and self._allow_hints else []
            allowed = list(dict.fromkeys(hinted + listed))
            if allowed and wanted is not None and not any(name in wanted for name in allowed):
                continue
            if allowed and len(allowed) == 1:
                answers[index] = allowed[0], 1.0
            else:
                grammar = FrameGrammar(self.vocabulary, allowed) if allowed else self._any_frame
                added = [m.frame for m in fitting if m.stranded or m.origin != "framenet"]
                shown = list(dict.fromkeys(hints() + added))
                tasks[index] = prompts.frame_prompt(sentence, word, shown), grammar
        for index, path in zip(tasks, self.decode(list(tasks.values())), strict=True):
            answers[index] = path[-1].state.values[0], prod(choice.probability for choice in path)
        return answers

    def elements(self, asked: Sequence[tuple[_Reading, int, FrameType]]) -> list[list[Role]]:
        tasks = []
        for (sentence, matches, letters), word, frame in asked:
            if frame.name not in self._roles:
                self._roles[frame.name] = role_trie(self.vocabulary, frame)
            match = choose_unit(matches[word], frame.name, sentence.words, word)
            habits = Habits(sentence.words, word, frame, match.unit if match else None)
            grammar = ElementGrammar(self.vocabulary, letters, habits, self._roles[frame.name])
            tasks.append((prompts.elements_prompt(sentence, word, frame), grammar))
        return [list(path[-1].state.done) for path in self.decode(tasks)]

    def decode(self, tasks: Sequence[tuple[str, Grammar[Any]]]) -> list[list[Choice]]:
        rows = [(self.vocabulary.prompt(prompt), grammar) for prompt, grammar in tasks]
        work = partial(decode, self.graphs, guessing=self.guessing)
        lengths = [len(prompt) for prompt, _ in rows]
        budget = self.graphs.batch_tokens
        return run_batches(work, rows, lengths, budget=budget, threads=self._threads)

    @cached_property
    def _any_frame(self) -> FrameGrammar:
        return FrameGrammar(self.vocabulary, self._lexicon.frames)
