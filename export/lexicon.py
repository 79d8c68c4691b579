"""Build the compact lexicon, so that parsing needs neither WordNet nor FrameNet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise, product

from nltk.corpus import wordnet
from nltk.stem import WordNetLemmatizer

from fst_onnx import framenet
from fst_onnx.lexicon import FrameType, Lexicon, bare, stem
from fst_onnx.units import unit_words

# A word of a longer unit is a key by itself if it has this many normal forms. The rule looks
# accidental, but upstream's weights were trained with it.
_FORMS_FOR_OWN_KEY = 4
# Where British and American spelling differ: colour, utilise, centre, defence, skilful, catalogue.
_SPELLINGS = [("our", "or"), ("is", "iz"), ("ys", "yz"), ("re", "er"), ("ce", "se"), ("ll", "l")]
_SPELLINGS += [("ogue", "og"), ("mme", "m"), ("ae", "e"), ("oe", "e"), ("grey", "gray")]


def build_lexicon(frames: Sequence[FrameType], common: Iterable[str] = ()) -> Lexicon:
    """Index an inventory. The stems of `common` words are stored, to spare the stemmers."""
    framenet.find_corpus("wordnet")
    keys: dict[str, set[str]] = defaultdict(set)
    for frame in frames:
        for unit in frame.lexical_units:
            words = [stem(word) | _lemmas(word) for word in map(bare, unit.split())]
            alone = [w for w in words if len(words) == 1 or len(w) >= _FORMS_FOR_OWN_KEY]
            pairs = ["_".join(pair) for two in pairwise(words) for pair in product(*two)]
            for key in set(pairs).union(*alone):
                keys[key].add(frame.name)

    used = {part for key in keys for part in key.split("_")}
    in_units = {w for frame in frames for unit in frame.lexical_units for w in unit_words(unit)}
    targets = used | in_units
    lemmas = {word: _lemmas(word) & targets for word in sorted(_inflections(targets))}
    lemmas = {word: found for word, found in lemmas.items() if found}
    stemmed = sorted(filter(None, {*map(bare, common), *map(bare, in_units)}))
    return Lexicon(
        {frame.name: frame for frame in frames},
        {key: " ".join(sorted(keys[key])) for key in sorted(keys)},
        {word: " ".join(sorted(found)) for word, found in lemmas.items()},
        {word: " ".join(sorted(stem(word) & used)) for word in stemmed},
        _bases(in_units),
    )


def _bases(in_units: set[str]) -> dict[str, str]:
    """The words of units that each word can stand for, besides itself and its usual lemmas."""
    spelled = {word: {word} for word in in_units}
    for word in in_units:
        for other in _respellings(word):
            spelled.setdefault(other, set()).add(word)
    bases = {}
    for word in sorted(_inflections(set(spelled))):
        forms = {form for pos in "arnv" for form in wordnet._morphy(word, pos)}
        found = {base for form in forms for base in spelled.get(form, ())}
        if added := found - _lemmas(word) - {word}:
            bases[word] = " ".join(sorted(added))
    return bases


def _respellings(word: str) -> set[str]:
    """The word's other spellings, which WordNet must list as its synonyms."""
    guesses = {
        word[: found.start()] + new + word[found.end() :]
        for pair in _SPELLINGS
        for old, new in (pair, pair[::-1])
        for found in re.finditer(old, word)
    }
    known = guesses & wordnet._lemma_pos_offset_map.keys()
    return {other for other in known if set(wordnet.synsets(other)) & set(wordnet.synsets(word))}


def common_words(texts: Iterable[str], *, at_least: int = 3) -> list[str]:
    counts = Counter(word for text in texts for word in text.lower().split())
    return [word for word, count in counts.items() if count >= at_least]


@cache
def _lemmas(word: str) -> frozenset[str]:
    lemmatize = WordNetLemmatizer().lemmatize
    return frozenset(lemmatize(word, pos) for pos in "arnvs")


def _inflections(lemmas: set[str]) -> set[str]:
    """Every word that WordNet could reduce to one of `lemmas`: its rules, run backwards."""
    words = set(lemmas)
    for pos, rules in wordnet.MORPHOLOGICAL_SUBSTITUTIONS.items():
        for ending, base in rules:
            words.update(
                lemma.removesuffix(base) + ending
                for lemma in lemmas
                if lemma.endswith(base) and pos in wordnet._lemma_pos_offset_map.get(lemma, ())
            )
        words.update(w for w, bases in wordnet._exception_map[pos].items() if lemmas & set(bases))
    return words
