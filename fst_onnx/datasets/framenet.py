"""Read FrameNet 1.7 straight from its XML, which is much quicker than NLTK's reader."""

import html
import re
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .._util.corpora import find_corpus, reading_corpus
from ..lexicon.frames import FrameType
from .annotations import Annotated, Annotation, Label
from .splits import split_of

CREDIT = "FrameNet 1.7, International Computer Science Institute, CC BY 3.0"
_CORPUS = "framenet_v17"
_NS = "{http://framenet.icsi.berkeley.edu}"


def read_frames() -> tuple[list[FrameType], dict[str, str]]:
    """Every frame, and the definitions by frame name."""
    frames, definitions = [], {}
    for file in _files("frame"):
        root = _root(file)
        name = root.attrib["name"]
        elements = [(e.attrib["name"], e.get("coreType") == "Core") for e in root.iter(f"{_NS}FE")]
        units = [
            u.attrib["name"] for u in root.iter(f"{_NS}lexUnit") if u.get("status") != "Problem"
        ]
        core = [element for element, is_core in elements if is_core]
        others = [element for element, is_core in elements if not is_core]
        frames.append(FrameType(name, core, others, list(dict.fromkeys(units))))
        prose = root.findtext(f"{_NS}definition", "").split("<ex>")[0]
        definitions[name] = " ".join(html.unescape(re.sub("<[^>]*>", "", prose)).split())
    return frames, definitions


def read_relations() -> list[tuple[str, str, str]]:
    """Each frame relation, as (kind, parent, child)."""
    root = _root(find_corpus(_CORPUS) / "frRelation.xml")
    return [
        (kind.attrib["name"], relation.attrib["superFrameName"], relation.attrib["subFrameName"])
        for kind in root
        for relation in kind
    ]


def read_split(split: str) -> list[Annotated]:
    """The annotated sentences of "train", "dev" or "test"."""
    return [sentence for sentence in _running_text(split) if sentence.annotations]


def read_unannotated() -> list[Annotated]:
    """The sentences of the training documents that no one has annotated."""
    return [
        Annotated(s.text, (), complete=False) for s in _running_text("train") if not s.annotations
    ]


def read_exemplars() -> list[Annotated]:
    """The example sentences of each lexical unit, which mark one trigger each."""
    return [s for file in _files("lu") for s in _sentences(file, complete=False) if s.annotations]


def _running_text(split: str) -> Iterator[Annotated]:
    files = (file for file in _files("fulltext") if split_of(file.name) == split)
    return (sentence for file in files for sentence in _sentences(file, complete=True))


def _files(folder: str) -> list[Traversable]:
    with reading_corpus(_CORPUS):
        files = list((find_corpus(_CORPUS) / folder).iterdir())
    return sorted((file for file in files if file.name.endswith(".xml")), key=lambda f: f.name)


def _root(file: Traversable) -> Element:
    with reading_corpus(_CORPUS):
        return ElementTree.fromstring(file.read_bytes())


def _sentences(file: Traversable, *, complete: bool) -> Iterator[Annotated]:
    root = _root(file)
    for sentence in root.iter(f"{_NS}sentence"):
        text = sentence.findtext(f"{_NS}text", "")
        annotations = []
        for layers in sentence.iter(f"{_NS}annotationSet"):
            frame = layers.get("frameName") or root.get("frame")
            triggers = tuple((label.start, label.end) for label in _labels(layers, "Target"))
            # The published splits count a running text's triggers even where no one went on to
            # label the elements. An exemplar in that state is of no use.
            if frame and triggers and (complete or layers.get("status") != "UNANN"):
                annotations.append(Annotation(frame, triggers, _labels(layers, "FE")))
        if all(s < len(text) for a in annotations for s, _ in a.triggers):
            yield Annotated(text, tuple(annotations), complete)


def _labels(layers: Element, name: str) -> tuple[Label, ...]:
    """The first-rank labels of a layer. Those with no offsets are unexpressed elements."""
    found = {
        Label(label.attrib["name"], int(label.attrib["start"]), int(label.attrib["end"]) + 1)
        for layer in layers
        if layer.get("name") == name and layer.get("rank", "1") == "1"
        for label in layer
        if "start" in label.attrib and "end" in label.attrib
    }
    return tuple(sorted(found, key=lambda label: (label.start, label.end, label.name)))
