"""The source keeps to its layout: imports run one way, and only the rules know operators by name."""

import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name

import pytest
from support.command_line import ROOT

from gkcheck.rules.authoring.registry import all_spellings

LAYERS = ("rules", "checker", "cli")
MODULES = {
    ".".join(("gkcheck", *path.relative_to(ROOT).with_suffix("").parts)): path
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}


def nodes_of(module):
    return ast.walk(ast.parse(MODULES[module].read_text()))


def imports_of(module):
    """An import inside a function counts too."""
    for node in nodes_of(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for alias in node.names:
                options = (f"{source}.{alias.name}", f"{source}.{alias.name}.__init__", f"{source}.__init__")
                yield next((option for option in options if option in MODULES), source)


@pytest.mark.parametrize(
    ("layer", "banned"),
    [
        ("rules", ("gkcheck.checker", "gkcheck.cli", "onnx", "google", "numpy", "rich", "click")),
        ("checker", ("gkcheck.cli", "rich", "click")),
        ("rules.ops", ("gkcheck.rules.dialects",)),
        ("checker.solver", ("gkcheck.checker.infer", "gkcheck.checker.diagnose")),
    ],
)
def test_imports_run_one_way(layer, banned):
    modules = [module for module in MODULES if module.startswith(f"gkcheck.{layer}.")]
    assert modules
    assert [(module, other) for module in modules for other in imports_of(module) if other.startswith(banned)] == []


def test_no_module_imports_itself_in_a_circle():
    graph = {module: {other for other in imports_of(module) if other in MODULES} for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_only_rules_and_the_writers_of_files_name_operators():
    names = {spelling.name for domain in ("ai.onnx", "ge", "mindspore") for spelling in all_spellings(domain)}
    agnostic = [m for m in MODULES if re.match(r"gkcheck\.(checker\.(?!readers|rewrite)|rules\.lints)", m)]
    texts = [(m, node.value) for m in agnostic for node in nodes_of(m) if isinstance(node, ast.Constant)]
    assert "Reshape" in names
    assert [pair for pair in texts if pair[1] in names] == []


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("gkcheck.rules", "GE MICROSOFT MINDSPORE ML ONNX Attr Axis Context Dim Input Inputs Op Outputs Rule"),
        ("gkcheck.rules", "Shape Tensor Truth Unranked all_of any_of at_most bounds ceil_div choose"),
        ("gkcheck.rules", "divides equal findings implies less maximum minimum negate product spelled total"),
        ("gkcheck.rules", "unknown"),
        ("gkcheck.checker", "Coverage Example Finding Hop Operand OptionError Promise Report SymbolInfo TensorInfo"),
        ("gkcheck.checker", "check"),
        ("gkcheck.rules.ops.elementwise", "Binary"),
        ("gkcheck.rules.ops.matmul", "MatMul"),
        ("gkcheck.rules.explanations", "document"),
    ],
)
def test_the_imports_that_release_0_1_0_documents(module, names):
    assert [name for name in names.split() if not hasattr(import_module(module), name)] == []
