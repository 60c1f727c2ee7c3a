"""Random networks are exported at one size and repaired. The export at another size tells what the copy must give."""

import os
import random

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.repairs import assert_same, copy_of

from gkcheck.checker import fix

SEEDS = range(int(os.environ.get("GKCHECK_EXAMPLES", "25")) * 2)
LONGEST = 32


class Export:
    """A network on [batch, time, width], as a tracer writes it: every size is a constant.

    Its layers and weights follow from the seed alone.
    """

    def __init__(self, seed, batch, time, layers):
        self.dice, self.seed = random.Random(seed), seed
        self.batch, self.time = batch, time
        self.width = self.first_width = self.dice.choice((2, 4, 6))
        self.nodes, self.constants = [], []
        x = "x"
        for _ in range(self.dice.randint(2, 5)):
            x = self.dice.choice(layers)(self, x)
        self.nodes.append(helper.make_node("Identity", [x], ["y"]))

    def model(self, *declared):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [*declared, self.first_width])
        graph = helper.make_graph(self.nodes, "g", [x], [helper.make_empty_tensor_value_info("y")], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)

    def op(self, name, *operands, **attributes):
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(name, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"k{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return np.random.default_rng([self.seed, len(self.nodes)]).normal(size=shape) / 2

    def view(self, x, *shape):
        target = list(shape)
        if self.dice.random() < 0.4:
            target[self.dice.randrange(len(target))] = -1
        return self.op("Reshape", x, target)

    def restored(self, x):
        return self.view(x, self.batch, self.time, self.width)


def dense(net, x):
    rows = net.view(x, net.batch * net.time, net.width)
    before, net.width = net.width, net.dice.choice((2, 4, 6))
    return net.restored(net.op("Tanh", net.op("Gemm", rows, net.weights(before, net.width))))


def attention(net, x):
    batch, time, half = net.batch, net.time, net.width // 2
    heads = net.view(net.op("Transpose", x, perm=[1, 0, 2]), time, batch * 2, half)
    heads = net.op("Transpose", heads, perm=[1, 0, 2])
    scores = net.op("MatMul", heads, net.op("Transpose", heads, perm=[0, 2, 1]))
    if net.dice.random() < 0.5:
        scores = net.op("Add", scores, np.triu(np.full((time, time), -1e4), 1))
    mixed = net.view(net.op("MatMul", net.op("Softmax", scores), heads), batch, 2, time, half)
    return net.restored(net.op("Transpose", mixed, perm=[0, 2, 1, 3]))


def shuffle(net, x):
    groups = net.view(x, net.batch, net.time, 2, net.width // 2)
    return net.restored(net.op("Transpose", groups, perm=[0, 1, 3, 2]))


def whole_item(net, x):
    return net.restored(net.op("Softmax", net.view(x, net.batch, net.time * net.width)))


def zeros_beside(net, x):
    net.width += 2
    return net.op("Concat", x, np.zeros((net.batch, net.time, 2)), axis=2)


def positions(net, x):
    ids = net.op("Expand", np.arange(net.time)[None], [net.batch, net.time])
    return net.op("Add", x, net.op("Gather", net.weights(LONGEST, net.width), ids))


def recurrent(net, x):
    cell = net.weights(1, 2, net.width), net.weights(1, 2, 2), "", "", np.zeros((1, net.batch, 2))
    steps = net.op("RNN", net.op("Transpose", x, perm=[1, 0, 2]), *cell, hidden_size=2)
    net.width = 2
    return net.op("Transpose", net.view(steps, net.time, net.batch, 2), perm=[1, 0, 2])


def centred(net, x):
    return net.op("Sub", x, net.op("Div", net.op("ReduceSum", x, [1]), float(net.time)))


def folded_table(net, x):
    return net.op("Add", x, net.weights(LONGEST, net.width)[: net.time])


def last_step(net, x):
    return net.op("Add", x, net.op("Slice", x, [net.time - 1], [net.time], [1]))


def across_items(net, x):
    return net.op("Softmax", x, axis=0)


FREEABLE = [dense, attention, shuffle, whole_item, zeros_beside, positions, recurrent]
HOLDING_TIME = [centred, folded_table, last_step]


def traced_sizes(seed):
    dice = random.Random(-seed)
    return dice.choice((1, 1, 2, 4)), dice.choice((4, 5, 6, 8, 12))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_is_freed(seed):
    (batch, time), layers = traced_sizes(seed), FREEABLE + HOLDING_TIME
    copy = copy_of(fix(Export(seed, batch, time, layers).model(batch, time), batch=(1, 8)))
    for other in (1, 3):
        assert_same(copy, Export(seed, other, time, layers).model(other, time), batch=other)


@pytest.mark.parametrize("is_static", [True, False])
def test_lengths_are_mostly_freed_and_no_copy_is_wrong(is_static):
    freed = 0
    for seed in SEEDS:
        batch, time = traced_sizes(seed)
        layers = FREEABLE + HOLDING_TIME if seed % 2 else FREEABLE
        export = Export(seed, batch, time, layers)
        if is_static:
            repair = fix(export.model(batch, time), input_shapes={"x": ["batch", "time", -1]})
        else:
            repair = fix(export.model("batch", "time"))
        if repair.model and any(change.kind == "constant" for change in repair.changes):
            freed += 1
            assert_same(copy_of(repair), Export(seed, 3, 7, layers).model(3, 7), batch=3, time=7)
    assert freed > len(SEEDS) / 3


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_items_that_mix_are_refused(seed):
    batch, time = traced_sizes(seed)
    export = Export(seed, batch, time, [lambda net, x: across_items(net, net.dice.choice(FREEABLE)(net, x))])
    assert fix(export.model(batch, time), batch=(1, 8)).model is None
