"""Operators that work element by element."""

from __future__ import annotations

from typing import Any

from ... import Context, Op, Tensor
from ...facts import scalars
from ...ops import elementwise
from ...ops.elementwise import Binary, Unary, common_shape, require_one_shape
from ...ops.estimate import Estimate
from ...ops.normalization import ChannelWise
from ..ascend import ARITHMETIC, COMPARISONS
from .dtypes import dtype_attribute
from .notation import ge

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
    ge(_names, "x", reads_origin=True, fold=_fold)(Unary)
ge("LogicalNot", "x:bool", reads_origin=True, fold=scalars.invert)(Unary)
ge("AscendQuant", "x -> attribute(dst_type,int8)", reads_origin=True)(Unary)
ge("AscendDequant", "x deq_scale -> attribute(dtype,float32)", reads_origin=True)(Unary)

for _names, _operation in {**ARITHMETIC, "AddV2": scalars.add, "RealDiv SquaredDifference": None}.items():
    ge(_names, "a:T b:T", fold=_operation)(Binary)
for _names, _operation in COMPARISONS.items():
    ge(_names, "a:T b:T -> bool", fold=_operation, result_dtype="bool")(Binary)
ge("LogicalAnd", "a:bool b:bool -> bool", fold=scalars.both)(Binary)
ge("LogicalOr", "a:bool b:bool -> bool", fold=scalars.either)(Binary)
ge("SelectV2", "condition:bool x:T y:T -> x")(elementwise.Where)
ge("AddN", "*operands:T; N:inputs!", fold=scalars.add)(elementwise.SameShapeVariadic)
ge("Eltwise", "*operands:T; N:inputs!")(elementwise.SameShapeVariadic)


@ge("Cast", "x -> ?", reads_origin=True)
class Cast(Op):
    """Convert each element to another dtype."""

    x: Tensor
    dst_type: Any

    def lower(self, ctx: Context) -> Op:
        return elementwise.Cast(x=self.x, result_dtype=dtype_attribute(ctx, "dst_type", self.dst_type))


@ge("Select", "condition:bool then:T otherwise:T -> then")
class Select(Op):
    """Choose elements, or whole rows, from two operands of one shape."""

    condition: Tensor
    then: Tensor
    otherwise: Tensor

    def lower(self, ctx: Context) -> Op:
        require_one_shape(ctx, (self.then, self.otherwise))
        each, condition = common_shape((self.then, self.otherwise)), self.condition
        if not condition.ranked:
            condition = condition.with_shape(each.shape)
        elif condition.rank == 1 < each.rank:
            ctx.broadcast_to(condition, each.shape[:1])
            condition = condition.viewed((*condition.shape, *[1] * (each.rank - 1)))
        else:
            ctx.broadcast_to(condition, each.shape or (1,))
            condition = condition if each.shape else condition.viewed(())
        then, otherwise = (operand if operand.ranked else each for operand in (self.then, self.otherwise))
        return elementwise.Where(condition=condition, x=then, y=otherwise)


@ge("ClipByValue", "x:T low:T high:T")
class ClipByValue(Op):
    """Limit each element to bounds that broadcast with the input."""

    x: Tensor
    low: Tensor
    high: Tensor

    def lower(self, ctx: Context) -> Op:
        limits = [limit for limit in (self.low, self.high) if limit.ranked and limit.shape != (1,)]
        return elementwise.Variadic(operands=(self.x, *limits)) if limits else Unary(x=self.x)


@ge("PRelu", "x:T weight:T", reads_origin=True)
class PRelu(Op):
    """Scale negative elements by one weight, or by one for each channel."""

    x: Tensor
    weight: Tensor

    def lower(self, ctx: Context) -> Op:
        x, weight = self.x, self.weight
        if x.ranked and weight.ranked:
            channel_axis = -1 if x.format.endswith("C") else 1
            if weight.size == 1:
                return Unary(x=x)
            if x.rank > 1 and weight.size == x.shape[channel_axis] and weight.size in weight.shape:
                return ChannelWise(x=x, weights=weight, channel_axis=channel_axis, is_lenient=True)
        return Estimate(results=[x.alike()], reason="releases differ on weights that are not one for each channel")
