"""Convolution and pooling: operators that slide a window over the spatial axes."""

from __future__ import annotations

from .. import (
    Axis,
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    any_of,
    at_most,
    axes,
    ceil_div,
    choose,
    divides,
    equal,
    findings,
    less,
    minimum,
    unknown,
    untracked,
)
from ..facts.layouts import Ports

PAD_MODES = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


class Windowed(Op):
    """The attributes of a sliding window. `pads` has all the "before" amounts first."""

    layout = "channels-first"
    x: Tensor
    kernel_shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    dilations: tuple[int, ...] = ()
    pads: tuple[int, ...] = ()
    auto_pad: str = "NOTSET"
    channels_last: bool = False
    has_onnx_padding: bool = False  # Whether ONNX's limits on `pads` apply.

    @property
    def channel_axis(self) -> int:
        return -1 if self.channels_last else 1

    @property
    def is_same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    def verify_window(self, ctx: Context, count: int) -> None:
        """The attributes must fit `count` spatial axes."""
        ctx.require_one_of("auto_pad", self.auto_pad or "NOTSET", PAD_MODES)
        for name, per_axis in (("kernel_shape", 1), ("strides", 1), ("dilations", 1), ("pads", 2)):
            entries = getattr(self, name)
            if entries and len(entries) != per_axis * count:
                template = "`{}` has {} entries, but {} spatial axes need {}"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(entries), count, per_axis * count, at=self.x)
            if name == "pads" and self.has_onnx_padding:
                ctx.require_at_least(name, entries, 0)
            elif name != "pads":
                ctx.require_at_least(name, entries, 1)

    def verify_kernel(self, ctx: Context) -> None:
        """Without weights, `kernel_shape` says how many spatial axes there are."""
        count = len(self.kernel_shape)
        if not count:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`kernel_shape` is empty")
        ctx.require_rank(self.x, count + 2)
        self.x = self.x.ranked_as(count + 2)
        self.verify_window(ctx, count)
        for index, kernel in enumerate(self.kernel_shape if self.has_onnx_padding else ()):
            extent, _, *pads = self.window(index, kernel)
            template = "the padding is {}, so a window of {} would hold nothing else"
            ctx.require(less(max(pads), extent), findings.ATTRIBUTE_VALUE, template, max(pads), extent)

    def spatial_axes(self) -> list[Axis]:
        return [
            self.x.at(axis) for axis in (range(1, self.x.rank - 1) if self.channels_last else range(2, self.x.rank))
        ]

    def window(self, index: int, kernel: Dim) -> tuple[Dim, int, int, int]:
        """The dilated extent, the stride and both pads on one spatial axis."""
        is_explicit = self.pads and self.auto_pad in ("NOTSET", "")
        before, after = self.pads[index :: len(self.pads) // 2] if is_explicit else (0, 0)
        extent = (kernel - 1) * (self.dilations[index] if self.dilations else 1) + 1
        return extent, self.strides[index] if self.strides else 1, before, after

    def require_fit(self, ctx: Context, axis: Axis, extent: Dim, padding: int, slack: int = 0) -> bool:
        template = "the window spans {}, but axis {} is only {}" + (" with its padding" if padding else "")
        padded = axis.size + padding
        return ctx.require(
            at_most(extent, padded + slack), findings.WINDOW_SIZE, template, extent, axis.position, padded, at=axis
        )

    def unpadded(self, ctx: Context, axis: Axis, size: Dim) -> Dim:
        """The size that a transposed window gives once its padding is cut off."""
        template = "the padding leaves {} of axis {}"
        fits = ctx.require(at_most(1, size), findings.WINDOW_SIZE, template, size, axis.position, at=axis)
        return size if fits else unknown()

    def result(self, channels: Dim, sizes: list[Dim]) -> Tensor:
        batch = self.x.shape[0]
        return self.x.with_shape((batch, *sizes, channels) if self.channels_last else (batch, channels, *sizes))

    def channel_link(self) -> axes.Link:
        return axes.kept(self.x.at(self.channel_axis))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x, *(axis.position for axis in self.spatial_axes()))
        links[self.channel_axis] = self.channel_link()
        return links

    def infer_format(self, ports: Ports) -> None:
        ports.follow("channels-last" if self.channels_last else "channels-first")


class Filtered(Windowed):
    """A window with weights."""

    weights: Tensor
    bias: Tensor | None = None
    group: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("group", self.group, 1)
        if self.has_onnx_padding and self.pads and self.auto_pad not in ("NOTSET", ""):
            ctx.report(findings.ATTRIBUTE_VALUE, "takes either `pads` or `auto_pad` ({}), but has both", self.auto_pad)
        ctx.require_rank(self.x, at_least=3)
        ctx.require_rank(self.weights, at_least=3)
        if self.x.ranked or self.weights.ranked:
            self.x = self.x.ranked_as(self.weights.rank if self.weights.ranked else 0)
            self.weights = self.weights.ranked_as(self.x.rank)
        if self.x.rank != self.weights.rank:
            template = "the weights {} are for a rank-{} input, but the input has rank {}"
            shown = self.weights.shape, self.weights.rank, self.x.rank
            ctx.fail(findings.RANK_MISMATCH, template, *shown, at=(self.x, self.weights))
        self.verify_window(ctx, self.x.rank - 2)
        ctx.require(0 not in self.weights.shape[2:], findings.WINDOW_SIZE, "the kernel is empty", at=self.weights)
        for index, size in enumerate(self.kernel_shape):
            template = "the weights span {0} on spatial axis {2}, but `kernel_shape` says {1}"
            ctx.require_equal(findings.ATTRIBUTE_VALUE, self.weights.at(2 + index), size, template, index)

    @property
    def kernel(self) -> Shape:
        return self.kernel_shape or self.weights.shape[2:]

    def require_channels(self, ctx: Context, expected: Dim, stored: Axis) -> None:
        channels = self.x.at(self.channel_axis)
        same = equal(channels.size, expected)
        if same is not True:
            from ..lints.layouts import misplaced_channels

            template, hint = misplaced_channels(self.x, self.channel_axis, expected)
            blamed = channels, stored
            ctx.require(same, findings.CHANNEL_MISMATCH, template, channels.size, expected, at=blamed, hint=hint)


class Conv(Filtered):
    """Convolve with weights of shape [out channels, in channels / group, *kernel]."""

    def channel_link(self) -> axes.Link:
        return axes.kept(self.weights.at(0))

    def infer(self, ctx: Context) -> Tensor:
        filters = self.weights.at(0)
        self.require_channels(ctx, self.weights.shape[1] * self.group, self.weights.at(1))
        template = "{} filters cannot be shared among {} groups"
        ctx.require(
            divides(self.group, filters.size), findings.NOT_DIVISIBLE, template, filters.size, self.group, at=filters
        )
        channels = filters.size
        ctx.require_rank(self.bias, 1)
        if self.bias and self.bias.ranked:
            template = "there are {} filters, but the bias has {} entries"
            channels = ctx.require_equal(findings.CHANNEL_MISMATCH, filters, self.bias.at(0), template)
        sizes = []
        for index, (axis, kernel) in enumerate(zip(self.spatial_axes(), self.kernel)):
            extent, stride, before, after = self.window(index, kernel)
            if self.is_same:
                sizes.append(ceil_div(axis.size, stride))
            else:
                fits = self.require_fit(ctx, axis, extent, before + after)
                sizes.append((axis.size + before + after - extent) // stride + 1 if fits else unknown())
        return self.result(channels, sizes)


class ConvTranspose(Filtered):
    """The gradient of Conv, with weights of shape [in channels, out channels / group, *kernel]."""

    output_padding: tuple[int, ...] = ()
    output_shape: tuple[int, ...] = ()

    def channel_link(self) -> axes.Link:
        return axes.across(self.weights.at(1))

    def infer(self, ctx: Context) -> Tensor:
        count, inputs = self.x.rank - 2, self.weights.at(0)
        self.require_channels(ctx, inputs.size, inputs)
        template = "{} input channels cannot be shared among {} groups"
        ctx.require(
            divides(self.group, inputs.size), findings.NOT_DIVISIBLE, template, inputs.size, self.group, at=inputs
        )
        channels = self.weights.shape[1] * self.group
        ctx.require_shape(self.bias, channels, rule=findings.CHANNEL_MISMATCH)
        for name, counts in (("output_padding", (0, count)), ("output_shape", (0, count, count + 2))):
            if len(getattr(self, name)) not in counts:
                template = "`{}` has {} entries, but there are {} spatial axes"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(getattr(self, name)), count)
        ctx.require_at_least("output_padding", self.output_padding, 0)
        ctx.require_at_least("output_shape", self.output_shape, 1)
        sizes = [self.spread(ctx, index, axis) for index, axis in enumerate(self.spatial_axes())]
        return self.result(channels, sizes)

    def spread(self, ctx: Context, index: int, axis: Axis) -> Dim:
        extent, stride, before, after = self.window(index, self.kernel[index])
        extra = self.output_padding[index] if self.output_padding else 0
        limit = max(stride, self.dilations[index] if self.dilations else 1)
        template = "`output_padding` is {}, but must be less than the stride or the dilation, {}"
        ctx.require(extra < limit, findings.ATTRIBUTE_VALUE, template, extra, limit)
        reach = (axis.size - 1) * stride + extent
        if self.output_shape:
            wanted, most = self.output_shape[index + 2 - self.x.rank], reach + max(stride - 1, extra)
            template = "`output_shape` asks for {}, but axis {} spreads to {} at most"
            ctx.require(at_most(wanted, most), findings.WINDOW_SIZE, template, wanted, axis.position, most, at=axis)
            return wanted
        size = reach + extra - before - after
        return self.unpadded(ctx, axis, minimum(size, axis.size * stride) if self.is_same else size)


class Pool(Windowed):
    """Reduce each window. In `ceil_mode`, a last window that would start in the padding is dropped."""

    ceil_mode: int = 0

    def verify(self, ctx: Context) -> None:
        self.verify_kernel(ctx)
        for axis in self.x.each_axis()[1:]:
            fits = any_of(less(0, axis.size), equal(self.x.shape[0], 0))
            template = "axis {} is empty, so there is nothing to pool"
            ctx.require(fits, findings.WINDOW_SIZE, template, axis.position, at=axis)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        sizes = [self.pooled(ctx, index, axis) for index, axis in enumerate(self.spatial_axes())]
        result = self.result(self.x.shape[self.channel_axis], sizes)
        return result, result.with_dtype("int64")

    def pooled(self, ctx: Context, index: int, axis: Axis) -> Dim:
        kernel = self.kernel_shape[index]
        extent, stride, before, after = self.window(index, kernel)
        if self.is_same:
            # With dilation, onnxruntime pads less than the spec says.
            return ceil_div(axis.size, stride) if extent == kernel else untracked()
        room = axis.size + before + after - extent
        slack = stride - 1 if self.ceil_mode == 1 else 0
        size = (room + slack) // stride + 1
        if self.ceil_mode == 1:
            size = minimum(size, ceil_div(axis.size + before, stride))
        fits = at_most(0, room + slack)
        if ctx.takes_as_given(fits):
            self.require_fit(ctx, axis, extent, before + after, slack)
            return size
        # onnxruntime rounds toward 0, so a window that is a little too large gives a size of 1 or 0.
        if self.require_fit(ctx, axis, extent, before + after, 2 * stride - 1):
            template = "the window spans {}, but axis {} is only {} with its padding"
            padded = axis.size + before + after
            ctx.require(fits, findings.SPEC_VIOLATION, template, extent, axis.position, padded, at=axis)
        return choose(fits, size, choose(less(-stride, room), 1, 0))


class GlobalPool(Windowed):
    """Reduce each channel to one element."""

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, at_least=3)
        for axis in self.spatial_axes():
            fits = any_of(less(0, axis.size), equal(self.x.shape[0], 0))
            ctx.require(
                fits, findings.WINDOW_SIZE, "axis {} is empty, so there is nothing to pool", axis.position, at=axis
            )
        return self.result(self.x.shape[self.channel_axis], [1] * (self.x.rank - 2))
