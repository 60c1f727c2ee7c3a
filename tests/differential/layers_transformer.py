"""Makers of valid com.microsoft nodes that transformers are built of."""

import numpy as np
from support.near_misses import contrib, stored
from support.runtime import Fed, fed


def int32(*shape, fill=1):
    return fed(*shape, dtype="int32", fill=fill)


def activations(pick):
    x = fed(*pick((4,), (2, 3, 4)))
    return pick(
        contrib(pick("Gelu", "QuickGelu"), x),
        contrib(pick("BiasGelu", "FastGelu"), x, stored(4)),
        contrib("ScaledSiLU", x, stored()),
        contrib("GatedAdd", x, x, fed(*x.array.shape[:-1], 1)),
        contrib("GatedRMSNorm", x, stored(2), x),
    )


def skip_normalization(pick):
    x, skip = pick(((2, 3, 4), pick((2, 3, 4), (1, 3, 4), (3, 4))), ((3, 4), (3, 4)))
    op, count = pick(("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2))
    return contrib(op, fed(*x), fed(*skip), *[stored(4)] * count, outputs=pick(1, 4))


def embed_normalization(pick):
    def operands(dtype):
        tables = [stored(*rows, 4, dtype=dtype) for rows in ((7,), (3,), (2,), (), ())]
        return int32(2, 3, fill=0), int32(2, 3, fill=0), *tables, int32(2, 3)

    positions = pick(None, stored(pick(1, 2), 3, dtype="int32"))
    return pick(
        contrib("EmbedLayerNormalization", *operands("float32"), positions, outputs=pick(2, 3)),
        contrib(
            "QEmbedLayerNormalization", *operands("uint8"), *[stored()] * 5, *[stored(dtype="uint8")] * 5, outputs=2
        ),
    )


def projected_attention(pick):
    past = pick(0, 7)
    sizes = None if past else pick(None, [8, 8, 12])
    mask = pick(None, int32(2), int32(4), int32(2, 3 + past), int32(2, 3, 3 + past))
    columns, cache = sum(sizes or [24]), fed(2, 2, 4, past, 2) if past else None
    bias = None if past else pick(None, fed(pick(1, 2), pick(1, 4), 3, 3))
    operands = fed(2, 3, 5), stored(5, columns), stored(columns), mask, cache, bias
    return contrib("Attention", *operands, num_heads=4, qkv_hidden_sizes=sizes, outputs=2 if past else 1)


def quantized_attention(pick):
    each, past = pick((), (24,)), pick(0, 7)
    operands = fed(2, 3, 5, dtype="uint8"), stored(5, 24, dtype="uint8"), stored(24), stored(), stored(*each)
    zeros, cache = (stored(dtype="uint8"), stored(*each, dtype="uint8")), fed(2, 2, 4, past, 2) if past else None
    return contrib("QAttention", *operands, int32(2, 3 + past), *zeros, cache, num_heads=4, outputs=2)


def multi_head_attention(pick):
    past, is_split = pick((0, False), (7, False), (0, True))
    pair = (fed(2, 4, 5, 2), fed(2, 4, 5, 2)) if is_split else (fed(2, 5, 8), fed(2, 5, 8 if past else pick(8, 12)))
    bias = pick(None, stored(24 if is_split else 16 + pair[1].array.shape[2]))
    masks = pick(None, int32(2), int32(2, 5 + past), int32(2, 3, 5 + past)), pick(None, fed(1, 4, 3, 5 + past))
    caches = [fed(2, 4, past, 2)] * 2 if past else []
    outputs = 3 if past else 1
    return contrib("MultiHeadAttention", fed(2, 3, 8), *pair, bias, *masks, *caches, num_heads=4, outputs=outputs)


def decoder_attention(pick):
    if pick(False, True):
        return contrib(
            "DecoderMaskedMultiHeadAttention", fed(2, 1, 8), *[fed(2, 4, 5, 2)] * 2, int32(2, 5), num_heads=4
        )
    operands = *[fed(2, 1, 8)] * 3, int32(2, 4), None, *[fed(2, 4, 7, 2)] * 2, stored(1, dtype="int32", fill=3)
    return contrib("DecoderMaskedMultiHeadAttention", *operands, num_heads=4, past_present_share_buffer=1, outputs=3)


def group_query_attention(pick):
    batch, new, past, total = pick((2, 1, 6, 7), (1, 3, 4, 7), (2, 3, 9, 3), (2, 1, 9, 7), (2, 3, None, 3))
    inputs = pick((fed(batch, new, 128), None, None), (fed(batch, new, 64), *[fed(batch, new, 32)] * 2))
    lengths = stored(batch, dtype="int32", fill=total - 1), np.array(total, "int32")
    rotary = pick(None, stored(total, 8))
    extras = pick((), (stored(batch, new, dtype="int64", fill=0), fed(1, 4, new, total), stored(4)))
    operands = *inputs, *[past and fed(batch, 2, past, 16)] * 2, *lengths, rotary, rotary, *extras
    rotates = int(rotary is not None)
    return contrib("GroupQueryAttention", *operands, num_heads=4, kv_num_heads=2, do_rotary=rotates, outputs=3)


def rotary_embedding(pick):
    x, rotated = pick(fed(2, 3, 5, 8), fed(2, 5, 24)), pick(0, 4)
    caches, angles = [stored(9, (rotated or 8) // 2)] * 2, (rotated or 8) // 2
    options = {"rotary_embedding_dim": rotated, "num_heads": 3}
    ids = pick(stored(1, dtype="int64", fill=4), stored(2, 5, dtype="int64", fill=8), fed(2, 5, dtype="int64", fill=0))
    every = stored(3, 2, 5, dtype="int64", fill=8)
    return pick(
        contrib("RotaryEmbedding", x, ids, *caches, **(options if rotated else pick(options, {}))),
        contrib("MRotaryEmbedding", x, every, *caches, mrope_section=[angles - 2, 1, 1], **options),
    )


def linear_attention(pick):
    (queries, keys), rule = pick((4, 2), (2, 2), (1, 1)), pick("linear", "gated", "delta", "gated_delta")
    decay = fed(2, 3, pick(2, 8)) if "gated" in rule else None
    beta = fed(2, 3, pick(1, 2)) if "delta" in rule else None
    operands = fed(2, 3, 4 * queries), fed(2, 3, 4 * keys), fed(2, 3, 10), fed(2, 2, 4, 5), decay, beta
    return contrib("LinearAttention", *operands, q_num_heads=queries, kv_num_heads=2, update_rule=rule, outputs=2)


def state_layers(pick):
    dilation, gate = pick(1, 2), fed(2, 3, 4)
    operands = fed(2, 3, 5), stored(3, 1, 4), stored(3), fed(2, 3, 3 * dilation)
    last = fed(2, 5, 3, 2), stored(6, 1, 4), stored(6), fed(2, 3 * dilation, 3, 2)
    return pick(
        contrib("CausalConvWithState", *operands, dilation=dilation, outputs=2),
        contrib("CausalConvWithState", *last, dilation=dilation, channels_last=1, outputs=2),
        contrib("LinearAttentionGate", gate, stored(4), stored(4), gate, outputs=2),
    )


def packed_convolution(pick):
    dilation, capacity = pick(1, 2), pick(0, 2)
    offsets, counts = np.array([0, 3, 7], "int32"), int32(2) if capacity else None
    operands = fed(7, 5), stored(5, 1, 4), offsets, pick(None, stored(5)), fed(2, 5, 3 * dilation), counts
    options = {"dilation": dilation, "state_update_capacity": capacity, "outputs": 3 if capacity else 2}
    return contrib("VarlenCausalConvWithState", *operands, **options)


def delta_net(pick):
    tokens, offsets = pick(((2, 3), None), ((6,), None), ((6,), Fed(np.array([0, 1, 6], "int32"))))
    projected = pick((fed(*tokens, 2, 7), fed(*tokens, 2, 7), fed(*tokens, 4, 5)), (fed(*tokens, 48), None, None))
    rule, decayed, capacity = pick("linear", "gated", "delta", "gated_delta"), pick((4,), (4, 7)), pick(0, 2)
    decay = fed(*tokens, *decayed) if "gated" in rule else None
    beta = fed(*tokens, 4) if "delta" in rule else None
    activation = pick("none", "qwen") if decay else "none"
    gates = (None, None) if activation == "none" else (stored(4), stored(*decayed))
    operands = *projected, offsets, decay, beta, fed(2, 4, 5, 7), *gates, int32(2) if capacity else None
    options = {"update_rule": rule, "gate_activation": activation, "state_update_capacity": capacity}
    return contrib("GatedDeltaNet", *operands, outputs=3 if capacity else 2, **options)


def quantized_cache(pick):
    kind, scale = pick(("PER_TENSOR", stored(1)), ("PER_CHANNEL", stored(1, 2, 1, 16)))
    bits, dtype = pick((8, "int8"), (4, "uint8"))
    caches = [fed(3, 2, 6, 2 * bits, dtype=dtype)] * 2
    operands = fed(3, 1, 128), None, None, *caches, int32(3, fill=6), np.array(7, "int32"), *[None] * 5, scale, scale
    options = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    return contrib("GroupQueryAttention", *operands, num_heads=4, kv_num_heads=2, outputs=3, **options)


def experts(pick):
    x, router = fed(*pick((6,), (2, 3)), 32), fed(6, 4)
    activation, fusion = pick(("relu", 0), ("swiglu", 1))
    sizes = (64 * (1 + fusion), 32), (32, 64)
    operands = [operand for n, k in sizes for operand in (stored(4, n, k), stored(4, n))]
    return contrib("MoE", x, router, *operands, k=pick(1, 4), activation_type=activation, swiglu_fusion=fusion)


def quantized_experts(pick):
    bits, block = pick(4, 8), pick(None, 16)
    operands, zeros = [fed(6, 32), fed(6, 4)], []
    for n, k in ((128, 32), (32, 64)):
        scales = (n, k // block) if block else (n,)
        operands += [stored(4, n, k * bits // 8, dtype="uint8"), stored(4, *scales), stored(4, n)]
        zeros.append(stored(4, *scales[:-1], scales[-1] * bits // 8, dtype="uint8"))
    options = {"activation_type": "swiglu", "swiglu_fusion": 1, "expert_weight_bits": bits, "block_size": block}
    return contrib("QMoE", *operands, *pick([], [None, None, None, *zeros]), k=2, **options)


MAKERS = (
    *(activations, skip_normalization, embed_normalization, rotary_embedding),
    *(projected_attention, quantized_attention, multi_head_attention, decoder_attention, group_query_attention),
    *(quantized_cache, linear_attention, state_layers, packed_convolution, delta_net, experts, quantized_experts),
)
