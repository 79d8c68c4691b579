"""Cut a text into sentences, and a long sentence into windows that a model can read."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from ..results import Bounds
from .words import Sentence

# A window holds at most 120 words. A word longer than six letters counts for more than one, which
# keeps the prompts of T5 near the 512 tokens that it was trained on.
_WINDOW, _CONTEXT, _LETTERS = 120, 20, 6
_BLOCK = 20_000  # The splitter is quadratic on some input, so it never sees more than this.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """Words for a model to read. Triggers outside `own` belong to a neighbouring window."""

    sentence: Sentence
    own: range


def sentences(text: str) -> Iterator[Bounds]:
    """Each sentence, without the white space around it."""
    at = 0
    while at < len(text):
        ends = _sentence_ends(text[at : at + _BLOCK])
        if at + _BLOCK < len(text):
            # The block's last sentence may go on, so it is read again unless it fills the block.
            space = max(text.rfind(gap, at + 1, at + _BLOCK) for gap in " \n")
            ends = ends[:-1] or [space - at if space > 0 else _BLOCK]
        for start, end in pairwise([at, *(at + end for end in ends)]):
            part = text[start:end]
            if stripped := part.strip():
                start += len(part) - len(part.lstrip())
                yield Bounds(start, start + len(stripped))
        at += ends[-1]


def _sentence_ends(block: str) -> list[int]:
    # The splitter does not know "\r\n". Its stand-ins are as long, so offsets still hold.
    plain = _SURROGATE.sub("\ufffd", block).replace("\r\n\r\n", "  \n\n").replace("\r\n", " \n")
    ends = {found["end_index"] for found in get_sentence_boundaries("en", plain)}
    return sorted(ends - {0} | {len(block)})


def windows(text: str, bounds: Bounds) -> Iterator[Window]:
    """Overlapping windows that own each word of a sentence exactly once."""
    sentence = _in_sentence_case(Sentence.read(text, *bounds))
    reach = [0.0, *accumulate(max(len(word) / _LETTERS, 1) for word in sentence.words)]
    done = 0
    while done < len(sentence):
        first = bisect_left(reach, reach[done] - _CONTEXT)
        stop = bisect_right(reach, reach[first] + _WINDOW) - 1
        owned = stop if stop == len(sentence) else bisect_left(reach, reach[stop] - _CONTEXT)
        yield Window(sentence[first:stop], range(done - first, owned - first))
        done = owned


def _in_sentence_case(sentence: Sentence) -> Sentence:
    """Put text written all in capitals into sentence case, which the models know far better."""
    if not "".join(sentence.words).isupper():
        return sentence
    words = [word if word == "I" else word.lower() for word in sentence.words]
    return replace(sentence, words=(words[0].capitalize(), *words[1:]))
