import json
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from ..models.store import open_inventory
from . import common

_PARTS = {"Core": "core", "Other elements": "non_core", "Units": "lexical_units"}


@click.command()
@click.argument("query", nargs=-1)
@common.json_option
@common.model_option
def frames(query: tuple[str, ...], as_json: bool, model: str) -> None:
    """Look up a frame by its name, or the frames of a word. With no query, list all frames.

    \b
    fst-onnx frames Giving
    fst-onnx frames gave
    fst-onnx frames turn off
    """
    found = open_inventory(model).look_up(" ".join(query))
    click.echo(json.dumps(found) if as_json else "\n".join(_lines(found)))


def _lines(found: Any) -> Iterator[str]:
    if isinstance(found, dict):
        yield click.style(found["name"], bold=True)
        yield textwrap.fill(found["definition"], 98)
        for title, key in _PARTS.items():
            yield "\n" + textwrap.fill(f"{title}: {', '.join(found[key]) or 'none'}", 98)
        return
    for entry in found:
        if isinstance(entry, str):
            yield entry
        else:
            yield f"{click.style(entry['name'], bold=True)}  {', '.join(entry['lexical_units'])}"
            yield "  " + textwrap.shorten(entry["definition"], 96, placeholder=" ...")
