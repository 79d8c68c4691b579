"""Linking case frames: the alignment, both input formats, and .vec files."""

import csv
import gzip
import io
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from helpers import records

from fst_onnx import CaseFrame, InputError, Linker
from fst_onnx._util.tables import read_table
from fst_onnx.linking import read_case_frames
from fst_onnx.linking.evaluation import evaluate
from fst_onnx.linking.index import TABLE_PATH
from fst_onnx.linking.methods import METHODS, Aligner


@pytest.mark.parametrize("seed", range(60))
def test_alignment_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    cases, elements = rng.integers(1, 5, 2)
    scores = rng.normal(size=(cases, elements))
    scores[:, 1:][:, rng.random(elements - 1) < 0.2] = -np.inf
    obligatory = 0 if seed % 2 else None
    best = max(
        sum(scores[case, element] for case, element in enumerate(choice) if element is not None)
        for choice in permutations([*range(elements), *[None] * cases], int(cases))
        if obligatory is None or choice[obligatory] is not None
    )
    (rows, columns), total = Aligner(scores, obligatory)(0, elements)
    assert total == pytest.approx(best) == scores[rows, columns].sum()
    assert len(set(columns)) == len(columns)
    assert obligatory is None or obligatory in rows


KYOTO = """<?xml version="1.0" encoding="UTF-8"?>
<anything>
<entry headword="割る/わる?破る/わる" predtype="動">
<caseframe id="割る/わる:動3" frequency="90">
<argument case="ガ格"><component frequency="6">子供/こども</component>
<component frequency="9">&lt;時間&gt;</component></argument>
<argument case="ヲ格"><component frequency="7">硝子/がらす+扉/とびら</component>
<component frequency="2">補文</component></argument>
<argument case="ガ２格"><component frequency="1">石/いし</component></argument>
</caseframe>
</entry>
<entry headword="赤い/あかい" predtype="形"><caseframe id="赤い/あかい:形1"/></entry>
<entry headword="走る/はしる~テ形"><caseframe id="走る/はしる:動1"/></entry>
</anything>
"""


def test_kyoto_xml(tmp_path):
    cases = {"ga": {"子供": 6}, "wo": {"硝子扉": 7}, "ガ２格": {"石": 1}}
    expected = [
        CaseFrame("割る", cases, "割る/わる:動3", "ja"),
        CaseFrame("走る", {}, "走る/はしる:動1", "ja"),
    ]
    (tmp_path / "a.XML.gz").write_bytes(gzip.compress(("\ufeff" + KYOTO).encode()))
    assert list(read_case_frames(tmp_path / "a.XML.gz")) == expected
    (tmp_path / "b.xml").write_bytes(KYOTO.encode("euc-jp"))
    assert list(read_case_frames(tmp_path / "b.xml", encoding="euc-jp")) == expected
    with pytest.raises(InputError, match=r"line 3: .*--encoding"):
        list(read_case_frames(tmp_path / "b.xml"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", KYOTO.replace("</caseframe>", ""), "line 11: not valid XML"),
        ("a.xml", KYOTO.replace('"7"', '"many"'), "line 7: the frequency 'many'"),
        ("a.xml", '<!DOCTYPE a [\n<!ENTITY e "x">]><a>&e;</a>', "line 2: the entity 'e'"),
        ("a.xml", "<html/>", "has no <caseframe>"),
        ("a.jsonl", '{"predicate": "a"}\n{"predicate": ', "line 2: not valid JSON"),
        ("a.jsonl", '{"verb": "a"}', "line 1: 'predicate' must be"),
        ("a.jsonl", '{"predicate": "a", "cases": {"ga": ["b"]}}', "line 1: 'cases' must be"),
        ("a.jsonl", '{"predicate": "a", "cases": {"ga": {"b": -1}}}', "line 1: 'cases' must be"),
    ],
)
def test_bad_files_name_their_line(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        list(read_case_frames(tmp_path / name))


@pytest.fixture(scope="module")
def vector_files(tmp_path_factory):
    """Random English vectors, and a language whose words are some of them spelled backwards."""
    frames = read_table(TABLE_PATH)["frames"].values()
    words = {verb for frame in frames for verb in frame["verbs"] if " " not in verb}
    words |= {
        w for frame in frames for e in frame["elements"].values() for w in list(e["fillers"])[:3]
    }
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("vectors")
    english = {word: " ".join(map(str, rng.normal(size=48).round(3))) for word in sorted(words)}
    other = {word[::-1]: english[word] for word in ("arrest", "police", "man")} | {
        "orez": "0 " * 48
    }
    for name, rows in ("other", other), ("english", english):
        lines = [f"{len(rows)} 48", *(f"{word} {row} " for word, row in rows.items())]
        (folder / f"{name}.vec").write_text("\n".join(lines), encoding="utf-8")
    return folder / "other.vec", folder / "english.vec"


@pytest.fixture
def vectors(vector_files, monkeypatch):
    monkeypatch.setenv("FST_ONNX_CACHE", str(vector_files[0].parent))
    return vector_files


ARREST = {"predicate": "tserra", "cases": {"subj": {"ecilop": 9, "unknown": 1}, "obj": {"nam": 4}}}


@pytest.mark.parametrize("method", ["clause", "all-elements", "core-only"])
def test_own_vectors(vectors, method):
    links = Linker(method, vectors=vectors, top=100).link(ARREST).links
    assert [link.score for link in links] == sorted((link.score for link in links), reverse=True)
    (arrest,) = (link for link in links[:3] if link.frame == "Arrest")
    assert arrest.alignment == {"subj": "Authorities", "obj": "Suspect"}


def test_the_published_score(vectors):
    def scores(method, record):
        return {
            x.frame: x.score for x in Linker(method, vectors=vectors, top=100).link(record).links
        }

    by_verb = scores("verb-only", ARREST)
    assert scores("all-elements", {"predicate": "tserra"}) == by_verb
    one, four = (
        scores("all-elements", {**ARREST, "cases": {"subj": {"ecilop": n}}}) for n in (1, 4)
    )
    assert four.keys() == by_verb.keys()
    assert four["Arrest"] == pytest.approx(2 * one["Arrest"], rel=1e-3)
    assert 0.8 * by_verb["Arrest"] < one["Arrest"] <= by_verb["Arrest"]


def test_which_cases_are_used(vectors):
    def aligned(record, **options):
        return set(Linker(vectors=vectors, **options).link(record).links[0].alignment)

    japanese = {**ARREST, "language": "ja", "cases": {"ga": {"ecilop": 1}, "kara": {"nam": 1}}}
    assert aligned(japanese) == {"ga"}
    assert aligned(
        {**japanese, "language": "JA-jp", "cases": {"ガ格": {"nam": 1}, "x": {"nam": 1}}}
    ) == {"ガ格"}
    assert aligned(japanese, cases=["kara"], obligatory="kara") == {"kara"}


@pytest.mark.parametrize("method", METHODS)
def test_a_verb_with_no_vector_gets_no_links(vectors, method):
    results = Linker(method, vectors=vectors).link_many(
        {**ARREST, "predicate": v} for v in ("x", "orez")
    )
    assert [(r.links, r.error) for r in results] == [([], "the verb has no vector")] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\n", "line 1: expected the header"),
        ("2 2\na 1 2\nb 1\n", "line 3: expected a word and 2 numbers"),
        ("1 2\na 1 nan\n", "line 2: expected a word and 2 numbers"),
        ("3 2\na 1 2\n", "says 3 words, but there are 1"),
        ("1 2\na 1 2\n", "not aligned"),
    ],
)
def test_bad_vector_files(vectors, tmp_path, content, message):
    (tmp_path / "bad.vec").write_text(content)
    with pytest.raises(InputError, match=message):
        Linker(vectors=[tmp_path / "bad.vec", vectors[1]])


def test_a_damaged_index_is_rebuilt(vectors):
    expected = Linker(vectors=vectors).link(ARREST)
    (index,) = vectors[0].parent.glob("link/*.npz")
    index.write_bytes(index.read_bytes()[:5000])
    assert Linker(vectors=vectors).link(ARREST) == expected


def test_command(cli, vectors):
    gold = {
        "gold_frames": {"Arrest": 3},
        "gold_roles": {"Arrest": {"obj": {"Suspect": 1, "Time": 1}}},
    }
    lines = [
        json.dumps(ARREST | gold),
        json.dumps({"predicate": "=x", "gold_frames": {"Giving": 1}}),
    ]
    command = "link", "-i", "in.jsonl", "--vectors", *vectors
    Path("in.jsonl").write_text("\n".join(lines))
    result = cli(*command)
    first, second = records(result.stdout)
    assert list(first["links"][0]) == ["frame", "score", "alignment"]
    assert second == {"id": 2, "predicate": "=x", "links": [], "error": "the verb has no vector"}
    assert "1 case frames have no links" in result.stderr
    rows = list(csv.DictReader(io.StringIO(cli(*command, "-f", "csv", "--top", 2).stdout)))
    assert [(row["predicate"], row["rank"]) for row in rows] == [
        ("tserra", "1"),
        ("tserra", "2"),
        ("'=x", ""),
    ]
    assert "subj=Authorities obj=Suspect" in cli(*command, "-f", "pretty").stdout
    scores = json.loads(cli(*command, "--evaluate", "-f", "jsonl").stdout)
    assert (scores["recall@100"], scores["alignment_accuracy"]) == (0.75, 0.5)

    Path("in.jsonl").write_text(lines[0] + "\n{")
    cli(*command, "-o", "out.jsonl", status=1)
    Path("in.jsonl").write_text("\n".join(lines))
    assert (
        "another top" in cli(*command, "-o", "out.jsonl", "--resume", "--top", 3, status=1).stderr
    )
    cli(*command, "-o", "out.jsonl", "--resume")
    assert Path("out.jsonl").read_text() == result.stdout


def test_recall_does_not_depend_on_how_many_links_are_shown(vectors):
    fiftieth = Linker(vectors=vectors, top=100).link(ARREST).links[49].frame
    scores = evaluate(Linker(vectors=vectors), [CaseFrame(**ARREST, gold_frames={fiftieth: 1})])
    assert (scores["recall@30"], scores["recall@100"]) == (0, 1)
