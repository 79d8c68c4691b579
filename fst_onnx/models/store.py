"""Find a model's folder, exporting it into the user's cache first if need be."""

import hashlib
import logging
import os
from pathlib import Path

from .._util.extras import needs_extra
from ..errors import ModelError, SetupError
from ..lexicon.inventory import Inventory
from .catalog import CATALOG, ModelName, ModelSource, resolve
from .manifest import CONFIG_FILE, FORMAT, MANIFEST_FILE, Manifest

log = logging.getLogger(__name__)

# Exports of this format or later give the same results as a new one, so the cache keeps them.
_OLDEST_KEPT = 3


def find_model(model: ModelName, *, export: bool = False) -> Path:
    """The folder of a model's name or path. With `export`, any checkpoint will do as well.

    Raises:
        ModelError: There is no such model, or it cannot be exported.
        SetupError: It must be exported, and the export extra is missing.
    """
    source = resolve(model)
    folder = source.folder
    if folder and ((folder / MANIFEST_FILE).exists() or not (folder / CONFIG_FILE).exists()):
        return folder
    if export or model in CATALOG:
        return exported(source)
    if folder:
        raise ModelError(f"{model} is a checkpoint; run: fst-onnx export {model} -o FOLDER")
    names = ", ".join(CATALOG)
    raise ModelError(f"no model {source.name!r}: give one of {names}, or an exported folder")


def open_inventory(model: ModelName) -> Inventory:
    """A model's frames and their definitions, without opening its graphs."""
    folder = find_model(model)
    Manifest.read(folder)
    return Inventory.load(folder)


def exported(source: ModelSource, *, embedder: bool = False) -> Path:
    """A checkpoint's model folder in the user's cache, made on first use.

    The folder's name holds its format, so releases that share a cache each find one they can read.
    """
    stem = cache_folder() / "models" / _cache_key(source)
    folder = stem.with_name(f"{stem.name}-format{FORMAT}")
    if folder.exists():
        return folder
    # Releases up to 0.3.0 left the format out of the name.
    earlier = Manifest.read(stem) if stem.exists() else None
    if earlier and (embedder or earlier.format >= _OLDEST_KEPT):
        return stem
    try:
        with needs_extra("export", f"the first use of {source}"):
            from fst_onnx_export.convert import convert
        log.warning("Exporting %s to %s, once only.", source, folder)
        convert(resolve(stem) if earlier else source, folder, embedder=embedder)
    except SetupError:
        if earlier:  # It works as it always did, and cannot be improved here.
            return stem
        raise
    except OSError:
        if not folder.exists():  # Otherwise another process got there first.
            raise
    return folder


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("FST_ONNX_CACHE") or user_cache_path("fst-onnx"))


def _cache_key(source: ModelSource) -> str:
    key = str(source)
    if source.folder:
        stats = [(path.name, path.stat()) for path in sorted(source.folder.iterdir())]
        key = str([source.folder.resolve(), *((n, s.st_size, s.st_mtime_ns) for n, s in stats)])
    return f"{Path(source.name).name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
