"""The composite operators. A `B` number marks a case that MindSpore's own expander gets wrong."""

import pytest
from support.mindspore import applied, outcome

CASES = {
    "B27 axis 0 is an axis": ("SquareSumV1", ["[2,3]"], {"axis": 0}, "[3]"),
    "B27 keep_dims": ("SquareSumV1", ["[2,3]"], {"axis": [1], "keep_dims": True}, "[2,1]"),
    "B27 NZ keeps": ("SquareSumV1", ["[96,16,1,1,16,16] NZ"], {"axis": -1, "keep_dims": True}, "[96,16,16,1]"),
    "B27 NZ drops": ("SquareSumV1", ["[96,16,1,1,16,16] NZ"], {"axis": -1}, "[96,16,16]"),
    "no axes are all": ("SquareSumV1", ["[2,3,16,16] NZ"], {"axis": []}, "[]"),
    "axis is required": ("SquareSumV1", ["[2,3]"], {}, "attribute-missing"),
    "axis is logical": ("SquareSumV1", ["[2,3,16,16] NZ"], {"axis": 2}, "axis-out-of-range"),
    "NZ has four axes": ("SquareSumV1", ["[32,32] NZ"], {"axis": 0}, "rank-mismatch"),
    "B28 float64": ("SquaredDifference", ["float64[2]", "float64[2]"], {}, "float64[2]"),
    "two formats": ("SquaredDifference", ["[2,2,2,2] NCHW", "[2,2,2,2] NHWC"], {}, "format-unsupported"),
    "TanhGrad": ("TanhGrad", ["float16[2,1]", "float16[2,3]"], {}, "float16[2,3]"),
    "TanhGrad in NZ": ("TanhGrad", ["[2,3,16,16] NZ", "[2,3,16,16] NZ"], {}, "[2,3,16,16] NZ"),
    "B28 general Tile": ("Tile", ["[2,3]", [2, 2]], {}, "[4,6]"),
    "too few multiples": ("Tile", ["[2,3]"], {"multiples": [2]}, "rank-mismatch"),
    "multiples are required": ("Tile", ["[2,3]"], {}, "attribute-missing"),
}


@pytest.mark.parametrize("case", CASES)
def test_expander(case):
    op, operands, attributes, expected = CASES[case]
    assert outcome(op, *operands, **attributes) == expected


@pytest.mark.parametrize("op", ["SquaredDifference", "TanhGrad"])
def test_a_primitives_fault_names_the_composite(op):
    (finding,) = applied(op, "[2,3]", "[2,4]").findings
    assert (finding.rule, finding.node, finding.op) == ("broadcast", "node", op)
    assert [operand.traced for operand in finding.operands] == ["3 at axis 1", "4 at axis 1"]


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("SquareSumV1", ["[2,1,4,4,16] NC1HWC0"], {"axis": 1}),
        ("SquaredDifference", ["[2,3,16,16] NZ", "[32]"], {}),
        ("TanhGrad", ["[2,4,4,3] NHWC", "[2,4,4,3]"], {}),
        ("Tile", ["[1,3,16,16] NZ"], {"multiples": [2, 1]}),
    ],
)
def test_a_format_that_the_expander_refuses_is_only_a_note(op, operands, attributes):
    report = applied(op, *operands, **attributes)
    assert [(finding.severity, finding.op) for finding in report.findings] == [("note", op)]
    assert "expands it only in" in report.findings[0].message
    assert report.coverage.unchecked == 1


@pytest.mark.parametrize("helper", ["OfTwoAlike", "Primitive", "broadcast"])
def test_b28_a_helpers_name_is_no_operator(helper):
    assert [finding.rule for finding in applied(helper, "[2]").findings] == ["unchecked-operator"]
