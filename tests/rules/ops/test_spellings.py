"""One table of cases for each operator, run in each of its spellings. The shapes are numpy's, or the specs'."""

import pytest
from support.ge import const, data, desc, model, model_report, net_output, op_def
from support.models import alarms, checked, shape
from support.spellings import constant, crashes, ge, in_each_spelling, mindspore, onnx, outcome, report_of

from gkcheck.rules import Context
from gkcheck.rules.authoring.registry import all_spellings

TABLES = {}


def table(cases):
    def register(spell):
        TABLES[spell.__name__] = in_each_spelling(spell, cases)

    return register


def each(dialect, names, *operands, **attrs):
    return [dialect(name, *operands, **attrs) for name in names.split()]


@table({"static": ("[2,3]", "[2,3]"), "dynamic": ("[N,3]", "[N,3]"), "any rank": ("[-2]", "[*]")})
def unary(x):
    shared = "Abs Cos Erf Exp Floor Log Neg Reciprocal Sin Sqrt Tanh"
    yield from each(onnx, f"{shared} Acos Ceil Elu Gelu IsNaN Relu Sigmoid Sign", x)
    yield from each(ge, f"{shared} Adds Ceil Elu FastGelu Gelu LeakyRelu Muls OnesLike Relu Relu6 Rsqrt Sigmoid", x)
    yield from each(ge, "HardSigmoid HardSwish Mish Softplus Square Swish ZerosLike", x)
    yield from each(mindspore, f"{shared} ACos Acosh Asin Asinh Atan Erfc Expm1 IsFinite IsInf IsNan Rsqrt Sign", x)
    yield from (onnx("Cast", x, to=10), ge("Cast", x, dst_type=1), mindspore("Cast", x, dst_type="float16"))


@table(
    {
        "both ways": ("[2,1,4]", "[1,3,4]", "[2,3,4]"),
        "scalar": ("[N,3]", "[]", "[N,3]"),
        "empty": ("[0,3]", "[1,3]", "[0,3]"),
        "any rank": ("[-2]", "[3]", "[*]"),
        "no fit": ("[2,3]", "[4]", "broadcast"),
        "two dtypes": ("[2]", "uint32[2]", "dtype-mismatch"),
    }
)
def binary(a, b):
    shared = "Add Div Equal Greater Less Mul Sub"
    yield from each(onnx, f"{shared} GreaterOrEqual LessOrEqual Max Min Sum", a, b)
    shared += " FloorDiv FloorMod GreaterEqual LessEqual Maximum Minimum NotEqual Pow RealDiv SquaredDifference"
    yield from each(ge, f"{shared} AddV2", a, b)
    yield from each(mindspore, f"{shared} AddN Assign Atan2 CSRDiv CSRMul Mod TanhGrad TensorAdd", a, b)


@table({"column minus vector": ("[8,1]", "[8]", "accidental-broadcast")})
def lint(a, b):
    return [dialect("Sub", a, b) for dialect in (onnx, ge, mindspore)]


@table(
    {
        "all three": ("bool[2,1]", "[1,3]", "[]", "[2,3]"),
        "no fit": ("bool[2]", "[3]", "[3]", "broadcast"),
        "by floats": ("[2]", "[2]", "[2]", "dtype-unsupported"),
        "two dtypes": ("bool[2]", "[2]", "int32[2]", "dtype-mismatch"),
    }
)
def where(*operands):
    return onnx("Where", *operands), ge("SelectV2", *operands), mindspore("Select", *operands)


@table(
    {
        "solved": ("[N,3,4]", [-1, 6], "[2*N,6]"),
        "from a scalar": ("[]", [1, 1], "[1,1]"),
        "from any rank": ("[-2]", [-1, 3], "[?,3]"),
        "wrong count": ("[2,3]", [7], "reshape-size"),
        "no multiple": ("[2,3]", [-1, 4], "reshape-size"),
        "two -1": ("[2,3]", [-1, -1], "reshape-target"),
        "below -1": ("[6]", [-2, -3], "reshape-target"),
        "overflow": ("[2,3]", [2**40, 2**40], "reshape-target"),
        "0 is a size": ("[3,0]", [0, 5], "[0,5]"),
        "0 copies nothing": ("[2,3]", [0, 3], "reshape-size"),
    }
)
def reshape(x, target):
    yield from (onnx("Reshape", x, target, allowzero=1), ge("Reshape", x, target))
    yield from (mindspore("Reshape", x, target), mindspore("Reshape", x, shape=target))
    if 0 not in target:
        yield ge("Reshape", x, shape=target)


@table(
    {
        "named": ("[N,1,8]", [1], "[N,8]"),
        "negative": ("[N,8,1]", [-1], "[N,8]"),
        "any rank": ("[-2]", [0], "[*]"),
        "not one": ("[N,3]", [1], "squeeze-not-one"),
        "out of range": ("[N,8]", [2], "axis-out-of-range"),
        "no axes": ("[1,3,1]", [], "[3]"),
        "rank varies": ("[N,1]", [], "rank-varies"),
    }
)
def squeeze(x, axes):
    if not axes:
        return onnx("Squeeze", x, opset=11), onnx("Squeeze", x), *each(ge, "Squeeze SqueezeV2 SqueezeV3", x)
    by_attribute = onnx("Squeeze", x, axes=axes, opset=11), *each(ge, "Squeeze SqueezeV2", x, axis=axes)
    return *by_attribute, onnx("Squeeze", x, axes), ge("SqueezeV3", x, axes)


@table(
    {
        "two": ("[N,3]", [0, -1], "[1,N,3,1]"),
        "last": ("[2,3]", [-1], "[2,3,1]"),
        "any rank": ("[-2]", [1], "[*]"),
        "too far": ("[3]", [2], "axis-out-of-range"),
        "repeated": ("[2,3]", [1, -3], "axis-repeated"),
    }
)
def unsqueeze(x, axes):
    yield from (onnx("Unsqueeze", x, axes=axes, opset=11), onnx("Unsqueeze", x, axes))
    yield from (ge("Unsqueeze", x, axes=axes), ge("UnsqueezeV2", x, axis=axes), ge("UnsqueezeV3", x, axes))
    if len(axes) == 1:
        yield ge("ExpandDims", x, axes[0])


@table(
    {
        "rotated": ("[N,3,4]", [2, 0, 1], "[4,N,3]"),
        "from the end": ("[2,3,4]", [-1, 0, 1], "[4,2,3]"),
        "no permutation": ("[2,3]", [0, 0], "attribute-value"),
        "another rank": ("[2,3]", [0, 2, 1], "rank-mismatch"),
    }
)
def transpose(x, perm):
    yield from (ge("Transpose", x, perm), ge("TransposeD", x, perm=perm))
    yield from (mindspore("Transpose", x, perm), mindspore("Transpose", x, perm=perm))
    if min(perm) >= 0:
        yield onnx("Transpose", x, perm=perm)


@table(
    {
        "rows": (["[4,2]", "[N,2]"], 0, "[N + 4,2]"),
        "from the end": (["[2,3]", "[2,1]", "[2,1]"], -1, "[2,5]"),
        "other rows": (["[4,2]", "[8,3]"], 0, "dim-mismatch"),
        "two ranks": (["[4,2]", "[4]"], 0, "rank-mismatch"),
        "out of range": (["[2]", "[2]"], 1, "axis-out-of-range"),
        "two dtypes": (["[2]", "int32[2]"], 0, "dtype-mismatch"),
    }
)
def concat(parts, axis):
    yield from (onnx("Concat", *parts, axis=axis), mindspore("Concat", *parts, axis=axis))
    yield from (ge("ConcatV2", *parts, axis), ge("Concat", axis, *parts))
    yield from each(ge, "ConcatV2D ConcatD", *parts, concat_dim=axis)


@table({"halves": ("[N,6]", 1, "[N,3] [N,3]"), "odd": ("[2,5]", 1, "not-divisible")})
def even_split(x, axis):
    yield from (onnx("Split", x, axis=axis, outputs=2, opset=13), ge("Split", axis, x, num_split=2, outputs=2))
    yield ge("SplitD", x, split_dim=axis, num_split=2, outputs=2)


@table(
    {
        "sizes": ("[N,6]", [4, 2], -1, "[N,4] [N,2]"),
        "another sum": ("[6]", [1, 2], 0, "dim-mismatch"),
        "three sizes": ("[6]", [1, 2, 3], 0, "arity"),
    }
)
def sized_split(x, sizes, axis):
    yield onnx("Split", x, split=sizes, axis=axis, outputs=2, opset=11)
    yield onnx("Split", x, sizes, axis=axis, outputs=2)
    yield ge("SplitV", x, sizes, axis, num_split=2, outputs=2)
    yield ge("SplitVD", x, size_splits=sizes, split_dim=axis, num_split=2, outputs=2)


@table(
    {
        "inside": ("[9,8]", [1, 0], [8, 3], [1, 1], "[7,3]"),
        "strided": ("[9,8]", [1, 0], [8, 3], [3, 2], "[3,2]"),
        "clamped": ("[9,8]", [-4, 2], [99, 1], [1, 1], "[4,0]"),
        "backwards": ("[9,8]", [7], [0], [-2], "[4,8]"),
        "standing still": ("[9]", [0], [3], [0], "operand-value"),
        "two lengths": ("[9,8]", [0, 0], [3], [1, 1], "dim-mismatch"),
    }
)
def slices(x, begin, end, strides):
    axes = list(range(len(begin)))
    yield from (onnx("Slice", x, begin, end, axes, strides), ge("StridedSliceV2", x, begin, end, axes, strides))
    yield from (ge("StridedSlice", x, begin, end, strides), mindspore("StridedSlice", x, begin, end, strides))
    settings = {"begin": begin, "end": end, "strides": strides}
    yield from (ge("StridedSliceD", x, **settings), mindspore("StridedSlice", x, **settings))


@table(
    {
        "spliced": ("[4,8,2]", "int64[3,N]", -2, "[4,3,N,2]"),
        "one index": ("[4,8]", 3, 0, "[8]"),
        "any rank": ("[-2]", "int32[3]", 0, "[*]"),
        "past the end": ("[3]", [3], 0, "index-out-of-range"),
        "no such axis": ("[4,8]", "int32[3]", 2, "axis-out-of-range"),
        "by floats": ("[4,8]", "[3]", 0, "dtype-unsupported"),
    }
)
def gather(x, indices, axis):
    yield from (ge("GatherV2", x, indices, axis), mindspore("Gather", x, indices, axis))
    yield from (onnx("Gather", x, indices, axis=axis), mindspore("Gather", x, indices, axis=axis))
    yield ge("GatherV2D", x, indices, axis=axis)
    if axis == 0:
        yield ge("Gather", x, indices)


@table(
    {
        "shared": ("[4,8,2]", "int32[4,3]", 1, 1, "[4,3,2]"),
        "an axis between": ("[4,5,8]", "int32[4,3]", 2, -1, "[4,5,3]"),
        "other batches": ("[4,8]", "int32[5,3]", 1, 1, "dim-mismatch"),
        "past the axis": ("[4,8]", "int32[4,3]", 0, 1, "attribute-value"),
        "unknown axis": ("[4,8]", "int32[3,5]", "int32[]", 0, "[?,?,?]"),
    }
)
def batched_gather(x, indices, axis, count):
    return ge("GatherV2", x, indices, axis, batch_dims=count), mindspore("Gather", x, indices, axis, batch_dims=count)


@table({"pairs": ("[4,8,2]", "int64[5,2]", "[5,2]"), "too deep": ("[4]", "int64[5,2]", "rank-mismatch")})
def gather_nd(x, indices):
    return onnx("GatherND", x, indices), ge("GatherNd", x, indices), mindspore("GatherNd", x, indices)


@table(
    {
        "plain": ("[N,3]", "[3,5]", False, "[N,5]"),
        "transposed": ("[2,3]", "[5,3]", True, "[2,5]"),
        "inner sizes": ("[2,3]", "[4,5]", False, "dim-mismatch"),
        "a batch": ("[7,2,3]", "[3,5]", False, "rank-mismatch"),
    }
)
def matrix_product(a, b, flips):
    yield from (onnx("Gemm", a, b, transB=int(flips)), mindspore("MatMul", a, b, transpose_b=flips))
    yield from each(ge, "MatMul MatMulV2", a, b, transpose_x2=flips)


@table(
    {
        "broadcast": ("[7,1,2,3]", "[4,3,5]", "[7,4,2,5]"),
        "inner sizes": ("[7,2,3]", "[7,4,5]", "dim-mismatch"),
        "other batches": ("[7,2,3]", "[6,3,5]", "broadcast"),
    }
)
def batched_product(a, b):
    return onnx("MatMul", a, b), *each(ge, "BatchMatMul BatchMatMulV2", a, b), mindspore("BatchMatMul", a, b)


@table(
    {
        "dropped": ("[2,N,4]", [0, -1], False, "[N]"),
        "kept": ("[2,3,4]", [1], True, "[2,1,4]"),
        "out of range": ("[2,3]", [2], False, "axis-out-of-range"),
    }
)
def reductions(x, axes, keeps):
    shared = "ReduceMax ReduceMin ReduceSum"
    yield from each(onnx, f"{shared} ReduceMean ReduceProd", x, axes, keepdims=int(keeps))
    yield from each(onnx, f"{shared} ReduceMean ReduceProd", x, axes=axes, keepdims=int(keeps), opset=11)
    yield from each(ge, f"{shared} ReduceMean ReduceProd", x, axes, keep_dims=keeps)
    yield from each(ge, "ReduceMaxD ReduceMinD ReduceSumD ReduceMeanD ReduceProdD", x, axes=axes, keep_dims=keeps)
    yield from each(mindspore, shared, x, axes, keep_dims=keeps)
    yield from each(mindspore, f"{shared} SquareSumV1", x, axis=axes, keep_dims=keeps)


@table({"last": ("[N,3]", -1, "[N]"), "out of range": ("[2,3]", 2, "axis-out-of-range")})
def arg_extreme(x, axis):
    yield from (onnx("ArgMax", x, axis=axis, keepdims=0), ge("ArgMaxV2", x, axis), ge("ArgMaxD", x, dimension=axis))
    yield from each(mindspore, "Argmax Argmin", x, axis=axis)


@table({"last": ("[N,3]", -1, "[N,3]"), "out of range": ("[2]", 1, "axis-out-of-range")})
def softmax(x, axis):
    yield from each(onnx, "Softmax LogSoftmax", x, axis=axis)
    yield from each(ge, "SoftmaxV2 LogSoftmaxV2", x, axes=[axis])


@table(
    {
        "each axis": ("[N,3]", [2, 2], "[2*N,6]"),
        "none": ("[2,3]", [0, 1], "[0,3]"),
        "a longer list": ("[N,1]", [2, 1, 4], "[2,N,4]"),
        "negative": ("[1]", [-1], "invalid-size"),
    }
)
def tile(x, times):
    yield from (ge("Tile", x, times), ge("TileD", x, multiples=times))
    yield from (mindspore("Tile", x, times), mindspore("Tile", x, multiples=times))
    if len(times) == x.count(",") + 1:
        yield onnx("Tile", x, times)


@table(
    {
        "grows": ("[3,1]", [2, 3, 4], "[2,3,4]"),
        "-1 keeps": ("[N,1]", [2, -1, 4], "[2,N,4]"),
        "another size": ("[3]", [4], "broadcast"),
        "one way": ("[3,4]", [3, 1], "broadcast"),
        "a lower rank": ("[1,4]", [4], "broadcast"),
        "negative": ("[1]", [-3], "invalid-size"),
    }
)
def broadcast_to(x, sizes):
    yield from (ge("BroadcastTo", x, constant("int32", sizes)), ge("BroadcastToD", x, shape=sizes))
    yield from (mindspore("BroadcastTo", x, sizes), mindspore("BroadcastTo", x, shape=sizes))


@table({"grows": ("[3,1]", [2, 1, 4], "[2,3,4]"), "0": ("[0]", [1], "[0]"), "no fit": ("[3]", [4], "broadcast")})
def expand(x, sizes):
    return onnx("Expand", x, sizes), ge("Expand", x, sizes), ge("ExpandD", x, shape=sizes)


@table({"both ends": ("[N,3]", [1, 0], [2, 4], "[N + 3,7]"), "crops too much": ("[2]", [0], [-3], "invalid-size")})
def pad(x, before, after):
    pairs = [list(pair) for pair in zip(before, after)]
    yield from (onnx("Pad", x, before + after), onnx("Pad", x, pads=before + after, opset=10))
    yield from (ge("Pad", x, pairs), ge("PadD", x, paddings=pairs), ge("PadV2", x, pairs, "[]"))
    yield ge("PadV3", x, [amount for pair in pairs for amount in pair])
    yield ge("PadV3", x, before + after, paddings_contiguous=False)
    if min(after) >= 0:
        yield mindspore("PadAkg", x, head=before, tail=after)
    else:
        yield mindspore("UnPadAkg", x, tail=[-amount for amount in after])


@table(
    {
        "last": ("int32[N,3]", 5, -1, "[N,3,5]"),
        "first": ("int32[2,3]", 5, 0, "[5,2,3]"),
        "negative depth": ("int32[2]", -1, -1, "operand-value"),
        "out of range": ("int32[2]", 5, 2, "axis-out-of-range"),
    }
)
def one_hot(indices, depth, axis):
    yield onnx("OneHot", indices, depth, "[2]", axis=axis)
    yield from (dialect("OneHot", indices, depth, "[]", "[]", axis=axis) for dialect in (ge, mindspore))
    yield ge("OneHotD", indices, "[]", "[]", depth=depth, axis=axis)
    yield mindspore("OneHot", indices, "[]", "[]", depth=depth, axis=axis)


@table(
    {
        "rounds down": ("[N,3,8,8]", 3, 2, 0, False, "[N,3,3,3]"),
        "rounds up": ("[1,3,8,8]", 3, 2, 0, True, "[1,3,4,4]"),
        "padded": ("[1,3,7,9]", 3, 2, 1, False, "[1,3,4,5]"),
        "too large": ("[1,3,2,12]", 9, 1, 0, False, "window-size"),
        "no stride": ("[1,3,8,8]", 2, 0, 0, False, "attribute-value"),
        "another rank": ("[3,8,8]", 2, 1, 0, False, "rank-mismatch"),
    }
)
def pooling(x, size, stride, pad, rounds_up):
    window, strides, pads = [size] * 2, [stride] * 2, [pad] * 4
    yield from each(
        onnx, "MaxPool AveragePool", x, kernel_shape=window, strides=strides, pads=pads, ceil_mode=int(rounds_up)
    )
    settings = {"ksize": [1, 1, *window], "strides": [1, 1, *strides]}
    yield from each(ge, "MaxPoolV3 AvgPoolV2", x, pads=pads, ceil_mode=rounds_up, **settings)
    yield ge("Pooling", x, window=window, stride=strides, pad=pads, ceil_mode=int(not rounds_up))
    if not (pad or rounds_up):
        yield from each(ge, "MaxPool AvgPool", x, padding="VALID", data_format="NCHW", **settings)


def typed(*sizes):
    return f"[{','.join(map(str, sizes))}]"


CONVOLUTIONS = {
    "plain": (3, 8, (6, 3, 3), {}, (6, 6)),
    "strided and padded": (3, 9, (6, 3, 3), {"stride": 2, "pad": 1}, (6, 5)),
    "dilated": (3, 9, (6, 3, 3), {"dilation": 2}, (6, 5)),
    "grouped": (4, 8, (6, 2, 1), {"groups": 2}, (6, 8)),
    "other channels": (3, 8, (6, 4, 3), {}, "channel-mismatch"),
    "too large": (3, 2, (6, 3, 3), {}, "window-size"),
    "no stride": (3, 8, (6, 3, 3), {"stride": 0}, "attribute-value"),
}


def convolutions(channels, size, weights, result, stride=1, pad=0, dilation=1, groups=1):
    """Each call with its outcome, which depends on where the spelling has the channels."""
    filters, each, extent = weights
    image, last_image = typed("N", channels, size, size), typed("N", size, size, channels)
    first = last = result
    if not isinstance(result, str):
        first, last = typed("N", result[0], result[1], result[1]), typed("N", result[1], result[1], result[0])
    strides, dilations, pads = [stride] * 2, [dilation] * 2, [pad] * 4
    kernel = typed(filters, each, extent, extent)
    yield onnx("Conv", image, kernel, strides=strides, dilations=dilations, pads=pads, group=groups), first
    window = {"strides": [1, 1, *strides], "dilations": [1, 1, *dilations]}
    yield ge("Conv2D", f"{image} NCHW", kernel, pads=pads, groups=groups, **window), first
    window = {"strides": [1, *strides, 1], "dilations": [1, *dilations, 1]}
    yield ge("Conv2D", last_image, typed(extent, extent, each, filters), pads=pads, groups=groups, **window), last
    window = {"stride": [1, 1, *strides], "dilation": [1, 1, *dilations], "pad_list": pads}
    yield mindspore("Conv2D", last_image, typed(filters, extent, extent, each), group=groups, **window), last


TABLES["conv"] = [
    pytest.param(call, expected, id=f"{call} {name}")
    for name, (channels, size, weights, settings, result) in CONVOLUTIONS.items()
    for call, expected in convolutions(channels, size, weights, result, **settings)
]


@table({"fits": ("[N,3,8,8]", "[3]", "[N,3,8,8]"), "other channels": ("[1,3,8,8]", "[4]", "channel-mismatch")})
def batch_norm(x, weights):
    yield onnx("BatchNormalization", x, *[weights] * 4)
    yield from each(ge, "BNInfer BNInferenceD", f"{x} NCHW", *[weights] * 4)
    yield ge("BatchNorm", x, weights, weights, data_format="NCHW")


@table(
    {
        "last": ("[N,3,4]", "[4]", -1, "[N,3,4] [N,3,1] [N,3,1]"),
        "two axes": ("[2,3,4]", "[3,4]", 1, "[2,3,4] [2,1,1] [2,1,1]"),
        "other weights": ("[2,3,4]", "[5]", -1, "broadcast"),
        "out of range": ("[2,4]", "[4]", 2, "axis-out-of-range"),
    }
)
def layer_norm(x, weights, axis):
    yield onnx("LayerNormalization", x, weights, weights, axis=axis, outputs=3)
    yield ge("LayerNorm", x, weights, weights, begin_norm_axis=axis, outputs=3)


@table({"fed": ("[8]", "[?]"), "empty": ("[0]", "[0]"), "constant": ([3, 1, 3, 3], "[2]")})
def unique(x):
    return onnx("Unique", x), ge("Unique", x)


@table({"top 2": ("[N,9]", 2, "[N,2] [N,2]"), "too many": ("[3]", 4, "index-out-of-range")})
def top_k(x, k):
    return onnx("TopK", x, [k], outputs=2), *each(ge, "TopK TopKV2", x, k, outputs=2)


CASES = [case._replace(id=f"{name} {case.id}") for name, cases in TABLES.items() for case in cases]


@pytest.mark.parametrize(("call", "expected"), CASES)
def test_case(call, expected):
    assert outcome(call) == expected


@pytest.mark.parametrize(("x", "count", "rank"), [("[2,3]", "?", 2), ([[0, 7], [7, 7]], 3, 2), ([0, 0], 0, 1)])
def test_non_zero_has_an_index_for_each_element(x, count, rank):
    assert (outcome(onnx("NonZero", x)), outcome(ge("Where", x))) == (typed(rank, count), typed(count, rank))


def onnx_if(flag, otherwise):
    branches = f"then_branch = a () => (t) {{ t = Relu(x) }}, else_branch = b () => (e) {{ e = {otherwise} }}"
    fed, stored = (", bool c", "") if flag is None else ("", f", bool c = {{{flag}}}")
    constants = f"int64[2] twice = {{2, 1}}, int64[1] first = {{0}}{stored}"
    return checked(f"float[2,3] x{fed}", f"y = If <{branches}> (c)", constants), "y"


def ge_if(flag, op, attrs):
    argument, result = data("arg", desc(), _parent_node_index=1), net_output("z:0", [desc(_parent_node_index=0)])
    bodies = {"a": [argument, op_def("z", "Relu", "arg:0"), result]}
    bodies["b"] = [argument, op_def("z", op, "arg:0", **attrs), result]
    condition = data("c", desc([1], "DT_BOOL")) if flag is None else const("c", flag)
    ops = data("x", desc([2, 3])), condition, op_def("y", "If", "c:0 x:0", subgraphs=bodies)
    return model_report(model(*ops, subgraphs=bodies)), "y:0"


TILES = "Tile(x, twice)", "TileD", {"multiples": [2, 1]}
FAILS = "Squeeze(x, first)", "Squeeze", {"axis": [0]}


@pytest.mark.parametrize(
    ("flag", "otherwise", "expected"),
    [(None, TILES, "?,3"), (0, TILES, "4,3"), (1, FAILS, "2,3"), (0, FAILS, "squeeze-not-one")],
)
def test_if(flag, otherwise, expected):
    for report, name in (onnx_if(flag, otherwise[0]), ge_if(flag, *otherwise[1:])):
        assert (" ".join(alarms(report)) or shape(report, name)) == expected


@pytest.mark.parametrize("dialect", [onnx, ge, mindspore])
@pytest.mark.parametrize(("factor", "expected"), [(2, "[4,6]"), (3, "reshape-size")])
def test_contents_fold(dialect, factor, expected):
    assert outcome(dialect("Mul", [2, 3], factor), dialect("Reshape", "[24]", ...)) == expected


@pytest.mark.parametrize("dialect", [onnx, ge, mindspore])
def test_a_fault_spoils_only_the_axis_in_dispute(dialect):
    assert shape(report_of(dialect("Add", "[3,3,8]", "[3,4,8]")), "y0") == "3,?,8"


@pytest.mark.parametrize("name", sorted(TABLES.keys() - {"binary", "reductions"}))
def test_each_spelling_lowers_to_a_neutral_rule(name, monkeypatch):
    applied, apply = [], Context.apply
    monkeypatch.setattr(Context, "apply", lambda ctx, op: applied.append(type(op)) or apply(ctx, op))
    for case in TABLES[name]:
        report_of(case.values[0])
    assert applied
    assert [rule for rule in applied if not any(".rules.ops." in base.__module__ for base in rule.__mro__)] == []


@pytest.mark.parametrize("dialect", ["ge", "mindspore"])
def test_odd_operands_make_no_rule_raise(dialect):
    calls = {str(case.values[0]): case.values[0] for case in CASES[::-1] if case.values[0].dialect == dialect}
    names = [spelling.name for spelling in all_spellings(dialect)]
    assert list(crashes(list(calls.values()), names, 1500)) == []
