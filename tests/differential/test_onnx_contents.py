"""Folded contents are made visible as a shape, which onnxruntime then confirms."""

import numpy as np
from onnx.helper import make_node
from support.draws import drawn
from support.models import parse
from support.promises import verdict
from support.runtime import assert_graph_agrees, fed, ints

COMMON = "Add Sub Mul Div Min Max Neg Abs Clip CumSum ReduceSum Cast"
STEPS = {"int64": f"{COMMON} Mod Sign ReduceMax Pow Gather Pad", "float32": f"{COMMON} Floor Ceil Round Relu"}


def step(draw, op, dtype):
    """The further operands of one operator, and its attributes."""
    number = draw.pick(1, 2, 3, 7, -2, -3) if dtype == "int64" else draw.pick(0.5, 2, 3, 1.5, -4, 0.1, 0.7)
    if op in ("Add", "Sub", "Mul", "Div", "Min", "Max", "Clip", "Mod"):
        return [np.array(number, dtype)], {"fmod": draw.int(0, 1)} if op == "Mod" else {}
    operands = {"CumSum": ints(0), "Pow": np.array(2, dtype), "Gather": ints([-1, 0]), "Pad": ints([1, 0])}
    return [operands[op]] if op in operands else [], {"to": 1 if dtype == "int64" else 7} if op == "Cast" else {}


@drawn
def test_arithmetic_on_sizes(draw):
    operands = {"x": fed(*draw.ints(2, 1, 40)), "modulus": ints(13)}
    nodes, dtype = [make_node("Shape", ["x"], ["v0"])], "int64"
    for index in range(draw.int(1, 5)):
        op = "Cast" if index == 0 and draw.int(0, 1) else draw.pick(*STEPS[dtype].split())
        further, attributes = step(draw, op, dtype)
        named = {f"c{index}": operand for operand in further}
        nodes.append(make_node(op, [f"v{index}", *named], [f"v{index + 1}"], **attributes))
        operands |= named
        if op == "Cast":
            dtype = "float32" if dtype == "int64" else "int64"
    nodes += [
        make_node("Cast", nodes[-1].output, ["whole"], to=7),
        make_node("Mod", ["whole", "modulus"], ["sizes"]),
        make_node("ConstantOfShape", ["sizes"], ["y"]),
    ]
    assert_graph_agrees(nodes, operands, ["y"])


def test_a_piece_of_a_dynamic_fill_holds_the_same_value():
    body = """s = Shape(x) zeros = ConstantOfShape<value = int64[1] {0}>(s) piece = Slice(zeros, first, third)
        y = Gather(one_row, piece)"""
    model = parse("float[N] x", body, "int64[1] first = {0}, int64[1] third = {3}, float[1] one_row = {7}")
    assert verdict(model, N=(299, 300)) == "proved"


def test_no_extreme_of_no_bools_is_proved():
    model = parse(
        "bool[N] x", "rest = Slice(x, second, end) y = ReduceMax(rest)", "int64[1] second = {1}, int64[1] end = {9}"
    )
    assert verdict(model, N=(2, 4)) == "proved"
    assert verdict(model, N=(1, 4)) != "proved"
