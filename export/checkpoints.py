"""Open a torch checkpoint, or get one back from an exported model."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError
from safetensors.torch import load_model
from transformers import (
    AutoTokenizer,
    BertConfig,
    BertModel,
    PreTrainedTokenizerFast,
    RobertaModel,
    T5Config,
    T5ForConditionalGeneration,
)
from transformers.modeling_utils import no_init_weights

from fst_onnx import framenet
from fst_onnx.errors import ModelError
from fst_onnx.lexicon import DEFINITIONS_FILE, LEXICON_FILE, Lexicon, read_table, write_table
from fst_onnx.manifest import MANIFEST_FILE, TOKENIZER_FILE, Manifest
from fst_onnx.models import BUNDLED, OFFICIAL, Checkpoint
from fst_onnx.t5.graphs import Table
from fst_onnx.tokenizer import Tokenizer

from .onepass_model import ATTENTION, MODEL_TYPE, WEIGHTS_FILE, OnePassModel
from .quantize import read_weights
from .t5_graphs import TABLES

FRAMENET_LOADER = "Framenet17InferenceLoader"
_ONLY_FOR_TRAINING = ("exemplar", "exemplar_frames")
_ENCODER = {
    "add_pooling_layer": False,
    "attn_implementation": ATTENTION,
    "hidden_dropout_prob": 0,
    "attention_probs_dropout_prob": 0,
}
_FAMILIES: dict[str, tuple[Any, dict[str, Any]]] = {
    "t5": (T5ForConditionalGeneration, {"dropout_rate": 0.0}),
    "bert": (BertModel, _ENCODER),
    "roberta": (RobertaModel, _ENCODER),
}


@dataclass
class Inventory:
    """The frames that a model knows, as its folder stores them."""

    lexicon: Lexicon
    definitions: dict[str, str]
    credit: str = framenet.CREDIT

    @classmethod
    def load(cls, folder: Path) -> "Inventory":
        return cls(Lexicon.load(folder), **read_table(folder / DEFINITIONS_FILE))

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        table = {"definitions": self.definitions, "credit": self.credit}
        write_table(folder / DEFINITIONS_FILE, table)


@dataclass
class Loaded:
    """`model` is a T5, an encode-once model, or a plain BERT encoder."""

    model: Any
    tokenizer: Any
    folder: Path

    def inventory(self) -> Inventory:
        """The checkpoint's own inventory. Upstream's have none, and name FrameNet's instead."""
        if (self.folder / LEXICON_FILE).exists():
            inventory = Inventory.load(self.folder)
            # Folders before format 3 have no such table, and English is the same for any frames.
            inventory.lexicon.bases = inventory.lexicon.bases or Lexicon.load(BUNDLED["edge"]).bases
            return inventory
        loader = getattr(self.model.config, "inference_loader", FRAMENET_LOADER)
        if loader != FRAMENET_LOADER:
            raise ModelError(f"{self.folder} was trained with {loader}, whose frames are not known")
        return Inventory.load(BUNDLED["edge"])


def load(checkpoint: Checkpoint) -> Loaded:
    """Open a checkpoint, an exported folder or a model name, in fp32 and with no dropout."""
    transformers.logging.set_verbosity_error()
    checkpoint = OFFICIAL.get(checkpoint.name, checkpoint)
    folder = BUNDLED.get(checkpoint.name) or Path(checkpoint.name).expanduser()
    if not folder.is_dir():
        folder = _download(checkpoint)
    if (folder / MANIFEST_FILE).exists():
        return _restore(folder)
    try:
        return _open(folder)
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())
        raise ModelError(f"{folder} cannot be opened as a checkpoint: {reason}") from error


def describe_tokenizer(tokenizer: Any) -> str:
    """The `tokenizer.json` of a transformers tokenizer, set never to pad or to cut a text short."""
    parts = json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def plain_tokenizer(tokenizer: Any) -> Tokenizer:
    return Tokenizer(describe_tokenizer(tokenizer))


def _open(folder: Path) -> Loaded:
    config = json.loads((folder / "config.json").read_bytes())
    kind = config.get("model_type")
    model: Any
    if kind == MODEL_TYPE:
        model = OnePassModel.build(config, Lexicon.load(folder))
        load_model(model, folder / WEIGHTS_FILE)
        return Loaded(model, _word_tokenizer(tokenizer_file=str(folder / TOKENIZER_FILE)), folder)
    if kind not in _FAMILIES:
        raise ValueError(f"its model type is {kind!r}, and only T5, BERT and RoBERTa are known")
    family, options = _FAMILIES[kind]
    model, found = family.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, **options
    )
    if found["missing_keys"]:
        raise ValueError(f"it has no weights for {found['missing_keys'][0]}")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if kind == "roberta":
        model, tokenizer = (
            _as_bert(model),
            _word_tokenizer(tokenizer_object=tokenizer.backend_tokenizer),
        )
    return Loaded(model, tokenizer, folder)


def _word_tokenizer(**source: Any) -> Any:
    """The encode-once model cuts words one by one, and each must read as following a space."""
    return PreTrainedTokenizerFast(**source, add_prefix_space=True)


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


def _download(checkpoint: Checkpoint) -> Path:
    name, revision, _ = checkpoint
    wanted = ["*.json", "*.json.gz", "*.model", "vocab.txt", "merges.txt", "model*.safetensors"]
    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, revision=revision, allow_patterns="pytorch_model*.bin")
    except HFValidationError:
        raise ModelError(f"no checkpoint folder {name}") from None
    except OSError as error:
        pinned = f" --revision {revision}" if revision else ""
        raise ModelError(
            f"{checkpoint} is not a folder, and could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Check the name and the network or, on a machine that is "
            f"online, run `fst-onnx export {name}{pinned} -o FOLDER`, copy FOLDER here, and "
            "give it as the model"
        ) from error
    return folder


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
        tokenizer_class = _word_tokenizer
    else:
        raise ModelError(f"{folder} holds an {manifest.engine}, not a parser")
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if not name.endswith(_ONLY_FOR_TRAINING):
                parameter.copy_(torch.tensor(weights[name]).view_as(parameter))
    return Loaded(model, tokenizer_class(tokenizer_file=str(folder / TOKENIZER_FILE)), folder)
