"""The way in: texts to results."""

import threading
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from ._util.batching import batches
from ._util.threads import thread_count
from .errors import InputError
from .lexicon.additions import LEXICONS, OwnWords, Pairs, Words, read_words
from .lexicon.framenet import is_core
from .lexicon.frames import Lexicon
from .lexicon.phrases import Finding
from .models.catalog import CATALOG, DEFAULT_MODEL, ModelName
from .models.store import find_model
from .pipeline import Pipeline, Request, plan
from .results import Element, Frame, NotEnglish, Result, Span
from .text.items import Item, TriggerLike, checked_text, listed
from .text.language import is_foreign
from .text.offsets import locate
from .text.sentences import sentences
from .text.words import Sentence

# A batch grows while it takes less than this, so that results keep coming on a slow device.
_BATCH_SECONDS = 1.0
_MOST_WINDOWS = 512
_MOST_HELD = 1_000_000  # Characters of finished items that may wait for a batch to fill.


class _Step(NamedTuple):
    """A window to parse into a result or, with no request, the signal that the result is whole."""

    result: Result
    request: Request | None


class Parser:
    """Finds frames in English text. Threads may share it, and it can be pickled to workers.

    Args:
        model: "fast", "edge", "small", "base", or a folder made by `fst-onnx export`.
        threads: How many cores to use. By default, those that the process may use, up to 8.
        lexicon: "extended" adds everyday words and senses to FrameNet's. "framenet" does not.
        words: Your own lexical units: a CSV or TSV file with the columns `unit` and `frame`, or
            pairs or a mapping such as `{"yeet.v": "Cause_motion"}`.
        any_language: Parse even a sentence that is clearly not English, with an English model.

    Raises:
        InputError: A unit in `words` is malformed, or its frame is unknown.
        ModelError: There is no such model. A damaged one raises this on first use.
        SetupError: "small" or "base" is not in the cache yet, and the export extra is missing.
    """

    def __init__(
        self,
        model: ModelName = DEFAULT_MODEL,
        *,
        threads: int | None = None,
        lexicon: str = "extended",
        words: Words | None = None,
        any_language: bool = False,
    ):
        if lexicon not in LEXICONS:
            raise InputError(f"lexicon must be {' or '.join(LEXICONS)}, not {lexicon!r}")
        self.folder = find_model(model)
        self.threads = thread_count(threads)
        # A worker on another machine keeps a named model in another folder.
        self.name = str(model if model in CATALOG else self.folder)
        self._units = lexicon, read_words(() if words is None else words)
        pairs = [(unit, frame) for _, unit, frame in self._units[1]]
        self.settings = {"lexicon": lexicon, "words": pairs, "any_language": any_language}
        """The arguments that, with the model, decide the results."""
        self._recipe = {"model": self.name, "threads": threads, **self.settings}
        self._pipeline: Pipeline | None = None
        self._lock = threading.Lock()
        self._unpickled = False
        if self._units[1]:  # A mistake in the list is then reported here, and not on first use.
            OwnWords(self._units[1], Lexicon.load(self.folder))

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
                self._pipeline = opener(self.folder, self.threads, *self._units)
            return self._pipeline

    @property
    def lexicon(self) -> Lexicon:
        return self.pipeline.lexicon

    def parse(
        self,
        text: str | None,
        *,
        triggers: Iterable[TriggerLike] | None = None,
        frames: Iterable[str] | None = None,
        min_score: float = 0.0,
    ) -> Result:
        """Parse one text of any number of sentences.

        Args:
            text: A missing value, such as None or NaN, counts as empty.
            triggers: Use these, and look for no others. Each is a character offset, a `Span`, a
                word or phrase, or a pair of one of those and a frame name.
            frames: Keep only the frames with these names.
            min_score: Keep only the frames that score at least this.

        Returns:
            The text's sentences and frames, with offsets into the text as it was given.

        Raises:
            InputError: The text is too long, a trigger is not in it, or a frame is unknown.
        """
        items = [Item(text, triggers=listed(triggers))]
        return next(self.parse_many(items, frames=frames, min_score=min_score))

    def parse_many(
        self,
        items: Iterable[str | Item | None],
        *,
        triggers: Iterable[TriggerLike] | None = None,
        frames: Iterable[str] | None = None,
        min_score: float = 0.0,
    ) -> Iterator[Result]:
        """Parse texts in batches, and yield one result for each, in order, as they are ready.

        Args:
            items: Texts, missing values or `Item`s. They are walked once, a batch ahead.
            triggers: As in `parse`, for items with none of their own. A word need not be in
                every text.
            frames: As in `parse`.
            min_score: As in `parse`.

        Yields:
            A result for each item. One with no id gets its position, from 1.

        Raises:
            InputError: As in `parse`, naming the item. The results before it are yielded first,
                as they are when `items` raises.
        """
        if isinstance(items, str):
            raise InputError("parse_many takes several texts; use parse for one")
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        names = [frames] if isinstance(frames, str) else frames
        wanted = None if names is None else {self.lexicon.frame(name).name for name in names}
        return self._results(self._steps(items, listed(triggers)), wanted, min_score)

    def _results(
        self, steps: Iterator[_Step], wanted: set[str] | None, min_score: float
    ) -> Iterator[Result]:
        pipeline = self.pipeline
        size = 1

        def cost(step: _Step) -> float:
            # `size` windows add up to just under 1. The batch then also takes the step that ends
            # its last item, and that result need not wait for the next batch.
            return 0.9999 / size if step.request else (len(step.result.text) + 500) / _MOST_HELD

        for batch in batches(steps, cost):
            started = perf_counter()
            requests = {_question(step.request): step.request for step in batch if step.request}
            answers = pipeline.run(list(requests.values()), wanted, min_score)
            findings = dict(zip(requests, answers, strict=True))
            fitting = int(len(requests) * _BATCH_SECONDS / (perf_counter() - started))
            size = max(1, min(fitting, size * 8, _MOST_WINDOWS))
            for result, request in batch:
                if request is None:
                    yield result
                else:
                    sentence, found = request.window.sentence, findings[_question(request)]
                    result.frames.extend(self._frame(result.text, sentence, f) for f in found)

    def _steps(
        self, items: Iterable[str | Item | None], triggers: Sequence[TriggerLike] | None
    ) -> Iterator[_Step]:
        english_only = self.pipeline.manifest.language == "en" and not self.settings["any_language"]
        for number, given in enumerate(items, 1):
            item = given if isinstance(given, Item) else Item(given)
            try:
                text = checked_text(item.text)
                name = number if item.id is None else item.id
                bounds = list(sentences(text))
                result = Result(name, text, bounds, [], item.columns, item.source_file)
                own = triggers if item.triggers is None else listed(item.triggers)
                located = None if own is None else locate(text, own, required=own is not triggers)
                read = _read(result, english_only and located is None)
                for request in plan(read, located, self.lexicon):
                    yield _Step(result, request)
            except InputError as error:
                raise InputError(f"{item.origin or f'item {number}'}: {error}") from None
            yield _Step(result, None)

    def _frame(self, text: str, sentence: Sentence, finding: Finding) -> Frame:
        def span(first: int, last: int) -> tuple[str, int, int]:
            start, end = sentence.starts[first], sentence.ends[last]
            return text[start:end], start, end

        frame = self.lexicon.frames[str(finding.frame)]
        elements = [
            Element(name, *span(first, last), is_core(frame, name))
            for name, first, last in finding.roles
        ]
        parts = tuple(Span(*span(at, at)) for at in finding.places) if finding.is_split else ()
        last = finding.places[-1] if finding.places and not parts else finding.word
        trigger = Span(*span(finding.start, last))
        unit, origin = (finding.unit.unit, finding.unit.origin) if finding.unit else (None, None)
        return Frame(frame.name, trigger, unit, round(finding.score, 2), elements, parts, origin)


def _read(result: Result, english_only: bool) -> Iterator[Sentence]:
    """The sentences to parse. The others are marked in the result."""
    for index, bounds in enumerate(result.sentences):
        sentence = Sentence.read(result.text, *bounds)
        if english_only and is_foreign(sentence.words):
            result.sentences[index] = NotEnglish(*bounds)
        else:
            yield sentence


def _question(request: Request) -> Hashable:
    """Equal for the repeats of a sentence, which a batch parses only once."""
    (sentence, own), given = request
    return (sentence.words, sentence.spaced, own) if given is None else id(given)


def _open_in_worker(folder: Path, threads: int, lexicon: str, words: Pairs) -> Pipeline:
    """A worker unpickles the parser for every task, and should open the model only once."""
    return _open_once(folder.stat().st_mtime_ns, folder, threads, lexicon, words)


@lru_cache(maxsize=2)
def _open_once(changed: int, *arguments: Any) -> Pipeline:
    return Pipeline(*arguments)
