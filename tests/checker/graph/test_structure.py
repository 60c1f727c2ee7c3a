"""Wiring, signatures, and operators without a rule."""

import pytest
from support.models import alarms, checked, parse, shape

from gkcheck.checker import Coverage, check
from gkcheck.rules import Op, Tensor, findings, spelled
from gkcheck.rules.authoring import registry
from gkcheck.rules.authoring.op import SPELLINGS

ACME = ', "acme" : 1'


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("a = Add(x, y)\n y = Relu(a)", "cycle"),
        ("y = Add(x, y)", "cycle"),
        ("a = Relu(missing)\n y = Add(a, missing)", "undefined-tensor"),
        ("a = Relu(x)", "undefined-tensor"),
        ("a = Relu(x)\n a = Transpose(x)\n y = Add(a, x)", "redefined-tensor"),
        ("x = Constant<value_int=1>()\n y = Relu(x)", "redefined-tensor"),
        ("y = Relu(x, x)", "arity"),
        ('y = Add(x, "")', "arity"),
        ("y, z = Relu(x)", "arity"),
        ("y = Concat(x, x)", "attribute-missing"),
        ("y = Concat<axis=1.0>(x, x)", "attribute-type"),
        ("y = Softmax<axes=1>(x)", "attribute-unknown"),
        ("y = Not(x)", "dtype-unsupported"),
        ("y = Rleu(x)", "unknown-operator"),
        ("y = Swish(x)", "undefined-operator"),
        ("y = Upsample(x, x)", "undefined-operator"),
        ("y = acme.Mystery(x)", "unknown-opset"),
    ],
)
def test_each_fault_is_reported_once(body, rule):
    assert alarms(checked("float[2,3] x", body)) == [rule]


def test_unsorted_nodes_are_sorted_and_still_checked():
    report = checked("float[2,3] x", "y = Add(a, x)\n a = Transpose(x)")
    assert alarms(report) == ["broadcast", "unsorted-nodes"]


def test_an_unreleased_opset_is_flagged_and_still_checked():
    assert alarms(checked("float[2,3] x", "y = MatMul(x, x)", opset=99)) == ["dim-mismatch", "unknown-opset"]


def test_an_unknown_operator_hides_nothing_else_and_is_counted():
    report = checked("float[2,3] x", "a = acme.Mystery(x)\n b = Add(a, x)\n y = MatMul(x, x)", imports=ACME)
    assert [finding.rule for finding in report.findings] == ["dim-mismatch", "unchecked-operator"]
    assert report.coverage == Coverage(checked=1, unchecked=2)


def test_an_unknown_operator_takes_its_declared_shape():
    report = checked("float[N,3] x", "a = acme.Mystery(x)\n y = Concat<axis=1>(a, x)", "float[N,5] a", imports=ACME)
    assert shape(report) == "N,8"


@pytest.mark.parametrize(("name", "coverage"), [("Softsign", Coverage(borrowed=1)), ("Flatten", Coverage(unchecked=1))])
def test_an_operator_newer_than_the_rules_is_borrowed_from_onnx(monkeypatch, name, coverage):
    """A function body states requirements. onnx's inference only gives shapes."""
    registry.all_spellings()
    monkeypatch.delitem(SPELLINGS, ("ai.onnx", name))
    report = checked("float[N,3] x", f"y = {name}(x)")
    assert (shape(report), report.coverage) == ("N,3", coverage)


def test_a_rule_that_raises_spoils_only_its_own_node(monkeypatch):
    monkeypatch.setitem(SPELLINGS, ("acme", "Buggy"), [])

    @spelled("acme", "Buggy")
    class Buggy(Op):
        x: Tensor

        def infer(self, ctx):
            return self.x.shape[9]

    report = check(parse("float[2,3] x", "[bug] a = acme.Buggy(x)\n y = MatMul(x, x)", imports=ACME))
    assert [(f.rule, f.node) for f in report.errors] == [("internal-error", "bug"), ("dim-mismatch", "y")]


@pytest.mark.parametrize("part", ["template", "lint", "infer_format"])
def test_so_does_any_other_part_of_a_rule(monkeypatch, part):
    monkeypatch.setitem(SPELLINGS, ("acme", "Buggy"), [])

    @spelled("acme", "Buggy")
    class Buggy(Op):
        layout = "channels-first"
        x: Tensor

        def infer(self, ctx):
            ctx.require(part != "template", findings.DIM_MISMATCH, "{} and {}", 1)
            ctx.suspect(lambda site: 1 / (part != "lint"))
            return self.x.alike()

        def infer_format(self, ports):
            assert part != "infer_format"

    report = checked("float[2,3] x", "[bug] a = acme.Buggy(x)\n y = MatMul(x, x)", imports=ACME)
    assert {(f.rule, f.node) for f in report.errors} == {("internal-error", "bug"), ("dim-mismatch", "y")}


@pytest.mark.parametrize(
    ("trace", "source"),
    [
        (
            'File "run.py", line 3\nFile "head.py", line 41\nFile "lib/torch/nn/conv.py", line 9',
            "head.py:41",
        ),
        ("/lib/torch/nn/conv.py(9): g\n/src/head.py(41): forward\n/src/run.py(3): f", "/src/head.py:41"),
    ],
)
def test_the_source_line_is_the_innermost_that_is_the_users(trace, source):
    model = parse("float[2,3] x", "y = MatMul(x, x)")
    if trace.startswith("File"):
        model.graph.node[0].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
    else:
        model.graph.node[0].doc_string = trace
    assert check(model).errors[0].source == source
