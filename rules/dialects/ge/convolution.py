"""Convolutions and their gradients, in whichever layout their operands have."""

from __future__ import annotations

from typing import Any

from ... import Context, Op, Tensor, Undecided, all_of, any_of, divides, equal, findings
from ...facts.layouts import LETTERED, Port, Ports
from ...ops import windows
from .notation import ge
from .operands import Imaged, befores_first, require_stated_shape, spatial, stated_sizes


def usual_filter_format(letters: str) -> str:
    return letters if letters[1] == "C" else f"{letters[1:-1]}CN"


class Filtered(Imaged):
    """An operator with a filter, whose own format orders its axes."""

    prefers_descriptor = True
    filter: Tensor
    strides: tuple[int, ...]
    pads: tuple[int, ...] | None = None
    dilations: tuple[int, ...] = ()
    groups: int = 1
    # The TensorFlow and ONNX parsers set these, and leave the pads to be worked out.
    padding: str = ""
    auto_pad: str = ""
    rank: int

    def image_rank(self) -> int:
        return self.rank

    def ordered_filter(self, ctx: Context, letters: str) -> Tensor:
        """The filter as [out channels, in channels, *kernel]."""
        weights, order = self.filter, self.filter.format
        ctx.require_rank(weights, len(letters))
        if not weights.ranked:
            return weights.ranked_as(len(letters))
        if order not in LETTERED or len(order) != len(letters):
            if ctx.declared:
                raise Undecided("its filter has no format that says which axis is which")
            order = usual_filter_format(letters)
        shape = tuple(weights.shape[order.index(letter)] for letter in "NCDHW" if letter in order)
        return weights if shape == weights.shape else weights.with_shape(shape)

    def window(self, ctx: Context, letters: str) -> dict[str, Any]:
        """The attributes as the neutral rule has them."""
        mode = self.padding or self.auto_pad
        if self.pads is None and not mode.startswith(("SAME", "VALID")):
            ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `pads` is missing")
        # Pads of -1 stand for those that keep the size.
        is_same = mode.startswith("SAME") or set(self.pads or ()) == {-1}
        is_explicit = not is_same and mode != "VALID"
        return {
            "strides": spatial(ctx, "strides", self.strides, letters),
            "dilations": spatial(ctx, "dilations", self.dilations, letters) if self.dilations else (),
            "pads": befores_first(ctx, "pads", self.pads or (), len(letters) - 2) if is_explicit else (),
            "auto_pad": "SAME_UPPER" if is_same else "NOTSET",
            "channels_last": letters[-1] == "C",
        }

    def anchor_formats(self, ports: Ports) -> None:
        letters = self.letters(ports.are_described)
        for port in (*ports.inputs, *ports.outputs) if letters in LETTERED else ():
            if port.rank == len(letters) and not self.is_filter(port, ports):
                port.format = letters
            elif port.rank == len(letters) and port.format not in LETTERED:
                port.format = usual_filter_format(letters)

    def is_filter(self, port: Port, ports: Ports) -> bool:
        return port in ports.inputs and port.tensor is self.filter


CONV = "x:T filter:T ?bias ?offset_w -> accumulated(x)"


@ge("Conv2D", CONV, reads_origin=True, rank=4)
@ge("Conv3D", CONV, reads_origin=True, rank=5)
class Conv(Filtered):
    """Convolve. A filter without a format is NCHW beside NCHW data, and HWCN beside NHWC data."""

    bias: Tensor | None = None

    def lower(self, ctx: Context) -> Op:
        ctx.require_rank(self.x, self.rank)
        letters = self.require_layout(ctx)
        operands = self.grouped(ctx, self.x.ranked_as(self.rank), letters.index("C"), self.ordered_filter(ctx, letters))
        bias = self.bias
        if bias and bias.ranked and bias.rank > 1:
            bias = bias.viewed([bias.size])
        return windows.Conv(bias=bias, **operands, **self.window(ctx, letters))

    def grouped(self, ctx: Context, x: Tensor, channel_axis: int, weights: Tensor) -> dict[str, Any]:
        have, each, groups = x.shape[channel_axis], weights.shape[1], self.groups
        if self.padding and groups == 1 and isinstance(have, int) and isinstance(each, int) and each:
            groups = 1 if have % each else max(have // each, 1)  # TensorFlow implies its groups.
        return {"x": x, "weights": weights, "group": groups}


@ge("DepthwiseConv2D", CONV, rank=4)
class DepthwiseConv(Conv):
    """Convolve each channel by itself. The filter's N times its C is the number of output channels."""

    def grouped(self, ctx: Context, x: Tensor, channel_axis: int, weights: Tensor) -> dict[str, Any]:
        channels = x.at(channel_axis)
        times, each, *kernel = weights.shape
        fits = any_of(equal(channels.size, each), all_of(equal(each, 1), divides(channels.size, times)))
        template = "the input has {} channels, but the filter is {} for {}"
        ctx.require(fits, findings.CHANNEL_MISMATCH, template, channels.size, times, each, at=(channels, self.filter))
        weights = weights.with_shape((times * each, 1, *kernel))
        if fits is True and isinstance(channels.size, int) and channels.size:
            return {"x": x, "weights": weights, "group": channels.size}
        return {"x": x.resized(channel_axis, 1), "weights": weights}


class Gradient(Filtered):
    """A gradient of a convolution, whose shape an operand states."""

    result_size: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, self.rank)
        ctx.require_shape(self.result_size, self.rank)
        letters = self.require_layout(ctx)
        window = self.window(ctx, letters)
        self.verify_operands(ctx, letters)
        stated = require_stated_shape(ctx, self.result_size)
        if not (ctx.has_fault or self.undoes_convolution(ctx, stated, letters, window)):
            ctx.leave_open("the size that it states is not known to fit its window")

    def verify_operands(self, ctx: Context, letters: str) -> None:
        raise NotImplementedError

    def undoes_convolution(self, ctx: Context, stated: Tensor, letters: str, window: dict[str, Any]) -> bool:
        """Whether the forward convolution gives the incoming gradient. Releases differ on what else they take."""
        return False

    def infer(self, ctx: Context) -> Tensor:
        # The ONNX parser writes zeros, and leaves the sizes to be worked out.
        is_blank = self.result_size.values == (0,) * self.rank
        return Tensor(None, stated_sizes(self.result_size.alike() if is_blank else self.result_size, self.rank))


TRANSPOSED = "<result_size=input_size:index> x:T filter:T ?bias ?offset_w -> accumulated(x)"
FOR_INPUT = "<result_size=input_size:index> filter:T x:T -> accumulated(x)"
FOR_FILTER = "x:T <result_size=filter_size:index> out_backprop:T -> accumulated(x)"


@ge("Conv2DTranspose(D)", TRANSPOSED, rank=4)
@ge("Conv3DTranspose(D)", TRANSPOSED, rank=5)
@ge("Conv2DBackpropInput(D)", FOR_INPUT, rank=4)
@ge("Conv3DBackpropInput(D)", FOR_INPUT, rank=5)
class InputGradient(Gradient):
    """The gradient of a convolution for its input, whose shape is `input_size`."""

    def verify_operands(self, ctx: Context, letters: str) -> None:
        # Quantised filters are stored transposed.
        if self.filter.dtype != "int8":
            channels = self.x.ranked_as(self.rank).at(letters.index("C"))
            template = "the input has {} channels, but the filter expects {}"
            ctx.require_equal(findings.CHANNEL_MISMATCH, channels, self.ordered_filter(ctx, letters).at(0), template)

    def undoes_convolution(self, ctx: Context, stated: Tensor, letters: str, window: dict[str, Any]) -> bool:
        if self.filter.dtype == "int8":
            return False
        forward = windows.Conv(x=stated, weights=self.ordered_filter(ctx, letters), **window)
        forward.verify_window(ctx, self.rank - 2)
        has_channels = stated.shape[letters.index("C")] == forward.weights.shape[1] * self.groups
        return has_channels and forward.infer(ctx).shape == self.x.shape


@ge("Conv2DBackpropFilter(D)", FOR_FILTER, rank=4)
@ge("Conv3DBackpropFilter(D)", FOR_FILTER, rank=5)
class FilterGradient(Gradient):
    """The gradient of a convolution for its filter, whose shape is `filter_size`."""

    out_backprop: Tensor

    def verify_operands(self, ctx: Context, letters: str) -> None:
        ctx.require_rank(self.out_backprop, self.rank)

    def is_filter(self, port: Port, ports: Ports) -> bool:
        return port in ports.outputs
