"""Scoring, the bundled models' accuracy, and the benchmark command."""

import json
from pathlib import Path

import pytest
from helpers import GIVING

from fst_onnx import Parser
from fst_onnx.datasets import framenet
from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx.evaluation.accuracy import score_stages
from fst_onnx.evaluation.scoring import Found, score_parses


def test_scoring_weights_and_cascades(edge):
    labels = Label("Donor", 0, 3), Label("Theme", 9, 12), Label("Time", 13, 18)
    gold = [Annotated("Ana gave tea today", (Annotation("Giving", ((4, 8),), labels),))]
    found = [Found(4, "Giving", [("Donor", 0, 3), ("Theme", 9, 18)]), Found(9, "Food")]
    scores = score_parses([found], gold, edge.lexicon)
    assert vars(scores["frame"]) == {"right": 1, "found": 2, "gold": 1}
    assert vars(scores["elements"]) == {"right": 1, "found": 2, "gold": 2.5}
    wrong = score_parses([[Found(4, "Sending", [("Theme", 9, 12)])]], gold, edge.lexicon)
    assert [score.f1 for score in wrong.values()] == [1, 0, 0]


class Scripted:
    """An engine that marks "gave" and "today", calls both Giving, and knows only the Donor."""

    def read(self, sentences):
        return [sentence.words for sentence, _ in sentences]

    def triggers(self, readings):
        return [
            {i: 1.0 for i, w in enumerate(words) if w in ("gave", "today")} for words in readings
        ]

    def frames(self, asked):
        return [("Giving", 1.0)] * len(asked)

    def elements(self, asked):
        return [[("Donor", 0, 0)] * (frame.name == "Giving") for _, _, frame in asked]


def test_each_stage_is_given_the_gold_answers_of_those_before_it():
    parser = Parser("fast")
    parser.pipeline.engine = Scripted()
    gave = Annotation("Giving", ((4, 8),), (Label("Donor", 0, 3), Label("Time", 17, 22)))
    gift = Annotation("Giving", ((11, 15),), (Label("Theme", 11, 15),))
    box = Annotation("Containers", ((11, 15),), (Label("Container", 11, 15),))
    on_no_word = Annotation("Giving", ((15, 16),), (Label("Donor", 0, 3),))
    gold = [Annotated("Ana gave a gift  today", (gave, gift, box, on_no_word))]
    assert {stage: vars(score) for stage, score in score_stages(parser, gold).items()} == {
        "trigger": {"right": 1, "found": 2, "gold": 3},
        "frame": {"right": 2, "found": 4, "gold": 4},
        "elements": {"right": 1, "found": 2, "gold": 4.5},
    }


def test_unmarked_triggers_are_no_errors_in_an_incomplete_record(cli, fast):
    record = fast.parse("The police arrested two men.").to_dict()
    found = len(record["frames"])
    record["frames"] = [frame for frame in record["frames"] if frame["name"] == "Arrest"]
    assert found > 1
    for complete, precision in (False, 1), (True, 1 / found):
        Path("gold.jsonl").write_text(json.dumps(record | {"complete": complete}))
        report = json.loads(cli("evaluate", "-m", "fast", "--data", "gold.jsonl", "--json").stdout)
        for protocol in "per_stage", "end_to_end":
            assert report[protocol]["trigger"]["precision"] == precision
        assert report["end_to_end"]["frame"]["precision"] == precision


def test_a_limit_reaches_the_end_of_the_data(cli, fast):
    right = fast.parse(GIVING, triggers=["gave"]).to_dict()
    wrong = fast.parse(GIVING, triggers=[("gave", "Arrest")]).to_dict()
    Path("gold.jsonl").write_text("\n".join(map(json.dumps, [right] * 5 + [wrong] * 5)))
    report = cli("evaluate", "-m", "fast", "--data", "gold.jsonl", "--limit", 6, "--json").stdout
    assert json.loads(report)["per_stage"]["frame"]["f1"] == 0.5


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(
    ("model", "floors"), [("edge", (0.76, 0.88, 0.72)), ("fast", (0.79, 0.89, 0.76))]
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
def test_the_fast_models_scores_are_calibrated():
    fast = Parser("fast", lexicon="framenet")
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


@pytest.mark.parametrize("name", ["framenet_v17.zip", "framenet_v17/fulltext/KBEval__MIT.xml"])
def test_a_damaged_corpus_says_how_to_mend_it(cli, monkeypatch, tmp_path, name):
    Path("corpora", name).parent.mkdir(parents=True)
    Path("corpora", name).write_text("<cut")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    (line,) = cli("evaluate", "--split", "dev", status=1).stderr.splitlines()
    assert "framenet_v17 corpus cannot be read" in line


def test_benchmark_reports_every_figure(cli):
    report = json.loads(cli("benchmark", "-m", "fast", "--limit", 12, "--json").stdout)
    latency = report["latency_ms"]
    assert latency["all"]["count"] == sum(row["count"] for row in latency.values()) / 2 == 12
    assert 0 < latency["all"]["p50"] <= latency["all"]["p95"] <= latency["all"]["p99"]
    assert 0 < sum(report["stage_ms"].values()) < latency["all"]["mean"]
    assert report["folder_mb"] < report["cold_start_peak_mb"]
    assert "p95" in cli("benchmark", "-m", "fast", "--limit", 1).stdout
