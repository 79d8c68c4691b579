"""Untrained checkpoints that are small enough to train in a test."""

import sentencepiece
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizerFast,
    RobertaConfig,
    RobertaModel,
    RobertaTokenizerFast,
    T5Config,
    T5ForConditionalGeneration,
)

from fst_onnx.models.store import find_model
from fst_onnx.text.sample import SAMPLE_PATH


def tiny_t5(folder, **options):
    """Laid out as upstream's checkpoints are: a .bin file, and only spiece.model."""
    folder.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        input=SAMPLE_PATH,
        model_prefix=folder / "spiece",
        vocab_size=400,
        user_defined_symbols=["▁|", "▁*", "=", "_"],
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2},
    )
    torch.manual_seed(0)
    sizes = {
        "vocab_size": 512,
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 64,
        "num_heads": 3,
        "num_layers": 2,
    }
    config = T5Config(**sizes, decoder_start_token_id=0, **options)
    T5ForConditionalGeneration(config).save_pretrained(folder, safe_serialization=False)
    return folder


def tiny_bert(folder, layers=1):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    BertModel(BertConfig(**sizes, num_hidden_layers=layers)).save_pretrained(folder)
    BertTokenizerFast(tokenizer_file=str(find_model("fast") / "tokenizer.json")).save_pretrained(
        folder
    )
    return folder


def tiny_roberta(folder, layers=1):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    RobertaModel(RobertaConfig(**sizes, num_hidden_layers=layers, vocab_size=600)).save_pretrained(
        folder
    )
    pieces = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train(str(SAMPLE_PATH), 600, special_tokens=special, show_progress=False)
    RobertaTokenizerFast(*pieces.save_model(str(folder))).save_pretrained(folder)
    return folder
