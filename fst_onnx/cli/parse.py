import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from os.path import exists
from pathlib import Path
from typing import Any

import click

from ..corpus import writers
from ..corpus.output import Job, record_path
from ..corpus.page import page_writer
from ..corpus.readers import UNITS, ReadOptions, list_files, parse_trigger, read_items
from ..corpus.text import STDIN
from ..errors import InputError
from ..items import Item
from ..lexicon import DEFINITIONS_FILE, read_table
from ..models import EARLIER_WEIGHTS
from ..parser import Parser
from ..results import Result
from . import common

_FORMATS = ("pretty", "jsonl", "csv", "conllu", "html")


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "-i",
    "--input",
    "inputs",
    type=common.INPUT,
    multiple=True,
    help="A text, CSV, TSV or JSONL file, gzipped or not, or a folder of them. May be repeated.",
)
@click.option(
    "--input-format",
    type=click.Choice(["text", "csv", "tsv", "jsonl"], case_sensitive=False),
    help="[default: by each file's extension, or text]",
)
@click.option("--unit", type=click.Choice(UNITS), help="An item of a text file.  [default: line]")
@common.encoding_option
@click.option("--text-column", help="The column or field to parse.  [default: text or sentence]")
@click.option("--id-column", help="The column or field with each item's id.  [default: id]")
@click.option("--keep", multiple=True, help="Columns to copy to the output, or '*' for all.")
@common.output_options(_FORMATS)
@click.option("--frames", multiple=True, help="Keep only these frames, as Giving,Getting.")
@click.option(
    "--trigger",
    "triggers",
    multiple=True,
    help="Use this word, and look for no triggers. Add its frame as gave=Giving. May be repeated.",
)
@click.option("--trigger-column", help="The column or field with each item's own triggers.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.0, help="Drop frames below it.")
@common.model_option
@common.threads_option
def parse(texts: tuple[str, ...], inputs: tuple[Path, ...], **options: Any) -> None:
    """Find the frames in some text, in files, or in standard input.

    \b
    fst-onnx parse "Jaclyn gave the box to Mark."
    fst-onnx parse -i reviews.csv --keep date -o frames.csv
    fst-onnx parse -i books/ --unit paragraph -m fast -o frames.jsonl --resume
    """
    if inputs and texts:
        # The shell has expanded a pattern, as in `-i *.txt`.
        if stray := [text for text in texts if not exists(text)]:
            raise click.UsageError(f"give either text or -i, not both: {stray[0]!r} is no file")
        inputs, texts = (*inputs, *map(Path, texts)), ()
    if named := [text for text in texts if Path(text).suffix and exists(text)]:
        raise click.UsageError(f"{named[0]} is a file; to parse what is in it, use -i {named[0]}")
    if not inputs and not texts and sys.stdin.isatty():
        common.tell("Type a sentence and press Enter. Ctrl-D ends.")
    if options["triggers"] and options["trigger_column"]:
        raise click.UsageError("give either --trigger or --trigger-column, not both")

    output = options["output"]
    # A folder may hold this run's own output, but a file that no run made may be an input.
    ours = output if output and record_path(output).exists() else None
    files = [] if texts else list_files(inputs or [STDIN], leave_out=ours)
    destination = common.Destination.choose(options, _FORMATS, files)
    reading = ReadOptions(
        options["input_format"],
        options["unit"],
        options["encoding"],
        options["text_column"],
        options["id_column"],
        options["trigger_column"],
        common.split_names(options["keep"]),
    )
    several = len(inputs) > 1 or any(path.is_dir() for path in inputs)
    items: Iterator[Item] = chain(
        (Item(text, number) for number, text in enumerate(texts, 1)),
        read_items(files, reading, name_files=several, tell=common.tell, meter=destination.meter),
    )
    parser = Parser(options["model"], threads=options["threads"])
    frames = {parser.lexicon.frame(name).name for name in common.split_names(options["frames"])}
    control: dict[str, Any] = {
        "triggers": list(map(parse_trigger, options["triggers"])) or None,
        "frames": sorted(frames) or None,
        "min_score": options["min_score"],
    }
    if destination.format == "csv":
        first = list(islice(items, 1))
        kept = list(first[0].columns) if first else []
        writer, items = writers.csv_writer(kept), _same_columns(chain(first, items), kept)
    else:
        writer = _writer(destination, parser)
    job = Job(
        items,
        lambda item: (item.text, item.id, item.triggers, item.columns),
        lambda some: parser.parse_many(some, **control),
        writer,
        earlier_models=EARLIER_WEIGHTS.get(parser.folder, ()),
    )
    settings = {"model": parser.pipeline.manifest.identity}
    destination.write(job, settings | {f"choice of {name}": v for name, v in control.items()})


def _writer(destination: common.Destination, parser: Parser) -> writers.Writer[Result]:
    if destination.format == "html":
        return page_writer(**read_table(parser.folder / DEFINITIONS_FILE))
    if destination.format == "pretty":
        return destination.coloured(writers.pretty)
    return writers.Writer(writers.conllu if destination.format == "conllu" else writers.jsonl)


def _same_columns(items: Iterable[Item], kept: list[str]) -> Iterator[Item]:
    for item in items:
        if new := [name for name in item.columns if name not in kept]:
            raise InputError(
                f"{item.origin}: the column {new[0]!r} was not in the first item, so the CSV has "
                "no place for it; name the columns to --keep, or write JSONL"
            )
        yield item
