import sys
from os.path import exists
from pathlib import Path
from typing import Any

import click

from ..corpus.inputs import is_file_name
from ..corpus.parsing import parse_corpus
from ..formats import INPUTS, OUTPUTS
from ..formats.base import UNITS, ReadOptions
from ..models.catalog import DEFAULT_MODEL
from . import common

_READING = "header", "quotes", "unit", "encoding", "text_column", "id_column", "trigger_column"


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "-i",
    "--input",
    "inputs",
    type=common.INPUT,
    multiple=True,
    help="A text, CSV, TSV, JSONL or CoNLL-U file, gzipped or not, or a folder. May be repeated.",
)
@click.option(
    "--input-format",
    type=click.Choice(list(INPUTS), case_sensitive=False),
    help="[default: by each file's extension, or text]",
)
@click.option(
    "--unit",
    type=click.Choice(UNITS),
    help="An item of a text file.  [default: a line, or a paragraph of hard-wrapped prose]",
)
@common.encoding_option
@click.option("--text-column", help="The column or field to parse.  [default: text or sentence]")
@click.option("--id-column", help="The column or field with each item's id.  [default: id]")
@click.option("--keep", multiple=True, help="Columns to copy to the output, or '*' for all.")
@click.option(
    "--header/--no-header",
    default=None,
    help="Whether a table's first row is names. With none, its columns are 1, 2 and so on.",
)
@click.option(
    "--quotes/--no-quotes",
    default=None,
    help="Whether quotes around a cell are the table's or the text's.  [default: by the file]",
)
@common.output_options(OUTPUTS)
@click.option("--frames", multiple=True, help="Keep only these frames, as Giving,Getting.")
@click.option(
    "--trigger",
    "triggers",
    multiple=True,
    help="Use this word or phrase, or @offset, and look for no triggers. "
    "Add its frame as gave=Giving. May be repeated.",
)
@click.option("--trigger-column", help="The column or field with each item's own triggers.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.0, help="Drop frames below it.")
@click.option("--keep-empty", is_flag=True, help="In CSV, keep items that a filter has emptied.")
@click.option("--any-language", is_flag=True, help="Parse even sentences that are not English.")
@click.option(
    "--lexicon",
    type=common.lexicon_choice,
    help="With or without the words that FrameNet lacks.  [default: extended]",
)
@common.words_option
@click.option("-m", "--model", help=f"{common.MODELS}  [default: {DEFAULT_MODEL}]")
@common.threads_option
def parse(texts: tuple[str, ...], inputs: tuple[Path, ...], **options: Any) -> None:
    """Find the frames in some text, in files, or in standard input.

    \b
    fst-onnx parse "Jaclyn gave the box to Mark."
    fst-onnx parse -i reviews.csv --keep date -o frames.csv
    fst-onnx parse -i books/ -o frames.jsonl --resume
    """
    if inputs and texts:
        # The shell has expanded a pattern, as in `-i *.txt`.
        if stray := [text for text in texts if not exists(text)]:
            raise click.UsageError(f"give either text or -i, not both: {stray[0]!r} is no file")
        inputs, texts = (*inputs, *map(Path, texts)), ()
    for text in texts:
        if exists(text):
            raise click.UsageError(f"{text} is a path; to parse what is in it, use -i {text}")
        if text.split() == [text] and is_file_name(Path(text)):
            raise click.UsageError(f"there is no file {text}; a file is read with -i")
    if not inputs and not texts and sys.stdin.isatty():
        common.tell("Type a sentence and press Enter. Ctrl-D ends.")
    if options["triggers"] and options["trigger_column"]:
        raise click.UsageError("give either --trigger or --trigger-column, not both")

    reading = ReadOptions(
        format=options.pop("input_format"),
        keep=common.split_names(options.pop("keep")),
        **{name: options.pop(name) for name in _READING},
    )
    destination = common.destination(options)
    options["frames"] = common.split_names(options["frames"])
    parse_corpus(texts, inputs, reading, destination, **options)
