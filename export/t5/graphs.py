"""A transformers T5, laid out as the packed encoder and decoder that the runtime feeds."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from fst_onnx.engines.t5.graphs import DECODER_FILE, ENCODER_FILE, MASKED, Batch, T5Graphs
from fst_onnx.engines.t5.vocabulary import START, Vocabulary

from ..onnx.graph import GraphModule, write_graph
from ..onnx.quantize import TABLE_LIMIT, quantize_rows

TABLES = {"embeddings": "shared.weight", "outputs": "lm_head.weight"}
# Added to the logit of a trigger's mark, and chosen on dev: F1 is best when a word is marked at
# odds of one to two.
_MARK_BONUS = 0.7
_FRAME_FLOOR = 0.2  # A word whose likeliest frame is less likely than this gets none.
_SAMPLES = [
    ("TRIGGER: Ana sold her old bicycle to a neighbour .", "Ana * sold her * old * bicycle to a"),
    ("FRAME Commerce_sell : Ana * sold it.", "Commerce_sell"),
    ("ARGS Giving | Donor Recipient Theme : We * gave them tea.", "Donor = We | Recipient = them"),
]


def export_t5(model: Any, folder: Path, *, quantize: bool) -> dict[str, Any]:
    """Write the graphs and tables, and return the engine's settings."""
    tied = bool(model.config.tie_word_embeddings)
    # Decoding reads a prompt's keys and values at every pass, at the speed of memory.
    stored = torch.float16 if quantize else torch.float32
    write_graph(_Encoder(model, stored), folder / ENCODER_FILE, quantize=quantize)
    write_graph(_Decoder(model, stored), folder / DECODER_FILE, quantize=quantize)
    for name in ["embeddings"] if tied else TABLES:
        values = model.state_dict()[TABLES[name]].numpy()
        scales = np.ones(len(values), np.float32)
        if quantize:
            values, scales = quantize_rows(values, TABLE_LIMIT)
        np.save(folder / f"{name}.npy", values)
        np.save(folder / f"{name}-scales.npy", scales)
    return {
        "heads": model.config.num_heads,
        "tied": tied,
        "allow_hints": False,
        "mark_bonus": _MARK_BONUS,
        "frame_floor": _FRAME_FLOOR,
    }


def compare_t5(model: Any, folder: Path, settings: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The logits of torch and of the folder, for prompts decoded in one batch in two passes."""
    graphs, vocabulary = T5Graphs(folder, settings), Vocabulary(folder)
    prompts = [vocabulary.prompt(prompt) for prompt, _ in _SAMPLES]
    outputs = [[START, *vocabulary.tokens(f" {output}")] for _, output in _SAMPLES]
    batch = Batch(graphs, prompts)
    firsts = batch.feed([output[:1] for output in outputs], [0] * len(outputs))
    rests = batch.feed([output[1:] for output in outputs], [1] * len(outputs))
    every = range(model.config.vocab_size)
    pairs = []
    for prompt, output, first in zip(prompts, outputs, firsts, strict=True):
        states, rests = [first, *rests[: len(output) - 1]], rests[len(output) - 1 :]
        ours = [graphs.logits(state, every) for state in states]
        theirs = model(torch.tensor([prompt]), decoder_input_ids=torch.tensor([output])).logits
        pairs.append((theirs[0].numpy(), np.array(ours)))
    return pairs


class _Scatter(torch.autograd.Function):
    """Write new keys or values into the cache with one node."""

    @staticmethod
    def forward(ctx: Any, cache: Tensor, slots: Tensor, new: Tensor) -> Tensor:
        return cache.index_put(slots.unbind(-1), new)

    @staticmethod
    def symbolic(graph: Any, cache: Any, slots: Any, new: Any) -> Any:
        return graph.op("ScatterND", cache, slots, new)


def _buckets(attention: Any, reach: int) -> Tensor:
    """The row of the position table that T5 looks up for each offset from -reach to reach."""
    asked: list[Tensor] = []
    table = attention.relative_attention_bias
    with table.register_forward_pre_hook(lambda _, inputs: asked.append(inputs[0])):
        attention.compute_bias(reach + 1, 2 * reach + 1)
    return asked[0][reach].clone()


class _Stack(GraphModule):
    """Packed states are (tokens, width). `spread` takes them to (rows, heads, columns, size)."""

    def __init__(self, model: Any, stored: torch.dtype, *, bidirectional: bool) -> None:
        super().__init__(model)
        config, self.stored = model.config, stored
        self.heads, self.size, self.width = config.num_heads, config.d_kv, config.d_model
        self.reach = config.relative_attention_max_distance
        self.caches = 2 * config.num_decoder_layers
        stack = model.encoder if bidirectional else model.decoder
        self.buckets = _buckets(stack.block[0].layer[0].SelfAttention, self.reach)

    def example(self) -> dict[str, Any]:
        return {
            "states": torch.randn(5, self.width),
            "spread": torch.zeros(2, self.heads, 3, dtype=torch.long),
            "collect": torch.zeros(5, self.heads, dtype=torch.long),
            "mask": torch.zeros(2, 1, 1, 3),
        }

    def norm(self, layer: Any, x: Tensor) -> Tensor:
        # Written as ONNX Runtime needs it to fuse the steps into one.
        scaled = x / (x.pow(2).mean(-1, keepdim=True) + layer.variance_epsilon).sqrt()
        return torch.mul(layer.weight, scaled)

    def spread(self, x: Tensor, places: Tensor) -> Tensor:
        return embedding(places, x.reshape(-1, self.size))

    def mix(self, qkv: list[Tensor], bias: Tensor) -> Tensor:
        q, k, v = qkv
        return (q @ k.float().transpose(2, 3) + bias).softmax(-1) @ v.float()

    def output(self, layer: Any, mixed: Tensor, collect: Tensor) -> Tensor:
        out: Tensor = layer.o(self.spread(mixed, collect).reshape(-1, self.heads * self.size))
        return out

    def feed_forward(self, layer: Any, x: Tensor) -> Tensor:
        out: Tensor = x + layer.DenseReluDense(self.norm(layer.layer_norm, x))
        return out

    def position_bias(self, stack: Any, offsets: Tensor) -> Tensor:
        """(rows, queries, keys) offsets to (rows, heads, queries, keys)."""
        buckets = self.buckets[offsets.clamp(-self.reach, self.reach) + self.reach]
        bias: Tensor = stack.block[0].layer[0].SelfAttention.relative_attention_bias(buckets)
        return bias.permute(0, 3, 1, 2)


class _Encoder(_Stack):
    """Emits the keys and values that each decoder layer attends to."""

    def __init__(self, model: Any, stored: torch.dtype) -> None:
        super().__init__(model, stored, bidirectional=True)

    def output_names(self) -> list[str]:
        return [f"cross.{i}" for i in range(self.caches)]

    def forward(
        self, states: Tensor, spread: Tensor, collect: Tensor, mask: Tensor
    ) -> list[Tensor]:
        encoder, x = self.model.encoder, states
        width, pairs = mask.shape[3], [2] * (self.heads // 2) + [1] * (self.heads % 2)
        lines = self.position_bias(encoder, torch.arange(-width, width)[None, None])[0, :, 0]
        # Two heads at a time, a long row's scores take far less memory, in about the same time.
        biases = [_squares(part, width) + mask for part in lines.split(pairs)]
        heads = list(zip(spread.split(pairs, 1), biases, strict=True))
        for block in encoder.block:
            own, dense = block.layer
            layer, h = own.SelfAttention, self.norm(own.layer_norm, x)
            qkv = [part(h).reshape(-1, self.size) for part in (layer.q, layer.k, layer.v)]
            mixed = [self.mix([embedding(at, one) for one in qkv], bias) for at, bias in heads]
            x = self.feed_forward(dense, x + self.output(layer, torch.cat(mixed, 1), collect))
        x = self.norm(encoder.final_layer_norm, x)
        layers = [block.layer[1].EncDecAttention for block in self.model.decoder.block]
        parts = [part for layer in layers for part in (layer.k, layer.v)]
        return [self.spread(part(x).to(self.stored), spread) for part in parts]


def _squares(lines: Tensor, width: int) -> Tensor:
    """(heads, offsets from -width on) to (heads, queries, keys): each row is the last, shifted."""
    return lines.repeat(1, width)[:, width:].reshape(lines.shape[0], width, -1)[..., :width]


class _Decoder(_Stack):
    """Takes any number of new tokens for each row."""

    def __init__(self, model: Any, stored: torch.dtype) -> None:
        super().__init__(model, stored, bidirectional=False)

    def output_names(self) -> list[str]:
        return ["decoded", *(f"present.{i}" for i in range(self.caches))]

    def example(self) -> dict[str, Any]:
        def caches(length: int) -> list[Tensor]:
            shape = 2, self.heads, length, self.size
            return [torch.zeros(shape, dtype=self.stored) for _ in range(self.caches)]

        return super().example() | {
            "slots": torch.zeros(5, self.heads, 3, dtype=torch.long),
            "positions": torch.zeros(2, 3, dtype=torch.long),
            "past": caches(4),
            "cross": caches(3),
        }

    def forward(
        self,
        states: Tensor,
        spread: Tensor,
        collect: Tensor,
        mask: Tensor,
        slots: Tensor,
        positions: Tensor,
        past: list[Tensor],
        cross: list[Tensor],
    ) -> list[Tensor]:
        decoder, x = self.model.decoder, states
        offsets = torch.arange(past[0].shape[2]) - positions[..., None]
        bias = self.position_bias(decoder, offsets) + (offsets > 0)[:, None].float() * MASKED
        present: list[Tensor] = []
        for i, block in enumerate(decoder.block):
            own, other, dense = block.layer
            layer, h = own.SelfAttention, self.norm(own.layer_norm, x)
            for cache, part in zip(past[2 * i : 2 * i + 2], (layer.k, layer.v), strict=True):
                new = part(h).to(self.stored).reshape(-1, self.heads, self.size)
                present.append(_Scatter.apply(cache, slots, new))
            q = self.spread(layer.q(h), spread)
            x = x + self.output(layer, self.mix([q, *present[-2:]], bias), collect)
            layer = other.EncDecAttention
            q = self.spread(layer.q(self.norm(other.layer_norm, x)), spread)
            x = x + self.output(layer, self.mix([q, *cross[2 * i : 2 * i + 2]], mask), collect)
            x = self.feed_forward(dense, x)
        return [self.norm(decoder.final_layer_norm, x), *present]
