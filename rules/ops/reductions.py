"""Operators that reduce or normalise over axes."""

from __future__ import annotations

from functools import reduce
from math import prod

from .. import Context, Op, Tensor, Unknown, any_of, at_most, equal, findings, unknown
from ..facts import scalars
from ..facts.contents import pick, small
from ..facts.scalars import Fold


class Reduce(Op):
    """Reduce the named axes, or all of them if none is named."""

    layout = "keeps"
    x: Tensor
    axes: Tensor | None = None
    keepdims: int = 1
    noop_with_empty_axes: int = 0
    fold: Fold | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes, 1)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if self.axes and self.axes.values is None and not (self.axes.ranked and self.axes.shape == (0,)):
            if self.keepdims:
                return x.with_shape([size if size == 1 else unknown() for size in x.shape])
            raise Unknown
        named = self.axes.ints() if self.axes else ()
        if not named and self.noop_with_empty_axes:
            return x.alike()
        if not (named or self.keepdims or x.ranked):
            return x.with_shape(())
        # onnxruntime lets a scalar pass as a vector of one element.
        axes = ctx.axes(x if x.rank else 1, named, repeats=True) or range(x.rank)
        kept = [axis for axis in range(x.rank) if axis not in axes]
        shape = [size if axis in kept else 1 for axis, size in enumerate(x.shape) if self.keepdims or axis in kept]
        if not (self.fold and x.values):
            return x.with_shape(shape)
        flat = pick(x, [range(size) for size in small(x.shape)], [*kept, *(a for a in range(x.rank) if a not in kept)])
        group = len(flat) // prod(small(shape))
        values = [reduce(self.fold, flat[start : start + group]) for start in range(0, len(flat), group)]
        return Tensor(x.dtype, shape, [scalars.convert(value, x.dtype) for value in values], format=x.format)


class ArgExtreme(Op):
    """The index of the greatest or least element along an axis."""

    x: Tensor
    axis: int = 0
    keepdims: int = 1
    result_dtype: str = "int64"

    def infer(self, ctx: Context) -> Tensor:
        x, axis = self.x, ctx.axis(self.x, self.axis)
        others_empty = (equal(size, 0) for other, size in enumerate(x.shape) if other != axis)
        has_elements = any_of(at_most(1, x.shape[axis]), *others_empty)
        ctx.require(has_elements, findings.INVALID_SIZE, "axis {} is empty, so it has no extreme", axis, at=x.at(axis))
        indices = x.with_dtype(self.result_dtype)
        return indices.resized(axis, 1) if self.keepdims else indices.without([axis])


class Softmax(Op):
    """Normalise along an axis. Before opset 13, along all axes from that one on."""

    layout = "keeps"
    x: Tensor
    axis: int = -1
    flattens: bool = False

    def verify(self, ctx: Context) -> None:
        axis = ctx.axis(self.x, self.axis)
        if self.flattens and axis < self.x.rank - 1:
            from ..lints.axes import softmax_flattens

            softmax_flattens(ctx, self.x, axis)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()
