"""The encode-once model's three graphs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding

from fst_onnx._util.tokenizer import Tokenizer
from fst_onnx.engines.onepass import engine
from fst_onnx.engines.onepass.features import FLAGS, Featurizer
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.lexicon.units import UnitIndex
from fst_onnx.models.manifest import TOKENIZER_FILE
from fst_onnx.text.sample import sample_sentences
from fst_onnx.text.words import Sentence

from ..onnx.bert import run_bert
from ..onnx.graph import GraphModule, write_graph
from ..onnx.ranges import Ranges, watch
from .model import ElementHead, OnePassModel

# Chosen on dev. A trigger or element is kept above its threshold, which is best near half the F1
# that it gives. A role's second span first has its chance multiplied by `repeated_role`.
_THRESHOLDS = {"trigger_threshold": 0.39, "element_threshold": 0.35, "repeated_role": 0.7}
_THRESHOLDS["frame_floor"] = 0.2  # A word whose likeliest frame is less likely gets none.
_SAMPLES = ["Ana sold her old bicycle to a neighbour.", "We didn't give them any tea."]


def export_onepass(model: OnePassModel, folder: Path, *, quantize: bool) -> dict[str, Any]:
    """Write the graphs, and return the engine's settings."""
    ranges = _input_ranges(model, folder) if quantize else None
    write_graph(_Encoder(model), folder / engine.ENCODER_FILE, quantize=quantize, ranges=ranges)
    write_graph(_Frames(model), folder / engine.FRAMES_FILE, quantize=quantize, ranges=ranges)
    write_graph(_Elements(model), folder / engine.ELEMENTS_FILE, quantize=quantize, ranges=ranges)
    return model.calibration | _THRESHOLDS


def _input_ranges(model: OnePassModel, folder: Path) -> Ranges:
    """What reaches each product in ordinary prose, with a third of the words as triggers."""
    encoder, frames, elements = _Encoder(model), _Frames(model), _Elements(model)
    with watch(model) as ranges:
        for inputs in _encoder_inputs(folder, sample_sentences()):
            states, words, logits = encoder(*map(torch.from_numpy, inputs.values()))
            triggers = logits.argsort(descending=True)[: len(logits) // 3 + 1]
            named = frames(states)[0].argmax(-1)[triggers]
            elements(words.expand(len(triggers), -1, -1), states[triggers], triggers, named)
    return ranges


def compare_onepass(
    model: OnePassModel, folder: Path, settings: dict[str, Any]
) -> list[tuple[Any, Any]]:
    """What torch and the folder make of some sentences, at each of the three graphs."""
    ours = engine.OnePassEngine(folder, settings, Lexicon.load(folder), 1)
    pairs = []
    for inputs in _encoder_inputs(folder, _SAMPLES):
        pieces, flags, firsts = map(torch.from_numpy, inputs.values())
        states, words, _ = ours.encoder(**inputs)
        theirs = model.encode(pieces, flags)[0, firsts]
        pairs.append((theirs.numpy(), states))
        pairs.append((model.frame_logits(theirs)[0].numpy(), ours.frame_head(states=states)[0]))
        trigger, frame = torch.tensor([1]), torch.tensor([0])
        _, chances = _Elements(model)(
            model.elements.word(theirs)[None], theirs[1:2], trigger, frame
        )
        _, our_chances = ours.element_head(
            words=words[None], states=states[1:2], triggers=trigger.numpy(), frames=frame.numpy()
        )
        # Every chance may be near zero, where a relative error means nothing.
        pairs.append((1 + chances[0].numpy(), 1 + our_chances[0]))
    return pairs


def _encoder_inputs(folder: Path, texts: list[str]) -> Iterator[dict[str, Any]]:
    lexicon = Lexicon.load(folder)
    featurize = Featurizer(Tokenizer.open(folder / TOKENIZER_FILE), lexicon)
    units = UnitIndex(lexicon)
    for sentence in map(Sentence.read, texts):
        yield engine.encoder_inputs([featurize(sentence, units.find(sentence.words))])


class _Encoder(GraphModule):
    def example(self) -> dict[str, Any]:
        pieces = torch.zeros(2, 5, dtype=torch.long)
        return {"pieces": pieces, "flags": torch.zeros(2, 5, FLAGS), "firsts": torch.arange(3)}

    def output_names(self) -> list[str]:
        return ["word_states", "head_words", "trigger_logits"]

    def forward(self, pieces: Tensor, flags: Tensor, firsts: Tensor) -> list[Tensor]:
        model, flags = self.model, flags.reshape(-1, FLAGS)
        every = run_bert(model.encoder, model.embed(pieces.reshape(-1), flags), pieces.shape[1])
        states = embedding(firsts, every)
        logits = model.trigger_logits(states, embedding(firsts, flags))
        return [states, model.elements.word(states), logits]


class _Frames(GraphModule):
    def example(self) -> dict[str, Any]:
        return {"states": torch.randn(2, self.model.encoder.config.hidden_size)}

    def output_names(self) -> list[str]:
        return ["logits", "bonuses"]

    def forward(self, states: Tensor) -> list[Tensor]:
        return list(self.model.frame_logits(states))


class _Elements(GraphModule):
    def example(self) -> dict[str, Any]:
        states = torch.randn(2, 5, self.model.encoder.config.hidden_size)
        return {
            "words": self.model.elements.word(states).detach(),
            "states": states[:, 0],
            "triggers": torch.tensor([1, 2]),
            "frames": torch.tensor([0, 0]),
        }

    def output_names(self) -> list[str]:
        return ["lasts", "chances"]

    def forward(
        self, words: Tensor, states: Tensor, triggers: Tensor, frames: Tensor
    ) -> list[Tensor]:
        head: ElementHead = self.model.elements
        return head.spans(head(words, states, triggers, frames))
