"""`finetune` on a bundled model: it forgets nothing by default, and a run can be repeated."""

import json
from pathlib import Path
from random import Random

import pytest
import torch
from helpers import GIVING, GIVING_ROLES, records, roles
from tiny import tiny_bert

from fst_onnx import Parser
from fst_onnx.datasets.annotations import Annotated
from fst_onnx.text.windows import windows
from fst_onnx.text.words import Sentence
from fst_onnx_export.training import augment, loop, mix

pytestmark = pytest.mark.usefixtures("corpora")

STREAMING = {"name": "Streaming", "core": ["Viewer", "Show"], "lexical_units": ["stream.v"]}
STREAMED = "Ana streamed the final."


@pytest.fixture
def small_run(cli):
    def span(start, end, **more):
        return {"start": start, "end": end, **more}

    elements = [span(0, 3, name="Viewer"), span(13, 22, name="Show")]
    frames = [{"name": "Streaming", "trigger": span(4, 12), "elements": elements}]
    lines = [{"text": who + STREAMED[3:], "frames": frames} for who in ("Bob", "Kim", "Sam")]
    Path("own.jsonl").write_text("\n".join(map(json.dumps, lines)))
    Path("frames.json").write_text(json.dumps([STREAMING]))
    options = "--from", tiny_bert(Path("tiny")), "--inventory", "frames.json", "--threads", 1

    def run(*more, status=0):
        return cli("finetune", *options, "--train", "own.jsonl", "--steps", 4, *more, status=status)

    return run


def test_a_few_records_do_not_make_it_forget_framenet(cli, prose, monkeypatch):
    monkeypatch.setattr(mix, "_WIDE_DEV_EVERY", 1000)
    cli("parse", "-o", "own.jsonl", *prose[:20])
    options = "--train", "own.jsonl", "--no-exemplars", "--steps", 8, "--checks", 1
    printed = cli("finetune", "--from", "fast", *options, "-o", "run").stdout
    rows = {line[:24].strip(): line[24:].split() for line in printed.splitlines() if "dev:" in line}
    assert "own dev: frame" in rows
    assert list(map(float, rows["framenet dev: frame"])) == pytest.approx([0.92, 0.92], abs=0.02)
    assert {"train", "wide"} < records(Path("run/curve.jsonl").read_text())[0]["epochs"].keys()
    cli("export", "run", "-o", "model")
    assert roles(Parser("model").parse(GIVING), "Giving") == GIVING_ROLES


@pytest.mark.parametrize(("last", "status"), [(0.89, 0), (0.87, 1)])
def test_a_checkpoint_that_lost_too_much_is_not_kept(small_run, monkeypatch, last, status):
    figures = iter([0.9, last])
    monkeypatch.setattr(loop.Trainer, "_scores", lambda *_: {"framenet": {"frame": next(figures)}})
    done = small_run("--checks", 1, "-o", "run", status=status)
    assert Path("run/model.safetensors").exists() == (not status)
    assert ("none was kept" in done.stderr) == bool(status)


def test_steps_and_a_seed_decide_the_weights(small_run):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        small_run("--seed", seed, "--checks", 1, "-o", name)
    a, b, c = (Path(name, "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c
    assert torch.load("a/training-state.pt")["progress"]["steps"] == 4


@pytest.mark.usefixtures("small_run")
def test_adding_a_frame_keeps_the_others(cli, fast, prose):
    options = "--add-frames", "frames.json", "--train", "own.jsonl", "--no-framenet"
    cli("finetune", "--from", "fast", *options, "--steps", 1, "--checks", 1, "-o", "run")
    cli("export", "run", "-o", "model")
    grown = Parser("model")
    assert len(grown.lexicon.frames) == 1222

    def found(parser):
        frames = parser.parse(" ".join(prose)).frames
        return {(f.name, f.trigger, e) for f in frames for e in f.elements}

    assert len(found(grown) & found(fast)) > 0.9 * len(found(fast))
    (frame,) = grown.parse(STREAMED, triggers=[("streamed", "Streaming")]).frames
    assert (frame.lexical_unit, frame.origin) == ("stream.v", "user")


def test_capitals_reach_the_model():
    shouted = augment.upper(Annotated(GIVING, ()), Random(0))
    assert next(windows(Sentence.read(shouted.text))).sentence.words[1] == "GAVE"
