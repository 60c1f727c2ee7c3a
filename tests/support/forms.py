"""Models whose sizes are promised in several forms, and a way to run them."""

import numpy as np
import onnx
from support.models import parse
from support.runtime import run


def runs(model, shapes, **values):
    """Whether onnxruntime runs it on inputs of these shapes. An input of a static shape may be left out."""
    feeds = {}
    for given in model.graph.input:
        kind = given.type.tensor_type
        shape = shapes.get(given.name, [dim.dim_value for dim in kind.shape.dim])
        feeds[given.name] = np.full(
            shape, values.get(given.name, 1), onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
        )
    return not isinstance(run(model, feeds), str)


def decoder(context=16):
    """Needs `past + seq <= context` and `total == past + seq`."""
    return parse(
        "float[batch, past, 4] cache, float[batch, seq, 4] new, float[batch, total, 4] mask,"
        f" float[1, {context}, 4] table",
        """all = Concat <axis = 1> (cache, new)
        length = Shape <start = 1, end = 2> (all)
        positions = Slice (table, zero, length, one)
        [place] placed = Add (all, positions)
        [hide] y = Concat <axis = 2> (placed, mask)""",
        "int64[1] zero = {0}, int64[1] one = {1}",
    )


def blocks(inputs="float[N, 1, H, W] x"):
    """Needs a height and a width that are multiples of 4."""
    return parse(inputs, "[fold] y = SpaceToDepth <blocksize = 4> (x)")


def detector():
    """Takes multiples of 8 samples at 16 kHz, and multiples of 4 at any other rate."""
    return parse(
        "float[samples] x, int64 sr",
        """is_fast = Equal (sr, fast)
        y = If (is_fast) <
          then_branch = a () => (u) { u = Reshape (x, wide) },
          else_branch = b () => (v) { v = Reshape (x, narrow) }
        >""",
        "int64 fast = {16000}, int64[2] wide = {-1, 8}, int64[2] narrow = {-1, 4}",
    )


def rescaled():
    """Only a replay can tell that it needs `trunc(a * 0.7) == b`."""
    return parse(
        "float[1, 1, a] x, float[1, 1, b] z",
        "small = Resize (x, , scales)\n[join] y = Concat <axis = 1> (small, z)",
        "float[3] scales = {1, 1, 0.7}",
    )
