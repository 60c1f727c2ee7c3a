"""Operators that make tensors from constants and from shapes."""

from __future__ import annotations

import math

from .. import Context, Op, Tensor, Unknown, Unranked, bounds, ceil_div, findings, maximum, unknown
from ..facts import scalars
from ..facts.contents import small
from ..facts.tensors import MAX_VALUES, Span, Value, is_dim
from .views import requested_shape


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

    def infer(self, ctx: Context) -> Tensor:
        given = [(name, value) for name, value in vars(self).items() if value is not None]
        if len(given) != 1:
            rule = findings.ATTRIBUTE_VALUE if given else findings.ATTRIBUTE_MISSING
            ctx.fail(rule, "takes exactly one value attribute, but has {}", len(given))
        name, value = given[0]
        if isinstance(value, Tensor):
            return value
        dtype = {"int": "int64", "float": "float32", "string": "string"}[name.removeprefix("value_").rstrip("s")]
        values, shape = (value, (len(value),)) if isinstance(value, tuple) else ((value,), ())
        return Tensor(dtype, shape, None if dtype == "string" else values)


def filled(shape: Tensor, value: Value, dtype: str | None) -> Tensor:
    sizes = small(shape.shape)
    if sizes is not None and (dtype in ("int32", "int64", "bool") or math.prod(sizes) <= 16):
        return Tensor(dtype, sizes, [value] * math.prod(sizes))
    return Tensor(dtype, shape.shape, span=Span(value, value) if is_dim(value) and dtype != "bool" else None)


class ConstantOfShape(Op):
    """A tensor of the given shape, filled with one value."""

    shape: Tensor
    value: Tensor = Tensor.scalar(0.0, "float32")

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.value)

    def infer(self, ctx: Context) -> Tensor:
        try:
            if self.shape.rank > 1:
                template = "the shape must have rank 1, but has rank {}"
                ctx.report(findings.SPEC_VIOLATION, template, self.shape.rank, at=self.shape)
                self.shape = self.shape.viewed([self.shape.size])
            return filled(requested_shape(ctx, self.shape), self.value.item(), self.value.dtype)
        except Unknown:
            return Unranked(self.value.dtype)


class ShapeOf(Op):
    """The input's sizes, or a slice of them."""

    x: Tensor
    start: int = 0
    end: int | None = None
    result_dtype: str = "int64"

    def infer(self, ctx: Context) -> Tensor:
        if not self.x.ranked:
            return Tensor(self.result_dtype, (unknown(),))
        return Tensor.vector(self.x.shape[self.start : self.end], self.result_dtype)


class Size(Op):
    """The number of elements."""

    x: Tensor
    result_dtype: str = "int64"

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(self.x.size if self.x.ranked else unknown(), self.result_dtype)


class Range(Op):
    """The numbers from `start` up to `limit`, `delta` apart."""

    start: Tensor
    limit: Tensor
    delta: Tensor

    def verify(self, ctx: Context) -> None:
        for operand in (self.start, self.limit, self.delta):
            ctx.require_rank(operand, 0, 1)
            ctx.require_single(operand)
        if self.delta.item() == 0:
            ctx.fail(findings.OPERAND_VALUE, "`delta` must not be 0", at=self.delta)

    def infer(self, ctx: Context) -> Tensor:
        dtype = self.start.dtype
        start, limit, delta = self.start.item(), self.limit.item(), self.delta.item()
        if dtype in ("float32", "float64") and None not in (whole := [scalars.whole(v) for v in (start, limit, delta)]):
            start, limit, delta = whole
        if not (is_dim(start) and is_dim(limit) and is_dim(delta)):
            steps = scalars.convert(scalars.ceiling(scalars.divide(scalars.subtract(limit, start), delta)), "int64")
            return Tensor(dtype, (maximum(steps, 0) if is_dim(steps) else unknown(),))
        rising = bounds(delta)[0] >= 0
        if not rising and bounds(delta)[1] > 0:
            return Tensor(dtype, (unknown(),))
        count = maximum(ceil_div(limit - start, delta) if rising else ceil_div(start - limit, -delta), 0)
        if isinstance(count, int) and count <= MAX_VALUES:
            return Tensor.vector((scalars.convert(start + delta * index, dtype) for index in range(count)), dtype)
        last = start + delta * (count - 1)
        return Tensor(dtype, (count,), span=Span(start, last, delta == 1) if rising else Span(last, start))
