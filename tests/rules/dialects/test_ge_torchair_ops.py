"""GE's operators as TorchAir writes them. Shapes are numpy's, and dtypes those of the prototypes."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from support.ge import graph_report, op_report, outcome
from support.models import alarms
from support.spellings import crashes, ge

X = np.zeros((2, 3, 4), "float32")
IMAGE = np.zeros((2, 6, 9, 8), "float32")
VOLUME = np.zeros((1, 2, 4, 6, 8), "float32")


def typed(array, dtype=None):
    return f"{dtype or array.dtype}[{','.join(map(str, array.shape))}]".removeprefix("float32")


def long(value):
    return np.array(value, "int64")


def pooled(x, window, stride, pad=0, dilation=1):
    spatial = tuple(range(2, x.ndim))
    padded = np.pad(x, [(0, 0)] * 2 + [(pad, pad)] * len(spatial))
    places = sliding_window_view(padded, [(window - 1) * dilation + 1] * len(spatial), spatial)
    return places[(..., *[slice(None, None, stride)] * len(spatial), *[0] * len(spatial))]


x, image, volume = typed(X), typed(IMAGE), typed(VOLUME)
PAIRS = [[0, 0], [2, 1], [0, 3]]
POOL_V1 = {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "pads": [1, 1, 1, 1]}
POOL_V3 = {"ksize": [3, 3], "strides": [2, 2], "pads": [1, 1], "dilation": [2, 2], "dtype": 9}
POOL_3D = {"ksize": [2, 2, 2], "strides": [2, 2, 2], "pads": [0, 0, 0]}
UPSAMPLING = {"strides": [1, 1, 2, 2, 2], "pads": [0] * 6, "data_format": "NCDHW"}
ROW_MEANS = X.mean(-1, keepdims=True)

# The operator, its inputs, its attributes, and then each output.
HEALTHY = [
    ("StridedSliceV2", [x, long(1), long(2**31 - 1), long(2), long(2)], {}, typed(X[:, :, 1::2])),
    ("StridedSliceV2", [x, [1], [2], []], {}, typed(X[1:2])),
    ("Range", [0, long(7), 1], {}, typed(np.arange(7), "float32")),
    ("Range", [0, 7, 2], {}, typed(np.arange(0, 7, 2), "int32")),
    ("BroadcastTo", ["[1,3]", long([2, -1, -1])], {}, typed(np.broadcast_to(X[0, :1, :3], (2, 1, 3)))),
    ("BroadcastTo", ["[3]", long([-1, 3])], {}, "[1,3]"),
    ("Expand", ["[1,3]", np.array([2, 1], "int16")], {}, "[2,3]"),
    ("SoftmaxV2", ["float16[2,3]"], {"half_to_float": True}, "[2,3]"),
    ("SoftmaxV2", ["float16[2,3]"], {"half_to_float": False}, "float16[2,3]"),
    ("RealDiv", ["bool[2]", "bool[2]"], {}, "[2]"),
    ("Log", ["int32[2]"], {}, "[2]"),
    ("Pack", [x, x], {}, typed(np.stack([X, X]))),
    ("ConcatV2", [long(0), long(5), 0], {"N": 2}, "int64[2]"),
    ("Fill", [3, "[]"], {}, "[3]"),
    ("Empty", [long([2, 3])], {"dtype": 0}, "[2,3]"),
    ("PadD", ["bfloat16[2,3,4]"], {"paddings": PAIRS}, typed(np.pad(X, PAIRS), "bfloat16")),
    ("PadV3", [x, np.ravel(PAIRS), long(0)], {}, typed(np.pad(X, PAIRS))),
    ("PadV3", [x, np.ravel(PAIRS)], {"mode": "reflect"}, typed(np.pad(X, PAIRS, "reflect"))),
    ("MirrorPad", [x, PAIRS], {"mode": "REFLECT"}, typed(np.pad(X, PAIRS, "reflect"))),
    ("MirrorPad", ["[3]", [[3, 0]]], {"mode": "SYMMETRIC"}, typed(np.pad(X[0, :, 0], (3, 0), "symmetric"))),
    ("EmbeddingRankId", ["uint64[8,3]", "int32[6]"], {}, "uint64[6,3]"),
    ("ClipByValueV2", [x, "[]", "[]"], {}, x),
    ("ClipByValueV2", ["[4]", "[3,1]", "[]"], {}, typed(np.clip(X[0, 0], X[0, :, :1], 1))),
    ("MaskedFill", ["float16[2,3,4]", "bool[3,1]", "float16[]"], {}, typed(X, "float16")),
    ("AxpyV2", [x, "[4]", "[]"], {}, x),
    ("Sxpy", ["[]", x], {}, x),
    ("Addcmul", ["[4]", "[3,1]", "[2,1,1]", "[]"], {}, x),
    ("ThresholdV2", [x, long(0), long(1)], {}, x),
    ("IsNan", [x], {}, typed(np.isnan(X))),
    ("ReluGrad", [x, x], {}, x),
    ("Cumsum", [x, long(-1)], {}, typed(X.cumsum(-1))),
    ("Tril", [x], {"diagonal": 1}, typed(np.tril(X, 1))),
    ("ReverseV2", [x, [0, 2]], {}, typed(np.flip(X, (0, 2)))),
    ("ReduceAny", ["bool[2,3,4]", [1]], {}, typed(X.any(1))),
    ("ReduceMeanWithCast", ["int32[2,3,4]", [1]], {"dtype": 0}, typed(X.mean(1))),
    ("ReduceMeanWithCast", [x, [1]], {"dtype": 28}, typed(X.mean(1))),
    ("LpNormV2", [x], {"axes": [], "keepdim": True}, typed(X.sum(keepdims=True))),
    ("ReduceStdV2", [x], {"dim": [1]}, typed(X.std(1)), typed(X.mean(1))),
    ("ReduceStdWithMean", [x, x], {"dim": [1]}, typed(X.std(1))),
    ("ArgMin", [x, 1], {}, typed(X.argmin(1), "int64")),
    ("ArgMaxWithValue", [x], {"dimension": 1}, typed(X.argmax(1), "int32"), typed(X.max(1))),
    ("Sort", [x], {}, x, typed(X.argsort(), "int32")),
    ("LayerNormV4", ["float16[2,3,4]", [4], "[4]", "[4]"], {}, typed(X, "float16"), *[typed(ROW_MEANS)] * 2),
    ("LayerNormV4", [x, long([3, 4])], {}, x, typed(X.mean((1, 2), keepdims=True))),
    ("LayerNormV3", [x, "[4]", "[4]"], {"begin_norm_axis": -1}, x, typed(ROW_MEANS)),
    ("RmsNorm", ["float16[2,3,4]", "float16[4]"], {}, typed(X, "float16"), typed(ROW_MEANS)),
    ("AddRmsNorm", [x, x, "[4]"], {}, x, typed(ROW_MEANS), x),
    ("GroupNorm", [image, "[6]", "[6]"], {"num_groups": 3, "data_format": "NHWC"}, image, "[2,3]", "[2,3]"),
    ("BatchNormV3", [f"{image} NCHW", *["[6]"] * 4], {"is_training": False}, image, *["[6]"] * 4),
    ("MaxPoolWithArgmaxV1", [image], POOL_V1, typed(pooled(IMAGE, 3, 2, 1))),
    ("MaxPoolWithArgmaxV3", [image], POOL_V3, *(typed(pooled(IMAGE, 3, 2, 1, 2), t) for t in (None, "int64"))),
    ("MaxPool3DWithArgmaxV2", [volume], POOL_3D, *(typed(pooled(VOLUME, 2, 2), t) for t in (None, "int32"))),
    ("AdaptiveAvgPool2d", [image], {"output_size": [1, 1]}, typed(IMAGE.mean((2, 3), keepdims=True))),
    ("Conv3DTranspose", [[1, 5, 8, 12, 16], volume, "[2,5,2,2,2]", "[5]"], UPSAMPLING, "[1,5,8,12,16]"),
    ("GridSampler2D", [image, "[2,5,7,2]"], {}, "[2,6,5,7]"),
    ("GLU", [x], {}, typed(np.split(X, 2, -1)[0])),
    ("RotaryMul", [x, "[1,3,4]", "[1,3,4]"], {}, x),
    ("ScatterElements", [x, "int64[2,1,4]", x], {"axis": 1, "reduction": "add"}, x),
    ("ScatterNdUpdate", [x, "int64[5,2]", "[5,4]"], {}, x),
    ("InplaceIndexAdd", [x, "int32[5]", "[2,5,4]", "[]"], {"axis": 1}, x),
    ("AsStrided", [x, [4, 6], [1, 4], 0], {}, typed(as_strided(X, (4, 6), (4, 16)))),
    ("LinSpace", ["[]", "[]", 5], {}, typed(np.linspace(0, 1, 5), "float32")),
    ("StatelessRandomUniformV2", [[2, 3], "uint64[1]", "uint64[2]", 1], {"dtype": 1}, "float16[2,3]"),
]


@pytest.mark.parametrize("case", HEALTHY, ids=lambda case: case[0])
def test_a_healthy_node_is_checked_in_full(case):
    op, inputs, attrs, *expected = case
    names = [f"y{position}" for position in range(len(expected))]
    report = op_report(op, inputs, attrs, " ".join(names))
    assert ([outcome(report, name) for name in names], report.coverage.unchecked) == (expected, 0)


FAULTY = [
    ("BroadcastTo", ["[2,3]", long([4, -1])], {}, "broadcast"),
    ("Pack", [x, x], {"N": 3}, "arity"),
    ("Add", ["uint32[2]", "int32[2]"], {}, "dtype-mismatch"),
    ("Maximum", ["[2]", "int32[2]"], {}, "dtype-mismatch"),
    ("MirrorPad", ["[3]", [[3, 0]]], {"mode": "REFLECT"}, "window-size"),
    ("MirrorPad", ["[3]", [[4, 0]]], {"mode": "SYMMETRIC"}, "window-size"),
    ("MirrorPad", ["[3]", [[1, 0]]], {"mode": "EDGE"}, "attribute-value"),
    ("ClipByValueV2", [x, "[5]", "[]"], {}, "broadcast"),
    ("MaskedFill", [x, "bool[3,3]", "[]"], {}, "broadcast"),
    ("ReluGrad", [x, "[5]"], {}, "broadcast"),
    ("Cumsum", [x, 3], {}, "axis-out-of-range"),
    ("LayerNormV4", [x, [4], "[5]", "[5]"], {}, "broadcast"),
    ("LayerNormV4", ["[4]", [3, 4]], {}, "rank-mismatch"),
    ("LayerNormV4", [x, [5]], {}, "spec-violation"),
    ("RmsNorm", [x, "[3]"], {}, "broadcast"),
    ("AddRmsNorm", [x, "[2,5,4]", "[4]"], {}, "dim-mismatch"),
    ("GroupNorm", [image, "[6]", "[6]"], {"num_groups": 4}, "not-divisible"),
    ("GroupNorm", [image, "[8]", "[6]"], {"num_groups": 2}, "dim-mismatch"),
    ("MaxPoolWithArgmaxV1", ["[1,1,2,2]"], {**POOL_V1, "pads": [1, 0, 0, 1]}, "window-size"),
    ("MaxPoolWithArgmaxV1", [image], POOL_V3, "attribute-value"),
    ("AdaptiveAvgPool2d", ["[4,4]"], {"output_size": [1, 1]}, "rank-mismatch"),
    ("Conv3DTranspose", [[1, 5, 8, 12, 16], volume, "[3,5,2,2,2]"], UPSAMPLING, "channel-mismatch"),
    ("GLU", [x], {"dim": 1}, "not-divisible"),
    ("RotaryMul", [x, "[1,5,4]", "[1,3,4]"], {}, "broadcast"),
    ("IndexByTensor", [x, long([3])], {"indices_mask": [0, 1]}, "index-out-of-range"),
    ("IndexByTensor", [x, long([0, 1]), long([0, 1, 2])], {"indices_mask": [1, 1]}, "broadcast"),
    ("IndexByTensor", [x, long([0])], {"indices_mask": [1, 1]}, "arity"),
    ("IndexByTensor", [x, long([0])], {"indices_mask": [0, 0, 0, 1]}, "rank-mismatch"),
    ("ScatterElements", [x, "int64[2,3,4]", "[2,2,4]"], {"axis": 1}, "dim-mismatch"),
    ("InplaceIndexAdd", [x, "int32[5]", x], {"axis": 1}, "dim-mismatch"),
    ("AsStrided", [x, [4, 6], [1], 0], {}, "dim-mismatch"),
]


@pytest.mark.parametrize(("op", "inputs", "attrs", "rule"), FAULTY, ids=lambda value: str(value)[:20])
def test_a_fault(op, inputs, attrs, rule):
    assert set(alarms(op_report(op, inputs, attrs))) == {rule}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("StridedSliceV2", [x, 0, 1], {"shrink_axis_mask": 1}),
        ("AsStrided", [x, [4, 6], [1, 4], 1], {}),
        ("ReluGrad", [x, "[4]"], {}),
        ("LayerNormV4", [x, [4], "[1]", "[1]"], {}),
        ("GroupNorm", ["[2,9,8,6] NHWC", "[6]", "[6]"], {"num_groups": 3}),
    ],
)
def test_what_is_in_doubt_is_unchecked(op, inputs, attrs):
    report = op_report(op, inputs, attrs)
    assert (alarms(report), report.coverage.unchecked) == ([], 1)


@pytest.mark.parametrize("mask", [mask for mask in itertools.product((0, 1), repeat=4) if any(mask)], ids=str)
def test_index_by_tensor_is_numpys_indexing(mask):
    data = np.zeros((2, 3, 4, 5, 6), "float32")
    indices = [np.zeros(shape, "int64") for shape in ((7, 1), (8,), (), (1, 8))][: sum(mask)]
    rest = iter(indices)
    expected = data[tuple(next(rest) if is_indexed else slice(None) for is_indexed in mask)]
    report = op_report("IndexByTensor", [typed(data), *indices], {"indices_mask": list(mask)})
    assert outcome(report) == typed(expected)


# PyTorch's rules, in which a float beats any integer.
PROMOTIONS = [
    ("int32", "int64", "int64"),
    ("uint8", "int8", "int16"),
    ("uint8", "int32", "int32"),
    ("bool", "uint8", "uint8"),
    ("int64", "float16", "float16"),
    ("float16", "bfloat16", "float32"),
    ("float16", "float64", "float64"),
    ("float64", "complex64", "complex128"),
    ("int64", "complex64", "complex64"),
]


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Pow"])
@pytest.mark.parametrize(("a", "b", "expected"), PROMOTIONS)
def test_arithmetic_promotes(op, a, b, expected):
    for first, second in ((a, b), (b, a)):
        assert op_report(op, [f"{first}[2]", f"{second}[2]"]).tensors["y"].dtype == expected


def test_a_dynamic_mask_leaves_the_sizes_of_the_scores():
    assert outcome(op_report("MaskedFill", ["[B,4,S,S]", "bool[M,1,1,T]", "[]"])) == "[B,4,S,S]"


def test_a_mask_may_enlarge_its_input():
    assert outcome(op_report("MaskedFill", ["[1,4]", "bool[3,1]", "[]"])) == "[3,4]"


def test_sizes_of_mixed_dtypes_reach_a_reshape():
    nodes = [("Mul", "rows two", "target"), ("Reshape", "x target", "y")]
    assert outcome(graph_report({"x": "[24]", "rows": [2, 3], "two": long(2)}, nodes)) == "[4,6]"


@pytest.mark.parametrize(("rows", "expected"), [(7, "[7,4]"), (6, "index-out-of-range")])
def test_positions_from_a_mixed_range_are_bounded(rows, expected):
    tensors = {"table": f"[{rows},4]", "zero": 0, "end": long(7), "one": 1}
    nodes = [("Range", "zero end one", "ramp"), ("Cast", "ramp", "ids", {"dst_type": 9}), ("Gather", "table ids", "y")]
    assert outcome(graph_report(tensors, nodes)) == expected


def test_odd_operands_make_no_rule_raise():
    def operand(given):
        return given if isinstance(given, str) else np.array(given).tolist()

    calls = [ge(op, *map(operand, inputs), **attrs) for op, inputs, attrs, *_ in HEALTHY + FAULTY]
    assert list(crashes(calls, [call.op for call in calls], 2000)) == []
