"""Operators that join tensors along a new axis, or take an axis apart."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, axes, findings
from .elementwise import common_shape, require_one_shape
from .slicing import Concat, cut
from .views import Unsqueeze


class Stack(Op):
    """Stack tensors of one shape along a new axis."""

    parts: tuple[Tensor, ...]
    axis: int = 0

    def verify(self, ctx: Context) -> None:
        require_one_shape(ctx, self.parts)
        Unsqueeze(x=common_shape(self.parts), axes=(self.axis,)).verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        each = common_shape(self.parts)
        parts = [part if part.ranked and part.shape == each.shape else each for part in self.parts]
        layers = tuple(Unsqueeze(x=part, axes=(self.axis,)).infer(ctx) for part in parts)
        return Concat(parts=layers, axis=self.axis).infer(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.aligned(*self.parts)
        links.insert(self.axis % len(shape), axes.new())
        return links


class Unstack(Op):
    """Take an axis apart, into one output for each position."""

    x: Tensor
    axis: int = 0

    def verify(self, ctx: Context) -> None:
        along = self.x.at(ctx.axis(self.x, self.axis))
        template = "the axis has {} entries, but there are {} outputs"
        ctx.require_equal(findings.DIM_MISMATCH, along, ctx.output_count, template)

    def infer(self, ctx: Context) -> list[Tensor]:
        axis = self.axis % self.x.rank
        return [cut(self.x, {axis: (index, 1, 1)}).without([axis]) for index in range(ctx.output_count)]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        del links[self.axis]
        return links
