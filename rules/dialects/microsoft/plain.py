"""onnxruntime's general operators, most of which ONNX has since adopted."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    AxisMap,
    Context,
    Input,
    Op,
    Shape,
    Tensor,
    Trait,
    at_most,
    axes,
    choose,
    findings,
    less,
    maximum,
    minimum,
    spelled,
)
from ...algebra.dims import between
from ...facts import spans
from ...ops.creation import Range
from ...ops.cumulative import Trilu
from ...ops.gather import GatherND
from ...ops.operands import ranked
from ...ops.views import Unsqueeze
from ..onnx.kernels import require_filled
from ..onnx.sampling import GridSample
from ..onnx.slicing import Pad

spelled(MICROSOFT, "GatherND", skips_empty=True)(GatherND)
spelled(MICROSOFT, "GridSample", modes="bilinear nearest bicubic", is_planar=True)(GridSample)
spelled(MICROSOFT, "Pad", overreach=1)(Pad)
spelled(MICROSOFT, "Trilu")(Trilu)


@spelled(MICROSOFT, "Range")
class UnitRange(Range):
    """Range, whose step is 1 unless it is given."""

    delta: Tensor = Tensor.scalar(1)


@spelled(MICROSOFT, "ExpandDims", axes=Input(1))
class ExpandDims(Unsqueeze):
    """Insert one axis of size 1."""

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.axes_input)
        super().verify(ctx)


@spelled(MICROSOFT, "Inverse")
class Inverse(Op):
    """Invert each square matrix."""

    x: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=2)
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-2), self.x.at(-1), "a matrix of {} by {} has no inverse")

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -2, -1)


@spelled(MICROSOFT, "CDist")
class PairwiseDistances(Op):
    """The distance from each row of `a` to each row of `b`."""

    a: Tensor
    b: Tensor

    def verify(self, ctx: Context) -> None:
        a, b = ranked(ctx, self.a, 2), ranked(ctx, self.b, 2)
        ctx.require_equal(findings.DIM_MISMATCH, a.at(1), b.at(1))
        require_filled(ctx, a.at(1))

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.a.dtype, (self.a.ranked_as(2).shape[0], self.b.ranked_as(2).shape[0]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(self.a.at(0)), axes.kept(self.b.at(0))]


@spelled(MICROSOFT, "DynamicTimeWarping")
class DynamicTimeWarping(Op):
    """The cheapest path from corner to corner of a matrix of costs, as a row of indices for each axis."""

    costs: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.costs, 2, 3)
        if self.costs.rank == 3:
            ctx.require_shape(self.costs, 1, None, None)

    def infer(self, ctx: Context) -> Tensor:
        rows, columns = self.costs.shape[-2:]
        longer = maximum(rows, columns)
        steps = choose(less(0, minimum(rows, columns)), between(longer, maximum(longer, rows + columns - 1)), 0)
        return Tensor("int32", (2, steps), span=spans.limits(0, longer - 1))


@spelled(MICROSOFT, "MurmurHash3")
class MurmurHash(Op):
    """Hash each element to 32 bits."""

    traits = Trait.ELEMENTWISE
    x: Tensor
    positive: int = 1

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype("uint32" if self.positive == 1 else "int32")


@spelled(MICROSOFT, "UnfoldTensor")
class Unfold(Op):
    """Slide a window along one axis. A new last axis holds each window's elements."""

    x: Tensor
    size: int
    dim: int = -1
    step: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("size", self.size, 1)
        ctx.require_at_least("step", self.step, 1)
        axis = self.x.at(ctx.axis(self.x, self.dim))
        template = "`size` is {}, but axis {} has only {} elements"
        fits = at_most(self.size, axis.size)
        ctx.require(fits, findings.WINDOW_SIZE, template, self.size, axis.position, axis.size, at=axis)

    def infer(self, ctx: Context) -> Tensor:
        count = (self.x.shape[self.dim] - self.size) // self.step + 1
        return Tensor(self.x.dtype, (*self.x.shape_with(self.dim, count), self.size))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [*axes.along(self.x, self.dim), axes.across(self.x.at(self.dim))]
