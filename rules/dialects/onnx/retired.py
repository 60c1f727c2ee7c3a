"""Experimental operators that ONNX withdrew, and that onnxruntime still runs in old models."""

from __future__ import annotations

from ... import ONNX, Context, Op, Tensor, findings, spelled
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

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, at_least=4)
        x = self.x
        if self.bias:
            ctx.require_equal(
                findings.CHANNEL_MISMATCH, x.at(1), len(self.bias), "there are {} channels, but {} biases"
            )
        return x.with_shape(x.shape[:4])
