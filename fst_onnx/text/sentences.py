"""Cut a text into sentences."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import regex

from ..results import Bounds
from .abbreviations import ends_at
from .english import is_common
from .layout import OPENERS, run_on
from .mending import mend
from .quotations import enclosed, speaker_follows
from .words import EMOTICON

_LONGEST = 20_000  # Characters. Some outputs repeat a sentence for each of its frames.
_LINE = re.compile(r"\S(?:[^\n\r\f\v\x85\u2028\u2029]*\S)?")
_BLANK_LINE = re.compile(r"(?:(?>\r\n?)|[\n\v\x85\u2028])[^\S\r\n]*[\r\n]|[\f\u2029]")
_STOP = regex.compile(
    rf"""(?<stop> (?<![.!?…]) [.!?…]++ (?:\ \.(?!\w))*+ )
        (?<closers> (?: ["'”’»)\]*_] | \ (?:''|["”)\]])(?!\S) | \[[\d,\ –-]{{1,12}}\] )*+ )
        (?: (?=\s) | (?<=\p{{Ll}}{{2}}[.!?]) (?=\p{{Lu}}\p{{Ll}}) )
    | (?<face> {EMOTICON} | \p{{Extended_Pictographic}}\uFE0F?\p{{Emoji_Modifier}}? ) (?=\s)
    | (?<other> [\p{{Sentence_Terminal}}--[.!?]]++ [」』”]? | \ (?=[•▪‣◦●]\ ) )""",
    regex.VERBOSE | regex.V1,
)
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{N}.'’]*")
_NEXT_WORD = re.compile(r"\s*([\"'“‘(\[*_`]*) ?([^\W_]*|.)(\S?)")
_LIST_NUMBER = re.compile(r"\s*(?:#+ )?(?:[\d.]{1,8}|[a-z]|[IVX]{1,4})")
_FILLED = re.compile(r"\S")
# Markup that closes a sentence, and so belongs to it.
_CLOSING = re.compile(r"(?:\s*<(?:/\w+|br ?/?)>|\]\([^\s()]*\)|\[/\w+\]|\x1b\[0?m)*")


def sentences(text: str) -> Iterator[Bounds]:
    """Each sentence, without the white space around it."""
    mended = mend(text)
    ends = [start + end for start, block in _blocks(mended.text) for end in _ends(block)][:-1]
    if mended.changed:
        backs = (mended.back(end - 1, end)[1] for end in ends)
        ends = [closing.end() for end in backs if (closing := _CLOSING.match(text, end))]
    for start, end in pairwise([0, *ends, len(text)]):
        part = text[start:end]
        if stripped := part.strip():
            start += len(part) - len(part.lstrip())
            yield Bounds(start, start + len(stripped))


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """The runs of lines that no sentence reaches beyond, each with its offset."""
    edges = chain.from_iterable(blank.span() for blank in _BLANK_LINE.finditer(text))
    bounds = iter([0, *edges, len(text)])
    for paragraph in zip(bounds, bounds, strict=True):
        if lines := list(_LINE.finditer(text, *paragraph)):
            start = lines[0].start()
            joins = run_on([line[0] for line in lines]) if len(lines) > 1 else ()
            for (line, following), goes_on in zip(pairwise(lines), joins, strict=True):
                if not goes_on:
                    yield start, text[start : line.end()]
                    start = following.start()
            yield start, text[start : lines[-1].end()]


def _ends(block: str) -> Iterator[int]:
    start = 0
    for end in chain(_stops(block), [len(block)]):
        while end - start > _LONGEST:
            space = max(block.rfind(gap, start + 1, start + _LONGEST) for gap in " \n")
            yield (start := space if space > 0 else start + _LONGEST)
        yield (start := end)


def _stops(block: str) -> Iterator[int]:
    """Where punctuation ends a sentence, short of the block's own end."""
    found = [stop for stop in _STOP.finditer(block) if stop.end() < len(block)]
    spans = sorted(enclosed(block), reverse=True) if found else []
    start = held = 0
    for stop in found:
        while spans and spans[-1][0] < stop.start():
            opening, closing = spans.pop()
            # A quotation that is a sentence's start and end has no speaker to stay with.
            if speaker_follows(block, closing):
                held = max(held, closing + 1)
            elif opening > start and _FILLED.search(block, start, opening):
                held = max(held, closing)
        if stop.end() >= held and _is_end(block, start, stop):
            yield (start := stop.end())


def _is_end(block: str, start: int, stop: regex.Match[str]) -> bool:
    """Whether a stop ends the sentence that began at `start`."""
    if stop["other"]:
        return True
    opening, following, mark = _NEXT_WORD.findall(block[stop.end() : stop.end() + 60])[0]
    so_far = block[start : min(stop.start(), start + 60)].lstrip()
    if stop["face"]:
        # An emoji may stand for a word, so it takes more than a name to follow it.
        is_new = stop["face"].isascii() or following in OPENERS or is_common(following)
        return following[:1].isupper() and is_new and so_far.count(" ") > 1
    if not following and not opening and mark in (",", ";", ".", "!", "?", ")"):
        return False
    last = _LAST_WORD.match(block, max(start, stop.start() - 30), stop.start())
    word = last[0] if last else ""
    if not block[stop.end()].isspace():
        return is_common(word) and is_common(following)
    if stop["stop"] != "." or (stop["closers"] and following[:1].islower()):
        # Dots may be a pause, and a closing mark may be inside the sentence.
        is_plain = stop["stop"][-1] in "!?" and not stop["closers"] and word != "Yahoo"
        return is_plain or following[:1].isupper() or (bool(opening) and not following.islower())
    if _LIST_NUMBER.fullmatch(block, start, stop.start()):
        return False
    return ends_at(word, following, cased=not so_far[:1].islower())
