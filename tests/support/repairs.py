"""Holds a repaired copy against what the model computes in onnxruntime."""

import numpy as np
import onnx
from onnx import helper
from support.runtime import run


def copy_of(repair):
    assert repair.model, str(repair)
    return onnx.load_from_string(repair.model)


def reasons(repair):
    """What stands in the way, by node."""
    assert repair.model is None, str(repair)
    return {finding.node: finding.message for finding in repair.report.findings}


def dims_of(value):
    return [dim.dim_param or dim.dim_value or None for dim in value.type.tensor_type.shape.dim]


def feeds_for(model, **sizes):
    """Seeded inputs. Whole numbers are 0, 1 or 2."""
    random = np.random.default_rng(0)
    stored = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for value in (value for value in model.graph.input if value.name not in stored):
        shape = [sizes.get(dim, dim) for dim in dims_of(value)]
        dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        data = random.normal(size=shape) if dtype.kind == "f" else random.integers(0, 3, shape)
        feeds[value.name] = np.asarray(data).astype(dtype)
    return feeds


def outputs(model, feeds):
    result = run(model, feeds)
    assert not isinstance(result, str), result
    return result


def assert_close(got, wanted):
    assert [array.shape for array in got] == [array.shape for array in wanted]
    for a, b in zip(got, wanted):
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5)


def assert_same(copy, reference, **sizes):
    feeds = feeds_for(copy, **sizes)
    assert_close(outputs(copy, feeds), outputs(reference, feeds))


def assert_batches(copy, original, traced=1, axis=0, output_axis=0, **sizes):
    """Three of the original's batches at once give what the original gives for each."""
    feeds = feeds_for(copy, **{"batch": 3 * traced, "N": 3 * traced, **sizes})
    parts = [{name: np.split(data, 3, axis)[index] for name, data in feeds.items()} for index in range(3)]
    alone = [outputs(original, part) for part in parts]
    assert_close(outputs(copy, feeds), [np.concatenate(pieces, output_axis) for pieces in zip(*alone)])
