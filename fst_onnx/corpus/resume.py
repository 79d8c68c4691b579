"""The small record beside an output that lets its run go on later.

It says how many items and bytes are safely on disk, and which settings and input made them.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from .._util.staging import staged
from ..errors import InputError

log = logging.getLogger(__name__)

_FORMAT = 2
WEIGHTS = "model"
"""The setting that is a checksum of the model's weights."""
# Format 1 kept no choices. These were the defaults, and the bundled models' checksums.
_FIRST_COLUMNS = """id sentence frame trigger trigger_start trigger_end lexical_unit score element
    element_text element_start element_end core""".split()
_FIRST_CHOICES = {"unit": "line", "lexicon": "framenet", "keep_empty": True, "model": "edge"}
_FIRST_FAST = "67653d53f884a53b20731c81a5bcb9ed1e714a2274b008269f8f3e85429ea190"
_NOTHING = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Record:
    """`input` and `output` are checksums: of the first `items` items, and of `size` bytes.

    A resumed run must have the same `settings`. It takes the `choices` as its defaults.
    """

    settings: dict[str, Any]
    items: int = 0
    input: str = _NOTHING
    size: int = 0
    output: str = _NOTHING
    finished: bool = False
    choices: dict[str, Any] = field(default_factory=dict)
    format: int = _FORMAT

    @classmethod
    def of(cls, path: Path | None, resume: bool) -> Self | None:
        """The record of the run that is to be resumed, if that has written anything."""
        if not (resume and path and path.exists() and path.stat().st_size):
            return None
        try:
            fields = json.loads(record_path(path).read_bytes())
            if fields["format"] == 1:
                fields["choices"] = _FIRST_CHOICES | {"columns": _FIRST_COLUMNS}
                if fields["settings"].get(WEIGHTS) == _FIRST_FAST:
                    fields["choices"]["model"] = "fast"
            if fields["format"] <= _FORMAT:
                return cls(**fields | {"format": _FORMAT})
        except FileNotFoundError, ValueError, TypeError, KeyError, AttributeError:
            raise refusal(path, f"{record_path(path)} is missing or damaged") from None
        raise refusal(path, "it was made by a newer release of fst-onnx")

    def save(self, path: Path) -> None:
        with staged(record_path(path)) as partial, partial.open("w", encoding="utf-8") as file:
            json.dump(asdict(self), file)
            file.flush()
            os.fsync(file.fileno())

    def lines(self, path: Path) -> Iterator[str]:
        """The lines of the output that are safely written."""
        with path.open("rb") as file:
            while line := file.readline(self.size - file.tell()):
                yield line.decode(errors="replace")

    def check(
        self, path: Path, settings: Mapping[str, object], written: Any, *, new_weights: bool
    ) -> None:
        """Refuse other settings, or an output that has changed. `written` takes in its bytes."""
        changed = [
            name for name, value in self.settings.items() if settings.get(name, value) != value
        ]
        if other := next((name for name in changed if name != WEIGHTS), None):
            raise refusal(path, f"it was made with another {other}")
        if changed and not new_weights:
            raise refusal(
                path,
                "it was made with another model, or with weights that have changed since; add "
                "--new-weights to go on with these, or start again with --overwrite",
            )
        if changed:
            log.warning("The first %d items of %s are from the earlier weights.", self.items, path)
        with path.open("rb") as file:
            while block := file.read(min(1 << 20, self.size - file.tell())):
                written.update(block)
            if written.hexdigest() != self.output or (self.finished and file.read(1)):
                raise refusal(path, "it has been changed since it was written")


def record_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.resume")


def refusal(path: Path | None, reason: str) -> InputError:
    return InputError(f"cannot resume {path}: {reason}")
