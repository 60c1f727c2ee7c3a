"""Operators that turn indices into positions."""

from __future__ import annotations

from .. import Context, Op, Tensor, at_most, findings, less, unknown
from ..facts import scalars
from ..facts.scalars import is_dim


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

    def infer(self, ctx: Context) -> Tensor:
        depth, template = scalars.convert(self.depth.item(), "int64"), "the depth is {}, but must be positive"
        if not (is_dim(depth) and ctx.require(less(0, depth), findings.OPERAND_VALUE, template, depth, at=self.depth)):
            depth = unknown(1)
        shape, axis = self.indices.shape, ctx.axis(self.indices.rank + 1, self.axis)
        return Tensor(self.values.dtype, (*shape[:axis], depth, *shape[axis:]))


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
        if span := self.lengths.extent():
            steps, template = self.x.at(self.time_axis), "a length is {}, but must be from 0 to {}"
            for length, fits in ((span.lo, at_most(0, span.lo)), (span.hi, at_most(span.hi, steps.size))):
                ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, length, steps.size, at=(steps, self.lengths))

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()
