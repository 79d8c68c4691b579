"""Input files as people, Windows and spreadsheets save them, through the real command."""

import gzip
import json
import subprocess
import textwrap
from itertools import batched
from pathlib import Path

import pytest
from helpers import COMMAND, GIVING, records

from fst_onnx.text.items import MAX_CHARACTERS

TEXTS = [GIVING, "Zoë sold tea, not coffee."]
CSV = 'id,text\na,Jaclyn gave the box to Mark.\nb,"Zoë sold tea, not coffee."\n'
TSV = f"id\ttext\na\t{TEXTS[0]}\nb\t{TEXTS[1]}\n"
JSONL = "".join(json.dumps({"id": i, "text": t}) + "\n" for i, t in zip("ab", TEXTS, strict=True))
CLEAN = {"txt": "\n".join(TEXTS) + "\n", "csv": CSV, "tsv": TSV, "jsonl": JSONL}
CLEAN["conllu"] = "".join(f"# text = {text}\n1\tword{'\t_' * 8}\n\n" for text in TEXTS)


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
        (f"a.{kind}", "\n" + clean.replace("\n" * (1 + (kind == "conllu")), "\n\n  \n")),
        (f"a.{kind}.gz", gzip.compress(clean.encode())),
        (f"a.{kind}", clean.encode("utf-16")),
        (f"a.{kind}", ("\ufeff" + clean).encode("utf-16-be")),
        (f"a.{kind}", clean.encode("utf-32")),
        (f"a.{kind}", clean.encode("utf-8-sig"), "--encoding", "cp1252"),
        (f"a.{kind}", clean.encode("utf-16-le"), "--encoding", "utf-16-le"),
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
        ("a.csv", CSV + "and some sugar.\n", "a.csv, line 4: 1 fields"),
        ("a.csv", CSV + 'c,"open\nd,x\n', "a.csv, line 4: bad quoting"),
        ("a.csv", "text,Text\na,b\n", "line 1: the header names the column 'Text' twice"),
        ("a.csv", CSV.encode("cp1252"), "a.csv, line 3: this is not utf-8 text"),
        ("a.txt", GIVING.encode("utf-16-le"), "--encoding"),
        ("a.jsonl", JSONL + "{oops\n", "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", '{"txet": "a"}\n', "a.jsonl, line 1: no column 'text'"),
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


def test_wrapped_prose_is_joined_unless_a_unit_is_given_or_it_is_piped(read, cli):
    wrapped = "The council voted on Tuesday to close the old\nbridge to cars.\n\nAna left.\n"
    for options in [], ["--unit", "paragraph"]:
        found = read("a.txt", wrapped, *options)
        assert [(r["id"], len(r["sentences"])) for r in found] == [(1, 1), (4, 1)]
    assert read("a.txt", wrapped.replace("\n", "\r\n")) == read("a.txt", wrapped)
    assert [r["id"] for r in read("a.txt", wrapped, "--unit", "line")] == [1, 2, 4]
    assert [r["text"] for r in read("a.txt", wrapped, "--unit", "file")] == [wrapped]
    assert [r["id"] for r in records(cli("parse", stdin=wrapped).stdout)] == [1, 2, 4]


@pytest.mark.parametrize("width", [40, 72, 100])
@pytest.mark.parametrize("gap", ["\n\n", "\r\n \r\n", "\n"])
def test_wrapping_changes_no_sentence(read, prose, width, gap):
    paragraphs = [textwrap.fill(" ".join(some), width) for some in batched(prose, 5, strict=False)]
    content = gap.join(paragraphs * 4).replace("\n", "\r\n" if "\r" in gap else "\n")
    found = read("a.txt", content.replace("\r\r", "\r"), "--trigger", "unused")
    texts = [r["text"][s["start"] : s["end"]] for r in found for s in r["sentences"]]
    assert ["".join(text.split()) for text in texts] == ["".join(s.split()) for s in prose * 4]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "so we went down to the river and it was really cold",
            "yeah my brother said the same thing about the lake",
            "and then he lost his keys somewhere near the car",
        ],
        ["turn on the light in the kitchen", "bring me the red mug from the", "go to the hall"],
        ["Mayor opens new bridge over the river", "Storm closes schools across the north"],
        ["Great phone, but the battery dies by noon", "would not buy from this seller again"],
        ["The ferry left at noon. Nobody waved it off.", "We sold the house to a young couple."],
    ],
)
def test_one_item_to_a_line_stays_so(read, lines):
    assert [r["text"] for r in read("a.txt", "\n".join(lines * 3))] == lines * 3


@pytest.mark.parametrize("fence", ["```", "```{r}", '```js title="a.js"', "~~~sh"])
def test_fenced_code_has_no_frames_and_the_prose_around_it_has(read, fence):
    content = f"{fence}\nkill the process\n\nsend mail\n{fence[:3]}\n{GIVING}\n" * 2
    assert [bool(r["frames"]) for r in read("a.md", content)] == [False, True] * 2
    (record,) = read("a.md", f"{content}\n~~~\n\n{GIVING}", "--unit", "file")
    assert [frame["trigger"]["text"] for frame in record["frames"]] == ["gave", "box"] * 3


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


def test_a_number_is_a_word_unless_it_is_marked_as_an_offset(read, cli):
    def triggers(found):
        return [frame["trigger"]["text"] for record in found for frame in record["frames"]]

    assert triggers(read("a.txt", "It closed in 1999.", "--trigger", 1999)) == ["1999"]
    assert triggers(read("a.txt", GIVING, "--trigger", "@7=Giving")) == ["gave"]
    column = "--trigger-column", "t"
    assert triggers(read("a.csv", f"text,t\nIn 1999 he left,1999\n{GIVING},7", *column)) == [
        "1999",
        "gave",
    ]
    assert "both a word" in read("a.csv", "text,t\nHe won 3 cups,3", *column, status=1)
    assert triggers(read("a.csv", 'text,t\nHe won 3 cups,"[""3""]"', *column)) == ["3"]


def test_a_conllu_file_without_texts(read):
    rows = ["# sent_id = s1", "1-2\tDon't\t_", "1\tDo\t_", "2\tn't\t_", "2.1\tyou\t_"]
    content = "\n".join([*rows, "3\tgo\tSpaceAfter=No", "4\t.\t_"])
    assert [(r["id"], r["text"]) for r in read("a.conllu", content)] == [("s1", "Don't go.")]
    assert len(read("a.conllu", f"{content}\n{content}")) == 2
    assert "line 1: not a token" in read("a.conllu", GIVING, status=1)


@pytest.mark.parametrize("kind", ["csv", "tsv", "conllu"])
def test_a_piped_table_is_not_prose(cli, kind):
    assert [r["text"] for r in records(cli("parse", stdin=CLEAN[kind]).stdout)] == TEXTS


def test_what_only_looks_like_a_table_or_a_file(cli, read):
    assert "looks like a table" in cli("parse", stdin="id,body\n1,Hi\n", status=1).stderr
    assert len(records(cli("parse", stdin="Call, text, write\ntext\n").stdout)) == 2
    assert "there is no file missing.csv" in cli("parse", "missing.csv", status=2).stderr
    assert [r["text"] for r in read("excel.txt", TSV.encode("utf-16"))] == TEXTS


def test_the_advice_for_mixed_encodings_garbles_nothing(read):
    good, bad = "Zoë left.\n".encode(), "René left.\n".encode("cp1252")
    for content in good + bad, bad + good:
        message = read("a.txt", content, status=1)
        assert "mixes encodings" in message
        assert "--encoding" not in message
    assert "--encoding" in read("a.txt", bad * 2, status=1)


def test_a_record_with_no_text_is_an_empty_item(read):
    found = read("a.jsonl", '{"id": "x"}\n' + JSONL + '{"id": "y"}\n')
    assert [(r["id"], r["text"]) for r in found] == [*zip("xaby", ["", *TEXTS, ""], strict=True)]


def test_items_of_several_files_name_their_file(cli):
    for name in "one.csv", "two.csv":
        Path(name).write_text(CSV, encoding="utf-8")
    found = records(cli("parse", "-i", "one.csv", "-i", "two.csv", "-i", "./one.csv").stdout)
    assert [(r["source_file"], r["id"]) for r in found] == [
        (name, key) for name in ("one.csv", "two.csv") for key in "ab"
    ]
    assert cli("parse", "-i", ".", "-f", "csv").stdout.splitlines()[1].endswith(",one.csv")


def test_files_with_no_extension_are_read_once_their_format_is_given(cli):
    Path("mail").mkdir()
    Path("mail/wsj.01").write_text(GIVING)
    assert "give --input-format" in cli("parse", "-i", "mail", status=1).stderr
    (record,) = records(cli("parse", "-i", "mail", "--input-format", "text").stdout)
    assert record["id"] == "mail/wsj.01:1"


@pytest.mark.parametrize("kind", ["jsonl", "csv", "conllu", "txt"])
def test_earlier_output_in_a_folder_is_not_input(cli, kind):
    Path("in.txt").write_text(GIVING)
    cli("parse", "-i", ".", "-o", f"first.{kind}")
    Path(f"first.{kind}").copy(f"copied.{kind}")
    done = cli("parse", "-i", ".")
    assert [record["id"] for record in records(done.stdout)] == ["in.txt:1"]
    assert f"Leaving out earlier output: copied.{kind} and 1 more" in done.stderr


def test_redirected_output_is_never_read(cli):
    Path("in.txt").write_text(GIVING)
    Path("out.txt").write_text("My notes.\n")
    with Path("out.txt").open("a") as out:
        subprocess.run([*COMMAND, "parse", "-i", "."], stdout=out, check=True)
        done = subprocess.run(
            [*COMMAND, "parse", "-i", "out.txt"], stdout=out, stderr=subprocess.PIPE
        )
    assert b"both an input and" in done.stderr
    assert Path("out.txt").read_text().count("\n") == 2
