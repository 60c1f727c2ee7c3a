"""Graph-kernel operators that work element by element."""

from __future__ import annotations

from ... import MINDSPORE, Context, Input, Tensor, findings, spelled
from ...facts.layouts import LETTERED
from ...ops import elementwise
from .fractal import NZ, block_of, in_blocks
from .primitive import (
    OfOneTensor,
    Primitive,
    common_dtype,
    common_format,
    declared_output,
    dtype_setting,
    leave_unchecked,
    one_integer,
    require_dtype,
)

PARTS = {"complex64": "float32", "complex128": "float64"}


def broadcast(ctx: Context, *operands: Tensor) -> Tensor:
    """The operands broadcast together. Beside a FRACTAL_NZ one, the plain ones are first viewed in its blocks."""
    if blocked := [operand for operand in operands if operand.format == NZ]:
        common_format(ctx, *(operand for operand in operands if operand.format not in LETTERED))
        block = block_of(blocked)
        operands = tuple(operand if operand.format == NZ else in_blocks(ctx, operand, block) for operand in operands)
    common_format(ctx, *operands)
    if len(operands) == 2 and not blocked:
        return ctx.emit(elementwise.Binary, a=operands[0], b=operands[1])
    ctx.broadcast(*operands)
    return elementwise.combine(operands, None)


def truth_dtype(ctx: Context, compared: str | None) -> str | None:
    """Old files hold a truth value as 0 or 1 in the dtype of what was compared."""
    declared = declared_output(ctx)
    return compared if declared and compared and declared.dtype == compared else "bool"


@spelled(
    MINDSPORE,
    "Abs ACos Acosh Asin Asinh Atan Cos Erf Erfc Exp Expm1 Floor Log LogicalNot Neg Reciprocal Rsqrt Sign Sin Sqrt "
    "Tanh",
)
class Unary(OfOneTensor):
    """Map each element, keeping the shape and the format."""

    layout = "keeps"

    def result(self, ctx: Context) -> Tensor:
        return self.x.alike()


@spelled(MINDSPORE, "IsFinite IsInf IsNan")
class Predicate(Unary):
    """Test each element."""

    def dtype(self, ctx: Context) -> str | None:
        return truth_dtype(ctx, self.x.dtype)


@spelled(MINDSPORE, "CImag CReal")
class ComplexPart(Unary):
    """The real or the imaginary part of each element."""

    def dtype(self, ctx: Context) -> str | None:
        require_dtype(ctx, self.x, *PARTS)
        return PARTS.get(self.x.dtype or "")


@spelled(MINDSPORE, "Cast", type_id=Input(1))
class Cast(Unary):
    """Convert each element to `dst_type`, or to the type whose id is the second input."""

    most_inputs = 2
    type_id: Tensor | None = None
    dst_type: object = None

    def dtype(self, ctx: Context) -> str | None:
        if self.dst_type is not None:
            return dtype_setting(ctx, "dst_type", self.dst_type)
        type_id = one_integer(ctx, "dst_type", self.type_id).item()
        return None if type_id is None else dtype_setting(ctx, "dst_type", type_id)


@spelled(
    MINDSPORE,
    "Add Assign Atan2 Div FloorDiv FloorMod LogicalAnd LogicalOr Maximum Minimum Mod Mul Pow RealDiv Sub TensorAdd",
)
class Binary(Primitive):
    """Combine two operands of one dtype that broadcast together, in FRACTAL_NZ too."""

    layout = "keeps"
    most_inputs = 2
    a: Tensor
    b: Tensor

    def dtype(self, ctx: Context) -> str | None:
        return common_dtype(ctx, self.a, self.b)

    def result(self, ctx: Context) -> Tensor:
        return broadcast(ctx, self.a, self.b)


@spelled(MINDSPORE, "CSRDiv CSRMul")
class SparseBinary(Binary):
    """Combine the values of a sparse matrix with a dense operand. Given its index tensors too, it goes unchecked."""

    most_inputs = 5

    def infer(self, ctx: Context) -> Tensor:
        if len(ctx.inputs) > 2:
            leave_unchecked(ctx, "it takes a sparse matrix in parts")
        return super().infer(ctx)


@spelled(MINDSPORE, "Equal Greater GreaterEqual Less LessEqual NotEqual")
class Comparison(Binary):
    """Compare two operands that broadcast together."""

    def dtype(self, ctx: Context) -> str | None:
        return truth_dtype(ctx, super().dtype(ctx))


@spelled(MINDSPORE, "Complex")
class Complex(Binary):
    """Join real and imaginary parts, which broadcast together."""

    def dtype(self, ctx: Context) -> str | None:
        part = super().dtype(ctx)
        if part is not None:
            require_dtype(ctx, self.a if self.a.dtype else self.b, *PARTS.values())
        return next((whole for whole in PARTS if PARTS[whole] == part), None)


@spelled(MINDSPORE, "AddN")
class AddN(Primitive):
    """Add any number of operands that broadcast together."""

    layout = "keeps"
    most_inputs = 2**31
    operands: tuple[Tensor, ...]

    def dtype(self, ctx: Context) -> str | None:
        if not self.operands:
            ctx.fail(findings.ARITY, "takes at least 1 input, but has 0")
        return common_dtype(ctx, *self.operands)

    def result(self, ctx: Context) -> Tensor:
        return broadcast(ctx, *self.operands)


@spelled(MINDSPORE, "Select")
class Select(Primitive):
    """Choose each element from `a` or `b`. All three operands broadcast together."""

    layout = "keeps"
    most_inputs = 3
    condition: Tensor
    a: Tensor
    b: Tensor

    def dtype(self, ctx: Context) -> str | None:
        # In an old file the condition may be a mask, of any dtype, that another kernel made.
        if not (ctx.declared and ctx.opset < 2):
            require_dtype(ctx, self.condition, "bool")
        return common_dtype(ctx, self.a, self.b)

    def result(self, ctx: Context) -> Tensor:
        return broadcast(ctx, self.condition, self.a, self.b)


@spelled(MINDSPORE, "InplaceAssign")
class InplaceAssign(Primitive):
    """Write the source over the destination, and pass the third operand on."""

    most_inputs = 3
    destination: Tensor
    source: Tensor
    out: Tensor

    def dtype(self, ctx: Context) -> str | None:
        common_dtype(ctx, self.destination, self.source)
        return self.out.dtype

    def result(self, ctx: Context) -> Tensor:
        if self.destination.ranked:
            ctx.broadcast_to(self.source, self.destination.shape or (1,))
        return self.out.alike()
