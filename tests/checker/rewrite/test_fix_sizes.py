"""Freeing a length or a resolution. The same model, exported at the other size, tells what the copy has to give."""

import numpy as np
import pytest
from support.models import parse
from support.repairs import assert_same, copy_of, dims_of, reasons

from gkcheck.checker import fix


def listed(array):
    return "{" + ", ".join(map(str, np.ravel(array).tolist())) + "}"


def table(rows):
    return f"float[{rows},2] table = {listed(np.sin(np.arange(2 * rows)).round(3))}"


# Each gives the nodes and the constants of a model whose input is float[1, n, 2].
FREED = {
    "a target": lambda n: ("y = Reshape (x, t)", f"int64[4] t = {{1,{n},2,1}}"),
    "a merged axis": lambda n: ("y = Reshape (x, t)", f"int64[2] t = {{1,{2 * n}}}"),
    "an Expand": lambda n: ("y = Expand (x, t)", f"int64[4] t = {{2,1,{n},2}}"),
    "a Tile": lambda n: ("a = Tile (k, t) y = Add (x, a)", f"int64[3] t = {{1,{n},1}}, float[1,1,2] k = {{1,2}}"),
    "a slice to the end": lambda n: ("y = Slice (x, one, e, one)", f"int64[1] one = {{1}}, int64[1] e = {{{n}}}"),
    "a slice of a table": lambda n: (
        "p = Slice (table, s, e) y = Add (x, p)",
        f"int64[1] s = {{0}}, int64[1] e = {{{n}}}, {table(20)}",
    ),
    "a ramp into a table": lambda n: (
        "p = Gather (table, at) y = Add (x, p)",
        f"int64[1,{n}] at = {listed(np.arange(n))}, {table(20)}",
    ),
    "a target that is the shape of a ramp": lambda n: (
        """at = Abs (ramp) rows = Gather (table, at) f = Reshape (rows, flat) s = Shape (at)
        t = Concat <axis = 0> (s, two) p = Reshape (f, t) y = Add (x, p)""",
        f"int64[1,{n}] ramp = {listed(np.arange(n))}, int64[1] flat = {{-1}}, int64[1] two = {{2}}, {table(20)}",
    ),
    "a grid": lambda n: ("y = Add (x, g)", f"float[{n},2] g = {listed([[i + 0.5, 0.25] for i in range(n)])}"),
    "a uniform constant": lambda n: ("y = Concat <axis = 2> (x, k)", f"float[1,{n},1] k = {listed([0.7] * n)}"),
    "a causal mask": lambda n: (
        "t = Transpose <perm = [0,2,1]> (x) s = MatMul (x, t) y = Add (s, mask)",
        f"float[{n},{n}] mask = {listed(np.triu(np.full((n, n), -99.0), 1))}",
    ),
    "a mask of truth values": lambda n: (
        "t = Transpose <perm = [0,2,1]> (x) s = MatMul (x, t) y = Where (mask, s, zero)",
        f"bool[{n},{n}] mask = {listed(np.tri(n, k=-1, dtype=int))}, float zero = {{0}}",
    ),
    "parts that were joined": lambda n: (
        "a = Concat <axis = 1> (k, x) b = Tanh (a) c, y = Split <axis = 1> (b, parts)",
        f"int64[2] parts = {{1,{n}}}, float[1,1,2] k = {{1,2}}",
    ),
    "a Resize that meets a skip": lambda n: (
        """t = Transpose <perm = [0,2,1]> (x) p = MaxPool <kernel_shape = [2], strides = [2]> (t)
        u = Resize (p, "", "", s) y = Add (t, u)""",
        f"int64[3] s = {{1,2,{n}}}",
    ),
}
AXIS = "int64[1] axis = {1}"
REFUSED = {
    "a table": ("[n] y = Add (x, table)", table(8)),
    "a weight": ("[n] y = MatMul (w, x)", f"float[1,8] w = {listed(np.arange(8.0))}"),
    "a mean": ("s = ReduceSum (x, axis) [n] y = Div (s, count)", f"{AXIS}, float count = {{8}}"),
    "a mean by its inverse": ("s = ReduceSum (x, axis) [n] y = Mul (s, k)", f"{AXIS}, float k = {{0.125}}"),
    "a scale by the logarithm": ("[n] y = Mul (x, k)", f"float k = {{{np.log(8)}}}"),
    "the weights of a mean": ("[n] y = Mul (x, w)", f"float[8,1] w = {listed([0.125] * 8)}"),
    "a centred ramp": ("[n] y = Add (x, r)", f"float[8,1] r = {listed(np.arange(8.0) - 4)}"),
    "a scaled ramp": ("[n] y = Add (x, r)", f"float[8,1] r = {listed(np.linspace(0, 1, 8))}"),
    "a window": ("t = Transpose <perm = [0,2,1]> (x) [n] y = AveragePool <kernel_shape = [8]> (t)", ""),
    "an adaptive pool": (
        "t = Transpose <perm = [0,2,1]> (x) [n] y = AveragePool <kernel_shape = [4], strides = [4]> (t)",
        "",
    ),
    "the last step": ("[n] y = Gather <axis = 1> (x, last)", "int64 last = {7}"),
    "a reversal": ("[n] y = Gather <axis = 1> (x, back)", "int64[8] back = {7,6,5,4,3,2,1,0}"),
    "a write to the last step": (
        "[n] y = ScatterND (x, at, v)",
        "int64[1,2] at = {0,7}, float[1,2] v = {1,2}",
    ),
    "a half": ("[n] y = Slice (x, s, e, axis)", f"{AXIS}, int64[1] s = {{0}}, int64[1] e = {{4}}"),
    "chunks": ("[n] a, y = Split <axis = 1> (x, parts)", "int64[2] parts = {4,4}"),
    "windows": ("[n] y = Reshape (x, t)", "int64[4] t = {1,-1,4,2}"),
    "padding to a length": ("[n] y = Pad (x, p)", "int64[6] p = {0,0,0,0,4,0}"),
    "a Resize on its own": ('[n] y = Resize (x, "", "", s)', "int64[3] s = {1,16,2}"),
    "a repeated mean": (
        "m = ReduceMean (x, axis) [n] y = Expand (m, t)",
        f"{AXIS}, int64[3] t = {{1,8,2}}",
    ),
    "folded lengths": (
        "[n] y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, lengths)",
        "int64[1] lengths = {8}",
    ),
    "a scale for each coordinate": ("[n] y = Mul (x, k)", "float[2] k = {8, 3}"),
    "a mean of everything": ("s = ReduceSum (x) [n] y = Div (s, k)", "float k = {16}"),
    "a mean in a Gemm": (
        "s = ReduceSum <keepdims = 0> (x, axis) [n] y = Gemm <alpha = 0.125> (s, w)",
        f"{AXIS}, float[2,2] w = {{1,2,3,5}}",
    ),
    "a repeat for each step": ("[n] y = Tile (x, t)", "int64[3] t = {1,1,8}"),
    "a live size less the traced one": (
        "s = Shape <start = 1, end = 2> (x) [n] d = Sub (s, k) y = Slice (x, d, s, axis)",
        f"{AXIS}, int64[1] k = {{8}}",
    ),
    "a full sort": ("[n] y, at = TopK <axis = 1> (x, k)", "int64[1] k = {8}"),
}


def exported(name, length, declared=None):
    return parse(f"float[1,{declared or length},2] x", *FREED[name](length))


@pytest.mark.parametrize("name", FREED)
def test_a_length_is_freed(name):
    repair = fix(exported(name, 8), input_shapes={"x": [1, "time", 2]})
    for length in (4, 8, 14):
        assert_same(copy_of(repair), exported(name, length), time=length)
    assert "`time`" in repair.unproved[0]


@pytest.mark.parametrize("name", FREED)
def test_a_length_moves_to_another_fixed_size(name):
    copy, reference = copy_of(fix(exported(name, 8), input_shapes={"x": [1, 14, 2]})), exported(name, 14)
    assert dims_of(copy.graph.input[0]) == [1, 14, 2]
    assert_same(copy, reference)


@pytest.mark.parametrize("name", sorted(FREED.keys() - {"a slice to the end"}))
def test_the_traced_length_of_a_dynamic_model_is_found(name):
    assert_same(copy_of(fix(exported(name, 8, "time"))), exported(name, 14), time=14)


@pytest.mark.parametrize("name", REFUSED)
def test_a_length_that_may_live_on_is_refused(name):
    model = parse("float[1,8,2] x", *REFUSED[name])
    assert list(reasons(fix(model, input_shapes={"x": [1, "time", 2]}))) == ["n"]


def test_a_length_of_one_is_refused():
    model = parse("float[2,1,2] x", "y = Add (x, table)", table(1))
    assert "traced at 1" in reasons(fix(model, input_shapes={"x": [2, "time", 2]}))[None]


def test_height_and_width_keep_their_order_through_a_merge():
    def model(h, w):
        body = "a = Reshape (x, flat) b = Softmax (a) c = Reshape (b, grid) y = Transpose <perm = [0,1,3,2]> (c)"
        return parse(f"float[1,2,{h},{w}] x", body, f"int64[3] flat = {{1,2,{h * w}}}, int64[4] grid = {{1,2,{h},{w}}}")

    copy = copy_of(fix(model(4, 4), input_shapes={"x": [1, 2, "h", "w"]}))
    assert_same(copy, model(3, 5), h=3, w=5)


def test_sizes_that_the_model_reads_itself_are_left_in_their_order():
    body = """h = Shape <start = 1, end = 2> (x) w = Shape <start = 2> (x)
        t = Concat <axis = 0> (one, w, h) y = Reshape (x, t)"""
    copy = copy_of(fix(parse("float[1,4,4] x", body, "int64[1] one = {1}"), input_shapes={"x": [1, "h", "w"]}))
    assert_same(copy, parse("float[1,3,5] x", body, "int64[1] one = {1}"), h=3, w=5)


def test_the_batch_alone_is_freed_where_the_length_stays_as_traced():
    body, constants = "a = Reshape (x, t) y = Add (a, table)", f"int64[3] t = {{1,8,2}}, {table(8)}"
    model = parse("float[batch,time,2] x", body, constants)
    assert fix(model).model is None
    copy = copy_of(fix(model, input_shapes={"x": ["batch", 8, 2]}))
    assert_same(copy, parse("float[3,8,2] x", "y = Add (x, table)", table(8)), batch=3)
