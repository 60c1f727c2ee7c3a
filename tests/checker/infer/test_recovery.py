"""Recovery and blame follow the rules' axis maps, and never match sizes by value."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.models import checked, parse, result

from gkcheck.checker import check


@pytest.mark.parametrize(
    ("inputs", "body", "shape"),
    [
        ("float[3,3,8] a, float[3,4,8] b", "y = Add(a, b)", "3,?,8"),
        ("float[4,4] a, float[5,4] b", "y = MatMul(a, b)", "4,4"),
        ("float[2,3,2] a, float[2,2,2] b", "y = Concat<axis=0>(a, b)", "?,?,2"),
    ],
)
def test_only_the_sizes_in_dispute_are_dropped(inputs, body, shape):
    found = result(inputs, body)
    assert (found.shape, len(found.findings)) == (shape, 1)


def test_a_later_fault_on_another_axis_still_shows_and_an_echo_does_not():
    body = "s = Add(a, b) y = MatMul(s, w) z = Concat<axis=0>(s, a)"
    report = checked("float[3,3,8] a, float[3,4,8] b, float[7,2] w", body, outputs="y, z")
    assert [finding.node for finding in report.errors] == ["s", "y"]


def test_a_window_whose_result_is_as_long_as_its_kernel_is_on_the_trail():
    body = "[conv] c = Conv(x, w) y = Concat<axis=1>(c, z)"
    (error,) = checked("float[1,1,5] x, float[1,1,3] w, float[1,1,4] z", body).errors
    assert [hop.name for hop in error.operands[0].origin] == ["conv", "x"]


def test_stored_floats_are_not_printed():
    (error,) = checked("float[3] x", "y = Add(x, w)", "float[2] w = {0.4375, 0.8125}").errors
    assert "4375" not in repr(error)


def test_checks_in_threads_do_not_disturb_each_other():
    models = [parse(f"float[N,{width}] x", "y = Reshape(x, t)", "int64[2] t = {-1, 12}") for width in range(1, 25)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(check, models * 4)) == list(map(check, models)) * 4
