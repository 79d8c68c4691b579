"""Read a text as its writer meant it, undoing what web pages and typesetting did to it."""

import html
import re
import unicodedata
from collections.abc import Iterator

from .edits import Edit, Edited
from .english import is_common, is_english
from .markup import code_edits, markup_edits

_ENTITY = re.compile(r"&(?:amp;)*(?:[a-zA-Z][a-zA-Z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
# Each finds the gap in a word that may be broken. A PDF leaves a space after a ligature.
_HYPHEN = re.compile(r"(?<=[^\W\d_])(?:[-‐¬\xad](?:[ \t]*(?:\r\n?|\n)[ \t]*| )|\xad)(?=[^\W\d_])")
_LIGATURE = re.compile(r" (?:(?<=[fF][fil] )|(?<=[ﬀ-ﬄ] ))(?=[a-z])")
_LETTERS = re.compile(r"[^\W\d_]{0,30}")
_SUSPENDED = {"and", "or", "to", "nor", "vs"}  # As in "pre- and post-war".


def mend(text: str) -> Edited:
    """The text for the models to read, which leads back to offsets in the untouched one."""
    edits = _outermost([*markup_edits(text), *_entities(text), *_broken_words(text)])
    mended = Edited(text, edits)
    code = list(code_edits(mended))
    return Edited(text, _outermost(code + edits)) if code else mended


def _outermost(edits: list[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept


def _entities(text: str) -> Iterator[Edit]:
    for found in _ENTITY.finditer(text):
        # Text that was escaped twice has "&amp;quot;".
        plain = html.unescape("&" + found[0][1:].replace("amp;", ""))
        if len(plain) == 1:
            yield Edit(*found.span(), plain)
        elif found[0].startswith("&amp;"):
            yield Edit(found.start(), found.start() + len("&amp;"), "&")


def _broken_words(text: str) -> Iterator[Edit]:
    for gap in _HYPHEN.finditer(text):
        head, tail = _halves(text, gap)
        if gap[0][0] in "¬\xad":
            yield Edit(*gap.span(), "")
        elif tail.lower() in _SUSPENDED and not is_common(head + tail):
            continue
        elif _is_one_word(head, tail, at_line_end=gap[0][1:] != " "):
            yield Edit(*gap.span(), "")
        elif gap[0][1:] != " ":
            yield Edit(gap.start() + 1, gap.end(), "")  # The hyphen is the word's own.
    for gap in _LIGATURE.finditer(text):
        head, tail = _halves(text, gap)
        if not (is_common(head) and is_common(tail)) and is_english(head + tail):
            yield Edit(*gap.span(), "")


def _halves(text: str, gap: re.Match[str]) -> tuple[str, str]:
    before = text[max(gap.start() - 30, 0) : gap.start()]
    head, tail = _LETTERS.findall(before[::-1])[0][::-1], _LETTERS.match(text, gap.end())
    return unicodedata.normalize("NFKC", head), unicodedata.normalize(
        "NFKC", tail[0] if tail else ""
    )


def _is_one_word(head: str, tail: str, at_line_end: bool) -> bool:
    if tail[0].isupper() and not head.isupper():
        return False
    if at_line_end:
        return is_english(head + tail) or not (is_english(head) and is_english(tail))
    # Within a line, the hyphen may be a dash: "I went in- to be honest I ran".
    are_words = is_common(head) and is_common(tail)
    return is_english(head + tail) and not (are_words and len(head + tail) < 6)
