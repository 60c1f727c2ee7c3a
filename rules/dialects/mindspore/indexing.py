"""Graph-kernel operators that read or write elements by index."""

from __future__ import annotations

from ... import Context, Op, Tensor, findings
from ...authoring.prototype import SIGNED
from ...authoring.signature import require_dtype
from ...ops import gather, indexing, strided
from ..ascend import SLICE_MASKS
from .notation import declared_output, kernel

RANGES = "<begin:integer[]> <end:integer[]> <strides:integer[]>"

kernel("GatherNd", "data indices:integer")(gather.GatherND)
kernel("StridedSlice", f"x {RANGES}; {SLICE_MASKS}")(strided.StridedSlice)


def as_indices(ctx: Context, indices: Tensor, other_axes: int) -> Tensor:
    """A file writes a scalar as `[1]`, so only its declared output tells whether such indices add an axis."""
    declared = declared_output(ctx)
    is_scalar = indices.shape == (1,) and declared is not None and declared.ranked and declared.rank == other_axes
    return indices.viewed(()) if is_scalar else indices


@kernel("Gather", "x indices:integer <axis:signed[]>")
class Gather(Op):
    """Take slices of one axis, named by an attribute or a third input. The indices' shape replaces that axis."""

    x: Tensor
    indices: Tensor
    axis: Tensor
    batch_dims: int = 0

    def lower(self, ctx: Context) -> Op:
        if len(ctx.inputs) > 2:
            require_dtype(ctx, self.indices, SIGNED)
        ctx.require_rank(self.x, at_least=1)
        indices = as_indices(ctx, self.indices, self.x.rank - 1)
        return gather.gather_along(ctx, self.x, indices, self.axis, self.batch_dims)


@kernel("TensorScatterAdd", "x:T indices:integer updates:T")
class TensorScatterAdd(Op):
    """Add to the slices that index tuples address. Indices of rank 1 each address the first axis."""

    x: Tensor
    indices: Tensor
    updates: Tensor

    def lower(self, ctx: Context) -> Op:
        indices = self.indices if self.indices.rank > 1 else self.indices.viewed((self.indices.size, 1))
        return gather.ScatterND(data=self.x, indices=indices, updates=self.updates, reduction="add")


@kernel("OneHot", "indices:integer *?depths:integer on:T off:T; depth:integers -> on")
class OneHot(Op):
    """Insert an axis of size `depth`, which is an attribute or else the second of four inputs."""

    indices: Tensor
    depths: tuple[Tensor, ...]
    on: Tensor
    off: Tensor
    depth: Tensor | None = None
    axis: int = -1

    def lower(self, ctx: Context) -> Op:
        if len(self.depths) > 1:
            ctx.fail(findings.ARITY, "takes at most 4 inputs, but has {}", len(ctx.inputs))
        depth = next(iter(self.depths), self.depth)
        if depth is None:
            ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `depth` is missing")
        values = {"on_value": self.on, "off_value": self.off}
        indices = as_indices(ctx, self.indices, 1)
        return indexing.OneHot(indices=indices, depth=depth, axis=self.axis, is_lenient=True, **values)
