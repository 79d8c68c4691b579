"""Run ONNX graphs on several cores."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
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
        options.enable_mem_reuse = False  # It would hold a large buffer until a later use.
        options.add_session_config_entry("session.use_env_allocators", "1")
        _share_arena()
        # The graphs were optimized at export.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions have no common base.
            reason = " ".join(str(error).split())
            raise ModelError(f"{path}: ONNX Runtime cannot open it: {reason}") from error
        # The weights have been repacked, and glibc would hold on to the memory of the originals.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs

    def fill(self, outputs: Mapping[str, NDArray[Any]], inputs: Mapping[str, NDArray[Any]]) -> None:
        """Run, and write the outputs into contiguous arrays of the right shapes."""
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name, array in outputs.items():
            binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        self._session.run_with_iobinding(binding)


@cache
def _share_arena() -> None:
    """One pool of working memory for all graphs, which would each keep their own peak."""
    kind, memory = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    with suppress(RuntimeError):  # The program has registered its own, and that will do.
        onnxruntime.create_and_register_allocator(
            onnxruntime.OrtMemoryInfo("Cpu", kind, 0, memory), onnxruntime.OrtArenaCfg({})
        )


def thread_count(threads: int | None) -> int:
    """The count asked for or, by default, the CPUs that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _MOST_THREADS)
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


def run_batches(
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

    # The caller works too, as malloc keeps a heap for each thread that does.
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(drain) for _ in range(min(threads, len(batches)) - 1)]
        drain()
    for other in others:
        other.result()
    return [answers[row] for row in range(len(rows))]
