"""One signature check, with one wording, in all three dialects."""

import pytest
from support.models import checked
from support.spellings import ge, mindspore, onnx, report_of

FAULTS = {
    "takes 2 inputs, but has 1": ("arity", "Add", "[2]"),
    "takes 1 input, but has 2": ("arity", "Abs", "[2]", "[2]"),
    "operands must have one dtype, but are float32 and int32": ("dtype-mismatch", "Div", "[2]", "int32[2]"),
    "input 1 (indices) cannot be float32": ("dtype-unsupported", "Gather", "[2]", "[2]"),
}


@pytest.mark.parametrize("dialect", [onnx, ge, mindspore])
@pytest.mark.parametrize("message", FAULTS)
def test_wording(dialect, message):
    rule, op, *operands = FAULTS[message]
    attrs = {"axis": 0} if op == "Gather" else {}
    (finding,) = report_of(dialect(op, *operands, **attrs)).errors
    assert (finding.rule, finding.message.replace(" at opset 21", "")) == (rule, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (ge("TransposeD", "[2]"), "the required attribute `perm` is missing"),
        (mindspore("Transpose", "[2]"), "the required attribute `perm` is missing"),
        (ge("TransposeD", "[2]", perm=[0.5]), "attribute `perm` must be of type integers, but is [0.5]"),
        (mindspore("Transpose", "[2]", perm=[[0]]), "`perm` must be a number or a flat list, but has rank 2"),
        (ge("AddN", "[2]", N=2), "`N` is 2, but the node has 1 inputs"),
        (mindspore("Abs", "[2]", outputs=2), "takes 1 output, but has 2"),
    ],
    ids=str,
)
def test_a_prototype(call, message):
    assert [finding.message for finding in report_of(call).errors] == [message]


@pytest.mark.parametrize("dialect", [ge, mindspore])
def test_an_attribute_that_a_prototype_does_not_name_stays_out_of_a_neutral_rule(dialect):
    report = report_of(dialect("Exp", [1], fold="x", result_dtype="bool"))
    assert (report.findings, report.tensors["y0"].dtype) == ((), "int64")


def test_inputs_after_the_known_ones_leave_a_node_unchecked():
    report = report_of(mindspore("CSRMul", "int32[3]", "int32[4]", "[4]", "[2,2]"))
    assert (report.errors, report.coverage.unchecked) == ((), 1)


def test_an_attribute_that_became_an_input_is_pointed_out():
    (error,) = checked("float[2,3] x", "y = ReduceMean<axes=[1]>(x)", opset=18).errors
    assert "`axes` became an input: pass it as input 1" in error.hint
