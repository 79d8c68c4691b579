"""Run ONNX graphs on several cores."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .errors import InputError, ModelError

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # Beyond this the threads mostly wait for Python's lock; use processes.


class Graph:
    """A session that runs on its caller's thread.

    It has no pool of its own, so it uses no CPU when idle, and callers can run it side by side.
    """

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for every input shape.
        # The graphs were optimized at export.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions have no common base.
            reason = " ".join(str(error).split())
            raise ModelError(f"{path}: ONNX Runtime cannot open it: {reason}") from error

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs


def thread_count(threads: int | None) -> int:
    """The count asked for or, by default, the CPUs that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _MOST_THREADS)
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def run_batches(
    work: Callable[[list[T]], Iterable[R]],
    rows: Sequence[T],
    lengths: Sequence[int],
    *,
    budget: int,
    threads: int,
    same_length: bool = False,
) -> list[R]:
    """Run `work` on batches of like length, a batch to a thread, and answer in `rows`' order.

    The lengths in a batch add up to about `budget`, or less if a thread would be left idle.
    """
    budget = min(budget, -(-sum(lengths) // threads))
    batches: list[list[int]] = []
    used = budget
    for row in sorted(range(len(rows)), key=lengths.__getitem__, reverse=True):
        if used >= budget or (same_length and lengths[row] != lengths[batches[-1][0]]):
            batches.append([])
            used = 0
        batches[-1].append(row)
        used += lengths[row]

    def run(batch: list[int]) -> list[tuple[int, R]]:
        return list(zip(batch, work([rows[row] for row in batch]), strict=True))

    if threads == 1 or len(batches) < 2:
        done = list(map(run, batches))
    else:
        with ThreadPoolExecutor(threads) as pool:
            done = list(pool.map(run, batches))
    answers = dict(pair for pairs in done for pair in pairs)
    return [answers[row] for row in range(len(rows))]
