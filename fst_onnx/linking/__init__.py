"""Link the case frames of another language to FrameNet."""

from .caseframes import CaseFrame, read_case_frames
from .linker import Link, Linked, Linker

__all__ = ["CaseFrame", "Link", "Linked", "Linker", "read_case_frames"]
