"""Sequences of tensors."""

from __future__ import annotations

from .. import (
    Context,
    Dim,
    Op,
    Tensor,
    Unranked,
    all_of,
    at_most,
    ceil_div,
    equal,
    findings,
    less,
    maximum,
    product,
    unknown,
)
from ..algebra.dims import is_known
from ..facts.contents import small
from ..facts.tensors import MAX_VALUES, Sequence, either, is_dim
from .elementwise import dtype_attribute
from .slicing import Concat, Split
from .views import Unsqueeze


def _as_sequence(fact: Tensor) -> Sequence:
    if isinstance(fact, Sequence):
        return fact
    return Sequence(Unranked(_inside("seq", fact.dtype)), unknown())


def _inside(kind: str, dtype: str | None) -> str | None:
    return dtype[len(kind) + 1 : -1] if dtype and dtype.startswith(f"{kind}(") else None


class SequenceEmpty(Op):
    """A sequence without items."""

    dtype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        return Sequence.of((), dtype_attribute(ctx, "dtype", self.dtype))


class SequenceConstruct(Op):
    """A sequence of the inputs."""

    items: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> Tensor:
        return Sequence.of(self.items)


class SequenceLength(Op):
    """The number of items."""

    sequence: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(_as_sequence(self.sequence).length)


def _place(ctx: Context, sequence: Sequence, position: Tensor | None, past_end: int = 0) -> int | None:
    """The position in the listed items, if both are known. By default it is the last one that is allowed."""
    length, end = sequence.length, sequence.length + past_end
    if position and position.ranked and equal(position.size, 1) is False:
        ctx.report(
            findings.SPEC_VIOLATION, "the position must be one number, but has shape {}", position.shape, at=position
        )
    index = position.item() if position else end - 1
    if not is_dim(index):
        return None
    inside, blamed = all_of(at_most(-length, index), less(index, end)), (sequence, position or sequence)
    template = "position {} is outside a sequence of {} items"
    fits = ctx.require(inside, findings.INDEX_OUT_OF_RANGE, template, index, length, at=blamed)
    if fits and sequence.items is not None and isinstance(index, int):
        return index + len(sequence.items) if index < 0 else index
    return None


class SequenceAt(Op):
    """The item at a position."""

    sequence: Tensor
    position: Tensor

    def infer(self, ctx: Context) -> Tensor:
        sequence = _as_sequence(self.sequence)
        place = _place(ctx, sequence, self.position)
        return sequence.items[place] if sequence.items and place is not None else sequence.element.refreshed()


class SequenceInsert(Op):
    """Add an item at a position, or at the end."""

    sequence: Tensor
    item: Tensor
    position: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        sequence, item = _as_sequence(self.sequence), self.item
        dtype = sequence.element.dtype
        if dtype and item.dtype and dtype != item.dtype:
            ctx.report(findings.DTYPE_MISMATCH, "cannot put {} into a sequence of {}", item.dtype, dtype, at=item)
            item = item.with_dtype(dtype)
        place = _place(ctx, sequence, self.position, past_end=1)
        if sequence.items is not None and place is not None:
            return Sequence.of((*sequence.items[:place], item, *sequence.items[place:]))
        return Sequence(item if sequence.length == 0 else either(sequence.element, item), sequence.length + 1)


class SequenceErase(Op):
    """Remove the item at a position, or the last one."""

    sequence: Tensor
    position: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        sequence = _as_sequence(self.sequence)
        place = _place(ctx, sequence, self.position)
        if sequence.items and place is not None:
            return Sequence.of((*sequence.items[:place], *sequence.items[place + 1 :]), sequence.element.dtype)
        return Sequence(sequence.element, maximum(sequence.length - 1, 0))


class SplitToSequence(Op):
    """Cut an axis into parts of the given sizes, into chunks of one size, or into single slices."""

    x: Tensor
    sizes: Tensor | None = None
    axis: int = 0
    keepdims: int = 1

    def infer(self, ctx: Context) -> Tensor:
        x, sizes = self.x, self.sizes
        ctx.require_rank(sizes, 0, 1)
        if not x.ranked or (sizes and not sizes.ranked):
            return Sequence(x.unranked(), unknown())
        axis = ctx.axis(x, self.axis)
        if sizes is None or sizes.rank == 0:
            return self.chunks(ctx, axis, sizes.dim(1) if sizes else 1)
        if sizes.size == 0:
            ctx.fail(findings.OPERAND_VALUE, "the list of sizes is empty", at=sizes)
        if not small(sizes.shape):
            return Sequence(x.resized(axis, unknown()), sizes.size)
        return Sequence.of(ctx.emit_all(Split, x=x, sizes=sizes, axis=axis, count=sizes.size))

    def chunks(self, ctx: Context, axis: int, chunk: Dim) -> Sequence:
        x, size = self.x, self.x.shape[axis]
        if not ctx.require(less(0, chunk), findings.OPERAND_VALUE, "the chunk size is {}, but must be positive", chunk):
            chunk = unknown(1)
        count, whole = ceil_div(size, chunk), x.resized(axis, chunk)
        if not self.keepdims:
            # The spec ignores `keepdims` once a size is given. onnxruntime does not, and exporters rely on that.
            if chunk != 1:
                return Sequence(x.unranked(), count)
            whole = whole.without([axis])
        last = whole if chunk * count == size else x.resized(axis, size - chunk * (count - 1))
        if isinstance(count, int) and 0 < count <= MAX_VALUES:
            return Sequence.of((*[whole] * (count - 1), last))
        return Sequence(either(whole, last), count)


class ConcatFromSequence(Op):
    """Join the items along an axis, or stack them along a new one."""

    sequence: Tensor
    axis: int
    new_axis: int = 0

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_one_of("new_axis", self.new_axis, (0, 1))
        sequence = _as_sequence(self.sequence)
        dtype, length = sequence.element.dtype, sequence.length
        if not ctx.require(less(0, length), findings.INVALID_SIZE, "cannot join an empty sequence", at=sequence):
            return Unranked(dtype)
        parts = sequence.items or (sequence.element.refreshed(),)
        if not all(part.ranked for part in parts):
            return Unranked(dtype)
        if self.new_axis:
            parts = tuple(ctx.emit(Unsqueeze, x=part, axes=(self.axis,)) for part in parts)
        if sequence.items:
            return ctx.emit(Concat, parts=parts, axis=self.axis)
        axis = ctx.axis(parts[0], self.axis)
        size = parts[0].shape[axis]
        return parts[0].resized(axis, product((size, length)) if is_known(size) else unknown())
