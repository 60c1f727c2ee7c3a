"""Operators that make tensors from constants and from shapes."""

from __future__ import annotations

import math

from .. import (
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    Unranked,
    axes,
    bounds,
    ceil_div,
    equal,
    findings,
    maximum,
    negate,
    untracked,
)
from ..facts import scalars
from ..facts.contents import small
from ..facts.scalars import Value, is_dim
from ..facts.spans import Span
from ..facts.tensors import MAX_VALUES, Element
from .views import requested_shape, spelled_shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Constant(Op):
    """A stored tensor, number, string or list."""

    value: Tensor | None = None
    sparse_value: Tensor | None = None
    value_int: int | None = None
    value_ints: tuple[int, ...] | None = None
    value_float: float | None = None
    value_floats: tuple[float, ...] | None = None
    value_string: str | None = None
    value_strings: tuple[str, ...] | None = None

    def given(self) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in vars(self).items() if value is not None]

    def verify(self, ctx: Context) -> None:
        if (count := len(self.given())) != 1:
            rule = findings.ATTRIBUTE_VALUE if count else findings.ATTRIBUTE_MISSING
            ctx.fail(rule, "takes exactly one value attribute, but has {}", count)

    def infer(self, ctx: Context) -> Tensor:
        ((name, value),) = self.given()
        if isinstance(value, Tensor):
            return value
        dtype = {"int": "int64", "float": "float32", "string": "string"}[name.removeprefix("value_").rstrip("s")]
        values, shape = (value, (len(value),)) if isinstance(value, tuple) else ((value,), ())
        return Tensor(dtype, shape, None if dtype == "string" else values)


def filled(shape: Tensor, value: Value, dtype: str | None) -> Tensor:
    sizes = small(shape.shape)
    if sizes is not None and (dtype in ("int32", "int64", "bool") or math.prod(sizes) <= 16):
        return Tensor(dtype, sizes, [value] * math.prod(sizes))
    return Tensor.scalar(value, dtype).rearranged(shape.shape)


class ConstantOfShape(Op):
    """A tensor of the given shape, filled with one value."""

    traits = Trait.REPETITION
    shape: Tensor
    value: Tensor = Tensor.scalar(0.0, "float32")

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.value)
        shape = self.shape
        if shape.rank > 1:
            ctx.report(findings.SPEC_VIOLATION, "the shape must have rank 1, but has rank {}", shape.rank, at=shape)
            shape = shape.viewed([shape.size])
        requested_shape(ctx, shape)

    def infer(self, ctx: Context) -> Tensor:
        try:
            return filled(Tensor(None, spelled_shape(self.shape)), self.value.item(), self.value.dtype)
        except Undecided:
            return Unranked(self.value.dtype)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.stated(self.shape, len(shape))


class Fill(ConstantOfShape):
    """A tensor of the shape that a vector spells out, filled with one value."""

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.value)
        requested_shape(ctx, self.shape)


class ShapeOf(Op):
    """The input's sizes, or a slice of them."""

    traits = Trait.MEASURE
    x: Tensor
    start: int = 0
    end: int | None = None
    result_dtype: str = "int64"

    def infer(self, ctx: Context) -> Tensor:
        if not self.x.ranked:
            return Tensor(self.result_dtype, (untracked(),))
        return Tensor.vector(self.x.shape[self.start : self.end], self.result_dtype)


class Size(Op):
    """The number of elements."""

    x: Tensor
    result_dtype: str = "int64"

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(self.x.size if self.x.ranked else untracked(), self.result_dtype)


class Range(Op):
    """The numbers from `start` up to `limit`, `delta` apart."""

    start: Tensor
    limit: Tensor
    delta: Tensor
    result_dtype: str | None = None

    def verify(self, ctx: Context) -> None:
        for operand in (self.start, self.limit, self.delta):
            ctx.require_rank(operand, 0, 1)
            ctx.require_single(operand)
        delta = self.delta.item()
        if delta == 0:
            ctx.fail(findings.OPERAND_VALUE, "`delta` must not be 0", at=self.delta)
        if is_dim(delta):
            ctx.require(negate(equal(delta, 0)), findings.OPERAND_VALUE, "`delta` must not be 0", at=self.delta)
        elif delta is None or (isinstance(delta, scalars.Ratio) and equal(delta.top, 0) is not False):
            ctx.leave_open("`delta` is not known, and must not be 0")

    def infer(self, ctx: Context) -> Tensor:
        dtype = self.result_dtype or self.start.dtype
        given = self.start.item(), self.limit.item(), self.delta.item()
        start, limit, delta = (value if is_dim(value) else scalars.whole(value) for value in given)
        if start is None or limit is None or delta is None:
            return Tensor(dtype, (_fractional_count(*given),))
        is_rising = bounds(delta)[0] >= 0
        if not is_rising and bounds(delta)[1] > 0:
            return Tensor(dtype, (untracked(),))
        count = maximum(ceil_div(limit - start, delta) if is_rising else ceil_div(start - limit, -delta), 0)
        if isinstance(count, int) and count <= MAX_VALUES:
            return Tensor.vector((scalars.convert(start + delta * index, dtype) for index in range(count)), dtype)
        # The ends only matter if there are elements, so a step of 1 ends just before the limit.
        last = limit - delta if delta in (1, -1) else start + delta * (count - 1)
        span = Span(start, last, delta == 1) if is_rising else Span(last, start)
        return Tensor(dtype, (count,), span=span)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.new(Element(self.limit, 0))]


def _fractional_count(start: Value, limit: Value, delta: Value) -> Dim:
    steps = scalars.convert(scalars.ceiling(scalars.divide(scalars.subtract(limit, start), delta)), "int64")
    return maximum(steps, 0) if is_dim(steps) else untracked()
