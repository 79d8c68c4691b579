"""The lemmas that a word could be a form of, by English's rules and its list of exceptions."""

import re

from .english import irregular_lemmas

_PARTS = {"s": "nv", "ed": "v", "ing": "v", "er": "a", "est": "a"}
_SHORT_VOWEL = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$")


def possible_lemmas(word: str) -> list[tuple[str, str]]:
    """Each lemma with its part of speech: "n", "v" or "a". Most are not words at all."""
    found = irregular_lemmas(word)
    for ending, parts in _PARTS.items():
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            guesses = dict.fromkeys([stem, stem + "e", stem[:-1], stem[:-1] + "y", stem[:-2] + "y"])
            found += [(one, p) for one in guesses if word in forms(one, ending) for p in parts]
    return found


def forms(lemma: str, ending: str) -> list[str]:
    """The regular spellings of a lemma with "s", "ed", "ing", "er" or "est" added."""
    if re.search("[^aeiou]y$", lemma) and ending != "ing":
        return [lemma[:-1] + ("ies" if ending == "s" else "i" + ending)]
    if ending == "s":
        hissing = lemma.endswith(("s", "x", "z", "sh", "ch"))
        return [lemma + "es"] * (hissing or lemma.endswith("o")) + [lemma + "s"] * (not hissing)
    if lemma.endswith("e"):
        return [lemma + ending if ending == "ing" and lemma.endswith("ee") else lemma[:-1] + ending]
    if not _SHORT_VOWEL.search(lemma):
        return [lemma + ending]
    # In a longer word, doubling depends on the stress: "visited", "admitted".
    is_long = len(re.findall("[aeiouy]+", lemma)) > 1
    return [lemma + lemma[-1] + ending] + [lemma + ending] * is_long
