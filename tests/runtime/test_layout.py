"""Imports run one way, and the wheel holds every package."""

import ast
import tomllib
from graphlib import TopologicalSorter

from helpers import ROOT

# A part may import from those after it, and from those beside it if that makes no cycle.
LAYERS = [
    {"__init__", "__main__", "cli"},
    {"corpus", "evaluation", "linking"},
    {"formats", "datasets"},
    {"parser", "pipeline", "compat"},
    {"engines"},
    {"models"},
    {"lexicon"},
    {"text"},
    {"results", "errors", "_util"},
]
NOTEBOOK_HOOK = "fst_onnx.results", "fst_onnx.formats.html"
FOLDERS = {"fst_onnx": ROOT / "fst_onnx", "fst_onnx_export": ROOT / "export"}
MODULES = {
    ".".join([package, *path.relative_to(folder).with_suffix("").parts]): path
    for package, folder in FOLDERS.items()
    for path in folder.rglob("*.py")
}


def imported(module):
    """What a module imports anywhere, even inside a function."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = module.split(".")[: -node.level] if node.level else []
            base = ".".join([*package, *filter(None, [node.module])])
            for alias in node.names:
                ours = [f"{base}.{alias.name}", f"{base}.{alias.name}.__init__", f"{base}.__init__"]
                yield next((name for name in ours if name in MODULES), base)


EDGES = {(module, other) for module in MODULES for other in imported(module)} - {NOTEBOOK_HOOK}


def importers(library):
    return {module for module, other in EDGES if other.split(".")[0] == library}


def acyclic(edges):
    graph = TopologicalSorter()
    for one, other in edges:
        graph.add(one, *{other} - {one})
    return len(list(graph.static_order()))  # It raises CycleError.


def test_imports_run_down_the_layers():
    depth = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    parts = {
        (module.split(".")[1], other.split(".")[1])
        for module, other in EDGES
        if module.startswith("fst_onnx.") and other.startswith("fst_onnx.")
    }
    assert [(one, other) for one, other in parts if depth[one] > depth[other]] == []
    assert acyclic(parts) == len(depth)


def test_no_modules_import_each_other():
    # The store exports a checkpoint on first use, and the exporter finds models in the store.
    lazy = "fst_onnx.models.store", "fst_onnx_export.convert"
    assert acyclic(EDGES - {lazy}) > len(MODULES) / 2


def test_each_library_has_its_place():
    def outside_cli(modules):
        return {m for m in modules if m.startswith("fst_onnx.") and ".cli." not in m}

    assert importers("onnxruntime") == {"fst_onnx.engines.session"}
    assert importers("tokenizers") == {"fst_onnx._util.tokenizer"}
    assert all(".cli." in module for module in importers("click"))
    assert outside_cli(importers("fst_onnx_export")) == {"fst_onnx.models.store"}
    for heavy in "torch", "transformers", "optimum":
        assert all(module.startswith("fst_onnx_export.") for module in importers(heavy))


def test_the_scorer_knows_no_engine():
    parts = {
        other.split(".")[1] for other in imported("fst_onnx.evaluation.scoring") if "." in other
    }
    assert parts.isdisjoint({"engines", "pipeline", "parser"})


def test_every_package_is_built():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {module.rpartition(".")[0] for module in MODULES} == set(listed)
