"""Pooling and resizing, in whichever layout their operands have."""

from __future__ import annotations

from typing import Any, ClassVar

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, Undecided, Unranked, axes, untracked
from ...facts.layouts import ND
from ...ops import sampling, windows
from .notation import ge
from .operands import DATA_FORMATS, Imaged, befores_first, require_entries, require_stated_shape, spatial, stated_sizes

POOL = "x -> pooled(x)"
SAMPLING_MODES = "bilinear nearest bicubic"

ge("GridSampler2D", "x grid; padding_mode", mode=Attr("interpolation_mode", "bilinear"), modes=SAMPLING_MODES)(
    sampling.GridSample
)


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


@ge("MaxPoolWithArgmaxV3", "x -> x index(dtype,int32,1)", count=2)
@ge("MaxPool3DWithArgmaxV2", "x -> x index(dtype,int32,1)", count=3)
class IndexedPool(Op):
    """The greatest element of each window, and its index, as in PyTorch. Both ends of an axis get the same pad."""

    x: Tensor
    ksize: tuple[int, ...]
    strides: tuple[int, ...]
    pads: tuple[int, ...]
    dilation: tuple[int, ...] | None = None
    ceil_mode: bool = False
    data_format: str = "NCHW"
    count: int

    def spatial(self, ctx: Context, name: str) -> tuple[int, ...]:
        entries: tuple[int, ...] = getattr(self, name)
        if len(entries) == 1:
            return entries * self.count
        require_entries(ctx, name, entries, self.count)
        return entries

    def window(self, ctx: Context) -> dict[str, Any]:
        return {
            "kernel_shape": self.spatial(ctx, "ksize"),
            "strides": self.spatial(ctx, "strides"),
            "pads": self.spatial(ctx, "pads") * 2,
            "dilations": self.spatial(ctx, "dilation") if self.dilation else (),
            "ceil_mode": self.ceil_mode,
        }

    def lower(self, ctx: Context) -> Op:
        ctx.require_one_of("data_format", self.data_format, DATA_FORMATS)
        if self.x.ranked and self.x.rank == self.count + 1:
            raise Undecided("an image without a batch axis has no rule")
        return windows.Pool(x=self.x, channels_last=self.data_format.endswith("C"), **self.window(ctx))


@ge("MaxPoolWithArgmaxV1", "x -> x ?", reads_origin=True, count=2)
class MaskedPool(IndexedPool):
    """The greatest element of each window, and a mask for the gradient. The attributes are in NHWC order."""

    def spatial(self, ctx: Context, name: str) -> tuple[int, ...]:
        return spatial(ctx, name, getattr(self, name), "NHWC")

    def lower(self, ctx: Context) -> Op:
        return PoolWithMask(x=self.x, channels_last=self.x.format == "NHWC", **self.window(ctx))


class PoolWithMask(windows.Pool):
    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        pooled, _ = super().infer(ctx)
        # How the mask is packed is the kernel's own affair.
        stated = next(iter(ctx.declared[1:]), None)
        return pooled, stated if stated and stated.ranked else Unranked().ranked_as(4)


@ge("AdaptiveAvgPool2d", "x")
class AdaptivePool(Op):
    """Average the last two axes down to `output_size`."""

    x: Tensor
    output_size: tuple[int, ...]

    def lower(self, ctx: Context) -> Op:
        if self.x.format == "NHWC":
            raise Undecided("releases differ on data whose channels come last")
        return self

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 3, 4)
        require_entries(ctx, "output_size", self.output_size, 2)
        ctx.require_at_least("output_size", self.output_size, 0)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape((*self.x.shape[:-2], *self.output_size))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -2, -1)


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
