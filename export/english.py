"""Build the list of English words: `python -m fst_onnx_export.english`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from fst_onnx._util.corpora import open_wordnet, wordnet_files
from fst_onnx._util.tables import write_table
from fst_onnx.datasets import framenet
from fst_onnx.text.english import TABLE_PATH, shelf_of
from fst_onnx.text.inflection import forms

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


if __name__ == "__main__":
    gold = framenet.read_split("train") + framenet.read_exemplars()
    names = (name for synset in open_wordnet().all_synsets() for name in synset.lemma_names())
    table = build_table({sentence.text for sentence in gold}, names)
    write_table(TABLE_PATH, table | {"irregular": irregular_forms(wordnet_files("{}.exc"))})
