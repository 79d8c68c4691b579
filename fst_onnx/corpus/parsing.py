"""Parse texts or files into an output: the work of `fst-onnx parse`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._util.lines import STDIN, Meter
from ..formats import OUTPUTS, csv
from ..formats.base import ReadOptions, WriteOptions
from ..formats.records import parse_trigger
from ..models.catalog import DEFAULT_MODEL
from ..parser import Parser
from ..results import Result
from ..text.items import Item
from .destination import Destination
from .inputs import list_files, read_items
from .resume import WEIGHTS, Record
from .run import Run

log = logging.getLogger(__name__)


def parse_corpus(
    texts: Sequence[str],
    inputs: Sequence[Path],
    reading: ReadOptions,
    destination: Destination,
    *,
    model: str | None = None,
    lexicon: str | None = None,
    triggers: Sequence[str] = (),
    frames: Sequence[str] = (),
    min_score: float = 0.0,
    keep_empty: bool = False,
    **options: Any,
) -> None:
    """Parse `texts`, or else the files and folders in `inputs`, or else standard input.

    `options` are those of `Parser`. A resumed job's own choices are its defaults.
    """
    files = [] if texts else list_files(inputs or [STDIN], reading)
    destination, meter = destination.checked(OUTPUTS, files), Meter()
    several = len(inputs) > 1 or any(path.is_dir() for path in inputs)
    choices: dict[str, Any] = {
        "model": DEFAULT_MODEL,
        "lexicon": "extended",
        "unit": None,
        "keep_empty": not (frames or min_score),
        "columns": csv.COLUMNS + [csv.SOURCE_COLUMN] * several,
    }
    earlier = Record.of(destination.path, destination.resume)
    given = {"model": model, "lexicon": lexicon, "unit": reading.unit, "keep_empty": keep_empty}
    choices |= (earlier.choices if earlier else {}) | {k: v for k, v in given.items() if v}
    parser = Parser(choices["model"], lexicon=choices["lexicon"], **options)
    choices["model"] = parser.name

    asked: dict[str, Any] = {
        "triggers": list(map(parse_trigger, triggers)) or None,
        "frames": sorted({parser.lexicon.frame(name).name for name in frames}) or None,
        "min_score": min_score,
    }
    reading = replace(reading, unit=choices["unit"])
    items = chain(
        (Item(text, number) for number, text in enumerate(texts, 1)),
        read_items(files, reading, name_files=several, meter=meter),
    )
    first = list(islice(items, bool(reading.keep)))
    writing = WriteOptions(
        parser.folder,
        destination.colour,
        [name for item in first for name in item.columns],
        choices["columns"],
        choices["keep_empty"],
        earlier.lines(destination.path) if earlier and destination.path else (),
    )
    skipped = 0

    def process(some: Iterable[Item]) -> Iterator[Result]:
        nonlocal skipped
        for result in parser.parse_many(some, **asked):
            skipped += sum(bounds.skipped is not None for bounds in result.sentences)
            yield result

    settings = asked | parser.settings | {"keep_empty": choices["keep_empty"]}
    Run(
        chain(first, items),
        lambda item: (item.text, item.id, item.triggers, item.columns),
        process,
        OUTPUTS[destination.format].writer(writing),
        {WEIGHTS: parser.pipeline.manifest.identity}
        | {f"choice of {name}": value for name, value in settings.items()},
        files,
        meter,
        choices,
    ).write(destination)
    if skipped:
        count = "1 sentence was" if skipped == 1 else f"{skipped:,} sentences were"
        log.warning("%s skipped as not English; --any-language would parse them all.", count)
