import layers_contrib
import layers_onnx
import layers_transformer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.near_misses import near_misses
from support.runtime import Fed, differential

from gkcheck.checker import check

# Refusals of what the operator's specification allows, or of values that only a run sees.
KERNEL_LIMITS = {
    "Attention": ("inconsistent total_sequence_length", "inconsistent q_sequence_length", "attn_mask must be 2D"),
    "LRN": ("NumDimensions() == 4", "size_ % 2 == 1"),
    **dict.fromkeys(("MoE", "QMoE"), ("only supports interleaved SwiGLU",)),
    **dict.fromkeys(("QLinearAdd", "QLinearAveragePool", "QLinearMul"), ("Input data type does not match",)),
}


each_maker = pytest.mark.parametrize("make", [*layers_onnx.MAKERS, *layers_transformer.MAKERS, *layers_contrib.MAKERS])


@each_maker
@differential
@given(random=st.randoms(use_true_random=True))
def test_layer(make, random):
    node = make(lambda *options: random.choice(options))
    if random.random() < 0.25:
        assert not check(node.model()).errors
    else:
        node = random.choice(list(near_misses(node)))
    node.assert_agrees(may_miss=KERNEL_LIMITS.get(node.op, ()))


@each_maker
@settings(differential, max_examples=differential.max_examples // 4)
@given(random=st.randoms(use_true_random=True))
def test_unknown_ranks_raise_no_alarm(make, random):
    node = make(lambda *options: random.choice(options))
    hidden = [Fed(o) if isinstance(o, np.ndarray) and random.random() < 0.3 else o for o in node.operands]
    model = node._replace(operands=hidden).model()
    for value in model.graph.input:
        if random.random() < 0.5:
            value.type.tensor_type.ClearField("shape")
    assert [finding for finding in check(model).findings if finding.severity != "note"] == []
