import json
from pathlib import Path
from typing import Any

import click

from ..parser import Parser
from . import common


@click.command()
@click.option("--split", type=click.Choice(["dev", "test", "train"]), default="test")
@click.option("--data", type=common.FILE, help="Score on this JSONL file instead of FrameNet.")
@click.option(
    "--spelling",
    type=click.Choice(["original", "natural", "lower"]),
    default="original",
    help="Rewrite the sentences as people write, or in lower case.",
)
@click.option(
    "--limit", type=click.IntRange(1), help="Use only this many sentences, spread evenly."
)
@click.option(
    "--lexicon",
    type=common.lexicon_choice,
    help="[default: framenet, as the paper's protocol has it, or extended with --data]",
)
@common.words_option
@common.json_option
@common.model_option
@common.threads_option
def evaluate(
    split: str,
    data: Path | None,
    spelling: str,
    limit: int | None,
    lexicon: str | None,
    as_json: bool,
    model: str,
    **options: Any,
) -> None:
    """Score a model on FrameNet 1.7: each stage given gold inputs, and end to end.

    \b
    python -m nltk.downloader framenet_v17
    fst-onnx evaluate --split dev
    """
    from ..evaluation.accuracy import evaluate

    parser = Parser(model, lexicon=lexicon or ("extended" if data else "framenet"), **options)
    scores = evaluate(parser, split=split, data=data, spelling=spelling, limit=limit)
    source = str(data or split)
    if as_json:
        click.echo(json.dumps({"model": model, "data": source, **scores}))
        return
    rows: list[list[object]] = [
        [f"{model}, {source}, {scores.pop('sentences')} sentences", "Precision", "Recall", "F1"]
    ]
    for kind, stages in scores.items():
        title = kind.replace("_", " ").capitalize()
        rows += [[f"{title}: {stage}", *map(float, s.values())] for stage, s in stages.items()]
    click.echo(common.table(rows))
