"""Fixed graphs under `batch`. onnxruntime confirms each that is proved, and each that is broken."""

import pytest
from support.batches import conduct, verdict
from support.models import parse

from gkcheck.checker import check

X = "float[N, 2, 4] x"
STORED = """int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] at0 = {0}, int64[1] at1 = {1},
    int64[1] at2 = {2}, int64[1] rest = {-1}, int64[2] rows = {-1, 4}, int64[3] back = {-1, 2, 4}, bool yes = {1},
    float[1, 1, 4] token = {1, 2, 3, 4}, float[1, 4] row = {1, 2, 3, 4}"""
COUNT = "n = Shape <end = 1> (x)\ncount = Squeeze (n)\n"
COUNTER = COUNT + "each = Range (zero, count, one)\n"
FUNCTIONS = """<domain: "own", opset_import: ["" : 21]>
Norm <axis> (a) => (b) { b = Softmax <axis: int = @axis> (a) }"""


def branches(condition, then, otherwise):
    graphs = f"then_branch = a () => (p) {{ p = {then} }}, else_branch = b () => (q) {{ q = {otherwise} }}"
    return f"y = If <{graphs}> ({condition})"


def loop(body, trips="two", flag="Identity (go)", outputs="y, all"):
    graph = (
        f"body (int64 i, bool go, float[?, ?, ?] h) => (bool on, next, out) {{ on = {flag}\n{body}\nout = Neg (next) }}"
    )
    return f"{outputs} = Loop <body = {graph}> ({trips}, yes, x)"


def scan(axis, start):
    graph = """body (float[?, ?] h, float[?, ?] step) => (float[?, ?] next, float[?, ?] out) {
        next = Add (h, step)
        out = Tanh (next) }"""
    where = f"scan_input_axes = [{axis}], scan_output_axes = [{axis}]"
    return f"start = {start}\nlast, y = Scan <num_scan_inputs = 1, {where}, body = {graph}> (start, x)"


IS_POSITIVE = "top = ReduceSum <keepdims = 0> (x)\nnone = Cast <to = 1> (zero)\nflag = Greater (top, none)\n"
PICKS = "sums = ReduceSum <keepdims = 0> (x, at2)\npick = ArgMax <axis = 1, keepdims = 0> (sums)\n"
FLAT_PICK = "offset = Mul (each, two)\nat = Add (offset, pick)\nflat = Reshape (x, rows)\ny = Gather (flat, at)"
TUPLES = "a = Unsqueeze (each, at1)\nb = Unsqueeze (pick, at1)\nat = Concat <axis = 1> (a, b)\n"
TIME_FIRST = "t = Transpose <perm = [1, 0, 2]> (x)\n"

PROVED = {
    "folded and taken apart": "flat = Reshape (x, rows)\ns = Softmax (flat)\ny = Reshape (s, back)",
    "folded behind another axis": TIME_FIRST
    + "shape = Shape (t)\nflat = Reshape (t, rows)\ns = Softmax (flat)\ny = Reshape (s, shape)",
    "scrambled and put back": TIME_FIRST + "shape = Shape (t)\nwrong = Reshape (x, shape)\ny = Reshape (wrong, back)",
    "scrambled, squared and put back": TIME_FIRST
    + "shape = Shape (t)\nwrong = Reshape (x, shape)\ns = Mul (wrong, wrong)\ny = Reshape (s, back)",
    "a token for each item": COUNT
    + "shape = Concat <axis = 0> (n, at1, at1)\nown = Expand (token, shape)\ny = Concat <axis = 1> (own, x)",
    "the first of equal rows": COUNT
    + "shape = Concat <axis = 0> (n, at1)\nall = Expand (row, shape)\nr = Gather (all, zero)\ny = Add (x, r)",
    "doubled and halved": "m = Neg (x)\nboth = Concat <axis = 0> (x, m)\ns = Softmax (both)\n"
    "a, b = Split <num_outputs = 2> (s)\ny = Sub (a, b)",
    "a count without the batch": COUNT
    + "all = Size (x)\nown = Div (all, count)\nf = Cast <to = 1> (own)\ny = Div (x, f)",
    "a slice up to the batch": COUNT + "y = Slice (x, at0, n, at0)",
    "each item's own row, flat": COUNTER + PICKS + FLAT_PICK,
    "each item's own row, by tuples": COUNTER + PICKS + TUPLES + "y = GatherND (x, at)",
    "writing each item's own row": COUNTER
    + PICKS
    + TUPLES
    + "new = ReduceMax <keepdims = 0> (x, at1)\ny = ScatterND (x, at, new)",
    "a dtype from mixed data": "s = Softmax <axis = 0> (x)\ny = CastLike (x, s)",
    "a shape from mixed data": "s = Softmax <axis = 0> (x)\nshape = Shape (s)\ny = Reshape (x, shape)",
    "an output without items": "y = Neg (token)",
    "dropout at inference": "y = Dropout (x)",
    "a function": "y = own.Norm <axis = 1> (x)",
    "a loop": loop("next = Softmax <axis = 1> (h)"),
    "a loop of no trips": loop("next = Softmax <axis = 0> (h)", "zero"),
    "what a loop stacks": loop("next = Add (h, x)", outputs="last, y"),
    "a loop that grows another axis": loop("next = Concat <axis = 1> (h, x)", "one"),
    "a scan over time": scan(1, "ReduceMax <keepdims = 0> (x, at1)"),
    "parts in a sequence": "parts = SplitToSequence <axis = 1> (x)\na = SequenceAt (parts, one)\ny = Mul (x, a)",
    "a sequence joined again": "m = Neg (x)\nsome = SequenceConstruct (x)\nmore = SequenceInsert (some, m)\n"
    "y = ConcatFromSequence <axis = 0, new_axis = 1> (more)",
}
# The node that is named, and the graph.
BROKEN = {
    "softmax": ("y", "y = Softmax <axis = 0> (x)"),
    "a mean": ("m", "m = ReduceMean (x, at0)\ny = Sub (x, m)"),
    "a running sum": ("y", "y = CumSum (x, zero)"),
    "the first item": ("first", "first = Gather (x, at0)\ny = Add (x, first)"),
    "a slice of one item": ("y", "y = Slice (x, at0, at1, at0)"),
    "folded for good": ("flat", "flat = Reshape (x, rows)\ny = Softmax (flat)"),
    "taken apart in the wrong order": ("y", TIME_FIRST + "flat = Reshape (t, rows)\ny = Reshape (flat, back)"),
    "folded in two orders": (
        "sum",
        TIME_FIRST + "a = Reshape (t, rows)\nb = Reshape (x, rows)\nsum = Add (a, b)\ny = Reshape (sum, back)",
    ),
    "a similarity matrix": ("y", "f = Flatten (x)\ny = Gemm <transB = 1> (f, f)"),
    "a product over the batch": ("y", "f = Flatten (x)\ny = Gemm <transA = 1> (f, f)"),
    "the size as an output": ("y", "y = Shape (x)"),
    "the positions as an output": ("y", COUNT + "y = Range (zero, count, one)"),
    "in a function": ("b", "a = own.Norm <axis = 1> (x)\ny = own.Norm <axis = 0> (a)"),
    "in a loop": ("next", loop("next = Softmax <axis = 0> (h)")),
    "a branch by all items": ("top", IS_POSITIVE + branches("flag", "Relu (x)", "Neg (x)")),
}
# Each of these mixes, and none is clear enough to be called broken.
UNDECIDED = {
    "a mean over the whole count": "all = Size (x)\nf = Cast <to = 1> (all)\ny = Div (x, f)",
    "a size that is repeated": COUNT + "shape = Shape (x)\nall = Expand (count, shape)\ny = Cast <to = 1> (all)",
    "positions added to data": COUNTER + PICKS + "y = Add (pick, each)",
    "positions as floats": COUNTER + "f = Cast <to = 1> (each)\nflat = ReduceSum <keepdims = 0> (x, at1)\n"
    "column = Unsqueeze (f, at1)\ny = Add (flat, column)",
    "an index from the end": COUNTER + "pick = Neg (one)\n" + FLAT_PICK,
    "too short a stride": COUNTER + PICKS + FLAT_PICK.replace("two", "one"),
    "an index by the size": COUNT + "odd = Mod (count, two)\ny = Gather <axis = 1> (x, odd)",
    "a cut by the size": COUNT + "a = Mod (n, at2)\nb = Add (a, at1)\ny = Slice (x, a, b, at2)",
    "a diagonal by the size": COUNT + "y = Trilu (x, count)",
    "a table row for each position": COUNT + "table = Transpose (row)\npart = Slice (table, at0, n, at0)\n"
    "each = Unsqueeze (part, at1)\ny = Add (x, each)",
    "a branch by the size": COUNT + "flag = Equal (count, one)\n" + branches("flag", "Relu (x)", "Neg (x)"),
    "a trip for each item": COUNT + loop("next = Add (h, h)", "count"),
    "the size carried into a loop": COUNT + loop("f = Cast <to = 1> (count)\nnext = Add (h, f)"),
    "a scan over the batch": scan(0, "ReduceSum <keepdims = 0> (token, at0)")
    .replace("start = ", "r = ")
    .replace("last, y", "start = Concat <axis = 0> (r, r)\nlast, y"),
    "a sequence of the items": "parts = SplitToSequence (x)\na = SequenceAt (parts, zero)\ny = Mul (x, a)",
    "a sequence in two orders": "t = Transpose <perm = [1, 0, 2]> (x)\nboth = SequenceConstruct (x, t)\n"
    "a = SequenceAt (both, one)\ny = Softmax <axis = 1> (a)",
    "scrambled, weighted and put back": TIME_FIRST
    + "shape = Shape (t)\nwrong = Reshape (x, shape)\nw = Constant <value = float[2, 1, 1] {1, 5}> ()\n"
    "s = Mul (wrong, w)\ny = Reshape (s, back)",
    "unique columns": "f = Flatten (x)\ny = Unique <axis = 1> (f)",
    "filters in groups": "v = Constant <value = float[1, 2, 1] {1, 5}> ()\n"
    "s = Constant <value = int64[3] {-1, 1, 1}> ()\nw = Reshape (x, s)\n"
    "c = Conv <group = 2> (v, w)\ny = Reshape (c, back)",
}


def model_of(body, inputs=X):
    return parse(inputs, body, STORED, functions=FUNCTIONS, imports=', "own" : 1')


@pytest.mark.parametrize("case", PROVED)
def test_proved(case):
    model = model_of(PROVED[case])
    report = check(model, batch="1..4")
    assert conduct(model) == "apart"
    assert report.proved == ("N=1..4, and each item gives what it gives alone",), str(report)


@pytest.mark.parametrize("case", BROKEN)
def test_broken(case):
    node, body = BROKEN[case]
    model = model_of(body)
    report = check(model, batch="1..4")
    assert conduct(model) == "mixes"
    assert [(error.rule, error.node) for error in report.errors] == [("broken-promise", node)], str(report)
    assert check(model, dims={"N": "1..4"}).proved


@pytest.mark.parametrize("case", UNDECIDED)
def test_never_proved(case):
    model = model_of(UNDECIDED[case])
    assert conduct(model) == "mixes"
    assert verdict(check(model, batch="1..4")) != "proved"
    assert check(model, dims={"N": "1..4"}).proved


@pytest.mark.parametrize(("other", "expected"), [("Neg (x)", "proved"), ("Softmax <axis = 0> (x)", "broken")])
def test_both_branches_count_if_a_shared_flag_chooses(other, expected):
    report = check(model_of(branches("flag", "Relu (x)", other), f"{X}, bool flag"), batch="1..4")
    assert verdict(report) == expected
    assert report.assumes == (("all items share flag",) if expected == "proved" else ())


def test_a_branch_may_leave_an_output_without_items():
    choice = branches("flag", "Relu (x)", "Neg (token)")
    assert verdict(check(model_of(choice, f"{X}, bool flag"), batch="1..4")) == "proved"
    regrouped = choice.replace("y = If", "some = If") + "\ny = Reshape (some, rows)"
    assert verdict(check(model_of(regrouped, f"{X}, bool flag"), batch="1..4")) == "undecided"


def test_fed_indices_may_suit_a_batch_and_not_one_item():
    model = model_of(COUNT + "blank = ConstantOfShape (n)\ny = Gather (blank, ids)", f"{X}, int64[N] ids")
    assert conduct(model) == "fails"
    assert verdict(check(model, batch="1..4")) == "undecided"


def test_a_long_loop_is_proved_by_induction():
    body = "start = Identity (x)\n" + loop("next = Add (h, x)", "trips")
    assert verdict(check(model_of(body, f"{X}, int64 trips"), batch="1..4")) == "proved"


def test_a_loop_that_collects_its_steps_in_a_sequence():
    body = """body (int64 i, bool go, seq(float[?, ?]) so_far) => (bool on, seq(float[?, ?]) more) {{
        on = Identity (go)
        step = Gather <axis = 1> (x, i)
        new = Softmax <axis = {}> (step)
        more = SequenceInsert (so_far, new) }}"""
    graph = "none = SequenceEmpty ()\nall = Loop <body = {}> (two, yes, none)\n"
    graph += "y = ConcatFromSequence <axis = 1, new_axis = 1> (all)"
    models = [model_of(graph.format(body.format(axis))) for axis in (1, 0)]
    assert list(map(conduct, models)) == ["apart", "mixes"]
    assert [verdict(check(model, batch="1..4")) for model in models] == ["proved", "broken"]


def test_a_classifier_may_list_its_items_in_a_sequence():
    scores = "f = Flatten (x)\nmaps = ai.onnx.ml.ZipMap <classlabels_int64s = [0, 1, 2, 3, 4, 5, 6, 7]> (f)\n"
    assert verdict(check(model_of(scores.replace("maps", "y")), batch="1..4")) == "proved"
    assert verdict(check(model_of(scores + "y = SequenceAt (maps, zero)"), batch="1..4")) != "proved"


@pytest.mark.parametrize(
    "body",
    [
        "p, at = MaxPool <kernel_shape = [2], strides = [2]> (x)\n"
        "y = MaxUnpool <kernel_shape = [2], strides = [2]> (p, at)",
        "set = NonZero (x)\nat = Transpose (set)\nold = GatherND (x, at)\nnew = Neg (old)\ny = ScatterND (x, at, new)",
    ],
    ids=["unpooling", "masked assignment"],
)
def test_a_sound_graph_that_is_not_followed_is_not_called_broken(body):
    assert conduct(model_of(body)) == "apart"
    assert verdict(check(model_of(body), batch="1..4")) != "broken"


def test_dynamic_quantisation_is_said_and_does_not_fail():
    report = check(model_of("q, s, z = DynamicQuantizeLinear (x)\ny = DequantizeLinear (q, s, z)"), batch="1..4")
    assert report.passed
    assert "dynamic quantisation" in report.proved[0]


def test_random_draws_are_said_and_do_not_fail():
    report = check(model_of("noise = RandomNormalLike (x)\ny = Add (x, noise)"), batch="1..4")
    assert report.passed
    assert report.proved[0].endswith("but for the random draws of noise")


def test_equal_nodes_are_each_named_where_they_mix_items_or_draw():
    model = model_of("a = Softmax <axis = 0> (x)\nb = Neg (x)\ny = Softmax <axis = 0> (b)")
    assert (conduct(model), [error.node for error in check(model, batch="1..4").errors]) == ("mixes", ["y"])
    drawing = model_of("a = RandomNormalLike (x)\nb = RandomNormalLike (x)\ny = Add (a, b)")
    assert check(drawing, batch="1..4").proved[0].endswith("the random draws of a and b")
