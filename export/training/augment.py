"""Random rewritings of a training sentence that keep its annotations in place."""

import re
import string
from collections import Counter
from collections.abc import Callable
from functools import cache
from random import Random

from fst_onnx._util.corpora import open_wordnet
from fst_onnx.datasets.annotations import Annotated
from fst_onnx.datasets.spelling import lower, natural, substitute
from fst_onnx.text.edits import Edit

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: "".join(r[max(x - 1, 0) : x + 2] for r in _KEY_ROWS[max(y - 1, 0) : y + 2]).replace(
        key, ""
    )
    for y, row in enumerate(_KEY_ROWS)
    for x, key in enumerate(row)
}
_BEFORE_BARE_VERB = re.compile(r"\b(?:to|will|should|must) $")
_NAMES = """Mark Bill Rose Sue Pat Bob Grant Chase Hope Frank Rob Drew Penny Joy Rich Earl Cliff
    Dawn Grace Faith Jack Chuck Nick Ray Wade Heather Victor Guy Art Miles""".split()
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
    senses = open_wordnet().synsets(word)
    names = senses[0].lemma_names() if senses else []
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


def command(sentence: Annotated, rng: Random) -> Annotated:
    """Cut "... asked him to turn it off" down to "Turn it off". FrameNet has few requests."""
    text = sentence.text
    starts = [a.triggers[0][0] for a in sentence.annotations]
    verbs = [
        start
        for start in starts
        if _BEFORE_BARE_VERB.search(text[max(start - 8, 0) : start])
        and _is_mostly_verb(text[start:].split()[0])
        and all(
            e.end <= start or e.start >= start
            for a in sentence.annotations
            for e in a.elements
            if a.triggers[0][0] >= start
        )
    ]
    if not verbs:
        return sentence
    start = rng.choice(verbs)
    cut = sentence.edited([Edit(0, start, "")])
    opening = rng.choice(["", "", "", "Please "])
    return cut.edited([Edit(0, 0, opening) if opening else Edit(0, 1, cut.text[0].upper())])


@cache
def _is_mostly_verb(word: str) -> bool:
    counts = Counter[bool]()
    for lemma in open_wordnet().lemmas(word):
        counts[lemma.synset().pos() == "v"] += lemma.count() + 1
    return counts[True] > counts[False]


def rename(sentence: Annotated, rng: Random) -> Annotated:
    """Put a name that is also a lexical unit in the place of a pronoun."""
    return substitute(sentence, re.compile(r"\b(?:[Hh]e|[Ss]he|him)\b"), rng.choice(_NAMES))


def drop_apostrophes(sentence: Annotated, _: Random) -> Annotated:
    return substitute(natural(sentence), re.compile(r"(?<=\w)’(?=\w)"), "")


def drop_final_stop(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, re.compile(r" ?[.!?]+\s*$"), "")


def drop_punctuation(sentence: Annotated, _: Random) -> Annotated:
    return substitute(sentence, re.compile(r" ?[,;:](?= )"), "")


def upper(sentence: Annotated, rng: Random) -> Annotated:
    """Shout one word. A whole sentence in capitals is put in sentence case before it is read."""
    return _change_word(sentence, rng, str.upper)


def title(sentence: Annotated, rng: Random) -> Annotated:
    """As in a headline, where short words may be left in lower case."""
    initial = r"(?<![\w'’])(?!n['’]t)[a-z]" + rng.choice(["", "(?=[a-z]{3})"])
    return substitute(sentence, re.compile(initial), str.upper)


AUGMENTATIONS: list[tuple[float, Callable[[Annotated, Random], Annotated]]] = [
    (0.3, command),
    (0.2, rename),
    (0.05, synonym),
    (0.04, misspell),
    (0.04, mistype),
    (0.2, requote),
    (0.3, contract),
    (0.2, drop_final_stop),
    (0.05, drop_punctuation),
    (0.5, lambda sentence, _: natural(sentence)),
    (0.04, drop_apostrophes),
    (0.1, lambda sentence, _: lower(sentence)),
    (0.04, upper),
    (0.05, title),
]


def augment(sentence: Annotated, rng: Random) -> Annotated:
    for chance, change in AUGMENTATIONS:
        if rng.random() < chance:
            sentence = change(sentence, rng)
    return sentence
