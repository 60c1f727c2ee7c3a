"""Operators that move, repeat or pad axes."""

from __future__ import annotations

from typing import Any

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, Undecided, axes, findings
from ...facts.layouts import Ports
from ...facts.storage import NAMED_FORMATS
from ...facts.tensors import MAX_RANK
from ...ops import addressing, slicing, views
from ...ops.elementwise import Unary
from ...ops.storage import Relayout
from .notation import GeOp, ge
from .operands import with_open_sizes

MIRRORS = ("REFLECT", "SYMMETRIC")

ge("AsStrided", "x size:index[] stride:index[] offset=storage_offset:index")(addressing.AsStrided)
ge("Tile(D)", "x <repeats=multiples:index[]>", aligns_ranks=True)(views.Tile)


@ge("Transpose(D)", "x <perm:index[]>")
class Transpose(GeOp):
    """Permute the axes."""

    x: Tensor
    perm: Tensor

    def lower(self, ctx: Context) -> Op:
        return views.transpose_by(ctx, self.x, self.perm)

    def infer_format(self, ports: Ports) -> None:
        order = views.permutation(self.perm)
        if order is not None and sorted(order) == list(range(ports.inputs[0].rank)):
            views.Transpose(x=self.x, perm=order).infer_format(ports)


@ge("Permute", "x", min_format_rank=4)
class Permute(Op):
    """Move the axes in `order` to the front. The others follow as they are."""

    x: Tensor
    order: tuple[int, ...] = (0,)

    def lower(self, ctx: Context) -> Op:
        named = ctx.axes(self.x, self.order)
        return views.Transpose(x=self.x, perm=(*named, *(axis for axis in range(self.x.rank) if axis not in named)))


@ge("TransData", "src; src_format:string! dst_format:string!", reads_origin=True)
class TransData(Op):
    """Change the storage format. The origin shape stays."""

    src: Tensor

    def lower(self, ctx: Context) -> Op:
        src, declared = self.src, next(iter(ctx.declared), None)
        if declared is None or declared.format == src.format or declared.shape == src.shape:
            return Unary(x=src)
        # Each side is described in its own format.
        if not ({src.format, declared.format} <= NAMED_FORMATS and src.rank == len(src.format)):
            raise Undecided(f"no formula leads from {src.format} to {declared.format} at rank {src.rank}")
        return Relayout(x=src, source=src.format, target=declared.format)


@ge("Expand(D)", "x <shape:signed[]>")
class Expand(Op):
    """Broadcast the input together with a shape."""

    x: Tensor
    shape: Tensor

    def lower(self, ctx: Context) -> Op:
        return views.Expand(x=self.x, shape=with_open_sizes(self.shape))


@ge("BroadcastTo(D)", "x <shape:index[]>")
class BroadcastTo(Expand):
    """Broadcast the input to exactly this shape, in which -1 keeps a size."""

    def lower(self, ctx: Context) -> Op:
        if self.shape.values == (-2,):
            raise Undecided("the shape that it is given has an unknown rank")
        if len(ctx.inputs) == 1:  # The compiler writes an attribute as it does a descriptor.
            return views.BroadcastTo(x=self.x, shape=self.shape, has_open_sizes=True)
        return views.BroadcastTo(x=self.x, shape=self.with_new_axes_of_one())

    def with_new_axes_of_one(self) -> Tensor:
        """The shape, with 1 for each -1 that has no size to keep."""
        entries = self.shape.values or ()
        added = max(len(entries) - self.x.rank, 0) if self.x.ranked else 0
        if -1 not in entries[:added]:
            return self.shape
        return Tensor.vector((*(1 if entry == -1 else entry for entry in entries[:added]), *entries[added:]))


def _mirroring(mode: str) -> dict[str, Any]:
    """`SYMMETRIC` mirrors the element at the edge too, so it can pad by one more."""
    return {"mode": "reflect", "overreach": int(mode.upper() == "SYMMETRIC")}


@ge("Pad", "x paddings:index")
@ge("PadD", "x", paddings=Attr("paddings"))
@ge("PadV2", "x:T paddings:index constant_values:T")
class Pad(Op):
    """Add elements before and after each axis. `paddings` has a pair for each."""

    x: Tensor
    paddings: Tensor
    constant_values: Tensor | None = None

    def amounts(self, ctx: Context, rank: int) -> Tensor:
        """All the "before" amounts first."""
        pairs = self.paddings.values or ()
        if rank or pairs:
            ctx.require_shape(self.paddings, rank, 2)
        if len(pairs) != 2 * rank:
            pairs = (None,) * 2 * rank
        return Tensor.vector(pairs[::2] + pairs[1::2])

    def lower(self, ctx: Context) -> Op:
        x, paddings = self.x, self.paddings
        if paddings.ranked and paddings.rank == 2 and isinstance(rank := paddings.shape[0], int):
            x = x.ranked_as(min(rank, MAX_RANK))
        return slicing.Pad(x=x, pads=self.amounts(ctx, x.rank), **self.filling(ctx))

    def filling(self, ctx: Context) -> dict[str, Any]:
        return {"constant": self.constant_values}


@ge("PadV3", "x paddings:index ?constant_values")
class PadV3(Pad):
    """Pad by pairs or, unless `paddings_contiguous`, by all the "before" amounts and then all the "after" ones."""

    paddings_contiguous: bool = True
    mode: str = "constant"

    def amounts(self, ctx: Context, rank: int) -> Tensor:
        entries = self.paddings.elements()
        if len(entries) < 2 * rank and not len(entries) % 2:
            raise Undecided("releases differ on which axes a short list means")
        return Tensor.vector(entries[::2] + entries[1::2] if self.paddings_contiguous else entries)

    def filling(self, ctx: Context) -> dict[str, Any]:
        if self.mode == "constant":
            return super().filling(ctx)
        if self.mode.upper() in MIRRORS:
            return _mirroring(self.mode)
        # Every other mode copies elements, and needs at least what `edge` needs.
        if self.mode != "edge":
            ctx.leave_open("how far this mode may pad has no rule")
        return {"mode": "edge"}


@ge("MirrorPad", "x paddings:index")
class MirrorPad(Pad):
    """Pad each axis with its own mirror image."""

    mode: str

    def filling(self, ctx: Context) -> dict[str, Any]:
        ctx.require_one_of("mode", self.mode, MIRRORS)
        return _mirroring(self.mode)


@ge("Diag", "x")
@ge("DiagD", "x:T assist:T")
class Diag(Op):
    """A matrix with the input on its diagonal."""

    x: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 0, 1)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape(self.x.shape * 2)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(axis) for axis in self.x.each_axis() * 2]


@ge("AscendPadding", "x")
class AscendPadding(Op):
    """Widen a last axis of size 1 to `pad_dim_size`."""

    x: Tensor
    pad_dim_size: int = 8

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("pad_dim_size", self.pad_dim_size, 1)
        ctx.require_rank(self.x, at_least=1)
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-1), 1)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.resized(-1, self.pad_dim_size)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -1)
