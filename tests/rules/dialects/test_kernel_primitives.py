"""Each row of the graph-kernel operator table. A `B` number marks a case that MindSpore's own inference gets wrong."""

import pytest
from support.mindspore import applied, outcome, parsed, typed

IMAGE, FILTER = "[2,9,9,4] NHWC", "[8,3,3,4] NHWC"
CASES = {
    "a unary keeps its format": ("Abs", ["float16[N,2,16,16] NZ"], {}, "float16[N,2,16,16] NZ"),
    "LogicalNot": ("LogicalNot", ["bool[2]"], {}, "bool[2]"),
    "LogicalAnd": ("LogicalAnd", ["bool[2,1]", "bool[1,3]"], {}, "bool[2,3]"),
    "LogicalOr": ("LogicalOr", ["bool[2,1]", "bool[1,3]"], {}, "bool[2,3]"),
    "first other format": ("Add", ["[8]", "[2,4,4,8] NHWC"], {}, "[2,4,4,8] NHWC"),
    "two formats": ("Add", ["[2,4,4,4] NCHW", "[2,4,4,4] NHWC"], {}, "format-unsupported"),
    "a scalar has no layout": ("Add", ["[2,4,4,4] NHWC", "[1] NCHW"], {}, "[2,4,4,4] NHWC"),
    "too few inputs": ("Add", ["[2]"], {}, "arity"),
    "too many inputs": ("Abs", ["[2]", "[2]"], {}, "arity"),
    "unknown rank keeps the dtype": ("Less", ["[-2]", "[3]"], {}, "bool[*]"),
    "AddN of three": ("AddN", ["[2,1]", "[1,3]", "[]"], {}, "[2,3]"),
    "AddN of none": ("AddN", [], {}, "arity"),
    "B19 device format": ("Add", ["[2,1,4,4,16] NC1HWC0", "[1,1,1,1,16] NC1HWC0"], {}, "[2,1,4,4,16] NC1HWC0"),
    "B19 NZ with a scalar": ("Add", ["[]", "[2,3,16,16] NZ"], {}, "[2,3,16,16] NZ"),
    "B19 NZ with all ones": ("Add", ["[2,3,16,16] NZ", "[1,1]"], {}, "[2,3,16,16] NZ"),
    "B19 NZ with blocks of 32": ("Add", ["int8[2,3,16,32] NZ", "int8[64]"], {}, "int8[2,3,16,32] NZ"),
    "B19 NZ with NCHW": ("Add", ["[5,7,2,3,16,16] NZ", "[5,1,1,32] NCHW"], {}, "[5,7,2,3,16,16] NZ"),
    "NZ with a ragged row": ("Add", ["[2,3,16,16] NZ", "[30]"], {}, "not-divisible"),
    "NZ with another row": ("Add", ["[2,3,16,16] NZ", "[48]"], {}, "broadcast"),
    "NZ with a device format": ("Add", ["[1,2,3,16,16] NZ", "[1,2,3,16,16] NC1HWC0"], {}, "format-unsupported"),
    "Cast by name": ("Cast", ["[2,3] NHWC"], {"dst_type": "Float16"}, "float16[2,3] NHWC"),
    "Cast by id": ("Cast", ["[2]", 34], {}, "int32[2]"),
    "Cast to nothing": ("Cast", ["[2]"], {}, "attribute-missing"),
    "CReal": ("CReal", ["complex64[2]"], {}, "[2]"),
    "CImag": ("CImag", ["complex128[2]"], {}, "float64[2]"),
    "CReal of reals": ("CReal", ["[2]"], {}, "dtype-unsupported"),
    "B25 Complex broadcasts": ("Complex", ["[1]", "[4]"], {}, "complex64[4]"),
    "Complex of doubles": ("Complex", ["float64[4]", "float64[4]"], {}, "complex128[4]"),
    "Complex of halves": ("Complex", ["float16[4]", "float16[4]"], {}, "dtype-unsupported"),
    "B25 InplaceAssign": ("InplaceAssign", ["[4]", "[4]", "bool[1]"], {}, "bool[1]"),
    "InplaceAssign of another shape": ("InplaceAssign", ["[4]", "[5]", "[1]"], {}, "broadcast"),
    "InplaceAssign of another dtype": ("InplaceAssign", ["[4]", "int32[4]", "[1]"], {}, "dtype-mismatch"),
    "reduce as an expander says it": ("ReduceMax", ["[2,3]"], {"reduce_axis": [0]}, "[3]"),
    "reduce by an input": ("ReduceMin", ["[2,3]", -1], {"keep_dims": True}, "[2,1]"),
    "reduce on storage": ("ReduceSum", ["[2,3,16,16] NZ"], {"axis": [0, 3], "keep_dims": True}, "[1,3,16,1]"),
    "reduce by a fraction": ("ReduceSum", ["[2,3]"], {"axis": 0.5}, "attribute-type"),
    "B21 no axes are all": ("ReduceSum", ["[2,3]"], {"axis": []}, "[]"),
    "B21 skip_mode": ("ReduceSum", ["[2,3]"], {"axis": [], "skip_mode": True}, "[2,3]"),
    "B21 Argmax": ("Argmax", ["[4,8]"], {"axis": [1], "output_type": "int64"}, "int64[4]"),
    "B21 Argmin": ("Argmin", ["[4,8]"], {"axis": 0}, "int32[8]"),
    "Argmax as floats": ("Argmax", ["[4,8]"], {"output_type": "float32"}, "attribute-type"),
    "Reshape drops the format": ("Reshape", ["[2,4,4,3] NHWC"], {"shape": [2, 48]}, "[2,48]"),
    "Reshape sets the format": ("Reshape", ["[3]"], {"shape": [1, 1, 1, 3], "format": "NHWC"}, "[1,1,1,3] NHWC"),
    "Reshape to 0 and -1": ("Reshape", ["[3,0]", [0, -1]], {}, "reshape-target"),
    "B22 solves -1": ("Reshape", ["[N,6]"], {"shape": [-1, 2]}, "[3*N,2]"),
    "B22 scalar": ("Reshape", ["[]"], {"shape": [1, 1]}, "[1,1]"),
    "B22 negative sizes": ("Reshape", ["[6]"], {"shape": [-2, -3]}, "reshape-target"),
    "BroadcastTo a new -1": ("BroadcastTo", ["[3]"], {"shape": [-1, 3]}, "invalid-size"),
    "B25 BroadcastTo another size": ("BroadcastTo", ["[3]"], {"shape": [4]}, "broadcast"),
    "B25 BroadcastTo is one-way": ("BroadcastTo", ["[3]", [1]], {}, "broadcast"),
    "MatMul with a bias": ("MatMul", ["[2,3]", "[5,3]", "[5]"], {"transpose_b": True}, "[2,5]"),
    "MatMul with another bias": ("MatMul", ["[2,3]", "[3,5]", "[4]"], {}, "dim-mismatch"),
    "MatMul with dst_type": ("MatMul", ["float16[2,3]", "float16[3,5]"], {"dst_type": "float32"}, "[2,5]"),
    "B23 NZ inner sizes": ("MatMul", ["[2,3,16,16] NZ", "[4,5,16,16] NZ"], {}, "dim-mismatch"),
    "B23 NZ with a plain operand": ("MatMul", ["[2,3,16,16] NZ", "[30,50]", "[50]"], {}, "[4,3,16,16] NZ"),
    "B23 NZ with another bias": ("MatMul", ["[2,3,16,16] NZ", "[4,2,16,16] NZ", "[48]"], {}, "dim-mismatch"),
    "Conv2D": ("Conv2D", [IMAGE, FILTER], {"stride": [1, 1, 2, 3], "format": "NCHW"}, "[2,4,3,8] NHWC"),
    "Conv2D padded": (
        "Conv2D",
        [IMAGE, FILTER],
        {"pad_list": [1, 2, 0, 0], "dilation": [1, 1, 1, 2]},
        "[2,10,5,8] NHWC",
    ),
    "Conv2D valid": ("Conv2D", [IMAGE, FILTER], {"pad_list": [1, 1, 2, 2], "pad_mode": "VALID"}, "[2,7,7,8] NHWC"),
    "Conv2D valid, uneven": (
        "Conv2D",
        [IMAGE, FILTER],
        {"pad_list": [0, 1, 0, 1], "pad_mode": "valid"},
        "[2,8,8,8] NHWC",
    ),
    "Conv2D same": ("Conv2D", [IMAGE, FILTER], {"pad_mode": "same"}, "[2,9,9,8] NHWC"),
    "Conv2D with two strides": ("Conv2D", [IMAGE, FILTER], {"stride": [2, 2]}, "attribute-value"),
    "B24 format": ("Conv2D", ["[2,4,9,9] NCHW", FILTER], {}, "format-unsupported"),
    "B24 channels": ("Conv2D", [IMAGE, "[8,3,3,5] NHWC"], {}, "channel-mismatch"),
    "B24 kernel size": ("Conv2D", [IMAGE, FILTER], {"kernel_size": [3, 5]}, "attribute-value"),
    "B24 empty output": ("Conv2D", ["[2,2,9,4] NHWC", FILTER], {}, "window-size"),
    "B24 zero stride": ("Conv2D", [IMAGE, FILTER], {"stride": [1, 1, 0, 1]}, "attribute-value"),
    "PadAkg of another rank": ("PadAkg", ["[2,3]"], {"head": [1], "tail": [2, 5]}, "attribute-value"),
    "UnPadAkg": ("UnPadAkg", ["[2,8]"], {"tail": [0, 5]}, "[2,3]"),
    "B25 UnPadAkg below zero": ("UnPadAkg", ["[2,8]"], {"tail": [3, 0]}, "invalid-size"),
    "B26 splices the indices": ("Gather", ["[4,8,2]", "int64[3,5]"], {"axis": -2}, "[4,3,5,2]"),
    "B26 axis": ("Gather", ["[4,8]", "int32[3]"], {"axis": 2}, "axis-out-of-range"),
    "Gather by unsigned": ("Gather", ["[4,8]", "uint8[3]", 0], {}, "dtype-unsupported"),
    "B18 narrow axis": ("Gather", ["[4,8]", "int8[3]", {"dtype": "int16", "value": [-1]}], {}, "[4,3]"),
    "B18 unknown axis": ("Gather", ["[4,8]", "int32[3,5]", "int32[]"], {}, "[?,?,?]"),
    "B18 unknown rank": ("Gather", ["float16[-2]", "int32[3]", 0], {}, "float16[*]"),
    "Transpose to NHWC": ("Transpose", ["[1,3,4,5] NCHW", [0, 2, 3, 1]], {}, "[1,4,5,3] NHWC"),
    "OneHot of version 1": ("OneHot", ["int32[2,3]", "float16[1]", "float16[1]"], {"depth": 5}, "float16[2,3,5]"),
    "OneHot of two dtypes": ("OneHot", ["int32[2]", 5, "[]", "float16[]"], {}, "dtype-mismatch"),
    "StridedSlice": ("StridedSlice", ["[9,8]", [1, 0], [8, 3], [3, 1]], {"end_mask": 2}, "[3,8]"),
    "TransData to NZ": (
        "TransData",
        ["[8,20,40]"],
        {"src_format": "NCHW", "dst_format": "FRACTAL_NZ"},
        "[8,3,2,16,16] NZ",
    ),
    "TransData to NC1HWC0": (
        "TransData",
        ["[2,5,7,20] NHWC"],
        {"src_format": "NHWC", "dst_format": "NC1HWC0"},
        "[2,2,5,7,16] NC1HWC0",
    ),
    "TransData from another format": (
        "TransData",
        ["[2,3,16,16] NZ"],
        {"src_format": "NC1HWC0", "dst_format": "NCHW"},
        "format-unsupported",
    ),
    "TransData without a formula": ("TransData", ["[4]"], {"src_format": "ND", "dst_format": "NHWC"}, "[*]"),
    "ElemAny": ("ElemAny", ["bool[4,8]"], {"dst_type": "float32"}, "[1]"),
    "CumSum": ("CumSum", ["[4,8]", 1], {}, "[4,8]"),
    "CumSum past the rank": ("CumSum", ["[4,8]"], {"axis": 2}, "axis-out-of-range"),
    "TensorScatterAdd": ("TensorScatterAdd", ["[4,8]", "int32[5,1]", "[5,8]"], {}, "[4,8]"),
    "TensorScatterAdd of other rows": ("TensorScatterAdd", ["[4,8]", "int32[5]", "[5,7]"], {}, "dim-mismatch"),
    "UnsortedSegmentSum": ("UnsortedSegmentSum", ["[5,8]", "int32[5]"], {"num_segments": 3}, "[3,8]"),
    "UnsortedSegmentSum of other ids": ("UnsortedSegmentSum", ["[5,8]", "int32[4]", 3], {}, "dim-mismatch"),
    "StandardNormal": ("StandardNormal", [], {"shape": [2, 3]}, "[2,3]"),
}


@pytest.mark.parametrize("case", CASES)
def test_primitive(case):
    op, operands, attributes, expected = CASES[case]
    assert outcome(op, *operands, **attributes) == expected


@pytest.mark.parametrize(
    "op", ["Equal", "NotEqual", "Greater", "GreaterEqual", "Less", "LessEqual", "IsNan", "IsInf", "IsFinite"]
)
def test_b20_tests_give_bool(op):
    assert outcome(op, *["[2,3]"] * (1 if op.startswith("Is") else 2)) == "bool[2,3]"


def test_b19_a_dynamic_size_broadcasts_with_a_static_one():
    report = applied("Add", "[-1,3]", "[5,3]")
    assert (report.errors, typed(report)) == ((), "[5,3]")


def test_gather_splices_minimum_and_maximum_shapes():
    params = parsed("[-1,8,-1]") | {"range": [[2, 4], [8, 8], [1, -1]]}
    indices = parsed("int32[-1]") | {"range": [[3, 9]]}
    assert applied("Gather", params, indices, 1).tensors["y"].range == ((2, 4), (3, 9), (1, None))


def test_transdata_from_nz_knows_the_sizes_up_to_the_padding():
    report = applied("TransData", "[7,2,3,16,16] NZ", src_format="FRACTAL_NZ", dst_format="DefaultFormat")
    assert (typed(report), report.tensors["y"].range) == ("[7,?,?]", ((7, 7), (33, 48), (17, 32)))


def test_an_unknown_rank_counts_as_unchecked():
    assert applied("Add", "[-2]", "[3]").coverage.unchecked == 1


def test_a_misspelt_operator_is_unchecked_and_gets_a_suggestion():
    (note,) = applied("ReduceSun", "[2]").findings
    assert (note.rule, note.hint) == ("unchecked-operator", "did you mean `ReduceSum`?")
