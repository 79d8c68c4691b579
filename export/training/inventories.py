"""The frame inventories that a model can be trained for."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fst_onnx._util.corpora import find_corpus
from fst_onnx.datasets import framenet
from fst_onnx.errors import InputError
from fst_onnx.lexicon.build import build_lexicon, common_words
from fst_onnx.lexicon.frames import FrameType
from fst_onnx.lexicon.inventory import Inventory

from . import propbank


def read_inventory(name: str) -> Inventory:
    """Index "framenet", "propbank", a folder of PropBank frame files, or a JSON file."""
    texts: Iterable[str] = ()
    if name == "framenet":
        (frames, definitions), credit = framenet.read_frames(), framenet.CREDIT
        texts = (s.text for s in framenet.read_split("train") + framenet.read_exemplars())
    elif name == "propbank" or Path(name).is_dir():
        folder = find_corpus("propbank") / "frames" if name == "propbank" else Path(name)
        (frames, definitions, _), credit = propbank.read_frames(folder), propbank.CREDIT
    else:
        (frames, definitions), credit = _read_json(Path(name)), Path(name).name
    return Inventory(build_lexicon(frames, common_words(texts)), definitions, credit)


def with_frames(inventory: Inventory, path: Path) -> Inventory:
    """An inventory with a JSON file's frames as well, in place of any of the same name."""
    frames, definitions = _read_json(path)
    merged = inventory.lexicon.frames | {frame.name: frame for frame in frames}
    if len({name.lower() for name in merged}) < len(merged):
        raise InputError(f"{path}: a name differs from a known frame's only in letter case")
    lexicon = build_lexicon(list(merged.values()), inventory.lexicon.stems)
    return Inventory(
        lexicon, inventory.definitions | definitions, f"{inventory.credit}; {path.name}"
    )


def _read_json(path: Path) -> tuple[list[FrameType], dict[str, str]]:
    try:
        records = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    if not isinstance(records, list) or not records:
        raise InputError(f"{path}: expected a list of frames")
    frames: dict[str, FrameType] = {}
    for number, record in enumerate(records, 1):
        try:
            frame = _frame(record)
            if frames.setdefault(frame.name.lower(), frame) is not frame:
                raise InputError(f"the name {frame.name!r} is used twice")
        except InputError as error:
            raise InputError(f"{path}, frame {number}: {error}") from None
    return list(frames.values()), {r["name"]: str(r.get("definition", "")) for r in records}


def _frame(record: Any) -> FrameType:
    if not isinstance(record, dict) or not isinstance(record.get("name"), str):
        raise InputError("expected an object with a 'name'")
    if unknown := record.keys() - {*FrameType._fields, "definition"}:
        raise InputError(f"unknown key {min(unknown)!r}; use {', '.join(FrameType._fields)}")
    lists = [record.get(key, []) for key in FrameType._fields[1:]]
    if not all(isinstance(v, list) and all(isinstance(x, str) for x in v) for v in lists):
        raise InputError("'core', 'non_core' and 'lexical_units' must be lists of strings")
    frame = FrameType(record["name"], *lists)
    # Prompts separate names by spaces, and T5 has no tokens for most other characters.
    for name in frame.name, *frame.elements:
        if not (name.isascii() and name.translate(str.maketrans("", "", "_-.'")).isalnum()):
            raise InputError(f"the name {name!r} may hold only A-Z, a-z, digits and _ - . '")
    if not frame.elements or len(set(frame.elements)) < len(frame.elements):
        raise InputError(f"{frame.name} needs at least one element, and no name twice")
    return frame
