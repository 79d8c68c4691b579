"""Linking with the real multilingual encoder, which is exported on first use."""

import pytest
from helpers import missing

from fst_onnx import CaseFrame, Linker, ModelError
from fst_onnx.linking import read_case_frames
from fst_onnx.linking.evaluation import evaluate


@pytest.fixture(scope="module")
def linker():
    try:
        return Linker(top=100)
    except ModelError as error:
        missing(f"the multilingual encoder: {error}")


def test_the_posters_example(linker, shared):
    (example,) = read_case_frames(shared / "linking" / "kcf_poster_example.jsonl")
    (link,) = (link for link in linker.link(example).links[:3] if link.frame == "Cause_to_fragment")
    assert link.alignment == {"ga": "Agent", "wo": "Whole_patient", "de": "Instrument"}


def test_the_default_beats_the_published_method(linker, shared):
    dev = [
        r for r in read_case_frames(shared / "linking/lv_by_pattern.jsonl.gz") if r.split == "dev"
    ]
    ours, published = evaluate(linker, dev), evaluate(Linker("all-elements"), dev)
    assert ours["recall@1"] > published["recall@1"] + 0.05
    assert ours["recall@1"] > 0.42
    assert ours["alignment_accuracy"] > 0.7
    bare = [CaseFrame(r.predicate, r.cases, r.id, r.language) for r in dev[:20]]
    assert list(map(Linker(top=100).link, bare)) == list(linker.link_many(dev[:20]))
