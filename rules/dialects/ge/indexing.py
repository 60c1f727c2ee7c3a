"""Operators that read by index, or that find indices."""

from __future__ import annotations

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, axes, findings
from ...ops import gather, indexing, reductions, selection
from .notation import ge

MAX_WHERE_RANK = 5

ge("GatherNd", "data indices:index")(gather.GatherND)
ge("GatherElements", "data indices:index; axis=dim")(gather.GatherElements)
ge("OneHot(D)", "indices=x <depth:index> on_value:T off_value:T; axis -> on_value", is_lenient=True)(indexing.OneHot)
ge("ArgMaxV2", "x axis=dimension:index -> index(dtype,int64)", keepdims=0)(reductions.ArgExtreme)
ge("ArgMaxD", "x; axis=dimension! -> index(dtype,int64)", keepdims=0)(reductions.ArgExtreme)
ge("SortV2", "x", axes=Attr("axis", -1))(reductions.AcrossAxes)
ge("Unique", "x -> x index(out_idx,int32,1)")(selection.UniqueInverse)


@ge("Gather", "x indices:index")
@ge("GatherV2(D)", "x indices:index <axis:index>")
class Gather(Op):
    """Take slices of one axis. The indices' shape, after the `batch_dims` that both share, replaces that axis."""

    x: Tensor
    indices: Tensor
    axis: Tensor | None = None
    batch_dims: int = 0

    def lower(self, ctx: Context) -> Op:
        return gather.gather_along(ctx, self.x, self.indices, self.axis, self.batch_dims)


@ge("TopK TopKV2", "x k:index -> x index(indices_dtype,int32,1)")
class TopK(Op):
    """The `k` greatest or least elements along an axis, and their indices."""

    x: Tensor
    k: Tensor
    dim: int = -1

    def lower(self, ctx: Context) -> Op:
        ctx.require_single(self.k)
        is_vector = self.k.ranked and self.k.shape == (1,)
        return selection.TopK(x=self.x, k=self.k if is_vector else Tensor.scalar(self.k.item()), axis=self.dim)


@ge("Where", "x -> int64")
class Where(selection.NonZeroRows):
    """The indices of the elements that are true, one row for each."""

    def verify(self, ctx: Context) -> None:
        if not 1 <= self.x.rank <= MAX_WHERE_RANK:
            template = "x must have rank 1 to {}, but has rank {}"
            ctx.fail(findings.RANK_MISMATCH, template, MAX_WHERE_RANK, self.x.rank, at=self.x)


@ge("EmbeddingRankId", "addr_table:uint64 index:uint32")
class EmbeddingRankId(Op):
    """For each index, the rank, address and length of its embedding."""

    addr_table: Tensor
    index: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_shape(self.addr_table, None, 3)
        ctx.require_rank(self.index, 1)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("uint64", (self.index.ranked_as(1).size, 3))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [*axes.along(self.index), axes.new()]
