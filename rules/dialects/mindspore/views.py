"""Graph-kernel operators that give the elements another shape or format."""

from __future__ import annotations

from ... import MINDSPORE, Attr, AxisMap, Context, Dim, Input, Shape, Tensor, axes, findings, spelled, unknown
from ...algebra.dims import is_known
from ...facts.layouts import LETTERED, ND, Port
from ...facts.scalars import is_dim
from ...facts.storage import default_c0, storage_shape
from ...ops import reshape, slicing, views
from .fractal import NZ, logical_shape
from .primitive import (
    OfOneTensor,
    Primitive,
    common_dtype,
    common_format,
    declared_format,
    declared_output,
    format_named,
    integer_list,
    is_default,
    leave_unchecked,
)

SHAPE = {"shape_input": Input(1), "shape": Attr("shape")}


class ToShape(OfOneTensor):
    most_inputs = 2
    shape_input: Tensor | None = None
    shape: Tensor | None = None

    def target(self, ctx: Context) -> Tensor:
        """The shape that is asked for or, where none is, the one that the file declares."""
        declared = declared_output(ctx)
        implied = None
        if declared and self.shape_input is self.shape is None:
            implied = Tensor.vector(size if is_known(size) else None for size in declared.shape)
        return integer_list(ctx, "shape", self.shape_input, self.shape, implied)


@spelled(MINDSPORE, "Reshape", since=1, **SHAPE)
class Reshape(ToShape):
    """Give the elements another shape. One -1 is solved for, and a 0 is a size."""

    format: str | None = None

    def result(self, ctx: Context) -> Tensor:
        target, declared = self.target(ctx), declared_output(ctx)
        entries = target.elements()
        if entries.count(-1) > 1 and declared and not (declared.ranked and all(map(is_known, declared.shape))):
            # A dynamic kernel writes -1 for every size that it does not know yet.
            target = Tensor.vector(None if entry == -1 else entry for entry in entries)
        elif -1 in entries and 0 in entries:
            ctx.fail(findings.RESHAPE_TARGET, "the -1 in {} is ambiguous beside a size of 0", entries, at=target)
        result = ctx.emit(reshape.Reshape, data=self.x, target=target, allowzero=1)
        return result.with_format(format_named(self.format) if self.format else declared_format(ctx))


@spelled(MINDSPORE, "BroadcastTo", since=1, **SHAPE)
class BroadcastTo(ToShape):
    """Broadcast the input one way, to a shape in which -1 keeps a size."""

    def result(self, ctx: Context) -> Tensor:
        x, target = self.x, self.target(ctx)
        entries = target.elements()
        shape: list[Dim] = []
        for back, entry in enumerate(entries, -len(entries)):
            own = x.shape[back] if x.ranked and -back <= x.rank else None
            # In a dynamic kernel, -1 is also a size that is not known yet.
            if not is_dim(entry) or (entry == -1 and (not x.ranked or (ctx.declared and own in (None, 1)))):
                shape.append(own if isinstance(own, int) and own != 1 else unknown())
            else:
                size = own if entry == -1 and own is not None else entry
                shape.append(ctx.require_size(size, f"entry {len(shape)} of `shape`", at=target))
        if shape or x.shape != (1,):
            ctx.broadcast_to(x, tuple(shape))
        return x.with_shape(shape)


@spelled(MINDSPORE, "Transpose", perm=Attr("perm"))
class Transpose(OfOneTensor):
    """Permute the axes. A negative entry of `perm` counts from the end."""

    most_inputs = 2
    perm_input: Tensor | None = None
    perm: Tensor | None = None

    def result(self, ctx: Context) -> Tensor:
        x, perm = self.x, integer_list(ctx, "perm", self.perm_input, self.perm).ints()
        order = tuple(axis + len(perm) if -len(perm) <= axis < 0 else axis for axis in perm)
        result = ctx.emit(views.Transpose, x=x if x.ranked else x.ranked_as(len(order)), perm=order)
        return result.with_format(declared_format(ctx, Port(x, x.format).permuted(order)))

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        perm = self.perm_input or self.perm
        return [axes.kept(self.x.at(axis)) for axis in perm.ints()] if perm else None


@spelled(MINDSPORE, "Concat")
class Concat(Primitive):
    """Join tensors of one dtype and format along an axis."""

    most_inputs = 2**31
    parts: tuple[Tensor, ...]
    axis: int = 0

    def dtype(self, ctx: Context) -> str | None:
        if not self.parts:
            ctx.fail(findings.ARITY, "takes at least 1 input, but has 0")
        return common_dtype(ctx, *self.parts)

    def result(self, ctx: Context) -> Tensor:
        format = common_format(ctx, *self.parts)
        parts = tuple(part.viewed((1,)) if part.ranked and not part.shape else part for part in self.parts)
        return ctx.emit(slicing.Concat, parts=parts, axis=self.axis).with_format(format)


@spelled(MINDSPORE, "PadAkg", head=Attr("head"))
@spelled(MINDSPORE, "UnPadAkg", head=None, sign=-1)
class PadAkg(OfOneTensor):
    """Add `head` and `tail` elements to each axis or, as UnPadAkg, take `tail` away."""

    head: tuple[int, ...]
    tail: tuple[int, ...]
    sign: int = 1

    def result(self, ctx: Context) -> Tensor:
        head = (0,) * len(self.tail) if self.sign < 0 else self.head
        x = self.x.ranked_as(len(self.tail))
        for name, amounts in (("tail", self.tail), ("head", head)):
            ctx.require_at_least(name, amounts, 0)
            if len(amounts) != x.rank:
                template = "`{}` has {} entries, but the input has rank {}"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(amounts), x.rank, at=self.x)
        pads = Tensor.vector((*head, *(self.sign * amount for amount in self.tail)))
        return x.with_shape(ctx.emit(slicing.Pad, x=x, pads=pads).shape)


@spelled(MINDSPORE, "TransData")
class TransData(OfOneTensor):
    """Store the same tensor in another format."""

    src_format: str
    dst_format: str
    groups: int = 1

    def result(self, ctx: Context) -> Tensor:
        x, declared = self.x, declared_output(ctx)
        source, target = format_named(self.src_format), format_named(self.dst_format)
        if not is_default(x.format) and x.format != source:
            template = "`src_format` is {}, but the input is {}"
            ctx.fail(findings.FORMAT_UNSUPPORTED, template, self.src_format, x.format, at=x)
        if source in (ND, *LETTERED) or source == target:
            return Tensor(x.dtype, self.stored(ctx, x, source, target, declared), format=target)
        # Blocking pads, so the way back does not tell the exact sizes.
        if declared and declared.ranked and target in (ND, *LETTERED):
            ctx.require_shape(x, *self.stored(ctx, declared, target, source, x), rule=findings.STORAGE_SHAPE)
            return declared.with_format(target)
        if source != NZ or target not in (ND, *LETTERED):
            leave_unchecked(ctx, f"no formula leads from {source} to {target}")
        *batch, rows, columns = logical_shape(ctx, x)
        sizes = (_unpadded(padded, block) for padded, block in zip((rows, columns), x.shape[-2:]))
        return Tensor(x.dtype, (*batch, *sizes), format=target)

    def stored(self, ctx: Context, plain: Tensor, source: str, target: str, example: Tensor | None) -> Shape:
        """The plain tensor's shape in the target format. Chips differ in block length, so an example's is taken."""
        last = example.shape[-1] if example and example.ranked and example.shape else None
        c0 = last if isinstance(last, int) and last in (8, 16, 32, 64) else default_c0(plain.dtype)
        if target == ND:
            target = source if is_default(source) else "NCHW"
        shape = storage_shape(plain.shape, source, target, c0, self.groups)
        if shape is None:
            leave_unchecked(ctx, f"no formula leads from {source} to {target} at rank {plain.rank}")
        return shape


def _unpadded(padded: Dim, block: Dim) -> Dim:
    return (
        unknown(max(padded - block + 1, 0), padded) if isinstance(padded, int) and isinstance(block, int) else unknown()
    )


@spelled(MINDSPORE, "StandardNormal", shape=Attr("shape"))
class StandardNormal(Primitive):
    """Random numbers in the given shape."""

    shape_input: Tensor | None = None
    shape: Tensor | None = None

    def dtype(self, ctx: Context) -> str | None:
        return "float32"

    def result(self, ctx: Context) -> Tensor:
        return views.requested_shape(ctx, integer_list(ctx, "shape", self.shape, self.shape_input))
