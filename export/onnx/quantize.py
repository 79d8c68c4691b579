"""int8 weights and products, with an activation scale for each row, or a fixed one.

ONNX Runtime's own dynamic quantization measures one scale for a whole tensor. A result then depends
on its batch-mates, and one of T5's huge outliers ruins every other row.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, helper, numpy_helper

from fst_onnx.engines.session import Floats

from .ranges import Ranges

# x86 CPUs without VNNI add pairs of uint8 x int8 products in 16 bits. 7-bit weights cannot
# overflow that. Tables are only looked up, so they keep all 8.
WEIGHT_LIMIT, TABLE_LIMIT = 63, 127
_SMALLEST_TABLE = 50_000
_COLUMNS, _ROWS, _SCALES = ":columns", ":rows", ":scales"
_KEEP_ROWS = {"Add", "Div", "Gemm", "LayerNormalization", "MatMul", "Mul", "Relu"}


def quantize_rows(weights: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    """Symmetric integers up to `limit`, and the scale of each row."""
    scales = np.maximum(np.abs(weights).max(1), 1e-12) / np.float32(limit)
    return np.rint(weights / scales[:, None]).astype(np.int8), scales


def rewrite(model: ModelProto, *, quantize: bool, ranges: Ranges | None = None) -> None:
    """Store each linear layer's weights ready for use, as int8 if `quantize`, and large tables.

    The input of every linear layer must be a matrix. Where that is a sum or a product, the first
    operand that is not a weight must have all its rows. A layer in `ranges` gets a fixed scale.
    """
    _Rewriter(model, quantize, ranges or {}).run()


def read_weights(path: Path) -> dict[str, Floats]:
    """A graph's weights as floats, under the names and in the shapes that torch had."""
    stored = {t.name: numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer}
    weights = {}
    for key, values in stored.items():
        name = key.removesuffix(_COLUMNS).removesuffix(_ROWS)
        values = values.T if key.endswith(_COLUMNS) else values
        weights[name] = (
            values * stored[name + _SCALES][:, None] if values.dtype == np.int8 else values
        )
    return weights


class _Rewriter:
    def __init__(self, model: ModelProto, quantize: bool, ranges: Ranges) -> None:
        self.model, self.quantize, self.ranges = model, quantize, ranges
        self.weights = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        self.makers = {name: node for node in model.graph.node for name in node.output}
        self.nodes: list[NodeProto] = []
        self.quantized: dict[str, tuple[str, str]] = {}
        # For each product with no bias: its value before the rows' scales, and those scales.
        self.unscaled: dict[str, tuple[str, str]] = {}
        self.zero_points: dict[str, str] = {}
        self.fixed: dict[tuple[str, float, float], str] = {}

    def run(self) -> None:
        graph = self.model.graph
        for node in graph.node:
            maker = self.makers.get(node.input[1]) if node.op_type == "MatMul" else None
            source = self._weight(node.input[0]) if node.input else None
            if node.op_type == "Identity" and source:
                # The exporter stores equal tensors once, and each must keep its own name.
                self.weights[node.output[0]] = self.weights[source]
            elif node.op_type == "Gemm" and self._weight(node.input[1]):
                self._linear(node.output[0], *node.input)
            elif maker and maker.op_type == "Transpose" and self._weight(maker.input[0]):
                self._linear(node.output[0], node.input[0], maker.input[0])
            elif node.op_type == "Transpose" and source:
                # Left alone, it would be folded into a constant with another name.
                columns = self._store(source + _COLUMNS, self.weights[source].T)
                self._add("Identity", columns, output=node.output[0])
            elif node.op_type == "Gather" and source and self._is_table(source):
                self._lookup(node.output[0], source, node.input[1])
            else:
                self.nodes.append(node)

        needed, kept = {output.name for output in graph.output}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        tensors = [numpy_helper.from_array(v, k) for k, v in self.weights.items() if k in needed]
        inputs, outputs = graph.input, graph.output
        graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, inputs, outputs, tensors))
        if all(opset.domain != "com.microsoft" for opset in self.model.opset_import):
            self.model.opset_import.append(helper.make_opsetid("com.microsoft", 1))

    def _weight(self, name: str) -> str | None:
        return name if name in self.weights else None

    def _is_table(self, name: str) -> bool:
        table = self.weights[name]
        return self.quantize and table.dtype == np.float32 and table.size >= _SMALLEST_TABLE

    def _add(self, op: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or f"q{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def _store(self, name: str, value: NDArray[Any]) -> str:
        self.weights[name] = value
        return name

    def _constant(self, value: Any, dtype: type[np.generic] = np.float32) -> str:
        return self._store(f"{dtype.__name__}:{value}", np.array(value, dtype))

    def _linear(self, output: str, x: str, weight: str, bias: str | None = None) -> None:
        if self.quantize and weight in self.ranges:
            self._product(weight, *self._fixed(x, *self.ranges[weight]), bias, output)
            return
        product = None if bias else output
        if self.quantize:
            integers, row_scales = self._rows(x)
            zero = self._constant(128 * (self._relu_of(x) is None), np.uint8)
            unscaled = self._product(weight, integers, self._constant(1), zero)
            product = self._add("Mul", unscaled, row_scales, output=product)
            self.unscaled[product] = unscaled, row_scales
        else:
            columns = self._store(weight + _COLUMNS, self.weights[weight].T)
            product = self._add("MatMul", x, columns, output=product)
        if bias:
            self._add("Add", product, bias, output=output)

    def _product(
        self,
        weight: str,
        integers: str,
        scale: str,
        zero: str,
        bias: str | None = None,
        output: str | None = None,
    ) -> str:
        values, scales = quantize_rows(self.weights[weight], WEIGHT_LIMIT)
        columns = self._store(weight + _COLUMNS, values.T)
        inputs = [integers, columns, scale, self._store(weight + _SCALES, scales), zero]
        inputs += ["", bias] if bias else []
        return self._add("MatMulIntegerToFloat", *inputs, output=output, domain="com.microsoft")

    def _fixed(self, x: str, low: float, high: float) -> tuple[str, str, str]:
        """`x` as uint8 over a known range, its scale and its zero. Saturating does for a ReLU."""
        step = (high - low) / 255
        scale, zero = self._constant(step), self._constant(round(-low / step), np.uint8)
        if (x, low, high) not in self.fixed:
            values = self._relu_of(x) or x
            self.fixed[x, low, high] = self._add("QuantizeLinear", values, scale, zero)
        return self.fixed[x, low, high], scale, zero

    def _relu_of(self, x: str) -> str | None:
        maker = self.makers.get(x)
        return maker.input[0] if maker and maker.op_type == "Relu" else None

    def _rows(self, x: str) -> tuple[str, str]:
        """`x` as uint8, and the scale of each row. Products that share an input share these."""
        if x not in self.quantized:
            last, earlier = self._constant([-1], np.int64), None
            if before := self._relu_of(x):
                # Saturating at zero is the ReLU, and a row's scale can be applied after it.
                values, earlier = self.unscaled.get(before, (before, None))
                peak = self._add("Relu", self._add("ReduceMax", values, last, keepdims=0))
                flat, zeros = self._add("Mul", peak, self._constant(1 / 255)), []
            else:
                values, peak = x, self._add("ReduceMax", self._add("Abs", x), last, keepdims=0)
                flat = self._add("Mul", peak, self._constant(1 / 127))
                zeros = [self._zero_points(x, flat)]
            # A row of zeros gives arbitrary integers, which its scale of zero then cancels.
            integers = self._add("QuantizeLinear", values, flat, *zeros, axis=0)
            scales = self._add("Unsqueeze", flat, last)
            self.quantized[x] = integers, self._add("Mul", scales, earlier) if earlier else scales
        return self.quantized[x]

    def _zero_points(self, x: str, scales: str) -> str:
        """One for each row of `x`. Matrices that are known to be of one height share them."""
        while (maker := self.makers.get(x)) and maker.op_type in _KEEP_ROWS:
            x = next(name for name in maker.input if not self._weight(name))
        if x not in self.zero_points:
            height = self._add("Shape", scales)
            self.zero_points[x] = self._add("Expand", self._constant(128, np.uint8), height)
        return self.zero_points[x]

    def _lookup(self, output: str, table: str, indices: str) -> None:
        values, scales = quantize_rows(self.weights[table], TABLE_LIMIT)
        rows = self._add("Gather", self._store(table + _ROWS, values), indices)
        row_scales = self._add("Gather", self._store(table + _SCALES, scales), indices)
        row_scales = self._add("Unsqueeze", row_scales, self._constant([-1], np.int64))
        self._add(
            "Mul", self._add("Cast", rows, to=onnx.TensorProto.FLOAT), row_scales, output=output
        )
