"""Which sizes work: each example is confirmed by onnxruntime."""

import numpy as np
import pytest
from support.models import alarms, parse
from support.runtime import run

from gkcheck.checker import OptionError, check

NUMBERS = "int64 zero = {0}, int64 one = {1}"
POSITIONS = "s = Shape(x)\n t = Gather(s, one)\n p = Range(zero, t, one)\n [lookup] y = Gather(table, p)"
SKIP = """
    a = Conv<strides=[2], pads=[1,1]>(x, w)
    b = Conv<strides=[2], pads=[1,1]>(a, w)
    up = Resize(b, "", scales)
    [skip] y = Concat<axis=1>(up, x)
"""
CACHE = "keys = Concat<axis=1>(past, x)\n [masked] y = Concat<axis=0>(keys, mask)"
MODELS = {
    "table": ("float[N,T] x, float[512] table", POSITIONS, NUMBERS),
    "window": ("float[N,1,S] x, float[1,1,10] w", "a = Conv<strides=[5]>(x, w)\n y = Conv<strides=[2]>(a, w)"),
    "skip": ("float[N,1,H] x, float[1,1,3] w", SKIP, "float[3] scales = {1, 1, 4}"),
    "cache": ("float[1,T] x, float[1,P] past, float[1,L] mask", CACHE),
    "long mask": (
        "float[1,T] x, float[1,P] past, float[L] table",
        f"k = Concat<axis=1>(past, x)\n{POSITIONS.replace('(x)', '(k)')}",
        NUMBERS,
    ),
    "two names": ("float[N,4] x, float[M,4] z", "y = Concat<axis=1>(x, z)"),
    "traced": ("float[T,B,64] x", "[view] y = Reshape(x, target)", "int64[3] target = {9, 0, 64}"),
    "traced behind -1": ("float[T,B,4] x", "a = Reshape(x, t)\n y = Concat<axis=0>(a, x)", "int64[3] t = {9, -1, 4}"),
    "view": ("float[N,2,H] x", "y = Reshape(x, t)", "int64[2] t = {-1, 32}"),
    "square": ("float[H,W] x", "t = Transpose(x)\n y = Concat<axis=0>(x, t)"),
    "stride": (
        "float[1,1,H] x, float[1,1,1] w",
        "a = Conv<strides=[8]>(x, w)\n b = Conv<strides=[16]>(x, w)\n y = Add(a, b)",
    ),
    "flatten": ("float[1,1,H] x, float[1,1,8] k, float[7,2] w", "a = Conv<strides=[8]>(x, k)\n y = MatMul(a, w)"),
    "fixed total": ("float[P] past, float[T] x, float[18] z", "a = Concat<axis=0>(past, x)\n y = Add(a, z)"),
}


def assert_examples_are_true(model, report):
    sized = [finding for finding in report.findings if finding.works or finding.fails]
    assert sized
    for finding in sized:
        for example, should_run in ((finding.works, True), (finding.fails, False)):
            feeds = {name: np.ones(shape, np.float32) for name, shape in example.shapes.items()}
            assert isinstance(run(model, feeds), list) is should_run


@pytest.mark.parametrize(
    ("name", "accepts"),
    [
        ("table", "T <= 512"),
        ("window", "S >= 55"),
        ("skip", "H % 4 == 0"),
        ("cache", "L == T + P"),
        ("two names", "M == N"),
    ],
)
def test_a_contract_is_a_note_in_its_simplest_form(name, accepts):
    model = parse(*MODELS[name])
    report = check(model)
    assert (report.accepts, report.passed) == ((accepts,), True)
    assert_examples_are_true(model, report)


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("traced", "fixed-dim", "`T` is declared dynamic, but only 9 works"),
        ("traced behind -1", "fixed-dim", "`T` is declared dynamic, but only 9 works"),
        ("square", "tied-dims", "W == H"),
        ("view", "tied-dims", "(N*H) % 16 == 0"),
        ("stride", "shrunk-axis", "only 1..16 work"),
        ("flatten", "fixed-dim", "only 56..63 work"),
        ("fixed total", "fixed-dim", "P + T == 18"),
    ],
)
def test_a_dim_that_is_not_really_dynamic_is_a_warning(name, rule, words):
    model = parse(*MODELS[name])
    report = check(model)
    assert alarms(report) == [rule]
    assert words in report.warnings[0].message
    assert_examples_are_true(model, report)


def test_the_warning_points_at_the_constant():
    (warning,) = check(parse(*MODELS["traced"])).warnings
    assert (str(warning.works), str(warning.fails)) == ("T=9 B=2", "T=10 B=2")
    target = warning.operands[1]
    assert (target.traced, target.origin[-1].name) == ("9", "target")


def test_needs_that_no_size_meets_together_name_their_nodes():
    body = "[five] a = Reshape(x, t5)\n [even] b, c = Split<axis=0>(x)\n [relu] y = Relu(x)"
    (error,) = check(parse("float[N] x", body, "int64[1] t5 = {5}", opset=13)).errors
    assert (error.rule, error.message) == ("conflicting-sizes", "no size of `N` suits five and even at once")


def test_an_error_does_not_hide_a_fixed_dim_but_nothing_is_said_to_work():
    report = check(parse("float[N,4] x", "a = Reshape(x, t)\n y = Transpose<perm=[0,0]>(x)", "int64[1] t = {4}"))
    assert alarms(report) == ["attribute-value", "fixed-dim"]
    assert (report.warnings[0].works, str(report.warnings[0].fails)) == (None, "N=2")


def test_sizes_that_depend_on_the_data_leave_a_requirement_open():
    body = "found = NonZero(x)\n y = Reshape(found, t)"
    report = check(parse("float[N] x", body, "int64[1] t = {5}"))
    assert ([(f.rule, f.node) for f in report.findings], report.coverage.unchecked) == ([("traced-count", "y")], 1)


@pytest.mark.parametrize(
    ("declared", "expected"), [("1,4", ["stale-shape"]), ("N,5", ["stale-shape"]), ("M,4", []), ("?,4", [])]
)
def test_declared_shapes_are_claims(declared, expected):
    assert alarms(check(parse("float[N,4] x", "y = Relu(x)", outputs=f"float[{declared}] y"))) == expected


def test_a_declared_dtype_has_to_hold():
    assert alarms(check(parse("float[4] x", "y = Relu(x)", outputs="int64[4] y"))) == ["declared-dtype"]


@pytest.mark.parametrize(
    ("name", "dims", "proved"),
    [
        ("table", {"N": (1, 64), "T": (1, 512)}, ("N=1..64", "T=1..512")),
        ("skip", {"H": (32, 10**7, 32)}, ("H=32..10000000:32",)),
        ("cache", {"T": (1, 4096), "P": range(4097)}, ("T=1..4096 where L == T + P", "P=0..4096 where L == T + P")),
        ("long mask", {"T": (1, 4096), "P": (0, 4096)}, ("T=1..4096 where L >= T + P", "P=0..4096 where L >= T + P")),
        ("traced", {"T": 9}, ("T=9",)),
    ],
)
def test_a_promise_is_proved_for_its_whole_range(name, dims, proved):
    report = check(parse(*MODELS[name]), dims=dims)
    assert (report.proved, report.passed) == (proved, True)


@pytest.mark.parametrize(
    ("name", "dims", "size"),
    [
        ("table", {"T": (1, 2048)}, ("T", 513)),
        ("skip", {"H": (4, 100, 2)}, ("H", 6)),
        ("window", {"S": (16, 64)}, ("S", 16)),
        ("cache", {"L": (1, 100)}, ("L", 1)),
    ],
)
def test_a_broken_promise_gives_the_smallest_failing_size(name, dims, size):
    model = parse(*MODELS[name])
    report = check(model, dims=dims)
    assert (alarms(report), report.proved) == (["broken-promise"], ())
    assert size in report.errors[0].fails.sizes.items()
    assert_examples_are_true(model, report)


def test_a_promise_settles_what_it_can():
    model = parse("float[T] x", "y = Slice(x, start, end)", "int64[1] start = {0}, int64[1] end = {512}")
    assert check(model, shapes=True).tensors["y"].shape == ("min(T, 512)",)
    assert check(model, shapes=True, dims={"T": (1, 512)}).tensors["y"].shape == ("T",)


def test_a_promise_over_unchecked_nodes_is_not_a_pass():
    report = check(parse("float[N] x", "y = acme.Mystery(x)", imports=', "acme" : 1'), dims={"N": (1, 8)})
    assert (alarms(report), report.proved) == (["undecided-promise"], ())


def test_an_unnamed_dim_is_promised_by_its_axis():
    assert check(parse("float[?,3] x", "y = Relu(x)"), dims={"x[0]": (1, 8)}).proved == ("x[0]=1..8",)


def test_an_unknown_name_lists_the_real_ones():
    with pytest.raises(OptionError, match="its dynamic dims are N, T"):
        check(parse(*MODELS["table"]), dims={"batch": 1})


def test_an_input_shape_sets_its_names_everywhere():
    report = check(parse("float[N,3] x, float[N,3] z", "y = Relu(z)"), input_shapes={"x": [5, 3]}, shapes=True)
    assert report.tensors["y"].shape == (5, 3)


def test_a_dim_that_only_a_pin_fixes_is_no_warning():
    report = check(parse(*MODELS["two names"]), input_shapes={"x": [5, 4]})
    assert (report.passed, report.accepts) == (True, ("M == 5",))
    assert alarms(check(parse(*MODELS["traced"]), dims={"B": 4})) == ["fixed-dim"]


def test_an_input_shape_cannot_override_a_static_dim():
    assert alarms(check(parse("float[N,3] x", "y = Relu(x)"), input_shapes={"x": [5, 4]})) == ["input-shape"]


def test_a_minus_one_that_can_never_come_out_right_is_an_error():
    body = """
        p = Pad(x, pads)
        n = Shape<end=1>(x)
        t = Concat<axis=0>(n, rest)
        r = Reshape(p, t)
        y = Concat<axis=0>(r, x)
    """
    model = parse("float[B,T] x", body, "int64[4] pads = {2, 0, 0, 0}, int64[1] rest = {-1}")
    assert alarms(check(model)) == ["conflicting-sizes"]


def test_an_arange_spelt_as_nonzero_of_ones_limits_the_length():
    body = """
        s = Shape(x)
        ones = ConstantOfShape<value = int64[1] {1}>(s)
        row = NonZero(ones)
        column = Transpose(row)
        y = Gather(table, column)
    """
    assert check(parse("float[T] x, float[16] table", body)).accepts == ("T <= 16",)
