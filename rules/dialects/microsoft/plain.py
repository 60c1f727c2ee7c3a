"""onnxruntime's general operators, most of which ONNX has since adopted."""

from __future__ import annotations

from ... import MICROSOFT, Context, Input, Op, Tensor, at_most, findings, spelled, unknown
from ...ops.creation import Range
from ...ops.cumulative import Trilu
from ...ops.gather import GatherND
from ...ops.operands import ranked
from ...ops.sampling import GridSample
from ...ops.slicing import Pad
from ...ops.views import Unsqueeze

spelled(MICROSOFT, "GatherND")(GatherND)
spelled(MICROSOFT, "GridSample", modes="bilinear nearest bicubic", is_planar=True)(GridSample)
spelled(MICROSOFT, "Pad")(Pad)
spelled(MICROSOFT, "Trilu")(Trilu)


@spelled(MICROSOFT, "Range")
class UnitRange(Range):
    """Range, whose step is 1 unless it is given."""

    delta: Tensor = Tensor.scalar(1)


@spelled(MICROSOFT, "ExpandDims", axis=Input(1))
class ExpandDims(Op):
    """Insert one axis of size 1."""

    x: Tensor
    axis: int

    def infer(self, ctx: Context) -> Tensor:
        return ctx.emit(Unsqueeze, x=self.x, axes=(self.axis,))


@spelled(MICROSOFT, "Inverse")
class Inverse(Op):
    """Invert each square matrix."""

    x: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=2)
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-2), self.x.at(-1), "a matrix of {} by {} has no inverse")

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@spelled(MICROSOFT, "CDist")
class PairwiseDistances(Op):
    """The distance from each row of `a` to each row of `b`."""

    a: Tensor
    b: Tensor

    def infer(self, ctx: Context) -> Tensor:
        a, b = ranked(ctx, self.a, 2), ranked(ctx, self.b, 2)
        ctx.require_equal(findings.DIM_MISMATCH, a.at(1), b.at(1))
        return Tensor(a.dtype, (a.shape[0], b.shape[0]))


@spelled(MICROSOFT, "MurmurHash3")
class MurmurHash(Op):
    """Hash each element to 32 bits."""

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

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("size", self.size, 1)
        ctx.require_at_least("step", self.step, 1)
        axis = self.x.at(ctx.axis(self.x, self.dim))
        template = "`size` is {}, but axis {} has only {} elements"
        fits = ctx.require(
            at_most(self.size, axis.size), findings.WINDOW_SIZE, template, self.size, axis.position, axis.size, at=axis
        )
        count = (axis.size - self.size) // self.step + 1 if fits else unknown()
        return Tensor(self.x.dtype, (*self.x.resized(axis.position, count).shape, self.size))
