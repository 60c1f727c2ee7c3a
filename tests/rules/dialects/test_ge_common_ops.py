"""GE's everyday operators, against numpy where it has the operator."""

import random

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.ge import graph_report, op_report, outcome
from support.spellings import crashes, ge

from gkcheck.rules import GE
from gkcheck.rules.authoring.registry import all_spellings


def text(sizes, dtype=""):
    return f"{dtype}[{','.join(map(str, sizes))}]"


X = np.zeros((2, 3, 4), "float32")
COMPARING = "Equal NotEqual Less LessEqual Greater GreaterEqual"


def declared(inputs):
    return [text(tensor.shape) if isinstance(tensor, np.ndarray) else tensor for tensor in inputs]


SAME_AS_NUMPY = [
    ("Slice", [X, [1, 0, 1], [1, -1, 2]], {}, X[1:2, :, 1:3]),
    ("SliceD", [X], {"offsets": [1, 0, 1], "size": [1, -1, 2]}, X[1:2, :, 1:3]),
    ("Tile", [X, [2]], {}, np.tile(X, 2)),
    ("ReduceMean", [X, 1], {"keep_dims": True}, X.mean(1, keepdims=True)),
    ("AddN", [X, X, X], {"N": 3}, X),
    ("Eltwise", [X, X], {"N": 2}, X),
    ("Select", ["bool[2]", X, X], {}, X),
    ("ClipByValue", [X, "[]", "[1]"], {}, X),
    ("PRelu", [X, "[3]"], {}, X),
    ("MatMul", [X[0], X[0]], {"transpose_x1": True}, X[0].T @ X[0]),
    ("MatMulV2", [X[0], X[0], "[3]"], {"transpose_x2": True}, X[0] @ X[0].T),
    ("BatchMatMul", [X, X[:1]], {"adj_x2": True}, X @ X[0].T),
    ("BatchMatMulV2", [X, X[0].T, "[3]"], {}, X @ X[0].T),
    ("Permute", [X], {"order": [1]}, X.transpose(1, 0, 2)),
    ("Flatten", [X], {}, X.reshape(2, -1)),
    ("FlattenV2", [X], {"axis": 0, "end_axis": 1}, X.reshape(-1, 4)),
    ("Pack", [X, X], {"N": 2, "axis": -1}, np.stack([X, X], -1)),
    ("GatherElements", [X, "int32[2,7,4]"], {"dim": 1}, np.take_along_axis(X, np.zeros((2, 7, 4), int), 1)),
    ("ReduceMean", [X, []], {}, X.mean(())),
    ("ReduceMeanD", [X], {"axes": []}, X.mean()),
    ("TopKV2", [X, 2], {"dim": 1}, X[:, :2]),
    ("TransData", [X], {"src_format": "ND", "dst_format": "FRACTAL_NZ"}, X),
    ("Assign", [X, X], {}, X),
    ("AssignAdd", [X, X], {}, X),
]


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), SAME_AS_NUMPY, ids=lambda v: str(v)[:14])
def test_shape_is_numpys(op, inputs, attrs, expected):
    assert outcome(op_report(op, declared(inputs), attrs)) == text(expected.shape)


ONES, STRIDE = [1, 1, 1, 1], {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
IMAGE, LAST = "[1,3,8,8] NCHW", "[1,8,8,3] NHWC"
CASES = [
    *((op, ["[2,1]", "[1,3]"], {}, "bool[2,3]") for op in COMPARING.split()),
    ("LogicalAnd", ["bool[2]", "bool[]"], {}, "bool[2]"),
    ("LogicalOr", ["bool[2]", "[]"], {}, "dtype-unsupported"),
    ("LogicalNot", ["bool[2]"], {}, "bool[2]"),
    ("Add", ["int8[*]", "int8[2]"], {}, "int8[*]"),
    ("Add", ["[2]"], {}, "arity"),
    *(("Cast", ["[2]"], {"dst_type": name}, "float16[2]") for name in (1, "float16", "DT_FLOAT16")),
    ("Cast", ["[2]"], {"dst_type": 5}, "attribute-value"),
    ("Cast", ["[2]"], {}, "attribute-missing"),
    ("AscendQuant", ["[2]"], {}, "int8[2]"),
    ("AscendDequant", ["int32[2]", "uint64[1]"], {"dtype": 1}, "float16[2]"),
    ("AddN", ["[2]", "[3]"], {"N": 2}, "dim-mismatch"),
    ("AddN", ["[2]", "[2]"], {"N": 3}, "arity"),
    ("Select", ["bool[2]", "[2,3]", "[2,1]"], {}, "dim-mismatch"),
    ("BiasAdd", ["[2,8,8,3]", "[3]"], {}, "[2,8,8,3]"),
    ("BiasAdd", ["[2,8,8,3]", "[3]"], {"data_format": "NCHW"}, "channel-mismatch"),
    ("BiasAddGrad", ["[2,8,8,3]"], {}, "[3]"),
    ("Conv2D", [IMAGE, "[6,3,3,3]", "[6]"], STRIDE, "[1,6,6,6]"),
    ("Conv2D", [LAST, "[6,3,1,1] NCHW"], STRIDE, "[1,8,8,6]"),
    ("Conv2D", ["int8[1,4,8,8] NCHW", "int8[6,2,1,1]"], {**STRIDE, "groups": 2}, "int32[1,6,8,8]"),
    ("Conv2D", [IMAGE, "[6,3,3,3]"], {"strides": ONES}, "attribute-missing"),
    ("Conv2D", [IMAGE, "[6,3,3,3]"], {**STRIDE, "strides": [1, 1]}, "attribute-value"),
    ("Conv2D", [LAST, "[3,3,3,6]"], {"strides": [1, 3, 3, 1], "padding": "SAME"}, "[1,3,3,6]"),
    ("Conv3D", ["[1,4,8,8,3]", "[2,3,3,3,6]"], {"strides": [1] * 5, "pads": [0, 1, 0, 0, 1, 1]}, "[1,4,6,8,6]"),
    ("DepthwiseConv2D", [LAST, "[3,3,3,2]"], STRIDE, "[1,6,6,6]"),
    ("DepthwiseConv2D", [IMAGE, "[3,1,3,3]"], STRIDE, "[1,3,6,6]"),
    ("DepthwiseConv2D", [LAST, "[3,3,4,1]"], STRIDE, "channel-mismatch"),
    ("Conv2DTranspose", [[1, 5, 10, 10], IMAGE, "[3,5,3,3]"], STRIDE, "[1,5,10,10]"),
    ("Conv2DTransposeD", [IMAGE, "[4,5,3,3]"], {**STRIDE, "input_size": [1, 5, 10, 10]}, "channel-mismatch"),
    ("Conv2DBackpropInput", [[1, 5, 10, 10], "[3,5,3,3]", IMAGE], STRIDE, "[1,5,10,10]"),
    ("Conv2DBackpropFilterD", [IMAGE, "[1,5,6,6]"], {**STRIDE, "filter_size": [5, 3, 3, 3]}, "[5,3,3,3]"),
    ("MaxPool", ["[1,7,7,3]"], {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}, "[1,4,4,3]"),
    ("AvgPool", ["[1,7,7,3]"], {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}, "[1,3,3,3]"),
    ("MaxPool", [LAST], {"ksize": [1, 9, 1, 1], "strides": ONES, "padding": "VALID"}, "window-size"),
    ("MaxPool", [LAST], {"ksize": ONES, "strides": ONES, "padding": "FULL"}, "attribute-value"),
    ("AvgPoolV2", ["[1,3,8,8]"], {"ksize": ONES, "strides": ONES, "global_pooling": True}, "[1,3,1,1]"),
    ("FullyConnection", ["[N,6]", "[5,6]", "[5]"], {"num_output": 5}, "[N,5]"),
    ("FullyConnection", [IMAGE, "[5,3,8,8]"], {"num_output": 5}, "[1,5,1,1]"),
    ("FullyConnection", [LAST, "[8,8,3,5]"], {"num_output": 5}, "[1,1,1,5]"),
    ("FullyConnection", ["[2,6]", "[5,7]"], {"num_output": 5}, "dim-mismatch"),
    ("ConcatV2", ["[2,3]", "[0,4]", 0], {}, "dim-mismatch"),
    ("ConcatV2", [], {}, "arity"),
    ("Slice", ["[4]", [2], [3]], {}, "index-out-of-range"),
    ("ArgMaxV2", ["[2,3]", 1], {}, "int64[2]"),
    ("ArgMaxD", ["[2,3]"], {"dimension": 0, "dtype": 3}, "int32[3]"),
    ("Range", [1, 10, 4], {}, "int32[3]"),
    ("ResizeBilinearV2", [LAST, [4, 5]], {}, "[1,4,5,3]"),
    ("ResizeNearestNeighborV2D", [IMAGE], {"size": [4, 5]}, "[1,3,4,5]"),
    ("ResizeBilinearV2", ["[1,3,8,8]", [4, 5]], {}, "[1,?,?,?]"),
]


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), CASES, ids=lambda v: str(v)[:18])
def test_operator(op, inputs, attrs, expected):
    assert outcome(op_report(op, inputs, attrs)) == expected


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("SplitV", ["[2,6]", [-1, 2], 1], {"num_split": 2}, ["[2,4]", "[2,2]"]),
        ("Unpack", ["[3,2]"], {"num": 2, "axis": 1}, ["[3]", "[3]"]),
        ("Unpack", ["[3,2]"], {"num": 2}, ["dim-mismatch"] * 2),
        ("TopK", ["[3,9]", 2], {}, ["[3,2]", "int32[3,2]"]),
        ("BatchNorm", [LAST, "[3]", "[3]"], {}, ["[1,8,8,3]", "[3]"]),
        ("Switch", ["[N]", "bool[]"], {}, ["[N]", "[N]"]),
        ("Merge", ["[2,3]", "[2,4]"], {}, ["[2,?]", "int32[]"]),
        ("Relu", ["[2]"], {}, ["arity"] * 2),
    ],
)
def test_two_outputs(op, inputs, attrs, expected):
    report = op_report(op, inputs, attrs, "y z")
    assert [outcome(report, name) for name in "yz"] == expected


def test_windows_are_numpys():
    draw = random.Random(0).randint
    for _ in range(60):
        size, kernel, stride, dilation = ([draw(lo, hi) for _ in "hw"] for lo, hi in ((7, 12), (1, 3), (1, 3), (1, 3)))
        pads = [draw(0, 2) for _ in range(4)]
        extent = [(k - 1) * d + 1 for k, d in zip(kernel, dilation)]
        views = sliding_window_view(np.pad(np.zeros(size), [pads[:2], pads[2:]]), extent)[:: stride[0], :: stride[1]]
        attrs = {"strides": [1, *stride, 1], "dilations": [1, *dilation, 1], "pads": pads}
        report = op_report("Conv2D", [text([1, *size, 3]), text([*kernel, 3, 5])], attrs)
        assert outcome(report) == text([1, *views.shape[:2], 5])


def test_strided_slice_takes_the_elements_that_numpy_takes():
    rng = random.Random(0)
    x = np.arange(24, dtype="int32").reshape(2, 3, 4)
    for _ in range(400):
        masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
        index, entries = [], []
        for bit in range(rng.randint(1, 4)):
            begin, end, stride = rng.randint(-6, 6), rng.randint(-6, 6), rng.choice([-2, -1, 1, 2, 3])
            kind = rng.choice(["", "", "begin", "end", "ellipsis", "new_axis", "shrink_axis"])
            if kind:
                masks[kind] |= 1 << bit
            taken = slice(None if kind == "begin" else begin, None if kind == "end" else end, stride)
            index.append({"ellipsis": ..., "new_axis": None, "shrink_axis": begin}.get(kind, taken))
            entries.append((begin, end, stride))
        tensors = dict(zip("bes", map(list, zip(*entries))), x=x, flat=[-1], first=[0], few=[3], one=[1])
        nodes = [
            ("StridedSlice", "x b e s", "y", {f"{kind}_mask": mask for kind, mask in masks.items()}),
            ("Reshape", "y flat", "row"),
            ("StridedSlice", "row first few one", "head"),
            ("Empty", "head", "shown"),
        ]
        report = graph_report(tensors, nodes)
        try:
            expected = x[tuple(index)]
        except IndexError:
            assert {"index-out-of-range", "rank-mismatch", "attribute-value"} >= set(outcome(report).split())
        else:
            assert outcome(report) == text(expected.shape, "int32")
            assert outcome(report, "shown") == text(expected.ravel()[:3], "int32")


def test_odd_operands_make_no_rule_raise():
    cases = [case for case in (*CASES, *SAME_AS_NUMPY) if "[*]" not in str(case[1])]
    calls = [ge(op, *declared(inputs), **attrs) for op, inputs, attrs, _ in cases]
    assert list(crashes(calls, [spelling.name for spelling in all_spellings(GE)], 1500)) == []


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "unchecked"),
    [
        ("Conv2DTranspose", [[1, 5, 10, 10], IMAGE, "[3,5,3,3]"], STRIDE, 0),
        ("Conv2DTranspose", [[1, 5, 12, 10], IMAGE, "[3,5,3,3]"], STRIDE, 1),
        ("PRelu", [IMAGE, "[3]"], {}, 0),
        ("PRelu", [IMAGE, "[5]"], {}, 1),
        ("AssignAdd", ["[2]", "[2]"], {}, 0),
        ("AssignAdd", ["[2]", "[3]"], {}, 1),
        ("PadV3", ["[4]", [1, 1]], {"mode": "edge"}, 0),
        ("PadV3", ["[4]", [9, 1]], {"mode": "circular"}, 1),
        ("BNInfer", ["[1,3,8,8]", *["[3]"] * 4], {}, 1),
    ],
)
def test_what_a_rule_cannot_judge_is_left_open(op, inputs, attrs, unchecked):
    report = op_report(op, inputs, attrs)
    assert (report.errors, report.coverage.unchecked) == ((), unchecked)
