"""Operators that trade channels for space."""

from __future__ import annotations

from .. import Axis, Context, Dim, Op, Tensor, divides, findings, unknown


def _parts(ctx: Context, axis: Axis, count: int) -> Dim:
    template = "axis {} is {}, but the block size needs a multiple of {}"
    fits = ctx.require(
        divides(count, axis.size), findings.NOT_DIVISIBLE, template, axis.position, axis.size, count, at=axis
    )
    return axis.size // count if fits else unknown()


class Blocked(Op):
    layout = "channels-first"
    x: Tensor
    blocksize: int
    mode: str = "DCR"

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("blocksize", self.blocksize, 1)
        ctx.require_one_of("mode", self.mode, ("DCR", "CRD"))
        ctx.require_rank(self.x, 4)
        self.x = self.x.ranked_as(4)


class DepthToSpace(Blocked):
    """Spread channels over square blocks of pixels."""

    def infer(self, ctx: Context) -> Tensor:
        (batch, _, height, width), block = self.x.shape, self.blocksize
        return self.x.with_shape((batch, _parts(ctx, self.x.at(1), block * block), height * block, width * block))


class SpaceToDepth(Blocked):
    """Gather square blocks of pixels into channels."""

    def infer(self, ctx: Context) -> Tensor:
        x, block = self.x, self.blocksize
        return x.with_shape((x.shape[0], x.shape[1] * block * block, *(_parts(ctx, x.at(a), block) for a in (2, 3))))
