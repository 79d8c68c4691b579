"""Random rewritings of a training sentence that keep its annotations in place."""

import re
import string
from collections.abc import Callable
from functools import cache
from random import Random

from nltk.corpus import wordnet

from fst_onnx.annotations import Annotated, Edit
from fst_onnx.spelling import lower, natural, substitute

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: "".join(r[max(x - 1, 0) : x + 2] for r in _KEY_ROWS[max(y - 1, 0) : y + 2]).replace(
        key, ""
    )
    for y, row in enumerate(_KEY_ROWS)
    for x, key in enumerate(row)
}
_CONTRACTIONS = {" am": " 'm", " are": " 're", " is": " 's", " will": " 'll", " not": " n't"}
_CONTRACTIBLE = re.compile(
    r"(?i:(?<=\bi)|(?<=\bwe)|(?<=\byou)|(?<=\bthey)|(?<=\bit)|(?<=\bhe)|(?<=\bshe))"
    r" (?:am|are|is|will)\b|(?:(?<=\bdo)|(?<=\bdid)|(?<=\bdoes)|(?<=\bwas)|(?<=ould)) not\b"
)


def _change_word(
    sentence: Annotated, rng: Random, change: Callable[[str], str], *, triggers: bool = True
) -> Annotated:
    spared = [] if triggers else [t for a in sentence.annotations for t in a.triggers]
    words = [
        word
        for word in re.finditer(r"\b[a-z]{4,}\b", sentence.text)
        if not any(start < word.end() and word.start() < end for start, end in spared)
    ]
    if not words:
        return sentence
    word = rng.choice(words)
    return sentence.edited([Edit(*word.span(), change(word[0]))])


@cache
def _synonyms(word: str) -> list[str]:
    names = wordnet.synsets(word)[:1] and wordnet.synsets(word)[0].lemma_names()
    return [name for name in names if name.isalpha()] if word in names else [word]


def synonym(sentence: Annotated, rng: Random) -> Annotated:
    """Triggers are spared, since a synonym may evoke another frame."""
    return _change_word(sentence, rng, lambda w: rng.choice(_synonyms(w) or [w]), triggers=False)


def misspell(sentence: Annotated, rng: Random) -> Annotated:
    def slip(word: str) -> str:
        i = rng.randrange(1, len(word) - 1)
        letter = rng.choice(string.ascii_lowercase)
        pair = rng.choice([word[i], word[i + 1] + word[i], word[i] + letter + word[i + 1]])
        return word[:i] + pair + word[i + 2 :]

    return _change_word(sentence, rng, slip)


def mistype(sentence: Annotated, rng: Random) -> Annotated:
    def slip(word: str) -> str:
        i = rng.randrange(len(word))
        return word[:i] + rng.choice(_NEIGHBOURS[word[i]]) + word[i + 1 :]

    return _change_word(sentence, rng, slip)


def requote(sentence: Annotated, rng: Random) -> Annotated:
    return substitute(sentence, re.compile("``|''|\""), rng.choice(['"', "''", "'"]))


def contract(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, _CONTRACTIBLE, _CONTRACTIONS.__getitem__)


def drop_final_stop(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, re.compile(r" ?[.!?]+\s*$"), "")


def drop_punctuation(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, re.compile(r" ?[,;:](?= )"), "")


def upper(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, re.compile("[a-z]+"), str.upper)


AUGMENTATIONS: list[tuple[float, Callable[[Annotated, Random], Annotated]]] = [
    (0.05, synonym),
    (0.04, misspell),
    (0.04, mistype),
    (0.2, requote),
    (0.3, contract),
    (0.2, drop_final_stop),
    (0.05, drop_punctuation),
    (0.5, lambda sentence, _: natural(sentence)),
    (0.1, lambda sentence, _: lower(sentence)),
    (0.02, upper),
]


def augment(sentence: Annotated, rng: Random) -> Annotated:
    for chance, change in AUGMENTATIONS:
        if rng.random() < chance:
            sentence = change(sentence, rng)
    return sentence
