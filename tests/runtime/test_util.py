"""Batches, threads, sampling and staging."""

import threading
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fst_onnx._util.sampling import spread
from fst_onnx._util.staging import staged
from fst_onnx._util.threads import cut_batches, run_batches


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


@pytest.mark.parametrize("count", [1, 2, 7, 51, 60, 99])
def test_a_sample_is_spread_over_the_whole_at_every_size(count):
    sample = spread(range(100), count)
    gaps = [after - before for before, after in pairwise([-1, *sample, 100])]
    assert len(sample) == count
    assert 0 < min(gaps) <= max(gaps) <= 100 / count + 1


def test_a_sample_is_at_most_everything():
    assert spread("abc", None) == spread("abc", 9) == ["a", "b", "c"]
    assert spread("", 3) == []


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "file"
    target.write_text("old")
    with pytest.raises(OverflowError), staged(target) as partial:
        partial.write_text("half")
        raise OverflowError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with staged(tmp_path, merge=True) as partial:
        (partial / "file").write_text("new")
        assert target.read_text() == "old"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]
