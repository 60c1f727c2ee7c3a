"""Operators that work element by element."""

from __future__ import annotations

from typing import Any

from ... import Attr, Context, Op, Tensor, findings
from ...facts import scalars
from ...facts.scalars import Value, is_dim
from ...ops.elementwise import Binary, Unary, Where, cast, combine
from .dtypes import dtype_attribute
from .operands import require_count
from .prototype import ge


def _floor_divide(a: Value, b: Value) -> Value:
    return a // b if is_dim(a) and is_dim(b) and b != 0 else scalars.floor(scalars.divide(a, b))


def _differ(a: Value, b: Value) -> Value:
    return scalars.invert(scalars.is_equal(a, b))


for _names, _fold in (
    ("Relu6 LeakyRelu Sigmoid Tanh Gelu Erf Exp Log Rsqrt Square Muls Adds ZerosLike OnesLike", None),
    ("Elu FastGelu HardSigmoid HardSwish Mish Softplus Swish Sin Cos", None),
    ("Relu", scalars.rectified),
    ("Sqrt", scalars.root),
    ("Neg", scalars.negative),
    ("Abs", scalars.absolute),
    ("Floor", scalars.floor),
    ("Ceil", scalars.ceiling),
    ("Reciprocal", scalars.reciprocal),
):
    ge(_names, "x", reads_origin=True, fold=_fold, result_dtype=None)(Unary)
ge("LogicalNot", "x:bool", reads_origin=True, fold=scalars.invert, result_dtype=None)(Unary)

for _names, _operation, _dtype in (
    ("Add AddV2", scalars.add, None),
    ("Sub", scalars.subtract, None),
    ("Mul", scalars.multiply, None),
    ("Div", scalars.divide, None),
    ("FloorDiv", _floor_divide, None),
    ("FloorMod", scalars.modulo, None),
    ("Pow", scalars.power, None),
    ("Maximum", scalars.greatest, None),
    ("Minimum", scalars.least, None),
    ("RealDiv SquaredDifference", None, None),
    ("Equal", scalars.is_equal, "bool"),
    ("NotEqual", _differ, "bool"),
    ("Less", scalars.is_less, "bool"),
    ("LessEqual", scalars.is_at_most, "bool"),
    ("Greater", scalars.is_greater, "bool"),
    ("GreaterEqual", scalars.is_at_least, "bool"),
):
    ge(_names, f"a:T b:T -> {_dtype or 'a'}", fold=_operation, result_dtype=_dtype)(Binary)
ge("LogicalAnd", "a:bool b:bool", fold=scalars.both, result_dtype="bool")(Binary)
ge("LogicalOr", "a:bool b:bool", fold=scalars.either, result_dtype="bool")(Binary)
ge("SelectV2", "condition:bool x:T y:T -> x")(Where)


@ge("Cast", "x -> ?", reads_origin=True)
class Cast(Op):
    """Convert each element to another dtype."""

    x: Tensor
    dst_type: Any

    def infer(self, ctx: Context) -> Tensor:
        return cast(self.x, dtype_attribute(ctx, "dst_type", self.dst_type))


@ge("AscendQuant", "x -> ?", reads_origin=True, attribute="dst_type", dtype=Attr("dst_type"), usual="int8")
@ge("AscendDequant", "x deq_scale -> ?", reads_origin=True, attribute="dtype", usual="float32")
class Quantization(Op):
    """Scale each element into another dtype."""

    x: Tensor
    attribute: str
    usual: str
    dtype: Any = None

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(dtype_attribute(ctx, self.attribute, self.dtype, self.usual))


def common_shape(ctx: Context, operands: tuple[Tensor, ...]) -> Tensor:
    """A tensor like the operands, which all have one shape."""
    first = next((operand for operand in operands if operand.ranked), operands[0])
    shape = list(first.shape)
    for operand in operands:
        if operand.ranked and operand.rank != first.rank:
            template = "the operands must have one shape, but are {} and {}"
            ctx.fail(findings.RANK_MISMATCH, template, first.shape, operand.shape, at=(first, operand))
        for axis in range(operand.rank if operand.ranked else 0):
            if operand.shape[axis] != first.shape[axis]:
                shape[axis] = ctx.require_equal(findings.DIM_MISMATCH, first.at(axis), operand.at(axis))
    return first.with_shape(shape)


@ge("AddN Eltwise", "*operands:T", count=Attr("N"))
class AddN(Op):
    """Combine `N` operands of one shape."""

    operands: tuple[Tensor, ...]
    count: int

    def infer(self, ctx: Context) -> Tensor:
        require_count(ctx, "N", self.count, len(self.operands), "inputs")
        return common_shape(ctx, self.operands)


@ge("Select", "condition:bool then:T otherwise:T -> then")
class Select(Op):
    """Choose elements, or whole rows, from two operands of one shape."""

    condition: Tensor
    then: Tensor
    otherwise: Tensor

    def infer(self, ctx: Context) -> Tensor:
        result, condition = common_shape(ctx, (self.then, self.otherwise)), self.condition
        if not condition.ranked:
            return result
        if condition.rank == 1 < result.rank:
            ctx.broadcast_to(condition, result.shape[:1])
            return result
        ctx.broadcast_to(condition, result.shape or (1,))
        if ctx.requirements or not (self.then.values and self.otherwise.values and result.shape):
            return result
        return combine((condition, self.then, self.otherwise), result.dtype, scalars.select)


@ge("ClipByValue", "x:T low:T high:T")
class ClipByValue(Op):
    """Limit each element to bounds that broadcast with the input."""

    x: Tensor
    low: Tensor
    high: Tensor

    def infer(self, ctx: Context) -> Tensor:
        limits = [limit for limit in (self.low, self.high) if limit.ranked and limit.shape != (1,)]
        return self.x.with_shape(ctx.broadcast(self.x, *limits))


ge("PRelu", "x:T weight:T", reads_origin=True, fold=None, result_dtype=None)(Unary)
