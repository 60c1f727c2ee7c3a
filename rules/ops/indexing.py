"""Operators that turn indices into positions."""

from __future__ import annotations

from .. import AxisMap, Context, Dim, Element, Op, Shape, Tensor, Trait, at_most, axes, findings, untracked
from ..facts import scalars
from ..facts.scalars import is_dim
from .operands import axes_of


class OneHot(Op):
    """Insert an axis of `depth` entries, with the "on" value at each index and the "off" value elsewhere."""

    traits = Trait.ONE_HOT
    indices: Tensor
    depth: Tensor
    values: Tensor | None = None  # The "off" and the "on" value, where they are not given apart.
    on_value: Tensor | None = None
    off_value: Tensor | None = None
    axis: int = -1
    is_lenient: bool = False  # The indices may be a scalar, and the depth 0.

    @property
    def least_depth(self) -> int:
        return 0 if self.is_lenient else 1

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.indices, at_least=self.least_depth)
        ctx.require_rank(self.depth, 0, 1)
        ctx.require_single(self.depth, self.on_value, self.off_value)
        ctx.require_shape(self.values, 2)
        depth = self.count(least=self.least_depth - 1)
        template = "the depth is {}, but must " + ("not be negative" if self.is_lenient else "be positive")
        ctx.require(at_most(self.least_depth, depth), findings.OPERAND_VALUE, template, depth, at=self.depth)
        ctx.axis(self.indices.rank + 1, self.axis)

    def count(self, least: int) -> Dim:
        depth = scalars.convert(self.depth.item(), "int64")
        return depth if is_dim(depth) else untracked(least)

    def infer(self, ctx: Context) -> Tensor:
        shape = list(self.indices.shape)
        shape.insert(self.axis % (len(shape) + 1), self.count(self.least_depth))
        marks = self.values or self.on_value
        return Tensor(marks.dtype if marks else None, shape)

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
