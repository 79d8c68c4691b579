"""Race upstream, CTranslate2 and optimum against fst-onnx on the same weights and sentences.

Needs Linux, the dev extra, and the NLTK corpora framenet_v17, wordnet and omw-1.4. The peers are
installed under benchmarks/.work on the first run.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from fst_onnx import Parser, framenet
from fst_onnx.benchmark import SAMPLE_PATH, machine
from fst_onnx.evaluation import score_parses
from fst_onnx.manifest import Manifest
from fst_onnx.models import Checkpoint, find_model
from fst_onnx.segment import sentences
from fst_onnx.sentence import Sentence

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
# Their pins conflict, so each has an environment of its own.
PEERS = {
    "upstream": ["frame-semantic-transformer==1.1.0"],
    "ctranslate2": ["ctranslate2", "transformers<5", "sentencepiece"],
    "optimum": ["optimum-onnx[onnxruntime]==0.1.0"],
}
BATCH_SIZES = (8, 16, 32, 64)
WARM_UP = ["The first sentence loads what is loaded late."]


def environment(name):
    python = WORK / f"env-{name}" / "bin" / "python"
    ready = python.with_name("ready")
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        for packages in (
            ["torch==2.13.0"],
            [*PEERS[name], "onnxruntime", "sentencex", "regex", "nltk"],
        ):
            subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        ready.touch()
    return python


def checkpoint_of(model):
    """The exported model's weights as a torch checkpoint, which is what the peers read."""
    folder = WORK / Manifest.read(find_model(model)).identity[:12] / "checkpoint"
    if not folder.exists():
        from fst_onnx_export.checkpoints import load

        loaded, staged = load(Checkpoint(str(model))), folder.with_suffix(".partial")
        loaded.model.save_pretrained(staged)
        loaded.tokenizer.save_pretrained(staged)
        loaded.inventory().save(staged)
        staged.rename(folder)
    return folder


def corpora_for_upstream():
    """Upstream looks for WordNet as zip files, and would otherwise try to download them."""
    folder = WORK / "nltk_data"
    for name in "wordnet", "omw-1.4":
        found = framenet.find_corpus(name)
        if isinstance(found, Path) and not (folder / "corpora" / f"{name}.zip").exists():
            shutil.make_archive(folder / "corpora" / name, "zip", found.parent, name)
    return os.pathsep.join(filter(None, [os.environ.get("NLTK_DATA"), str(folder)]))


class Runner:
    """A contestant's process, held to `cores` cores."""

    def __init__(self, stack, name, model, cores):
        is_peer = name in (*PEERS, "greedy")
        python = (
            environment({"greedy": "ctranslate2"}.get(name, name)) if is_peer else sys.executable
        )
        weights = checkpoint_of(model) if is_peer else model if name == "t5" else name
        variables = {"PYTHONPATH": str(HERE.parent), "NLTK_DATA": corpora_for_upstream()}
        variables |= {"OMP_NUM_THREADS": str(cores), "TOKENIZERS_PARALLELISM": "false"}
        if "avx512" in Path("/proc/cpuinfo").read_text():
            variables["CT2_FORCE_CPU_ISA"] = "AVX512"
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        self.log = WORK / f"{name}.log"
        self.process = stack.enter_context(
            subprocess.Popen(
                [python, HERE / "runners.py", name if is_peer else "ours", weights, str(cores)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(self.log.open("w")),
                text=True,
                env=os.environ | variables,
                preexec_fn=lambda: os.sched_setaffinity(0, allowed),
            )
        )
        self(WARM_UP)

    def __call__(self, texts, batch=64):
        print(json.dumps({"texts": texts, "batch": batch}), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            sys.exit(f"a contestant failed; see {self.log}")
        answer = json.loads(line)
        return answer["seconds"], answer["parses"]


def spread(items, count):
    return [items[i * len(items) // count] for i in range(min(count, len(items)))]


def f1(parses, gold):
    scores = score_parses([list(map(tuple, parse)) for parse in parses], gold, Parser().lexicon)
    return [round(score.f1, 4) for score in scores.values()]


def latency(runners, texts):
    """Milliseconds for each text, one at a time. The contestants take turns, a few texts each."""
    times, parses = {name: [] for name in runners}, {name: [] for name in runners}
    for start in range(0, len(texts), 10):
        for name, runner in runners.items():
            for text in texts[start : start + 10]:
                seconds, (parse,) = runner([text])
                times[name].append(1000 * seconds)
                parses[name].append(parse)
    return times, parses


def race(options, cores):
    test = framenet.read_split("test")
    single, corpus = spread(test, options.single), spread(test[1:], options.corpus)
    prose = SAMPLE_PATH.read_text(encoding="utf-8")
    prose = spread([prose[a:b] for a, b in sentences(prose)], options.single // 2)
    with ExitStack() as stack:
        runners = {name: Runner(stack, name, options.model, cores) for name in options.contestants}
        times, parses = latency(runners, [s.text for s in single])
        prose_times, _ = latency(runners, prose)
        short = [len(Sentence.read(s.text)) <= 20 for s in single]
        rows = {}
        for name, runner in runners.items():
            kinds = {
                "single": times[name],
                "short": [t for t, is_short in zip(times[name], short, strict=True) if is_short],
                "long": [t for t, is_short in zip(times[name], short, strict=True) if not is_short],
                "prose": prose_times[name],
            }
            row = {kind: round(sum(ms) / max(len(ms), 1), 2) for kind, ms in kinds.items()}
            row["single_f1"] = f1(parses[name], single)
            if name != "upstream":  # It would take longer than all the others together.
                trial = [s.text for s in spread(framenet.read_split("dev"), 24)]
                sizes = BATCH_SIZES if name in PEERS else BATCH_SIZES[:1]
                batch = min(sizes, key=lambda size, run=runner: run(trial, size)[0])
                seconds, found = runner([s.text for s in corpus], batch)
                row |= {
                    "corpus": round(1000 * seconds / len(corpus), 2),
                    "corpus_f1": f1(found, corpus),
                }
                row |= {"batch": batch} if name in PEERS else {}
            rows[name] = row
            print(f"{cores} cores, {name}: {row}", flush=True)
    return rows


def accuracy(options):
    """End-to-end dev F1 of unconstrained greedy fp32 decoding, and ours."""
    dev = framenet.read_split("dev")
    with ExitStack() as stack:
        for name in "greedy", "t5":
            _, parses = Runner(stack, name, options.model, max(options.cores))(
                [s.text for s in dev], 32
            )
            print(name, f1(parses, dev), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="edge", help="a T5 model: a name or an exported folder")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--single", type=int, default=40, help="sentences timed one at a time")
    parser.add_argument("--corpus", type=int, default=200, help="sentences timed as a corpus")
    parser.add_argument("--contestants", nargs="+", default=[*PEERS, "t5", "fast"])
    parser.add_argument("--accuracy", action="store_true", help=accuracy.__doc__)
    parser.add_argument("--chart", type=Path, help="draw the first race's chart to this SVG file")
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    if options.accuracy:
        accuracy(options)
        return
    results = {cores: race(options, cores) for cores in options.cores}
    report = {"machine": machine(), "ms_per_sentence": results}
    (WORK / "race.json").write_text(json.dumps(report, indent=1))
    if options.chart:
        from chart import draw

        options.chart.write_text(draw(results[options.cores[0]], options.model), encoding="utf-8")


if __name__ == "__main__":
    main()
