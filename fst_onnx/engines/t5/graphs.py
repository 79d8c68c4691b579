"""T5's two graphs, its vocabulary tables, and the key-value cache of a batch.

Matrix products run on the real tokens of all rows, packed end to end. Only attention is padded,
always on the right and to a multiple of the widest CPU vector. Padding then adds exact zeros in
fixed lanes, and a row's result is the same to the last bit in any batch.
"""

import os
import sys
import weakref
from collections.abc import Sequence
from contextlib import nullcontext
from io import FileIO
from itertools import chain
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.threads import cut_batches
from ..session import Floats, Graph, Ints

ENCODER_FILE, DECODER_FILE = "encoder.onnx", "decoder.onnx"
MASKED = -1e9
_LANES = 16
_ENCODER_TOKENS = 320  # With more at once, the states fall out of the CPU's cache.
# Every pass reads all the decoder's weights, so a larger model gains from a larger batch. The
# keys and values of its prompts get this share of the weights' memory.
_ROOM_SHARE, _LEAST_ROOM = 0.7, 16_000_000
# Attention's memory grows with the square of a row's length, so long rows are encoded by one
# thread at a time.
_LONG_ROW_TURN = Lock()


class Table:
    """One vector for each token, with a scale for each, read from disk as it is needed.

    A memory map would not do: one sentence's lookups make all of it resident.
    """

    def __init__(self, folder: Path, name: str) -> None:
        path = folder / f"{name}.npy"
        mapped = np.load(path, mmap_mode="r")
        self.scales: Floats = np.load(folder / f"{name}-scales.npy")
        self.width: int = mapped.shape[1]
        self._file, self._offset, self._lock = FileIO(path), mapped.offset, Lock()
        weakref.finalize(self, self._file.close)
        self._vectors = np.empty(mapped.shape, mapped.dtype)  # In the order that they were read.
        self._places: dict[int, int] = {}

    def __getitem__(self, tokens: Ints) -> Floats:
        vectors: Floats = self.unscaled(tokens.tolist()) * self.scales[tokens, None]
        return vectors

    def unscaled(self, tokens: Sequence[int]) -> Floats:
        places = self._places
        found = [places[token] if token in places else self._read(token) for token in tokens]
        return self._vectors.take(found, 0).astype(np.float32)

    def _read(self, token: int) -> int:
        with self._lock:
            if token not in self._places:
                vector = self._vectors[len(self._places)]
                start = self._offset + token * vector.nbytes
                vector[:] = np.frombuffer(_read_at(self._file, start, vector.nbytes), vector.dtype)
                self._places[token] = len(self._places)
            return self._places[token]


class T5Graphs:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.encoder, self.decoder = Graph(folder / ENCODER_FILE), Graph(folder / DECODER_FILE)
        self.heads = np.arange(settings["heads"])
        self.inputs = Table(folder, "embeddings")
        self.outputs = self.inputs if settings["tied"] else Table(folder, "outputs")
        scale = self.inputs.width**-0.5 if settings["tied"] else 1
        self._scales = self.outputs.scales * np.float32(scale)
        # Encoding one token shows the shape and type of the keys and values.
        inputs, _, _ = self.pack([[0]], 1)
        caches = self.encoder(**inputs, mask=np.zeros((1, 1, 1, 1), np.float32))
        self.token_shape = len(caches), len(self.heads), caches[0].shape[3]
        self.stored = caches[0].dtype
        room = max(_LEAST_ROOM, int(_ROOM_SHARE * (folder / DECODER_FILE).stat().st_size))
        self.batch_tokens = room // sum(cache.nbytes for cache in caches)
        self._spare: list[NDArray[Any]] = []

    def lend(self, borrower: object, shape: tuple[int, ...]) -> NDArray[Any]:
        """An array for keys and values, which is used again once `borrower` is gone.

        Large arrays of ever-changing sizes would leave holes all over the heap.
        """
        try:
            buffer = self._spare.pop()
        except IndexError:
            buffer = np.empty(0, self.stored)
        if len(buffer) < prod(shape):  # Pages that are never written cost nothing.
            buffer = np.empty(
                max(prod(shape), 3 * self.batch_tokens * prod(self.token_shape)), self.stored
            )
        weakref.finalize(borrower, self._spare.append, buffer)
        return buffer[: prod(shape)].reshape(shape)

    def logits(self, state: Floats, tokens: Sequence[int]) -> Floats:
        """The logits of some tokens. The whole output layer is never needed."""
        logits: Floats = np.vecdot(self.outputs.unscaled(tokens), state) * self._scales.take(tokens)
        return logits

    def pack(self, rows: Sequence[Sequence[int]], width: int) -> tuple[dict[str, Any], Ints, Ints]:
        """The graph inputs for rows of tokens, and each token's row and column."""
        lengths = np.array([len(row) for row in rows])
        real = np.arange(width) < lengths[:, None]
        row, column = real.nonzero()
        count = len(self.heads)
        packed = (real.cumsum() - 1).reshape(real.shape)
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
        lengths = [len(prompt) for prompt in prompts]
        real = np.arange(_padded(max(lengths))) < np.array(lengths)[:, None, None, None]
        self._mask = np.where(real, np.float32(0), np.float32(MASKED))  # (rows, 1, 1, width)
        self._cross = graphs.lend(self, self._shape(real.shape[3]))
        self._past = np.empty(self._shape(0), graphs.stored)
        for rows in cut_batches(lengths, budget=_ENCODER_TOKENS):
            width = _padded(lengths[rows[0]])
            inputs, _, _ = graphs.pack([prompts[row] for row in rows], width)
            with _LONG_ROW_TURN if width > _ENCODER_TOKENS else nullcontext():
                parts = graphs.encoder(**inputs, mask=self._mask[rows, :, :, :width])
            for cross, part in zip(self._cross, parts, strict=True):
                cross[rows, :, :width] = part
            self._cross[:, rows, :, width:] = 0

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
        self._reserve(max(start + len(row) for start, row in zip(starts, rows, strict=True)))
        inputs.update(slots=slots, positions=positions, mask=self._mask)
        decoded: Floats = np.empty_like(inputs["states"])
        outputs: dict[str, NDArray[Any]] = {"decoded": decoded}
        for i, (cross, past) in enumerate(zip(self._cross, self._past, strict=True)):
            # Given one array as both, ONNX Runtime writes only the new keys and values.
            inputs[f"cross.{i}"], inputs[f"past.{i}"], outputs[f"present.{i}"] = cross, past, past
        self._graphs.decoder.fill(outputs, inputs)
        return decoded

    def drop(self, row: int) -> None:
        """Forget a row. The last row takes its place, so that no other has to be copied."""
        last = len(self._mask) - 1
        if row < last:
            for array in self._mask, *self._cross, *self._past:
                array[row] = array[last]
        self._mask = self._mask[:last]
        self._cross, self._past = self._cross[:, :last], self._past[:, :last]

    def _shape(self, length: int) -> tuple[int, ...]:
        caches, heads, size = self._graphs.token_shape
        return caches, len(self._mask), heads, length, size

    def _reserve(self, length: int) -> None:
        held = self._past.shape[3]
        if length > held:
            grown = np.empty(self._shape(_padded(length)), self._past.dtype)
            grown[:, :, :, :held], grown[:, :, :, held:] = self._past, 0
            self._past = grown


def _read_at(file: FileIO, start: int, size: int) -> bytes:
    if sys.platform != "win32":  # Forked processes share a file's position, so it is not used.
        return os.pread(file.fileno(), size, start)
    file.seek(start)
    return file.read(size)


def _padded(length: int) -> int:
    return -(-length // _LANES) * _LANES
