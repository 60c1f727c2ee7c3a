"""Operators that cut, join and stack along axes."""

from __future__ import annotations

from ... import Attr, Context, Dim, Op, Tensor, all_of, at_most, bounds, choose, findings, less, total, unknown
from ...facts.scalars import Value, is_dim
from ...ops import slicing, views
from ...ops.slicing import cut, sliced
from .elementwise import common_shape
from .operands import as_vector, one_int, require_count
from .prototype import ge

ge("StridedSliceV2", "x starts:index ends:index ?axes:index ?steps:index")(slicing.Slice)


@ge("ConcatV2(D)", "*parts:T <concat_dim:index>")
@ge("Concat(D)", "<concat_dim:index> *parts:T -> parts")
class Concat(Op):
    """Join tensors along one axis. They agree on every other."""

    parts: tuple[Tensor, ...]
    concat_dim: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return ctx.emit(slicing.Concat, parts=self.parts, axis=one_int(ctx, self.concat_dim))


@ge("Pack", "*parts:T", count=Attr("N"))
class Pack(Op):
    """Stack `N` tensors of one shape along a new axis."""

    parts: tuple[Tensor, ...]
    count: int
    axis: int = 0

    def infer(self, ctx: Context) -> Tensor:
        require_count(ctx, "N", self.count, len(self.parts), "inputs")
        each = common_shape(ctx, self.parts)
        parts = [part if part.ranked and part.shape == each.shape else each for part in self.parts]
        stacked = tuple(ctx.emit(views.Unsqueeze, x=part, axes=(self.axis,)) for part in parts)
        return ctx.emit(slicing.Concat, parts=stacked, axis=self.axis)


@ge("Unpack", "x -> *x")
class Unpack(Op):
    """Take an axis of size `num` apart."""

    x: Tensor
    num: int
    axis: int = 0

    def infer(self, ctx: Context) -> list[Tensor]:
        require_count(ctx, "num", self.num, ctx.output_count, "outputs")
        x, axis = self.x, ctx.axis(self.x, self.axis)
        template = "the axis has {} entries, but `num` is {}"
        if ctx.require_equal(findings.DIM_MISMATCH, x.at(axis), self.num, template) != self.num:
            x = x.alike()
        return [cut(x, {axis: (index, 1, 1)}).without([axis]) for index in range(self.num)]


@ge("Split(D)", "<split_dim:index> x -> *x", size_splits=None)
@ge("SplitV(D)", "x <size_splits:index> <split_dim:index> -> *x")
class Split(Op):
    """Cut an axis into `num_split` equal parts, or into given sizes, of which one may be -1."""

    x: Tensor
    split_dim: Tensor
    num_split: int
    size_splits: Tensor | None = None

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        require_count(ctx, "num_split", self.num_split, ctx.output_count, "outputs")
        axis, sizes = ctx.axis(self.x, one_int(ctx, self.split_dim)), self.size_splits
        if sizes and sizes.values and sizes.values.count(-1) == 1:
            rest = self.x.shape[axis] - total(size for size in sizes.dims() if size != -1)
            sizes = Tensor.vector(rest if size == -1 else size for size in sizes.values)
        return ctx.emit_all(slicing.Split, x=self.x, sizes=sizes and as_vector(ctx, sizes), axis=axis)


@ge("Slice(D)", "x <offsets:index> <size:index>")
class Slice(Op):
    """Take `size` elements of each axis from `offsets` on. A size of -1 runs to the end."""

    x: Tensor
    offsets: Tensor
    size: Tensor

    def infer(self, ctx: Context) -> Tensor:
        offsets, sizes = as_vector(ctx, self.offsets), as_vector(ctx, self.size)
        x = self.x if self.x.ranked else self.x.ranked_as(len(sizes.elements()))
        for operand in (offsets, sizes):
            ctx.require_shape(operand, x.rank)
        pairs = zip(*(t.values if t.values and len(t.values) == x.rank else [None] * x.rank for t in (offsets, sizes)))
        return cut(x, {axis: (*self.part(ctx, x, axis, *pair), 1) for axis, pair in enumerate(pairs)})

    def part(self, ctx: Context, x: Tensor, axis: int, offset: Value, size: Value) -> tuple[Dim | None, Dim]:
        whole = x.shape[axis]
        first = offset if is_dim(offset) else unknown()
        if not is_dim(size) or (size != -1 and bounds(size)[0] < 0 <= bounds(size)[1]):
            return None, unknown(0, bounds(whole)[1])
        if bounds(first)[1] < 0:
            first = first + whole  # Releases differ on a negative offset, and none that takes it means otherwise.
        count = whole - first if size == -1 else size
        fits = all_of(at_most(0, first), at_most(0, count), at_most(first + count, whole))
        template, shown = "cannot take size {} at offset {} from axis {}, whose size is {}", (size, offset, axis, whole)
        if ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, *shown, at=x.at(axis)):
            return first, count
        return None, unknown()


@ge("StridedSlice(D)", "x <begin:index> <end:index> <strides:index>")
class StridedSlice(Op):
    """Slice as TensorFlow does. Bit i of each mask changes the meaning of entry i."""

    x: Tensor
    begin: Tensor
    end: Tensor
    strides: Tensor
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def entries(self, ctx: Context) -> list[tuple[Value, ...]]:
        begin, end, strides = (as_vector(ctx, operand).elements() for operand in (self.begin, self.end, self.strides))
        if not len(begin) == len(end) == len(strides):
            template = "begin, end and strides must have one length, but have {}, {} and {} entries"
            ctx.fail(findings.DIM_MISMATCH, template, len(begin), len(end), len(strides), at=(self.begin, self.end))
        return list(zip(begin, end, strides))

    def infer(self, ctx: Context) -> Tensor:
        x, entries = self.x, self.entries(ctx)
        ellipses = [i for i in range(len(entries)) if self.ellipsis_mask >> i & 1]
        if len(ellipses) > 1:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`ellipsis_mask` is {}, but may set one bit only", self.ellipsis_mask)
        sliced_count = sum(not (self.ellipsis_mask | self.new_axis_mask) >> i & 1 for i in range(len(entries)))
        if sliced_count > x.rank:
            ctx.fail(findings.RANK_MISMATCH, "slices {} axes, but the input has rank {}", sliced_count, x.rank, at=x)
        cuts: dict[int, tuple[Dim | None, Dim, Value]] = {}
        shape: list[Dim] = []
        axis = 0
        for i, (begin, end, stride) in enumerate(entries):
            if i in ellipses:
                shape += x.shape[axis : (axis := axis + x.rank - sliced_count)]
            elif self.new_axis_mask >> i & 1:
                shape.append(1)
            elif stride == 0:
                ctx.fail(findings.OPERAND_VALUE, "a stride must not be 0", at=self.strides)
            elif self.shrink_axis_mask >> i & 1:
                cuts[axis] = self.index(ctx, axis, 0 if self.begin_mask >> i & 1 else begin), 1, 1
                axis += 1
            else:
                cuts[axis] = (*self.stretch(i, x.shape[axis], begin, end, stride), stride)
                shape.append(cuts[axis][1])
                axis += 1
        return cut(x, cuts).viewed((*shape, *x.shape[axis:]))

    def index(self, ctx: Context, axis: int, index: Value) -> Dim | None:
        if not is_dim(index):
            return None
        size = self.x.shape[axis]
        ctx.require_indices(Tensor.scalar(index), self.x.at(axis))
        is_inside = all_of(at_most(-size, index), less(index, size))
        return None if is_inside is False else choose(less(index, 0), index + size, index)

    def stretch(self, entry: int, size: Dim, begin: Value, end: Value, stride: Value) -> tuple[Dim | None, Dim]:
        if not is_dim(stride):
            return sliced(size, None, None, None)
        is_rising = bounds(stride)[0] >= 0
        if self.begin_mask >> entry & 1:
            begin = 0 if is_rising else -1
        if self.end_mask >> entry & 1:
            end = size if is_rising else -slicing.FAR if not isinstance(size, int) else -size - 1
        if not is_rising and isinstance(size, int):
            # Going down, ONNX moves a start before the axis onto it, and reads the greatest end as the least.
            if isinstance(begin, int) and begin < -size:
                return None, 0
            end = min(end, size) if isinstance(end, int) else end
        return sliced(size, begin, end, stride)
