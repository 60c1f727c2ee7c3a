"""Sequences of tensors."""

from __future__ import annotations

from .. import (
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Trait,
    Unranked,
    all_of,
    any_of,
    at_most,
    axes,
    ceil_div,
    equal,
    findings,
    less,
    maximum,
    untracked,
)
from ..algebra.dims import is_known
from ..facts.contents import small
from ..facts.dtypes import onnx_dtype
from ..facts.flow import Wiring
from ..facts.tensors import MAX_VALUES, Sequence, Undecided, either
from .slicing import Concat, Split
from .views import Unsqueeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar


def _as_sequence(fact: Tensor) -> Sequence:
    if isinstance(fact, Sequence):
        return fact
    return Sequence(Unranked(_inside("seq", fact.dtype)), untracked())


def _inside(kind: str, dtype: str | None) -> str | None:
    return dtype[len(kind) + 1 : -1] if dtype and dtype.startswith(f"{kind}(") else None


class SequenceEmpty(Op):
    """A sequence without items."""

    dtype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        return Sequence.of((), onnx_dtype(self.dtype))


class SequenceConstruct(Op):
    """A sequence of the inputs."""

    items: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> Tensor:
        return Sequence.of(self.items)

    def wiring(self) -> Wiring:
        return Wiring(arguments=self.items)


class SequenceLength(Op):
    """The number of items."""

    sequence: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(_as_sequence(self.sequence).length)


class Positioned(Op):
    """An operator on one position of a sequence. By default that is the last one that is allowed."""

    past_end: ClassVar[int] = 0
    sequence: Tensor
    position: Tensor | None = None

    def index(self, sequence: Sequence) -> Dim:
        return self.position.dim() if self.position else sequence.length + self.past_end - 1

    def verify(self, ctx: Context) -> None:
        sequence, position = _as_sequence(self.sequence), self.position
        if position and position.ranked and equal(position.size, 1) is False:
            template = "the position must be one number, but has shape {}"
            ctx.report(findings.SPEC_VIOLATION, template, position.shape, at=position)
        index, length = self.index(sequence), sequence.length
        is_inside = all_of(at_most(-length, index), less(index, length + self.past_end))
        template = "position {} is outside a sequence of {} items"
        ctx.require(
            is_inside, findings.INDEX_OUT_OF_RANGE, template, index, length, at=(sequence, position or sequence)
        )

    def place(self, sequence: Sequence) -> int | None:
        """The position among the listed items, if both are known and it is in range."""
        index = self.index(sequence)
        if sequence.items is None or not isinstance(index, int):
            return None
        count = len(sequence.items)
        if not -count <= index < count + self.past_end:
            return None
        return index + count if index < 0 else index

    def wiring(self) -> Wiring:
        contents = tuple(operand for operand in self.tensors() if operand is not self.position)
        return Wiring((self.position,) if self.position else (), contents)


class SequenceAt(Positioned):
    """The item at a position."""

    def infer(self, ctx: Context) -> Tensor:
        sequence = _as_sequence(self.sequence)
        place = self.place(sequence)
        return sequence.items[place] if sequence.items and place is not None else sequence.element.refreshed()


class SequenceInsert(Positioned):
    """Add an item at a position, or at the end."""

    past_end = 1
    item: Tensor

    def verify(self, ctx: Context) -> None:
        dtype, item = _as_sequence(self.sequence).element.dtype, self.item
        if dtype and item.dtype and dtype != item.dtype:
            ctx.report(findings.DTYPE_MISMATCH, "cannot put {} into a sequence of {}", item.dtype, dtype, at=item)
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        sequence, item = _as_sequence(self.sequence), self.item
        if sequence.element.dtype not in (None, item.dtype):
            item = item.with_dtype(sequence.element.dtype)
        place = self.place(sequence)
        if sequence.items is not None and place is not None:
            return Sequence.of((*sequence.items[:place], item, *sequence.items[place:]))
        return Sequence(item if sequence.length == 0 else either(sequence.element, item), sequence.length + 1)


class SequenceErase(Positioned):
    """Remove the item at a position, or the last one."""

    def infer(self, ctx: Context) -> Tensor:
        sequence = _as_sequence(self.sequence)
        place = self.place(sequence)
        if sequence.items and place is not None:
            return Sequence.of((*sequence.items[:place], *sequence.items[place + 1 :]), sequence.element.dtype)
        return Sequence(sequence.element, maximum(sequence.length - 1, 0))


def _common_size(sizes: Tensor) -> Dim:
    if not (sizes.span and sizes.span.is_uniform):
        raise Undecided("the sizes of the parts are not known")
    return sizes.span.lo


class SplitToSequence(Op):
    """Cut an axis into parts of the given sizes, into chunks of one size, or into single slices."""

    traits = Trait.COMPOSITE
    x: Tensor
    sizes: Tensor | None = None
    axis: int = 0
    keepdims: int = 1

    def verify(self, ctx: Context) -> None:
        sizes = self.sizes
        ctx.require_rank(sizes, 0, 1)
        ctx.axis(self.x, self.axis)
        if sizes and sizes.rank == 0:
            chunk = sizes.dim()
            ctx.require(less(0, chunk), findings.OPERAND_VALUE, "the chunk size is {}, but must be positive", chunk)
        elif sizes and sizes.size == 0:
            ctx.fail(findings.OPERAND_VALUE, "the list of sizes is empty", at=sizes)
        elif sizes and not small(sizes.shape):
            part = ctx.require_size(_common_size(sizes), "a part's size", at=sizes)
            template = "the parts add up to {1}, but the axis is {0}"
            ctx.require_equal(findings.DIM_MISMATCH, self.x.at(self.axis), part * sizes.size, template)
            ctx.require(less(0, sizes.size), findings.OPERAND_VALUE, "the list of sizes is empty", at=sizes)

    def infer(self, ctx: Context) -> Tensor:
        x, sizes = self.x, self.sizes
        if not x.ranked or (sizes and not sizes.ranked):
            return Sequence(x.unranked(), untracked())
        axis = self.axis % x.rank
        if sizes is None or sizes.rank == 0:
            chunk = sizes.dim() if sizes else 1
            return self.chunks(axis, untracked(1) if ctx.has_fault else chunk)
        if not small(sizes.shape):
            part = sizes.span.lo if sizes.span and sizes.span.is_uniform else untracked()
            return Sequence(x.resized(axis, part), sizes.size)
        return Sequence.of(ctx.emit_all(Split, x=x, sizes=sizes, axis=axis, count=sizes.size))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x, self.axis)
        if len(shape) < len(links):
            del links[self.axis]
        return links

    def chunks(self, axis: int, chunk: Dim) -> Sequence:
        x, size = self.x, self.x.shape[axis]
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

    traits = Trait.COMPOSITE | Trait.JOIN
    sequence: Tensor
    axis: int
    new_axis: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("new_axis", self.new_axis, (0, 1))
        sequence = _as_sequence(self.sequence)
        ctx.require(less(0, sequence.length), findings.INVALID_SIZE, "cannot join an empty sequence", at=sequence)

    def infer(self, ctx: Context) -> Tensor:
        sequence = _as_sequence(self.sequence)
        # Two items that are not listed stand for any two.
        parts = sequence.items or (sequence.element.refreshed(), sequence.element.refreshed())
        if ctx.has_fault or not all(part.ranked for part in parts):
            return Unranked(sequence.element.dtype)
        has_empty = any_of(*(equal(part.size, 0) for part in parts))
        if has_empty is not False and len({part.rank for part in parts}) > 1:
            ctx.require(has_empty, findings.RANK_MISMATCH, "cannot join items of different ranks", at=sequence)
            raise Undecided("its items differ in rank, which onnxruntime allows for some empty ones only")
        if self.new_axis:
            parts = tuple(ctx.emit(Unsqueeze, x=part, axes=(self.axis,)) for part in parts)
        joined = ctx.emit(Concat, parts=parts, axis=self.axis, skips_empty=True)
        if sequence.items:
            return joined
        size = parts[0].shape[self.axis]
        return joined.resized(self.axis, size * sequence.length if is_known(size) else untracked())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        each = _as_sequence(self.sequence).element
        if not self.new_axis:
            return axes.along(each, self.axis)
        links = axes.along(each)
        links.insert(self.axis % len(shape), axes.new())
        return links
