"""Units that are added to a model's own: the extended lexicon, and the user's."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from .._util.lines import numbered_lines
from ..errors import InputError
from .framenet import has_framenet
from .frames import Lexicon
from .units import Entry, Fit, Match, unit_words

EXTENDED_PATH = Path(__file__).with_name("extended.tsv")
LEXICONS = "extended", "framenet"
_MOST_TITLES = 10  # Lines above a header.
_SURE = 0.8
_COLUMNS = "unit", "frame"
_UNIT = re.compile(r"([\w' -]+)\.(v|n|a|adv|prep|num|intj|c|scon|art|pron|idio)")

type Words = str | os.PathLike[str] | Mapping[str, str] | Iterable[tuple[str, str]]
"""A table with the columns `unit` and `frame`, or those pairs themselves."""
type Pairs = tuple[tuple[str, str, str], ...]
"""Each unit and frame as they were given, after what an error calls their place."""


def extended_entries(lexicon: Lexicon) -> list[Entry]:
    """The extended lexicon, which is only for a model of FrameNet's frames."""
    if not has_framenet(lexicon):
        return []
    rows = EXTENDED_PATH.read_text(encoding="utf-8").splitlines()[1:]
    return [Entry(unit, frame, "extended") for unit, frame in (row.split("\t") for row in rows)]


def read_words(words: Words) -> Pairs:
    """Raises InputError if a file cannot be read as a table of units and frames."""
    if isinstance(words, str | os.PathLike):
        return tuple(_rows(Path(words).expanduser()))
    pairs = list(words.items() if isinstance(words, Mapping) else words)
    for pair in pairs:
        if isinstance(pair, str) or [type(part) for part in pair] != [str, str]:
            raise InputError(f"words: expected a pair of a unit and a frame, not {pair!r}")
    return tuple((f"words, entry {n}", unit, frame) for n, (unit, frame) in enumerate(pairs, 1))


class OwnWords:
    """The user's units. The model was not trained on them, so they are not left to its choice.

    Raises:
        InputError: A unit is malformed or its frame is unknown. The message has its place.
    """

    def __init__(self, pairs: Pairs, lexicon: Lexicon) -> None:
        self.entries = list(dict.fromkeys(_entry(*pair, lexicon) for pair in pairs))
        self._pairs = {(unit, frame) for unit, frame, _ in self.entries}

    def frames(self, matches: list[Match]) -> list[str]:
        """The frames that the user's list gives a word."""
        whole = (match for match in matches if match.fit >= Fit.WORD and match.fit != Fit.SPLIT)
        return [match.frame for match in whole if (match.unit, match.frame) in self._pairs]

    def favour(self, matches: list[Match], frame: str, chance: float) -> tuple[str, float]:
        """The user's frame holds, unless the model is sure of another that lists the word."""
        own = dict.fromkeys(self.frames(matches))
        listed = {match.frame for match in matches if match.fit >= Fit.WORD}
        if not own or (frame in listed and chance >= _SURE):
            return frame, chance
        return frame if frame in own else next(iter(own)), 1 / len(own)


def _entry(place: str, given: str, frame: str, lexicon: Lexicon) -> Entry:
    unit = " ".join(given.lower().replace("’", "'").split())
    try:
        if not (_UNIT.fullmatch(unit) and unit_words(unit)):
            raise InputError(f"{given!r} is not a lemma and its part of speech, as yeet.v")
        return Entry(unit, lexicon.frame(frame.strip().replace(" ", "_")).name, "user")
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _rows(path: Path) -> Iterator[tuple[str, str, str]]:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is not a file of words")
    lines = [(n, line) for n, line in numbered_lines(path, "utf-8") if line.strip(" \t\r\n,;")]
    for title, delimiter in product(range(min(len(lines), _MOST_TITLES)), "\t,;"):
        texts = (line for _, line in lines[title:])
        cells = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
        try:
            header = [name.strip().lower() for name in next(cells)]
            if set(_COLUMNS) <= set(header):
                for row in cells:
                    named = dict(zip(header, row, strict=False))
                    place = f"{path}, line {lines[title + cells.line_num - 1][0]}"
                    yield place, named.get("unit", ""), named.get("frame", "")
                return
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as a table: {error}") from None
    raise InputError(f"{path}: a header must name the columns unit and frame")
