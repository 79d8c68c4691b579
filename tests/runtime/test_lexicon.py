"""Units of several words, the extended lexicon, and the user's own words."""

import json
import pickle
from pathlib import Path

import pytest
from helpers import GIVING, open_parser, records, roles

from fst_onnx import InputError, Parser, Span
from fst_onnx.datasets.gold import read_annotations
from fst_onnx.lexicon.additions import extended_entries
from fst_onnx.text.inflection import possible_lemmas

TOOK_OVER = "The rebels took over the town."
YEETED = "Ana yeeted the ball over the fence."


def on(result, word):
    start = result.text.index(word)
    return [f for f in result.frames if any(s.start <= start < s.end for s in f.spans)]


def test_adjacent_words_are_one_trigger(parser):
    result = parser.parse(TOOK_OVER)
    (frame,) = on(result, "took")
    assert on(result, "over") == [frame]
    assert (frame.trigger, frame.lexical_unit) == (Span("took over", 11, 20), "take over.v")
    assert "parts" not in frame.to_dict()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("switch the heating on", ["switch", "on"]),
        ("Turn the big kitchen ceiling light off, please.", ["Turn", "off"]),
    ],
)
def test_words_that_are_apart_are_parts(parser, text, words):
    result = parser.parse(text)
    (frame,) = on(result, words[0])
    assert (frame.name, frame.trigger.text) == ("Change_operational_state", words[0])
    assert [part["text"] for part in frame.to_dict()["parts"]] == words
    assert on(result, words[1]) == [frame]


def test_a_preposition_is_not_taken_for_a_particle(parser):
    (frame,) = on(parser.parse("Put the box on the table."), "Put")
    assert (frame.name, frame.lexical_unit, frame.parts) == ("Placing", "put.v", ())


def test_a_given_phrase_is_one_trigger(parser):
    for given in ["took over"], ["took", "over"], [Span("took over", 11, 20)]:
        (frame,) = parser.parse(TOOK_OVER, triggers=given).frames
        assert frame.trigger.text == "took over"
    (frame,) = parser.parse(
        "He kicked the bucket.", triggers=[("kicked the bucket", "Death")]
    ).frames
    assert frame.trigger.text == "kicked the bucket"


def test_filters_do_not_change_a_phrase(parser):
    text = f"{TOOK_OVER} They found out and turned the radio off."
    every = parser.parse(text).frames
    for frame in every:
        assert parser.parse(text, frames=[frame.name]).frames == [
            other for other in every if other.name == frame.name
        ]
        kept = [other for other in every if other.score >= frame.score]
        assert parser.parse(text, min_score=frame.score).frames == kept


def test_a_phrase_is_scored_and_trained_on_by_word(cli, fast):
    cli("parse", TOOK_OVER, "Turn it off.", "-o", "own.jsonl")
    gold = read_annotations(Path("own.jsonl"), fast.lexicon)
    words = [[s.text[a:b] for a, b in one.triggers] for s in gold for one in s.annotations]
    assert [own for own in words if len(own) > 1] == [["took", "over"], ["Turn", "off"]]
    scores = json.loads(cli("evaluate", "--data", "own.jsonl", "--json").stdout)["end_to_end"]
    assert [stage["f1"] for stage in scores.values()] == [1, 1, 1]


def test_the_extended_lexicon_is_well_formed(fast):
    entries = extended_entries(fast.lexicon)
    assert len(set(entries)) == len(entries) > 5000
    assert [e for e in entries if e.unit in fast.lexicon.frames[e.frame].lexical_units] == []


def test_an_extended_unit_says_so_and_can_be_left_out(parser):
    text = "She downloaded the report."
    (frame,) = parser.parse(text, triggers=["downloaded"]).frames
    assert (frame.lexical_unit, frame.origin) == ("download.v", "extended")
    plain = open_parser(parser.name, lexicon="framenet")
    (frame,) = plain.parse(text, triggers=["downloaded"]).frames
    assert (frame.lexical_unit, frame.origin) == (None, None)
    assert parser.parse(GIVING).frames[0].origin == "framenet"


def test_a_model_of_other_frames_is_not_extended(old_folder):
    parser = Parser(old_folder(3))
    assert extended_entries(parser.lexicon) == []
    assert parser.parse("Kim fed the cat.").frames[0].origin == "user"


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("vlogged", "vlog"),
        ("vaping", "vape"),
        ("copies", "copy"),
        ("swam", "swim"),
        ("boxes", "box"),
    ],
)
def test_forms_lead_to_their_lemma(word, lemma):
    assert lemma in [found for found, _ in possible_lemmas(word)]
    assert "hat" not in [found for found, _ in possible_lemmas("hated")]


@pytest.mark.parametrize("model", ["fast", "edge"])
def test_the_users_own_words(model):
    parser = Parser(model, words={"yeet.v": "cause_motion", "nope out.v": "Departing"})
    for one in parser, pickle.loads(pickle.dumps(parser)):
        (frame,) = on(result := one.parse(YEETED), "yeeted")
        assert (frame.name, frame.lexical_unit, frame.origin) == ("Cause_motion", "yeet.v", "user")
        assert roles(result, "Cause_motion")["Theme"] == "the ball"
    (frame,) = parser.parse("We noped out quickly.", frames=["Departing"]).frames
    assert frame.trigger.text == "noped out"


def test_an_own_sense_does_not_displace_a_plain_one():
    parser = Parser(words=[("arrest.v", "Halt")])
    assert on(parser.parse("The police arrested two men."), "arrested")[0].name == "Arrest"


@pytest.mark.parametrize(
    "content",
    [
        b"My words\nunit,frame\nyeet.v,Cause_motion\n",
        b"\xef\xbb\xbfFrame;Note;Unit\r\nCause motion;;Yeet.v\r\n;;\r\n",
        "unit\tframe\r\nyeet.v \tCause_motion".encode("utf-16"),
    ],
)
def test_a_file_of_words(cli, content):
    Path("words.csv").write_bytes(content)
    (record,) = records(cli("parse", "--words", "words.csv", YEETED).stdout)
    assert ("Cause_motion", "user") in [(f["name"], f["origin"]) for f in record["frames"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("unit,frame\n\nyeet.v,Cause_moton\n", "line 3: unknown frame .* mean Cause_motion"),
        ("unit,frame\nyeet,Cause_motion\n", "line 2: 'yeet' is not a lemma and its part of speech"),
        ("yeet.v,Cause_motion\n", "must name the columns unit and frame"),
    ],
)
def test_a_bad_file_of_words_is_refused_by_line(content, message):
    Path("words.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        Parser(words="words.csv")


def test_an_own_word_may_have_a_hyphen_but_no_other_sign():
    parser = Parser(words={"soft-launch.v": "Activity_start"})
    (frame,) = on(parser.parse("We soft-launched the app."), "launched")
    assert (frame.name, frame.trigger.text) == ("Activity_start", "soft-launched")
    with pytest.raises(InputError, match="is not a lemma"):
        Parser(words={"c++.n": "Text"})


def test_a_given_frame_is_kept_inside_a_phrase(fast):
    given = [("took", "Change_of_leadership"), ("over", "Locative_relation")]
    assert [f.name for f in fast.parse(TOOK_OVER, triggers=given).frames] == [n for _, n in given]
