"""What a check imports. Each module costs every run some time, so one that is not listed here is loaded on demand."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import pytest
from support.command_line import even, put
from support.models import parse

STANDARD_LIBRARY = (
    "__future__, collections.abc, contextvars, enum, functools, gc, itertools, math, operator, os, stat, struct"
)
# An editable install or a coverage hook may have loaded these, which would hide that a check does.
AVOIDED = ("contextlib", "importlib", "mmap", "re", "typing")
ANY_CHECK = {
    "cli": "discovery jobs main run terminal",
    "cli.config": "resolve selection settings",
    "checker": "errors passes pipeline report",
    "checker.diagnose": "declarations describe ledger signature",
    "checker.graph": "model structure",
    "checker.infer": "context dispatch elements engine frames inputs numbering trace",
    "checker.readable": "full results signature spans summary",
    "checker.readers": "contents wire",
    "checker.readers.detect": "formats",
    "checker.readers.onnx": "binary fields tensors",
    "rules": "findings records",
    "rules.algebra": "conditions dims notation scope",
    "rules.authoring": "binding context op registry signature",
    "rules.dialects": "onnx",
    "rules.dialects.onnx": "dialect schemas",
    "rules.facts": "axes broadcasting dtypes layouts scalars spans tensors",
}
FOR_RELU = {"rules.dialects.onnx": "elementwise kernels", "rules.facts": "contents", "rules.ops": "elementwise"}
FOR_SPACE_TO_DEPTH = {"rules.dialects.onnx": "blocks", "rules.ops": "blocks"}
FOR_A_CONTRACT = {
    "checker.diagnose": "examples judging replay settling sizes wording",
    "checker.infer": "recovery",
    "checker.solver": "budget columns constraints contract defects limits merging search size_sets solution",
}


def imported(*arguments):
    """The modules that a passing run adds to those of the standard library that every run has."""
    put("pyproject.toml", '[project]\ndependencies = ["gkcheck"]')
    code = f"""
import sys, {STANDARD_LIBRARY}
for name in {AVOIDED}:
    sys.modules.pop(name, None)
before = set(sys.modules)
from gkcheck.cli.main import main
assert main() == 0
print(*set(sys.modules) - before, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def listed(*tables):
    modules = {"gkcheck"}
    for table in tables:
        for package, names in table.items():
            modules |= {f"gkcheck.{package}", *(f"gkcheck.{package}.{name}" for name in names.split())}
    return modules


def test_a_plain_check_imports_only_what_it_needs():
    model = put("m.onnx", parse("float[batch, 4] x", "y = Relu (x)"))
    assert imported(model) == listed(ANY_CHECK, FOR_RELU)


def test_a_contract_adds_only_the_solver():
    assert imported(put("m.onnx", even())) == listed(ANY_CHECK, FOR_SPACE_TO_DEPTH, FOR_A_CONTRACT)


@pytest.mark.parametrize("option", ["--output-format=github", "--output-format=json", "--batch=1..8"])
def test_an_option_loads_no_large_library_but_click(option):
    slow = {"rich", "tomllib", "onnx", "numpy", "google", "importlib.metadata", "concurrent.futures"}
    assert not slow & imported(put("m.onnx", even()), option)


def test_the_help_loads_no_check():
    assert "gkcheck.checker.pipeline" not in imported("--help")


def test_no_onnx_rule_and_no_part_of_the_solver_imports_typing():
    packages = "rules.dialects.onnx rules.dialects.microsoft rules.lints checker.solver"
    modules = [
        module.name
        for package in packages.split()
        for module in iter_modules(import_module(f"gkcheck.{package}").__path__, f"gkcheck.{package}.")
    ]
    code = f"import sys; sys.modules['typing'] = None; import {', '.join(modules)}"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
