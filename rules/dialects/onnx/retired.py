"""Experimental operators that ONNX withdrew, and that onnxruntime still runs in old models."""

from __future__ import annotations

from ... import ONNX, AxisMap, Context, Op, Shape, Tensor, axes, findings, spelled
from ...ops.elementwise import Unary
from ...ops.slicing import Slice
from ...ops.views import Identity

spelled(ONNX, "Affine ParametricSoftplus Scale ScaledTanh")(Unary)
spelled(ONNX, "DynamicSlice")(Slice)
spelled(ONNX, "MemcpyFromHost MemcpyToHost")(Identity)


@spelled(ONNX, "ImageScaler")
class ImageScaler(Op):
    """Scale an image, and add a bias to each channel."""

    layout = "channels-first"
    x: Tensor
    bias: tuple[float, ...] = ()

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=4)
        if self.bias:
            template = "there are {} channels, but {} biases"
            ctx.require_equal(findings.CHANNEL_MISMATCH, self.x.at(1), len(self.bias), template)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape(self.x.shape[:4])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, *range(self.x.rank if self.x.rank > 4 else 0))[:4]
