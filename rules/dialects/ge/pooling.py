"""Pooling and resizing, in whichever layout their operands have."""

from __future__ import annotations

from typing import Any, ClassVar

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, Undecided, axes, untracked
from ...facts.layouts import ND
from ...ops import windows
from .notation import ge
from .operands import Imaged, befores_first, require_entries, require_stated_shape, spatial, stated_sizes

POOL = "x -> pooled(x)"


@ge("MaxPool AvgPool", POOL, reads_origin=True, mode=Attr("padding"))
class Pool(Imaged):
    """Reduce each window. `ksize` and `strides` follow the data format."""

    mode_name: ClassVar[str] = "padding"
    modes: ClassVar[tuple[str, ...]] = ("SAME", "VALID")
    ksize: tuple[int, ...]
    strides: tuple[int, ...]
    mode: str
    pads: tuple[int, ...] = (0, 0, 0, 0)
    global_pooling: bool = False
    ceil_mode: int = 0

    def window(self, ctx: Context, letters: str) -> dict[str, Any]:
        is_explicit = self.mode == "CALCULATED"
        return {
            "kernel_shape": spatial(ctx, "ksize", self.ksize, letters),
            "strides": spatial(ctx, "strides", self.strides, letters),
            "pads": befores_first(ctx, "pads", self.pads, 2) if is_explicit else (),
            "auto_pad": "SAME_UPPER" if self.mode == "SAME" else "NOTSET",
            "ceil_mode": bool(self.ceil_mode and is_explicit),
        }

    def lower(self, ctx: Context) -> Op:
        ctx.require_rank(self.x, 4)
        ctx.require_one_of(self.mode_name, self.mode, self.modes)
        letters = self.require_layout(ctx)
        image = {"x": self.x.ranked_as(4), "channels_last": letters == "NHWC"}
        if self.global_pooling:
            return windows.GlobalPool(**image)
        # Releases differ on a last window that starts in the padding, so a descriptor decides.
        return windows.Pool(keeps_idle_window=None if ctx.declared else True, **image, **self.window(ctx, letters))


@ge("MaxPoolV3 AvgPoolV2", POOL, reads_origin=True, mode=Attr("padding_mode", "CALCULATED"))
class PaddedPool(Pool):
    """Reduce each window, with explicit pads and a choice of rounding."""

    is_usually_first = True
    mode_name = "padding_mode"
    modes = ("SAME", "VALID", "CALCULATED")


CAFFE_WINDOW = {"ksize": Attr("window", (1, 1)), "strides": Attr("stride", (1, 1)), "pads": Attr("pad")}


@ge("Pooling", POOL, reads_origin=True, mode="CALCULATED", **CAFFE_WINDOW)
class CaffePool(PaddedPool):
    """Reduce each window as Caffe does: a `ceil_mode` of 0 rounds up."""

    prefers_descriptor = True
    dilation: tuple[int, ...] = (1, 1, 1, 1)

    def window(self, ctx: Context, letters: str) -> dict[str, Any]:
        require_entries(ctx, "window", self.ksize, 2)
        require_entries(ctx, "stride", self.strides, 2)
        if set(self.dilation) - {1}:
            raise Undecided("a dilated Pooling has no rule")
        pads = befores_first(ctx, "pad", self.pads, 2)
        return {"kernel_shape": self.ksize, "strides": self.strides, "pads": pads, "ceil_mode": not self.ceil_mode}


@ge("ResizeBilinearV2(D)", "x <size:index> -> attribute(dtype,float32)")
@ge("ResizeNearestNeighborV2(D)", "x <size:index>")
class Resize(Imaged):
    """Resample height and width to `size`."""

    prefers_descriptor = True
    size: Tensor

    def letters(self, is_described: bool) -> str:
        is_told = self.x.format in ("NCHW", "NHWC") or self.data_format is not None
        return super().letters(is_described) if is_told else ND

    def lower(self, ctx: Context) -> Op:
        ctx.require_rank(self.x, 4)
        if ctx.declared and self.size.ranked and self.size.shape == (4,):
            raise Undecided("the ONNX parser passes a size for every axis")
        return self

    def verify(self, ctx: Context) -> None:
        ctx.require_shape(self.size, 2)
        require_stated_shape(ctx, self.size)
        self.require_layout(ctx)

    def infer(self, ctx: Context) -> Tensor:
        shape, letters = self.x.ranked_as(4).shape, self.letters(bool(ctx.declared))
        if letters == ND:
            return Tensor(self.x.dtype, (shape[0], untracked(), untracked(), untracked()))
        height = letters.index("H")
        return Tensor(self.x.dtype, (*shape[:height], *stated_sizes(self.size, 2), *shape[height + 2 :]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, *(axis for axis in (1, 2, 3) if axis != self.x.format.find("C")))
