"""Measure a model on this device: latency, throughput, cold start and memory."""

import json
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ..corpus.inputs import read_items
from ..errors import InputError
from ..formats.base import ReadOptions
from ..parser import Parser
from ..text.items import checked_text
from ..text.sample import SAMPLE_PATH
from ..text.sentences import sentences
from ..text.words import Sentence

_LENGTHS = {"1-10 words": 10, "11-25 words": 25, "26+ words": sys.maxsize}
_COLD_RUNS = 5
_CHILD = """
import atexit, sys
from fst_onnx.evaluation.timing import peak_memory
atexit.register(lambda: print(peak_memory(), file=sys.stderr))
from fst_onnx.cli import main
main()
"""


def benchmark(parser: Parser, *, path: Path | None = None, limit: int = 300) -> dict[str, Any]:
    """Time the first `limit` sentences of a corpus file, or of the built-in sample.

    Times are in milliseconds and sizes in MB. Memory is None where the system cannot tell.
    """
    texts = (checked_text(item.text) for item in read_items([path or SAMPLE_PATH], ReadOptions()))
    sample = list(islice((text[a:b] for text in texts for a, b in sentences(text)), limit))
    if not sample:
        raise InputError(f"{path} holds no sentences")
    cold = _cold_start(parser)
    pipeline = parser.pipeline
    parser.parse("This sentence warms the model up.")
    before = dict(pipeline.seconds)
    by_length: dict[str, list[float]] = {name: [] for name in (*_LENGTHS, "all")}
    for sentence in sample:
        started = perf_counter()
        parser.parse(sentence)
        elapsed = 1000 * (perf_counter() - started)
        size = len(Sentence.read(sentence))
        by_length[next(name for name, most in _LENGTHS.items() if size <= most)].append(elapsed)
        by_length["all"].append(elapsed)
    stages = {s: 1000 * (t - before[s]) / len(sample) for s, t in pipeline.seconds.items()}

    fresh = Parser(parser.folder, threads=parser.threads)  # It has not yet met these words.
    fresh.parse("This sentence warms the model up.")
    started = perf_counter()
    rate = sum(1 for _ in fresh.parse_many(sample)) / (perf_counter() - started)
    return {
        "sentences": len(sample),
        "threads": parser.threads,
        "latency_ms": {name: _percentiles(times) for name, times in by_length.items() if times},
        "stage_ms": stages,
        "sentences_per_second": rate,
        **cold,
        "corpus_peak_mb": _run_parse(parser, [], "\n".join(sample))[1],
        "folder_mb": sum(path.stat().st_size for path in parser.folder.iterdir()) / 1e6,
        "machine": machine(),
    }


def machine() -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "cpu": f"{names[0] if names else platform.processor()} ({platform.machine()})",
        "cores": str(os.cpu_count()),
        "system": platform.system(),
        "python": platform.python_version(),
        **{name: version(name) for name in ("fst-onnx", "onnxruntime", "tokenizers", "numpy")},
    }


def peak_memory() -> str:
    """This process's peak resident memory in MB, as JSON."""
    if sys.platform == "linux":  # There, ru_maxrss would count the memory of the parent too.
        lines = Path("/proc/self/status").read_text().splitlines()
        peak = next(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM"))
    elif sys.platform == "darwin":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    else:
        peak = None
    return json.dumps(peak)


def _percentiles(times: list[float]) -> dict[str, float]:
    p50, p95, p99 = np.percentile(times, [50, 95, 99]).tolist()
    return {
        "count": len(times),
        "mean": sum(times) / len(times),
        "p50": p50,
        "p95": p95,
        "p99": p99,
    }


def _cold_start(parser: Parser) -> dict[str, Any]:
    ours, imports = [], []
    for _ in range(_COLD_RUNS):
        ours.append(_run_parse(parser, ["Jaclyn gave the box to Mark."], ""))
        started = perf_counter()
        subprocess.run([sys.executable, "-c", "import onnxruntime, tokenizers, click"], check=True)
        imports.append(1000 * (perf_counter() - started))
    return {
        "cold_start_ms": float(np.median([time for time, _ in ours])),
        "imports_ms": float(np.median(imports)),
        "cold_start_peak_mb": ours[-1][1],
    }


def _run_parse(parser: Parser, arguments: list[str], stdin: str) -> tuple[float, float | None]:
    """The time and peak memory of the real command, from process start to exit."""
    options = ["-m", str(parser.folder), "--threads", str(parser.threads), "--input-format", "text"]
    command = [sys.executable, "-c", _CHILD, "parse", *options, *arguments]
    started = perf_counter()
    done = subprocess.run(
        command, input=stdin.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
    )
    return 1000 * (perf_counter() - started), json.loads(done.stderr.split()[-1])
