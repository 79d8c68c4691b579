"""Where a run writes, and the checks that keep it from destroying anything."""

import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from .._util.lines import STDIN
from ..errors import InputError
from ..formats import OUTPUTS, format_of
from .resume import record_path


@dataclass(frozen=True)
class Destination:
    """A file or, with no `path`, standard output. `format` may be left to `checked`."""

    path: Path | None = None
    format: str = ""
    resume: bool = False
    overwrite: bool = False
    quiet: bool = False
    """Show no progress bar."""
    new_weights: bool = False
    """Resume even if the model's weights have changed."""

    @property
    def is_terminal(self) -> bool:
        return not self.path and sys.stdout.isatty()

    @property
    def colour(self) -> bool:
        return self.is_terminal and not os.environ.get("NO_COLOR")

    def checked(self, formats: Collection[str], inputs: Sequence[Path]) -> Self:
        """This destination with its format decided. Call it before any slow work.

        Raises:
            InputError: Writing would destroy something, or the format is none of `formats`.
        """
        if self.new_weights and not self.resume:
            raise InputError("--new-weights is for a job that is resumed: add --resume")
        if not self.path:
            if self.resume:
                raise InputError("--resume needs the output file: add -o FILE")
            return replace(self, format=self.format or ("pretty" if self.is_terminal else "jsonl"))
        self._check_file(self.path, inputs)
        name = self.format or format_of(self.path, OUTPUTS)
        if name is None or name not in formats:
            raise InputError(f"{self.path}: name its format with --format: {', '.join(formats)}")
        return replace(self, format=name)

    def _check_file(self, path: Path, inputs: Sequence[Path]) -> None:
        if self.resume and self.overwrite:
            raise InputError("--resume and --overwrite contradict each other; give one")
        for target in filter(Path.exists, (path, record_path(path))):
            for source in inputs:
                stat = _stdin_stat() if source == STDIN else source.stat()
                if stat and os.path.samestat(stat, target.stat()):
                    raise InputError(f"{target} is also an input, so it cannot be written")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; redirect standard output instead")
        if path.suffix.lower() == ".gz":
            raise InputError(f"{path}: output is not compressed; pipe it through gzip instead")
        if path.exists() and not (self.resume or self.overwrite):
            raise InputError(f"{path} exists; add --resume to go on with it, or --overwrite")
        if not path.absolute().parent.is_dir():
            raise InputError(f"{path.parent} is not a folder")


def _stdin_stat() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    except OSError:
        return None
