import shutil

import pytest
from click.testing import CliRunner
from helpers import DATA, ROOT, missing, open_parser

from fst_onnx import SetupError
from fst_onnx._util.corpora import find_corpus
from fst_onnx.cli import main
from fst_onnx.text.sample import sample_sentences


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Away from the checkout, a child process too imports the package that is installed."""
    monkeypatch.chdir(tmp_path)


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

    Format 1 is an untrained T5, and the others are encode-once models of Feeding and Washing.
    """

    def unpack(number):
        shutil.unpack_archive(DATA / f"format{number}.zip", tmp_path)
        return tmp_path / "model"

    return unpack


@pytest.fixture(scope="session")
def prose():
    return sample_sentences()


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    return folder if (folder / "reference").is_dir() else missing("the shared reference files")


@pytest.fixture(scope="session")
def corpora():
    try:
        for name in "framenet_v17", "wordnet", "propbank":
            find_corpus(name)
    except SetupError as error:
        missing(error)


@pytest.fixture
def cli():
    """Run a command. It must end with `status`, and with no traceback."""

    def run(*arguments, stdin=None, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
