"""Operators that cut, join and pad along axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import prod

from .. import (
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Trait,
    Truth,
    Undecided,
    all_of,
    any_of,
    at_most,
    axes,
    bounds,
    ceil_div,
    choose,
    divides,
    equal,
    findings,
    less,
    maximum,
    minimum,
    negate,
    product,
    total,
    untracked,
)
from ..algebra.dims import INT64_MAX, Kind, between, simpler
from ..facts import spans
from ..facts.contents import pick, small
from ..facts.dtypes import FLOAT_CODES
from ..facts.scalars import Value, convert, is_dim
from ..facts.spans import Span
from ..facts.tensors import UNKNOWN_RANK
from ..records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Exporters write "to the end" as the greatest int32 or int64.
FAR = 2**31 - 1
GREATEST_INTEGERS = (FAR, INT64_MAX)
MAX_TRACED_ITEMS = 8


def _clamped(index: Dim, size: Dim, lowest: int, highest: Dim) -> Dim:
    if isinstance(index, int) and abs(index) >= FAR and not isinstance(size, int):
        return highest if index > 0 else lowest
    if index == 0 and highest == size:
        return 0
    if index == size and highest == size:
        return size
    return choose(less(index, 0), minimum(maximum(index + size, lowest), highest), minimum(index, highest))


def sliced(size: Dim, start: Value, end: Value, step: Value) -> tuple[Dim | None, Dim]:
    """The first index that a slice takes from an axis, if that is known, and how many it takes."""
    if not (is_dim(start) and is_dim(end) and is_dim(step)) or bounds(step)[0] < 0 < bounds(step)[1]:
        return None, between(0, size, Kind.UNTRACKED)
    if bounds(step)[0] >= 0:
        first, last = _clamped(start, size, 0, size), _clamped(end, size, 0, size)
        if isinstance(start, int) and isinstance(end, int) and -FAR < end < 0 <= start < FAR:
            # A crop. Where either end is clamped nothing is left, so the clamps need not show in the size.
            return first, maximum(ceil_div(size + end - start, step), 0)
        return first, size if (first, last, step) == (0, size, 1) else maximum(ceil_div(last - first, step), 0)
    first = _clamped(start, size, 0, size - 1)
    # onnxruntime reads the greatest integer as "to the end" in either direction.
    last = -1 if end in GREATEST_INTEGERS else _clamped(end, size, -1, size - 1)
    return first, maximum(ceil_div(first - last, -step), 0)


def cut(x: Tensor, cuts: dict[int, tuple[Dim | None, Dim, Value]]) -> Tensor:
    """The part of `x` that has, on each given axis, this first index, count and step."""
    shape = tuple(cuts[axis][1] if axis in cuts else size for axis, size in enumerate(x.shape))
    is_fixed = all(isinstance(number, int) for triple in cuts.values() for number in triple)
    if x.values and is_fixed:
        indices: list[Any] = [range(size) for size in small(x.shape)]
        for axis, (first, count, step) in cuts.items():
            indices[axis] = [first + step * index for index in range(count)]  # type: ignore[operator, arg-type]
        return Tensor(x.dtype, shape, pick(x, indices), x.span and x.span.loosened(), x.format)
    if not (x.span or x.values):
        return x.with_shape(shape)
    long_axes = [axis for axis, size in enumerate(x.shape) if size != 1]
    if len(long_axes) == 1 and long_axes[0] in cuts and (span := x.extent()) and span.is_ramp:
        first, count, step = cuts[long_axes[0]]
        if first is not None and step == 1:
            return Tensor(x.dtype, shape, span=Span(span.lo + first, span.lo + first + count - 1, True))
    for axis, (first, count, step) in cuts.items():
        if isinstance(first, int) and isinstance(count, int) and step == 1 and (parts := x.parts_along(axis)):
            taken = [part.loosened() for part in parts[first : first + count]]
            return Tensor(x.dtype, shape, span=spans.parted(taken, product(shape[axis + 1 :])), format=x.format)
    return x.selected(shape, {axis: axis for axis in range(x.rank) if axis not in cuts})


def suspect_unread_items(ctx: Context, x: Tensor, positions: Iterable[Value]) -> None:
    """For a node that reads a dynamic axis 0 up to these positions. Integers there are often the same for all items."""
    is_early = all(isinstance(position, int) and 0 <= position <= MAX_TRACED_ITEMS for position in positions)
    if is_early and x.rank > 1 and x.dtype in FLOAT_CODES:
        from ..lints.batches import unread_items

        ctx.suspect(unread_items)


class Slice(Op):
    """Take a strided range of each named axis. Ends past the axis are clamped."""

    layout = "keeps"
    traits = Trait.SLICE
    x: Tensor
    starts: Tensor
    ends: Tensor
    axes: Tensor | None = None
    steps: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        for operand in (self.starts, self.ends, self.axes, self.steps):
            ctx.require_rank(operand, 1)
        if self.steps and 0 in (self.steps.values or ()):
            ctx.fail(findings.OPERAND_VALUE, "a step must not be 0", at=self.steps)
        for operand in (self.ends, self.axes, self.steps):
            if operand and operand.ranked and operand.shape != self.starts.shape:
                template = f"there are {{}} starts, but {{}} {ctx.role(operand)}"
                ctx.require_equal(findings.DIM_MISMATCH, self.starts.at(0), operand.at(0), template)
        ctx.require_rank(self.x, at_least=1)
        for step in self.steps.dims() if self.steps else ():
            ctx.require(negate(equal(step, 0)), findings.OPERAND_VALUE, "a step must not be 0", at=self.steps or ())
        for axis, end in zip(ctx.axes(self.x, self.named_axes()), self.ends.values or ()):
            if axis == 0 and not isinstance(self.x.shape[0], int):
                suspect_unread_items(ctx, self.x, [end])

    def named_axes(self) -> tuple[int, ...]:
        return self.axes.ints() if self.axes else tuple(range(len(self.starts.elements())))

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        try:
            named = self.named_axes()
            steps = self.steps.elements() if self.steps else (1,) * len(named)
            ranges = list(zip(named, self.starts.elements(), self.ends.elements(), steps, strict=True))
        except Undecided:
            return x.selected([between(0, size, Kind.UNTRACKED) for size in x.shape])
        return cut(x, {axis % x.rank: (*sliced(x.shape[axis], a, b, step), step) for axis, a, b, step in ranges})

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        steps = self.steps.elements() if self.steps else (1,) * self.x.rank
        for entry, (axis, step) in enumerate(zip(self.named_axes(), steps)):
            if step != 1 or shape[axis] != self.x.shape[axis]:
                is_prefix = step == 1 and self.starts.elements()[entry] == 0
                links[axis] = axes.across(self.x.at(axis), stated_by=Element(self.ends, entry) if is_prefix else None)
                if step == 1:
                    first, _ = sliced(self.x.shape[axis], self.starts.elements()[entry], FAR, step)
                    links[axis] = links[axis]._replace(first=first)
        return links


class Split(Op):
    """Cut an axis into parts of the given sizes, or into equal ones."""

    traits = Trait.SLICE
    layout = "keeps"
    x: Tensor
    sizes: Tensor | None = None
    axis: int = 0
    num_outputs: int | None = None
    last_may_be_short: bool = False
    count: int = 0  # The number of parts, where that is not the number of the node's outputs.

    @property
    def is_even(self) -> bool:
        return self.sizes is None or (self.sizes.ranked and self.sizes.shape == (0,))

    @property
    def is_ragged(self) -> bool:
        return self.last_may_be_short and self.num_outputs is not None

    def verify(self, ctx: Context) -> None:
        count = self.count or ctx.output_count
        ctx.require_rank(self.sizes, 1)
        if self.last_may_be_short and self.num_outputs is None and self.sizes is None:
            ctx.report(findings.SPEC_VIOLATION, "takes either `num_outputs` or sizes, but has neither")
        if self.num_outputs is not None and self.num_outputs != count:
            template = "is set to make {} parts, but has {} outputs"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, self.num_outputs, count)
        axis = ctx.axis(self.x, self.axis)
        if self.sizes is None or self.is_even:
            self.require_even_parts(ctx, axis, max(count, 1))
        else:
            self.require_given_parts(ctx, axis, self.sizes, count)

    def require_even_parts(self, ctx: Context, axis: int, count: int) -> None:
        size = self.x.shape[axis]
        fits = at_most(ceil_div(size, count) * (count - 1), size) if self.is_ragged else divides(count, size)
        template = "cannot split a size of {} into {} equal parts"
        ctx.require(fits, findings.NOT_DIVISIBLE, template, size, count, at=self.x.at(axis))

    def require_given_parts(self, ctx: Context, axis: int, operand: Tensor, count: int) -> None:
        if self.is_ragged:
            ctx.report(findings.ATTRIBUTE_VALUE, "takes either `num_outputs` or sizes, but has both")
        sizes = [ctx.require_size(size, "a part's size", at=operand) for size in operand.dims()]
        if len(sizes) != count:
            ctx.fail(findings.ARITY, "has {} sizes, but {} outputs", len(sizes), count, at=operand)
        size = self.x.shape[axis]
        template = "the parts {} add up to {}, but axis {} is {}"
        shown = sizes, total(sizes), axis, size
        ctx.require(equal(total(sizes), size), findings.DIM_MISMATCH, template, *shown, at=(self.x.at(axis), operand))

    def part_sizes(self, count: int) -> list[Dim]:
        size = self.x.shape[self.axis]
        if self.sizes is not None and not self.is_even:
            is_listed = self.sizes.ranked and small(self.sizes.shape)
            return list(self.sizes.dims()) if is_listed else [untracked() for _ in range(count)]
        if not self.is_ragged:
            return [size // max(count, 1)] * count
        part = ceil_div(size, count)
        return [*[part] * (count - 1), size - part * (count - 1)]

    def infer(self, ctx: Context) -> list[Tensor]:
        axis = self.axis % self.x.rank
        parts, first = [], 0
        for size in self.part_sizes(self.count or ctx.output_count):
            fits = isinstance(size, int) and size >= 0 and at_most(first + size, self.x.shape[axis]) is True
            parts.append(cut(self.x, {axis: (first if fits else None, size, 1)}))
            first = first + size if isinstance(size, int) and fits else FAR
        return parts

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x, self.axis)
        if self.sizes is not None and not self.is_even:
            first = total(self.sizes.dims()[:output])
            links[self.axis] = links[self.axis]._replace(stated_by=Element(self.sizes, output), first=first)
        elif shape == self.x.shape:
            return axes.along(self.x)
        elif not self.is_ragged or divides(self.num_outputs or 1, self.x.shape[self.axis]) is True:
            links[self.axis] = links[self.axis]._replace(first=shape[self.axis] * output)
        return links


class Seam(NamedTuple):
    """A part whose size on another axis is not written like that of the parts before it."""

    part: Tensor
    axis: int
    so_far: Dim
    is_skipped: Truth  # It, or all before it, is empty and passed over.
    joined: Dim


class Concat(Op):
    """Join tensors along one axis. They agree on every other."""

    layout = "keeps"
    traits = Trait.JOIN
    parts: tuple[Tensor, ...]
    axis: int
    skips_empty: bool = False  # Whether an empty operand is passed over, whatever its shape.

    def ranked_parts(self) -> list[Tensor]:
        parts = [part for part in self.parts if part.ranked]
        if not parts:
            raise Undecided(UNKNOWN_RANK)
        return parts

    def seams(self, parts: list[Tensor]) -> Iterator[Seam]:
        shape = list(parts[0].shape)
        joined_axis = self.axis % len(shape)
        if len({part.shape[:joined_axis] + part.shape[joined_axis + 1 :] for part in parts}) == 1:
            return
        were_empty = self.is_skipped(parts[0])
        for part in parts[1:]:
            is_empty = self.is_skipped(part)
            for axis, size in enumerate(part.shape):
                if axis == joined_axis or size == shape[axis]:
                    continue
                is_skipped = any_of(were_empty, is_empty)
                if is_skipped is False:
                    joined = simpler(shape[axis], size)
                else:
                    joined = choose(all_of(were_empty, negate(is_empty)), size, shape[axis])
                yield Seam(part, axis, shape[axis], is_skipped, joined)
                shape[axis] = joined
            were_empty = all_of(were_empty, is_empty)

    def is_skipped(self, part: Tensor) -> Truth:
        return self.skips_empty and any_of(*(equal(size, 0) for size in part.shape if bounds(size)[0] <= 0))

    def verify(self, ctx: Context) -> None:
        parts = self.ranked_parts()
        first = ([part for part in parts if 0 not in part.shape] or parts)[0]
        rank = first.rank
        for part in parts:
            if part.rank != rank:
                template = "cannot join a rank-{} tensor {} with a rank-{} one {}"
                ranks = rank, first.shape, part.rank, part.shape
                ctx.fail(findings.RANK_MISMATCH, template, *ranks, at=(first, part))
        ctx.axis(first, self.axis)
        for part, axis, so_far, is_skipped, _ in self.seams(parts):
            other = parts[0] if part is first else first
            size = part.shape[axis]
            template = "cannot join {} with {} along axis {}: they differ on axis {}, {} against {}"
            shown = other.shape, part.shape, self.axis, axis, so_far, size
            # They may have been meant for another axis, so the whole operand is in doubt too.
            blamed = other.at(axis), part.at(axis), part
            if is_skipped is True:
                ctx.require(equal(so_far, size) is not False, findings.SPEC_VIOLATION, template, *shown, at=blamed)
            else:
                fits = any_of(equal(so_far, size), is_skipped)
                ctx.require(fits, findings.DIM_MISMATCH, template, *shown, at=blamed, matched=(so_far, size))

    def infer(self, ctx: Context) -> Tensor:
        parts = self.ranked_parts()
        first = parts[0]
        axis = self.axis % first.rank
        shape = list(first.shape)
        seams = list(self.seams(parts))
        for seam in seams:
            shape[seam.axis] = seam.joined
        shape[axis] = total([part.shape[axis] for part in parts])
        if len(parts) < len(self.parts):
            return first.with_shape(shape).resized(axis, untracked(max(bounds(shape[axis])[0], 0)))
        if not any(part.values or part.span for part in parts) or self.may_leave_gaps(axis, seams):
            return first.with_shape(shape)
        values = self.joined_values(axis, shape)
        span = None if values and None not in values else self.joined_span(axis, shape)
        return Tensor(first.dtype, shape, values, span, first.format)

    def may_leave_gaps(self, axis: int, seams: list[Seam]) -> bool:
        """An operand that is passed over still takes its room along the axis, and nothing is written there."""
        across = (size for part in self.parts for size in part.shape_with(axis, 1))
        may_skip = any(seam.is_skipped is not False for seam in seams)
        return may_skip and any(bounds(size)[0] <= 0 for size in across)

    def joined_values(self, axis: int, shape: list[Dim]) -> list[Value] | None:
        sizes = small(shape)
        if not (sizes and any(part.values for part in self.parts) and all(small(part.shape) for part in self.parts)):
            return None
        rows = prod(sizes[:axis])
        flat = [part.elements() for part in self.parts]
        values: list[Value] = []
        for row in range(rows):
            for elements in flat:
                width = len(elements) // rows
                values += elements[row * width : (row + 1) * width]
        return values if len(values) == prod(sizes) else None

    def joined_span(self, axis: int, shape: list[Dim]) -> Span | None:
        parts = [part for part in self.parts if part.shape[axis] != 0]
        if not all(part.span or part.values for part in parts):
            return None
        if all(part.shape[axis] == 1 or part.parts_along(axis) for part in parts):
            columns = [span for part in parts for span in part.parts_along(axis) or (part.extent(),)]
            return spans.parted(columns, product(shape[axis + 1 :]), are_all_present=True)
        are_all_present = all(bounds(part.shape[axis])[0] > 0 for part in parts)
        return spans.joined([part.extent() for part in parts], are_all_present)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        columns = [[part.at(axis) for part in self.parts] for axis in range(len(shape))]
        links = [axes.kept(*column) for column in columns]
        links[self.axis] = axes.across(*columns[self.axis])
        return links


class Pad(Op):
    """Add elements before and after each axis, or crop by negative amounts. All the "before" amounts come first."""

    layout = "keeps"
    x: Tensor
    pads: Tensor
    constant: Tensor | None = None
    axes: Tensor | None = None
    mode: str = "constant"
    overreach: int = 0  # By how much `reflect` padding may exceed what the axis has to mirror.

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.axes,)

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("constant", "reflect", "edge", "wrap"))
        ctx.require_single(self.constant)
        ctx.require_rank(self.axes, 1)
        if not (self.pads.rank == 2 and self.pads.shape[0] == 1):
            ctx.require_rank(self.pads, 1)
        x = self.x
        named = ctx.axes(x, self.named_axes())
        count = len(self.pads.elements())
        if count != 2 * len(named):
            template = "{} axes need {} pads, but {} are given"
            ctx.fail(findings.DIM_MISMATCH, template, len(named), 2 * len(named), count, at=(x, self.pads))
        is_empty = any_of(*(equal(size, 0) for size in x.shape)) if self.mode != "constant" else False
        if self.mode == "wrap":
            template = "cannot wrap around {}, which is empty"
            ctx.require(negate(is_empty), findings.WINDOW_SIZE, template, x.shape, at=x)
        for axis, before, after in self.amounts():
            if self.mode != "constant":
                self.require_source(ctx, axis, (before, after), is_empty)
            if before != 0 or after != 0:
                size = x.shape[axis] + before + after
                ctx.require_size(size, f"axis {axis} after cropping", at=(x.at(axis), self.pads))

    def require_source(self, ctx: Context, axis: int, amounts: tuple[Dim, Dim], is_empty: Truth) -> None:
        """The elements that are copied into the padding have to exist, unless another axis is empty."""
        size = self.x.shape[axis]
        kept = size + minimum(amounts[0], 0) + minimum(amounts[1], 0)
        is_excused = all_of(is_empty, any_of(less(0, size), at_most(total(amounts), 0)))
        template = "`{}` padding needs an element to copy, but axis {} is cropped to nothing"
        ctx.require(
            any_of(less(0, kept), is_empty), findings.WINDOW_SIZE, template, self.mode, axis, at=self.x.at(axis)
        )
        for amount in amounts:
            needed = amount + 1 - self.overreach if self.mode == "reflect" else 1
            fits = any_of(at_most(amount, 0), at_most(needed, kept), is_excused)
            template = "`{}` padding by {} needs a size of {} or more, but axis {} is {}"
            ctx.require(fits, findings.WINDOW_SIZE, template, self.mode, amount, needed, axis, kept, at=self.x.at(axis))

    def named_axes(self) -> tuple[int, ...]:
        return self.axes.ints() if self.axes else tuple(range(self.x.rank))

    def amounts(self) -> list[tuple[int, Dim, Dim]]:
        """Each padded axis, with what is added before and after it."""
        named, pads = self.named_axes(), self.pads.dims()
        return [(axis % self.x.rank, before, after) for axis, before, after in zip(named, pads, pads[len(named) :])]

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        shape = list(x.shape)
        try:
            amounts = self.amounts()
        except Undecided:
            return x.with_shape([untracked() for _ in shape])
        for axis, before, after in amounts:
            shape[axis] += before + after
        if self.mode != "constant":
            return x.selected(shape)
        if not (x.values or x.span):
            return x.with_shape(shape)
        fill = self.fill(ctx)
        if x.values and x.rank == 1 and small(shape):
            _, before, after = amounts[0] if amounts else (0, 0, 0)
            if isinstance(before, int) and isinstance(after, int) and before >= 0 and after >= 0:
                return Tensor.vector((*[fill] * before, *x.values, *[fill] * after), x.dtype)
        return Tensor(x.dtype, shape, span=spans.joined([x.extent(), spans.of_values((fill,))]), format=x.format)

    def fill(self, ctx: Context) -> Value:
        if self.constant:
            return self.constant.item()
        return convert(0, self.x.dtype) if ctx.opset >= 11 else None

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, *(axis for axis, before, after in self.amounts() if before != 0 or after != 0))
