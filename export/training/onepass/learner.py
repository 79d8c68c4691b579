"""Teach the encode-once model all three stages together."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from fst_onnx.errors import InputError
from fst_onnx.lexicon.frames import Lexicon

from ...checkpoints import Loaded
from ...onepass.model import OnePassModel
from ...vocabulary import plain_tokenizer
from ..examples import Example, View, on_device
from .batch import Batch, Batcher
from .losses import Reading, Scored, against_gold, against_teachers, yes_or_no

_ROUND_SENTENCES = 1024
_BATCH_PIECES = 900
# The share of pieces that are masked, and the dropout before the heads. A student gets less of
# both: its teacher labels so much text that it cannot overfit.
_NOISE, _TAUGHT_NOISE = (0.03, 0.1), (0.01, 0.0)
_SMALL_WIDTH = 384
_LARGE_DROPOUT = 0.1
_ANCHORED_RATE = 0.6


class OnePassLearner:
    """`scale` multiplies the size of a batch. `teachers` are encode-once models to imitate.

    The encoder's lowest `frozen` layers, and what lies below them, stay as they are. An `anchor`,
    the model as it began, is imitated on FrameNet's sentences, so that earlier teaching is kept.
    """

    def __init__(
        self,
        own: Loaded,
        lexicon: Lexicon,
        scale: int,
        teachers: Sequence[Loaded] = (),
        frozen: int = 0,
        anchor: OnePassModel | None = None,
    ) -> None:
        self.anchor = anchor.eval() if anchor else None
        self.model: Any = own.model
        self.tokenizer, self.lexicon, self.scale = own.tokenizer, lexicon, scale
        # A few batches' worth is enough to sort by length.
        self.round_size = _ROUND_SENTENCES * -(-scale // 4)
        self.teachers = [teacher.model.eval() for teacher in teachers]
        tokenizers = [loaded.tokenizer for loaded in (own, *teachers)]
        self.batcher = Batcher(tokenizers, lexicon, _BATCH_PIECES * scale)
        number = plain_tokenizer(own.tokenizer).id
        self.mask = number("[MASK]") or number("<mask>") or 0
        encoder = self.model.encoder
        if frozen > (layers := len(encoder.encoder.layer)):
            raise InputError(f"cannot freeze {frozen} layers of an encoder that has {layers}")
        # Gold alone says too little about most words to move their vectors.
        encoder.embeddings.word_embeddings.requires_grad_(bool(teachers))
        # A wider encoder forgets its pretraining at a lower rate, but less so if part is frozen.
        narrowness = min(_SMALL_WIDTH / encoder.config.hidden_size, 1)
        self.encoder_rate = 2.5e-4 * narrowness ** (1.2 if frozen else 2.25)
        self.encoder_rate *= _ANCHORED_RATE if anchor else 1
        if frozen:
            for part in encoder.embeddings, self.model.flags_in, encoder.encoder.layer[:frozen]:
                part.requires_grad_(False)
        elif narrowness < 1:
            for name, module in encoder.named_modules():
                if isinstance(module, nn.Dropout) and name.endswith("output.dropout"):
                    module.p = _LARGE_DROPOUT

    def parameter_groups(self) -> list[dict[str, Any]]:
        def rate(name: str) -> float:
            if name.startswith(("encoder.", "flags_in")):
                return float(self.encoder_rate)
            # A row of a table is seen rarely, and must move far when it is.
            return 4e-3 if ".by_" in name or name == "exemplar_frames" else 1.2e-3

        named = [(rate(name), p) for name, p in self.model.named_parameters() if p.requires_grad]
        rates = sorted({lr for lr, _ in named})
        return [{"lr": lr, "params": [p for own, p in named if own == lr]} for lr in rates]

    def batches(self, examples: list[Example], rng: Random) -> list[Batch]:
        groups: dict[bool, list[Example]] = {False: [], True: []}
        for example in examples:
            if example.targets or example.complete or self.teachers:
                groups[self.anchor is not None and example.view is View.FRAMENET].append(example)
        return [batch for group in groups.values() for batch in self.batcher(group)]

    def loss(self, batch: Batch) -> Tensor:
        batch = on_device(batch, self.model)
        reading = self._read(batch)
        parts = list(against_gold(reading).values())
        if self.teachers:
            with torch.no_grad():
                pairs = zip(self.teachers, batch.cuts[1:], strict=True)
                taught = [Reading(teacher, batch, cut) for teacher, cut in pairs]
            parts += against_teachers(reading, taught)
        elif self.anchor is not None and batch.plain.all():
            with torch.no_grad():
                former = Reading(self.anchor, batch, batch.cuts[0])
            parts += against_teachers(reading, [former])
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
        if not self.model.training:
            return Reading(self.model, batch, cut)
        masked, dropout = _TAUGHT_NOISE if self.teachers else _NOISE
        hidden = torch.rand_like(cut.pieces, dtype=torch.float) < masked
        cut = cut._replace(pieces=cut.pieces.masked_fill(hidden & (cut.pieces >= 0), self.mask))
        return Reading(self.model, batch, cut, dropout)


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
