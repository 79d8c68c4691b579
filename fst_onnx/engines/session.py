"""ONNX Runtime's sessions. No other module imports that library."""

import ctypes
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ..errors import ModelError

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int64]

_PROVIDERS = ["CPUExecutionProvider"]

# If the host program imported the library before us, ORT_DISABLE_TELEMETRY came too late. This
# still stops the events that would describe our models and their runs.
onnxruntime.disable_telemetry_events()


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
            self._session = onnxruntime.InferenceSession(path, options, _PROVIDERS)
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


def optimize(source: Path, target: Path) -> None:
    """Write a graph with its operators fused, so that opening it later takes no such work."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # The next level up would lay the graph out for this machine's CPU only.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, _PROVIDERS)


@cache
def _share_arena() -> None:
    """One pool of working memory for all graphs, which would each keep their own peak."""
    kind, memory = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    with suppress(RuntimeError):  # The program has registered its own, and that will do.
        onnxruntime.create_and_register_allocator(
            onnxruntime.OrtMemoryInfo("Cpu", kind, 0, memory), onnxruntime.OrtArenaCfg({})
        )
