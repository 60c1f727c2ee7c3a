"""How origin formats spread through a GE graph."""

import pytest
from support.ge import data, desc, graph_report, model, model_report, net_output, op_def
from support.models import alarms

from gkcheck.rules import GE, Op, Tensor, spelled
from gkcheck.rules.authoring.op import SPELLINGS

CONV = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
IMAGE = "[1,3,8,8] NCHW"


def formats(report, names):
    assert alarms(report) == []
    return " ".join(report.tensors[name].format for name in names.split())


def test_an_anchor_spreads_both_ways():
    nodes = [("Relu", "x", "a"), ("Conv2D", "a w", "b", {**CONV, "data_format": "NHWC"}), ("Relu", "b", "y")]
    report = graph_report({"x": "[1,8,8,3]", "w": "[1,1,3,4]"}, nodes)
    assert formats(report, "x a w b y") == "NHWC NHWC HWCN NHWC NHWC"


def test_the_first_anchor_wins_and_a_conflict_is_no_error():
    report = graph_report({"a": "[1,3,3,3] NCHW", "b": "[1,3,3,3] NHWC"}, [("Add", "b a", "y")])
    assert formats(report, "a b y") == "NCHW NHWC NCHW"


def test_a_short_operand_takes_the_format_but_a_scalar_does_not():
    nodes = [("Add", "x row", "a"), ("Mul", "a scalar", "b"), ("Mul", "b any", "y")]
    report = graph_report({"x": IMAGE, "row": "[8]", "scalar": "[]", "any": "[*]"}, nodes)
    assert formats(report, "row scalar any") == "NCHW ND ND"


@pytest.mark.parametrize(("target", "expected"), [([1, 3, 64, 1], "NCHW ND"), ([1, 192], "ND ND")])
def test_reshape_passes_a_format_from_rank_4_up(target, expected):
    assert formats(graph_report({"x": IMAGE, "t": target}, [("Reshape", "x t", "y")]), "y t") == expected


def test_reshape_takes_no_format_from_a_short_input():
    assert formats(graph_report({"x": "[3,4] NCHW", "t": [1, 3, 2, 2]}, [("Reshape", "x t", "y")]), "y") == "ND"


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (("ExpandDims", "a axis", "y"), "ND"),
        (("Squeeze", "a", "y", {"axis": [0]}), "ND"),
        (("Permute", "a", "y"), "ND"),
        (("Unsqueeze", "a", "y", {"axes": [0]}), "NCHW"),
    ],
)
def test_barriers_at_rank_3(node, expected):
    report = graph_report({"x": IMAGE, "axis": 0}, [("ReduceSumD", "x", "a", {"axes": [1]}), node])
    assert formats(report, "a y") == f"NCHW {expected}"


def test_transpose_permutes_the_format():
    assert formats(graph_report({"x": IMAGE}, [("TransposeD", "x", "y", {"perm": [0, 2, 3, 1]})]), "y") == "NHWC"


def test_an_anchored_bias_add_of_rank_5():
    ins = [desc([1, 2, 4, 4, 3], layout="NHWC"), desc([3], layout="NHWC")]
    add = op_def("add", "BiasAdd", "x:0 b:0", ins, [desc(layout="NHWC")])
    report = model_report(model(data("x", desc([1, 2, 4, 4, 3])), data("b", desc([3])), add))
    assert formats(report, "x:0 b:0 add:0") == "NDHWC ND NDHWC"


def test_a_locked_node_stops_a_format():
    ops = op_def("a", "Relu", "x:0"), op_def("b", "Relu", "a:0", _format_locked=True), op_def("c", "Relu", "b:0")
    report = model_report(model(data("x", desc([1, 3, 8, 8], layout="NCHW")), *ops))
    assert formats(report, "a:0 b:0 c:0") == "NCHW ND ND"


def test_net_output_passes_nothing_on():
    ops = data("x", desc([1, 3, 8, 8], layout="NCHW")), data("z", desc([1, 3, 8, 8])), net_output("x:0 z:0")
    assert formats(model_report(model(*ops)), "z:0") == "ND"


def test_the_second_pass_gives_bare_images_the_default_format():
    ops = data("x", desc([1, 8, 8, 3])), data("ids", desc([1, 8])), op_def("a", "Relu", "x:0")
    report = model_report(model(*ops, atc_cmdline="atc --input_format=NHWC"))
    assert formats(report, "x a:0 ids:0") == "NHWC NHWC ND"


def test_a_format_leaves_a_subgraph_by_both_ends():
    anchor = op_def("relu", "Relu", "arg:0", [desc(layout="NHWC")], [desc(layout="NHWC")])
    body = [data("arg", desc(), _parent_node_index=0), anchor, net_output("relu:0")]
    ops = data("x", desc([1, 8, 8, 3])), op_def("call", "PartitionedCall", "x:0", subgraphs=["f"])
    assert formats(model_report(model(*ops, subgraphs={"f": body})), "x:0 call:0") == "NHWC NHWC"


def test_an_exception_in_a_format_function_spoils_only_its_node():
    @spelled(GE, "RaisesOnFormats")
    class Raising(Op):
        x: Tensor

        def infer(self, ctx):
            return self.x

        def infer_format(self, ports):
            raise RuntimeError

    try:
        report = graph_report({"x": IMAGE}, [("RaisesOnFormats", "x", "a"), ("Relu", "x", "y")])
    finally:
        del SPELLINGS[GE, "RaisesOnFormats"]
    assert [(finding.rule, finding.op) for finding in report.findings] == [("internal-error", "RaisesOnFormats")]
    assert report.tensors["y"].format == "NCHW"
