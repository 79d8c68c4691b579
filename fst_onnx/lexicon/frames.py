"""A frame inventory, and the tables that lead from words to its frames."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from .._util.tables import read_table, write_table
from ..errors import InputError
from .forms import bare, stem

LEXICON_FILE = "lexicon.json.gz"
_BEFORE, _AFTER = -1, 1


class FrameType(NamedTuple):
    """A frame of the inventory. Lexical units are written as "give.v"."""

    name: str
    core: Sequence[str]
    non_core: Sequence[str]
    lexical_units: Sequence[str]

    @property
    def elements(self) -> list[str]:
        return [*self.core, *self.non_core]


@dataclass
class Lexicon:
    """Frames by name, and lookups that need no WordNet.

    `keys` maps a normal form, or two joined by "_", to frame names. `lemmas` and `stems` map a
    word to those of its forms that occur in a key or unit. T5's hints were trained with one lemma
    for each part of speech, so the others ("see" for "saw") and other spellings are in `bases`.
    All values are joined by spaces, which loads several times faster than lists.
    """

    frames: dict[str, FrameType]
    keys: dict[str, str]
    lemmas: dict[str, str]
    stems: dict[str, str]
    bases: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        tables = read_table(folder / LEXICON_FILE)
        frames = {row[0]: FrameType(*row) for row in tables.pop("frames")}
        return cls(frames, **tables)

    def save(self, folder: Path) -> None:
        tables = {
            "keys": self.keys,
            "lemmas": self.lemmas,
            "stems": self.stems,
            "bases": self.bases,
        }
        write_table(folder / LEXICON_FILE, {"frames": list(self.frames.values()), **tables})

    def frame(self, name: str) -> FrameType:
        """Look up a frame in any letter case. Raises InputError, with near misses."""
        if found := self.frames.get(name) or self._folded.get(name.lower()):
            return found
        from difflib import get_close_matches

        near = [self._folded[key].name for key in get_close_matches(name.lower(), self._folded)]
        advice = f"; did you mean {' or '.join(near)}?" if near else ""
        raise InputError(f"unknown frame {name!r}{advice}")

    def hints(self, before: str | None, word: str, after: str | None) -> list[str]:
        """The frames that a T5 prompt suggests for a word, in the order it was trained on."""
        forms = self.forms(word)
        groups = [self._pairs(before, forms, _BEFORE), self._pairs(after, forms, _AFTER), forms]
        names = (self.keys.get(key, "") for group in groups for key in sorted(group))
        return list(dict.fromkeys(" ".join(names).split()))

    def forms(self, word: str, *, stem_unseen: bool = True) -> set[str]:
        """A word's stems and lemmas, leaving out some that lead to no frame."""
        word = bare(word)
        stored = self.stems.get(word)
        if stored is not None:
            found = set(stored.split())
        elif stem_unseen and word and not word.isdigit():
            found = set(stem(word))
        else:
            found = {word}
        # Punctuation is the empty form, which keys such as the one for "%.n" rely on.
        return found.union(self.lemmas.get(word, "").split()) if word else {""}

    @cached_property
    def _folded(self) -> dict[str, FrameType]:
        return {name.lower(): frame for name, frame in self.frames.items()}

    def _pairs(self, neighbour: str | None, forms: set[str], side: int) -> set[str]:
        """The keys made of one of a word's forms and, on `side`, one of its neighbour's."""
        known = [pair for form in forms for pair in self._partners.get((form, side), ())]
        if neighbour is None or not known:
            return set()
        # Stemming keeps a word's first letter, so most neighbours need no stemmer.
        initial = bare(neighbour)[:1]
        theirs = self.forms(neighbour, stem_unseen=any(p.startswith(initial) for p, _ in known))
        return {key for partner, key in known if partner in theirs}

    @cached_property
    def _partners(self) -> dict[tuple[str, int], list[tuple[str, str]]]:
        """For a form and a side of it, each form that stands there in a key, and that key."""
        partners = defaultdict(list)
        for key in self.keys:
            first, joined, second = key.partition("_")
            if joined:
                partners[first, _AFTER].append((second, key))
                partners[second, _BEFORE].append((first, key))
        return partners
