"""Score a linker against gold links, counting each verb occurrence once."""

from collections.abc import Iterable

from ..errors import InputError
from .caseframes import CaseFrame
from .linker import Linker

RANKS = (1, 3, 5, 10, 30, 100)


def evaluate(linker: Linker, case_frames: Iterable[CaseFrame]) -> dict[str, float | None]:
    """Recall at each rank, and how many gold roles are aligned rightly given the gold frame.

    A verb with no vector counts as missed.
    """
    found = dict.fromkeys(RANKS, 0.0)
    occurrences = aligned = roles = 0.0
    for case_frame, query in linker.queries(one for one in case_frames if one.gold_frames):
        ranked = [link.frame for link in linker.rank(query, max(RANKS))] if query else []
        for frame, count in case_frame.gold_frames.items():
            occurrences += count
            for rank in RANKS:
                found[rank] += count * (frame in ranked[:rank])
        for frame, cases in case_frame.gold_roles.items():
            alignment = linker.align(query, frame) if query else {}
            for case, counts in cases.items():
                roles += sum(counts.values())
                aligned += counts.get(alignment.get(case, ""), 0)
    if not occurrences:
        raise InputError("there are no case frames with gold_frames to score against")
    recalls = {f"recall@{rank}": count / occurrences for rank, count in found.items()}
    return {**recalls, "alignment_accuracy": aligned / roles if roles else None}
