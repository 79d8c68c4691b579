"""Scoring, the bundled models' accuracy, and the benchmark command."""

import json

import pytest

from fst_onnx import framenet
from fst_onnx.annotations import Annotated, Annotation, Label
from fst_onnx.evaluation import score_parses


def test_scoring_weights_and_cascades(edge):
    labels = Label("Donor", 0, 3), Label("Theme", 9, 12), Label("Time", 13, 18)
    gold = [Annotated("Ana gave tea today", (Annotation("Giving", ((4, 8),), labels),))]
    found = [(4, "Giving", [("Donor", 0, 3), ("Theme", 9, 18)]), (9, "Food", [])]
    scores = score_parses([found], gold, edge.lexicon)
    assert vars(scores["frame"]) == {"right": 1, "found": 2, "gold": 1}
    assert vars(scores["elements"]) == {"right": 1, "found": 2, "gold": 2.5}
    wrong = score_parses([[(4, "Sending", [("Theme", 9, 12)])]], gold, edge.lexicon)
    assert [score.f1 for score in wrong.values()] == [1, 0, 0]


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(
    ("model", "floors"), [("edge", (0.68, 0.82, 0.55)), ("fast", (0.76, 0.87, 0.7))]
)
def test_bundled_accuracy(cli, model, floors):
    report = json.loads(
        cli("evaluate", "-m", model, "--split", "dev", "--limit", 50, "--json").stdout
    )
    stages, whole = (
        [s["f1"] for s in report[kind].values()] for kind in ("per_stage", "end_to_end")
    )
    assert all(score > floor for score, floor in zip(stages, floors, strict=True)), stages
    assert whole == sorted(whole, reverse=True)


@pytest.mark.usefixtures("corpora")
def test_the_fast_models_scores_are_calibrated(fast):
    dev, pairs = framenet.read_split("dev"), []
    for gold, result in zip(dev, fast.parse_many(s.text for s in dev), strict=True):
        truth = {(start, a.frame) for a in gold.annotations for start, _ in a.triggers}
        pairs += [(f.score, (f.trigger.start, f.name) in truth) for f in result.frames]
    for low, high in (0.4, 0.6), (0.6, 0.8), (0.8, 1):
        scores, right = zip(*(pair for pair in pairs if low < pair[0] <= high), strict=True)
        assert sum(right) / len(right) == pytest.approx(sum(scores) / len(scores), abs=0.06)


def test_a_missing_corpus_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    assert "python -m nltk.downloader framenet_v17" in cli("evaluate", status=1).stderr


def test_benchmark_reports_every_figure(cli):
    report = json.loads(cli("benchmark", "-m", "fast", "--limit", 12, "--json").stdout)
    latency = report["latency_ms"]
    assert latency["all"]["count"] == sum(row["count"] for row in latency.values()) / 2 == 12
    assert 0 < latency["all"]["p50"] <= latency["all"]["p95"] <= latency["all"]["p99"]
    assert 0 < sum(report["stage_ms"].values()) < latency["all"]["mean"]
    assert report["folder_mb"] < report["cold_start_peak_mb"]
    assert "p95" in cli("benchmark", "-m", "fast", "--limit", 1).stdout
