"""Operators that add, drop, move or repeat axes."""

from __future__ import annotations

from .. import Context, Op, Tensor, equal, findings
from ..facts.contents import pick, repeated, small
from ..facts.layouts import ND, Ports
from ..facts.tensors import MAX_RANK, Unknown

BETWEEN_LAYOUTS = ((0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 3, 4, 1), (0, 4, 1, 2, 3))


class Identity(Op):
    """Pass a value on unchanged."""

    layout = "keeps"
    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return self.x


class Squeeze(Op):
    """Remove the named axes, or every axis of size 1 if none is named."""

    x: Tensor
    axes_input: Tensor | None = None
    axes: tuple[int, ...] = ()

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes_input, 1)
        for axis in ctx.axes(self.x, self.axes, repeats=True):
            template = f"cannot squeeze axis {axis}, whose size is {{}} and not {{}}"
            ctx.require_equal(findings.SQUEEZE_NOT_ONE, self.x.at(axis), 1, template)

    def infer(self, ctx: Context) -> Tensor:
        if self.axes:
            return self.x.without(ctx.axes(self.x, self.axes, repeats=True))
        is_one = [equal(dim, 1) for dim in self.x.shape]
        if undecided := [axis for axis, one in enumerate(is_one) if not isinstance(one, bool)]:
            from ..lints.axes import rank_varies

            rank_varies(ctx, self.x, undecided)
            return self.x.unranked()
        return self.x.without(axis for axis, one in enumerate(is_one) if one)


class Unsqueeze(Op):
    """Insert axes of size 1, at positions counted in the result."""

    x: Tensor
    axes_input: Tensor | None = None
    axes: tuple[int, ...]

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes_input, 0, 1)

    def infer(self, ctx: Context) -> Tensor:
        rank = self.x.rank + len(self.axes)
        for axis in self.axes:
            if not -rank <= axis < rank:
                template = "cannot insert axis {} into a rank-{} tensor: the result's axes run from {} to {}"
                ctx.fail(findings.AXIS_OUT_OF_RANGE, template, axis, self.x.rank, -rank, rank - 1, at=self.x)
        inserted, kept = ctx.axes(rank, self.axes), iter(self.x.shape)
        return self.x.viewed([1 if axis in inserted else next(kept) for axis in range(rank)])


class Transpose(Op):
    """Permute the axes, or reverse them if no permutation is given."""

    x: Tensor
    perm: tuple[int, ...] | None = None

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(reversed(range(self.x.rank))) if self.perm is None else self.perm

    def verify(self, ctx: Context) -> None:
        order = self.order
        if sorted(order) != list(range(len(order))):
            ctx.fail(findings.ATTRIBUTE_VALUE, "`perm` {} is no permutation of 0..{}", order, len(order) - 1)
        if len(order) != self.x.rank:
            template = "`perm` {} is for rank {}, but the input has rank {}"
            ctx.fail(findings.RANK_MISMATCH, template, order, len(order), self.x.rank, at=self.x)

    def infer(self, ctx: Context) -> Tensor:
        x, order = self.x, self.order
        if order in BETWEEN_LAYOUTS and x.format == ND:
            from ..lints.layouts import format_conflicts

            ctx.suspect(format_conflicts)
        shape = [x.shape[axis] for axis in order]
        if x.span and sum(size != 1 for size in shape) == 1:
            return x.viewed(shape)
        return x.rearranged(shape, x.values and pick(x, [range(size) for size in small(x.shape)], order))

    def infer_format(self, ports: Ports) -> None:
        data, result = ports.inputs[0], ports.outputs[0]
        if data.rank == result.rank > 0:
            inverse = tuple(self.order.index(axis) for axis in range(data.rank))
            for source, target, order in ((data, result, self.order), (result, data, inverse)):
                if (format := source.permuted(order)) != ND:
                    target.format = format
                    return

    def source_axis(self, axis: int) -> int:
        return self.order[axis]


def requested_shape(ctx: Context, shape: Tensor) -> Tensor:
    """A tensor of the shape that this operand spells out."""
    ctx.require_rank(shape, 1)
    dims = shape.dims()
    if len(dims) > MAX_RANK:
        raise Unknown
    return Tensor(None, [ctx.size(dim, f"entry {i} of {ctx.role(shape)}", at=shape) for i, dim in enumerate(dims)])


class Expand(Op):
    """Broadcast the input together with a shape."""

    layout = "keeps"
    x: Tensor
    shape: Tensor

    def verify(self, ctx: Context) -> None:
        if -1 in (self.shape.values or ()):
            hint = "unlike torch's expand, Expand has no -1: a 1 keeps the input's size"
            ctx.fail(findings.INVALID_SIZE, "cannot expand to {}", self.shape.values, at=self.shape, hint=hint)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        shape = ctx.broadcast(x, requested_shape(ctx, self.shape), stand_in=self.shape)
        if shape == (1,) * (len(shape) - x.rank) + x.shape:
            return x.viewed(shape)
        sizes = small(shape)
        return x.rearranged(shape, repeated(x, sizes) if x.values and sizes else None)


class Tile(Op):
    """Repeat the input along each axis."""

    layout = "keeps"
    x: Tensor
    repeats: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x, repeats = self.x, requested_shape(ctx, self.repeats)
        if repeats.rank != x.rank:
            template = "a rank-{} input needs as many repeats, but {} are given"
            ctx.fail(findings.RANK_MISMATCH, template, x.rank, repeats.rank, at=(x, self.repeats))
        shape = tuple(size * times for size, times in zip(x.shape, repeats.shape))
        sizes = small(shape)
        return x.rearranged(shape, repeated(x, sizes) if x.values and sizes else None)
