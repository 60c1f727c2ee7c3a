"""How ONNX spells the operators of `ops.elementwise`."""

from __future__ import annotations

from math import inf

from ... import ONNX, Attr, Context, Op, Tensor, Trait, findings, spelled
from ...facts import scalars
from ...facts.dtypes import onnx_dtype
from ...facts.scalars import Fold
from ...ops import elementwise
from .kernels import require_support
from .schemas import require_dtype_code

spelled(
    ONNX,
    "Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Cosh Elu Expm1 HardSwish LeakyRelu Log1p Mish Selu Shrink Sinh "
    "Swish Tan ThresholdedRelu",
)(elementwise.Unary)
spelled(ONNX, "HardSigmoid Sigmoid", limits=(0, 1))(elementwise.Unary)
spelled(ONNX, "Cos Erf Sin Softsign Tanh", limits=(-1, 1))(elementwise.Unary)
spelled(ONNX, "Exp Softplus", limits=(0, inf))(elementwise.Unary)
spelled(ONNX, "IsInf IsNaN", result_dtype="bool")(elementwise.Unary)
spelled(ONNX, "Abs", fold=scalars.absolute, limits=(0, inf))(elementwise.Unary)
spelled(ONNX, "Ceil", fold=scalars.ceiling)(elementwise.Unary)
spelled(ONNX, "Floor", fold=scalars.floor)(elementwise.Unary)
spelled(ONNX, "Log", fold=scalars.logarithm)(elementwise.Unary)
spelled(ONNX, "Neg", fold=scalars.negative)(elementwise.Unary)
spelled(ONNX, "Not", fold=scalars.invert)(elementwise.Unary)
spelled(ONNX, "Reciprocal", fold=scalars.reciprocal)(elementwise.Unary)
spelled(ONNX, "Relu", fold=scalars.rectified, limits=(0, inf))(elementwise.Unary)
spelled(ONNX, "Round", fold=scalars.rounded)(elementwise.Unary)
spelled(ONNX, "Sign", fold=scalars.sign)(elementwise.Unary)
spelled(ONNX, "Sqrt", fold=scalars.root, limits=(0, inf))(elementwise.Unary)
spelled(ONNX, "Add", since=7, fold=scalars.add)(elementwise.Binary)
spelled(ONNX, "Sub", since=7, fold=scalars.subtract)(elementwise.Binary)
spelled(ONNX, "Mul", since=7, fold=scalars.multiply)(elementwise.Binary)
spelled(ONNX, "Div", since=7, fold=scalars.divide)(elementwise.Binary)
spelled(ONNX, "Pow", since=7, fold=scalars.power)(elementwise.Binary)
spelled(ONNX, "And", since=7, fold=scalars.both)(elementwise.Binary)
spelled(ONNX, "Or", since=7, fold=scalars.either)(elementwise.Binary)
spelled(ONNX, "Xor", since=7, fold=scalars.differ)(elementwise.Binary)
spelled(ONNX, "BitwiseAnd BitwiseOr BitwiseXor")(elementwise.Binary)
spelled(ONNX, "Equal", since=7, fold=scalars.is_equal, result_dtype="bool")(elementwise.Binary)
spelled(ONNX, "Less", since=7, fold=scalars.is_less, result_dtype="bool")(elementwise.Binary)
spelled(ONNX, "Greater", since=7, fold=scalars.is_greater, result_dtype="bool")(elementwise.Binary)
spelled(ONNX, "LessOrEqual", fold=scalars.is_at_most, result_dtype="bool")(elementwise.Binary)
spelled(ONNX, "GreaterOrEqual", fold=scalars.is_at_least, result_dtype="bool")(elementwise.Binary)
spelled(ONNX, "Sum", since=8, fold=scalars.add)(elementwise.Variadic)
spelled(ONNX, "Min", since=8, fold=scalars.least)(elementwise.Variadic)
spelled(ONNX, "Max", since=8, fold=scalars.greatest)(elementwise.Variadic)
spelled(ONNX, "Mean", since=8)(elementwise.Variadic)
spelled(ONNX, "Sum", fold=scalars.add)(elementwise.SameShapeVariadic)
spelled(ONNX, "Min", fold=scalars.least)(elementwise.SameShapeVariadic)
spelled(ONNX, "Max", fold=scalars.greatest)(elementwise.SameShapeVariadic)
spelled(ONNX, "Mean")(elementwise.SameShapeVariadic)
spelled(ONNX, "Where")(elementwise.Where)
spelled(ONNX, "Clip", min=None, max=None, folds=False)(elementwise.Clip)
spelled(ONNX, "Clip", since=11)(elementwise.Clip)
spelled(ONNX, "PRelu", since=7)(elementwise.PRelu)
spelled(ONNX, "CastLike")(elementwise.CastLike)
spelled(ONNX, "Dropout", ratio=None, training_mode=None)(elementwise.Dropout)


@spelled(ONNX, "Gelu", since=20)
class Gelu(elementwise.Unary):
    """The Gaussian error linear unit, exact or by tanh."""

    approximate: str = "none"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("approximate", self.approximate, ("none", "tanh"))


@spelled(ONNX, "Mod", floats_need_fmod=True)
@spelled(ONNX, "Mod", since=28)
class Mod(elementwise.Binary):
    """The remainder, with the divisor's sign or, under `fmod`, the dividend's."""

    fmod: int = 0
    floats_need_fmod: bool = False

    @property
    def operation(self) -> Fold:
        return scalars.fmod if self.fmod else scalars.modulo

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("fmod", self.fmod, (0, 1))
        if self.floats_need_fmod and not self.fmod and "float" in (self.a.dtype or ""):
            ctx.report(findings.ATTRIBUTE_VALUE, "before opset 28, `fmod` must be 1 for {}", self.a.dtype, at=self.a)
        super().verify(ctx)


@spelled(ONNX, "BitShift")
class BitShift(elementwise.Binary):
    """Shift bits left or right."""

    direction: str

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("direction", self.direction, ("LEFT", "RIGHT"))
        super().verify(ctx)


@spelled(ONNX, "Cast", since=6, code=Attr("to"))
class Cast(Op):
    """Convert each element to another dtype."""

    traits = Trait.ELEMENTWISE | Trait.CONVERSION
    x: Tensor
    code: int

    def lower(self, ctx: Context) -> Op:
        require_dtype_code(ctx, "to", self.code)
        return elementwise.Cast(x=self.x, result_dtype=onnx_dtype(self.code))


@spelled(ONNX, "Dropout", since=12)
class Dropout(elementwise.Dropout):
    """Zero elements at random, and give the mask."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if self.ratio and not ctx.has_fault:
            ratio = self.ratio.item()
            is_valid = isinstance(ratio, float) and 0 <= ratio < 1
            require_support(ctx, is_valid, "a ratio outside [0, 1), also when it is not training")
