"""The Python interface. Tests that take `parser` run on both engines."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise
from random import Random

import pytest
from helpers import GIVING, GIVING_ROLES, check_spans, open_parser, records, roles
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fst_onnx
from fst_onnx import FrameSemanticTransformer, InputError, Item, Parser, Span
from fst_onnx.pipeline import plan
from fst_onnx.text.items import MAX_CHARACTERS
from fst_onnx.text.words import Sentence


def triggers(result):
    return [frame.trigger.text.lower() for frame in result.frames]


def test_giving(parser):
    result = parser.parse(GIVING)
    assert roles(result, "Giving") == GIVING_ROLES
    frame = result.frames[0]
    assert (frame.trigger, frame.lexical_unit) == (Span("gave", 7, 11), "give.v")
    assert all(element.core for element in frame.elements)


def test_prose(parser, prose):
    result = parser.parse(" ".join(prose[:30]))
    check_spans(result)
    assert len(result.sentences) == 30
    assert sum(bool(frames) for _, frames in result.by_sentence()) >= 27


def test_hard_inputs(parser, shared):
    lines = records((shared / "reference" / "hard-inputs.jsonl").read_text(encoding="utf-8"))
    results = list(parser.parse_many(line["text"] for line in lines))
    assert [result.text for result in results] == [line["text"] for line in lines]
    for result in results:
        check_spans(result)
    wanted = {2: "bought", 3: "sold", 4: "bought", 6: "said", 7: "bought", 8: "paid", 9: "won"}
    wanted |= {14: "say", 17: "arrested", 24: "left", 25: "gave"}
    assert {n: word for n, word in wanted.items() if word not in triggers(results[n - 1])} == {}


@pytest.mark.parametrize(
    "text",
    [
        "Jaclyn\ngave\tthe\u00a0box  to\r\nMark.",
        "* Jaclyn **gave** the box to Mark. 🎉",
        "Jaclyn _gave_ the 📦 box to Mark.",
    ],
)
def test_layout_does_not_change_the_parse(parser, text):
    found = roles(parser.parse(text), "Giving")
    plain = {role: " ".join(span.lower().replace("📦", "").split()) for role, span in found.items()}
    assert plain == {role: span.lower() for role, span in GIVING_ROLES.items()}


def test_capitals(parser):
    result = parser.parse("THE POLICE ARRESTED TWO MEN")
    assert roles(result, "Arrest") == {"Authorities": "THE POLICE", "Suspect": "TWO MEN"}


@pytest.mark.parametrize(
    "theme", ["the red | blue box", "the a = b box", "the 漢字 box", "the </s> box"]
)
def test_odd_characters_do_not_cut_an_element(parser, theme):
    result = parser.parse(f"Jaclyn gave {theme} to Mark.", triggers=[("gave", "Giving")])
    assert roles(result, "Giving")["Theme"] == theme


def test_a_repeated_phrase_is_the_one_by_its_trigger(parser):
    text = "The farmer bought apples, and then the other farmer sold apples."
    (frame,) = parser.parse(text, triggers=[("sold", "Commerce_sell")]).frames
    assert [e.start for e in frame.elements if e.name == "Goods"] == [text.rindex("apples")]


@pytest.mark.parametrize("text", ["", " \n", None, float("nan"), "🎉", "***"])
def test_nothing_to_parse(parser, text):
    assert parser.parse(text).frames == []


def test_a_long_sentence_is_parsed_to_its_end(parser, prose):
    clauses = [sentence.rstrip(".?!") for sentence in prose[:20]]
    result = parser.parse(" and ".join([*clauses, "the police arrested two men"]))
    check_spans(result)
    assert len(result.sentences) == 1
    assert len(result.text.split()) > 300
    starts = [0, *(frame.trigger.start for frame in result.frames)]
    assert max(after - before for before, after in pairwise(starts)) < 150
    assert roles(result, "Arrest")["Suspect"] == "two men"


WORDS = st.sampled_from(["gave", "bought", "the", "police", "n't", "'s", "``", "*", "|", "=", "."])
ANY = st.text(st.characters(exclude_categories=()), max_size=4)


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(WORDS | ANY | st.just(" "), max_size=14), st.sampled_from(["", " "]))
def test_spans_match_any_text(parser, parts, glue):
    text = glue.join(["She gave ", *parts])
    for result in parser.parse(text), parser.parse(text, triggers=[4]):
        assert result.text == text
        check_spans(result)


def test_a_result_does_not_depend_on_its_batch(parser, prose):
    texts = prose[:24] if parser.folder.name == "edge" else prose
    requests = [
        request for t in texts for request in plan([Sentence.read(t)], None, parser.lexicon)
    ]
    alone = [parser.pipeline.run([request])[0] for request in requests]
    order = Random(0).sample(range(len(requests)), len(requests))
    for threads in 1, 3:
        together = Parser(parser.folder, threads=threads).pipeline.run([requests[i] for i in order])
        assert together == [alone[i] for i in order]  # Scores are not rounded here.


def test_a_batch_parses_a_repeated_sentence_once(fast, monkeypatch):
    texts = ["We left.", GIVING, f"  {GIVING}", fst_onnx.Item(GIVING, triggers=["box"])]
    alone = [next(fast.parse_many([text])).frames for text in texts]
    asked, run = [], fast.pipeline.run
    monkeypatch.setattr(
        fast.pipeline, "run", lambda requests, *rest: run(asked.extend(requests) or requests, *rest)
    )
    monkeypatch.setattr("fst_onnx.parser._BATCH_SECONDS", 1e6)
    assert [result.frames for result in fast.parse_many(texts)] == alone
    assert len(asked) == 3


def test_parse_many_streams_in_order(fast):
    endless = (f"Ana bought {number} apples." for number in count(1))
    results = list(islice(fast.parse_many(endless), 40))
    assert [(r.id, r.text) for r in results] == [
        (n, f"Ana bought {n} apples.") for n in range(1, 41)
    ]


def test_results_before_a_bad_item_are_not_lost(fast):
    results = fast.parse_many([GIVING] * 20 + [b"bytes"])
    assert len(list(islice(results, 20))) == 20
    with pytest.raises(InputError, match="item 21: the text must be a string"):
        next(results)


def test_filters_equal_filtering_afterwards(parser, prose):
    text = " ".join(prose[:8])
    every = parser.parse(text).frames
    names = {every[0].name, every[-1].name}
    assert parser.parse(text, frames=names).frames == [f for f in every if f.name in names]
    kept = parser.parse(text, min_score=0.7).frames
    assert kept == [frame for frame in every if frame.score >= 0.7]
    assert 0 < len(kept) < len(every)


def test_a_frame_filter_skips_the_work(parser, monkeypatch):
    asked, elements = [], parser.pipeline.engine.elements
    spy = lambda rows: asked.extend(frame.name for *_, frame in rows) or elements(rows)  # noqa: E731
    monkeypatch.setattr(parser.pipeline.engine, "elements", spy)
    parser.parse(f"The police arrested two men. {GIVING}", frames="giving")
    assert asked == ["Giving"]


def test_own_triggers(parser):
    for given_triggers in [7], ["gave"], [("GAVE", "giving")], [fst_onnx.Trigger(9)]:
        result = parser.parse(GIVING, triggers=given_triggers)
        assert (triggers(result), roles(result, "Giving")) == (["gave"], GIVING_ROLES)
    assert parser.parse(GIVING, triggers=[]).frames == []
    assert [f.name for f in parser.parse(GIVING, triggers=[(7, "Sending")]).frames] == ["Sending"]
    results = parser.parse_many(["No.", GIVING, Item(GIVING, triggers=["box"])], triggers=["gave"])
    assert list(map(triggers, results)) == [[], ["gave"], ["box"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"triggers": ["gav"]}, "'gav' is not a word of the text"),
        ({"triggers": [6]}, "no word at the trigger offset 6"),
        ({"triggers": [-1]}, "no word at the trigger offset -1"),
        ({"triggers": [1.5]}, "a character offset or a word"),
        ({"frames": ["Givng"]}, "did you mean Giving"),
        ({"min_score": 80}, "from 0 to 1"),
    ],
)
def test_bad_options(fast, options, message):
    with pytest.raises(InputError, match=message):
        fast.parse(GIVING, **options)


def test_size_limit(fast):
    with pytest.raises(InputError, match="at most 5,000,000 characters"):
        fast.parse("a" * (MAX_CHARACTERS + 1))


def test_threads_and_pickling(parser, prose):
    expected = [parser.parse(text) for text in prose[:8]]
    copy = pickle.loads(pickle.dumps(parser))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.parse, prose[:8])) == expected
    assert len(pickle.dumps(parser)) < 200
    assert pickle.loads(pickle.dumps(parser)).pipeline is copy.pipeline


def test_upstream_interface():
    model = FrameSemanticTransformer(use_gpu=False, batch_size=2, predictions_per_sample=1)
    model.setup()
    result = model.detect_frames(GIVING)
    frame = result.frames[0]
    assert (result.sentence, result.trigger_locations[0]) == (GIVING, 7)
    assert (frame.name, frame.trigger_location, frame.trigger_end) == ("Giving", 7, 11)
    assert frame.frame_elements[0] == fst_onnx.FrameElementResult("Donor", "Jaclyn")
    assert {e.name: GIVING[e.start : e.end] for e in frame.frame_elements} == GIVING_ROLES
    bulk = model.detect_frames_bulk(sentences=iter([GIVING, "", GIVING]))
    assert pickle.loads(pickle.dumps(bulk)) == [
        result,
        fst_onnx.DetectFramesResult("", [], []),
        result,
    ]


@pytest.mark.parametrize(
    ("text", "word", "frame", "unit"),
    [
        ("Prices fell by 12% last year.", "fell", "Change_position_on_a_scale", "fall.v"),
        ("I saw a fox in the garden.", "saw", "Perception_experience", "see.v"),
        ("The police arrested two men.", "men", "People", "man.n"),
        ("She hoped to win.", "hoped", "Desiring", "hope.v"),
        ("We utilized every tool.", "utilized", "Using", "utilise.v"),
        ("The theatre burned down.", "theatre", "Buildings", "theater.n"),
    ],
)
def test_a_word_finds_its_unit_by_any_lemma_or_spelling(parser, text, word, frame, unit):
    (found,) = open_parser(parser.name, lexicon="framenet").parse(text, triggers=[word]).frames
    assert (found.name, found.lexical_unit) == (frame, unit)


def test_a_trigger_that_is_named_twice_gives_one_frame(fast):
    def names(*given):
        return [frame.name for frame in fast.parse(GIVING, triggers=given).frames]

    assert names(7, "gave", 9) == ["Giving"]
    assert names(7, ("gave", "Sending"), (8, "sending")) == ["Sending"]
    assert names((7, "Giving"), ("gave", "Sending")) == ["Giving", "Sending"]


def test_a_generator_of_triggers_serves_every_text(fast):
    results = fast.parse_many([GIVING] * 3, triggers=(word for word in ["gave"]))
    assert list(map(triggers, results)) == [["gave"]] * 3
