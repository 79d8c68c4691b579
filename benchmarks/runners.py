"""One contestant of the race, in its own environment: python runners.py NAME MODEL THREADS

It reads requests as JSON lines, {"texts": [...], "batch": N}, and answers each with the seconds
taken and, for every text, a list of [trigger offset, frame, [[role, start, end], ...]].
"""

import json
import os
import re
import sys
import time
from difflib import SequenceMatcher
from pathlib import Path

from fst_onnx.lexicon import Lexicon
from fst_onnx.sentence import Sentence
from fst_onnx.t5 import prompts

STEPS = 20


def ours(model, threads):
    from fst_onnx import Parser

    parser = Parser(model, threads=threads)

    def parse(texts, _):
        return [
            [
                [f.trigger.start, f.name, [[e.name, e.start, e.end] for e in f.elements]]
                for f in result.frames
            ]
            for result in parser.parse_many(texts)
        ]

    return parse


def upstream(model, threads):
    import torch
    from frame_semantic_transformer import FrameSemanticTransformer

    torch.set_num_threads(threads)
    parser = FrameSemanticTransformer(model, use_gpu=False)

    def parse(texts, _):
        return [
            [
                [
                    f.trigger_location,
                    f.name,
                    locate(r.sentence, [(e.name, e.text) for e in f.frame_elements]),
                ]
                for f in r.frames
            ]
            for r in parser.detect_frames_bulk(texts)
        ]

    return parse


def ctranslate2(model, threads):
    """Translators side by side, one for each thread."""
    return three_stages(model, _translator(model, threads, 1))


def ctranslate2_intra(model, threads):
    """One translator, with the threads inside its operators."""
    return three_stages(model, _translator(model, 1, threads))


def greedy(model, threads):
    """Unconstrained greedy decoding in fp32: the reference for accuracy."""
    return three_stages(model, _translator(model, threads, 1, "float32"))


def ctranslate2_steps(model, threads):
    """The texts are prompts, and each is decoded for exactly STEPS tokens."""
    return _translator(model, threads, 1, min_decoding_length=STEPS, max_decoding_length=STEPS)


def ours_steps(model, threads):
    """As above, in the engine's own loop, with a grammar that offers 32 tokens at each step."""
    from fst_onnx import Parser
    from fst_onnx.t5.decode import Grammar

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


def _translator(model, workers, threads, precision="int8", **lengths):
    import ctranslate2

    tokenizer = _tokenizer(model)
    folder = Path(model).with_name(f"ctranslate2-{precision}")
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(model).convert(
            str(folder), quantization=precision
        )
    translator = ctranslate2.Translator(
        str(folder), compute_type=precision, inter_threads=workers, intra_threads=threads
    )

    def generate(inputs, batch):
        rows = [row.tokens for row in tokenizer.encode_batch(inputs)]
        size = min(batch, -(-len(rows) // workers))
        limits = lengths or {"max_decoding_length": _longest(map(len, rows))}
        results = translator.translate_batch(rows, beam_size=1, max_batch_size=size, **limits)
        return [
            tokenizer.decode([tokenizer.token_to_id(t) or 0 for t in r.hypotheses[0]])
            for r in results
        ]

    return generate


def optimum(model, threads):
    import onnxruntime
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    folder = Path(model).with_name("optimum")
    if not folder.exists():
        staged = folder.with_suffix(".partial")
        ORTModelForSeq2SeqLM.from_pretrained(model, export=True, use_merged=False).save_pretrained(
            staged
        )
        for graph in staged.glob("*.onnx"):
            quantize_dynamic(graph, graph, weight_type=QuantType.QInt8)
        staged.rename(folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    network = ORTModelForSeq2SeqLM.from_pretrained(folder, session_options=options)
    torch.set_num_threads(1)
    tokenizer = _tokenizer(model)

    def generate(inputs, batch):
        rows = [row.ids for row in tokenizer.encode_batch(inputs)]
        order, outputs = sorted(range(len(rows)), key=lambda i: len(rows[i])), {}
        for start in range(0, len(order), batch):
            chosen = order[start : start + batch]
            ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(rows[i]) for i in chosen], True)
            made = network.generate(
                ids, attention_mask=(ids != 0).long(), max_new_tokens=_longest([ids.shape[1]])
            )
            outputs.update(zip(chosen, tokenizer.decode_batch(made.tolist()), strict=True))
        return [outputs[i] for i in range(len(rows))]

    return three_stages(model, generate)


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


def _tokenizer(model):
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(Path(model, "tokenizer.json")))


def _longest(lengths):
    """No right answer is longer, and a peer should not be timed on an endless loop."""
    return 2 * max(lengths)


def main():
    name, model, threads = sys.argv[1:]
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not get among the answers.
    parse = globals()[name](model, int(threads))
    for request in map(json.loads, sys.stdin):
        started = time.perf_counter()
        parses = parse(request["texts"], request["batch"])
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "parses": parses}), file=answers, flush=True)


if __name__ == "__main__":
    main()
