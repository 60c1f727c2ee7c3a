"""How ONNX spells the operators of `ops.patches`."""

from __future__ import annotations

from ... import ONNX, Axis, Context, Dim, Input, spelled
from ...ops import patches
from .kernels import require_filled

spelled(ONNX, "MaxUnpool", has_strict_pads=True)(patches.MaxUnpool)


@spelled(ONNX, "DeformConv", offsets=Input(2), bias=Input(3), mask=Input(4))
class DeformConv(patches.DeformConv):
    """Convolve at positions that an offset moves, for each tap of each window."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, self.image.at(1), self.filters.at(0))

    def require_fit(self, ctx: Context, axis: Axis, extent: Dim, padding: int, slack: int = 0) -> bool:
        """An empty axis may give an empty one."""
        return super().require_fit(ctx, axis, extent, padding, slack + (axis.size == 0))


@spelled(ONNX, "Col2Im")
class Col2Im(patches.Col2Im):
    """Sum columns of shape [batch, channels * block, blocks] into the image that they were cut from."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, self.x.at(1))
