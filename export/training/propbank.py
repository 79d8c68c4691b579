"""PropBank: its inventory, the examples in its frame files, and CoNLL files."""

import re
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from itertools import accumulate, groupby
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from fst_onnx._util.lines import numbered_lines
from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx.errors import InputError
from fst_onnx.lexicon.frames import FrameType

CREDIT = "The Proposition Bank's frame files"
_MODIFIERS = [
    f"ARGM-{name}"
    for name in "TMP LOC MNR ADV DIS MOD NEG DIR EXT CAU PRP PNC PRD GOL COM REC ADJ LVB".split()
]
_TRACE = re.compile(r"(?<!\S)(?:\[[^\]]*\*[^\]]*\]|\*\S*|0)(?!\S)|\[|\](?:-\d+)?|(?<=[a-z])-\d\b")
_ROLESET = re.compile(r"(?:[\w'-]+\.)?(?:\d\d|LV)")


def read_frames(folder: Traversable) -> tuple[list[FrameType], dict[str, str], list[Annotated]]:
    """The rolesets as frames, their descriptions, and the examples that can be located."""
    frames, definitions = {}, {}
    examples: list[Annotated] = []
    files = sorted((f for f in folder.iterdir() if f.name.endswith(".xml")), key=lambda f: f.name)
    for file in files:
        try:
            root = ElementTree.fromstring(file.read_bytes())
        except ElementTree.ParseError as error:
            raise InputError(f"{file}: not valid XML ({error})") from None
        for predicate in root.iter("predicate"):
            for roleset in predicate.iter("roleset"):
                name = roleset.get("id", "")
                numbered = {_role(role) for role in roleset.iter("role")} - {*_MODIFIERS, ""}
                words = [predicate.get("lemma", ""), *(a.text or "" for a in roleset.iter("alias"))]
                units = sorted({f"{word.replace('_', ' ')}.v" for word in words if word})
                frames[name] = FrameType(name, sorted(numbered), _MODIFIERS, units)
                definitions[name] = roleset.get("name", "")
                examples += filter(
                    None, (_example(e, frames[name]) for e in roleset.iter("example"))
                )
    if not frames:
        raise InputError(f"{folder} holds no PropBank frame files")
    return list(frames.values()), definitions, examples


def read_conll(path: Path) -> list[Annotated]:
    """Sentences in the bracketed columns of CoNLL-2012 or of PropBank's own release."""
    lines = ((n, line.split()) for n, line in numbered_lines(path, "utf-8") if line[0] != "#")
    blocks = (list(rows) for filled, rows in groupby(lines, lambda row: bool(row[1])) if filled)
    return [sentence for block in blocks if (sentence := _conll_sentence(path, block)).annotations]


def _role(node: Element) -> str:
    if kind := node.get("type"):
        return kind
    number = node.get("n", "").upper()
    return f"ARGM-{node.get('f', '').upper()}" if number == "M" else number and f"ARG{number}"


def _example(example: Element, frame: FrameType) -> Annotated | None:
    """The old files give no offsets, so every piece must be found exactly once."""

    def clean(text: str | None) -> str:
        return " ".join(_TRACE.sub(" ", text or "").split())

    text = clean(example.findtext("text"))

    def find(piece: str) -> tuple[int, int] | None:
        found = [m.span() for m in re.finditer(rf"(?<!\w){re.escape(piece)}(?!\w)", text)]
        return found[0] if piece and len(found) == 1 else None

    trigger = find(clean(example.findtext(".//rel")))
    labels = []
    for argument in example.iter("arg"):
        # "*trace* -> John" names an argument that is not in its place.
        if piece := clean(re.split("->|=", argument.text or "")[-1]):
            if not (span := find(piece)) or _role(argument) not in frame.elements:
                return None
            labels.append(Label(_role(argument), *span))
    if not trigger:
        return None
    elements = tuple(sorted(labels, key=lambda label: label.start))
    return Annotated(text, (Annotation(frame.name, (trigger,), elements),), complete=False)


def _conll_sentence(path: Path, block: list[tuple[int, list[str]]]) -> Annotated:
    first_line, rows = block[0][0], [row for _, row in block]
    for number, row in block:
        if len(row) < 8 or len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number}: expected the same 8 or more columns on each line"
            )
    words = [row[3] for row in rows]
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    columns = [c for c in list(zip(*rows, strict=True))[8:] if any("(V*" in cell for cell in c)]
    annotations = []
    for column in columns:
        spans = list(_brackets(column, f"{path}, line {first_line}"))
        # A predicate of several tokens, such as "co - founded", has its roleset on its head.
        tokens = (i for name, first, last in spans if name == "V" for i in range(first, last + 1))
        if (verb := next((i for i in tokens if _ROLESET.fullmatch(rows[i][7])), None)) is not None:
            lemma, sense = rows[verb][6:8]
            labels = [
                Label(name, starts[a], starts[b + 1] - 1) for name, a, b in spans if name != "V"
            ]
            frame = sense if "." in sense else f"{lemma}.{sense}"
            annotations.append(
                Annotation(frame, ((starts[verb], starts[verb + 1] - 1),), tuple(labels))
            )
    # PropBank marks verbs only, which says little of what FrameNet counts as a trigger.
    return Annotated(" ".join(words), tuple(annotations), complete=False)


def _brackets(column: tuple[str, ...], where: str) -> Iterator[tuple[str, int, int]]:
    opened: list[tuple[str, int]] = []
    for index, cell in enumerate(column):
        opened += [(name, index) for name in re.findall(r"\(([^(*]+)", cell)]
        if cell.count(")") > len(opened):
            raise InputError(f"{where}: this sentence closes a span that was not opened")
        for _ in range(cell.count(")")):
            yield *opened.pop(), index
    if opened:
        raise InputError(f"{where}: this sentence leaves the span {opened[0][0]} open")
