"""Running totals and triangular masks, which attention masks and position ids are made of."""

from __future__ import annotations

from itertools import accumulate

from .. import AxisMap, Context, Op, Shape, Tensor, axes, maximum, minimum
from ..facts import scalars, spans
from ..facts.scalars import Fold
from ..facts.spans import Span
from .operands import given_axis


class Cumulative(Op):
    """The running total along one axis."""

    layout = "keeps"
    x: Tensor
    axis_input: Tensor | None = None
    axis: int = 0
    exclusive: int = 0
    reverse: int = 0
    fold: Fold | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("exclusive", self.exclusive, (0, 1))
        ctx.require_one_of("reverse", self.reverse, (0, 1))
        ctx.require_rank(self.x, at_least=1)
        if self.x.ranked and 0 in self.x.shape:  # onnxruntime does not look at the axis then.
            return
        ctx.require_rank(self.axis_input, 0, 1)
        ctx.require_single(self.axis_input)
        ctx.axis(self.x, self.named_axis())

    def named_axis(self) -> int:
        return given_axis(self.axis_input, self.axis)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        is_axis_known = not self.axis_input or isinstance(self.axis_input.item(), int)
        if self.fold is None or not (x.values or x.span) or not is_axis_known or 0 in x.shape:
            return x.alike()
        size = x.shape[self.named_axis()]
        is_plain = not (self.exclusive or self.reverse)
        if is_plain and x.values and size == len(x.values) and None not in x.values:
            return Tensor(x.dtype, x.shape, (scalars.convert(v, x.dtype) for v in accumulate(x.values, self.fold)))
        span = x.extent()
        if self.fold is not scalars.add or span is None or span.is_fed:
            return x.alike()
        if is_plain and span.lo == span.hi == 1:
            return Tensor(x.dtype, x.shape, span=Span(1, size, size == x.size))
        sums = spans.limits(minimum(span.lo, 0) * size, maximum(span.hi, 0) * size)
        return Tensor(x.dtype, x.shape, span=spans.converted(sums, x.dtype), format=x.format)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, self.named_axis())


class Trilu(Op):
    """Keep the upper or lower triangle of each matrix."""

    x: Tensor
    diagonal: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=2)
        ctx.require_rank(self.diagonal, 0, 1)
        ctx.require_single(self.diagonal)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -2, -1)
