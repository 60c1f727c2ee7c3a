import layers_contrib
import layers_onnx
import layers_transformer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.draws import drawn
from support.near_misses import emptied, near_misses
from support.runtime import RUNS, Fed, differential

from gkcheck.checker import check

# What the CPU kernels refuse and the specification allows: the node stays open.
KERNEL_LIMITS = {
    "Attention": ("inconsistent total_sequence_length", "inconsistent q_sequence_length", "attn_mask must be 2D"),
    "LRN": ("NumDimensions() == 4", "size_ % 2 == 1"),
}
# What only the CPU kernels refuse, of operators that other providers have too.
CPU_LIMITS = {
    "FastGelu": ("Input 1 is expected to have 1 dimensions",),
    **dict.fromkeys(("MoE", "QMoE"), ("only supports interleaved SwiGLU",)),
    **dict.fromkeys(("QLinearAdd", "QLinearAveragePool", "QLinearMul"), ("Input data type does not match",)),
    **dict.fromkeys(("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"), ("3 or 2 dimensions, got 4",)),
}
CONTRIB_MAKERS = [*layers_transformer.MAKERS, *layers_contrib.MAKERS]

each_maker = pytest.mark.parametrize("make", [*layers_onnx.MAKERS, *CONTRIB_MAKERS])


def assert_agrees(node):
    node.assert_agrees(may_miss=KERNEL_LIMITS.get(node.op, ()), no_verdict=CPU_LIMITS.get(node.op, ()))


@pytest.mark.parametrize("make", CONTRIB_MAKERS)
def test_each_maker_gives_nodes_that_run(make):
    def check_valid(draw):
        node = make(draw.pick)
        before = RUNS[node.op]
        node.assert_agrees()
        assert RUNS[node.op] == before + 1, node
        assert not check(node.model()).coverage.unchecked, node

    drawn(check_valid)()


@each_maker
@differential
@given(random=st.randoms(use_true_random=True))
def test_near_misses(make, random):
    node = make(lambda *options: random.choice(options))
    assert_agrees(random.choice(list(near_misses(node))))


@pytest.mark.parametrize("make", CONTRIB_MAKERS)
@settings(differential, max_examples=differential.max_examples // 2)
@given(random=st.randoms(use_true_random=True))
def test_empty_operands(make, random):
    node = make(lambda *options: random.choice(options))
    assert_agrees(random.choice([*emptied(node)] or [node]))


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
