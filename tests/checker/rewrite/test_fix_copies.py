"""What a repair mends beside sizes, and what it leaves alone."""

import onnx
import pytest
from onnx import helper, numpy_helper
from support.models import parse
from support.repairs import assert_batches, assert_same, copy_of, dims_of, feeds_for, outputs, reasons

from gkcheck.checker import OptionError, check, fix

SQUEEZE_IF_ONE = """s = Shape <start = 1, end = 2> (x) c = Equal (s, one)
    y = If (c) <then_branch = a () => (p) { p = Squeeze (x, one) }, else_branch = b () => (q) { q = Identity (x) }>"""


def operators(model):
    return [node.op_type for node in model.graph.node]


def test_a_sound_model_is_copied_as_it_is():
    model = parse("float[N,4] x", "y = Reshape (x, t)", "int64[3] t = {-1,2,2}, float[1] spare = {1}", "float[n,2,2] y")
    repair = fix(model)
    assert (copy_of(repair), repair.changes) == (model, ())
    assert str(repair).startswith("nothing needed a change\n<copy>: passed")


def test_only_the_traced_constant_changes():
    body = "[act] a = Mul (x, w) [fold] y = Reshape (a, t)"
    model = parse("float[1,4] x", body, "int64[3] t = {1,2,2}, float[4] w = {1,2,3,4}", "float[1,2,2] y")
    model.doc_string = "a note"
    helper.set_model_props(model, {"author": "someone"})
    before = model.SerializeToString()
    copy = copy_of(fix(model, batch=(1, 8)))
    onnx.checker.check_model(copy, full_check=True)
    assert model.SerializeToString() == before
    assert [node.name for node in copy.graph.node] == ["act", "fold"]
    weight, target = copy.graph.initializer
    assert (weight, numpy_helper.to_array(target).tolist()) == (model.graph.initializer[1], [0, 2, 2])
    assert dims_of(copy.graph.output[0]) == ["batch", 2, 2]
    for kept in (model, copy):
        kept.ClearField("graph")
    assert copy == model


def test_stale_shapes_and_the_order_of_nodes():
    model = parse("float[N,4] x", "y = Neg (a) a = Relu (x)", "float[1,4] a", "float[N,5] y")
    assert {finding.fixable for finding in check(model).warnings} == {True}
    repair = fix(model)
    copy = copy_of(repair)
    onnx.checker.check_model(copy, full_check=True)
    assert repair.report.passed
    assert [dims_of(value) for value in (*copy.graph.value_info, *copy.graph.output)] == [["N", 4], ["N", 4]]


def test_a_dynamic_model_is_pinned_and_its_outputs_get_their_shapes():
    model = parse("float[N,T] x, float[N,T] z", "y = Concat <axis = 1> (x, z)", outputs="float[N,both] y")
    copy = copy_of(fix(model, input_shapes={"x": [2, 5]}))
    assert [dims_of(value) for value in (*copy.graph.input, *copy.graph.output)] == [[2, 5], [2, 5], [2, 10]]
    assert_same(copy, model)


@pytest.mark.parametrize("opset", [11, 21])
def test_a_squeeze_gets_its_axes(opset):
    model = parse("float[N,3,1] x", "y = Squeeze (x)", opset=opset)
    copy = copy_of(fix(model))
    assert_same(copy, model, N=2)
    assert outputs(copy, feeds_for(copy, N=1))[0].shape == (1, 3)


def test_a_squeeze_that_is_meant_for_a_dynamic_axis_stays():
    model = parse("float[2,T] x", "y = Squeeze (x)", outputs="float[2] y")
    assert "declared with rank 1" in reasons(fix(model))[None]
    assert_same(copy_of(fix(model, input_shapes={"x": [2, 1]})), model)


@pytest.mark.parametrize("length", [1, 3])
def test_an_if_that_the_sizes_decide_gives_way(length):
    model = parse("float[2,T] x", SQUEEZE_IF_ONE, "int64[1] one = {1}")
    assert "If" in operators(copy_of(fix(model)))
    copy = copy_of(fix(model, input_shapes={"x": [2, length]}))
    assert {"If", "Equal", "Shape"}.isdisjoint(operators(copy))
    assert_same(copy, model)


def test_an_if_for_an_empty_cache_stays():
    body = """s = Shape <end = 1> (x) c = Equal (s, zero)
        y = If (c) <then_branch = a () => (p) { p = Neg (x) }, else_branch = b () => (q) { q = Relu (x) }>"""
    assert "If" in operators(copy_of(fix(parse("float[past] x", body, "int64[1] zero = {0}"))))


def test_branches_that_share_their_names_are_inlined_side_by_side():
    choice = """If (c) <then_branch = a () => (p) <float k = {%d}> { [scale] p = Mul (x, k) },
        else_branch = b () => (p) { p = Neg (x) }>"""
    body = f"s = Size (x) c = Equal (s, two) u = {choice % 3} v = {choice % 5} y = Add (u, v)"
    model = parse("float[2] x", body, "int64 two = {2}")
    copy = copy_of(fix(model))
    assert "If" not in operators(copy)
    assert_same(copy, model)


def test_an_old_model_lists_its_new_constants_as_inputs():
    model = parse("float[1,4] x, int64[3] t", "y = Reshape (x, t)", "int64[3] t = {1,2,2}", "float[1,2,2] y", opset=7)
    model.ir_version = 3
    copy = copy_of(fix(model, batch=(1, 8)))
    onnx.checker.check_model(copy)
    assert_batches(copy, model)


def test_a_node_with_an_omitted_output():
    body = 'n, "", spread = LayerNormalization (x, scale) y = Reshape (n, t)'
    model = parse("float[1,4] x", body, "float[4] scale = {1,2,3,4}, int64[3] t = {1,2,2}")
    assert_batches(copy_of(fix(model, batch=(1, 8))), model)


def test_a_model_with_an_error_is_not_copied():
    model = parse("float[1,4] x", "[sum] y = Add (x, w)", "float[3] w = {1,2,3}")
    assert list(reasons(fix(model))) == list(reasons(fix(model, batch=(1, 8)))) == ["sum"]


def test_an_operator_without_a_rule_stands_in_the_way():
    model = parse("float[1,8] x", "[odd] y = acme.Mystery (x)", imports=', "acme" : 1')
    assert list(reasons(fix(model, batch=(1, 8)))) == ["odd"]
    assert list(reasons(fix(model, input_shapes={"x": [1, "time"]}))) == ["odd"]


def test_what_is_no_onnx_model():
    assert fix(b"<html></html>").report.findings[0].rule == "unreadable"
    graph = b'{"dialect": "ge", "inputs": {"x": {"dtype": "float16", "shape": [2]}}, "outputs": ["x"], "nodes": []}'
    with pytest.raises(OptionError, match="only ONNX models"):
        fix(graph)
