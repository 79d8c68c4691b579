"""Finding and checking model folders."""

import hashlib
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import GIVING, records

from fst_onnx import ModelError, Parser, SetupError
from fst_onnx.models.manifest import FORMAT, Manifest
from fst_onnx.models.store import find_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model("fast"), tmp_path / "model")


@pytest.mark.parametrize(
    "name", ["encoder.onnx", "lexicon.json.gz", "tokenizer.json", "manifest.json"]
)
@pytest.mark.parametrize("harm", ["cut", "flip", "delete"])
def test_a_damaged_folder_names_the_file(cli, folder, name, harm):
    data = bytearray((folder / name).read_bytes())
    data[len(data) // 2] ^= 1
    (folder / name).write_bytes(data[:100] if harm == "cut" else data)
    if harm == "delete":
        (folder / name).unlink()
    (line,) = cli("parse", "-m", folder, GIVING, status=1).stderr.splitlines()
    assert str(folder / name) in line


def test_a_newer_folder_is_refused(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(
        ModelError, match=rf"manifest.json: model format {FORMAT + 1} is newer.*upgrade"
    ):
        Parser(folder).parse(GIVING)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_an_old_folder_gives_the_results_that_it_gave(old_folder, number):
    parser = Parser(old_folder(number))
    assert parser.pipeline.manifest.format == number
    for record in records(parser.folder.with_name("results.jsonl").read_text()):
        frames = parser.parse(record["text"], triggers=record["triggers"]).frames
        found = [
            [
                f.name,
                f.trigger.text,
                pytest.approx(f.score, abs=0.02),
                [[e.name, e.text] for e in f.elements],
            ]
            for f in frames
        ]
        assert found == record["frames"]


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ModelError, match="fast, edge, small, base"):
        Parser("tiny")


def test_an_official_model_without_the_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("FST_ONNX_CACHE", str(tmp_path))
    monkeypatch.setitem(sys.modules, "fst_onnx_export.convert", None)
    with pytest.raises(SetupError, match=r'pip install ".\[export\]"'):
        Parser("small")


@pytest.mark.parametrize(("name", "megabytes"), [("edge", 65), ("fast", 45)])
def test_bundled_sizes(name, megabytes):
    sizes = [path.stat().st_size / 1e6 for path in find_model(name).iterdir()]
    assert sum(sizes) <= megabytes
    assert max(sizes) < 50


def test_thresholds_come_from_the_manifest(folder):
    manifest = Manifest.read(folder)
    stored = json.loads((folder / "manifest.json").read_text())["settings"]
    assert stored == manifest.settings
    replace(manifest, settings=stored | {"element_threshold": 1}).write(folder)
    frames = Parser(folder).parse(GIVING).frames
    assert (frames[0].name, frames[0].elements) == ("Giving", [])
    assert Manifest.read(folder).identity != manifest.identity


@pytest.mark.parametrize("number", [1, 2, 3])
def test_an_old_folder_keeps_the_identity_that_resume_records_hold(old_folder, number):
    stored = json.loads((old_folder(number) / "manifest.json").read_text())
    described = json.dumps([stored["files"], stored["settings"]], sort_keys=True)
    assert Manifest.read(Path("model")).identity == hashlib.sha256(described.encode()).hexdigest()


@pytest.mark.parametrize("number", [2, 3])
def test_an_earlier_releases_export_in_the_cache_needs_no_extra(old_folder, monkeypatch, number):
    cached = Path("models", "frame-semantic-transformer-small-ead176e16348").absolute()
    shutil.copytree(old_folder(number), cached)
    monkeypatch.setenv("FST_ONNX_CACHE", str(Path.cwd()))
    monkeypatch.setitem(sys.modules, "fst_onnx_export.convert", None)
    assert Parser("small").folder == cached
