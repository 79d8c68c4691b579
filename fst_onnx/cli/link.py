import json
import sys
from pathlib import Path
from typing import Any

import click

from .._util.lines import STDIN
from ..linking import Linker
from ..linking.evaluation import evaluate
from ..linking.files import CaseFrameFiles, link_corpus
from ..linking.linker import CANDIDATES
from ..linking.methods import METHODS
from ..linking.writers import WRITERS
from . import common


@click.command()
@click.option(
    "-i",
    "--input",
    "inputs",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    multiple=True,
    help="Case frames as JSONL or Kyoto XML, gzipped or not. May be repeated.",
)
@click.option(
    "--input-format",
    type=click.Choice(["jsonl", "xml"], case_sensitive=False),
    help="[default: by each file's extension, or jsonl]",
)
@common.encoding_option
@common.output_options(WRITERS)
@click.option("--method", type=click.Choice(METHODS, case_sensitive=False), default=METHODS[0])
@click.option("--top", type=click.IntRange(1, CANDIDATES), default=10, help="Links to give.")
@click.option("--cases", help="The cases to use.  [default: ga,wo,ni,to,de for ja; otherwise all]")
@click.option("--obligatory", help="The subject's case, always aligned.  [default: ga or subj]")
@click.option("--object-case", help="The direct object's case.  [default: wo or obj]")
@click.option(
    "--vectors",
    type=common.FILE,
    nargs=2,
    metavar="SOURCE.vec ENGLISH.vec",
    help="Use aligned word vectors in place of the encoder.",
)
@click.option("--encoder", help="Another multilingual BERT sentence encoder: hub name or folder.")
@click.option("--evaluate", "score", is_flag=True, help="Print scores against the gold links.")
@click.option("--split", help="Use only the records of this split, such as dev or test.")
@common.threads_option
def link(inputs: tuple[Path, ...], score: bool, split: str | None, **options: Any) -> None:
    """Rank FrameNet frames for another language's case frames, and align their cases.

    \b
    fst-onnx link -i kyoto-univ-web-cf-2.0.xml.gz -o links.jsonl
    fst-onnx link -i gold.jsonl --evaluate --split test
    """
    if not inputs and sys.stdin.isatty():
        raise click.UsageError("give the case frames with -i FILE, or on standard input")
    if score and options["output"]:
        raise click.UsageError("--evaluate prints its scores, and takes no --output")
    files, destination = inputs or (STDIN,), common.destination(options)
    source = CaseFrameFiles(files, options.pop("input_format"), options.pop("encoding"), split)
    options["cases"] = common.split_names([options["cases"] or ""]) or None
    if score:
        scores = evaluate(Linker(**options), source)
        rows = [[name, "-" if value is None else value] for name, value in scores.items()]
        click.echo(json.dumps(scores) if destination.format == "jsonl" else common.table(rows))
    else:
        link_corpus(source, destination, **options)
