"""The models that have names, and the one place where a name or path is resolved."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError

_BUNDLED = Path(__file__).parents[1] / "bundled"


@dataclass(frozen=True)
class ModelSource:
    """Where weights come from: a `folder` on this machine, or else the Hugging Face hub."""

    name: str
    folder: Path | None = None
    revision: str | None = None
    licence: str | None = None
    language: str | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


def _bundled(name: str) -> ModelSource:
    return ModelSource(name, _BUNDLED / name)


def _upstream(size: str) -> ModelSource:
    name = f"chanind/frame-semantic-transformer-{size}"
    return ModelSource(name, revision="v0.2.0", licence="Apache-2.0", language="en")


CATALOG = {
    "fast": _bundled("fast"),
    "edge": _bundled("edge"),
    "small": _upstream("small"),
    "base": _upstream("base"),
}
DEFAULT_MODEL = "fast"
LINK_ENCODER = ModelSource(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    licence="Apache-2.0",
)

type ModelName = str | os.PathLike[str]


def resolve(model: ModelName, **stated: str | None) -> ModelSource:
    """A name in the catalog, or else a folder, or else a name on the hub.

    The fields that are `stated`, such as a revision, take the place of the catalog's.

    Raises:
        InputError: A revision is stated for a folder.
    """
    folder = Path(model).expanduser()
    unlisted = ModelSource(os.fspath(model), folder.absolute() if folder.is_dir() else None)
    source = CATALOG.get(model, unlisted) if isinstance(model, str) else unlisted
    if source.folder and stated.get("revision"):
        raise InputError(f"{model} is a folder, and only a checkpoint on the hub has a revision")
    changes: dict[str, Any] = {name: value for name, value in stated.items() if value}
    return replace(source, **changes)
