"""Operators that work element by element."""

from __future__ import annotations

from typing import Any

from ... import Context, Inputs, Op, Tensor, all_of, any_of, equal
from ...facts import scalars
from ...facts.dtypes import INTEGER_RANGES
from ...facts.scalars import Fold
from ...ops import elementwise
from ...ops.elementwise import Binary, Unary, common_shape, require_one_shape
from ...ops.estimate import Estimate
from ...ops.normalization import ChannelWise
from ..ascend import ARITHMETIC, COMPARISONS
from .dtypes import dtype_attribute
from .notation import ge
from .promotion import combined_dtype

# Sub's prototype asks for one dtype, but TorchAir gives it sizes of two widths.
PROMOTING = ("Add", "Sub", "Mul", "Pow")

for _names, _fold in (
    ("Relu6 LeakyRelu Sigmoid Tanh Gelu Erf Exp Rsqrt Square Muls Adds ZerosLike OnesLike", None),
    ("Elu FastGelu GeluV2 HardSwish Mish Softplus SoftplusV2 Softsign Selu Celu Swish LogSigmoid", None),
    ("Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Erfc Erfinv Expm1 Log1p", None),
    ("Invert NanToNum Round Rint Trunc", None),
    ("Sign", scalars.sign),
    ("Relu", scalars.rectified),
    ("Sqrt", scalars.root),
    ("Neg", scalars.negative),
    ("Abs", scalars.absolute),
    ("Floor", scalars.floor),
    ("Ceil", scalars.ceiling),
    ("Reciprocal", scalars.reciprocal),
):
    ge(_names, "x", reads_origin=True, fold=_fold)(Unary)
ge("Log HardSigmoid", "x -> fractional(x)", reads_origin=True)(Unary)
ge("IsFinite IsInf IsNan", "x -> bool", reads_origin=True)(Unary)
ge("Real Imag", "x -> attribute(Tout,float32)")(Unary)
ge("ThresholdV2", "x threshold ?value")(Unary)
ge("LogicalNot", "x:bool", reads_origin=True, fold=scalars.invert)(Unary)
ge("AscendQuant", "x -> attribute(dst_type,int8)", reads_origin=True)(Unary)
ge("AscendDequant", "x deq_scale -> attribute(dtype,float32)", reads_origin=True)(Unary)

for _names, _operation in {**ARITHMETIC, "AddV2": scalars.add, "Mod": scalars.fmod}.items():
    if _names not in PROMOTING:
        ge(_names, "a:T b:T", fold=_operation)(Binary)
ge("SquaredDifference TruncateDiv Atan2 Axpy BitwiseAnd BitwiseOr BitwiseXor RightShift", "a:T b:T")(Binary)
ge("RealDiv", "a:T b:T -> fractional(a,bool)")(Binary)
ge("Complex", "a:T b:T -> attribute(Tout,complex64)")(Binary)
for _names, _operation in COMPARISONS.items():
    ge(_names, "a:T b:T -> bool", fold=_operation, result_dtype="bool")(Binary)
ge("LogicalAnd", "a:bool b:bool -> bool", fold=scalars.both)(Binary)
ge("LogicalOr", "a:bool b:bool -> bool", fold=scalars.either)(Binary)
ge("SelectV2", "condition:bool x:T y:T -> x")(elementwise.Where)
ge("AddN", "*operands:T; N:inputs", fold=scalars.add)(elementwise.SameShapeVariadic)
ge("Eltwise", "*operands:T; N:inputs")(elementwise.SameShapeVariadic)
ge("AxpyV2", "x1:T x2:T alpha", operands=Inputs())(elementwise.Variadic)
ge("Sxpy", "x1:T x2:T ?alpha", operands=Inputs())(elementwise.Variadic)
ge("Lerp", "start:T end:T weight", operands=Inputs())(elementwise.Variadic)
ge("Addcmul Addcdiv", "input_data:T x1:T x2:T value", operands=Inputs())(elementwise.Variadic)


class Promoting(Op):
    """Combine two operands that broadcast together, in a dtype that holds both."""

    a: Tensor
    b: Tensor
    fold: Fold

    def lower(self, ctx: Context) -> Op:
        a, b = self.a, self.b
        dtype = combined_dtype(a.dtype, b.dtype, ctx.declared_dtype())
        folds = a.dtype == b.dtype or {a.dtype, b.dtype, dtype} <= INTEGER_RANGES.keys()
        return Binary(a=a, b=b, fold=self.fold if folds else None, result_dtype=dtype)


for _names in PROMOTING:
    ge(_names, "a b -> promoted(a,b)", fold=ARITHMETIC[_names])(Promoting)


@ge("ReluGrad LeakyReluGrad EluGradV2 SigmoidGrad TanhGrad LogSigmoidGrad", "first:T second:T", operands=Inputs())
@ge("HardSigmoidGrad HardSwishGrad HardtanhGrad FastGeluGrad GeluGradV2", "first:T second:T", operands=Inputs())
@ge("GeluGrad", "dy:T x:T y:T", operands=Inputs())
class ActivationGradient(elementwise.Variadic):
    """The gradient of an activation, from operands of one shape."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if not ctx.has_fault and len({operand.shape for operand in self.operands}) > 1:
            ctx.leave_open("its operands may differ in shape, and not every release broadcasts them")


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


@ge("MaskedFill", "x:T mask:bool value:T")
class MaskedFill(Op):
    """Put a value wherever a mask is set. All three operands broadcast together."""

    x: Tensor
    mask: Tensor
    value: Tensor

    def lower(self, ctx: Context) -> Op:
        x, mask = self.x, self.mask
        if x.ranked and mask.ranked and mask.rank <= x.rank:
            # A mask may enlarge the input, but hardly ever does, and allowing for it would blur each dynamic dim.
            pairs = zip(mask.shape[::-1], x.shape[::-1])
            fits = all_of(*(any_of(equal(own, size), equal(own, 1)) for own, size in pairs))
            if fits is not True and ctx.takes_as_given(fits):
                ctx.broadcast_to(mask, x.shape)
                mask = mask.selected(x.shape)
        return elementwise.Where(condition=mask, x=self.value, y=x)


@ge("ClipByValue ClipByValueV2", "x:T low:T high:T")
class ClipByValue(Op):
    """Limit each element to bounds that broadcast with the input."""

    x: Tensor
    low: Tensor
    high: Tensor

    def lower(self, ctx: Context) -> Op:
        if all(limit.ranked and limit.shape in ((), (1,)) for limit in (self.low, self.high)):
            return elementwise.Clip(x=self.x, min=self.low, max=self.high)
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
