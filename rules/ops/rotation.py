"""Rotary position embeddings whose angles are laid out like the features that they rotate."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, axes
from .operands import share


class Rotation(Op):
    """Rotate pairs of features on the last axis, by cosines and sines that broadcast to the input."""

    x: Tensor
    cos: Tensor
    sin: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        share(ctx, self.x.at(-1), 2, "halves")
        ctx.broadcast_to(self.cos, self.x.shape)
        ctx.broadcast_to(self.sin, self.x.shape)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        *outer, features = axes.aligned(self.x, self.cos, self.sin)
        return [*outer, axes.across(*features.sources)]
