"""What the tests share, other than fixtures."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from fst_onnx import Parser

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "fst_onnx"]
DATA = ROOT / "tests" / "data"
GIVING = "Jaclyn gave the box to Mark."
GIVING_ROLES = {"Donor": "Jaclyn", "Theme": "the box", "Recipient": "to Mark"}


def missing(what):
    """Skip a test that needs something from outside the checkout. In CI, nothing may be missing."""
    (pytest.fail if os.environ.get("FST_ONNX_NO_SKIPS") else pytest.skip)(f"needs {what}")


@cache
def open_parser(model, **options):
    return Parser(model, **options)


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def roles(result, name):
    frame = next(frame for frame in result.frames if frame.name == name)
    return {element.name: element.text for element in frame.elements}


def check_spans(result):
    """What must hold for any result."""
    starts = [frame.trigger.start for frame in result.frames]
    assert starts == sorted(set(starts))
    assert sum(len(frames) for _, frames in result.by_sentence()) == len(result.frames)
    for (start, end), frames in result.by_sentence():
        for frame in frames:
            assert 0 <= frame.score <= 1
            assert frame.trigger.text == frame.trigger.text.strip('*_,;!?"“” \n')
            for span in frame.trigger, *frame.parts, *frame.elements:
                assert start <= span.start < span.end <= end
                assert result.text[span.start : span.end] == span.text
            edges = [edge for element in frame.elements for edge in (element.start, element.end)]
            assert edges == sorted(edges)
