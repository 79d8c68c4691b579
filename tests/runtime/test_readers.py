"""Input files as people, Windows and spreadsheets save them, through the real command."""

import gzip
import json
from pathlib import Path

import pytest
from helpers import GIVING, records

from fst_onnx.text.items import MAX_CHARACTERS

TEXTS = [GIVING, "Zoë sold tea, not coffee."]
CSV = 'id,text\na,Jaclyn gave the box to Mark.\nb,"Zoë sold tea, not coffee."\n'
TSV = f"id\ttext\na\t{TEXTS[0]}\nb\t{TEXTS[1]}\n"
JSONL = "".join(json.dumps({"id": i, "text": t}) + "\n" for i, t in zip("ab", TEXTS, strict=True))
CLEAN = {"txt": "\n".join(TEXTS) + "\n", "csv": CSV, "tsv": TSV, "jsonl": JSONL}


@pytest.fixture
def read(cli):
    def read(name, content, *options, status=0):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = cli("parse", "-m", "fast", "-i", name, *options, status=status)
        return result.stderr if status else records(result.stdout)

    return read


@pytest.mark.parametrize("kind", CLEAN)
def test_ways_of_saving(read, fast, kind):
    clean, expected = CLEAN[kind], [fast.parse(text).to_dict()["frames"] for text in TEXTS]
    forms = [
        (f"a.{kind}", clean),
        (f"A.{kind.upper()}", "\ufeff" + clean.replace("\n", "\r\n")),
        (f"a.{kind}", clean.replace("\n", "\r").rstrip()),
        (f"a.{kind}", "\n" + clean.replace("\n", "\n\n  \n")),
        (f"a.{kind}.gz", gzip.compress(clean.encode())),
        (f"a.{kind}", clean.encode("utf-16"), "--encoding", "utf-16"),
        (f"a.{kind}", clean.encode("cp1252"), "--encoding", "cp1252"),
    ]
    for form in forms:
        found = read(*form)
        assert [(r["text"], r["frames"]) for r in found] == list(zip(TEXTS, expected, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        TSV.replace("\t", ";"),
        "sep=;\n" + TSV.replace("\t", ";"),
        "My corpus, 2024\n\n" + CSV,
        CSV.replace("id,text", " ID , Text"),
        CSV.replace("\n", ",,\n"),
        CSV.replace("text", "Sentence"),
        CSV.replace(",J", ", J").replace(',"', ', "').replace(",text", ", text"),
    ],
)
def test_spreadsheet_forms(read, content):
    assert [(r["id"], r["text"]) for r in read("a.csv", content)] == list(
        zip("ab", TEXTS, strict=True)
    )


def test_tsv_quotes_from_scripts_and_spreadsheets(read):
    content = 'text\n"Go," she said.\n"""Go,"" she said."\n"two\nlines"\n'
    assert [r["text"] for r in read("a.tsv", content)] == ['"Go," she said.'] * 2 + ["two\nlines"]


def test_empty_rows_keep_their_place(read):
    assert [(r["id"], r["frames"]) for r in read("a.csv", "n,text\n1,\n,\n")] == [(1, []), (2, [])]
    assert [r["text"] for r in read("a.csv", 'text\nHi\n""\nHo\n')] == ["Hi", "", "Ho"]
    found = read("a.jsonl", '{"Text": null}\n{"text": NaN}\n{"text": 12, "id": 0}\n')
    assert [(r["id"], r["text"]) for r in found] == [(1, ""), (2, ""), (0, "12")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,x\n", "choose with --text-column from: 'id', 'body'"),
        ("a.csv", CSV + "c,tea, not coffee\n", "a.csv, line 4: 3 fields, but the header has 2"),
        ("a.csv", CSV + "c\n", "a.csv, line 4: 1 fields"),
        ("a.csv", CSV + 'c,"open\nd,x\n', "a.csv, line 4: bad quoting"),
        ("a.csv", "text,Text\na,b\n", "line 1: the header names a column twice"),
        ("a.csv", CSV.encode("cp1252"), "a.csv, line 3: this is not utf-8 text"),
        ("a.txt", GIVING.encode("utf-16-le"), "--encoding"),
        ("a.jsonl", JSONL + "{oops\n", "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", JSONL + '{"txet": "a"}\n', "a.jsonl, line 3: no column 'text'"),
        ("a.jsonl", '{"text": ["a"]}', "a.jsonl, line 1: the text must be a string"),
        ("a.json", "[]", "save it as JSONL"),
        ("a.txt.gz", gzip.compress(b"abc")[:-6], "not a whole gzip file"),
        pytest.param("a.txt", "a" * (MAX_CHARACTERS + 1), "at most 5,000,000", id="long line"),
        pytest.param(
            "a.csv", "text\n" + "a" * (MAX_CHARACTERS + 1), "at most 5,000,000", id="long cell"
        ),
    ],
)
def test_bad_input_names_its_cause(read, name, content, message):
    assert message in read(name, content, status=1)


def test_units_and_the_hard_wrap_message(read, cli):
    wrapped = "The council voted on Tuesday to close the old\nbridge to cars.\n\nAna left.\n"
    assert [r["id"] for r in read("a.txt", wrapped)] == [1, 2, 4]
    assert "--unit paragraph" in cli("parse", "-m", "fast", "-i", "a.txt").stderr
    paragraphs = read("a.txt", wrapped, "--unit", "paragraph")
    assert [(r["id"], len(r["sentences"])) for r in paragraphs] == [(1, 1), (4, 1)]
    assert [r["text"] for r in read("a.txt", wrapped, "--unit", "file")] == [wrapped]
    Path("b.txt").write_text(CLEAN["txt"], encoding="utf-8")
    assert cli("parse", "-m", "fast", "-i", "b.txt").stderr == ""


def test_folders_several_files_and_stdin(cli):
    Path("c/d").mkdir(parents=True)
    for name, content in {
        "c/b.txt": "Hi.",
        "c/d/a.CSV": CSV,
        "c/.x.txt": "No.",
        "c/e.png": "No.",
    }.items():
        Path(name).write_text(content, encoding="utf-8")

    def ids(*options, **more):
        return [r["id"] for r in records(cli("parse", "-m", "fast", *options, **more).stdout)]

    assert ids("-i", "c") == ids("-i", "c/b.txt", "c/d/a.CSV") == ["c/b.txt:1", "a", "b"]
    assert ids(stdin=CLEAN["txt"]) == [1, 2]
    assert ids("--input-format", "jsonl", stdin=JSONL) == ["a", "b"]
    assert "--input-format jsonl" in cli("parse", stdin=JSONL, status=1).stderr
    assert "use -i c/b.txt" in cli("parse", "c/b.txt", status=2).stderr


def test_chosen_and_kept_columns(read):
    content = "Key,Body,Year,Who\n7,Hi.,1999,Ana\n"
    options = "--text-column", "body", "--id-column", "key"
    (record,) = read("a.csv", content, *options, "--keep", "year")
    assert (record["id"], record["text"], record["columns"]) == ("7", "Hi.", {"year": "1999"})
    assert read("a.csv", content, *options, "--keep", "*")[0]["columns"] == {
        "Year": "1999",
        "Who": "Ana",
    }
    assert "no column 'yaer'" in read("a.csv", content, *options, "--keep", "yaer", status=1)


def test_control_options(read):
    def names(found):
        return [[frame["name"] for frame in record["frames"]] for record in found]

    assert names(read("a.csv", CSV, "--frames", "giving,Arrest")) == [["Giving"], []]
    assert names(read("a.csv", CSV, "--trigger", "sold", "--trigger", "gave=Sending")) == [
        ["Sending"],
        ["Commerce_sell"],
    ]
    table = f"text,t\n{GIVING},7=Sending; box\n{GIVING},\n{GIVING},[7]\n"
    assert names(read("a.csv", table, "--trigger-column", "t")) == [
        ["Sending", "Containers"],
        [],
        ["Giving"],
    ]
    assert "line 2: the trigger 'x'" in read(
        "a.csv", "text,t\nHi,x", "--trigger-column", "t", status=1
    )
    own = read("a.csv", CSV)
    again = read("a.jsonl", "\n".join(map(json.dumps, own)), "--trigger-column", "frames")
    assert names(again) == names(own)
    cut = own[0]["frames"][0]["score"]
    kept = [[f for f in record["frames"] if f["score"] >= cut] for record in own]
    assert [record["frames"] for record in read("a.csv", CSV, "--min-score", cut)] == kept
