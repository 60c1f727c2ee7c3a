"""No requirement is dropped: what is open shows in the report, and keeps a promise from being proved."""

import numpy as np
import pytest
from support.models import alarms, parse
from support.promises import runs, verdict

from gkcheck.checker import check

CUSTOM = ', "acme" : 1'
# The indices are computed from floats, so nothing bounds them.
LOOKUP = ("float[N] x, float[8] table", "e = Exp(x) i = Cast<to=7>(e) [lookup] y = Gather(table, i)")
BRANCHES = """y = If<then_branch = a () => (t) {{ t = {} }}, else_branch = b () => (e) {{ e = {} }}>(flag)"""


def rules(report):
    return [finding.rule for finding in report.findings]


def test_an_open_requirement_is_counted_and_named():
    model = parse(*LOOKUP)
    report = check(model)
    assert (report.coverage.checked, report.coverage.unchecked) == (2, 1)
    assert [(finding.rule, finding.node) for finding in report.findings] == [("open-requirement", "lookup")]
    assert not runs(model, {"N": 2}, fill=5)


def test_an_open_requirement_leaves_a_promise_undecided():
    assert verdict(parse(*LOOKUP), N=(1, 4)) == "undecided"


def test_an_open_requirement_withholds_the_sizes_that_work():
    traced = "z = Reshape(x, six)"
    closed = check(parse("float[N] x", traced, "int64[1] six = {6}", "z"))
    opened = check(parse(LOOKUP[0], f"{LOOKUP[1]} {traced}", "int64[1] six = {6}", "y, z"))
    assert (closed.findings[0].rule, bool(closed.findings[0].works)) == ("fixed-dim", True)
    assert (opened.findings[0].rule, bool(opened.findings[0].works)) == ("fixed-dim", False)


def test_a_node_whose_operand_is_unknown_is_not_checked():
    report = check(parse("float[2,3] x", "a = Relu(x) b = acme.Mystery(a) y = MatMul(b, x)", imports=CUSTOM))
    assert (report.coverage.checked, report.coverage.unchecked, report.passed) == (1, 2, True)


def test_a_file_in_which_nothing_was_checked_has_not_passed():
    assert not check(parse("float[2] x", "y = acme.Mystery(x)", imports=CUSTOM)).passed


def test_an_index_that_the_caller_feeds_is_an_assumption():
    model = parse("int64[N] ids, float[8,2] table", "y = Gather(table, ids)")
    report = check(model, dims={"N": (1, 4)})
    assert (report.proved, report.assumes) == (("N=1..4",), ("0 <= ids < 8",))
    assert [runs(model, {"N": 1}, fill) for fill in (0, 7, 8)] == [True, True, False]


def test_a_branch_that_the_data_may_avoid_warns_and_breaks_a_promise():
    model = parse("float[N,3] x, bool flag", BRANCHES.format("Gather<axis=1>(x, i)", "Relu(x)"), "int64[1] i = {3}")
    assert [runs(model, {"N": 2}, flag=np.array(flag)) for flag in (False, True)] == [True, False]
    assert (alarms(check(model)), check(model).errors) == (["failing-branch"], ())
    assert verdict(model, N=(1, 3)) == "broken"


@pytest.mark.parametrize(
    ("compared", "expected"),
    [
        ("v = ReduceSum<keepdims=0>(x)", "broken"),
        ("r = Gather(x, first) v = ReduceMax<keepdims=0>(r)", "broken"),
        ("s = ReduceSum<keepdims=0>(x) v = Mul(s, nothing)", "undecided"),
        ("d = Sub(x, x) v = ReduceSum<keepdims=0>(d)", "undecided"),
        ("v = ReduceL2<keepdims=0>(x)", "undecided"),
        ("a = Abs(x) v = ReduceMin<keepdims=0>(a)", "undecided"),
    ],
)
def test_a_failing_branch_breaks_a_promise_only_if_some_data_surely_takes_it(compared, expected):
    body = f"{compared} flag = Less(v, limit) " + BRANCHES.format("Gather<axis=1>(x, i)", "Relu(x)")
    model = parse("float[N,3] x", body, "int64[1] i = {3}, int64 first = {0}, float nothing = {0}, float limit = {-1}")
    assert all(runs(model, {"N": 2}, fill) for fill in (-5, 0, 5)) == (expected == "undecided")
    assert {error.rule for error in check(model, dims={"N": (1, 3)}).errors} == {f"{expected}-promise"}


def test_what_both_branches_need_is_in_the_contract():
    body = BRANCHES.format("Gather(x, two)", "Gather(x, two)")
    report = check(parse("float[N] x, bool flag", body, "int64 two = {2}"))
    assert (report.accepts, report.coverage.unchecked) == (("N >= 3",), 0)


def test_a_limit_of_one_branch_is_given_with_the_input_that_takes_it():
    body = "flag = Equal(rate, fast)\n" + BRANCHES.format("Gather(x, two)", "Gather(x, five)")
    model = parse("float[N] x, int64 rate", body, "int64 two = {2}, int64 five = {5}, int64 fast = {16}")
    assert check(model).accepts == ("N >= 3 where rate == 16", "N >= 6 where rate != 16")
    outcomes = [runs(model, {"N": size}, rate=np.array(rate)) for rate, size in ((16, 3), (16, 2), (8, 6), (8, 5))]
    assert outcomes == [True, False, True, False]


def test_a_default_that_cannot_work_is_a_warning():
    model = parse("float[6] x, int64[1] target", "y = Reshape(x, target)", "int64[1] target = {5}")
    assert (runs(model), runs(model, target=np.array([6]))) == (False, True)
    assert (alarms(check(model)), check(model).errors) == (["failing-default"], ())


def test_an_operator_that_the_default_domain_lacks_is_a_warning():
    report = check(parse("float[2] x", "a = Relu(x) y = Reshap(a)"))
    assert (alarms(report), report.errors) == (["unknown-operator"], ())
    assert "Reshape" in report.findings[0].hint


@pytest.mark.parametrize("is_first", [True, False])
def test_an_unconnected_custom_node_makes_no_declared_shape_trusted(is_first):
    lines = ["a = Squeeze(x, axes) y = MatMul(a, w)", "z = acme.Mystery(w)"]
    inputs = "float[1,4] x, int64[1] axes, float[4,2] w"
    body = "\n".join(reversed(lines) if is_first else lines)
    assert alarms(check(parse(inputs, body, "float[9] a", "y, z", imports=CUSTOM))) == []
    unranked = "float[] x, float[4,2] w"
    body = body.replace("Squeeze(x, axes)", "Relu(x)")
    assert alarms(check(parse(unranked, body, "float[9] a", "y, z", imports=CUSTOM))) == []


def test_behind_a_custom_node_the_declared_shape_is_all_there_is():
    body = "a = acme.Mystery(x) y = MatMul(a, w)"
    found = [alarms(check(parse("float[4] x, float[4,2] w", body, f"float[{n}] a", imports=CUSTOM))) for n in (4, 9)]
    assert found == [[], ["dim-mismatch"]]


def test_a_branch_behind_two_choices_of_the_data_may_be_dead():
    inner = BRANCHES.format("Gather(x, nine)", "Gather(x, zero)").replace("(flag)", "(low)")
    outer = f"y = If<then_branch = c () => (u) {{ {inner.replace('y =', 'u =')} }}, else_branch = d () => (v) {{"
    body = f"high = Greater(level, one) low = Less(level, one) {outer} v = Gather(x, zero) }}>(high)"
    model = parse("float[2] x, float level", body, "int64 zero = {0}, int64 nine = {9}, float one = {1}")
    assert (alarms(check(model)), [runs(model, fill=level) for level in (0, 1, 2)]) == ([], [True] * 3)


def test_an_example_suits_every_branch():
    body = "z = Concat<axis=1>(x, w)\n" + BRANCHES.format("Gather(x, nine)", "Gather(x, zero)")
    model = parse("float[N,2] x, float[M,2] w, bool flag", body, "int64 zero = {0}, int64 nine = {9}", "y, z")
    sizes = check(model).findings[0].works.sizes
    assert [runs(model, sizes, flag=np.array(flag)) for flag in (False, True)] == [True, True]


def test_no_data_decides_a_branch_on_the_sum_of_nothing():
    body = "s = ReduceSum<keepdims=0>(x) flag = Greater(s, nought)\n" + BRANCHES.format(
        "ArgMax<keepdims=0>(x)", "Size(x)"
    )
    model = parse("float[N] x", body, "float nought = {0}")
    assert (verdict(model, N=(0, 3)), runs(model, {"N": 0})) == ("undecided", True)


def test_a_limit_of_the_cpu_kernel_is_no_fault_under_a_promise_either():
    body = """s = Shape<end=1>(y) few = Less(s, four) end = Where(few, two, s) none = Slice(y, last, end, first, last)
        row = Unsqueeze(x, first) z = Einsum<equation="ij,kl->il">(none, row)"""
    stored = "int64[1] four = {4}, int64[1] two = {2}, int64[1] last = {-1}, int64[1] first = {0}"
    model = parse("float[N] x, float[K,2] y", body, stored, "z")
    assert runs(model, {"N": 2, "K": 5})
    assert [error.rule for error in check(model, dims={"N": (1, 4)}).errors] == ["undecided-promise"]


@pytest.mark.parametrize("order", [1, -1])
def test_weights_fix_a_feature_axis_whichever_node_comes_first(order):
    nodes = ["a = LayerNormalization(x, scale)", "b = Add(x, scale)"][::order]
    report = check(parse("float[M,N] x", " ".join(nodes), "float[4] scale = {1, 2, 3, 4}", "a, b"))
    assert (alarms(report), report.accepts) == ([], ("N == 4",))


def test_a_fed_entry_beside_an_empty_axis_stays_open():
    model = parse("float[0,3] x, int64[1] k", "t = Concat<axis=0>(zero, k) y = Reshape(x, t)", "int64[1] zero = {0}")
    assert (rules(check(model)), runs(model, fill=3)) == (["open-requirement"], True)
