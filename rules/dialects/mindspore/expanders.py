"""Composite operators, which MindSpore expands into primitives. Each rule emits those, and findings name the whole."""

from __future__ import annotations

from typing import NoReturn

from ... import AxisMap, Context, Op, Shape, Tensor, Trait, Undecided, findings
from ...facts import scalars
from ...facts.layouts import ND
from ...ops import views
from ...ops.elementwise import Binary
from ...ops.reductions import Reduce, reduced_map
from ...ops.reshape import Reshape
from .formats import is_default, require_one_format
from .fractal import NZ, logical_shape, storage_axes
from .notation import kernel


def leave_unexpanded(wanted: str, *operands: Tensor) -> NoReturn:
    """MindSpore then runs the operator whole, so a format that the expander refuses is no fault."""
    formats = " and ".join(operand.format for operand in operands)
    raise Undecided(f"MindSpore expands it only in {wanted}, not in {formats}")


@kernel("SquareSumV1", "x <axis:integer[]>")
class SquareSumV1(Op):
    """The sum of squares over logical axes, as Mul and ReduceSum and, in FRACTAL_NZ, a Reshape."""

    traits = Trait.COMPOSITE | Trait.REDUCTION
    x: Tensor
    axis: Tensor
    keep_dims: bool = False

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if not is_default(x.format) and x.format != NZ:
            leave_unexpanded(f"the default format or {NZ}", x)
        squares = ctx.emit(Binary, a=x, b=x, fold=scalars.multiply).with_format(ND)
        if x.format != NZ:
            return ctx.emit(Reduce, x=squares, axes=self.axis, keepdims=self.keep_dims, fold=scalars.add)
        logical = logical_shape(ctx, x)
        named = ctx.axes(len(logical), self.axis.ints(), repeats=True) or tuple(range(len(logical)))
        sums = ctx.emit(Reduce, x=squares, axes=Tensor.vector(storage_axes(len(logical), named)), keepdims=0)
        shape = [
            1 if axis in named else size for axis, size in enumerate(logical) if self.keep_dims or axis not in named
        ]
        return ctx.emit(Reshape, data=sums, target=Tensor.vector(shape), allowzero=1)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        if self.x.format == NZ:
            return None
        return reduced_map(self.x, Reduce(x=self.x, axes=self.axis).reduced_axes(), self.keep_dims)


class OfTwoAlike(Op):
    """A composite whose expander takes two operands of one format."""

    traits = Trait.COMPOSITE | Trait.ELEMENTWISE
    layout = "keeps"
    a: Tensor
    b: Tensor

    def lower(self, ctx: Context) -> Op:
        a, b = self.a, self.b
        if a.format != b.format and not (is_default(a.format) and is_default(b.format)):
            if NZ not in (a.format, b.format):
                require_one_format(ctx, a, b)
            leave_unexpanded("one format", a, b)
        return self


@kernel("SquaredDifference", "a:T b:T")
class SquaredDifference(OfTwoAlike):
    """`(a - b) ** 2`, as Sub and Mul."""

    def infer(self, ctx: Context) -> Tensor:
        difference = ctx.emit(Binary, a=self.a, b=self.b)
        return ctx.emit(Binary, a=difference, b=difference)


@kernel("TanhGrad", "a:T b:T")
class TanhGrad(OfTwoAlike):
    """`dy * (1 - y * y)` of the operands `y` and `dy`, as Mul, Sub and Mul."""

    def infer(self, ctx: Context) -> Tensor:
        y, dy = self.a, self.b
        slope = ctx.emit(Binary, a=Tensor.scalar(1.0, y.dtype), b=ctx.emit(Binary, a=y, b=y))
        # Where the slope says no more than `y`, a finding is better traced through `y`.
        return ctx.emit(Binary, a=y if slope.key() == y.alike().key() else slope, b=dy)


@kernel("Tile", "x <multiples:integer[]>")
class Tile(Op):
    """Repeat the input, left-padded with 1s, along each axis."""

    x: Tensor
    multiples: Tensor

    def lower(self, ctx: Context) -> Op:
        x, count = self.x, len(self.multiples.elements())
        if not is_default(x.format):
            leave_unexpanded("the default format", x)
        if count < x.rank and x.shape != (1,):
            template = "a rank-{} input needs at least as many multiples, but {} are given"
            ctx.fail(findings.RANK_MISMATCH, template, x.rank, count, at=(x, self.multiples))
        return views.Tile(x=x, repeats=self.multiples, aligns_ranks=True)
