"""Ways to extend a graph. A move takes the builder and a float tensor of rank 1 or more, and gives a float tensor.

A move need not work: the runtime tries each. It only has to avoid what docs/onnxruntime.md lists as the kernels' gaps.
"""

import math

from graph_builder import FLOAT, INT

LAST = 2**63 - 1
MOVES = []


def move(function):
    MOVES.append(function)
    return function


def computed_size(g, x, axis=None):
    """A scalar worked out from the size of an axis."""
    size = g.size(x, g.axis(x) if axis is None else axis)
    match g.between(0, 8):
        case 0 | 1:
            return g.node(g.pick("Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"), [size, g.between(1, 3)])
        case 2:
            return g.node(g.pick("Add", "Sub", "Min", "Max"), [size, g.size(g.other(), -1)])
        case 3:
            return g.Div(g.Sub(size, g.between(1, 4)), 2)
        case 4:
            scaled = g.node(g.pick("Mul", "Div"), [g.Cast(size, to=FLOAT), g.pick(0.5, 0.7, 1.5, 3.0)])
            return g.Cast(g.node(g.pick("Floor", "Ceil", "Round", "Sqrt", "Identity"), [scaled]), to=INT)
        case 5:
            ratio = g.Div(4.0, g.Cast(g.Max(g.ReduceMin(g.Shape(x), keepdims=0), 1), to=FLOAT))
            return g.Cast(g.Mul(g.Cast(size, to=FLOAT), ratio), to=INT)
        case 6:
            return g.Where(g.Less(size, g.between(2, 4)), g.between(0, 3), size)
    return size


def some_size(g, x, axis=None):
    return g.between(1, 3) if g.chance(0.5) else computed_size(g, x, axis)


def with_rank(g, x, rank):
    """The name of `x` with that rank, and its traced shape."""
    if x.rank < rank:
        return g.Unsqueeze(x, list(range(rank - x.rank))), (1,) * (rank - x.rank) + x.shape
    if x.rank > rank:
        return g.ReduceSum(x, list(range(x.rank - rank)), keepdims=0), x.shape[-rank:]
    return x.name, x.shape


def channels(g, x, rank):
    """`x` with that rank, and with two channels on axis 1."""
    one = g.Unsqueeze(with_rank(g, x, rank - 1)[0], [1])
    return g.Concat(one, one, axis=1)


# Shapes


@move
def elementwise(g, x):
    return g.node(g.pick("Add", "Mul", "Sub", "Max"), [x, g.other()])


@move
def unary(g, x):
    return g.node(g.pick("Relu", "Neg", "Abs", "Sigmoid", "Softmax"), [x])


@move
def add_traced_constant(g, x):
    return g.Add(x, g.weights(x.shape[-1] + g.pick(0, 0, 0, 1)))


@move
def transpose(g, x):
    return g.Transpose(x, perm=g.random.sample(range(x.rank), x.rank))


@move
def reduce(g, x):
    return g.node(g.pick("ReduceSum", "ReduceMax", "ReduceMean"), [x, [g.axis(x)]], keepdims=g.pick(0, 1))


@move
def change_rank(g, x):
    match g.between(0, 3):
        case 0:
            return g.Squeeze(x)
        case 1:
            return g.Squeeze(x, [g.axis(x)])
        case 2:
            return g.Flatten(x, axis=g.axis(x))
    return g.Unsqueeze(x, [g.axis(x)])


@move
def reshape_computed(g, x):
    entries = [0 if g.chance(0.2) else some_size(g, x) for _ in range(g.between(1, 2))]
    entries.insert(g.between(0, len(entries)), -1)
    return g.Reshape(x, g.vector(*entries))


@move
def reshape_reordered(g, x):
    entries = [g.size(x, axis) if g.chance(0.7) else x.shape[axis] for axis in range(x.rank)]
    g.random.shuffle(entries)
    return g.Reshape(x, g.vector(*entries), allowzero=g.pick(0, 1))


@move
def reshape_to_known(g, x):
    return g.Reshape(x, g.Shape(g.other()) if g.chance(0.5) else [math.prod(x.shape) + g.pick(0, 0, 1)])


@move
def slice_axis(g, x):
    axis = g.axis(x)
    start = g.pick(0, 1, -1, -2) if g.chance(0.7) else computed_size(g, x, axis)
    end = g.pick(LAST, -LAST, -1, 3) if g.chance(0.5) else computed_size(g, x, axis)
    return g.Slice(x, g.vector(start), g.vector(end), [axis], [g.pick(1, 1, 1, 2, 3, -1)])


@move
def pad(g, x):
    pads = g.vector(g.between(-1, 2), some_size(g, x))
    return g.Pad(x, pads, "", [g.axis(x)], mode=g.pick("constant", "constant", "reflect", "edge", "wrap"))


@move
def split(g, x):
    axis = g.axis(x)
    if g.chance(0.5):
        parts = g.between(2, 3)
        return g.pick(*g.Split(x, axis=axis, num_outputs=parts, outputs=parts))
    first = some_size(g, x, axis)
    return g.pick(*g.Split(x, g.vector(first, g.Sub(g.size(x, axis), first)), axis=axis, outputs=2))


@move
def concat(g, x):
    return g.Concat(x, g.pick(x, *(value for value in g.values if value.rank == x.rank)), axis=g.axis(x))


@move
def tile(g, x):
    repeats = [1] * x.rank
    repeats[g.axis(x)] = some_size(g, x)
    return g.Tile(x, g.vector(*repeats))


@move
def expand(g, x):
    return g.Expand(x, g.Shape(g.other()) if g.chance(0.5) else g.vector(some_size(g, x), *[1] * x.rank))


@move
def fill(g, x):
    return g.ConstantOfShape(g.vector(computed_size(g, x), some_size(g, x)))


# Layers


@move
def window(g, x):
    spatial = g.between(1, 2)
    image = channels(g, x, spatial + 2)
    kernel = [g.between(1, 4) for _ in range(spatial)]
    steps = {"strides": [g.between(1, 3)] * spatial, "pads": [g.between(0, size // 2) for size in kernel * 2]}
    op = g.pick("Conv", "ConvTranspose", "MaxPool", "AveragePool")
    if op.startswith("Conv"):
        return g.node(op, [image, g.weights(2, 2, *kernel)], **steps)
    return g.node(op, [image], kernel_shape=kernel, ceil_mode=g.pick(0, 0, 1), **steps)


@move
def resize(g, x):
    axis = g.between(0, x.rank - 1)
    if g.chance(0.5):
        return g.Resize(x, "", [g.pick(0.5, 0.7, 1.5, 2.0)], axes=[axis])
    return g.Resize(x, "", "", g.vector(some_size(g, x)), axes=[axis])


@move
def matmul(g, x):
    if g.chance(0.5):
        return g.MatMul(x, g.weights(x.shape[-1], 2))
    left = with_rank(g, x, 2)[0]
    right = with_rank(g, g.pick(x, g.other()), 2)[0]
    if g.chance(0.5):
        return g.Einsum(left, right, equation=g.pick("ij,kj->ik", "ij,jk->ik", "ij,ij->i", "ij,kl->il"))
    return g.MatMul(left, g.Transpose(right))


@move
def normalise(g, x):
    match g.between(0, 3):
        case 0:
            return g.LayerNormalization(x, g.weights(x.shape[-1]))
        case 1:
            return g.InstanceNormalization(channels(g, x, 3), g.weights(2), g.weights(2))
        case 2:
            return g.GlobalAveragePool(channels(g, x, 3))
    image, shape = with_rank(g, x, 3)
    return g.BatchNormalization(image, *[abs(g.weights(shape[1]))] * 4)


@move
def recurrent(g, x):
    steps = g.Transpose(channels(g, x, 3), perm=[0, 2, 1])
    op, gates = g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    weights = [g.weights(1, gates, 2), g.weights(1, gates, 1)]
    state = ["", "", g.weights(1, x.shape[-1], 1)] if g.chance(0.3) else []
    return g.pick(*g.node(op, [steps, *weights, *state], hidden_size=1, outputs=2))


# Indices


def positions(g, x):
    """A vector of indices that the sizes decide."""
    ramp = g.Range(g.pick(0, 0, 1), computed_size(g, x), g.pick(1, 1, 2))
    match g.between(0, 7):
        case 0 | 1:
            return g.node(g.pick("Add", "Sub", "Mul", "Div", "Mod", "Min"), [ramp, g.between(1, 3)])
        case 2:
            return g.Abs(g.Sub(ramp, some_size(g, x)))
        case 3:
            return g.Clip(g.Sub(ramp, 2), -1, some_size(g, x))
        case 4:
            return g.Concat(ramp, [g.between(-3, 3)], axis=0)
        case 5:
            return g.Where(g.Less(ramp, 2), ramp, g.between(0, 3))
        case 6:
            return g.CumSum(g.Min(ramp, 1), 0)
    return ramp


def indices(g, x):
    """A vector of indices, from the sizes, from the data or from the caller."""
    match g.between(0, 7):
        case 0:
            return g.flat(g.ArgMax(x, axis=g.axis(x)))
        case 1:
            return g.flat(g.TopK(x, g.vector(some_size(g, x)), axis=g.axis(x), outputs=2)[1])
        case 2:
            return g.Gather(g.NonZero(g.Greater(x, 0.0)), g.axis(x))
        case 3:
            return g.input("ids", INT, [g.pick(2, "N")])
    return positions(g, x)


@move
def gather(g, x):
    table = g.pick(x, x, g.other(), g.weights(g.between(2, 6), 2))
    return g.Gather(table, indices(g, x), axis=g.pick(0, -1))


@move
def gather_constant(g, x):
    return g.Gather(x, g.pick(0, -1, 1, [0, 2], [-2]), axis=g.axis(x))


@move
def gather_elements(g, x):
    if g.chance(0.5):
        return g.GatherND(x, g.Unsqueeze(indices(g, x), [1]))
    return g.GatherElements(g.flat(x), indices(g, x))


@move
def scatter(g, x):
    where = indices(g, x)
    updates = g.ConstantOfShape(g.Shape(where))
    target = g.flat(x) if g.chance(0.5) else g.weights(g.between(2, 6))
    if g.chance(0.5):
        return g.ScatterND(target, g.Unsqueeze(where, [1]), updates)
    return g.ScatterElements(target, where, updates)


# Sizes that the data decides


@move
def mask(g, x):
    kept = g.Greater(g.pick(x, x, g.other()), 0.0)
    if g.chance(0.5):
        return g.GatherND(x, g.Transpose(g.NonZero(kept)))
    return g.Compress(x, g.flat(kept), axis=g.pick(None, 0))


@move
def unique(g, x):
    values, _, inverse = g.Unique(x, outputs=3)
    return g.Gather(values, inverse) if g.chance(0.3) else values


@move
def durations(g, x):
    count = g.total(g.Cast(g.Greater(x, 0.0), to=INT))
    return g.Cast(g.Range(0, count, 1), to=FLOAT)


@move
def suppress(g, x):
    scores = g.flat(x)
    boxes = g.Add(g.Unsqueeze(scores, [0, 2]), [0.0, 0.0, 1.0, 1.0])
    threshold = [[0.0]] if g.chance(0.5) else []
    kept = g.NonMaxSuppression(boxes, g.Unsqueeze(scores, [0, 1]), [g.between(1, 5)], [0.5], *threshold)
    return g.Gather(scores, g.Gather(kept, 2, axis=1))


@move
def top_k(g, x):
    axis = g.axis(x)
    k = g.Min(g.size(x, axis), 3) if g.chance(0.5) else some_size(g, x, axis)
    return g.TopK(x, g.vector(k), axis=axis, outputs=2)[0]


# These have the most variants, so they are drawn more often.
MOVES += [window, window, gather, gather, reshape_computed, slice_axis]
