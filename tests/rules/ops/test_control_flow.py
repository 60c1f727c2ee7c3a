"""If, Loop, Scan and local functions."""

import pytest
from support.models import alarms, checked, parse, result, shape
from support.promises import runs

from gkcheck.checker import check

NUMBERS = (
    "int64 zero = {0}, int64 one = {1}, int64 five = {5}, int64[1] first = {0}, int64[1] second = {1}, bool yes = {1}"
)
LOCAL = ', "local" : 1'


def branches(condition, then, otherwise):
    bodies = f"then_branch = t () => (a) {{ {then} }}, else_branch = e () => (b) {{ {otherwise} }}"
    return f"[choice] y = If({condition}) <{bodies}>"


def loop(trips, step, carried="state", extra=""):
    body = f"body = b (int64 i, bool going, state) => (again, next{extra}) {{ again = Identity(going)\n {step} }}"
    return f"[repeat] y{extra and ', scan'} = Loop({trips}, yes, {carried}) <{body}>"


def function(name, body, signature="(a) => (b)", attributes=""):
    return f'<domain: "local", opset_import: ["" : 21{LOCAL}]>\n{name} {attributes} {signature} {{ {body} }}\n'


WIDTH = "s = Shape(x)\n width = Gather(s, one)\n"


def test_a_branch_that_is_never_taken_holds_no_error():
    report = checked("float[N,3] x", branches("yes", "a = Relu(x)", "b = Squeeze(x, second)"), NUMBERS)
    assert (shape(report), alarms(report), report.coverage.unreached) == ("N,3", [], 1)


def test_a_fault_in_a_branch_that_the_data_picks_is_a_warning_with_its_path():
    report = checked(
        "float[N,3] x, bool flag", branches("flag", "a = Relu(x)", "[drop] b = Squeeze(x, second)"), NUMBERS
    )
    assert [(f.rule, f.node, f.scope) for f in report.findings] == [
        ("failing-branch", "drop", ("choice", "else_branch"))
    ]


def test_a_size_that_suits_only_one_branch_is_no_error():
    body = branches("flag", "a = Relu(x)", "b = Squeeze(x, second)")
    assert alarms(checked("float[N,D] x, bool flag", body, NUMBERS)) == []
    assert alarms(checked("float[N,D] x, bool flag", body, NUMBERS, input_shapes={"x": [2, 3]})) == ["failing-branch"]


def test_a_size_that_neither_branch_takes_is_refused():
    body = branches("flag", "a = Squeeze(x, second)", "b = Squeeze(x, second)")
    assert alarms(checked("float[N,D] x, bool flag", body, NUMBERS)) == ["fixed-dim"]
    assert checked("float[N,D] x, bool flag", body, NUMBERS, input_shapes={"x": [2, 3]}).errors


@pytest.mark.parametrize("sizes", [3, (1, 8)])
def test_a_promise_that_only_one_branch_keeps_is_broken(sizes):
    body = branches("flag", "a = Relu(x)", "b = Squeeze(x, second)")
    report = checked("float[N,D] x, bool flag", body, NUMBERS, dims={"D": sizes})
    assert (report.proved, "broken-promise" in alarms(report)) == ((), True)


def test_a_guarded_squeeze_needs_nothing():
    body = WIDTH + "c = Equal(width, one)\n" + branches("c", "a = Squeeze(x, second)", "b = Identity(x)")
    assert checked("float[N,D] x", body, NUMBERS).accepts == ()


def test_a_fault_in_a_branch_that_sizes_pick_limits_the_sizes():
    body = WIDTH + "c = Greater(width, five)\n" + branches("c", "a = Transpose<perm=[0,0]>(x)", "b = Identity(x)")
    (warning,) = checked("float[N,D] x", body, NUMBERS).warnings
    assert warning.message.endswith("only 1..5 work")


def test_branches_that_sizes_pick_give_a_conditional_shape():
    body = WIDTH + "c = Less(width, five)\n" + branches("c", "a = Concat<axis=1>(x, x)", "b = Identity(x)")
    assert checked("float[N,D] x", body, NUMBERS).tensors["y"].shape == ("N", "(2*D if D <= 4 else D)")


def test_branches_must_agree_on_dtype():
    body = branches("flag", "a = Relu(x)", "b = Cast<to=7>(x)")
    assert alarms(checked("float[2] x, bool flag", body)) == ["dtype-mismatch"]


def test_a_steady_loop_keeps_its_shape_and_counts_its_scans():
    body = WIDTH + loop("width", "next = Tanh(state)\n row = Gather<axis=1>(x, i)", "x", ", row")
    report = checked("float[N,T] x", body, NUMBERS, "y, scan")
    assert (shape(report), shape(report, "scan"), alarms(report)) == ("N,T", "T,N", [])


def test_a_growing_value_is_widened_only_where_it_grows():
    assert result("float[N,1] x, int64 n", loop("n", "next = Concat<axis=1>(state, x)", "x"), NUMBERS) == ("N,?", [])


@pytest.mark.parametrize(
    ("step", "expected"), [("Concat<axis=1>(state, x)", "N,T + T*T"), ("Concat<axis=1>(state, state)", "N,?")]
)
def test_steady_growth_over_known_trips_is_exact(step, expected):
    assert result("float[N,T] x", WIDTH + loop("width", f"next = {step}", "x"), NUMBERS) == (expected, [])


def test_a_list_filled_in_a_loop_has_its_length():
    body = WIDTH + "empty = SequenceEmpty()\n" + loop("width", "next = SequenceInsert(state, x)", "empty")
    report = checked("float[N,T] x", body + "\n z = ConcatFromSequence<axis=0, new_axis=1>(y)", NUMBERS)
    assert shape(report, "z") == "T,N,T"


def test_a_fault_that_needs_a_second_iteration_is_found():
    report = checked("float[2,3] x, float[3,4] w", loop("five", "[step] next = MatMul(state, w)", "x"), NUMBERS)
    assert [(f.node, f.scope) for f in report.errors] == [("step", ("repeat", "body"))]


def test_the_last_iteration_may_index_past_a_table():
    body = WIDTH + loop("width", "row = Gather(table, i)\n next = Add(state, row)", "x")
    assert checked("float[N,T] x, float[16] table", body, NUMBERS).accepts == ("T <= 16",)


def test_scan():
    body = """
        y, all = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[-1],
                      body = b (total, item) => (sum, out) {
            sum = Add(total, item)
            out = Identity(sum)
        }>(start, x)
    """
    report = checked("float[N,4] start, float[N,T,4] x", body, outputs="y, all")
    assert (shape(report), shape(report, "all")) == ("N,4", "N,4,T")


def test_a_function_takes_attributes_from_its_call_and_its_defaults():
    join = function("Twice", "b = Concat<axis: int = @axis>(a, a)", attributes="<axis: int = 0>")
    report = checked("float[2,3] x", "y = local.Twice<axis=1>(x)\n z = local.Twice(x)", functions=join, imports=LOCAL)
    assert (shape(report), shape(report, "z")) == ("2,6", "4,3")


def test_overloads_are_told_apart():
    wide = function("F", "b = Concat<axis=0>(a, a)").replace('"local",', '"local", overload: "wide",', 1)
    functions = function("F", "b = Relu(a)") + wide
    report = checked("float[3] x", "y = local.F(x)\n z = local.F:wide(x)", functions=functions, imports=LOCAL)
    assert (shape(report), shape(report, "z")) == ("3", "6")


def test_a_fault_in_a_function_names_the_call_and_traces_out_of_it():
    square = function("Square", "[product] b = MatMul(a, a)")
    (finding,) = checked("float[2,3] x", "[call] y = local.Square(x)", functions=square, imports=LOCAL).errors
    assert (finding.node, finding.scope, finding.operands[0].origin[-1].name) == ("product", ("call", "Square"), "x")


def test_a_recursive_function_is_an_error():
    functions = function("A", "b = local.B(a)") + function("B", "b = local.A(a)")
    assert alarms(checked("float[2] x", "y = local.A(x)", functions=functions, imports=LOCAL)) == ["recursive-function"]


@pytest.mark.parametrize(("leaf", "expected"), [("b = Relu(a)", set()), ("b = Squeeze(a)", {"rank-varies"})])
def test_functions_that_double_at_each_level_are_checked_once_each(leaf, expected):
    functions = function("F0", leaf)
    for level in range(1, 50):
        functions += function(f"F{level}", f"c = local.F{level - 1}(a)\n b = local.F{level - 1}(c)")
    assert set(alarms(checked("float[N,2] x", "y = local.F49(x)", functions=functions, imports=LOCAL))) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("Transpose (h)", "spec-violation"),
        ("Flatten <axis = 0> (h)", "spec-violation"),
        ("Concat <axis = 0> (h, h)", "dim-mismatch"),
    ],
)
def test_scanned_values_are_stacked_if_they_have_as_many_elements(step, expected):
    body = f"b (int64 i, bool go, float[] h) => (on, next, out) {{ on = Identity (go) next = {step} out = Neg (h) }}"
    model = parse("float[2, 3] x", f'last, y = Loop <body = {body}> (two, "", x)', "int64 two = {2}")
    assert (alarms(check(model)), runs(model)) == ([expected], expected == "spec-violation")
