"""Links as text."""

import click

from ..corpus.writers import Writer, csv_lines, one_line, to_json
from .linker import Link, Linked


def jsonl(linked: Linked) -> list[str]:
    return [to_json(linked.to_dict()), "\n"]


def pretty(linked: Linked) -> list[str]:
    lines = [f"{click.style(one_line(linked.predicate), bold=True)}  {one_line(linked.id)}"]
    width = max((len(link.frame) for link in linked.links), default=0)
    for link in linked.links:
        frame = click.style(link.frame.ljust(width), fg="cyan")
        lines.append(f"  {frame}  {link.score:7.3f}  {one_line(_alignment(link))}".rstrip())
    if linked.error:
        lines.append(click.style(f"  {linked.error}", fg="red"))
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


CSV = Writer(
    _csv_rows, csv_lines([["id", "predicate", "rank", "frame", "score", "alignment", "error"]])
)
