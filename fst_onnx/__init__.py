"""FrameNet parsing on a CPU. Start with `Parser().parse(text)`."""

import os

# ONNX Runtime writes a lasting device id as it is imported, unless this is set by then. Every
# module of ours loads after this one, and the processes that we start inherit the variables.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

from .compat import DetectFramesResult, FrameElementResult, FrameResult, FrameSemanticTransformer
from .errors import FstError, InputError, ModelError, SetupError
from .linking import CaseFrame, Linker
from .parser import Parser
from .results import Element, Frame, Result, Span
from .text.items import Item, Trigger

__version__ = "0.4.0"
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
