"""Put a batch's questions to the encode-once model, and mark it by gold or by teachers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...onepass.model import NEVER, ElementHead, OnePassModel
from .batch import NOT_ASKED, Batch, Pieces, Targets

_EXEMPLAR_TRIGGER_WEIGHT = 0.05
_TAG_WEIGHT = 0.2
# Softening both models' answers lets the teacher's second and third choices count.
_TEMPERATURE = 2.0
# Between these softened chances of being a trigger, a word is asked about only now and then.
_POSSIBLE_TRIGGER, _SURE_TRIGGER = 0.15, 0.625


class Scored(NamedTuple):
    """The logits of one question, the right answers or their chances, and their weights."""

    logits: Tensor
    answers: Tensor
    weights: Tensor | float = 1.0

    def loss(self) -> Tensor:
        logits = self.logits.float().flatten(0, -2)
        answers = self.answers.flatten(0, self.logits.dim() - 2)
        skipped = -100 if answers.is_floating_point() else NOT_ASKED
        losses = functional.cross_entropy(logits, answers, reduction="none", ignore_index=skipped)
        return (losses.view(self.logits.shape[:-1]) * self.weights).sum()


class Reading:
    """One model's encoding of a batch."""

    def __init__(self, model: OnePassModel, batch: Batch, cut: Pieces, dropout: float = 0) -> None:
        self.model, self.batch = model, batch
        mask, flags, firsts = cut.pieces >= 0, cut.flags.float(), cut.firsts[..., None]
        states = model.encode(cut.pieces * mask, flags, mask).take_along_dim(firsts, 1)
        self.states = functional.dropout(states, dropout)
        self.triggers = yes_or_no(
            model.trigger_logits(self.states, flags.take_along_dim(firsts, 1))
        )

    def frames(self, targets: Targets) -> Tensor:
        logits, bonuses = self.model.frame_logits(self.states[targets.owners, targets.words])
        places, frames, kinds = self.batch.candidates.T
        asked = targets.owners * self.states.shape[1] + targets.words
        rows, picks = (asked[:, None] == places).nonzero().T
        bonus = logits.new_zeros(logits.numel(), dtype=torch.float).scatter_reduce(
            0, rows * logits.shape[1] + frames[picks], bonuses.float()[rows, kinds[picks]], "amax"
        )
        leaning: Tensor = targets.exemplar[:, None] * self.model.exemplar_frames
        return logits + bonus.view_as(logits) + leaning

    def elements(self, targets: Targets) -> dict[str, Tensor]:
        head, (owners, words, frames, exemplar) = self.model.elements, targets
        read: dict[str, Tensor] = head(
            head.word(self.states).index_select(0, owners),
            self.states[owners, words],
            words,
            frames,
            ~self.batch.real[owners] * NEVER,
            exemplar,
        )
        return read


def against_gold(reading: Reading) -> dict[str, Scored]:
    batch = reading.batch
    ends = batch.ends
    places = torch.arange(ends.shape[1], device=ends.device)
    logits = _span_logits(reading.elements(batch.targets), ends.maximum(places))
    weights = torch.where(batch.complete, 1.0, _EXEMPLAR_TRIGGER_WEIGHT)[:, None]
    starts = torch.where(batch.real[batch.targets.owners], ends >= 0, NOT_ASKED)
    return {
        "trigger": Scored(reading.triggers, batch.triggers, weights),
        "frame": Scored(reading.frames(batch.targets), batch.targets.frames),
        "start": Scored(logits["start"], starts),
        "end": Scored(logits["end"], ends),
        "role": Scored(logits["role"], batch.roles),
        "tag": Scored(logits["tag"], batch.tags, _TAG_WEIGHT),
    }


def against_teachers(reading: Reading, teachers: Sequence[Reading]) -> list[Scored]:
    """Words that the teachers think could be triggers are asked about, as running text."""
    real = reading.batch.real
    with torch.no_grad():
        triggers = _mean(teacher.triggers for teacher in teachers)
        likely = _soft(triggers)[..., 1]
        drawn = (likely > _POSSIBLE_TRIGGER) & (torch.rand_like(likely) * _SURE_TRIGGER < likely)
        owners, words = (drawn & real | (reading.batch.triggers == 1)).nonzero().T
        targets = Targets(owners, words, None, torch.zeros_like(owners, dtype=torch.bool))
        frames = _mean(teacher.frames(targets) for teacher in teachers)
        targets = targets._replace(frames=frames.argmax(-1))
        reads = [teacher.elements(targets) for teacher in teachers]
        places = torch.arange(real.shape[1], device=real.device)
        lasts = _mean(read["ends"] for read in reads).argmax(-1).maximum(places)
        spans = [_span_logits(read, lasts) for read in reads]
        theirs = {name: _mean(one[name] for one in spans) for name in spans[0]}
        theirs |= {"trigger": triggers, "frame": frames}
        chances = {name: _soft(logits) for name, logits in theirs.items()}
    ours = {"trigger": reading.triggers, "frame": reading.frames(targets)}
    ours |= _span_logits(reading.elements(targets), lasts)
    asked = real[owners]
    started = chances["start"][..., 1] * asked
    weights = {"trigger": real, "frame": 1.0, "start": asked, "end": started, "role": started}
    weights["tag"] = asked * _TAG_WEIGHT
    return [
        Scored(logits / _TEMPERATURE, chances[name], weights[name]) for name, logits in ours.items()
    ]


def yes_or_no(logits: Tensor) -> Tensor:
    return functional.pad(logits[..., None], (1, 0))


def _mean(logits: Iterable[Tensor]) -> Tensor:
    return torch.stack([one.float() for one in logits]).mean(0)


def _soft(logits: Tensor) -> Tensor:
    return (logits.float() / _TEMPERATURE).softmax(-1)


def _span_logits(read: dict[str, Tensor], lasts: Tensor) -> dict[str, Tensor]:
    return {
        "start": yes_or_no(read["starts"]),
        "end": read["ends"],
        "role": ElementHead.role_logits(read, lasts),
        "tag": ElementHead.tag_logits(read),
    }
