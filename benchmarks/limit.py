"""The least time that a T5 model's int8 products could take on one core, against our time."""

import tempfile
from collections import Counter
from math import prod
from pathlib import Path
from time import perf_counter
from timeit import repeat
from unittest.mock import patch

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from fst_onnx import Parser
from fst_onnx.engines.session import Graph
from fst_onnx.engines.t5.graphs import DECODER_FILE, ENCODER_FILE, Batch

SIDE = 1024


def peak_rate():
    """The operations a second of a large uint8 x int8 product. A multiply-add counts as two."""
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["a", "b"], ["c"])],
        "product",
        [helper.make_tensor_value_info("a", TensorProto.UINT8, (SIDE, SIDE))],
        [helper.make_tensor_value_info("c", TensorProto.INT32, (SIDE, SIDE))],
        [numpy_helper.from_array(np.ones((SIDE, SIDE), np.int8), "b")],
    )
    opsets = [helper.make_opsetid("", 18)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "product.onnx")
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
        product, a = Graph(path), np.ones((SIDE, SIDE), np.uint8)
    return 2 * SIDE**3 / min(repeat(lambda: product(a=a), number=1, repeat=100))


def token_operations(path):
    """A token passes once through every int8 weight of a graph."""
    tensors = onnx.load(path).graph.initializer
    return 2 * sum(prod(t.dims) for t in tensors if t.data_type == TensorProto.INT8)


def needed_tokens(model, texts):
    """The tokens that go through each graph when none is guessed, and so none is wasted."""
    parser, tokens = Parser(model, threads=1), Counter()
    parser.pipeline.engine.guessing = False

    class Counted(Batch):
        def __init__(self, graphs, prompts):
            tokens[ENCODER_FILE] += sum(map(len, prompts))
            super().__init__(graphs, prompts)

        def feed(self, rows, starts):
            tokens[DECODER_FILE] += sum(map(len, rows))
            return super().feed(rows, starts)

    with patch("fst_onnx.engines.t5.decode.Batch", Counted):
        list(parser.parse_many(texts))
    return tokens


def milliseconds(model, texts, group):
    parser = Parser(model, threads=1)
    parser.parse("This sentence warms the model up.")
    started = perf_counter()
    for start in range(0, len(texts), group):
        list(parser.parse_many(texts[start : start + group]))
    return 1000 * (perf_counter() - started) / len(texts)


def measure(model, texts):
    """Means for a sentence."""
    folder, rate, tokens = Parser(model).folder, peak_rate(), needed_tokens(model, texts)
    operations = sum(token_operations(folder / name) * tokens[name] for name in tokens) / len(texts)
    row = {
        "encoder_tokens": tokens[ENCODER_FILE] / len(texts),
        "decoder_tokens": tokens[DECODER_FILE] / len(texts),
        "billion_operations": operations / 1e9,
        "peak_billion_per_second": rate / 1e9,
        "limit_ms": 1000 * operations / rate,
        "single_ms": milliseconds(model, texts, 1),
        "corpus_ms": milliseconds(model, texts, len(texts)),
    }
    row = {name: round(value, 1) for name, value in row.items()}
    print(f"1 core, limit: {row}", flush=True)
    return row
