"""Turn a checkpoint into a model folder that is checked before it appears."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import BertModel, T5ForConditionalGeneration

from fst_onnx._util.staging import staged
from fst_onnx.engines.t5.vocabulary import BAR
from fst_onnx.errors import InputError, ModelError
from fst_onnx.lexicon.inventory import Inventory
from fst_onnx.models.catalog import ModelSource
from fst_onnx.models.manifest import TOKENIZER_FILE, Manifest

from .checkpoints import load
from .embedder import compare_embedder, export_embedder
from .onepass.graphs import compare_onepass, export_onepass
from .onepass.model import OnePassModel
from .t5.graphs import compare_t5, export_t5
from .vocabulary import describe_tokenizer, plain_tokenizer

# The largest relative error that passes. A wrongly built graph is out by about 1.
_TOLERANCE = {"fp32": 1e-3, "int8": 0.35}


class _Family(NamedTuple):
    engine: str
    export: Callable[..., dict[str, Any]]
    compare: Callable[[Any, Path, dict[str, Any]], list[tuple[Any, Any]]]


FAMILIES = {
    T5ForConditionalGeneration: _Family("t5", export_t5, compare_t5),
    OnePassModel: _Family("onepass", export_onepass, compare_onepass),
    BertModel: _Family("embedder", export_embedder, compare_embedder),
}


@dataclass(frozen=True)
class Report:
    sizes: dict[str, int]
    error: float
    """The worst relative distance between the graphs' outputs and torch's."""
    agreement: float
    """The share of output rows whose largest entry is the same."""


def convert(
    source: ModelSource, folder: Path, *, precision: str = "int8", embedder: bool = False
) -> Report:
    """Export a parser or, with `embedder`, the linker's encoder. `folder` must be new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists; give a new folder")
    loaded = load(source)
    model, family = loaded.model, FAMILIES[type(loaded.model)]
    if embedder != (family.engine == "embedder"):
        wanted = "a plain BERT encoder" if embedder else "a parser; train one with `finetune`"
        raise InputError(f"{source} is not {wanted}")
    if family.engine == "t5" and plain_tokenizer(loaded.tokenizer).id(BAR) is None:
        raise ModelError(f"{source} does not use T5's vocabulary: it has no token {BAR!r}")

    with staged(folder) as partial:
        partial.mkdir()
        (partial / TOKENIZER_FILE).write_text(describe_tokenizer(loaded.tokenizer), "utf-8")
        inventory = None if embedder else loaded.inventory()
        if inventory:
            inventory.save(partial)
        with torch.no_grad():
            settings = family.export(model, partial, quantize=precision == "int8")
            pairs = family.compare(model, partial, settings)
        error = float(np.max([np.linalg.norm(b - a) / np.linalg.norm(a) for a, b in pairs]))
        if not error <= _TOLERANCE[precision]:
            raise ModelError(
                f"the {precision} graphs differ from {source} by {error:.1%}, so nothing was "
                "written" + "; try --precision fp32" * (precision == "int8")
            )
        config = model.describe() if family.engine == "onepass" else model.config.to_diff_dict()
        name, licence = _provenance(source, loaded.manifest, inventory)
        language = source.language or (loaded.manifest.language if loaded.manifest else None)
        Manifest(family.engine, precision, name, licence, config, settings, language).write(partial)
    same = np.concatenate([a.argmax(-1) == b.argmax(-1) for a, b in pairs])
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    return Report(sizes, error, float(same.mean()))


def _provenance(
    source: ModelSource, earlier: Manifest | None, inventory: Inventory | None
) -> tuple[str, str]:
    """The source and licence for a manifest. A folder that is exported again keeps its own."""
    if earlier and not source.licence:
        return earlier.source, earlier.licence
    # A local folder's path says nothing to others, and may say too much.
    name = source.folder.resolve().name if source.folder else str(source)
    licence = source.licence or "that of the source checkpoint"
    credit = f". Frames: {inventory.credit}" if inventory else ""
    return earlier.source if earlier else name, licence + credit
