"""The `fst-onnx` command. Each subcommand reads its options, calls the library and prints."""

import errno
import logging
from typing import Any

import click

from .. import __version__
from .._util.terminal import one_line
from ..errors import FstError
from .benchmark import benchmark
from .common import tell
from .evaluate import evaluate
from .export import export
from .finetune import finetune
from .frames import frames
from .link import link
from .parse import parse


class _Messages(logging.Handler):
    """Shows what the library logs, such as a first use's export, on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(one_line(record.getMessage()))


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log, handler = logging.getLogger("fst_onnx"), _Messages()
        log.addHandler(handler)
        ctx.call_on_close(lambda: log.removeHandler(handler))
        try:
            return super().invoke(ctx)
        except FstError as error:
            raise click.ClickException(one_line(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly.
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(one_line(f"{where}{error.strerror or error}")) from error


@click.group(
    cls=_Group,
    commands=[parse, frames, link, evaluate, benchmark, export, finetune],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="fst-onnx")
def main() -> None:
    """FrameNet parsing on a CPU: who did what to whom."""
