"""Operators that trade channels for space."""

from __future__ import annotations

from .. import Axis, AxisMap, Context, Op, Shape, Tensor, axes, divides, findings


def _require_multiple(ctx: Context, axis: Axis, count: int) -> None:
    template = "axis {} is {}, but the block size needs a multiple of {}"
    ctx.require(divides(count, axis.size), findings.NOT_DIVISIBLE, template, axis.position, axis.size, count, at=axis)


class Blocked(Op):
    layout = "channels-first"
    x: Tensor
    blocksize: int
    mode: str = "DCR"

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("blocksize", self.blocksize, 1)
        ctx.require_one_of("mode", self.mode, ("DCR", "CRD"))
        ctx.require_rank(self.x, 4)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, 1, 2, 3)


class DepthToSpace(Blocked):
    """Spread channels over square blocks of pixels."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        _require_multiple(ctx, self.x.at(1), self.blocksize**2)

    def infer(self, ctx: Context) -> Tensor:
        batch, channels, height, width = self.x.ranked_as(4).shape
        block = self.blocksize
        return self.x.with_shape((batch, channels // block**2, height * block, width * block))


class SpaceToDepth(Blocked):
    """Gather square blocks of pixels into channels."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        for axis in self.x.each_axis()[2:]:
            _require_multiple(ctx, axis, self.blocksize)

    def infer(self, ctx: Context) -> Tensor:
        batch, channels, height, width = self.x.ranked_as(4).shape
        block = self.blocksize
        return self.x.with_shape((batch, channels * block**2, height // block, width // block))
