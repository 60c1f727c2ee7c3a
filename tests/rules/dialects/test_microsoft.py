"""The contracts and assumptions of onnxruntime's own operators."""

import numpy as np
import pytest
from support.models import alarms, checked, parse
from support.runtime import run

from gkcheck.checker import check

# As the GenAI builder writes it: both lengths are taken from the attention mask.
DECODER = (
    "float[B,S,128] qkv, float[B,2,P,16] past, int64[B,T] mask",
    """
    counts = ReduceSum<keepdims=0>(mask, one)
    last = Sub(counts, one)
    ends = Cast<to=6>(last)
    length = Shape<start=1>(mask)
    total = Cast<to=6>(length)
    y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(qkv, "", "", past, past, ends, total)
    """,
    "int64[1] one = {1}",
    "y, k, v",
)


def decoder_runs(sizes):
    batch, new, past, total = (sizes[name] for name in "BSPT")
    feeds = {
        "qkv": np.ones((batch, new, 128), "float32"),
        "past": np.ones((batch, 2, past, 16), "float32"),
        "mask": np.ones((batch, total), "int64"),
    }
    return not isinstance(run(parse(*DECODER), feeds), str)


def test_the_contract_of_a_decoder_is_what_runs_with_a_growing_or_a_shared_cache():
    report = checked(*DECODER)
    assert alarms(report) == []
    for sizes in (dict(zip("BSPT", np.add(point, 1).tolist())) for point in np.ndindex(2, 3, 4, 6)):
        assert all(eval(line, {}, sizes) for line in report.accepts) == decoder_runs(sizes), sizes


@pytest.mark.parametrize(
    ("dims", "holds"),
    [
        ({"B": (1, 8), "S": 1, "P": (1, 63)}, True),
        ({"B": (1, 8), "S": 1, "P": 64, "T": (1, 64)}, True),
        ({"B": 1, "S": 1, "P": 64, "T": (1, 66)}, False),
        ({"B": (0, 8), "S": 1}, False),
        ({"B": 1, "S": (0, 8)}, False),
    ],
)
def test_promises_on_a_decoder(dims, holds):
    assert bool(check(parse(*DECODER), dims=dims).proved) == holds


def test_lengths_that_come_from_a_mask_are_assumed():
    assert checked(*DECODER).assumes == ("0 <= seqlens_k < T",)


@pytest.mark.parametrize("last", range(-1, 11))
@pytest.mark.parametrize(("new", "past", "total"), [(3, 4, 7), (1, 9, 7), (3, 0, 3)])
def test_stored_lengths_are_judged(new, past, total, last):
    model = parse(
        f"float[1,{new},128] x, float[1,2,{past},16] p",
        'y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, "", "", p, p, last, total)',
        f"int32[1] last = {{{last}}}, int32 total = {{{total}}}",
    )
    feeds = {"x": np.ones((1, new, 128), "float32"), "p": np.ones((1, 2, past, 16), "float32")}
    assert bool(check(model).errors) == isinstance(run(model, feeds), str)


@pytest.mark.parametrize(
    ("inputs", "node", "assumes"),
    [
        (
            "int32[N,S] ids, float[99,4] words, float[512,4] places, float[4] g, int32[N,S] at",
            'y, m = com.microsoft.EmbedLayerNormalization(ids, "", words, places, "", g, g, "", at)',
            ("0 <= at < 512", "0 <= ids < 99"),
        ),
        (
            "float[N,3,8] x, int64[1] first, float[9,4] c",
            "y = com.microsoft.RotaryEmbedding(x, first, c, c)",
            ("0 <= first < 7",),
        ),
    ],
)
def test_fed_indices_are_assumed(inputs, node, assumes):
    report = checked(inputs, node, dims={"N": (1, 8)})
    assert report.assumes == assumes
    assert report.proved


def test_paged_attention_is_not_proved():
    inputs = "float16[T,64] x, float16[9,16,2,8] pages, int32[3] starts, int32[2] past, int32[2,4] table"
    node = 'y = com.microsoft.PagedAttention<num_heads=4, kv_num_heads=2>(x, "", "", pages, pages, starts, past, table)'
    assert alarms(checked(inputs, node, dims={"T": (2, 8)})) == ["undecided-promise"]


def test_packing_and_unpacking_is_fully_checked():
    body = """
        packed, offsets, starts, longest = com.microsoft.RemovePadding(x, counts)
        attended = com.microsoft.PackedAttention<num_heads=2>(packed, w, b, offsets, starts)
        y = com.microsoft.RestorePadding(attended, offsets)
    """
    report = checked("float[N,S,8] x, int32[N] counts, float[8,24] w, float[24] b", body, dims={"N": (1, 8)})
    assert report.proved
    assert report.tensors["y"].text == "[N, S, 8]"


def test_the_shared_buffer_is_spelled_out_under_the_builders_names():
    inputs = (
        "float[1,sequence_length,128] qkv, float[1,2,past_sequence_length,16] past, int64[1,total_sequence_length] mask"
    )
    assert any(
        "past_sequence_length >= total_sequence_length" in line for line in checked(inputs, *DECODER[1:]).accepts
    )


@pytest.mark.parametrize("offsets", [(3, 9), (3, -1), (3, 3, -1, 0), (-1, 3, 0, 0)])
def test_stored_ends_of_a_mask_are_judged(offsets):
    mask = f"int32[{len(offsets)}] mask = {{{', '.join(map(str, offsets))}}}"
    node = "y = com.microsoft.Attention<num_heads=2>(x, w, b, mask)"
    model = parse("float[2,3,4] x, float[4,12] w, float[12] b", node, mask)
    feeds = {"x": np.ones((2, 3, 4), "float32"), "w": np.ones((4, 12), "float32"), "b": np.ones(12, "float32")}
    assert bool(check(model).errors) == isinstance(run(model, feeds), str)
