"""GE's array and pad operators. A case that starts with B and a number is one that GE's own code gets wrong."""

import numpy as np
import pytest
from support.ge import graph_report, op_report, outcome
from support.models import alarms


def int64(values):
    return np.array(values, "int64")


ONE = np.array(1.0, "float32")
PASSING = "Data PlaceHolder End Identity Snapshot StopGradient PreventGradient GuaranteeConst ReadVariableOp"

CASES = {
    **{name: (name, ["int8[N,3]"], {}, "int8[N,3]") for name in PASSING.split()},
    "Identity of two": ("Identity", ["[2]", "[2]"], {}, "arity"),
    "default fits": ("PlaceholderWithDefault", ["[2,3]"], {"shape": [-1, 3]}, "[2,3]"),
    "B16 default does not fit": ("PlaceholderWithDefault", ["[2,3]"], {"shape": [2, 4]}, "dim-mismatch"),
    "default without shape": ("PlaceholderWithDefault", ["[2,3]"], {}, "attribute-missing"),
    "Const": ("Const", [], {"value": [[1, 2, 3]]}, "int64[1,3]"),
    "Constant": ("Constant", [], {"value": 0.5}, "[]"),
    "Rank": ("Rank", ["[2,3]"], {}, "int32[]"),
    "Size": ("Size", ["[2,3]"], {}, "int32[]"),
    "B16 Size by number": ("Size", ["[2,3]"], {"dtype": 9}, "int64[]"),
    "B16 Size by name": ("Size", ["[2,3]"], {"dtype": "DT_INT64"}, "int64[]"),
    "Size as float": ("Size", ["[2,3]"], {"dtype": "float16"}, "attribute-value"),
    "Shape": ("Shape", ["[N,3]"], {}, "int32[2]"),
    "Shape of any rank": ("Shape", ["[*]"], {"dtype": 9}, "int64[?]"),
    # Reshape to a constant
    "0 copies for the ONNX parser": ("Reshape", ["[2,3]", [0, -1]], {"allowzero": 0}, "[2,3]"),
    "float target": ("Reshape", ["[2,3]", "[2]"], {}, "dtype-unsupported"),
    "scalar target": ("Reshape", ["[2,3]", 6], {}, "[6]"),
    "no target": ("Reshape", ["[2,3]"], {}, "arity"),
    "B1": ("Reshape", ["[0,5]", int64([0, 5])], {}, "[0,5]"),
    "B2 below -1": ("Reshape", ["[0,5]", [0, -2]], {}, "reshape-target"),
    "B2 -1 beside 0": ("Reshape", ["[0,5]", [0, -1]], {}, "reshape-target"),
    "B3": ("Reshape", ["[2,3]", []], {}, "reshape-size"),
    "B3 one element": ("Reshape", ["[1,1]", []], {}, "[]"),
    "B4": ("Reshape", ["[]", [2, 3]], {}, "reshape-size"),
    "B4 solved": ("Reshape", ["[]", [-1, 4]], {}, "reshape-size"),
    "B5": ("Reshape", ["[N,3,2]", [-1, 2]], {}, "[3*N,2]"),
    "B6 no multiple": ("Reshape", ["[N,3]", [4, 4]], {}, "reshape-size"),
    "B6 may be empty": ("Reshape", ["[N,3]", [0, 3]], {}, "[0,3]"),
    # Reshape to a target that is not constant
    "by length": ("Reshape", ["[2,3]", "int32[3]"], {}, "[?,?,?]"),
    "of unknown length": ("Reshape", ["[2,3]", "int32[K]"], {}, "[*]"),
    "by a matrix": ("Reshape", ["[2,3]", "int32[2,1]"], {}, "rank-mismatch"),
    # Caffe's Reshape
    "attribute": ("Reshape", ["[2,8]"], {"shape": [4, -1]}, "[4,4]"),
    "copies": ("Reshape", ["[2,8]"], {"shape": [0, 2, -1]}, "[2,2,4]"),
    "from an axis": ("Reshape", ["[2,8,3]"], {"shape": [2, 4], "axis": 1, "num_axes": 1}, "[2,2,4,3]"),
    "appends": ("Reshape", ["[2,8]"], {"shape": [1], "axis": -1}, "[2,8,1]"),
    "inserts": ("Reshape", ["[2,8]"], {"shape": [1], "num_axes": 0}, "[1,2,8]"),
    "past the end": ("Reshape", ["[2,8]"], {"shape": [8], "axis": 1, "num_axes": 2}, "axis-out-of-range"),
    "axis too far": ("Reshape", ["[2,8]"], {"shape": [1], "axis": 3}, "axis-out-of-range"),
    "num_axes below -1": ("Reshape", ["[2,8]"], {"shape": [16], "num_axes": -2}, "attribute-value"),
    "copies nothing": ("Reshape", ["[2,8]"], {"shape": [2, 8, 0]}, "reshape-target"),
    "keeps any rank": ("Reshape", ["[*]"], {"shape": [0, -1]}, "[*]"),
    "B8 zero beside -1": ("Reshape", ["[0,8]"], {"shape": [0, -1]}, "reshape-target"),
    "B8 unknown dims": ("Reshape", ["[N,8]"], {"shape": [0, 2, -1]}, "[N,2,4]"),
    "B8 keeps the rank": ("Reshape", ["[N]"], {"shape": [0, 1, 1]}, "[N,1,1]"),
    "B8 below -1": ("Reshape", ["[2,8]"], {"shape": [0, -8]}, "reshape-target"),
    "B8 overflow": ("Reshape", ["[2,8]"], {"shape": [0, 2**40, 2**40]}, "reshape-target"),
    # Axes of size 1
    "Squeeze repeats": ("Squeeze", ["[2,1,3]"], {"axis": [1, -2]}, "[2,3]"),
    "B9 dynamic node": ("Squeeze", ["[N,1]"], {"axis": [2]}, "axis-out-of-range"),
    "B9 range without 1": ("Squeeze", ["[2..8,3]"], {"axis": [0]}, "squeeze-not-one"),
    "B9 rank varies": ("Squeeze", ["[N,1]"], {}, "rank-varies"),
    "Unsqueeze nothing": ("Unsqueeze", ["[3]"], {"axes": []}, "attribute-value"),
    "B10 repeated": ("Unsqueeze", ["[2,3]"], {"axes": [1, -3]}, "axis-repeated"),
    "B10 any rank": ("Unsqueeze", ["[*]"], {"axes": [1]}, "[*]"),
    "ExpandDims twice": ("ExpandDims", ["[2,3]", [0, 1]], {}, "dim-mismatch"),
    "ExpandDims by float": ("ExpandDims", ["[2,3]", "[]"], {}, "dtype-unsupported"),
    "B11 unknown length": ("ExpandDims", ["[2,3]", "int64[K]"], {}, "[?,?,?]"),
    # Broadcasting
    "Expand by less": ("ExpandD", ["[2,3,1]"], {"shape": [4]}, "[2,3,4]"),
    "ExpandD without shape": ("ExpandD", ["[3]"], {}, "attribute-missing"),
    "B12 0 with 1": ("Expand", ["[0]", [1]], {}, "[0]"),
    "B12 dynamic with 1": ("Expand", ["[N]", [1]], {}, "[N]"),
    "B12 -1 with n": ("ExpandD", ["[5]"], {"shape": [-1]}, "[5]"),
    "B12 any rank": ("Expand", ["[*]", [2]], {}, "[*]"),
    "B12 not constant": ("Expand", ["[3,1]", "int64[2]"], {}, "[3,?]"),
    "BroadcastArgs": ("BroadcastArgs", [[2, 1, 3], [4, 1]], {}, "int32[3]"),
    "BroadcastArgs of a matrix": ("BroadcastArgs", [[[2]], [4]], {}, "rank-mismatch"),
    "B13 values": ("BroadcastArgs", [[2, 3], [4]], {}, "broadcast"),
    "B13 lengths": ("BroadcastArgs", ["int32[3]", "int32[K]"], {}, "int32[max(K,3)]"),
    "B13 dtypes": ("BroadcastArgs", [[2], int64([2])], {}, "dtype-mismatch"),
    "B13 gradient": ("BroadcastGradientArgs", [[2, 3], [4]], {}, "broadcast"),
    "BroadcastTo by int64": ("BroadcastTo", ["[4]", int64([4])], {}, "[4]"),
    # The rest
    "Unique of a matrix": ("Unique", ["[2,3]"], {}, "rank-mismatch"),
    "Where of any rank": ("Where", ["bool[*]"], {}, "int64[?,?]"),
    "Where of a scalar": ("Where", ["bool[]"], {}, "rank-mismatch"),
    "Empty": ("Empty", [[2, 3]], {"dtype": 1}, "float16[2,3]"),
    "B15 keeps 0": ("Empty", [[2, 0]], {}, "int32[2,0]"),
    "B15 by length": ("Empty", ["int32[3]"], {}, "int32[?,?,?]"),
    "B15 unknown length": ("Empty", ["int32[K]"], {}, "int32[*]"),
    "B15 negative": ("Empty", [[2, -3]], {}, "invalid-size"),
    "TransShape": ("TransShape", ["int8[2,3]"], {"outShape": [6]}, "int8[6]"),
    "B16 no outShape": ("TransShape", ["[2,3]"], {}, "attribute-missing"),
    "B16 counts": ("TransShape", ["[2,3]"], {"outShape": [5]}, "reshape-size"),
    "SortV2": ("SortV2", ["[N,3]"], {}, "[N,3]"),
    "B16 sort axis": ("SortV2", ["[2,3]"], {"axis": 2}, "axis-out-of-range"),
    "Fill": ("Fill", [[2, 3], ONE], {}, "[2,3]"),
    "Fill by a vector": ("Fill", [[2, 3], "[2]"], {}, "dim-mismatch"),
    "Fill negative": ("Fill", [[-2], ONE], {}, "invalid-size"),
    "B17 FillD": ("FillD", ["bool[]"], {"dims": [4]}, "bool[4]"),
    "Pad by one pair": ("Pad", ["[2,3]", [[1, 2]]], {}, "dim-mismatch"),
    "Pad by unknown amounts": ("Pad", ["[2,3]", "int32[2,2]"], {}, "[?,?]"),
    "B17 int32": ("PadD", ["int32[2]"], {"paddings": [[1, 1]]}, "int32[4]"),
    "B17 required": ("PadD", ["[2]"], {}, "attribute-missing"),
    "PadD of int64": ("PadD", ["int64[2]"], {"paddings": [[1, 1]]}, "int64[4]"),
    "Diag": ("Diag", ["int64[N]"], {}, "int64[N,N]"),
    "Diag of a matrix": ("Diag", ["[2,2]"], {}, "rank-mismatch"),
    "DiagD": ("DiagD", ["[3]", "[3,3]"], {}, "[3,3]"),
    "DiagD assist": ("DiagD", ["[3]", "float16[3,3]"], {}, "dtype-mismatch"),
    "AscendPadding": ("AscendPadding", ["[N,1]"], {}, "[N,8]"),
    "AscendPadding of 2": ("AscendPadding", ["[4,2]"], {}, "dim-mismatch"),
    "EmbeddingRankId": ("EmbeddingRankId", ["uint64[8,3]", "uint32[K]"], {}, "uint64[K,3]"),
    "EmbeddingRankId table": ("EmbeddingRankId", ["uint64[8,4]", "uint32[5]"], {}, "dim-mismatch"),
}


@pytest.mark.parametrize("case", CASES)
def test_operator(case):
    op, inputs, attrs, expected = CASES[case]
    assert outcome(op_report(op, inputs, attrs)).replace(" ", "") == expected


RANGES = {
    "Identity": ("Identity", ["[2..8,3]"], {}, [(2, 8), (3, 3)]),
    "B6": ("Reshape", ["[2..8,12]", [-1, 2, 3]], {}, [(4, 16), (2, 2), (3, 3)]),
    "B7 no cap": ("Reshape", ["[65536,65536]", "int32[2]"], {}, [(1, 2**32)] * 2),
    "B7 empty": ("Reshape", ["[0,4]", "int32[2]"], {}, [(0, None)] * 2),
    "Squeeze": ("Squeeze", ["[1,2..8]"], {"axis": [0]}, [(2, 8)]),
    "B10": ("Unsqueeze", ["[2..8]"], {"axes": [0]}, [(1, 1), (2, 8)]),
    "B11 unbounded wins": ("ExpandDims", ["[2..,9]", "int32[]"], {}, [(1, None)] * 3),
    "B11 from 0": ("ExpandDims", ["[0,9]", "int32[]"], {}, [(0, 9)] * 3),
    "B13": ("BroadcastGradientArgs", ["int32[4]", "int32[2]"], {}, [(0, 4)]),
    "B14 Where": ("Where", ["bool[2..8,3]"], {}, [(0, 24), (2, 2)]),
    "B14 Unique": ("Unique", ["[2..8]"], {}, [(1, 8)]),
    "B14 Unique of nothing": ("Unique", ["[0]"], {}, [(0, 0)]),
    "B14 Shape": ("Shape", ["[*]"], {}, [(0, 8)]),
    "B16": ("SortV2", ["[2..8]"], {}, [(2, 8)]),
}


@pytest.mark.parametrize("case", RANGES)
def test_ranges(case):
    op, inputs, attrs, expected = RANGES[case]
    report = op_report(op, inputs, attrs)
    assert (alarms(report), list(report.tensors["y"].range)) == ([], expected)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("IdentityN", ["[2]", "int8[N]"], {}, ["[2]", "int8[N]"]),
        ("ShapeN", ["[2]", "[2,3]"], {"dtype": 9}, ["int64[1]", "int64[2]"]),
        ("Unique", ["[N]"], {"out_idx": 9}, ["[?]", "int64[N]"]),
    ],
)
def test_two_outputs(op, inputs, attrs, expected):
    report = op_report(op, inputs, attrs, "y z")
    assert [outcome(report, name) for name in "yz"] == expected


def test_the_ranges_of_an_input_bound_the_values_of_its_shape():
    report = graph_report({"x": "[2..8,3]"}, [("Shape", "x", "s"), ("Empty", "s", "y")])
    assert report.tensors["y"].range == ((2, 8), (3, 3))


def test_computed_shapes_reach_reshape():
    tensors = {"x": "[N,3,4]", "zero": [0], "one": [1], "rest": -1}
    nodes = [
        ("Shape", "x", "s"),
        ("StridedSlice", "s zero one one", "n", {"shrink_axis_mask": 1}),
        ("Pack", "n rest", "target", {"N": 2}),
        ("Reshape", "x target", "y"),
    ]
    assert outcome(graph_report(tensors, nodes)) == "[N,12]"
