"""Links as text."""

from collections.abc import Callable
from functools import partial

from .._util.terminal import one_line, paint
from ..formats.base import Writer
from ..formats.csv import csv_lines
from ..formats.jsonl import to_json
from .linker import Link, Linked

_COLUMNS = ["id", "predicate", "rank", "frame", "score", "alignment", "error"]


def _jsonl(linked: Linked) -> list[str]:
    return [to_json(linked.to_dict()), "\n"]


def _pretty(linked: Linked, colour: bool) -> list[str]:
    style = partial(paint, colour=colour)
    lines = [f"{style(linked.predicate, 'bold')}  {one_line(linked.id)}"]
    width = max((len(link.frame) for link in linked.links), default=0)
    for link in linked.links:
        frame = style(link.frame.ljust(width), "cyan")
        lines.append(f"  {frame}  {link.score:7.3f}  {one_line(_alignment(link))}".rstrip())
    if linked.error:
        lines.append(style(f"  {linked.error}", "red"))
    return ["\n".join(lines), "\n\n"]


def _csv_rows(linked: Linked) -> list[str]:
    rows: list[list[object]] = [
        [rank, link.frame, link.score, _alignment(link), None]
        for rank, link in enumerate(linked.links, 1)
    ]
    rows = rows or [[None, None, None, None, linked.error]]
    return [csv_lines([linked.id, linked.predicate, *row] for row in rows)]


def _alignment(link: Link) -> str:
    return " ".join(f"{case}={role}" for case, role in link.alignment.items())


WRITERS: dict[str, Callable[[bool], Writer[Linked]]] = {
    "pretty": lambda colour: Writer(partial(_pretty, colour=colour)),
    "jsonl": lambda colour: Writer(_jsonl),
    "csv": lambda colour: Writer(_csv_rows, csv_lines([_COLUMNS])),
}
