"""Checkpoints to model folders, on tiny random models."""

import numpy as np
import pytest
import torch
from helpers import GIVING, check_spans, records, roles
from tiny import tiny_t5
from torch import nn

from fst_onnx import FrameSemanticTransformer, ModelError, Parser
from fst_onnx.engines.session import Graph
from fst_onnx.models.catalog import resolve
from fst_onnx.models.manifest import Manifest
from fst_onnx_export import checkpoints, convert, hub
from fst_onnx_export.onnx.graph import GraphModule, write_graph
from fst_onnx_export.onnx.quantize import WEIGHT_LIMIT
from fst_onnx_export.onnx.ranges import watch
from fst_onnx_export.t5 import graphs

GATED = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "num_decoder_layers": 1}


@pytest.mark.parametrize("options", [{}, GATED], ids=["v1.0", "v1.1"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("int8", 0.1)])
def test_graphs_match_torch(tmp_path, options, precision, tolerance):
    source = resolve(tiny_t5(tmp_path / "checkpoint", **options))
    assert convert.convert(source, tmp_path / "model", precision=precision).error < tolerance
    check_spans(Parser(tmp_path / "model").parse(GIVING, triggers=["gave", "box"]))

    original, restored = (checkpoints.load(c).model for c in (source, resolve(tmp_path / "model")))
    for (name, a), b in zip(
        original.state_dict().items(), restored.state_dict().values(), strict=True
    ):
        assert (a - b).abs().max() <= (precision == "int8") * a.abs().max() / WEIGHT_LIMIT, name


@pytest.mark.parametrize("name", ["edge", "fast"])
def test_a_bundled_model_survives_a_round_trip_in_fp32(cli, name):
    assert "Agreement with torch" in cli("export", name, "-o", "copy", "--precision", "fp32").stdout
    model = checkpoints.load(resolve(name)).model
    with torch.no_grad():
        folder = Parser("copy").folder
        pairs = convert.FAMILIES[type(model)].compare(model, folder, Manifest.read(folder).settings)
    for theirs, ours in pairs:
        np.testing.assert_allclose(ours, theirs, atol=2e-3)
    frames = [records(cli("parse", "-m", m, GIVING).stdout)[0]["frames"][0] for m in (name, "copy")]
    assert frames[0]["elements"] == frames[1]["elements"]


@pytest.mark.parametrize("name", ["edge", "fast"])
def test_weights_cannot_saturate_a_cpu_without_vnni(name):
    import onnx

    for path in Parser(name).folder.glob("*.onnx"):
        graph = onnx.load(path).graph
        used = {node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"}
        peaks = [
            abs(onnx.numpy_helper.to_array(t)).max() for t in graph.initializer if t.name in used
        ]
        assert 2 * 255 * int(max(peaks)) < 2**15


def test_a_folder_of_format_1_can_be_exported_again(old_folder, tmp_path):
    format1 = old_folder(1)
    assert convert.convert(resolve(format1), tmp_path / "new").error < 0.1
    # Only its stem suggests Contingency for this word, and now that no longer counts.
    frames = [
        Parser(folder).parse("A dependency on it.", triggers=["dependency"]).frames[0]
        for folder in (format1, tmp_path / "new")
    ]
    assert frames[0].score < 1
    assert (frames[1].name, frames[1].score) == ("Reliance", 1)


def test_a_folder_of_format_2_gains_other_spellings_by_export(old_folder, tmp_path):
    convert.convert(resolve(old_folder(2)), tmp_path / "new")
    parser = Parser(tmp_path / "new")
    assert parser.lexicon.bases["saw"] == "see"
    assert roles(parser.parse("Kim fed the cat."), "Feeding") == {
        "Feeder": "Kim",
        "Eater": "the cat",
    }


class Layers(GraphModule):
    def example(self):
        return {"x": torch.ones(2, 8)}

    def output_names(self):
        return ["y"]

    def forward(self, x):
        return self.model(x)


def test_a_row_of_zeros_survives_quantization(tmp_path):
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Linear(8, 8, bias=False), nn.ReLU(), nn.Linear(8, 4))
    nn.init.uniform_(layers[0].weight, 0.1, 1)  # So that the ReLU zeroes the whole second row.
    write_graph(Layers(layers), tmp_path / "layers.onnx", quantize=True)
    x = torch.tensor([0.0, -1, 1])[:, None].repeat(1, 8)
    (found,) = Graph(tmp_path / "layers.onnx")(x=x.numpy())
    np.testing.assert_allclose(found, layers(x).detach(), atol=0.1)


def test_only_an_even_input_gets_a_fixed_scale(tmp_path):
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 4))
    even = torch.randn(50, 8)
    spiked = torch.cat([even, even[:1] * 300])
    for x, fixed in (even, 2), (spiked, 0):
        with torch.no_grad(), watch(layers) as ranges:
            expected = layers(x)
        assert len(ranges) == fixed
        write_graph(Layers(layers), tmp_path / "layers.onnx", quantize=True, ranges=ranges)
        graph = Graph(tmp_path / "layers.onnx")
        (found,) = graph(x=x.numpy())
        np.testing.assert_allclose(found[:50], expected[:50], atol=0.03)
        np.testing.assert_array_equal(graph(x=x[:1].numpy())[0], found[:1])


def test_a_failed_check_leaves_nothing(tmp_path, monkeypatch):
    source = tiny_t5(tmp_path / "checkpoint")
    monkeypatch.setattr(graphs._Stack, "feed_forward", lambda self, layer, x: x)
    with pytest.raises(ModelError, match="graphs differ"):
        convert.convert(resolve(source), tmp_path / "model", precision="fp32")
    assert list(tmp_path.iterdir()) == [source]


def test_bad_checkpoints_and_targets(cli, tmp_path):
    source = tiny_t5(tmp_path / "checkpoint", inference_loader="Propbank34InferenceLoader")
    assert "Propbank34" in cli("export", source, "-o", "model", status=1).stderr
    assert "already exists" in cli("export", source, "-o", source, status=1).stderr
    assert "run: fst-onnx export" in cli("parse", "-m", source, GIVING, status=1).stderr
    (source / "pytorch_model.bin").write_bytes(b"")
    assert "cannot be opened" in cli("export", source, "-o", "model", status=1).stderr
    assert list(tmp_path.iterdir()) == [source]


def test_an_official_model_is_fetched_pinned_and_exported_once(tmp_path, monkeypatch):
    source, calls = tiny_t5(tmp_path / "hub"), []
    monkeypatch.setenv("FST_ONNX_CACHE", str(tmp_path / "cache"))

    def download(name, revision, allow_patterns):
        calls.append((name, revision))
        return source

    monkeypatch.setattr(hub, "snapshot_download", download)
    folder = Parser("small").folder
    assert set(calls) == {("chanind/frame-semantic-transformer-small", "v0.2.0")}
    assert Manifest.read(folder).licence.startswith("Apache-2.0")
    calls.clear()
    assert (FrameSemanticTransformer("small").parser.folder, calls) == (folder, [])
    assert FrameSemanticTransformer(str(source)).detect_frames("").frames == []


def test_an_official_model_with_no_network_says_what_to_do(cli, tmp_path, monkeypatch):
    def download(*_, **__):
        raise ConnectionError

    monkeypatch.setenv("FST_ONNX_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "snapshot_download", download)
    message = cli("parse", "-m", "base", GIVING, status=1).stderr
    assert "fst-onnx export chanind/frame-semantic-transformer-base --revision v0.2.0" in message
