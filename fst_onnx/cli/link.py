import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..corpus.output import Job
from ..corpus.text import STDIN
from ..corpus.writers import Writer
from ..linking import CaseFrame, Linked, Linker, read_case_frames, writers
from ..linking.evaluation import evaluate
from ..linking.linker import CANDIDATES
from ..linking.methods import METHODS
from . import common

_FORMATS = ("pretty", "jsonl", "csv")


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
@common.output_options(_FORMATS)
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
    files = inputs or (STDIN,)
    destination = common.Destination.choose(options, _FORMATS, files)
    settings = {name: options[name] for name in ("method", "obligatory", "object_case")}
    settings["cases"] = common.split_names([options["cases"] or ""]) or None
    settings["top"] = CANDIDATES if score else options["top"]
    linker = Linker(
        vectors=options["vectors"],
        encoder=options["encoder"],
        threads=options["threads"],
        **settings,
    )
    read = (
        one
        for path in files
        for one in read_case_frames(
            path,
            format=options["input_format"],
            encoding=options["encoding"],
            meter=destination.meter,
        )
    )
    case_frames = (
        replace(one, id=number) if one.id is None else one
        for number, one in enumerate(read, 1)
        if split in (None, one.split)
    )
    if score:
        scores = evaluate(linker, case_frames)
        rows = [[name, "-" if value is None else value] for name, value in scores.items()]
        click.echo(json.dumps(scores) if options["format"] == "jsonl" else common.table(rows))
        return

    unlinked = 0

    def process(some: Iterable[CaseFrame]) -> Iterator[Linked]:
        nonlocal unlinked
        for linked in linker.link_many(some):
            unlinked += linked.error is not None
            yield linked

    views = {"pretty": destination.coloured(writers.pretty), "csv": writers.CSV}
    writer = views.get(destination.format) or Writer(writers.jsonl)
    job = Job(case_frames, lambda c: (c.id, c.language, c.predicate, c.cases), process, writer)
    destination.write(job, {"set of vectors": linker.identity, **settings})
    if unlinked:
        common.tell(f"{unlinked} case frames have no links, because their verb has no vector.")
