"""Teach the encode-once model all three stages together."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertModel

from fst_onnx.lexicon import Lexicon
from fst_onnx.onepass.features import Featurizer
from fst_onnx.units import UnitIndex

from ..checkpoints import Inventory, Loaded, plain_tokenizer
from ..onepass_model import HeadShape, OnePassModel
from .examples import Example, by_length, on_device, padded
from .onepass_batch import Batch, collate
from .onepass_losses import Reading, Scored, against_gold, against_teacher, yes_or_no

_ROUND_SENTENCES = 1024
_BATCH_PIECES = 900
_LONGEST = 200
_MASKED_SHARE = 0.03
_DESCRIPTION_PIECES = 40
_SMALL_WIDTH = 384
_LARGE_DROPOUT = 0.1


class OnePassLearner:
    """`scale` multiplies the size of a batch. `teacher` is an encode-once model to imitate."""

    def __init__(self, own: Loaded, lexicon: Lexicon, scale: int, teacher: Loaded | None) -> None:
        self.model: Any = own.model
        self.tokenizer, self.lexicon, self.scale = own.tokenizer, lexicon, scale
        # A few batches' worth is enough to sort by length.
        self.round_size = _ROUND_SENTENCES * -(-scale // 4)
        self.teacher = teacher.model.eval() if teacher else None
        tokenizers = [plain_tokenizer(loaded.tokenizer) for loaded in (own, teacher) if loaded]
        self.featurizers = [Featurizer(tokenizer, lexicon) for tokenizer in tokenizers]
        self.mask = tokenizers[0].token_to_id("[MASK]") or tokenizers[0].token_to_id("<mask>") or 0
        self.units = UnitIndex(lexicon)
        encoder = self.model.encoder
        # Gold alone says too little about most words to move their vectors.
        encoder.embeddings.word_embeddings.requires_grad_(bool(teacher))
        if encoder.config.hidden_size > _SMALL_WIDTH:
            for name, module in encoder.named_modules():
                if isinstance(module, nn.Dropout) and name.endswith("output.dropout"):
                    module.p = _LARGE_DROPOUT

    def parameter_groups(self) -> list[dict[str, Any]]:
        def rate(name: str) -> float:
            if name.startswith(("encoder.", "flags_in")):
                # A wider encoder forgets its pretraining at a lower rate.
                return float(
                    2.5e-4 * min(_SMALL_WIDTH / self.model.encoder.config.hidden_size, 1) ** 2.25
                )
            # A row of a table is seen rarely, and must move far when it is.
            return 4e-3 if ".by_" in name or name == "exemplar_frames" else 1.2e-3

        named = [(rate(name), p) for name, p in self.model.named_parameters() if p.requires_grad]
        rates = sorted({lr for lr, _ in named})
        return [{"lr": lr, "params": [p for own, p in named if own == lr]} for lr in rates]

    def batches(self, examples: list[Example], rng: Random) -> list[Batch]:
        items = []
        for example in examples:
            if len(example.sentence) and (example.targets or example.complete or self.teacher):
                units = self.units.find(example.sentence.words)
                items.append((example, [cut(example.sentence, units) for cut in self.featurizers]))
        fitting = [item for item in items if max(len(f.pieces) for f in item[1]) <= _LONGEST]
        batches = by_length(
            fitting, lambda item: len(item[1][0].pieces), _BATCH_PIECES * self.scale
        )
        numbers = self.featurizers[0].numbers
        return [collate(b, numbers) for b in batches if any(example.targets for example, _ in b)]

    def loss(self, batch: Batch) -> Tensor:
        batch = on_device(batch, self.model)
        reading = self._read(batch)
        parts = list(against_gold(reading).values())
        if self.teacher:
            with torch.no_grad():
                taught = Reading(self.teacher, batch, batch.cuts[1])
            parts += against_teacher(reading, taught)
        return torch.stack([scored.loss() for scored in parts]).sum() / len(batch.real)

    def dev_scores(self, examples: list[Example]) -> dict[str, float]:
        """F1 of each stage given gold inputs, with a plainer decoder than the runtime's.

        This also calibrates the model's probabilities on the same sentences.
        """
        count: Counter[str] = Counter()
        asked: dict[str, list[Scored]] = {"trigger": [], "frame": []}
        for batch in self.batches(examples, Random(0)):
            scored = against_gold(self._read(on_device(batch, self.model)))
            for name, parts in asked.items():
                parts.append(scored[name])
            guess = {name: part.logits.argmax(-1) for name, part in scored.items()}
            right = {name: guess[name] == part.answers for name, part in scored.items()}
            span = right["start"] & right["end"] & right["role"]
            for stage, name, hits in (
                ("trigger", "trigger", right["trigger"]),
                ("elements", "start", span),
            ):
                answers = scored[name].answers
                count[f"{stage} right"] += 2 * int((hits & (answers == 1)).sum())
                count[stage] += int((answers == 1).sum() + (guess[name] * (answers >= 0)).sum())
            count["frame right"] += int(right["frame"].sum())
            count["frame"] += len(right["frame"])
        self.model.calibration = _calibrate(asked["trigger"], asked["frame"])
        stages = "trigger", "frame", "elements"
        return {stage: count[f"{stage} right"] / max(count[stage], 1) for stage in stages}

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        self.tokenizer.save_pretrained(folder)

    def _read(self, batch: Batch) -> Reading:
        cut = batch.cuts[0]
        if self.model.training:
            hidden = torch.rand_like(cut.pieces, dtype=torch.float) < _MASKED_SHARE
            cut = cut._replace(pieces=cut.pieces.masked_fill(hidden & (cut.pieces >= 0), self.mask))
        return Reading(self.model, batch, cut)


def with_new_heads(
    encoder: BertModel, tokenizer: Any, inventory: Inventory, state: Path
) -> OnePassModel:
    """Put heads on a pretrained encoder. Each frame starts as its description's vector.

    If a run has left its `state`, the heads have the size that they had in it.
    """
    shape = HeadShape.beside(encoder)
    if state.exists():
        saved = torch.load(state, map_location="cpu", mmap=True, weights_only=True)["model"]
        shape = HeadShape(
            len(saved["elements.exemplar"]), len(saved["elements.layers.0.by_offset"])
        )
    model = OnePassModel(encoder, inventory.lexicon, shape).to(encoder.device)
    texts = [
        f"{f.name} {' '.join(u.split('.')[0] for u in f.lexical_units[:8])}: "
        f"{inventory.definitions.get(f.name, '')}".replace("_", " ")
        for f in inventory.lexicon.frames.values()
    ]
    cut = [one.ids[:_DESCRIPTION_PIECES] for one in plain_tokenizer(tokenizer).encode_batch(texts)]
    means = []
    with torch.no_grad():
        for pieces in on_device(padded(cut, -1), model).split(64):
            mask = pieces >= 0
            states = encoder(pieces * mask, mask).last_hidden_state
            means.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        vectors = torch.cat(means)
        model.frames.weight.copy_(functional.normalize(vectors - vectors.mean(0)))
    return model


def _calibrate(triggers: list[Scored], frames: list[Scored]) -> dict[str, float]:
    """The scales of the logits, and the shift of the triggers', that make dev likeliest."""
    fitted = torch.tensor([1.0, 0.0, 1.0], device=frames[0].logits.device, requires_grad=True)
    plain = fitted.detach().clone()
    optimizer = torch.optim.LBFGS([fitted], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scale, shift, frame_scale = fitted
        parts = [
            t._replace(logits=yes_or_no(t.logits[..., 1].float() * scale + shift)) for t in triggers
        ]
        parts += [f._replace(logits=f.logits.float() * frame_scale) for f in frames]
        # The last term keeps a handful of dev sentences from moving them far.
        total = sum(part.loss() for part in parts) + 10 * (fitted - plain).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    names = "trigger_scale", "trigger_shift", "frame_scale"
    return {name: round(value, 4) for name, value in zip(names, fitted.tolist(), strict=True)}
