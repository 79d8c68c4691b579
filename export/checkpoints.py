"""Open a torch checkpoint, or get one back from an exported model."""

import json
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_model
from transformers import BertConfig, BertModel, RobertaModel, T5Config, T5ForConditionalGeneration
from transformers.modeling_utils import no_init_weights

from fst_onnx.engines.t5.graphs import Table
from fst_onnx.errors import ModelError
from fst_onnx.lexicon.frames import LEXICON_FILE, Lexicon
from fst_onnx.lexicon.inventory import Inventory
from fst_onnx.models.catalog import ModelSource
from fst_onnx.models.manifest import CONFIG_FILE, MANIFEST_FILE, TOKENIZER_FILE, Manifest
from fst_onnx.models.store import find_model

from .hub import download
from .onepass.model import ATTENTION, MODEL_TYPE, WEIGHTS_FILE, OnePassModel
from .onnx.quantize import read_weights
from .t5.checkpoint import open_t5
from .t5.graphs import TABLES
from .vocabulary import open_tokenizer, word_tokenizer
from .weights import check_fit

FRAMENET_LOADER = "Framenet17InferenceLoader"
_ONLY_FOR_TRAINING = ("exemplar", "exemplar_frames")
_ENCODERS: dict[str, Any] = {"bert": BertModel, "roberta": RobertaModel}
_BROKEN = OSError, ValueError, TypeError, KeyError, RuntimeError, EOFError, pickle.UnpicklingError


@dataclass
class Loaded:
    """`model` is a T5, an encode-once model, or a plain BERT encoder."""

    model: Any
    tokenizer: Any
    folder: Path
    manifest: Manifest | None = None
    """That of the exported folder which the model was rebuilt from."""

    def inventory(self) -> Inventory:
        """The checkpoint's own inventory. Upstream's have none, and name FrameNet's instead."""
        bundled = Inventory.load(find_model("edge"))
        if (self.folder / LEXICON_FILE).exists():
            inventory = Inventory.load(self.folder)
            # Folders before format 3 have no such table, and English is the same for any frames.
            inventory.lexicon.bases = inventory.lexicon.bases or bundled.lexicon.bases
            return inventory
        loader = getattr(self.model.config, "inference_loader", FRAMENET_LOADER)
        if loader != FRAMENET_LOADER:
            raise ModelError(f"{self.folder} was trained with {loader}, whose frames are not known")
        return bundled


def load(source: ModelSource) -> Loaded:
    """Open a checkpoint or an exported folder, in fp32 and with no dropout.

    Raises:
        ModelError: It cannot be found or read, or its weights do not fit its config.
    """
    transformers.logging.set_verbosity_error()
    folder = source.folder or download(source)
    if (folder / MANIFEST_FILE).exists():
        return _restore(folder)
    try:
        return _open(folder)
    except (*_BROKEN, SafetensorError) as error:
        reason = " ".join(str(error).split()) or "a file is cut short"
        raise ModelError(f"{folder} cannot be opened as a checkpoint: {reason}") from error


def _open(folder: Path) -> Loaded:
    config = json.loads((folder / CONFIG_FILE).read_bytes())
    kind = config.get("model_type")
    if kind == "t5":
        return Loaded(open_t5(folder, config), open_tokenizer(folder), folder)
    if kind == MODEL_TYPE:
        model = OnePassModel.build(config, Lexicon.load(folder))
        load_model(model, folder / WEIGHTS_FILE)
        return Loaded(model, word_tokenizer(tokenizer_file=str(folder / TOKENIZER_FILE)), folder)
    if kind not in _ENCODERS:
        raise ValueError(f"its model type is {kind!r}, and only T5, BERT and RoBERTa are known")
    encoder, found = _ENCODERS[kind].from_pretrained(
        folder,
        dtype=torch.float32,
        output_loading_info=True,
        add_pooling_layer=False,
        attn_implementation=ATTENTION,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    # Only the encoder is wanted, and not the heads of the task that it was trained for.
    own = re.compile(rf"({kind}\.)?(encoder|embeddings)\.(?!position_ids)")
    check_fit(found["missing_keys"], list(filter(own.match, found["unexpected_keys"])))
    tokenizer = open_tokenizer(folder)
    if kind == "bert":
        return Loaded(encoder, tokenizer, folder)
    tokenizer = word_tokenizer(tokenizer_object=tokenizer.backend_tokenizer)
    return Loaded(_as_bert(encoder), tokenizer, folder)


def _as_bert(roberta: Any) -> BertModel:
    """RoBERTa is BERT with its positions counted from just after the padding token's number."""
    skipped = roberta.config.pad_token_id + 1
    config = roberta.config.to_diff_dict()
    config["max_position_embeddings"] -= skipped
    del config["model_type"]
    with no_init_weights():
        bert = BertModel(BertConfig(**config, attn_implementation=ATTENTION), False)
    weights, places = roberta.state_dict(), "embeddings.position_embeddings.weight"
    bert.load_state_dict(weights | {places: weights[places][skipped:]}, assign=True)
    bert.eval()
    return bert


def _restore(folder: Path) -> Loaded:
    """Rebuild the torch model from a folder's graphs. int8 weights come back dequantized."""
    manifest = Manifest.read(folder)
    weights = {
        name.removeprefix("model."): values
        for graph in sorted(folder.glob("*.onnx"))
        for name, values in read_weights(graph).items()
    }
    model: Any
    if manifest.engine == "t5":
        model = T5ForConditionalGeneration(T5Config(**manifest.config)).eval()
        tokenizer_class: Any = transformers.T5TokenizerFast
        for table, name in TABLES.items():
            if f"{table}.npy" in manifest.files:
                weights[name] = Table(folder, table)[np.arange(model.config.vocab_size)]
    elif manifest.engine == "onepass":
        model = OnePassModel.build(manifest.config, Lexicon.load(folder))
        tokenizer_class = word_tokenizer
    else:
        raise ModelError(f"{folder} holds an {manifest.engine}, not a parser")
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if not name.endswith(_ONLY_FOR_TRAINING):
                parameter.copy_(torch.tensor(weights[name]).view_as(parameter))
    tokenizer = tokenizer_class(tokenizer_file=str(folder / TOKENIZER_FILE))
    return Loaded(model, tokenizer, folder, manifest)
