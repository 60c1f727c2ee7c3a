"""Operators that move, repeat or pad axes."""

from __future__ import annotations

from typing import cast

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, Undecided, findings, unknown
from ...facts.layouts import Ports
from ...facts.storage import NAMED_FORMATS, storage_shape
from ...facts.tensors import MAX_RANK
from ...ops import slicing, views
from .operands import as_vector, size_limits, stated_shape
from .prototype import GeOp, ge

DIAGONAL = "float16|float32|int32"


@ge("Transpose(D)", "x <perm:index>")
class Transpose(GeOp):
    """Permute the axes."""

    moved = cast("views.Transpose | None", None)  # Set once the permutation is known.
    x: Tensor
    perm: Tensor

    def order(self, ctx: Context) -> tuple[int, ...]:
        return as_vector(ctx, self.perm).ints()

    def infer(self, ctx: Context) -> Tensor:
        try:
            order = self.order(ctx)
        except Undecided:
            ctx.require_shape(self.perm, self.x.rank)
            ctx.leave_open("the permutation is not known")
            return self.x.with_shape([unknown(*size_limits(self.x)) for _ in self.x.shape])
        moved = self.moved = views.Transpose()
        moved.x = self.x.ranked_as(len(order))
        moved.perm = tuple(axis + len(order) if -len(order) <= axis < 0 else axis for axis in order)
        moved.verify(ctx)
        return moved.infer(ctx)

    def infer_format(self, ports: Ports) -> None:
        if self.moved and ports.inputs[0].rank == len(self.moved.order):
            self.moved.infer_format(ports)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return self.moved.map_axes(output, shape) if self.moved else None


@ge("Permute", "x", perm=Attr("order", (0,)))
class Permute(Transpose):
    """Move the axes in `order` to the front. The others follow as they are."""

    min_format_rank = 4

    def order(self, ctx: Context) -> tuple[int, ...]:
        named = ctx.axes(self.x, super().order(ctx))
        return (*named, *(axis for axis in range(self.x.rank) if axis not in named))

    def infer_format(self, ports: Ports) -> None:
        ports.fill()


@ge("TransData", "src", reads_origin=True)
class TransData(Op):
    """Change the storage format. The origin shape stays."""

    src: Tensor
    src_format: str
    dst_format: str

    def infer(self, ctx: Context) -> Tensor:
        src, declared = self.src, next(iter(ctx.declared), None)
        if declared is None or declared.format == src.format or declared.shape == src.shape:
            return src.alike()
        # Each side is described in its own format.
        is_named = {src.format, declared.format} <= NAMED_FORMATS and src.rank == len(src.format)
        shape = storage_shape(src.shape, src.format, declared.format) if is_named else None
        if shape is None:
            raise Undecided("too little is known of its operands")
        return src.with_shape(shape)


@ge("Expand(D)", "x <shape:index>")
class Expand(Op):
    """Broadcast the input together with a shape."""

    x: Tensor
    shape: Tensor

    def infer(self, ctx: Context) -> Tensor:
        sizes = stated_shape(ctx, as_vector(ctx, self.shape)).shape
        return ctx.emit(
            views.Expand, x=self.x, shape=self.shape if self.shape.values == sizes else Tensor.vector(sizes)
        )


@ge("BroadcastTo(D)", "x <shape:int32>")
class BroadcastTo(Expand):
    """Broadcast the input to exactly this shape."""

    def infer(self, ctx: Context) -> Tensor:
        sizes = stated_shape(ctx, self.shape).shape
        ctx.broadcast_to(self.x, sizes)
        return self.x.rearranged(sizes)


@ge("Tile(D)", "x <multiples:index>")
class Tile(Op):
    """Repeat the input along each axis. The shorter of the shape and the multiples is filled with leading 1s."""

    x: Tensor
    multiples: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x, times = self.x, as_vector(ctx, self.multiples).elements()
        missing = len(times) - x.rank
        repeats = Tensor.vector((1,) * -missing + times)
        return ctx.emit(views.Tile, x=x.viewed((1,) * missing + x.shape), repeats=repeats)


@ge("Pad", "x paddings:index")
@ge("PadD", "x:float16|float32|int8|uint8|int32", paddings=Attr("paddings"))
@ge("PadV2", "x:T paddings:index constant_values:T")
class Pad(Op):
    """Add elements before and after each axis. `paddings` has a pair for each."""

    x: Tensor
    paddings: Tensor
    constant_values: Tensor | None = None

    def amounts(self, ctx: Context) -> Tensor:
        """All the "before" amounts first, as ONNX has them."""
        rank, pairs = self.x.rank, self.paddings.values or ()
        if rank or pairs:
            ctx.require_shape(self.paddings, rank, 2)
        if len(pairs) != 2 * rank:
            pairs = (None,) * 2 * rank
        return Tensor.vector(pairs[::2] + pairs[1::2])

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_single(self.constant_values)
        if self.paddings.ranked and self.paddings.rank == 2 and isinstance(rank := self.paddings.shape[0], int):
            self.x = self.x.ranked_as(min(rank, MAX_RANK))
        return ctx.emit(slicing.Pad, x=self.x.alike(), pads=self.amounts(ctx))


@ge("PadV3", "x:T paddings:index ?constant_values:T")
class PadV3(Pad):
    """Pad by pairs or, unless `paddings_contiguous`, by all the "before" amounts and then all the "after" ones."""

    paddings_contiguous: bool = True

    def amounts(self, ctx: Context) -> Tensor:
        entries = self.paddings.elements()
        if len(entries) < 2 * self.x.rank and not len(entries) % 2:
            raise Undecided("releases differ on which axes a short list means")
        return Tensor.vector(entries[::2] + entries[1::2] if self.paddings_contiguous else entries)


@ge("Diag", f"x:{DIAGONAL}|float64|int64|complex64|complex128")
@ge("DiagD", f"x:T|{DIAGONAL} assist:T")
class Diag(Op):
    """A matrix with the input on its diagonal."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, 0, 1)
        return self.x.with_shape(self.x.shape * 2)


@ge("AscendPadding", "x")
class AscendPadding(Op):
    """Widen a last axis of size 1 to `pad_dim_size`."""

    x: Tensor
    pad_dim_size: int = 8

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("pad_dim_size", self.pad_dim_size, 1)
        ctx.require_rank(self.x, at_least=1)
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-1), 1)
        return self.x.resized(-1, self.pad_dim_size)
