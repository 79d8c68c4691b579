"""Output formats, and looking frames up."""

import csv
import io
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

import conllu
import pytest
from helpers import COMMAND, GIVING, GIVING_ROLES, missing, records

HOSTILE = "=SUM(A1) <script>document.title='x'</script> <img src=x> gave \x1b[31mMark the box."


def test_jsonl_record(cli):
    (record,) = records(cli("parse", GIVING).stdout)
    frame = record.pop("frames")[0]
    assert record == {"id": 1, "text": GIVING, "sentences": [{"start": 0, "end": 28}]}
    assert list(frame) == ["name", "trigger", "lexical_unit", "score", "elements", "origin"]
    assert frame["trigger"] == {"text": "gave", "start": 7, "end": 11}
    assert frame["elements"][0] == {
        "name": "Donor",
        "text": "Jaclyn",
        "start": 0,
        "end": 6,
        "core": True,
    }


def test_a_long_record_equals_the_apis(cli, fast, prose):
    text = " ".join(prose)
    assert records(cli("parse", "-m", "fast", text).stdout) == [fast.parse(text).to_dict()]


def test_jsonl_keeps_odd_characters_on_one_line(cli):
    text = "a\u2028b\x85c\ud800d\x1b[31m"
    out = cli(
        "parse", "-m", "fast", "--input-format", "jsonl", stdin=json.dumps({"text": text})
    ).stdout
    assert [record["text"] for record in records(out)] == [text]


def test_a_terminal_gets_colour_and_none_of_the_users_escapes():
    ours, theirs = pty.openpty()
    variables = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    command = [*COMMAND, "parse", "-m", "fast", "Jaclyn gave \x1b[2J the box to Mark."]
    subprocess.run(command, stdout=theirs, env=variables, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "\x1b[1mGiving" in shown
    assert "\x1b[2J" not in shown


def test_pretty(cli):
    lines = cli("parse", "-f", "pretty", GIVING).stdout.splitlines()
    assert lines[0] == GIVING
    assert lines[2:5] == [
        "    Donor      Jaclyn",
        "    Theme      the box",
        "    Recipient  to Mark",
    ]


def test_csv(cli):
    lines = [{"text": text, "score": "@x"} for text in (GIVING, "", HOSTILE, "Well.")]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    options = "--keep", "score", "--trigger", "gave=Giving", "--trigger", "well=Arrest"
    cli("parse", "-m", "fast", "-i", "in.jsonl", *options, "-o", "out.CSV")
    with Path("out.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {r["element"]: r["element_text"] for r in rows if r["id"] == "1"} == GIVING_ROLES
    assert [(r["frame"], r["element"]) for r in rows if r["id"] in "24"] == [
        ("", ""),
        ("Arrest", ""),
    ]
    assert {r["sentence"] for r in rows if r["id"] == "3"} == {f"'{HOSTILE}"}
    assert {row["input_score"] for row in rows} == {"'@x"}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_conllu(cli):
    text = f"{GIVING} We\ndidn't 🎉 **stay**."
    first, second = conllu.parse(cli("parse", "-m", "fast", "-f", "conllu", text).stdout)
    assert first.metadata == {"newdoc id": "1", "sent_id": "1-1", "text": GIVING}
    assert first[1]["misc"]["Frame"] == "Giving"
    assert [first[i]["misc"]["FE"].split(",")[0] for i in (0, 2, 3)] == [
        "2:B-Donor",
        "2:B-Theme",
        "2:I-Theme",
    ]
    rebuilt = "".join(t["form"] + " " * ("SpaceAfter" not in t["misc"]) for t in second)
    assert rebuilt.strip() == second.metadata["text"] == "We didn't 🎉 **stay**."
    for token in second:
        assert text[slice(*map(int, token["misc"]["TokenRange"].split(":")))] == token["form"]


def test_the_page_in_a_browser(cli, tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome") or missing("Chromium")
    cli("parse", "-m", "fast", GIVING, "The police arrested two men.", HOSTILE, "-o", "page.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url := (tmp_path / "page.html").as_uri())
        assert (page.title(), page.locator("img").count()) == ("Frames", 0)
        assert page.locator(".sentence").last.text_content() == HOSTILE
        giving = page.locator('[data-frame="Giving"]').first
        assert giving.locator("mark").all_text_contents() == [
            t + r for r, t in GIVING_ROLES.items()
        ]
        giving.get_by_role("button").click()
        assert "Donor transfers a Theme" in giving.locator(".definition").text_content()
        page.get_by_label("Frame").select_option("Arrest")
        assert page.locator(".sentence:visible").all_text_contents() == [
            "The police arrested two men."
        ]
        assert page.locator(".frame:visible").count() == 1
        assert (requests, errors) == ([url], [])


def test_a_result_draws_itself_in_a_notebook(fast):
    html = fast.parse(HOSTILE)._repr_html_()
    assert 'data-frame="Giving"' in html
    assert "<script" not in html
    assert "<img" not in html


def test_frames_command(cli):
    def look_up(*query):
        return json.loads(cli("frames", "--json", *query).stdout)

    assert "Giving" in [entry["name"] for entry in look_up("gave")]
    assert "Change_operational_state" in [entry["name"] for entry in look_up("turned", "off")]
    assert all(unit == "box.n" for entry in look_up("box.n") for unit in entry["lexical_units"])
    assert look_up("Giving")["core"] == ["Donor", "Recipient", "Theme"]
    assert look_up("commerce_buy")["name"] == "Commerce_buy"
    assert len(look_up()) == 1221
    assert "donate.v" in cli("frames", "Giving").stdout
    assert "did you mean Giving" in cli("frames", "Givng", status=1).stderr


def test_only_a_csv_file_starts_with_a_bom(cli):
    for kind, start in ("csv", b"\xef\xbb\xbfid,"), ("jsonl", b'{"id"'):
        cli("parse", "-m", "fast", GIVING, "-f", kind, "-o", "out.csv", "--overwrite")
        assert Path("out.csv").read_bytes().startswith(start)


def table(cli, *arguments):
    return list(csv.DictReader(io.StringIO(cli("parse", "-f", "csv", *arguments).stdout)))


def test_csv_says_where_its_sentence_starts(cli):
    text = f"We left early. {GIVING}"
    (row,) = (r for r in table(cli, text, "--frames", "Giving") if r["element"] == "Theme")
    start, end = (int(row[f"element_{x}"]) - int(row["sentence_start"]) for x in ("start", "end"))
    assert (row["sentence_start"], row["sentence"][start:end]) == ("15", "the box")


def test_csv_drops_the_items_that_a_filter_emptied_unless_asked(cli):
    def ids(*options):
        return sorted({row["id"] for row in table(cli, GIVING, "We left.", "", *options)})

    assert ids() == ids("--frames", "Giving", "--keep-empty") == ["1", "2", "3"]
    assert ids("--frames", "Giving") == ["1"]
    assert "3" not in ids("--min-score", 0.1)


def test_csv_has_a_long_kept_value_once(cli, prose):
    text = " ".join(prose)
    Path("in.jsonl").write_text(json.dumps({"text": text, "year": 1999}))
    rows = table(cli, "-i", "in.jsonl", "--keep", "text,year")
    assert [row["text"] for row in rows] == [text] + [""] * (len(rows) - 1)
    assert {row["year"] for row in rows} == {"1999"}


@pytest.mark.parametrize("kind", ["pretty", "jsonl", "csv", "conllu", "html"])
def test_no_control_code_reaches_a_terminal(kind):
    hostile = "Ana \x1b]0;x\x07 gave \x9b2J it \x08\x7f to \u202e Bo.\rNo."
    Path("in.jsonl").write_text(json.dumps({"id": hostile, "text": hostile, hostile: hostile}))
    ours, theirs = pty.openpty()
    command = [*COMMAND, "parse", "-i", "in.jsonl", "--keep", "*", "-f", kind]
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"NO_COLOR": "1"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    assert "Giving" in shown.decode()
    assert not re.findall("[\x1b\x07\x08\x7f\x9b\u202e]|\r(?!\r?\n)", shown.decode())


def test_every_format_shows_the_parts_of_a_unit(cli):
    def output(kind):
        return cli("parse", "-f", kind, "--frames", "Change_operational_state", text).stdout

    text = "Turn the heating off."
    assert "Turn … off" in output("pretty")
    assert ",0-4 17-20," in output("csv")
    assert "<b>Turn</b>" in output("html")
    assert "<b>off</b>" in output("html")
    (tokens,) = conllu.parse(output("conllu"))
    assert (tokens[0]["misc"]["LU"], tokens[3]["misc"]["PartOf"]) == ("turn_off.v", "1")


def test_conllu_passes_the_ud_validator(cli):
    texts = ["Zoe\u0308 pur-\nchased a cafe\u0301.", HOSTILE, "We left.  \tSo\xa0did they.", "\x00"]
    lines = [{"id": name, "text": text} for name in ("a/b c", "a_b_c") for text in texts]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, lines[:5])) + "\n")
    cli("parse", "-i", "in.jsonl", "-o", "out.conllu")
    Path("in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    cli("parse", "-i", "in.jsonl", "-o", "out.conllu", "--resume")
    written = Path("out.conllu").read_text(encoding="utf-8")
    ids = [sentence.metadata["sent_id"] for sentence in conllu.parse(written)]
    assert len(set(ids)) == len(ids) == 10
    assert unicodedata.is_normalized("NFC", written)
    command = [sys.executable, "-m", "udtools.cli", "--lang", "en", "--level", "1", "out.conllu"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "PASSED" in done.stdout + done.stderr


def test_a_core_unexpressed_role_is_core(cli, parser):
    (frame,) = parser.parse("She did the work.", triggers=[("did", "Intentionally_act")]).frames
    assert {e.name: e.core for e in frame.elements} == {"Agent": True, "Act": True}
    assert "Act" in json.loads(cli("frames", "--json", "Intentionally_act").stdout)["core"]
    assert "Act" in parser.lexicon.frame("Intentionally_act").non_core  # As T5's prompts have it.
