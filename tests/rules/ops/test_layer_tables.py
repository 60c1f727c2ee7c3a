"""Layers that onnxruntime's CPU provider cannot run, held to the text of their schemas, and limits on dynamic sizes."""

import pytest
from support.models import alarms, checked, shape

MS = "com.microsoft."
LINEAR = "LinearAttention<q_num_heads=4, kv_num_heads=2"
GROUP_NORM = "GroupNorm<groups=2, activation=1"
SPARSE = f"{MS}SparseAttention<num_heads=4, kv_num_heads=2, sparse_block_size=16>"
PAGED = f"{MS}PagedAttention<num_heads=4, kv_num_heads=2>"
PACKED_MHA = f"{MS}PackedMultiHeadAttention<num_heads=2>"
FP4 = f"{MS}MatMulBlockQuantizedFp4Weight"
VARLEN = f"{MS}VarlenCausalConvWithState"
NBITS = f"{MS}MatMulNBits<K=64, N=4, "
FLEX = "ai.onnx.preview.FlexAttention"
GGUF = 'DequantizePacked<format="gguf:q4_0", shape='
PAGES = "float16[9,16,2,8] float16[9,16,2,8] int32[3] int32[2] int32[2,4]"

# Operator, operands (`-` is one left out; float is the default type), and the shapes of its outputs.
VALID = [
    ("LSTM<hidden_size=5, layout=1>", "[N,T,4] [1,20,4] [1,20,5] - - [N,1,5]", "N,T,1,5 N,1,5 N,1,5"),
    ('GRU<direction="bidirectional">', "[T,N,4] [2,15,4] [2,15,5]", "T,2,N,5 2,N,5"),
    ("LRN<size=2>", "[N,3,8]", "N,3,8"),
    ("Attention", "[N,4,S,8] [N,2,S,8] [N,2,S,6] bool[N,1,1,1] [N,2,P,8] [N,2,P,6]", "N,4,S,6 N,2,S+P,8 N,2,S+P,6"),
    ("Attention", "[1,4,3,8] [1,2,9,8] [1,2,9,8] [3,7]", "1,4,3,8"),
    (f'{LINEAR}, update_rule="gated">', "[N,T,32] [N,T,16] [N,T,10] - [N,T,16]", "N,T,20 N,2,8,5 N,T,2,8,5"),
    (
        'LinearAttention<q_num_heads=2, kv_num_heads=2, v_num_heads=6, update_rule="linear">',
        "[1,T,8] [1,T,8] [1,T,30]",
        "1,T,30 1,6,4,5",
    ),
    ("CausalConvWithState<dilation=2>", "[N,3,T] [3,1,4] [3]", "N,3,T N,3,6"),
    ("GroupedMatMul<transB=1>", "[M,4] [3,5,4] int64[M,2] [3,5]", "M,2,5"),
    ("SwiGLU", "[N,4] [N,4]", "N,4"),
    (f"{GGUF}[2,32]>", "uint8[36]", "2,32"),
    (
        f"{FLEX}<score_mod = m (float[N,4,3,5] s) => (float[N,4,3,5] t) {{t = Neg(s)}}>",
        "[N,4,3,8] [N,2,5,8] [N,2,5,6]",
        "N,4,3,6",
    ),
    (f"{MS}{GROUP_NORM}>", "[N,H,W,6] [6] [6]", "N,H,W,6"),
    (f"{MS}Skip{GROUP_NORM}>", "[N,H,W,6] [6] [6] [N,6] [6]", "N,H,W,6 N,H,W,6"),
    (f"{MS}BiasAdd", "[N,S,6] [6] [N,S,6]", "N,S,6"),
    (f"{MS}BiasSplitGelu", "[N,S,6] [6]", "N,S,3"),
    (f"{MS}SwiGLU", "[N,6]", "N,3"),
    (f"{MS}GemmFastGelu", "[N,S,4] [4,6] [6]", "N,S,6"),
    (f"{MS}NhwcConv", "[N,8,8,3] [5,2,2,3] [5]", "N,7,7,5"),
    (f"{MS}NhwcFusedConv", "float16[N,8,8,3] float16[5,3,2,2]", "N,7,7,5"),
    (f"{MS}QLinearReduceMean<axes=[1], keepdims=0>", "uint8[N,3,4] [] uint8[] [] uint8[]", "N,4"),
    (f"{MS}QLinearSoftmax<opset=13>", "uint8[N,3] [] uint8[] [] uint8[]", "N,3"),
    (f"{MS}MultiHeadAttention<num_heads=2>", "[N,S,2,3,4]", "N,S,8"),
    (f"{MS}MultiHeadAttention<num_heads=2>", "[N,S,8] [N,T,2,2,4]", "N,S,8"),
    (
        f"{MS}DecoderMaskedSelfAttention<num_heads=2, past_present_share_buffer=1>",
        "[N,1,5] [5,24] [24] - [2,N,2,9,4] - int32[1]",
        "N,1,8 2,N,2,9,4",
    ),
    (f"{MS}LongformerAttention<num_heads=2, window=4>", "[N,S,8] [8,24] [24] [N,S] [8,24] [24] int32[N,S]", "N,S,8"),
    (f"{MS}LongformerAttention<num_heads=2, window=4>", "[N,S,8] [3,8,8] [40] [N,S] [3,8,8] [8] int32[N,S]", "N,S,8"),
    (f"{MS}BiasSoftmax<axis=3, is_inner_broadcast=1>", "[N,2,S,S] [N,1,1,S]", "N,2,S,S"),
    (f"{MS}MatMulBlockQuantizedFp8Weight", "float16[N,S,200] float8e4m3fn[5,200] [5,2] [] float16[5]", "N,S,5"),
    (FP4, "float16[N,32] uint8[5,16] uint8[5,2] [] [] float16[5]", "N,5"),
    (f"{MS}GatedRelativePositionBias<num_heads=2>", "[N,S,8] [8] [1,2,S,S] [4,6] [6] [1,2,1,1]", "N,2,S,S"),
    (f"{MS}GatedRelativePositionBias<num_heads=2>", "[T,8] [8] [1,2,S,S] [4,6] [6] [1,2,1,1] int32[N,S]", "N,2,S,S"),
    (f"{MS}QOrderedGelu", "int8[N,8] [] []", "N,8"),
    (f"{MS}QOrderedLayerNormalization", "int8[N,S,8] [] [8] [8] []", "N,S,8"),
    (
        f"{MS}QOrderedMatMul<order_A=1, order_B=0, order_Y=1>",
        "int8[N,S,8] [] int8[8,6] [6] [] [6] int8[N,S,6] []",
        "N,S,6",
    ),
    (
        f"{MS}QOrderedAttention<num_heads=2, order_input=1, order_weight=0, order_output=1>",
        "int8[N,S,5] [] [] [] [] int8[5,8] int8[5,8] int8[5,8] [8] [8] [8] [8] [8] [8] [] [] []",
        "N,S,8",
    ),
    (VARLEN, "[T,6] [6,1,2] int32[3] - [2,6,1] - [T,2,6] [T,1]", "T,6 2,6,1"),
    (f"{MS}RemovePadding", "[N,S,8] int32[N]", "?,8 N,S N+1 1"),
    (f"{MS}RestorePadding", "[T,8] int32[N,S]", "N,S,8"),
    (f"{MS}PackedAttention<num_heads=2>", "[T,5] [5,24] [24] int32[2,S] int32[3]", "T,8"),
    (PACKED_MHA, "[T,8] [T,8] [T,6] [22] int32[2,S] int32[3]", "T,6"),
    (PACKED_MHA, "[T,2,3,4] - - - int32[2,S] int32[3]", "T,8"),
    (PAGED, f"float16[T,64] - - {PAGES}", "T,32 9,16,2,8 9,16,2,8"),
    (
        SPARSE,
        "[N,S,128] - - [N,2,32,16] [N,2,32,16] int32[2,3] int32[2,3] int32[] int32[N]",
        "N,S,64 N,2,32,16 N,2,32,16",
    ),
    (f"{MS}RelativePositionBias<max_distance=8>", "[32,4] int64[] int64[]", "1,4,?,?"),
    (f"{MS}MatMulNBits<K=32, N=5, block_size=16>", "[N,32] uint8[0,0,0] [0]", "N,5"),
    (
        f"{MS}GroupQueryAttention<num_heads=4, kv_num_heads=2, sliding_window_cache=1, local_window_size=4>",
        "[1,S,128] - - [1,2,4,16] [1,2,4,16] int32[1] int32[]",
        "1,S,64 1,2,4,16",
    ),
    (
        f"{MS}GroupQueryAttention<num_heads=4, kv_num_heads=2, kv_cache_bit_width=4>",
        "[1,S,128] - - uint8[1,2,P,8] uint8[1,2,P,8] int32[1] int32[]",
        "1,S,64 1,2,?,8",
    ),
]
# Operator, operands, and the one alarm.
INVALID = [
    ("LSTM<hidden_size=5, layout=1>", "[2,7,4] [1,20,4] [1,20,5] - - [2,2,5]", "dim-mismatch"),
    ('RNN<hidden_size=5, activations=["Swish"]>', "[7,2,4] [1,5,4] [1,5,5]", "attribute-value"),
    ("BatchNormalization", "[N,8,8,3] [3] [3] [3] [3]", "channel-mismatch"),
    ("MeanVarianceNormalization", "[2,3,4]", "spec-violation"),
    ("QuantizeLinear<output_dtype=3>", "[4] [] uint8[]", "dtype-mismatch"),
    ("Attention", "[1,4,3,8] [1,2,9,8] [1,2,9,8] [3,10]", "dim-mismatch"),
    (f'{LINEAR}, update_rule="linear">', "[1,3,32] [1,3,16] [1,3,10] - [1,3,2]", "arity"),
    (f'{LINEAR}, update_rule="linear">', "[1,3,32] [1,3,8] [1,3,10]", "dim-mismatch"),
    (f'{LINEAR}, update_rule="delta">', "[1,3,32] [1,3,16] [1,3,10] - - [1,3,4]", "dim-mismatch"),
    ("CausalConvWithState", "[1,3,5] [3,1,4] - [1,3,4]", "dim-mismatch"),
    ("GroupedMatMul", "[2,4] [3,5,4] int64[2,2]", "dim-mismatch"),
    ("GeGLU", "[2,4] [1,4]", "dim-mismatch"),
    (f"{GGUF}[2,32]>", "uint8[34]", "dim-mismatch"),
    (f"{GGUF}[4,16]>", "uint8[36]", "not-divisible"),
    (f"{FLEX}<prob_mod = m (s) => (t) {{t = ReduceMax(s)}}>", "[1,4,3,8] [1,2,5,8] [1,2,5,6]", "dim-mismatch"),
    (FLEX, "[1,4,3,8] [1,3,5,8] [1,3,5,6]", "not-divisible"),
    (f"{MS}{GROUP_NORM}, channels_last=0>", "[1,5,4,6] [5] [5]", "not-divisible"),
    (f"{MS}Skip{GROUP_NORM}>", "[2,4,4,6] [6] [6] [2,5]", "dim-mismatch"),
    (f"{MS}BiasSplitGelu", "[1,2,5] [5]", "not-divisible"),
    (f"{MS}NhwcConv", "[1,8,8,3] [5,3,2,2]", "channel-mismatch"),
    (f"{MS}QLinearSoftmax<opset=13, axis=2>", "uint8[2,3] [] uint8[] [] uint8[]", "axis-out-of-range"),
    (f"{MS}SkipLayerNormalization", "[3,5,4] [2,5,4] [4]", "spec-violation"),
    (f"{MS}EmbedLayerNormalization", "int32[2,3] - [7,4] [3,4] - [4] [4] - int32[3]", "rank-mismatch"),
    (f"{MS}GroupQueryAttention<num_heads=4, kv_num_heads=2>", "[1,1,96] - - - - int32[1] int32[]", "not-divisible"),
    (
        f"{MS}GroupQueryAttention<num_heads=4, kv_num_heads=2>",
        "[1,3,128] - - - - int32[1] int32[] - - int64[1,2]",
        "dim-mismatch",
    ),
    (f"{MS}QMoE", "[6,32] [6,4] uint8[4,64,16] [4,63] - uint8[4,32,32] [4,32]", "dim-mismatch"),
    (PACKED_MHA, "[9,8] [9,8] [9,6] - int32[2,5] int32[2]", "dim-mismatch"),
    (PAGED, "float16[7,64] - - float16[9,24,2,8] float16[9,24,2,8] int32[3] int32[2] int32[2,4]", "dim-mismatch"),
    (PAGED, "float16[7,64] - - float16[9,16,2,8] float16[9,16,2,8] int32[3] int32[3] int32[2,4]", "dim-mismatch"),
    (
        f"{MS}LongformerAttention<num_heads=2, window=4>",
        "[1,12,8] [8,24] [24] [1,12] [8,24] [24] int32[1,12]",
        "not-divisible",
    ),
    (f"{MS}BiasSoftmax<axis=3, is_inner_broadcast=1>", "[2,2,3,3] [2,1,1,4]", "broadcast"),
    (f"{MS}MatMulBlockQuantizedFp8Weight", "float16[2,200] float8e4m3fn[5,200] [5,1]", "dim-mismatch"),
    (FP4, "float16[2,16] uint8[5,16] uint8[5,2] []", "dim-mismatch"),
    (f"{MS}RestorePadding", "[7,8] int32[2,3]", "dim-mismatch"),
    (f"{NBITS}block_size=256, bits=2>", "[1,64] uint8[1,1,32] [1]", "dim-mismatch"),
    (f"{NBITS}block_size=32>", "[1,64] uint8[2,4,16] [8]", "dim-mismatch"),
    # WebGPU runs these.
    (f"{NBITS}block_size=256, bits=2>", "[1,64] uint8[1,1,64] [1]", "spec-violation"),
    (f"{NBITS}block_size=32>", "[1,64] uint8[4,32] [8]", "spec-violation"),
    (f"{MS}SkipSimplifiedLayerNormalization", "[2,4,2,8] [2,4,2,8] [8]", "spec-violation"),
    (f"{MS}FastGelu", "[2,3,4] [3,4]", "spec-violation"),
    (PAGED, f"float16[7,32] float16[7,16] float16[7,8] {PAGES}", "dim-mismatch"),
]


def one_node(operator, operands, outputs):
    types = [(f"float{text}" if text[0] == "[" else text).removesuffix("[]") for text in operands.split()]
    names = ['""' if text == "-" else f"x{position}" for position, text in enumerate(types)]
    inputs = ", ".join(f"{text} {name}" for text, name in zip(types, names) if text != "-")
    results = ", ".join(f"y{position}" for position in range(outputs))
    body = f"{results} = {operator}({', '.join(names)})"
    return checked(inputs, body, outputs=results, opset=29, imports=', "ai.onnx.preview" : 1')


@pytest.mark.parametrize(("operator", "operands", "shapes"), VALID)
def test_valid(operator, operands, shapes):
    wanted = shapes.split()
    report = one_node(operator, operands, len(wanted))
    assert alarms(report) == []
    assert [shape(report, f"y{position}").replace(" ", "") for position in range(len(wanted))] == wanted


@pytest.mark.parametrize(("operator", "operands", "rule"), INVALID)
def test_invalid(operator, operands, rule):
    assert alarms(one_node(operator, operands, 2 if operator.startswith(("Linear", "Causal")) else 1)) == [rule]


def test_position_table_limits_the_sequence():
    report = one_node(f"{MS}EmbedLayerNormalization", "int32[N,S] - [99,4] [512,4] - [4] [4]", 1)
    assert report.accepts == ("S <= 512",)


def test_mask_may_not_outgrow_past_and_new_keys():
    report = one_node("Attention", "[1,2,1,8] [1,2,1,8] [1,2,1,8] [1,T] [1,2,7,8] [1,2,7,8]", 3)
    assert report.accepts == ("T <= 8",)
