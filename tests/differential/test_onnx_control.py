from onnx import TensorProto
from onnx.helper import make_empty_tensor_value_info, make_graph, make_node, make_tensor_value_info
from support.draws import drawn
from support.runtime import assert_agrees, fed


@drawn
def test_scan(draw):
    state, item = draw.shape(0, 2), draw.shape(0, 2)
    axis = draw.int(0, len(item))
    inputs = [
        make_tensor_value_info(name, draw.mostly(TensorProto.FLOAT, TensorProto.INT64), draw.near(shape))
        for name, shape in (("state", state), ("item", item))
    ]
    nodes = [make_node("Identity", ["state"], ["next"]), make_node("Identity", ["item"], ["scanned"])]
    body = make_graph(nodes, "body", inputs, list(map(make_empty_tensor_value_info, ("next", "scanned"))))
    assert_agrees(
        "Scan",
        fed(*state),
        fed(*item[:axis], draw.size(), *item[axis:]),
        outputs=2,
        body=body,
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_input_directions=[draw.mostly(draw.int(0, 1), 2)],
        may_miss=["Both inferred and declared dimension"],
    )
