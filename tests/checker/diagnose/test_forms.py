"""Lists, relations, ranges in shapes, input values and gears. onnxruntime confirms the sizes."""

import random
from itertools import product

import pytest
from support.forms import blocks, decoder, detector, rescaled, runs
from support.models import alarms, parse

from gkcheck.checker import OptionError, Promise, check


def assert_broken(model, report, **values):
    (error,) = report.errors
    assert error.rule == "broken-promise" and not report.proved
    assert not runs(model, error.fails.shapes, **values)
    assert error.works is None or runs(model, error.works.shapes, **values)
    return error.fails.sizes


@pytest.mark.parametrize("sizes", ["4,8,640", {640, 8, 4}, Promise(4, 640, members=(4, 8, 640))])
def test_a_list_is_only_its_members(sizes):
    assert check(blocks(), dims={"H": sizes, "W": 4}).proved == ("H=4,8,640", "W=4")


def test_a_list_breaks_at_a_member():
    assert assert_broken(blocks(), check(blocks(), dims={"H": "4,8,30,640"}))["H"] == 30


def test_a_promise_of_three_fields_is_a_range():
    assert check(blocks(), dims={"H": Promise(4, 64, 4), "W": 4}).proved == ("H=4..64:4", "W=4")


def test_a_relation_narrows_ranges():
    dims = {"past": (0, 15), "seq": (1, 16)}
    assert_broken(decoder(), check(decoder(), dims=dims))
    assert check(decoder(), dims=dims, relations=["past+seq<=16"]).proved == (
        "past=0..15, seq=1..16 with past+seq<=16 where total == past + seq",
    )
    sizes = assert_broken(decoder(), check(decoder(), dims=dims, relations=["past+seq<=17"]))
    assert sizes["past"] + sizes["seq"] == 17


def test_a_dim_without_a_range_is_promised_wherever_the_relation_holds():
    report = check(decoder(), relations=["total == past + seq", "past + seq <= 16"])
    assert report.proved[0].startswith("past=1..15, seq=1..15, total=2..16 with ")
    assert assert_broken(blocks(), check(blocks(), relations=["H % 4 == 0 or H > 100000"]))["H"] > 100000


def test_a_relation_may_name_only_one_of_the_dims_that_go_together():
    assert check(decoder(), dims={"past": (1, 8)}, relations=["seq <= 8"]).proved
    assert assert_broken(decoder(), check(decoder(), dims={"past": (1, 8)}, relations=["seq <= 9"]))["seq"] == 9


def test_a_relation_joins_dims_that_the_model_keeps_apart():
    assert check(blocks(), dims={"H": "4..64:4"}, relations=["W == H + 8"]).proved
    sizes = assert_broken(blocks(), check(blocks(), dims={"H": "4..64:4"}, relations=["2 * W == H"]))
    assert 2 * sizes["W"] == sizes["H"]


def test_replays_keep_to_a_relation():
    dims = {"a": (2, 9), "b": (1, 9)}
    assert check(rescaled(), dims=dims, relations=["b == 7 * a // 10"]).proved
    sizes = assert_broken(rescaled(), check(rescaled(), dims=dims, relations=["b == 6 * a // 10"]))
    assert sizes["b"] == 6 * sizes["a"] // 10


RELATIONS = {
    "H + W <= {n}": lambda h, w, n: h + w <= n,
    "H == W": lambda h, w, n: h == w,
    "H % 4 == W % 4 == 0": lambda h, w, n: h % 4 == w % 4 == 0,
    "H % 4 == 0": lambda h, w, n: h % 4 == 0,
    "W in (4, 8..9, {n})": lambda h, w, n: w in (4, 8, 9, n),
    "H * W == 4 * {n}": lambda h, w, n: h * w == 4 * n,
    "min(H, W) >= {n} or H - W == 4": lambda h, w, n: min(h, w) >= n or h - w == 4,
    "W // 4 * 4 == W where not H > {n}": lambda h, w, n: h > n or w % 4 == 0,
}


@pytest.mark.parametrize("seed", range(60))
def test_the_verdict_is_that_of_trying_every_size(seed):
    draw = random.Random(seed)
    texts, n = draw.sample(sorted(RELATIONS), draw.randint(1, 3)), draw.randint(4, 12)
    dims = {name: draw.choice([range(1, 13), range(4, 13, 4), {4, 6, 12}]) for name in "HW"}
    promised = [(h, w) for h, w in product(*dims.values()) if all(RELATIONS[text](h, w, n) for text in texts)]
    relations = [text.format(n=n) for text in texts]
    if not promised:
        with pytest.raises(OptionError, match="nothing would be promised"):
            check(blocks(), dims=dims, relations=relations)
        return
    report = check(blocks(), dims=dims, relations=relations)
    failing = [(h, w) for h, w in promised if h % 4 or w % 4]
    assert bool(report.proved) == (not failing) == (not report.errors)
    assert all(tuple(error.fails.shapes["x"][2:]) in failing for error in report.errors if error.fails)
    assert "undecided-promise" not in alarms(report)


ROUND_TRIPS = {
    "sums": decoder(),
    "remainders": blocks(),
    "unnamed dims": blocks("float[?, 1, ?, ?] x"),
    "odd names": blocks('float[lambda, 1, "image height", "in:0"] x'),
    "where": detector(),
    "a chain": parse(", ".join(f"float[n{i}, 2] x{i}" for i in range(5)), "y = Concat <axis = 1> (x0, x1, x2, x3, x4)"),
    "a tangle of strides": parse(
        "float[1, 1, H, W] x",
        """small = MaxPool <kernel_shape = [1, 1], strides = [4, 4]> (x)
        y = Reshape (small, windows)""",
        "int64[2] windows = {-1, 49}",
    ),
    "a least size": parse("float[1, 1, n] x, float[1, 1, 5] w", "y = Conv (x, w)"),
    "a quotient": parse(
        "float[1, 1, n] x, float[1, 1, m] z",
        "half = MaxPool <kernel_shape = [2], strides = [2]> (x)\ny = Concat <axis = 1> (half, z)",
    ),
    "a minimum": parse(
        "float[1, n] x, float[1, m] z",
        "head = Slice (x, zero, eight, one)\ny = Concat <axis = 0> (head, z)",
        "int64[1] zero = {0}, int64[1] eight = {8}, int64[1] one = {1}",
    ),
    "several remainders": parse(
        "float[1, 1, n] x",
        "pooled = MaxPool <kernel_shape = [1], strides = [4]> (x)\ny = Reshape (pooled, pairs)",
        "int64[2] pairs = {-1, 2}",
    ),
}


@pytest.mark.parametrize("name", ROUND_TRIPS)
def test_what_a_model_accepts_can_be_promised(name):
    accepts = check(ROUND_TRIPS[name]).accepts
    report = check(ROUND_TRIPS[name], relations=accepts)
    assert accepts and report.proved and not alarms(report) and not report.accepts
    # The opposite fails, unless another dim can make up for it.
    opposite = check(ROUND_TRIPS[name], relations=[f"not ({accepts[0].split(' where ')[0]})"])
    assert not opposite.proved or opposite.accepts


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        ("H < 1", "nothing would be promised"),
        ("H % 2 == 0 and H % 4 == 1", "nothing would be promised"),
        ("1 > 2", "nothing would be promised"),
        ("h <= 8", "did you mean `H`"),
        ("x[7] <= 8", r"no dynamic dim `x\[7\]`"),
        ("H // 0 == 1", "divides by 0"),
        *(
            (text, "is no relation")
            for text in ("H / 2 < 4", "H", "H <", "H < 1.5", "len(H) > 1", "H is W", "-" * 9999)
        ),
    ],
)
def test_a_relation_that_promises_nothing_is_refused(relation, words):
    with pytest.raises(OptionError, match=words):
        check(blocks(), relations=[relation])


def test_a_relation_beside_a_batch():
    (line,) = check(blocks("float[N, 1, H, 4] x"), batch=(1, 8), relations=["N * H <= 64", "H % 4 == 0"]).proved
    assert line.endswith("each item gives what it gives alone")
    with pytest.raises(OptionError, match="rule out N=1"):
        check(blocks("float[N, 1, 4, 4] x"), batch=(1, 8), relations=["N % 2 == 0"])


def test_a_range_in_a_shape_is_a_promise():
    assert check(blocks(), input_shapes={"x": ["1~8", 1, 4, 4]}).proved == ("N=1..8",)
    assert assert_broken(blocks(), check(blocks(), input_shapes={"x": [1, 1, "4..8", 4]}))["H"] in (5, 6, 7)
    static = blocks("float[1, 1, 4, 4] x")
    report = check(static, input_shapes={"x": ["1..8", 1, 4, 4]})
    assert (alarms(report), report.proved) == (["input-shape"], ()) and not runs(static, {"x": [2, 1, 4, 4]})


@pytest.mark.parametrize("other", ["1..4", 4])
def test_axes_of_one_name_cannot_be_promised_differently(other):
    with pytest.raises(OptionError, match="`n`"):
        check(parse("float[n] x, float[n] z", "y = Add (x, z)"), input_shapes={"x": ["1..8"], "z": [other]})


def test_a_value_picks_its_branch():
    assert check(detector(), input_values={"sr": 8000}, dims={"samples": "4..64:4"}).proved == (
        "samples=4..64:4, at sr=8000",
    )
    assert_broken(detector(), check(detector(), input_values={"sr": 16000}, dims={"samples": "4..64:4"}), sr=16000)
    report = check(detector(), input_values={"sr": 16000})
    assert (report.accepts, report.assumes, report.complete) == (("samples % 8 == 0",), ("sr=16000",), False)


def test_a_relation_for_one_setting_proves_nothing_of_the_others():
    assert not check(detector(), dims={"samples": (1, 16)}, relations=["samples % 8 == 0 where sr == 16000"]).proved


def test_a_relation_on_a_value_alone_is_never_left_unsaid():
    assert not runs(detector(), {"x": [4]}, sr=16000)
    report = check(detector(), dims={"samples": "4..64:4"}, relations=["sr != 16000"])
    assert report.proved == ("samples=4..64:4 with sr != 16000",)
    with pytest.raises(OptionError, match="names no dynamic dim"):
        check(detector(), relations=["sr == 8000"])


@pytest.mark.parametrize("values", [{"sr": 0.5}, {"sr": 2**63}, {"sr": "1"}, {"x": 1}, {"rate": 1}])
def test_a_value_has_to_fit_its_input(values):
    with pytest.raises(OptionError, match=f"`{min(values)}`"):
        check(detector(), input_values=values)


def gears(*rows):
    return [{"batch": 1, "past": past, "seq": seq, "total": total} for past, seq, total in rows]


def test_gears_are_tuples_and_no_product():
    report = check(decoder(), gears=gears((8, 1, 9), (1, 15, 16)))
    assert report.proved == ("the gears batch,past,seq,total=1,8,1,9;1,1,15,16",)
    assert report.inputs[0].shape == (1, "past", 4)


def test_a_fault_at_several_gears_is_told_once():
    report = check(decoder(), gears=gears((8, 1, 9), (8, 2, 9), (8, 3, 9), (9, 9, 18)))
    hide, place = report.errors
    assert (hide.node, place.node, report.proved) == ("hide", "place", ())
    assert hide.notes[-1] == "at the gear batch,past,seq,total=1,8,2,9, and also at 1,8,3,9"
    assert all(runs(decoder(), e.works.shapes) and not runs(decoder(), e.fails.shapes) for e in report.errors)


def test_what_gears_leave_open_is_said_of_each():
    report = check(decoder(), gears=[{"past": 4, "seq": 1}, {"past": 4, "seq": 2}])
    assert report.accepts == ("total == 5 where past == 4 and seq == 1", "total == 6 where past == 4 and seq == 2")
    assert len(report.proved) == 2 and "total == 6" in report.proved[1]


def test_the_largest_tensor_needs_every_dim_bounded():
    assert check(blocks(), dims={"N": (1, 8)}, shapes=True).largest is None
    largest = check(blocks(), dims={"N": (1, 8), "H": "4,16", "W": 4}, shapes=True).largest
    assert largest == ("y", "float32", (8, 16, 4, 1), 512, {"N": 8, "H": 16})
    largest = check(decoder(), dims={"batch": 1}, relations=["total == past + seq <= 16"], shapes=True).largest
    assert largest.shape == (1, 16, 8) and largest.sizes["past"] + largest.sizes["seq"] == 16
