"""FrameNet's verbs, clauses and elements as vectors, embedded once and kept in the cache."""

import hashlib
import logging
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._util.staging import staged
from .._util.tables import read_table
from ..engines.session import Floats
from ..errors import InputError
from ..models.store import cache_folder
from .embeddings import Embeddings, normalised

log = logging.getLogger(__name__)

TABLE_PATH = Path(__file__).with_name("fillers.json.gz")
SUBJECT, OBJECT, OTHER = range(3)
_FORMAT = 1  # Part of the cached file's name, so an index in another format is simply rebuilt.


class Space:
    """Centres vectors and shrinks the directions in which they vary most.

    Those directions make a few hub words the neighbours of every other word.
    """

    def __init__(self, parameters: Floats) -> None:
        self.parameters = parameters  # The mean, above the matrix.

    @classmethod
    def fit(cls, groups: Sequence[Floats], *, power: float, floor: float) -> Self:
        """Even out the variation inside each group. `floor` holds back the rarest directions."""
        groups = [kept for group in groups if len(kept := group[group.any(1)])]
        spread = np.concatenate([group - group.mean(0) for group in groups])
        variances, directions = np.linalg.eigh(spread.T @ spread)
        matrix = directions * (variances.clip(0) + floor * variances.mean() + 1e-6) ** -power
        return cls(np.vstack([np.concatenate(groups).mean(0), matrix]).astype(np.float32))

    def __call__(self, vectors: Floats) -> Floats:
        known = vectors.any(-1, keepdims=True)
        moved: Floats = normalised((vectors - self.parameters[0]) @ self.parameters[1:]) * known
        return moved


class Index:
    """Frame `f` owns rows `starts[f]` to `starts[f + 1]` of the arrays with such starts."""

    def __init__(self, embeddings: Embeddings) -> None:
        table = read_table(TABLE_PATH)
        self.names = list(table["frames"])
        self.numbers = {name: number for number, name in enumerate(self.names)}
        frames = list(table["frames"].values())
        key = f"{_FORMAT} {embeddings.identity}".encode() + TABLE_PATH.read_bytes()
        self.identity = hashlib.sha256(key).hexdigest()[:24]
        arrays = _cached(cache_folder() / "link" / f"{self.identity}.npz", frames, embeddings)

        self.units, self.unit_starts = arrays["units"], _starts(map(_units, frames))
        self.verb_space, self.verbs = Space(arrays["verb_space"]), arrays["verbs"]
        self.verb_starts = _starts(frame["verbs"] for frame in frames)
        self.verb_uses = np.array([n for f in frames for n in f["verbs"].values()], np.float32)
        self.uses = np.add.reduceat(self.verb_uses, self.verb_starts[:-1])
        self.clause_space, self.clauses = Space(arrays["clause_space"]), arrays["clauses"]
        self.noun_space, self.elements = Space(arrays["noun_space"]), arrays["elements"]
        self.element_starts = _starts(frame["elements"] for frame in frames)
        self.roles = [role for frame in frames for role in frame["elements"]]
        elements = [element for frame in frames for element in frame["elements"].values()]
        self.core = np.array([element["core"] for element in elements])
        self.slots = np.array([element["slots"] for element in elements], np.float32)
        self.related = np.zeros((len(frames), len(frames)), np.float32)
        for one, other in ([self.numbers[name] for name in pair] for pair in table["related"]):
            self.related[one, other] = self.related[other, one] = 1


def mean_direction(counts: Mapping[str, float], vectors: Mapping[str, Floats]) -> Floats:
    weights = np.array(list(counts.values()), np.float32)
    return normalised(weights / weights.max() @ np.array([vectors[word] for word in counts]))


def _units(frame: dict[str, Any]) -> list[str]:
    return [*frame["verbs"], *frame["other_units"]]


def _starts(groups: Iterable[Any]) -> list[int]:
    return [0, *accumulate(map(len, groups))]


def _cached(path: Path, frames: list[dict[str, Any]], embeddings: Embeddings) -> dict[str, Floats]:
    unusable = suppress(FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile)
    with unusable, path.open("rb") as file:
        return dict(np.load(file))
    log.warning("Embedding FrameNet into %s, once only.", path)
    arrays: dict[str, Any] = _embed(frames, embeddings)
    with staged(path) as partial:
        np.savez(partial, **arrays)
    return arrays


def _embed(frames: list[dict[str, Any]], embeddings: Embeddings) -> dict[str, Floats]:
    fillers = [element["fillers"] for frame in frames for element in frame["elements"].values()]
    texts = sorted(set().union(*map(_units, frames), *(f["clauses"] for f in frames), *fillers))
    vectors = dict(zip(texts, normalised(embeddings.embed(texts)), strict=True))

    def rows(some: Iterable[str]) -> Floats:
        return np.array([vectors[text] for text in some])

    verbs = rows(verb for frame in frames for verb in frame["verbs"])
    elements = np.array([mean_direction(counts, vectors) for counts in fillers])
    if not verbs.any() or not elements.any():
        raise InputError(
            "the English vectors hold none of FrameNet's words; are the files swapped?"
        )
    clauses = [rows(frame["clauses"] or frame["verbs"]) for frame in frames]
    verb_space = Space.fit([verbs], power=0.5, floor=0.1)
    # Within a frame, clauses differ mostly by their nouns, so this brings out what the frame adds.
    clause_space = Space.fit(clauses, power=0.5, floor=0.5)
    return {
        "units": rows(text for frame in frames for text in _units(frame)),
        "verbs": verb_space(verbs),
        "clauses": normalised(np.array([clause_space(own).mean(0) for own in clauses])),
        "elements": elements,
        "verb_space": verb_space.parameters,
        "clause_space": clause_space.parameters,
        "noun_space": Space.fit([elements], power=0.25, floor=0.1).parameters,
    }
