"""Prompts, grammars and drafting."""

import gzip
import json
from itertools import product

import numpy as np
import pytest
from helpers import records

from fst_onnx._util.tokenizer import Tokenizer
from fst_onnx.engines.t5 import prompts
from fst_onnx.engines.t5.choices import TriggerGrammar
from fst_onnx.engines.t5.graphs import Batch, Table
from fst_onnx.engines.t5.habits import Habits
from fst_onnx.engines.t5.spans import ElementGrammar, Letters, role_trie
from fst_onnx.engines.t5.vocabulary import END, SPACE, Vocabulary
from fst_onnx.pipeline import plan
from fst_onnx.text.mending import mend
from fst_onnx.text.words import Sentence


def test_prompts_equal_upstreams(edge, shared):
    lines = records(
        gzip.decompress((shared / "reference/prompts-dev.jsonl.gz").read_bytes()).decode()
    )
    assert len(lines) == 328
    # The models are shown a stand-in for a web address.
    plain = [line for line in lines if not mend(line["text"]).changed]
    assert len(plain) > 320
    for line in plain:
        sentence = Sentence.read(line["text"])
        assert prompts.trigger_prompt(sentence) == line["trigger_prompt"]
        for trigger in line["triggers"]:
            word = sentence.starts.index(trigger["start"])
            hints, frame = (
                prompts.hints(edge.lexicon, sentence, word),
                edge.lexicon.frame(trigger["frame"]),
            )
            assert prompts.frame_prompt(sentence, word, hints) == trigger["frame_prompt"]
            assert prompts.elements_prompt(sentence, word, frame) == trigger["args_prompt"]


def test_drafting_changes_nothing_but_the_passes(edge, prose, monkeypatch):
    requests = [
        request for t in prose[:12] for request in plan([Sentence.read(t)], None, edge.lexicon)
    ]
    passes, feed = [], Batch.feed
    monkeypatch.setattr(Batch, "feed", lambda *given: passes.append(1) or feed(*given))
    drafted, drafted_passes = edge.pipeline.run(requests), len(passes)
    monkeypatch.setattr(edge.pipeline.engine, "guessing", False)
    assert edge.pipeline.run(requests) == drafted
    assert len(passes) - drafted_passes > 1.5 * drafted_passes


def walk(grammar, tokens):
    state = grammar.start
    for token in tokens:
        if token not in grammar.options(state):
            raise KeyError(token)
        state = grammar.advance(state, token)
    assert not grammar.options(state)
    return state


@pytest.mark.parametrize("marks", [[], [0, 4], [2, 7, 9], [3, 5, 6, 11]])
def test_the_trigger_grammar_spells_the_training_target(edge, marks):
    vocabulary = edge.pipeline.engine.vocabulary
    sentence = Sentence.read("Ana 's dogs really bark loudly at well - known men today .")
    grammar = TriggerGrammar(vocabulary, sentence, [False] * len(sentence), 0)
    assert walk(grammar, vocabulary.tokens(" " + prompts.marked(sentence, marks))).segment == 10


def element_grammar(edge, text, trigger):
    vocabulary = edge.pipeline.engine.vocabulary
    sentence, frame = Sentence.read(text), edge.lexicon.frame("Giving")
    habits = Habits(sentence.words, trigger, frame, "give.v")
    letters, trie = Letters(vocabulary, sentence), role_trie(vocabulary, frame)
    grammar = ElementGrammar(vocabulary, letters, habits, trie)
    return lambda output: walk(grammar, [*vocabulary.tokens(f" {output}"), END]).done


def test_elements_may_be_written_in_any_spacing(edge):
    read = element_grammar(edge, "John's dog, Rex, gave `` it '' away", 6)
    for spelling in "John 's dog , Rex", "John's dog, Rex":
        assert read(f"Donor = {spelling}") == (("Donor", 0, 4),)
    for spelling in "gave `` it", "gave it":
        assert read(f"Theme = {spelling}") == (("Theme", 6, 8),)


def test_a_role_may_occur_twice_but_text_may_not(edge):
    read = element_grammar(edge, "On Monday Ana gave tea at noon", 3)
    assert read("Time = On Monday | Time = at noon") == (("Time", 0, 1), ("Time", 5, 6))
    for bad in "Donor = Ana | Theme = Ana", "Donor = Bob", "Buyer = Ana", "Time = On Mon":
        with pytest.raises(KeyError):
            read(bad)


def test_special_token_names_stay_text(edge):
    vocabulary = edge.pipeline.engine.vocabulary
    tokens = vocabulary.tokens(" a </s> <pad> <extra_id_0>")
    assert not {0, END, vocabulary.id("<extra_id_0>")} & set(tokens)


def test_words_are_cut_as_the_library_cuts_them(edge, prose):
    model = json.loads((edge.folder / "tokenizer.json").read_bytes())["model"]
    library = Tokenizer(json.dumps({"version": "1.0", "model": model}))
    vocabulary = edge.pipeline.engine.vocabulary
    odd = ["日本語x語", "``a{{b", "😀", "Internațional" * 3]
    for word in [*" ".join(prose).split(), *edge.lexicon.frames, *odd]:
        assert vocabulary.tokens(word) == library.cut(word)
        assert vocabulary.tokens(f" {word}") == library.cut(SPACE + word)


def test_a_tokenizer_need_not_be_a_unigram_model(tmp_path):
    pieces = {piece: number for number, piece in enumerate(["x", "y", "z", SPACE, "a", "b", "ab"])}
    model = {"type": "BPE", "vocab": pieces, "merges": [["a", "b"]]}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    assert Vocabulary(tmp_path).prompt("aba") == [3, 6, 4, END]


def test_a_table_gives_its_rows_in_any_order(edge):
    values, scales = (np.load(edge.folder / f"embeddings{end}.npy") for end in ("", "-scales"))
    table = Table(edge.folder, "embeddings")
    for tokens in map(np.array, ([7, 3, 7], [len(values) - 1, 3, 0])):
        np.testing.assert_array_equal(table[tokens], values[tokens] * scales[tokens, None])


@pytest.mark.parametrize("unit", ["give.v", "gift.n", None])
def test_habits_have_an_answer_at_the_edges_of_a_sentence(edge, unit):
    for words in ["gave"], ["was", "gave"], ["gave", ",", "it", "."]:
        for trigger, last in product(range(len(words)), repeat=2):
            habits = Habits(words, trigger, edge.lexicon.frame("Giving"), unit)
            assert sum(habits.sequel(last)) <= 1
            for taken, role in product([None, last], ["Donor", "Time"]):
                assert 0 <= habits.opening(taken, role)[0] <= len(words)
