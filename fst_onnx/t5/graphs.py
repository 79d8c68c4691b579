"""T5's two graphs, its vocabulary tables, and the key-value cache of a batch.

Matrix products run on the real tokens of all rows, packed end to end. Only attention is padded,
always on the right and to a multiple of the widest CPU vector. Padding then adds exact zeros in
fixed lanes, and a row's result is the same to the last bit in any batch.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime import Floats, Graph, Ints

ENCODER_FILE, DECODER_FILE = "encoder.onnx", "decoder.onnx"
MASKED = -1e9
_LANES = 16


class Table:
    """One vector for each token, with a scale for each, read from disk as it is needed."""

    def __init__(self, folder: Path, name: str) -> None:
        self.values: NDArray[Any] = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
        self.scales: Floats = np.load(folder / f"{name}-scales.npy")

    def __getitem__(self, tokens: Ints) -> Floats:
        vectors: Floats = self.values[tokens] * self.scales[tokens, None]
        return vectors


class T5Graphs:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.encoder, self.decoder = Graph(folder / ENCODER_FILE), Graph(folder / DECODER_FILE)
        self.heads = np.arange(settings["heads"])
        self.inputs = Table(folder, "embeddings")
        self.outputs = self.inputs if settings["tied"] else Table(folder, "outputs")
        self._scale = np.float32(self.inputs.values.shape[1] ** -0.5 if settings["tied"] else 1)

    def logits(self, states: Floats, tokens: Ints) -> Floats:
        """The logit of one token for each state. The whole output layer is never needed."""
        logits: Floats = np.einsum("ij,ij->i", states, self.outputs[tokens]) * self._scale
        return logits

    def pack(self, rows: Sequence[Sequence[int]], width: int) -> tuple[dict[str, Any], Ints, Ints]:
        """The graph inputs for rows of tokens, and each token's row and column."""
        lengths = np.array([len(row) for row in rows])
        real = np.arange(width) < lengths[:, None]
        row, column = real.nonzero()
        count = len(self.heads)
        packed = (real.cumsum() - 1).clip(0).reshape(real.shape)
        inputs = {
            "states": self.inputs[np.fromiter(chain.from_iterable(rows), np.int64)],
            "spread": packed[:, None] * count + self.heads[:, None],  # (rows, heads, width)
            "collect": (row[:, None] * count + self.heads) * width + column[:, None],
        }
        return inputs, row, column


class Batch:
    """Encoded prompts, and the keys and values of what has been decoded for each."""

    def __init__(self, graphs: T5Graphs, prompts: Sequence[Sequence[int]]) -> None:
        self._graphs = graphs
        width = _padded(max(map(len, prompts)))
        inputs, row, column = graphs.pack(prompts, width)
        self._mask = np.full((len(prompts), 1, 1, width), MASKED, np.float32)
        self._mask[row, 0, 0, column] = 0
        self._cross = graphs.encoder(**inputs, mask=self._mask)  # (rows, heads, width, size)
        self._past = [cross[:, :, :0] for cross in self._cross]

    def feed(self, rows: Sequence[Sequence[int]], starts: Sequence[int]) -> Floats:
        """Decode new tokens from each row's start on, overwriting what was there.

        Returns the packed states, one for each token.
        """
        # A product with a single row would go through another kernel, which rounds differently.
        width = max(2, *map(len, rows))
        inputs, row, column = self._graphs.pack(rows, width)
        positions = np.array(starts)[:, None] + np.arange(width)
        slots = np.empty((len(row), len(self._graphs.heads), 3), np.int64)
        slots[..., 0], slots[..., 1] = row[:, None], self._graphs.heads
        slots[..., 2] = positions[row, column][:, None]
        self._reserve(int(slots[..., 2].max()) + 1)
        inputs.update({f"past.{i}": past for i, past in enumerate(self._past)})
        inputs.update({f"cross.{i}": cross for i, cross in enumerate(self._cross)})
        states, *self._past = self._graphs.decoder(
            **inputs, slots=slots, positions=positions, mask=self._mask
        )
        return states

    def drop(self, row: int) -> None:
        """Forget a row. The last row takes its place, so that no other has to be copied."""

        def without(array: Floats) -> Floats:
            if row < len(array) - 1:
                array[row] = array[-1]
            return array[:-1]

        self._mask = without(self._mask)
        self._cross, self._past = list(map(without, self._cross)), list(map(without, self._past))

    def _reserve(self, length: int) -> None:
        rows, heads, held, size = self._past[0].shape
        if length > held:
            grown = np.zeros((len(self._past), rows, heads, _padded(length), size), np.float32)
            for new, old in zip(grown, self._past, strict=True):
                new[:, :, :held] = old
            self._past = list(grown)


def _padded(length: int) -> int:
    return -(-length // _LANES) * _LANES
