"""Operators that select elements by their values, so that most of their sizes depend on the data."""

from __future__ import annotations

from itertools import product as combinations
from math import inf

from .. import (
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Trait,
    at_most,
    axes,
    bounds,
    findings,
    maximum,
    minimum,
    product,
    untracked,
)
from ..algebra.dims import Kind, between
from ..facts import spans
from ..facts.contents import pick, small
from ..facts.spans import Span
from .views import Transpose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def up_to(most: Dim, least: int = 0) -> Dim:
    """A count that the data decides."""
    return between(minimum(least, most), most)


def _count_kind(ctx: Context, values: Tensor) -> Kind:
    """Values that the data sets without any limit can be all alike, or all different."""
    kind = ctx.decider(values)
    return Kind.COUNT if kind is Kind.DATA and (values.span is None or values.span.is_fed) else kind


def _numbers(tensor: Tensor) -> Any:
    """The elements, if all are constant. Otherwise None."""
    values = tensor.values
    return values if values and all(isinstance(value, (int, float)) and value == value for value in values) else None


class TopK(Op):
    """The `k` greatest or least elements along an axis, and their indices."""

    x: Tensor
    k: Tensor
    axis: int = -1

    def verify(self, ctx: Context) -> None:
        if self.k in ctx.inputs:
            ctx.require_shape(self.k, 1)
        along = self.x.at(ctx.axis(self.x, self.axis))
        count = ctx.require_size(self.k.dim(), "`k`", at=self.k)
        template = "cannot take the top {} of {} elements"
        hint = "limit k with Min(k, size of the axis)"
        fits = at_most(count, along.size)
        ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, count, along.size, at=(along, self.k), hint=hint)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        x = self.x
        shape = x.shape_with(self.axis, self.k.dim())
        return x.selected(shape), Tensor("int64", shape, span=spans.limits(0, x.shape[self.axis] - 1), format=x.format)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        links[self.axis] = axes.across(self.x.at(self.axis), stated_by=Element(self.k, 0))
        return links


class NonZero(Op):
    """The indices of the elements that are not zero, one column for each. A scalar counts as a vector."""

    traits = Trait.MASK_INDICES
    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if not x.ranked:
            return Tensor("int64", (untracked(), untracked()))
        rank = x.rank or 1
        if values := _numbers(x):
            places = combinations(*map(range, small(x.shape or (1,))))
            found = [place for place, value in zip(places, values) if value]
            return Tensor("int64", (rank, len(found)), [place[axis] for axis in range(rank) for place in found])
        span = x.extent()
        is_dense = span is not None and bounds(span.lo)[0] > 0
        if is_dense and rank == 1:  # TorchScript's exporter spells `arange` as NonZero of ones.
            return Tensor("int64", (1, x.size), span=Span(0, x.size - 1, True))
        count = x.size if is_dense else ctx.count_of(x)
        rows = [spans.limits(0, size - 1) for size in x.shape or (1,)]
        return Tensor("int64", (rank, count), span=spans.parted(rows, count))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.new(), axes.across(*self.x.each_axis())]


class NonZeroRows(NonZero):
    """The indices of the elements that are not zero, one row for each."""

    def infer(self, ctx: Context) -> Tensor:
        return Transpose(x=super().infer(ctx)).infer(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return super().map_axes(output, shape)[::-1]


class AlongAxis(Op):
    """Works on the slices along `axis` or, without one, on all elements in a row."""

    x: Tensor
    axis: int | None = None

    def lined_up(self) -> tuple[Tensor, int]:
        if self.axis is not None:
            return self.x, self.axis % self.x.rank
        return self.x.viewed([self.x.size]) if self.x.ranked else self.x.ranked_as(1), 0

    def verify(self, ctx: Context) -> None:
        if self.axis is not None:
            ctx.axis(self.x, self.axis)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        if self.axis is None or output:
            return [axes.across(*self.x.each_axis())]
        return axes.along(self.x, self.axis)


class Compress(AlongAxis):
    """Keep the slices for which a condition holds. The shorter of the two decides how many are looked at."""

    condition: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        if self.condition.ranked and self.condition.rank != 1:
            template = "the condition must have rank 1, but has rank {}"
            ctx.report(findings.SPEC_VIOLATION, template, self.condition.rank, at=self.condition)
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        (x, axis), condition = self.lined_up(), self.condition
        size, flags = x.shape[axis], _numbers(condition)
        if flags is None or (at_most(len(flags), size) is not True and not isinstance(size, int)):
            if condition.ranked and at_most(condition.size, size) is True:
                return x.selected(x.shape_with(axis, ctx.count_of(condition)))
            most = minimum(size, ctx.count_of(condition)) if condition.ranked else size
            return x.selected(x.shape_with(axis, between(0, most, ctx.decider(condition))))
        kept = [index for index, flag in enumerate(flags) if flag and at_most(index + 1, size) is True]
        if x.values and x.rank == 1:
            return Tensor.vector(pick(x, [kept]), x.dtype)
        return x.selected(x.shape_with(axis, len(kept)))


class Unique(AlongAxis):
    """The distinct elements or slices, their first indices, the way back to the input, and their counts."""

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        x, axis = self.lined_up()
        size = x.shape[axis]
        if _numbers(x):
            ranges = [range(n) for n in small(x.shape)]
            count: Dim = len({tuple(pick(x, [*ranges[:axis], [i], *ranges[axis + 1 :]])) for i in ranges[axis]})
        else:
            count = between(minimum(1, size), size, _count_kind(ctx, self.x))
        return (
            x.selected(x.shape_with(axis, count)),
            Tensor("int64", (count,), span=spans.limits(0, size - 1)),
            Tensor("int64", (size,), span=spans.limits(0, count - 1)),
            Tensor("int64", (count,), span=spans.limits(1, size)),
        )


class UniqueInverse(Unique):
    """The distinct elements of a vector, and where each element is among them."""

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 1)

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        distinct, _, inverse, _ = super().infer(ctx)
        return distinct, inverse


class NonMaxSuppression(Op):
    """The batch, class and index of each box that no better one overlaps."""

    boxes: Tensor
    scores: Tensor
    max_boxes: Tensor | None = None
    iou_threshold: Tensor | None = None
    score_threshold: Tensor | None = None
    center_point_box: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("center_point_box", self.center_point_box, (0, 1))
        ctx.require_rank(self.boxes, 3)
        ctx.require_rank(self.scores, 3)
        boxes, scores = self.boxes.ranked_as(3), self.scores.ranked_as(3)
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(2), 4, "a box has {} coordinates, but needs {}")
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(0), scores.at(0))
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(1), scores.at(2), "there are {} boxes, but {} scores a class")
        overlap = self.iou_threshold and self.iou_threshold.item()
        if self.iou_threshold and isinstance(overlap, float) and not 0 <= overlap <= 1:
            template = "the IoU threshold is {}, but must be from 0 to 1"
            ctx.report(findings.OPERAND_VALUE, template, overlap, at=self.iou_threshold)

    def infer(self, ctx: Context) -> Tensor:
        sizes = self.scores.ranked_as(3).shape
        limit = maximum(self.max_boxes.dim(), 0) if self.max_boxes else 0
        lists, most = product(sizes[:2]), minimum(sizes[2], limit)
        # Without a threshold on the scores, the best box of each class always stays.
        least = 0 if self.score_threshold and self.score_threshold.item() != -inf else minimum(most, 1)
        count = between(lists * least, lists * most, _count_kind(ctx, self.scores))
        return Tensor("int64", (count, 3), span=spans.parted([spans.limits(0, size - 1) for size in sizes], 1))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(*self.scores.each_axis()), axes.new()]
