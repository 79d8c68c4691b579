"""Teach a T5 model upstream's three prompts."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedTokenizerBase

from fst_onnx._util.sampling import spread
from fst_onnx.engines.session import Ints
from fst_onnx.engines.t5 import prompts
from fst_onnx.lexicon.frames import Lexicon

from .examples import Example, by_length, on_device, padded

_SINGLE_HINT_SHARE = 0.3  # There is little to learn from choosing among one.
_ROUND_SENTENCES = 160
_BATCH_TOKENS = 1280
_DEV_TASKS = 300


class Task(NamedTuple):
    stage: str
    prompt: list[int]
    output: list[int]


class Batch(NamedTuple):
    prompts: Ints
    outputs: Ints


class T5Learner:
    """`scale` multiplies the size of a batch."""

    def __init__(
        self, model: nn.Module, tokenizer: PreTrainedTokenizerBase, lexicon: Lexicon, scale: int
    ) -> None:
        self.model, self.tokenizer, self.lexicon, self.scale = model, tokenizer, lexicon, scale
        self.round_size = _ROUND_SENTENCES * -(-scale // 2)
        # The vocabulary tables are a third of the weights, and learn next to nothing here.
        for name in "shared", "lm_head":
            model.get_submodule(name).requires_grad_(False)

    def parameter_groups(self) -> list[dict[str, Any]]:
        # T5's tensors differ in scale by orders of magnitude, so each gets a rate to match.
        return [
            {"params": [p], "lr": 2.5e-3 * max(p.detach().square().mean().sqrt().item(), 1e-3)}
            for p in self.model.parameters()
            if p.requires_grad
        ]

    def batches(self, examples: list[Example], rng: Random) -> list[Batch]:
        tasks = self._tasks(examples, rng)
        return [
            batch
            for stage in ("trigger", "frame", "elements")
            for batch in self._batched([task for task in tasks if task.stage == stage])
        ]

    def loss(self, batch: Batch) -> Tensor:
        logits, labels = self._logits(batch)
        return functional.cross_entropy(logits.float(), labels)

    def dev_scores(self, examples: list[Example]) -> dict[str, float]:
        """The share of outputs that greedy decoding would get right to the last token.

        For triggers, where a whole sentence is rarely right, it is the share of tokens.
        """
        right: Counter[str] = Counter()
        seen: Counter[str] = Counter()
        tasks = self._tasks(examples, None)
        for stage in "trigger", "frame", "elements":
            chosen = [task for task in tasks if task.stage == stage]
            for batch in self._batched(spread(chosen, _DEV_TASKS * self.scale)):
                logits, labels = self._logits(batch)
                hits, lengths = (
                    (logits.argmax(-1) == labels).cpu(),
                    (batch.outputs >= 0).sum(1).tolist(),
                )
                answers = hits.split(1 if stage == "trigger" else lengths)
                right[stage] += sum(bool(answer.all()) for answer in answers)
                seen[stage] += len(answers)
        return {f"{stage}_accuracy": right[stage] / seen[stage] for stage in seen}

    def save(self, folder: Path) -> None:
        model: Any = self.model
        model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _tasks(self, examples: list[Example], rng: Random | None) -> list[Task]:
        """With `rng`, the easiest tasks are thinned out for training."""
        texts = [text for example in examples for text in self._texts(example, rng)]
        if not texts:
            return []
        stages, inputs, outputs = zip(*texts, strict=True)
        tokens = (self.tokenizer(list(side), verbose=False).input_ids for side in (inputs, outputs))
        return list(map(Task, stages, *tokens, strict=True))

    def _texts(self, example: Example, rng: Random | None) -> Iterator[tuple[str, str, str]]:
        sentence, targets, complete, lexicon, triggers_only, _ = example
        if complete:
            output = prompts.marked(sentence, [target.trigger for target in targets])
            yield "trigger", prompts.trigger_prompt(sentence), output
        for trigger, frame, elements in () if triggers_only else targets:
            hints = prompts.hints(lexicon, sentence, trigger)
            if not rng or hints != [frame.name] or rng.random() < _SINGLE_HINT_SHARE:
                yield "frame", prompts.frame_prompt(sentence, trigger, hints), frame.name
            prompt = prompts.elements_prompt(sentence, trigger, frame)
            yield "elements", prompt, prompts.elements_output(sentence, elements)

    def _batched(self, tasks: list[Task]) -> list[Batch]:
        budget = _BATCH_TOKENS * self.scale
        return [
            Batch(
                padded([task.prompt for task in some]), padded([task.output for task in some], -100)
            )
            for some in by_length(tasks, lambda task: len(task.prompt) + len(task.output), budget)
        ]

    def _logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits and labels of the real output tokens only, since the output layer is large."""
        model: Any = self.model
        inputs, labels = on_device(batch, model)
        encoded = model.encoder(inputs, attention_mask=inputs != 0).last_hidden_state
        states = model.decoder(
            model.prepare_decoder_input_ids_from_labels(labels),
            encoder_hidden_states=encoded,
            encoder_attention_mask=inputs != 0,
            use_cache=False,
        ).last_hidden_state[labels >= 0]
        if model.config.tie_word_embeddings:
            states = states * model.model_dim**-0.5
        return model.lm_head(states), labels[labels >= 0]
