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
    """What an item of a text file is: one of UNITS. By default a line, or a wrapped paragraph."""
    encoding: str = "utf-8"
    text_column: str | None = None
    id_column: str | None = None
    trigger_column: str | None = None
    keep: Sequence[str] = ()
    header: bool | None = None
    """Whether a table's first row names its columns. By default it must, and look like it."""
    quotes: bool | None = None
    """Whether quotation marks around a cell are the table's own. By default, the file shows."""

    @property
    def names_columns(self) -> bool:
        return bool(self.text_column or self.id_column or self.trigger_column or self.keep)


type Items = Iterator[tuple[int, Item]]
"""Each item with the number that is its id, if it has none of its own."""


@dataclass(frozen=True)
class WriteOptions:
    """What a writer may need to know before the first result."""

    model_folder: Path
    colour: bool = False
    kept: Sequence[str] = ()
    """The names of the first item's kept columns."""
    columns: Sequence[str] = ()
    """A table's own columns."""
    keep_empty: bool = True
    """Whether a table has a row for an item with no frames."""
    written: Iterable[str] = ()
    """The lines that a resumed output already has."""


@dataclass(frozen=True)
class Writer[T]:
    """Writes each result on its own, so that a run can stop after any of them.

    `item` gives a result's text in pieces, so that a long one is never held whole.
    """

    item: Callable[[T], Iterable[str]]
    head: str = ""
