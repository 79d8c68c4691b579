"""Teach the encode-once model all three stages together."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertModel, PreTrainedTokenizerFast

from fst_onnx.lexicon import Lexicon
from fst_onnx.onepass.features import FLAGS, Features, Featurizer
from fst_onnx.units import UnitIndex

from ..checkpoints import plain_tokenizer
from ..onepass_model import NEVER, ElementHead, OnePassModel
from .examples import Example, by_length, padded

_BATCH_PIECES = 900
_LONGEST = 200
_MASKED_SHARE = 0.03
_DROPOUT = 0.1
# An exemplar says that its own trigger is one, and nothing of other words that could be.
_EXEMPLAR_TRIGGER_WEIGHT = 0.15

Item = tuple[Example, Features]


class Scored(NamedTuple):
    """The logits of one question, the right answers (negative: not asked), and their weights."""

    logits: Tensor
    answers: Tensor
    weights: Tensor | float = 1.0

    def loss(self) -> Tensor:
        logits, answers = self.logits.float().flatten(0, -2), self.answers.flatten()
        losses = functional.cross_entropy(logits, answers, reduction="none", ignore_index=-1)
        return (losses.view_as(self.answers) * self.weights).sum()


class OnePassLearner:
    round_size = 1024

    def __init__(self, model: OnePassModel, tokenizer: PreTrainedTokenizerFast, lexicon: Lexicon):
        self.model: Any = model
        self.tokenizer, self.lexicon = tokenizer, lexicon
        self.featurize = Featurizer(plain_tokenizer(tokenizer), lexicon)
        self.units = UnitIndex(lexicon)
        model.encoder.embeddings.word_embeddings.requires_grad_(False)

    @classmethod
    def start(
        cls,
        encoder: BertModel,
        tokenizer: PreTrainedTokenizerFast,
        lexicon: Lexicon,
        about: dict[str, str],
    ) -> "OnePassLearner":
        """Put new heads on a pretrained encoder. Each frame starts as its description's vector."""
        model = OnePassModel(encoder, lexicon)
        texts = [
            f"{f.name} {' '.join(u.split('.')[0] for u in f.lexical_units[:8])}: "
            f"{about.get(f.name, '')}".replace("_", " ")
            for f in lexicon.frames.values()
        ]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=40, return_tensors="pt")
        with torch.no_grad():
            parts = zip(inputs.input_ids.split(64), inputs.attention_mask.split(64), strict=True)
            vectors = torch.cat([encoder(*part).last_hidden_state[:, 0] for part in parts])
            model.frames.weight.copy_(functional.normalize(vectors - vectors.mean(0)))
        return cls(model, tokenizer, lexicon)

    def parameter_groups(self) -> list[dict[str, Any]]:
        def rate(name: str) -> float:
            if name.startswith(("encoder.", "flags_in")):
                return 2.5e-4
            # A row of a table is seen rarely, and must move far when it is.
            return 4e-3 if ".by_" in name or name == "exemplar_frames" else 1.2e-3

        named = [(rate(name), p) for name, p in self.model.named_parameters() if p.requires_grad]
        rates = sorted({lr for lr, _ in named})
        return [{"lr": lr, "params": [p for own, p in named if own == lr]} for lr in rates]

    def batches(self, examples: list[Example], rng: Random) -> list[list[Item]]:
        items = [
            (e, self.featurize(e.sentence, self.units.find(e.sentence.words)))
            for e in examples
            if len(e.sentence) and (e.targets or e.complete)
        ]
        fitting = [item for item in items if len(item[1].pieces) <= _LONGEST]
        batches = by_length(fitting, lambda item: len(item[1].pieces), _BATCH_PIECES)
        return [batch for batch in batches if any(example.targets for example, _ in batch)]

    def loss(self, batch: list[Item]) -> Tensor:
        total = torch.stack([scored.loss() for scored in self._score(batch).values()]).sum()
        return total / len(batch)

    def dev_scores(self, examples: list[Example]) -> dict[str, float]:
        """F1 of each stage given gold inputs, with a plainer decoder than the runtime's.

        This also calibrates the model's probabilities on the same sentences.
        """
        count: Counter[str] = Counter()
        asked: dict[str, list[Scored]] = {"trigger": [], "frame": []}
        for batch in self.batches(examples, Random(0)):
            scored = self._score(batch)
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

    def _score(self, batch: list[Item]) -> dict[str, Scored]:
        with torch.device(self.model.encoder.device):
            states, flags = self._encode([features for _, features in batch])
            owners = torch.tensor([row for row, (e, _) in enumerate(batch) for _ in e.targets])
            return {
                "trigger": self._score_triggers(batch, states, flags),
                "frame": self._score_frames(batch, states, owners),
                **self._score_elements([example for example, _ in batch], states, owners),
            }

    def _encode(self, batch: list[Features]) -> tuple[Tensor, Tensor]:
        """The state and the flags of each word: (sentences, words, ...)."""
        pieces = padded([features.pieces for features in batch], -1)
        mask = pieces >= 0
        flags = torch.zeros(*pieces.shape, FLAGS)
        for row, features in enumerate(batch):
            flags[row].view(-1)[features.flags] = 1
        if self.model.training:
            pieces[torch.rand(pieces.shape) < _MASKED_SHARE] = self.tokenizer.mask_token_id
        states = self.model.encode(pieces * mask, flags, mask)
        firsts = padded([features.firsts for features in batch])[..., None]
        states = functional.dropout(states.take_along_dim(firsts, 1), _DROPOUT, self.model.training)
        return states, flags.take_along_dim(firsts, 1)

    def _score_triggers(self, batch: list[Item], states: Tensor, flags: Tensor) -> Scored:
        answers = []
        for example, features in batch:
            row = [-1 if found and not example.complete else 0 for found in features.candidates]
            for target in example.targets:
                row[target.trigger] = 1
            answers.append(row)
        weights = [[1.0 if example.complete else _EXEMPLAR_TRIGGER_WEIGHT] for example, _ in batch]
        logits = _yes_or_no(self.model.trigger_logits(states, flags))
        return Scored(logits, padded(answers, -1), torch.tensor(weights))

    def _score_frames(self, batch: list[Item], states: Tensor, owners: Tensor) -> Scored:
        asked = [(e, features, target) for e, features in batch for target in e.targets]
        logits, bonuses = self.model.frame_logits(states[owners, [t.trigger for *_, t in asked]])
        found = [(i, *c) for i, (_, f, t) in enumerate(asked) for c in f.candidates[t.trigger]]
        rows, frames, kinds = torch.tensor(found, dtype=torch.long).view(-1, 3).T
        bonus = torch.zeros(logits.numel()).scatter_reduce(
            0, rows * logits.shape[1] + frames, bonuses.float()[rows, kinds], "amax"
        )
        exemplar = torch.tensor([[not example.complete] for example, *_ in asked])
        answers = torch.tensor([self.featurize.numbers[t.frame.name] for *_, t in asked])
        return Scored(
            logits + bonus.view_as(logits) + exemplar * self.model.exemplar_frames, answers
        )

    def _score_elements(
        self, batch: list[Example], states: Tensor, owners: Tensor
    ) -> dict[str, Scored]:
        head: ElementHead = self.model.elements
        targets = [target for example in batch for target in example.targets]
        triggers = torch.tensor([target.trigger for target in targets])
        frames = torch.tensor([self.featurize.numbers[target.frame.name] for target in targets])
        places = torch.arange(states.shape[1])
        real = places < torch.tensor([len(example.sentence) for example in batch])[owners, None]
        exemplar = torch.tensor([not example.complete for example in batch])[owners]
        words = head.word(states).index_select(0, owners)
        read = head(words, states[owners, triggers], triggers, frames, ~real * NEVER, exemplar)

        ends, roles = torch.full((2, *real.shape), -1)
        tags = real.long() - 1
        for row, target in enumerate(targets):
            for name, first, last in target.elements:
                role = target.frame.elements.index(name)
                ends[row, first], roles[row, first] = last, role
                tags[row, first : last + 1] = role + 1
        return {
            "start": Scored(_yes_or_no(read["starts"]), torch.where(real, ends >= 0, -1)),
            "end": Scored(read["ends"], ends),
            "role": Scored(head.role_logits(read, ends.maximum(places)), roles),
            "tag": Scored(head.tag_logits(read), tags, 0.2),
        }


def _yes_or_no(logits: Tensor) -> Tensor:
    return nn.functional.pad(logits[..., None], (1, 0))


def _calibrate(triggers: list[Scored], frames: list[Scored]) -> dict[str, float]:
    """The scales of the logits, and the shift of the triggers', that make dev likeliest."""
    fitted = torch.tensor([1.0, 0.0, 1.0], requires_grad=True)
    plain = fitted.detach().clone()
    optimizer = torch.optim.LBFGS([fitted], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scale, shift, frame_scale = fitted
        parts = [
            t._replace(logits=_yes_or_no(t.logits[..., 1].float() * scale + shift))
            for t in triggers
        ]
        parts += [f._replace(logits=f.logits.float() * frame_scale) for f in frames]
        # The last term keeps a handful of dev sentences from moving them far.
        total = sum(part.loss() for part in parts) + 10 * (fitted - plain).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    names = "trigger_scale", "trigger_shift", "frame_scale"
    return {name: round(value, 4) for name, value in zip(names, fitted.tolist(), strict=True)}
