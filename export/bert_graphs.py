"""The graphs built on a BERT encoder: the encode-once model's, and the linker's embedder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding

from fst_onnx.benchmark import SAMPLE_PATH
from fst_onnx.lexicon import Lexicon
from fst_onnx.linking.embeddings import EMBEDDER_FILE, Encoder
from fst_onnx.manifest import TOKENIZER_FILE
from fst_onnx.onepass import engine
from fst_onnx.onepass.features import FLAGS, Featurizer
from fst_onnx.segment import sentences
from fst_onnx.sentence import Sentence
from fst_onnx.tokenizer import Tokenizer
from fst_onnx.units import UnitIndex

from .attention import attention
from .graph import GraphModule, write_graph
from .onepass_model import ElementHead, OnePassModel
from .ranges import Ranges, watch

_SAMPLES = ["Ana sold her old bicycle to a neighbour.", "We didn't give them any tea."]


def export_onepass(model: OnePassModel, folder: Path, *, quantize: bool) -> dict[str, Any]:
    """Write the graphs, and return the engine's settings."""
    ranges = _input_ranges(model, folder) if quantize else None
    write_graph(_Encoder(model), folder / engine.ENCODER_FILE, quantize=quantize, ranges=ranges)
    write_graph(_Frames(model), folder / engine.FRAMES_FILE, quantize=quantize, ranges=ranges)
    write_graph(_Elements(model), folder / engine.ELEMENTS_FILE, quantize=quantize, ranges=ranges)
    return dict(model.calibration)


def _input_ranges(model: OnePassModel, folder: Path) -> Ranges:
    """What reaches each product in ordinary prose, with a third of the words as triggers."""
    encoder, frames, elements = _Encoder(model), _Frames(model), _Elements(model)
    prose = SAMPLE_PATH.read_text(encoding="utf-8")
    with watch(model) as ranges:
        for inputs in _encoder_inputs(folder, [prose[a:b] for a, b in sentences(prose)]):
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


def export_embedder(model: Any, folder: Path, *, quantize: bool) -> dict[str, Any]:
    write_graph(_Embedder(model), folder / EMBEDDER_FILE, quantize=quantize)
    return {}


def compare_embedder(model: Any, folder: Path, settings: dict[str, Any]) -> list[tuple[Any, Any]]:
    ours = Encoder(folder, threads=1)
    pieces = [torch.tensor([ours.tokenizer.encode(text)]) for text in _SAMPLES]
    theirs = torch.cat([model(row).last_hidden_state.mean(1) for row in pieces])
    return [(theirs.numpy(), ours.embed(_SAMPLES))]


def _encoder_inputs(folder: Path, texts: list[str]) -> Iterator[dict[str, Any]]:
    lexicon = Lexicon.load(folder)
    featurize = Featurizer(Tokenizer.open(folder / TOKENIZER_FILE), lexicon)
    units = UnitIndex(lexicon)
    for sentence in map(Sentence.read, texts):
        yield engine.encoder_inputs([featurize(sentence, units.find(sentence.words))])


def _encode(bert: Any, embedded: Tensor, length: int) -> Tensor:
    """Run BERT on flat states, (rows * length, hidden), from rows with no padding."""
    tables, hidden = bert.embeddings, bert.config.hidden_size
    places = torch.arange(length)
    added = tables.position_embeddings(places) + tables.token_type_embeddings(places * 0)
    x: Tensor = tables.LayerNorm(embedded.reshape(-1, length, hidden) + added).reshape(-1, hidden)
    for layer in bert.encoder.layer:
        own = layer.attention.self
        q, k, v = (part(x).reshape(-1, length, hidden) for part in (own.query, own.key, own.value))
        mixed = attention(q, k, v, own.num_attention_heads).reshape(-1, hidden)
        x = layer.attention.output(mixed, x)
        x = layer.output(layer.intermediate(x), x)
    return x


class _Embedder(GraphModule):
    def example(self) -> dict[str, Any]:
        return {"pieces": torch.zeros(2, 3, dtype=torch.long)}

    def output_names(self) -> list[str]:
        return ["states"]

    def forward(self, pieces: Tensor) -> Tensor:
        states = _encode(self.model, self.model.embeddings.word_embeddings(pieces), pieces.shape[1])
        return states.reshape(pieces.shape[0], pieces.shape[1], -1)


class _Encoder(GraphModule):
    def example(self) -> dict[str, Any]:
        pieces = torch.zeros(2, 5, dtype=torch.long)
        return {"pieces": pieces, "flags": torch.zeros(2, 5, FLAGS), "firsts": torch.arange(3)}

    def output_names(self) -> list[str]:
        return ["word_states", "head_words", "trigger_logits"]

    def forward(self, pieces: Tensor, flags: Tensor, firsts: Tensor) -> list[Tensor]:
        model, flags = self.model, flags.reshape(-1, FLAGS)
        every = _encode(model.encoder, model.embed(pieces.reshape(-1), flags), pieces.shape[1])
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
