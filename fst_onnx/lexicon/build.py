"""Build the compact lexicon, so that parsing needs neither WordNet nor FrameNet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise, product

from nltk.stem import WordNetLemmatizer

from .._util.corpora import open_wordnet, wordnet_files
from .forms import bare, stem
from .frames import FrameType, Lexicon
from .units import unit_words

# A word of a longer unit is a key by itself if it has this many normal forms. The rule looks
# accidental, but upstream's weights were trained with it.
_FORMS_FOR_OWN_KEY = 4
_PARTS_OF_SPEECH = "nvar"  # In the order of `wordnet_files`.
# Where British and American spelling differ: colour, utilise, centre, defence, skilful, catalogue.
_SPELLINGS = [("our", "or"), ("is", "iz"), ("ys", "yz"), ("re", "er"), ("ce", "se"), ("ll", "l")]
_SPELLINGS += [("ogue", "og"), ("mme", "m"), ("ae", "e"), ("oe", "e"), ("grey", "gray")]


def build_lexicon(frames: Sequence[FrameType], common: Iterable[str] = ()) -> Lexicon:
    """Index an inventory. The stems of `common` words are stored, to spare the stemmers."""
    open_wordnet()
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
    lemmas = {word: _lemmas(word) & targets for word in sorted({*targets, *_inflections(targets)})}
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
    inflections = _inflections(set(spelled))
    bases = {}
    for word in sorted(inflections):
        found = {base for form in inflections[word] for base in spelled[form]}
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
    known, synsets = (
        [g for g in guesses if any(g in own for own in _known().values())],
        open_wordnet().synsets,
    )
    return {other for other in known if set(synsets(other)) & set(synsets(word))}


def common_words(texts: Iterable[str], *, at_least: int = 3) -> list[str]:
    counts = Counter(word for text in texts for word in text.lower().split())
    return [word for word, count in counts.items() if count >= at_least]


@cache
def _lemmas(word: str) -> frozenset[str]:
    lemmatize = WordNetLemmatizer().lemmatize
    return frozenset(lemmatize(word, pos) for pos in "arnvs")


@cache
def _known() -> dict[str, frozenset[str]]:
    """WordNet's lemmas for each part of speech."""
    return {pos: frozenset(open_wordnet().all_lemma_names(pos)) for pos in _PARTS_OF_SPEECH}


def _inflections(lemmas: set[str]) -> dict[str, set[str]]:
    """Each word that WordNet reduces to some of `lemmas`, and those: its rules, run backwards."""
    found: dict[str, set[str]] = defaultdict(set)
    for pos, table in zip(_PARTS_OF_SPEECH, wordnet_files("{}.exc"), strict=True):
        irregular = {word: bases for word, *bases in map(str.split, table.splitlines())}
        known = lemmas & _known()[pos]
        for word, bases in irregular.items():
            if own := known.intersection(bases):
                found[word] |= own
        for lemma in known:
            found[lemma].add(lemma)
            for ending, base in open_wordnet().MORPHOLOGICAL_SUBSTITUTIONS[pos]:
                word = lemma.removesuffix(base) + ending
                if lemma.endswith(base) and word not in irregular:
                    found[word].add(lemma)
    return found
