"""Operators that read or write elements by index."""

from __future__ import annotations

from .. import (
    Axis,
    AxisMap,
    Context,
    Op,
    Shape,
    Tensor,
    Trait,
    Truth,
    all_of,
    any_of,
    at_most,
    axes,
    choose,
    divides,
    equal,
    findings,
    less,
    product,
    untracked,
)
from ..authoring.context import Refused
from ..facts import spans
from ..facts.contents import pick, small
from ..facts.flow import Addressing
from ..facts.layouts import Ports
from ..facts.scalars import Value, convert, is_dim
from ..facts.tensors import Undecided
from .estimate import Estimate
from .slicing import suspect_unread_items

REDUCTIONS = ("none", "add", "mul", "max", "min", "mean")


class Gather(Op):
    """Take slices of one axis. The indices' shape replaces that axis."""

    traits = Trait.SLICE
    data: Tensor
    indices: Tensor
    axis: int = 0

    def verify(self, ctx: Context) -> None:
        axis = self.data.at(ctx.axis(self.data, self.axis))
        ctx.require_indices(self.indices, axis)
        if axis.position == 0 and not isinstance(axis.size, int):
            suspect_unread_items(ctx, self.data, self.indices.values or (None,))

    def infer(self, ctx: Context) -> Tensor:
        data, indices = self.data, self.indices
        axis = self.axis % data.rank
        shape = (*data.shape[:axis], *indices.shape, *data.shape[axis + 1 :])
        if not (data.values or data.span):
            return Tensor(data.dtype, shape)
        if values := self.gathered_values(axis, shape):
            return Tensor(data.dtype, shape, values, data.span.loosened() if data.span and None in values else None)
        if (parts := data.parts_along(axis)) and (chosen := self.constant_indices(len(parts))):
            stride = product(data.shape[axis + 1 :])
            return Tensor(data.dtype, shape, span=spans.parted([parts[index] for index in chosen], stride))
        places = {old: old + (indices.rank - 1) * (old > axis) for old in range(data.rank) if old != axis}
        return data.selected(shape, places).with_format("ND")

    def constant_indices(self, size: int) -> list[int]:
        """Counted from 0, if all are constant and in range."""
        given = self.indices.values or ()
        chosen = [index % size for index in given if isinstance(index, int) and -size <= index < size]
        return chosen if len(chosen) == len(given) else []

    def gathered_values(self, axis: int, shape: Shape) -> list[Value] | None:
        data = self.data
        if data.values and small(shape) is not None:
            sizes = small(data.shape)
            if chosen := self.constant_indices(sizes[axis]):
                return pick(data, [chosen if other == axis else range(size) for other, size in enumerate(sizes)])
        length = data.shape[axis]
        if self.indices.values and data.size == length and (span := data.extent()) and span.is_ramp:
            places = (choose(less(i, 0), i + length, i) if is_dim(i) else None for i in self.indices.values)
            return [None if place is None else convert(span.lo + place, data.dtype) for place in places]
        return None

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        every = self.data.each_axis()
        axis = self.axis % len(every)
        return [axes.kept(source) for source in (*every[:axis], *self.indices.each_axis(), *every[axis + 1 :])]

    def addressing(self) -> Addressing:
        return Addressing(self.indices, (self.data.at(self.axis),))


class BatchedGather(Gather):
    """A Gather whose data and indices share their first `batch_dims` axes."""

    batch_dims: int

    def verify(self, ctx: Context) -> None:
        for shared in range(self.batch_dims):
            ctx.require_equal(findings.DIM_MISMATCH, self.data.at(shared), self.indices.at(shared))
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        data, axis = self.data, self.axis % self.data.rank
        shape = (*data.shape[:axis], *self.indices.shape[self.batch_dims :], *data.shape[axis + 1 :])
        return data.selected(shape).with_format("ND")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        data, indices = self.data.each_axis(), self.indices.each_axis()
        batch, axis = self.batch_dims, self.axis % len(data)
        shared = [axes.kept(*pair) for pair in zip(data[:batch], indices)]
        return [*shared, *map(axes.kept, (*data[batch:axis], *indices[batch:], *data[axis + 1 :]))]


def gather_along(ctx: Context, data: Tensor, indices: Tensor, axis: Tensor | None, batch_dims: int) -> Op:
    """The rule for a Gather whose axis is an operand. Without one, it is the first after the batch axes."""
    ctx.require_single(axis)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    named = batch if axis is None else axis.item()
    last = ctx.axis(data, named) if isinstance(named, int) else data.rank - 1
    most = min(last, indices.rank)
    if not 0 <= batch <= most:
        ctx.fail(findings.ATTRIBUTE_VALUE, "`batch_dims` is {}, but can be at most {}", batch_dims, most)
    if not isinstance(named, int):
        shape = [untracked() for _ in range(data.rank + indices.rank - batch - 1)]
        return Estimate(results=[Tensor(data.dtype, shape)], reason="its axis is not known")
    if batch:
        return BatchedGather(data=data, indices=indices, axis=named, batch_dims=batch)
    return Gather(data=data, indices=indices, axis=named)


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
            return Gather(data=self.data, indices=self.indices).infer(ctx)
        return self.data.selected(self.indices.shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = [_side_by_side(*pair) for pair in zip(self.indices.each_axis(), self.data.each_axis())]
        links[self.axis] = axes.kept(self.indices.at(self.axis))
        return links

    def addressing(self) -> Addressing:
        return Addressing(self.indices, (self.data.at(self.axis),))


def _side_by_side(*sources: Axis) -> axes.Link:
    """These axes need not be equally long, and a shorter one is not stretched."""
    return axes.kept(*sources) if len({source.size for source in sources}) == 1 else axes.across(*sources)


def _tuple_length(indices: Tensor) -> int:
    """How many axes of the data each index tuple addresses."""
    length = indices.shape[-1]
    if not isinstance(length, int):
        raise Undecided("the length of its index tuples is not known")
    return length


def _has_empty_slices(data: Tensor, indices: Tensor, batch_dims: int) -> Truth:
    return equal(product(data.shape[batch_dims + _tuple_length(indices) :]), 0)


def _require_index_tuples(
    ctx: Context, data: Tensor, indices: Tensor, batch_dims: int = 0, skips_empty: bool = False
) -> None:
    ctx.require_rank(data, at_least=batch_dims + 1)
    ctx.require_rank(indices, at_least=max(batch_dims, 1))
    depth, free = indices.shape[-1], data.rank - batch_dims
    template = "each index has {} entries, but the data has {} axes to index"
    if not ctx.require(at_most(depth, free), findings.RANK_MISMATCH, template, depth, free, at=(indices.at(-1), data)):
        raise Refused
    is_unread = skips_empty and _has_empty_slices(data, indices, batch_dims)
    tuples = _tuples(data, indices, batch_dims)
    for entry, axis in enumerate(tuples.axes):
        ctx.require_indices(tuples.entry(entry), axis, unless=is_unread)
    if depth == data.rank and any(part.hi == 0 for part in indices.parts_along(-1)):
        from ..lints.masks import unexpanded_mask

        ctx.suspect(unexpanded_mask)


def _tuples(data: Tensor, indices: Tensor, batch_dims: int = 0) -> Addressing:
    addressed = data.each_axis()[batch_dims : batch_dims + _tuple_length(indices)]
    return Addressing(indices, tuple(addressed), are_tuples=True)


class GatherND(Op):
    """Take the slices that index tuples address."""

    data: Tensor
    indices: Tensor
    batch_dims: int = 0
    skips_empty: bool = False  # Indices of empty slices are not looked at.

    def verify(self, ctx: Context) -> None:
        data, indices, batch = self.data, self.indices, self.batch_dims
        ctx.require_at_least("batch_dims", batch, 0)
        _require_index_tuples(ctx, data, indices, batch, self.skips_empty)
        own, given = data.shape[:batch], indices.shape[:-1][:batch]
        if own == given:
            return
        # onnxruntime only deals the index tuples out evenly among the data's batches.
        template = "the data's batch axes are {}, but those of the indices are {}"
        blamed = data.at(0), indices.at(0)
        is_unread = self.skips_empty and _has_empty_slices(data, indices, batch)
        fits = any_of(divides(product(own), product(indices.shape[:-1])), is_unread)
        if ctx.require(fits, findings.DIM_MISMATCH, template, own, given, at=blamed):
            same = len(own) == len(given) and all_of(*map(equal, own, given))
            ctx.require(same is not False, findings.SPEC_VIOLATION, template, own, given, at=blamed)

    def infer(self, ctx: Context) -> Tensor:
        rest = self.data.shape[self.batch_dims + _tuple_length(self.indices) :]
        return self.data.selected((*self.indices.shape[:-1], *rest)).with_format("ND")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        data, rows, batch = self.data.each_axis(), self.indices.each_axis()[:-1], self.batch_dims
        shared = [_side_by_side(*pair) for pair in zip(rows[:batch], data)]
        return [*shared, *map(axes.kept, (*rows[batch:], *data[batch + _tuple_length(self.indices) :]))]

    def addressing(self) -> Addressing:
        return _tuples(self.data, self.indices, self.batch_dims)


class Scatter(Op):
    data: Tensor
    indices: Tensor
    updates: Tensor
    reduction: str = "none"

    def verify(self, ctx: Context) -> None:
        template = "`reduction` is {}, but must be one of {}"
        is_known = self.reduction in REDUCTIONS
        ctx.require(is_known, findings.SPEC_VIOLATION, template, self.reduction, ", ".join(REDUCTIONS))

    def infer(self, ctx: Context) -> Tensor:
        data = self.data
        if self.reduction != "none" or not (data.span or data.values):
            return data.alike()
        span = spans.joined([data.extent(), self.updates.extent()])
        return Tensor(data.dtype, data.shape, span=span, format=data.format)

    def infer_format(self, ports: Ports) -> None:
        ports.share([ports.inputs[0], *ports.outputs])


class ScatterElements(Scatter):
    """Write one element for each index, along one axis."""

    axis: int = 0

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        _verify_elementwise_indices(ctx, self.data, self.indices, self.axis)
        ctx.require_shape(self.updates, *self.indices.each_axis())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        columns = zip(self.data.each_axis(), self.indices.each_axis(), self.updates.each_axis())
        links = [_side_by_side(*column) for column in columns]
        links[self.axis] = axes.across(*links[self.axis].sources)
        return links


class ScatterND(Scatter):
    """Write the slices that index tuples address."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        data, indices = self.data, self.indices
        _require_index_tuples(ctx, data, indices)
        ctx.require_shape(self.updates, *indices.each_axis()[:-1], *data.each_axis()[_tuple_length(indices) :])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        data = self.data.each_axis()
        depth = _tuple_length(self.indices)
        slices = self.updates.each_axis()[self.indices.rank - 1 :]
        return [*map(axes.across, data[:depth]), *(axes.kept(*pair) for pair in zip(data[depth:], slices))]

    def addressing(self) -> Addressing:
        return _tuples(self.data, self.indices)._replace(updates=self.updates)
