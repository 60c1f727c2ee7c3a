"""onnx's own operator tests, with small inputs made constant and every declared inner or output shape withheld."""

import warnings

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

from gkcheck.checker import check


def withhold_shapes(graph):
    del graph.value_info[:]
    for output in graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                withhold_shapes(attribute.g)


def prepared(case):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    for value, data in zip(case.model.graph.input, case.data_sets[0][0]):
        is_small = isinstance(data, np.ndarray | np.generic) and data.size <= 32
        if is_small and value.type.HasField("tensor_type") and model.ir_version > 3:
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(data), value.name))
            model.graph.input.remove(value)
    withhold_shapes(model.graph)
    return model


def verdict(case):
    report = check(prepared(case), shapes=True)
    if report.errors:
        return "rejected"
    is_exact = True
    for output, data in zip(case.model.graph.output, case.data_sets[0][1]):
        if output.type.HasField("tensor_type"):
            info, code = report.tensors[output.name], output.type.tensor_type.elem_type
            dtype = "string" if code == onnx.TensorProto.STRING else helper.tensor_dtype_to_np_dtype(code).name
            shape = tuple(data.dims) if isinstance(data, onnx.TensorProto) else np.shape(data)
            if info.dtype not in (dtype, None) or (info.shape is not None and not admits(info, shape)):
                return "wrong"
            is_exact &= (info.dtype, info.shape) == (dtype, shape)
    return "exact" if is_exact else "unknown"


def admits(info, shape):
    sizes = zip(info.range, shape)
    return len(info.shape) == len(shape) and all(lo <= size and (hi is None or size <= hi) for (lo, hi), size in sizes)


def test_onnx_node_tests():
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    verdicts = {case.name: verdict(case) for case in cases}
    assert len(verdicts) > 2000
    assert {name: seen for name, seen in verdicts.items() if seen in ("rejected", "wrong")} == {}
    assert list(verdicts.values()).count("exact") >= 0.975 * len(verdicts)
