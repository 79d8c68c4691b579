"""The options and the printing that several commands share."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from .._util.lines import STDIN
from ..corpus.destination import Destination
from ..lexicon.additions import LEXICONS
from ..models.catalog import CATALOG, DEFAULT_MODEL

INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

MODELS = f"{', '.join(CATALOG)}, or an exported folder."

model_option = click.option("-m", "--model", default=DEFAULT_MODEL, help=MODELS)
threads_option = click.option(
    "--threads", type=click.IntRange(1), help="Cores to use.  [default: all allowed, up to 8]"
)
lexicon_choice = click.Choice(LEXICONS, case_sensitive=False)
words_option = click.option(
    "--words", type=FILE, help="Your own lexical units: a table with the columns unit and frame."
)
encoding_option = click.option("--encoding", default="utf-8", help="The input files' encoding.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def output_options[F: Callable[..., Any]](formats: Collection[str]) -> Callable[[F], F]:
    options = [
        click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to this file."),
        click.option(
            "-f",
            "--format",
            type=click.Choice(list(formats), case_sensitive=False),
            help="[default: by the output's extension; pretty on a terminal; jsonl in a pipe]",
        ),
        click.option("--resume", is_flag=True, help="Go on with an output that was cut short."),
        click.option(
            "--new-weights", is_flag=True, help="Resume although the model's weights have changed."
        ),
        click.option("--overwrite", is_flag=True, help="Replace an existing output."),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress bar."),
    ]

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def destination(options: dict[str, Any]) -> Destination:
    """Take the values of `output_options` out of a command's options."""
    path, name = options.pop("output"), options.pop("format")
    flags = {flag: options.pop(flag) for flag in ("resume", "overwrite", "quiet", "new_weights")}
    return Destination(None if path == STDIN else path, name or "", **flags)


def split_names(values: Iterable[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def tell(message: str) -> None:
    click.echo(message, err=True)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in columns: the first flush left and the others flush right."""
    cells = [[f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)])
        for row in cells
    )
