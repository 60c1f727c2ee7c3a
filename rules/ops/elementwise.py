"""Operators that work element by element, with broadcasting."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf

from .. import Context, Dim, Op, Shape, Tensor, Trait, any_of, axes, equal, findings, less, negate
from ..algebra.dims import between, simpler
from ..facts import scalars, spans
from ..facts.broadcasting import broadcast_shape
from ..facts.contents import mapped
from ..facts.dtypes import INTEGER_RANGES
from ..facts.layouts import Ports
from ..facts.scalars import Fold, Value, is_dim
from ..facts.spans import Span

INDEX_DTYPES = frozenset(("int32", "int64"))


def combine(operands: tuple[Tensor, ...], dtype: str | None, fold: Fold | None = None) -> Tensor:
    """The operands broadcast together, with their contents folded where those are known."""
    shape = broadcast_shape(*(operand.shape for operand in operands))
    format = next((operand.format for operand in operands if operand.format != "ND"), "ND")
    if fold is None:
        return Tensor(dtype, shape, format=format)
    values = mapped(fold, dtype, shape, operands)
    span = _span(fold, dtype, shape, operands) if _needs_span(values, operands) else None
    return Tensor(dtype, shape, values, span, format)


def _needs_span(values: Sequence[Value] | None, operands: tuple[Tensor, ...]) -> bool:
    """Elements say more than a span, except that the caller feeds them."""
    return not values or None in values or any(operand.span and operand.span.is_fed for operand in operands)


def _span(fold: Fold, dtype: str | None, shape: Shape, operands: tuple[Tensor, ...]) -> Span | None:
    known = [bool(operand.span or operand.values) for operand in operands]
    if not any(known) or not all(has or spans.of_dtype(operand.dtype) for has, operand in zip(known, operands)):
        return None
    extents = [operand.extent() or spans.of_dtype(operand.dtype) for operand in operands]
    if fold is scalars.select:
        return _chosen_span(*extents)
    given = [extent for extent in extents if extent is not None]
    if len(given) < len(operands):
        return None
    do_all_meet = len(operands) == 1 or all(1 in pair for pair in zip(*(operand.shape[::-1] for operand in operands)))
    span = spans.folded(fold, dtype, given, do_all_meet)
    if span is None or not span.is_ramp:
        return span
    is_whole = any(extent.is_ramp and operand.shape == shape for operand, extent in zip(operands, given))
    return span if is_whole else span.shuffled()


def _chosen_span(condition: Span | None, then: Span | None, otherwise: Span | None) -> Span | None:
    if condition and condition.is_uniform and isinstance(condition.lo, int):
        chosen = then if condition.lo else otherwise
        return chosen and chosen.shuffled()
    return spans.joined([then, otherwise])


def cast(x: Tensor, dtype: str | None) -> Tensor:
    if not x.ranked or not (x.values or x.span or x.dtype == "bool"):
        return x.with_dtype(dtype)
    values = x.values and [scalars.convert(value, dtype) for value in x.values]
    span = spans.converted(x.extent() or spans.of_dtype(x.dtype), dtype) if _needs_span(values, (x,)) else None
    return Tensor(dtype, x.shape, values, span, x.format)


def _suspect_alignment(ctx: Context, a: Tensor, b: Tensor) -> None:
    """Hands the lint those operands whose axes could be meant to line up otherwise."""
    if not (a.ranked and b.ranked) or a.shape == b.shape:
        return
    low, high = sorted((a.shape, b.shape), key=lambda shape: (len(shape), -shape.count(1)))
    is_scale = len(high) == 4 and (low[-3:] == (high[3], 1, 1) or low == (high[1],) == (high[3],))
    if is_scale or (low and len(low) + 1 == len(high) and (1 in high[1:] or low == high[:-1])):
        from ..lints.broadcasts import suspect_broadcast

        suspect_broadcast(ctx, a, b)


class Elementwise(Op):
    """An operator whose operands broadcast together."""

    layout = "keeps"
    traits = Trait.ELEMENTWISE


class Limited(Op):
    """An operator whose spelling may give the range of its result."""

    limits: tuple[float, float] = (-inf, inf)

    def value_limits(self) -> tuple[float, float]:
        return self.limits


class Unary(Elementwise, Limited):
    """Map each element, keeping the shape."""

    x: Tensor
    fold: Fold | None = None
    result_dtype: str | None = None

    def infer(self, ctx: Context) -> Tensor:
        dtype = self.result_dtype or self.x.dtype
        if self.x.values or self.x.span:
            return combine((self.x,), dtype, self.fold)
        return self.x.with_dtype(dtype)


class Binary(Elementwise):
    """Combine two operands that broadcast together."""

    a: Tensor
    b: Tensor
    fold: Fold | None = None
    result_dtype: str | None = None

    @property
    def operation(self) -> Fold | None:
        return self.fold

    def verify(self, ctx: Context) -> None:
        divides = self.operation in (scalars.divide, scalars.floor_divide, scalars.modulo, scalars.fmod)
        if divides and self.b.dtype in INTEGER_RANGES:
            self.require_no_zero(ctx)
        _suspect_alignment(ctx, self.a, self.b)
        ctx.broadcast(self.a, self.b)

    def require_no_zero(self, ctx: Context) -> None:
        b = self.b
        divisors = [value for value in dict.fromkeys(b.values or ()) if is_dim(value)]
        if not b.values or None in b.values:
            span = b.extent() or spans.ANY_INTEGER
            if less(0, span.lo) is not True and less(span.hi, 0) is not True:
                divisors += [span.lo] if span.has_lo and not span.is_fed else []
                divisors.append(between(span.lo, span.hi, ctx.decider(b)))
        for divisor in divisors:
            is_safe = any_of(negate(equal(divisor, 0)), equal(b.size, 0))
            ctx.require(is_safe, findings.OPERAND_VALUE, "divides an integer by zero", at=b)

    def infer(self, ctx: Context) -> Tensor:
        return combine((self.a, self.b), self.result_dtype or self.a.dtype, self.operation)

    def shifted(self, shifts: Mapping[Tensor, Dim]) -> Dim | None:
        a, b = shifts.get(self.a, 0), shifts.get(self.b, 0)
        if self.a.dtype not in INDEX_DTYPES:
            return None
        if self.operation in (scalars.add, scalars.subtract):
            return a + b if self.operation is scalars.add else a - b
        factor = (self.b if self.a in shifts else self.a).extent()
        if self.operation is scalars.multiply and len(shifts) == 1 and factor and factor.is_uniform:
            return (a + b) * factor.lo
        return None


class Variadic(Elementwise):
    """Combine any number of operands that broadcast together."""

    operands: tuple[Tensor, ...]
    fold: Fold | None = None

    def verify(self, ctx: Context) -> None:
        if not self.operands:
            ctx.fail(findings.ARITY, "takes at least 1 input, but has 0")
        ctx.broadcast(*self.operands)

    def infer(self, ctx: Context) -> Tensor:
        first, *others = self.operands
        if not others:
            return first
        return reduce(lambda a, b: combine((a, b), first.dtype, self.fold), others, first)


def require_one_shape(ctx: Context, operands: tuple[Tensor, ...]) -> None:
    first, *others = [operand for operand in operands if operand.ranked] or operands
    for operand in others:
        ctx.require_shape(operand, *first.each_axis())


def common_shape(operands: tuple[Tensor, ...]) -> Tensor:
    """A tensor like the operands, given that they have one shape."""
    ranked = [operand for operand in operands if operand.ranked] or operands
    return ranked[0].with_shape(simpler(*sizes) for sizes in zip(*(operand.shape for operand in ranked)))


class SameShapeVariadic(Variadic):
    """Combine any number of operands of one shape."""

    def verify(self, ctx: Context) -> None:
        require_one_shape(ctx, self.operands)

    def infer(self, ctx: Context) -> Tensor:
        first = self.operands[0]
        if all(operand.ranked and operand.shape == first.shape for operand in self.operands):
            return super().infer(ctx)
        return common_shape(self.operands)


class Where(Elementwise):
    """Choose each element from `x` or `y`. All three operands broadcast together."""

    traits = Trait.ELEMENTWISE | Trait.CHOICE
    condition: Tensor
    x: Tensor
    y: Tensor

    def verify(self, ctx: Context) -> None:
        _suspect_alignment(ctx, self.x, self.y)
        ctx.broadcast(self.condition, self.x, self.y)

    def infer(self, ctx: Context) -> Tensor:
        return combine((self.condition, self.x, self.y), self.x.dtype, scalars.select)

    def shifted(self, shifts: Mapping[Tensor, Dim]) -> Dim | None:
        x, y = shifts.get(self.x, 0), shifts.get(self.y, 0)
        return x if x == y and self.condition not in shifts else None


class Clip(Elementwise):
    """Limit each element to an interval."""

    x: Tensor
    min: Tensor | None = None
    max: Tensor | None = None
    folds: bool = True

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.min, 0, 1)
        ctx.require_rank(self.max, 0, 1)
        ctx.require_single(self.min, self.max)

    def infer(self, ctx: Context) -> Tensor:
        result = self.x
        if not (self.folds and result.ranked and (result.values or result.span or result.dtype in INTEGER_RANGES)):
            return result.alike()
        for limit, fold in ((self.min, scalars.greatest), (self.max, scalars.least)):
            if limit is not None:
                result = combine((result, Tensor.scalar(limit.item(), limit.dtype)), result.dtype, fold)
        return result

    def map_axes(self, output: int, shape: Shape) -> axes.AxisMap:
        return axes.along(self.x)


class PRelu(Elementwise):
    """Scale negative elements by a slope that broadcasts to the input."""

    x: Tensor
    slope: Tensor

    def verify(self, ctx: Context) -> None:
        shape = ctx.broadcast(self.x, self.slope)
        if len(shape) > self.x.rank or any(a == 1 and equal(b, 1) is False for a, b in zip(self.x.shape, shape)):
            template = "the slope {} enlarges the input {}"
            ctx.report(findings.SPEC_VIOLATION, template, self.slope.shape, self.x.shape, at=self.slope)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape(broadcast_shape(self.x.shape, self.slope.shape))


class Cast(Elementwise):
    """Convert each element to another dtype."""

    x: Tensor
    result_dtype: str | None

    def infer(self, ctx: Context) -> Tensor:
        return cast(self.x, self.result_dtype)

    def shifted(self, shifts: Mapping[Tensor, Dim]) -> Dim | None:
        return shifts[self.x] if {self.x.dtype, self.result_dtype} <= INDEX_DTYPES else None


class CastLike(Op):
    """Convert each element to the dtype of another tensor."""

    traits = Trait.LIKE
    x: Tensor
    like: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return cast(self.x, self.like.dtype)

    def infer_format(self, ports: Ports) -> None:
        ports.share([ports.inputs[0], *ports.outputs])

    def map_axes(self, output: int, shape: Shape) -> axes.AxisMap:
        return axes.along(self.x)


class Dropout(Elementwise):
    """Zero elements at random, and give the mask."""

    traits = Trait.ELEMENTWISE | Trait.RANDOM
    x: Tensor
    ratio: Tensor | None = None
    training_mode: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.ratio, 0)
        ctx.require_rank(self.training_mode, 0)
        if self.ratio and self.training_mode and self.training_mode.item() == 1:
            ratio = self.ratio.item()
            if not isinstance(ratio, float):
                ctx.leave_open("the ratio is not known, and must be at least 0 and less than 1")
                return
            template = "the ratio is {}, but must be at least 0 and less than 1"
            ctx.require(0 <= ratio < 1, findings.OPERAND_VALUE, template, ratio, at=self.ratio)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return self.x.alike(), self.x.with_dtype(None)

    @property
    def is_random(self) -> bool:
        return self.training_mode is not None and self.training_mode.item() != 0
