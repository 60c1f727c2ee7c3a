"""Graph-kernel operators that reduce or accumulate over axes, which are counted on the storage shape."""

from __future__ import annotations

from ... import Attr, AxisMap, Context, Element, Op, Shape, Tensor, axes, findings
from ...facts import scalars
from ...facts.layouts import ND, Ports
from ...ops import reductions
from .notation import Primitive, kernel

REDUCE = "x <axes=axis,reduce_axis:integer[]>; noop_with_empty_axes=skip_mode"
KEEP_DIMS = Attr("keep_dims", False)


@kernel("ReduceMax", REDUCE, keepdims=KEEP_DIMS, fold=scalars.greatest)
@kernel("ReduceMin", REDUCE, keepdims=KEEP_DIMS, fold=scalars.least)
@kernel("ReduceSum", REDUCE, keepdims=KEEP_DIMS, fold=scalars.add)
class Reduce(Primitive, reductions.Reduce):
    """Reduce the named axes. If none is named, reduce all of them, or none under `skip_mode`."""

    def infer_format(self, ports: Ports) -> None:
        ports.outputs[0].format = ND


@kernel("Argmax Argmin", f"{REDUCE} -> index(output_type,int32)", keepdims=KEEP_DIMS)
class ArgExtreme(Reduce):
    """The index of the greatest or least element along an axis, as `output_type`."""

    axes = Tensor.vector((-1,))


@kernel("ElemAny", "x; dst_type! -> attribute(dst_type)")
class ElemAny(Op):
    """Whether any element is set, as one element of `dst_type`."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(None, (1,))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(*self.x.each_axis())]


@kernel("CumSum", "x <axes=axis:integer[]>")
class CumSum(reductions.AcrossAxes):
    """Running sums along an axis."""

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.axes)
        super().verify(ctx)


@kernel("UnsortedSegmentSum", "x segment_ids:integer <num_segments:integer[]>")
class UnsortedSegmentSum(Op):
    """Sum the slices that have one segment id. The ids' shape is the start of the input's."""

    x: Tensor
    segment_ids: Tensor
    num_segments: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.num_segments)
        ctx.require_size(self.num_segments.dim(), "`num_segments`", at=self.num_segments)
        ctx.require_rank(self.x, at_least=self.segment_ids.rank)
        for own, given in zip(self.x.each_axis(), self.segment_ids.each_axis()):
            ctx.require_equal(findings.DIM_MISMATCH, own, given)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.x.dtype, (self.num_segments.dim(), *self.x.shape[self.segment_ids.rank :]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rank = self.segment_ids.rank
        segments = axes.across(*self.x.each_axis()[:rank], stated_by=Element(self.num_segments, 0))
        return [segments, *axes.along(self.x)[rank:]]
