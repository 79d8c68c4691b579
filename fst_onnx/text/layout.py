"""Tell a line break that only wraps a sentence from one that ends a heading or a list item."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .english import is_common

OPENERS = frozenset(
    """A About After All Also Although An And Another Any As At Because Before Both But By Did Do
    Does During Each Even Every For From He Her Here His How However If In Is It Its Last Later Let
    Many Meanwhile Most My Next No Not Now On One Only Our Please She Since So Some Still Such Thank
    Thanks That The Their Then There These They This Those Thus To Today Was We What When Where
    Which While Who Why With Yes Yet You Your""".split()
)
"""Words that have a capital letter only at the start of a sentence."""

# No sentence ends in one of the first set, and few end in one of the second.
_NEVER_LAST = frozenset("a an and but my nor of or our than the their whose your".split())
_SELDOM_LAST = frozenset(
    """about against among are as at be been between by for from had has have his if in including
    into is its on over said that through to under was were when where which while who
    with""".split()
)
_STOP = re.compile(r"[.!?…][\s\"'”’)\]*_]{0,4}(?:\[\d+\])?$")
_INNER_STOP = re.compile(r"[a-z][.!?][\"'”’)]* +[\"'“‘]?[A-Z]")
_ITEM = re.compile(r"(?:[-*+–|]|#{1,6}|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)])\s|[•▪‣◦●·]|[-=_*]{3}")
_HEADING = re.compile(r"#{1,6}\s|[-=_*]{3,}$|\|.*\|$")
_FIRST_WORD = re.compile(r"[\"'“‘(\[*_`\s]*([^\W_]*)(\S*) ?(.?)")
_NARROWEST, _WIDE, _USUAL, _WIDEST = 30, 60, 100, 200  # Of a column of text, in characters.
_FULL = 0.8  # Typeset lines differ in length, since letters differ in width.


def ends_sentence(line: str) -> bool:
    return bool(_STOP.search(line.rstrip()[-16:]))


def run_on(lines: Sequence[str]) -> Iterator[bool]:
    """For each break between a paragraph's stripped lines, whether a sentence may go on over it."""
    stops = [i for i, line in enumerate(lines) if ends_sentence(line) or _INNER_STOP.search(line)]
    first = 0
    for index, (line, following) in enumerate(pairwise(lines)):
        beside = min(len(following), len(lines[index - 1]) if index else _WIDEST)
        goes_on = _runs_on(
            lines[first],
            line,
            following,
            width=max(len(line), beside),
            stopped=bool(stops) and stops[-1] > index,
        )
        first = first if goes_on else index + 1
        yield goes_on


def is_wrapped(paragraphs: Sequence[Sequence[str]]) -> bool:
    """Whether some paragraphs of stripped lines are prose that was broken to fit a column."""
    lengths = sorted(len(line) for lines in paragraphs for line in lines)
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    if not _NARROWEST <= width <= _WIDEST:
        return False
    breaks = unstopped = wraps = 0
    for lines in paragraphs:
        is_prose = _is_prose(lines)
        for (line, following), goes_on in zip(pairwise(lines), run_on(lines), strict=True):
            if not _is_apart(line, following):
                breaks += 1
                if not ends_sentence(line):
                    unstopped += 1
                    wraps += is_prose and goes_on and _is_full(line, following, width)
    # Long lines are more often whole posts than wrapped prose, so they need more evidence.
    return 3 * wraps > max(breaks, 2 * unstopped - 1) and (width <= _USUAL or wraps > 2)


def _is_prose(lines: Sequence[str]) -> bool:
    """Whether lines have capitals and full stops, as transcripts and commands have not."""
    inner = sum(bool(_INNER_STOP.search(line)) for line in lines)
    if 10 * inner >= len(lines):
        return True
    # A transcript may give "I" a capital, and a question its mark.
    is_cased = (
        lines[-1].endswith(".") if lines[0][:2] in ("I ", "I'") else not lines[0][0].islower()
    )
    stops = inner + sum(map(ends_sentence, lines))
    return is_cased and 10 * stops >= len(lines) and (ends_sentence(lines[-1]) or stops > 1)


def _is_apart(line: str, following: str) -> bool:
    return bool(_ITEM.match(following) or _HEADING.match(line))


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would not have fitted on the line."""
    return len(f"{line} {following.split(maxsplit=1)[0]}") > _FULL * width


def _runs_on(first: str, line: str, following: str, *, width: int, stopped: bool) -> bool:
    """`first` is the line that the sentence began on. A full stop comes later if `stopped`."""
    if _is_apart(line, following):
        return False
    last = line.rsplit(maxsplit=1)[-1]
    last = last.lower() if line.isupper() else last
    if ends_sentence(line) or last in _NEVER_LAST or line[-1] in "(“—&" or following[0] in ",.;)":
        return True
    word, rest, after = _FIRST_WORD.findall(following[:80])[0]
    is_full = _is_full(line, following, width)
    if word[:1].islower():
        if first[0].islower() and line[-1] != ",":
            return is_full and width >= (_NARROWEST if stopped else _WIDE)
        return stopped or " " in line
    if following[0] in "\"“'‘" and line[-1] in ",:":
        return True
    if word in OPENERS and not (last in _SELDOM_LAST and after.isupper()):
        return False
    if line[-1] == ",":
        return line.count(" ") > 2  # Else it is a greeting.
    if not (stopped and is_full):
        return stopped and last in _SELDOM_LAST
    # A heading that fills its line shows only by the capital on a common word after it.
    opens = word.istitle() and len(word) > 1 and is_common(word) and not rest and after.islower()
    is_odd = line is first or not _NARROWEST <= width <= _WIDEST
    in_name = "," in line and " ".join(line.split()[-2:]).istitle()
    return last in _SELDOM_LAST or in_name or not (is_odd and (opens or line.istitle()))
