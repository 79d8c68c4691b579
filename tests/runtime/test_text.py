"""Words, sentences, windows, and edits that keep offsets."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx.datasets.spelling import lower, natural
from fst_onnx.text.edits import Edit
from fst_onnx.text.sentences import sentences
from fst_onnx.text.windows import windows
from fst_onnx.text.words import Sentence


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She didn’t pay John's $1,200.50.", "She did n't pay John 's $ 1,200.50 ."),
        ("the U.S. well-known snake_case", "the U.S. well - known snake_case"),
        ("**bold** _it_ * 🎉 ❤️ x", "bold it x"),
        ("oﬃce Zoe\u0308 co\u00adop", "office Zoë coop"),
        ("\x1b[32mgo\x1b[0m<br />\0<a href='x'>on</a> <NAME>", "go on xyz.com"),
        ("“a” — b | c", '" a " -- b / c'),
    ],
)
def test_words(text, words):
    assert Sentence.read(text).words == tuple(words.split())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not(newline):
    text = "A title\n\nDr. Vale\nleft. 🎉 We won.\n".replace("\n", newline)
    found = [text[start:end] for start, end in sentences(text)]
    assert found == ["A title", f"Dr. Vale{newline}left.", "🎉 We won."]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters() | st.sampled_from('. \n\r"(A')))
def test_sentences_cover_all_but_white_space(text):
    assert "".join("".join(text[a:b] for a, b in sentences(text)).split()) == "".join(text.split())


def test_a_long_text_splits_as_its_parts_do(prose):
    text = " ".join(prose * 12)
    assert [text[start:end] for start, end in sentences(text)] == prose * 12
    endless = "word " * 10_000
    assert [w for a, b in sentences(endless) for w in endless[a:b].split()] == endless.split()


@pytest.mark.parametrize("seed", range(20))
def test_windows_own_each_word_once(seed):
    rng = Random(seed)
    text = " ".join("x" * rng.choice([1, 3, 9, 200]) for _ in range(rng.randrange(1, 900)))
    found = list(windows(Sentence.read(text)))
    owned = [window.sentence.starts[word] for window in found for word in window.own]
    assert owned == list(Sentence.read(text).starts)
    assert max(len(window.sentence) for window in found) <= 120


def spans(sentence):
    (annotation,) = sentence.annotations
    return [
        sentence.text[span[-2] : span[-1]] for span in annotation.triggers + annotation.elements
    ]


GOLD = Annotated(
    "`` Ana 's dog , Rex , did n't bark . ''",
    (Annotation("Make_noise", ((30, 34),), (Label("Source", 3, 19), Label("Negation", 26, 29))),),
)


def test_respelling_keeps_spans():
    assert natural(GOLD).text == "“Ana’s dog, Rex, didn’t bark.”"
    assert spans(natural(GOLD)) == ["bark", "Ana’s dog, Rex", "n’t"]
    assert spans(lower(GOLD)) == ["bark", "ana 's dog , rex", "n't"]


def test_edits_at_and_across_span_edges():
    edited = GOLD.edited([Edit(0, 6, "Jo"), Edit(26, 29, ""), Edit(30, 34, "whimper")])
    assert spans(edited) == ["whimper", "Jo 's dog , Rex"]
