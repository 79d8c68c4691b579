"""The training loop of both engines: a mix of sources, a budget, checkpoints and resuming."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from fst_onnx.annotations import Annotated
from fst_onnx.errors import InputError
from fst_onnx.lexicon import Lexicon

from .augment import augment
from .examples import Example, to_example

STATE_FILE = "training-state.pt"
CURVE_FILE = "curve.jsonl"
_WARM_UP = 0.03
_AVERAGE_EVERY = 8
_MOST_REPEATS = 8  # In one round. More would fill a batch with copies of one sentence.
_SAVE_SECONDS = 120


class Learner(Protocol):
    """What the loop needs from an engine's trainable model."""

    model: nn.Module
    lexicon: Lexicon
    round_size: int
    """How many sentences are drawn, sorted by length and batched together."""

    def parameter_groups(self) -> list[dict[str, Any]]: ...

    def batches(self, examples: list[Example], rng: Random) -> list[Any]: ...

    def loss(self, batch: Any) -> Tensor: ...

    def dev_scores(self, examples: list[Example]) -> dict[str, float]:
        """A figure from 0 to 1 for each stage. Their sum picks the best checkpoint."""

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Source:
    """Sentences, and their weight in the mix in each equal part of the run."""

    name: str
    sentences: Sequence[Annotated]
    weights: Sequence[float]
    lexicon: Lexicon | None = None
    """Their inventory, if it is not the model's."""
    triggers_only: bool = False

    def weight(self, progress: float) -> float:
        return self.weights[min(int(progress * len(self.weights)), len(self.weights) - 1)]

    def take(self, drawn: int, count: int) -> list[Annotated]:
        """The next sentences of an endless series of shuffled epochs."""
        taken: list[Annotated] = []
        while len(taken) < count:
            epoch, offset = divmod(drawn + len(taken), len(self.sentences))
            order = torch.randperm(
                len(self.sentences), generator=torch.manual_seed(epoch + self.triggers_only * 10**6)
            )
            taken += [self.sentences[i] for i in order[offset:][: count - len(taken)].tolist()]
        return taken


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
        self.rates = [group["lr"] for group in self.optimizer.param_groups]
        self.average = AveragedModel(self.model, multi_avg_fn=_blend)
        self.progress = Progress()
        if (folder / STATE_FILE).exists():
            state = torch.load(folder / STATE_FILE, map_location=device, weights_only=True)
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
            self.progress = Progress(**state["progress"])

    def run(
        self, sources: Sequence[Source], dev: Sequence[Annotated], minutes: float, checks: int
    ) -> Progress:
        """Train until `minutes` are spent in all, scoring on dev `checks` times."""
        progress = self.progress
        dev_examples = [to_example(gold, self.learner.lexicon) for gold in dev]
        # A budget changed on resuming spreads the rest of the schedule over the time left.
        pace = (1 - progress.done) / max(minutes * 60 - progress.seconds, 1e-3)
        self._save_state()
        saved = monotonic()
        with tqdm(total=100, initial=int(progress.done * 100), unit="%", disable=None) as bar:
            while progress.done < 1:
                loss = self._round(sources, pace)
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

    def _round(self, sources: Sequence[Source], pace: float) -> float:
        progress, learner = self.progress, self.learner
        clock = monotonic()
        rng = Random(progress.rounds)
        total = sum(source.weight(progress.done) for source in sources)
        examples = []
        for source in sources:
            share = round(learner.round_size * source.weight(progress.done) / total)
            count = min(share, len(source.sentences) * _MOST_REPEATS)
            drawn = progress.drawn.get(source.name, 0)
            progress.drawn[source.name] = drawn + count
            golds = source.take(drawn, count)
            lexicon = source.lexicon or learner.lexicon
            made = (to_example(augment(gold, rng), lexicon) for gold in golds)
            examples += [example._replace(triggers_only=source.triggers_only) for example in made]
        batches = learner.batches(examples, rng)
        rng.shuffle(batches)
        torch.manual_seed(progress.rounds)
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
        progress.rounds += 1
        return sum(losses) / max(len(losses), 1)

    def _step(self, batch: Any) -> float:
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
        return loss.item()

    def _check(self, dev: list[Example], sources: Sequence[Source], loss: float) -> None:
        """Score the running average of the weights, and keep it if it is the best so far."""
        progress = self.progress
        self.learner.model = self.average.module.eval()
        with torch.no_grad(), self._autocast():
            scores = self.learner.dev_scores(dev)
        if sum(scores.values()) > progress.best:
            progress.best = sum(scores.values())
            # Each file arrives whole, so that a kill cannot cost the best checkpoint.
            staged = self.folder / "partial"
            staged.mkdir(exist_ok=True)
            self.learner.save(staged)
            for path in staged.iterdir():
                path.replace(self.folder / path.name)
            staged.rmdir()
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
        native = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "optimizer": self.optimizer, "average": self.average}

    def _save_state(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        partial = self.folder / f"{STATE_FILE}.partial"
        torch.save({**state, "progress": asdict(self.progress)}, partial)
        partial.replace(self.folder / STATE_FILE)


def _blend(averages: Any, current: Any, count: Tensor | int) -> None:
    """A moving average whose memory grows with the run, so that a short run is not held back."""
    torch._foreach_lerp_(averages, current, max(0.05, 10 / (10 + int(count))))
