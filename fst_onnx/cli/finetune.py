from pathlib import Path

import click

from ..models import needs_extra
from ..runtime import thread_count
from . import common

_FILE = click.Path(exists=True, dir_okay=False)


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
    "--train", type=_FILE, multiple=True, help="Your annotations, as `parse` writes them."
)
@click.option("--dev", type=_FILE, help="Annotations to score on.  [default: a tenth of --train]")
@click.option(
    "--inventory",
    help="framenet, propbank, a folder of PropBank frame files, or a JSON file of frames.  "
    "[default: that of --from]",
)
@click.option(
    "--framenet/--no-framenet",
    default=None,
    help="Train on FrameNet.  [default: unless --train or another inventory is given]",
)
@click.option("--exemplars/--no-exemplars", default=True, help="Mix in FrameNet's exemplars.")
@click.option("--propbank", is_flag=True, help="Begin with the examples in PropBank's frame files.")
@click.option("--conll", type=_FILE, multiple=True, help="Begin with PropBank in CoNLL columns.")
@click.option(
    "--teacher", help="A better model to learn from, on text that is not fully annotated."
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
    start: str,
    output: Path,
    minutes: float,
    train: tuple[str, ...],
    dev: str | None,
    inventory: str | None,
    framenet: bool | None,
    exemplars: bool,
    propbank: bool,
    conll: tuple[str, ...],
    teacher: str | None,
    batch: int | None,
    checks: int,
    device: str | None,
    threads: int | None,
) -> None:
    """Train a T5 or an encode-once checkpoint, for `export` to turn into a model.

    \b
    fst-onnx finetune --from fast --train mine.jsonl --minutes 10 -o my-checkpoint
    fst-onnx finetune --from google-t5/t5-small --minutes 480 -o t5-checkpoint
    """
    with needs_extra("export", "finetune"):
        from fst_onnx_export.training.recipe import Recipe, finetune

    if framenet is None:
        framenet = not train and inventory in (None, "framenet")
    chosen = Recipe(start, train, dev, inventory, framenet, exemplars, propbank, conll, teacher)
    progress = finetune(
        chosen,
        output,
        minutes=minutes,
        checks=checks,
        device=device,
        threads=thread_count(threads),
        scale=batch,
    )
    common.tell(
        f"Trained for {progress.seconds / 60:.1f} minutes. The best checkpoint is in {output}; "
        f"next, run: fst-onnx export {output} -o MODEL"
    )
