"""A BERT encoder as plain products and one attention operator for each layer."""

from typing import Any

import torch
from torch import Tensor

from .attention import attention


def run_bert(bert: Any, embedded: Tensor, length: int) -> Tensor:
    """Run BERT on flat states, (rows * length, hidden), from rows with no padding."""
    tables, hidden = bert.embeddings, bert.config.hidden_size
    places = torch.arange(length)
    added = tables.position_embeddings(places) + tables.token_type_embeddings(places * 0)
    x: Tensor = tables.LayerNorm(embedded.reshape(-1, length, hidden) + added).reshape(-1, hidden)
    for layer in bert.encoder.layer:
        own = layer.attention.self
        q, k, v = (part(x).reshape(-1, length, hidden) for part in (own.query, own.key, own.value))
        mixed = attention(q, k, v, own.num_attention_heads).reshape(-1, hidden)
        x = layer.attention.output(mixed, x)
        x = layer.output(layer.intermediate(x), x)
    return x
