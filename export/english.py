"""Build the list of English words: `python -m fst_onnx_export.english`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from fst_onnx._util.corpora import find_corpus, open_wordnet, wordnet_files
from fst_onnx._util.tables import write_table
from fst_onnx.datasets import framenet
from fst_onnx.text.english import TABLE_PATH, shelf_of
from fst_onnx.text.inflection import forms
from fst_onnx.text.typos import meant

# How often FrameNet's text must have a word in lower case. Once may be a misspelling.
_COMMON, _KNOWN = 20, 2
_ENDINGS = "s", "ed", "ing", "er", "est"
_WORD = re.compile("[a-z]+")


def irregular_forms(tables: Iterable[str]) -> dict[str, str]:
    """Each form in WordNet's exception lists that no rule gives, with its lemmas as "swim.v"."""
    found: dict[str, list[str]] = {}
    for part, table in zip("nva", tables, strict=False):
        for word, *lemmas in map(str.split, table.splitlines()):
            for lemma in lemmas:
                is_regular = any(word in forms(lemma, end) for end in _ENDINGS)
                if word != lemma and (word + lemma).isalpha() and not is_regular:
                    found.setdefault(word, []).append(f"{lemma}.{part}")
    return {word: " ".join(units) for word, units in sorted(found.items())}


def build_table(texts: Iterable[str], lemmas: Iterable[str]) -> dict[str, dict[str, str]]:
    """The common words and the rare ones, each set joined into a string for each shelf."""
    counts = Counter(word for text in texts for word in text.split() if _WORD.fullmatch(word))
    common = {word for word, count in counts.items() if count >= _COMMON}
    known = {word for word, count in counts.items() if count >= _KNOWN}
    rare = known.union(filter(_WORD.fullmatch, lemmas)) - common
    return {
        name: {shelf: f" {' '.join(own)} " for shelf, own in groupby(sorted(words), shelf_of)}
        for name, words in (("common", common), ("rare", rare))
    }


def mistaken_for_slips(dictionary: Iterable[str]) -> set[str]:
    """The words that would be "corrected" in some form. A whole dictionary would be too large."""
    words = filter(_WORD.fullmatch, dictionary)
    endings = "s", "ed", "ing"
    return {w for w in words if meant(w) or any(meant(forms(w, end)[0]) for end in endings)}


def main() -> None:
    gold = framenet.read_split("train") + framenet.read_exemplars()
    texts = {sentence.text for sentence in gold}
    names = {name for synset in open_wordnet().all_synsets() for name in synset.lemma_names()}
    irregular = {"irregular": irregular_forms(wordnet_files("{}.exc"))}
    # The second table needs the first on disk, to find what that one lacks.
    write_table(TABLE_PATH, build_table(texts, names) | irregular)
    names |= mistaken_for_slips((find_corpus("words") / "en").read_text("utf-8").split())
    write_table(TABLE_PATH, build_table(texts, names) | irregular)


if __name__ == "__main__":
    main()
