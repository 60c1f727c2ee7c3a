"""Graph-kernel operators that work element by element."""

from __future__ import annotations

from ... import Context, Op, Tensor, Trait, findings
from ...authoring.signature import require_dtype
from ...facts import scalars
from ...facts.layouts import LETTERED
from ...facts.scalars import Fold
from ...ops import elementwise
from ...ops.elementwise import Unary
from ..ascend import ARITHMETIC, COMPARISONS
from .dtypes import dtype_setting
from .formats import require_one_format
from .fractal import NZ, block_of, in_blocks
from .notation import kernel

for _names, _fold in (
    ("ACos Acosh Asin Asinh Atan Cos Erf Erfc Exp Expm1 Log Rsqrt Sin Tanh", None),
    ("Abs", scalars.absolute),
    ("Floor", scalars.floor),
    ("LogicalNot", scalars.invert),
    ("Neg", scalars.negative),
    ("Reciprocal", scalars.reciprocal),
    ("Sign", scalars.sign),
    ("Sqrt", scalars.root),
):
    kernel(_names, "x", fold=_fold)(Unary)
kernel("IsFinite IsInf IsNan", "x -> truth(x)")(Unary)
kernel("CImag CReal", "x:complex64|complex128 -> counterpart(x)")(Unary)


def in_one_format(ctx: Context, *operands: Tensor) -> tuple[Tensor, ...]:
    """The operands, ready to broadcast. Beside a FRACTAL_NZ one, the plain ones are viewed in its blocks."""
    if blocked := [operand for operand in operands if operand.format == NZ]:
        require_one_format(ctx, *(operand for operand in operands if operand.format not in LETTERED))
        block = block_of(blocked)
        operands = tuple(operand if operand.format == NZ else in_blocks(ctx, operand, block) for operand in operands)
    require_one_format(ctx, *operands)
    return operands


class Binary(Op):
    """Combine two operands of one dtype that broadcast together, in FRACTAL_NZ too."""

    a: Tensor
    b: Tensor
    fold: Fold | None
    result_dtype: str | None

    def lower(self, ctx: Context) -> Op:
        a, b = in_one_format(ctx, self.a, self.b)
        if a is not self.a or b is not self.b or a.format == NZ:  # No person lined up the axes of blocks.
            return elementwise.Variadic(operands=(a, b))
        return elementwise.Binary(a=a, b=b, fold=self.fold, result_dtype=self.result_dtype)


for _names, _operation in (
    *ARITHMETIC.items(),
    ("Assign Atan2 RealDiv", None),
    ("TensorAdd", scalars.add),
    ("Mod", scalars.fmod),
    ("LogicalAnd", scalars.both),
    ("LogicalOr", scalars.either),
):
    kernel(_names, "a:T b:T", fold=_operation, result_dtype=None)(Binary)
for _names, _operation in COMPARISONS.items():
    kernel(_names, "a:T b:T -> truth(a)", fold=_operation, result_dtype="bool")(Binary)
kernel("Complex", "a:T|float32|float64 b:T|float32|float64 -> counterpart(a)", fold=None, result_dtype=None)(Binary)


@kernel("CSRDiv CSRMul", "a:T b:T ...", fold=None, result_dtype=None)
class SparseBinary(Binary):
    """Combine the values of a sparse matrix with a dense operand. Given its index tensors too, it goes unchecked."""


@kernel("Cast", "x ?type_id:integer[] -> ?")
class Cast(Op):
    """Convert each element to `dst_type`, or to the type whose id is the second input."""

    x: Tensor
    type_id: Tensor | None = None
    dst_type: object = None

    def lower(self, ctx: Context) -> Op:
        named = self.dst_type
        if named is None:
            if self.type_id is None:
                ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `dst_type` is missing")
            ctx.require_single(self.type_id)
            named = self.type_id.item()
            if not isinstance(named, int):
                return elementwise.Cast(x=self.x, result_dtype=None)
        return elementwise.Cast(x=self.x, result_dtype=dtype_setting(ctx, "dst_type", named))


@kernel("AddN", "*operands:T")
class AddN(Op):
    """Add any number of operands that broadcast together."""

    operands: tuple[Tensor, ...]

    def lower(self, ctx: Context) -> Op:
        return elementwise.Variadic(operands=in_one_format(ctx, *self.operands), fold=scalars.add)


@kernel("Select", "condition a:T b:T -> a")
class Select(Op):
    """Choose each element from `a` or `b`. All three operands broadcast together."""

    condition: Tensor
    a: Tensor
    b: Tensor

    def lower(self, ctx: Context) -> Op:
        # In an old file the condition may be a mask, of any dtype, that another kernel made.
        if not (ctx.declared and ctx.opset < 2):
            require_dtype(ctx, self.condition, ("bool",))
        condition, a, b = in_one_format(ctx, self.condition, self.a, self.b)
        return elementwise.Where(condition=condition, x=a, y=b)


@kernel("InplaceAssign", "destination:T source:T out -> out")
class InplaceAssign(Op):
    """Write the source over the destination, and pass the third operand on."""

    traits = Trait.IN_PLACE
    destination: Tensor
    source: Tensor
    out: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.broadcast_to(self.source, self.destination.shape or (1,))

    def infer(self, ctx: Context) -> Tensor:
        return self.out.alike()
