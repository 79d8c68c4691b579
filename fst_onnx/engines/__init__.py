"""The engines that answer the three questions of a parse, by the name in a model's manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..lexicon.frames import Lexicon
from .base import Engine
from .onepass.engine import OnePassEngine
from .t5.engine import T5Engine

ENGINES: dict[str, Callable[[Path, dict[str, Any], Lexicon, int], Engine[Any]]] = {
    "t5": T5Engine,
    "onepass": OnePassEngine,
}
"""Each is opened with a model's folder, settings and lexicon, and a number of threads."""
