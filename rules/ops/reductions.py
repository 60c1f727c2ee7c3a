"""Operators that reduce or normalise over axes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from math import prod

from .. import (
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    any_of,
    at_most,
    axes,
    bounds,
    equal,
    findings,
    product,
    untracked,
)
from ..facts import scalars, spans
from ..facts.contents import pick, small
from ..facts.scalars import Fold
from ..facts.spans import Span
from .elementwise import Limited


class Reduce(Limited):
    """Reduce the named axes, or all of them if none is named."""

    layout = "keeps"
    traits = Trait.REDUCTION
    x: Tensor
    axes: Tensor | None = None
    keepdims: int = 1
    noop_with_empty_axes: int = 0
    fold: Fold | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes, 1)
        # onnxruntime lets a scalar pass as a vector of one element.
        ctx.axes(self.x if self.x.rank else 1, self.named_axes(), repeats=True)

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.axes,)

    def named_axes(self) -> tuple[int, ...]:
        return self.axes.ints() if self.axes else ()

    def reduced_axes(self) -> set[int]:
        named, rank = self.named_axes(), self.x.rank
        if not named:
            return set() if self.noop_with_empty_axes else set(range(rank))
        return {axis % rank for axis in named} if rank else set()

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        try:
            named = self.named_axes()
        except Undecided:
            if not self.keepdims and self.axes and self.axes.shape == (1,) and x.rank:
                return x.with_shape([untracked() for _ in x.shape[1:]])
            if not self.keepdims:
                raise
            return x.with_shape([size if size == 1 else untracked() for size in x.shape])
        if not named and self.noop_with_empty_axes:
            return x.alike()
        if not (named or self.keepdims or x.ranked):
            return x.with_shape(())
        reduced = sorted(self.reduced_axes())
        kept = [axis for axis in range(x.rank) if axis not in reduced]
        shape = [size if axis in kept else 1 for axis, size in enumerate(x.shape) if self.keepdims or axis in kept]
        if not (self.fold and x.values and None not in x.values):
            span = self.reduced_span(product(x.shape[axis] for axis in reduced))
            return Tensor(x.dtype, shape, span=spans.converted(span, x.dtype), format=x.format)
        flat = pick(x, [range(size) for size in small(x.shape)], [*kept, *reduced])
        group = len(flat) // prod(small(shape))
        values = [reduce(self.fold, flat[start : start + group]) for start in range(0, len(flat), group)]
        return Tensor(x.dtype, shape, [scalars.convert(value, x.dtype) for value in values], format=x.format)

    def reduced_span(self, count: Dim) -> Span | None:
        """Of the results, if each stands for `count` elements."""
        span = self.x.extent()
        if span is None or span.is_fed:
            return None
        if self.fold is scalars.add:
            return spans.limits(span.lo * count, span.hi * count)
        is_extreme = self.fold in (scalars.least, scalars.greatest)
        return span.loosened() if is_extreme and bounds(count)[0] > 0 else None

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return reduced_map(self.x, self.reduced_axes(), bool(self.keepdims))


def reduced_map(x: Tensor, reduced: set[int], keeps_axes: bool) -> AxisMap:
    links = axes.along(x, *reduced)
    return [link for axis, link in enumerate(links) if keeps_axes or axis not in reduced]


class ArgExtreme(Op):
    """The index of the greatest or least element along an axis."""

    x: Tensor
    axis: int = 0
    keepdims: int = 1
    result_dtype: str = "int64"

    def verify(self, ctx: Context) -> None:
        x, axis = self.x, ctx.axis(self.x, self.axis)
        others_empty = (equal(size, 0) for other, size in enumerate(x.shape) if other != axis)
        has_elements = any_of(at_most(1, x.shape[axis]), *others_empty)
        ctx.require(has_elements, findings.INVALID_SIZE, "axis {} is empty, so it has no extreme", axis, at=x.at(axis))

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        axis = self.axis % x.rank
        span = spans.limits(0, x.shape[axis] - 1)
        indices = Tensor(self.result_dtype, x.shape_with(axis, 1), span=span, format=x.format)
        return indices if self.keepdims else indices.without([axis])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return reduced_map(self.x, {self.axis % self.x.rank}, bool(self.keepdims))


class Softmax(Limited):
    """Normalise along an axis. Before opset 13, along all axes from that one on."""

    layout = "keeps"
    x: Tensor
    axis: int = -1
    flattens: bool = False
    limits: tuple[float, float] = (0, 1)

    def verify(self, ctx: Context) -> None:
        axis = ctx.axis(self.x, self.axis)
        if self.flattens and axis < self.x.rank - 1:
            from ..lints.axes import softmax_flattens

            softmax_flattens(ctx, self.x, axis)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        first = self.axis % self.x.rank
        return axes.along(self.x, *range(first, self.x.rank if self.flattens else first + 1))


class AcrossAxes(Op):
    """Work across the named axes, keeping the shape. A scalar counts as a vector."""

    layout = "keeps"
    x: Tensor
    axes: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.axes(self.x if self.x.rank else 1, self.axes.ints(), repeats=True)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, *(self.axes.ints() or range(len(shape)))) if shape else []
