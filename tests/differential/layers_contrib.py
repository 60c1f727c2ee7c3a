"""Makers of valid quantised, fused and general nodes of com.microsoft."""

from layers_onnx import SCALE, ZERO, quantized_operands
from support.near_misses import contrib, stored
from support.runtime import fed, ints

PAIR = SCALE, ZERO


def uint8(*shape):
    return fed(*shape, dtype="uint8")


def matmul_n_bits(pick):
    bits, inputs, is_flat = pick(2, 4, 8), pick(48, 40), pick(False, True)

    def table(columns, dtype):
        return stored(*((5 * columns,) if is_flat else (5, columns)), dtype=dtype)

    zeros = pick(None, table((3 * bits + 7) // 8, "uint8"), table(3, "float32") if bits == 4 else None)
    operands = fed(2, 3, inputs), stored(5, 3, 2 * bits, dtype="uint8"), table(3, "float32"), zeros
    groups = pick(None, stored(inputs, dtype="int32")) if bits == 4 else None
    return contrib("MatMulNBits", *operands, groups, stored(5), K=inputs, N=5, bits=bits, block_size=16)


def matmul_bnb4(pick):
    operands = fed(*pick((), (2, 3)), 32), stored(80, dtype="uint8"), stored(10)
    return contrib("MatMulBnb4", *operands, K=32, N=5, block_size=16, quant_type=pick(0, 1))


def gather_block_quantized(pick):
    bits = pick(2, 4, 8)
    zeros = pick(None, stored(5, (3 * bits + 7) // 8, dtype="uint8"))
    operands = stored(5, 6 * bits, dtype="uint8"), fed(2, 3, dtype="int64"), stored(5, 3), zeros
    return contrib(
        "GatherBlockQuantized", *operands, bits=bits, block_size=16, gather_axis=0, quantize_axis=pick(1, -1)
    )


def matmul_to_float(pick):
    a, b, scale, zero = quantized_operands(pick)
    return pick(
        contrib("DynamicQuantizeMatMul", fed(2, 3, 4), b, scale, zero, stored(5)),
        contrib("MatMulIntegerToFloat", a, b, SCALE, scale, ZERO, zero, stored(5)),
        contrib("MatMulInteger16", fed(3, 4, dtype="int16"), stored(4, 5, dtype="int16")),
    )


def quantized_gemm(pick):
    each, transposed = pick((), (5,)), pick(0, 1)
    b = stored(*((5, 4) if transposed else (4, 5)), dtype="uint8"), stored(*each), stored(*each, dtype="uint8")
    return contrib("QGemm", uint8(3, 4), *PAIR, *b, stored(5, dtype="int32"), *pick((), PAIR), transB=transposed)


def quantized_elementwise(pick):
    x, y = (uint8(2, 3), *PAIR), (uint8(*pick((3,), (4, 1, 1))), *PAIR)
    return pick(
        contrib(pick("QLinearAdd", "QLinearMul"), *x, *y, *PAIR),
        contrib(pick("QLinearLeakyRelu", "QLinearSigmoid"), *x, *PAIR),
        contrib("QLinearWhere", fed(2, 1, dtype="bool"), *x, *y, *PAIR),
        contrib("QLinearConcat", *PAIR, *x, *x, axis=pick(-2, 1)),
        contrib("QuantizeLinear", fed(2, 3), stored(3), stored(3, dtype="uint8"), axis=1),
        contrib("DequantizeLinear", *x),
    )


def quantized_windows(pick):
    x, last = (uint8(2, 4, 6, 4), *PAIR), pick(0, 1)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": pick(False, True), "pads": pick(None, [1] * 4)}
    return pick(
        contrib("QLinearGlobalAveragePool", *x, *PAIR, channels_last=last),
        contrib("QLinearAveragePool", *x, *PAIR, channels_last=last, **window),
        contrib("NhwcMaxPool", x[0], **window),
        contrib("QLinearConv", *x, stored(5, 4, 3, 3, dtype="uint8"), *PAIR, *PAIR, channels_last=last),
    )


def quantized_lstm(pick):
    direction, count = pick(("forward", 1), ("bidirectional", 2))
    each, state = pick((count,), (count, 20)), fed(count, 3, 5)
    weights = stored(count, 4, 20, dtype="uint8"), stored(count, 5, 20, dtype="uint8"), stored(count, 40)
    operands = fed(6, 3, 4), *weights, None, state, state, None, *[stored(*each), stored(*each, dtype="uint8")] * 2
    return contrib("DynamicQuantizeLSTM", *operands, hidden_size=5, direction=direction, outputs=3)


def fused_matmul(pick):
    operands, options = [], {}
    for letter, matrix in (("A", (3, 4)), ("B", (4, 5))):
        transposed, moved = options[f"trans{letter}"], options[f"transBatch{letter}"] = pick(0, 1), pick(0, 1)
        first, last = matrix[::-1] if transposed else matrix
        operands.append(fed(*((first, 2) if moved else (2, first)), last))
    return contrib("FusedMatMul", *operands, **options)


def fused(pick):
    convolved = fed(2, 3, 6, 6), stored(5, 3, 3, 3), stored(5), fed(2, 5, 4, 4)
    return pick(
        contrib("FusedGemm", fed(3, 4), stored(5, 4), stored(5), transB=1, activation="Relu"),
        contrib("FusedConv", *convolved, activation="Relu"),
        contrib("TransposeMatMul", fed(4, 3), fed(4, 5), transA=1),
    )


def plain(pick):
    x = fed(2, 3, 3)
    return pick(
        contrib(pick("Inverse", "Trilu"), x),
        contrib("GatherND", x, ints([[1, 2]])),
        contrib("GridSample", fed(2, 3, 4, 4), fed(2, 5, 6, 2)),
        contrib("Pad", x, ints([0, 1, 0, 0, 0, 2])),
        contrib("Range", ints(1), ints(7), pick(None, ints(2))),
        contrib("ExpandDims", x, stored(dtype="int32", fill=pick(-4, 0, 3))),
        contrib("CDist", fed(2, 3), fed(4, 3), metric="euclidean"),
        contrib("DynamicTimeWarping", fed(*pick((), (1,)), 3, 4), exact=False),
        contrib("MurmurHash3", fed(2, 3, dtype="int32"), positive=pick(0, 1)),
        contrib("UnfoldTensor", fed(2, 7), size=2, dim=pick(0, -1), step=pick(1, 3)),
    )


MAKERS = (
    *(matmul_n_bits, matmul_bnb4, gather_block_quantized, matmul_to_float, quantized_gemm, quantized_elementwise),
    *(quantized_windows, quantized_lstm, fused_matmul, fused, plain),
)
