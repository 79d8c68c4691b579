"""Multi-head attention that trains as plain torch and exports as one ONNX Runtime operator."""

from typing import Any

import torch
from torch import Tensor


def attention(q: Tensor, k: Tensor, v: Tensor, heads: int, bias: Tensor | None = None) -> Tensor:
    """Inputs and output are (rows, positions, width); `bias` is (rows or 1, heads, from, to)."""
    run = _Fused.apply if torch.onnx.is_in_onnx_export() else _plain
    mixed: Tensor = run(q, k, v, heads, bias)
    return mixed


def _plain(q: Tensor, k: Tensor, v: Tensor, heads: int, bias: Tensor | None) -> Tensor:
    # On a CPU, torch's fused kernel has a slow backward pass.
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (q, k, v))
    scores = q @ k.transpose(2, 3) * q.shape[3] ** -0.5
    weights = (scores if bias is None else scores + bias).softmax(-1)
    mixed: Tensor = weights @ v
    return mixed.transpose(1, 2).flatten(2)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        return _plain(*arguments)

    @staticmethod
    def symbolic(graph: Any, q: Any, k: Any, v: Any, heads: int, bias: Any) -> Any:
        inputs = [q, k, v]
        if bias is not None:
            unused = graph.op("prim::Constant")
            unused.setType(torch.OptionalType.ofTensor())
            inputs += [unused, unused, bias]
        node = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads)
        return node.setType(q.type())
