"""Holds gkcheck against onnxruntime."""

import os
from typing import NamedTuple

import numpy as np
import onnxruntime
from hypothesis import HealthCheck, settings
from onnx import helper, numpy_helper

from gkcheck.checker import check

onnxruntime.set_default_logger_severity(4)
# GKCHECK_EXAMPLES=2000 is the long mode.
differential = settings(
    max_examples=int(os.environ.get("GKCHECK_EXAMPLES", "25")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
# What onnxruntime says when it lacks a kernel, which is no verdict on the model.
NO_VERDICT = ("NOT_IMPLEMENTED", "Could not find an implementation")


class Fed(NamedTuple):
    """An operand that is a graph input, so that gkcheck knows its shape and dtype only."""

    array: np.ndarray


def fed(*shape, dtype="float32", fill=1):
    return Fed(np.full(shape, fill, dtype))


def ints(values):
    """A constant operand. Any numpy array is one."""
    return np.array(values, np.int64)


def run(model, feeds):
    """The outputs, or the runtime's complaint as a string."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:
        return str(error)


def loads(source):
    """Whether the runtime accepts a model, given as a path or as bytes."""
    try:
        onnxruntime.InferenceSession(source)
    except Exception:
        return False
    return True


def build(nodes, operands, outputs, opset, symbolic, ml_opset=5):
    """A model over named operands. If it is `symbolic`, each non-empty axis of a fed one has a name of its own."""
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(operand.array.dtype),
            [f"{name}_{axis}" if symbolic and size else size for axis, size in enumerate(operand.array.shape)],
        )
        for name, operand in operands.items()
        if isinstance(operand, Fed)
    ]
    stored = [numpy_helper.from_array(np.asarray(o), name) for name, o in operands.items() if not isinstance(o, Fed)]
    graph = helper.make_graph(nodes, "g", inputs, list(map(helper.make_empty_tensor_value_info, outputs)), stored)
    opsets = [helper.make_opsetid(*pair) for pair in (("", opset), ("com.microsoft", 1), ("ai.onnx.ml", ml_opset))]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def assert_graph_agrees(nodes, operands, outputs, opset=21, exact=True, may_miss=(), ml_opset=5):
    """If the runtime runs it, there is no error and each shape and dtype is its own. If it refuses, so do we.

    `exact=False` allows unknown sizes. `may_miss` lists phrases of refusals that are not about shapes.
    """
    feeds = {name: operand.array for name, operand in operands.items() if isinstance(operand, Fed)}
    static, symbolic = (build(nodes, operands, outputs, opset, flag, ml_opset) for flag in (False, True))
    ran, report = run(static, feeds), check(static, shapes=True)
    assert "internal-error" not in [finding.rule for finding in report.findings], report.findings
    if isinstance(ran, str):
        if not any(phrase in ran for phrase in (*NO_VERDICT, *may_miss)):
            assert report.errors, f"missed: {ran}"
        return
    assert not report.errors, report.errors
    reports = [report]
    # Symbolic shapes follow the spec, which says nothing of what the runtime merely tolerates.
    if not any(finding.rule == "spec-violation" for finding in report.findings):
        reports.append(check(symbolic, shapes=True))
        assert not reports[-1].errors, reports[-1].errors
    for report in reports:
        sizes = {name: feeds[at.input].shape[at.axis] for name, at in report.symbols.items()}
        for name, array in zip(outputs, ran):
            if isinstance(array, np.ndarray):
                _assert_describes(report.tensors[name], sizes, array, exact and report is reports[0])


def _assert_describes(info, sizes, array, exact):
    assert info.dtype == ("string" if array.dtype == object else array.dtype.name)
    if info.shape is None:
        assert not exact, "unknown rank"
        return
    got = [evaluate(dim, sizes) for dim in info.shape]
    assert len(got) == array.ndim, f"{info.text} is not {array.shape}"
    for size, seen in zip(got, array.shape):
        assert size == seen or (size is None and not exact), f"{info.text} is not {array.shape}"


def evaluate(dim, sizes):
    """A dim of a report at these sizes, or None if it depends on the data."""
    try:
        return eval(dim, {}, sizes) if isinstance(dim, str) else dim
    except NameError:
        return None


def assert_agrees(op, *operands, outputs=1, opset=21, domain="", exact=True, may_miss=(), ml_opset=5, **attributes):
    """`assert_graph_agrees` for one node. An operand or attribute that is None is left out."""
    names = [f"x{position}" if operand is not None else "" for position, operand in enumerate(operands)]
    while names and not names[-1]:
        names.pop()
    results = [f"y{position}" for position in range(outputs)]
    node = helper.make_node(op, names, results, domain=domain)
    for name, value in attributes.items():
        if value is not None:
            node.attribute.append(helper.make_attribute(name, value, attr_type=7 if value in ([], ()) else None))
    named = {name: operand for name, operand in zip(names, operands) if name}
    assert_graph_agrees([node], named, results, opset, exact, may_miss, ml_opset)
