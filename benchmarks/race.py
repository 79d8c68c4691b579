"""Race upstream, CTranslate2 and optimum against fst-onnx on the same weights and sentences.

Needs Linux, the dev extra, and the NLTK corpora framenet_v17, wordnet and omw-1.4. The peers are
installed under benchmarks/.work on the first run.
"""

import argparse
import json
import os
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

import base_size
import limit
from chart import draw
from contestants import Contestant, checkpoint_of, layouts
from environments import PEERS, WORK

from fst_onnx._util.sampling import spread
from fst_onnx.datasets import framenet
from fst_onnx.evaluation.scoring import Found, score_parses
from fst_onnx.evaluation.timing import machine
from fst_onnx.models.store import open_inventory
from fst_onnx.text.sample import sample_sentences
from fst_onnx.text.words import Sentence

BATCH_SIZES = (8, 16, 32, 64)
PARTS = ("race", "base", "limit")


def enter(stack, name, model, cores):
    """A contestant in each of its layouts."""
    if name in (*PEERS, "greedy"):
        return [Contestant(stack, checkpoint_of(model), *one) for one in layouts(name, cores)]
    return [Contestant(stack, model if name == "t5" else name, "ours", 1, cores)]


def f1(parses, gold):
    found = [[Found(*one) for one in parse] for parse in parses]
    scores = score_parses(found, gold, open_inventory("edge").lexicon)
    return [round(score.f1, 4) for score in scores.values()]


def fastest(settings, seconds):
    return min(settings, key=seconds) if len(settings) > 1 else settings[0]


def latency(contestants, texts, upstream_count):
    """Milliseconds and a parse for each text's number. The contestants take turns, a few each."""
    times, parses = {name: {} for name in contestants}, {name: {} for name in contestants}
    numbers = range(len(texts))
    # Upstream's few are spread over the lengths, on which its time depends most.
    by_length = sorted(numbers, key=lambda number: len(texts[number]))
    few = spread(by_length, upstream_count)
    for start in numbers[::10]:
        for name, contestant in contestants.items():
            for number in numbers[start : start + 10]:
                if name != "upstream" or number in few:
                    seconds, (parses[name][number],) = contestant([texts[number]])
                    times[name][number] = 1000 * seconds
    return times, parses


def one_at_a_time(entered, options, trial):
    gold = spread(framenet.read_split("test"), options.single)
    prose = spread(sample_sentences(), options.single // 2)
    best = {
        name: fastest(ways, lambda way: sum(way([text])[0] for text in trial[::4]))
        for name, ways in entered.items()
    }
    times, parses = latency(best, [s.text for s in gold], options.upstream)
    prose_times, _ = latency(best, prose, options.upstream // 2)
    short = {i for i, s in enumerate(gold) if len(Sentence.read(s.text)) <= 20}
    rows = {}
    for name, own in times.items():
        kinds = {
            "single": own.values(),
            "short": [ms for i, ms in own.items() if i in short],
            "long": [ms for i, ms in own.items() if i not in short],
            "prose": prose_times[name].values(),
        }
        rows[name] = row = {kind: round(mean(ms), 2) for kind, ms in kinds.items() if ms}
        row["single_f1"] = f1(parses[name].values(), [gold[i] for i in own])
        row |= {"single_sentences": len(own), "single_layout": best[name].layout}
        for kind, timed in ("single", times), ("prose", prose_times):
            if timed[name] and "t5" in timed:  # Over the sentences that both parsed.
                ours = sum(timed["t5"][i] for i in timed[name])
                row[f"{kind}_over_t5"] = round(sum(timed[name].values()) / ours, 3)
    return rows


def as_a_corpus(name, ways, gold, trial):
    sizes = BATCH_SIZES if name in PEERS else BATCH_SIZES[:1]
    batch = fastest(sizes, lambda size: ways[0](trial, size)[0])
    best = fastest(ways, lambda way: way(trial, batch)[0])
    seconds, parses = best([s.text for s in gold], batch)
    row = {"corpus": round(1000 * seconds / len(gold), 2), "corpus_f1": f1(parses, gold)}
    return row | {"corpus_layout": best.layout} | ({"batch": batch} if name in PEERS else {})


def race(options, cores):
    corpus = spread(framenet.read_split("test")[1:], options.corpus)
    trial = [s.text for s in spread(framenet.read_split("dev"), options.trial)]
    with ExitStack() as stack:
        entered = {name: enter(stack, name, options.model, cores) for name in options.contestants}
        rows = one_at_a_time(entered, options, trial)
        for name, row in rows.items():
            if name != "upstream":  # It would take longer than all the others together.
                row |= as_a_corpus(name, entered[name], corpus, trial)
    for name, row in rows.items():
        if "corpus" in row and "t5" in rows:
            row["corpus_over_t5"] = round(row["corpus"] / rows["t5"]["corpus"], 3)
        print(f"{cores} cores, {name}: {row}", flush=True)
    return rows


def accuracy(options):
    """End-to-end dev F1 of unconstrained greedy fp32 decoding, and ours."""
    dev = framenet.read_split("dev")
    with ExitStack() as stack:
        for name in "greedy", "t5":
            (contestant,) = enter(stack, name, options.model, max(options.cores))
            print(name, f1(contestant([s.text for s in dev], 32)[1], dev), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="edge", help="a T5 model: a name or an exported folder")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--single", type=int, default=30, help="sentences timed one at a time")
    parser.add_argument("--upstream", type=int, default=5, help="how many of them upstream parses")
    parser.add_argument("--corpus", type=int, default=150, help="sentences timed as a corpus")
    parser.add_argument("--trial", type=int, default=24, help="dev sentences that choose settings")
    parser.add_argument("--contestants", nargs="+", default=[*PEERS, "t5", "fast"])
    parser.add_argument("--accuracy", action="store_true", help=accuracy.__doc__)
    parser.add_argument("--chart", type=Path, help="draw the first race's chart to this SVG file")
    options = parser.parse_args()
    if max(options.cores) > (usable := len(os.sched_getaffinity(0))):
        parser.error(f"--cores: this process may use only {usable}")
    if min(options.single, options.upstream, options.corpus, options.trial, *options.cores) < 1:
        parser.error("every count must be at least 1")
    WORK.mkdir(exist_ok=True)
    if options.accuracy:
        accuracy(options)
        return
    report = {"machine": machine()}
    if "race" in options.parts:
        report["ms_per_sentence"] = rows = {cores: race(options, cores) for cores in options.cores}
        if options.chart:
            options.chart.write_text(draw(rows[options.cores[0]], options.model), encoding="utf-8")
    if "base" in options.parts:
        dev = spread(framenet.read_split("dev"), options.trial)
        report["base_ms_per_prompt"] = base_size.race(options.model, dev, options.cores)
    if "limit" in options.parts:
        texts = [s.text for s in spread(framenet.read_split("test"), options.single)]
        report["limit"] = limit.measure(options.model, texts)
    (WORK / "race.json").write_text(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
