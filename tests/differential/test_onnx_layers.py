import layers_onnx
import pytest
from support.draws import drawn
from support.near_misses import stored
from support.runtime import RUNS, assert_agrees, fed, ints


@pytest.mark.parametrize("make", layers_onnx.MAKERS)
def test_each_maker_gives_nodes_that_run(make):
    def check_valid(draw):
        node = make(draw.pick)
        before = RUNS[node.op]
        node.assert_agrees()
        assert RUNS[node.op] == before + 1, node

    drawn(check_valid)()


@drawn
def test_recurrent_attributes(draw):
    op, gates, functions = draw.pick(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    assert_agrees(
        op,
        fed(2, 3, 4),
        stored(1, gates * 5, 4),
        stored(1, gates * 5, 5),
        hidden_size=draw.mostly(5, None),
        layout=draw.mostly(0, 1),
        clip=draw.pick(None, None, 1.0, 0.0, -1.0),
        activations=[draw.pick("Tanh", "Relu", "tanh", "Tanhh")] * functions,
        may_miss=["layout == 1", "hidden_size"],
    )


@drawn
def test_lengths_and_offsets(draw):
    values = ints(draw.ints(2, draw.mostly(0, -2), 6))
    keys = fed(2, 2, 5, 8)
    assert_agrees("Attention", fed(2, 2, 3, 8), keys, keys, None, None, None, values, opset=24)
    assert_agrees("TensorScatter", keys, fed(2, 2, 2, 8), values, mode=draw.pick("linear", "circular"), opset=24)
    weights = stored(1, 15, 4), stored(1, 15, 5)
    assert_agrees("GRU", fed(5, 2, 4), *weights, None, values.astype("int32"), hidden_size=5)
