"""Operators that address elements as PyTorch and numpy do: by one index tensor for each axis, or by strides."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, any_of, axes, equal, findings, less, total
from ..facts.broadcasting import broadcast_shape
from .views import requested_shape, spelled_shape


class IndexByTensors(Op):
    """Index several axes at once, by tensors that broadcast together, as in `x[:, rows, columns]`."""

    x: Tensor
    indices: tuple[Tensor, ...]
    indexed_axes: tuple[int, ...]  # One for each index tensor, rising.

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=self.indexed_axes[-1] + 1)
        takes_nothing = any_of(*(equal(size, 0) for size in ctx.broadcast(*self.indices)))
        for axis, indices in zip(self.indexed_axes, self.indices):
            ctx.require_indices(indices, self.x.at(axis), unless=takes_nothing)

    def whole_axes(self) -> tuple[list[int], list[int]]:
        """The other axes: those before the indices' own, and those after. Indices that lie apart come first."""
        first, last = self.indexed_axes[0], self.indexed_axes[-1]
        others = [axis for axis in range(self.x.rank) if axis not in self.indexed_axes]
        are_adjacent = last - first + 1 == len(self.indexed_axes)
        place = first if are_adjacent else 0
        return others[:place], others[place:]

    def infer(self, ctx: Context) -> Tensor:
        before, after = ([self.x.shape[axis] for axis in side] for side in self.whole_axes())
        picked = broadcast_shape(*(indices.shape for indices in self.indices))
        return self.x.selected((*before, *picked, *after)).with_format("ND")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        before, after = ([axes.kept(self.x.at(axis)) for axis in side] for side in self.whole_axes())
        return [*before, *axes.aligned(*self.indices), *after]


class IndexAdd(Op):
    """Add one slice of the updates at each of the positions that a vector names on an axis."""

    x: Tensor
    indices: Tensor
    updates: Tensor
    axis: int

    def verify(self, ctx: Context) -> None:
        axis = ctx.axis(self.x, self.axis)
        ctx.require_rank(self.indices, 1)
        ctx.require_indices(self.indices, self.x.at(axis))
        wanted = self.x.each_axis()
        wanted[axis] = self.indices.at(0)
        ctx.require_shape(self.updates, *wanted)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.aligned(self.x, self.updates)
        links[self.axis] = axes.across(*links[self.axis].sources, self.indices.at(0))
        return links


class AsStrided(Op):
    """Read the elements in row-major order as a tensor of these sizes and strides, from an offset on."""

    x: Tensor
    size: Tensor
    stride: Tensor
    offset: Tensor

    def verify(self, ctx: Context) -> None:
        sizes = requested_shape(ctx, self.size).shape
        strides = requested_shape(ctx, self.stride).shape
        ctx.require_equal(
            findings.DIM_MISMATCH, self.size.at(0), self.stride.at(0), "there are {} sizes, but {} strides"
        )
        ctx.require_single(self.offset)
        first = ctx.require_size(self.offset.dim(), "the offset", at=self.offset)
        last = first + total((size - 1) * stride for size, stride in zip(sizes, strides))
        if any_of(less(last, self.x.size), *(equal(size, 0) for size in sizes)) is not True:
            ctx.leave_open("it may read past its input, which runs only if the storage is larger")

    def infer(self, ctx: Context) -> Tensor:
        return self.x.selected(spelled_shape(self.size)).with_format("ND")
