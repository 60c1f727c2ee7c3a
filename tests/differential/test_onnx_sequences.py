from onnx.helper import make_node
from support.draws import drawn
from support.runtime import assert_graph_agrees, fed, ints


@drawn
def test_split_to_sequence(draw):
    shape, parts = draw.ints(draw.int(1, 3), 1, 4), draw.ints(draw.int(1, 3), 1, 3)
    axis = draw.int(0, len(shape) - 1)
    shape[axis] = sum(parts)
    sizes = draw.pick({}, {"sizes": ints(draw.int(0, 4))}, {"sizes": ints(draw.near(parts))})
    keepdims = draw.int(0, 1)
    nodes = [
        make_node("SplitToSequence", ["x", *sizes], ["s"], axis=draw.mostly(axis, 3), keepdims=keepdims),
        make_node("SequenceAt", ["s", "position"], ["y"]),
    ]
    assert_graph_agrees(
        nodes,
        {"x": fed(*shape), "position": ints(draw.int(-3, 2)), **sizes},
        ["y"],
        exact=keepdims or not sizes,
        may_miss=["!= new size"],
    )


@drawn
def test_edits_and_joins(draw):
    shape, new_axis = draw.ints(draw.int(1, 3), 1, 4), draw.int(0, 1)
    operands = {name: fed(*draw.near(shape), dtype=draw.mostly("float32", "int64")) for name in "abc"}
    positions = {name: ints(draw.int(-3, 3)) for name in ("at", "off") if draw.int(0, 1)}
    insertion = make_node("SequenceInsert", ["t", "a"], ["u"])
    nodes = [
        draw.pick(make_node("SequenceEmpty", [], ["s"]), *[make_node("SequenceConstruct", ["a", "b"], ["s"])] * 3),
        make_node("SequenceInsert", ["s", "c", *{"at"} & positions.keys()], ["t"]),
        draw.pick(make_node("SequenceErase", ["t", *{"off"} & positions.keys()], ["u"]), insertion),
        make_node("SequenceLength", ["u"], ["n"]),
        make_node("ConcatFromSequence", ["u"], ["y"], axis=draw.axis(len(shape) + new_axis), new_axis=new_axis),
    ]
    assert_graph_agrees(nodes, operands | positions, ["y", "n"])


@drawn
def test_optionals(draw):
    nodes = [
        make_node(draw.pick("Optional", "Identity"), ["x"], ["o"]),
        make_node("OptionalHasElement", ["o"], ["has"]),
        make_node("OptionalGetElement", ["o"], ["y"]),
    ]
    assert_graph_agrees(nodes, {"x": fed(*draw.shape())}, ["y", "has"], opset=draw.pick(15, 18))
