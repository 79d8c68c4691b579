"""Share rows of work among threads, in batches of like length."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..errors import InputError

_MOST_THREADS = 8  # Beyond this the threads mostly wait for Python's lock; use processes.


def thread_count(threads: int | None) -> int:
    """The count asked for or, by default, the CPUs that this process may use."""
    if threads is None:
        return min(os.process_cpu_count() or 1, _MOST_THREADS)
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def cut_batches(
    lengths: Sequence[int], *, budget: int, threads: int = 1, same_length: bool = False
) -> list[list[int]]:
    """Group row numbers by length, longest first, into batches that threads can share evenly.

    Padded to its longest row, a batch is larger than `budget` by less than one row.
    """
    total = sum(lengths)
    share = total / threads / max(1, -(-total // (budget * threads)))
    batches: list[list[int]] = []
    used, width = total, 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        full = used >= share or len(batches[-1]) * width >= budget
        if full or (same_length and lengths[row] != width):
            batches.append([])
            used, width = 0, lengths[row]
        batches[-1].append(row)
        used += lengths[row]
    return batches


def run_batches[T, R](
    work: Callable[[list[T]], Iterable[R]],
    rows: Sequence[T],
    lengths: Sequence[int],
    *,
    budget: int,
    threads: int,
    same_length: bool = False,
) -> list[R]:
    """Run `work` on batches of like length, a batch to a thread, and answer in `rows`' order."""
    batches = cut_batches(lengths, budget=budget, threads=threads, same_length=same_length)
    waiting, answers = iter(batches), dict[int, R]()

    def drain() -> None:
        try:
            for batch in waiting:
                answers.update(zip(batch, work([rows[row] for row in batch]), strict=True))
        finally:
            deque(waiting, 0)  # After an error or Ctrl-C, no thread starts another batch.

    # The calling thread takes batches too. One thread fewer is one malloc heap fewer.
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(drain) for _ in range(min(threads, len(batches)) - 1)]
        drain()
    for other in others:
        other.result()
    return [answers[row] for row in range(len(rows))]
