"""Vectors for words: from a multilingual encoder, or from a user's .vec file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self
from unicodedata import normalize

import numpy as np

from .._util.lines import numbered_lines
from .._util.threads import run_batches
from .._util.tokenizer import Tokenizer
from ..engines.session import Floats, Graph
from ..errors import InputError, ModelError
from ..models.catalog import LINK_ENCODER, resolve
from ..models.manifest import TOKENIZER_FILE, Manifest
from ..models.store import exported

EMBEDDER_FILE = "embedder.onnx"
_BATCH_PIECES = 256
_LONGEST = 64


class Embeddings(Protocol):
    identity: str
    """Changes whenever the vectors do."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """One row for each text. A text with no vector gets zeros."""


class Encoder:
    """A BERT sentence encoder, exported by `exported`. A text is the mean of its pieces."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._graph, self._threads = Graph(folder / EMBEDDER_FILE), threads
        self.tokenizer = Tokenizer.open(folder / TOKENIZER_FILE)
        self._meaningless = {*self.tokenizer.special, self.tokenizer.id("▁")}
        self.identity = folder.name

    @classmethod
    def open(cls, name: str | None, threads: int) -> Self:
        """Open a hub name or checkpoint folder, exporting it on first use."""
        folder = exported(resolve(name) if name else LINK_ENCODER, embedder=True)
        manifest = Manifest.read(folder)
        if manifest.engine != "embedder":
            raise ModelError(f"{name} is a parser, not a sentence encoder")
        encoder = cls(folder, threads)
        encoder.identity = manifest.identity
        return encoder

    def embed(self, texts: Sequence[str]) -> Floats:
        whole = (self.tokenizer.encode(text[: 16 * _LONGEST]) for text in texts)
        rows = [[*pieces[: _LONGEST - 1], closing] for *pieces, closing in whole]
        vectors = np.array(
            run_batches(
                lambda batch: self._graph(pieces=np.array(batch, np.int64))[0].mean(1),
                rows,
                [len(row) for row in rows],
                budget=_BATCH_PIECES,
                threads=self._threads,
                same_length=True,
            )
        )
        # A text of unknown pieces only would get the same arbitrary vector as any other.
        vectors[[self._meaningless.issuperset(row) for row in rows]] = 0
        return vectors


class VecFile:
    """Vectors in the text format of fastText and MUSE: "count dim", then "word v1 ... vdim"."""

    def __init__(self, path: Path) -> None:
        lines = ((number, line) for number, line in numbered_lines(path, "utf-8") if line.strip())
        number, header = next(lines, (1, ""))
        sizes = header.split()
        if len(sizes) != 2 or not all(size.isdecimal() and int(size) for size in sizes):
            raise InputError(f"{path}, line {number}: expected the header 'count dimensions'")
        count, self.width = map(int, sizes)
        self._rows: dict[str, int] = {}
        values = bytearray()
        for number, line in lines:
            word, _, rest = line.replace("\t", " ").lstrip(" ").partition(" ")
            try:
                vector = np.array(rest.split(), np.float32)
                if len(vector) != self.width or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                fault = f"expected a word and {self.width} numbers"
                raise InputError(f"{path}, line {number}: {fault}") from None
            self._rows.setdefault(normalize("NFC", word), len(values) // (4 * self.width))
            values += vector.tobytes()
        if (found := len(values) // (4 * self.width)) != count:
            raise InputError(
                f"{path}, line 1: the header says {count} words, but there are {found}"
            )
        values += bytes(4 * self.width)  # The last row stands for every missing word.
        self._vectors = np.frombuffer(values, np.float32).reshape(-1, self.width)
        checksum = hashlib.sha256(values)
        checksum.update("\n".join(self._rows).encode())
        self.identity = checksum.hexdigest()

    def embed(self, texts: Sequence[str]) -> Floats:
        """A phrase that is not in the file is the sum of its words' directions."""
        vectors = self._vectors[[self._row(text) for text in texts]]
        for vector, text in zip(vectors, texts, strict=True):
            if " " in text and not vector.any():
                vector += normalised(self._vectors[[self._row(word) for word in text.split()]]).sum(
                    0
                )
        return vectors

    def _row(self, text: str) -> int:
        text = normalize("NFC", text.strip())
        # Kyoto's verbal nouns have no する, other sources add it, and vectors may have either.
        spellings = text, text.lower(), text.replace(" ", "_"), text.removesuffix("する")
        return next((self._rows[word] for word in spellings if word in self._rows), -1)


def normalised(vectors: Floats) -> Floats:
    """Vectors of length 1. Zero vectors stay zero."""
    lengths: Floats = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return vectors / lengths
