from pathlib import Path

import click

from .._util.extras import needs_extra
from ..models.catalog import resolve
from . import common


@click.command()
@click.argument("checkpoint")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), required=True, help="A new folder."
)
@click.option("--precision", type=click.Choice(["int8", "fp32"]), default="int8")
@click.option("--revision", help="The tag or commit of a checkpoint on the hub.")
@click.option("--licence", help="The weights' licence, for the manifest.")
@click.option(
    "--language",
    type=str.lower,
    metavar="CODE",
    help="The language that it parses. With en, sentences in other languages are skipped.",
)
def export(checkpoint: str, output: Path, precision: str, **stated: str | None) -> None:
    """Turn a fine-tuned checkpoint, as a folder or hub name, into a model folder.

    \b
    fst-onnx export my-checkpoint -o my-model
    fst-onnx parse -m my-model "Jaclyn gave the box to Mark."
    """
    with needs_extra("export", "export"):
        from fst_onnx_export.convert import convert

    report = convert(resolve(checkpoint, **stated), output, precision=precision)
    sizes = {**report.sizes, "total": sum(report.sizes.values())}
    click.echo(common.table([[name, f"{size / 1e6:.2f} MB"] for name, size in sizes.items()]))
    click.echo(
        f"Agreement with torch: relative error at most {report.error:.2g}; "
        f"the same top output in {report.agreement:.0%} of the rows checked."
    )
