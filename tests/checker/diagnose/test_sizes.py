"""What is said of the sizes that work, held against onnxruntime."""

from itertools import product

import pytest
from support.models import alarms, checked, parse, shape
from support.promises import accepted, runs

from gkcheck.checker import check

NUMBERS = "int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] first = {0}, int64[1] second = {1}"
POSITIONS = "s = Shape(x) n = Gather(s, zero) p = Range(zero, n, one)"


def assert_exact(model, sizes):
    report = check(model)
    assert report.coverage.unchecked == 0
    assert [size for size in sizes if accepted(report, T=size)] == [size for size in sizes if runs(model, {"T": size})]


@pytest.mark.parametrize(
    "indices",
    [
        "i = Add(p, two)",
        "c = Unsqueeze(p, second) d = Sub(p, c) i = Abs(d)",
        "q = Mul(p, two) i = Concat<axis=0>(p, q)",
        "q = Mul(p, two) i = Clip(q, zero, n)",
        "q = Add(p, p) i = Mod(q, two)",
        "z = Mul(p, zero) o = Add(z, one) i = CumSum(o, zero)",
    ],
)
def test_bounds_of_indices_give_a_limit(indices):
    assert_exact(
        parse("float[T] x, float[24] table", f"{POSITIONS} {indices} y = Gather(table, i)", NUMBERS), range(1, 28)
    )


def test_a_choice_is_bounded_case_by_case():
    buckets = "m = Less(p, two) f = Cast<to=1>(p) g = Log(f) h = Cast<to=7>(g) k = Min(h, two) i = Where(m, p, k)"
    model = parse("float[T] x, float[3] table", f"{POSITIONS} {buckets} y = Gather(table, i)", NUMBERS)
    assert (check(model, dims={"T": (1, 10**6)}).proved, runs(model, {"T": 1000})) == (("T=1..1000000",), True)


@pytest.mark.parametrize("picker", ["i = ArgMax(x)", "v, i = TopK(x, second)", "i = NonZero(x)"])
def test_picked_indices_lie_inside_their_axis(picker):
    report = check(parse("float[T] x", f"{picker} y = Gather(x, i)", NUMBERS), dims={"T": (1, 10**6)})
    assert report.proved == ("T=1..1000000",)


@pytest.mark.parametrize(("largest", "expected"), [(4998, []), (4999, []), (5000, ["index-out-of-range"])])
@pytest.mark.parametrize("place", [0, 2500, 4999])
def test_a_large_table_of_indices_is_bounded_by_its_elements(largest, expected, place):
    indices = [7] * 5000
    indices[place] = largest
    model = parse("float[5000] x", "y = Gather(x, i)", f"int64[5000] i = {{{', '.join(map(str, indices))}}}")
    report = check(model)
    assert (alarms(report), report.coverage.unchecked, runs(model)) == (expected, 0, not expected)


def test_the_counter_of_a_loop_limits_its_trips():
    body = """s = Shape(x) n = Gather(s, zero) go = Less(zero, n)
        last, y = Loop<body = b (int64 trip, bool c, int64 i) => (bool more, int64 j, float row) {
            row = Gather(table, i) j = Add(i, one) more = Less(j, n) }>("", go, zero)"""
    assert_exact(parse("float[T] x, float[20] table", body, NUMBERS), range(1, 24))


def test_state_that_grows_steadily_has_a_closed_form():
    body = """s = Shape(x) n = Gather(s, zero)
        y = Loop<body = b (int64 i, bool c, float[?] before) => (bool more, float[?] after) {
            after = Concat<axis=0>(before, piece) more = Identity(c) }>(n, "", piece)"""
    report = checked("float[T] x, float[2] piece", body, NUMBERS)
    assert [eval(shape(report), {"T": size}) for size in (1, 5, 900)] == [4, 12, 1802]


def test_each_side_of_a_squeeze_is_checked_under_its_condition():
    body = "a = Squeeze(x) y = Transpose<perm=[1,0]>(a)"
    assert_exact(parse("float[T,3] x", body), range(1, 5))


def test_a_deep_stack_of_windows_keeps_an_exact_contract():
    layers = [f"p{n + 1} = MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(p{n})" for n in range(3)]
    layers += [f"c{n} = Conv(p{n + 3}, w) p{n + 4} = Slice(c{n}, second, end, last)" for n in range(24)]
    constants = f"{NUMBERS}, int64[1] end = {{-1}}, int64[1] last = {{2}}"
    model = parse("float[1,1,T] p0, float[1,1,2] w", " ".join([*layers, "y = Conv(p27, w)"]), constants)
    assert_exact(model, range(590, 606))


@pytest.mark.parametrize("is_first", [True, False])
def test_a_shape_is_simplified_by_the_contract_whatever_the_order_of_nodes(is_first):
    lines = ["y = Slice(x, first, sixteen)", "z = Gather(x, twenty)"]
    constants = f"{NUMBERS}, int64[1] sixteen = {{16}}, int64 twenty = {{20}}"
    report = checked("float[T] x", " ".join(lines if is_first else reversed(lines)), constants, "y, z")
    assert (shape(report), report.accepts) == ("16", ("T >= 21",))


def test_traced_padding_is_said_as_remainders():
    body = """p = Pad(x, pads) s = Shape(p) cells = Div(s, seven) whole = Mul(cells, seven) y = Reshape(p, whole)"""
    model = parse("float[H,W] x", body, "int64[4] pads = {0, 0, 3, 3}, int64 seven = {7}")
    (finding,) = check(model).findings
    assert (finding.rule, "H % 7 == 4 and W % 7 == 4" in finding.message) == ("odd-remainder", True)
    working = [sizes for sizes in product(range(4, 13), repeat=2) if runs(model, dict(zip("HW", sizes)))]
    assert working == list(product((4, 11), repeat=2))


def test_sizes_behind_an_aspect_ratio_are_tied_to_the_inputs_by_replay():
    body = """s = Shape<start=2>(x) f = Cast<to=1>(s) short = ReduceMin(f) ratio = Div(side, short) g = Mul(f, ratio)
        sizes = Cast<to=7>(g) r = Resize<axes=[2,3]>(x, "", "", sizes)
        low = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r) up = Resize(low, "", double) y = Add(r, up)"""
    model = parse("float[1,1,H,W] x", body, "float side = {64}, float[4] double = {1, 1, 2, 2}")
    (error,) = check(model, dims={"H": (64, 640), "W": (64, 640)}).errors
    assert error.rule == "broken-promise"
    for finding in (error, check(model).findings[0]):
        assert not runs(model, dict(zip("HW", finding.fails.shapes["x"][2:])))


@pytest.mark.parametrize(
    ("last", "expected"), [("y = Gather(cut, far)", []), ("y = Reshape(cut, far)", ["failing-sizes"])]
)
def test_a_model_that_needs_long_inputs_is_told_from_one_that_holds_a_traced_size(last, expected):
    body = f"""s = Shape(x) f = Cast<to=1>(s) r = Sqrt(f) g = Mul(r, r) n = Cast<to=7>(g)
        cut = Slice(x, first, n) {last}"""
    assert alarms(check(parse("float[T] x", body, f"{NUMBERS}, int64[1] far = {{9000}}"))) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [("y = MatMul(x, w)", (("D == 8",), [])), ("y = Reshape(x, target)", ((), ["fixed-dim"]))],
)
def test_a_feature_axis_that_weights_fix_is_no_defect(body, expected):
    model = parse("float[N,D] x", body, "int64[2] target = {0, 8}, float[8,1] w = {1,2,3,4,5,6,7,8}")
    report = check(model)
    assert (report.accepts, alarms(report)) == expected


@pytest.mark.parametrize(
    ("declared", "outputs", "expected"),
    [
        ("float[N,8] mean", "y", "loose-shape"),
        ("float[3,1] mean", "y", "stale-shape"),
        ("", "y, float[N,8] mean", "stale-shape"),
    ],
)
def test_a_reduction_declared_with_the_shape_that_it_broadcasts_to(declared, outputs, expected):
    stored = ", ".join(filter(None, (NUMBERS, declared)))
    model = parse("float[N,8] x", "mean = ReduceMean(x, second) y = Sub(x, mean)", stored, outputs)
    assert ([finding.rule for finding in check(model).findings], runs(model, {"N": 3})) == ([expected], True)


def test_dims_that_outgrow_the_algebra_are_followed_again_from_their_floor():
    layers = [f"c{n} = Conv(p{n}, w) p{n + 1} = Slice(c{n}, second, far, last)" for n in range(40)]
    body = " ".join(["z = Gather<axis=2>(p0, hundred)", *layers, "y = Gather<axis=2>(p40, hundred)"])
    constants = f"{NUMBERS}, int64 hundred = {{100}}, int64[1] far = {{1000000}}, int64[1] last = {{2}}"
    assert_exact(parse("float[1,1,T] p0, float[1,1,2] w", body, constants, "y, z"), range(175, 186))


def test_a_relation_is_not_left_out_for_a_limit_that_is_not_stated():
    body = """n = Shape<start=1>(x) d = Sub(n, five) start = Sign(d) picks = Range(start, stop, step)
        rows = Gather(x, picks) tripled = Concat<axis=0>(rows, rows, rows) y = Add(rows, tripled)"""
    model = parse("float[H,N] x", body, "int64[1] five = {5}, int64 stop = {-1}, int64 step = {-2}")
    report = check(model)
    assert not runs(model, {"H": 1, "N": 6})
    assert "undecided-sizes" in [finding.rule for finding in report.findings] or not accepted(report, H=1, N=6)
