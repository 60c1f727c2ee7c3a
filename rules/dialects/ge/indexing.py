"""Operators that read by index, or that find indices."""

from __future__ import annotations

from typing import Any

from ... import Attr, Context, Op, Tensor, findings, unknown
from ...ops import gather, reductions, selection
from ...ops.selection import up_to
from .dtypes import index_dtype
from .operands import one_int, require_one_element
from .prototype import ge

ge("GatherNd", "data indices:index", batch_dims=0)(gather.GatherND)
ge("GatherElements", "data indices:index", axis=Attr("dim"))(gather.GatherElements)


@ge("Gather", "x indices:index", axis=None)
@ge("GatherV2(D)", "x indices:index <axis:index>")
class Gather(Op):
    """Take slices of one axis. The indices' shape, after the `batch_dims` that both share, replaces that axis."""

    x: Tensor
    indices: Tensor
    axis: Tensor | None = None
    batch_dims: int = 0

    def infer(self, ctx: Context) -> Tensor:
        x, indices = self.x, self.indices
        batch = self.batch_dims + indices.rank * (self.batch_dims < 0)
        if self.axis and not isinstance(self.axis.item(), int):
            require_one_element(ctx, self.axis)
            ctx.leave_open("the axis is not known")
            return x.with_shape([unknown() for _ in range(x.rank + indices.rank - batch - 1)])
        axis = ctx.axis(x, one_int(ctx, self.axis) if self.axis else batch)
        if not 0 <= batch <= min(axis, indices.rank):
            template = "`batch_dims` is {}, but the axis is {} and the indices have rank {}"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, self.batch_dims, axis, indices.rank)
        for shared in range(batch):
            ctx.require_equal(findings.DIM_MISMATCH, x.at(shared), indices.at(shared))
        result = ctx.emit(gather.Gather, data=x, indices=indices, axis=axis)
        return result.alike().without(range(axis, axis + batch)) if batch else result


@ge("OneHot(D)", "x <depth:index> on_value:T off_value:T -> on_value")
class OneHot(Op):
    """Insert an axis of size `depth`, on which each index marks one place."""

    x: Tensor
    depth: Tensor
    on_value: Tensor
    axis: int = -1

    def infer(self, ctx: Context) -> Tensor:
        require_one_element(ctx, self.depth)
        depth = ctx.require_size(self.depth.dim(), "`depth`", at=self.depth)
        sizes, axis = self.x.shape, ctx.axis(self.x.rank + 1, self.axis)
        return Tensor(self.on_value.dtype, (*sizes[:axis], depth, *sizes[axis:]))


@ge("TopK TopKV2", "x k:index -> x ?")
class TopK(Op):
    """The `k` greatest or least elements along an axis, and their indices."""

    x: Tensor
    k: Tensor
    dim: int = -1
    indices_dtype: Any = None

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        require_one_element(ctx, self.k)
        top = ctx.emit(selection.TopK, x=self.x, k=Tensor.scalar(self.k.item()), axis=self.dim)
        return top, top.with_dtype(index_dtype(ctx, "indices_dtype", self.indices_dtype, "int32", output=1))


@ge("ArgMaxV2", "x dimension:index -> ?")
@ge("ArgMaxD", "x -> ?", dimension=Attr("dimension"))
class ArgMax(Op):
    """The index of the greatest element along an axis, which is dropped."""

    x: Tensor
    dimension: Tensor
    dtype: Any = None

    def infer(self, ctx: Context) -> Tensor:
        dtype, axis = index_dtype(ctx, "dtype", self.dtype, "int64"), one_int(ctx, self.dimension)
        return ctx.emit(reductions.ArgExtreme, x=self.x, axis=axis, keepdims=0, result_dtype=dtype)


@ge("SortV2", "x")
class Sort(Op):
    """Sort along an axis."""

    x: Tensor
    axis: int = -1

    def verify(self, ctx: Context) -> None:
        ctx.axis(self.x, self.axis)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@ge("Unique", "x -> x ?")
class Unique(Op):
    """The distinct elements of a vector, and where each element is among them."""

    x: Tensor
    out_idx: Any = None

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        ctx.require_rank(self.x, 1)
        x, dtype = self.x.ranked_as(1), index_dtype(ctx, "out_idx", self.out_idx, "int32", output=1)
        return x.with_shape([up_to(x.size, least=1)]), x.with_dtype(dtype)


@ge("Where", "x -> int64")
class Where(Op):
    """The indices of the elements that are true, one row for each."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if x.ranked and not 1 <= x.rank <= 5:
            ctx.fail(findings.RANK_MISMATCH, "x must have rank 1 to 5, but has rank {}", x.rank, at=x)
        return Tensor("int64", (up_to(x.size), x.rank) if x.ranked else (unknown(), unknown(1, 5)))


@ge("EmbeddingRankId", "addr_table:uint64 index:uint32")
class EmbeddingRankId(Op):
    """For each index, the rank, address and length of its embedding."""

    addr_table: Tensor
    index: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_shape(self.addr_table, None, 3)
        ctx.require_rank(self.index, 1)
        return Tensor("uint64", (self.index.ranked_as(1).size, 3))
