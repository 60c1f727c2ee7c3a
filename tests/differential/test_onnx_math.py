import numpy as np
from support.draws import drawn
from support.runtime import assert_agrees, fed, ints

# Refused only where the operand is stored in the model.
STORED_ONLY = ("must be scalar", "must be a scalar", "size input must be greater than 0")


@drawn
def test_unary(draw):
    op = draw.pick("Abs", "Relu", "Erf", "IsNaN", "IsInf", "Gelu", "Sign", "HardSwish", "Mish", "Shrink")
    assert_agrees(op, fed(*draw.shape(), dtype=draw.mostly("float32", "bool")))


@drawn
def test_binary(draw):
    op, shape = draw.pick("Add", "Div", "Pow", "Equal", "Less", "Mod", "BitwiseAnd", "GreaterOrEqual"), draw.shape()
    a, b = (fed(*draw.broadcastable(shape), dtype=draw.mostly("int32", "int64")) for _ in range(2))
    assert_agrees(op, a, b, opset=draw.pick(18, 21))


@drawn
def test_mod(draw):
    x = fed(3, dtype=draw.pick("float32", "int64"))
    assert_agrees("Mod", x, x, fmod=draw.int(0, 2))


@drawn
def test_variadic(draw):
    shape = draw.shape()
    operands = [fed(*draw.broadcastable(shape)) for _ in range(draw.int(1, 3))]
    assert_agrees(draw.pick("Sum", "Min", "Max", "Mean"), *operands, opset=draw.pick(7, 8, 13))


@drawn
def test_where(draw):
    shape = draw.shape()
    assert_agrees("Where", *(fed(*draw.broadcastable(shape), dtype=d) for d in ("bool", "float32", "float32")))


@drawn
def test_prelu(draw):
    shape = draw.shape()
    assert_agrees("PRelu", fed(*shape), fed(*draw.broadcastable(shape)))


@drawn
def test_clip(draw):
    assert_agrees("Clip", fed(*draw.shape()), *(draw.maybe(draw.single(limit, "float32")) for limit in (0, 6)))


@drawn
def test_dropout(draw):
    x, ratio = fed(*draw.shape()), draw.single(draw.mostly(0.5, 1, -1), "float32")
    assert_agrees(
        "Dropout",
        x,
        draw.maybe(ratio),
        draw.maybe(draw.single(draw.int(0, 1), "bool")),
        outputs=2,
        may_miss=["ratio must be in"],
    )
    assert_agrees("Dropout", x, outputs=2, opset=10)


@drawn
def test_casts(draw):
    x = fed(*draw.shape())
    assert_agrees(draw.pick("Cast", "BitCast"), x, to=draw.pick(1, 2, 6, 7, 9, 10, 12), opset=26)
    assert_agrees("CastLike", x, fed(2, dtype=draw.pick("int8", "float16")))


@drawn
def test_reduce(draw):
    op, shape = draw.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2", "ReduceProd"), draw.shape()
    axes, keepdims = draw.axes(len(shape)), draw.int(0, 1)
    common = {"keepdims": keepdims, "may_miss": ["rank was 0"], "exact": bool(shape) or not axes}
    assert_agrees(op, fed(*shape), axes=axes or None, opset=11, **common)
    assert_agrees(op, fed(*shape), draw.maybe(ints(axes)), noop_with_empty_axes=draw.int(0, 1), **common)


@drawn
def test_arg_extreme(draw):
    shape = draw.shape()
    assert_agrees(draw.pick("ArgMax", "ArgMin"), fed(*shape), axis=draw.axis(len(shape)), keepdims=draw.int(0, 1))


@drawn
def test_softmax(draw):
    op, shape = draw.pick("Softmax", "LogSoftmax", "Hardmax"), draw.ints(draw.int(0, 4), 1, 4)
    assert_agrees(op, fed(*shape), axis=draw.maybe(draw.axis(len(shape))), opset=draw.pick(9, 11, 13))


@drawn
def test_cumulative(draw):
    op, shape = draw.pick("CumSum", "CumProd"), draw.shape()
    assert_agrees(op, fed(*shape), draw.single(draw.axis(len(shape))), reverse=draw.mostly(1, 0, 2), opset=26)


@drawn
def test_trilu(draw):
    assert_agrees("Trilu", fed(*draw.shape(1)), draw.maybe(draw.single(draw.int(-3, 3))))


@drawn
def test_matmul(draw):
    batch, (m, k, n) = draw.shape(0, 2), draw.shape(3, 3)
    a, b = ([*draw.broadcastable(batch), *matrix] for matrix in ((m, k), (k, n)))
    assert_agrees("MatMul", fed(*draw.near(draw.pick(a, a, [k]))), fed(*draw.near(draw.pick(b, b, [k]))))


@drawn
def test_gemm(draw):
    (m, k, n), (ta, tb) = draw.shape(3, 3), draw.ints(2, 0, 1)
    a, b = fed(*draw.near((k, m) if ta else (m, k))), fed(*draw.near((n, k) if tb else (k, n)))
    assert_agrees("Gemm", a, b, draw.maybe(fed(*draw.broadcastable([m, n]))), transA=ta, transB=tb)


@drawn
def test_det(draw):
    assert_agrees("Det", fed(*draw.near([*draw.shape(0, 2), *[draw.int(1, 3)] * 2])))


@drawn
def test_einsum(draw):
    sizes, batch = {label: draw.int(1, 4) for label in "ijkB"}, draw.ints(draw.int(0, 2), 1, 3)
    elides = draw.pick(False, False, True)
    terms = ["".join(draw.pick(*sizes) for _ in range(draw.int(0, 3))) for _ in range(draw.int(1, 3))]
    shapes = [draw.near([*batch * elides, *(draw.mostly(sizes[label], 1) for label in term)]) for term in terms]
    kept = "".join(label for label in sizes if label in "".join(terms) and draw.int(0, 1)) + draw.mostly("", "i", "z")
    dots = "..." * elides
    equation = ",".join(dots + term for term in terms) + draw.pick(
        "", *[f" -> {draw.mostly(dots, '', '...')}{kept}"] * 2
    )
    assert_agrees("Einsum", *(fed(*shape) for shape in shapes), equation=equation or "->", may_miss=["upper-cased"])


@drawn
def test_losses(draw):
    shape = draw.ints(draw.int(2, 4), 1, 4)
    labels = abs(draw.indices(draw.near([shape[0], *shape[2:]]), shape[1] - 1))
    op, outputs = draw.pick(("NegativeLogLikelihoodLoss", 1), ("SoftmaxCrossEntropyLoss", 2))
    weights, reduction = draw.maybe(fed(*draw.near([shape[1]]))), draw.pick("none", "sum", "mean", "total")
    assert_agrees(op, fed(*shape), labels, weights, outputs=outputs, reduction=reduction)


@drawn
def test_stft(draw):
    frame, signal = draw.int(1, 8), fed(*draw.near([2, draw.int(4, 20), draw.pick(1, 1, 2)]))
    window, length = fed(*draw.near([frame])), draw.single(frame)
    framing = draw.pick((window, None), (None, length), (window, length))
    assert_agrees(
        "STFT", signal, draw.single(draw.int(1, 4)), *framing, onesided=draw.maybe(draw.int(0, 1)), may_miss=STORED_ONLY
    )


@drawn
def test_dft(draw):
    shape = [*draw.ints(draw.int(2, 3), 1, 6), draw.mostly(draw.int(1, 2), 3)]
    x, length, axis = fed(*shape), draw.maybe(draw.single(draw.int(0, 8))), draw.axis(len(shape))
    flags = {"onesided": draw.int(0, 1), "inverse": draw.int(0, 1), "may_miss": STORED_ONLY}
    assert_agrees("DFT", x, length, axis=draw.maybe(axis), opset=17, **flags)
    assert_agrees("DFT", x, length, draw.maybe(ints(axis)), **flags)


@drawn
def test_signal_constants(draw):
    op, dtype = draw.pick("HannWindow", "HammingWindow", "BlackmanWindow"), draw.maybe(draw.pick(1, 11))
    assert_agrees(op, draw.single(draw.int(-1, 9)), output_datatype=dtype, may_miss=STORED_ONLY)
    counts = draw.single(draw.int(0, 8)), draw.single(draw.int(8, 17)), draw.single(8000)
    assert_agrees(
        "MelWeightMatrix", *counts, np.float32(0), np.float32(2000), output_datatype=dtype, may_miss=STORED_ONLY
    )


@drawn
def test_mel_edges(draw):
    edges = np.float32(draw.pick(0, 20, -300)), np.float32(draw.pick(2000, 4000, 4500, 8000))
    assert_agrees("MelWeightMatrix", ints(4), ints(draw.int(8, 17)), ints(8000), *edges)
