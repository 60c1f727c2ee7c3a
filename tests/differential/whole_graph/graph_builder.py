"""Writes nodes, subgraphs and functions, and makes a model of them."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
FLOAT, INT, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL


class Value(NamedTuple):
    """A float tensor, with the shape that it had in one run. Like a traced export, a move may bake that shape in."""

    name: str
    shape: tuple[int, ...]

    @property
    def rank(self):
        return len(self.shape)


class Builder:
    """`g.Add(x, 1)` adds a node and gives its output's name. An operand that is no name or Value becomes a constant."""

    def __init__(self, random):
        self.random = random
        self.inputs = []
        self.constants = []
        self.nodes = []
        self.functions = []
        self.values = []
        self.names_given = 0

    def __getattr__(self, op):
        return lambda *operands, **attributes: self.node(op, operands, **attributes)

    def name(self, prefix="t"):
        self.names_given += 1
        return f"{prefix}{self.names_given}"

    def node(self, op, operands, outputs=1, **attributes):
        inputs = [self.operand(operand) for operand in operands]
        names = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names if outputs > 1 else names[0]

    def operand(self, operand):
        if isinstance(operand, Value):
            return operand.name
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self.constants.append(numpy_helper.from_array(array, self.name("c")))
        return self.constants[-1].name

    def input(self, name, dtype, shape):
        if all(info.name != name for info in self.inputs):
            self.inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def subgraph(self, body, *types):
        """`body` takes the names of inputs of these types, and gives the outputs. Only a float has an open shape."""
        inputs = [helper.make_tensor_value_info(self.name("s"), t, None if t == FLOAT else []) for t in types]
        outer = self.nodes
        self.nodes = []
        results = body(*(info.name for info in inputs))
        outputs = [helper.make_empty_tensor_value_info(self.Identity(result)) for result in results]
        graph = helper.make_graph(self.nodes, self.name("g"), inputs, outputs)
        self.nodes = outer
        return graph

    def call(self, body):
        """Calls a new local function, whose parameters are whatever `body` reads."""
        graph = self.subgraph(body)
        parameters = sorted(free_names(graph))
        name = self.name("f")
        self.functions.append(
            helper.make_function("local", name, parameters, [graph.output[0].name], graph.node, OPSETS)
        )
        return self.node(name, parameters, domain="local")

    def model(self):
        return assemble(self.nodes, self.inputs, self.constants, self.functions)

    # Draws

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def axis(self, x):
        return self.between(-x.rank, x.rank - 1)

    def other(self):
        return self.pick(*self.values)

    def weights(self, *shape):
        return np.resize([0.5, -1.0, 2.0], shape)

    # Idioms

    def size(self, x, axis):
        return self.Gather(self.Shape(x), axis)

    def vector(self, *entries):
        """Joins scalars, each a number or a name."""
        if not any(isinstance(entry, str) for entry in entries):
            return np.array(entries, np.int64)
        return self.Concat(*(self.Unsqueeze(e, [0]) if isinstance(e, str) else [e] for e in entries), axis=0)

    def flat(self, x):
        return self.Reshape(x, [-1])

    def total(self, x):
        return self.ReduceSum(x, keepdims=0)


def subgraphs(node):
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def walk(nodes):
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from walk(graph.node)


def reads(node):
    """The names that a node takes from its graph, in its subgraphs too."""
    return set(filter(None, node.input)).union(*map(free_names, subgraphs(node)))


def free_names(graph):
    own = {info.name for info in graph.input}.union(*(node.output for node in graph.node))
    return set().union(*map(reads, graph.node)) - own


def assemble(nodes, inputs, constants, functions):
    """A model whose outputs are the tensors that no node reads, without the constants and functions that none uses."""
    read = set().union(*map(reads, nodes))
    outputs = [helper.make_empty_tensor_value_info(n) for node in nodes for n in node.output if n not in read]
    graph = helper.make_graph(nodes, "g", inputs, outputs, [tensor for tensor in constants if tensor.name in read])
    called = {node.op_type for node in walk(nodes)}
    for function in reversed(functions):
        if function.name in called:
            called |= {node.op_type for node in walk(function.node)}
    used = [function for function in functions if function.name in called]
    return helper.make_model(graph, opset_imports=OPSETS, ir_version=10, functions=used)


def with_nodes(model, nodes):
    return assemble(nodes, model.graph.input, model.graph.initializer, model.functions)
