"""Annotated sentences: FrameNet's, and users' own."""
