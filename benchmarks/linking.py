"""The linker's recall table and speed: python benchmarks/linking.py FILE... [--fit]

With --fit, print the weights of the clause method that best fit the first file's dev part.
"""

import argparse
import time

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fst_onnx.linking import Linker, read_case_frames
from fst_onnx.linking.evaluation import evaluate
from fst_onnx.linking.methods import METHODS


def fit(records):
    linker = Linker()
    pairs = [(record, query) for record, query in linker.queries(records) if query]
    features = np.array([linker.method.features(query) for _, query in pairs], np.float64)
    gold = np.array([[r.gold_frames.get(name, 0) for name in linker.index.names] for r, _ in pairs])
    # A few verbs have hundreds of occurrences, and would otherwise decide everything.
    gold = gold / np.sqrt(gold.sum(1, keepdims=True).clip(1))

    def loss(weights):
        return -(gold * log_softmax(features @ weights, 1)).sum() / gold.sum()

    return minimize(loss, linker.method.WEIGHTS.tolist()).x.round(2).tolist()


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("files", nargs="+")
    options.add_argument("--split", default="test")
    options.add_argument("--fit", action="store_true")
    arguments = options.parse_args()
    if arguments.fit:
        print(fit([r for r in read_case_frames(arguments.files[0]) if r.split == "dev"]))
        return
    for path in arguments.files:
        records = [r for r in read_case_frames(path) if r.split == arguments.split]
        print(f"\n{path}, {arguments.split}, {len(records)} case frames")
        for method in METHODS:
            scores = evaluate(Linker(method), records).values()
            linker = Linker(method, threads=1)
            rates = []
            for _ in "cold", "cached":
                started = time.perf_counter()
                rates.append(len(list(linker.link_many(records))) / (time.perf_counter() - started))
            figures = [f"{score:.3f}" for score in scores] + [f"{rate:.0f}" for rate in rates]
            print(f"| `{method}` | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
