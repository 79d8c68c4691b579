"""The graph of the linker's sentence encoder."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fst_onnx.linking.embeddings import EMBEDDER_FILE, Encoder

from .onnx.bert import run_bert
from .onnx.graph import GraphModule, write_graph

_SAMPLES = ["Ana sold her old bicycle to a neighbour.", "Niemand hat den Tee gekauft."]


def export_embedder(model: Any, folder: Path, *, quantize: bool) -> dict[str, Any]:
    write_graph(_Embedder(model), folder / EMBEDDER_FILE, quantize=quantize)
    return {}


def compare_embedder(model: Any, folder: Path, settings: dict[str, Any]) -> list[tuple[Any, Any]]:
    ours = Encoder(folder, threads=1)
    pieces = [torch.tensor([ours.tokenizer.encode(text)]) for text in _SAMPLES]
    theirs = torch.cat([model(row).last_hidden_state.mean(1) for row in pieces])
    return [(theirs.numpy(), ours.embed(_SAMPLES))]


class _Embedder(GraphModule):
    def example(self) -> dict[str, Any]:
        return {"pieces": torch.zeros(2, 3, dtype=torch.long)}

    def output_names(self) -> list[str]:
        return ["states"]

    def forward(self, pieces: Tensor) -> Tensor:
        states = run_bert(
            self.model, self.model.embeddings.word_embeddings(pieces), pieces.shape[1]
        )
        return states.reshape(pieces.shape[0], pieces.shape[1], -1)
