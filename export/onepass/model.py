"""The encode-once model: a BERT encoder, and a small head for each stage."""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors.torch import save_model
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel

from fst_onnx.engines.onepass.features import FLAGS, KINDS
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.lexicon.units import Fit
from fst_onnx.models.manifest import CONFIG_FILE

from ..onnx.attention import attention

MODEL_TYPE = "fst-onepass"
WEIGHTS_FILE = "model.safetensors"
NEVER = -1e4
# On a CPU, the fused attention kernel has a slow backward pass.
ATTENTION = "sdpa" if torch.cuda.is_available() else "eager"
_TRIGGER_WIDTH = 256
_TAG_SHARE = 0.3
_REACH = 24  # Distances between words are clipped to this.


class HeadShape(NamedTuple):
    """The size of the element head. The defaults are those of a config that names none."""

    width: int = 256
    heads: int = 8

    @classmethod
    def beside(cls, encoder: BertModel) -> Self:
        """The head runs once for each trigger, so a wide one would outweigh a small encoder."""
        return cls.of(160 if encoder.config.hidden_size < 512 else 384)

    @classmethod
    def of(cls, width: int) -> Self:
        return cls(width, 4 if width < 256 else 8)


class HeadLayer(nn.Module):
    """A pre-norm transformer layer whose attention knows how far apart two words are."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        # The heads start out looking at different places: beside the word, near it, anywhere.
        offsets = torch.arange(-_REACH, _REACH + 1.0)
        centres = torch.tensor([-1.0, 1, 0, 0, -2, 2, 0, 0])[:heads, None]
        slopes = torch.tensor([2.0, 2, 0.25, 0, 0.5, 0.5, 0.1, 0])[:heads, None]
        self.by_offset = nn.Parameter(-slopes * (offsets - centres).abs())

    def forward(self, x: Tensor, offsets: Tensor, padding: Tensor | None) -> Tensor:
        """`x` is flat: (triggers * words, width)."""
        bias = functional.embedding(offsets, self.by_offset.transpose(0, 1)).permute(2, 0, 1)[None]
        if padding is not None:
            bias = bias + padding[:, None, None]
        qkv = self.qkv(self.norms[0](x)).reshape(-1, offsets.shape[0], 3 * self.width)
        q, k, v = qkv.split([self.width] * 3, -1)
        x = x + self.out(attention(q, k, v, self.heads, bias).reshape(-1, self.width))
        out: Tensor = x + self.down(self.up(self.norms[1](x)).relu())
        return out


class ElementHead(nn.Module):
    """For one trigger: where elements start, where each ends, and which role it fills.

    Finding spans is the same skill for every frame, so only the last question looks at roles.
    """

    def __init__(self, hidden: int, lexicon: Lexicon, shape: HeadShape) -> None:
        super().__init__()
        self.shape = shape
        width, role_width, pointer_width = shape.width, shape.width // 2, shape.width // 4
        names = sorted({role for frame in lexicon.frames.values() for role in frame.elements})
        number = {name: index for index, name in enumerate(names, 1)}
        roles = [torch.tensor([number[r] for r in f.elements]) for f in lexicon.frames.values()]
        table = nn.utils.rnn.pad_sequence(roles, batch_first=True).long()
        self.role_names: Tensor
        self.role_numbers: Tensor
        self.register_buffer("role_names", table, persistent=False)
        numbers = (table > 0).flatten().cumsum(0).view_as(table) * (table > 0)
        self.register_buffer("role_numbers", numbers, persistent=False)
        self.by_name = _embedding(len(names) + 1, role_width, 0.05)
        self.by_role = _embedding(int(numbers.max()) + 1, role_width, 0.01)
        self.by_frame = _embedding(len(table), width, 0.02)
        self.by_distance = _embedding(2 * _REACH + 1, width, 0.3)
        self.exemplar = nn.Parameter(torch.zeros(width))
        self.word, self.trigger = nn.Linear(hidden, width), nn.Linear(hidden, width)
        self.from_roles = nn.Linear(role_width, width)
        self.layers = nn.ModuleList(HeadLayer(*shape) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.sizes = [pointer_width, pointer_width, role_width, role_width, role_width, 1, 1]
        self.read = nn.Linear(width, sum(self.sizes))
        self.by_length = nn.Parameter(-torch.arange(-_REACH, _REACH + 1.0).abs().log1p())

    def forward(
        self,
        words: Tensor,  # (triggers, words, width), from `self.word`
        trigger_states: Tensor,  # (triggers, hidden)
        triggers: Tensor,
        frames: Tensor,
        padding: Tensor | None = None,  # (triggers, words): 0, or NEVER past the end
        exemplar: Tensor | None = None,
    ) -> dict[str, Tensor]:
        names = self.role_names[frames]
        real = (names > 0).float()
        roles = self.by_name(names) + self.by_role(self.role_numbers[frames])
        typical = (roles * real[..., None]).cumsum(1)[:, -1] / real.sum(1, keepdim=True).sqrt()
        about = self.trigger(trigger_states) + self.by_frame(frames) + self.from_roles(typical)
        if exemplar is not None:
            about = about + exemplar[:, None] * self.exemplar
        places = torch.arange(words.shape[1], device=words.device)
        offsets = (places - places[:, None]).clamp(-_REACH, _REACH) + _REACH
        x = words + about[:, None] + self.by_distance(offsets[triggers])
        x = x.reshape(-1, self.shape.width)
        for layer in self.layers:
            x = layer(x, offsets, padding)
        read = self.read(self.norm(x)).float().reshape(-1, words.shape[1], sum(self.sizes))
        query, key, first, last, inside, start, outside = read.split(self.sizes, -1)
        ends = query @ key.transpose(1, 2) * self.sizes[0] ** -0.5
        ends = ends + self.by_length[offsets] + (offsets < _REACH) * NEVER
        return {
            "starts": start[..., 0] - 2,
            "ends": ends if padding is None else ends + padding[:, None],
            "first": first,
            "last": last,
            "inside": inside,
            "outside": outside + 2,
            "roles": roles.transpose(1, 2),
            "absent": (1 - real[:, None]) * NEVER,
        }

    @staticmethod
    def role_logits(read: dict[str, Tensor], ends: Tensor) -> Tensor:
        """Score the roles of the span from each word to its entry in `ends`."""
        inside = _span_means(ends) @ read["inside"]
        return (read["first"] + _pick(read["last"], ends) + inside) @ read["roles"] + read["absent"]

    @staticmethod
    def tag_logits(read: dict[str, Tensor]) -> Tensor:
        """Score each word as being outside all elements, or inside one of each role."""
        return torch.cat([read["outside"], read["inside"] @ read["roles"] + read["absent"]], -1)

    @classmethod
    def spans(cls, read: dict[str, Tensor]) -> list[Tensor]:
        """For the likeliest span from each word: its last word, and its chance in each role."""
        end_chances, lasts = read["ends"].softmax(-1).max(-1)
        pointed = (read["starts"].sigmoid() * end_chances)[..., None]
        pointed = pointed * cls.role_logits(read, lasts).softmax(-1)
        # The tags give a second opinion: the role inside the span, and not on either side of it.
        tags = cls.tag_logits(read).softmax(-1)[..., 1:]
        free = torch.cat([tags[:, :1] * 0 + 1, 1 - tags, tags[:, :1] * 0 + 1], 1)
        tagged = _span_means(lasts) @ tags * free[:, :-2] * _pick(free, lasts + 2)
        return [lasts, (1 - _TAG_SHARE) * pointed + _TAG_SHARE * tagged]


def _span_means(ends: Tensor) -> Tensor:
    """Weights that average over the span from each word to its entry in `ends`."""
    places = torch.arange(ends.shape[1], device=ends.device)
    covered = ((places >= places[:, None]) & (places <= ends[..., None])).float()
    return covered / covered.sum(-1, keepdim=True)


def _pick(values: Tensor, places: Tensor) -> Tensor:
    """From (rows, words, width), the vectors at `places` in each row."""
    rows = torch.arange(values.shape[0], device=values.device)[:, None] * values.shape[1]
    return functional.embedding(rows + places, values.reshape(-1, values.shape[2]))


class OnePassModel(nn.Module):
    def __init__(self, encoder: BertModel, lexicon: Lexicon, head: HeadShape) -> None:
        super().__init__()
        hidden = encoder.config.hidden_size
        self.encoder: Any = encoder
        self.flags_in = nn.Linear(FLAGS, hidden, bias=False)
        nn.init.zeros_(self.flags_in.weight)
        self.trigger_words = nn.Linear(hidden, _TRIGGER_WIDTH)
        self.trigger_flags = nn.Linear(FLAGS, _TRIGGER_WIDTH)
        self.trigger_out = nn.Linear(_TRIGGER_WIDTH, 1)
        self.frame_words = nn.Linear(hidden, hidden)
        self.frames = nn.Linear(hidden, len(lexicon.frames))
        # Running text favours other senses than the exemplars do, which cover all alike.
        self.exemplar_frames = nn.Parameter(torch.zeros(len(lexicon.frames)))
        self.kinds = nn.Linear(hidden, KINDS)
        bonus = torch.tensor([4.0, 4, 9, 9, 9, 11]).repeat(KINDS // len(Fit))
        self.kinds.bias = nn.Parameter(bonus)
        self.elements = ElementHead(hidden, lexicon, head)
        self.calibration = {"trigger_scale": 1.0, "trigger_shift": 0.0, "frame_scale": 1.0}

    def embed(self, pieces: Tensor, flags: Tensor) -> Tensor:
        embedded: Tensor = self.encoder.embeddings.word_embeddings(pieces) + self.flags_in(flags)
        return embedded

    def encode(self, pieces: Tensor, flags: Tensor, mask: Tensor | None = None) -> Tensor:
        embedded = self.embed(pieces, flags)
        states: Tensor = self.encoder(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        return states

    def trigger_logits(self, states: Tensor, flags: Tensor) -> Tensor:
        hidden = functional.gelu(self.trigger_words(states) + self.trigger_flags(flags))
        logits: Tensor = self.trigger_out(hidden)[..., 0]
        return logits

    def frame_logits(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each frame, and the bonus that a candidate of each kind adds to it."""
        return self.frames(self.frame_words(states) + states), self.kinds(states)

    def describe(self) -> dict[str, Any]:
        """The checkpoint's config, from which `build` makes a model of the same shape."""
        return {
            "model_type": MODEL_TYPE,
            "encoder": self.encoder.config.to_diff_dict(),
            "head": self.elements.shape._asdict(),
            "calibration": self.calibration,
        }

    def save(self, folder: Path) -> None:
        save_model(self, str(folder / WEIGHTS_FILE))
        self.save_config(folder)

    def save_config(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_text(json.dumps(self.describe(), indent=1), encoding="utf-8")

    @classmethod
    def build(cls, config: dict[str, Any], lexicon: Lexicon) -> Self:
        shape = BertConfig(**config["encoder"], attn_implementation=ATTENTION)
        head = HeadShape(**config.get("head", {}))
        model = cls(BertModel(shape, add_pooling_layer=False), lexicon, head)
        model.calibration |= config.get("calibration", {})
        return model.eval()


def _embedding(rows: int, width: int, deviation: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=deviation)
    return table
