"""Promises and graphs that have far too many cases to try one by one."""

import pytest
from support.models import alarms, checked, parse, shape

from gkcheck.checker import check, fix

BILLION = 10**9
APART = "and each item gives what it gives alone"


def test_a_billion_sizes_are_proved():
    model = parse("float[N,4] x", "y = Reshape (x, t)", "int64[3] t = {-1,2,2}")
    assert check(model, batch=range(1, BILLION + 1)).proved == (f"N=1..{BILLION}, {APART}",)


def test_the_last_of_a_billion_sizes_breaks_the_promise():
    body = "n = Shape (x) y = Gather (table, n)"
    model = parse(f"float[N] x, float[{BILLION}] table", body)
    assert check(model, dims={"N": (1, BILLION - 1)}).proved
    (error,) = check(model, dims={"N": (1, BILLION)}).errors
    assert (error.rule, error.fails.shapes["x"]) == ("broken-promise", [BILLION])


def test_a_batch_is_freed_for_a_billion_sizes():
    model = parse("float[1,4] x", "y = Reshape (x, t)", "int64[3] t = {1,2,2}")
    assert fix(model, batch=(1, BILLION)).report.proved == (f"batch=1..{BILLION}, {APART}",)


def thirty_ifs(then, last, **options):
    """Each has a flag of its own, so there are 2**30 paths."""
    flags = ", ".join(f"bool flag{index}" for index in range(30))
    body = "\n".join(
        f"""v{index + 1} = If (flag{index}) <
            then_branch = g () => (a{index}) {{ a{index} = {then.format(f"v{index}")} }},
            else_branch = g () => (b{index}) {{ b{index} = Relu (v{index}) }}>"""
        for index in range(30)
    )
    return checked(f"float[N,4] v0, float[3] bias, {flags}", f"{body} y = {last}", "int64[1] one = {1}", **options)


def test_thirty_ifs_that_each_split_a_size():
    doubled = "Concat <axis = 0> ({0}, {0})"
    assert thirty_ifs(doubled, "Relu (v30)", dims={"N": (1, 64)}).proved == ("N=1..64",)
    assert alarms(thirty_ifs(doubled, "Add (v30, bias)")) == ["broadcast"]


def test_thirty_ifs_that_each_split_the_rank_prove_nothing_false():
    report = thirty_ifs("Unsqueeze ({0}, one)", "Add (v30, bias)", dims={"N": (1, 64)})
    assert (report.passed, report.proved) == (False, ())
    assert alarms(thirty_ifs("Unsqueeze ({0}, one)", "Relu (v30)")) == []


def nested_loops(depth, source, trips, innermost):
    """Each body has twelve nodes, and reads its counter."""
    steps = " ".join(f"v{depth}_{index + 1} = Relu (v{depth}_{index})" for index in range(8))
    last = f"v{depth}_8"
    inner = nested_loops(depth - 1, last, trips, innermost) if depth > 1 else innermost.format(last)
    return f"""Loop ({trips}, go, {source}) <
        body = g (int64 i{depth}, bool c{depth}, v{depth}_0) => (k{depth}, o{depth}) {{
        {steps} w{depth} = {inner}
        f{depth} = Cast <to = 1> (i{depth}) o{depth} = Add (w{depth}, f{depth}) k{depth} = Identity (c{depth}) }}>"""


@pytest.mark.parametrize("trips", ["ten", "fed"])
def test_five_nested_loops_are_checked(trips):
    def report_with(innermost):
        body = f"y = {nested_loops(5, 'x', trips, innermost)}"
        return checked("float[N,4] x, float[3] bias, int64 fed", body, "int64 ten = {10}, bool go = {1}")

    sound = report_with("Tanh ({})")
    assert (shape(sound), sound.findings, sound.coverage.checked) == ("N,4", (), 61)
    assert alarms(report_with("Add ({}, bias)")) == ["broadcast" if trips == "ten" else "failing-branch"]
