"""Text as users have it: typeset, scraped, quoted, listed, mistyped, or not English at all."""

import gzip
import json
import runpy
from pathlib import Path

import pytest
from helpers import GIVING, check_spans, records, roles

from fst_onnx import Parser
from fst_onnx.text.language import is_foreign
from fst_onnx.text.sentences import sentences
from fst_onnx.text.typos import meant
from fst_onnx.text.words import Sentence

GERMAN = "Die Nachbarn haben gestern ein neues Auto gekauft."
KINDS = """abbreviation contraction foreign hyphen merged pdf-glyph phrasal quotation url-code
    wrapped typo stranded question command title-case""".split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("an inter-\nnational deal", "an international deal"),
        ("a self-\r\n  employed twenty-\nyear-old", "a self - employed twenty - year - old"),
        ("pre- and post-war", "pre - and post - war"),
        ("they de- stroyed it", "they destroyed it"),
        ("an eﬀort to ﬁ nish", "an effort to finish"),
        ("Tom &amp; Jo said &quot;it&#39;s ours&quot;", 'Tom & Jo said " it \'s ours "'),
        ("I cannot go", "I can not go"),
    ],
)
def test_words_are_read_as_they_were_meant(text, words):
    assert Sentence.read(text).words == tuple(words.split())


def test_offsets_are_into_the_untouched_text(parser):
    result = parser.parse("Tom &amp; Jo pur-\nchased the ﬂat.")
    check_spans(result)
    assert roles(result, "Commerce_buy") == {"Buyer": "Tom &amp; Jo", "Goods": "the ﬂat"}
    assert (
        parser.parse(result.text, triggers=["purchased"]).frames[0].trigger.text == "pur-\nchased"
    )


@pytest.mark.parametrize(
    "marked",
    [
        "Okoro et al. [12] tested it.| It held.",
        "The govt. spent approx. 40 million.| Prof. Li objected.",
        "We sell nuts, figs, etc.| Nobody buys them.",
        '"It is late. Go home," the guard said.| We went.',
        "“Why not?” Ines asked.| She said, “I know. I was there.”",
        "Results|\nThe drug cured nine mice.",
        "To do:|\n1. Buy milk|\n2. Call the vet|\n* pay rent",
        "no stop here|\n \t\nand a new paragraph",
        "The firm sold its plant to\nHalden Steel last year.",
        "> We sent the\n> new invoice.|\n> It is due.",
        "• Ana hired Bo| • Cy left",
        "«It is late. Go home,» said the guard.",
        "See example.com/a.b for more.| It is free.",
    ],
)
def test_sentence_ends(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in sentences(text)] == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    "junk",
    [
        "https://shop.example.org/buy/now?send=gift",
        "sales.team@example.org",
        "/home/guest/work/kill_list.txt",
        "D:\\Travel\\Book a flight\\pay.pdf",
        '<span class="price" title="buy now"></span>',
        "`remove(old)`",
    ],
)
def test_addresses_paths_and_markup_have_no_frames(parser, junk):
    assert parser.parse(junk).frames == []
    result = parser.parse(f"Ana bought a lamp at {junk} today.")
    assert roles(result, "Commerce_buy")["Buyer"] == "Ana"
    assert not [f for f in result.frames if 21 <= f.trigger.start < 21 + len(junk)]


@pytest.mark.parametrize(
    "code",
    [
        "if (order.paid) { ship(order); }",
        "def send(message, to):",
        "total = price * count",
        "SELECT name FROM buyers WHERE paid = 1",
    ],
)
def test_code_has_no_frames(parser, code):
    assert parser.parse(code).frames == []


def test_a_foreign_sentence_is_skipped_and_says_so(parser):
    result = parser.parse(f"{GERMAN} {GIVING}")
    assert [bounds.skipped for bounds in result.sentences] == ["not English", None]
    assert result.to_dict()["sentences"][0] == {"start": 0, "end": 50, "skipped": "not English"}
    assert [bool(frames) for _, frames in result.by_sentence()] == [False, True]
    given = parser.parse(GERMAN, triggers=[("gekauft", "Commerce_buy")])
    assert (given.sentences[0].skipped, len(given.frames)) == (None, 1)


def test_one_message_counts_the_foreign_sentences(cli):
    (message,) = cli("parse", GERMAN, GIVING, "Я купил новую машину.").stderr.splitlines()
    assert message.startswith("2 sentences were skipped")
    assert "skipped" not in cli("parse", "--any-language", GERMAN).output


def test_a_model_of_unknown_language_skips_nothing(old_folder):
    assert Parser(old_folder(3)).parse(GERMAN).sentences[0].skipped is None


@pytest.mark.parametrize(
    "text",
    [
        "Die!",
        "omg u gona luv dis lol",
        "Ludwig van der Rohe met Maria de la Cruz",
        "Владимир Петрович Орлов won",
        "play la vie en rose",
        "Mia overslept.",
        "Given piperacillin, tazobactam, vancomycin po bid",
        "I ordered penne alla arrabbiata e tiramisu",
    ],
)
def test_odd_english_is_not_foreign(text):
    assert not is_foreign(Sentence.read(text).words)


def test_both_errors_of_the_language_test(shared):
    def share(*names):
        files = (gzip.decompress((shared / f"outside/{n}.jsonl.gz").read_bytes()) for n in names)
        texts = [json.loads(line)["text"] for file in files for line in file.splitlines()]
        return sum(is_foreign(Sentence.read(text).words) for text in texts) / len(texts)

    assert share("anylang.en", "famus.en", "huric.en") == 0
    assert share("anylang.de", "anylang.es", "huric.it", "sonar.nl") > 0.9


def test_a_word_gets_no_frame_that_scores_near_zero(parser):
    found = parser.parse("The police zorfled him, and he blorfed the cake.").frames
    assert all(frame.score >= 0.05 for frame in found)
    assert "Rape" not in [frame.name for frame in parser.parse("They arested him.").frames]
    assert len(parser.parse("He blorfed it.", triggers=["blorfed"]).frames) == 1


def test_a_misspelt_word_reaches_its_unit(parser):
    (frame,) = parser.parse("Ana recieved a parcel.", frames=["Receiving"]).frames
    assert (frame.trigger.text, frame.lexical_unit) == ("recieved", "receive.v")


def test_only_slips_are_corrected():
    slips = {"bougth": "bought", "arested": "arrested", "destoryed": "destroyed"}
    assert {word: meant(word) for word in slips} == slips
    real = (
        "vaping doxed sated bough texted tweeted baned Bougth quite carless formant plies".split()
    )
    assert [word for word in real if meant(word)] == []


def test_the_shared_cases(fast, shared):
    failures = runpy.run_path(shared / "reference/cases.py")["failures"]
    cases = records(Path(shared, "reference/real-text.jsonl").read_text(encoding="utf-8"))
    cases = [case for case in cases if case["kind"] in KINDS]
    results = fast.parse_many(case["text"] for case in cases)
    # The word of this one is mended rightly, but the model takes "fired" for shooting.
    assert set(failures(cases, [result.to_dict() for result in results])) <= {"pdf-glyph-9"}
