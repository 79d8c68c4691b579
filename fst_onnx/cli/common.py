"""The options and the handling of output that several commands share."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import click

from ..corpus.bursts import bursts
from ..corpus.output import Job, check_target, to_file, to_stdout
from ..corpus.text import STDIN, Meter, extension
from ..corpus.writers import Writer
from ..errors import InputError
from ..locks import exclusive

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_EXTENSIONS = {"txt": "pretty", "htm": "html", "conll": "conllu", "ndjson": "jsonl"}

model_option = click.option(
    "-m", "--model", default="edge", help="edge, fast, small, base, or an exported folder."
)
threads_option = click.option(
    "--threads", type=click.IntRange(1), help="Cores to use.  [default: all allowed, up to 8]"
)
encoding_option = click.option("--encoding", default="utf-8", help="The input files' encoding.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def output_options(formats: Collection[str]) -> Callable[[F], F]:
    options = [
        click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to this file."),
        click.option(
            "-f",
            "--format",
            type=click.Choice(list(formats), case_sensitive=False),
            help="[default: by the output's extension; pretty on a terminal; jsonl in a pipe]",
        ),
        click.option("--resume", is_flag=True, help="Go on with an output that was cut short."),
        click.option("--overwrite", is_flag=True, help="Replace an existing output."),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress bar."),
    ]

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@dataclass
class Destination:
    """The values of `output_options`, checked against the inputs."""

    path: Path | None
    format: str
    resume: bool
    quiet: bool
    inputs: Sequence[Path]
    meter: Meter = field(default_factory=Meter)

    @classmethod
    def choose(
        cls, options: Mapping[str, Any], formats: Collection[str], inputs: Sequence[Path]
    ) -> "Destination":
        path = None if options["output"] == STDIN else options["output"]
        name = options["format"]
        if path:
            check_target(path, inputs, resume=options["resume"], overwrite=options["overwrite"])
            name = name or _EXTENSIONS.get(extension(path), extension(path))
            if name not in formats:
                raise InputError(f"{path}: name its format with --format: {', '.join(formats)}")
        elif options["resume"]:
            raise InputError("--resume needs the output file: add -o FILE")
        name = name or ("pretty" if sys.stdout.isatty() else "jsonl")
        return cls(path, name, options["resume"], options["quiet"], inputs)

    def coloured(self, view: Callable[[T], Iterable[str]]) -> Writer[T]:
        """A writer that shows a view's colours only on a terminal."""
        if not self.path and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
            return Writer(view)
        return Writer(lambda result: map(click.unstyle, view(result)))

    def write(self, job: Job[Any, Any], settings: Mapping[str, object]) -> None:
        if self._piped:
            process = job.process
            job = replace(job, process=lambda items: (r for b in bursts(items) for r in process(b)))
        # Results that scroll by on the terminal are progress enough.
        hidden = self.path or not sys.stdout.isatty()
        if self.inputs and hidden and not self.quiet and sys.stderr.isatty():
            job = replace(job, progress=self._progress)
        if self.path:
            with exclusive(self.path):
                to_file(job, self.path, {**settings, "format": self.format}, resume=self.resume)
        else:
            to_stdout(job)

    @property
    def _piped(self) -> bool:
        return any(path == STDIN or not path.is_file() for path in self.inputs)

    def _progress(self, results: Iterable[T], done: int) -> Iterator[T]:
        from tqdm import tqdm

        if self._piped:
            yield from tqdm(results, initial=done, unit=" items")
            return
        total = sum(path.stat().st_size for path in self.inputs)
        shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
        with tqdm(
            total=total, initial=self.meter.done, bar_format=shape, smoothing=0, miniters=0
        ) as bar:
            for count, result in enumerate(results, done + 1):
                yield result
                bar.set_postfix_str(f"{count} items", refresh=False)
                bar.update(self.meter.done - bar.n)


def split_names(values: Iterable[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def tell(message: str) -> None:
    click.echo(message, err=True)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in columns: the first flush left and the others flush right."""
    cells = [[f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells
    )
