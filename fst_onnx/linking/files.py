"""Link files of case frames into an output: the work of `fst-onnx link`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from .._util.lines import Meter
from ..corpus.destination import Destination
from ..corpus.run import Run
from .caseframes import CaseFrame, read_case_frames
from .linker import Linked, Linker
from .writers import WRITERS

log = logging.getLogger(__name__)

_SETTINGS = "method", "obligatory", "object_case", "cases", "top"


@dataclass(frozen=True)
class CaseFrameFiles:
    """The case frames of some files, or of one `split` of them. One with no id gets its number."""

    paths: Sequence[Path]
    format: str | None = None
    encoding: str = "utf-8"
    split: str | None = None
    meter: Meter = field(default_factory=Meter)

    def __iter__(self) -> Iterator[CaseFrame]:
        read = partial(
            read_case_frames, format=self.format, encoding=self.encoding, meter=self.meter
        )
        for number, one in enumerate(chain.from_iterable(map(read, self.paths)), 1):
            if self.split in (None, one.split):
                yield replace(one, id=number) if one.id is None else one


def link_corpus(source: CaseFrameFiles, destination: Destination, **options: Any) -> None:
    """`options` are those of `Linker`."""
    destination = destination.checked(WRITERS, source.paths)
    linker, unlinked = Linker(**options), 0

    def process(some: Iterable[CaseFrame]) -> Iterator[Linked]:
        nonlocal unlinked
        for linked in linker.link_many(some):
            unlinked += linked.error is not None
            yield linked

    Run(
        source,
        lambda one: (one.id, one.language, one.predicate, one.cases),
        process,
        WRITERS[destination.format](destination.colour),
        {"set of vectors": linker.identity} | {name: options.get(name) for name in _SETTINGS},
        source.paths,
        source.meter,
    ).write(destination)
    if unlinked:
        log.warning("%d case frames have no links, because their verb has no vector.", unlinked)
