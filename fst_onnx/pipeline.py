"""An opened model, and the three stages that take windows of words to frames."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Literal, NamedTuple

from .engines import ENGINES
from .errors import InputError, ModelError
from .lexicon.additions import OwnWords, Pairs, extended_entries
from .lexicon.frames import Lexicon
from .lexicon.phrases import Finding, in_phrase, join_phrases
from .lexicon.units import Match, UnitIndex
from .models.manifest import MANIFEST_FILE, Manifest
from .text.offsets import Located
from .text.windows import Window, windows
from .text.words import Sentence

type Stage = Literal["trigger", "frame", "elements"]
STAGES: tuple[Stage, ...] = "trigger", "frame", "elements"


class Request(NamedTuple):
    """A window to parse, with the triggers that the caller gave for it, if any."""

    window: Window
    given: list[Finding] | None = None


class Pipeline:
    """`lexicon` is one of `LEXICONS`, and `words` are the user's own."""

    def __init__(
        self, folder: Path, threads: int, lexicon: str = "extended", words: Pairs = ()
    ) -> None:
        self.manifest = Manifest.read(folder)
        if self.manifest.engine not in ENGINES:
            raise ModelError(
                f"{folder / MANIFEST_FILE}: the engine {self.manifest.engine!r} cannot parse; "
                f"this release parses with {' and '.join(ENGINES)}"
            )
        self.lexicon = Lexicon.load(folder)
        self._own = OwnWords(words, self.lexicon)
        extended = extended_entries(self.lexicon) if lexicon == "extended" else []
        self.units = UnitIndex(self.lexicon, self._own.entries + extended)
        self.engine = ENGINES[self.manifest.engine](
            folder, self.manifest.settings, self.lexicon, threads
        )
        self._frame_floor: float = self.manifest.settings["frame_floor"]
        self.seconds = dict.fromkeys(STAGES, 0.0)
        """The time spent in each stage so far."""

    def run(
        self,
        requests: Sequence[Request],
        wanted: Collection[str] | None = None,
        min_score: float = 0.0,
        only_to: Stage | None = None,
    ) -> list[list[Finding]]:
        """Each request's findings. No stage works on what an earlier one has filtered out.

        `only_to` stops after a stage and keeps a finding for each word, as the paper's scores need.
        """
        clock = perf_counter()

        def finish(stage: Stage) -> bool:
            nonlocal clock
            started, clock = clock, perf_counter()
            self.seconds[stage] += clock - started
            return stage == only_to

        sentences = [self._respelled(window.sentence) for window, _ in requests]
        matches = [self.units.find(sentence.words) for sentence in sentences]
        readings = self.engine.read(list(zip(sentences, matches, strict=True)))
        found = [list(given or ()) for _, given in requests]
        unmarked = [index for index, (_, given) in enumerate(requests) if given is None]
        triggers = self.engine.triggers([readings[index] for index in unmarked])
        for i, scores in zip(unmarked, triggers, strict=True):
            if self._own.entries:
                own = (word for word, units in enumerate(matches[i]) if self._own.frames(units))
                scores = dict(sorted((scores | dict.fromkeys(own, 1.0)).items()))
            # A phrase's words are judged together, so none is filtered out before they are joined.
            found[i] = [
                Finding(word, score=score)
                for word, score in scores.items()
                if (word in requests[i].window.own and round(score, 2) >= min_score)
                or (not only_to and in_phrase(matches[i][word]))
            ]
        if finish("trigger"):
            return found

        asked = [(i, f) for i, row in enumerate(found) for f in row if f.frame is None]
        frames = self.engine.frames(
            [
                (
                    readings[i],
                    f.word,
                    wanted if wanted and self._is_plain(matches[i][f.word]) else None,
                )
                for i, f in asked
            ]
        )
        for (i, finding), answer in zip(asked, frames, strict=True):
            if self._own.entries and answer:
                answer = self._own.favour(matches[i][finding.word], *answer)
            if answer and (requests[i].given or answer[1] >= self._frame_floor):
                finding.frame, finding.score = answer[0], finding.score * answer[1]
        for i, row in enumerate(found):
            row = [finding for finding in row if finding.frame]
            window, is_given = requests[i].window, bool(requests[i].given)
            if not only_to:
                row = join_phrases(row, sentences[i].words, matches[i], self.units)
            found[i] = [
                finding
                for finding in row
                if round(finding.score, 2) >= min_score
                and (wanted is None or finding.frame in wanted)
                and (is_given or finding.start in window.own)
            ]
        if finish("frame"):
            return found

        kept = [(i, finding) for i, row in enumerate(found) for finding in row]
        elements = self.engine.elements(
            [(readings[i], f.word, self.lexicon.frames[str(f.frame)]) for i, f in kept]
        )
        for (_, finding), roles in zip(kept, elements, strict=True):
            finding.roles = sorted(roles, key=lambda role: role[1])
        finish("elements")
        return found

    def _respelled(self, sentence: Sentence) -> Sentence:
        words = tuple(map(self.units.respell, sentence.words))
        return sentence if words == sentence.words else replace(sentence, words=words)

    def _is_plain(self, matches: list[Match]) -> bool:
        """Whether the engine's frame for a word is the one that the result will have."""
        return not (in_phrase(matches) or self._own.frames(matches))


def plan(
    sentences: Iterable[Sentence], triggers: Sequence[Located] | None, lexicon: Lexicon
) -> Iterator[Request]:
    """The windows of a text that need parsing, each with its share of the sorted `triggers`."""
    waiting = deque(triggers or ())
    for window in chain.from_iterable(map(windows, sentences)):
        if triggers is None:
            yield Request(window)
        elif given := _claim(window, waiting, lexicon):
            yield Request(window, given)
    if waiting:
        raise InputError(f"there is no word at the trigger offset {waiting[0].start}")


def _claim(window: Window, waiting: deque[Located], lexicon: Lexicon) -> list[Finding]:
    """Take the window's triggers from `waiting`. A word that is named twice is parsed once."""
    frames: dict[int, dict[str | None, None]] = {}
    lasts: dict[int, int] = {}
    while waiting:
        start, end, frame = waiting[0]
        words = window.sentence.cover(start, end)
        if not words or words[0] not in window.own:
            break
        waiting.popleft()
        first, last = words
        lasts[first] = max(last, lasts.get(first, last))
        frames.setdefault(first, {})[lexicon.frame(frame).name if frame else None] = None
    phrases = {first: range(first, last + 1) for first, last in lasts.items() if last > first}
    return [
        Finding(word, frame, places=phrases.get(word, ()), is_fixed=bool(frame))
        for word, own in frames.items()
        for frame in own
        if frame or len(own) == 1
    ]
