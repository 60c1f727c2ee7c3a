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
    all_of,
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
)
from ..algebra.dims import Kind, between, simpler
from ..facts.layouts import Ports
from ..records import NamedTuple
from .operands import axes_of

PAD_MODES = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


class Window(NamedTuple):
    """A window on one spatial axis. Its extent includes the gaps of a dilation."""

    extent: Dim
    stride: int
    before: int
    after: int

    @property
    def padding(self) -> int:
        return self.before + self.after

    def room(self, size: Dim) -> Dim:
        """How far it can slide along an axis of this size."""
        return size + self.padding - self.extent

    def places(self, size: Dim, slack: int = 0) -> Dim:
        """How many places it takes, if it may jut out by `slack`."""
        return (self.room(size) + slack) // self.stride + 1

    def reach(self, count: Dim) -> Dim:
        """How much it covers in so many places, padding included."""
        return (count - 1) * self.stride + self.extent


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
    has_strict_pads: bool = False  # Pads are not negative, do not fill a pool's window, and exclude `auto_pad`.

    @property
    def channel_axis(self) -> int:
        return -1 if self.channels_last else 1

    @property
    def is_same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    @property
    def kernel(self) -> Shape:
        return self.kernel_shape

    @property
    def image(self) -> Tensor:
        """The input, with the rank that the kernel implies if its own is not known."""
        return self.x if self.x.ranked else self.x.ranked_as(len(self.kernel) + 2)

    def verify_window(self, ctx: Context, count: int) -> None:
        """The attributes must fit `count` spatial axes."""
        ctx.require_one_of("auto_pad", self.auto_pad or "NOTSET", PAD_MODES)
        for name, per_axis in (("kernel_shape", 1), ("strides", 1), ("dilations", 1), ("pads", 2)):
            entries = getattr(self, name)
            if entries and len(entries) != per_axis * count:
                template = "`{}` has {} entries, but {} spatial axes need {}"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(entries), count, per_axis * count, at=self.x)
            if name == "pads" and self.has_strict_pads:
                ctx.require_at_least(name, entries, 0)
            elif name != "pads":
                ctx.require_at_least(name, entries, 1)

    def verify_kernel(self, ctx: Context) -> None:
        """Without weights, `kernel_shape` says how many spatial axes there are."""
        count = len(self.kernel_shape)
        if not count:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`kernel_shape` is empty")
        ctx.require_rank(self.x, count + 2)
        self.verify_window(ctx, count)
        for index, kernel in enumerate(self.kernel_shape if self.has_strict_pads else ()):
            extent, _, *pads = self.window(index, kernel)
            template = "the padding is {}, so a window of {} would hold nothing else"
            ctx.require(less(max(pads), extent), findings.ATTRIBUTE_VALUE, template, max(pads), extent)

    def spatial_axes(self) -> list[Axis]:
        every = self.image.each_axis()
        return every[1:-1] if self.channels_last else every[2:]

    def window(self, index: int, kernel: Dim) -> Window:
        is_explicit = self.pads and self.auto_pad in ("NOTSET", "")
        before, after = self.pads[index :: len(self.pads) // 2] if is_explicit else (0, 0)
        extent = (kernel - 1) * (self.dilations[index] if self.dilations else 1) + 1
        return Window(extent, self.strides[index] if self.strides else 1, before, after)

    def windows(self) -> list[tuple[Axis, Window]]:
        """Each spatial axis, with the window that slides along it."""
        pairs = enumerate(zip(self.spatial_axes(), self.kernel))
        return [(axis, self.window(index, kernel)) for index, (axis, kernel) in pairs]

    def require_fit(self, ctx: Context, axis: Axis, extent: Dim, padding: int, slack: int = 0) -> bool:
        template = "the window spans {}, but axis {} is only {}" + (" with its padding" if padding else "")
        padded = axis.size + padding
        return ctx.require(
            at_most(extent, padded + slack), findings.WINDOW_SIZE, template, extent, axis.position, padded, at=axis
        )

    def require_remainder(self, ctx: Context, axis: Axis, size: Dim) -> None:
        """A transposed window must give something once its padding is cut off."""
        template = "the padding leaves {} of axis {}"
        ctx.require(at_most(1, size), findings.WINDOW_SIZE, template, size, axis.position, at=axis)

    def require_content(self, ctx: Context, *pooled: Axis) -> None:
        """These axes may be empty only in an empty batch."""
        for axis in pooled:
            fits = any_of(less(0, axis.size), equal(axis.tensor.shape[0], 0))
            template = "axis {} is empty, so there is nothing to pool"
            ctx.require(fits, findings.WINDOW_SIZE, template, axis.position, at=axis)

    def result(self, channels: Dim, sizes: list[Dim]) -> Tensor:
        batch = self.image.shape[0]
        return self.x.with_shape((batch, *sizes, channels) if self.channels_last else (batch, channels, *sizes))

    def channel_link(self) -> axes.Link:
        return axes.kept(self.image.at(self.channel_axis))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.image, *(axis.position for axis in self.spatial_axes()))
        links[self.channel_axis] = self.channel_link()
        return links

    def infer_format(self, ports: Ports) -> None:
        ports.follow("channels-last" if self.channels_last else "channels-first")


class Filtered(Windowed):
    """A window with weights."""

    weights: Tensor
    bias: Tensor | None = None
    group: int = 1

    @property
    def filters(self) -> Tensor:
        """The weights, with both channel axes first, and with the input's rank if their own is not known."""
        return self.weights if self.weights.ranked else self.weights.ranked_as(self.x.rank)

    @property
    def kernel(self) -> Shape:
        return self.kernel_shape or self.filters.shape[2:]

    @property
    def image(self) -> Tensor:
        return self.x if self.x.ranked else self.x.ranked_as(self.weights.rank)

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("group", self.group, 1)
        if self.has_strict_pads and self.pads and self.auto_pad not in ("NOTSET", ""):
            ctx.report(findings.ATTRIBUTE_VALUE, "takes either `pads` or `auto_pad` ({}), but has both", self.auto_pad)
        ctx.require_rank(self.x, at_least=3)
        ctx.require_rank(self.weights, at_least=3)
        rank, filters = self.image.rank, self.filters
        if rank != filters.rank:
            template = "the weights {} are for a rank-{} input, but the input has rank {}"
            ctx.fail(findings.RANK_MISMATCH, template, filters.shape, filters.rank, rank, at=(self.x, self.weights))
        self.verify_window(ctx, rank - 2)
        has_taps = all_of(*(less(0, size) for size in filters.shape[2:]))
        ctx.require(has_taps, findings.WINDOW_SIZE, "the kernel is empty", at=self.weights)
        for index, size in enumerate(self.kernel_shape):
            template = "the weights span {0} on spatial axis {2}, but `kernel_shape` says {1}"
            ctx.require_equal(findings.ATTRIBUTE_VALUE, filters.at(2 + index), size, template, index)

    def require_channels(self, ctx: Context, expected: Dim, stored: Axis) -> None:
        channels = self.image.at(self.channel_axis)
        same = equal(channels.size, expected)
        if same is not True:
            from ..lints.layouts import misplaced_channels

            template, hint = misplaced_channels(channels.tensor, self.channel_axis, expected)
            blamed = channels, stored
            ctx.require(same, findings.CHANNEL_MISMATCH, template, channels.size, expected, at=blamed, hint=hint)

    def require_groups(self, ctx: Context, what: str) -> None:
        """The groups share the first axis of the weights."""
        shared = self.filters.at(0)
        template = "{} {} cannot be shared among {} groups"
        fits = divides(self.group, shared.size)
        ctx.require(fits, findings.NOT_DIVISIBLE, template, shared.size, what, self.group, at=shared)


class Conv(Filtered):
    """Convolve with weights of shape [out channels, in channels / group, *kernel]."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        filters = self.filters
        self.require_channels(ctx, filters.shape[1] * self.group, filters.at(1))
        self.require_groups(ctx, "filters")
        ctx.require_rank(self.bias, 1)
        if self.bias and self.bias.ranked:
            template = "there are {} filters, but the bias has {} entries"
            ctx.require_equal(findings.CHANNEL_MISMATCH, filters.at(0), self.bias.at(0), template)
        for axis, window in () if self.is_same else self.windows():
            self.require_fit(ctx, axis, window.extent, window.padding)

    def output_sizes(self) -> list[Dim]:
        if self.is_same:
            return [ceil_div(axis.size, window.stride) for axis, window in self.windows()]
        return [window.places(axis.size) for axis, window in self.windows()]

    def infer(self, ctx: Context) -> Tensor:
        channels = simpler(*(axis.size for axis in axes_of(0, self.filters, self.bias)))
        return self.result(channels, self.output_sizes())

    def channel_link(self) -> axes.Link:
        # With groups, a filter's position also decides which channels it sees.
        link = axes.kept if self.group == 1 else axes.across
        return link(*axes_of(0, self.filters, self.bias))


class ConvTranspose(Filtered):
    """The gradient of Conv, with weights of shape [in channels, out channels / group, *kernel]."""

    output_padding: tuple[int, ...] = ()
    output_shape: tuple[int, ...] = ()

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        filters = self.filters
        count = filters.rank - 2
        self.require_channels(ctx, filters.shape[0], filters.at(0))
        self.require_groups(ctx, "input channels")
        ctx.require_shape(self.bias, filters.shape[1] * self.group, rule=findings.CHANNEL_MISMATCH)
        for name, counts in (("output_padding", (0, count)), ("output_shape", (0, count, count + 2))):
            if len(getattr(self, name)) not in counts:
                template = "`{}` has {} entries, but there are {} spatial axes"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(getattr(self, name)), count)
        ctx.require_at_least("output_padding", self.output_padding, 0)
        ctx.require_at_least("output_shape", self.output_shape, 1)
        for index, (axis, window) in enumerate(self.windows()):
            self.verify_spread(ctx, index, axis, window)

    def verify_spread(self, ctx: Context, index: int, axis: Axis, window: Window) -> None:
        extra = self.output_padding[index] if self.output_padding else 0
        limit = max(window.stride, self.dilations[index] if self.dilations else 1)
        template = "`output_padding` is {}, but must be less than the stride or the dilation, {}"
        ctx.require(extra < limit, findings.ATTRIBUTE_VALUE, template, extra, limit)
        size = self.spread(index, axis, window)
        if self.output_shape:
            most = window.reach(axis.size) + max(window.stride - 1, extra)
            template = "`output_shape` asks for {}, but axis {} spreads to {} at most"
            ctx.require(at_most(size, most), findings.WINDOW_SIZE, template, size, axis.position, most, at=axis)
        else:
            self.require_remainder(ctx, axis, size)

    def spread(self, index: int, axis: Axis, window: Window) -> Dim:
        if self.output_shape:
            return self.output_shape[index - len(self.kernel)]
        extra = self.output_padding[index] if self.output_padding else 0
        size = window.reach(axis.size) + extra - window.padding
        return minimum(size, axis.size * window.stride) if self.is_same else size

    def infer(self, ctx: Context) -> Tensor:
        sizes = [self.spread(index, axis, window) for index, (axis, window) in enumerate(self.windows())]
        return self.result(self.filters.shape[1] * self.group, sizes)

    def channel_link(self) -> axes.Link:
        return axes.across(self.filters.at(1))


class Pool(Windowed):
    """Reduce each window. In `ceil_mode`, a last window that would start in the padding is dropped."""

    ceil_mode: int = 0
    # The count of windows is rounded toward 0, as in onnxruntime, so one that is a little too large gives 1 or 0.
    tolerates_overhang: bool = False
    keeps_idle_window: bool | None = False  # The one that would start in the padding. None leaves that open.

    def slack(self, window: Window) -> int:
        return window.stride - 1 if self.ceil_mode == 1 else 0

    def may_overhang(self, ctx: Context, axis: Axis, window: Window) -> bool:
        fits = at_most(0, window.room(axis.size) + self.slack(window))
        return self.tolerates_overhang and not ctx.takes_as_given(fits)

    def verify(self, ctx: Context) -> None:
        self.verify_kernel(ctx)
        self.require_content(ctx, *self.image.each_axis()[1:])
        for axis, window in () if self.is_same else self.windows():
            if not self.may_overhang(ctx, axis, window):
                self.require_fit(ctx, axis, window.extent, window.padding, self.slack(window))
            elif self.require_fit(ctx, axis, window.extent, window.padding, 2 * window.stride - 1):
                template = "the window spans {}, but axis {} is only {} with its padding"
                padded = axis.size + window.padding
                fits = at_most(window.extent, padded + self.slack(window))
                ctx.require(fits, findings.SPEC_VIOLATION, template, window.extent, axis.position, padded, at=axis)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        sizes = [self.pooled(ctx, index, axis) for index, axis in enumerate(self.spatial_axes())]
        result = self.result(self.image.shape[self.channel_axis], sizes)
        return result, result.with_dtype("int64")

    def pooled(self, ctx: Context, index: int, axis: Axis) -> Dim:
        window = self.window(index, self.kernel_shape[index])
        if self.is_same:
            return ceil_div(axis.size, window.stride)
        size = window.places(axis.size, self.slack(window))
        if self.ceil_mode == 1 and not self.keeps_idle_window:
            busy = minimum(size, ceil_div(axis.size + window.before, window.stride))
            size = between(busy, size, Kind.UNTRACKED) if self.keeps_idle_window is None else busy
        if not self.may_overhang(ctx, axis, window):
            return size
        room = window.room(axis.size)
        overhanging = choose(less(-window.stride, room), 1, 0)
        return choose(at_most(0, room + self.slack(window)), size, overhanging)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        if output:  # An index counts from the start of the whole tensor.
            return [axes.across(axis) for axis in self.image.each_axis()]
        return super().map_axes(output, shape)


class GlobalPool(Windowed):
    """Reduce each channel to one element."""

    @property
    def image(self) -> Tensor:
        return self.x

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=3)
        self.require_content(ctx, *self.spatial_axes())

    def infer(self, ctx: Context) -> Tensor:
        return self.result(self.x.shape[self.channel_axis], [1] * (self.x.rank - 2))
