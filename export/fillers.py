"""Build the linker's table from FrameNet: `python -m fst_onnx_export.fillers`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from fst_onnx._util.sampling import spread
from fst_onnx._util.tables import write_table
from fst_onnx.datasets import framenet
from fst_onnx.datasets.annotations import Annotated, Label
from fst_onnx.lexicon.frames import FrameType, Lexicon
from fst_onnx.lexicon.units import UnitIndex, choose_unit, unit_words
from fst_onnx.linking.index import OBJECT, OTHER, SUBJECT, TABLE_PATH
from fst_onnx.models.store import open_inventory
from fst_onnx.text.words import Sentence

_MOST_FILLERS = 20
_MOST_CLAUSES = 64
_BE = {"be", "is", "are", "was", "were", "been", "being"}
_PREPOSITIONS = set(
    """about above across after against along among around as at before behind below between by
    down during for from in inside into like near of off on onto out over past since through
    throughout to toward towards under until up upon with within without""".split()
)
_AFTER_HEAD = _PREPOSITIONS | {",", "(", "that", "which", "who", "whose", "where", "and", "or"}


def head_word(words: Sequence[str]) -> str | None:
    """The last word before anything that follows a noun: "box" in "in a big box of nails"."""
    head = None
    for word in words:
        if word in _AFTER_HEAD:
            if head:
                break
        elif word.isalpha():
            head = word
    return head


class _Tally:
    """What FrameNet's annotations say about one frame."""

    def __init__(self, frame: FrameType) -> None:
        self.frame = frame
        self.fillers: dict[str, Counter[str]] = defaultdict(Counter)
        self.slots: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        self.uses: Counter[str] = Counter()
        self.clauses: set[str] = set()

    def add(self, sentence: Sentence, at: int, unit: str, elements: Iterable[Label]) -> None:
        words = sentence.words
        passive = _BE.intersection(words[max(at - 2, 0) : at]) and not words[at].endswith("ing")
        active = unit.endswith(".v") and not passive
        subject = complement = ""
        for role, start, end in elements:
            first, last = sentence.cover(start, end) or (0, -1)
            if not (head := head_word(words[first : last + 1])):
                continue
            self.fillers[role][head] += 1
            if active:
                # In an active clause, word order tells the subject and object from the rest.
                bare = words[first] not in _PREPOSITIONS
                slot = (
                    SUBJECT if bare and last < at else OBJECT if bare and first <= at + 2 else OTHER
                )
                self.slots[role][slot] += 1
                if role in self.frame.core and slot == SUBJECT:
                    subject = head
                elif role in self.frame.core and (slot == OBJECT or not complement):
                    complement = head
        if subject or complement:
            self.clauses.add(" ".join([subject, *unit_words(unit), complement]).strip())

    def entry(self) -> dict[str, Any]:
        units = {unit: " ".join(unit_words(unit)) for unit in self.frame.lexical_units}
        verbs = {text: self.uses[unit] for unit, text in units.items() if unit.endswith(".v")}
        return {
            "verbs": verbs,
            "other_units": sorted(set(units.values()) - set(verbs) - {""}),
            "clauses": spread(sorted(self.clauses), _MOST_CLAUSES),
            "elements": {
                role: {
                    "core": role in self.frame.core,
                    "slots": self.slots[role],
                    "fillers": dict(self.fillers[role].most_common(_MOST_FILLERS)),
                }
                for role in self.frame.elements
                if self.fillers[role]
            },
        }


def build_table(annotated: Iterable[Annotated], lexicon: Lexicon) -> dict[str, Any]:
    """For each frame that has a verb: its units, typical clauses, elements and related frames."""
    units = UnitIndex(lexicon)
    tallies = {
        name: _Tally(frame)
        for name, frame in lexicon.frames.items()
        if any(unit.endswith(".v") for unit in frame.lexical_units)
    }
    for gold in annotated:
        sentence = Sentence.read(gold.text.lower())
        matches = units.find(sentence.words)
        for frame, triggers, elements in gold.annotations:
            if frame in tallies and (place := sentence.cover(*triggers[0])):
                match = choose_unit(matches[place[0]], frame, sentence.words, place[0])
                unit = match.unit if match else ""
                tallies[frame].uses[unit] += gold.complete  # Exemplars say nothing of frequency.
                tallies[frame].add(sentence, place[0], unit, elements)
    related = {(a, b) for _, a, b in framenet.read_relations() if a in tallies and b in tallies}
    frames = {name: tally.entry() for name, tally in tallies.items()}
    return {"credit": framenet.CREDIT, "frames": frames, "related": sorted(related)}


if __name__ == "__main__":
    documents = [s for split in ("train", "dev", "test") for s in framenet.read_split(split)]
    lexicon = open_inventory("edge").lexicon
    write_table(TABLE_PATH, build_table(documents + framenet.read_exemplars(), lexicon))
