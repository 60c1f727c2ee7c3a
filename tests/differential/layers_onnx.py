"""Makers of valid normalisation, recurrent, attention and quantised nodes of ai.onnx."""

from support.near_misses import call, stored
from support.runtime import fed, ints

SCALE, ZERO = stored(), stored(dtype="uint8")


def batch_normalization(pick):
    shape, opset = pick((2, 3), (2, 3, 4), (1, 3, 4, 5), (4,)), pick(7, 9, 15)
    weights = [stored(*shape[1:2] or (1,))] * 4
    if opset == 7 and len(shape) > 2:
        return call("BatchNormalization", fed(*shape), *[stored(*shape[1:])] * 4, spatial=0, opset=opset)
    if opset == 15 and pick(False, True):
        return call("BatchNormalization", fed(*shape), *weights, training_mode=1, outputs=3, opset=opset)
    return call("BatchNormalization", fed(*shape), *weights, opset=opset)


def instance_normalization(pick):
    return call("InstanceNormalization", fed(2, 3, *pick((4,), (4, 5))), stored(3), stored(3))


def group_normalization(pick):
    x = fed(2, 6, *pick((4,), (4, 5)))
    return call("GroupNormalization", x, stored(6), stored(6), num_groups=pick(1, 2, 3))


def layer_normalization(pick):
    shape = pick((2, 3), (2, 3, 4))
    axis = pick(*range(-len(shape), len(shape)))
    x, weights = fed(*shape), stored(*shape[axis:])
    return pick(
        call("LayerNormalization", x, weights, weights, axis=axis, outputs=pick(1, 3), opset=pick(12, 17)),
        call("RMSNormalization", x, weights, axis=axis, opset=23),
        call("SimplifiedLayerNormalization", x, weights, axis=axis),
    )


def rescaling(pick):
    return pick(
        call("LpNormalization", fed(2, 3), axis=pick(-2, 0, 1), p=pick(1, 2)),
        call("MeanVarianceNormalization", fed(2, 3, 4, 5), opset=pick(8, 9, 13)),
        call("MeanVarianceNormalization", fed(2, 3), axes=pick([0], [-1, 0])),
        call("LRN", fed(2, 3, 4, 5), size=pick(1, 3)),
    )


def recurrent(pick):
    op, gates = pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction, count = pick(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    weights = stored(count, gates * 5, 4), stored(count, gates * 5, 5), stored(count, gates * 10)
    operands = [fed(6, 3, 4), *weights, stored(3, dtype="int32", fill=pick(2, 6)), fed(count, 3, 5)]
    operands += [fed(count, 3, 5), stored(count, 15)] if op == "LSTM" else []
    given = operands[: pick(3, len(operands), len(operands))]
    return call(op, *given, hidden_size=5, direction=direction, outputs=3 if op == "LSTM" else 2, opset=pick(7, 14, 22))


def attention(pick):
    heads, shared, past, opset = 4, pick(1, 2, 4), pick(0, 7), pick(23, 24)
    sizes = (heads, 3, 8), (shared, 5, 8), (shared, 5, 6)
    if pick(False, True):
        operands, counts = [fed(2, *size) for size in sizes], {}
    else:
        operands = [fed(2, length, count * width) for count, length, width in sizes]
        counts = {"q_num_heads": heads, "kv_num_heads": shared}
    operands.append(pick(None, fed(*pick((), (4,), (2, 1), (2, 4)), 3, 5 + past)))
    if past:
        operands += [fed(2, shared, past, 8), fed(2, shared, past, 6)]
    elif opset > 23:
        operands += pick([], [None, None, pick(fed(2, dtype="int64"), ints([0, 5]))])
    return call("Attention", *operands, outputs=pick(3, 4) if past else 1, opset=opset, **counts)


def rotary_embedding(pick):
    rotated = pick(0, 4)
    x, heads = pick((fed(2, 3, 5, 8), None), (fed(2, 5, 24), 3))
    rows, ids = pick(((2, 5), None), ((9,), stored(2, 5, dtype="int64", fill=8)))
    cache = stored(*rows, (rotated or 8) // 2)
    return call("RotaryEmbedding", x, cache, cache, ids, num_heads=heads, rotary_embedding_dim=rotated, opset=23)


def tensor_scatter(pick):
    indices, mode = pick(None, ints([0, 4]), fed(2, dtype="int64")), pick("linear", "circular")
    return call("TensorScatter", fed(2, 3, 6, 4), fed(2, 3, 2, 4), indices, axis=pick(2, -2), mode=mode, opset=24)


def linear_conversion(pick):
    op, dtype = pick(("QuantizeLinear", "float32"), ("DequantizeLinear", "int8"))
    shape, options = pick(
        (pick((), (1,)), {"opset": pick(10, 13, 21)}),
        ((5,), {"axis": pick(1, -2), "opset": pick(13, 21)}),
        ((2, 3, 4), {"axis": pick(1, -2), "block_size": 2}),
    )
    return call(op, fed(2, 5, 4, dtype=dtype), stored(*shape), pick(None, stored(*shape, dtype="int8")), **options)


def dynamic_quantize(pick):
    return call("DynamicQuantizeLinear", fed(*pick((), (2, 3))), outputs=3)


def quantized_conv(pick):
    group, each = pick(1, 2), pick((), (6,))
    x, weights = fed(2, 4, 5, 5, dtype="uint8"), stored(6, 4 // group, 3, 3, dtype="uint8")
    zeros, bias = stored(*each, dtype="uint8"), stored(6, dtype="int32")
    return pick(
        call("ConvInteger", x, weights, ZERO, ZERO, group=group),
        call("QLinearConv", x, SCALE, ZERO, weights, stored(*each), zeros, SCALE, ZERO, bias, group=group),
    )


def quantized_operands(pick):
    """Two matrices to multiply, and the second one's scale and zero point."""
    batch = pick((), (2,))
    each = pick((), (5,) if not batch else (*batch, 1, 5))
    return fed(2, 3, 4, dtype="uint8"), stored(*batch, 4, 5, dtype="uint8"), stored(*each), stored(*each, dtype="uint8")


def quantized_matmul(pick):
    a, b, scale, zero = quantized_operands(pick)
    return pick(
        call("MatMulInteger", a, b, ZERO, zero), call("QLinearMatMul", a, SCALE, ZERO, b, scale, zero, SCALE, ZERO)
    )


MAKERS = (
    *(batch_normalization, instance_normalization, group_normalization, layer_normalization, rescaling, recurrent),
    *(attention, rotary_embedding, tensor_scatter),
    *(linear_conversion, dynamic_quantize, quantized_conv, quantized_matmul),
)
