"""Turn one torch module into one optimized ONNX file."""

import warnings
from pathlib import Path
from typing import Any

import onnx
from optimum.exporters.onnx import OnnxConfig, export
from optimum.utils import NormalizedConfig, logging
from torch import Tensor, nn
from transformers import PretrainedConfig

from fst_onnx.engines.session import optimize

from .quantize import rewrite
from .ranges import Ranges

_OPSET = 18


class GraphModule(nn.Module):
    """A module to export. Its weights keep their names in the checkpoint, under "model."."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model: Any = model
        self.config = PretrainedConfig()

    def example(self) -> dict[str, Any]:
        """Inputs to trace with. A list stands for the inputs "name.0", "name.1" and so on."""
        raise NotImplementedError

    def output_names(self) -> list[str]:
        raise NotImplementedError


class _Config(OnnxConfig):  # type: ignore[misc]
    NORMALIZED_CONFIG_CLASS = NormalizedConfig

    def __init__(self, module: GraphModule) -> None:
        super().__init__(module.config)
        self._example, self._outputs = module.example(), module.output_names()

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        tensors: dict[str, Tensor] = {}
        for name, value in self._example.items():
            many = isinstance(value, list)
            tensors |= {f"{name}.{i}": v for i, v in enumerate(value)} if many else {name: value}
        return {
            name: {axis: f"{name}_{axis}" for axis in range(tensor.dim())}
            for name, tensor in tensors.items()
        }

    @property
    def outputs(self) -> dict[str, dict[int, str]]:
        return {name: {} for name in self._outputs}

    def generate_dummy_inputs(self, framework: str = "pt", **kwargs: Any) -> dict[str, Any]:
        return self._example


def write_graph(
    module: GraphModule, path: Path, *, quantize: bool, ranges: Ranges | None = None
) -> None:
    traced = path.with_suffix(".traced.onnx")
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        # Folding constants would rename the weights, and `--from` finds them by name.
        export(
            module.eval(),
            _Config(module),
            traced,
            opset=_OPSET,
            disable_dynamic_axes_fix=True,
            do_constant_folding=False,
        )
    model = onnx.load(traced)
    rewrite(model, quantize=quantize, ranges=ranges)
    # Exporter notes hold file paths, and traced shapes hold only for the example.
    for node in model.graph.node:
        node.ClearField("doc_string")
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    model.graph.ClearField("value_info")
    onnx.save(model, traced)
    del model

    optimize(traced, path)
    # ONNX Runtime lists every operator set that it knows, and an older release would refuse them.
    model = onnx.load(path)
    used = {node.domain for node in model.graph.node}
    opsets = [opset for opset in model.opset_import if opset.domain in used]
    model.ClearField("opset_import")
    model.opset_import.extend(opsets)
    onnx.save(model, path)
    for leftover in path.parent.glob(f"{traced.name}*"):
        leftover.unlink()
