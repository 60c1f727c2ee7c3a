"""How ONNX spells the operators of `ops.sampling`."""

from __future__ import annotations

from ... import ONNX, Context, spelled
from ...ops import sampling
from .kernels import require_filled, require_support

spelled(ONNX, "AffineGrid")(sampling.AffineGrid)
spelled(ONNX, "RoiAlign")(sampling.RoiAlign)
spelled(ONNX, "MaxRoiPool")(sampling.MaxRoiPool)
spelled(ONNX, "CenterCropPad")(sampling.CenterCropPad)
spelled(ONNX, "ImageDecoder")(sampling.ImageDecoder)


@spelled(ONNX, "GridSample", modes="bilinear nearest bicubic", is_planar=True)
@spelled(ONNX, "GridSample", since=20)
class GridSample(sampling.GridSample):
    """Interpolate the input at each point of a grid of shape [batch, *sizes, spatial axes]."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_support(ctx, self.rank in (4, 5), "a rank other than 4 or 5")
        require_filled(ctx, *self.x.each_axis()[2:])
