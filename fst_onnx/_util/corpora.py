"""NLTK's corpora. Importing NLTK is slow, so it is put off until one is needed."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from ..errors import SetupError

_WORDNET_PARTS = "noun", "verb", "adj", "adv"


def find_corpus(name: str) -> Traversable:
    """Find a corpus, zipped or not. Raises SetupError with the command that gets it."""
    import nltk.data

    for root in nltk.data.path:
        if (folder := Path(root, "corpora", name)).is_dir():
            return folder
        if (archive := Path(root, "corpora", f"{name}.zip")).is_file():
            with reading_corpus(name):
                return zipfile.Path(archive, f"{name}/")
    raise SetupError(f"the {name} corpus is missing; run: python -m nltk.downloader {name}")


@contextmanager
def reading_corpus(name: str) -> Iterator[None]:
    """Turn the ways in which a damaged or refused corpus fails into a SetupError."""
    try:
        yield
    except (OSError, LookupError, ValueError, ParseError, zipfile.BadZipFile, zlib.error) as error:
        reason = " ".join(str(error).replace("*", "").split())[:300]
        raise SetupError(
            f"the {name} corpus cannot be read ({reason}). NLTK also refuses files that are hard "
            "links or that others may write. Delete the corpus, and run: "
            f"python -m nltk.downloader {name}"
        ) from error


@cache
def open_wordnet() -> Any:
    """NLTK's WordNet reader. Raises SetupError now, and not at some later look-up."""
    find_corpus("wordnet")
    from nltk.corpus import wordnet

    with reading_corpus("wordnet"):
        for part in _WORDNET_PARTS:
            wordnet.open(f"data.{part}").close()
    return wordnet


def wordnet_files(pattern: str) -> list[str]:
    """The text of WordNet's file for each part of speech, as in "data.{}" or "{}.exc"."""
    folder = find_corpus("wordnet")
    with reading_corpus("wordnet"):
        return [(folder / pattern.format(part)).read_text("utf-8") for part in _WORDNET_PARTS]
