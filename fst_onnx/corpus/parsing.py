"""Parse texts or files into an output: the work of `fst-onnx parse`."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._util.lines import STDIN, Meter
from ..formats import OUTPUTS
from ..formats.base import ReadOptions, WriteOptions
from ..formats.records import parse_trigger
from ..parser import Parser
from ..text.items import Item
from .destination import Destination
from .inputs import list_files, read_items
from .resume import record_path
from .run import Run


def parse_corpus(
    texts: Sequence[str],
    inputs: Sequence[Path],
    reading: ReadOptions,
    destination: Destination,
    *,
    model: str,
    threads: int | None = None,
    triggers: Sequence[str] = (),
    frames: Sequence[str] = (),
    min_score: float = 0.0,
) -> None:
    """Parse `texts`, or else the files and folders in `inputs`, or else standard input."""
    output = destination.path
    # A folder may hold this run's own output, but a file that no run made may be an input.
    ours = output if output and record_path(output).exists() else None
    files = [] if texts else list_files(inputs or [STDIN], leave_out=ours)
    destination, meter = destination.checked(OUTPUTS, files), Meter()
    parser = Parser(model, threads=threads)
    choices: dict[str, Any] = {
        "triggers": list(map(parse_trigger, triggers)) or None,
        "frames": sorted({parser.lexicon.frame(name).name for name in frames}) or None,
        "min_score": min_score,
    }
    several = len(inputs) > 1 or any(path.is_dir() for path in inputs)
    items = chain(
        (Item(text, number) for number, text in enumerate(texts, 1)),
        read_items(files, reading, name_files=several, meter=meter),
    )
    first = list(islice(items, bool(reading.keep)))
    kept = [name for item in first for name in item.columns]
    settings = {f"choice of {name}": value for name, value in choices.items()}
    Run(
        chain(first, items),
        lambda item: (item.text, item.id, item.triggers, item.columns),
        lambda some: parser.parse_many(some, **choices),
        OUTPUTS[destination.format].writer(WriteOptions(parser.folder, destination.colour, kept)),
        {"model": parser.pipeline.manifest.identity, **settings},
        files,
        meter,
    ).write(destination)
