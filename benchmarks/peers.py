"""A peer runtime, in its own environment: python peers.py NAME OPTIONS_AS_JSON

Some peers need an older Python, so nothing here imports fst_onnx.
"""

import json
import os
import sys
import time
from pathlib import Path


def upstream(model, threads):
    import torch
    from frame_semantic_transformer import FrameSemanticTransformer

    torch.set_num_threads(threads)
    parser = FrameSemanticTransformer(model, use_gpu=False)

    def parse(texts, _):
        return [
            [
                result.sentence,
                [
                    [f.trigger_location, f.name, [(e.name, e.text) for e in f.frame_elements]]
                    for f in result.frames
                ],
            ]
            for result in parser.detect_frames_bulk(texts)
        ]

    return parse


def ctranslate2(model, workers, threads, precision="int8", **lengths):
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

    return generate


def _tokenizer(model):
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(Path(model, "tokenizer.json")))


def _longest(lengths):
    """No right answer is longer, and a peer should not be timed on an endless loop."""
    return 2 * max(lengths)


def serve(open_work):
    """Answer each line, {"texts": [...], "batch": N}, with the results and the seconds taken."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not get among the answers.
    work = open_work()
    for request in map(json.loads, sys.stdin):
        started = time.perf_counter()
        parses = work(request["texts"], request["batch"])
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "parses": parses}), file=answers, flush=True)


if __name__ == "__main__":
    serve(lambda: globals()[sys.argv[1]](**json.loads(sys.argv[2])))
