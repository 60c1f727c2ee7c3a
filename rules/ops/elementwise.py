"""Operators that work element by element, with broadcasting."""

from __future__ import annotations

from functools import reduce
from typing import Any

from .. import Context, Op, Shape, Tensor, bounds, equal, findings, negate
from ..facts import scalars
from ..facts.contents import mapped
from ..facts.dtypes import INTEGER_RANGES, onnx_dtype
from ..facts.layouts import Ports
from ..facts.scalars import Fold
from ..facts.tensors import Span, is_dim

WIDE_INTEGERS = ("int32", "int64")
# Below what magnitude each dtype holds every whole number.
EXACT_INTEGERS = {"int32": 2**31, "int64": 2**63, "float32": 2**24, "float64": 2**53}


class Unary(Op):
    """Map each element, keeping the shape."""

    layout = "keeps"
    x: Tensor
    fold: Fold | None = None
    result_dtype: str | None = None

    def infer(self, ctx: Context) -> Tensor:
        x, dtype = self.x, self.result_dtype or self.x.dtype
        if self.fold and x.values:
            return Tensor(dtype, x.shape, mapped(self.fold, dtype, x.shape, [x]), format=x.format)
        if self.fold is scalars.negative and x.span:
            return Tensor(dtype, x.shape, span=Span(-x.span.hi, -x.span.lo), format=x.format)
        return x.with_dtype(dtype)


class Gelu(Unary):
    """The Gaussian error linear unit, exact or by tanh."""

    approximate: str = "none"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("approximate", self.approximate, ("none", "tanh"))


def combine(ctx: Context, operands: tuple[Tensor, ...], dtype: str | None, fold: Fold | None = None) -> Tensor:
    """The operands broadcast together, with their contents folded where those are known."""
    shape = ctx.broadcast(*operands)
    format = next((operand.format for operand in operands if operand.format != "ND"), "ND")
    values = mapped(fold, dtype, shape, operands) if fold else None
    span = (
        _span(fold, shape, *operands) if fold and not values and dtype in WIDE_INTEGERS and len(operands) == 2 else None
    )
    return Tensor(dtype, shape, values, span, format)


def _span(fold: Fold, shape: Shape, a: Tensor, b: Tensor) -> Span | None:
    """The extremes of a monotonic fold. They occur only if each element of `a` meets each of `b`."""
    x, y = a.extent(), b.extent()
    if x is None or y is None or a.dtype != b.dtype:
        return None
    crossed = all(1 in pair for pair in zip(a.shape[::-1], b.shape[::-1]))
    if not (crossed or x.lo == x.hi or y.lo == y.hi):
        return None
    ends: Any
    if fold is scalars.subtract:
        ends = x.lo - y.hi, x.hi - y.lo
    elif fold in (scalars.add, scalars.least, scalars.greatest) or (
        y.lo == y.hi and bounds(y.lo)[0] > 0 and fold in (scalars.multiply, scalars.divide)
    ):
        ends = fold(x.lo, y.lo), fold(x.hi, y.hi)
    else:
        return None
    is_shift = fold in (scalars.add, scalars.subtract) and y.lo == y.hi and shape == a.shape
    fits = all(is_dim(end) and _fits_int32(end) for end in ends)
    return Span(ends[0], ends[1], is_shift and x.is_ramp) if fits else None


def _suspect_alignment(ctx: Context, a: Tensor, b: Tensor) -> None:
    """Hands the lint those operands whose axes could be meant to line up otherwise."""
    if not (a.ranked and b.ranked) or a.shape == b.shape:
        return
    low, high = sorted((a.shape, b.shape), key=lambda shape: (len(shape), -shape.count(1)))
    is_scale = len(high) == 4 and (low[-3:] == (high[3], 1, 1) or low == (high[1],) == (high[3],))
    if is_scale or (low and len(low) + 1 == len(high) and (1 in high[1:] or low == high[:-1])):
        from ..lints.broadcasts import suspect_broadcast

        suspect_broadcast(ctx, a, b)


class Binary(Op):
    """Combine two operands that broadcast together."""

    layout = "keeps"
    a: Tensor
    b: Tensor
    fold: Fold | None = None
    result_dtype: str | None = None

    def verify(self, ctx: Context) -> None:
        if self.fold in (scalars.divide, scalars.modulo, scalars.fmod) and self.b.dtype in INTEGER_RANGES:
            for divisor in filter(is_dim, self.b.values or ()):
                ctx.require(negate(equal(divisor, 0)), findings.OPERAND_VALUE, "divides an integer by zero", at=self.b)
        _suspect_alignment(ctx, self.a, self.b)

    def infer(self, ctx: Context) -> Tensor:
        return combine(ctx, (self.a, self.b), self.result_dtype or self.a.dtype, self.fold)


class Mod(Op):
    """The remainder, with the divisor's sign or, under `fmod`, the dividend's."""

    layout = "keeps"
    a: Tensor
    b: Tensor
    fmod: int = 0
    floats_need_fmod: bool = False

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_one_of("fmod", self.fmod, (0, 1))
        if self.floats_need_fmod and not self.fmod and "float" in (self.a.dtype or ""):
            ctx.report(findings.ATTRIBUTE_VALUE, "before opset 28, `fmod` must be 1 for {}", self.a.dtype, at=self.a)
        return ctx.emit(Binary, a=self.a, b=self.b, fold=scalars.fmod if self.fmod else scalars.modulo)


class BitShift(Binary):
    """Shift bits left or right."""

    direction: str

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("direction", self.direction, ("LEFT", "RIGHT"))


class Variadic(Op):
    """Combine any number of operands that broadcast together."""

    layout = "keeps"
    operands: tuple[Tensor, ...]
    fold: Fold | None = None

    def infer(self, ctx: Context) -> Tensor:
        fold, operands = self.fold, self.operands
        if not operands:
            ctx.fail(findings.ARITY, "takes at least 1 input, but has 0")
        if fold and len(operands) != 2:
            return combine(ctx, operands, operands[0].dtype, lambda *values: reduce(fold, values))
        return combine(ctx, operands, operands[0].dtype, fold)


class SameShapeVariadic(Variadic):
    """Combine any number of operands of one shape."""

    def verify(self, ctx: Context) -> None:
        first = self.operands[0]
        for operand in self.operands[1:]:
            ctx.require_shape(operand, *first.each_axis())


class Where(Op):
    """Choose each element from `x` or `y`. All three operands broadcast together."""

    layout = "keeps"
    condition: Tensor
    x: Tensor
    y: Tensor

    def infer(self, ctx: Context) -> Tensor:
        _suspect_alignment(ctx, self.x, self.y)
        return combine(ctx, (self.condition, self.x, self.y), self.x.dtype, scalars.select)


class Clip(Op):
    """Limit each element to an interval."""

    layout = "keeps"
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
        if not self.folds or (result.values is None and result.span is None):
            return result.alike()
        for limit, fold in ((self.min, scalars.greatest), (self.max, scalars.least)):
            if limit is not None:
                result = combine(ctx, (result, Tensor.scalar(limit.item(), limit.dtype)), result.dtype, fold)
        return result


class PRelu(Op):
    """Scale negative elements by a slope that broadcasts to the input."""

    layout = "keeps"
    x: Tensor
    slope: Tensor

    def infer(self, ctx: Context) -> Tensor:
        shape = ctx.broadcast(self.x, self.slope)
        if len(shape) > self.x.rank or any(a == 1 and equal(b, 1) is False for a, b in zip(self.x.shape, shape)):
            template = "the slope {} enlarges the input {}"
            ctx.report(findings.SPEC_VIOLATION, template, self.slope.shape, self.x.shape, at=self.slope)
        return self.x.with_shape(shape)


def cast(x: Tensor, dtype: str | None) -> Tensor:
    if not x.ranked or (x.values is None and x.span is None):
        return x.with_dtype(dtype)
    values = x.values and [scalars.convert(value, dtype) for value in x.values]
    limit = EXACT_INTEGERS.get(dtype or "", 0)
    keeps_span = x.span and limit and all(not isinstance(end, int) or abs(end) < limit for end in x.span[:2])
    return Tensor(dtype, x.shape, values, x.span if keeps_span else None, x.format)


def _fits_int32(end: Any) -> bool:
    return not isinstance(end, int) or abs(end) < 2**31


def dtype_attribute(ctx: Context, name: str, code: int) -> str | None:
    """The dtype that an ONNX attribute names by its code. One newer than our table is merely unknown."""
    if not 0 < code < 64:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, which is no dtype", name, code)
    return onnx_dtype(code)


class Cast(Op):
    """Convert each element to another dtype."""

    layout = "keeps"
    x: Tensor
    code: int

    def infer(self, ctx: Context) -> Tensor:
        return cast(self.x, dtype_attribute(ctx, "to", self.code))


class CastLike(Op):
    """Convert each element to the dtype of another tensor."""

    x: Tensor
    like: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return cast(self.x, self.like.dtype)

    def infer_format(self, ports: Ports) -> None:
        ports.share([ports.inputs[0], *ports.outputs])


class Dropout(Op):
    """Zero elements at random, and give the mask."""

    layout = "keeps"
    x: Tensor
    ratio: Tensor | None = None
    training_mode: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.ratio, 0)
        ctx.require_rank(self.training_mode, 0)
        if self.ratio and self.training_mode and self.training_mode.item() == 1:
            ratio, template = self.ratio.item(), "the ratio is {}, but must be at least 0 and less than 1"
            fits = not isinstance(ratio, float) or 0 <= ratio < 1
            ctx.require(fits, findings.OPERAND_VALUE, template, ratio, at=self.ratio)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return self.x.alike(), self.x.with_dtype(None)
