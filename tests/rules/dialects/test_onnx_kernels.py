"""What only some runtimes refuse is no error, and nothing is proved of it."""

import onnx.parser
import pytest

from gkcheck.checker import check


def checked(inputs, body, constants="", **dims):
    text = f'<ir_version: 10, opset_import: ["": 24]> g ({inputs}) => (float[] y) <{constants}> {{ {body} }}'
    return check(onnx.parser.parse_model(text), dims=dims)


def rules(report):
    return [finding.rule for finding in report.findings]


def reflected(size, **dims):
    return checked(f"float[{size}] x", 'y = Pad <mode = "reflect"> (x, pads)', "int64[2] pads = {3, 0}", **dims)


def test_reflection_as_long_as_its_axis_is_a_warning():
    assert reflected(4).passed
    assert sorted(rules(reflected(3))) == ["spec-violation", "unchecked-operator"]
    assert [error.rule for error in reflected(2).errors] == ["window-size"]


def test_reflection_is_proved_only_where_the_cpu_runs_it():
    assert reflected("N").accepts == ("N >= 4",)
    assert reflected("N", N=(4, 10**6)).proved
    assert "undecided-promise" in rules(reflected("N", N=(3, 9)))
    assert "broken-promise" in rules(reflected("N", N=(2, 9)))


@pytest.mark.parametrize(
    ("shape", "node"),
    [
        ("1, 2, N, 4", "MaxPool <kernel_shape = [1, 1], pads = [0, 0, 0, 0]> (x)"),
        ("1, 2, N, 4", "AveragePool <kernel_shape = [2, 2], pads = [1, 1, 1, 1]> (x)"),
        ("1, N, 4", "GlobalAveragePool (x)"),
        ("1, 2, N, 4", "Attention (x, x, x)"),
        ("N, 3", 'Einsum <equation = "ij,kj->ik"> (x, x)'),
    ],
)
def test_a_promise_is_proved_from_1_but_not_from_0(shape, node):
    assert checked(f"float[{shape}] x", f"y = {node}", N=(1, 64)).proved
    assert not checked(f"float[{shape}] x", f"y = {node}", N=(0, 64)).proved


def test_a_mask_that_broadcasts_pins_no_dim():
    report = checked("float[1, 2, S, 4] x, float[1, S] mask", "y = Attention (x, x, x, mask)")
    assert (rules(report), report.accepts) == (["unchecked-operator"], ())


def test_only_a_stored_vector_is_no_scalar():
    constants = "float zero = {0}, float one = {1}, float[1] limit = {4}"
    body = "computed = Abs (limit)  y = Range (zero, computed, one)"
    assert checked("float x", body, constants).coverage.unchecked == 0
    assert checked("float x", f"{body}  z = Range (zero, limit, one)", constants).coverage.unchecked == 1


@pytest.mark.parametrize(("attribute", "state"), [("", "defaults to 1"), ("<axis = 1>", "is 1")])
def test_a_scale_hears_which_axis_would_fit(attribute, state):
    (error,) = checked("int8[4, 3] x, float[4] scale", f"y = DequantizeLinear {attribute} (x, scale)").errors
    assert error.hint == f"`axis` {state}; the scale would fit with `axis` set to 0"


def test_a_scale_is_not_followed_beyond_float32():
    """In float32, 3 * 5592407 is 16777220 and not 16777221."""
    body = 'scaled = Resize (x, "", three)  tiled = Concat <axis = 0> (x, x, x)  y = Add (scaled, tiled)'
    assert checked("float[N] x", body, "float[1] three = {3}", N=(1, 10**6)).proved
    assert not checked("float[N] x", body, "float[1] three = {3}", N=(1, 5592407)).proved
