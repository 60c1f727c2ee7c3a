"""Running totals and triangular masks, which attention masks and position ids are made of."""

from __future__ import annotations

from itertools import accumulate

from .. import Context, Op, Tensor
from ..facts import scalars
from ..facts.scalars import Fold
from ..facts.tensors import Span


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

    def infer(self, ctx: Context) -> Tensor:
        if self.x.ranked and 0 in self.x.shape:  # onnxruntime does not look at the axis then.
            return self.x
        ctx.require_rank(self.axis_input, 0, 1)
        ctx.require_single(self.axis_input)
        x, named = self.x, self.axis_input.item() if self.axis_input else self.axis
        if not (x.ranked and isinstance(named, int)):
            return x.alike()
        size = x.shape[ctx.axis(x, named)]
        if self.fold is None or self.exclusive or self.reverse:
            return x.alike()
        if x.values and size == len(x.values):
            return Tensor(x.dtype, x.shape, (scalars.convert(v, x.dtype) for v in accumulate(x.values, self.fold)))
        if self.fold is scalars.add and (span := x.extent()) and span.lo == span.hi == 1:
            return Tensor(x.dtype, x.shape, span=Span(1, size, size == x.size))
        return x.alike()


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
