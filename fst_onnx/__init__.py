"""FrameNet parsing on a CPU. Start with `Parser().parse(text)`."""

from .compat import DetectFramesResult, FrameElementResult, FrameResult, FrameSemanticTransformer
from .errors import FstError, InputError, ModelError, SetupError
from .items import Item, Trigger
from .linking import CaseFrame, Linker
from .parser import Parser
from .results import Element, Frame, Result, Span

__version__ = "0.3.0"
__all__ = [
    "CaseFrame",
    "DetectFramesResult",
    "Element",
    "Frame",
    "FrameElementResult",
    "FrameResult",
    "FrameSemanticTransformer",
    "FstError",
    "InputError",
    "Item",
    "Linker",
    "ModelError",
    "Parser",
    "Result",
    "SetupError",
    "Span",
    "Trigger",
]
