"""A `ModelProto` gives the report of its file, and its weights are not held twice."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.models import alarms, parse, shape

from gkcheck.checker import check
from gkcheck.checker.readers.onnx.in_memory import without_weights

ROWS, COLUMNS = 200, 100


def holding(weights, place):
    """A model with `weights` as `w`, in one of the places where a tensor can be."""
    constant = helper.make_node("Constant", [], ["w"], value=weights)
    if place == "function":
        function = '<domain: "local", opset_import: ["" : 21]>\nF () => (b) { b = Identity(w) }'
        model = parse("", "y = local.F()", functions=function, imports=', "local" : 1')
        model.functions[0].node.insert(0, constant)
    elif place == "subgraph":
        branches = "then_branch = t () => (a) { a = Identity(w) }, else_branch = e () => (b) { b = Identity(w) }"
        model = parse("bool flag", f"y = If(flag) <{branches}>")
        for attribute in model.graph.node[0].attribute:
            attribute.g.initializer.append(weights)
    else:
        model = parse("", "y = Identity(w)")
        if place == "node":
            model.graph.node.insert(0, constant)
        else:
            model.graph.initializer.append(weights)
    return model


@pytest.mark.parametrize("place", ["initializer", "node", "subgraph", "function"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int64", "uint64", "complex64"])
@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("rows", [ROWS, ROWS + 1], ids=["sound", "short"])
def test_the_report_is_that_of_the_file(place, dtype, raw, rows):
    values = np.zeros((ROWS, COLUMNS), dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    weights = helper.make_tensor("w", code, values.shape, values.tobytes() if raw else values, raw)
    weights.dims[0] = rows
    model = holding(weights, place)
    report = check(model, shapes=True)
    assert report == check(model.SerializeToString(), shapes=True)
    assert (shape(report), "invalid-tensor" in alarms(report)) == (f"{rows},{COLUMNS}", rows != ROWS)


def test_all_but_the_weights_is_kept():
    model = holding(numpy_helper.from_array(np.ones((ROWS, COLUMNS), np.float32), "w"), "subgraph")
    model.graph.node[0].attribute.extend([helper.make_attribute("f", 0.5), helper.make_attribute("i", [-1, 2**40])])
    parsed = onnx.ModelProto.FromString(bytes(without_weights(model)))
    for attribute in model.graph.node[0].attribute[:2]:
        attribute.g.initializer[0].raw_data = bytes(4 * ROWS * COLUMNS)
    assert parsed == model


def test_weights_are_copied_one_at_a_time():
    model, size = parse("float[2] x", "y = Relu(x)"), 1 << 20
    check(model)
    for index in range(16):
        model.graph.initializer.add(name=f"w{index}", data_type=TensorProto.UINT8, dims=[size], raw_data=bytes(size))
    tracemalloc.start()
    report = check(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (alarms(report), peak < 2 * size) == ([], True)


def test_an_empty_model_and_one_nested_past_the_stack_are_refused():
    model = parse("", "")
    graph = model.graph
    for _ in range(500):
        graph = graph.node.add().attribute.add(type=onnx.AttributeProto.GRAPH).g
    assert "nested more than 32 deep" in check(model).errors[0].message
    assert alarms(check(onnx.ModelProto())) == ["unreadable"]
