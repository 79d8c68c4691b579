"""The record that makes a folder a model: its format, its origin and its files' checksums."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ..errors import ModelError

MANIFEST_FILE = "manifest.json"
TOKENIZER_FILE = "tokenizer.json"
CONFIG_FILE = "config.json"  # A checkpoint has this in place of a manifest.
FORMAT = 4

# The settings that earlier formats left unsaid, with the values that their engines used.
_UNSAID: dict[str, dict[str, Any]] = {
    "t5": {"mark_bonus": 0.45, "allow_hints": True, "frame_floor": 0.2},
    "onepass": {
        "trigger_threshold": 0.39,
        "element_threshold": 0.35,
        "repeated_role": 0.7,
        "frame_floor": 0.2,
    },
}
_UPSTREAM = "chanind/frame-semantic-transformer-"  # Earlier formats state no language.


@dataclass(frozen=True)
class Manifest:
    """`config` is the source checkpoint's. `settings` are what the engine needs to decode.

    `format` is the one that the folder was written in. Reading fills in what an older one lacks,
    so engines know only the current format.
    """

    engine: str
    precision: str
    source: str
    licence: str
    config: dict[str, Any]
    settings: dict[str, Any]
    language: str | None = None
    """That of the text which the model parses, such as "en", if it is known."""
    files: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a folder's manifest and check every file. Raises ModelError naming a bad one."""
        path = folder / MANIFEST_FILE
        try:
            record = json.loads(path.read_bytes())
            if record["format"] > FORMAT:
                raise ModelError(
                    f"{path}: model format {record['format']} is newer than this release reads "
                    f"({FORMAT}); upgrade fst-onnx"
                )
            intact = record.pop("checksum") == _checksum(record)
            manifest = cls(**record)
        except FileNotFoundError:
            raise ModelError(f"{path} is missing, so this is not a model folder") from None
        except ValueError, TypeError, KeyError:
            intact = False
        if not intact:
            raise _damaged(path, "is damaged")
        for name, checksum in manifest.files.items():
            if not (folder / name).is_file():
                raise _damaged(folder / name, "is missing")
            if _file_checksum(folder / name) != checksum:
                raise _damaged(folder / name, "is damaged (wrong checksum)")
        return replace(
            manifest,
            settings=_UNSAID.get(manifest.engine, {}) | manifest.settings,
            language=manifest.language or ("en" if manifest.source.startswith(_UPSTREAM) else None),
        )

    def write(self, folder: Path) -> None:
        """Seal a folder, with the checksums of the files now in it."""
        paths = (path for path in sorted(folder.iterdir()) if path.name != MANIFEST_FILE)
        record = asdict(replace(self, files={path.name: _file_checksum(path) for path in paths}))
        text = json.dumps({**record, "checksum": _checksum(record)}, indent=1)
        (folder / MANIFEST_FILE).write_text(text + "\n", encoding="utf-8")

    @property
    def identity(self) -> str:
        """Equal for two folders that give the same results, whatever their formats."""
        unsaid = _UNSAID.get(self.engine, {}).items()
        return _checksum([self.files, dict(s for s in self.settings.items() if s not in unsaid)])


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(path: Path, fault: str) -> ModelError:
    return ModelError(f"{path} {fault}; export or install the model again")
