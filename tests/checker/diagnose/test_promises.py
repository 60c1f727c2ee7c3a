"""A promise is proved only if onnxruntime runs at each of its sizes."""

import pytest
from support.models import alarms, parse
from support.promises import accepted, runs, verdict

from gkcheck.checker import OptionError, check

CEILING = "f = Cast<to=1>(n) r = Sqrt(f) c = Ceil(r) side = Cast<to=7>(c)"


def test_another_dim_that_happens_to_be_one_is_no_witness():
    model = parse("float[B] x, float[M] z, float[3] w", "a = Add(x, z) y = Add(z, w)", outputs="a, y")
    assert check(model, dims={"B": (1, 64)}).proved == ()
    assert [runs(model, {"B": 2, "M": size}) for size in (1, 2, 3)] == [True, False, False]


def test_a_promise_lies_inside_what_the_model_accepts():
    model = parse("float[B,T] x, float[1,T] z", "y = Concat<axis=1>(x, z)")
    assert (verdict(model, B=(1, 1), T=(1, 2)), verdict(model, B=(1, 3), T=(1, 2))) == ("proved", "broken")


def test_a_proof_says_how_it_chose_the_other_dims():
    model = parse("float[N,4] x, float[M,4] z", "y = Concat<axis=1>(x, z)")
    assert check(model, dims={"N": (1, 64)}).proved == ("N=1..64 where M == N",)


@pytest.mark.parametrize("body", ["y = Add(x, z)", "a = Add(x, z) y = Concat<axis=0>(a, w)", "y = Add(x, w)"])
def test_widening_a_promise_never_mends_it(body):
    model = parse("float[B] x, float[M] z, float[3] w", body)
    ranges = [(lo, hi) for lo in range(1, 5) for hi in range(lo, 5)]
    proved = {sizes for sizes in ranges if check(model, dims={"B": sizes}).proved}
    assert proved
    assert all((lo, hi) in proved for a, b in proved for lo, hi in ranges if a <= lo and hi <= b)


def test_naming_a_static_axis_proves_nothing_of_it():
    model = parse("float[1,3] x", "y = Relu(x)")
    report = check(model, input_shapes={"x": ("batch", 3)}, dims={"batch": (1, 8)})
    assert (report.proved, bool(report.errors)) == ((), True)


@pytest.mark.parametrize("size", range(1, 7))
def test_a_window_gets_one_verdict_pinned_or_promised(size):
    model = parse("float[1,1,H] x", "y = MaxPool<kernel_shape=[5], strides=[2]>(x)")
    pinned = check(model, input_shapes={"x": (1, 1, size)})
    promised = check(model, dims={"H": (size, 8)})
    assert bool(pinned.errors) == bool(promised.errors) != runs(model, {"H": size})
    assert bool(alarms(pinned)) == bool(alarms(promised))


@pytest.mark.parametrize(("sizes", "expected"), [((1, 2), "proved"), ((1, 3), "broken"), ((3, 5), "broken")])
def test_a_computed_reshape_entry_may_be_zero_or_minus_one(sizes, expected):
    model = parse("float[N] x", "n = Shape(x) t = Sub(n, two) y = Reshape(x, t)", "int64[1] two = {2}")
    assert verdict(model, N=sizes) == expected


@pytest.mark.parametrize(("sizes", "expected"), [((1, 16), "proved"), ((1, 17), "broken")])
def test_float_arithmetic_on_sizes_is_decided(sizes, expected):
    body = f"n = Shape(x) {CEILING} y = Gather(table, side)"
    assert verdict(parse("float[N] x, float[5] table", body), N=sizes) == expected


def test_a_range_too_long_to_replay_is_still_broken_by_one_replay():
    body = f"n = Shape(x) {CEILING} y = Gather(table, side)"
    report = check(parse("float[N] x, float[5] table", body), dims={"N": (1, 10**9)})
    assert [finding.rule for finding in report.errors] == ["broken-promise"]


def test_a_broken_promise_keeps_the_diagnosis_of_a_traced_size():
    model = parse("float[T,4] x", "y = Reshape(x, t)", "int64[2] t = {10, 4}")
    (warning,) = check(model).findings
    (error,) = check(model, dims={"T": (1, 512)}).errors
    assert warning.message in error.notes


@pytest.mark.parametrize("sizes", ["1..64:21", (1, 64, 21), range(1, 65, 21)])
def test_the_forms_of_a_promise(sizes):
    assert check(parse("float[N] x", "y = Relu(x)"), dims={"N": sizes}).proved == ("N=1..64:21",)


@pytest.mark.parametrize("sizes", [(1, 64, 512), (4, 2), "1-64", 1.5])
def test_a_promise_that_says_less_than_it_seems_to_is_refused(sizes):
    with pytest.raises(OptionError, match="promise for `N`"):
        check(parse("float[N] x", "y = Relu(x)"), dims={"N": sizes})


def test_many_columns_with_dims_of_their_own():
    names = [f"c{index}" for index in range(1000)]
    model = parse(", ".join(f"float[N{name},1] {name}" for name in names), f"y = Concat<axis=1>({', '.join(names)})")
    report = check(model, dims={"Nc0": (1, 1000)})
    assert (len(report.proved), alarms(report)) == (1, [])
    assert "Nc0 == Nc1 == (997 more) == Nc999" in str(report)
    sizes = {f"N{name}": 3 for name in names}
    assert (accepted(check(model), **sizes), accepted(check(model), **sizes | {"Nc170": 4})) == (True, False)


def test_a_model_that_runs_only_by_the_odd_readings_of_a_target_has_no_error():
    model = parse("float[N] x", "n = Shape(x) t = Sub(n, two) y = Reshape(x, t)", "int64[1] two = {2}")
    assert (check(model).errors, [size for size in range(1, 6) if runs(model, {"N": size})]) == ((), [1, 2])


def test_a_step_counts_from_the_start_of_its_range():
    model = parse("float[N] x", "y = Reshape(x, pairs)", "int64[2] pairs = {-1, 2}")
    assert [bool(check(model, dims={"N": (lo, lo + 10**6, 2)}).proved) for lo in (1, 2)] == [False, True]


def test_a_proof_by_replay_covers_every_size():
    # The root is whole at 36 alone, which no probe of the ends or the middle meets.
    body = f"n = Shape(x) {CEILING} square = Mul(side, side) room = Sub(square, n) t = ConstantOfShape(room)"
    model = parse("float[N] x", f"{body} y = ArgMax(t)")
    assert [verdict(model, N=sizes) for sizes in ((26, 35), (26, 48))] == ["proved", "broken"]


def test_a_proof_by_replay_covers_the_dims_that_are_not_promised():
    model = parse("float[N] x, float[M] table", f"n = Shape(x) {CEILING} y = Gather(table, side)")
    assert (check(model, dims={"N": (1, 9)}).proved, runs(model, {"N": 9, "M": 3})) == ((), False)


def test_a_free_dim_cannot_be_chosen_below_one():
    body = "j = Concat<axis=0>(a, b) k = Unsqueeze(j, first) l = Unsqueeze(z, first) y = Concat<axis=0>(k, l)"
    model = parse("float[A] a, float[B] b, float[100] z", body, "int64[1] first = {0}")
    assert [bool(check(model, dims={"A": (1, hi)}).proved) for hi in (99, 101)] == [True, False]


def test_a_promise_that_needs_another_choice_at_each_size_is_not_proved_from_a_few():
    body = "a = Shape(x) b = Shape(z) n = Mul(a, b) t = ConstantOfShape(n) y = Reshape(t, whole)"
    model = parse("float[A] x, float[B] z", body, "int64[1] whole = {720720}")
    assert check(model, dims={"A": (1, 17)}).proved == ()  # 17 is the first that does not divide it.


def test_a_replay_proves_nothing_by_an_assumption_that_the_report_lacks():
    # Only at a fixed size is the length of an index tuple known, and with it the axis that the caller's ids address.
    model = parse("int64[N] ids, float[3,3] x", "y = GatherND(x, ids)")
    report = check(model, dims={"N": (1, 2)})
    assert runs(model, {"N": 1}) and not runs(model, {"N": 1}, fill=3)
    assert report.assumes or not report.proved
