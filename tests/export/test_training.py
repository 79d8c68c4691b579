"""Training data, the loop, and `finetune` from end to end."""

import json
import os
import shutil
import subprocess
import time
from difflib import SequenceMatcher
from pathlib import Path
from random import Random

import pytest
import torch
from helpers import COMMAND, DATA, GIVING, records, roles
from tiny import tiny_bert, tiny_roberta, tiny_t5

from fst_onnx import InputError, Parser
from fst_onnx._util.corpora import find_corpus
from fst_onnx._util.locks import exclusive
from fst_onnx.datasets import framenet
from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx.lexicon.build import build_lexicon
from fst_onnx.models.catalog import resolve
from fst_onnx_export.checkpoints import load
from fst_onnx_export.onepass.model import HeadShape
from fst_onnx_export.training import augment, loop, mix, propbank, recipe, sources
from fst_onnx_export.training.examples import to_examples
from fst_onnx_export.training.onepass.batch import Batcher

pytestmark = pytest.mark.usefixtures("corpora")

INVENTORY = [
    {"name": "Feeding", "core": ["Feeder", "Eater"], "lexical_units": ["feed.v"]},
    {"name": "Washing", "core": ["Washer", "Washed"], "lexical_units": ["wash.v"]},
]


def annotated(who, verb, frame, whom):
    text = f"{who} {verb} the {whom}."

    def span(part, **more):
        return {
            "text": part,
            "start": text.index(part),
            "end": text.index(part) + len(part),
            **more,
        }

    elements = [span(who, name=frame["core"][0]), span(f"the {whom}", name=frame["core"][1])]
    return {
        "text": text,
        "frames": [{"name": frame["name"], "trigger": span(verb), "elements": elements}],
    }


@pytest.fixture
def own_data(cli):
    lines = [
        annotated(who, verb, frame, whom)
        for who in ("Ana", "Bob", "Kim", "Sam", "Tom")
        for verb, frame in zip(("fed", "washed"), INVENTORY, strict=True)
        for whom in ("dog", "cat", "horse")
    ]
    Path("train.jsonl").write_text("\n".join(map(json.dumps, lines)))
    Path("frames.json").write_text(json.dumps(INVENTORY))
    return ["--train", "train.jsonl", "--inventory", "frames.json", "--threads", "1"]


def tiny(engine):
    return (tiny_t5 if engine == "t5" else tiny_bert)(Path("tiny"))


@pytest.mark.parametrize("name", ["t5", "onepass"])
def test_a_tiny_model_learns_is_exported_and_parses(cli, own_data, name, monkeypatch):
    # The budget is counted in steps here, so that a slow machine learns as much as a quick one.
    ticks = iter(range(10**9))
    monkeypatch.setattr(loop, "monotonic", lambda: next(ticks) / 10)
    minutes = 1.5 if name == "t5" else 0.2
    cli(
        "finetune",
        "--from",
        tiny(name),
        *own_data,
        "--minutes",
        minutes,
        "--checks",
        2,
        "-o",
        "run",
    )
    assert len(records(Path("run/curve.jsonl").read_text())) == 2
    cli("export", "run", "-o", "model")
    assert roles(Parser("model").parse("Kim fed the cat."), "Feeding") == {
        "Feeder": "Kim",
        "Eater": "the cat",
    }
    scores = json.loads(cli("evaluate", "-m", "model", "--data", "train.jsonl", "--json").stdout)
    assert scores["end_to_end"]["elements"]["f1"] > 0.6


def test_a_student_learns_from_its_teacher_what_gold_leaves_out(cli, own_data, monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(loop, "monotonic", lambda: next(ticks) / 10)
    budget = ["--minutes", 0.3, "--checks", 1]
    cli("finetune", "--from", tiny_roberta(Path("large")), *own_data, *budget, "-o", "teacher")
    cli("export", "teacher", "-o", "teacher-model")
    washing = {"Washer": "Kim", "Washed": "the cat"}
    assert roles(Parser("teacher-model").parse("Kim washed the cat."), "Washing") == washing

    lines = records(Path("train.jsonl").read_text())
    unmarked = [{"text": r["text"], "frames": [], "complete": False} for r in lines]
    partial = [r if "fed" in r["text"] else bare for r, bare in zip(lines, unmarked, strict=True)]
    Path("train.jsonl").write_text("\n".join(map(json.dumps, partial)))
    monkeypatch.setattr(mix, "_wordnet_examples", list)
    cli(
        "finetune",
        "--from",
        tiny("onepass"),
        "--teacher",
        "teacher",
        *own_data,
        *budget,
        "-o",
        "run",
    )
    cli("export", "run", "-o", "model")
    assert roles(Parser("model").parse("Kim washed the cat."), "Washing") == washing


def test_a_run_resumes_after_an_upgrade_has_resized_its_start(cli, own_data):
    options = ["--from", tiny_bert(Path("start"), layers=3), *own_data, "--checks", 1, "-o", "run"]
    cli("finetune", *options, "--minutes", 0.01)
    state = torch.load("run/training-state.pt")
    state["progress"] |= {"done": 0.5, "seconds": 0.3, "checks": 0, "best": -1.0}
    torch.save(state, "run/training-state.pt")
    tiny_bert(Path("start"), layers=2)
    cli("finetune", *options, "--minutes", 0.01)
    assert len(records(Path("run/curve.jsonl").read_text())) == 2
    assert len(load(resolve("run")).model.encoder.encoder.layer) == 3


def test_a_model_lends_its_heads_and_is_cut_down_under_two_teachers(cli, own_data, monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(loop, "monotonic", lambda: next(ticks) / 10)
    monkeypatch.setattr(mix, "_wordnet_examples", list)
    washing = {"Washer": "Kim", "Washed": "the cat"}

    def train(name, minutes, *options):
        cli("finetune", *options, *own_data, "--minutes", minutes, "--checks", 1, "-o", name)
        cli("export", name, "-o", f"{name}-model")
        assert roles(Parser(f"{name}-model").parse("Kim washed the cat."), "Washing") == washing
        config = json.loads(Path(name, "config.json").read_text())
        encoder = config["encoder"]
        return encoder["num_hidden_layers"], encoder["intermediate_size"], config["head"]["width"]

    assert train("first", 0.2, "--from", tiny_bert(Path("bert"), layers=3)) == (3, 64, 160)
    # Two steps could teach it nothing: what it knows has come with the heads.
    other = ["--from", tiny_roberta(Path("roberta"), layers=3), "--heads-from", "first"]
    assert train("second", 0.005, *other, "--layers", 2, "--freeze", 1) == (2, 64, 160)
    before, after = (load(resolve(name)).model for name in ("roberta", "second"))
    pairs = zip(before.encoder.layer[:2], after.encoder.encoder.layer, strict=True)
    assert [a.output.dense.weight.equal(b.output.dense.weight) for a, b in pairs] == [True, False]

    sizes = ["--layers", 2, "--inner", 16, "--head", 32]
    teachers = ["--teacher", "first", "--teacher", "second"]
    assert train("third", 0.3, "--from", "first", *sizes, *teachers) == (2, 16, 32)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t5", ["--layers", 1], "are for encode-once models"),
        ("onepass", ["--layers", 2], "--layers can only shrink the encoder, which has 1"),
        ("onepass", ["--inner", 65], "--inner can only shrink the encoder, which has 64"),
        ("onepass", ["--freeze", 2], "cannot freeze 2 layers of an encoder that has 1"),
        ("onepass", ["--heads-from", "fast"], "its frames are not those being learned"),
    ],
)
def test_an_impossible_shape_is_refused(cli, own_data, name, options, message):
    arguments = ["--from", tiny(name), *options, *own_data, "-o", "run"]
    assert message in cli("finetune", *arguments, status=1).stderr
    assert not Path("run").exists()


@pytest.mark.parametrize("teacher", [None, "fast"])
def test_a_run_that_0_2_0_began_is_the_same_run(tmp_path, teacher):
    stored = {"start": "edge", "train": [], "dev": None, "inventory": None, "framenet": True}
    stored |= {"exemplars": True, "propbank": False, "conll": [], "teacher": teacher}
    (tmp_path / "recipe.json").write_text(json.dumps(stored))
    recipe.Recipe("edge", teachers=(teacher,) * bool(teacher)).check_folder(tmp_path)
    with pytest.raises(InputError, match="with teachers"):
        recipe.Recipe("edge", teachers=("other",)).check_folder(tmp_path)


@pytest.mark.parametrize(
    ("name", "teacher", "message"),
    [
        ("t5", "fast", "its frames are not those being learned"),
        ("onepass", "fast", "its frames are not those being learned"),
        ("onepass", "tiny", "it is not one itself"),
    ],
)
def test_an_unfit_teacher_is_refused(cli, own_data, name, teacher, message):
    options = ["--from", tiny(name), "--teacher", teacher, *own_data, "-o", "run"]
    assert message in cli("finetune", *options, status=1).stderr
    assert not Path("run").exists()


def test_a_teacher_adds_frames_and_keeps_the_gold_one(fast):
    gold = Annotation("Offering", ((7, 11),), ())
    text = f"{GIVING[:-1]} and left."
    source = sources.Source("some", [Annotated(text, (gold,), False)], (1,), teacher=fast)
    (taught,) = source.take(range(1))
    assert taught.complete
    assert [a for a in taught.annotations if a.triggers == gold.triggers] == [gold]
    assert any(text[slice(*a.triggers[0])] == "left" and a.elements for a in taught.annotations)


def test_a_rationed_source_is_spread_over_the_run():
    both = [
        sources.Source("few", range(100), (1,), most_epochs=2),
        sources.Source("many", range(10**4), (1,)),
    ]
    drawn = {}
    for step in range(1, 101):
        sources.allot(both, drawn, 100, step / 100)
        if step == 50:
            assert drawn == {"few": 100, "many": 2500}
    assert drawn == {"few": 200, "many": 5000}


def test_a_killed_run_resumes(cli, own_data):
    options = ["finetune", "--from", tiny("onepass"), *own_data, "--checks", "6", "-o", "run"]
    with subprocess.Popen([*COMMAND, *options, "--minutes", "0.15"]) as run:
        curve = Path("run/curve.jsonl")
        while run.poll() is None and not (curve.exists() and curve.read_text().count("\n") > 1):
            time.sleep(0.05)
        run.kill()
    before = torch.load("run/training-state.pt")["progress"]
    assert 0 < before["done"] < 1
    assert (
        "with inventory = 'frames.json'"
        in cli(*options, "--inventory", "propbank", status=1).stderr
    )
    cli(*options, "--minutes", "0.15")
    after = torch.load("run/training-state.pt")["progress"]
    assert after["done"] == 1
    assert after["steps"] > before["steps"]
    assert after["seconds"] < before["seconds"] + 9


def test_a_run_with_the_head_of_an_earlier_release_resumes(cli, own_data, monkeypatch):
    options = ["--from", tiny("onepass"), *own_data, "--minutes", 0.01, "--checks", 1, "-o", "run"]
    with monkeypatch.context() as earlier:
        earlier.setattr(HeadShape, "beside", lambda _: HeadShape(256, 8))
        cli("finetune", *options)
    state = torch.load("run/training-state.pt")
    state["progress"] |= {"done": 0.5, "seconds": 0.3, "checks": 0}
    torch.save(state, "run/training-state.pt")
    cli("finetune", *options)
    after = torch.load("run/training-state.pt")
    assert after["progress"]["steps"] > state["progress"]["steps"]
    assert len(after["model"]["elements.exemplar"]) == 256


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "Cook"}, "Feeding has no role 'Cook'"),
        ({"end": 99}, "the span 0:99 is out of range"),
        ({"end": 2}, "the span 0:2 is 'An', not 'Ana'"),
        ({"start": "0"}, "expected an object whose 'start' is of type int"),
    ],
)
def test_bad_annotations_are_refused_by_line(cli, own_data, change, message):
    bad = annotated("Ana", "fed", INVENTORY[0], "dog")
    bad["frames"][0]["elements"][0] |= change
    with Path("train.jsonl").open("a") as file:
        file.write("\n" + json.dumps(bad))
    result = cli("finetune", "--from", "fast", *own_data, "-o", "run", status=1)
    assert f"train.jsonl, line 31: {message}" in result.stderr
    assert not Path("run").exists()


def test_no_held_out_sentence_is_in_any_stage(edge):
    splits = {name: framenet.read_split(name) for name in ("train", "dev", "test")}
    assert [len(split) for split in splits.values()] == [3425, 328, 1354]

    def letters(sentence):
        return "".join(c for c in sentence.text.lower() if c.isalnum())

    held_out = set(map(letters, splits["dev"] + splits["test"]))
    assert held_out & set(map(letters, splits["train"]))
    drawn, _ = mix.gather(
        recipe.Recipe("edge", propbank=True, teachers=["fast"]), edge.lexicon, "t5"
    )
    assert [s.name for s in drawn] == ["triggers", "taught", "train", "exemplars", "propbank"]
    assert len(drawn[3].sentences) > 150_000
    # What the encode-once model draws on apart, T5 has all together.
    assert len(drawn[1].sentences) > len(drawn[3].sentences) + 35_000
    for source in drawn:
        assert held_out.isdisjoint(map(letters, source.sentences)), source.name


def test_the_bundled_lexicon_is_what_the_code_builds(parser):
    built = build_lexicon(framenet.read_frames()[0])
    assert len(built.keys) == 15_336
    assert (built.keys, built.lemmas) == (parser.lexicon.keys, parser.lexicon.lemmas)
    assert built.bases == parser.lexicon.bases


@pytest.mark.parametrize("index", range(len(augment.AUGMENTATIONS)))
def test_augmentations_keep_spans_on_their_words(index):
    def pieces(sentence):
        spans = [span for a in sentence.annotations for span in (*a.triggers, *a.elements)]
        return [sentence.text[span[-2] : span[-1]] for span in spans]

    change, rng, changed, likeness = augment.AUGMENTATIONS[index][1], Random(0), 0, []
    for gold in framenet.read_split("dev"):
        new = change(gold, rng)
        changed += new.text != gold.text
        if change is augment.command:  # It drops the frames and elements that it cuts off.
            likeness += [piece.lower() in map(str.lower, pieces(gold)) for piece in pieces(new)]
            continue
        for old_piece, piece in zip(pieces(gold), pieces(new), strict=True):
            assert piece == piece.strip() or old_piece != old_piece.strip()
            likeness.append(SequenceMatcher(None, old_piece.lower(), piece.lower()).ratio())
    assert changed > 3
    assert sum(likeness) / len(likeness) > 0.97


def test_propbank(tmp_path):
    frames, definitions, examples = propbank.read_frames(find_corpus("propbank") / "frames")
    assert definitions["give.01"] == "transfer"
    assert next(f for f in frames if f.name == "give.01").core == ["ARG0", "ARG1", "ARG2"]
    example = next(e for e in examples if e.text.startswith("The executives gave the chefs"))
    assert [(name, example.text[a:b]) for name, a, b in example.annotations[0].elements] == [
        ("ARG0", "The executives"),
        ("ARG2", "the chefs"),
        ("ARG1", "a standing ovation"),
    ]
    rows = ["Ana NNP * - - - - * (ARG0*)", "gave VBD * give 01 - - * (V*)"]
    rows += ["green JJ * - - - - * (ARG1*", "tea NN * - - - - * *)"]
    path = tmp_path / "one.conll"
    path.write_text("#begin\n" + "".join(f"doc 0 {i} {row} -\n" for i, row in enumerate(rows)))
    (sentence,) = propbank.read_conll(path)
    assert sentence.annotations == (("give.01", ((4, 8),), (("ARG0", 0, 3), ("ARG1", 9, 18))),)


@pytest.mark.parametrize(
    ("name", "options"), [("onepass", ["--inventory", "propbank"]), ("t5", None)]
)
def test_training_on_propbank(cli, own_data, name, options):
    options = [*(options or own_data), "--propbank", "--minutes", 0.02, "--checks", 1]
    cli("finetune", "--from", tiny(name), *options, "-o", "run")
    assert torch.load("run/training-state.pt")["progress"]["drawn"]["propbank"] > 0
    cli("export", "run", "-o", "model")
    assert ("give.01" in Parser("model").lexicon.frames) == (name == "onepass")


def test_propbank_alone_lasts_the_whole_run_beside_a_teacher(edge):
    chosen = recipe.Recipe("fast", framenet=False, propbank=True, teachers=["fast"])
    drawn, _ = mix.gather(chosen, edge.lexicon, "onepass")
    assert {source.name: source.weight(0.9) for source in drawn} == {"everyday": 1, "propbank": 1}


@pytest.mark.parametrize("lost", [[], ["config.json", "model.safetensors"]], ids=["late", "early"])
def test_a_run_that_0_3_0_began_resumes(cli, lost):
    """One that was killed early has no checkpoint yet."""
    shutil.unpack_archive(DATA / "run3.zip")
    for name in lost:
        Path("run", name).unlink()
    state = torch.load("run/training-state.pt")
    state["progress"] |= {"best": -1.0} if lost else {}
    torch.save(state, "run/training-state.pt")
    options = ["--train", "train.jsonl", "--inventory", "frames.json", "--head", 16, "--checks", 2]
    cli("finetune", "--from", "start", *options, "--minutes", 0.32, "--threads", 1, "-o", "run")
    assert torch.load("run/training-state.pt")["progress"]["steps"] > state["progress"]["steps"]
    cli("export", "run", "-o", "model")
    assert roles(Parser("model").parse("Kim fed the cat."), "Feeding")["Eater"] == "the cat"


def test_a_second_run_touches_nothing_in_a_locked_folder(cli, own_data):
    Path("run").mkdir()
    with exclusive(Path("run", loop.STATE_FILE)):
        before = list(Path("run").iterdir())
        error = cli("finetune", "--from", tiny("onepass"), *own_data, "-o", "run", status=1).stderr
        assert list(Path("run").iterdir()) == before
    assert "another run is writing" in error


def test_a_long_sentence_is_trained_on_to_its_end(fast):
    text = "the unparalleled zebra and " * 80 + "Ana gave tea"
    at = text.index("gave")
    gave = Annotation("Giving", ((at, at + 4),), (Label("Theme", at + 5, at + 8),))
    examples = to_examples([Annotated(text, (gave,))], fast.lexicon)
    ((words, target),) = ((e.sentence.words, t) for e in examples for t in e.targets)
    assert (words[target.trigger], words[target.elements[0][1]]) == ("gave", "tea")
    batches = Batcher([load(resolve("fast")).tokenizer], fast.lexicon, 10_000)(examples)
    assert sum(len(batch.targets.words) for batch in batches) == 1


def test_a_predicate_of_several_tokens_has_its_roleset_on_its_head():
    rows = ["Ana NNP * - - (ARG0*)", "co AFX * - - (V*", "- HYPH * - - *"]
    rows += ["founded VBD * cofound cofound.01 *)", "it PRP * - - (ARG1*)"]
    Path("one.conll").write_text("".join(f"doc 0 {i} {row}\n" for i, row in enumerate(rows)))
    (sentence,) = propbank.read_conll(Path("one.conll"))
    assert sentence.annotations == (("cofound.01", ((9, 16),), (("ARG0", 0, 3), ("ARG1", 17, 19))),)


def test_a_corpus_that_nltk_refuses_says_how_to_mend_it(own_data):
    shutil.copytree(find_corpus("wordnet"), "corpora/wordnet")
    os.link("corpora/wordnet/data.verb", "link")
    command = [*COMMAND, "finetune", "--from", "fast", *own_data, "-o", "run"]
    variables = os.environ | {"NLTK_DATA": str(Path.cwd())}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert "the wordnet corpus cannot be read" in line
