"""An opened model, and the three stages that take windows of words to frames."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, Literal

from .engine import Engine, Role
from .errors import ModelError
from .lexicon import Lexicon
from .manifest import MANIFEST_FILE, Manifest
from .onepass.engine import OnePassEngine
from .segment import Window
from .t5.engine import T5Engine
from .units import UnitIndex, choose_unit

Stage = Literal["trigger", "frame", "elements"]
STAGES: tuple[Stage, ...] = "trigger", "frame", "elements"


@dataclass
class Finding:
    """What is known so far of one trigger word. Each stage fills in what is still missing."""

    word: int
    frame: str | None = None
    score: float = 1.0
    unit: str | None = None
    roles: list[Role] = field(default_factory=list)


Job = tuple[Window, list[Finding] | None]
"""A window, with the triggers that the caller gave for it, if any."""


class Pipeline:
    def __init__(self, folder: Path, threads: int) -> None:
        self.manifest = Manifest.read(folder)
        engines: dict[str, Callable[..., Engine[Any]]] = {"t5": T5Engine, "onepass": OnePassEngine}
        if self.manifest.engine not in engines:
            raise ModelError(
                f"{folder / MANIFEST_FILE}: the engine {self.manifest.engine!r} cannot parse; "
                f"this release parses with {' and '.join(engines)}"
            )
        self.lexicon = Lexicon.load(folder)
        self.units = UnitIndex(self.lexicon)
        self.engine: Engine[Any] = engines[self.manifest.engine](
            folder, self.manifest.settings, self.lexicon, threads
        )
        self.seconds = dict.fromkeys(STAGES, 0.0)
        """The time spent in each stage so far."""

    def run(
        self,
        jobs: Sequence[Job],
        wanted: Collection[str] | None = None,
        min_score: float = 0.0,
        last: Stage = "elements",
    ) -> list[list[Finding]]:
        """Each job's findings. No stage works on what an earlier one has filtered out."""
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

        sentences = [window.sentence for window, _ in jobs]
        matches = [self.units.find(sentence.words) for sentence in sentences]
        readings = self.engine.read(list(zip(sentences, matches, strict=True)))
        found = [list(given or ()) for _, given in jobs]
        open_jobs = [index for index, (_, given) in enumerate(jobs) if given is None]
        triggers = self.engine.triggers([readings[index] for index in open_jobs])
        for index, scores in zip(open_jobs, triggers, strict=True):
            own = jobs[index][0].own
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
