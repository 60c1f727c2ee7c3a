import numpy as np
from onnx.numpy_helper import from_array
from support.draws import drawn
from support.runtime import Fed, assert_agrees, fed, ints


def size_at(shape, axis):
    return shape[axis] if -len(shape) <= axis < len(shape) else 1


@drawn
def test_gather(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape))
    assert_agrees("Gather", fed(*shape), draw.indices(draw.shape(0, 2), size_at(shape, axis)), axis=axis)


@drawn
def test_by_elements(draw):
    shape = draw.shape(1, 3)
    axis = draw.axis(len(shape))
    indices = draw.indices(draw.near([min(size, draw.int(1, 4)) for size in shape]), size_at(shape, axis))
    assert_agrees("GatherElements", fed(*shape), indices, axis=axis)
    op, opset = draw.pick(("Scatter", 10), ("ScatterElements", 11), ("ScatterElements", 18))
    assert_agrees(op, fed(*shape), indices, fed(*draw.near(indices.shape)), axis=axis, opset=opset)


@drawn
def test_gather_nd(draw):
    shape = draw.shape(1)
    batch = draw.int(0, len(shape) - 1)
    indices = draw.near([*shape[:batch], *draw.shape(0, 2), draw.int(1, len(shape) - batch)])
    assert_agrees("GatherND", fed(*shape), draw.indices(indices, min(shape)), batch_dims=batch)


@drawn
def test_scatter_nd(draw):
    shape, lead = draw.shape(1), draw.shape(0, 2)
    depth = draw.int(1, len(shape))
    indices, updates = draw.indices(draw.near([*lead, depth]), min(shape)), fed(*draw.near([*lead, *shape[depth:]]))
    assert_agrees("ScatterND", fed(*shape), indices, updates, reduction=draw.pick(None, "add", "max", "sum"))


@drawn
def test_slice(draw):
    shape = draw.shape(1)
    axes = draw.axes(len(shape))
    limits = [*range(-5, 6), 2**63 - 1, -(2**63), 2**31 - 1]
    starts, ends = ([draw.pick(*limits) for _ in axes] for _ in range(2))
    steps = [draw.mostly(draw.pick(1, 2, 3, -1, -2), 0) for _ in axes]
    assert_agrees(
        "Slice", fed(*shape), ints(starts), ints(draw.near(ends)), draw.maybe(ints(axes)), draw.maybe(ints(steps))
    )
    if axes:
        assert_agrees("Slice", fed(*shape), starts=starts, ends=ends, axes=axes, opset=9)


@drawn
def test_split(draw):
    shape, parts = draw.shape(1), draw.shape(1, 3)
    axis = draw.int(-len(shape), len(shape) - 1)
    shape[axis] = sum(parts)
    x, given = fed(*shape), {"axis": draw.mostly(axis, 4), "outputs": len(parts)}
    assert_agrees("Split", x, split=draw.maybe(draw.near(parts)) or None, opset=11, **given)
    assert_agrees(
        "Split", x, draw.maybe(ints(draw.near(parts) or [1])), opset=draw.pick(13, 18), may_miss=["Neither"], **given
    )
    assert_agrees("Split", x, num_outputs=draw.mostly(len(parts), 4), **given)


@drawn
def test_concat(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape))
    shapes = [[draw.size() if axis in (i, i - len(shape)) else n for i, n in enumerate(shape)] for _ in range(3)]
    assert_agrees(
        "Concat",
        *(fed(*draw.near(shape)) for shape in shapes[: draw.int(1, 3)]),
        axis=axis,
        may_miss=["merge shape info"],
    )


@drawn
def test_pad(draw):
    shape, mode = draw.shape(), draw.pick("constant", "reflect", "edge", "wrap")
    axes = draw.maybe(draw.axes(len(shape)))
    pads = draw.near([draw.mostly(draw.int(0, 2), -1, -2, 4) for _ in range(2 * len(shape if axes is None else axes))])
    limits = "has no dimensions", "zero effective input extent", "Unexpected mode", "Pad reflect"
    fill = draw.maybe(draw.single(0, "float32"))
    assert_agrees(
        "Pad", fed(*shape), ints(pads), fill, None if axes is None else ints(axes), mode=mode, may_miss=limits
    )


@drawn
def test_range(draw):
    dtype = draw.pick("int64", "int32", "float32")
    unit = draw.pick(0.5, 0.1, 1.0) if dtype == "float32" else 1
    assert_agrees(
        "Range", *(draw.single(draw.int(-n, n) * unit, dtype) for n in (6, 9, 3)), may_miss=["should be scalars"]
    )


@drawn
def test_creation(draw):
    shape = draw.shape()
    assert_agrees("ConstantOfShape", ints(draw.mostly(shape, [2, -1], [[2]], 2)))
    assert_agrees("Shape", fed(*shape), start=draw.maybe(draw.int(-5, 5)), end=draw.maybe(draw.int(-5, 5)))
    assert_agrees(draw.pick("Size", "RandomNormalLike", "Bernoulli"), fed(*shape))
    assert_agrees(draw.pick("EyeLike", "Multinomial"), fed(*draw.near(draw.shape(2, 2))))
    value = from_array(np.ones(draw.mostly([1], [], [1, 1], [2], [0]), "int32"))
    assert_agrees("ConstantOfShape", ints(shape), value=value)
    assert_agrees("RandomUniform", shape=draw.mostly(shape, [-1]), dtype=draw.pick(None, 11))


@drawn
def test_top_k(draw):
    shape, k = draw.shape(), draw.int(0, 3)
    axis = draw.maybe(draw.axis(len(shape)))
    assert_agrees("TopK", fed(*shape), ints(draw.mostly([k], k, [k, k], [-1])), axis=axis, outputs=2)
    assert_agrees("TopK", fed(*shape), k=k + 1, axis=axis, outputs=2, opset=9)


@drawn
def test_one_hot(draw):
    shape = draw.shape(0, 3)
    indices, depth = fed(*shape, dtype="int64"), draw.single(draw.int(0, 6))
    assert_agrees("OneHot", indices, depth, fed(*draw.near([2])), axis=draw.maybe(draw.axis(len(shape) + 1)))


@drawn
def test_selection_by_value(draw):
    shape, is_stored = draw.ints(draw.int(0, 3), 1, 4), draw.int(0, 1)
    x = draw.indices(shape, 2) if is_stored else fed(*shape, dtype="int64")
    axis, flags = draw.maybe(draw.axis(len(shape))), draw.indices(draw.near([3]), 1).astype(bool)
    assert_agrees("NonZero", x, exact=is_stored and bool(shape))
    assert_agrees("Unique", x, axis=axis, outputs=4, exact=is_stored)
    assert_agrees("Compress", x, flags, axis=axis)


@drawn
def test_non_max_suppression(draw):
    batch, classes, count = draw.ints(3, 1, 3)
    boxes = draw.indices(draw.near([batch, count, 4]), 3).astype("float32")
    scores = draw.indices(draw.near([batch, classes, count]), 9).astype("float32")
    limits = ints([draw.int(0, 3)]), np.float32([draw.mostly(0.31, 1.5)]), np.float32([0.5])
    assert_agrees(
        "NonMaxSuppression", boxes, scores, *map(draw.maybe, limits), center_point_box=draw.int(0, 1), exact=False
    )
    assert_agrees("NonMaxSuppression", Fed(boxes), Fed(scores), *limits, exact=False)


@drawn
def test_reverse_sequence(draw):
    shape, time = draw.shape(2), draw.int(0, 1)
    lengths = abs(draw.indices(draw.near([shape[1 - time]]), shape[time]))
    assert_agrees(
        "ReverseSequence", fed(*draw.near(shape)), lengths, time_axis=time, batch_axis=draw.mostly(1 - time, time)
    )


@drawn
def test_strings(draw):
    shape = draw.shape(0, 2)
    a, b = (fed(*sizes, dtype=object, fill="a b") for sizes in (shape, draw.broadcastable(shape)))
    assert_agrees("StringConcat", a, b)
    assert_agrees("RegexFullMatch", a, pattern="a.*")
    assert_agrees("StringSplit", a, maxsplit=draw.maybe(1), outputs=2, exact=False)
    stopwords = draw.maybe(["a b"])
    assert_agrees(
        "StringNormalizer",
        a,
        stopwords=stopwords,
        locale="C",
        exact=not stopwords,
        may_miss=["greater than 0", "C > 0"],
    )


@drawn
def test_tf_idf(draw):
    grams = {"min_gram_length": draw.mostly(1, 0, 3), "max_gram_length": draw.mostly(2, 3), "max_skip_count": 0}
    pool = {"ngram_counts": [0, 2], "ngram_indexes": draw.ints(3, 0, 6), "pool_int64s": [1, 2, 1, 2]}
    assert_agrees("TfIdfVectorizer", fed(*draw.ints(draw.int(0, 3), 1, 4), dtype="int64"), mode="TF", **grams, **pool)
