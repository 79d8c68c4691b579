"""Case frames to ranked FrameNet frames."""

import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path
from typing import Any

import numpy as np

from .._util.batching import batches
from .._util.extras import needs_extra
from .._util.threads import thread_count
from ..engines.session import Floats
from ..errors import InputError
from .caseframes import CaseFrame, plain_case
from .embeddings import Embeddings, Encoder, VecFile, normalised
from .index import OBJECT, OTHER, SUBJECT, Index, mean_direction
from .methods import METHODS, Aligner, Pairs, Query, make_method

CANDIDATES = 100
_JAPANESE_CASES = ("ga", "wo", "ni", "to", "de")
_SUBJECTS, _OBJECTS = ("ga", "subj"), ("wo", "obj")
_MOST_NOUNS = 50  # For each case. Kyoto's lists run to thousands, and the tail adds little.
_MOST_CASES = 100
_CLAUSES = 3
_BATCH = 64
_CACHED_TEXTS = 20_000

type Cases = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Link:
    frame: str
    score: float
    alignment: dict[str, str]
    """Each aligned case, and its frame element."""


@dataclass(frozen=True)
class Linked:
    """A case frame's links, best first. With an `error` there are none."""

    id: Any
    predicate: str
    links: list[Link]
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        record = {"id": self.id, "predicate": self.predicate, "links": list(map(vars, self.links))}
        return {**record, "error": self.error} if self.error else record


class Linker:
    """Ranks FrameNet frames for a verb of another language, and aligns its cases with elements.

    Args:
        method: "clause", or a published setting: "all-elements", "core-only" or "verb-only".
        vectors: Two aligned .vec files, the other language's and then English, to use in
            place of the encoder.
        encoder: Another multilingual BERT sentence encoder, as a hub name or a folder.
        cases: The cases to use. By default ga, wo, ni, to and de if the language is "ja", and
            otherwise all.
        obligatory: The subject's case, which is always aligned. By default "ga" or "subj".
        object_case: The direct object's case. By default "wo" or "obj".
        top: How many links to give, up to 100.
        threads: How many cores to use. By default, those that the process may use, up to 8.

    Raises:
        SetupError: The link extra is missing, or the export extra on the encoder's first use.
        InputError: An option or a vector file is bad.
    """

    def __init__(
        self,
        method: str = "clause",
        *,
        vectors: Sequence[str | os.PathLike[str]] | None = None,
        encoder: str | None = None,
        cases: Sequence[str] | None = None,
        obligatory: str | None = None,
        object_case: str | None = None,
        top: int = 10,
        threads: int | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        if not 1 <= top <= CANDIDATES:
            raise InputError(f"top must be from 1 to {CANDIDATES}, not {top}")
        if cases and obligatory and obligatory not in cases:
            raise InputError(f"the obligatory case {obligatory!r} is not among {', '.join(cases)}")
        with needs_extra("link", "linking"):
            import scipy  # noqa: F401  # Found missing now, and not after a long export.
        self._source, english = _open_embeddings(vectors, encoder, thread_count(threads))
        self.index = Index(english)
        self.method = make_method(method, self.index)
        self.identity = [self._source.identity, self.index.identity]
        self._cases, self._top = list(map(plain_case, cases or ())), top
        self._subjects = (plain_case(obligatory),) if obligatory else _SUBJECTS
        self._objects = (plain_case(object_case),) if object_case else _OBJECTS
        self._cache: OrderedDict[str, Floats] = OrderedDict()

    def link(self, case_frame: CaseFrame | Mapping[str, Any]) -> Linked:
        """The links of one case frame, given as a `CaseFrame` or as the record of a JSONL file.

        Raises:
            InputError: The record has no predicate, or its counts are malformed.
        """
        return next(self.link_many([case_frame]))

    def link_many(self, case_frames: Iterable[CaseFrame | Mapping[str, Any]]) -> Iterator[Linked]:
        """Yield one result for each case frame, in order. One with no id gets its position."""
        for number, (case_frame, query) in enumerate(self.queries(case_frames), 1):
            name = number if case_frame.id is None else case_frame.id
            if query is None:
                yield Linked(name, case_frame.predicate, [], "the verb has no vector")
            else:
                yield Linked(name, case_frame.predicate, self.rank(query, self._top))

    def queries(
        self, case_frames: Iterable[CaseFrame | Mapping[str, Any]]
    ) -> Iterator[tuple[CaseFrame, Query | None]]:
        """Each case frame as vectors, or None if its verb has none."""
        checked = (c if isinstance(c, CaseFrame) else CaseFrame.from_dict(c) for c in case_frames)
        prepared = ((one, *self._prepare(one)) for one in checked)
        for batch in batches(prepared, lambda _: 1 / _BATCH):
            texts = [[one.predicate, *clauses] for one, _, _, clauses in batch]
            texts += [list(nouns) for _, cases, _, _ in batch for nouns in cases.values()]
            vectors = self._embed({text for some in texts for text in some})
            for one, cases, totals, clauses in batch:
                yield one, self._query(one.predicate, cases, totals, clauses, vectors)

    def rank(self, query: Query, top: int) -> list[Link]:
        index, scores = self.index, self.method.candidates(query)
        best = np.argsort(-scores, kind="stable")[: CANDIDATES if self.method.reranks else top]
        best = best[np.isfinite(scores[best])]
        align = Aligner(self.method.pair_scores(query), query.obligatory)
        aligned = [align(*index.element_starts[frame : frame + 2]) for frame in best.tolist()]
        sums = np.array([total for _, total in aligned], np.float32)
        final = self.method.rescore(query, scores[best], sums)
        return [
            Link(index.names[best[i]], float(f"{final[i]:.4g}"), self._named(query, aligned[i][0]))
            for i in np.argsort(-final, kind="stable")[:top].tolist()
        ]

    def align(self, query: Query, frame: str) -> dict[str, str]:
        """The best alignment with one frame. It is empty if the frame has no verbs."""
        if (number := self.index.numbers.get(frame)) is None:
            return {}
        align = Aligner(self.method.pair_scores(query), query.obligatory)
        return self._named(query, align(*self.index.element_starts[number : number + 2])[0])

    def _named(self, query: Query, pairs: Pairs) -> dict[str, str]:
        cases, elements = (side.tolist() for side in pairs)
        return {query.names[c]: self.index.roles[e] for c, e in zip(cases, elements, strict=True)}

    def _slot(self, case: str) -> int:
        case = plain_case(case)
        return SUBJECT if case in self._subjects else OBJECT if case in self._objects else OTHER

    def _prepare(self, case_frame: CaseFrame) -> tuple[Cases, dict[str, float], list[str]]:
        """The commonest nouns of each case in use, each case's total, and some typical clauses."""
        used = self._cases or (_JAPANESE_CASES if case_frame.is_japanese else ())
        totals = {
            case: sum(nouns.values())
            for case, nouns in sorted(case_frame.cases.items())
            if not used or plain_case(case) in used
        }
        order = sorted(filter(totals.get, totals), key=lambda c: (self._slot(c), -totals[c]))
        cases = {
            case: dict(
                nlargest(_MOST_NOUNS, sorted(case_frame.cases[case].items()), lambda n: n[1])
            )
            for case in order[:_MOST_CASES]
        }
        # The words go in English order, since that is how FrameNet's clauses were embedded.
        subjects = [list(cases[case]) for case in cases if self._slot(case) == SUBJECT]
        others = [list(cases[case]) for case in cases if self._slot(case) != SUBJECT]
        parts = [*subjects[:1], [case_frame.predicate], *others[:1]]
        clauses = [" ".join(part[i % len(part)] for part in parts) for i in range(_CLAUSES)]
        return cases, totals, clauses

    def _query(
        self,
        verb: str,
        cases: Cases,
        totals: dict[str, float],
        clauses: list[str],
        vectors: Mapping[str, Floats],
    ) -> Query | None:
        if not vectors[verb].any():
            return None
        means = {case: mean_direction(nouns, vectors) for case, nouns in cases.items()}
        names = [case for case, mean in means.items() if mean.any()]
        slots = list(map(self._slot, names))
        return Query(
            vectors[verb],
            np.mean([vectors[clause] for clause in clauses], 0),
            names,
            np.array([means[case] for case in names], np.float32).reshape(-1, len(vectors[verb])),
            np.sqrt([totals[case] for case in names], dtype=np.float32),
            slots,
            slots.index(SUBJECT) if SUBJECT in slots else None,
        )

    def _embed(self, texts: set[str]) -> dict[str, Floats]:
        vectors = {
            text: kept for text in texts if (kept := self._cache.pop(text, None)) is not None
        }
        if missing := [text for text in texts if text not in vectors]:
            rows = map(np.copy, normalised(self._source.embed(missing)))
            vectors.update(zip(missing, rows, strict=True))
        self._cache.update(vectors)
        while len(self._cache) > _CACHED_TEXTS:
            self._cache.popitem(last=False)
        return vectors


def _open_embeddings(
    vectors: Sequence[str | os.PathLike[str]] | None, encoder: str | None, threads: int
) -> tuple[Embeddings, Embeddings]:
    """The other language's embeddings, and the English ones."""
    if not vectors:
        both = Encoder.open(encoder, threads)
        return both, both
    if encoder or isinstance(vectors, str) or len(vectors) != 2:
        raise InputError("give either an encoder, or two vector files with the English one last")
    source, english = (VecFile(Path(path)) for path in vectors)
    if source.width != english.width:
        raise InputError(
            f"{vectors[0]} has {source.width} dimensions and {vectors[1]} has {english.width}, "
            "so they are not aligned"
        )
    return source, english
