from math import prod

import numpy as np
from onnx.helper import make_node
from support.draws import drawn
from support.runtime import assert_agrees, assert_graph_agrees, build, fed, ints, run

from gkcheck.checker import check

# What the spec allows, and onnxruntime's kernels do not implement.
LIMITS = ("Dilation not supported", "may be too large for stride", "padding values must be non-negative")


def window(draw, count, *left_out):
    auto_pad = draw.pick(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER") if "auto_pad" not in left_out else None
    attributes = {
        "strides": draw.maybe(draw.near(draw.ints(count, 1, 3))),
        "dilations": draw.maybe(draw.ints(count, 1, 2)),
        "pads": draw.mostly(None, [1] * 2 * count) if auto_pad else draw.maybe(draw.ints(2 * count, 0, 2)),
        "auto_pad": auto_pad,
    }
    return {name: value or None for name, value in attributes.items() if name not in left_out}


@drawn
def test_conv(draw):
    count, group, (ins, outs) = draw.int(1, 3), draw.int(1, 2), draw.ints(2, 1, 3)
    kernel = draw.ints(count, 1, 3)
    x, weights = (
        fed(*draw.near([2, ins * group, *draw.ints(count, 1, 8)])),
        fed(*draw.near([outs * group, ins, *kernel])),
    )
    bias = draw.maybe(fed(*draw.near([outs * group])))
    assert_agrees(
        "Conv", x, weights, bias, group=group, kernel_shape=draw.maybe(kernel), may_miss=LIMITS, **window(draw, count)
    )


@drawn
def test_conv_transpose(draw):
    count, group, (ins, outs) = draw.int(1, 2), draw.int(1, 2), draw.ints(2, 1, 3)
    x = fed(*draw.near([2, ins * group, *draw.ints(count, 1, 5)]))
    weights, bias = fed(*draw.near([ins * group, outs, *draw.ints(count, 1, 3)])), fed(*draw.near([outs * group]))
    extra = draw.pick({}, {}, {"output_padding": draw.ints(count, 0, 1)}, {"output_shape": draw.ints(count, 1, 8)})
    assert_agrees(
        "ConvTranspose", x, weights, draw.maybe(bias), group=group, may_miss=LIMITS, **window(draw, count), **extra
    )


@drawn
def test_pool(draw):
    count, (op, outputs) = draw.int(1, 2), draw.pick(("MaxPool", 1), ("MaxPool", 2), ("AveragePool", 1), ("LpPool", 1))
    x, attributes = fed(*draw.near([2, 3, *draw.ints(count, 1, 8)])), window(draw, count)
    attributes |= {"kernel_shape": draw.ints(count, 1, 4), "ceil_mode": draw.int(0, 1)}
    disputes = ["smaller than kernel", "is negative"] if attributes["dilations"] or attributes["auto_pad"] else []
    assert_agrees(
        op,
        x,
        outputs=outputs,
        opset=draw.pick(19, 22),
        exact=not (attributes["dilations"] and attributes["auto_pad"]),
        may_miss=[*LIMITS, *disputes],
        **attributes,
    )


@drawn
def test_global_pool(draw):
    assert_agrees(
        draw.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"), fed(draw.size(), 3, *draw.shape(0, 3))
    )


@drawn
def test_max_unpool(draw):
    shape = [1, 2, *draw.ints(draw.int(1, 2), 2, 4)]
    indices, target = fed(*draw.near(shape), dtype="int64", fill=0), [1, 2, *draw.ints(len(shape) - 2, 4, 12)]
    attributes = window(draw, len(shape) - 2, "dilations", "auto_pad")
    kernel = draw.ints(len(shape) - 2, 2, 3)
    assert_agrees(
        "MaxUnpool", fed(*shape), indices, draw.maybe(ints(draw.near(target))), kernel_shape=kernel, **attributes
    )


@drawn
def test_col2im(draw):
    image, block, stride = draw.ints(2, 3, 6), draw.ints(2, 1, 3), draw.int(1, 2)
    x = fed(*draw.near([2, 3 * prod(block), prod((size - n) // stride + 1 for size, n in zip(image, block))]))
    assert_agrees("Col2Im", x, ints(draw.near(image)), ints(block), strides=[stride] * 2)


@drawn
def test_deform_conv(draw):
    image, kernel, groups = draw.ints(2, 3, 6), draw.ints(2, 1, 3), draw.int(1, 2)
    sizes, taps = [size - n + 1 for size, n in zip(image, kernel)], groups * prod(kernel)
    shapes = [2, 4, *image], [3, 4, *kernel], [2, 2 * taps, *sizes], [3], [2, taps, *sizes]
    assert_agrees("DeformConv", *(fed(*draw.near(shape)) for shape in shapes[: draw.int(3, 5)]), offset_group=groups)


@drawn
def test_resize(draw):
    shape = draw.shape(1)
    axes = draw.maybe(draw.axes(len(shape))) or None
    count = len(axes or shape)
    scales = np.float32(
        draw.near([draw.mostly(draw.pick(1, 2, 0.5, 1.5, 0.6, 1 / 3, 0.7), 0, -1) for _ in range(count)])
    )
    sizes, policy = ints(draw.near(draw.shape(count, count))), draw.pick(None, "not_larger", "not_smaller")
    assert_agrees("Resize", fed(*shape), None, scales, draw.mostly(None, ints([2] * count)), axes=axes)
    if policy and axes:  # onnxruntime leaves a negative axis as it is under a policy.
        axes = [axis + len(shape) if -len(shape) <= axis < 0 else axis for axis in axes]
    assert_agrees(
        "Resize",
        fed(*shape),
        None,
        None,
        sizes,
        axes=axes,
        keep_aspect_ratio_policy=policy,
        may_miss=["Scale value"] if policy else [],
    )
    assert_agrees("Resize", fed(*shape), np.float32([]), np.float32([]), sizes, opset=11)
    op, opset = draw.pick(("Resize", 10), ("Upsample", 9))
    assert_agrees(op, fed(*shape), scales, opset=opset)


@drawn
def test_resize_modes(draw):
    mode = draw.mostly(draw.pick("nearest", "linear", "cubic"), "area", "bilinear")
    coordinates = draw.mostly(draw.pick("asymmetric", "align_corners", "tf_crop_and_resize"), "corners")
    roi = draw.maybe(np.float32(draw.near([0] * 4 + [1] * 4)))
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": coordinates,
        "nearest_mode": draw.mostly("ceil", "up"),
    }
    assert_agrees("Resize", fed(1, 2, 3, 4), roi, np.float32([1, 1, 2, 2]), **attributes)
    assert_agrees("Upsample", fed(1, 2, 3, 4), scales=[1.0, 1.0, 2.0, draw.pick(2.5, 0.5)], mode=mode, opset=7)


@drawn
def test_blocks(draw):
    block = draw.int(1, 3)
    assert_agrees(
        "DepthToSpace", fed(*draw.near([2, 2 * block**2, 3, 4])), blocksize=block, mode=draw.mostly("CRD", "RCD")
    )
    assert_agrees("SpaceToDepth", fed(*draw.near([2, 3, block, 2 * block])), blocksize=block)


@drawn
def test_grid_sample(draw):
    count = draw.int(2, 3)
    x, grid = fed(*draw.near([2, 3, *draw.ints(count, 1, 4)])), fed(*draw.near([2, *draw.shape(count, count), count]))
    assert_agrees("GridSample", x, grid, mode=draw.pick(None, "nearest", "linear", "bilinear"), opset=draw.pick(16, 20))
    assert_agrees(
        "AffineGrid", fed(*draw.near([2, count, count + 1])), ints(draw.near([2, 3, *draw.ints(count, 2, 4)]))
    )


@drawn
def test_region_pools(draw):
    x, count, (height, width) = fed(*draw.near([2, 3, 5, 5])), draw.int(1, 3), draw.ints(2, 1, 3)
    indices = abs(draw.indices(draw.near([count]), 1))
    assert_agrees("RoiAlign", x, fed(*draw.near([count, 4])), indices, output_height=height, output_width=width)
    assert_agrees("MaxRoiPool", x, fed(count, *draw.near([5]), fill=0), pooled_shape=draw.near([height, width]))


@drawn
def test_center_crop_pad(draw):
    shape = draw.ints(draw.int(1, 3), 1, 4)
    axes = draw.maybe(draw.axes(len(shape))) or None
    assert_agrees("CenterCropPad", fed(*shape), ints(draw.near(draw.ints(len(axes or shape), 1, 6))), axes=axes)


@drawn
def test_retired(draw):
    x = fed(*draw.near([1, 3, 4, 4]))
    assert_agrees("ImageScaler", x, bias=[0.5] * draw.mostly(3, 2), scale=2.0, opset=8)
    assert_agrees("Affine", x, alpha=1.0, beta=2.0, opset=8)
    assert_agrees("DynamicSlice", x, ints([0, 1]), ints(draw.near([1, 3])), opset=9)


@drawn
def test_resize_arithmetic(draw):
    """Sizes at which float32 and real arithmetic part ways."""
    old, new = draw.ints(2, 1, 300), draw.ints(2, 1, 300)
    policy = draw.pick("not_larger", "not_smaller")
    assert_agrees("Resize", fed(*old), None, None, ints(new), keep_aspect_ratio_policy=policy)
    assert_agrees("Resize", fed(*old), None, np.float32([draw.int(1, 30) / draw.int(1, 30) for _ in old]))
    nodes = [
        make_node("Shape", ["x"], ["old"]),
        make_node("Shape", ["like"], ["new"]),
        make_node("Cast", ["old"], ["bottom"], to=1),
        make_node("Cast", ["new"], ["top"], to=1),
        make_node("Div", ["top", "bottom"], ["scales"]),
        make_node("Resize", ["x", "", "scales"], ["y"]),
    ]
    assert_graph_agrees(nodes, {"x": fed(*old), "like": fed(*new)}, ["y"])


@drawn
def test_interpolated_axes(draw):
    scales = [draw.pick(1, 1, 2) for _ in range(draw.int(1, 6))]
    x, options = fed(*[2] * len(scales)), {"mode": draw.pick("linear", "cubic"), "may_miss": ["mode only supports"]}
    assert_agrees("Resize", x, None, np.float32(scales), **options)
    assert_agrees("Resize", x, None, None, 2 * ints(scales), **options)


@drawn
def test_replays_follow_a_dilated_pool(draw):
    """The spec and onnxruntime differ on its size, so only a promise is judged by the runtime's."""
    size, kernel = draw.int(3, 9), draw.int(2, 3)
    attributes = {"kernel_shape": [kernel], "strides": [draw.int(1, kernel)], "ceil_mode": draw.int(0, 1)}
    nodes = [
        make_node("AveragePool", ["x"], ["pooled"], dilations=[2], auto_pad="SAME_UPPER", **attributes),
        make_node("Reshape", ["pooled", "target"], ["y"]),
    ]
    x = fed(1, 1, size)
    (pooled,) = run(build(nodes[:1], {"x": x}, ["pooled"], 21, False), {"x": x.array})
    for count in range(1, 10):
        model = build(nodes, {"x": x, "target": ints([count])}, ["y"], 21, True)
        report = check(model, dims={"x_0": 1, "x_1": 1, "x_2": size})
        assert bool(report.proved) == (count == pooled.size)
