"""Prompts, grammars and drafting."""

import gzip

import pytest
from conftest import records

from fst_onnx.parser import plan
from fst_onnx.results import Bounds
from fst_onnx.sentence import Sentence
from fst_onnx.t5 import prompts
from fst_onnx.t5.choices import TriggerGrammar
from fst_onnx.t5.graphs import Batch
from fst_onnx.t5.spans import ElementGrammar, Letters, role_trie
from fst_onnx.t5.vocabulary import END


def test_prompts_equal_upstreams(edge, shared):
    lines = records(
        gzip.decompress((shared / "reference/prompts-dev.jsonl.gz").read_bytes()).decode()
    )
    assert len(lines) == 328
    for line in lines:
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
    jobs = [job for t in prose[:12] for job in plan(t, [Bounds(0, len(t))], None, edge.lexicon)]
    passes, feed = [], Batch.feed
    monkeypatch.setattr(Batch, "feed", lambda *given: passes.append(1) or feed(*given))
    drafted, drafted_passes = edge.pipeline.run(jobs), len(passes)
    monkeypatch.setattr(edge.pipeline.engine, "guessing", False)
    assert edge.pipeline.run(jobs) == drafted
    assert len(passes) - drafted_passes > 1.5 * drafted_passes


def walk(grammar, tokens):
    state = grammar.start
    for token in tokens:
        state = grammar.options(state)[token]
    assert not grammar.options(state)
    return state


@pytest.mark.parametrize("marks", [[], [0, 4], [2, 7, 9], [3, 5, 6, 11]])
def test_the_trigger_grammar_spells_the_training_target(edge, marks):
    vocabulary = edge.pipeline.engine.vocabulary
    sentence = Sentence.read("Ana 's dogs really bark loudly at well - known men today .")
    grammar = TriggerGrammar(vocabulary, sentence, [False] * len(sentence))
    assert walk(grammar, vocabulary.tokens(" " + prompts.marked(sentence, marks))).segment == 10


def element_grammar(edge, text, trigger):
    vocabulary = edge.pipeline.engine.vocabulary
    letters, trie = (
        Letters(vocabulary, Sentence.read(text)),
        role_trie(vocabulary, edge.lexicon.frame("Giving")),
    )
    grammar = ElementGrammar(vocabulary, letters, trigger, trie)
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
