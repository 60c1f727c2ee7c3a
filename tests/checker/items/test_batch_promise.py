"""Which dim `batch` promises, and how it goes with the other options."""

import pytest
from support.batches import verdict
from support.models import alarms, checked

from gkcheck.checker import OptionError

APART = ", and each item gives what it gives alone"
TWO = "float[?, 4] x, float[?, 4] mask"


@pytest.mark.parametrize(
    ("inputs", "promised"),
    [
        ("float[N, 4] x", "N=1..8"),
        ("float[time, batch] x", "batch=1..8"),
        ("float[?, 4] x", "x[0]=1..8"),
        ("int64 rate, float[N, 4] x", "N=1..8"),
    ],
)
def test_the_batch_is_so_named_or_leads_the_first_input(inputs, promised):
    assert checked(inputs, "y = Relu (x)", batch="1..8").proved == (promised + APART,)


@pytest.mark.parametrize("sizes", ["1", "8", "0..4", "2..8:2"])
def test_any_promise_on_sizes_will_do(sizes):
    assert checked("float[N, 4] x", "y = Softmax (x)", batch=sizes).proved == (f"N={sizes}{APART}",)
    mixing = checked("float[N, 4] x", "y = Softmax <axis = 0> (x)", batch=sizes)
    assert verdict(mixing) == ("proved" if sizes == "1" else "broken")


def test_a_model_that_cannot_run_one_item_has_nothing_to_be_compared_with():
    report = checked("float[N, 4] x", "y = Add (x, w)", "float[2, 4] w = {1, 2, 3, 4, 5, 6, 7, 8}", batch=2)
    assert verdict(report) == "undecided"
    report = checked("float[N, 4] x", "y = Reshape (x, target)", "int64[2] target = {2, 4}", batch=2)
    assert verdict(report) == "undecided"
    assert "N=1..2" in report.errors[0].message


def test_a_size_that_fails_is_reported_alone():
    report = checked("float[N, 4] x", "y = Reshape (x, target)", "int64[2] target = {1, 4}", batch="1..8")
    assert [(error.rule, error.fails.sizes) for error in report.errors] == [("broken-promise", {"N": 2})]


def test_a_static_batch_breaks_the_promise_and_points_at_the_repair():
    (error,) = checked("float[1, 4] x", "y = Relu (x)", batch="1..8").errors
    assert error.rule == "broken-promise"
    assert "--fix" in error.hint
    assert checked("float[1, 4] x", "y = Relu (x)", batch=1).proved == ("batch=1" + APART,)
    assert verdict(checked("float[4, 4] x", "y = Relu (x)", batch=4)) == "undecided"


def test_unnamed_batch_axes_have_to_be_named_alike():
    report = checked(TWO, "y = Mul (x, mask)", batch="1..8")
    assert verdict(report) == "undecided"
    assert "--input-shape" in report.errors[0].hint
    named = {"x": ["batch", 4], "mask": ["batch", 4]}
    assert checked(TWO, "y = Mul (x, mask)", batch="1..8", input_shapes=named).proved == ("batch=1..8" + APART,)


def test_an_input_that_the_contract_ties_to_the_batch_is_not_shared():
    body = "joined = Concat <axis = 1> (x, mask)\nn = Size (mask)\nf = Cast <to = 1> (n)\ny = Div (x, f)"
    assert verdict(checked(TWO, body, batch="1..8")) == "undecided"


@pytest.mark.parametrize("inputs", ["float[N, N] x", 'float[N, 4] x, float["2*N", 4] pairs'])
def test_an_input_has_the_batch_once_and_whole(inputs):
    assert verdict(checked(inputs, "y = Relu (x)", batch="1..8")) == "undecided"


def test_other_promises_stand_beside_it():
    report = checked("float[N, T] x", "y = Relu (x)", batch="1..8", dims={"T": "1..9", "N": "1..8"})
    assert sorted(report.proved) == ["N=1..8" + APART, "T=1..9"]


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ("float[N, 4] x", {"dims": {"N": 3}}),
        ("float[batch, 4] x", {"input_shapes": {"x": [2, 4]}}),
        ("float[N, 4] x", {"input_shapes": {"x": [2, 4]}}),
        ("float x", {}),
        ("float[] x", {}),
    ],
)
def test_a_batch_that_does_not_fit_is_an_option_error(inputs, options):
    with pytest.raises(OptionError, match="batch"):
        checked(inputs, "y = Relu (x)", batch="1..8", **options)


def test_the_error_replaces_the_warning_at_its_node():
    model = "float[N, 2, 4] x", "y = Reshape (x, target)", "int64[3] target = {1, -1, 4}"
    assert alarms(checked(*model)) == ["swallowed-batch"]
    assert alarms(checked(*model, batch="1..8")) == ["broken-promise"]
