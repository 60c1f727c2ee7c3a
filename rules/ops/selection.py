"""Operators that select elements by their values, so that most of their sizes depend on the data."""

from __future__ import annotations

from itertools import product as combinations
from math import inf
from typing import Any

from .. import Context, Dim, Op, Tensor, at_most, bounds, findings, maximum, minimum, unknown
from ..facts.contents import pick, small
from ..facts.tensors import Span, is_dim


def up_to(most: Dim, least: float = 0) -> Dim:
    """A count that depends on the data."""
    return unknown(min(least, bounds(most)[0]), bounds(most)[1])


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

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        along, k = self.x.at(ctx.axis(self.x, self.axis)), self.k.item()
        count = ctx.size(k, "`k`", at=self.k) if is_dim(k) else up_to(along.size)
        template, hint = "cannot take the top {} of {} elements", "limit k with Min(k, size of the axis)"
        fits, blamed = at_most(count, along.size), (along, self.k)
        holds = ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, count, along.size, at=blamed, hint=hint)
        top = self.x.resized(along.position, count if holds else unknown())
        return top, top.with_dtype("int64")


class NonZero(Op):
    """The indices of the elements that are not zero, one column for each. A scalar counts as a vector."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if not x.ranked:
            return Tensor("int64", (unknown(), unknown()))
        rank = x.rank or 1
        if values := _numbers(x):
            places = combinations(*map(range, small(x.shape or (1,))))
            found = [place for place, value in zip(places, values) if value]
            return Tensor("int64", (rank, len(found)), [place[axis] for axis in range(rank) for place in found])
        span = x.extent()
        if not (span and bounds(span.lo)[0] > 0):
            return Tensor("int64", (rank, up_to(x.size)))
        # TorchScript's exporter spells `arange` as NonZero of ones.
        return Tensor("int64", (rank, x.size), span=Span(0, x.size - 1, True) if rank == 1 else None)


class Compress(Op):
    """Keep the slices for which a condition holds. The shorter of the two decides how many are looked at."""

    x: Tensor
    condition: Tensor
    axis: int | None = None

    def infer(self, ctx: Context) -> Tensor:
        x, condition = self.x, self.condition
        ctx.require_rank(x, at_least=1)
        if condition.ranked and condition.rank != 1:
            template = "the condition must have rank 1, but has rank {}"
            ctx.report(findings.SPEC_VIOLATION, template, condition.rank, at=condition)
        if self.axis is None:
            x = x.viewed([x.size]) if x.ranked else x.ranked_as(1)
        axis = ctx.axis(x, self.axis or 0)
        size, flags = x.shape[axis], _numbers(condition)
        if flags is None or (at_most(len(flags), size) is not True and not isinstance(size, int)):
            return x.resized(axis, up_to(minimum(size, condition.size) if condition.ranked else size))
        kept = [index for index, flag in enumerate(flags) if flag and at_most(index + 1, size) is True]
        result = x.resized(axis, len(kept))
        return Tensor.vector(pick(x, [kept]), x.dtype) if x.values and x.rank == 1 else result


class Unique(Op):
    """The distinct elements or slices, their first indices, the way back to the input, and their counts."""

    x: Tensor
    axis: int | None = None

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        x = self.x
        if self.axis is None:
            x = x.viewed([x.size]) if x.ranked else x.ranked_as(1)
        axis = ctx.axis(x, self.axis or 0)
        size = x.shape[axis]
        if _numbers(x):
            ranges = [range(n) for n in small(x.shape)]
            count: Dim = len({tuple(pick(x, [*ranges[:axis], [i], *ranges[axis + 1 :]])) for i in ranges[axis]})
        else:
            count = up_to(size, 1)
        each = Tensor("int64", (count,))
        return x.resized(axis, count), each, Tensor("int64", (size,)), each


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
        boxes, scores = self.boxes, self.scores = self.boxes.ranked_as(3), self.scores.ranked_as(3)
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(2), 4, "a box has {} coordinates, but needs {}")
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(0), scores.at(0))
        ctx.require_equal(findings.DIM_MISMATCH, boxes.at(1), scores.at(2), "there are {} boxes, but {} scores a class")
        overlap = self.iou_threshold and self.iou_threshold.item()
        if self.iou_threshold and isinstance(overlap, float) and not 0 <= overlap <= 1:
            template = "the IoU threshold is {}, but must be from 0 to 1"
            ctx.report(findings.OPERAND_VALUE, template, overlap, at=self.iou_threshold)

    def infer(self, ctx: Context) -> Tensor:
        batch, classes, count = self.scores.shape
        limit = self.max_boxes.dim(-inf) if self.max_boxes else 0
        return Tensor("int64", (up_to(batch * classes * minimum(count, maximum(limit, 0))), 3))
