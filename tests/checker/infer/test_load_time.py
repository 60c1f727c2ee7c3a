"""onnxruntime refuses some nodes unless it can tell a rank as it loads the model. Those are not proved."""

import pytest
from support.models import parse
from support.promises import runs, verdict

SCAN = "{} = Scan<num_scan_inputs=1, body = s (float[] row) => (item) {{ item = Relu(row) }}>({})"
SCAN_OF_T = SCAN.format("y", "t")
LOOP = """{} = Loop<body = b (int64 i, bool c, float[] before) => (more, after) {{
    {} more = Identity(c) }}>({}, "", x)"""


@pytest.mark.parametrize(("source", "expected"), [("t = Relu(x)", "proved"), (None, "undecided")])
def test_a_scan_needs_a_rank_that_onnxruntime_can_infer(source, expected):
    source = source or LOOP.format("t", "after = Relu(before)", "trips")
    model = parse("float[N,2] x", f"{source} {SCAN_OF_T}", "int64 trips = {2}")
    assert (verdict(model, N=(1, 3)), runs(model, {"N": 2})) == (expected, expected == "proved")


@pytest.mark.parametrize(("declared", "expected"), [("float[?,2]", "proved"), ("float[]", "undecided")])
def test_a_scan_in_a_loop_needs_the_rank_of_the_carried_value_declared(declared, expected):
    scan = SCAN.format("after", "before")
    body = LOOP.format("y", scan, "trips").replace("float[] before", f"{declared} before")
    model = parse("float[N,2] x", body, "int64 trips = {2}")
    assert (verdict(model, N=(1, 3)), runs(model, {"N": 2})) == (expected, expected == "proved")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("t = ReduceSum(x, first)", "proved"),
        ("t = Slice(x, first, five, computed)", "proved"),
        ("t = ReduceSum(x, computed)", "undecided"),
        ("t = Unsqueeze(x, computed)", "undecided"),
        ("t = Squeeze(x)", "undecided"),
        ('s = Shape(x) t = Pad(x, s, "", computed)', "undecided"),
        ("s = Shape(x) whole = Slice(s, computed, five) t = Reshape(x, whole)", "undecided"),
    ],
)
def test_a_scan_needs_a_rank_that_no_computed_value_decides(source, expected):
    stored = "int64[1] first = {0}, int64[1] five = {5}"
    model = parse("float[N,3] x", f"computed = Abs(first) {source} {SCAN_OF_T}", stored)
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == (expected, expected == "proved")


@pytest.mark.parametrize(
    ("source", "resize", "expected"),
    [
        ("Identity", "Resize<axes=[0,1]>(x", "proved"),
        ("Squeeze", "Resize(t", "proved"),
        ("Squeeze", "Resize(x", "undecided"),
        ("Squeeze", "Resize<axes=[0,1]>(x", "undecided"),
    ],
)
def test_a_resize_needs_sizes_that_onnxruntime_can_count(source, resize, expected):
    model = parse("float[N,3] x", f't = {source}(x) s = Shape(t) y = {resize}, "", "", s)')
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == (expected, expected == "proved")


def dead_branch(other):
    branches = f"then_branch = p () => (a) {{ a = Relu(x) }}, else_branch = q () => (b) {{ b = {other} }}"
    return f"t = If<{branches}>(yes)"


STACKING = """last, t = Loop<body = b (int64 i, bool c, float[] h) => (more, next, out) {{
    more = Identity(c) next = Neg(h) out = Relu({}) }}>(two, "", x)"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (dead_branch("Neg(x)"), "proved"),
        (dead_branch("Unsqueeze(x, first)"), "undecided"),
        (dead_branch("Squeeze(x)"), "undecided"),
        (STACKING.format("x"), "proved"),
        (STACKING.format("h"), "undecided"),
        ("u = Squeeze(x) s = Shape(u) n = Gather(s, first) t = ConstantOfShape(n)", "proved"),
        ("u = Squeeze(x) s = Shape(u) t = ConstantOfShape(s)", "undecided"),
    ],
)
def test_a_scan_is_proved_where_onnxruntime_finds_the_rank_again(source, expected):
    model = parse("float[N,3] x", f"{source} {SCAN_OF_T}", "int64[1] first = {0}, int64 two = {2}, bool yes = {1}")
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == (expected, expected == "proved")


STORED = (
    "int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] first = {0}, int64[1] once = {1}, int64[1] both = {2}"
)
EXPAND_AS_TORCH_DOES = """n = Shape(s) ones = ConstantOfShape<value = int64[1] {1}>(n)
    keep = Neg(ones) kept = Equal(s, keep) sizes = Where(kept, ones, s)"""


@pytest.mark.parametrize("user", ['y = Resize(x, "", "", sizes)', f"t = Expand(x, sizes) {SCAN_OF_T}"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("sizes = Tile(s, once)", "proved"),
        (EXPAND_AS_TORCH_DOES, "proved"),
        ("n = Shape(s) sizes = Reshape(s, n)", "proved"),
        ("n = Abs(once) sizes = Tile(s, n)", "undecided"),
        ("n = Abs(both) sizes = Reshape(s, n)", "undecided"),
        ("n = Abs(two) places = Range(zero, n, one) sizes = Gather(s, places)", "undecided"),
        ("all = Cast<to=9>(s) sizes = Compress<axis=0>(s, all)", "undecided"),
        ("n = Gather(s, zero) r = Range(zero, n, one) p = Slice(r, first, both) sizes = Gather(s, p)", "undecided"),
    ],
)
def test_the_length_of_a_shape_is_hidden_behind_a_computed_setting(source, user, expected):
    model = parse("float[N,3] x", f"s = Shape(x) {source} {user}", STORED)
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == (expected, expected == "proved")


def test_a_window_of_a_computed_size_has_no_rank():
    model = parse("float[N,3] x", f"n = Abs(two) t = HannWindow(n) {SCAN_OF_T}", STORED)
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == ("undecided", False)


def test_a_crop_to_a_computed_size_has_no_rank():
    body = 's = Shape(x) n = Abs(both) t = CenterCropPad(s, n) sizes = Max(t, s) y = Resize(x, "", "", sizes)'
    model = parse("float[N,3] x", body, STORED)
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == ("undecided", False)


@pytest.mark.parametrize(
    "body",
    [
        "s = Shape(x) t = Slice(s, once, greatest, first, back) y, at = TopK(t, both)",
        "n = Size(x) t = NonZero(n) y = Squeeze(t, first)",
        "t = ReduceSum(x) none = Slice(t, first, first, once) y = Concat<axis=0>(none, t)",
    ],
)
def test_nothing_is_proved_where_onnxruntime_infers_other_sizes_than_it_computes(body):
    model = parse("float[N,3] x", body, f"{STORED}, int64[1] back = {{-1}}, int64[1] greatest = {{{2**63 - 1}}}")
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == ("undecided", False)


@pytest.mark.parametrize(("declared", "expected"), [("float[2] item", "proved"), ("item", "undecided")])
def test_a_scan_needs_the_rank_of_what_a_loop_in_its_body_carries(declared, expected):
    loop = LOOP.format("item", "after = Relu(before)", "trips").replace('"", x)', '"", row)')
    body = f"y = Scan<num_scan_inputs=1, body = s (float[] row) => ({declared}) {{ {loop} }}>(x)"
    model = parse("float[N,2] x", body, "int64 trips = {2}")
    assert (verdict(model, N=(1, 3)), runs(model, {"N": 2})) == (expected, expected == "proved")


@pytest.mark.parametrize("node", ["ArgMax(t)", "ReduceSum(t, both)", "Compress(t, yes)"])
@pytest.mark.parametrize(("source", "is_hidden"), [("Squeeze(x)", True), ("Squeeze(x, first)", False)])
def test_a_scalar_without_that_axis_is_an_error_only_where_onnxruntime_sees_it(node, source, is_hidden):
    model = parse("float[N] x", f"t = {source} y = {node}", f"{STORED}, bool[1] yes = {{1}}")
    assert runs(model, {"N": 1}) == is_hidden
    assert verdict(model, N=(1, 1)) == ("undecided" if is_hidden else "broken")


@pytest.mark.parametrize("condition", ["c = Less(two, one)", "s = Shape(x) n = Gather(s, zero) c = Less(n, two)"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [("t = Relu(x)", "undecided"), ("whole = Shape(x) sizes = Abs(whole) t = Reshape(x, sizes)", "proved")],
)
def test_a_fault_in_a_branch_that_is_not_taken_counts_where_onnxruntime_sees_it(condition, source, expected):
    branches = "then_branch = p () => (a) { a = Squeeze(t, once) }, else_branch = q () => (b) { b = Neg(t) }"
    model = parse("float[N,3] x", f"{source} {condition} y = If<{branches}>(c)", STORED)
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == (expected, expected == "proved")


def test_a_replay_does_not_prove_a_model_that_cannot_load():
    branches = "then_branch = p () => (a) { a = Reshape(x, target) }, else_branch = q () => (b) { b = Neg(x) }"
    model = parse(
        "float[N,3] x", f"c = Less(two, one) y = If<{branches}>(c)", f"{STORED}, int64[3] target = {{0, 4, -1}}"
    )
    assert (verdict(model, N=(2, 4)), runs(model, {"N": 2})) == ("undecided", False)


def test_onnxruntime_sees_no_fault_that_takes_algebra():
    branches = "then_branch = p () => (a) { a = Squeeze(t, first) }, else_branch = q () => (b) { b = Neg(t) }"
    model = parse("float[N,3] x", f"t = Concat<axis=0>(x, x) c = Less(two, one) y = If<{branches}>(c)", STORED)
    assert verdict(model, N=(1, 4)) == "proved"
