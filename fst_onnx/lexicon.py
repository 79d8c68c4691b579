"""A frame inventory, and the tables that lead from words to its frames."""

import gzip
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .stemmers import stemmers

LEXICON_FILE = "lexicon.json.gz"
DEFINITIONS_FILE = "definitions.json.gz"

_SUFFIX = re.compile(r"\.[a-z]+$")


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
    def load(cls, folder: Path) -> "Lexicon":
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
        groups = [forms]
        if after is not None and not self._pair_words[0].isdisjoint(forms):
            groups.insert(0, {"_".join(pair) for pair in product(forms, self.forms(after))})
        if before is not None and not self._pair_words[1].isdisjoint(forms):
            groups.insert(0, {"_".join(pair) for pair in product(self.forms(before), forms)})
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

    @cached_property
    def _pair_words(self) -> tuple[set[str], set[str]]:
        pairs = [key.split("_") for key in self.keys if "_" in key]
        return {pair[0] for pair in pairs}, {pair[1] for pair in pairs}


def bare(word: str) -> str:
    """Only the lower-case letters and digits of a word, less any ending such as ".v"."""
    return re.sub("[^a-z0-9]", "", _SUFFIX.sub("", word.lower()))


@lru_cache(maxsize=20_000)
def stem(word: str) -> frozenset[str]:
    """A bare word's Porter, Lancaster and Snowball stems."""
    return frozenset(stemmer(word) for stemmer in stemmers())


def read_table(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def write_table(path: Path, table: object) -> None:
    data = json.dumps(table, ensure_ascii=False, separators=(",", ":")).encode()
    path.write_bytes(gzip.compress(data, mtime=0))
