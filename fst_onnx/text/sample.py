"""Sentences of ordinary prose, model-written, for timing a model and measuring its activations."""

from pathlib import Path

from .sentences import sentences

SAMPLE_PATH = Path(__file__).with_name("prose.txt")


def sample_sentences() -> list[str]:
    text = SAMPLE_PATH.read_text(encoding="utf-8")
    return [text[start:end] for start, end in sentences(text)]
