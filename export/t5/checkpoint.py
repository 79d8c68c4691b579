"""Open a T5 checkpoint in the layout of transformers 4 or 5, and use every weight in it."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from transformers import T5Config, T5ForConditionalGeneration
from transformers.modeling_utils import no_init_weights

from ..weights import check_fit

_INPUTS = "shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
_OUTPUTS = "lm_head.weight"
# The first T5 checkpoints carry this, though no implementation has ever read it.
_NEVER_READ = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"


def open_t5(folder: Path, config: dict[str, Any]) -> Any:
    """Raises ValueError if a weight is missing, or would go unused."""
    weights = _read_weights(folder)
    weights.pop(_NEVER_READ, None)
    tables = [weights[name] for name in _INPUTS if name in weights]
    if not tables:
        raise ValueError(f"it has no weights for {_INPUTS[0]}")
    if not all(table.equal(tables[0]) for table in tables):
        raise ValueError(
            "its encoder and decoder have different embeddings, and one would go unused"
        )
    weights |= dict.fromkeys(_INPUTS, tables[0])
    config = config | {"dropout_rate": 0.0}
    shared = weights.get(_OUTPUTS, tables[0]).equal(tables[0])

    # In version 4, tying the output layer to the embeddings also means scaling its input. Version
    # 5 always says "tied", has a flag for the scaling, and unties an output layer that differs.
    if (scaled := config.pop("scale_decoder_outputs", None)) is not None:
        config["tie_word_embeddings"] = scaled and shared
        scale = config["d_model"] ** -0.5 if scaled and not shared else 1
        weights[_OUTPUTS] = weights.get(_OUTPUTS, tables[0]) * scale
    elif config.get("tie_word_embeddings", True):
        if not shared:
            raise ValueError(f"its config sets tie_word_embeddings, so {_OUTPUTS} would go unused")
        weights[_OUTPUTS] = tables[0]

    with no_init_weights():
        model = T5ForConditionalGeneration(T5Config.from_dict(config))
    model.tie_weights()
    check_fit(*model.load_state_dict(weights, strict=False))
    return model.eval()


def _read_weights(folder: Path) -> dict[str, Tensor]:
    for name in "model.safetensors", "pytorch_model.bin":
        if (index := folder / f"{name}.index.json").exists() and not (folder / name).exists():
            shards = set(json.loads(index.read_bytes())["weight_map"].values())
        else:
            shards = {name} if (folder / name).exists() else set()
        if shards:
            read: Any = load_file if name.endswith("safetensors") else _load_pickled
            return {k: v.float() for shard in shards for k, v in read(folder / shard).items()}
    raise ValueError("it has no model.safetensors or pytorch_model.bin")


def _load_pickled(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True)
