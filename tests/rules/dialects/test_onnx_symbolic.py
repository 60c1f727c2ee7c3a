"""Shapes as expressions of the inputs' sizes, and the contents that lead to them."""

import pytest
from support.models import checked, parse, result

from gkcheck.checker import check

IMAGE = "float[N,8,H,W] x"
# Inputs, nodes, constants, and the shape of `y`.
SHAPES = {
    "resize by scales": (IMAGE, "y = Resize(x, , s)", "float[4] s = {1, 1, 2, 0.5}", "N,8,2*H,W//2"),
    "resize to another's sizes": (f"{IMAGE}, float[N,8,A,B] z", "s = Shape(z) y = Resize(x, , , s)", "", "N,8,A,B"),
    "resize by fed scales": (f"{IMAGE}, float[2] s", "y = Resize<axes=[2,3]>(x, , s)", "", "N,8,?,?"),
    "depth to space": (IMAGE, "y = DepthToSpace<blocksize=2>(x)", "", "N,2,2*H,2*W"),
    "einsum": ("float[B,T,4] a, float[B,S,4] b", 'y = Einsum<equation="btd,bsd->bts">(a, b)', "", "B,T,S"),
    "einsum, implicit": ("float[B,J,4] a, float[4,I] b", 'y = Einsum<equation="jbk,ka">(a, b)', "", "I,J,B"),
    "top k of a size": ("float[N,C] x", "k = Shape<start=1>(x) y, i = TopK(x, k)", "", "N,C"),
    "non-zero": ("float[N,3] x", "y = NonZero(x)", "", "2,?"),
    "one-hot": ("int64[N] x, float[2] v", "d = Size(x) y = OneHot(x, d, v)", "", "N,N"),
    "stft": ("float[B,L,1] x, float[400] w", "y = STFT(x, s, w)", "int64 s = {200}", "B,(L - 200)//200,201,2"),
    "unbind and stack": (
        "float[N,T,4] x",
        "s = SplitToSequence<axis=1, keepdims=0>(x) y = ConcatFromSequence<axis=0, new_axis=1>(s)",
        "",
        "T,N,4",
    ),
    "an item keeps its contents": (
        "float[N,3] x",
        "a = Shape(x) s = SequenceConstruct(c, a) b = SequenceAt(s, i) y = ConstantOfShape(b)",
        "int64[1] c = {7}, int64 i = {-1}",
        "N,3",
    ),
    "running sizes": (
        "float[N,3] x",
        "a = Shape(x) b = CumSum(a, i) y = ConstantOfShape(b)",
        "int64 i = {0}",
        "N,N + 3",
    ),
    "compressed sizes": (
        IMAGE,
        "a = Shape(x) b = Compress(a, c) y = ConstantOfShape(b)",
        "bool[4] c = {1, 0, 0, 1}",
        "N,W",
    ),
    "one row": ("float[2] x", "y = ai.onnx.ml.LinearRegressor<coefficients=[1.0, 2.0]>(x)", "", "1,1"),
}


@pytest.mark.parametrize("case", SHAPES)
def test_shape(case):
    *pieces, shape = SHAPES[case]
    assert result(*pieces) == (shape, [])


# Operators that onnxruntime cannot confirm: inputs, nodes, constants, the shape of `y`, and the findings.
NEWEST = {
    "pack": ("uint8[N,8] x", "y = Pack<bits=3>(x)", "", "N,3", []),
    "pack in a radix": ("uint8[N,11] x", "y = Pack<radix=3, group_size=5>(x)", "", "N,3", []),
    "pack, both spellings": ("uint8[8] x", "y = Pack<bits=3, radix=3>(x)", "", "*", ["attribute-value"]),
    "unpack": ("uint32[N,1] x", "y = Unpack<bits=5>(x, n)", "int64 n = {6}", "N,6", []),
    "unpack too many": ("uint32[N,1] x", "y = Unpack<bits=5>(x, n)", "int64 n = {7}", "N,?", ["dim-mismatch"]),
    "batched gemm": ("float[N,T,4] a, float[4,5] b", "y = Gemm(a, b)", "", "N,T,5", []),
    "log-sum axis": ("float[N] x", "y = LogCumSumExp<axis=1>(x)", "", "*", ["axis-out-of-range"]),
    "grey image": ("uint8[N] x", 'y = ImageDecoder<pixel_format="Grayscale">(x)', "", "?,?,1", []),
}


@pytest.mark.parametrize("case", NEWEST)
def test_newest_opset(case):
    *pieces, shape, findings = NEWEST[case]
    assert result(*pieces, opset=29) == (shape, findings)


def test_a_count_that_depends_on_the_data_is_bounded():
    report = checked("float[1,90,4] b, float[1,3,90] s", "y = NonMaxSuppression(b, s, k)", "int64[1] k = {10}")
    assert report.tensors["y"].range == ((3, 30), (3, 3))


def test_positions_counted_by_cumsum_must_fit_their_table():
    body = "s = Shape(x) o = ConstantOfShape<value=int64[1]{1}>(s) p = CumSum(o, axis) y = Gather(table, p)"
    for length, findings in ((511, []), (512, ["index-out-of-range"])):
        assert result(f"int64[1,{length}] x, float[512,8] table", body, "int64 axis = {1}").findings == findings


def test_an_optimiser_needs_a_gradient_and_a_state_for_each_tensor():
    for operands, rules in (("x, x, x", []), ("x, x", ["arity"])):
        body = f"y, h = ai.onnx.preview.training.Adagrad(r, t, {operands})"
        model = parse("float r, int64 t, float[3] x", body, imports=', "ai.onnx.preview.training" : 1')
        assert [finding.rule for finding in check(model).findings] == rules


@pytest.mark.parametrize(
    ("node", "text"),
    [
        ("DictVectorizer<int64_vocabulary=[4, 5, 6]>", "1,3"),
        ('CastMap<map_form="SPARSE", max_map=7>', "1,7"),
        ("CastMap", "1,?"),
    ],
)
def test_a_map_becomes_one_row(node, text):
    assert result("map(int64, float) x", f"y = ai.onnx.ml.{node}(x)") == (text, [])
