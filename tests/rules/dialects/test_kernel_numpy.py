"""Shapes against numpy, with FRACTAL_NZ arrays really cut into blocks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mindspore import applied, checked

from gkcheck.rules.dialects.mindspore.fractal import storage_axes

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
shapes = st.lists(st.integers(1, 3), min_size=1, max_size=4)
axis_lists = st.lists(st.integers(-4, 3), min_size=1, max_size=2, unique_by=lambda axis: axis % 4)


def blocked(array):
    *batch, rows, columns = array.shape
    return np.moveaxis(array.reshape(*batch, rows // 16, 16, columns // 16, 16), -2, -4)


def agrees(compute, op, *operands, **attributes):
    """Asserts that there is an error exactly if numpy refuses, and otherwise that the shapes are equal."""
    report = applied(op, *operands, **attributes)
    try:
        expected = np.shape(compute())
    except (ValueError, IndexError):
        assert report.errors
        assert all(error.rule != "internal-error" for error in report.errors)
    else:
        assert (report.errors, report.tensors["y"].shape) == ((), expected)


@quick
@given(shapes, shapes)
def test_broadcasting(a, b):
    x, y = np.ones(a), np.ones(b)
    for op in ("Add", "SquaredDifference", "TanhGrad"):
        agrees(lambda: x + y, op, f"{a}", f"{b}")
    agrees(lambda: np.broadcast_to(x, b), "BroadcastTo", f"{a}", shape=b)
    agrees(lambda: x.reshape([-1, *b]), "Reshape", f"{a}", shape=[-1, *b])
    agrees(lambda: np.tile(x, [*b, *a]), "Tile", f"{a}", multiples=[*b, *a])


@quick
@given(shapes, shapes, st.integers(-4, 3), st.booleans())
def test_axes(a, b, axis, keep):
    x = np.ones(a)
    for op in ("ReduceSum", "SquareSumV1"):
        agrees(lambda: x.sum(axis, keepdims=keep), op, f"{a}", axis=axis, keep_dims=keep)
    agrees(lambda: x.argmax(axis), "Argmax", f"{a}", axis=[axis])
    agrees(lambda: x.take(np.zeros(b, int), axis), "Gather", f"{a}", f"int32{b}", axis)
    agrees(lambda: np.concatenate([x, np.ones(b)], axis), "Concat", f"{a}", f"{b}", axis=axis)


@quick
@given(st.lists(st.sampled_from([1, 2, 32, 48]), max_size=3))
def test_nz_broadcasts_as_its_logical_shape_does(other):
    x = np.ones((2, 48, 32))
    agrees(lambda: blocked(x + np.ones(other)), "Mul", f"{list(blocked(x).shape)} NZ", f"{other}")


@quick
@given(axis_lists, st.booleans())
def test_nz_reduces_as_its_logical_shape_does(axes, keep):
    x = np.arange(2 * 3 * 48 * 32).reshape(2, 3, 48, 32)
    expected = x.sum(tuple(axes), keepdims=keep)
    stored = blocked(x).sum(storage_axes(4, tuple(axis % 4 for axis in axes)))
    assert sorted(stored.flat) == sorted(expected.flat)
    agrees(lambda: expected, "SquareSumV1", f"{list(blocked(x).shape)} NZ", axis=axes, keep_dims=keep)


@quick
@given(st.lists(st.sampled_from([16, 32, 48]), min_size=4, max_size=4), st.booleans(), st.booleans())
def test_matmul(sizes, flip_a, flip_b):
    a, b = np.ones((2, *sizes[:2])), np.ones(sizes[2:])

    def product():
        return (a.swapaxes(1, 2) if flip_a else a) @ (b.T if flip_b else b)

    flips = {"transpose_a": flip_a, "transpose_b": flip_b}
    agrees(product, "BatchMatMul", f"{list(a.shape)}", f"{list(b.shape)}", **flips)
    agrees(lambda: blocked(product()), "BatchMatMul", *(f"{list(blocked(x).shape)} NZ" for x in (a, b)), **flips)


@quick
@given(*[st.integers(1, 4)] * 4, st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_conv2d(height, kernel, stride, dilation, pads):
    def windows():
        image = np.pad(np.ones((height, 9)), [pads[:2], pads[2:]])
        corners = np.lib.stride_tricks.sliding_window_view(image, ((kernel - 1) * dilation + 1, 2))[::stride]
        return np.ones((1, *corners.shape[:2], 5))

    steps = {"stride": [1, 1, stride, 1], "dilation": [1, 1, dilation, 1]}
    agrees(windows, "Conv2D", f"[1,{height},9,3] NHWC", f"[5,{kernel},2,3] NHWC", pad_list=pads, **steps)


@pytest.mark.parametrize(("op", "attributes"), [("ReduceSum", {"axis": [-1]}), ("Gather", {"axis": 0})])
def test_b21_b26_a_rule_changes_neither_its_input_nor_its_attribute(op, attributes):
    inputs = {"a": [4, 8], "b": [4, 8, 2], "i": [3]}
    more = ["i"] if op == "Gather" else []
    report = checked(
        {
            "dialect": "mindspore",
            "inputs": {name: {"dtype": "int32", "shape": shape} for name, shape in inputs.items()},
            "nodes": [{"op": op, "inputs": [x, *more], "outputs": [f"{x}1"], "attrs": attributes} for x in "ab"],
            "outputs": [],
        }
    )
    for name in "ab":
        x = np.ones(inputs[name])
        assert report.tensors[name].shape == x.shape
        assert report.tensors[f"{name}1"].shape == (x[[0, 0, 0]] if more else x.sum(-1)).shape
