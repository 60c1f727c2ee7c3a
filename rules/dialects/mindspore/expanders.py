"""Composite operators, which MindSpore expands into primitives. Each rule emits those, and findings name the whole."""

from __future__ import annotations

from typing import NoReturn

from ... import MINDSPORE, Attr, Context, Tensor, findings, spelled
from ...ops import views
from .elementwise import Binary
from .fractal import NZ, logical_shape, storage_axes
from .primitive import OfOneTensor, common_format, integer_list, is_default, leave_unchecked
from .reductions import Reduce
from .views import BroadcastTo, Reshape


def leave_unexpanded(ctx: Context, wanted: str, *operands: Tensor) -> NoReturn:
    """MindSpore then runs the operator whole, so a format that the expander refuses is no fault."""
    formats = " and ".join(operand.format for operand in operands)
    leave_unchecked(ctx, f"MindSpore expands it only in {wanted}, not in {formats}")


@spelled(MINDSPORE, "SquareSumV1", axis=Attr("axis"))
class SquareSumV1(OfOneTensor):
    """The sum of squares over logical axes, as Mul and ReduceSum and, in FRACTAL_NZ, a Reshape."""

    axis: Tensor
    keep_dims: bool = False

    def result(self, ctx: Context) -> Tensor:
        x, axes = self.x, integer_list(ctx, "axis", self.axis)
        if not is_default(x.format) and x.format != NZ:
            leave_unexpanded(ctx, f"the default format or {NZ}", x)
        squares = ctx.emit(Binary, a=x, b=x)
        if x.format != NZ:
            return ctx.emit(Reduce, x=squares, axis=axes, keep_dims=self.keep_dims)
        logical = logical_shape(ctx, x)
        named = ctx.axes(len(logical), axes.ints(), repeats=True) or tuple(range(len(logical)))
        sums = ctx.emit(Reduce, x=squares, axis=Tensor.vector(storage_axes(len(logical), named)))
        shape = [
            1 if axis in named else size for axis, size in enumerate(logical) if self.keep_dims or axis not in named
        ]
        return ctx.emit(Reshape, x=sums, shape=Tensor.vector(shape))


class OfTwoAlike(Binary):
    """A composite whose expander takes two operands of one format."""

    def require_one_format(self, ctx: Context) -> None:
        a, b = self.a, self.b
        if a.format != b.format and not (is_default(a.format) and is_default(b.format)):
            if NZ not in (a.format, b.format):
                common_format(ctx, a, b)
            leave_unexpanded(ctx, "one format", a, b)


@spelled(MINDSPORE, "SquaredDifference")
class SquaredDifference(OfTwoAlike):
    """`(a - b) ** 2`, as Sub and Mul."""

    def result(self, ctx: Context) -> Tensor:
        self.require_one_format(ctx)
        difference = ctx.emit(Binary, a=self.a, b=self.b)
        return ctx.emit(Binary, a=difference, b=difference)


@spelled(MINDSPORE, "TanhGrad")
class TanhGrad(OfTwoAlike):
    """`dy * (1 - y * y)` of the operands `y` and `dy`, as Mul, Sub and Mul."""

    def result(self, ctx: Context) -> Tensor:
        self.require_one_format(ctx)
        y, dy = self.a, self.b
        slope = ctx.emit(Binary, a=Tensor.scalar(1.0, y.dtype), b=ctx.emit(Binary, a=y, b=y))
        # Where the slope says no more than `y`, a finding is better traced through `y`.
        return ctx.emit(Binary, a=y if slope.key() == y.alike().key() else slope, b=dy)


@spelled(MINDSPORE, "Tile", multiples=Attr("multiples"))
class Tile(OfOneTensor):
    """Repeat the input, left-padded with 1s, along each axis. It is a BroadcastTo where only sizes of 1 repeat."""

    most_inputs = 2
    multiples_input: Tensor | None = None
    multiples: Tensor | None = None

    def result(self, ctx: Context) -> Tensor:
        x, multiples = self.x, integer_list(ctx, "multiples", self.multiples_input, self.multiples)
        if not is_default(x.format):
            leave_unexpanded(ctx, "the default format", x)
        times = views.requested_shape(ctx, multiples).shape
        if len(times) < x.rank and x.shape != (1,):
            template = "a rank-{} input needs at least as many multiples, but {} are given"
            ctx.fail(findings.RANK_MISMATCH, template, x.rank, len(times), at=(x, multiples))
        padded = x.viewed((1,) * (len(times) - x.rank) + x.shape)
        if all(1 in pair for pair in zip(padded.shape, times)):
            shape = Tensor.vector(size * count for size, count in zip(padded.shape, times))
            return ctx.emit(BroadcastTo, x=padded, shape=shape)
        return ctx.emit(views.Tile, x=padded, repeats=Tensor.vector(times))
