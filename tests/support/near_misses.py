"""Valid nodes, and the nodes that are one edit away from them."""

from typing import NamedTuple

import numpy as np
from onnx import helper
from support.runtime import Fed, assert_agrees, build


class Call(NamedTuple):
    op: str
    operands: tuple
    options: dict  # The keywords of `assert_agrees`.

    def assert_agrees(self, **more):
        assert_agrees(self.op, *self.operands, **{**self.options, **more})

    def model(self):
        attributes = {name: value for name, value in self.options.items() if name != "exact"}
        outputs, opset = [f"y{i}" for i in range(attributes.pop("outputs", 1))], attributes.pop("opset", 21)
        names = ["" if operand is None else f"x{i}" for i, operand in enumerate(self.operands)]
        named = {name: operand for name, operand in zip(names, self.operands) if name}
        return build([helper.make_node(self.op, names, outputs, **attributes)], named, outputs, opset, False)


def call(op, *operands, **options):
    return Call(op, operands, options)


def contrib(op, *operands, **options):
    return call(op, *operands, domain="com.microsoft", **options)


def stored(*shape, dtype="float32", fill=1):
    """A weight."""
    return np.full(shape, fill, dtype)


# Inputs that onnxruntime reads without checking them, so that an edit can crash the process.
UNGUARDED = {
    "EmbedLayerNormalization": (8,),
    "GroupQueryAttention": (9,),
    "QLinearAveragePool": (0,),
    "QLinearConcat": (3, 4, 6, 7),
    "QLinearLeakyRelu": (4,),
    "QLinearSigmoid": (4,),
    "QMoE": (2, 3, 5, 6),
}


def other_shapes(shape):
    yield (1, *shape)
    if shape:
        yield shape[1:]
        yield (int(np.prod(shape)),)
    else:
        yield (2,)
    for axis, size in enumerate(shape):
        for other in (1, size - 1, size + 1, 2 * size):
            yield (*shape[:axis], max(other, 1), *shape[axis + 1 :])


def near_misses(valid):
    """The node with one operand reshaped or left out, or with one integer attribute changed."""
    for position, operand in enumerate(valid.operands):
        if operand is None or position in UNGUARDED.get(valid.op, ()):
            continue
        array = operand.array if isinstance(operand, Fed) else operand
        resized = [
            np.resize(array, shape) for shape in dict.fromkeys(other_shapes(array.shape)) if shape != array.shape
        ]
        for other in (*(map(Fed, resized) if isinstance(operand, Fed) else resized), None):
            yield valid._replace(operands=(*valid.operands[:position], other, *valid.operands[position + 1 :]))
    for name, value in valid.options.items():
        if type(value) is int and name not in ("outputs", "opset"):
            for other in (value - 1, value + 1):
                yield valid._replace(options={**valid.options, name: other})


def emptied(valid):
    """The node with each axis of one size made empty: in its fed operands, or in its weights too."""
    sizes = {size for operand in valid.operands if isinstance(operand, Fed) for size in operand.array.shape}
    for size in sorted(sizes):
        yield valid._replace(operands=tuple(_emptied(operand, size) for operand in valid.operands))
        yield valid._replace(operands=tuple(_emptied(o, size) if isinstance(o, Fed) else o for o in valid.operands))


def _emptied(operand, size):
    if isinstance(operand, Fed):
        return Fed(_emptied(operand.array, size))
    return None if operand is None else np.resize(operand, [0 if own == size else own for own in operand.shape])
