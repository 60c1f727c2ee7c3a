"""Operators that turn indices into positions."""

from __future__ import annotations

from .. import AxisMap, Context, Dim, Element, Op, Shape, Tensor, axes, findings, less, untracked
from ..facts import scalars
from ..facts.scalars import is_dim
from .operands import axes_of


class OneHot(Op):
    """Insert an axis of `depth` entries, with the "on" value at each index and the "off" value elsewhere."""

    indices: Tensor
    depth: Tensor
    values: Tensor
    axis: int = -1

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.indices, at_least=1)
        ctx.require_rank(self.depth, 0, 1)
        ctx.require_single(self.depth)
        ctx.require_shape(self.values, 2)
        depth = self.count(least=0)
        template = "the depth is {}, but must be positive"
        ctx.require(less(0, depth), findings.OPERAND_VALUE, template, depth, at=self.depth)
        ctx.axis(self.indices.rank + 1, self.axis)

    def count(self, least: int) -> Dim:
        depth = scalars.convert(self.depth.item(), "int64")
        return depth if is_dim(depth) else untracked(least)

    def infer(self, ctx: Context) -> Tensor:
        shape = list(self.indices.shape)
        shape.insert(self.axis % (len(shape) + 1), self.count(least=1))
        return Tensor(self.values.dtype, shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.indices)
        links.insert(self.axis % len(shape), axes.new(Element(self.depth, 0)))
        return links


class ReverseSequence(Op):
    """Reverse the first so many steps of each sample."""

    x: Tensor
    lengths: Tensor
    batch_axis: int = 1
    time_axis: int = 0

    def verify(self, ctx: Context) -> None:
        if {self.batch_axis, self.time_axis} != {0, 1}:
            template = "`batch_axis` is {} and `time_axis` is {}, but one must be 0 and the other 1"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, self.batch_axis, self.time_axis)
        ctx.require_rank(self.x, at_least=2)
        ctx.require_shape(self.lengths, self.x.at(self.batch_axis))
        steps = self.x.at(self.time_axis)
        template = "a length is {}, but must be from 0 to {}"
        ctx.require_elements(self.lengths, (0, steps.size), findings.INDEX_OUT_OF_RANGE, template, steps.size, at=steps)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x, self.time_axis)
        links[self.batch_axis] = axes.kept(self.x.at(self.batch_axis), *axes_of(0, self.lengths))
        return links
