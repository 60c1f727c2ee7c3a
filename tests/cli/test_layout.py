"""The parts of `cli/` import each other one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from support.command_line import ROOT

PACKAGE = ROOT / "cli"


def imports():
    """Pairs of modules, named from `cli` down. An import inside a function counts too."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        package = ".".join(("gkcheck.cli", *parts[:-1]))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                imported = resolve_name("." * node.level + (node.module or ""), package)
                if imported.startswith("gkcheck.cli."):
                    yield parts, tuple(imported.split(".")[2:])


@pytest.mark.parametrize("depth", [1, 2], ids=["folders", "modules"])
def test_there_is_no_circle(depth):
    sorter = TopologicalSorter()
    for importer, imported in imports():
        if importer[:depth] != imported[:depth]:
            sorter.add(importer[:depth], imported[:depth])
    order = list(sorter.static_order())
    assert order.index(("jobs",)) < order.index(("run",)) < order.index(("main",))
