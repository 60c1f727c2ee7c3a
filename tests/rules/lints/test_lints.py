"""Mistakes that run, each beside its deliberate twin."""

import pytest
from support.models import alarms, checked

AXES = "int64[1] first = {0}, int64[1] second = {1}, int64[1] last = {-1}"
DISTANCES = """
    square = Mul(x, x)
    column = ReduceSum(square, second)
    row = ReduceSum<keepdims=0>(square, second)
    sums = Add(column, row)
    xt = Transpose(x)
    dots = MatMul(x, xt)
    y = Sub(sums, dots)
"""
GROUP_NORM = "a = Reshape(x, t)\n b = InstanceNormalization(a, g, g)\n s = Shape(x)\n y = Reshape(b, s)"
SKEW = "p = Pad(x, pads)\n r = Reshape(p, t)\n y = Slice(r, second, end, first)"


def target(*sizes):
    return f"int64[{len(sizes)}] t = {{{', '.join(map(str, sizes))}}}"


@pytest.mark.parametrize(
    ("inputs", "body", "is_flagged"),
    [
        ("float[N,3] x, float[3,1] w, float[N] t", "p = MatMul(x, w)\n q = Sigmoid(p)\n y = Sub(q, t)", True),
        ("float[N,1] p, float[N] t", "y = Sub(t, p)", True),
        ("float[N,1,H,W] p, float[N,H,W] t", "y = Mul(p, t)", True),
        ("float[N,4] x, float[N] t", "p = ReduceMean(x, second)\n y = Sub(p, t)", True),
        ("float[N] a, float[N] b", "c = Unsqueeze(a, second)\n d = Neg(c)\n y = Mul(d, b)", False),
        ("float[N,1] a, float[M] b", "y = Mul(a, b)", False),
        ("float[1,1] a, float[1] b", "y = Mul(a, b)", False),
        ("float[N,4] x", DISTANCES, False),
        ("int64[T,1] a, int64[T] b", "y = Less(a, b)", False),
        ("float[N,1] a, float[N] b, bool[N] m", "y = Where(m, a, b)", True),
        ("float[N,N] x", "s = ReduceSum<keepdims=0>(x, last)\n y = Div(x, s)", True),
        ("float[N,N] x", "s = ReduceSum<keepdims=0>(x, first)\n y = Div(x, s)", False),
        ("float[N,1,1,8] x, float[8,1,1] s", "y = Mul(x, s)", True),
        ("float[N,3,3,5] x, float[3,1,1] s", "t = Transpose<perm=[0,2,3,1]>(x)\n y = Mul(t, s)", True),
        ("float[N,8,8,8] x, float[8,1,1] s", "y = Mul(x, s)", False),
    ],
)
def test_accidental_broadcast(inputs, body, is_flagged):
    assert alarms(checked(inputs, body, AXES)) == ["accidental-broadcast"] * is_flagged


@pytest.mark.parametrize("scale", ["8,1,1", "1,8,1,1"])
@pytest.mark.parametrize(("format", "is_flagged"), [("NHWC", True), ("NCHW", False)])
def test_a_channel_scale_on_an_nhwc_tensor(format, scale, is_flagged):
    report = checked(f"float[N,8,8,8] x, float[{scale}] scale", "y = Mul(x, scale)", input_formats={"x": format})
    assert alarms(report) == ["accidental-broadcast"] * is_flagged


@pytest.mark.parametrize(
    ("inputs", "body", "constants", "is_flagged"),
    [
        ("float[N,4,6,3] x", "y = Reshape(x, t)", target(0, 3, 4, 6), True),
        ("float[N,T,8] x", "y = Reshape(x, t)", target(0, 8, -1), True),
        ("float[N,T,8] x", "y = Reshape(x, t)", target(0, 2, -1, 4), True),
        ("float[N,196,768] x", "y = Reshape(x, t)", target(0, 768, 14, 14), True),
        (
            "float[N,16,32] x",
            "q = Reshape(x, t)\n k = Transpose<perm=[0,1,3,2]>(q)\n y = MatMul(q, k)",
            target(0, 4, 16, 8),
            True,
        ),
        ("float[N,6,8] x", "y = Reshape(x, t)", target(0, 2, 6, 4), True),
        ("float[N,T,8] x", "y = Reshape(x, t)", target(0, 0, 2, 4), False),
        ("float[N,4,6,1] x", "y = Reshape(x, t)", target(0, 1, 4, 6), False),
        ("float[N,12,4,4] x", "y = Reshape(x, t)", target(0, 3, 2, 2, 4, 4), False),
        ("float[N,96,32,32] x, float[32] g", GROUP_NORM, target(0, 32, -1), False),
        ("float[5,5] x", SKEW, f"{target(6, 5)}, int64[4] pads = {{0, 1, 0, 0}}, int64[1] end = {{6}}, {AXES}", False),
    ],
)
def test_reshape_scramble(inputs, body, constants, is_flagged):
    assert alarms(checked(inputs, body, constants)) == ["reshape-scramble"] * is_flagged


def test_a_scramble_names_the_transpose():
    (warning,) = checked("float[N,4,6,3] x", "y = Reshape(x, t)", target(0, 3, 4, 6)).warnings
    assert "perm=[0, 3, 1, 2]" in warning.hint


@pytest.mark.parametrize(
    ("x", "opset", "is_flagged"), [("N,3,H,W", 12, True), ("N,3,1,1", 12, False), ("N,3,H,W", 13, False)]
)
def test_old_softmax(x, opset, is_flagged):
    assert alarms(checked(f"float[{x}] x", "y = Softmax<axis=1>(x)", opset=opset)) == ["softmax-flattens"] * is_flagged


@pytest.mark.parametrize(("batch", "is_flagged"), [("N", True), ("1", False)])
def test_resize_of_the_batch(batch, is_flagged):
    report = checked(f"float[{batch},3,8,8] x", 'y = Resize(x, "", "", t)', target(1, 3, 4, 4))
    assert alarms(report) == ["resize-batch"] * is_flagged


def test_formats_spread_both_ways_from_a_conv():
    body = "a = Relu(x)\n b = Transpose<perm=[0,3,1,2]>(a)\n c = Conv(b, w)\n d = Tanh(c)\n y = Flatten(d)"
    report = checked("float[N,8,8,3] x, float[4,3,1,1] w", body)
    assert [report.tensors[name].format for name in "xabcdy"] == ["NHWC", "NHWC", "NCHW", "NCHW", "NCHW", "ND"]


def test_a_declared_format_conflicts_at_the_conv():
    report = checked(
        "float[N,3,8,3] x, float[4,3,1,1] w", "a = Relu(x)\n [conv] y = Conv(a, w)", input_formats={"x": "NHWC"}
    )
    assert [(f.rule, f.node) for f in report.warnings] == [("format-conflict", "conv")]
    assert "perm=[0, 3, 1, 2]" in report.warnings[0].hint


def test_two_layouts_are_added():
    body = "a = Conv(x, w)\n b = Transpose<perm=[0,2,3,1]>(a)\n y = Add(a, b)"
    assert alarms(checked("float[N,3,8,8] x, float[8,3,1,1] w", body)) == ["format-conflict"]


def test_an_nhwc_image_fed_to_a_conv_is_called_that():
    (error,) = checked("float[N,32,32,3] x, float[4,3,1,1] w", "y = Conv(x, w)").errors
    assert "NHWC" in error.message
    assert "perm=[0, 3, 1, 2]" in error.hint


@pytest.mark.parametrize(("bias", "is_flagged"), [("8", True), ("8,1,1", False)])
def test_a_flat_bias_on_an_nchw_tensor(bias, is_flagged):
    report = checked(f"float[N,3,8,8] x, float[8,3,1,1] w, float[{bias}] b", "a = Conv(x, w)\n y = Add(a, b)")
    assert alarms(report) == ["accidental-broadcast"] * is_flagged
