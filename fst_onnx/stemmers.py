"""NLTK's stemmers, loaded without the rest of NLTK.

Importing the package takes longer than opening a model, and up to 80 MB. Its stemmers need none of
it, so private copies of their modules are run, and `sys.modules` is left alone.
"""

import builtins
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any


@cache
def stemmers() -> list[Callable[[str], str]]:
    """Porter's, Lancaster's and Snowball's."""
    made = (
        _load("nltk.stem.porter").PorterStemmer(),
        _load("nltk.stem.lancaster").LancasterStemmer(),
        _load("nltk.stem.snowball").EnglishStemmer(),
    )
    return [stemmer.stem for stemmer in made]


@cache
def _load(name: str) -> Any:
    """One of NLTK's modules. It is imported as usual if it is no file, as in a frozen program."""
    package = find_spec("nltk")
    roots = package and package.submodule_search_locations
    spec = PathFinder.find_spec(name, [str(Path(r, *name.split(".")[1:-1])) for r in roots or ()])
    if spec is None or spec.loader is None:
        return import_module(name)
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(
    name: str, scope: Any = None, local: Any = None, names: Sequence[str] = (), level: int = 0
) -> Any:
    if name == "nltk.corpus":  # Only an option that is left off reads the stop words.
        return SimpleNamespace(stopwords=None)
    if names and name in ("nltk", "nltk.stem"):
        return SimpleNamespace(**{part: _load(f"{name}.{part}") for part in names})
    if names and name.startswith("nltk."):
        return _load(name)
    return builtins.__import__(name, scope, local, names, level)
