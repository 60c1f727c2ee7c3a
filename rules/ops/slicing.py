"""Operators that cut, join and pad along axes."""

from __future__ import annotations

from math import prod
from typing import Any

from .. import (
    Context,
    Dim,
    Op,
    Tensor,
    Truth,
    Unknown,
    any_of,
    at_most,
    bounds,
    ceil_div,
    choose,
    divides,
    equal,
    findings,
    less,
    maximum,
    minimum,
    total,
    unknown,
)
from ..algebra.dims import simpler
from ..facts.contents import pick, small
from ..facts.scalars import convert
from ..facts.tensors import Span, Value, is_dim

# Exporters write "to the end" as the greatest int32 or int64.
FAR = 2**31 - 1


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
        return None, unknown(0, max(bounds(size)[1], 0))
    if bounds(step)[0] >= 0:
        first, last = _clamped(start, size, 0, size), _clamped(end, size, 0, size)
        return first, size if (first, last, step) == (0, size, 1) else maximum(ceil_div(last - first, step), 0)
    first = _clamped(start, size, 0, size - 1)
    # onnxruntime reads the greatest integer as "to the end" in either direction.
    last = -1 if end in (FAR, 2**63 - 1) else _clamped(end, size, -1, size - 1)
    return first, maximum(ceil_div(first - last, -step), 0)


def cut(x: Tensor, cuts: dict[int, tuple[Dim | None, Dim, Value]]) -> Tensor:
    """The part of `x` that has, on each given axis, this first index, count and step."""
    shape = tuple(cuts[axis][1] if axis in cuts else size for axis, size in enumerate(x.shape))
    is_fixed = all(isinstance(number, int) for triple in cuts.values() for number in triple)
    if x.values and is_fixed:
        indices: list[Any] = [range(size) for size in small(x.shape)]
        for axis, (first, count, step) in cuts.items():
            indices[axis] = [first + step * index for index in range(count)]  # type: ignore[operator, arg-type]
        return Tensor(x.dtype, shape, pick(x, indices), format=x.format)
    long_axes = [axis for axis, size in enumerate(x.shape) if size != 1]
    if len(long_axes) == 1 and long_axes[0] in cuts and (span := x.extent()) and span.is_ramp:
        first, count, step = cuts[long_axes[0]]
        if first is not None and step == 1:
            return Tensor(x.dtype, shape, span=Span(span.lo + first, span.lo + first + count - 1, True))
    return x.with_shape(shape)


class Slice(Op):
    """Take a strided range of each named axis. Ends past the axis are clamped."""

    layout = "keeps"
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

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        try:
            starts, ends = self.starts.elements(), self.ends.elements()
            axes = self.axes.ints() if self.axes else tuple(range(len(starts)))
            steps = self.steps.elements() if self.steps else (1,) * len(starts)
        except Unknown:
            return x.with_shape([sliced(size, None, None, None)[1] for size in x.shape])
        if not len(starts) == len(ends) == len(axes) == len(steps):
            return x.unranked()
        bounds_by_axis = zip(ctx.axes(x, axes), starts, ends, steps)
        return cut(x, {axis: (*sliced(x.shape[axis], a, b, step), step) for axis, a, b, step in bounds_by_axis})


class Split(Op):
    """Cut an axis into parts of the given sizes, or into equal ones."""

    layout = "keeps"
    x: Tensor
    sizes: Tensor | None = None
    axis: int = 0
    num_outputs: int | None = None
    last_may_be_short: bool = False
    count: int = 0  # The number of parts, where that is not the number of the node's outputs.

    def verify(self, ctx: Context) -> None:
        self.count = self.count or ctx.output_count
        ctx.require_rank(self.sizes, 1)
        if self.last_may_be_short and self.num_outputs is None and self.sizes is None:
            ctx.report(findings.SPEC_VIOLATION, "takes either `num_outputs` or sizes, but has neither")
        if self.num_outputs is not None and self.num_outputs != self.count:
            template = "is set to make {} parts, but has {} outputs"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, self.num_outputs, self.count)

    def infer(self, ctx: Context) -> list[Tensor]:
        axis = ctx.axis(self.x, self.axis)
        is_equal = self.sizes is None or (self.sizes.ranked and self.sizes.shape == (0,))
        sizes = self.equal_parts(ctx, axis) if is_equal else self.given_parts(ctx, axis)
        if sizes and ctx.has_fault and total(sizes) != self.x.shape[axis]:
            return [
                self.x.with_shape([unknown() for _ in self.x.shape]) for _ in sizes
            ]  # The axis may be the wrong one.
        parts, first = [], 0
        for size in sizes:
            fits = isinstance(size, int) and at_most(first + size, self.x.shape[axis]) is True
            parts.append(cut(self.x, {axis: (first if fits else None, size, 1)}))
            first = first + size if isinstance(size, int) and fits else FAR
        return parts

    def equal_parts(self, ctx: Context, axis: int) -> list[Dim]:
        size, count = self.x.shape[axis], max(self.count, 1)
        part = ceil_div(size, count)
        is_ragged = self.last_may_be_short and self.num_outputs is not None
        fits = at_most(part * (count - 1), size) if is_ragged else divides(count, size)
        template = "cannot split a size of {} into {} equal parts"
        if not ctx.require(fits, findings.NOT_DIVISIBLE, template, size, count, at=self.x.at(axis)):
            return [unknown() for _ in range(count)]
        return [*[part] * (count - 1), size - part * (count - 1)] if is_ragged else [size // count] * count

    def given_parts(self, ctx: Context, axis: int) -> list[Dim]:
        assert self.sizes is not None
        if self.last_may_be_short and self.num_outputs is not None:
            ctx.report(findings.ATTRIBUTE_VALUE, "takes either `num_outputs` or sizes, but has both")
        if not self.sizes.ranked or not small(self.sizes.shape):
            return [unknown() for _ in range(self.count)]
        sizes = [ctx.size(size, "a part's size", at=self.sizes) for size in self.sizes.dims()]
        if len(sizes) != self.count:
            ctx.fail(findings.ARITY, "has {} sizes, but {} outputs", len(sizes), self.count, at=self.sizes)
        size, blamed = self.x.shape[axis], (self.x.at(axis), self.sizes)
        template = "the parts {} add up to {}, but axis {} is {}"
        shown = sizes, total(sizes), axis, size
        fits = ctx.require(equal(total(sizes), size), findings.DIM_MISMATCH, template, *shown, at=blamed)
        return sizes if fits else [unknown() for _ in sizes]


class Concat(Op):
    """Join tensors along one axis. They agree on every other."""

    layout = "keeps"
    parts: tuple[Tensor, ...]
    axis: int

    def infer(self, ctx: Context) -> Tensor:
        parts = [part for part in self.parts if part.ranked]
        if not parts:
            raise Unknown
        first = next((part for part in parts if 0 not in part.shape), parts[0])
        for part in parts:
            if part.rank != first.rank:
                template = "cannot join a rank-{} tensor {} with a rank-{} one {}"
                shown = first.rank, first.shape, part.rank, part.shape
                ctx.fail(findings.RANK_MISMATCH, template, *shown, at=(first, part))
        axis = ctx.axis(first, self.axis)
        shape = list(first.shape)
        for part in parts:
            for other, size in enumerate(part.shape):
                if other != axis and size != first.shape[other]:
                    shape[other] = self.agreed(ctx, first, part, other, shape[other])
        # If the parts disagree, they may have been meant for another axis.
        is_sound = len(parts) == len(self.parts) and not ctx.has_fault
        joined = total(part.shape[axis] for part in parts)
        shape[axis] = joined if is_sound else unknown(0 if len(parts) == len(self.parts) else max(bounds(joined)[0], 0))
        sizes = small(shape)
        if not (sizes and any(part.values for part in parts) and all(small(part.shape) for part in parts)):
            return first.with_shape(shape)
        rows = prod(sizes[:axis])
        flat = [part.elements() for part in parts]
        values = [v for row in range(rows) for e in flat for v in e[row * len(e) // rows : (row + 1) * len(e) // rows]]
        return Tensor(first.dtype, shape, values if len(values) == prod(sizes) else None, format=first.format)

    def agreed(self, ctx: Context, first: Tensor, part: Tensor, axis: int, so_far: Dim) -> Dim:
        a, b = first.shape[axis], part.shape[axis]
        template = "cannot join {} with {} along axis {}: they differ on axis {}, {} against {}"
        shown, blamed = (first.shape, part.shape, self.axis, axis, a, b), (first.at(axis), part.at(axis))
        # onnxruntime passes over an empty operand, whatever its shape.
        is_empty: Truth = any_of(*(equal(size, 0) for size in (*first.shape, *part.shape)))
        if is_empty is True:
            ctx.require(equal(a, b) is not False, findings.SPEC_VIOLATION, template, *shown, at=blamed)
            return so_far
        if not ctx.require(
            any_of(equal(a, b), is_empty), findings.DIM_MISMATCH, template, *shown, at=blamed, matched=(a, b)
        ):
            return unknown()
        return unknown() if equal(a, b) is False else simpler(so_far, b)


class Pad(Op):
    """Add elements before and after each axis, or crop by negative amounts. All the "before" amounts come first."""

    layout = "keeps"
    x: Tensor
    pads: Tensor
    constant: Tensor | None = None
    axes: Tensor | None = None
    mode: str = "constant"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("constant", "reflect", "edge", "wrap"))
        ctx.require_single(self.constant)
        ctx.require_rank(self.axes, 1)
        if not (self.pads.rank == 2 and self.pads.shape[0] == 1):
            ctx.require_rank(self.pads, 1)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        try:
            axes = ctx.axes(x, self.axes.ints()) if self.axes else range(x.rank)
            pads = self.pads.elements()
        except Unknown:
            return x.with_shape([unknown() for _ in x.shape])
        if len(pads) != 2 * len(axes):
            template = "{} axes need {} pads, but {} are given"
            ctx.fail(findings.DIM_MISMATCH, template, len(axes), 2 * len(axes), len(pads), at=(x, self.pads))
        shape = list(x.shape)
        for axis, before, after in zip(axes, pads, pads[len(axes) :]):
            shape[axis] = self.padded(ctx, axis, before, after) if is_dim(before) and is_dim(after) else unknown()
        if x.values and x.rank == 1 and self.mode == "constant" and small(shape) and small(pads):  # type: ignore[arg-type]
            before, after = self.pads.ints() or (0, 0)
            fill = self.constant.item() if self.constant else convert(0, x.dtype) if ctx.opset >= 11 else None
            if before >= 0 and after >= 0:
                return Tensor.vector((*[fill] * before, *x.values, *[fill] * after), x.dtype)
        return x.with_shape(shape)

    def padded(self, ctx: Context, axis: int, before: Dim, after: Dim) -> Dim:
        at, size = self.x.at(axis), self.x.shape[axis]
        if before == after == 0:
            return size
        if self.mode != "constant" and (size == 0 or 0 not in self.x.shape):
            kept = size + minimum(before, 0) + minimum(after, 0)
            for amount in (before, after):
                needed = amount + 1 if self.mode == "reflect" else 1
                template = "`{}` padding by {} needs a size of {} or more, but axis {} is {}"
                shown = self.mode, amount, needed, axis, kept
                ctx.require(
                    any_of(at_most(amount, 0), at_most(needed, kept)), findings.WINDOW_SIZE, template, *shown, at=at
                )
        return ctx.size(size + before + after, f"axis {axis} after cropping", at=(at, self.pads))
