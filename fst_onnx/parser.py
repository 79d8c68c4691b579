"""The way in: texts to results."""

import os
import threading
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from .batching import batches
from .errors import InputError
from .items import Item, TriggerLike, checked_text, locate
from .lexicon import Lexicon
from .models import BUNDLED, OFFICIAL, find_model
from .pipeline import Finding, Job, Pipeline
from .results import Bounds, Element, Frame, Result, Span
from .runtime import thread_count
from .segment import Window, sentences, windows
from .sentence import Sentence

# A batch grows while it takes less than this, so that results keep coming on a slow device.
_BATCH_SECONDS = 1.0
_MOST_WINDOWS = 512
_MOST_HELD = 1_000_000  # Characters of finished items that may wait for a batch to fill.


class _Step(NamedTuple):
    """A window to parse into a result or, with no job, the word that the result is whole."""

    result: Result
    job: Job | None


class Parser:
    """Finds frames in English text. Threads may share it, and it can be pickled to workers.

    Args:
        model: "edge", "fast", "small", "base", or a folder made by `fst-onnx export`.
        threads: How many cores to use. By default, those that the process may use, up to 8.

    Raises:
        ModelError: There is no such model. A damaged one raises this on first use.
        SetupError: "small" or "base" is not in the cache yet, and the export extra is missing.
    """

    def __init__(self, model: str | os.PathLike[str] = "edge", *, threads: int | None = None):
        self.folder = find_model(model)
        self.threads = thread_count(threads)
        is_name = model in BUNDLED or model in OFFICIAL  # A worker may keep these elsewhere.
        self._recipe = {"model": model if is_name else self.folder, "threads": threads}
        self._pipeline: Pipeline | None = None
        self._lock = threading.Lock()
        self._unpickled = False

    def __getstate__(self) -> dict[str, Any]:
        return self._recipe

    def __setstate__(self, state: dict[str, Any]) -> None:
        Parser.__init__(self, **state)
        self._unpickled = True

    @property
    def pipeline(self) -> Pipeline:
        """The model, which is opened on first use."""
        with self._lock:
            if self._pipeline is None:
                opener = _open_in_worker if self._unpickled else Pipeline
                self._pipeline = opener(self.folder, self.threads)
            return self._pipeline

    @property
    def lexicon(self) -> Lexicon:
        return self.pipeline.lexicon

    def parse(
        self,
        text: str | None,
        *,
        triggers: Sequence[TriggerLike] | None = None,
        frames: Iterable[str] | None = None,
        min_score: float = 0.0,
    ) -> Result:
        """Parse one text of any number of sentences.

        Args:
            triggers: Use these, and look for no others. Each is a character offset, a word,
                or a pair of one of those and a frame name.
            frames: Keep only the frames with these names.
            min_score: Keep only the frames that score at least this.

        Raises:
            InputError: The text is too long, a trigger is not in it, or a frame is unknown.
        """
        items = [Item(text, triggers=triggers)]
        return next(self.parse_many(items, frames=frames, min_score=min_score))

    def parse_many(
        self,
        items: Iterable[str | Item | None],
        *,
        triggers: Sequence[TriggerLike] | None = None,
        frames: Iterable[str] | None = None,
        min_score: float = 0.0,
    ) -> Iterator[Result]:
        """Parse texts in batches, and yield one result for each, in order, as they are ready.

        The arguments are those of `parse`, but a word in `triggers` need not be in every text.
        An item with no id gets its position, from 1. If an item is bad, or `items` raises, the
        results before it are yielded first.
        """
        if isinstance(items, str):
            raise InputError("parse_many takes several texts; use parse for one")
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        names = [frames] if isinstance(frames, str) else frames
        wanted = None if names is None else {self.lexicon.frame(name).name for name in names}
        return self._results(self._steps(items, triggers), wanted, min_score)

    def _results(
        self, steps: Iterator[_Step], wanted: set[str] | None, min_score: float
    ) -> Iterator[Result]:
        pipeline = self.pipeline
        size = 1

        def cost(step: _Step) -> float:
            # Just under a whole share, so that a batch takes in the end of its last item too.
            return 0.9999 / size if step.job else (len(step.result.text) + 500) / _MOST_HELD

        for batch in batches(steps, cost):
            started = perf_counter()
            jobs = {_question(step.job): step.job for step in batch if step.job}
            answers = pipeline.run(list(jobs.values()), wanted, min_score)
            findings = dict(zip(jobs, answers, strict=True))
            fitting = int(len(jobs) * _BATCH_SECONDS / (perf_counter() - started))
            size = max(1, min(fitting, size * 8, _MOST_WINDOWS))
            for result, job in batch:
                if job is None:
                    yield result
                else:
                    sentence, found = job[0].sentence, findings[_question(job)]
                    result.frames.extend(self._frame(result.text, sentence, f) for f in found)

    def _steps(
        self, items: Iterable[str | Item | None], triggers: Sequence[TriggerLike] | None
    ) -> Iterator[_Step]:
        for number, given in enumerate(items, 1):
            item = given if isinstance(given, Item) else Item(given)
            try:
                text = checked_text(item.text)
                name = number if item.id is None else item.id
                result = Result(name, text, list(sentences(text)), [], item.columns)
                own = triggers if item.triggers is None else item.triggers
                located = None if own is None else locate(text, own, required=own is not triggers)
                for job in plan(text, result.sentences, located, self.lexicon):
                    yield _Step(result, job)
            except InputError as error:
                raise InputError(f"{item.origin or f'item {number}'}: {error}") from None
            yield _Step(result, None)

    def _frame(self, text: str, sentence: Sentence, finding: Finding) -> Frame:
        def span(first: int, last: int) -> tuple[str, int, int]:
            start, end = sentence.starts[first], sentence.ends[last]
            return text[start:end], start, end

        frame = self.lexicon.frames[str(finding.frame)]
        elements = [
            Element(name, *span(first, last), name in frame.core)
            for name, first, last in finding.roles
        ]
        trigger = Span(*span(finding.word, finding.word))
        return Frame(frame.name, trigger, finding.unit, round(finding.score, 2), elements)


def _question(job: Job) -> Hashable:
    """Equal for the repeats of a sentence, which a batch parses only once."""
    (sentence, own), given = job
    return (sentence.words, sentence.spaced, own) if given is None else id(given)


def _open_in_worker(folder: Path, threads: int) -> Pipeline:
    """A worker unpickles the parser for every task, and should open the model only once."""
    return _open_once(folder, threads, folder.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _open_once(folder: Path, threads: int, changed: int) -> Pipeline:
    return Pipeline(folder, threads)


def plan(
    text: str,
    bounds: Iterable[Bounds],
    triggers: Sequence[tuple[int, str | None]] | None,
    lexicon: Lexicon,
) -> Iterator[Job]:
    """The windows of a text that need parsing, each with its share of the sorted `triggers`."""
    waiting = deque(triggers or ())
    for window in (window for one in bounds for window in windows(text, one)):
        if triggers is None:
            yield window, None
        elif given := _claim(window, waiting, lexicon):
            yield window, given
    if waiting:
        raise InputError(f"there is no word at the trigger offset {waiting[0][0]}")


def _claim(
    window: Window, waiting: deque[tuple[int, str | None]], lexicon: Lexicon
) -> list[Finding]:
    claimed = []
    while waiting:
        offset, frame = waiting[0]
        words = window.sentence.cover(offset, offset + 1)
        if not words or words[0] not in window.own:
            break
        waiting.popleft()
        claimed.append(Finding(words[0], lexicon.frame(frame).name if frame else None))
    return claimed
