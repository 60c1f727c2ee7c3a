"""How ONNX spells the operators of `ops.creation`."""

from __future__ import annotations

from ... import ONNX, Attr, Context, Tensor, spelled
from ...ops import creation
from .kernels import require_true_scalars

spelled(ONNX, "Constant", value=Attr("value"), sparse_value=Attr("sparse_value"))(creation.Constant)
spelled(ONNX, "Shape")(creation.ShapeOf)
spelled(ONNX, "Size")(creation.Size)


@spelled(ONNX, "ConstantOfShape", value=Attr("value"))
class ConstantOfShape(creation.ConstantOfShape):
    """A tensor of the given shape, filled with one value, which is given as a vector."""

    value: Tensor = Tensor.vector([0.0], "float32")

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.value, 1)
        super().verify(ctx)


@spelled(ONNX, "Range")
class Range(creation.Range):
    """The numbers from `start` up to `limit`, `delta` apart."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        operands = self.tensors()
        if any(operand.rank for operand in operands) and all(map(ctx.is_stored, operands)):
            require_true_scalars(ctx, *operands)
