"""What the engine shares between nodes, and what it must not."""

import pytest
from support.models import alarms, checked, parse, shape
from support.promises import feeds_at, runs, verdict
from support.runtime import run

from gkcheck.checker import check

LOOP = """{} = Loop<body = b (int64 i, bool c, float[] before) => (more, after) {{
    {} more = Identity(c) }}>({}, "", x)"""


@pytest.mark.parametrize(("draw", "is_closed"), [("Abs", True), ("RandomUniformLike", False)])
def test_two_random_draws_are_two_tensors(draw, is_closed):
    body = f"a = {draw}(x) b = {draw}(x) c = Unique(a) d = Unique(b) y = Concat<axis=0>(e, f)"
    body = body.replace("y =", "e = Unsqueeze(c, first) f = Unsqueeze(d, first) y =")
    assert (check(parse("float[9] x", body, "int64[1] first = {0}")).coverage.unchecked == 0) == is_closed


def test_a_stored_operand_is_not_taken_for_a_computed_one_of_the_same_value():
    body = "computed = Identity(stored) a = Range(zero, computed, one) y = Range(zero, stored, one)"
    model = parse("", body, "int64 zero = {0}, int64 one = {1}, int64[1] stored = {3}", "a, y")
    assert ([finding.node for finding in check(model).findings], runs(model)) == (["y"], False)


def test_a_long_loop_is_followed_trip_by_trip_if_its_summary_leaves_something_open():
    step = "s = Shape(before) h = Div(s, two) n = Add(h, ten) after = ConstantOfShape(n)"
    body = LOOP.format("last", step, "trips") + " y = Reshape(last, wanted)"
    for wanted in (19, 20):
        constants = f"int64 trips = {{40}}, int64 two = {{2}}, int64 ten = {{10}}, int64[1] wanted = {{{wanted}}}"
        model = parse("float[1] x", body, constants)
        report = check(model)
        assert (report.passed, report.coverage.unchecked) == (runs(model), 0)


def test_a_case_that_fails_gives_nothing_to_later_nodes():
    report = checked("float[T,3] x", "a = Squeeze(x) y = Gather<axis=1>(a, zero)", "int64 zero = {0}")
    assert (shape(report), report.accepts) == ("T", ("T >= 2",))


def test_operands_that_differ_on_several_axes_keep_no_size():
    report = checked("float[2,3,4,5] a, float[2,4,5,3] b", "y = Add(a, b)")
    assert (shape(report), alarms(report)) == ("?,?,?,?", ["broadcast"])


@pytest.mark.parametrize(("order", "expected"), [("0, 1", "proved"), ("1, 0", "broken")])
def test_only_a_table_that_counts_upward_is_a_ramp(order, expected):
    positions = ", ".join([order, *map(str, range(2, 400))])
    body = "n = Shape(x) p = Slice(positions, first, n) y = Gather(x, p)"
    model = parse("float[T] x", body, f"int64[400] positions = {{{positions}}}, int64[1] first = {{0}}")
    assert (verdict(model, T=(1, 3)) == "proved") == (expected == "proved")
    assert isinstance(run(model, feeds_at(model, {"T": 1})), str) == (expected == "broken")


def test_the_last_few_of_a_range_are_known_one_by_one():
    body = """n = Shape(x) count = Squeeze(n) more = Add(count, three) all = Range(zero, more, one)
        last = Slice(all, start, far) second = Gather(last, at1) y = ConstantOfShape(second)"""
    stored = "int64 zero = {0}, int64 one = {1}, int64 three = {3}, int64[1] at1 = {1}, int64[1] start = {-3}"
    model = parse("float[T] x", body, stored + ", int64[1] far = {9223372036854775807}")
    assert run(model, feeds_at(model, {"T": 5}))[0].shape == (6,)
    assert check(model).outputs[0].shape == ("T + 1",)


def test_nodes_with_one_call_may_omit_different_operands():
    body = 'a = Slice(x, one, end, one) b = Slice(x, one, end) c = Slice(a, one, end, "")'
    model = parse("float[4,6] x", body, "int64[1] one = {1}, int64[1] end = {3}", "a, b, c")
    expected = [result.shape for result in run(model, feeds_at(model, {}))]
    assert [port.shape for port in check(model).outputs] == expected


def test_a_squeeze_drops_an_axis_that_is_1_at_every_promised_size():
    model = parse("float[N,3] x", "a, b = Split<num_outputs=2>(x) y = Squeeze(b)")
    assert {run(model, feeds_at(model, {"N": size}))[0].shape for size in (2, 3)} == {(3,)}
    assert check(model, dims={"N": (2, 3)}).outputs[0].shape == (3,)


def test_sizes_that_are_empty_behind_one_branch_only_limit_the_sizes():
    branches = "then_branch = p () => (a) { a = Squeeze(x, first) }, else_branch = q () => (b) { b = Relu(x) }"
    body = f"n = Shape<start=1>(x) c = Equal(n, five) t = If<{branches}>(c) s = Shape<start=1>(t)"
    stored = "int64[1] first = {0}, int64[1] five = {5}"
    model = parse("float[1,N] x", body + ' y = Resize<axes=[0]>(t, "", "", s)', stored)
    assert check(model).errors == ()
