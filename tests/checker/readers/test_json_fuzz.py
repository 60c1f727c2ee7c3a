"""However a sound document is damaged, the answer is a report or a one-line refusal."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mindspore import checked, kernel, operator, parsed, tensor

NZ, AXIS = tensor("x", "float16[2,3,16,16] NZ"), tensor("k", "int64[2]", value=[0, 3])
KERNEL = kernel(
    operator("MatMul", [NZ, NZ], tensor("a", "[3,3,16,16] NZ"), transpose_b=True, dst_type="float32"),
    operator("ReduceSum", [tensor("a", "[3,3,16,16] NZ"), AXIS], tensor("b", "[3,16]"), keep_dims=False),
    operator("Reshape", [tensor("b", "[3,16]")], tensor("c", "[48]"), shape=[-1]),
    operator("Add", [tensor("c", "[48]"), tensor("d", "[s1,1]")], tensor("y", "[s1,48]")),
    version=2,
)
BRANCH = {"nodes": [{"op": "Relu", "inputs": ["a"], "outputs": ["r"]}], "outputs": {"r": {"dtype": "float32"}}}
ONNX = {
    "dialect": "onnx",
    "opset": {"ai.onnx": 21},
    "inputs": {"x": parsed("[N,6]") | {"range": [[1, 8], [6, 6]]}, "c": parsed("bool[]")},
    "constants": {"k": {"dtype": "int64", "value": [-1, 3]}, "w": {"dtype": "float32", "shape": [3, 2]}},
    "nodes": [
        {"name": "n", "op": "Reshape", "inputs": ["x", "k"], "outputs": ["a"], "attrs": {"allowzero": 0}},
        {"op": "If", "inputs": ["c"], "outputs": ["b"], "attrs": {"then_branch": BRANCH, "else_branch": BRANCH}},
        {"op": "Constant", "outputs": ["s"], "attrs": {"value": {"dtype": "float32", "value": [[1, 2]]}}},
        {"op": "Gemm", "inputs": ["b", "w", "s"], "outputs": ["y"], "attrs": {"alpha": 2}},
    ],
    "outputs": {"y": parsed("[-1,2]")},
}
STEPS = [
    ("Conv2D", ["x", "w"], {"stride": [1, 1, 2, 2], "kernel_size": [3, 3], "pad_list": [0, 1, 0, 1], "group": 1}),
    ("PadAkg", ["t0"], {"head": [0, 0, 0, 0], "tail": [0, 1, 1, 0]}),
    ("Transpose", ["t1"], {"perm": [0, 3, 1, 2]}),
    ("Tile", ["t2"], {"multiples": [1, 2, 1, 1]}),
    ("Gather", ["t3", "k"], {"axis": 1, "batch_dims": 0}),
    ("TransData", ["t4"], {"src_format": "NCHW", "dst_format": "FRACTAL_NZ"}),
    ("SquareSumV1", ["t5"], {"axis": [-1], "keep_dims": True}),
    ("StridedSlice", ["t6"], {"begin": [0], "end": [1], "strides": [1], "shrink_axis_mask": 0}),
    ("BroadcastTo", ["t7"], {"shape": [2, 1, 2, 16, 4]}),
    ("Argmax", ["t8"], {"axis": 0, "output_type": "int32"}),
    ("OneHot", ["t9", "one", "one"], {"depth": 3, "axis": -1}),
]
MINDSPORE = {
    "dialect": "mindspore",
    "inputs": {"x": parsed("[N,8,8,3] NHWC"), "w": parsed("[4,3,3,3] NHWC"), "one": parsed("[]")},
    "constants": {"k": {"dtype": "int32", "value": [0, 1]}},
    "nodes": [{"op": op, "inputs": x, "outputs": [f"t{i}"], "attrs": attrs} for i, (op, x, attrs) in enumerate(STEPS)],
    "outputs": ["t10"],
}
DOCUMENTS = {"kernel": KERNEL, "onnx": ONNX, "mindspore": MINDSPORE}
ODD_VALUES = [
    *(None, True, 0, 1, -1, -2, 2, 5, 10**12, 2**63, 10**400, 0.5, float("nan"), float("inf"), "", "x", "a\nb", "{}"),
    *("int8", "seq(float32)", "FRACTAL_NZ", "NC1HWC0", "Concat", "Select", "BatchMatMul", "CumSum", "GatherNd"),
    *([], [[]], [-2], [-1], [0], [0, 0], [None], [[1], 2], ["x"], [10**12] * 4, {}, {"nodes": []}, {"": ""}),
]


def places(value):
    """Each container in a document, with each of its keys."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def damaged(document, random):
    document = copy.deepcopy(document)
    for _ in range(random.randint(1, 3)):
        spots = list(places(document))
        (holder, key), (other, other_key) = random.choice(spots), random.choice(spots)
        if random.random() < 0.15:
            del holder[key]
        else:
            alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
            holder[key] = copy.deepcopy(random.choice([other[other_key], *ODD_VALUES, *alike * 8]))
    return document


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_documents_start_sound(name):
    report = checked(DOCUMENTS[name])
    assert (report.passed, report.coverage.unchecked) == (True, 0)


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(random=st.randoms(use_true_random=True))
def test_damage_never_escapes_as_an_exception(name, random):
    for finding in checked(damaged(DOCUMENTS[name], random)).findings:
        assert finding.rule != "internal-error", finding.message
        assert finding.rule != "unreadable" or "\n" not in finding.message
