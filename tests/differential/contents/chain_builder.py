"""Builds a graph node by node, and keeps a node only if onnxruntime runs it on an example."""

from random import Random

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

INPUTS = {"x": ("float32", "NM"), "ids": ("int64", "N"), "mask": ("bool", "NM"), "k": ("int64", "")}
MAX_ELEMENTS = 3000
MAX_MAGNITUDE = 10_000  # Sizes are taken to fit in 32 bits, and floats to hold them exactly.


class Refused(Exception):
    """The node does not run, or its result is too large to go on with."""


class TooLarge(Refused):
    pass


def feeds_at(sizes, dice):
    random = np.random.default_rng(dice.getrandbits(32))
    shapes = {name: [sizes[dim] for dim in dims] for name, (_, dims) in INPUTS.items()}
    return {
        "x": random.normal(0, 2, shapes["x"]).astype("float32"),
        "ids": random.integers(dice.choice((-2, 0, 0)), 4, shapes["ids"]),
        "mask": random.random(shapes["mask"]) < dice.choice((0, 0.5, 0.5, 1)),
        "k": np.array(dice.randint(-1, 3)),
    }


def declared(name, dtype, shape=None):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def model_of(nodes, inputs, outputs, stored=()):
    graph = helper.make_graph(nodes, "g", inputs, list(map(helper.make_empty_tensor_value_info, outputs)), stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Kernel:
    """One node by itself, with no shape declared, so that only its kernel judges the operands."""

    def __init__(self, node, arrays):
        self.node = node
        readers = [node, *(inner for attribute in node.attribute for inner in attribute.g.node)]
        self.operands = list(dict.fromkeys(name for reader in readers for name in reader.input if name in arrays))
        model = model_of([node], [declared(name, arrays[name].dtype) for name in self.operands], node.output)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        except Exception as error:
            raise Refused(str(error)) from None

    def run(self, arrays):
        try:
            results = self.session.run(None, {name: arrays[name] for name in self.operands})
        except Exception as error:
            raise Refused(str(error)) from None
        for result in results:
            if result.size > MAX_ELEMENTS or not np.all(np.abs(result.astype("float64")) < MAX_MAGNITUDE):
                raise TooLarge
        return dict(zip(self.node.output, results))


class Chain:
    def __init__(self, seed):
        self.dice = Random(seed)
        self.example = feeds_at({"N": self.dice.randint(1, 4), "M": self.dice.randint(2, 4)}, self.dice)
        self.first_feeds = dict(self.example)
        self.constants, self.kernels = {}, []
        self.results = list(INPUTS)

    def constant(self, value, dtype="int64"):
        name = f"c{len(self.constants)}"
        self.constants[name] = self.example[name] = np.array(value, dtype)
        return name

    def add(self, op, *operands, outputs=1, **attributes):
        """The name of one of its outputs. An operand that is no name is stored as integers."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        made = [f"t{len(self.kernels)}{'abcd'[position]}" for position in range(outputs)]
        kernel = Kernel(helper.make_node(op, names, made, **attributes), self.example)
        self.example |= kernel.run(self.example)
        self.kernels.append(kernel)
        self.results += made
        return self.dice.choice(made)

    def pick(self, dtype=None, rank=None):
        """An earlier tensor, and mostly a recent one, so that chains grow long."""
        fitting = [
            name
            for name in self.results
            if dtype in (None, self.example[name].dtype) and rank in (None, self.example[name].ndim)
        ]
        if not fitting:
            raise Refused
        return self.dice.choice(fitting[-3:] if self.dice.random() < 0.75 else fitting)

    def model(self):
        inputs = [declared(name, dtype, list(dims)) for name, (dtype, dims) in INPUTS.items()]
        stored = [numpy_helper.from_array(array, name) for name, array in self.constants.items()]
        return model_of([kernel.node for kernel in self.kernels], inputs, self.results[-1:], stored)
