"""Accuracy on annotations that others made, and the two errors of the test for English.

    python benchmarks/outside.py FOLDER [--half tune] [-m MODEL]...

FOLDER holds NAME.LANGUAGE.jsonl.gz files in the form that `parse` writes. Their odd-numbered
records are for tuning, and the even-numbered ones for reporting.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

from fst_onnx import Parser
from fst_onnx.text.language import is_foreign
from fst_onnx.text.sentences import sentences
from fst_onnx.text.words import Sentence

SURE = 0.8


def read(path, half):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines][half == "report" :: 2]


def overlap(ours, theirs):
    return ours.start < theirs["end"] and theirs["start"] < ours.end


def accuracy(parser, records):
    """The sets mark only some triggers, so only frames on a gold trigger can be judged."""
    count = Counter()
    for record, result in zip(records, parser.parse_many(r["text"] for r in records), strict=True):
        for gold in record["frames"]:
            if gold.get("agreed") is False:
                continue
            on_it = [f for f in result.frames if any(overlap(s, gold["trigger"]) for s in f.spans)]
            right = next((frame for frame in on_it if frame.name == gold["name"]), None)
            is_sure = any(frame.score >= SURE for frame in on_it)
            count.update(gold=1, framed=bool(on_it), right=bool(right), sure=is_sure)
            count["sure and wrong"] += is_sure and not right
            if record.get("roles") != "none":
                ours = (right or on_it[0]).elements if on_it else []
                count["elements"] += len(ours) + len(gold["elements"])
                pairs = [
                    (i, j)
                    for i, one in enumerate(ours if right else ())
                    for j, other in enumerate(gold["elements"])
                    if one.name == other["name"] and overlap(one, other)
                ]
                count["matched"] += sum(len(set(side)) for side in zip(*pairs, strict=True))
    shares = ("right", "gold"), ("right", "framed"), ("matched", "elements")
    return [count[a] / max(count[b], 1) for a, b in (*shares, ("sure and wrong", "sure"))]


def skipped(paths, half):
    texts = [record["text"] for path in paths for record in read(path, half)]
    found = [is_foreign(Sentence.read(t, *bounds).words) for t in texts for bounds in sentences(t)]
    return f"{sum(found)} of {len(found)}"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path)
    options.add_argument("--half", choices=["tune", "report"], default="report")
    options.add_argument("-m", "--model", action="append")
    options.add_argument("--lexicon", default="extended")
    given = options.parse_args()
    every = [path for path in sorted(given.folder.glob("*.jsonl.gz")) if "cues" not in path.name]
    english = [path for path in every if ".en." in path.name]
    print("| Model | Set | Found | Right | Element F1 | Wrong when sure |")
    for model in given.model or ["fast", "edge"]:
        parser = Parser(model, lexicon=given.lexicon)
        for path in english:
            figures = " | ".join(f"{x:.3f}" for x in accuracy(parser, read(path, given.half)))
            print(f"| {model} | {path.name.removesuffix('.jsonl.gz')} | {figures} |")
    print("English sentences skipped:", skipped(english, given.half))
    print("Other sentences skipped:", skipped(sorted(set(every) - set(english)), given.half))


if __name__ == "__main__":
    main()
