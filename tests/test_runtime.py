"""Batches, threads and the stemmers."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

from fst_onnx.lexicon import bare, stem
from fst_onnx.runtime import cut_batches, run_batches


@given(st.lists(st.integers(1, 300)), st.integers(1, 500), st.integers(1, 4), st.booleans())
def test_batches_hold_each_row_once_and_keep_to_the_budget(lengths, budget, threads, same):
    batches = cut_batches(lengths, budget=budget, threads=threads, same_length=same)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    for batch in batches:
        own = {lengths[row] for row in batch}
        assert (len(batch) - 1) * max(own) < budget
        assert len(own) == 1 or not same


def test_threads_share_the_work_evenly():
    assert [len(batch) for batch in cut_batches([10] * 12, budget=50, threads=2)] == [3] * 4


def test_an_error_in_another_thread_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(rows):
        both.wait()
        if threading.current_thread() is not caller:
            raise OverflowError
        return rows

    with pytest.raises(OverflowError):
        run_batches(work, "ab", [1, 1], budget=1, threads=2)


def test_stems_equal_nltks(prose):
    stemmers = PorterStemmer(), LancasterStemmer(), SnowballStemmer("english")
    for word in filter(None, map(bare, " ".join(prose).split())):
        assert stem(word) == {stemmer.stem(word) for stemmer in stemmers}
