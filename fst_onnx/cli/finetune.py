from pathlib import Path
from typing import Any

import click

from .._util.extras import needs_extra
from .._util.threads import thread_count
from . import common

_FILE = click.Path(exists=True, dir_okay=False)


def _eights(context: click.Context, option: click.Parameter, width: int | None) -> int | None:
    if width and width % 8:
        raise click.BadParameter("give a multiple of 8")
    return width


@click.command()
@click.option(
    "--from",
    "start",
    default="edge",
    help="A model name, an exported folder, or a T5, BERT or RoBERTa checkpoint or hub name.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The checkpoint folder. Run the same command again to resume.",
)
@click.option("--minutes", type=click.FloatRange(0, min_open=True), default=60, help="Time budget.")
@click.option(
    "--steps", type=click.IntRange(1), help="A budget in place of time, to be repeatable."
)
@click.option(
    "--seed", type=click.IntRange(0, 10**6), default=0, help="Decides all that is random."
)
@click.option(
    "--train", type=_FILE, multiple=True, help="Your annotations, as `parse` writes them."
)
@click.option("--dev", type=_FILE, help="Annotations to score on.  [default: a tenth of --train]")
@click.option(
    "--inventory",
    help="framenet, propbank, a folder of PropBank frame files, or a JSON file of frames.  "
    "[default: that of --from]",
)
@click.option("--add-frames", type=_FILE, help="A JSON file of frames to add to the model's own.")
@click.option(
    "--framenet/--no-framenet",
    default=None,
    help="Train on FrameNet.  [default: if the model has its frames]",
)
@click.option(
    "--most-lost",
    type=click.FloatRange(0, 1),
    default=0.02,
    help="Keep no checkpoint that loses more than this on FrameNet's dev set.",
)
@click.option("--exemplars/--no-exemplars", default=True, help="Mix in FrameNet's exemplars.")
@click.option("--propbank", is_flag=True, help="Begin with the examples in PropBank's frame files.")
@click.option("--conll", type=_FILE, multiple=True, help="Begin with PropBank in CoNLL columns.")
@click.option(
    "--teacher",
    "teachers",
    multiple=True,
    help="A better model to learn from. An encode-once model can learn the mean of several.",
)
@click.option("--layers", type=click.IntRange(1), help="Cut the encoder down to this many layers.")
@click.option("--inner", type=click.IntRange(1), help="Cut its feed-forward blocks to this width.")
@click.option(
    "--head", type=click.IntRange(8), callback=_eights, help="The width of the element head."
)
@click.option("--heads-from", help="Start the encoder with this encode-once model's heads.")
@click.option(
    "--freeze", type=click.IntRange(0), default=0, help="Leave this many lower layers as they are."
)
@click.option(
    "--batch",
    type=click.IntRange(1),
    help="Make batches this many times larger.  [default: 1 on a CPU, 8 on a GPU]",
)
@click.option("--checks", type=click.IntRange(1), default=10, help="How often to score on dev.")
@click.option("--device", help="A torch device.  [default: cuda if there is one, or cpu]")
@common.threads_option
def finetune(
    output: Path,
    minutes: float,
    steps: int | None,
    most_lost: float,
    batch: int | None,
    checks: int,
    device: str | None,
    threads: int | None,
    **choices: Any,
) -> None:
    """Train a T5 or an encode-once checkpoint, for `export` to turn into a model.

    \b
    fst-onnx finetune --from fast --train mine.jsonl --minutes 10 -o my-checkpoint
    fst-onnx finetune --from google-t5/t5-small --minutes 480 -o t5-checkpoint
    """
    with needs_extra("export", "finetune"):
        from fst_onnx_export.training.loop import Budget
        from fst_onnx_export.training.recipe import Recipe
        from fst_onnx_export.training.run import finetune

    progress = finetune(
        Recipe(**choices),
        output,
        Budget(minutes, steps, checks, most_lost),
        device=device,
        threads=thread_count(threads),
        scale=batch,
    )
    if progress.best < 0:
        raise click.ClickException(
            f"every checkpoint lost more than {most_lost} on FrameNet's dev set, so none was kept; "
            "train for longer in a new folder, or raise --most-lost"
        )
    rows: list[list[object]] = [
        [f"{name} dev: {stage}", figure, progress.kept[name][stage]]
        for name, scores in progress.before.items()
        for stage, figure in scores.items()
        if name in progress.kept
    ]
    click.echo(common.table([["", "Before", "After"], *rows]) if rows else "", nl=bool(rows))
    common.tell(
        f"Trained for {progress.seconds / 60:.1f} minutes. The best checkpoint is in {output}; "
        f"next, run: fst-onnx export {output} -o MODEL"
    )
