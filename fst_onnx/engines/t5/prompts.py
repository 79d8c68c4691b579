"""The strings that Frame Semantic Transformer's weights were trained on."""

import re
from collections.abc import Iterable, Sequence

from ...lexicon.frames import FrameType, Lexicon
from ...text.words import Sentence, close_up

_TIDYING = [
    (re.compile(r"(?<=[a-zA-Z0-9]) (?=\*?(?:[.',:?]|n't))"), ""),
    (re.compile(r" ?`` ?"), " "),
    (re.compile(r"\*n't"), "n*'t"),
    (re.compile(r"\*(?=[a-zA-Z0-9])"), "* "),
]


def marked(sentence: Sentence, triggers: Sequence[int]) -> str:
    """The tidied sentence with a mark before each trigger: the trigger stage's output."""
    text = close_up(sentence.join(triggers))
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    return text.strip()


def hints(lexicon: Lexicon, sentence: Sentence, trigger: int) -> list[str]:
    """The hinted frames. Here a word is whatever stands between two spaces."""
    before = sentence.join(last=trigger - 1).rsplit(maxsplit=1)
    word, *after = sentence.join(first=trigger).split(maxsplit=2)
    return lexicon.hints(before[-1] if before else None, word, after[0] if after else None)


def trigger_prompt(sentence: Sentence) -> str:
    return f"TRIGGER: {sentence.text}"


def frame_prompt(sentence: Sentence, trigger: int, hinted: Sequence[str]) -> str:
    return f"FRAME {' '.join(hinted)} : {marked(sentence, [trigger])}"


def elements_prompt(sentence: Sentence, trigger: int, frame: FrameType) -> str:
    return f"ARGS {frame.name} | {' '.join(frame.elements)} : {marked(sentence, [trigger])}"


def elements_output(sentence: Sentence, elements: Iterable[tuple[str, int, int]]) -> str:
    """The element stage's output, for roles with their first and last word."""
    return " | ".join(
        f"{role} = {sentence.join((), first, last)}" for role, first, last in elements
    )
