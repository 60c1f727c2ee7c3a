"""Operators that read by index, or that find indices."""

from __future__ import annotations

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, at_most, axes, findings
from ...ops import addressing, gather, indexing, reductions, selection
from ...ops.estimate import Estimate
from .notation import ge

MAX_WHERE_RANK = 5

ge("GatherNd", "data indices:index")(gather.GatherND)
ge("GatherElements", "data indices:index; axis=dim")(gather.GatherElements)
ge("ScatterNdUpdate TensorScatterUpdate", "data:T indices:index updates:T")(gather.ScatterND)
ge("InplaceIndexAdd", "x=var:T indices:index updates:T ?alpha; axis!")(addressing.IndexAdd)
ge("OneHot(D)", "indices=x <depth:index> on_value:T off_value:T; axis -> on_value", is_lenient=True)(indexing.OneHot)
ge("ArgMaxV2 ArgMin", "x axis=dimension:index -> index(dtype,int64)", keepdims=0)(reductions.ArgExtreme)
ge("ArgMaxD ArgMinD", "x; axis=dimension! -> index(dtype,int64)", keepdims=0)(reductions.ArgExtreme)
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


@ge("IndexByTensor", "x *indices:index")
class IndexByTensor(Op):
    """Index the axes that `indices_mask` marks, or else the first axes, each by a tensor."""

    x: Tensor
    indices: tuple[Tensor, ...]
    indices_mask: tuple[int, ...] = ()

    def lower(self, ctx: Context) -> Op:
        count = len(self.indices)
        marked = tuple(axis for axis, is_marked in enumerate(self.indices_mask or (1,) * count) if is_marked)
        if len(marked) != count:
            ctx.fail(findings.ARITY, "`indices_mask` marks {} axes, but there are {} index tensors", len(marked), count)
        return addressing.IndexByTensors(x=self.x, indices=self.indices, indexed_axes=marked)


@ge("ScatterElements", "data:T indices:index updates:T")
class ScatterElements(Op):
    """Write one element for each index, along one axis. As in PyTorch, there may be updates to spare."""

    data: Tensor
    indices: Tensor
    updates: Tensor
    axis: int = 0
    reduction: str = "none"

    def lower(self, ctx: Context) -> Op:
        indices, updates = self.indices, self.updates
        if indices.ranked and updates.ranked and updates.rank == indices.rank and updates.shape != indices.shape:
            for needed, given in zip(indices.each_axis(), updates.each_axis()):
                template = "axis {} of the indices is {}, but that of the updates is only {}"
                shown = needed.position, needed.size, given.size
                ctx.require(
                    at_most(needed.size, given.size), findings.DIM_MISMATCH, template, *shown, at=(needed, given)
                )
            updates = updates.selected(indices.shape)
        settings = {"axis": self.axis, "reduction": self.reduction}
        return gather.ScatterElements(data=self.data, indices=indices, updates=updates, **settings)


@ge("ArgMaxWithValue ArgMinWithValue", "x; axis=dimension! -> usually(int32,0) x", keepdims=Attr("keep_dims", 0))
class ExtremeWithValue(reductions.ArgExtreme):
    """The index of the greatest or least element along an axis, and that element."""

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        indices = super().infer(ctx)
        return indices, self.x.selected(indices.shape)


@ge("Sort", "x -> x usually(int32,1)")
class Sort(Op):
    """The elements in order along an axis, and their indices."""

    x: Tensor
    axis: int = -1

    def lower(self, ctx: Context) -> Op:
        if self.x.ranked and not self.x.shape:
            return Estimate(results=[self.x, self.x.alike()])
        length = self.x.shape[ctx.axis(self.x, self.axis)]
        return selection.TopK(x=self.x, k=Tensor.scalar(length), axis=self.axis)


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


@ge("EmbeddingRankId", "addr_table:uint64 index:index|uint32|uint64")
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
