import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from fst_onnx import Parser, SetupError, framenet
from fst_onnx.cli import main

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "fst_onnx"]
GIVING = "Jaclyn gave the box to Mark."
GIVING_ROLES = {"Donor": "Jaclyn", "Theme": "the box", "Recipient": "to Mark"}


def missing(what):
    """Skip a test that needs something from outside the checkout. In CI, nothing may be missing."""
    (pytest.fail if os.environ.get("FST_ONNX_NO_SKIPS") else pytest.skip)(f"needs {what}")


@cache
def open_parser(model):
    return Parser(model)


@pytest.fixture(params=["edge", "fast"])
def parser(request):
    return open_parser(request.param)


@pytest.fixture
def fast():
    return open_parser("fast")


@pytest.fixture
def edge():
    return open_parser("edge")


@pytest.fixture
def old_folder(tmp_path):
    """A tiny model as an earlier release exported it, beside the results that it then gave.

    Format 1 is an untrained T5, and format 2 an encode-once model of Feeding and Washing.
    """

    def unpack(number):
        shutil.unpack_archive(ROOT / "tests" / "data" / f"format{number}.zip", tmp_path)
        return tmp_path / "model"

    return unpack


@pytest.fixture(scope="session")
def prose():
    text = (ROOT / "fst_onnx" / "prose.txt").read_text(encoding="utf-8")
    from fst_onnx.segment import sentences

    return [text[start:end] for start, end in sentences(text)]


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    return folder if (folder / "reference").is_dir() else missing("the shared reference files")


@pytest.fixture(scope="session")
def corpora():
    try:
        for name in "framenet_v17", "wordnet", "propbank":
            framenet.find_corpus(name)
    except SetupError as error:
        missing(error)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty folder. It must end with `status`, and with no traceback."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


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
            for span in frame.trigger, *frame.elements:
                assert start <= span.start < span.end <= end
                assert result.text[span.start : span.end] == span.text
            edges = [edge for element in frame.elements for edge in (element.start, element.end)]
            assert edges == sorted(edges)
