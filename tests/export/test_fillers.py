"""The linker's table, from sentences whose answers are known."""

import pytest

from fst_onnx.datasets.annotations import Annotated, Annotation, Label
from fst_onnx_export import fillers


@pytest.mark.parametrize(
    ("span", "head"),
    [
        ("in a big box of nails", "box"),
        ("the man who left", "man"),
        ("tea and cake", "tea"),
        ("in 1999", None),
    ],
)
def test_head_word(span, head):
    assert fillers.head_word(span.split()) == head


def giving(text, trigger, complete=True, **spans):
    def place(part):
        return text.index(part), text.index(part) + len(part)

    labels = tuple(Label(role, *place(part)) for role, part in spans.items())
    return Annotated(text, (Annotation("Giving", (place(trigger),), labels),), complete)


def test_the_table_counts_fillers_slots_and_clauses(fast, monkeypatch):
    relations = [("Using", "Giving", "Commerce_sell"), ("Using", "Giving", "Food")]
    monkeypatch.setattr(fillers.framenet, "read_relations", lambda: relations)
    gold = [
        giving(
            "The girl gave a book to Sam",
            "gave",
            Donor="The girl",
            Theme="a book",
            Recipient="to Sam",
        ),
        giving("A book was donated", "donated", Theme="A book"),
        giving("Kim gave tea", "gave", complete=False, Donor="Kim", Theme="tea"),
    ]
    table = fillers.build_table(gold, fast.lexicon)
    entry = table["frames"]["Giving"]
    assert {verb: uses for verb, uses in entry["verbs"].items() if uses} == {"give": 1, "donate": 1}
    assert entry["clauses"] == ["girl give book", "kim give tea"]
    # A passive's fillers count, but its word order says nothing of subject and object.
    assert entry["elements"] == {
        "Donor": {"core": True, "slots": [2, 0, 0], "fillers": {"girl": 1, "kim": 1}},
        "Recipient": {"core": True, "slots": [0, 0, 1], "fillers": {"sam": 1}},
        "Theme": {"core": True, "slots": [0, 2, 0], "fillers": {"book": 2, "tea": 1}},
    }
    assert table["related"] == [("Giving", "Commerce_sell")]  # Food has no verb.
