"""`--batch`, and `batch` in the config."""

import pytest
from support.command_line import put
from support.models import parse


def softmax(axis):
    return parse("float[batch, 4] x", f"y = Softmax <axis = {axis}> (x)")


def test_a_sound_batch_is_proved(gkcheck):
    result = gkcheck(put("m.onnx", softmax(1)), "--batch", "1..64")
    assert result.code == 0
    assert "  proved  batch=1..64, and each item gives what it gives alone\n" in result.out


def test_mixing_fails_even_if_other_rules_are_selected(gkcheck):
    result = gkcheck(put("m.onnx", softmax(0)), "--batch", "1..64", "--select", "broadcast")
    assert result.code == 1
    assert "error[broken-promise]" in result.out and "y (Softmax)" in result.out


@pytest.mark.parametrize("sizes", ["", "many", "8..1", "batch=1..8"])
def test_sizes_that_cannot_be_read_are_a_usage_error(gkcheck, sizes):
    result = gkcheck(put("m.onnx", softmax(1)), f"--batch={sizes}")
    assert result.code == 2 and "--batch" in result.err


def test_a_table_replaces_the_top_level_and_a_flag_replaces_both(gkcheck):
    put("gkcheck.toml", 'batch = "1..8"\n[per-file."b.onnx"]\nbatch = 1\n')
    assert "batch=1..8, and" in gkcheck(put("a.onnx", softmax(1))).out
    assert "batch=1, and" in gkcheck(put("b.onnx", softmax(0))).out
    assert gkcheck("b.onnx", "--batch", "1..2").code == 1


def test_a_configured_batch_gives_way_to_a_pinned_shape(gkcheck):
    put("gkcheck.toml", 'batch = "1..8"\n')
    result = gkcheck(put("m.onnx", softmax(1)), "--input-shape", "x:2,4")
    assert result.code == 0 and "unused-option" in result.out
