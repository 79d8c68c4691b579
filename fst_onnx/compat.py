"""A stand-in for the class of the same name in frame-semantic-transformer."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .errors import InputError
from .models.catalog import CATALOG
from .models.store import find_model
from .parser import Parser
from .results import Result


@dataclass
class FrameElementResult:
    name: str
    text: str
    start: int | None = field(default=None, compare=False)
    end: int | None = field(default=None, compare=False)


@dataclass
class FrameResult:
    name: str
    trigger_location: int
    frame_elements: list[FrameElementResult]
    trigger_end: int | None = field(default=None, compare=False)


@dataclass
class DetectFramesResult:
    sentence: str
    trigger_locations: list[int]
    frames: list[FrameResult]


@dataclass(eq=False)
class FrameSemanticTransformer:
    """Upstream's interface on a `Parser`. The default model is "edge", not "base".

    A torch checkpoint, as a folder or hub name, is exported into the user's cache on first use.
    The GPU, batch, beam and logging arguments are accepted and have no effect.
    """

    model_name_or_path: str = "edge"
    use_gpu: bool | int = False
    batch_size: int = 8
    predictions_per_sample: int = 5
    inference_loader: Any = None
    logging_level: int = logging.WARNING

    @cached_property
    def parser(self) -> Parser:
        model = self.model_name_or_path
        loader = self.inference_loader
        if loader is not None and loader.name() != "Framenet17InferenceLoader":
            raise InputError(
                f"inference_loader {loader.name()} cannot be used: a model folder holds its own "
                "frame inventory, so leave the argument out"
            )
        return Parser(model if model in CATALOG else find_model(model, export=True))

    def setup(self) -> None:
        """Open the model now, rather than on first use."""
        _ = self.parser.pipeline

    def detect_frames(self, sentence: str) -> DetectFramesResult:
        """The frames of one text. Raises as `Parser.parse` does."""
        return self.detect_frames_bulk([sentence])[0]

    def detect_frames_bulk(self, sentences: Iterable[str]) -> list[DetectFramesResult]:
        """The frames of each text, in order. This is quicker than one call for each."""
        return [_convert(result) for result in self.parser.parse_many(sentences)]


def _convert(result: Result) -> DetectFramesResult:
    frames = [
        FrameResult(
            frame.name,
            frame.trigger.start,
            [FrameElementResult(e.name, e.text, e.start, e.end) for e in frame.elements],
            frame.trigger.end,
        )
        for frame in result.frames
    ]
    return DetectFramesResult(result.text, [frame.trigger_location for frame in frames], frames)
