"""One contestant of the race: python runners.py NAME MODEL THREADS

For every text, it answers with a list of [trigger offset, frame, [[role, start, end], ...]].
A peer runs in a child process, which costs it about 0.2 ms for each stage of a request.
"""

import json
import re
import subprocess
import sys
from difflib import SequenceMatcher
from pathlib import Path

from environments import HERE, python_of
from peers import serve

from fst_onnx import Parser
from fst_onnx.engines.t5 import prompts
from fst_onnx.engines.t5.decode import Grammar
from fst_onnx.evaluation.accuracy import found_in
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.text.words import Sentence

STEPS = 20


def ours(model, threads):
    parser = Parser(model, threads=threads, lexicon="framenet")  # As the peers have.
    return lambda texts, _: list(map(found_in, parser.parse_many(texts)))


def upstream(model, threads):
    ask = _peer("upstream", model=model, threads=threads)
    return lambda texts, batch: [
        [[trigger, frame, locate(text, pairs)] for trigger, frame, pairs in frames]
        for text, frames in ask(texts, batch)
    ]


def optimum(model, threads):
    return three_stages(model, _peer("optimum", model=model, threads=threads))


def ctranslate2(model, threads):
    """Translators side by side, one for each thread."""
    return three_stages(model, _translator(model, threads, 1))


def ctranslate2_intra(model, threads):
    """One translator, with the threads inside its operators."""
    return three_stages(model, _translator(model, 1, threads))


def greedy(model, threads):
    """Unconstrained greedy decoding in fp32: the reference for accuracy."""
    return three_stages(model, _translator(model, threads, 1, precision="float32"))


def ctranslate2_steps(model, threads):
    """The texts are prompts, and each is decoded for exactly STEPS tokens."""
    return _translator(model, threads, 1, min_decoding_length=STEPS, max_decoding_length=STEPS)


def ours_steps(model, threads):
    """As above, in the engine's own loop, with a grammar that offers 32 tokens at each step."""

    class Steps(Grammar):
        start = 0

        def options(self, state):
            return range(100, 132) if state < STEPS else ()

        def advance(self, state, token):
            return state + 1

        def guess(self, state, options):
            return options[0], 0

    engine = Parser(model, threads=threads).pipeline.engine
    return lambda texts, _: engine.decode([(text, Steps()) for text in texts])


def _translator(model, workers, threads, **options):
    return _peer("ctranslate2", model=model, workers=workers, threads=threads, **options)


def _peer(name, **options):
    command = [python_of(name), HERE / "peers.py", name, json.dumps(options)]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(texts, batch):
        print(json.dumps({"texts": texts, "batch": batch}), file=child.stdin, flush=True)
        return json.loads(child.stdout.readline())["parses"]

    return ask


def three_stages(model, generate):
    """Upstream's pipeline around any `generate`, with all of a stage's prompts given at once."""
    lexicon = Lexicon.load(Path(model))

    def ask(inputs, batch):
        return generate(inputs, batch) if inputs else []

    def parse(texts, batch):
        read = [Sentence.read(text) for text in texts]
        marked = ask([prompts.trigger_prompt(sentence) for sentence in read], batch)
        found = [(i, word) for i, s in enumerate(read) for word in _marked_words(s, marked[i])]
        hinted = [
            prompts.frame_prompt(read[i], w, prompts.hints(lexicon, read[i], w)) for i, w in found
        ]
        names = zip(found, ask(hinted, batch), strict=True)
        framed = [(i, w, lexicon.frames[name]) for (i, w), name in names if name in lexicon.frames]
        outputs = ask([prompts.elements_prompt(read[i], w, frame) for i, w, frame in framed], batch)
        parses = [[] for _ in texts]
        for (i, word, frame), output in zip(framed, outputs, strict=True):
            pairs = dict.fromkeys(re.findall(r"([^\s|]+) = ([^|]*[^|\s])", output))
            parses[i].append([read[i].starts[word], frame.name, locate(texts[i], pairs)])
        return parses

    return parse


def locate(text, pairs):
    """Offsets for generated text, ignoring its spacing. Text that is not there gets none."""
    places = [at for at, character in enumerate(text) if not character.isspace()]
    squeezed = "".join(text.split())
    located = []
    for role, span in pairs:
        span = "".join(span.split())
        at = squeezed.find(span) if span else -1
        located.append(
            [role, places[at], places[at + len(span) - 1] + 1] if at >= 0 else [role, 0, 0]
        )
    return located


def _marked_words(sentence, output):
    pieces = Sentence.read(output)
    starred = [output[:start].rstrip().endswith("*") for start in pieces.starts]
    blocks = SequenceMatcher(None, sentence.words, pieces.words, False).get_matching_blocks()
    return [a + k for a, b, size in blocks for k in range(size) if starred[b + k]]


if __name__ == "__main__":
    name, model, threads = sys.argv[1:]
    serve(lambda: globals()[name](model, int(threads)))
