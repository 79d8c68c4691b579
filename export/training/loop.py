"""The training loop of both engines: a mix of sources, a budget, checkpoints and resuming."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader
from tqdm import tqdm

from fst_onnx._util.staging import staged
from fst_onnx.datasets.annotations import Annotated
from fst_onnx.errors import InputError
from fst_onnx.lexicon.frames import Lexicon

from .examples import Example, to_examples
from .sources import Plan, Rounds, Source, allot

STATE_FILE = "training-state.pt"
CURVE_FILE = "curve.jsonl"
_WARM_UP = 0.03
_AVERAGE_EVERY = 8
_SAVE_SECONDS = 120
_CPU_HAS_BF16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Learner(Protocol):
    """What the loop needs from an engine's trainable model."""

    model: nn.Module
    lexicon: Lexicon
    scale: int
    """How many times larger a batch is than on a CPU."""
    round_size: int
    """How many sentences are drawn, sorted by length and batched together."""

    def parameter_groups(self) -> list[dict[str, Any]]: ...

    def batches(self, examples: list[Example], rng: Random) -> list[Any]: ...

    def loss(self, batch: Any) -> Tensor: ...

    def dev_scores(self, examples: list[Example]) -> dict[str, float]:
        """A figure from 0 to 1 for each stage. Their sum picks the best checkpoint."""

    def save(self, folder: Path) -> None: ...


@dataclass
class Progress:
    done: float = 0.0
    seconds: float = 0.0
    steps: int = 0
    rounds: int = 0
    checks: int = 0
    best: float = -1.0
    drawn: dict[str, int] = field(default_factory=dict)


class Trainer:
    """Trains into `folder`, going on from the state that an earlier run left there."""

    def __init__(self, learner: Learner, folder: Path, device: torch.device) -> None:
        self.learner, self.folder, self.device = learner, folder, device
        self.model = learner.model.to(device)
        self.optimizer = torch.optim.AdamW(
            learner.parameter_groups(), betas=(0.9, 0.98), fused=True
        )
        self.rates = [group["lr"] * learner.scale**0.25 for group in self.optimizer.param_groups]
        self.average = AveragedModel(self.model, multi_avg_fn=_blend)
        self.progress = Progress()
        if (folder / STATE_FILE).exists():
            state = torch.load(folder / STATE_FILE, map_location=device, weights_only=True)
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
            self.progress = Progress(**state["progress"])

    def run(
        self,
        sources: Sequence[Source],
        dev: Sequence[Annotated],
        minutes: float,
        checks: int,
        workers: int,
    ) -> Progress:
        """Train until `minutes` are spent in all, scoring on dev `checks` times.

        `workers` processes make the batches ahead of time. With none, this process does.
        """
        progress = self.progress
        dev_examples = to_examples(dev, self.learner.lexicon)
        # A budget changed on resuming spreads the rest of the schedule over the time left.
        pace = (1 - progress.done) / max(minutes * 60 - progress.seconds, 1e-3)
        self._save_state()
        saved = monotonic()
        loader = DataLoader(
            Rounds(sources, self.learner.lexicon, self.learner.batches),
            batch_size=None,
            sampler=self._plans(sources),
            collate_fn=list,
            num_workers=workers,
            prefetch_factor=1 if workers else None,
            multiprocessing_context="fork" if workers else None,
        )
        rounds = iter(loader)
        with tqdm(total=100, initial=int(progress.done * 100), unit="%", disable=None) as bar:
            while progress.done < 1:
                loss = self._round(rounds, pace)
                bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
                bar.update(int(progress.done * 100) - bar.n)
                due = int(progress.done * checks) > progress.checks
                if due:
                    self._check(dev_examples, sources, loss)
                    progress.checks = int(progress.done * checks)
                if due or monotonic() - saved > _SAVE_SECONDS:
                    self._save_state()
                    saved = monotonic()
        return progress

    def _plans(self, sources: Sequence[Source]) -> Iterator[Plan]:
        progress = self.progress
        while True:
            stretches = allot(sources, progress.drawn, self.learner.round_size, progress.done)
            progress.rounds += 1
            yield Plan(progress.rounds - 1, stretches)

    def _round(self, rounds: Iterator[list[Any]], pace: float) -> float:
        progress = self.progress
        clock = monotonic()
        batches = next(rounds)
        torch.manual_seed(progress.steps)
        self.model.train()
        if not batches and not progress.steps:
            raise InputError("the training sentences hold none of the inventory's frames")
        losses = []
        for batch in batches:
            losses.append(self._step(batch))
            spent, clock = monotonic() - clock, monotonic()
            progress.seconds += spent
            progress.done = min(progress.done + spent * pace, 1.0)
            if progress.done == 1:
                break
        return float(sum(losses)) / max(len(losses), 1)

    def _step(self, batch: Any) -> Tensor:
        done = self.progress.done
        factor = min((done + 1e-3) / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor
        with self._autocast():
            loss = self.learner.loss(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self.progress.steps % _AVERAGE_EVERY == 0:
            self.average.update_parameters(self.model)
        self.progress.steps += 1
        return loss.detach()

    def _check(self, dev: list[Example], sources: Sequence[Source], loss: float) -> None:
        """Score the running average of the weights, and keep it if it is the best so far."""
        progress = self.progress
        self.learner.model = self.average.module.eval()
        with torch.no_grad(), self._autocast():
            scores = self.learner.dev_scores(dev)
        if sum(scores.values()) > progress.best:
            progress.best = sum(scores.values())
            # Each file arrives whole, so that a kill cannot cost the best checkpoint.
            with staged(self.folder, merge=True) as partial:
                self.learner.save(partial)
        self.learner.model = self.model
        epochs = {s.name: round(progress.drawn[s.name] / len(s.sentences), 2) for s in sources}
        figures = {name: round(value, 4) for name, value in {"loss": loss, **scores}.items()}
        line = json.dumps({"minutes": round(progress.seconds / 60, 1), **figures, "epochs": epochs})
        tqdm.write(line)
        with (self.folder / CURVE_FILE).open("a", encoding="utf-8") as curve:
            print(line, file=curve)

    def _autocast(self) -> torch.autocast:
        # Emulated bf16 is far slower than fp32.
        on_gpu = self.device.type == "cuda"
        native = torch.cuda.is_bf16_supported() if on_gpu else _CPU_HAS_BF16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "optimizer": self.optimizer, "average": self.average}

    def _save_state(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with staged(self.folder / STATE_FILE) as partial:
            torch.save({**state, "progress": asdict(self.progress)}, partial)


def _blend(averages: Any, current: Any, count: Tensor | int) -> None:
    """A moving average whose memory grows with the run, so that a short run is not held back."""
    get_ema_multi_avg_fn(1 - max(0.05, 10 / (10 + int(count))))(averages, current, count)
