"""Find the folder that a model's name stands for, exporting it first if need be."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .errors import ModelError, SetupError
from .manifest import MANIFEST_FILE

BUNDLED = {name: Path(__file__).parent / "bundled" / name for name in ("edge", "fast")}
EARLIER_WEIGHTS = {
    BUNDLED["edge"]: [
        "4d5c303e14713a54df335f565561a44b85b005f0d9d6328c057716c3845e33a6",
        "4b25b0c3cb517fa5a79635500d8dec8c7c7093f140213286a6ae6a7cb88ed6b2",
    ],
    BUNDLED["fast"]: ["3e0366b76936fce7b852c299a21f753c517746055e1361af4f1aafd45c639b7a"],
}
"""The identities that a bundled model has had in earlier releases. Their output can be resumed."""


class Checkpoint(NamedTuple):
    """A torch checkpoint: a folder, or a name on the Hugging Face hub."""

    name: str
    revision: str | None = None
    licence: str | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


OFFICIAL = {
    size: Checkpoint(f"chanind/frame-semantic-transformer-{size}", "v0.2.0", "Apache-2.0")
    for size in ("small", "base")
}


def find_model(model: str | os.PathLike[str]) -> Path:
    """The folder of a model name or path. A name wins over a folder that is called the same."""
    if isinstance(model, str) and model in BUNDLED:
        return BUNDLED[model]
    if isinstance(model, str) and model in OFFICIAL:
        return exported(OFFICIAL[model])
    folder = Path(model).expanduser()
    if not folder.is_dir():
        names = ", ".join([*BUNDLED, *OFFICIAL])
        raise ModelError(f"no model {str(model)!r}: give one of {names}, or an exported folder")
    if (folder / "config.json").exists() and not (folder / MANIFEST_FILE).exists():
        raise ModelError(f"{folder} is a checkpoint; run: fst-onnx export {folder} -o FOLDER")
    return folder.absolute()


def exported(checkpoint: Checkpoint, *, embedder: bool = False) -> Path:
    """A checkpoint's model folder in the user's cache, made on first use."""
    source = Path(checkpoint.name)
    key = str(checkpoint)
    if source.is_dir():
        stats = [(path.name, path.stat()) for path in sorted(source.iterdir())]
        key = str([source.resolve(), *((name, s.st_size, s.st_mtime_ns) for name, s in stats)])
    name = f"{source.name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    folder = cache_folder() / "models" / name
    if not folder.exists():
        with needs_extra("export", f"the first use of {checkpoint}"):
            from fst_onnx_export.convert import convert
        print(f"Exporting {checkpoint} to {folder}, once only.", file=sys.stderr)
        try:
            convert(checkpoint, folder, embedder=embedder)
        except OSError:
            if not folder.exists():  # Otherwise another process got there first.
                raise
    return folder


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("FST_ONNX_CACHE") or user_cache_path("fst-onnx"))


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into a SetupError that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"{purpose} needs the {extra} extra ({error.name} is missing); "
            f'in a clone of fst-onnx, run: pip install ".[{extra}]"'
        ) from error
