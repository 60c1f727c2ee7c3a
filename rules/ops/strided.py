"""Slices that name a part of every axis in turn: by offset and size, or as a numpy index does."""

from __future__ import annotations

from collections.abc import Iterator

from .. import (
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Trait,
    all_of,
    at_most,
    axes,
    bounds,
    choose,
    equal,
    findings,
    less,
    negate,
)
from ..algebra.dims import Kind, between, is_known
from ..facts.scalars import Value, is_dim
from ..records import NamedTuple
from .slicing import FAR, cut, sliced


def _from_start(index: Dim, size: Dim) -> Dim:
    return choose(less(index, 0), index + size, index)


class SizedSlice(Op):
    """Take `size` elements of each axis from `offsets` on. A size of -1 runs to the end."""

    layout = "keeps"
    traits = Trait.SLICE
    x: Tensor
    offsets: Tensor
    size: Tensor

    def whole(self) -> Tensor:
        return self.x if self.x.ranked else self.x.ranked_as(len(self.size.elements()))

    def verify(self, ctx: Context) -> None:
        x = self.whole()
        ctx.require_shape(self.offsets, x.rank)
        ctx.require_shape(self.size, x.rank)
        for axis, offset, size in zip(x.each_axis(), self.offsets.dims(), self.size.dims()):
            first, count = _part(axis.size, offset, size)
            fits = all_of(at_most(0, first), at_most(0, count), at_most(first + count, axis.size))
            template = "cannot take size {} at offset {} from axis {}, whose size is {}"
            ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, size, offset, axis.position, axis.size, at=axis)

    def infer(self, ctx: Context) -> Tensor:
        x = self.whole()
        offsets, sizes = (operand.values or (None,) * x.rank for operand in (self.offsets, self.size))
        cuts: dict[int, tuple[Dim | None, Dim, Value]] = {}
        for axis, (whole, offset, size) in enumerate(zip(x.shape, offsets, sizes, strict=True)):
            if is_dim(offset) and is_dim(size) and (is_known(size) or bounds(size)[0] >= 0):
                cuts[axis] = (*_part(whole, offset, size), 1)
            elif is_dim(size) and bounds(size)[0] >= 0:
                cuts[axis] = None, size, 1
            else:
                cuts[axis] = None, between(0, whole, Kind.UNTRACKED), 1
        return cut(x, cuts)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [
            axes.kept(axis) if size == axis.size else axes.across(axis, stated_by=Element(self.size, axis.position))
            for axis, size in zip(self.x.each_axis(), shape)
        ]


def _part(whole: Dim, offset: Dim, size: Dim) -> tuple[Dim, Dim]:
    """The first index and the count. Runtimes differ on a negative offset, and none that takes it means otherwise."""
    first = _from_start(offset, whole)
    return first, choose(equal(size, -1), whole - first, size)


class Entry(NamedTuple):
    """One entry of an index. A new axis has no `axis`, and one that the index passes over has no `bit`."""

    axis: int | None
    bit: int = 0
    begin: Value = None
    end: Value = None
    stride: Value = 1


class StridedSlice(Op):
    """Slice as TensorFlow does. Bit i of each mask changes the meaning of entry i."""

    traits = Trait.SLICE
    x: Tensor
    begin: Tensor
    end: Tensor
    strides: Tensor
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def bits(self) -> list[int]:
        return [1 << position for position in range(len(self.begin.elements()))]

    def sliced_count(self) -> int:
        return sum(not (self.ellipsis_mask | self.new_axis_mask) & bit for bit in self.bits())

    def entries(self) -> Iterator[Entry]:
        """The index, with the axes under the ellipsis and those after its end written out."""
        axis, passed_over = 0, self.x.rank - self.sliced_count()
        for bit, *numbers in zip(self.bits(), self.begin.elements(), self.end.elements(), self.strides.elements()):
            if self.ellipsis_mask & bit:
                yield from map(Entry, range(axis, axis + passed_over))
                axis += passed_over
            elif self.new_axis_mask & bit:
                yield Entry(None)
            else:
                yield Entry(axis, bit, *numbers)
                axis += 1
        yield from map(Entry, range(axis, self.x.rank))

    def verify(self, ctx: Context) -> None:
        lengths = [len(operand.elements()) for operand in (self.begin, self.end, self.strides)]
        if len(set(lengths)) > 1:
            template = "begin, end and strides must have one length, but have {}, {} and {} entries"
            ctx.fail(findings.DIM_MISMATCH, template, *lengths, at=(self.begin, self.end))
        if sum(bool(self.ellipsis_mask & bit) for bit in self.bits()) > 1:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`ellipsis_mask` is {}, but may set one bit only", self.ellipsis_mask)
        x = self.x
        if (count := self.sliced_count()) > x.rank:
            ctx.fail(findings.RANK_MISMATCH, "slices {} axes, but the input has rank {}", count, x.rank, at=x)
        for entry in self.entries():
            moves = negate(equal(Tensor.scalar(entry.stride).dim(), 0))
            ctx.require(moves, findings.OPERAND_VALUE, "a stride must not be 0", at=self.strides)
            if entry.axis is not None and self.shrink_axis_mask & entry.bit:
                ctx.require_indices(Tensor.scalar(self.index(entry)), x.at(entry.axis))

    def index(self, entry: Entry) -> Value:
        return 0 if self.begin_mask & entry.bit else entry.begin

    def stretch(self, entry: Entry, size: Dim) -> tuple[Dim | None, Dim]:
        """The first index that a range takes, if that is known, and how many it takes."""
        _, bit, begin, end, stride = entry
        if not is_dim(stride):
            return sliced(size, None, None, None)
        is_rising = bounds(stride)[0] >= 0
        if self.begin_mask & bit:
            begin = 0 if is_rising else -1
        if self.end_mask & bit:
            before_start = -size - 1 if isinstance(size, int) else -FAR
            end = size if is_rising else before_start
        if not is_rising and isinstance(size, int):
            # Going down, `sliced` moves a start before the axis onto it, and reads the greatest end as the least.
            if isinstance(begin, int) and begin < -size:
                return None, 0
            end = min(end, size) if isinstance(end, int) else end
        return sliced(size, begin, end, stride)

    def infer(self, ctx: Context) -> Tensor:
        cuts: dict[int, tuple[Dim | None, Dim, Value]] = {}
        shape: list[Dim] = []
        for entry in self.entries():
            if entry.axis is None:
                shape.append(1)
                continue
            size = self.x.shape[entry.axis]
            if not entry.bit:
                shape.append(size)
            elif self.shrink_axis_mask & entry.bit:
                index = self.index(entry)
                cuts[entry.axis] = _from_start(index, size) if is_dim(index) else None, 1, 1
            else:
                first, count = self.stretch(entry, size)
                cuts[entry.axis] = first, count, entry.stride
                shape.append(count)
        return cut(self.x, cuts).viewed(shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        remaining = [entry for entry in self.entries() if not self.shrink_axis_mask & entry.bit]
        links = []
        for entry, size in zip(remaining, shape):
            if entry.axis is None:
                links.append(axes.new())
                continue
            source = self.x.at(entry.axis)
            links.append(axes.kept(source) if size == source.size and entry.stride == 1 else axes.across(source))
        return links
