"""An opened model, and the three stages that take windows of words to frames."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Literal, NamedTuple

from .engines import ENGINES
from .engines.base import Role
from .errors import InputError, ModelError
from .lexicon.frames import Lexicon
from .lexicon.units import UnitIndex, choose_unit
from .models.manifest import MANIFEST_FILE, Manifest
from .results import Bounds
from .text.sentences import Window, windows

type Stage = Literal["trigger", "frame", "elements"]
STAGES: tuple[Stage, ...] = "trigger", "frame", "elements"


@dataclass
class Finding:
    """What is known so far of one trigger word. Each stage fills in what is still missing."""

    word: int
    frame: str | None = None
    score: float = 1.0
    unit: str | None = None
    roles: list[Role] = field(default_factory=list)


class Request(NamedTuple):
    """A window to parse, with the triggers that the caller gave for it, if any."""

    window: Window
    given: list[Finding] | None = None


class Pipeline:
    def __init__(self, folder: Path, threads: int) -> None:
        self.manifest = Manifest.read(folder)
        if self.manifest.engine not in ENGINES:
            raise ModelError(
                f"{folder / MANIFEST_FILE}: the engine {self.manifest.engine!r} cannot parse; "
                f"this release parses with {' and '.join(ENGINES)}"
            )
        self.lexicon = Lexicon.load(folder)
        self.units = UnitIndex(self.lexicon)
        self.engine = ENGINES[self.manifest.engine](
            folder, self.manifest.settings, self.lexicon, threads
        )
        self.seconds = dict.fromkeys(STAGES, 0.0)
        """The time spent in each stage so far."""

    def run(
        self,
        requests: Sequence[Request],
        wanted: Collection[str] | None = None,
        min_score: float = 0.0,
        last: Stage = "elements",
    ) -> list[list[Finding]]:
        """Each request's findings. No stage works on what an earlier one has filtered out."""
        clock = perf_counter()

        def finish(stage: Stage) -> bool:
            nonlocal clock
            started, clock = clock, perf_counter()
            self.seconds[stage] += clock - started
            for row in found:
                row[:] = [
                    finding
                    for finding in row
                    if round(finding.score, 2) >= min_score
                    and (stage == "trigger" or wanted is None or finding.frame in wanted)
                ]
            return stage == last

        sentences = [window.sentence for window, _ in requests]
        matches = [self.units.find(sentence.words) for sentence in sentences]
        readings = self.engine.read(list(zip(sentences, matches, strict=True)))
        found = [list(given or ()) for _, given in requests]
        unmarked = [index for index, (_, given) in enumerate(requests) if given is None]
        triggers = self.engine.triggers([readings[index] for index in unmarked])
        for index, scores in zip(unmarked, triggers, strict=True):
            own = requests[index].window.own
            found[index] = [Finding(word, score=scores[word]) for word in scores if word in own]
        if finish("trigger"):
            return found

        asked = [(readings[i], f) for i, row in enumerate(found) for f in row if f.frame is None]
        frames = self.engine.frames([(reading, f.word) for reading, f in asked], wanted)
        for (_, finding), answer in zip(asked, frames, strict=True):
            if answer:
                finding.frame, finding.score = answer[0], finding.score * answer[1]
        if finish("frame"):
            return found

        kept = [
            (i, f, self.lexicon.frames[str(f.frame)]) for i, row in enumerate(found) for f in row
        ]
        elements = self.engine.elements([(readings[i], f.word, frame) for i, f, frame in kept])
        for (i, finding, frame), roles in zip(kept, elements, strict=True):
            word = finding.word
            finding.roles = sorted(roles, key=lambda role: role[1])
            finding.unit = choose_unit(matches[i][word], frame.name, sentences[i].words, word)
        finish("elements")
        return found


def plan(
    text: str,
    bounds: Iterable[Bounds],
    triggers: Sequence[tuple[int, str | None]] | None,
    lexicon: Lexicon,
) -> Iterator[Request]:
    """The windows of a text that need parsing, each with its share of the sorted `triggers`."""
    waiting = deque(triggers or ())
    for window in (window for one in bounds for window in windows(text, one)):
        if triggers is None:
            yield Request(window)
        elif given := _claim(window, waiting, lexicon):
            yield Request(window, given)
    if waiting:
        raise InputError(f"there is no word at the trigger offset {waiting[0][0]}")


def _claim(
    window: Window, waiting: deque[tuple[int, str | None]], lexicon: Lexicon
) -> list[Finding]:
    """Take the window's triggers from `waiting`. A word that is named twice is parsed once."""
    claimed: dict[int, dict[str | None, None]] = {}
    while waiting:
        offset, frame = waiting[0]
        words = window.sentence.cover(offset, offset + 1)
        if not words or words[0] not in window.own:
            break
        waiting.popleft()
        claimed.setdefault(words[0], {})[lexicon.frame(frame).name if frame else None] = None
    return [
        Finding(word, frame)
        for word, frames in claimed.items()
        for frame in frames
        if frame or len(frames) == 1
    ]
