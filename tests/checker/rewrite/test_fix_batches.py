"""Freeing a batch. The original, run on each item, tells what the copy has to give."""

import numpy as np
import pytest
from support.models import parse
from support.repairs import assert_batches, assert_same, copy_of, dims_of, feeds_for, outputs, reasons

from gkcheck.checker import OptionError, check, fix


def numbers(count):
    return "{" + ", ".join(f"{(index * 7 % 11 - 5) / 10}" for index in range(count)) + "}"


CELL = f"float[1,8,3] w = {numbers(24)}, float[1,8,2] r = {numbers(16)}"
# Each has the inputs, the nodes and the constants of a model that was traced at a batch of 1.
AT_ONE = {
    "a target": ("float[1,6,4] x", "y = Reshape (x, t)", "int64[4] t = {1,2,3,4}"),
    "a -1 that would swallow it": ("float[1,6,4] x", "y = Reshape (x, t)", "int64[3] t = {1,-1,2}"),
    "allowzero": ("float[1,6] x", "y = Reshape <allowzero = 1> (x, t)", "int64[3] t = {1,2,3}"),
    "heads behind the time": (
        "float[1,5,6] x",
        """a = Transpose <perm = [1,0,2]> (x) b = Reshape (a, heads) c = Transpose <perm = [1,0,2]> (b)
        d = Softmax <axis = 1> (c) y = Reshape (d, back)""",
        "int64[3] heads = {5,2,3}, int64[4] back = {1,2,5,3}",
    ),
    "rows for a Gemm": (
        "float[1,5,2] x",
        "a = Reshape (x, rows) b = Gemm (a, w) y = Reshape (b, back)",
        f"int64[2] rows = {{5,2}}, int64[3] back = {{1,5,3}}, float[2,3] w = {numbers(6)}",
    ),
    "a Transpose that became a Reshape": (
        "float[1,4,3] x",
        "a = Reshape (x, t) all, h = LSTM <hidden_size = 2> (a, w, r) y = Reshape (all, back)",
        f"int64[3] t = {{4,1,3}}, int64[3] back = {{1,4,2}}, {CELL}",
    ),
    "an initial state": (
        "float[1,4,3] x",
        """a = Transpose <perm = [1,0,2]> (x) all, h = LSTM <hidden_size = 2> (a, w, r, "", "", h0, h0)
        y = Transpose <perm = [1,0,2]> (h)""",
        f"float[1,1,2] h0 = {{0.5,-0.5}}, {CELL}",
    ),
    "a class token": ("float[1,3,2] x", "y = Concat <axis = 1> (token, x)", "float[1,1,2] token = {1,2}"),
    "sizes to resize to": ("float[1,1,2,2] x", 'y = Resize (x, "", "", s)', "int64[4] s = {1,1,4,4}"),
    "a slice of everything": ("float[1,4] x", "y = Slice (x, s, e)", "int64[2] s = {0,1}, int64[2] e = {1,3}"),
    "two inputs through one trunk": (
        "float[1,4] x, float[1,4] z",
        "a = Concat <axis = 0> (x, z) b = Tanh (a) p, q = Split (b, parts) y = Sub (p, q)",
        "int64[2] parts = {1,1}",
    ),
    "flat indices": (
        "float[1,4] x",
        "a = Reshape (x, flat) y = Gather (a, picks)",
        "int64[1] flat = {-1}, int64[1,3] picks = {3,0,2}",
    ),
    "index tuples": ("float[1,4] x", "y = GatherND (x, picks)", "int64[1,2,2] picks = {0,3,0,1}"),
    "a shared target": (
        "float[1,4] x",
        "a = Reshape (x, t) b = Reshape (w, t) y = Add (a, b)",
        "int64[3] t = {1,2,2}, float[4] w = {1,2,3,4}",
    ),
    "a loop's body": (
        "float[1,4] x",
        """y = Loop (trips, "", x) <body = b (int64 i, bool go, float[1,4] v) => (bool on, float[1,4] out) {
            on = Identity (go) g = Reshape (v, grid) p = Transpose <perm = [0,2,1]> (g) q = Tanh (p)
            out = Reshape (q, flat) }>""",
        "int64 trips = {3}, int64[3] grid = {1,2,2}, int64[2] flat = {1,4}",
    ),
    "the first state of a loop": (
        "float[1,2] x",
        """y = Loop (trips, "", h0) <body = b (int64 i, bool go, float[1,2] h) => (bool on, float[1,2] out) {
            on = Identity (go) both = Concat <axis = 1> (h, x) out = MatMul (both, w) }>""",
        f"int64 trips = {{3}}, float[1,2] h0 = {{1,2}}, float[4,2] w = {numbers(8)}",
    ),
    "the first state of a scan": (
        "float[1,3,2] x",
        """y = Scan (h0, x) <num_scan_inputs = 1, scan_input_axes = [1], body = b (float[1,2] h, float[1,2] v) =>
            (float[1,2] out) { sum = Add (h, v) out = Tanh (sum) }>""",
        "float[1,2] h0 = {1,2}",
    ),
}
AT_TWO = {
    "a target": ("float[2,2,4] x", "y = Reshape (x, t)", "int64[4] t = {2,2,2,2}"),
    "an Expand": ("float[2,1,2] x", "y = Expand (x, t)", "int64[3] t = {2,3,2}"),
    "an expanded token": (
        "float[2,1,2] x",
        "a = Expand (token, t) y = Concat <axis = 1> (a, x)",
        "int64[3] t = {2,1,2}, float[1,1,2] token = {1,2}",
    ),
    "a tiled token": (
        "float[2,1,2] x",
        "a = Tile (token, t) y = Concat <axis = 1> (a, x)",
        "int64[3] t = {2,1,1}, float[1,1,2] token = {1,2}",
    ),
    "zeros": ("float[2,3] x", "a = ConstantOfShape (t) y = Concat <axis = 1> (a, x)", "int64[2] t = {2,1}"),
    "a folded token": ("float[2,3] x", "y = Concat <axis = 1> (token, x)", "float[2,2] token = {1,2,1,2}"),
    "a mask for each window": (
        "float[2,4] x",
        "a = Reshape (x, windows) b = Add (a, mask) y = Reshape (b, back)",
        "int64[2] windows = {4,2}, int64[2] back = {2,4}, float[4,2] mask = {1,2,3,4,1,2,3,4}",
    ),
    "index tuples": ("float[2,4] x", "y = GatherND (x, picks)", "int64[2,2,2] picks = {0,3,0,1,1,3,1,1}"),
}
REFUSED = {
    "a softmax across it": ("float[1,4] x", "[mix] y = Softmax <axis = 0> (x)", ""),
    "a mean of everything": ("float[1,4] x", "[mix] m = ReduceMean (x) y = Sub (x, m)", ""),
    "an output without it": ("float[1,4] x", "[mix] y = Squeeze (x, first)", "int64[1] first = {0}"),
    "a constant for each item": ("float[2,2] x", "[mix] y = Add (x, w)", "float[2,2] w = {1,2,3,5}"),
    "other indices for each item": ("float[2,4] x", "[mix] y = GatherND (x, p)", "int64[2,1,2] p = {0,3,1,2}"),
    "items that swap": ("float[2,4] x", "[mix] y = Gather (x, p)", "int64[2] p = {1,0}"),
}


@pytest.mark.parametrize(("cases", "traced", "name"), [(c, n, k) for n, c in ((1, AT_ONE), (2, AT_TWO)) for k in c])
def test_a_static_batch_is_freed(cases, traced, name):
    model = parse(*cases[name])
    repair = fix(model, batch=(1, 8))
    assert_batches(copy_of(repair), model, traced)
    assert repair.report.proved == ("batch=1..8, and each item gives what it gives alone",)
    assert not repair.unproved


@pytest.mark.parametrize("name", AT_ONE)
def test_a_batch_moves_to_another_fixed_size(name):
    model = parse(*AT_ONE[name])
    copy = copy_of(fix(model, batch=3))
    assert dims_of(copy.graph.input[0])[0] == 3
    assert "Shape" not in [node.op_type for node in copy.graph.node]
    assert_batches(copy, model)


@pytest.mark.parametrize("size", [1, 8])
def test_a_copy_with_a_fixed_batch_claims_no_other(size):
    repair = fix(parse("float[2,4] x", "y = Reshape (x, t)", "int64[3] t = {2,2,2}"), batch=size)
    assert repair.report.proved == (f"batch={size}, and each item gives what it gives alone",)


@pytest.mark.parametrize("name", ["a target", "a -1 that would swallow it", "a class token", "sizes to resize to"])
def test_a_renamed_axis_is_mended_without_options(name):
    inputs, *rest = AT_ONE[name]
    renamed = parse(inputs.replace("[1,", "[batch,"), *rest)
    assert [finding.fixable for finding in check(renamed).warnings] == [True]
    assert_batches(copy_of(fix(renamed)), parse(inputs, *rest))


@pytest.mark.parametrize("name", REFUSED)
def test_items_that_do_not_stay_apart_are_refused(name):
    assert list(reasons(fix(parse(*REFUSED[name]), batch=(1, 8)))) == ["mix"]


def test_one_run_names_every_node_that_holds_the_size():
    body = """[split] a = Reshape (x, s) b = Transpose <perm = [0,2,1]> (a)
        [merge] c = Reshape (b, m) [join] y = Concat <axis = 1> (c, k)"""
    constants = "int64[3] s = {1,2,3}, int64[2] m = {1,6}, float[1,1] k = {2}"
    (finding,) = check(parse("float[batch,6] x", body, constants)).warnings
    assert finding.held_in == ("split", "merge", "join")
    assert "the traced batch=1 is held in 3 nodes: split, merge and join" in finding.notes


def test_a_batch_behind_another_axis_goes_by_its_name():
    model = parse("float[5,1,6] x", "y = Reshape (x, t)", "int64[4] t = {5,1,2,3}")
    assert_batches(copy_of(fix(model, input_shapes={"x": [5, "batch", 6]})), model, axis=1, output_axis=1)


def test_a_function_is_mended_once_for_all_its_calls():
    function = """<domain: "local", opset_import: ["" : 21]> Fold (v) => (out) {
        t = Constant <value = int64[3] {1,2,2}> () g = Reshape (v, t) out = Transpose <perm = [0,2,1]> (g) }"""
    options = {"functions": function, "imports": ', "local" : 1'}
    model = parse("float[1,4] x", "a = local.Fold (x) n = Neg (x) b = local.Fold (n) y = Mul (a, b)", **options)
    assert_batches(copy_of(fix(model, batch=(1, 8))), model)
    on_a_weight = parse(
        "float[1,4] x", "a = local.Fold (x) b = local.Fold (w) y = Mul (a, b)", "float[4] w = {1,2,3,4}", **options
    )
    assert "several shapes" in reasons(fix(on_a_weight, batch=(1, 8)))["g"]


@pytest.mark.parametrize("flag", [0, 1])
def test_both_branches_are_mended(flag):
    body = """y = If (c) <then_branch = a () => (float[1,2,2] p) { p = Reshape (x, t) },
        else_branch = b () => (float[1,2,2] q) { n = Neg (x) q = Reshape (n, t) }>"""
    model = parse("float[1,4] x, bool c", body, "int64[3] t = {1,2,2}")
    copy = copy_of(fix(model, batch=(1, 8)))
    x = feeds_for(copy, batch=3)["x"]
    (y,) = outputs(copy, {"x": x, "c": np.array(bool(flag))})
    np.testing.assert_array_equal(y, (x if flag else -x).reshape(3, 2, 2))


def test_a_squeeze_without_axes_keeps_the_batch():
    body = "a = GlobalAveragePool (x) b = Squeeze (a) y = Relu (b)"
    copy = copy_of(fix(parse("float[1,3,2,2] x", body), batch=(1, 8)))
    assert_same(copy, parse("float[2,3,2,2] x", body), batch=2)
    assert outputs(copy, feeds_for(copy, batch=1))[0].shape == (1, 3)


def test_a_squeezed_batch_is_refused_where_later_axes_count_without_it():
    body = "b = Squeeze (x) [sum] y = Softmax <axis = 1> (b)"
    assert list(reasons(fix(parse("float[1,3,2] x", body), batch=(1, 8)))) == ["sum"]


def test_options_that_contradict_each_other():
    model = parse("float[1,4] x, float[2,4] z", "y = Add (x, z)")
    with pytest.raises(OptionError, match="`n` stands for axes of both 1 and 2"):
        fix(model, input_shapes={"x": ["n", 4], "z": ["n", 4]})
    with pytest.raises(OptionError, match="sets a batch of 16"):
        fix(model, input_shapes={"x": [16, 4]}, batch=(1, 8))
