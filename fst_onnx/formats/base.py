"""What every format's reader is given, and what its writer returns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..text.items import Item

UNITS = ("line", "paragraph", "file")


@dataclass(frozen=True)
class ReadOptions:
    """`format` defaults to each file's extension. Columns match in any letter case."""

    format: str | None = None
    unit: str | None = None
    """What an item of a text file is: one of UNITS."""
    encoding: str = "utf-8"
    text_column: str | None = None
    id_column: str | None = None
    trigger_column: str | None = None
    keep: Sequence[str] = ()


type Items = Iterator[tuple[int, Item]]
"""Each item with the number that is its id, if it has none of its own."""


@dataclass(frozen=True)
class WriteOptions:
    """What a writer may need to know before the first result."""

    model_folder: Path
    colour: bool = False
    kept: Sequence[str] = ()
    """The names of the first item's kept columns."""


@dataclass(frozen=True)
class Writer[T]:
    """Writes each result on its own, so that a run can stop after any of them.

    `item` gives a result's text in pieces, so that a long one is never held whole.
    """

    item: Callable[[T], Iterable[str]]
    head: str = ""
