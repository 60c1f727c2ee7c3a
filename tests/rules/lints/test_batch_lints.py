"""The warnings about a batch that tracing left behind, and the graphs that look alike and are meant."""

import pytest
from support.batches import conduct
from support.models import alarms, parse

from gkcheck.checker import check

X = "float[N, 2, 4] x"
STORED = """int64 zero = {0}, int64[1] at0 = {0}, int64[1] at1 = {1}, int64[3] one_long = {1, -1, 4},
    int64[2] rows = {-1, 4}, int64[3] back = {-1, 2, 4}"""

WARNED = {
    "swallowed": ("flat = Reshape (x, one_long)\ny = Softmax (flat)", "swallowed-batch", "flat"),
    "swallowed, then joined": (
        "flat = Reshape (x, one_long)\nf = Flatten (x)\nu = Unsqueeze (f, at0)\nv = Reshape (u, one_long)\n"
        "y = Concat <axis = 1> (flat, v)",
        "swallowed-batch",
        "flat",
    ),
    "the first item": ("r = Relu (x)\nfirst = Gather (r, zero)\ny = Softmax (first)", "unread-items", "first"),
    "a slice of one item": ("y = Slice (x, at0, at1, at0)", "unread-items", "y"),
}
MEANT = {
    "folded and taken apart": (X, "flat = Reshape (x, one_long)\ns = Softmax (flat)\ny = Reshape (s, back)"),
    "a flat list of boxes": (X, "y = Reshape (x, rows)"),
    "a similarity matrix": (X, "f = Flatten (x)\ny = Gemm <transB = 1> (f, f)"),
    "a list that gets a leading 1": ("float[N, 4] x", "y = Reshape (x, one_long)"),
    "frames joined into one signal": ("float[frames, 2, 4] x", "y = Reshape (x, one_long)"),
    "the first step of a sequence": ("float[time, 2, 4] x", "y = Gather (x, zero)"),
    "the first item as a reference": (X, "first = Gather (x, zero)\ny = Sub (x, first)"),
    "the first item for its shape": (X, "first = Gather (x, zero)\ny = Shape (first)"),
    "the first item beside a mean": (X, "first = Gather (x, zero)\nm = ReduceMean (x, at0)\ny = Add (first, m)"),
    "each item in its trip": (
        X,
        "n = Shape <end = 1> (x)\ncount = Squeeze (n)\ny = Loop <body = b (int64 i, bool go) => (bool on, row) "
        '{ on = Identity (go) row = Gather (x, i) }> (count, "")',
    ),
    "the first token": (X, "y = Gather <axis = 1> (x, zero)"),
}


@pytest.mark.parametrize("case", WARNED)
def test_a_leftover_of_tracing_is_a_warning(case):
    body, rule, node = WARNED[case]
    model = parse(X, body, STORED)
    assert conduct(model) == "mixes"
    assert [(warning.rule, warning.node) for warning in check(model).warnings] == [(rule, node)]


@pytest.mark.parametrize("case", MEANT)
def test_what_may_be_meant_is_silent(case):
    assert alarms(check(parse(*MEANT[case], STORED))) == []
