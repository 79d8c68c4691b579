"""Which words are English, by a list made from FrameNet's text, WordNet and a dictionary.

Words that start alike share one string, a shelf. As a set, the list would take ten times the
memory, and several times as long to load.
"""

from functools import cache
from pathlib import Path

from .._util.tables import read_table

TABLE_PATH = Path(__file__).with_name("english.json.gz")
# The list has a rare word's lemma, but may lack its other forms.
_ENDINGS = [("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", ""), ("ies", "y")]
_ENDINGS += [("es", ""), ("ied", "y"), ("er", ""), ("er", "e"), ("ers", ""), ("ers", "e")]
_ENDINGS += [("est", ""), ("est", "e"), ("ier", "y"), ("iest", "y"), ("ness", "")]


def shelf_of(word: str) -> str:
    return word[:2]


def is_common(word: str) -> bool:
    return _listed(word.lower(), "common")


def is_english(word: str) -> bool:
    word = word.lower()
    lemmas = [word[: -len(end)] + base for end, base in _ENDINGS if word[3:].endswith(end)]
    # A consonant may have been doubled, as in "vlogged".
    lemmas += [lemma[:-1] for lemma in lemmas if lemma[-1] == lemma[-2] and not word.endswith("s")]
    listed = (_listed(form, part) for form in (word, *lemmas) for part in ("common", "rare"))
    return any(listed) or word in _table()["irregular"]


def irregular_lemmas(word: str) -> list[tuple[str, str]]:
    """The lemmas and parts of speech of a form such as "swam" or "geese"."""
    units = _table()["irregular"].get(word, "").split()
    return [(unit[:-2], unit[-1]) for unit in units]


def _listed(word: str, part: str) -> bool:
    return f" {word} " in _table()[part].get(shelf_of(word), "")


@cache
def _table() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = read_table(TABLE_PATH)
    return table
