"""Checkpoints as transformers 4 and 5 save them, and what their exports say of their source."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
import torch
from helpers import run_python
from safetensors.torch import save_file
from tiny import tiny_bert, tiny_t5

from fst_onnx import Parser
from fst_onnx.models.catalog import resolve
from fst_onnx.models.manifest import FORMAT, Manifest
from fst_onnx_export import hub
from fst_onnx_export.checkpoints import load

PIECES = torch.tensor([[5, 9, 7, 1]])
EMBEDDINGS = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"


def edit(path, **changes):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


def logits(folder):
    return load(resolve(folder)).model(PIECES, decoder_input_ids=PIECES).logits.detach()


def as_version_5(folder, *, scaled, left_out=()):
    """That version says "tied" whatever the weights are, and saves a shared tensor once."""
    weights = torch.load(folder / "pytorch_model.bin")
    kept = {k: v.clone() for k, v in weights.items() if k not in (*EMBEDDINGS, *left_out)}
    save_file(kept, folder / "model.safetensors")
    (folder / "pytorch_model.bin").unlink()
    edit(folder / "config.json", tie_word_embeddings=True, scale_decoder_outputs=scaled)
    extra = [f"<extra_id_{number}>" for number in range(100)]
    edit(
        folder / "tokenizer_config.json", tokenizer_class="T5Tokenizer", extra_special_tokens=extra
    )


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_a_t5_of_version_5_gives_its_own_logits(cli, tied, scaled):
    folder = tiny_t5(Path("checkpoint"), tie_word_embeddings=tied)
    expected = logits(folder) * 32 ** (0.5 * (tied - scaled))
    as_version_5(folder, scaled=scaled, left_out=["lm_head.weight"] * tied)
    torch.testing.assert_close(logits(folder), expected)
    cli("export", folder, "-o", "model", "--precision", "fp32")
    torch.testing.assert_close(logits("model"), expected)


def test_a_t5_in_shards():
    folder = tiny_t5(Path("checkpoint"))
    loaded = load(resolve(folder))
    loaded.model.save_pretrained("shards", max_shard_size=50_000)
    loaded.tokenizer.save_pretrained("shards")
    assert len(list(Path("shards").glob("*.safetensors"))) > 1
    assert logits("shards").equal(logits(folder))


def test_the_plain_tokenizer_of_version_5():
    folder = tiny_bert(Path("bert"))
    expected = load(resolve(folder)).tokenizer("Ana gave tea").input_ids
    edit(folder / "tokenizer_config.json", tokenizer_class="TokenizersBackend")
    assert load(resolve(folder)).tokenizer("Ana gave tea").input_ids == expected


@pytest.mark.parametrize(
    ("make", "changes", "message"),
    [
        (partial(tiny_t5, tie_word_embeddings=False), {"tie_word_embeddings": True}, "lm_head"),
        (tiny_t5, {"num_decoder_layers": 1}, "decoder.block.1"),
        (partial(tiny_bert, layers=2), {"num_hidden_layers": 1}, "encoder.layer.1"),
    ],
)
def test_a_weight_that_would_go_unused_is_refused(cli, make, changes, message):
    edit(make(Path("checkpoint")) / "config.json", **changes)
    error = cli("export", "checkpoint", "-o", "model", status=1).stderr
    assert message in error
    assert "would go unused" in error
    assert not Path("model").exists()


def provenance(folder):
    manifest = Manifest.read(Path(folder))
    return manifest.source, manifest.licence


def test_an_official_name_takes_a_revision_and_licence_and_a_copy_keeps_them(cli, monkeypatch):
    source, asked = tiny_t5(Path("hub")), set()
    monkeypatch.setattr(
        hub, "snapshot_download", lambda name, revision, **_: asked.add(revision) or source
    )
    cli("export", "small", "--revision", "v0.1.0", "--licence", "MIT", "-o", "old")
    name, licence = provenance("old")
    assert (asked, name) == ({"v0.1.0"}, "chanind/frame-semantic-transformer-small@v0.1.0")
    assert licence.startswith("MIT. Frames: FrameNet 1.7")
    cli("export", "old", "-o", "new")
    assert provenance("new") == (name, licence)
    cli("export", "old", "--licence", "ISC", "-o", "other")
    assert provenance("other") == (name, licence.replace("MIT", "ISC"))
    assert "has a revision" in cli("export", "old", "--revision", "v1", "-o", "x", status=1).stderr


def test_a_cached_export_of_an_outdated_format_is_made_again(old_folder, monkeypatch):
    cached = Path("models", "frame-semantic-transformer-small-ead176e16348")
    shutil.copytree(old_folder(1), cached)
    monkeypatch.setenv("FST_ONNX_CACHE", str(Path.cwd()))
    parser = Parser("small")
    assert parser.folder.name == f"{cached.name}-format{FORMAT}"
    assert parser.lexicon.bases["saw"] == "see"


def test_the_hub_client_sends_no_telemetry_even_if_it_was_imported_first():
    code = """
from huggingface_hub.utils import build_hf_headers
before = build_hf_headers()["user-agent"]
import fst_onnx_export.hub
print("torch/" in before, "torch/" in build_hf_headers()["user-agent"])
"""
    assert run_python(code, env={"HOME": str(Path.cwd())}).split() == ["True", "False"]
