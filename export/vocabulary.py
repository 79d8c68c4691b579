"""A checkpoint's tokenizer, as transformers and as the runtime want it."""

import json
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerFast

from fst_onnx._util.tokenizer import Tokenizer


def open_tokenizer(folder: Path) -> Any:
    """The tokenizer of a checkpoint that transformers 4 or 5 saved."""
    path = folder / "tokenizer_config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    # Version 5 has a new name for the plain class, and a list where version 4 expects a mapping.
    is_plain = config.get("tokenizer_class") == "TokenizersBackend"
    opener: Any = PreTrainedTokenizerFast if is_plain else AutoTokenizer
    return opener.from_pretrained(folder, extra_special_tokens={})


def word_tokenizer(**source: Any) -> Any:
    """The encode-once model cuts words one by one, and each must read as following a space."""
    return PreTrainedTokenizerFast(**source, add_prefix_space=True)


def describe_tokenizer(tokenizer: Any) -> str:
    """The `tokenizer.json` of a transformers tokenizer, set never to pad or to cut a text short."""
    parts = json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def plain_tokenizer(tokenizer: Any) -> Tokenizer:
    return Tokenizer(describe_tokenizer(tokenizer))
