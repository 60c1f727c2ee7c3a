"""Operators that read or write elements by index."""

from __future__ import annotations

from .. import (
    Context,
    Op,
    Tensor,
    Unknown,
    all_of,
    at_most,
    choose,
    divides,
    equal,
    findings,
    less,
    product,
)
from ..authoring.context import Refused
from ..dialects.onnx.leniency import expect_one_of
from ..facts.contents import pick, small
from ..facts.layouts import Ports
from ..facts.scalars import convert
from ..facts.tensors import is_dim

REDUCTIONS = ("none", "add", "mul", "max", "min", "mean")


class Gather(Op):
    """Take slices of one axis. The indices' shape replaces that axis."""

    data: Tensor
    indices: Tensor
    axis: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_indices(self.indices, self.data.at(ctx.axis(self.data, self.axis)))

    def infer(self, ctx: Context) -> Tensor:
        data, axis = self.data, ctx.axis(self.data, self.axis)
        shape = (*data.shape[:axis], *self.indices.shape, *data.shape[axis + 1 :])
        if data.values and self.indices.values and small(shape) is not None:
            sizes = small(data.shape)
            chosen = [
                i % sizes[axis] for i in self.indices.values if isinstance(i, int) and -sizes[axis] <= i < sizes[axis]
            ]
            if len(chosen) == len(self.indices.values):
                return Tensor(
                    data.dtype, shape, pick(data, [chosen if a == axis else range(n) for a, n in enumerate(sizes)])
                )
        if data.span and data.span.is_ramp and data.size == data.shape[axis] and self.indices.values:
            first, length = data.span.lo, data.shape[axis]
            places = (choose(less(i, 0), i + length, i) if is_dim(i) else None for i in self.indices.values)
            return Tensor(data.dtype, shape, [None if at is None else convert(first + at, data.dtype) for at in places])
        return Tensor(data.dtype, shape)


def _verify_elementwise_indices(ctx: Context, data: Tensor, indices: Tensor, axis: int) -> None:
    axis = ctx.axis(data, axis)
    ctx.require_rank(indices, data.rank)
    ctx.require_indices(indices, data.at(axis))
    for other, (size, limit) in enumerate(zip(indices.shape, data.shape)):
        if other != axis:
            template = "axis {} of the indices is {}, which exceeds the data's {}"
            blamed = indices.at(other), data.at(other)
            ctx.require(at_most(size, limit), findings.DIM_MISMATCH, template, other, size, limit, at=blamed)


class GatherElements(Op):
    """Take one element for each index, along one axis."""

    layout = "keeps"
    data: Tensor
    indices: Tensor
    axis: int = 0

    def verify(self, ctx: Context) -> None:
        _verify_elementwise_indices(ctx, self.data, self.indices, self.axis)

    def infer(self, ctx: Context) -> Tensor:
        if self.data.values and self.data.rank == 1:
            return ctx.emit(Gather, data=self.data, indices=self.indices)
        return self.data.with_shape(self.indices.shape)


def _indexed_axes(ctx: Context, data: Tensor, indices: Tensor, batch_dims: int = 0) -> int:
    """How many axes of the data each index tuple addresses."""
    ctx.require_rank(data, at_least=batch_dims + 1)
    ctx.require_rank(indices, at_least=max(batch_dims, 1))
    depth, free = indices.shape[-1], data.rank - batch_dims
    template = "each index has {} entries, but the data has {} axes to index"
    if not ctx.require(at_most(depth, free), findings.RANK_MISMATCH, template, depth, free, at=(indices.at(-1), data)):
        raise Refused
    if not isinstance(depth, int):
        raise Unknown
    for entry in range(depth):
        column = Tensor.vector(indices.values[entry::depth]) if indices.values else indices if depth == 1 else None
        if column:
            ctx.require_indices(column, data.at(batch_dims + entry))
    return depth


class GatherND(Op):
    """Take the slices that index tuples address."""

    data: Tensor
    indices: Tensor
    batch_dims: int = 0

    def infer(self, ctx: Context) -> Tensor:
        data, indices, batch = self.data, self.indices, self.batch_dims
        ctx.require_at_least("batch_dims", batch, 0)
        depth = _indexed_axes(ctx, data, indices, batch)
        own, given = data.shape[:batch], indices.shape[:-1][:batch]
        if own != given:
            # onnxruntime only deals the index tuples out evenly among the data's batches.
            template, blamed = (
                "the data's batch axes are {}, but those of the indices are {}",
                (data.at(0), indices.at(0)),
            )
            fits = divides(product(own), product(indices.shape[:-1]))
            if ctx.require(fits, findings.DIM_MISMATCH, template, own, given, at=blamed):
                same = len(own) == len(given) and all_of(*map(equal, own, given))
                ctx.require(same is not False, findings.SPEC_VIOLATION, template, own, given, at=blamed)
        return Tensor(data.dtype, (*indices.shape[:-1], *data.shape[batch + depth :]))


class Scatter(Op):
    data: Tensor
    indices: Tensor
    updates: Tensor
    reduction: str = "none"

    def verify(self, ctx: Context) -> None:
        expect_one_of(ctx, "reduction", self.reduction, REDUCTIONS)

    def infer(self, ctx: Context) -> Tensor:
        return self.data.alike()

    def infer_format(self, ports: Ports) -> None:
        ports.share([ports.inputs[0], *ports.outputs])


class ScatterElements(Scatter):
    """Write one element for each index, along one axis."""

    axis: int = 0

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        _verify_elementwise_indices(ctx, self.data, self.indices, self.axis)
        ctx.require_shape(self.updates, *self.indices.each_axis())


class ScatterND(Scatter):
    """Write the slices that index tuples address."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        data, indices = self.data, self.indices
        depth = _indexed_axes(ctx, data, indices)
        ctx.require_shape(
            self.updates, *map(indices.at, range(indices.rank - 1)), *map(data.at, range(depth, data.rank))
        )
