"""CPU time and memory on ten times the input, and of each output format against the API."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from fst_onnx.text.sample import SAMPLE_PATH

PEAK = """import atexit
from fst_onnx.evaluation.timing import peak_memory
atexit.register(lambda: print(peak_memory()))
"""
COMMAND = PEAK + "from fst_onnx.cli import main; main()"
API = (
    PEAK
    + "import sys, fst_onnx\n"
    + "for _ in fst_onnx.Parser('fast').parse_many(open(sys.argv[1], encoding='utf-8')): pass"
)


def measure(title, code, *arguments):
    started = sum(os.times()[2:4])
    printed = subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)])
    seconds = sum(os.times()[2:4]) - started
    print(f"{title:32}{seconds:7.2f} s{json.loads(printed):7.0f} MB", flush=True)


def main(folder):
    def parse(title, source, kind, *options):
        target = "-o", folder / f"out.{kind}", "--overwrite"
        measure(title, COMMAND, "parse", "-m", "fast", "-i", source, *target, *options)

    prose = SAMPLE_PATH.read_text(encoding="utf-8")
    for times in 1, 10:
        source = folder / "in.txt"
        # Each copy is dated, as a batch would parse repeated sentences only once.
        copies = (re.sub(r"(?<=[a-z]{3})(?=[.?!])", f" in {2000 + n}", prose) for n in range(times))
        source.write_text("".join(copies), encoding="utf-8")
        parse(f"{times} copies, many items", source, "jsonl")
        parse(f"{times} copies, one item", source, "jsonl", "--unit", "file")
    measure("API", API, source)
    for kind in "txt", "csv", "conllu", "html":
        parse(f"to {kind}", source, kind)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
