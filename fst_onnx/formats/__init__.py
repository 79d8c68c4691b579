"""The registry of file formats. Each format has a module, with a reader, a writer or both."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._util.lines import Lines, extension
from ..results import Result
from . import conllu, csv, html, jsonl, pretty, table, text
from .base import Items, ReadOptions, WriteOptions, Writer


class InputFormat(NamedTuple):
    extensions: Sequence[str]
    read: Callable[[Lines, Path, ReadOptions], Items]


class OutputFormat(NamedTuple):
    extensions: Sequence[str]
    writer: Callable[[WriteOptions], Writer[Result]]


INPUTS = {
    "text": InputFormat(["txt", "text", "md"], text.read),
    "csv": InputFormat(["csv"], table.read_csv),
    "tsv": InputFormat(["tsv"], table.read_tsv),
    "jsonl": InputFormat(["jsonl", "ndjson"], jsonl.read),
    "conllu": InputFormat(["conllu"], conllu.read),
}
OUTPUTS = {
    "pretty": OutputFormat(["txt", "pretty"], pretty.writer),
    "jsonl": OutputFormat(["jsonl", "ndjson"], jsonl.writer),
    "csv": OutputFormat(["csv"], csv.writer),
    "conllu": OutputFormat(["conllu", "conll"], conllu.writer),
    "html": OutputFormat(["html", "htm"], html.writer),
}


def format_of(path: Path, formats: Mapping[str, InputFormat | OutputFormat]) -> str | None:
    """The name of the format that has a file's extension."""
    return next((name for name, one in formats.items() if extension(path) in one.extensions), None)
