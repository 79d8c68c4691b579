"""The small record beside an output that lets its run go on later.

It says how many items and bytes are safely on disk, and which settings and input made them.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from .._util.staging import staged
from ..errors import InputError

_FORMAT = 1
_NOTHING = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Record:
    """`input` and `output` are checksums: of the first `items` items, and of `size` bytes."""

    settings: dict[str, Any]
    items: int = 0
    input: str = _NOTHING
    size: int = 0
    output: str = _NOTHING
    finished: bool = False
    format: int = _FORMAT

    @classmethod
    def of(cls, path: Path | None, resume: bool) -> Self | None:
        """The record of the run that is to be resumed, if that has written anything."""
        if not (resume and path and path.exists() and path.stat().st_size):
            return None
        try:
            fields = json.loads(record_path(path).read_bytes())
            if fields["format"] <= _FORMAT:
                return cls(**fields)
        except FileNotFoundError, ValueError, TypeError, KeyError:
            raise refusal(path, f"{record_path(path)} is missing or damaged") from None
        raise refusal(path, "it was made by a newer release of fst-onnx")

    def save(self, path: Path) -> None:
        with staged(record_path(path)) as partial, partial.open("w", encoding="utf-8") as file:
            json.dump(asdict(self), file)
            file.flush()
            os.fsync(file.fileno())

    def check(self, path: Path, settings: Mapping[str, object], written: Any) -> None:
        """Refuse other settings, or an output that has changed. `written` takes in its bytes."""
        for name, value in self.settings.items():
            if name in settings and settings[name] != value:
                raise refusal(path, f"it was made with another {name}")
        with path.open("rb") as file:
            while block := file.read(min(1 << 20, self.size - file.tell())):
                written.update(block)
            if written.hexdigest() != self.output or (self.finished and file.read(1)):
                raise refusal(path, "it has been changed since it was written")


def record_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.resume")


def refusal(path: Path | None, reason: str) -> InputError:
    return InputError(f"cannot resume {path}: {reason}")
