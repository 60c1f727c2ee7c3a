import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper
from support.runtime import assert_agrees, assert_graph_agrees, differential, fed, ints

shapes = st.lists(st.integers(1, 4), max_size=4)
axis_lists = st.lists(st.integers(-4, 4), max_size=3)


@differential
@given(st.lists(st.sampled_from([1, 1, 2]), max_size=4), axis_lists, st.sampled_from([11, 21]))
def test_squeeze(shape, axes, opset):
    if opset < 13:
        assert_agrees("Squeeze", fed(*shape), axes=axes or None, opset=opset)
    else:
        assert_agrees("Squeeze", fed(*shape), ints(axes) if axes else None, opset=opset)


@differential
@given(shapes, axis_lists)
def test_unsqueeze(shape, axes):
    assert_agrees("Unsqueeze", fed(*shape), ints(axes))


@st.composite
def targets(draw, shape):
    """A regrouping of the shape's factors, with some entries turned into 0, -1 or a wrong size."""
    factors = draw(st.permutations([f for size in shape for f in ((2, 2) if size == 4 else (size,))]))
    cuts = sorted(draw(st.lists(st.integers(0, len(factors)), max_size=3)))
    target = [math.prod(factors[start:end]) for start, end in zip([0, *cuts], [*cuts, len(factors)])]
    return [draw(st.sampled_from([size] * 6 + [-1, -1, 0, size + 1, -2])) for size in target]


@differential
@given(st.data(), st.lists(st.sampled_from([0, 1, 2, 2, 3, 3, 4]), max_size=4), st.sampled_from([0, 0, 1]))
def test_reshape(data, shape, allowzero):
    assert_agrees(
        "Reshape",
        fed(*shape),
        ints(data.draw(targets(shape))),
        allowzero=allowzero,
        exact=0 not in shape,
        may_miss=["Product cannot be 0"] * allowzero,
    )


@differential
@given(shapes, st.integers(-5, 5))
def test_flatten(shape, axis):
    assert_agrees("Flatten", fed(*shape), axis=axis)


@differential
@given(st.data(), shapes)
def test_transpose(data, shape):
    perm = data.draw(st.none() | st.permutations(range(len(shape))) | st.lists(st.integers(-1, 3), min_size=1))
    assert_agrees("Transpose", fed(*shape), perm=perm or None)


@differential
@given(st.lists(st.sampled_from([1, 1, 2, 3]), max_size=3), st.lists(st.sampled_from([-1, 0, 1, 1, 2, 3]), max_size=4))
def test_expand(shape, target):
    assert_agrees("Expand", fed(*shape), ints(target))


@differential
@given(shapes, st.lists(st.integers(-1, 3), min_size=1, max_size=4))
def test_tile(shape, repeats):
    assert_agrees("Tile", fed(*shape), ints(repeats))


@st.composite
def view_steps(draw, array):
    """One view of the array: an operator, its constant operands and attributes, and numpy's result."""
    axis = draw(st.integers(-array.ndim, array.ndim - 1))
    match draw(st.sampled_from(["Transpose", "Unsqueeze", "Flatten", "Slice", "Tile", "Reshape", "Pad"])):
        case "Transpose":
            perm = draw(st.permutations(range(array.ndim)))
            return "Transpose", [], {"perm": perm}, array.transpose(perm)
        case "Unsqueeze":
            return "Unsqueeze", [[axis]], {}, np.expand_dims(array, axis)
        case "Flatten":
            return "Flatten", [], {"axis": axis}, array.reshape(math.prod(array.shape[:axis]), -1)
        case "Slice":
            start, step = (
                draw(st.integers(-array.shape[axis], array.shape[axis] - 1)),
                draw(st.sampled_from([1, 2, -1])),
            )
            taken = array.take(range(array.shape[axis])[start::step], axis)
            return "Slice", [[start], [step // abs(step) * 2**40], [axis], [step]], {}, taken
        case "Tile":
            repeats = [1 + (index == axis % array.ndim) for index in range(array.ndim)]
            return "Tile", [repeats], {}, np.tile(array, repeats)
        case "Pad":
            return "Pad", [[1] * array.ndim + [0] * array.ndim], {}, np.pad(array, (1, 0))
    kept = axis % array.ndim
    return "Reshape", [[0] * kept + [-1]], {}, array.reshape(*array.shape[:kept], -1)


@differential
@given(st.data(), st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(2, 5))
def test_chains_of_views(data, shape, length):
    array, operands, nodes = np.ones(shape), {"t0": fed(*shape)}, []
    for index in range(length):
        op, constants, attributes, array = data.draw(view_steps(array))
        named = {f"c{index}_{position}": ints(values) for position, values in enumerate(constants)}
        nodes.append(helper.make_node(op, [f"t{index}", *named], [f"t{index + 1}"], **attributes))
        operands |= named
    # The way back takes its target from the data, as exporters write it.
    nodes.append(helper.make_node("Shape", [f"t{length}"], ["shape"]))
    nodes.append(helper.make_node("Reshape", ["t0", "shape"], ["back"]))
    assert_graph_agrees(nodes[:-2], operands, [f"t{length}"])
    assert_graph_agrees(nodes, operands, ["back"])
