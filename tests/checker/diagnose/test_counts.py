"""A size that the data decides is judged over all that the data can give. Each fault has a healthy twin."""

import numpy as np
import pytest
from support.models import alarms, checked, parse
from support.promises import runs, verdict

from gkcheck.checker import check

CONSTANTS = "float half = {0.5}, float nought = {0}, int64[1] two = {2}, int64[1] three = {3}, int64[1] first = {0}"
KEEP = "mask = Greater(x, half) [keep] found = NonZero(mask) picks = Squeeze(found, first) kept = Gather(x, picks)"


def model_with(body, keep=KEEP):
    return parse("float[8] x", f"{keep}\n{body}", CONSTANTS)


def counts_that_run(model):
    return [count for count in range(9) if runs(model, x=(np.arange(8) < count).astype("float32"))]


@pytest.mark.parametrize(
    ("body", "rule", "words", "working"),
    [
        ("y = ArgMax(kept)", "failing-count", "fails when `keep` (NonZero) finds nothing", range(1, 9)),
        ("y, at = TopK(kept, three)", "failing-count", "finds fewer than 3", range(3, 9)),
        ("y = Reshape(kept, three)", "traced-count", "exactly 3, probably the number at export", [3]),
        ("s = Squeeze(kept) y = Concat<axis=0>(s, x)", "failing-count", "finds exactly one", [0, *range(2, 9)]),
    ],
)
def test_a_requirement_that_only_some_counts_meet(body, rule, words, working):
    model = model_with(body)
    (finding,) = check(model).findings
    assert (finding.rule, finding.severity) == (rule, "warning")
    assert words in finding.message
    assert counts_that_run(model) == list(working)


@pytest.mark.parametrize(
    "body",
    [
        "n = Shape(kept) k = Min(n, three) y, at = TopK(kept, k)",
        "again = NonZero(mask) y = Concat<axis=0>(found, again)",
        "same = Compress(x, mask) y = Add(kept, same)",
        "n = Shape(kept) y, at = TopK(x, n)",
        "a = Unique(kept) b = Unique(kept) y = Add(a, b)",
    ],
)
def test_counts_keep_their_relations(body):
    model = model_with(body)
    report = check(model)
    assert (report.findings, report.coverage.unchecked, counts_that_run(model)) == ((), 0, list(range(9)))


def test_a_requirement_that_no_count_meets_is_an_error():
    model = model_with("nine = Mul(three, three) y = Reshape(kept, nine)")
    assert (bool(check(model).errors), counts_that_run(model)) == (True, [])


@pytest.mark.parametrize(
    "mask",
    [
        "top = ReduceMax(x) mask = Equal(x, top)",
        "p = Sigmoid(x) q = Identity(p) mask = GreaterOrEqual(q, nought)",
    ],
)
def test_no_warning_where_the_data_cannot_reach_the_count(mask):
    model = model_with("y = ArgMax(kept)", KEEP.replace("mask = Greater(x, half)", mask))
    assert (alarms(check(model)), counts_that_run(model)) == ([], list(range(9)))


def test_a_promise_has_to_hold_for_any_data():
    model = parse("float[N] x", f"{KEEP} y = ArgMax(kept)", CONSTANTS)
    assert verdict(model, N=(1, 4)) != "proved"


def test_a_count_is_named_after_its_node():
    report = checked("float[8] x", f"{KEEP} y = Relu(kept)", CONSTANTS)
    assert (report.tensors["y"].shape, report.symbols["n_keep"].input) == (("n_keep",), None)


def test_indices_from_a_mask_that_only_broadcasts_to_the_data():
    body = "m = Greater(z, half) found = NonZero(m) at = Transpose(found) y = GatherND(x, at)"
    found = [alarms(check(parse(f"float[4,6] x, float[{rows},6] z", body, CONSTANTS))) for rows in (1, 4)]
    assert found == [["unexpanded-mask"], []]


def test_a_limit_that_changes_with_the_input_sizes_is_not_given_as_a_number():
    body = f"{KEEP} n = Shape(x) wide = Mod(n, seven) y, at = TopK(kept, wide)"
    report = check(parse("float[N] x", body, f"{CONSTANTS}, int64[1] seven = {{7}}"))
    assert (alarms(report), report.coverage.unchecked) == ([], 1)


def test_each_case_of_a_tensor_has_a_count_of_its_own():
    report = checked("float[4,N] x", "s = Squeeze(x) mask = Greater(s, half) y = NonZero(mask)", CONSTANTS)
    assert report.tensors["y"].range == ((1, 2), (0, None))


def test_finding_nothing_fails_whatever_else_the_data_decides():
    first = "top = ReduceMax(z) lower = Less(z, top) x = Compress(z, lower)"
    model = parse("float[8] z", f"{first} {KEEP} y = ArgMax(kept)", CONSTANTS)
    assert [finding.message for finding in check(model).warnings] == ["fails when `keep` (NonZero) finds nothing"]
    assert [runs(model, z=np.arange(8, dtype="float32") * scale) for scale in (1, -1)] == [True, False]


def test_a_count_that_may_equal_an_input_size_is_not_said_to_work_only_at_one():
    model = parse("float[N] x", "distinct = Unique(x) y = Add(distinct, x)")
    assert runs(model, {"N": 3}, x=np.float32([1, 2, 3])) and not runs(model, {"N": 3}, x=np.float32([1, 1, 3]))
    (warning,) = check(model).warnings
    assert warning.message.startswith("fails when `distinct` (Unique) finds 2, 3, 4")
