"""Turn a checkpoint into a model folder that is checked before it appears."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import BertModel, T5ForConditionalGeneration

from fst_onnx.errors import InputError, ModelError
from fst_onnx.manifest import TOKENIZER_FILE, Manifest
from fst_onnx.models import OFFICIAL, Checkpoint
from fst_onnx.t5.vocabulary import BAR

from . import bert_graphs, t5_graphs
from .checkpoints import describe_tokenizer, load, plain_tokenizer
from .onepass_model import OnePassModel

# The largest relative error that passes. A wrongly built graph is out by about 1.
_TOLERANCE = {"fp32": 1e-3, "int8": 0.35}


class _Family(NamedTuple):
    engine: str
    export: Callable[..., dict[str, Any]]
    compare: Callable[[Any, Path, dict[str, Any]], list[tuple[Any, Any]]]


_FAMILIES = {
    T5ForConditionalGeneration: _Family("t5", t5_graphs.export_t5, t5_graphs.compare_t5),
    OnePassModel: _Family("onepass", bert_graphs.export_onepass, bert_graphs.compare_onepass),
    BertModel: _Family("embedder", bert_graphs.export_embedder, bert_graphs.compare_embedder),
}


@dataclass(frozen=True)
class Report:
    sizes: dict[str, int]
    error: float
    """The worst relative distance between the graphs' outputs and torch's."""
    agreement: float
    """The share of output rows whose largest entry is the same."""


def convert(
    checkpoint: Checkpoint, folder: Path, *, precision: str = "int8", embedder: bool = False
) -> Report:
    """Export a parser or, with `embedder`, the linker's encoder. `folder` must be new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists; give a new folder")
    checkpoint = OFFICIAL.get(checkpoint.name, checkpoint)
    loaded = load(checkpoint)
    model, family = loaded.model, _FAMILIES[type(loaded.model)]
    if embedder != (family.engine == "embedder"):
        wanted = "a plain BERT encoder" if embedder else "a parser; train one with `finetune`"
        raise InputError(f"{checkpoint} is not {wanted}")
    if family.engine == "t5" and plain_tokenizer(loaded.tokenizer).id(BAR) is None:
        raise ModelError(f"{checkpoint} does not use T5's vocabulary: it has no token {BAR!r}")

    folder = folder.absolute()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        staged = Path(scratch, "model")
        staged.mkdir()
        (staged / TOKENIZER_FILE).write_text(describe_tokenizer(loaded.tokenizer), encoding="utf-8")
        licence = checkpoint.licence or "that of the source checkpoint"
        if not embedder:
            inventory = loaded.inventory()
            inventory.save(staged)
            licence += f". Frames: {inventory.credit}"
        with torch.no_grad():
            settings = family.export(model, staged, quantize=precision == "int8")
            pairs = family.compare(model, staged, settings)
        error = float(np.max([np.linalg.norm(b - a) / np.linalg.norm(a) for a, b in pairs]))
        if not error <= _TOLERANCE[precision]:
            raise ModelError(
                f"the {precision} graphs differ from {checkpoint} by {error:.1%}, so nothing was "
                "written" + "; try --precision fp32" * (precision == "int8")
            )
        config = model.describe() if family.engine == "onepass" else model.config.to_diff_dict()
        # A local folder's path says nothing to others, and may say too much.
        source = loaded.folder.resolve().name if Path(checkpoint.name).is_dir() else str(checkpoint)
        Manifest(family.engine, precision, source, licence, config, settings).write(staged)
        if folder.exists():
            folder.rmdir()
        staged.rename(folder)
    same = np.concatenate([a.argmax(-1) == b.argmax(-1) for a, b in pairs])
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    return Report(sizes, error, float(same.mean()))
