import json
import textwrap
from typing import Any

import click

from ..errors import InputError
from ..lexicon import DEFINITIONS_FILE, Lexicon, read_table
from ..manifest import Manifest
from ..models import find_model
from ..sentence import Sentence
from ..units import Fit, UnitIndex
from . import common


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
    folder = find_model(model)
    Manifest.read(folder)
    lexicon, definitions = (
        Lexicon.load(folder),
        read_table(folder / DEFINITIONS_FILE)["definitions"],
    )
    text = " ".join(query).strip()
    found: Any
    if not text:
        found = list(lexicon.frames)
        lines = found
    elif text not in lexicon.frames and (units := _units(lexicon, text)):
        found = [
            {"name": name, "lexical_units": own, "definition": definitions.get(name, "")}
            for name, own in sorted(units.items())
        ]
        lines = []
        for entry in found:
            lines.append(
                f"{click.style(entry['name'], bold=True)}  {', '.join(entry['lexical_units'])}"
            )
            lines.append("  " + textwrap.shorten(entry["definition"], 96, placeholder=" ..."))
    else:
        try:
            frame = lexicon.frame(text.replace(" ", "_"))
        except InputError as error:
            raise InputError(f"no frame lists the word {text!r}, and it is an {error}") from None
        found = {**frame._asdict(), "definition": definitions.get(frame.name, "")}
        parts = {"Core": frame.core, "Other elements": frame.non_core, "Units": frame.lexical_units}
        lines = [click.style(frame.name, bold=True), textwrap.fill(found["definition"], 98)]
        for title, names in parts.items():
            lines.append("\n" + textwrap.fill(f"{title}: {', '.join(names) or 'none'}", 98))
    click.echo(json.dumps(found) if as_json else "\n".join(lines))


def _units(lexicon: Lexicon, text: str) -> dict[str, list[str]]:
    """The units by frame that a word or phrase, such as "gave" or "give.v", is a form of."""
    phrase, dot, part = text.rpartition(".") if "." in text.strip(".") else (text, "", "")
    words = Sentence.read(phrase).words
    fits = (Fit.WORD,) if len(words) == 1 else (Fit.PHRASE, Fit.SPLIT)
    units: dict[str, list[str]] = {}
    for match in UnitIndex(lexicon).find(words)[0] if words else ():
        if match.fit in fits and match.unit.endswith(dot + part):
            units.setdefault(match.frame, []).append(match.unit)
    return units
