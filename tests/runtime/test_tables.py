"""CSV and TSV files as scripts, spreadsheets and people write them."""

import csv
import io
from pathlib import Path
from random import Random

import pytest

from fst_onnx import InputError
from fst_onnx.corpus.inputs import read_items
from fst_onnx.formats.base import ReadOptions

QUOTING = ['"Best ever', "We left.", 'a 12" pizza', '"Go," she said.', '"Fine"', 'so-called art"']


def read(name, content, **options):
    Path(name).write_text(content, encoding="utf-8", newline="")
    return list(read_items([Path(name)], ReadOptions(**options)))


def texts(name, content, **options):
    return [item.text for item in read(name, content, **options)]


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("shape", ["{}\t{text}", "{text}\t{}", "{}\t{text}\tx", "{text}"])
def test_an_unquoted_tsv_keeps_every_row_and_quotation_mark(shape, seed):
    cells = Random(seed).sample(QUOTING * 3, 18)
    lines = [
        shape.format(n, text=text)
        for n, text in zip(["id", *range(18)], ["text", *cells], strict=True)
    ]
    assert texts("a.tsv", "\n".join(lines)) == cells


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("name", "delimiter"), [("a.tsv", "\t"), ("a.csv", ","), ("a.csv", ";")])
def test_what_a_csv_writer_wrote_is_read_back(name, delimiter, seed):
    rng, out = Random(seed), io.StringIO()
    cells = rng.sample([*QUOTING, "two\nlines", "a\tb", "x, y; z", "gap\n\nhere"], 10)
    quoting, extra = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.randrange(3)
    rows = [["n"] * (extra > 0) + [text] + ["m"] * (extra > 1) for text in ["text", *cells]]
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert texts(name, out.getvalue()) == cells


def test_an_ambiguous_quotation_is_asked_about():
    content = 'text\n"I came.\nI left."\n'
    with pytest.raises(InputError, match=r"line 2: .* --quotes .* --no-quotes"):
        read("a.tsv", content)
    assert texts("a.tsv", content, quotes=True) == ["I came.\nI left."]
    assert texts("a.tsv", content, quotes=False) == ['"I came.', 'I left."']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text,note,more\n1,We left.\n2,Hi.,x\n3\n", ["We left.", "Hi.", ""]),
        ("note,text,Note,,\na,We left.,b,,\n", ["We left."]),
        ('"Year of\r\nbirth",text\n1999,We left.\n', ["We left."]),
        ('text\nTea, not coffee.\n"Milk, too."\nNo.\n', ["Tea, not coffee.", "Milk, too.", "No."]),
        ("Exported:,today\nid,text\n1,We left.\n", ["We left."]),
        ("About,,Score\nid,text,stars\n1,We left.,4\n", ["We left."]),
        ("Reviews,,\nid,text,2019\n1,We left.,4\n", ["We left."]),
        (
            "id,text,Why did you leave us?\n1,Fine.,It was far too dear.\n2,Not bad.,\n",
            ["Fine.", "Not bad."],
        ),
    ],
)
def test_ordinary_tables(content, expected):
    assert texts("a.csv", content) == expected


def test_kept_columns_with_repeated_or_broken_names():
    content = 'text,note,note,"Year of\nbirth"\nHi.,a,b,1999\n'
    assert read("a.csv", content, keep=["*"])[0].columns == {
        "note": "a",
        "note.2": "b",
        "Year of birth": "1999",
    }
    assert read("a.csv", content, keep=["year of birth"])[0].columns == {"year of birth": "1999"}
    with pytest.raises(InputError, match="'note' twice"):
        read("a.csv", content, keep=["note"])


def test_a_row_of_data_is_never_the_header():
    rows = "1,text,We left early.\n2,voice,They came late.\n"
    with pytest.raises(InputError, match="from: 'id', 'kind', 'body'"):
        read("a.csv", "id,kind,body\n" + rows)
    for options in {}, {"text_column": "We left early."}:
        with pytest.raises(InputError, match=r"line 1 looks like data.*--no-header"):
            read("a.csv", rows, **options)
    both = ["We left early.", "They came late."]
    assert texts("a.csv", rows, header=False, text_column="3") == both
    assert texts("a.csv", rows, header=True) == ["voice"]
    column = "Well, we left.\ntext\nThey came late.\n"
    with pytest.raises(InputError, match="--no-header"):
        read("a.csv", column)
    assert texts("a.csv", column, header=False) == column.splitlines()


def test_the_rows_before_a_bad_line_are_not_lost():
    Path("a.tsv").write_bytes(b'text\n"Go," she said.\nWe left.\ncaf\xe9\n')
    items = read_items([Path("a.tsv")], ReadOptions())
    assert [next(items).text, next(items).text] == ['"Go," she said.', "We left."]
    with pytest.raises(InputError, match="line 4"):
        next(items)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            'id\ttext\tnote\n1\t"Go.\n2\tStay.\n3\n4\tIt is 15"\n',
            ['"Go.', "Stay.", "", 'It is 15"'],
        ),
        ('id\ttext\n1\t"Go.\n\tStay."\n2\tHi.\n', ["Go.\n\tStay.", "Hi."]),
    ],
)
def test_short_rows_and_indents_do_not_mislead_about_quotes(content, expected):
    assert texts("a.tsv", content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "kind,message\r\r\nphoto,Ana left early\r\r\ntext,Thanks\r\r\ntext,Bob sold it\r\r\n",
        "kind,message\n\ntext,Call me\nphoto,Ana bought a car\n",
        "Ana bought a car.\nBob left.\n\nText\nCy left.\n",
        "text,Hello\nphoto,Ana bought a car\ntext,Bob sold it\n",
    ],
)
def test_a_cell_that_says_text_makes_no_header(content):
    with pytest.raises(InputError, match="--no-header"):
        read("a.csv", content)


def test_text_is_never_cut_at_its_own_comma():
    with pytest.raises(InputError, match="line 2: 4 fields, but the header has 2"):
        read("a.csv", "id,text,,\n1,Ana bought it, sold it, and left\n")
    column = "Well, Ana left.\nSadly, Bob stayed.\nHe slept.\n"
    assert texts("a.csv", column, header=False) == column.splitlines()
    rows = '"Go away, he said.\tno\nAna left.\tyes\n'
    assert texts("a.tsv", rows, header=False, text_column="1") == [
        '"Go away, he said.',
        "Ana left.",
    ]


@pytest.mark.parametrize("header", ["id,text,Date/Time", 'id, "text", 2020', "sep=,\nid,text,n"])
def test_a_table_in_a_text_file(header):
    assert texts("a.txt", f"{header}\n1,Ana left.,3\n") == ["Ana left."]
