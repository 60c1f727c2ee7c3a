"""Graph-kernel operators that read or write elements by index."""

from __future__ import annotations

from ... import MINDSPORE, Attr, Context, Tensor, findings, spelled, unknown
from ...ops import gather
from ..ge import indexing as ge_indexing
from ..ge import slicing as ge_slicing
from .primitive import (
    OfOneTensor,
    Primitive,
    common_dtype,
    declared_output,
    integer_list,
    one_integer,
    require_integers,
)


def as_indices(ctx: Context, indices: Tensor, other_axes: int) -> Tensor:
    """A file writes a scalar as `[1]`, so only its declared output tells whether such indices add an axis."""
    declared = declared_output(ctx)
    is_scalar = indices.shape == (1,) and declared is not None and declared.ranked and declared.rank == other_axes
    return indices.viewed(()) if is_scalar else indices


@spelled(MINDSPORE, "Gather", axis=Attr("axis"))
class Gather(OfOneTensor):
    """Take slices of one axis, named by an attribute or a third input. The indices' shape replaces that axis."""

    most_inputs = 3
    indices: Tensor
    axis_input: Tensor | None = None
    axis: Tensor | None = None
    batch_dims: int = 0

    def result(self, ctx: Context) -> Tensor:
        x, batch = self.x, self.batch_dims
        require_integers(ctx, "indices", self.indices, signed=self.axis_input is not None)
        given = one_integer(ctx, "axis", self.axis_input, self.axis)
        require_integers(ctx, "axis", self.axis_input or given, signed=True)
        ctx.require_rank(x, at_least=1)
        axis = ctx.axis(x, item) if isinstance(item := given.item(), int) else None
        indices = as_indices(ctx, self.indices, x.rank - 1)
        if batch:
            batch += indices.rank if batch < 0 else 0
            most = min(indices.rank, x.rank - 1 if axis is None else axis)
            if not 0 <= batch <= most:
                ctx.fail(findings.ATTRIBUTE_VALUE, "`batch_dims` is {}, but can be at most {}", self.batch_dims, most)
            for shared in range(batch):
                ctx.require_equal(findings.DIM_MISMATCH, x.at(shared), indices.at(shared))
            indices = indices.with_shape(indices.shape[batch:])
        if axis is None:
            return Tensor(x.dtype, [unknown() for _ in range(x.rank + indices.rank - 1)])
        return ctx.emit(gather.Gather, data=x, indices=indices, axis=axis)


@spelled(MINDSPORE, "GatherNd")
class GatherNd(OfOneTensor):
    """Take the slices that index tuples address."""

    most_inputs = 2
    indices: Tensor

    def result(self, ctx: Context) -> Tensor:
        require_integers(ctx, "indices", self.indices)
        return ctx.emit(gather.GatherND, data=self.x, indices=self.indices)


@spelled(MINDSPORE, "TensorScatterAdd")
class TensorScatterAdd(OfOneTensor):
    """Add to the slices that index tuples address. Indices of rank 1 each address the first axis."""

    most_inputs = 3
    indices: Tensor
    updates: Tensor

    def dtype(self, ctx: Context) -> str | None:
        return common_dtype(ctx, self.x, self.updates)

    def result(self, ctx: Context) -> Tensor:
        require_integers(ctx, "indices", self.indices)
        indices = self.indices if self.indices.rank > 1 else self.indices.viewed((self.indices.size, 1))
        return ctx.emit(gather.ScatterND, data=self.x, indices=indices, updates=self.updates)


@spelled(MINDSPORE, "OneHot", depth=Attr("depth"))
class OneHot(Primitive):
    """Insert an axis of size `depth`, which is an attribute or else the second of four inputs."""

    most_inputs = 4
    indices: Tensor
    others: tuple[Tensor, ...]
    depth: Tensor | None = None
    axis: int = -1

    def dtype(self, ctx: Context) -> str | None:
        if len(self.others) < 2:
            ctx.fail(findings.ARITY, "takes indices, an on value and an off value, but has {} inputs", len(ctx.inputs))
        return common_dtype(ctx, *self.others[-2:])

    def result(self, ctx: Context) -> Tensor:
        *depth_input, on, off = self.others
        require_integers(ctx, "indices", self.indices)
        ctx.require_single(on, off)
        depth = one_integer(ctx, "depth", *depth_input, self.depth)
        return ctx.emit(
            ge_indexing.OneHot, x=as_indices(ctx, self.indices, 1), depth=depth, on_value=on, axis=self.axis
        )


@spelled(MINDSPORE, "StridedSlice", begin=Attr("begin"), end=Attr("end"), strides=Attr("strides"))
class StridedSlice(OfOneTensor):
    """Slice as TensorFlow does, with begin, end and strides as inputs or as attributes."""

    most_inputs = 4
    begin_input: Tensor | None = None
    end_input: Tensor | None = None
    strides_input: Tensor | None = None
    begin: Tensor | None = None
    end: Tensor | None = None
    strides: Tensor | None = None
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def result(self, ctx: Context) -> Tensor:
        masks = {name: mask for name, mask in vars(self).items() if name.endswith("_mask")}
        begin = integer_list(ctx, "begin", self.begin_input, self.begin)
        end = integer_list(ctx, "end", self.end_input, self.end)
        strides = integer_list(ctx, "strides", self.strides_input, self.strides)
        return ctx.emit(ge_slicing.StridedSlice, x=self.x, begin=begin, end=end, strides=strides, **masks)
