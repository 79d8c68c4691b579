"""Run each contestant in processes of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environments import HERE, WORK

from fst_onnx._util.corpora import find_corpus
from fst_onnx._util.staging import staged
from fst_onnx.models.catalog import resolve
from fst_onnx.models.manifest import Manifest
from fst_onnx.models.store import find_model

WARM_UP = ["The first sentence loads what is loaded late."]


def checkpoint_of(model):
    """The exported model's weights as a torch checkpoint, which is what the peers read."""
    folder = WORK / Manifest.read(find_model(model)).identity[:12] / "checkpoint"
    if not folder.exists():
        from fst_onnx_export.checkpoints import load

        loaded = load(resolve(model))
        with staged(folder) as partial:
            loaded.model.save_pretrained(partial)
            loaded.tokenizer.save_pretrained(partial)
            loaded.inventory().save(partial)
    return folder


def corpora_for_upstream():
    """Upstream looks for WordNet as zip files, and would otherwise try to download them."""
    folder = WORK / "nltk_data"
    for name in "wordnet", "omw-1.4":
        found = find_corpus(name)
        if isinstance(found, Path) and not (folder / "corpora" / f"{name}.zip").exists():
            shutil.make_archive(folder / "corpora" / name, "zip", found.parent, name)
    return os.pathsep.join(filter(None, [os.environ.get("NLTK_DATA"), str(folder)]))


def layouts(name, cores):
    """The ways that a contestant can use the cores: (runner, processes, threads in each)."""
    if cores == 1 or name not in ("ctranslate2", "optimum"):
        return [(name, 1, cores)]
    inside = [("ctranslate2_intra", 1, cores)] if name == "ctranslate2" else []
    return [(name, cores, 1), (name, 1, cores), *inside]


class Contestant:
    """Processes that share out the texts of each request, held to the same cores."""

    def __init__(self, stack, weights, runner, processes, threads):
        self.layout = f"{runner}: {processes} x {threads} threads"
        variables = {"NLTK_DATA": corpora_for_upstream()}
        variables |= {"OMP_NUM_THREADS": str(threads), "TOKENIZERS_PARALLELISM": "false"}
        if "avx512" in Path("/proc/cpuinfo").read_text():
            variables["CT2_FORCE_CPU_ISA"] = "AVX512"
        allowed = sorted(os.sched_getaffinity(0))[: processes * threads]
        self._log, self._processes = WORK / f"{runner}.log", []
        for _ in range(processes):
            process = subprocess.Popen(
                [sys.executable, HERE / "runners.py", runner, weights, str(threads)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(self._log.open("w")),
                text=True,
                env=os.environ | variables,
                preexec_fn=lambda: os.sched_setaffinity(0, allowed),
            )
            self._processes.append(stack.enter_context(process))
            self(WARM_UP * len(self._processes))  # One by one, as the first converts the weights.

    def __call__(self, texts, batch=64):
        """The seconds that the slowest process took, and an answer for each text."""
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        busy = self._processes[: len(texts)]
        shares = [sorted(order[start :: len(busy)]) for start in range(len(busy))]
        for process, share in zip(busy, shares, strict=True):
            request = {"texts": [texts[index] for index in share], "batch": batch}
            print(json.dumps(request), file=process.stdin, flush=True)
        seconds, parses = 0, {}
        for process, share in zip(busy, shares, strict=True):
            if not (line := process.stdout.readline()):
                sys.exit(f"a contestant failed; see {self._log}")
            answer = json.loads(line)
            seconds = max(seconds, answer["seconds"])
            parses.update(zip(share, answer["parses"], strict=True))
        return seconds, [parses[index] for index in range(len(texts))]
