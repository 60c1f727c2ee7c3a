"""Convolutions and their gradients, in whichever layout their operands have."""

from __future__ import annotations

from typing import Any

from ... import Context, Tensor, Undecided, all_of, any_of, divides, equal, findings, unknown
from ...facts.layouts import LETTERED, Port, Ports
from ...ops import windows
from .dtypes import accumulated_dtype
from .operands import Imaged, befores_first, spatial, stated_shape
from .prototype import ge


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

    def filter_letters(self, ctx: Context, format: str) -> str:
        if format in LETTERED and len(format) == len(self.letters):
            return format
        if ctx.declared:
            raise Undecided("too little is known of its operands")
        return usual_filter_format(self.letters)

    def ordered(self, ctx: Context, weights: Tensor) -> Tensor:
        """The filter as [out channels, in channels, *kernel]."""
        ctx.require_rank(weights, len(self.letters))
        if not weights.ranked:
            return weights.ranked_as(len(self.letters))
        letters = self.filter_letters(ctx, weights.format)
        shape = tuple(weights.shape[letters.index(letter)] for letter in "NCDHW" if letter in letters)
        return weights if shape == weights.shape else weights.with_shape(shape)

    def window(self, ctx: Context) -> dict[str, Any]:
        """The attributes as ONNX's Conv has them."""
        letters, mode = self.letters, self.padding or self.auto_pad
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
        for port in (*ports.inputs, *ports.outputs) if self.letters in LETTERED else ():
            if port.rank == len(self.letters) and not self.is_filter(port, ports):
                port.format = self.letters
            elif port.rank == len(self.letters) and port.format not in LETTERED:
                port.format = usual_filter_format(self.letters)

    def is_filter(self, port: Port, ports: Ports) -> bool:
        return port in ports.inputs and port.tensor is self.filter


@ge("Conv2D", "x:T filter:T ?bias ?offset_w -> ?", reads_origin=True, rank=4)
@ge("Conv3D", "x:T filter:T ?bias ?offset_w -> ?", reads_origin=True, rank=5)
class Conv(Filtered):
    """Convolve. A filter without a format is NCHW beside NCHW data, and HWCN beside NHWC data."""

    bias: Tensor | None = None
    rank: int

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, self.rank)
        channel_axis = self.find_layout(ctx, self.x, self.rank).index("C")
        x, weights, groups = self.grouped(
            ctx, self.x.ranked_as(self.rank), channel_axis, self.ordered(ctx, self.filter)
        )
        bias = (
            self.bias.viewed([self.bias.size]) if self.bias and self.bias.ranked and self.bias.rank > 1 else self.bias
        )
        result = ctx.emit(windows.Conv, x=x, weights=weights, bias=bias, group=groups, **self.window(ctx))
        return result.with_dtype(accumulated_dtype(ctx, x.dtype))

    def grouped(self, ctx: Context, x: Tensor, channel_axis: int, weights: Tensor) -> tuple[Tensor, Tensor, int]:
        have, each = x.shape[channel_axis], weights.shape[1]
        if self.padding and self.groups == 1 and isinstance(have, int) and isinstance(each, int) and each:
            return x, weights, 1 if have % each else max(have // each, 1)  # TensorFlow implies its groups.
        return x, weights, self.groups


@ge("DepthwiseConv2D", "x:T filter:T ?bias ?offset_w -> ?", rank=4)
class DepthwiseConv(Conv):
    """Convolve each channel by itself. The filter's N times its C is the number of output channels."""

    def grouped(self, ctx: Context, x: Tensor, channel_axis: int, weights: Tensor) -> tuple[Tensor, Tensor, int]:
        channels, (times, each, *kernel) = x.at(channel_axis), weights.shape
        fits = any_of(equal(channels.size, each), all_of(equal(each, 1), divides(channels.size, times)))
        template = "the input has {} channels, but the filter is {} for {}"
        ctx.require(fits, findings.CHANNEL_MISMATCH, template, channels.size, times, each, at=(channels, self.filter))
        return x.resized(channel_axis, 1), weights.with_shape((times * each, 1, *kernel)), 1


@ge("Conv2DTranspose(D)", "<input_size:index> x:T filter:T ?bias ?offset_w -> ?")
@ge("Conv2DBackpropInput(D)", "<input_size:index> filter:T x:T -> ?")
class ConvBackprop(Filtered):
    """The gradient of Conv2D for its input, whose shape is `input_size`."""

    input_size: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_shape(self.input_size, 4)
        # The ONNX parser writes zeros, and leaves the sizes to be worked out.
        entries = self.input_size.values or ()
        is_stated = len(entries) == 4 and any(entry != 0 for entry in entries)
        sizes = stated_shape(ctx, self.input_size).shape if is_stated else [unknown() for _ in range(4)]
        return Tensor(accumulated_dtype(ctx, self.x.dtype), sizes)

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 4)
        channels = self.x.ranked_as(4).at(self.find_layout(ctx, self.x).index("C"))
        self.window(ctx)
        # Quantised filters are stored transposed.
        if self.filter.dtype != "int8":
            template = "the input has {} channels, but the filter expects {}"
            ctx.require_equal(findings.CHANNEL_MISMATCH, channels, self.ordered(ctx, self.filter).at(0), template)


@ge("Conv2DBackpropFilter(D)", "x:T <filter_size:index> out_backprop:T -> ?", filter=None)
class ConvBackpropFilter(Filtered):
    """The gradient of Conv2D for its filter, whose shape is `filter_size`."""

    filter_size: Tensor
    out_backprop: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 4)
        ctx.require_rank(self.out_backprop, 4)
        self.find_layout(ctx, self.x)
        self.window(ctx)

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_shape(self.filter_size, 4)
        return stated_shape(ctx, self.filter_size).with_dtype(accumulated_dtype(ctx, self.x.dtype))

    def is_filter(self, port: Port, ports: Ports) -> bool:
        return port in ports.outputs
