"""Ways to score frames and case-to-element pairs. docs/linking.md explains each."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..engines.session import Floats, Ints
from .index import OBJECT, SUBJECT, Index

METHODS = ("clause", "all-elements", "core-only", "verb-only", "frequency")
type Pairs = tuple[Ints, Ints]
"""Case numbers, and the element that each is aligned with."""


class Query(NamedTuple):
    """A case frame as vectors of length 1. Each case has a row, a weight and a slot."""

    verb: Floats
    clause: Floats
    names: list[str]
    cases: Floats
    weights: Floats
    slots: list[int]
    obligatory: int | None


class Method(Protocol):
    reranks: bool
    """Whether a frame's alignment changes its score."""

    def candidates(self, query: Query) -> Floats:
        """A score for every frame, by which the best hundred are chosen."""

    def pair_scores(self, query: Query) -> Floats:
        """(cases, elements of all frames). A pair that is not allowed scores minus infinity."""

    def rescore(self, query: Query, scores: Floats, sums: Floats) -> Floats:
        """The candidates' final scores, given the sum of each one's best alignment."""


class Aligner:
    """Finds the best one-to-one alignments for one case frame."""

    def __init__(self, scores: Floats, obligatory: int | None) -> None:
        from scipy.optimize import linear_sum_assignment

        self._solve, self._scores = linear_sum_assignment, scores
        # A case may stay out, and score 0, by taking one of these spare columns. For the
        # obligatory case that is the very last resort.
        self._spare = np.zeros((len(scores), len(scores)), np.float64)
        if obligatory is not None:
            self._spare[obligatory] = -1e3 * (
                1 + np.abs(scores[np.isfinite(scores)]).max(initial=0)
            )

    def __call__(self, start: int, stop: int) -> tuple[Pairs, float]:
        """Align the cases with the elements from `start` to `stop`, and sum the pairs' scores."""
        scores = np.concatenate([self._scores[:, start:stop], self._spare], axis=1)
        cases, elements = self._solve(scores, maximize=True)
        real = elements < stop - start
        cases, elements = cases[real], elements[real]
        return (cases, elements + start), sum(scores[cases, elements].tolist())


class Published:
    """Sasano's method (LREC 2022), aligning to the elements that `allowed` marks."""

    def __init__(self, index: Index, allowed: NDArray[np.bool_]) -> None:
        self._index, self.reranks = index, bool(allowed.any())
        self._barred = np.where(allowed & index.elements.any(1), 0, -np.inf).astype(np.float32)
        starts, sizes = np.array(index.unit_starts[:-1]), np.diff(index.unit_starts)
        columns = np.arange(sizes.max())
        self._grid = np.where(columns < sizes[:, None], starts[:, None] + columns, -1)
        self._grid[np.take(~index.units.any(1), self._grid)] = -1

    def candidates(self, query: Query) -> Floats:
        similarities = np.append(self._index.units @ query.verb, np.float32(-np.inf))
        best = np.partition(similarities[self._grid], -3)[:, -3:]
        real = np.isfinite(best)
        means: Floats = np.where(real, best, 0).sum(1) / real.sum(1).clip(1)
        return np.where(real.any(1), means, -np.inf)

    def pair_scores(self, query: Query) -> Floats:
        scores: Floats = (self._index.elements @ query.cases.T).T * query.weights[:, None]
        return scores + self._barred

    def rescore(self, query: Query, scores: Floats, sums: Floats) -> Floats:
        # Two negative factors must not make a good score.
        return (
            scores * np.where(scores < 0, abs(sums), sums)
            if self.reranks and query.names
            else scores
        )


class Frequency(Published):
    """The baseline: every verb gets the frames whose verbs are commonest in FrameNet."""

    def candidates(self, query: Query) -> Floats:
        shares: Floats = self._index.uses / self._index.uses.sum()
        return shares


class Clause:
    """A log-linear model whose main evidence is the verb embedded together with its nouns."""

    reranks = False
    # Fitted by benchmarks/linking.py on the dev part of the Latvian data.
    WEIGHTS = np.array([0.54, 9.48, 3.38, 0.31, 1.84], np.float32)
    _TEMPERATURE, _NOUN_WEIGHT, _UNALIGNED = 0.08, 6.0, -6.0

    def __init__(self, index: Index) -> None:
        self._index = index
        self._verb_weights = (index.verb_uses + 0.5) ** 0.7 * index.verbs.any(1)
        self._elements = index.noun_space(index.elements)
        self._neighbours = index.related / index.related.sum(1, keepdims=True).clip(1)
        owners = np.repeat(np.arange(len(index.names)), np.diff(index.element_starts))

        def by_frame(counts: Floats) -> Floats:
            totals = np.zeros((len(index.names), 3), np.float32)
            np.add.at(totals, owners, counts)
            return totals

        smoothed = index.slots + 0.2 + 0.3 * index.core[:, None]
        self._role_given_slot = np.log(smoothed / by_frame(smoothed)[owners]).T.astype(np.float32)
        totals = by_frame(index.slots) + 1
        self._slot_given_frame = np.log(totals / totals.sum(1, keepdims=True))

    def features(self, query: Query) -> Floats:
        """For each frame: verb, clause, related frames' clauses, frequency, and case slots."""
        index = self._index
        similarities = index.verbs @ index.verb_space(query.verb)
        mass = np.exp((similarities - similarities.max()) / self._TEMPERATURE) * self._verb_weights
        verb = np.log(np.add.reduceat(mass, index.verb_starts[:-1]) + 1e-12)
        clause = index.clauses @ index.clause_space(query.clause)
        # Unless one case is known to be the subject or object, the slots say nothing.
        shares = query.weights / query.weights.sum() * bool({SUBJECT, OBJECT} & set(query.slots))
        slots = self._slot_given_frame[:, query.slots] @ shares
        return np.stack([verb, clause, self._neighbours @ clause, np.log1p(index.uses), slots], 1)

    def candidates(self, query: Query) -> Floats:
        logits = self.features(query) @ self.WEIGHTS
        chances: Floats = np.exp(logits - logits.max())
        return chances / float(chances.sum())

    def pair_scores(self, query: Query) -> Floats:
        similarities = (self._elements @ self._index.noun_space(query.cases).T).T
        evidence = self._NOUN_WEIGHT * similarities + self._role_given_slot[query.slots]
        scores: Floats = (evidence - self._UNALIGNED) * query.weights[:, None]
        return scores

    def rescore(self, query: Query, scores: Floats, sums: Floats) -> Floats:
        return scores


def make_method(name: str, index: Index) -> Method:
    every = np.ones_like(index.core)
    if name == "clause":
        return Clause(index)
    if name == "frequency":
        return Frequency(index, ~every)
    return Published(
        index, {"all-elements": every, "core-only": index.core, "verb-only": ~every}[name]
    )
