"""The training loop of both engines: a mix of sources, a budget, checkpoints and resuming."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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

from .examples import Example, View, to_examples
from .sources import SEED_STEP, Plan, Rounds, Source, allot

STATE_FILE = "training-state.pt"
CURVE_FILE = "curve.jsonl"
FRAMENET_DEV = "framenet"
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


type Scores = dict[str, dict[str, float]]
"""For each set of dev sentences, the figure of each stage."""


@dataclass(frozen=True)
class Budget:
    """A run lasts `steps` if they are given, which makes it repeatable, and else `minutes`."""

    minutes: float
    steps: int | None = None
    checks: int = 10
    most_lost: float = 0.02
    """On FrameNet's dev set, at any stage, by a checkpoint that is kept."""


@dataclass
class Progress:
    done: float = 0.0
    seconds: float = 0.0
    steps: int = 0
    rounds: int = 0
    checks: int = 0
    best: float = -1.0
    drawn: dict[str, int] = field(default_factory=dict)
    before: Scores = field(default_factory=dict)
    kept: Scores = field(default_factory=dict)


class Trainer:
    """Trains into `folder`, going on from the state that an earlier run left there."""

    def __init__(self, learner: Learner, folder: Path, device: torch.device, seed: int) -> None:
        self.learner, self.folder, self.device, self.seed = learner, folder, device, seed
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
        devs: Mapping[str, Sequence[Annotated]],
        budget: Budget,
        workers: int,
    ) -> Progress:
        """Train until the budget is spent in all. The last of `devs` calibrates the model.

        `workers` processes make the batches ahead of time. With none, this process does.
        """
        progress = self.progress
        views = {FRAMENET_DEV: View.FRAMENET}
        dev = {
            name: to_examples(sentences, self.learner.lexicon, views.get(name, View.EXTENDED))
            for name, sentences in devs.items()
        }
        if not progress.steps:
            progress.before = self._scores(dev)
        # A budget changed on resuming spreads the rest of the schedule over the time left.
        left = (
            budget.steps - progress.steps
            if budget.steps
            else budget.minutes * 60 - progress.seconds
        )
        pace, checks = (1 - progress.done) / max(left, 1e-3), budget.checks
        self._save_state()
        saved = monotonic()
        loader = DataLoader(
            Rounds(sources, self.learner.lexicon, self.learner.batches, self.seed),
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
                loss = self._round(rounds, pace, budget.steps)
                bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
                bar.update(int(progress.done * 100) - bar.n)
                due = int(progress.done * checks) > progress.checks
                if due:
                    self._check(dev, sources, loss, budget.most_lost)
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

    def _round(self, rounds: Iterator[list[Any]], pace: float, steps: int | None) -> float:
        progress = self.progress
        clock = monotonic()
        batches = next(rounds)
        torch.manual_seed(progress.steps + self.seed * SEED_STEP)
        self.model.train()
        if not batches and not progress.steps:
            raise InputError("the training sentences hold none of the inventory's frames")
        losses = []
        for batch in batches:
            losses.append(self._step(batch))
            spent, clock = monotonic() - clock, monotonic()
            progress.seconds += spent
            gained = (1 if steps else spent) * pace
            is_over = steps and progress.steps >= steps
            progress.done = 1.0 if is_over else min(progress.done + gained, 1.0)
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

    def _scores(self, dev: Mapping[str, list[Example]]) -> Scores:
        """Those of the running average of the weights."""
        with self._averaged(), torch.no_grad(), self._autocast():
            return {name: self.learner.dev_scores(examples) for name, examples in dev.items()}

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        self.learner.model = self.average.module.eval()
        yield
        self.learner.model = self.model

    def _check(
        self, dev: Mapping[str, list[Example]], sources: Sequence[Source], loss: float, most: float
    ) -> None:
        """Keep the weights if they are the best so far, and have not forgotten FrameNet."""
        progress, every = self.progress, self._scores(dev)
        before, now = (scores.get(FRAMENET_DEV, {}) for scores in (progress.before, every))
        is_safe = all(now[stage] >= figure - most for stage, figure in before.items())
        total = sum(sum(scores.values()) for scores in every.values()) / len(every)
        if is_safe and total > progress.best:
            progress.best, progress.kept = total, every
            # Each file arrives whole, so that a kill cannot cost the best checkpoint.
            with self._averaged(), staged(self.folder, merge=True) as partial:
                self.learner.save(partial)
        *others, last = every
        scores = every[last] | {f"{n} {stage}": x for n in others for stage, x in every[n].items()}
        epochs = {s.name: round(progress.drawn[s.name] / len(s.sentences), 2) for s in sources}
        figures = {name: round(value, 4) for name, value in {"loss": loss, **scores}.items()}
        spent = {"minutes": round(progress.seconds / 60, 1), "steps": progress.steps}
        line = json.dumps({**spent, **figures, "epochs": epochs})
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
