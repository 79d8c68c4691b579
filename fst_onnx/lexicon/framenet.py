"""What is known of FrameNet 1.7's frames beyond what a model's lexicon stores.

`framenet.txt` has a line for each frame: its name, then its "Core-Unexpressed" roles. Those are
core, but T5 was trained with them among the other roles, so that is where a lexicon keeps them.
"""

from functools import cache
from pathlib import Path

from .frames import FrameType, Lexicon


def is_core(frame: FrameType, role: str) -> bool:
    return role in frame.core or role in _unexpressed().get(frame.name, ())


def is_framenets(frame: str) -> bool:
    return frame in _unexpressed()


def has_framenet(lexicon: Lexicon) -> bool:
    """Whether an inventory has all FrameNet's frames. It may have others too."""
    return lexicon.frames.keys() >= _unexpressed().keys()


@cache
def _unexpressed() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("framenet.txt").read_text(encoding="utf-8").splitlines()
    return {frame: roles for frame, *roles in map(str.split, lines)}
