"""Cut a long sentence into windows that a model can read."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from .markup import OPAQUE
from .words import Sentence

# A window holds at most 120 words. A word longer than six letters counts for more than one, which
# keeps the prompts of T5 near the 512 tokens that it was trained on.
_WINDOW, _CONTEXT, _LETTERS = 120, 20, 6


class Window(NamedTuple):
    """Words for a model to read. Triggers outside `own` belong to a neighbouring window."""

    sentence: Sentence
    own: range


def windows(sentence: Sentence) -> Iterator[Window]:
    """Overlapping windows that own each word of a sentence exactly once."""
    sentence = _in_sentence_case(sentence)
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
    if not "".join(sentence.words).replace(OPAQUE, "").isupper():
        return sentence
    words = [word if word == "I" else word.lower() for word in sentence.words]
    return replace(sentence, words=(words[0].capitalize(), *words[1:]))
