"""A word's normal forms, as upstream computed them when its weights were trained."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

_SUFFIX = re.compile(r"\.[a-z]+$")


def bare(word: str) -> str:
    """Only the lower-case letters and digits of a word, less any ending such as ".v"."""
    return re.sub("[^a-z0-9]", "", _SUFFIX.sub("", word.lower()))


@lru_cache(maxsize=20_000)
def stem(word: str) -> frozenset[str]:
    """A bare word's Porter, Lancaster and Snowball stems."""
    return frozenset(stemmer(word) for stemmer in _stemmers())


@cache
def _stemmers() -> list[Callable[[str], str]]:
    # Importing NLTK takes 0.2 s and 27 MB, and more beside SciPy. A lexicon stores the stems of
    # common words, so few sentences come this far.
    from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

    return [PorterStemmer().stem, LancasterStemmer().stem, SnowballStemmer("english").stem]
