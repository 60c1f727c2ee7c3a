"""Pooling and resizing, in whichever layout their operands have."""

from __future__ import annotations

from typing import Any

from ... import Attr, Axis, Context, Dim, Tensor, Undecided, bounds, ceil_div, minimum, unknown
from ...ops import windows
from .dtypes import declared_dtype, dtype_attribute
from .operands import Imaged, befores_first, require_entries, spatial, stated_shape
from .prototype import ge


class RoundedPool(windows.Pool):
    """ONNX's pooling without onnxruntime's exceptions."""

    def pooled(self, ctx: Context, index: int, axis: Axis) -> Dim:
        extent, stride, before, after = self.window(index, self.kernel_shape[index])
        if self.is_same:
            return ceil_div(axis.size, stride)
        slack = stride - 1 if self.ceil_mode else 0
        if not self.require_fit(ctx, axis, extent, before + after, slack):
            return unknown()
        size = (axis.size + before + after - extent + slack) // stride + 1
        starting_inside = minimum(size, ceil_div(axis.size + before, stride))
        if self.ceil_mode and ctx.declared and starting_inside != size:
            # Releases differ on a last window that starts in the padding, so the descriptor decides.
            return unknown(bounds(starting_inside)[0], bounds(size)[1])
        return size


@ge("MaxPool AvgPool", "x", reads_origin=True, mode=Attr("padding"), modes=("SAME", "VALID"))
class Pool(Imaged):
    """Reduce each window. `ksize` and `strides` follow the data format."""

    ksize: tuple[int, ...]
    strides: tuple[int, ...]
    mode: str
    modes: Any
    pads: tuple[int, ...] = (0, 0, 0, 0)
    global_pooling: bool = False
    ceil_mode: int = 0

    def window(self, ctx: Context) -> dict[str, Any]:
        is_explicit = self.mode == "CALCULATED"
        return {
            "kernel_shape": spatial(ctx, "ksize", self.ksize, self.letters),
            "strides": spatial(ctx, "strides", self.strides, self.letters),
            "pads": befores_first(ctx, "pads", self.pads, 2) if is_explicit else (),
            "auto_pad": "SAME_UPPER" if self.mode == "SAME" else "NOTSET",
            "ceil_mode": self.ceil_mode and is_explicit,
        }

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, 4)
        ctx.require_one_of("padding" if len(self.modes) == 2 else "padding_mode", self.mode, self.modes)
        x, is_last = self.x.ranked_as(4), self.find_layout(ctx, self.x) == "NHWC"
        if self.global_pooling:
            result = ctx.emit(windows.GlobalPool, x=x, channels_last=is_last)
        else:
            result = ctx.emit(RoundedPool, x=x, channels_last=is_last, **self.window(ctx))
        return result.with_dtype(declared_dtype(ctx) or x.dtype) if x.dtype == "int8" else result


PADDING_MODES = ("SAME", "VALID", "CALCULATED")


@ge("MaxPoolV3 AvgPoolV2", "x", reads_origin=True, mode=Attr("padding_mode", "CALCULATED"), modes=PADDING_MODES)
class PaddedPool(Pool):
    """Reduce each window, with explicit pads and a choice of rounding."""

    usual_format = "NCHW"


@ge("Pooling", "x", reads_origin=True, mode="CALCULATED", modes=PADDING_MODES, pads=Attr("pad"),
    ksize=Attr("window", (1, 1)), strides=Attr("stride", (1, 1)))  # fmt: skip
class CaffePool(PaddedPool):
    """Reduce each window as Caffe does: a `ceil_mode` of 0 rounds up."""

    prefers_descriptor = True
    dilation: tuple[int, ...] = (1, 1, 1, 1)

    def window(self, ctx: Context) -> dict[str, Any]:
        require_entries(ctx, "window", self.ksize, 2)
        require_entries(ctx, "stride", self.strides, 2)
        if set(self.dilation) - {1}:
            raise Undecided("too little is known of its operands")
        pads = befores_first(ctx, "pad", self.pads, 2)
        return {"kernel_shape": self.ksize, "strides": self.strides, "pads": pads, "ceil_mode": not self.ceil_mode}


@ge("ResizeBilinearV2(D)", "x <size:index> -> ?", interpolates=True)
@ge("ResizeNearestNeighborV2(D)", "x <size:index>", interpolates=False)
class Resize(Imaged):
    """Resample height and width to `size`."""

    prefers_descriptor = True
    size: Tensor
    interpolates: bool
    dtype: Any = None

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, 4)
        if ctx.declared and self.size.ranked and self.size.shape == (4,):
            raise Undecided("the ONNX parser passes a size for every axis")
        ctx.require_shape(self.size, 2)
        x = self.x.ranked_as(4)
        sizes = stated_shape(ctx, self.size).shape if len(self.size.values or ()) == 2 else (unknown(), unknown())
        dtype = dtype_attribute(ctx, "dtype", self.dtype, "float32") if self.interpolates else x.dtype
        if x.format not in ("NCHW", "NHWC") and self.data_format is None:
            ctx.leave_open("the input has no format that says where its height and width are")
            return Tensor(dtype, (x.shape[0], unknown(), unknown(), unknown()))
        height = self.find_layout(ctx, x).index("H")
        return Tensor(dtype, (*x.shape[:height], *sizes, *x.shape[height + 2 :]))
