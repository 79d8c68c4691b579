"""Read FrameNet 1.7 straight from its XML, which is much quicker than NLTK's reader."""

import html
import re
import zipfile
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .annotations import Annotated, Annotation, Label
from .errors import SetupError
from .lexicon import FrameType

CREDIT = "FrameNet 1.7, International Computer Science Institute, CC BY 3.0"
_NS = "{http://framenet.icsi.berkeley.edu}"

# The Open-Sesame splits. Every other document is training data.
_HELD_OUT = {
    "dev": """ANC__110CYL072 KBEval__MIT LUCorpus-v0.3__20000415_apw_eng-NEW
        LUCorpus-v0.3__ENRON-pearson-email-25jul02 Miscellaneous__Hijack
        NTI__NorthKorea_NuclearOverview NTI__WMDNews_062606 PropBank__TicketSplitting""",
    "test": """ANC__110CYL067 ANC__110CYL069 ANC__112C-L013 ANC__IntroHongKong
        ANC__StephanopoulosCrimes ANC__WhereToHongKong KBEval__atm KBEval__Brandeis KBEval__cycorp
        KBEval__parc KBEval__Stanford KBEval__utd-icsi LUCorpus-v0.3__20000410_nyt-NEW
        LUCorpus-v0.3__AFGP-2002-602187-Trans LUCorpus-v0.3__enron-thread-159550
        LUCorpus-v0.3__IZ-060316-01-Trans-1 LUCorpus-v0.3__SNO-525
        LUCorpus-v0.3__sw2025-ms98-a-trans.ascii-1-NEW Miscellaneous__Hound-Ch14
        Miscellaneous__SadatAssassination NTI__NorthKorea_Introduction NTI__Syria_NuclearOverview
        PropBank__AetnaLifeAndCasualty""",
}
_SPLIT_OF = {f"{name}.xml": split for split, names in _HELD_OUT.items() for name in names.split()}


def find_corpus(name: str) -> Traversable:
    """Find an NLTK corpus, zipped or not. Raises SetupError with the command that gets it."""
    import nltk.data

    for root in nltk.data.path:
        if (folder := Path(root, "corpora", name)).is_dir():
            return folder
        if (archive := Path(root, "corpora", f"{name}.zip")).is_file():
            return zipfile.Path(archive, f"{name}/")
    raise SetupError(f"the {name} corpus is missing; run: python -m nltk.downloader {name}")


def read_frames() -> tuple[list[FrameType], dict[str, str]]:
    """Every frame, and the definitions by frame name."""
    frames, definitions = [], {}
    for file in _files("frame"):
        root = ElementTree.fromstring(file.read_bytes())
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
    root = ElementTree.fromstring((find_corpus("framenet_v17") / "frRelation.xml").read_bytes())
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
    files = (file for file in _files("fulltext") if _SPLIT_OF.get(file.name, "train") == split)
    return (sentence for file in files for sentence in _sentences(file, complete=True))


def _files(folder: str) -> list[Traversable]:
    files = (find_corpus("framenet_v17") / folder).iterdir()
    return sorted((file for file in files if file.name.endswith(".xml")), key=lambda f: f.name)


def _sentences(file: Traversable, *, complete: bool) -> Iterator[Annotated]:
    root = ElementTree.fromstring(file.read_bytes())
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
